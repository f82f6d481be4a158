//! A file that the compiler is started on, with everything that decides how it is compiled.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::dependencies::{Chooser, Dependencies, newest_in};
use super::memo::Reader;
use super::options::{Loader, Options};
use super::paths::parent;
use super::search::Search;
use super::targets::Target;
use super::{MissingToolchain, Package, Requirement, Toolchain, Version, Workspace};
use crate::config::Backend;
use crate::vfs::{Files, Revision};

#[derive(Debug, PartialEq)]
pub struct Root {
    /// May be missing from the disk, if it is a buffer that was never saved.
    pub file: PathBuf,
    pub kind: RootKind,
    pub reason: Reason,
    pub backend: Backend,
    /// Those from the settings or a task's command line, not those in configuration files.
    pub defines: Vec<String>,
    pub package: Option<Arc<Package>>,
    pub toolchain: Result<Arc<Toolchain>, MissingToolchain>,
    /// What both nimsuggest and `nim check` need on their command lines.
    pub arguments: Vec<OsString>,
    pub working_directory: PathBuf,
    /// In the order in which the compiler tries them.
    pub search_paths: Vec<PathBuf>,
    /// In the order in which the compiler reads them, each followed by what it includes.
    pub config_files: Vec<PathBuf>,
    /// Includes `nim` itself, if no installed version suits the package.
    pub missing_dependencies: Vec<Requirement>,
    /// Changes exactly when a running nimsuggest must be restarted.
    pub fingerprint: Revision,
    /// Equal for roots that differ at most in their file.
    pub configuration: Revision,
    pub(super) search: Search,
}

/// Names a root across changes of its configuration: the key for a process that serves it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RootId {
    pub file: PathBuf,
    pub backend: Backend,
    pub defines: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum RootKind {
    EntryPoint,
    Test,
    Mapped,
    Standalone,
    NimScript,
    Nimble,
}

