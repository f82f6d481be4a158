//! Works out what a NimScript file would do, without running it.
//!
//! Constants, strings, paths, conditions, loops over lists and the file's own routines are
//! evaluated. Anything else is [`Value::Unknown`], and every branch of an undecided condition is
//! followed and marked as uncertain. The only effects are reads of files, and the work is bounded.

mod builtins;
mod calls;
mod value;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(super) use self::value::{HOLE, Value};
use super::memo::Reader;
use super::paths::{parent, with_nim_extension};
use super::{Environment, Version};
use crate::syntax::{ImportKind, Node, NodeKind, Tree};
use crate::text::{Name, TextRange};
use crate::vfs::Source;

const MAX_STEPS: usize = 200_000;
const MAX_DEPTH: usize = 120;

pub(super) struct Context<'a> {
    pub reader: Reader<'a>,
    pub environment: &'a Environment,
    pub version: Option<&'a Version>,
    pub working_directory: &'a Path,
}

/// The program that would run the script: the compiler or nimble.
pub(super) trait Host {
    /// `None` if it cannot be known.
    fn is_defined(&self, symbol: &str) -> Option<bool>;
    /// The file that `projectPath()` names.
    fn root(&self) -> &Path;
    /// A routine that the evaluator does not know. `--key:value` arrives as `switch`.
    fn call(&mut self, call: &Call);
}

pub(super) struct Call<'a> {
    /// As [`Name`] spells it.
    pub name: &'a str,
    pub arguments: &'a [Value],
    pub is_certain: bool,
    /// The task whose body makes the call.
    pub task: Option<&'a str>,
    pub working_directory: &'a Path,
    pub source: &'a str,
}

pub(super) struct Outcome {
    pub globals: Scope,
    /// The local files that it includes or imports.
    pub included: Vec<Arc<Source>>,
    /// Why it may have done more than was seen.
    pub gaps: Vec<String>,
}

type Scope = FxHashMap<Name, Value>;

struct Evaluator<'a> {
    context: &'a Context<'a>,
    host: &'a mut dyn Host,
    script: &'a Path,
    file: File,
    /// Innermost last.
    locals: Vec<Scope>,
    routines: FxHashMap<Name, (File, TextRange)>,
    outcome: Outcome,
    working_directory: PathBuf,
    task: Option<String>,
    is_certain: bool,
    steps: usize,
    depth: usize,
}

#[derive(Clone)]
struct File {
    path: Arc<Path>,
    tree: Arc<Tree>,
}

pub(super) fn run(context: &Context, source: &Source, host: &mut dyn Host) -> Outcome {
    let file = File::of(source);
    let mut evaluator = Evaluator {
        context,
        host,
        script: source.path(),
        file: file.clone(),
        locals: Vec::new(),
        routines: FxHashMap::default(),
        outcome: Outcome { globals: Scope::default(), included: Vec::new(), gaps: Vec::new() },
        working_directory: context.working_directory.to_owned(),
        task: None,
        is_certain: true,
        steps: 0,
        depth: 0,
    };
    evaluator.evaluate(file.tree.root());
    if let Some(error) = file.tree.errors().first() {
        let line =
            file.tree.text()[TextRange::up_to(error.range.start())].matches('\n').count() + 1;
        evaluator.outcome.gaps.push(format!("line {line}: {}", error.message));
    }
    if evaluator.steps > MAX_STEPS {
        evaluator
            .outcome
            .gaps
            .push("the end of the file, which takes too long to reach".to_owned());
    }
    evaluator.outcome
}

impl File {
    fn of(source: &Source) -> File {
        // Kept, because every root below a `config.nims` evaluates it.
        File { path: source.path().into(), tree: Arc::clone(&source.derived(|| source.tree())) }
    }
}

