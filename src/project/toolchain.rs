//! Finds the Nim programs and their standard library, without running any of them.

use std::env::consts::EXE_SUFFIX;
use std::fmt;
use std::path::{Path, PathBuf};

use super::memo::Reader;
use super::paths::parent;
use super::{Environment, Requirement, Version};
use crate::vfs::{Files, Revision, real_path};

const MAX_SCRIPT_BYTES: u64 = 64 << 10;

#[derive(Debug, Clone, PartialEq)]
pub struct Toolchain {
    pub nim: PathBuf,
    pub nimsuggest: Option<PathBuf>,
    pub nimble: Option<PathBuf>,
    pub nimpretty: Option<PathBuf>,
    /// The directory of `system.nim`. Behind a wrapper it may be a guess.
    pub library: Option<PathBuf>,
    /// The version of `library`.
    pub version: Option<Version>,
    /// Whether `nim` is a script or shim that starts the real compiler.
    pub is_wrapper: bool,
    /// The wrapper does not say which compiler it starts, so `library` is that of the next on `PATH`.
    pub(super) is_library_guessed: bool,
    /// Changes when any of the above does, or a program is replaced.
    pub(super) identity: Revision,
    pub(super) library_view: LibraryView,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum MissingToolchain {
    NoCompiler,
    /// There is a compiler, at this path, but no nimsuggest.
    NoNimsuggest(PathBuf),
    /// The setting `nimsuggestPath` names no program.
    BadSetting(PathBuf),
    /// The setting `nimsuggestPath` points into a workspace that is not trusted.
    RelativeSetting(PathBuf),
}

/// The view in which the toolchain was found. It remembers what it reads, so that the standard
/// library costs no system call from then on.
#[derive(Clone)]
pub(super) struct LibraryView(pub Files);

pub(super) struct Finder<'a> {
    pub reader: Reader<'a>,
    pub environment: &'a Environment,
}

impl Toolchain {
    /// nimsuggest, or the error to show for its absence.
    pub fn require_nimsuggest(&self) -> Result<&Path, MissingToolchain> {
        self.nimsuggest.as_deref().ok_or_else(|| MissingToolchain::NoNimsuggest(self.nim.clone()))
    }

    /// What `$nim` stands for in configuration files.
    pub(super) fn prefix(&self) -> Option<&Path> {
        self.library.as_deref().map(parent)
    }

    pub(super) fn satisfies(&self, wanted: &[Requirement]) -> bool {
        let accepted = |version| wanted.iter().all(|requirement| requirement.accepts(version));
        self.version.as_ref().is_none_or(accepted)
    }
}

