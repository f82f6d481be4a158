//! Hides from the compiler the bodies of routines and tests that cannot matter at a cursor.
//!
//! Every query recompiles its module, and bodies are most of that work. A routine's body matters
//! only if it may run at compile time, or lend its effects to a routine that is used as a value. A
//! plain call at run time needs just the header. Lines stay where they are.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::numbering;
use super::self_contained::{SelfContained, suite_body};
use super::stateful::Stateful;
use crate::syntax::{Node, NodeKind as N, TokenKind as T, Tree};
use crate::text::{Name, TextRange, same_identifier};
use crate::vfs::Source;

/// Knows which routines of a program may evaluate an argument at compile time.
struct Evaluators<'a> {
    sources: Vec<&'a Source>,
    known: FxHashMap<Name, bool>,
}

/// One file's macros, templates and routines with static parameters. Each has the routines that it
/// hands its arguments to, or `None` if it may evaluate them itself.
struct Handlers(FxHashMap<Name, Option<Vec<Name>>>);

/// One file's routines that have a `mixin`, each with the names in it.
struct Mixins(Vec<(Name, Vec<Name>)>);

/// `trees` are compiled together, and the first holds `wanted`, which are in order. Gives each
/// one's new text, or `None` where nothing can go. If it `may_end`, the first file ends with the last
/// wanted statement. That spares the compiler the rest, in which it could also run a hidden body.
pub fn focused(
    trees: &[Arc<Tree>],
    wanted: &[TextRange],
    may_end: bool,
    program: &[&Arc<Source>],
    stateful: &Stateful,
) -> Vec<Option<String>> {
    let evaluators = &mut Evaluators::among(program.iter().map(|it| it.as_ref()));
    let routines: Vec<_> = trees.iter().map(|tree| top_level_routines(tree.root())).collect();
    let (Some(here), Some(last)) = (trees.first(), wanted.last()) else { return Vec::new() };
    let around: Vec<_> = here.enclosing(last.end()).collect();
    let is_cut = may_end && !trees.iter().any(|tree| has_option(tree, "codeReordering"));
    let starts = here.root().children().map(|statement| statement.range().start());
    let cut = starts.filter(|_| is_cut).find(|start| *start > last.end());
    let is_here = |node: Node| std::ptr::eq(node.tree(), &**here);
    let is_reached = |node: Node| !is_here(node) || cut.is_none_or(|it| node.range().start() < it);
    let is_wanted = |node: Node| {
        let next = wanted.get(wanted.partition_point(|it| it.end() < node.range().start()));
        is_here(node) && next.is_some_and(|it| it.start() <= node.range().end())
            || around.contains(&node)
    };
    let mut contained = SelfContained::among(program, stateful);
    let hidden_parts = |tree: &Arc<Tree>| {
        let mut parts = contained.parts_of(tree.root(), is_wanted);
        parts.retain(|part| !is_here(tree.root()) || cut.is_none_or(|it| part.start() < it));
        parts
    };
    let parts: Vec<_> = trees.iter().map(hidden_parts).collect();
    let hidden_body = |routine: Node<'_>| {
        removable_body(routine).filter(|_| !is_wanted(routine) && !stateful.is_used_in(routine))
    };

    let mut unneeded: FxHashMap<Name, Vec<Node>> = FxHashMap::default();
    for &routine in routines.iter().flatten().filter(|it| is_reached(**it)) {
        unneeded.entry(name_of(routine)).or_default().push(routine);
    }
    // A library's generic runs these without the unit's naming them.
    let mut callbacks: FxHashMap<Name, Vec<Name>> = FxHashMap::default();
    for source in program {
        for (generic, names) in &source.derived(|| Mixins::of(&source.tree())).0 {
            for name in names.iter().filter(|it| unneeded.contains_key(it)) {
                callbacks.entry(generic.clone()).or_default().push(name.clone());
            }
        }
    }
    let need = |name: Name, unneeded: &mut FxHashMap<Name, Vec<_>>, needed: &mut Vec<_>| {
        let names = callbacks.get(&name).into_iter().flatten().chain([&name]);
        needed.extend(names.flat_map(|it| unneeded.remove(it).unwrap_or_default()));
    };
    let mut needed: Vec<Node> = Vec::new();
    for ((tree, routines), parts) in trees.iter().zip(&routines).zip(&parts) {
        let bodies = routines.iter().filter_map(|it| hidden_body(*it));
        let hidden: FxHashSet<_> = bodies.chain(parts.iter().copied()).collect();
        let runs_early = has_option(tree, "compileTime");
        let mut shown = vec![tree.root()];
        while let Some(node) = shown.pop() {
            let is_hidden = matches!(node.kind(), N::Block | N::Call | N::Command)
                && hidden.contains(&node.range());
            if is_hidden || !is_reached(node) || node.kind().is_import() {
                continue;
            }
            shown.extend(node.children());
            if let Some(name) = mention(node)
                && (unneeded.contains_key(&name) || callbacks.contains_key(&name))
                && (runs_early || !is_called_at_run_time(node, evaluators))
            {
                need(name, &mut unneeded, &mut needed);
            }
        }
    }
    while let Some(routine) = needed.pop() {
        let names = routine.descendants().filter_map(mention);
        names.for_each(|name| need(name, &mut unneeded, &mut needed));
    }

    let may_go =
        |routine: &&Node| is_reached(**routine) && unneeded.contains_key(&name_of(**routine));
    let rewrite = |((tree, routines), mut hidden): ((&Arc<Tree>, &Vec<Node>), Vec<_>)| {
        hidden.extend(routines.iter().filter(may_go).filter_map(|it| hidden_body(*it)));
        hidden.sort_by_key(|it| it.start());
        let kept = cut.filter(|_| is_here(tree.root())).map(|cut| &tree.text()[..cut.into()]);
        let shown = kept.unwrap_or(tree.text());
        let is_shown_type = |it: &Node| it.kind() == N::TypeSection && is_reached(*it);
        let last_types = top_level(tree.root()).into_iter().rfind(is_shown_type);
        let moves_types = hidden
            .first()
            .zip(last_types)
            .is_some_and(|(it, types)| it.start() < types.range().start());
        without_bodies(shown, hidden, moves_types).or(kept.map(str::to_owned))
    };
    trees.iter().zip(&routines).zip(parts).map(rewrite).collect()
}

