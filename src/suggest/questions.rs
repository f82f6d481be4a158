//! What can be asked about a file, and the commands that get a right answer without a crash.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use crossbeam::channel::{at, bounded, never, select};

use super::actor::{Job, Shared, State};
use super::compilers::Compilers;
use super::focus;
use super::hazards::{is_in_generic_code, is_unsafe_to_complete};
use super::message::Point;
use super::modules::Modules;
use super::pipe::{Failure, FailureKind};
use super::query::{Query, Role, Setup};
use super::queue::Urgency;
use super::rewrite::{self, Probed};
use super::self_contained::is_in_block;
use super::ties::{Cycle, Ties};
use super::wire::{Expansion, NOWHERE, Reply, Symbol};
use crate::process::{Cancel, Cancelled};
use crate::project::{Graph, Root, Version, Workspace};
use crate::syntax::{self, Node, NodeKind, Tree};
use crate::text::{Text, TextRange, TextSize, same_identifier};
use crate::vfs::{Files, Revision, Source};

/// How long completion waits for the compiler before it makes do with the index.
const COMPLETION_PATIENCE: Duration = Duration::from_millis(1800);

/// The compiler of one file's root, as one request sees the files.
#[derive(Clone)]
pub struct Compiler<'a> {
    compilers: &'a Compilers,
    pub(super) workspace: &'a Workspace,
    pub(super) setup: Arc<Setup>,
    pub(super) graph: Arc<Graph>,
    pub(super) source: Arc<Source>,
    cancel: &'a Cancel,
    urgency: Urgency,
}

#[derive(Clone)]
pub(super) struct Question<'a> {
    pub role: Role,
    pub verb: &'static str,
    pub at: Point,
    pub arguments: String,
    /// In place of the file's own.
    pub text: Option<&'a str>,
    /// The same for a file that it includes.
    pub part: Option<(&'a Path, &'a str)>,
    /// What the text may be [`focus::focused`] on. Empty if all of it is needed.
    pub focus: Vec<TextRange>,
    pub deadline: Option<Instant>,
}

