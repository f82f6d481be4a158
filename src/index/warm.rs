//! Indexes files before they are asked for. Only speed depends on it.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::IndexedFile;
use crate::project::{MAX_SOURCE_FILES, Workspace};
use crate::vfs::Files;

/// Indexes, in this order: the open files, what their roots reach, the workspace, and the search
/// paths of those roots and of the entry points. Blocks until it is done or `stop` is set, and
/// works on rayon's current pool. Returns how many files are indexed.
pub fn warm_up(files: &Files, workspace: &Workspace, stop: &AtomicBool) -> usize {
    let is_stopped = || stop.load(Ordering::Relaxed);
    let mut done = rustc_hash::FxHashSet::default();
    let mut index = |mut paths: Vec<PathBuf>| {
        paths.retain(|path| !is_stopped() && done.insert(path.clone()));
        paths.par_iter().filter(|_| !is_stopped()).for_each(|path| {
            _ = files.read(path).map(|source| IndexedFile::new(&source));
        });
    };
    let documents = files.overlays().documents().iter().rev();
    let open: Vec<_> = documents.map(|document| document.source().path().to_owned()).collect();
    index(open.clone());

    let mut roots = Vec::new();
    for path in open.iter().take_while(|_| !is_stopped()) {
        let root = workspace.root_of(files, path);
        index(
            workspace
                .graph_covering(files, &root, path)
                .sources()
                .map(|it| it.path().to_owned())
                .collect(),
        );
        roots.push(root);
    }
    if !is_stopped() {
        index(workspace.scan(files).sources.clone());
    }
    if !is_stopped() {
        roots.extend(workspace.outermost_entry_points(files));
    }
    let library = workspace.toolchain(files).ok().and_then(|toolchain| toolchain.library.clone());
    let searched = roots.iter().flat_map(|root| &root.search_paths).chain(&library);
    let mut directories: Vec<_> =
        searched.filter(|path| workspace.is_dependency(files, &path.join("_"))).collect();
    // Beside the workspace there may be anything.
    directories.retain(|path| !workspace.folders().iter().any(|folder| folder.starts_with(path)));
    directories.sort();
    directories.dedup_by(|inner, outer| inner.starts_with(&**outer));
    for directory in directories.into_iter().take_while(|_| !is_stopped()) {
        index(modules_under(files, directory));
    }
    done.len()
}

/// Follows no symlink, so it ends; and gives up on a search path as large as a home directory.
fn modules_under(files: &Files, top: &Path) -> Vec<PathBuf> {
    const MAX_DIRECTORIES: usize = 1000;
    let (mut directories, mut modules) = (vec![top.to_owned()], Vec::new());
    let mut next = 0;
    while next < directories.len().min(MAX_DIRECTORIES) && modules.len() < MAX_SOURCE_FILES {
        let directory = directories[next].clone();
        for entry in files.list(&directory).entries().iter().filter(|entry| !entry.is_symlink) {
            let name = entry.name.as_encoded_bytes();
            if entry.is_dir && !name.starts_with(b".") && name != b"tests" {
                directories.push(directory.join(&entry.name));
            } else if !entry.is_dir && name.ends_with(b".nim") {
                modules.push(directory.join(&entry.name));
            }
        }
        next += 1;
    }
    modules
}
