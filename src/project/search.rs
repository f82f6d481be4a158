//! Turns the path in an `import` or `include` into a file, as the compiler does.

use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Toolchain;
use super::memo::Reader;
use super::options::normalized;
use super::package::manifest_in;
use super::paths::{is_downward, normalize, parent, with_nim_extension};
use crate::vfs::Files;

/// Where `std/NAME` is looked for, below the library, before `std` itself.
pub(super) const STANDARD_DIRECTORIES: [&str; 13] = [
    "pure",
    "core",
    "arch",
    "pure/collections",
    "pure/concurrency",
    "pure/unidecode",
    "impure",
    "wrappers",
    "wrappers/linenoise",
    "windows",
    "posix",
    "js",
    "deprecated/pure",
];

/// Everything that decides what a module path means under one root.
#[derive(Debug, PartialEq)]
pub(super) struct Search {
    /// From `--path`, then the library.
    pub paths: Vec<PathBuf>,
    /// Installed packages, tried only after all of `paths`.
    pub packages: Vec<PathBuf>,
    pub variables: Variables,
    pub patches: Vec<(String, String, PathBuf)>,
    pub implicit_modules: Vec<(PathBuf, String)>,
    /// The toolchain, if its library may be taken as unchanging.
    pub settled: Option<Arc<Toolchain>>,
}

/// The values of `$lib` and its like.
#[derive(Debug, Default, PartialEq, Hash)]
pub(super) struct Variables {
    pub prefix: Option<PathBuf>,
    pub library: Option<PathBuf>,
    pub home: Option<PathBuf>,
    pub root: PathBuf,
}

/// Resolves many imports in one view, searching only once for each module path.
pub(super) struct Resolver<'a> {
    search: &'a Search,
    reader: Reader<'a>,
    searched: FxHashMap<String, Option<PathBuf>>,
}

impl Search {
    pub fn resolver<'a>(&'a self, reader: Reader<'a>) -> Resolver<'a> {
        Resolver { search: self, reader, searched: FxHashMap::default() }
    }

    pub fn settled_library(&self) -> Option<(&Path, &Files)> {
        let toolchain = self.settled.as_ref()?;
        Some((toolchain.library.as_deref()?, &toolchain.library_view.0))
    }

    /// The view that remembers `path`, if that is in the unchanging library.
    pub fn settled_view(&self, path: &Path) -> Option<&Files> {
        let (library, view) = self.settled_library()?;
        // Both are real paths, so bytes will do. Comparing components would be a fifth of a graph's cost.
        let bytes = path.as_os_str().as_encoded_bytes();
        let rest = bytes.strip_prefix(library.as_os_str().as_encoded_bytes())?;
        rest.first().is_none_or(|&byte| is_separator(byte.into())).then_some(view)
    }
}

impl Resolver<'_> {
    /// `directory` is the importer's.
    pub fn resolve(&mut self, directory: &Path, module: &str) -> Option<PathBuf> {
        let module = module.trim_matches('"');
        let expanded = self.search.variables.expand(module, directory)?;
        let file = with_nim_extension(expanded).into_string().ok()?;
        let found = if file.starts_with("pkg/") || file.starts_with("std/") {
            self.search_for(file)
        } else {
            match self.file(directory, &file) {
                None if !file.starts_with('.') => self.search_for(file),
                beside => beside,
            }
        }?;
        Some(self.replacement(&found).unwrap_or(found))
    }

    fn search_for(&mut self, file: String) -> Option<PathBuf> {
        if let Some(known) = self.searched.get(&file) {
            return known.clone();
        }
        let library = self.search.variables.library.as_deref();
        let outside_library = file.strip_prefix("pkg/");
        let standard = file.strip_prefix("std/").zip(library).and_then(|(name, library)| {
            STANDARD_DIRECTORIES.iter().find_map(|it| self.file(library, &format!("{it}/{name}")))
        });
        let name = outside_library.unwrap_or(&file);
        let lower = Some(name.to_ascii_lowercase()).filter(|lower| lower != name);
        let is_allowed = |path: &&PathBuf| {
            outside_library.is_none() || library.is_none_or(|library| !path.starts_with(library))
        };
        let among = |paths: &[PathBuf]| {
            let mut spellings = [name].into_iter().chain(lower.as_deref());
            spellings
                .find_map(|name| paths.iter().filter(is_allowed).find_map(|it| self.file(it, name)))
        };
        let found =
            standard.or_else(|| among(&self.search.paths)).or_else(|| among(&self.search.packages));
        self.searched.insert(file, found.clone());
        found
    }

    fn file(&self, directory: &Path, relative: &str) -> Option<PathBuf> {
        let settled = self.search.settled_view(directory);
        let stays_inside = |_: &&Files| {
            is_downward(relative.as_ref())
                || self.search.settled_view(&normalize(&directory.join(relative))).is_some()
        };
        settled.filter(stays_inside).map_or(self.reader, Reader::new).file(directory, relative)
    }

    fn replacement(&self, file: &Path) -> Option<PathBuf> {
        let stem = file.file_stem()?;
        let mut patches =
            self.search.patches.iter().rev().filter(|(_, module, _)| stem == &**module);
        let (_, _, replacement) = patches.find(|(package, _, _)| {
            let manifest = file.ancestors().skip(1).find_map(|it| manifest_in(self.reader, it));
            let name = manifest.as_deref().and_then(Path::file_stem).and_then(|it| it.to_str());
            normalized(name.unwrap_or("unknown")) == normalized(package)
        })?;
        self.reader
            .file(parent(&self.search.variables.root), with_nim_extension(replacement.clone()))
    }
}

impl Variables {
    /// Fills in `$name`, `${name}` and a leading `~`. `here` is the directory of the file that says
    /// it. `None` if a value is unknown.
    pub fn expand(&self, text: &str, here: &Path) -> Option<PathBuf> {
        let (mut expanded, mut rest) = match text.strip_prefix("~/") {
            Some(rest) => (self.home.as_ref()?.join("").into_os_string(), rest),
            None => (Default::default(), text),
        };
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push(before);
            let word =
                after.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(after.len());
            let (name, after) = match after.strip_prefix('{') {
                Some(braced) => braced.split_once('}')?,
                None => after.split_at(if after.starts_with('$') { 1 } else { word }),
            };
            expanded.push(match normalized(name).as_str() {
                "$" => Path::new("$"),
                "nim" => self.prefix.as_deref()?,
                "lib" => self.library.as_deref()?,
                "home" => self.home.as_deref()?,
                "config" | "selfdir" => here,
                "projectdir" | "projectpath" => parent(&self.root),
                "projectname" => self.root.file_stem()?.as_ref(),
                _ => return None,
            });
            rest = after;
        }
        expanded.push(rest);
        Some(expanded.into())
    }
}
