//! What the compiler keeps of a module's earlier versions, and when only a new process is rid of it.

use anyhow::ensure;

use super::alias::Alias;
use super::evaluated;
use super::hazards::piles_up_exports;
use super::ledger::{Ledger, Staleness};
use super::modules::Module;
use super::numbering::{self, Numbering};
use super::query::Query;
use crate::project::Root;

/// The files below a query, by how the compiler goes through them again.
pub struct Recompilation<'a> {
    root: &'a Root,
    ledger: &'a Ledger,
    query: &'a Query,
    /// To be compiled before the query.
    due: Vec<&'a Module>,
    /// Compiled again now or since the start, outside the query's own module.
    again: Vec<&'a Module>,
    /// Those of them that get new numbers.
    renumbered: Vec<&'a Module>,
    /// Those whose first types stay in use: by their numbers, or in a macro's registry.
    fixed: Vec<&'a Module>,
    has_alias: bool,
}

impl<'a> Recompilation<'a> {
    pub fn new(
        root: &'a Root,
        ledger: &'a Ledger,
        query: &'a Query,
        alias: Option<&Alias>,
        stale: &[(&'a Module, Staleness)],
    ) -> Recompilation<'a> {
        let (Query { modules, ties, .. }, parts) = (query, query.parts());
        let is_aliased = |it: &Module| alias.is_some_and(|alias| alias.covers(it.path()));
        let outdated = stale.iter().filter(|(_, staleness)| *staleness != Staleness::New);
        let outdated = outdated.map(|&(module, _)| module);
        let due: Vec<_> =
            outdated.filter(|it| !query.files().contains(&it.path()) && !is_aliased(it)).collect();
        let is_again = |it: &&Module| {
            (ledger.is_recompiled(it) || holds(&due, it)) && !holds(&parts, it) && !is_aliased(it)
        };
        let again: Vec<_> = query.modules.list().iter().filter(is_again).collect();
        let (mut fixed, mut renumbered) = (Vec::new(), Vec::new());
        for module in &again {
            let keeps_numbers = root.is_in_library(module.path()) || ties.pins(modules, module);
            if keeps_numbers || ties.is_registered(modules, module) {
                fixed.extend(modules.with_includes(module.path()));
            }
            // An include file goes with its module.
            if !keeps_numbers && !module.is_include {
                renumbered.extend(modules.with_includes(module.path()));
            }
        }
        let has_alias = alias.is_some();
        if !has_alias {
            fixed.extend(parts);
        } else if query.is_registered() {
            fixed.extend(query.unit_files());
        }
        Recompilation { root, ledger, query, due, again, renumbered, fixed, has_alias }
    }

    /// Why it would leave the compiler giving other answers than a new one, if it would.
    pub fn obstacle(&self, numbering: &Numbering) -> anyhow::Result<Option<&'static str>> {
        let Recompilation { ledger, query, .. } = self;
        if let Some(reason) = self.remnant() {
            // Provisional errors are not worth a start at every pause in typing.
            ensure!(query.verb != "chk", "nimsuggest is not asked: {reason}");
            return Ok(Some(reason));
        }
        // Recompiling one module of a cycle marks the others for it again, without end, and each
        // later import would enter the cycle from wherever it happens to point.
        Ok(if query.modules.has_cycle_among(&self.due) {
            Some("outdated modules import each other")
        } else if self.again.iter().any(|it| piles_up_exports(&it.source)) {
            Some("it would hold a pure enum or a converter twice")
        } else if self.again.iter().any(|it| ledger.has_lost_import(&query.modules, it)) {
            Some("it would follow an import that is gone")
        } else {
            let modules = self.due.iter().filter(|it| !it.is_include);
            let own = (!self.has_alias && numbering::must_skip(query)).then(|| query.parts());
            let modules: Vec<_> =
                modules.map(|it| query.modules.with_includes(it.path())).chain(own).collect();
            numbering.is_too_slow_for(&modules).then_some("it would have too many numbers to skip")
        })
    }

    fn remnant(&self) -> Option<&'static str> {
        let Recompilation { root, ledger, query, renumbered, fixed, .. } = self;
        if numbering::is_outdated(ledger, query, fixed) {
            return Some("it would keep an earlier type in the instances of generics");
        }
        evaluated::is_outdated(root, ledger, query, renumbered, fixed)
            .then_some("it would run an earlier version of compile-time code")
    }
}

fn holds(some: &[&Module], module: &Module) -> bool {
    some.iter().any(|it| std::ptr::eq(*it, module))
}