fn without_bodies(text: &str, bodies: Vec<TextRange>, moves_types: bool) -> Option<String> {
    let (mut shorter, mut copied) = (String::new(), 0);
    for body in bodies {
        let is_first = copied == 0;
        shorter.extend([&text[copied..body.start().into()], "discard"]);
        shorter.extend((is_first && moves_types).then(numbering::gap));
        shorter.extend(text[body].matches(['\r', '\n']));
        copied = body.end().into();
    }
    (copied > 0).then(|| shorter + &text[copied..])
}

/// `range`, widened to the statements that it touches at the top level or in a suite, and to the one
/// that starts before it, which may have lost its end.
pub fn whole_statements(tree: &Tree, range: TextRange) -> TextRange {
    let opened = |statement| suite_body(statement).map_or_else(|| vec![statement], top_level);
    let statements = top_level(tree.root()).into_iter().flat_map(opened);
    let statements: Vec<_> = statements.map(Node::range).collect();
    let first = statements.partition_point(|it| it.start() < range.start()).saturating_sub(1);
    let touched = statements[first..].iter().take_while(|it| it.start() <= range.end());
    touched.fold(range, |range, statement| range.cover(*statement))
}

/// In order, with the parts of a `when` in its place.
fn top_level(module: Node<'_>) -> Vec<Node<'_>> {
    let (mut statements, mut pending) = (Vec::new(), vec![module]);
    while let Some(node) = pending.pop() {
        match node.kind() {
            N::Module | N::When | N::Branch | N::Else | N::Block => pending.extend(node.children()),
            _ => statements.push(node),
        }
    }
    statements.sort_by_key(|statement| statement.range().start());
    statements
}

fn top_level_routines(module: Node<'_>) -> Vec<Node<'_>> {
    top_level(module).into_iter().filter(|statement| statement.kind() == N::Routine).collect()
}

fn name_of(routine: Node<'_>) -> Name {
    Name::new(routine.routine_name())
}

/// A name that is used, not declared.
fn mention(node: Node<'_>) -> Option<Name> {
    let is_use = node.kind() == N::Name && node.parent()?.kind() != N::Binding;
    is_use.then(|| Name::new(node.text()))
}

/// `auto` takes its meaning from the body.
fn removable_body(routine: Node<'_>) -> Option<TextRange> {
    let body = routine.child(N::Block)?;
    let is_plain = matches!(routine.keyword(), T::Proc | T::Func | T::Method);
    let is_on_own_lines = body.tokens().first()?.indent().is_some();
    let is_inferred = routine.has_word(N::Type, "auto");
    (is_plain && is_on_own_lines && !is_inferred && routine.runs_only_where_named())
        .then(|| body.range())
}

/// Whether a pragma that stands alone at the top level has `word`, as a name or as a string.
pub fn has_option(tree: &Tree, word: &str) -> bool {
    let pragmas = tree.root().children().filter(|statement| statement.kind() == N::Pragma);
    pragmas.flat_map(Node::descendants).any(|it| same_identifier(it.text().trim_matches('"'), word))
}

fn is_called_at_run_time(name: Node<'_>, evaluators: &mut Evaluators) -> bool {
    let is_called = name.parent().is_some_and(|parent| match parent.kind() {
        N::Dot => parent.first_child() != Some(name),
        _ => parent.callee() == Some(name),
    });
    let takers = is_called.then(|| takers_within(name, name.tree().root())).flatten();
    takers.is_some_and(|takers| !takers.iter().any(|taker| evaluators.include(taker)))
}

/// The routines that get `node` as part of an argument in `outer`. `None` if it stands where the compiler
/// may evaluate it, or in an inner routine, whose effects are part of its type.
fn takers_within(node: Node<'_>, outer: Node<'_>) -> Option<Vec<Name>> {
    let (mut takers, mut may_leave_routine) = (Vec::new(), outer.kind() == N::Module);
    let inside = node.ancestors().take_while(|child| *child != outer);
    for (child, parent) in inside.zip(node.ancestors().skip(1)) {
        let is_body = child.kind() == N::Block;
        let taker = match parent.kind() {
            N::Call | N::Command | N::StringCall | N::BlockCall => Some(parent.callee()?),
            N::Infix | N::Prefix => parent.child(N::Operator),
            N::Dot => parent.children().nth(1),
            N::Routine if is_body && may_leave_routine && parent.runs_only_where_named() => {
                may_leave_routine = false;
                None
            }
            N::Branch if is_body || parent.parent()?.kind() != N::When => None,
            N::Of | N::Except | N::PragmaBlock if is_body => None,
            N::Index if parent.first_child() == Some(child) => None,
            N::Module | N::Block | N::BlockStatement | N::If | N::When | N::Case | N::Else => None,
            N::While | N::For | N::Try | N::Finally | N::Defer | N::Assign | N::Discard => None,
            N::Return | N::Raise | N::Yield | N::VarSection | N::LetSection | N::Value => None,
            N::Definition if !parent.has_word(N::Binding, "compileTime") => None,
            N::Paren | N::Tuple | N::Array | N::ColonPair | N::EqualsPair | N::Cast => None,
            _ => return None,
        };
        takers.extend(taker.filter(|taker| *taker != node).map(|taker| Name::new(taker.text())));
    }
    Some(takers)
}

impl<'a> Evaluators<'a> {
    fn among(sources: impl IntoIterator<Item = &'a Source>) -> Evaluators<'a> {
        Evaluators { sources: sources.into_iter().collect(), known: FxHashMap::default() }
    }

    fn include(&mut self, name: &Name) -> bool {
        *self.known.entry(name.clone()).or_insert_with(|| {
            let (mut pending, mut seen) = (vec![name.clone()], FxHashSet::default());
            while let Some(name) = pending.pop() {
                for source in &self.sources {
                    match source.derived(|| Handlers::new(&source.tree())).0.get(&name) {
                        Some(Some(takers)) => {
                            pending.extend(
                                takers.iter().filter(|&it| seen.insert(it.clone())).cloned(),
                            );
                        }
                        Some(None) => return true,
                        None => {}
                    }
                }
            }
            name.as_str() == "static"
        })
    }
}

impl Mixins {
    fn of(tree: &Tree) -> Mixins {
        let entry = |statement: Node| {
            let routine = statement.ancestors().filter(|it| it.kind() == N::Routine).last()?;
            Some((name_of(routine), statement.children().filter_map(mention).collect()))
        };
        let statements = tree.root().descendants().filter(|it| it.kind() == N::Mixin);
        Mixins(statements.filter_map(entry).collect())
    }
}

impl Handlers {
    fn new(tree: &Tree) -> Handlers {
        let mut handlers = FxHashMap::default();
        for routine in tree.root().descendants().filter(|node| node.kind() == N::Routine) {
            let evaluates = routine.keyword() == T::Macro
                || routine.has_word(N::Pragma, "compileTime")
                || routine.has_static_parameter();
            if evaluates || routine.keyword() == T::Template {
                let takers = if evaluates { None } else { takers_of_arguments(routine) };
                let known = handlers.entry(name_of(routine)).or_insert(Some(Vec::new()));
                *known = known.take().zip(takers).map(|(known, more)| [known, more].concat());
            }
        }
        Handlers(handlers)
    }
}

fn takers_of_arguments(template: Node<'_>) -> Option<Vec<Name>> {
    let inside = |part| template.child(part).into_iter().flat_map(Node::descendants);
    let bindings = inside(N::Params).filter(|node| node.kind() == N::Binding);
    let parameters: FxHashSet<_> =
        bindings.filter_map(Node::first_child).map(|name| Name::new(name.text())).collect();
    let mut takers = FxHashSet::default();
    for used in
        inside(N::Block).filter(|it| mention(*it).is_some_and(|it| parameters.contains(&it)))
    {
        takers.extend(takers_within(used, template.child(N::Block)?)?);
    }
    Some(takers.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::parse;
    use crate::text::Text;

    const LIBRARY: &str = "\
template `!=`(a, b: untyped): bool = not (a == b)
template early(value: int): int =
  const known = value
  known
template relay(value: int): int = early(value)
proc sized(count: static int): int = count
macro twice(code: untyped): untyped = code
";

    const INCLUDED: &str = "\
proc later(): int
proc helper(): int =
  2
proc size(): int =
  helper()
template wrapped(): int = size()
proc inferred(): auto =
  size()
";

    /// The routines that keep their bodies when the cursor is after `statement`.
    fn kept(statement: &str) -> String {
        let before = format!("proc here() =\n  {statement}\n  discard");
        let main = format!("{before}\nproc later(): int =\n  1\nconst n = later() + size()\n");
        let trees = [main.as_str(), INCLUDED].map(|text| Arc::new(parse(text)));
        let library = Source::new("library.nim".into(), Arc::new(Text::new(LIBRARY)), false);
        let cursor = TextRange::empty(crate::text::TextSize::of(&before));
        let texts = focused(&trees, &[cursor], true, &[&Arc::new(library)], &Stateful::default());
        let mut names = Vec::new();
        for (text, tree) in texts.iter().zip(&trees) {
            let text = text.as_deref().unwrap_or(tree.text());
            let is_cut = Arc::ptr_eq(tree, &trees[0]) && !statement.contains("codeReordering");
            let shown = if is_cut { &before } else { tree.text() };
            assert_eq!(text.lines().count(), shown.lines().count());
            let tree = parse(text);
            let is_whole = |it: &Node| it.child(N::Block).is_some_and(|it| it.text() != "discard");
            names.extend(top_level_routines(tree.root()).into_iter().filter(is_whole).map(name_of));
        }
        names.iter().map(Name::as_str).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_call_at_run_time_needs_no_body() {
        for statement in
            ["echo size()", "if size() != later(): return", "let a = wrapped() + inferred().abs"]
        {
            assert_eq!(kept(statement), "here wrapped inferred", "{statement}");
        }
    }

    #[test]
    fn reordered_code_may_need_what_follows_the_cursor() {
        let statement = "discard\n{.experimental: \"codeReordering\".}\nblock:";
        assert_eq!(kept(statement), "later helper size wrapped inferred");
    }

    #[test]
    fn what_may_be_evaluated_or_is_a_value_keeps_its_body_and_those_below_it() {
        for statement in [
            "const n = size()",
            "const n = wrapped()",
            "when size() > 1: discard",
            "var a: array[size(), int]",
            "let a = Box[size()]()",
            "let a = static(size())",
            "let a {.compileTime.} = size()",
            "let a = sized(1 + size())",
            "let a = size().relay",
            "twice: echo size()",
            "let callback = size",
            "let callback = proc (): int = size()",
        ] {
            assert_eq!(kept(statement), "here helper size wrapped inferred", "{statement}");
        }
    }
}
