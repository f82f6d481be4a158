//! Questions to the record of a whole compilation, which holds every use of every symbol.
//!
//! One process records all the roots that share a configuration, by loading the files that each
//! question names as `others`. Without any, the root is recorded on its own.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::message::{Message, Place, Severity};
use super::modules::{Module, Modules};
use super::query::{Role, Setup, has_v4};
use super::questions::{Compiler, Question};
use super::wire::{Reply, Symbol};
use crate::project::{Graph, Root, RootKind};
use crate::text::TextRange;
use crate::vfs::{Revision, Source};

/// Beyond this, finding all the roots costs more than a process of its own.
const MAX_SOURCES_TO_SURVEY: usize = 5000;

impl Compiler<'_> {
    /// What the name at `name` refers to. Safe anywhere, but the record may have to be made first.
    pub fn recorded_definitions(
        &self,
        name: TextRange,
        others: &[Arc<Source>],
    ) -> anyhow::Result<Vec<Symbol>> {
        Ok(self.declared(&self.ask_record("def", name, others)?.0, name))
    }

    /// Every use of the name at `name` in `others`, which must share this root's configuration,
    /// and in everything that they reach.
    pub fn uses(&self, name: TextRange, others: &[Arc<Source>]) -> anyhow::Result<Vec<Place>> {
        let (reply, modules) = self.ask_record("use", name, others)?;
        // What earlier questions have loaded may be out of date.
        let current: FxHashSet<_> = modules.list().iter().map(Module::path).collect();
        let is_use = |row: &&Symbol| self.is_spelt(row, name) && current.contains(&*row.place.path);
        Ok(reply.symbols.iter().filter(is_use).map(|row| row.place.clone()).collect())
    }

    /// The files in which the record may have gaps. Programs that compile on their own can fail
    /// side by side, as when a macro keeps a list of its calls.
    pub fn files_with_errors(&self, others: &[Arc<Source>]) -> anyhow::Result<FxHashSet<PathBuf>> {
        let (reply, _) = self.ask_record("chk", TextRange::default(), others)?;
        let is_error = |it: &&Message| it.severity == Severity::Error;
        if !reply.messages.iter().any(|it| is_error(&it)) {
            return Ok(FxHashSet::default());
        }
        // Messages come by file, so an error is parted from the calls that led to it.
        let blamed =
            reply.messages.iter().filter(|it| is_error(it) || it.text.contains("instantiation"));
        let traced = reply.messages.iter().flat_map(|it| &it.trace).map(|(place, _)| place);
        Ok(blamed
            .filter_map(|it| it.place.as_ref())
            .chain(traced)
            .map(|it| it.path.clone())
            .collect())
    }

    fn ask_record(
        &self,
        verb: &'static str,
        name: TextRange,
        others: &[Arc<Source>],
    ) -> anyhow::Result<(Arc<Reply>, Arc<Modules>)> {
        let Setup { files, settings, .. } = &*self.setup;
        let root = if others.is_empty() { self.root().clone() } else { self.first_to_record() };
        let mut graphs = vec![self.workspace.graph(files, &root), self.graph.clone()];
        let mut starts = vec![(self.graph.clone(), self.module().to_owned())];
        for path in others.iter().map(|source| source.path()) {
            if !graphs.iter().any(|graph| graph.contains(path)) {
                graphs.push(self.workspace.graph(files, &self.workspace.root_of(files, path)));
            }
            let module =
                |graph: &Arc<Graph>| Some((graph.clone(), graph.module_of(path)?.to_owned()));
            starts.extend(graphs.iter().find_map(module));
        }
        starts.push((graphs[0].clone(), root.file.clone()));
        let modules = Modules::reached_from(starts.iter().map(|(graph, path)| (&**graph, &**path)));
        let (modules, starts) = (Arc::new(modules), starts.into_iter().map(|it| it.1).collect());
        let setup = Setup { files: files.clone(), settings: settings.clone(), root, graphs };
        let question = Question { role: Role::Uses, ..Question::new(verb, self.point_in(name)) };
        Ok((self.submit(question, Arc::new(setup), starts, modules.clone())?, modules))
    }

    /// The root that the process of this configuration starts on. It is the same whoever asks, so
    /// that fifty tests share one process, and small, so that it loads only the tests in question.
    fn first_to_record(&self) -> Arc<Root> {
        let (files, own) = (&self.setup.files, self.root());
        if own.kind == RootKind::EntryPoint {
            return own.clone();
        }
        let layout = self.workspace.layout(files);
        let is_affordable = layout.sources.len() <= MAX_SOURCES_TO_SURVEY;
        let mut roots = if is_affordable { self.workspace.roots(files) } else { Vec::new() };
        roots.retain(|root| sharing_key(root) == sharing_key(own));
        let weight = |root: &Arc<Root>| {
            let graph = self.workspace.graph(files, root);
            (root.kind != RootKind::EntryPoint, graph.sources().count(), root.file.clone())
        };
        roots.into_iter().min_by_key(weight).unwrap_or(own.clone())
    }
}

/// Equal for roots whose uses one process can find. Version 3 loads nothing beyond its own root.
pub fn sharing_key(root: &Root) -> Revision {
    if has_v4(root) { root.configuration } else { root.fingerprint }
}
