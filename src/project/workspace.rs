//! The folders and settings of one session, and the caches of what has been found in them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ignore::gitignore::Gitignore;
use rustc_hash::FxHashSet;

use super::dependencies::Lock;
use super::graph::Shape;
use super::layout::{MAX_SOURCE_FILES, ScanLimit, is_vendored, rules_from};
use super::memo::{Cache, Reader};
use super::package::manifest_in;
use super::standalone::MAX_NEIGHBOURS;
use super::targets::Target;
use super::toolchain::Finder;
use super::{
    Environment, Graph, Layout, MissingToolchain, Package, Reason, Requirement, Root, Toolchain,
};
use crate::config::Settings;
use crate::vfs::{Files, Revision, real_path};

pub struct Workspace {
    pub(super) settings: Arc<Settings>,
    pub(super) environment: Environment,
    spelt_folders: Vec<PathBuf>,
    folders: OnceLock<Vec<PathBuf>>,
    /// By folder.
    exclusions: OnceLock<Vec<Gitignore>>,
    layout: Cache<(), Layout>,
    /// By the requirements on Nim, as written.
    toolchains: Cache<Vec<String>, Result<Arc<Toolchain>, MissingToolchain>>,
    packages: Cache<PathBuf, Package>,
    roots: Cache<Target, Root>,
    shapes: Cache<Revision, Shape>,
    owners: Cache<PathBuf, Arc<Root>>,
    scripts: Cache<Revision, Vec<Target>>,
}

impl Workspace {
    /// Touches no file. `folders` may be empty, and may go through symlinks.
    pub fn new(folders: Vec<PathBuf>, settings: Arc<Settings>) -> Workspace {
        Workspace::with_environment(folders, settings, Environment::of_process())
    }

    pub fn with_environment(
        folders: Vec<PathBuf>,
        settings: Arc<Settings>,
        environment: Environment,
    ) -> Workspace {
        Workspace {
            settings,
            environment,
            spelt_folders: folders,
            folders: OnceLock::new(),
            exclusions: OnceLock::new(),
            layout: Cache::new(1),
            toolchains: Cache::new(64),
            packages: Cache::new(1024),
            roots: Cache::new(512),
            shapes: Cache::new(256),
            owners: Cache::new(16_384),
            scripts: Cache::new(1),
        }
    }

    pub fn settings(&self) -> &Arc<Settings> {
        &self.settings
    }

    /// Resolves symlinks on first use, so this is for workers only.
    pub fn folders(&self) -> &[PathBuf] {
        let real =
            |folder: &PathBuf| real_path(&std::path::absolute(folder).unwrap_or(folder.clone()));
        self.folders.get_or_init(|| self.spelt_folders.iter().map(real).collect())
    }

    /// The innermost folder that holds `path`.
    pub fn folder_of(&self, path: &Path) -> Option<&Path> {
        let around = self.folders().iter().filter(|folder| path.starts_with(folder));
        around.max_by_key(|folder| folder.as_os_str().len()).map(PathBuf::as_path)
    }

    /// The folders as they are now. When nothing has changed, this costs a `stat` per directory.
    pub fn scan(&self, files: &Files) -> Arc<Layout> {
        self.layout.get(Reader::new(files), &(), |reader| Layout::scan(self, reader))
    }

    /// The last scan, which may be out of date. Scans if there is none.
    pub fn layout(&self, files: &Files) -> Arc<Layout> {
        self.layout.last(&()).unwrap_or_else(|| self.scan(files))
    }

    /// The toolchain for files outside any package.
    pub fn toolchain(&self, files: &Files) -> Result<Arc<Toolchain>, MissingToolchain> {
        self.toolchain_for(Reader::new(files), None)
    }

    /// The nearest package around `path`.
    pub fn package_of(&self, files: &Files, path: &Path) -> Option<Arc<Package>> {
        self.packages_around(Reader::new(files), path).next()
    }

    /// The root that `path` is edited under. The `Arc` stays the same while nothing in it changes.
    pub fn root_of(&self, files: &Files, path: &Path) -> Arc<Root> {
        let reader = Reader::new(files);
        if is_nimscript(path) {
            return self.root(reader, &Target::new(path.to_owned(), Reason::Script));
        }
        let user = self.is_dependency(files, path).then(|| self.root_using(files, path));
        user.flatten().unwrap_or_else(|| self.owner(reader, path))
    }

