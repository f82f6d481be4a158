//! Roots that nothing declares: the modules at the top of the imports among some files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::imports::{Guard, Module};
use super::layout::is_skipped;
use super::memo::Reader;
use super::paths::{parent, with_nim_extension};
use super::targets::Target;
use super::{Reason, Workspace};
use crate::config::Backend;

/// How many files around a module are read to find the script that reaches it.
pub(super) const MAX_NEIGHBOURS: usize = 400;
/// How many directories of a folder without a package are searched for them.
const MAX_NEIGHBOUR_DIRECTORIES: usize = 64;
/// Modules that refuse to compile for any backend but JavaScript.
const BROWSER_MODULES: [&str; 7] =
    ["dom", "jsffi", "jsconsole", "jscore", "jsfetch", "asyncjs", "karax/prelude"];

/// The imports among a set of files.
struct Web<'a> {
    reader: Reader<'a>,
    imports: Links<'a>,
    importers: Links<'a>,
    included: FxHashSet<&'a Path>,
}

type Links<'a> = FxHashMap<&'a Path, Vec<&'a Path>>;

impl Workspace {
    /// The neighbours that could be the root of `path`, best first.
    pub(super) fn tops_above(&self, reader: Reader, path: &Path) -> Vec<PathBuf> {
        let mut neighbours = self.neighbours(reader, path);
        if !neighbours.iter().any(|neighbour| neighbour == path) {
            neighbours.push(path.to_owned());
        }
        let web = Web::among(self, reader, &neighbours);
        // The standard library has no scripts, only modules that happen to be imported by none.
        let library = self.toolchain_for(reader, None).ok().and_then(|it| it.library.clone());
        if library.is_some_and(|it| path.starts_with(it)) && !web.included.contains(path) {
            return Vec::new();
        }
        web.tops_above(path).into_iter().map(Path::to_owned).collect()
    }

    /// Enough roots to reach all of `files`.
    pub(super) fn tops_among(&self, reader: Reader, files: &[PathBuf]) -> Vec<Target> {
        let web = Web::among(self, reader, files);
        let mut tops: BTreeSet<_> =
            files.iter().map(PathBuf::as_path).filter(|it| web.is_top(it)).collect();
        let mut reached = FxHashSet::default();
        for top in &tops {
            spread(&web.imports, top, &mut reached);
        }
        for file in files {
            if !reached.contains(&**file) {
                let top = web.tops_above(file).first().copied().unwrap_or(file);
                spread(&web.imports, top, &mut reached);
                tops.insert(top);
            }
        }
        tops.into_iter().map(|file| standalone(reader, file)).collect()
    }

    /// The modules in the file's directory and those above it, up to its package or folder. Without
    /// a package, those in the folder's other directories too.
    fn neighbours(&self, reader: Reader, path: &Path) -> Vec<PathBuf> {
        let package = self.packages_around(reader, path).next();
        let folder = self.folder_of(path);
        let top = package.as_ref().map(|it| &*it.directory).or(folder);
        let top = top.unwrap_or(parent(parent(path)));
        let above = path.ancestors().skip(1).take_while(|directory| directory.starts_with(top));
        let mut directories: Vec<_> = above.map(Path::to_owned).collect();
        let spreads = package.is_none() && folder.is_some();
        let mut modules = Vec::new();
        let mut next = 0;
        while let Some(directory) = directories.get(next).cloned() {
            for entry in reader.files.list(&directory).entries().iter().filter(|it| !it.is_symlink)
            {
                let has_room = spreads && directories.len() < MAX_NEIGHBOUR_DIRECTORIES;
                let is_module = Path::new(&entry.name).extension().is_some_and(|it| it == "nim");
                let is_wanted = if entry.is_dir { has_room } else { is_module };
                let child = is_wanted.then(|| directory.join(&entry.name));
                match child.filter(|child| !self.is_excluded(child)) {
                    Some(child) if !entry.is_dir => modules.push(child),
                    Some(child) if !is_skipped(&entry.name) && !directories.contains(&child) => {
                        directories.push(child);
                    }
                    _ => {}
                }
                if modules.len() == MAX_NEIGHBOURS {
                    return modules;
                }
            }
            next += 1;
        }
        modules
    }
}