impl Evaluator<'_> {
    fn evaluate(&mut self, node: Node) -> Value {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH {
            return Value::Unknown;
        }
        self.depth += 1;
        let value = self.evaluate_node(node).unwrap_or(Value::Unknown);
        self.depth -= 1;
        let size = value.size();
        self.steps += size / 64;
        if size > value::MAX_SIZE { Value::Unknown } else { value }
    }

    fn evaluate_node(&mut self, node: Node) -> Option<Value> {
        use NodeKind as K;
        match node.kind() {
            K::String => node.string_value().map(Value::Text),
            K::Char => Some(Value::Text(node.text().trim_matches('\'').replace("\\\\", "\\"))),
            K::Number => node.text().replace('_', "").parse().ok().map(Value::Int),
            K::Module
            | K::Block
            | K::Paren
            | K::Value
            | K::Discard
            | K::Return
            | K::Static
            | K::PragmaBlock => node.children().map(|child| self.evaluate(child)).last(),
            K::BlockStatement | K::Try => Some(self.evaluate(node.child(K::Block)?)),
            K::Array | K::Tuple | K::Curly | K::ColonPair => {
                Some(Value::List(node.children().map(|it| self.evaluate(it)).collect()))
            }
            K::Name
            | K::Dot
            | K::Call
            | K::Command
            | K::StringCall
            | K::BlockCall
            | K::Infix
            | K::Prefix
            | K::Index => self.call(node),
            K::If | K::When => self.choose(node.children(), &Value::Unknown),
            K::Case => {
                let subject = self.evaluate(node.first_child()?);
                self.choose(node.children().skip(1), &subject)
            }
            K::For => self.repeat(node),
            K::VarSection | K::LetSection | K::ConstSection => {
                node.children().for_each(|definition| self.define(definition));
                None
            }
            K::Assign => {
                let value = self.evaluate(node.children().nth(1)?);
                self.assign(node.first_child()?, value)
            }
            K::Routine => {
                let name = name_of(node.child(K::Binding)?.first_child()?);
                self.routines.insert(name, (self.file.clone(), node.range()));
                None
            }
            K::Import | K::From | K::Include => {
                for import in node.imports() {
                    self.include(&import.path, import.kind);
                }
                None
            }
            _ => None,
        }
    }

    /// The branches of an `if`, a `when`, or a `case` on `subject`.
    fn choose<'t>(
        &mut self,
        branches: impl Iterator<Item = Node<'t>>,
        subject: &Value,
    ) -> Option<Value> {
        let mut is_decided = true;
        for branch in branches {
            let holds = match branch.kind() {
                NodeKind::Branch => self.evaluate(branch.first_child()?).truth(),
                NodeKind::Of => {
                    let labels = branch.children().filter(|child| child.kind() != NodeKind::Block);
                    subject.is_among(&labels.map(|it| self.evaluate(it)).collect::<Vec<_>>())
                }
                _ => Some(true),
            };
            let body = branch.child(NodeKind::Block)?;
            match holds {
                Some(false) => {}
                Some(true) if is_decided => return Some(self.evaluate(body)),
                _ => {
                    is_decided = false;
                    self.perhaps(|this| this.evaluate(body));
                    if holds.is_some() {
                        break;
                    }
                }
            }
        }
        None
    }

    fn repeat(&mut self, node: Node) -> Option<Value> {
        let variable = name_of(node.child(NodeKind::Binding)?.first_child()?);
        let body = node.child(NodeKind::Block)?;
        let is_single = node.children().filter(|it| it.kind() == NodeKind::Binding).count() == 1;
        let items = self.evaluate(node.child(NodeKind::Value)?);
        let round = |this: &mut Self, item| {
            this.within(Scope::from_iter([(variable.clone(), item)]), |this| this.evaluate(body));
        };
        match items {
            Value::List(items) if is_single => items.into_iter().for_each(|item| round(self, item)),
            _ => self.perhaps(|this| round(this, Value::Unknown)),
        }
        None
    }

    fn define(&mut self, definition: Node) {
        let value = match definition.child(NodeKind::Value) {
            Some(value) => self.evaluate(value),
            None => Value::default_of(definition.child(NodeKind::Type).map_or_default(Node::text)),
        };
        let scope = self.locals.last_mut().unwrap_or(&mut self.outcome.globals);
        for name in names_in(definition) {
            // Two branches of an undecided `when` may each declare it.
            let is_contested = !self.is_certain && scope.get(&name).is_some_and(|it| *it != value);
            scope.insert(name, if is_contested { Value::Unknown } else { value.clone() });
        }
    }

    fn assign(&mut self, target: Node, value: Value) -> Option<Value> {
        let (name, value) = match target.kind() {
            NodeKind::Name => (name_of(target), value),
            NodeKind::Index => {
                let name = name_of(target.first_child()?);
                let entry = Value::List(vec![self.evaluate(target.children().nth(1)?), value]);
                let table = self.variable(&name).unwrap_or(Value::List(Vec::new()));
                (name, table.joined(entry.in_list()))
            }
            _ => return None,
        };
        let scope = self.locals.iter_mut().rev().find(|scope| scope.contains_key(&name));
        let value = if self.is_certain { value } else { Value::Unknown };
        scope.unwrap_or(&mut self.outcome.globals).insert(name, value);
        None
    }

    fn variable(&self, name: &Name) -> Option<Value> {
        let mut scopes = self.locals.iter().rev().chain([&self.outcome.globals]);
        scopes.find_map(|scope| scope.get(name)).cloned()
    }

    fn include(&mut self, module: &str, kind: ImportKind) {
        let reader = self.context.reader;
        let path = reader.file(parent(&self.file.path), with_nim_extension(module.into()));
        let Some(source) = path.and_then(|path| reader.files.read_saved(&path).ok()) else {
            if kind == ImportKind::Include && self.is_certain {
                self.outcome.gaps.push(format!("the included file {module}, which is missing"));
            }
            return;
        };
        let is_known = self.outcome.included.iter().any(|it| it.path() == source.path());
        if !is_known && source.path() != self.script {
            self.outcome.included.push(source.clone());
            let file = File::of(&source);
            self.in_file(&file, |this| this.evaluate(file.tree.root()));
        }
    }

    fn in_file<T>(&mut self, file: &File, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.file, file.clone());
        let result = work(self);
        self.file = outer;
        result
    }

    fn within<T>(&mut self, scope: Scope, work: impl FnOnce(&mut Self) -> T) -> T {
        self.locals.push(scope);
        let result = work(self);
        self.locals.pop();
        result
    }

    fn perhaps<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_certain, false);
        let result = work(self);
        self.is_certain = outer;
        result
    }
}

fn name_of(node: Node) -> Name {
    Name::new(node.text())
}

fn names_in(definition: Node<'_>) -> impl Iterator<Item = Name> {
    let bindings = definition.children().filter(|child| child.kind() == NodeKind::Binding);
    bindings.filter_map(Node::first_child).map(name_of)
}