    /// The owner of `path`, then one root for each other configuration that it is compiled under.
    /// A `projectMapping` entry is taken to be the whole truth.
    pub fn roots_reaching(&self, files: &Files, path: &Path) -> Vec<Arc<Root>> {
        let owner = self.root_of(files, path);
        if owner.reason == Reason::ProjectMapping {
            return vec![owner];
        }
        let mut seen = FxHashSet::from_iter([owner.configuration]);
        let mut roots = vec![owner];
        for root in self.roots_within(files, MAX_NEIGHBOURS) {
            if !seen.contains(&root.configuration) && self.reaches_file(files, &root, path) {
                seen.insert(root.configuration);
                roots.push(root);
            }
        }
        roots
    }

    /// Whether `path` is in the graph of `root`. Cheaper than asking for the graph.
    pub fn reaches_file(&self, files: &Files, root: &Root, path: &Path) -> bool {
        self.shape(Reader::new(files), root).contains(path)
    }

    /// The programs and libraries that the settings and the packages declare.
    pub fn entry_points(&self, files: &Files) -> Vec<Arc<Root>> {
        let layout = self.scan(files);
        layout.entry_targets.iter().map(|target| self.root(Reader::new(files), target)).collect()
    }

    /// Without those of packages inside other packages, which are mostly examples and fixtures.
    pub fn outermost_entry_points(&self, files: &Files) -> Vec<Arc<Root>> {
        let mut roots = self.entry_points(files);
        roots.retain(|root| self.packages_around(Reader::new(files), &root.file).nth(1).is_none());
        roots
    }

    /// Entry points, tests, and outside packages the modules that no other imports.
    pub fn roots(&self, files: &Files) -> Vec<Arc<Root>> {
        self.roots_within(files, MAX_SOURCE_FILES)
    }

    /// Finding scripts means reading every module outside the packages. If there are more than
    /// `max_loose_modules` of those, only declared roots are given.
    fn roots_within(&self, files: &Files, max_loose_modules: usize) -> Vec<Arc<Root>> {
        let reader = Reader::new(files);
        let layout = self.scan(files);
        let is_affordable = layout.loose_modules.len() <= max_loose_modules
            && layout.limit != Some(ScanLimit::SourceFiles);
        let loose = if is_affordable { &layout.loose_modules[..] } else { &[] };
        let scripts =
            self.scripts.get(reader, &Revision::of(loose), |it| self.tops_among(it, loose));
        let declared = || layout.entry_targets.iter().chain(&layout.test_targets);
        let scripts = scripts.iter().filter(|script| declared().all(|it| it.file != script.file));
        declared().chain(scripts).map(|target| self.root(reader, target)).collect()
    }

    pub fn graph(&self, files: &Files, root: &Root) -> Arc<Graph> {
        Arc::new(Graph::new(files, root, self.shape(Reader::new(files), root)))
    }

    /// The graph of `root`, extended by `path` and what that reaches if `root` does not reach it.
    pub fn graph_covering(&self, files: &Files, root: &Root, path: &Path) -> Arc<Graph> {
        let reader = Reader::new(files);
        let reached = Some(self.shape(reader, root)).filter(|shape| shape.contains(path));
        let shape = reached.unwrap_or_else(|| self.shape_with(reader, root, Some(path)));
        Arc::new(Graph::new(files, root, shape))
    }

    /// Whether `path` is someone else's code: the standard library, or an installed or vendored
    /// package, or anything else outside the folders, if there are any.
    pub fn is_dependency(&self, files: &Files, path: &Path) -> bool {
        let reader = Reader::new(files);
        let folder = self.folder_of(path);
        if folder.is_none() && !self.folders().is_empty() {
            return true;
        }
        let mut inside =
            path.ancestors().skip(1).take_while(|directory| Some(*directory) != folder);
        let is_store = |it: &Path| {
            ["nimbledeps", ".nimble", ".choosenim", "pkgs2"].iter().any(|name| it.ends_with(name))
        };
        let library = || self.toolchain(files).ok()?.library.clone();
        inside.any(|directory| is_store(directory) || is_vendored(reader, directory))
            || (folder.is_none() && library().is_some_and(|library| path.starts_with(library)))
    }

    /// Prefers the roots of open files: those are running already, and need no walk to find.
    fn root_using(&self, files: &Files, dependency: &Path) -> Option<Arc<Root>> {
        let mut open: Vec<_> =
            files.overlays().documents().iter().map(|it| it.source().path()).collect();
        open.retain(|path| !is_nimscript(path) && !self.is_dependency(files, path));
        open.sort();
        let owners = open.into_iter().map(|path| self.owner(Reader::new(files), path));
        let others = std::iter::once_with(|| self.roots_within(files, MAX_NEIGHBOURS)).flatten();
        owners.chain(others).find(|root| self.reaches_file(files, root, dependency))
    }

