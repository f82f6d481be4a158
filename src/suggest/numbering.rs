//! Notices the edits after which the compiler would take one type for another.
//!
//! It numbers a module's types in order, and keeps the instances of other modules' generics under
//! those numbers through every recompilation. So `items` of a `seq[Node]` would go on yielding the
//! first version of `Node`, or the neighbour that had its number then.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::ledger::Ledger;
use super::modules::Module;
use super::query::Query;
use crate::syntax::{NodeKind as N, Token};
use crate::text::TextSize;
use crate::vfs::Source;

/// One file's type sections, in order.
struct Sections(Vec<Section>);

struct Section {
    start: TextSize,
    words: u64,
    /// The code above it that takes numbers in every question. Zero if its types have no neighbour.
    above: u64,
}

/// Whether `query` would compile a type that has been edited or renumbered since the start.
pub fn is_outdated(ledger: &Ledger, query: &Query) -> bool {
    let has_other_types = |module: &Module| {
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
    query.modules.list().iter().any(has_other_types)
}

/// An operand for `discard` that takes many numbers, and always as many: a value would need hooks,
/// which are made once. Hiding a short body would move the types below it onto their neighbours'
/// numbers, and this moves them clear.
pub fn gap() -> String {
    format!(" sizeof(({}))", "ptr int,".repeat(512))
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
