//! Walks the workspace folders for packages and source files.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashSet;

use super::memo::Reader;
use super::package::manifest_in;
use super::paths::parent;
use super::targets::Target;
use super::{Package, Workspace};
use crate::vfs::Listing;

pub const MAX_SOURCE_FILES: usize = 200_000;
const MAX_DIRECTORIES: usize = 100_000;
/// Editors open a home directory by accident, and nearly all of it has nothing to do with Nim.
const MAX_HOME_DIRECTORIES: usize = 2_000;

#[derive(Debug, Default, PartialEq)]
pub struct Layout {
    /// Shallowest first. Includes the package that a folder is a part of.
    pub packages: Vec<Arc<Package>>,
    /// Every `.nim`, `.nims` and `.nimble` file, sorted.
    pub sources: Vec<PathBuf>,
    /// Every directory that was searched: the ones to watch, each without its subdirectories.
    pub directories: Vec<PathBuf>,
    pub entry_points: Vec<PathBuf>,
    pub tests: Vec<PathBuf>,
    /// Set if the walk was cut short. The rest then describes only the part that was seen.
    pub limit: Option<ScanLimit>,
    pub(super) entry_targets: Vec<Target>,
    pub(super) test_targets: Vec<Target>,
    /// The modules outside every package that the walk found.
    pub(super) loose_modules: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ScanLimit {
    SourceFiles,
    Directories { folder: PathBuf, limit: usize },
}

struct Walk<'a> {
    workspace: &'a Workspace,
    reader: Reader<'a>,
    layout: Layout,
    visited: FxHashSet<PathBuf>,
}

struct Visit {
    directory: PathBuf,
    /// From the ignore files above; the last has the final say.
    rules: Vec<Arc<Gitignore>>,
    is_in_package: bool,
}

impl Layout {
    pub(super) fn scan(workspace: &Workspace, reader: Reader) -> Layout {
        let mut walk =
            Walk { workspace, reader, layout: Layout::default(), visited: FxHashSet::default() };
        workspace.folders().iter().for_each(|folder| walk.folder(folder));
        let mut layout = walk.layout;
        for paths in [&mut layout.sources, &mut layout.loose_modules] {
            paths.sort();
            paths.dedup();
        }
        let around = workspace.folders().iter().filter_map(|folder| {
            folder.ancestors().find_map(|directory| workspace.package_in(reader, directory))
        });
        for package in around {
            if !layout.packages.contains(&package) {
                layout.packages.push(package);
            }
        }

        let is_inside = |target: &Target| {
            workspace.folder_of(&target.file).is_some()
                || walk.visited.contains(parent(&target.file))
        };
        let mut entries = workspace.configured_targets(reader);
        let mut tests = Vec::new();
        for package in &layout.packages {
            entries.extend(workspace.entry_targets(reader, package).into_iter().filter(is_inside));
            tests.extend(workspace.test_targets(reader, package).into_iter().filter(is_inside));
        }
        for mapped in workspace.mapped_targets(reader) {
            if entries.iter().chain(&tests).all(|target| target.file != mapped.file) {
                entries.push(mapped);
            }
        }
        layout.entry_points = files_of(&entries);
        layout.tests = files_of(&tests);
        Layout { entry_targets: entries, test_targets: tests, ..layout }
    }
}

