//! Brings a running nimsuggest up to date for a query, or says why only a new one will do.

use super::Session;
use crate::suggest::alias::Alias;
use crate::suggest::ledger::Staleness;
use crate::suggest::modules::Module;
use crate::suggest::numbering::PRELUDE;
use crate::suggest::pipe::Patience;
use crate::suggest::query::Query;
use crate::suggest::remnants::Recompilation;
use crate::suggest::rewrite::literal;
use crate::suggest::wire::{self, NOWHERE};
use crate::vfs::Files;

impl Session {
    /// Tells the compiler what has changed, and has it compile what the query's module imports.
    /// Left to itself it would compile those in the wrong order, and without routine bodies.
    pub(super) fn refresh(
        &mut self,
        query: &Query,
        alias: Option<&Alias>,
        stale: &[(&Module, Staleness)],
        patience: &Patience,
    ) -> anyhow::Result<()> {
        let queried = query.files();
        let (mut known, mut unknown) = (Vec::new(), Vec::new());
        for &(module, staleness) in
            stale.iter().filter(|(module, _)| !module.is(query.source.path()))
        {
            let path = module.path();
            let is_known = self.knows(path, patience)?;
            let is_compiled_by_query =
                queried.contains(&path) || alias.is_some_and(|it| it.covers(path));
            if !module.is_include && !is_compiled_by_query {
                if is_known && !self.unproven.contains(path) {
                    known.push(module);
                    continue;
                }
                unknown.extend((is_known || query.is_imported_directly(module)).then_some(path));
            }
            if is_known && staleness != Staleness::Inherited {
                self.tell("mod", module, patience)?;
            }
        }
        // By name, since only that clears the instances of the module's earlier generics.
        for module in known {
            let parts = match query.ties.pins(&query.modules, module) {
                true => Vec::new(),
                false => query.modules.with_includes(module.path()),
            };
            self.skipping(&parts, |it| it.tell("def", module, patience))?;
        }
        let [_, module] = queried;
        if self.unproven.contains(module) || !self.knows(module, patience)? {
            unknown.push(module);
        }
        if !unknown.is_empty() {
            self.load(&unknown, patience)?;
        }
        for path in unknown {
            self.unproven.remove(path);
            self.known.insert(path.to_owned());
        }
        self.ledger.compiled(&query.modules, stale.iter().map(|&(module, _)| module), true);
        Ok(())
    }

    /// Loads the query's modules that the root does not reach. False if any file has changed.
    pub(super) fn extend(
        &mut self,
        files: &Files,
        query: &Query,
        patience: &Patience,
    ) -> anyhow::Result<bool> {
        let stale = self.ledger.stale(&query.modules, &[]);
        let is_loadable = |&(module, staleness): &(&Module, Staleness)| {
            staleness == Staleness::New
                && (self.known.contains(module.path()) || !files.is_unsaved(&module.source))
        };
        if !stale.iter().all(is_loadable) {
            return Ok(false);
        }
        let new = stale.iter().map(|&(module, _)| module);
        let starts = new.clone().filter(|module| query.starts.iter().any(|start| module.is(start)));
        // Only the file that a command names counts as the main module.
        let (programs, libraries): (Vec<_>, Vec<_>) =
            starts.partition(|module| module.source.as_str().contains("isMainModule"));
        let libraries: Vec<_> = libraries.iter().map(|module| module.path()).collect();
        let imports = (!libraries.is_empty()).then(|| self.importing(&libraries));
        let includes = programs.iter().map(|it| format!("include {}\n", literal(it.path())));
        for text in imports.into_iter().chain(includes) {
            // Only `con` and `sug` load an unknown file, but they skip routine bodies.
            self.probes += 1;
            let probe = self.invocation.shadows.add(&format!("probe{}.nim", self.probes), "")?;
            self.pipe.send(&wire::command("con", &probe, None, NOWHERE)?, patience)?;
            let line = self.command("chkFile", &probe, Some(&text), NOWHERE)?;
            self.pipe.send(&line, patience)?;
        }
        self.ledger.loaded(&query.modules, new);
        Ok(true)
    }

    /// `expand` compiles the root again, which gets to the query's file only through outdated modules.
    /// It outdates just that file, if it is a module, and its direct importers.
    pub(super) fn outdate_importers(
        &mut self,
        query: &Query,
        patience: &Patience,
    ) -> anyhow::Result<()> {
        for source in &query.importers {
            // Only a new text counts as a change.
            self.probes += 1;
            let text = format!("{}\n# {}\n", source.as_str(), self.probes);
            let line = self.command("changed", source.path(), Some(&text), NOWHERE)?;
            self.pipe.send(&line, patience)?;
        }
        Ok(())
    }

    /// Why no command could bring this process up to date, if none could.
    pub(super) fn reason_to_replace(
        &mut self,
        files: &Files,
        query: &Query,
        alias: Option<&Alias>,
        stale: &[(&Module, Staleness)],
        patience: &Patience,
    ) -> anyhow::Result<Option<&'static str>> {
        let [_, own] = query.files();
        if !self.left_out.is_empty()
            && (stale.iter().any(|(module, _)| self.left_out.contains(module.path()))
                || !self.knows(own, patience)?)
        {
            return Ok(Some("it was started on too little of its root"));
        }
        if self.aliases.is_used_up() {
            return Ok(Some("it has been given too many file names"));
        }
        let root = &self.invocation.root;
        let recompilation = Recompilation::new(root, &self.ledger, query, alias, stale);
        if let Some(reason) = recompilation.obstacle(&self.numbering)? {
            return Ok(Some(reason));
        }
        for (module, _) in stale.iter().filter(|(module, _)| !module.is(query.source.path())) {
            // Naming an unknown file compiles it as a program, whatever it really is.
            if files.is_unsaved(&module.source) && !self.knows(module.path(), patience)? {
                return Ok(Some("it has never read a file that is now unsaved"));
            }
        }
        Ok(None)
    }

    /// Has the module that consists of `parts`, if any, skip its old numbers while `compile` runs.
    pub(super) fn skipping<T>(
        &mut self,
        parts: &[&Module],
        compile: impl FnOnce(&mut Session) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        if parts.is_empty() {
            return compile(self);
        }
        self.invocation.shadows.add(PRELUDE, &self.numbering.advance(parts))?;
        let outcome = compile(self);
        self.invocation.shadows.add(PRELUDE, "").and(outcome)
    }

    /// Gives the compiler the true text of `module`, with a command that looks for nothing.
    fn tell(&mut self, verb: &str, module: &Module, patience: &Patience) -> anyhow::Result<()> {
        let text = module.source.is_open().then(|| module.source.as_str());
        let line = self.command(verb, module.path(), text, NOWHERE)?;
        self.pipe.send(&line, patience).map(drop)
    }
}
