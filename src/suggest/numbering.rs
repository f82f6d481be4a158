//! Keeps the compiler from taking one type for another in a module that it compiles again.
//!
//! It numbers a module's types in order, from zero, and keeps the instances of other modules'
//! generics under those numbers. So `items` of a `seq[Node]` would go on yielding the first
//! version of `Node`, or the neighbour that had its number then. That takes no edit: an instance
//! uses up numbers only the first time.
//!
//! Most questions avoid this by an [`super::alias`]. Any other module first skips the numbers that
//! it has had, in a file that every module includes, unless its [`super::ties`] need them.

use std::ffi::OsString;
use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::ledger::Ledger;
use super::modules::Module;
use super::query::Query;
use crate::syntax::{Node, NodeKind as N, Token, TokenKind as T};
use crate::text::TextSize;
use crate::vfs::Source;

/// The name of the file that every module includes.
pub const PRELUDE: &str = "prelude.nim";

/// For the code above a module's types, and the instances that they make.
const MARGIN: usize = 4096;
const NUMBERS_FOR_A_TOKEN: usize = 4;
/// Skipping a number takes about a microsecond. Past this many for one question, start anew.
const MAX_SKIPPED: usize = 512 << 10;

/// How many numbers a [`gap`] takes, at least.
const GAP: usize = 512;

/// By module, the first number that its types have not had.
#[derive(Default)]
pub struct Numbering(FxHashMap<OsString, usize>);

/// How many of one file's types the compiler tells apart by number.
struct Types {
    all: usize,
    /// Numbered before the first code that may make an instance.
    settled: usize,
}

/// One file's type sections, in order.
struct Sections(Vec<Section>);

struct Section {
    start: TextSize,
    words: u64,
    /// The code above it that takes numbers in every question. Zero if its types have no neighbour.
    above: u64,
}

impl Numbering {
    /// The prelude for the next compilation of the module that consists of `parts`.
    pub fn advance(&mut self, parts: &[&Module]) -> String {
        let skipped = self.first_free(parts);
        self.0.extend(parts.first().map(|it| (it.path().into(), skipped + span(parts))));
        format!("discard{}\n", gap()).repeat(skipped.div_ceil(GAP))
    }

    pub fn is_too_slow_for(&self, modules: &[Vec<&Module>]) -> bool {
        modules.iter().map(|parts| self.first_free(parts)).sum::<usize>() > MAX_SKIPPED
    }

    fn first_free(&self, parts: &[&Module]) -> usize {
        let known = parts.first().and_then(|module| self.0.get(module.path().as_os_str()));
        known.copied().unwrap_or_else(|| span(parts))
    }
}

/// More numbers than the module's types are likely to be spread over.
fn span(parts: &[&Module]) -> usize {
    struct Tokens(usize);
    let count = |source: &Source| {
        let tree = source.tree();
        let sections = tree.root().descendants().filter(|it| it.kind() == N::TypeSection);
        Tokens(sections.map(Node::tokens).map(<[_]>::len).sum())
    };
    let tokens = parts.iter().map(|part| part.source.derived(|| count(&part.source)).0);
    MARGIN + NUMBERS_FOR_A_TOKEN * tokens.sum::<usize>()
}

/// Whether the module that consists of `parts` has two types whose numbers may differ between
/// compilations of the same text.
pub fn may_swap(parts: &[&Module]) -> bool {
    let loose = |part: &&Module| {
        let types = part.source.derived(|| Types::of(&part.source));
        if part.is_include { types.all } else { types.all - types.settled }
    };
    parts.iter().map(loose).sum::<usize>() > 1
}

/// Whether the query's own module has to skip its numbers if it gets no alias. In a cycle it cannot.
pub fn must_skip(query: &Query) -> bool {
    query.unit().len() == 1 && query.may_swap()
}

/// Whether `query` would compile a type of the modules that must keep their numbers, which has been
/// edited or moved since the start.
pub fn is_outdated(ledger: &Ledger, query: &Query, fixed: &[&Module]) -> bool {
    let has_other_types = |module: &&Module| {
        let first = ledger.first_version(module.path());
        let Some(first) = first.filter(|it| it.revision() != module.source.revision()) else {
            return false;
        };
        let [first, now] = [first, &module.source].map(|it| it.derived(|| Sections::of(it)));
        let cut = module.is(query.source.path()).then(|| query.cut()).flatten();
        let compiled = now.0.iter().take_while(|it| cut.is_none_or(|cut| it.start < cut));
        // A check compiles all of them after every edit, and its errors are only provisional.
        let is_moved = |old: &Section, new: &Section| old.above != new.above && query.verb != "chk";
        compiled.enumerate().any(|(number, new)| {
            first.0.get(number).is_none_or(|old| old.words != new.words || is_moved(old, new))
        })
    };
    fixed.iter().any(has_other_types)
}

