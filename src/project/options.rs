//! The switches that decide where modules are found, applied in the compiler's order: the command
//! line, then the system's, the user's and the project's configuration files.

use std::env::consts::{ARCH, FAMILY, OS};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::cfg::{self, Switches};
use super::memo::Reader;
use super::paths::parent;
use super::script::{self, Host, Value};
use super::search::Variables;
use super::{Environment, Toolchain};
use crate::config::Backend;
use crate::vfs::Source;

#[derive(Default)]
pub(super) struct Options {
    /// In the order given: the last is searched first.
    pub paths: Vec<PathBuf>,
    /// Directories of installed packages, in the order given.
    pub stores: Vec<PathBuf>,
    pub variables: Variables,
    pub backend: Option<Backend>,
    /// From `--import` and `--include`: the directory that it was written in, and the module.
    pub implicit_modules: Vec<(PathBuf, String)>,
    /// From `patchFile`: the package, the module and its replacement.
    pub patches: Vec<(String, String, PathBuf)>,
    pub files: Vec<Arc<Source>>,
    /// Every switch that was given, by its normalized name.
    given: FxHashSet<String>,
    defines: FxHashSet<String>,
}

pub(super) struct Loader<'a> {
    pub reader: Reader<'a>,
    pub environment: &'a Environment,
    pub toolchain: Option<&'a Toolchain>,
    pub working_directory: &'a Path,
}

/// Reads one configuration file into the options.
struct Reading<'a> {
    loader: &'a Loader<'a>,
    options: &'a mut Options,
    directory: &'a Path,
}

impl Loader<'_> {
    pub fn load(&self, root: &Path, defines: &[String]) -> Options {
        let prefix = self.toolchain.and_then(Toolchain::prefix);
        let variables = Variables {
            prefix: prefix.map(Path::to_owned),
            library: self.toolchain.and_then(|toolchain| toolchain.library.clone()),
            home: self.environment.home(),
            root: root.to_owned(),
        };
        let defines = defines.iter().map(|define| symbol_of(define)).collect();
        let mut options = Options { variables, defines, ..Options::default() };

        for name in ["nim.cfg", "config.nims"] {
            let places =
                prefix.map(|it| [it.join("config"), it.join("etc/nim"), "/etc/nim".into()]);
            places.iter().flatten().any(|place| self.read(&mut options, &place.join(name)));
        }
        if options.files.is_empty() {
            self.assume_stock_configuration(&mut options);
        }
        let user = self.environment.user_configuration();
        let mut ancestors: Vec<_> = root.ancestors().skip(2).collect();
        ancestors.reverse();
        for (skip, directories) in [
            ("skipusercfg", Vec::from_iter(user.as_deref())),
            ("skipparentcfg", ancestors),
            ("skipprojcfg", vec![parent(root)]),
        ] {
            if !options.given.contains(skip) {
                let files =
                    directories.iter().flat_map(|it| [it.join("nim.cfg"), it.join("config.nims")]);
                files
                    .filter(|file| file != root)
                    .for_each(|file| _ = self.read(&mut options, &file));
            }
        }
        if !options.given.contains("skipprojcfg") {
            ["nimcfg", "nim.cfg"]
                .iter()
                .any(|it| self.read(&mut options, &root.with_extension(it)));
        }
        if root.extension().is_none_or(|extension| extension != "nims") {
            self.read(&mut options, &root.with_extension("nims"));
        }
        options
    }

    /// The `--path` lines of one script that the compiler would not read by itself.
    pub fn paths_in(&self, script: &Path) -> Vec<PathBuf> {
        let mut options = Options::default();
        self.read(&mut options, script);
        options.paths
    }

    /// Whether the file exists.
    fn read(&self, options: &mut Options, path: &Path) -> bool {
        let Ok(source) = self.reader.files.read_saved(path) else { return false };
        options.files.push(source.clone());
        let mut reading = Reading { loader: self, options, directory: parent(path) };
        if path.extension().is_some_and(|extension| extension == "cfg" || extension == "nimcfg") {
            cfg::run(&source, &mut reading);
        } else {
            let context = script::Context {
                reader: self.reader,
                environment: self.environment,
                version: self.toolchain.and_then(|toolchain| toolchain.version.as_ref()),
                working_directory: self.working_directory,
            };
            let outcome = script::run(&context, &source, &mut reading);
            options.files.extend(outcome.included);
        }
        true
    }

    /// For a compiler whose own `nim.cfg` cannot be found.
    fn assume_stock_configuration(&self, options: &mut Options) {
        if let Some(library) = &options.variables.library {
            let directories = super::search::STANDARD_DIRECTORIES.iter().rev();
            options.paths.extend(directories.map(|directory| library.join(directory)));
        }
        if let Some(nimble) = self.environment.nimble_directory() {
            options.stores.extend(["pkgs2", "pkgs"].map(|store| nimble.join(store)));
        }
    }
}

