//! The index's part of a search: every place that spells the name, and what each seems to mean.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Subject;
use crate::ide::Snapshot;
use crate::ide::meaning::Names;
use crate::index::{
    Declaration, DeclarationKind as K, IndexedFile, Occurrence, Resolver, Role, Shortlist,
};
use crate::project::Root;
use crate::suggest::is_in_generic_code;
use crate::syntax::{Node, NodeKind, TokenKind};
use crate::vfs::{FileRange, Source};

pub struct Search<'a> {
    pub names: Names<'a>,
    pub subject: Subject,
    /// File by file.
    pub mentions: Vec<Mention>,
    /// Uses in other people's code, by its generics and templates.
    pub foreign_uses: Vec<FileRange>,
    /// Where the language calls it without a name, as far as a record shows.
    pub implicit_uses: Vec<FileRange>,
    /// Whether to decide every mention, whatever has to be compiled for it.
    pub is_thorough: bool,
    pub has_compiled: bool,
}

/// A place that spells the name.
pub struct Mention {
    pub file: IndexedFile,
    pub occurrence: Occurrence,
    /// The root that it was looked at under.
    pub root: Arc<Root>,
    pub standing: Standing,
    /// Whether the symbol is on the index's shortlist, and what else is.
    pub is_likely: bool,
    pub rivals: Vec<Declaration>,
    /// Whether it comes before its rivals there.
    pub is_likeliest: bool,
    /// In an `import`, `export`, `bind` or `mixin`, where it stands for its rivals as well.
    pub is_listing: bool,
    pub is_in_string: bool,
    /// Whether some template or macro declares a name like it.
    pub may_be_injected: bool,
    /// Whether the standing is the compiler's.
    pub is_compiled: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// By the index's proof or the compiler's word.
    Certain,
    /// Nobody has decided. Without rivals, its scope speaks for it.
    Open,
    /// The index rules it out.
    Unlikely,
    /// The compiler takes it for something else.
    Other,
}

