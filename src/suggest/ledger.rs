//! What a running nimsuggest has compiled, and so what it must compile again before a query.
//!
//! nimsuggest notices no change by itself, marks only the direct importers of a module that it is
//! told about, and leaves a module half compiled after most queries. Recompiling a module also
//! makes its types new, so that everything above it must follow, in order.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::modules::{Module, Modules};
use crate::vfs::{Revision, Source};

#[derive(Default)]
pub struct Ledger {
    entries: FxHashMap<OsString, Entry>,
    clock: u64,
}

struct Entry {
    identity: Revision,
    compiled_at: u64,
    /// False after a query, which stops at the cursor or compiles a rewritten text.
    is_whole: bool,
    is_recompiled: bool,
    first_version: Arc<Source>,
    /// All that any version has imported, as the compiler remembers it.
    needs: FxHashSet<Revision>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Staleness {
    /// The ledger has never seen the file.
    New,
    /// The compiler holds another text, or only part of this one.
    Changed,
    /// Only something that it imports or includes is stale.
    Inherited,
}

impl Ledger {
    /// The stale ones of `modules`, in the order to compile them. `queried` are about to be
    /// compiled by a query, so their own state does not matter.
    pub fn stale<'a>(
        &self,
        modules: &'a Modules,
        queried: &[&Path],
    ) -> Vec<(&'a Module, Staleness)> {
        let modules = modules.list();
        let is_queried = |index: usize| queried.iter().any(|path| modules[index].is(path));
        let entries: Vec<_> = modules.iter().map(|module| self.entry(module.path())).collect();
        let is_outdated_by = |entry: &Entry, need: usize| {
            entries[need].is_some_and(|it| it.compiled_at > entry.compiled_at) && !is_queried(need)
        };
        let own_staleness = |(index, module): (usize, &Module)| match entries[index] {
            None => Some(Staleness::New),
            Some(entry) if entry.identity != module.identity => Some(Staleness::Changed),
            // The query brings the text of the file that it names, but not that of its includer.
            Some(entry) if !entry.is_whole && queried.first().is_none_or(|it| !module.is(it)) => {
                Some(Staleness::Changed)
            }
            Some(_) if is_queried(index) => None,
            Some(entry) => (module.needs.iter().any(|&need| is_outdated_by(entry, need)))
                .then_some(Staleness::Inherited),
        };
        let mut stale: Vec<_> = modules.iter().enumerate().map(own_staleness).collect();
        // One pass is enough unless imports form a cycle.
        let mut is_spreading = stale.iter().any(Option::is_some);
        while std::mem::take(&mut is_spreading) {
            for (index, module) in modules.iter().enumerate() {
                let spreads = |&need: &usize| stale[need].is_some() && !is_queried(need);
                if stale[index].is_none() && module.needs.iter().any(spreads) {
                    stale[index] = Some(Staleness::Inherited);
                    is_spreading = true;
                }
            }
        }
        modules.iter().zip(stale).filter_map(|(module, why)| Some((module, why?))).collect()
    }

    /// Notes that `some` of `all` were compiled together, whole or not.
    pub fn compiled<'a>(
        &mut self,
        all: &Modules,
        some: impl IntoIterator<Item = &'a Module>,
        is_whole: bool,
    ) {
        self.clock += 1;
        self.enter(all, some, is_whole);
    }

    /// Notes that `some` of `all` were added, which outdates nothing.
    pub fn loaded<'a>(&mut self, all: &Modules, some: impl IntoIterator<Item = &'a Module>) {
        self.enter(all, some, true);
    }

    fn enter<'a>(
        &mut self,
        all: &Modules,
        some: impl IntoIterator<Item = &'a Module>,
        is_whole: bool,
    ) {
        for module in some {
            let earlier = self.entries.remove(module.path().as_os_str());
            let is_recompiled = earlier.is_some();
            let (first_version, mut needs) = earlier.map_or_else(
                || (module.source.clone(), FxHashSet::default()),
                |it| (it.first_version, it.needs),
            );
            needs.extend(needs_of(all, module));
            let (identity, compiled_at) = (module.identity, self.clock);
            let entry =
                Entry { identity, compiled_at, is_whole, is_recompiled, first_version, needs };
            self.entries.insert(module.path().into(), entry);
        }
    }

    /// Whether the compiler would still recompile `module` for a file that it no longer imports.
    pub fn has_lost_import(&self, all: &Modules, module: &Module) -> bool {
        let needs = needs_of(all, module).collect();
        self.entry(module.path()).is_some_and(|entry| !entry.needs.is_subset(&needs))
    }

    /// The version of a file that the compiler was given first.
    pub fn first_version(&self, path: &Path) -> Option<&Arc<Source>> {
        self.entry(path).map(|entry| &entry.first_version)
    }

    /// Whether the compiler has been through `module` again since it started.
    pub fn is_recompiled(&self, module: &Module) -> bool {
        self.entry(module.path()).is_some_and(|entry| entry.is_recompiled)
    }

    fn entry(&self, path: &Path) -> Option<&Entry> {
        self.entries.get(path.as_os_str())
    }
}

fn needs_of<'a>(all: &'a Modules, module: &'a Module) -> impl Iterator<Item = Revision> {
    all.needs_of(module).map(|need| Revision::of(need.path().as_os_str()))
}
