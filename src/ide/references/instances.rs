//! Generic code and templates, where a name means what each instance makes of it.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::record::{Record, holds};
use super::{Mention, Search};
use crate::ide::Snapshot;
use crate::index::{
    Declaration, DeclarationKind as K, ImportedModule, IndexedFile, Resolver, Role,
};
use crate::project::Root;
use crate::suggest::is_in_generic_code;
use crate::syntax::{ImportKind, Node, NodeKind as N, TokenKind};
use crate::text::TextRange;
use crate::vfs::Source;

impl Search<'_> {
    /// A use that the compiler has taken for the symbol in one instance and for a rival in another.
    pub fn shared_use(&self) -> anyhow::Result<Option<(&Mention, &Declaration)>> {
        let is_contested = |it: &&Mention| {
            it.is_accepted()
                && !it.is_listing
                && !it.rivals.is_empty()
                && self.is_in_generic_code(it)
        };
        let contested: Vec<_> = self.mentions.iter().filter(is_contested).collect();
        if contested.is_empty() {
            return Ok(None);
        }
        let mut rivals: Vec<&Declaration> = contested.iter().flat_map(|it| &it.rivals).collect();
        rivals.sort_by_key(|it| it.location());
        rivals.dedup();
        let needed = contested.iter().map(|it| (it.root.clone(), it.file.source().clone()));
        let mut needed: Vec<_> = needed.collect();
        if self.may_be_instantiated_elsewhere(contested.iter().copied()) {
            needed.extend(self.roots_that_may_instantiate());
        }
        for record in Record::holding(self.names.snapshot, needed) {
            for &rival in &rivals {
                let places = record.uses(&[rival.location()])?;
                if let Some(&shared) =
                    contested.iter().find(|it| holds(&places, &it.file, it.occurrence))
                {
                    return Ok(Some((shared, rival)));
                }
            }
        }
        Ok(None)
    }

    pub(super) fn is_in_generic_code(&self, mention: &Mention) -> bool {
        is_in_generic_code(
            &self.names.resolver.tree(&mention.file),
            mention.occurrence.range().start(),
        )
    }

    /// Whether a library's generic code may call it, as a table calls `hash`.
    pub(super) fn may_be_used_by_library(&self) -> bool {
        let Snapshot { files, workspace, .. } = self.names.snapshot;
        let resolver = &self.names.resolver;
        let may_call = |file: &IndexedFile| {
            let mut calls = self
                .subject
                .occurrences_in(file)
                .filter(|it| it.role != Role::Declaration)
                .peekable();
            calls.peek().is_some()
                && workspace.is_dependency(files, file.source().path())
                && calls.any(|it| is_in_generic_code(&resolver.tree(file), it.range().start()))
        };
        self.subject.kind().is_some_and(K::is_routine) && resolver.program().iter().any(may_call)
    }

    pub(super) fn roots_that_may_instantiate(&self) -> Vec<(Arc<Root>, Arc<Source>)> {
        let Snapshot { files, workspace, .. } = self.names.snapshot;
        let home = self.subject.meaning.location.source.path();
        let mut roots = workspace.roots(files);
        roots.retain(|root| workspace.reaches_file(files, root, home));
        roots.push(self.names.resolver.root().clone());
        roots
            .into_iter()
            .filter_map(|root| Some((root.clone(), files.read(&root.file).ok()?)))
            .collect()
    }

    /// Whether another module may make an instance of the code around one of `mentions`.
    pub(super) fn may_be_instantiated_elsewhere<'m>(
        &self,
        mut mentions: impl Iterator<Item = &'m Mention> + Clone,
    ) -> bool {
        let Snapshot { files, workspace, .. } = self.names.snapshot;
        let module = |mention: &Mention| mention.file.module().name().to_lowercase();
        let modules: FxHashSet<_> = mentions.clone().map(module).collect();
        let shows_private_names = |import: &ImportedModule| {
            let path = import.path.to_lowercase();
            (import.is_all || import.kind == ImportKind::Include)
                && modules.iter().any(|module| path.contains(module))
        };
        let if_prying = |source: Arc<Source>| {
            IndexedFile::new(&source).imports().iter().any(shows_private_names).then_some(())
        };
        !modules.is_empty()
            && (mentions.any(|it| !self.is_kept_in_module(it))
                || !files.read_each(&workspace.layout(files).sources, if_prying).is_empty())
    }

    /// True only for a plain routine, or a private one that is named in nothing but plain ones.
    fn is_kept_in_module(&self, Mention { file, occurrence, root, .. }: &Mention) -> bool {
        let Snapshot { files, workspace, .. } = self.names.snapshot;
        let resolver = Resolver::new(files, workspace, file.source()).with_root(root.clone());
        let tree = self.names.resolver.tree(file);
        // A macro can put a routine that it is given anywhere.
        let outermost = |range: TextRange| {
            let is_frame = |it: &Node| {
                matches!(it.kind(), N::Module | N::When | N::Branch | N::Else | N::Block)
            };
            let statement = tree.covering(range).ancestors().filter(|it| !is_frame(it)).last();
            statement.filter(|it| it.kind() == N::Routine)
        };
        let is_plain = |routine: Node| {
            let name = routine.child(N::Binding).unwrap_or(routine).range().start();
            let makes_code = routine.keyword() == TokenKind::Macro
                || routine.descendants().any(|it| it.is_name("NimNode"));
            !makes_code
                && !is_in_generic_code(&tree, name)
                && file.declaration_at(name).is_some_and(|it| resolver.takes_concrete_types(&it))
        };
        let is_private = |routine: Node| {
            let name = routine.routine_name();
            let is_harmless =
                |range| outermost(range).is_some_and(|it| it == routine || is_plain(it));
            routine.runs_only_where_named()
                && !file.declarations_named(name).any(|it| it.is_exported())
                && file.occurrences_of(name).all(|it| is_harmless(it.range()))
        };
        outermost(occurrence.range()).is_some_and(|it| is_plain(it) || is_private(it))
            && workspace.graph(files, root).parts_with(file.source().path()).count() == 1
    }
}