    fn owner(&self, reader: Reader, path: &Path) -> Arc<Root> {
        Arc::clone(&self.owners.get(reader, &path.to_owned(), |it| self.find_owner(it, path)))
    }

    pub(super) fn root(&self, reader: Reader, target: &Target) -> Arc<Root> {
        self.roots.get(reader, target, |reader| Root::build(self, reader, target))
    }

    pub(super) fn shape(&self, reader: Reader, root: &Root) -> Arc<Shape> {
        self.shape_with(reader, root, None)
    }

    fn shape_with(&self, reader: Reader, root: &Root, stray: Option<&Path>) -> Arc<Shape> {
        let search = &root.search;
        let key =
            Revision::of(&(root.fingerprint, &search.patches, &search.implicit_modules, stray));
        self.shapes.get(reader, &key, |reader| Shape::build(reader, root, stray))
    }

    pub(super) fn package_in(&self, reader: Reader, directory: &Path) -> Option<Arc<Package>> {
        let file = manifest_in(reader, directory)?;
        Some(self.packages.get(reader, &file, |reader| {
            // Conditions on Nim's version see the usual compiler, as they do under nimble.
            let toolchain = self.toolchain_for(reader, None).ok();
            let version = toolchain.as_ref().and_then(|toolchain| toolchain.version.as_ref());
            Package::read(reader, &self.environment, version, &file)
        }))
    }

    /// Nearest first. Beyond the nearest, only those inside the folder.
    pub(super) fn packages_around(
        &self,
        reader: Reader,
        path: &Path,
    ) -> impl Iterator<Item = Arc<Package>> {
        let folder = self.folder_of(path);
        let mut directories = path.ancestors().skip(1);
        let mut is_first = true;
        std::iter::from_fn(move || {
            let is_nearest = std::mem::replace(&mut is_first, false);
            let is_near =
                |it: &&Path| is_nearest || folder.is_some_and(|folder| it.starts_with(folder));
            directories.by_ref().take_while(is_near).find_map(|it| self.package_in(reader, it))
        })
    }

    pub(super) fn toolchain_for(
        &self,
        reader: Reader,
        package: Option<&Package>,
    ) -> Result<Arc<Toolchain>, MissingToolchain> {
        let lock = package.and_then(|package| Lock::of(reader, package));
        let locked = lock.as_ref().and_then(|lock| lock.nim());
        let locked = locked.map(|version| vec![Requirement::parse(&format!("nim == {version}"))]);
        let required = package.map(|package| package.nim_requirements().cloned().collect());
        let usual = self.toolchain_matching(reader, &[]);
        if self.settings.nimsuggest_path.is_some() {
            return usual;
        }
        for wanted in [locked, required].into_iter().flatten() {
            let suits =
                |it: &Result<Arc<Toolchain>, _>| it.as_ref().is_ok_and(|it| it.satisfies(&wanted));
            let found = if suits(&usual) {
                usual.clone()
            } else {
                self.toolchain_matching(reader, &wanted)
            };
            if suits(&found) {
                return found;
            }
        }
        usual
    }

    fn toolchain_matching(
        &self,
        reader: Reader,
        wanted: &[Requirement],
    ) -> Result<Arc<Toolchain>, MissingToolchain> {
        let key = wanted.iter().map(Requirement::to_string).collect();
        let found = self.toolchains.get(reader, &key, |reader| {
            let finder = Finder { reader, environment: &self.environment };
            let base = self.folders().first().filter(|_| self.settings.trust);
            match &self.settings.nimsuggest_path {
                Some(setting) => finder.configured(setting, base.map(PathBuf::as_path)),
                None => finder.find(wanted),
            }
            .map(Arc::new)
        });
        Result::clone(&found)
    }

    pub(super) fn is_excluded(&self, file: &Path) -> bool {
        self.excludes(file, false)
    }

    pub(super) fn excludes(&self, path: &Path, is_dir: bool) -> bool {
        let patterns = || self.settings.exclude.iter().map(String::as_str);
        let compile =
            || self.folders().iter().map(|folder| rules_from(folder, patterns())).collect();
        let mut folders = self.folders().iter().zip(self.exclusions.get_or_init(compile));
        !self.settings.exclude.is_empty()
            && folders.any(|(folder, rules)| {
                let relative = path.strip_prefix(folder);
                relative.is_ok_and(|it| rules.matched_path_or_any_parents(it, is_dir).is_ignore())
            })
    }
}

fn is_nimscript(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "nims" || extension == "nimble")
}
