//! The names that each module of a library exports, without keeping its text or its index.

use std::mem::DropGuard;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ide::Snapshot;
use crate::ide::editing::is_plain_name;
use crate::index::{Declaration, DeclarationKind, IndexedFile, Resolver};
use crate::project::Root;
use crate::syntax::ImportKind;
use crate::vfs::Files;

/// How many modules are read before all that was read for them is let go.
const BATCH: usize = 24;
/// A search path may be as large as a home directory.
const MAX_MODULES: usize = 2_000;
/// The parts of the standard library that work on every system, or say so in their names.
const STANDARD: [&str; 8] =
    ["pure", "pure/collections", "pure/concurrency", "std", "core", "impure", "posix", "js"];
/// What a package does not mean for its users.
const HIDDEN: [&str; 7] =
    ["private", "tests", "examples", "benchmarks", "docs", "nimbledeps", "vendor"];

/// By library directory. An installed library does not change, so each is read once.
#[derive(Default)]
pub struct Catalogs(Mutex<FxHashMap<PathBuf, Arc<OnceLock<Catalog>>>>);

pub type Catalog = Vec<Exports>;

pub struct Exports {
    pub module: PathBuf,
    /// Each followed by a space.
    names: Box<str>,
    traits: Box<[Traits]>,
}

#[derive(Clone, Copy)]
pub struct Traits {
    pub kind: DeclarationKind,
    /// As opposed to passed on from another module that can be imported.
    pub is_own: bool,
}

impl Catalogs {
    /// Those of the libraries of `root`, each of which may still be being read by another thread.
    pub(super) fn of(&self, snapshot: &Snapshot, root: &Arc<Root>) -> Vec<Arc<OnceLock<Catalog>>> {
        let (mut known, mut unread) = (self.0.lock(), Vec::new());
        let mut catalog = |directory: PathBuf| {
            let start = |directory: &PathBuf| {
                unread.push_mut((directory.clone(), Arc::<OnceLock<_>>::default())).1.clone()
            };
            known.entry(directory).or_insert_with_key(start).clone()
        };
        let catalogs = libraries(snapshot, root).into_iter().map(&mut catalog).collect();
        if !unread.is_empty() {
            read_in_background(snapshot, root, unread);
        }
        catalogs
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

impl Exports {
    /// Those that can be written as a word and are not deprecated, each once.
    pub fn new(module: &Path, exports: impl Iterator<Item = (Declaration, bool)>) -> Exports {
        let (mut names, mut traits, mut seen) = (String::new(), Vec::new(), FxHashSet::default());
        for (export, is_own) in exports {
            let name = export.name();
            if !export.is_deprecated() && is_plain_name(name) && seen.insert(name.to_owned()) {
                names.extend([name, " "]);
                traits.push(Traits { kind: export.kind(), is_own });
            }
        }
        Exports { module: module.to_owned(), names: names.into(), traits: traits.into() }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Traits)> {
        self.names.split(' ').zip(self.traits.iter().copied())
    }
}

fn read_in_background(
    snapshot: &Snapshot,
    root: &Arc<Root>,
    unread: Vec<(PathBuf, Arc<OnceLock<Catalog>>)>,
) {
    // Whoever waits for a catalog must get one, even after a panic.
    let unread = DropGuard::new(unread, |unread| {
        unread.iter().for_each(|(_, catalog)| _ = catalog.set(Catalog::new()));
    });
    let (snapshot, root) = (snapshot.clone(), root.clone());
    let read_all = move || {
        for (directory, catalog) in unread.iter() {
            _ = catalog.set(read(&snapshot, &root, directory));
        }
    };
    let thread = std::thread::Builder::new().name("catalog".into()).stack_size(16 << 20);
    if let Err(error) = thread.spawn(read_all) {
        log::warn!("cannot read the libraries' names: {error}");
    }
}

fn read(snapshot: &Snapshot, root: &Arc<Root>, directory: &Path) -> Catalog {
    let passing = || Files::new(Arc::default(), Arc::default());
    let modules = modules_in(&passing(), root, directory);
    let public: FxHashSet<_> = modules.iter().map(PathBuf::as_path).collect();
    let (mut catalog, mut included) = (Catalog::new(), FxHashSet::default());
    for batch in modules.chunks(BATCH) {
        let files = passing();
        let Ok(origin) = snapshot.files.read(&root.file) else { break };
        let resolver = Resolver::new(&files, &snapshot.workspace, &origin).with_root(root.clone());
        for source in batch.iter().filter_map(|path| files.read(path).ok()) {
            let file = IndexedFile::new(&source);
            let includes = file.imports().iter().filter(|it| it.kind == ImportKind::Include);
            let parts =
                includes.filter_map(|it| root.resolve_import(&files, source.path(), &it.path));
            let is_own = |path: &Path| {
                path == source.path() || path.starts_with(directory) && !public.contains(path)
            };
            let exports = resolver.exports(&file).into_iter().map(|export| {
                let is_own = is_own(export.source().path());
                (export, is_own)
            });
            catalog.push(Exports::new(source.path(), exports));
            included.extend(parts);
        }
    }
    catalog.retain(|exports| !included.contains(&exports.module));
    catalog
}

fn libraries(Snapshot { files, workspace, .. }: &Snapshot, root: &Root) -> Vec<PathBuf> {
    let standard = root.library();
    let is_package = |path: &&PathBuf| {
        !root.is_in_library(path)
            && !workspace.folders().iter().any(|folder| folder.starts_with(path))
            && workspace.is_dependency(files, &path.join("_"))
    };
    let packages = root.search_paths.iter().filter(is_package).map(PathBuf::as_path);
    standard.into_iter().chain(packages).map(Path::to_owned).collect()
}

fn modules_in(files: &Files, root: &Root, top: &Path) -> Vec<PathBuf> {
    let is_standard = root.library() == Some(top);
    let mut directories =
        if is_standard { STANDARD.map(|it| top.join(it)).into() } else { vec![top.to_owned()] };
    let (mut modules, mut next) = (Vec::new(), 0);
    while let Some(directory) = directories.get(next).cloned().filter(|_| next < MAX_MODULES) {
        for entry in files.list(&directory).entries().iter().filter(|entry| !entry.is_symlink) {
            let name = entry.name.to_str().unwrap_or_default();
            if !entry.is_dir && name.strip_suffix(".nim").is_some_and(is_plain_name) {
                modules.push(directory.join(name));
            } else if entry.is_dir && !is_standard && is_plain_name(name) && !HIDDEN.contains(&name)
            {
                directories.push(directory.join(name));
            }
        }
        next += 1;
    }
    modules.truncate(MAX_MODULES);
    modules
}
