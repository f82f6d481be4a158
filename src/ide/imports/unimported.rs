//! Finds names that a file could use if it imported their module.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Instant;

use crossbeam::channel::bounded;
use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::{Catalog, Exports, Traits};
use super::paths::module_path;
use crate::config::Backend;
use crate::ide::Snapshot;
use crate::ide::meaning::Names;
use crate::index::{Declaration, DeclarationKind, IndexedFile};
use crate::project::Root;
use crate::syntax::ImportKind;
use crate::text::same_identifier;
use crate::vfs::Source;

/// Each is checked against the disk at each key.
const MAX_OWN_MODULES: usize = 1_000;

#[derive(Debug, Clone)]
pub struct Unimported {
    pub name: String,
    pub kind: DeclarationKind,
    /// As the file would spell it.
    pub module: String,
}

/// How long to wait for the libraries that have not been read yet.
#[derive(Clone, Copy)]
pub enum Patience {
    Unlimited,
    Until(Instant),
}

/// Smaller is better: short names, near modules, and those that a package puts forward.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Hit<'a> {
    length: usize,
    name: &'a str,
    distance: Distance,
    depth: usize,
    is_passed_on: bool,
    /// The catalogs have the commoner parts of the standard library first.
    position: usize,
    module: &'a Path,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Distance {
    Workspace,
    Package,
    Standard,
}

/// What one of the workspace's files has for others.
struct Offer {
    exports: Exports,
    includes: Vec<Box<str>>,
}

/// The best `limit` of the names that `is_wanted` picks, and whether there may be more.
pub fn unimported(
    names: &Names,
    patience: Patience,
    limit: usize,
    is_wanted: impl Fn(&str, DeclarationKind) -> bool,
) -> (Vec<Unimported>, bool) {
    let (snapshot, root, here) =
        (names.snapshot, names.resolver.root(), names.file.source().path());
    let catalogs = snapshot.services.catalogs.of(snapshot, root);
    let read = awaited(&catalogs, patience);
    let offers = offers(snapshot, root, here);

    let standard = root.library();
    let libraries = read.iter().flatten().copied().flatten().filter_map(|exports| {
        match standard.and_then(|it| exports.module.strip_prefix(it).ok()) {
            Some(path) if path.starts_with("js") && root.backend != Backend::Js => None,
            Some(_) => Some((exports, Distance::Standard)),
            None => Some((exports, Distance::Package)),
        }
    });
    let mut hits = Vec::new();
    let modules = offers.iter().map(|it| (&it.exports, Distance::Workspace)).chain(libraries);
    for (position, (exports, distance)) in modules.enumerate() {
        let module = exports.module.as_path();
        for (name, Traits { kind, is_own }) in
            exports.iter().filter(|(name, it)| is_wanted(name, it.kind))
        {
            let depth = if distance == Distance::Package { module.iter().count() } else { 0 };
            let is_passed_on = !is_own;
            hits.push((
                Hit { length: name.len(), name, distance, depth, is_passed_on, position, module },
                kind,
            ));
        }
    }
    hits.sort_by(|(one, _), (other, _)| one.cmp(other));

    let graph = snapshot.workspace.graph_covering(&snapshot.files, root, here);
    let importers = graph.importers_of(here);
    let mut paths: FxHashMap<&Path, Option<String>> = FxHashMap::default();
    let mut seen = FxHashSet::default();
    let usable = hits.iter().filter_map(|(hit, kind)| {
        let path = paths.entry(hit.module).or_insert_with(|| {
            let module = includer(snapshot, root, &offers, hit.module);
            let is_cycle = module == here || importers.contains(&module);
            module_path(&snapshot.files, root, here, module).filter(|_| !is_cycle)
        });
        let module = path.clone()?;
        // A module that merely passes a name on is offered only if no better one is.
        let is_first = seen.insert((hit.name, hit.distance));
        (is_first || !hit.is_passed_on).then(|| Unimported {
            name: hit.name.to_owned(),
            kind: *kind,
            module,
        })
    });
    let mut found: Vec<_> = usable.take(limit + 1).collect();
    let has_more = found.len() > limit || read.iter().any(Option::is_none);
    found.truncate(limit);
    (found, has_more)
}