impl Walk<'_> {
    /// Breadth first, so that a limit cuts off the deepest directories.
    fn folder(&mut self, folder: &Path) {
        let home = self.workspace.environment.home().map(|home| crate::vfs::real_path(&home));
        let is_home = home.is_some_and(|home| home.starts_with(folder));
        let limit = if is_home { MAX_HOME_DIRECTORIES } else { MAX_DIRECTORIES };
        let last = self.layout.directories.len() + limit;
        let top = Visit { directory: folder.to_owned(), rules: Vec::new(), is_in_package: false };
        let mut queue = VecDeque::from([top]);
        while let Some(visit) = queue.pop_front() {
            if self.layout.directories.len() == last {
                self.layout.limit =
                    Some(ScanLimit::Directories { folder: folder.to_owned(), limit });
                return;
            }
            if self.visited.insert(visit.directory.clone()) {
                self.directory(visit, &mut queue);
            }
            if self.layout.sources.len() > MAX_SOURCE_FILES {
                self.layout.sources.truncate(MAX_SOURCE_FILES);
                self.layout.limit = Some(ScanLimit::SourceFiles);
                return;
            }
        }
    }

    fn directory(&mut self, visit: Visit, queue: &mut VecDeque<Visit>) {
        let Visit { directory, mut rules, mut is_in_package } = visit;
        let Walk { workspace, reader, .. } = *self;
        let listing = reader.files.list(&directory);
        let is_foreign =
            || listing.get("CACHEDIR.TAG".as_ref()).is_some() || is_vendored(reader, &directory);
        if !workspace.folders().contains(&directory) && is_foreign() {
            return;
        }
        rules.extend(rules_in(reader, &directory, &listing));
        if let Some(package) = workspace.package_in(reader, &directory) {
            self.layout.packages.push(package);
            is_in_package = true;
        }
        for entry in listing.entries() {
            let extension = Path::new(&entry.name).extension().unwrap_or_default();
            let is_source = ["nim", "nims", "nimble"].iter().any(|known| extension == *known);
            if is_skipped(&entry.name) || !(entry.is_dir || is_source) {
                continue;
            }
            let path = directory.join(&entry.name);
            let mut verdicts = rules.iter().rev().map(|rules| rules.matched(&path, entry.is_dir));
            let is_ignored = verdicts.find(|it| !it.is_none()).is_some_and(|it| it.is_ignore());
            if is_ignored || workspace.excludes(&path, entry.is_dir) {
                continue;
            }
            let path = if entry.is_symlink { reader.real_path(&path) } else { path };
            // What is inside a folder is reached without the link; what is around one is not ours.
            let overlaps = |folder: &PathBuf| path.starts_with(folder) || folder.starts_with(&path);
            if entry.is_symlink && workspace.folders().iter().any(overlaps) {
                continue;
            }
            if entry.is_dir {
                queue.push_back(Visit { directory: path, rules: rules.clone(), is_in_package });
                continue;
            }
            if extension == "nim" && !is_in_package {
                self.layout.loose_modules.push(path.clone());
            }
            self.layout.sources.push(path);
        }
        self.layout.directories.push(directory);
    }
}

fn rules_in(reader: Reader, directory: &Path, listing: &Listing) -> Vec<Arc<Gitignore>> {
    let files =
        [(".git", ".git/info/exclude"), (".gitignore", ".gitignore"), (".ignore", ".ignore")];
    let present = files.into_iter().filter(|(name, _)| listing.get(name.as_ref()).is_some());
    let sources =
        present.filter_map(|(_, file)| reader.files.read_saved(&directory.join(file)).ok());
    sources
        .map(|source| source.derived(|| rules_from(directory, source.as_str().lines())))
        .collect()
}

/// Skips a malformed line, as git does.
pub(super) fn rules_from<'a>(directory: &Path, lines: impl Iterator<Item = &'a str>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(directory);
    lines.for_each(|line| _ = builder.add_line(None, line));
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

pub(super) fn is_skipped(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
        || ["nimbledeps", "nimcache", "node_modules"].iter().any(|skipped| name == *skipped)
}

/// Whether this is someone else's package, copied in by atlas or as a submodule.
pub(super) fn is_vendored(reader: Reader, directory: &Path) -> bool {
    let shelf = parent(directory);
    (shelf.ends_with("deps") || shelf.ends_with("vendor"))
        && manifest_in(reader, directory).is_some()
}

fn files_of(targets: &[Target]) -> Vec<PathBuf> {
    let mut seen = FxHashSet::default();
    targets.iter().map(|target| &target.file).filter(|file| seen.insert(*file)).cloned().collect()
}

impl fmt::Display for ScanLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ScanLimit::SourceFiles => {
                f.write_str("the workspace is over the limit of 200,000 source files")?;
            }
            ScanLimit::Directories { folder, limit } => {
                write!(f, "{} is over the limit of {limit} directories", folder.display())?;
            }
        }
        f.write_str(": open a smaller folder, or list what to leave out in the setting `exclude`")
    }
}

impl std::error::Error for ScanLimit {}