impl<'a> Compiler<'a> {
    pub fn new(
        compilers: &'a Compilers,
        files: &Files,
        workspace: &'a Workspace,
        source: &Arc<Source>,
        cancel: &'a Cancel,
        urgency: Urgency,
    ) -> Compiler<'a> {
        let root = workspace.root_of(files, source.path());
        let (graph, setup) = Setup::covering(files, workspace, root, source.path());
        Compiler { compilers, workspace, setup, graph, source: source.clone(), cancel, urgency }
    }

    /// The same file, as part of another root.
    pub fn under(self, root: Arc<Root>) -> Compiler<'a> {
        let (graph, setup) =
            Setup::covering(&self.setup.files, self.workspace, root, self.source.path());
        Compiler { setup, graph, ..self }
    }

    pub fn root(&self) -> &Arc<Root> {
        &self.setup.root
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Whether a question would be put without waiting for the project to compile.
    pub fn is_running(&self) -> bool {
        matches!(self.state(), Some(State::Running { .. }))
    }

    /// What the name at `name` refers to. Nothing in a template or generic routine, where a name
    /// gets its meaning only from each use.
    pub fn definitions(&self, name: TextRange) -> anyhow::Result<Vec<Symbol>> {
        let tree = self.source.tree();
        if is_in_generic_code(&tree, name.start()) {
            return Ok(Vec::new());
        }
        // `def` gives up compiling at the name, which in a type section can crash the next command.
        let verb = if tree.is_in_type_section(name.start()) { "dus" } else { "def" };
        let question = Question::new(verb, self.point_in(name)).focused_at(Some(name.start()));
        Ok(self.declared(&*self.ask(question)?, name))
    }

    /// The uses in this file of the name at `name`, at least those at `wanted`. They may include
    /// places where an earlier version of the text used it, and miss uses through other instances
    /// of a generic. With nothing `wanted`, the whole file is compiled.
    pub fn uses_in_file(
        &self,
        name: TextRange,
        wanted: &[TextRange],
    ) -> anyhow::Result<Vec<Point>> {
        let tree = self.source.tree();
        if is_in_generic_code(&tree, name.start()) {
            return Ok(Vec::new());
        }
        let mut focus = wanted.to_vec();
        let is_covered = wanted.iter().any(|it| it.contains_range(name));
        focus.extend((!wanted.is_empty() && !is_covered).then_some(name));
        focus.sort_by_key(|it| it.start());
        let reply = self.ask(Question { focus, ..Question::new("dus", self.point_in(name)) })?;
        let is_here =
            |row: &&Symbol| row.place.path == self.source.path() && self.is_spelt(row, name);
        let rows: Vec<_> = reply.symbols.iter().filter(is_here).collect();
        // Without a list, there are only the declarations that any `dus` starts with.
        let has_list = rows.iter().any(|row| row.is_use);
        Ok(rows.iter().filter(|_| has_list).map(|row| row.place.point).collect())
    }

    /// What can follow the dot before `member`, whatever has been typed of it, best first. Nothing
    /// if the compiler does not know the receiver's type.
    pub fn members(&self, member: TextRange) -> anyhow::Result<Arc<Reply>> {
        let at = Point::of(self.source.text(), member.start());
        let text = rewrite::without_member(self.source.as_str(), member, at.column);
        let reply = self.suggest(&text, member.start())?;
        // It then lists all that is in scope, which no value's members share with this constant.
        let is_scope = reply.symbols.iter().any(|it| it.kind == "Const" && it.name == "NimMajor");
        Ok(if is_scope { Arc::default() } else { reply })
    }

    /// The names in scope that have the first letter of `word`, best first.
    pub fn names(&self, word: TextRange) -> anyhow::Result<Arc<Reply>> {
        let text = self.source.as_str();
        let first = text[word].chars().next().map_or(0.into(), TextSize::of);
        let cursor = word.start() + first;
        let text = [&text[..cursor.into()], &text[word.end().into()..]].concat();
        self.suggest(&text, cursor)
    }

    /// The routines that fit the call whose arguments start at `offset`, just after its `(`.
    pub fn overloads(&self, offset: TextSize) -> anyhow::Result<Arc<Reply>> {
        let at = Point::of(self.source.text(), offset);
        self.ask(Question::new("con", at).focused_at(Some(offset)))
    }

    /// Each variable, constant and loop variable, or at least the one at `only`, by the start of
    /// its name and with its type. One in generic code appears once for each instance.
    pub fn variable_types(
        &self,
        only: Option<TextRange>,
    ) -> anyhow::Result<Vec<(TextSize, String)>> {
        let written = self.source.tree();
        let probed = Probed::new(&written);
        // A generic gets its instances from the other bodies.
        let is_local = |it: &TextRange| {
            let node = written.covering(*it);
            (is_in_one_routine(node) || is_in_block(node))
                && !is_in_generic_code(&written, it.start())
        };
        let focus = only.filter(is_local).map(|it| probed.moved(it.start()));
        let outline = Question::new("outline", NOWHERE).focused_at(focus);
        let mut replies = vec![self.ask(Question { text: Some(&probed.text), ..outline.clone() })?];
        // What an include file declares at its top level is listed only with the includer's own.
        if self.module() != self.source.path()
            && focus.is_none()
            && has_globals(&written)
            && let Some(source) = self.graph.source(self.module()).cloned()
        {
            let part = Some((self.source.path(), probed.text.as_str()));
            replies.push(Compiler { source, ..self.clone() }.ask(Question { part, ..outline })?);
        }
        let (text, tree) = (Text::new(probed.text.as_str()), syntax::parse(&probed.text));
        let variables = replies.iter().flat_map(|reply| &reply.symbols).filter(|row| {
            matches!(&*row.kind, "Let" | "Var") && row.place.path == self.source.path()
        });
        let typed = variables.filter_map(|row| {
            // Generated variables claim the place of the code that they were generated from.
            let offset = row.place.point.offset(&text);
            let written =
                tree.token_after(offset).filter(|token| token.range().start() == offset)?;
            let written = &text.as_str()[written.range()];
            let name = row.name.trim_matches('`').split('`').next()?;
            same_identifier(written, name).then_some(())?;
            Some((probed.origin(name, offset)?, row.signature.clone()))
        });
        Ok(typed.collect())
    }

    /// The calls that can raise. Compiles the whole project in a process of its own.
    pub fn exceptions(&self) -> anyhow::Result<Arc<Reply>> {
        if self.is_older_than(Version::new(2, 2, 0))? {
            return Ok(Arc::default());
        }
        let actor = self.compilers.actor(Role::Exceptions, &self.setup)?;
        let failure = actor.shared.status.lock().failure.clone();
        if let Some(failure @ Failure { kind: FailureKind::TimedOut, .. }) = failure {
            bail!("exception hints are off for {}: {failure}", self.root().file.display());
        }
        let end = self.source.text().line_count() + 1;
        self.ask(Question {
            role: Role::Exceptions,
            arguments: format!(":{end}:0 +exceptionHints -typeHints"),
            ..Question::new("inlayHints", Point { line: 1, column: 0 })
        })
    }

    /// The macro call or annotated routine whose name starts at `offset`, expanded `level` times or
    /// fully. `None` if there is none, or if this nimsuggest cannot expand.
    pub fn expansion(
        &self,
        offset: TextSize,
        level: Option<u32>,
    ) -> anyhow::Result<Option<Expansion>> {
        if self.is_older_than(Version::new(2, 0, 0))? {
            return Ok(None);
        }
        let reply = self.ask(Question {
            role: Role::Expansion,
            arguments: level.map_or(" all".to_owned(), |level| format!(" {level}")),
            ..Question::new("expand", Point::of(self.source.text(), offset))
        })?;
        Ok(reply.expansion.clone())
    }

    fn suggest(&self, text: &str, cursor: TextSize) -> anyhow::Result<Arc<Reply>> {
        ensure!(
            !is_unsafe_to_complete(&self.source, cursor),
            "nimsuggest crashes when it completes in an import or a type section"
        );
        self.ask(Question {
            text: Some(text),
            focus: vec![TextRange::empty(cursor)],
            deadline: Some(Instant::now() + COMPLETION_PATIENCE),
            ..Question::new("sug", Point::of(self.source.text(), cursor))
        })
    }

    pub(super) fn ask(&self, question: Question) -> anyhow::Result<Arc<Reply>> {
        // The compiler never reloads `system`, so recompiling a part of it splits its types in two.
        if let Some(library) =
            self.root().library().filter(|library| self.source.path().starts_with(library))
        {
            let system = library.join("system.nim");
            let is_part = self.module() == system
                || self.graph.importers_of(self.module()).contains(&&*system);
            ensure!(!is_part, "nimsuggest cannot look into a part of the system module");
        }
        let modules = Modules::reached_from([(&*self.graph, self.module())]);
        self.submit(question, self.setup.clone(), vec![self.module().to_owned()], Arc::new(modules))
    }

    /// `modules` are those that `starts` reach.
    pub(super) fn submit(
        &self,
        question: Question,
        setup: Arc<Setup>,
        starts: Vec<PathBuf>,
        modules: Arc<Modules>,
    ) -> anyhow::Result<Arc<Reply>> {
        let Question { role, verb, at: point, arguments, text, part, focus, deadline } = question;
        let actor = self.compilers.actor(role, &setup)?;
        let path = self.source.path();
        let shown = text.map_or(self.source.revision(), Revision::of);
        let is_resident = role == Role::Resident;
        let cycle = is_resident.then(|| Cycle::of(&setup, &modules, self.module()));
        let key = Revision::of(&(
            cycle.as_ref().map(|it| &it.entry),
            verb,
            &arguments,
            path,
            point,
            shown,
            part,
            &focus,
            modules.revision(Some(path)),
        ));
        if let Some(answer) = actor.shared.answers.get(key) {
            return Ok(answer?);
        }
        let importers = (role == Role::Expansion).then(|| self.graph.importers_of(path));
        let importers = importers.into_iter().flatten().filter_map(|it| self.graph.source(it));
        let mut query = Query {
            ties: cycle.map_or_default(|cycle| Ties::among(&modules, cycle)),
            importers: importers.cloned().collect(),
            verb,
            source: self.source.clone(),
            rewritten: text.map(str::to_owned),
            rewritten_parts: Vec::from_iter(part.map(|(path, text)| (path.into(), text.into()))),
            at: point,
            arguments,
            starts,
            modules,
        };
        if !focus.is_empty() {
            self.focus(&mut query, &focus);
        }
        let (reply, replies) = bounded(1);
        let (urgency, cancel) = (self.urgency, self.cancel.clone());
        let _claim = (urgency == Urgency::Interactive).then(|| self.compilers.right_of_way.claim());
        actor.submit(Job { setup, query: Some((key, query)), cancel, reply }, urgency);
        select! {
            recv(replies) -> reply => reply.map_err(|_| Cancelled)?,
            recv(self.cancel.signal()) -> _ => bail!(Cancelled),
            recv(actor.shared.stop.signal()) -> _ => bail!(Cancelled),
            recv(deadline.map_or_else(never, at)) -> _ => bail!("nimsuggest is still compiling"),
        }
    }

    /// Rewrites every file of the query's unit, but none that another module includes too.
    fn focus(&self, query: &mut Query, wanted: &[TextRange]) {
        let unit = query.unit();
        let is_own =
            |part: &Path| unit.iter().any(|it| it.is(part)) || self.graph.is_only_included(part);
        let mut others: Vec<_> = query.unit_files().into_iter().map(|part| &part.source).collect();
        others.retain(|part| part.path() != self.source.path());
        let own = query.rewritten.as_deref().map(|text| Arc::new(syntax::parse(text)));
        let own = own.unwrap_or_else(|| self.source.tree());
        let trees: Vec<_> =
            [own].into_iter().chain(others.iter().map(|part| part.tree())).collect();
        let program: Vec<_> = self.graph.sources().collect();
        // Only a check needs the rest of its module. An includer would go on without it.
        let may_end =
            query.stops_at_cursor() || query.verb != "chk" && self.module() == self.source.path();
        let texts = focus::focused(&trees, wanted, may_end, &program, &query.ties.stateful);
        let mut texts = texts.into_iter();
        let focused = texts.next().flatten();
        let parts = others.into_iter().zip(texts).filter(|(part, _)| is_own(part.path()));
        query.rewritten_parts =
            parts.filter_map(|(part, text)| Some((part.path().to_owned(), text?))).collect();
        query.rewritten = focused.or(query.rewritten.take());
    }

    pub(super) fn is_older_than(&self, version: Version) -> anyhow::Result<bool> {
        Ok(self.root().toolchain.clone()?.version.as_ref().is_some_and(|own| *own < version))
    }

    pub(super) fn resident(&self) -> anyhow::Result<Arc<Shared>> {
        Ok(self.compilers.actor(Role::Resident, &self.setup)?.shared.clone())
    }

    fn state(&self) -> Option<State> {
        Some(self.resident().ok()?.status.lock().state.clone())
    }

    pub(super) fn module(&self) -> &Path {
        self.graph.module_of(self.source.path()).unwrap_or(self.source.path())
    }

    /// The compiler takes a name to be as long as its declaration spells it, from its first byte.
    /// The second byte keeps clear of the implicit `result`, which claims a line's first six.
    pub(super) fn point_in(&self, name: TextRange) -> Point {
        let start = Point::of(self.source.text(), name.start());
        let is_long = u32::from(name.len()) > 1 && !self.source.as_str()[name].starts_with('`');
        Point { column: start.column + u32::from(start.column == 5 && is_long), ..start }
    }

    /// The declarations in a reply to `def` or `dus`.
    pub(super) fn declared(&self, reply: &Reply, name: TextRange) -> Vec<Symbol> {
        let at = Point::of(self.source.text(), name.start());
        let mut symbols: Vec<Symbol> = Vec::new();
        for row in reply
            .symbols
            .iter()
            .filter(|row| !row.is_use && row.kind != "Unknown" && self.is_spelt(row, name))
        {
            // After a forward declaration, every later use is reported as if it declared the name.
            let is_echo = row.place.point == at && row.place.path == self.source.path();
            if (!is_echo || symbols.is_empty()) && symbols.iter().all(|it| it.place != row.place) {
                symbols.push(row.clone());
            }
        }
        symbols
    }

    /// Generated code borrows positions, so what is found at a name may be another symbol.
    pub(super) fn is_spelt(&self, symbol: &Symbol, name: TextRange) -> bool {
        let written = &self.source.as_str()[name];
        let declared = symbol.written_name().trim_matches('`');
        symbol.kind == "Module"
            || same_identifier(declared, written)
            || declared.strip_suffix('=').is_some_and(|setter| same_identifier(setter, written))
    }
}

impl Question<'_> {
    pub(super) fn new(verb: &'static str, at: Point) -> Question<'static> {
        let arguments = String::new();
        Question {
            role: Role::Resident,
            verb,
            at,
            arguments,
            text: None,
            part: None,
            focus: Vec::new(),
            deadline: None,
        }
    }

    pub(super) fn focused_at(self, cursor: Option<TextSize>) -> Self {
        Question { focus: Vec::from_iter(cursor.map(TextRange::empty)), ..self }
    }
}

/// Whether it declares a variable or constant outside any routine.
fn has_globals(tree: &Tree) -> bool {
    use NodeKind::{ConstSection, For, LetSection, VarSection};
    let nodes = tree.root().descendants();
    let mut binders =
        nodes.filter(|it| matches!(it.kind(), VarSection | LetSection | ConstSection | For));
    binders.any(|binder| !is_in_one_routine(binder))
}

fn is_in_one_routine(node: Node) -> bool {
    node.ancestors().any(|it| it.kind() == NodeKind::Routine)
}
