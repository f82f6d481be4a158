//! Notices when the compiler would run the wrong code at compile time.
//!
//! Its virtual machine keeps a routine's code under the number of its symbol, and a recompiled
//! module numbers its symbols from zero again. So it goes on running the version that it saw first,
//! with the constants and types of that time, or the routine that had that number then. Only a
//! macro's own body is read afresh.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::ledger::Ledger;
use super::modules::Module;
use super::query::Query;
use super::stateful::with_expanders;
use crate::index::{Declaration, DeclarationKind as K, IndexedFile, Occurrence, Role};
use crate::project::Root;
use crate::syntax::{Node, NodeKind as N};
use crate::text::{Change, Name, TextRange, TextSize};
use crate::vfs::Source;

/// The names in one file that the compiler evaluates.
struct Evaluated(Vec<TextRange>);

/// One file's routines that have the compiler evaluate an argument.
struct StaticTakers(Vec<Name>);

/// Follows names from what is evaluated to what it may use. Any namesake counts.
struct Walk<'a> {
    /// In the order of compilation.
    files: Vec<(&'a Module, IndexedFile)>,
    /// Those that are compiled again.
    changing: Vec<&'a Module>,
    /// Each name with whether a routine that the machine keeps uses it, and how many of the files
    /// may declare it.
    pending: Vec<(Name, bool, usize)>,
    seen: FxHashMap<(Name, bool), usize>,
}

/// Whether `query` may have the compiler run any code of the `renumbered` files, or edited code
/// of the `fixed` ones.
pub fn is_outdated(
    root: &Root,
    ledger: &Ledger,
    query: &Query,
    renumbered: &[&Module],
    fixed: &[&Module],
) -> bool {
    if root.is_older_than(2, 0) {
        return false;
    }
    let modules = query.modules.list();
    let versions =
        fixed.iter().filter_map(|it| Some((ledger.first_version(it.path())?, &it.source)));
    let mut edited: Vec<_> = versions.flat_map(|(first, now)| edited(first, now)).collect();
    let cursor = query.stops_at_cursor().then(|| query.at.offset(query.source.text()));
    let cut = std::cell::LazyCell::new(|| query.cut());
    let is_after = |end: Option<TextSize>, source: &Source, offset: TextSize| {
        source.path() == query.source.path() && end.is_some_and(|end| end <= offset)
    };
    let is_beyond = |it: &Declaration| {
        is_after(cursor, it.source(), it.range().end())
            || is_after(*cut, it.source(), it.range().start())
    };
    edited.retain(|it| !is_beyond(it));
    if edited.is_empty() && renumbered.is_empty() {
        return false;
    }
    let is_outdated = |it: &Declaration| {
        edited.contains(it)
            || it.kind().is_routine() && renumbered.iter().any(|file| file.is(it.source().path()))
    };
    let is_own = |module: &&Module| module.source.is_open() || !root.is_in_library(module.path());
    let files =
        modules.iter().filter(is_own).map(|it| (it, IndexedFile::new(&it.source))).collect();
    let changing = [renumbered, fixed, &query.unit_files()].concat();
    Walk { files, changing, pending: Vec::new(), seen: FxHashMap::default() }
        .reaches(is_outdated, |source, range| !is_after(*cut, source, range.start()))
}

/// The top-level declarations of `now` that `first` does not have in the same words.
fn edited(first: &Arc<Source>, now: &Arc<Source>) -> Vec<Declaration> {
    if first.revision() == now.revision() {
        return Vec::new();
    }
    let change = Change::between(first.as_str(), now.as_str()).inserted;
    let (before, after) = (IndexedFile::new(first), IndexedFile::new(now));
    let is_new = |it: &Declaration| {
        let mut earlier = before.top_level_declarations_named(it.name());
        earlier.all(|old| first.as_str()[old.range()] != now.as_str()[it.range()])
    };
    let touched = after.declarations().filter(|it| it.range().intersect(change).is_some());
    touched.filter(|it| it.is_top_level() && is_new(it)).collect()
}

