//! The edits that keep imports working when files or folders move.
//!
//! They are computed before the move and apply to the files at their old places. A path keeps its
//! style: relative stays relative, and one that went through a search path still does if it can.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Snapshot;
use super::editing::replace;
use super::imports::{Change, relative_path, respell, slashed};
use super::meaning::Names;
use super::sources::searched_sources;
use crate::index::{DeclarationKind, IndexedFile, Occurrence, Role};
use crate::syntax::{Import, ImportKind, NodeKind as N};
use crate::text::{TextEdit, same_identifier};
use crate::vfs::{FileEdits, Source, real_path};

/// Of a file or a folder, by real paths.
pub struct Move {
    pub from: PathBuf,
    pub to: PathBuf,
}

struct Plan<'a> {
    moves: &'a [Move],
    /// Where each source that moves will be.
    destinations: FxHashSet<PathBuf>,
    /// The old and the new names of those sources.
    stems: FxHashSet<String>,
    /// The modules whose names change, by their old paths.
    renamed: Vec<PathBuf>,
}

/// One file that may need edits.
struct Importer<'a> {
    names: Names<'a>,
    plan: &'a Plan<'a>,
    /// All the files of its module, itself among them.
    parts: Vec<IndexedFile>,
}

pub fn move_files(snapshot: &Snapshot, moves: &[Move]) -> anyhow::Result<Vec<FileEdits>> {
    let Snapshot { files, workspace, cancel, .. } = snapshot;
    if let Some(limit) = &workspace.scan(files).limit {
        anyhow::bail!("imports cannot be updated: {limit}");
    }
    let sources = searched_sources(files, workspace, false).into_iter().map(|(source, _)| source);
    let sources: Vec<_> = sources.collect();
    let plan = Plan::new(moves, &sources);
    let mut all = Vec::new();
    for source in sources.into_iter().filter(|source| plan.may_concern(source)) {
        cancel.check()?;
        let mut edits = Importer::new(Names::new(snapshot, &source), &plan).edits();
        edits.sort_by_key(|edit| (edit.range.start(), edit.range.end()));
        all.extend((!edits.is_empty()).then_some(FileEdits { source, edits }));
    }
    Ok(all)
}