impl Finder<'_> {
    /// The toolchain around the nimsuggest that the user named. `base` anchors a relative path.
    pub fn configured(
        &self,
        setting: &Path,
        base: Option<&Path>,
    ) -> Result<Toolchain, MissingToolchain> {
        let path = self.environment.expand_tilde(setting);
        let nimsuggest = if path.is_relative() && path.components().count() == 1 {
            self.on_path(&path).next()
        } else {
            let path = match base {
                _ if path.is_absolute() => path,
                Some(base) => base.join(path),
                None => return Err(MissingToolchain::RelativeSetting(path)),
            };
            self.program(&path).or_else(|| self.program(&path.join("nimsuggest")))
        };
        let nimsuggest = nimsuggest.ok_or_else(|| MissingToolchain::BadSetting(setting.into()))?;
        let sibling = self.program(&parent(&nimsuggest).join("nim"));
        let nim = sibling.or_else(|| self.on_path("nim").next());
        Ok(self.around(nim.ok_or(MissingToolchain::NoCompiler)?, Some(nimsuggest)))
    }

    /// The user's usual Nim, unless it is not `wanted` and another installed one is.
    pub fn find(&self, wanted: &[Requirement]) -> Result<Toolchain, MissingToolchain> {
        let usual = self.on_path("nim").next().map(|nim| self.around(nim, None));
        if let Some(usual) = usual.as_ref().filter(|usual| usual.satisfies(wanted)) {
            return Ok(usual.clone());
        }
        let installed = self.installed().into_iter().map(|nim| self.around(nim, None));
        let suitable = installed.filter(|it| it.version.is_some() && it.satisfies(wanted));
        let newest = suitable.max_by(|left, right| left.version.cmp(&right.version));
        newest.or(usual).ok_or(MissingToolchain::NoCompiler)
    }

    /// The compilers that choosenim and nimble keep for the user. Never a project's `nimbledeps`.
    fn installed(&self) -> Vec<PathBuf> {
        let nimble = self.environment.nimble_directory();
        let stores = ["pkgs2", "nimbinaries"].map(|name| Some(nimble.as_ref()?.join(name)));
        let choosenim = self.environment.choosenim_directory().map(|it| it.join("toolchains"));
        let mut compilers = Vec::new();
        for store in stores.into_iter().chain([choosenim]).flatten() {
            let listing = self.reader.files.list(&store);
            let names = listing.entries().iter().filter_map(|entry| entry.name.to_str());
            let releases = names.filter(|name| name.starts_with("nim-"));
            compilers
                .extend(releases.filter_map(|it| self.program(&store.join(it).join("bin/nim"))));
        }
        compilers
    }

    fn around(&self, nim: PathBuf, nimsuggest: Option<PathBuf>) -> Toolchain {
        let is_wrapper = self.library_of(&nim).is_none();
        let wrapped = is_wrapper.then(|| self.wrapped_by(&nim)).flatten();
        let own_library = self.library_of(wrapped.as_ref().unwrap_or(&nim));
        // One from another installation would not match this compiler; a wrapper is the user's wish.
        let companion = |name: &str| {
            let first = self.on_path(name).next();
            let fits = |it: &&PathBuf| self.library_of(it).is_none_or(|it| Some(it) == own_library);
            let fitting = first.as_ref().filter(fits).cloned();
            let beside = |nim: &PathBuf| self.program(&parent(nim).join(name));
            fitting.or_else(|| [&nim].into_iter().chain(&wrapped).find_map(beside)).or(first)
        };
        let nimsuggest = nimsuggest.or_else(|| companion("nimsuggest"));
        let nimpretty = companion("nimpretty");
        let nimble = self.on_path("nimble").next().or_else(|| companion("nimble"));
        let is_library_guessed = own_library.is_none();
        let library =
            own_library.or_else(|| self.on_path("nim").find_map(|nim| self.library_of(&nim)));
        let version = library.as_deref().and_then(|library| self.version_of(library));
        let stamps = [Some(&nim), nimsuggest.as_ref()].map(|program| {
            let stamp = self.reader.program(program?)?;
            Some((program, stamp.modified, stamp.length))
        });
        let identity = Revision::of(&(stamps, &library, version.as_ref().map(Version::to_string)));
        let library_view = LibraryView(self.reader.untraced.clone());
        Toolchain {
            nim,
            nimsuggest,
            nimble,
            nimpretty,
            library,
            version,
            is_wrapper,
            is_library_guessed,
            identity,
            library_view,
        }
    }

    /// The compiler that a wrapper script names by its absolute path.
    fn wrapped_by(&self, script: &Path) -> Option<PathBuf> {
        self.reader.program(script).filter(|stamp| stamp.length <= MAX_SCRIPT_BYTES)?;
        let source = self.reader.files.read_saved(script).ok()?;
        let text = source.as_str();
        let words = text.split(['"', '\'']).chain(text.split_whitespace()).map(Path::new);
        let compilers = words.filter(|word| word.is_absolute() && word.ends_with("nim"));
        compilers.filter_map(|path| self.program(path)).find(|nim| self.library_of(nim).is_some())
    }

    /// An editor started from a desktop often lacks nimble's and choosenim's directories on `PATH`.
    fn on_path(&self, name: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
        let chosen = std::iter::once_with(|| self.chosen_directory()).flatten();
        let nimble = self.environment.nimble_directory().map(|directory| directory.join("bin"));
        let directories = self.environment.path().chain(chosen).chain(nimble);
        directories.filter_map(move |directory| self.program(&directory.join(&name)))
    }

    /// The `bin` of the toolchain that choosenim has selected.
    fn chosen_directory(&self) -> Option<PathBuf> {
        let current = self.environment.choosenim_directory()?.join("current");
        let text = self.reader.files.read_saved(&current).ok()?;
        Some(Path::new(text.as_str().trim()).join("bin")).filter(|path| path.is_absolute())
    }

    /// The real binary behind `path`, as far as symlinks and choosenim's records tell.
    fn program(&self, path: &Path) -> Option<PathBuf> {
        let found = self.executable(path)?;
        let is_in = |directory: PathBuf| real_path(&directory.join("bin")) == parent(&found);
        let is_proxy = self.environment.nimble_directory().is_some_and(is_in);
        let proxied = || self.executable(&self.chosen_directory()?.join(found.file_name()?));
        Some(is_proxy.then(proxied).flatten().unwrap_or(found))
    }

    fn executable(&self, path: &Path) -> Option<PathBuf> {
        let mut with_suffix = path.as_os_str().to_owned();
        if path.extension().is_none() {
            with_suffix.push(EXE_SUFFIX);
        }
        self.reader.program(with_suffix.as_ref())?;
        let found = which::which(with_suffix).ok()?;
        // A version manager's shim is a link to one program that acts on the name it was called by.
        let real = real_path(&found);
        Some(if real.file_name() == found.file_name() { real } else { found })
    }

    fn library_of(&self, program: &Path) -> Option<PathBuf> {
        let real = real_path(program);
        let prefix = parent(parent(&real));
        // The layouts of a release, Debian, Arch, and Homebrew.
        let layouts = ["lib", "lib/nim/lib", "lib/nim", "nim/lib"].into_iter();
        let has_system =
            |library: &PathBuf| self.reader.program(&library.join("system.nim")).is_some();
        layouts.map(|layout| prefix.join(layout)).find(has_system).map(|it| real_path(&it))
    }

    fn version_of(&self, library: &Path) -> Option<Version> {
        ["system/compilation.nim", "system.nim"].into_iter().find_map(|file| {
            let source = self.reader.files.read_saved(&library.join(file)).ok()?;
            let number = |name: &str| {
                let line =
                    source.as_str().lines().find(|line| line.trim_start().starts_with(name))?;
                Some(Version::parse(line.split_once('=')?.1)?.number(0))
            };
            Some(Version::new(number("NimMajor*")?, number("NimMinor*")?, number("NimPatch*")?))
        })
    }
}

impl PartialEq for LibraryView {
    fn eq(&self, _: &LibraryView) -> bool {
        true
    }
}

impl fmt::Debug for LibraryView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl fmt::Display for MissingToolchain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const ADVICE: &str =
            "install Nim from https://nim-lang.org/install.html, or set `nimsuggestPath`";
        match self {
            Self::NoCompiler => write!(
                f,
                "cannot find `nim` and `nimsuggest` on PATH, through choosenim or in \
                 ~/.nimble/bin: {ADVICE}"
            ),
            Self::NoNimsuggest(nim) => {
                write!(f, "cannot find `nimsuggest` beside {} or on PATH: {ADVICE}", nim.display())
            }
            Self::BadSetting(path) => write!(
                f,
                "`nimsuggestPath` is {}, which is not a program: correct it, or remove it to use \
                 the Nim on PATH",
                path.display()
            ),
            Self::RelativeSetting(path) => write!(
                f,
                "`nimsuggestPath` is {}, which would let the project supply the program: make it \
                 absolute, or set `trust`",
                path.display()
            ),
        }
    }
}

impl std::error::Error for MissingToolchain {}