impl Walk<'_> {
    fn reaches(
        mut self,
        is_outdated: impl Fn(&Declaration) -> bool,
        is_shown: impl Fn(&Source, TextRange) -> bool,
    ) -> bool {
        let sources: Vec<_> = self.files.iter().map(|(module, _)| &module.source).collect();
        let takers = sources.iter().flat_map(|it| it.derived(|| StaticTakers::of(it)).0.clone());
        let takers = with_expanders(&sources, takers.collect());
        for number in 0..self.files.len() {
            let file = self.files[number].1.clone();
            let evaluated = file.source().derived(|| Evaluated::of(file.source()));
            let calls = takers.iter().flat_map(|it| file.occurrences_of(it.as_str()));
            let arguments = calls.flat_map(|it| arguments_around(file.source(), it.range()));
            let all = evaluated.0.iter().copied().chain(arguments);
            all.filter(|it| is_shown(file.source(), *it))
                .for_each(|range| self.follow(number, range, false));
            for each in file.declarations().filter(|it| it.kind() == K::Macro) {
                if self.is_called(&each) {
                    self.follow(number, each.range(), false);
                }
            }
        }
        while let Some((name, is_kept, visible)) = self.pending.pop() {
            for number in 0..visible {
                let (module, file) = self.files[number].clone();
                for found in file.top_level_declarations_named(name.as_str()) {
                    let is_expanded = matches!(found.kind(), K::Template | K::Macro | K::Iterator);
                    let is_kept = is_kept || found.kind().is_routine() && !is_expanded;
                    if is_kept && is_outdated(&found) {
                        return true;
                    }
                    // Every `or` and `==` would lead to all overloads, and from there to everything.
                    let is_far_operator = found.location().as_str().starts_with('`')
                        && !self.changing.iter().any(|it| it.is(module.path()));
                    let is_variable = matches!(found.kind(), K::Let | K::Var);
                    if (is_expanded || is_kept) && !is_far_operator && !is_variable {
                        self.follow(number, found.range(), is_kept);
                    }
                }
            }
        }
        false
    }

    fn follow(&mut self, number: usize, range: TextRange, is_kept: bool) {
        let (module, file) = &self.files[number];
        let visible = if module.is_include { self.files.len() } else { number + 1 };
        let matters = |it: &Occurrence| match it.role {
            Role::Call | Role::MemberCall | Role::Member => true,
            Role::Use | Role::Qualifier => is_kept,
            _ => false,
        };
        for occurrence in file.unquoted_occurrences_in(range).filter(matters) {
            let name = Name::new(file.spelling(occurrence));
            let known = self.seen.entry((name.clone(), is_kept)).or_default();
            if *known < visible {
                *known = visible;
                self.pending.push((name, is_kept, visible));
            }
        }
    }

    fn is_called(&self, routine: &Declaration) -> bool {
        let is_call = |it: Occurrence| {
            !matches!(it.role, Role::Declaration | Role::Imported | Role::Exported)
        };
        self.files.iter().any(|(_, file)| file.occurrences_of(routine.name()).any(is_call))
    }
}

impl Evaluated {
    fn of(source: &Source) -> Evaluated {
        let is_evaluated = |node: &Node| match node.kind() {
            N::ConstSection | N::Static => true,
            N::Call | N::Command => {
                node.callee().is_some_and(|it| it.is_name("static"))
                    || node.ancestors().any(is_type)
            }
            N::Definition => node.has_word(N::Binding, "compileTime"),
            _ => false,
        };
        let tree = source.tree();
        let whens = tree.root().descendants().filter(|node| node.kind() == N::When);
        let branches = whens.flat_map(Node::children).filter(|it| it.kind() == N::Branch);
        let conditions = branches.filter_map(Node::first_child);
        let only_inspects = |call: Node| {
            let words = ["typeof", "type", "compiles", "sizeof"];
            call.callee().is_some_and(|callee| words.iter().any(|word| callee.is_name(word)))
        };
        let outermost = tree.root().descendants().filter(is_evaluated).chain(conditions);
        let mut pending: Vec<_> =
            outermost.filter(|it| !it.ancestors().any(only_inspects)).collect();
        let mut names = Vec::new();
        while let Some(node) = pending.pop() {
            names.extend(matches!(node.kind(), N::Name | N::Operator).then(|| node.range()));
            pending.extend(node.children().filter(|child| !only_inspects(*child)));
        }
        Evaluated(names)
    }
}

impl StaticTakers {
    fn of(source: &Source) -> StaticTakers {
        let tree = source.tree();
        let routines = tree.root().descendants().filter(|it| it.kind() == N::Routine);
        let takers = routines.filter(|it| it.has_static_parameter());
        StaticTakers(takers.map(|it| Name::new(it.routine_name())).collect())
    }
}

/// What stands before and after the name at `callee` in its call.
fn arguments_around(source: &Source, callee: TextRange) -> [TextRange; 2] {
    let tree = source.tree();
    let mut call = tree.covering(callee);
    let continues = |outer: &Node, inner: Node| match outer.kind() {
        N::Index | N::Call | N::Command | N::BlockCall => outer.first_child() == Some(inner),
        N::Dot => outer.first_child() != Some(inner),
        N::Infix | N::Prefix => inner.kind() == N::Operator,
        _ => false,
    };
    while let Some(outer) = call.parent().filter(|it| continues(it, call)) {
        call = outer;
    }
    let call = call.range().cover(callee);
    [TextRange::new(call.start(), callee.start()), TextRange::new(callee.end(), call.end())]
}

/// In an expression, `Grid[size()]` is told from `cells[next()]` by convention.
fn is_type(node: Node) -> bool {
    let names_type = |head: Node| {
        head.is_name("array")
            || head.is_name("range")
            || head.text().starts_with(char::is_uppercase)
    };
    matches!(node.kind(), N::Type | N::TypeDef)
        || node.kind() == N::Index && node.first_child().is_some_and(names_type)
}