impl<'a> Search<'a> {
    pub fn new(names: Names<'a>, subject: Subject) -> Search<'a> {
        Search {
            names,
            subject,
            mentions: Vec::new(),
            foreign_uses: Vec::new(),
            implicit_uses: Vec::new(),
            is_thorough: false,
            has_compiled: false,
        }
    }

    pub(super) fn propose_in_file(&mut self) -> anyhow::Result<()> {
        let file = self.names.file.clone();
        // A twin that is not gathered would count as a rival.
        let origin = self.names.resolver.resolve(&file, self.subject.origin.range.start());
        let seen = origin.iter().flat_map(|it| it.resolution.declarations());
        let homes = seen.chain(&self.subject.declarations).map(|it| it.file().clone());
        let mut files: Vec<_> = homes.chain([file.clone()]).collect();
        files.sort_by(|one, other| one.source().path().cmp(other.source().path()));
        files.dedup_by(|one, other| one.source().path() == other.source().path());
        self.subject.gather(&self.names, &files.iter().collect::<Vec<_>>())?;
        self.mentions = self.propose(&self.names.resolver, &file);
        Ok(())
    }

    pub fn propose_in_workspace(&mut self) -> anyhow::Result<()> {
        if self.subject.local_range().is_some() {
            return self.propose_in_file();
        }
        let Snapshot { files, workspace, cancel, .. } = self.names.snapshot;
        let spelling = self.files_that_spell_it()?;
        let mut related = self.with_roots(&spelling);
        let known = self.subject.declarations.len();
        self.subject.gather(&self.names, &related.iter().map(|(it, _)| it).collect::<Vec<_>>())?;
        if self.subject.declarations.len() > known {
            related = self.with_roots(&spelling);
        }
        let here = self.names.file.source().path();
        for (file, root) in related {
            cancel.check()?;
            let is_own = Arc::ptr_eq(&root, self.names.resolver.root());
            let other = Resolver::new(files, workspace, file.source()).with_root(root);
            let mut mentions =
                self.propose(if is_own { &self.names.resolver } else { &other }, &file);
            let path = file.source().path();
            if path != here && workspace.is_dependency(files, path) {
                mentions.retain(|it| it.occurrence.role == Role::Declaration);
            }
            self.mentions.extend(mentions);
        }
        Ok(())
    }

    fn files_that_spell_it(&self) -> anyhow::Result<Vec<IndexedFile>> {
        let Snapshot { files, workspace, cancel, .. } = self.names.snapshot;
        let layout = workspace.scan(files);
        let own = [&self.subject.origin.source, &self.subject.meaning.location.source];
        let open = files.overlays().documents().iter().map(|document| document.source());
        let subject = &self.subject;
        let if_spelt = |source: Arc<Source>| {
            let file = (!cancel.is_cancelled()).then(|| IndexedFile::new(&source))?;
            let matters =
                match own.iter().any(|it| it.path().as_os_str() == source.path().as_os_str()) {
                    true => subject.is_spelt_in(&file),
                    false => subject.may_be_named_in(&file),
                };
            matters.then_some(file)
        };
        let mut found: Vec<_> = own.into_iter().chain(open).cloned().filter_map(if_spelt).collect();
        found.extend(files.read_each(&layout.sources, if_spelt));
        cancel.check()?;
        let mut seen = FxHashSet::default();
        found.retain(|file| seen.insert(file.source().path().as_os_str().to_owned()));
        Ok(found)
    }

    /// Those of `all` that are compiled together with the symbol, each with a root that does so.
    fn with_roots(&self, all: &[IndexedFile]) -> Vec<(IndexedFile, Arc<Root>)> {
        let Snapshot { files, workspace, .. } = self.names.snapshot;
        let own_root = self.names.resolver.root();
        let homes = || {
            let declared = self.subject.declarations.iter().map(Declaration::source);
            declared.chain([&self.subject.meaning.location.source])
        };
        let with_root = |file: &IndexedFile| {
            let path = file.source().path();
            if path == self.names.file.source().path()
                || workspace.reaches_file(files, own_root, path)
            {
                return Some((file.clone(), own_root.clone()));
            }
            let root = workspace.root_of(files, path);
            let is_related = homes().any(|home| workspace.reaches_file(files, &root, home.path()));
            is_related.then(|| (file.clone(), root))
        };
        all.iter().filter_map(with_root).collect()
    }

    fn propose(&self, resolver: &Resolver, file: &IndexedFile) -> Vec<Mention> {
        let subject = &self.subject;
        let is_home = |it: &&Declaration| it.source().path() == file.source().path();
        let owners = subject.owners();
        let reach: Option<Vec<_>> = match subject.local_range() {
            Some(range) => Some(vec![range]),
            None if owners.is_empty() || subject.is_generated() => None,
            None => Some(owners.iter().filter(is_home).map(Declaration::range).collect()),
        };
        let is_within = |it: &Occurrence| {
            reach
                .as_ref()
                .is_none_or(|all| all.iter().any(|range| range.contains_range(it.range())))
        };
        // A template finds the names that it does not declare in its caller.
        let is_lent = |it: &Occurrence| {
            let tree = resolver.tree(file);
            let routines =
                tree.covering(it.range()).ancestors().filter(|it| it.kind() == NodeKind::Routine);
            let mut names = routines
                .filter(|it| it.keyword() == TokenKind::Template)
                .filter_map(|it| it.first_child()?.first_child());
            names.any(|name| file.occurrences_of(name.text()).any(|call| is_within(&call)))
        };
        let is_in_reach = |it: &Occurrence| {
            is_within(it)
                || it.role.is_label() && !owners.is_empty()
                || reach.as_ref().is_some_and(|it| !it.is_empty())
                    && resolver.is_free_in_template(file, *it)
                    && is_lent(it)
        };
        let possible =
            subject.occurrences_in(file).filter(|it| subject.can_be(it.role) && is_in_reach(it));
        possible.filter_map(|occurrence| self.judge(resolver, file, occurrence)).collect()
    }

    /// `None` if it is proven to be something else.
    pub(super) fn judge(
        &self,
        resolver: &Resolver,
        file: &IndexedFile,
        occurrence: Occurrence,
    ) -> Option<Mention> {
        let subject = &self.subject;
        let resolution = resolver.resolve_occurrence(file, occurrence);
        let is_origin = occurrence.range() == subject.origin.range
            && file.source().path() == subject.origin.source.path();
        let is_proven = resolution.proven().is_some();
        if resolution.proven().is_some_and(|it| !subject.declarations.contains(it)) && !is_origin {
            return None;
        }
        let is_of_object = subject.declarations.iter().any(|it| it.object().is_some());
        if is_of_object && !is_proven && resolver.is_label_of_receiver(file, occurrence) {
            return None;
        }
        let Shortlist { declarations: mut rivals, mut is_complete } =
            resolver.narrow(file, occurrence, resolution);
        let is_likeliest = rivals.first().is_some_and(|it| subject.declarations.contains(it));
        let is_likely = rivals.extract_if(.., |it| subject.declarations.contains(it)).count() > 0;
        // The others are a library's tuple types with the same labels. `nim check` tells if one is meant.
        if is_likely && occurrence.role == Role::TupleField && !rivals.is_empty() {
            rivals.clear();
            is_complete = false;
        }
        let is_in_list = || {
            let tree = resolver.tree(file);
            let mut around = tree.covering(occurrence.range()).ancestors().skip(1);
            let list = around.find(|it| it.kind() != NodeKind::Dot).map(Node::kind);
            matches!(list, Some(NodeKind::Bind | NodeKind::Mixin | NodeKind::Export))
        };
        let is_listing = matches!(occurrence.role, Role::Imported | Role::Exported)
            || !is_proven && matches!(occurrence.role, Role::Use | Role::Member) && is_in_list();
        // Scopes do not tell what generic code will find where it is used, or who may see a field.
        let may_reach = || {
            subject.is_generated()
                || subject.is_inside_routine() && resolver.is_free_in_template(file, occurrence)
                || rivals.is_empty() && !occurrence.role.is_label()
                || subject.kind() == Some(K::Field) && occurrence.role.is_member()
                || subject.kind().is_some_and(K::is_routine)
                    && is_in_generic_code(&resolver.tree(file), occurrence.range().start())
        };
        let is_plain_field = subject.kind() == Some(K::Field)
            && !is_likely
            && !occurrence.role.is_member()
            && !occurrence.role.is_label();
        let standing = if is_origin || is_likely && (is_listing || is_complete && rivals.is_empty())
        {
            Standing::Certain
        } else if is_likely || !is_complete && !is_plain_field && may_reach() {
            Standing::Open
        } else {
            Standing::Unlikely
        };
        let is_in_string = standing == Standing::Open
            && resolver.tree(file).string_at(occurrence.range().start()).is_some();
        let (file, root) = (file.clone(), resolver.root().clone());
        Some(Mention {
            file,
            occurrence,
            root,
            standing,
            is_likely,
            rivals,
            is_likeliest,
            is_listing,
            is_in_string,
            may_be_injected: standing == Standing::Open && resolver.may_be_generated(&subject.name),
            is_compiled: false,
        })
    }
}

impl Mention {
    pub fn is_accepted(&self) -> bool {
        self.standing == Standing::Certain
            || self.standing == Standing::Open && self.is_likely && self.rivals.is_empty()
    }

    pub fn location(&self) -> FileRange {
        FileRange { source: self.file.source().clone(), range: self.occurrence.range() }
    }

    /// Takes the compiler's word. `Open` is its silence.
    pub(super) fn decide(&mut self, standing: Standing) {
        (self.standing, self.is_compiled) = (standing, standing != Standing::Open);
    }

    pub(super) fn is_whole_string(&self) -> bool {
        self.file.source().as_str()[self.occurrence.range().end().into()..].starts_with('"')
    }

    /// The name that the compiler can be asked about: for a named argument, the routine's.
    pub(super) fn probe(&self) -> Option<Occurrence> {
        match self.occurrence.role {
            Role::NamedArgument => self.file.callee_of(self.occurrence),
            role => (!role.is_label()).then_some(self.occurrence),
        }
    }
}
