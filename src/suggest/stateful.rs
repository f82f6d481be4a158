//! Finds the macros and templates that keep something from one call to the next, as a registry of
//! types or of routes does. Leaving out a call of one changes what later ones make, and so does
//! compiling it twice.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::modules::Module;
use crate::index::IndexedFile;
use crate::syntax::{Node, NodeKind as N, TokenKind as T};
use crate::text::Name;
use crate::vfs::Source;

/// The types of `std/macrocache`.
const CACHES: [&str; 3] = ["CacheSeq", "CacheTable", "CacheCounter"];

/// State that is declared with these words alone holds no type.
const PLAIN: [&str; 13] = [
    "bool",
    "false",
    "HashSet",
    "initHashSet",
    "initTable",
    "int",
    "newSeq",
    "seq",
    "string",
    "Table",
    "true",
    "uint",
    "char",
];

#[derive(Default)]
pub struct Stateful {
    keepers: FxHashSet<Name>,
    /// With the templates and macros that call them.
    all: FxHashSet<Name>,
    /// Those of them whose state may hold types.
    registries: FxHashSet<Name>,
}

/// Those of one file that reach one of its compile-time variables when they are expanded.
#[derive(Default)]
struct Keepers {
    names: Vec<Name>,
    may_hold_types: bool,
}

/// One file's templates and macros, each with the names in it.
struct Expanders(Vec<(Name, FxHashSet<Name>)>);

impl Stateful {
    pub fn among(program: &[&Arc<Source>]) -> Stateful {
        let files: Vec<_> = program.iter().map(|it| it.derived(|| Keepers::of(it))).collect();
        let keepers: FxHashSet<_> = files.iter().flat_map(|it| it.names.clone()).collect();
        let of_types = files.iter().filter(|it| it.may_hold_types).flat_map(|it| it.names.clone());
        let registries = with_expanders(program, of_types.collect());
        Stateful { all: with_expanders(program, keepers.clone()), keepers, registries }
    }

    pub fn has_registry(&self) -> bool {
        !self.registries.is_empty()
    }

    pub fn is_used_in(&self, code: Node) -> bool {
        !self.all.is_empty() && names(code.descendants()).any(|it| self.all.contains(&it))
    }

    /// Whether `users` may leave a type of the files `declaring` with one, where a later compilation
    /// finds it again only by its number.
    pub fn may_keep_types(&self, declaring: &[&Module], users: &[&Module]) -> bool {
        let index = |it: &&Module| IndexedFile::new(&it.source);
        let is_used = |name: &Name| users.iter().map(index).any(|file| file.spells(name.as_str()));
        self.registries.iter().any(is_used)
            && declaring
                .iter()
                .map(index)
                .any(|file| file.declarations().any(|it| it.kind().is_type()))
    }

    /// Whether `code` is handed to one, as an argument or in a routine under its pragma.
    pub fn is_given(&self, code: Node) -> bool {
        let takers = code.ancestors().filter_map(|it| it.callee().or_else(|| it.child(N::Pragma)));
        names(takers.flat_map(Node::descendants)).any(|it| self.keepers.contains(&it))
    }
}

impl Keepers {
    fn of(source: &Arc<Source>) -> Keepers {
        let file = IndexedFile::new(source);
        if !file.spells("compileTime") && !CACHES.iter().any(|it| file.spells(it)) {
            return Keepers::default();
        }
        let tree = source.tree();
        let of_kind = |kind| tree.root().descendants().filter(move |it| it.kind() == kind);
        let is_state = |it: &Node| {
            it.has_word(N::Binding, "compileTime")
                || CACHES.iter().any(|kind| it.has_word(N::Value, kind))
        };
        let states: Vec<_> = of_kind(N::Definition).filter(is_state).collect();
        let bindings = states.iter().copied().flat_map(Node::children);
        let variables = bindings.filter(|it| it.kind() == N::Binding).filter_map(Node::first_child);
        let (mut pending, mut keepers) = (Vec::from_iter(names(variables)), Vec::new());
        let routines = of_kind(N::Routine).filter(|_| !pending.is_empty());
        let mut routines: Vec<_> = routines.map(|it| (it, evaluated_in(it))).collect();
        while let Some(name) = pending.pop() {
            for (routine, _) in routines.extract_if(.., |(_, names)| names.contains(&name)) {
                let found = if is_expanded(routine) { &mut keepers } else { &mut pending };
                found.push(Name::new(routine.routine_name()));
            }
        }
        Keepers { names: keepers, may_hold_types: states.into_iter().any(may_hold_types) }
    }
}