impl Reading<'_> {
    fn path(&self, base: &Path, value: &str) -> Option<PathBuf> {
        let path = self.options.variables.expand(value, self.directory)?;
        Some(super::paths::normalize(&base.join(path)))
    }

    fn add_path(&mut self, value: &str) {
        let lower = value.to_ascii_lowercase();
        let rest = ["$nimblepath", "$nimbledir"].iter().find(|name| lower.starts_with(*name));
        let paths: Vec<_> = match rest.map(|name| value[name.len()..].trim_start_matches('/')) {
            Some(rest) => self.options.stores.iter().map(|store| store.join(rest)).collect(),
            None => Vec::from_iter(self.path(self.directory, value)),
        };
        for path in paths {
            if !self.options.paths.contains(&path) {
                self.options.paths.push(path);
            }
        }
    }

    fn add_store(&mut self, value: &str) {
        // With NIMBLE_DIR set, the compiler ignores the value that a configuration file gives.
        let stores = match self.loader.environment.nimble_override() {
            Some(nimble) => vec![nimble.join("pkgs2"), nimble.join("pkgs")],
            None => Vec::from_iter(self.path(self.loader.working_directory, value)),
        };
        self.options.stores.retain(|store| !stores.contains(store));
        self.options.stores.extend(stores);
    }
}

impl Switches for Reading<'_> {
    fn is_defined(&self, symbol: &str) -> Option<bool> {
        if self.options.defines.contains(&normalized(symbol)) {
            return Some(true);
        }
        is_predefined(symbol)
    }

    /// What may or may not apply is taken if it adds a place to look, and left if it removes one.
    fn switch(&mut self, name: &str, value: &str, is_certain: bool) {
        let name = normalized(name);
        match name.as_str() {
            "path" | "p" => self.add_path(value),
            "nimblepath" if !self.options.given.contains("nonimblepath") => self.add_store(value),
            "import" | "include" => {
                self.options.implicit_modules.push((self.directory.to_owned(), value.to_owned()));
            }
            _ if !is_certain => return,
            "nonimblepath" | "clearnimblepath" => self.options.stores.clear(),
            "excludepath" => {
                let excluded = self.path(parent(&self.options.variables.root), value);
                self.options.paths.retain(|path| Some(path) != excluded.as_ref());
            }
            "lib" => {
                self.options.variables.library = self.path(self.loader.working_directory, value)
            }
            "backend" | "b" => self.options.backend = Backend::from_name(value),
            "define" | "d" => _ = self.options.defines.insert(symbol_of(value)),
            "undef" | "u" => _ = self.options.defines.remove(&symbol_of(value)),
            _ => {}
        }
        self.options.given.insert(name);
    }
}

impl Host for Reading<'_> {
    fn is_defined(&self, symbol: &str) -> Option<bool> {
        if symbol == "nimscript" { Some(true) } else { Switches::is_defined(self, symbol) }
    }

    fn root(&self) -> &Path {
        &self.options.variables.root
    }

    fn call(&mut self, call: &script::Call) {
        match (call.name, call.arguments) {
            _ if call.task.is_some() => {}
            ("switch", [Value::Text(name)]) => self.switch(name, "", call.is_certain),
            ("switch", [Value::Text(name), Value::Text(value)]) => {
                self.switch(name, value, call.is_certain);
            }
            ("patchfile", [Value::Text(package), Value::Text(module), Value::Text(file)]) => {
                let replacement = self.path(self.directory, file).filter(|_| call.is_certain);
                let patch = replacement.map(|path| (package.clone(), module.clone(), path));
                self.options.patches.extend(patch);
            }
            _ => {}
        }
    }
}

/// Whether the compiler defines `symbol` while it reads configuration. The backend's is not yet.
pub(super) fn is_predefined(symbol: &str) -> Option<bool> {
    let symbol = normalized(symbol);
    Some(match symbol.as_str() {
        // Each is defined under one of the two tools that share these options.
        "nimsuggest" | "nimcheck" => return None,
        "posix" | "unix" => FAMILY == "unix",
        "macosx" | "osx" | "macintosh" => OS == "macos",
        "mswindows" | "win32" => OS == "windows",
        "bsd" => OS.ends_with("bsd") || OS == "dragonfly",
        "amd64" | "x8664" => ARCH == "x86_64",
        "arm64" => ARCH == "aarch64",
        "i386" => ARCH == "x86",
        "cpu64" => usize::BITS == 64,
        "cpu32" => usize::BITS == 32,
        "littleendian" => cfg!(target_endian = "little"),
        "bigendian" => cfg!(target_endian = "big"),
        feature if feature.starts_with("nimhas") => return None,
        other => other == OS || other == ARCH,
    })
}

/// The symbol of `name`, `name=value` or `name:value`.
fn symbol_of(define: &str) -> String {
    normalized(define.split([':', '=']).next().unwrap_or_default())
}

/// Switches and symbols ignore case and underscores.
pub(super) fn normalized(name: &str) -> String {
    name.replace('_', "").to_ascii_lowercase()
}