/// An operand for `discard` that takes many numbers, and always as many: a value would need hooks,
/// which are made once. Hiding a short body would move the types below it onto their neighbours'
/// numbers, and this moves them clear.
pub fn gap() -> String {
    const DEPTH: usize = 16;
    format!(" sizeof(({}))", format!("{}int,", "ptr ".repeat(DEPTH)).repeat(GAP / DEPTH))
}

impl Types {
    fn of(source: &Source) -> Types {
        let tree = source.tree();
        let is_nominal = |it: &Node| match it.kind() {
            N::Modifier => it.keyword() == T::Distinct,
            kind => matches!(kind, N::Object | N::Enum),
        };
        let (mut settled, mut is_quiet) = (0, true);
        for statement in tree.root().children() {
            match statement.kind() {
                _ if !is_quiet => break,
                N::TypeSection => {}
                kind if kind.is_import() => is_quiet = kind != N::Include,
                _ => is_quiet = !statement.descendants().any(may_instantiate),
            }
            for definition in statement.children().filter(|it| it.kind() == N::TypeDef) {
                is_quiet &= !definition.descendants().any(may_instantiate);
                // A section's names are numbered first, and the object behind a `ref` only in its turn.
                settled += match is_quiet {
                    true => definition.descendants().filter(is_nominal).count(),
                    false => definition.inside(N::Value).filter(is_nominal).iter().count(),
                };
            }
        }
        Types { all: tree.root().descendants().filter(is_nominal).count(), settled }
    }
}

fn may_instantiate(node: Node) -> bool {
    const BUILT_IN: [&str; 5] = ["seq", "array", "set", "range", "openArray"];
    match node.kind() {
        N::Index => !node.first_child().is_some_and(|it| BUILT_IN.iter().any(|of| it.is_name(of))),
        N::Infix => node.child(N::Operator).is_none_or(|it| it.text() != ".."),
        kind => matches!(
            kind,
            N::Call | N::Command | N::StringCall | N::Prefix | N::Dot | N::For | N::Include
        ),
    }
}

impl Sections {
    fn of(source: &Source) -> Sections {
        let tree = source.tree();
        let add = |hasher: &mut FxHasher, tokens: &[Token]| {
            tokens.iter().for_each(|it| (it.indent(), &tree.text()[it.range()]).hash(hasher));
        };
        let (mut sections, mut above) = (Vec::new(), FxHasher::default());
        for statement in tree.root().children().filter(|it| !it.kind().is_import()) {
            for section in statement.descendants().filter(|it| it.kind() == N::TypeSection) {
                let mut words = FxHasher::default();
                add(&mut words, section.tokens());
                let has_neighbours =
                    statement.kind() != N::Routine && section.children().count() > 1;
                let above = if has_neighbours { above.finish() } else { 0 };
                sections.push(Section {
                    start: section.range().start(),
                    words: words.finish(),
                    above,
                });
            }
            let body = statement.child(N::Block).filter(|_| statement.kind() == N::Routine);
            let header = statement.tokens().len() - body.map_or(0, |it| it.tokens().len());
            add(&mut above, &statement.tokens()[..header]);
        }
        Sections(sections)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::text::Text;

    #[test]
    fn types_are_settled_up_to_the_first_code_that_may_make_an_instance() {
        let pair = "type\n  A = ref object\n  B = distinct int\n";
        for (before, loose) in [
            ("import x\nconst n = 1\ntype C = ref object\n  cs: array[0..n, seq[C]]\n", 0),
            ("type C = object\n  t: Table[int, int]\n", 2),
            ("type C = ref object\n  t: Table[int, int]\n", 3),
            ("const n = size()\n", 2),
            ("include x\n", 2),
            ("proc f() = discard\n", 0),
            ("proc f() = echo 1\n", 2),
        ] {
            let text = Arc::new(Text::new(format!("{before}{pair}")));
            let types = Types::of(&Source::new("any.nim".into(), text, false));
            assert_eq!(types.all - types.settled, loose, "{before}");
        }
    }
}