fn may_hold_types(state: Node) -> bool {
    let written = state.children().filter(|it| it.kind() != N::Binding).flat_map(Node::descendants);
    let mut words = written.filter(|it| it.kind() == N::Name);
    let is_name_for_generated_code = state.parent().is_some_and(|it| it.kind() == N::LetSection)
        && state.has_word(N::Value, "ident");
    !is_name_for_generated_code && words.any(|it| !PLAIN.iter().any(|word| it.is_name(word)))
}

/// `names`, with the templates and macros that lead to one of them.
pub fn with_expanders(program: &[&Arc<Source>], mut names: FxHashSet<Name>) -> FxHashSet<Name> {
    let mut pending = Vec::from_iter(names.iter().cloned());
    while let Some(name) = pending.pop() {
        for source in program.iter().filter(|it| IndexedFile::new(it).spells(name.as_str())) {
            let expanders = source.derived(|| Expanders::of(source));
            let callers = expanders.0.iter().filter(|(_, inside)| inside.contains(&name));
            pending.extend(callers.map(|it| it.0.clone()).filter(|it| names.insert(it.clone())));
        }
    }
    names
}

impl Expanders {
    fn of(source: &Source) -> Expanders {
        let tree = source.tree();
        let all = tree.root().descendants().filter(|it| is_expanded(*it));
        let entry = |it: Node| (Name::new(it.routine_name()), names(it.descendants()).collect());
        Expanders(all.map(entry).collect())
    }
}

/// The names that a call at compile time runs, as opposed to those that it only generates.
fn evaluated_in(routine: Node) -> FxHashSet<Name> {
    let is_run = |name: &Node| {
        let mut around = name.ancestors().take_while(|it| *it != routine);
        match routine.keyword() {
            T::Template => around.any(|it| it.kind() == N::Static),
            _ => !around
                .any(|it| is_expanded(it) || it.callee().is_some_and(|it| it.is_name("quote"))),
        }
    };
    names(routine.descendants().filter(|it| it.kind() == N::Name).filter(is_run)).collect()
}

fn is_expanded(node: Node) -> bool {
    node.kind() == N::Routine && matches!(node.keyword(), T::Macro | T::Template)
}

fn names<'t>(nodes: impl Iterator<Item = Node<'t>>) -> impl Iterator<Item = Name> {
    nodes.filter(|it| it.kind() == N::Name).map(|it| Name::new(it.text()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Text;

    #[test]
    fn state_is_followed_through_helpers_and_wrappers_but_not_into_generated_code() {
        let library = "\
var count {.compileTime.} = 0
const kinds = CacheSeq\"kinds\"
proc bump() = inc count
macro counted() = bump()
macro listed(kind) = kinds.add kind
template noted() =
  static: bump()
template read(): int = count
macro quoted() =
  quote do: bump()
";
        let sources = [library, "template wrapped() = counted()"]
            .map(|it| Arc::new(Source::new("any.nim".into(), Arc::new(Text::new(it)), false)));
        let stateful = Stateful::among(&sources.each_ref());
        let mut found = Vec::from_iter(stateful.all.iter().map(Name::as_str));
        found.sort_unstable();
        assert_eq!(found, ["counted", "listed", "noted", "wrapped"]);
    }
}