/// Why a file is a root. Its `Display` completes "it is a root because".
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Reason {
    RootsSetting,
    ProjectMapping,
    /// The key of the `.nimble` file that names it.
    Declared(&'static str),
    MainModule,
    Task(String),
    TestsDirectory,
    OwnConfiguration,
    Unreached,
    Script,
}

impl RootKind {
    pub fn is_nimscript(self) -> bool {
        matches!(self, RootKind::NimScript | RootKind::Nimble)
    }
}

impl Root {
    pub fn id(&self) -> RootId {
        RootId { file: self.file.clone(), backend: self.backend, defines: self.defines.clone() }
    }

    /// The directory of the standard library.
    pub fn library(&self) -> Option<&Path> {
        self.toolchain.as_ref().ok()?.library.as_deref()
    }

    /// That of its Nim.
    pub fn version(&self) -> Option<&Version> {
        self.toolchain.as_ref().ok()?.version.as_ref()
    }

    /// False if its Nim's version is unknown.
    pub fn is_older_than(&self, major: u64, minor: u64) -> bool {
        self.version().is_some_and(|it| *it < Version::new(major, minor, 0))
    }

    /// Whether `path` is part of the standard library.
    pub fn is_in_library(&self, path: &Path) -> bool {
        self.library().is_some_and(|library| path.starts_with(library))
    }

    /// The file that `import MODULE_PATH` means in `importer`. Quotes around it are optional.
    pub fn resolve_import(
        &self,
        files: &Files,
        importer: &Path,
        module_path: &str,
    ) -> Option<PathBuf> {
        self.search.resolver(Reader::new(files)).resolve(parent(importer), module_path)
    }

    pub(super) fn build(workspace: &Workspace, reader: Reader, target: &Target) -> Root {
        let file = &target.file;
        let package = match &target.package {
            Some(directory) => workspace.package_in(reader, directory),
            None => workspace.packages_around(reader, file).next(),
        };
        let toolchain = workspace.toolchain_for(reader, package.as_deref());
        let working_directory = working_directory(workspace, reader, file, package.as_deref());
        let loader = Loader {
            reader,
            environment: &workspace.environment,
            toolchain: toolchain.as_deref().ok(),
            working_directory: &working_directory,
        };
        let options = loader.load(file, &target.defines);
        let configured = real_paths(reader, &options, loader.toolchain);
        let Dependencies { paths: added, missing } = match &package {
            Some(package) => package_paths(workspace, &loader, package, target, &configured),
            None => Dependencies::default(),
        };

        let of_package = package.as_ref().map(|it| it.backend).filter(|it| *it != Backend::C);
        let backend = target.backend.or(of_package).or(options.backend).unwrap_or_default();
        let is_script = target.kind().is_nimscript();
        let backend = if is_script { Backend::C } else { backend };
        let mut arguments = Vec::new();
        if backend != options.backend.unwrap_or_default() {
            arguments.push(format!("--backend:{backend}").into());
        }
        let library = options.variables.library.as_deref();
        if let Some(library) = library.filter(|_| loader.toolchain.is_some_and(needs_library)) {
            arguments.push(path_argument("--lib:", library));
        }
        arguments.extend(target.defines.iter().map(|define| format!("--define:{define}").into()));
        arguments.extend(added.iter().rev().map(|path| path_argument("--path:", path)));

        let texts: Vec<_> = options.files.iter().map(|it| (it.path(), it.revision())).collect();
        let packages = options.stores.iter().rev().flat_map(|store| newest_in(reader, store));
        let paths: Vec<_> =
            configured.into_iter().chain(added).chain(library.map(Into::into)).collect();
        let packages: Vec<_> = packages.filter(|path| !paths.contains(path)).collect();
        let search_paths = [paths.as_slice(), packages.as_slice()].concat();
        let identity = loader.toolchain.map(|toolchain| toolchain.identity);
        let configuration = Revision::of(&(&arguments, identity, &texts, &search_paths));
        let config_files = texts.iter().map(|(path, _)| path.to_path_buf()).collect();

        let is_settled = |toolchain: &Arc<Toolchain>| {
            toolchain.library.as_ref().is_some_and(|it| workspace.folder_of(it).is_none())
        };
        let system = library.map(|library| (library.to_owned(), "system".to_owned()));
        let search = Search {
            paths,
            packages,
            patches: options.patches,
            implicit_modules: system.into_iter().chain(options.implicit_modules).collect(),
            variables: options.variables,
            settled: toolchain.clone().ok().filter(is_settled),
        };
        Root {
            file: file.clone(),
            kind: target.kind(),
            reason: target.reason.clone(),
            backend,
            defines: target.defines.clone(),
            package,
            toolchain,
            arguments,
            search_paths,
            config_files,
            missing_dependencies: missing,
            fingerprint: Revision::of(&(file, configuration, &working_directory)),
            configuration,
            working_directory,
            search,
        }
    }
}

/// The configured search paths, first to last.
fn real_paths(reader: Reader, options: &Options, toolchain: Option<&Toolchain>) -> Vec<PathBuf> {
    let library = toolchain.and_then(|toolchain| toolchain.library.as_deref());
    let real = |path: &PathBuf| match library {
        Some(library) if path.starts_with(library) => path.clone(),
        _ => {
            let mut bases = options.variables.root.ancestors().skip(1);
            let base = bases.find(|base| path.starts_with(base) && base.parent().is_some());
            base.map_or_else(|| reader.real_path(path), |base| reader.directory(base, path))
        }
    };
    options.paths.iter().rev().map(real).collect()
}

/// The paths that nimble would add and the configuration lacks, first to last.
fn package_paths(
    workspace: &Workspace,
    loader: &Loader,
    package: &Package,
    target: &Target,
    configured: &[PathBuf],
) -> Dependencies {
    let reader = loader.reader;
    let mut paths = vec![package.source_directory.clone()];
    if target.file.starts_with(package.directory.join("tests")) {
        paths.push(package.directory.clone());
    }
    // `nimble setup` also writes an include of it into `config.nims`, which users often drop.
    if let Some(file) = reader.file(&package.directory, "nimble.paths") {
        paths.extend(loader.paths_in(&file).iter().rev().map(|path| reader.real_path(path)));
    }
    let library = loader.toolchain.and_then(|toolchain| toolchain.library.as_deref());
    let is_own = |path: &Path| path == package.source_directory || path == package.directory;
    let could_hold_dependency =
        |path: &&PathBuf| !is_own(path) && library.is_none_or(|library| !path.starts_with(library));
    let given: Vec<_> =
        configured.iter().chain(&paths).filter(could_hold_dependency).cloned().collect();
    let chooser = Chooser {
        reader,
        environment: loader.environment,
        package_in: &|directory| workspace.package_in(reader, directory),
        configured: &given,
    };
    let chosen = chooser.choose(package);
    let mut dependencies = Dependencies { paths: Vec::new(), missing: chosen.missing };
    for path in paths.into_iter().chain(chosen.paths) {
        if !configured.contains(&path) && !dependencies.paths.contains(&path) {
            dependencies.paths.push(path);
        }
    }
    let is_unmet = |wanted: &&Requirement| {
        let wanted = std::slice::from_ref(*wanted);
        loader.toolchain.is_some_and(|toolchain| !toolchain.satisfies(wanted))
    };
    dependencies.missing.extend(package.nim_requirements().filter(is_unmet).cloned());
    dependencies
}

fn working_directory(
    workspace: &Workspace,
    reader: Reader,
    file: &Path,
    package: Option<&Package>,
) -> PathBuf {
    let folder = workspace.folder_of(file);
    let mapped = folder.and_then(|folder| {
        let mut mappings = workspace.settings.working_directory_mapping.iter();
        let mapping = mappings.find(|it| reader.directory(folder, &it.project_file) == file)?;
        Some(reader.directory(folder, &mapping.directory))
    });
    let usual = package.map(|package| &*package.directory).or(folder).unwrap_or(parent(file));
    let exists = |directory: &&Path| {
        !reader.files.list(directory).entries().is_empty()
            || reader
                .files
                .list(parent(directory))
                .get(directory.file_name().unwrap_or_default())
                .is_some()
    };
    mapped.as_deref().into_iter().chain(usual.ancestors()).find(exists).unwrap_or(usual).to_owned()
}

/// Nim 1's nimsuggest guesses the library from `PATH`, and guesses wrong on Debian.
fn needs_library(toolchain: &Toolchain) -> bool {
    !toolchain.is_library_guessed
        && toolchain.version.as_ref().is_some_and(|version| *version < Version::new(2, 0, 0))
}

/// `switch` (such as `--path:`) followed by `path`. The compiler substitutes `$name` in a path, so
/// a `$` that is meant has to be doubled.
pub fn path_argument(switch: &str, path: &Path) -> OsString {
    let mut argument = OsString::from(switch);
    match path.to_str() {
        Some(text) => argument.push(text.replace('$', "$$")),
        None => argument.push(path),
    }
    argument
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Reason::RootsSetting => f.write_str("the setting `roots` lists it"),
            Reason::ProjectMapping => f.write_str("the setting `projectMapping` names it"),
            Reason::Declared(key) => write!(f, "`{key}` names it"),
            Reason::MainModule => f.write_str("it is the package's main module"),
            Reason::Task(name) => write!(f, "the task `{name}` compiles it"),
            Reason::TestsDirectory => f.write_str("it is one of the package's tests"),
            Reason::OwnConfiguration => f.write_str("it has a configuration file of its own"),
            Reason::Unreached => f.write_str("no entry point, test or nearby script reaches it"),
            Reason::Script => f.write_str("it is NimScript"),
        }
    }
}