/// `None` for each that is still being read when `patience` ends.
fn awaited(catalogs: &[Arc<OnceLock<Catalog>>], patience: Patience) -> Vec<Option<&Catalog>> {
    let Patience::Until(deadline) = patience else {
        return catalogs.iter().map(|it| Some(it.wait())).collect();
    };
    if Instant::now() < deadline && catalogs.iter().any(|it| it.get().is_none()) {
        // A `OnceLock` has no timed wait, so a thread waits in this one's place.
        let ((done, is_done), catalogs) = (bounded(1), catalogs.to_vec());
        let wait = move || {
            catalogs.iter().for_each(|it| _ = it.wait());
            _ = done.send(());
        };
        if thread::Builder::new().name("catalog wait".into()).spawn(wait).is_ok() {
            _ = is_done.recv_deadline(deadline);
        }
    }
    catalogs.iter().map(|it| it.get()).collect()
}

/// The overloads of `name` that `importer` would get from `module`.
pub fn exports_named(
    snapshot: &Snapshot,
    importer: &Arc<Source>,
    module: &str,
    name: &str,
) -> Vec<Declaration> {
    let resolver = snapshot.resolver(importer);
    let path = resolver.root().resolve_import(&snapshot.files, importer.path(), module);
    let source = path.and_then(|path| snapshot.files.read(&path).ok());
    let mut exports = source.map_or_default(|it| resolver.exports(&IndexedFile::new(&it)));
    exports.retain(|export| same_identifier(export.name(), name));
    exports
}

/// Of the modules beside `here`, in its package or on its search paths, but no test's or example's.
fn offers(
    Snapshot { files, workspace, .. }: &Snapshot,
    root: &Root,
    here: &Path,
) -> Vec<Arc<Offer>> {
    let layout = workspace.layout(files);
    let package = root.package.as_ref().map(|package| package.source_directory.as_path());
    let searched = root.search_paths.iter().map(PathBuf::as_path);
    let mut bases: Vec<_> = here.parent().into_iter().chain(package).chain(searched).collect();
    bases.retain(|base| workspace.folder_of(base).is_some());
    let is_offered = |path: &&PathBuf| {
        let is_apart = |it: &std::ffi::OsStr| it == "tests" || it == "examples";
        let mut relative = bases.iter().filter_map(|base| path.strip_prefix(base).ok());
        relative.any(|it| !it.iter().any(is_apart))
            && path.extension().is_some_and(|extension| extension == "nim")
            && !layout.tests.contains(path)
    };
    let sources = layout.sources.iter().filter(is_offered).take(MAX_OWN_MODULES);
    let sources = sources.filter_map(|path| files.read(path).ok());
    sources.map(|source| source.derived(|| Offer::new(&source))).collect()
}

/// The module that `file` is part of.
fn includer<'a>(
    snapshot: &Snapshot,
    root: &Root,
    offers: &'a [Arc<Offer>],
    file: &'a Path,
) -> &'a Path {
    let above = |part: &&'a Path| {
        let stem = part.file_stem()?.to_str()?;
        let includes = |offer: &&Arc<Offer>| {
            let resolve =
                |path: &str| root.resolve_import(&snapshot.files, &offer.exports.module, path);
            offer
                .includes
                .iter()
                .any(|it| it.contains(stem) && resolve(it).as_deref() == Some(part))
        };
        offers.iter().find(includes).map(|offer| offer.exports.module.as_path())
    };
    std::iter::successors(Some(file), above).take(16).last().unwrap_or(file)
}

impl Offer {
    fn new(source: &Arc<Source>) -> Offer {
        let file = IndexedFile::new(source);
        let exported = file.declarations().filter(|it| it.is_top_level() && it.is_exported());
        let includes = file.imports().iter().filter(|it| it.kind == ImportKind::Include);
        Offer {
            exports: Exports::new(source.path(), exported.map(|it| (it, true))),
            includes: includes.map(|include| include.path.clone()).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_library_is_waited_for_only_until_the_deadline() {
        let catalogs = [Arc::new(OnceLock::from(Catalog::new())), Arc::default()];
        let are_read = |patience| {
            let read = awaited(&catalogs, Patience::Until(Instant::now() + patience));
            read.iter().map(Option::is_some).collect::<Vec<_>>()
        };
        assert_eq!(are_read(Duration::from_millis(10)), [true, false]);
        thread::scope(|scope| {
            scope.spawn(|| _ = catalogs[1].set(Catalog::new()));
            assert_eq!(are_read(Duration::from_secs(120)), [true, true]);
        });
    }
}
