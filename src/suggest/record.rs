//! Questions to the record of a whole compilation, which holds every use of every symbol.
//!
//! One process records all the roots that share a configuration, by loading them one after another.

use std::sync::Arc;

use super::ledger::Staleness;
use super::message::Place;
use super::modules::Module;
use super::pipe::Patience;
use super::questions::{Compiler, Question};
use super::session::{Query, Role, Session, Setup, has_v4, literal};
use super::wire::{self, NOWHERE, Reply, Symbol};
use crate::project::{Graph, Root};
use crate::text::TextRange;
use crate::vfs::{Files, Revision, Source};

impl Compiler<'_> {
    /// What the name at `name` refers to. Safe anywhere, but the record may have to be made first.
    pub fn recorded_definitions(&self, name: TextRange) -> anyhow::Result<Vec<Symbol>> {
        Ok(self.declared(&*self.ask_record("def", name, &[])?, name))
    }

    /// Every use of the name at `name` in `others`, which must share this root's configuration,
    /// and in everything that the root reaches.
    pub fn uses(&self, name: TextRange, others: &[Arc<Source>]) -> anyhow::Result<Vec<Place>> {
        let reply = self.ask_record("use", name, others)?;
        let named = reply.symbols.iter().filter(|row| self.is_spelt(row, name));
        Ok(named.map(|row| row.place.clone()).collect())
    }

    fn ask_record(
        &self,
        verb: &'static str,
        name: TextRange,
        others: &[Arc<Source>],
    ) -> anyhow::Result<Arc<Reply>> {
        let Setup { files, settings, root, .. } = &*self.setup;
        let mut graphs = vec![self.graph.clone()];
        let mut starts = vec![(self.graph.clone(), self.module().to_owned())];
        for path in others.iter().map(|source| source.path()) {
            if !graphs.iter().any(|graph| graph.contains(path)) {
                graphs.push(self.workspace.graph(files, &self.workspace.root_of(files, path)));
            }
            let module =
                |graph: &Arc<Graph>| Some((graph.clone(), graph.module_of(path)?.to_owned()));
            starts.extend(graphs.iter().find_map(module));
        }
        starts.push((self.graph.clone(), root.file.clone()));
        let setup =
            Setup { files: files.clone(), settings: settings.clone(), root: root.clone(), graphs };
        let question = Question { role: Role::Uses, ..Question::new(verb, self.point_in(name)) };
        self.submit(question, Arc::new(setup), starts)
    }
}

impl Session {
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
        self.ledger.loaded(new);
        Ok(true)
    }
}

/// Equal for roots whose uses one process can find. Version 3 loads nothing beyond its own root.
pub fn sharing_key(root: &Root) -> Revision {
    if has_v4(root) { root.configuration } else { root.fingerprint }
}