impl<'a> Plan<'a> {
    fn new(moves: &'a [Move], sources: &[Arc<Source>]) -> Plan<'a> {
        let mut plan = Plan {
            moves,
            destinations: <_>::default(),
            stems: <_>::default(),
            renamed: Vec::new(),
        };
        let known = sources.iter().map(|source| source.path());
        for old in known.chain(moves.iter().map(|it| it.from.as_path())) {
            let new = plan.moved(old);
            if new != old && plan.destinations.insert(new.clone()) {
                plan.stems.extend([stem(old), stem(&new)].map(str::to_ascii_lowercase));
                let is_module = old.extension().is_some_and(|extension| extension == "nim");
                plan.renamed.extend((is_module && stem(old) != stem(&new)).then(|| old.to_owned()));
            }
        }
        plan
    }

    fn moved(&self, path: &Path) -> PathBuf {
        let moved = self.moves.iter().find_map(|Move { from, to }| {
            Some(to.iter().chain(path.strip_prefix(from).ok()?).collect())
        });
        moved.unwrap_or_else(|| path.to_owned())
    }

    fn may_concern(&self, source: &Arc<Source>) -> bool {
        let file = IndexedFile::new(source);
        let is_named =
            |path: &str| self.stems.contains(&stem(Path::new(path)).to_ascii_lowercase());
        self.moved(source.path()) != source.path()
            || file.imports().iter().any(|import| is_named(&import.path))
            || self.renamed.iter().any(|it| file.spells(stem(it)))
    }
}

impl<'a> Importer<'a> {
    fn new(names: Names<'a>, plan: &'a Plan<'a>) -> Importer<'a> {
        let (Snapshot { files, workspace, .. }, here) =
            (names.snapshot, names.file.source().path());
        let graph = workspace.graph_covering(files, names.resolver.root(), here);
        let parts = graph.parts_with(here);
        Importer { parts: parts.map(IndexedFile::new).collect(), names, plan }
    }

    fn edits(&self) -> Vec<TextEdit> {
        let tree = self.names.file.source().tree();
        let statements =
            tree.root().descendants().filter(|it| it.kind().is_import() && it.kind() != N::Export);
        let (kept, renamed): (Vec<_>, Vec<_>) =
            self.plan.renamed.iter().partition(|it| self.keeps_name(it));
        let mut edits = Vec::new();
        for statement in statements {
            let mut changes = Vec::new();
            for import in statement.imports() {
                let target = self.target(&import);
                let path = target.as_ref().and_then(|target| self.new_path(&import.path, target));
                let can_be_aliased = import.kind == ImportKind::Import && import.alias.is_none();
                let aliased = target.filter(|target| can_be_aliased && kept.contains(&target));
                let alias = aliased.map(|target| stem(&target).to_owned());
                changes.push(Change { path: path.unwrap_or(import.path.clone()), alias, import });
            }
            edits.extend(respell(self.names.file.source().text(), statement, &changes));
        }
        for module in renamed {
            let new = self.plan.moved(module);
            let qualifiers = self.names.file.occurrences_of(stem(module));
            let qualifiers = qualifiers.filter(|it| self.qualifies(*it, module));
            edits.extend(qualifiers.map(|it| replace(it.range(), stem(&new))));
        }
        edits
    }

    fn target(&self, import: &Import) -> Option<PathBuf> {
        let (resolver, here) = (&self.names.resolver, self.names.file.source().path());
        resolver.root().resolve_import(resolver.files(), here, &import.path)
    }

    /// `None` if `old` will still do.
    fn new_path(&self, old: &str, target: &Path) -> Option<String> {
        let (plan, here) = (self.plan, self.names.file.source().path());
        let (new_here, new_target) = (plan.moved(here), plan.moved(target));
        let directory = new_here.parent()?;
        let has_extension = Path::new(old).extension().is_some();
        let with_extension =
            |path: &str| if has_extension { path.into() } else { format!("{path}.nim") };
        let is_bare = !has_extension && new_target.extension().is_some_and(|it| it == "nim");
        let module = if is_bare { new_target.with_extension("") } else { new_target.clone() };
        let relative = relative_path(directory, &module);

        let is_relative = real_path(&here.parent()?.join(with_extension(old))) == target;
        let searched = || {
            let (prefix, rest) = old.split_at(if old.starts_with("pkg/") { 4 } else { 0 });
            let base = target.ancestors().nth(rest.split('/').count())?;
            let base = Some(plan.moved(base)).filter(|it| *it == base || self.is_searched(base))?;
            Some(format!("{prefix}{}", slashed(module.strip_prefix(base).ok()?)?))
        };
        let new = match () {
            _ if is_relative && real_path(&directory.join(with_extension(old))) == new_target => {
                return None;
            }
            _ if is_relative && old.starts_with("./") => {
                relative.map(|it| if it.starts_with("../") { it } else { format!("./{it}") })?
            }
            _ if is_relative => relative?,
            _ if new_target == target => old.to_owned(),
            _ => searched().or(relative)?,
        };
        // A file beside the importer comes before any on a search path.
        let beside = real_path(&directory.join(with_extension(&new)));
        let stays = self.names.snapshot.files.is_file(&beside) && plan.moved(&beside) == beside;
        let is_hidden = beside != new_target && (stays || plan.destinations.contains(&beside));
        let new = if is_hidden { format!("{}/{new}", self.library_prefix(target)) } else { new };
        (new != old).then_some(new)
    }

    fn is_searched(&self, directory: &Path) -> bool {
        self.names.resolver.root().search_paths.iter().any(|path| path == directory)
    }

    fn library_prefix(&self, target: &Path) -> &'static str {
        if self.names.resolver.root().is_in_library(target) { "std" } else { "pkg" }
    }

    /// Whether the new name of an imported module means something else here, so that it must be
    /// imported under the old one.
    fn keeps_name(&self, module: &Path) -> bool {
        let new = self.plan.moved(module);
        let imports = || self.parts.iter().flat_map(IndexedFile::imports);
        let is_imported = |name: &str| imports().any(|it| stem(Path::new(&*it.path)) == name);
        let is_declared = |file: &IndexedFile| {
            let qualifiers =
                || file.occurrences_of(stem(module)).filter(|it| it.role == Role::Qualifier);
            let named = file.declarations().filter(|it| same_identifier(it.name(), stem(&new)));
            let mut named = named.filter(|it| it.kind() != DeclarationKind::Field);
            named.any(|it| it.is_top_level() || qualifiers().next().is_some())
                || file.module().name() == stem(&new)
        };
        is_imported(stem(module)) && (is_imported(stem(&new)) || self.parts.iter().any(is_declared))
    }

    /// Whether it is the `module` of `module.name` or of `export module`.
    fn qualifies(&self, occurrence: Occurrence, module: &Path) -> bool {
        let Names { snapshot, resolver, file, .. } = &self.names;
        if !matches!(occurrence.role, Role::Qualifier | Role::Exported) {
            return false;
        }
        match resolver.resolve_occurrence(file, occurrence).declarations().first() {
            Some(meant) => {
                meant.kind() == DeclarationKind::Module && meant.source().path() == module
            }
            // A module that another exports can qualify names too.
            None => snapshot.workspace.reaches_file(&snapshot.files, resolver.root(), module),
        }
    }
}

fn stem(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}