impl<'a> Web<'a> {
    fn among(workspace: &Workspace, reader: Reader<'a>, files: &'a [PathBuf]) -> Web<'a> {
        let stems: FxHashSet<_> = files.iter().map(|file| stem(file)).collect();
        let known: FxHashSet<&Path> = files.iter().map(PathBuf::as_path).collect();
        // Only an import that could mean one of the files is worth reading a configuration for.
        let is_candidate = |module: &&Module| {
            !module.path.starts_with("std/") && stems.contains(&stem(module.path.as_ref()))
        };
        let mut web = Web {
            reader,
            imports: Links::default(),
            importers: Links::default(),
            included: FxHashSet::default(),
        };
        for file in files {
            let Some(imports) = reader.imports(file) else { continue };
            let mut root = None;
            for module in imports.modules.iter().filter(is_candidate) {
                let found = beside(reader, file, module).or_else(|| {
                    let root = root
                        .get_or_insert_with(|| workspace.root(reader, &standalone(reader, file)));
                    root.search.resolver(reader).resolve(parent(file), &module.path)
                });
                if let Some(&found) = found.filter(|it| it != file).and_then(|it| known.get(&*it)) {
                    web.imports.entry(file).or_default().push(found);
                    web.importers.entry(found).or_default().push(file);
                    web.included.extend(module.is_include.then_some(found));
                }
            }
        }
        web
    }

    fn is_top(&self, file: &Path) -> bool {
        !self.importers.contains_key(file) || has_own_configuration(self.reader, file)
    }

    /// The tops that lead to `path`, nearest first.
    fn tops_above(&self, path: &'a Path) -> Vec<&'a Path> {
        let above = |file| spread(&self.importers, file, &mut FxHashSet::default());
        let ancestry = above(path);
        let tops: Vec<_> = ancestry.iter().copied().filter(|file| self.is_top(file)).collect();
        if !tops.is_empty() {
            return tops;
        }
        // Only a cycle leads here. Its modules all agree on the first of them.
        let cycle = ancestry.last().copied().map_or_default(above);
        Vec::from_iter(cycle.into_iter().filter(|file| !self.included.contains(file)).min())
    }
}

/// The files that `links` lead to from `start` and that were not `seen` before, nearest first.
fn spread<'a>(links: &Links<'a>, start: &'a Path, seen: &mut FxHashSet<&'a Path>) -> Vec<&'a Path> {
    let mut found = Vec::from_iter(seen.insert(start).then_some(start));
    let mut next = 0;
    while let Some(file) = found.get(next) {
        found.extend(links.get(file).into_iter().flatten().filter(|it| seen.insert(it)));
        next += 1;
    }
    found
}

pub(super) fn standalone(reader: Reader, file: &Path) -> Target {
    let is_configured = has_own_configuration(reader, file);
    let reason = if is_configured { Reason::OwnConfiguration } else { Reason::Unreached };
    let needs_browser = |module: &Module| {
        let name = module.path.trim_prefix("std/");
        module.guard == Guard::None
            && BROWSER_MODULES.contains(&name)
            && beside(reader, file, module).is_none()
    };
    let is_js = reader.imports(file).is_some_and(|it| it.modules.iter().any(needs_browser));
    Target { backend: is_js.then_some(Backend::Js), ..Target::new(file.to_owned(), reason) }
}

pub(super) fn has_own_configuration(reader: Reader, file: &Path) -> bool {
    let is_there = |extension| reader.files.is_file(&file.with_extension(extension));
    // `config.nims` belongs to the directory, whether or not there is a `config.nim`.
    is_there("nim.cfg") || is_there("nimcfg") || (is_there("nims") && stem(file) != "config")
}

fn beside(reader: Reader, importer: &Path, module: &Module) -> Option<PathBuf> {
    reader.file(parent(importer), with_nim_extension((&module.path).into()))
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
