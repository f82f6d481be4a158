//! Who calls a routine, and what it calls.
//!
//! Naming a routine counts as calling it, since `x.len` has no parentheses and a routine that is
//! passed on is called somewhere. Code outside any routine belongs to its test, suite or module.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::implementations::overridden;
use super::meaning::Names;
use super::references::own_uses;
use super::{Answer, Snapshot};
use crate::index::{Declaration, DeclarationKind as K, IndexedFile, Occurrence, Role};
use crate::text::TextSize;
use crate::vfs::{FileRange, Source};

/// The calls between the routine that was asked about and one other.
pub struct Calls {
    pub routine: Declaration,
    /// In order of place. Never empty.
    pub sites: Vec<CallSite>,
}

pub struct CallSite {
    /// The called name, in the caller.
    pub name: FileRange,
    /// False where the name has several meanings, and the compiler did not choose.
    pub is_certain: bool,
}

/// One file's routines, tests and suites, in source order.
struct Callers {
    file: IndexedFile,
    all: Vec<Declaration>,
}

#[derive(Default)]
struct ByRoutine(BTreeMap<FileRange, Calls>);

/// The routines that the name at `offset` may mean, each by its body.
pub fn routines_at(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Answer<Vec<Declaration>>> {
    routines_named(&Names::new(snapshot, source), offset)
}

/// For a method, that includes the calls of those that it overrides.
pub fn callers(snapshot: &Snapshot, routine: &Declaration) -> anyhow::Result<Answer<Vec<Calls>>> {
    let called = match routine.kind() {
        K::Method => overridden(snapshot, routine)?,
        kind if kind.is_routine() => vec![routine.clone()],
        _ => Vec::new(),
    };
    let (mut sites, mut gap) = (Vec::new(), None);
    for routine in called {
        let answer = own_uses(snapshot, &routine)?;
        gap = gap.or(answer.gap);
        let found = answer.value.found.into_iter().map(|it| (it.location, true));
        let all = found.chain(answer.value.unconfirmed.into_iter().map(|it| (it, false)));
        sites.extend(all.map(|(name, is_certain)| CallSite { name, is_certain }));
    }
    sites.sort_by(|one, other| (&one.name, other.is_certain).cmp(&(&other.name, one.is_certain)));
    sites.dedup_by(|next, first| next.name == first.name);

    let (mut found, mut current) = (ByRoutine::default(), None::<Callers>);
    for site in sites {
        current.take_if(|it| it.file.source().path() != site.name.source.path());
        let callers = current.get_or_insert_with(|| Callers::new(&site.name.source));
        let start = site.name.range.start();
        if callers.file.occurrence_at(start).is_none_or(may_call) {
            found.add(callers.around(start), site);
        }
    }
    Ok(Answer { value: found.0.into_values().collect(), gap })
}

/// In the order of their first calls. Operators count only if the workspace declares them.
pub fn callees(snapshot: &Snapshot, routine: &Declaration) -> anyhow::Result<Answer<Vec<Calls>>> {
    let (names, callers) = (Names::new(snapshot, routine.source()), Callers::new(routine.source()));
    let is_own =
        |it: &Declaration| it.kind().is_routine() && !snapshot.is_dependency(it.source().path());
    let is_inside = |it: &&Occurrence| {
        may_call(**it) && it.role != Role::Pragma && callers.around(it.range().start()) == *routine
    };
    let (mut found, mut gap) = (ByRoutine::default(), None);
    for &occurrence in names.file.occurrences().iter().filter(is_inside) {
        snapshot.cancel.check()?;
        let resolution = names.resolver.resolve_occurrence(&names.file, occurrence);
        let is_wanted = |it: &Declaration| match occurrence.is_operator() {
            true => is_own(it),
            false => it.kind().is_routine(),
        };
        if !resolution.declarations().iter().any(is_wanted) {
            continue;
        }
        let answer = routines_named(&names, occurrence.range().start())?;
        let mut meant = answer.value;
        let is_certain = meant.len() == 1 && answer.gap.is_none();
        gap = gap.or(answer.gap);
        meant.retain(is_wanted);
        if meant.iter().any(is_own) {
            meant.retain(is_own);
        } else {
            meant.truncate(1);
        }
        for callee in meant {
            let name = FileRange { source: routine.source().clone(), range: occurrence.range() };
            found.add(callee, CallSite { name, is_certain });
        }
    }
    let mut calls: Vec<_> = found.0.into_values().collect();
    calls.sort_by_key(|calls| calls.sites.first().map(|site| site.name.range.start()));
    Ok(Answer { value: calls, gap })
}

fn routines_named(names: &Names, offset: TextSize) -> anyhow::Result<Answer<Vec<Declaration>>> {
    let body = |it| names.resolver.body_of(it);
    Ok(names.at(offset)?.map(|found| {
        let meanings = found.into_iter().flat_map(|(_, meanings)| meanings);
        let mut declared = meanings.filter_map(|it| it.declaration).peekable();
        // Among guesses, a variable or a field that is likelier than any routine rules them out.
        let is_routine = declared.peek().is_some_and(|first| first.kind().is_routine());
        declared.filter(|it| is_routine && it.kind().is_routine()).map(body).collect()
    }))
}

fn may_call(occurrence: Occurrence) -> bool {
    use Role::*;
    matches!(occurrence.role, Use | Call | Qualifier | Member | MemberWrite | MemberCall | Pragma)
}

impl Callers {
    fn new(source: &Arc<Source>) -> Callers {
        let file = IndexedFile::new(source);
        Callers { all: file.declarations().filter(Callers::is_one).collect(), file }
    }

    fn is_one(declaration: &Declaration) -> bool {
        declaration.kind().is_routine() || matches!(declaration.kind(), K::Test | K::Suite)
    }

    /// The innermost.
    fn around(&self, offset: TextSize) -> Declaration {
        let started = self.all.partition_point(|it| it.name_range().start() <= offset);
        let mut outwards =
            std::iter::successors(self.all[..started].last().cloned(), Declaration::parent);
        let found = outwards.find(|it| Callers::is_one(it) && it.range().contains(offset));
        found.unwrap_or_else(|| self.file.module())
    }
}

impl ByRoutine {
    fn add(&mut self, routine: Declaration, site: CallSite) {
        let calls = self.0.entry(routine.location());
        calls.or_insert_with(|| Calls { routine, sites: Vec::new() }).sites.push(site);
    }
}
