//! Indexes files before they are asked for. Only speed depends on it.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::IndexedFile;
use crate::project::{Root, Workspace};
use crate::vfs::Files;

/// Indexes, in this order: the open files, what their roots reach, the workspace, and what its
/// entry points reach. A library module that nothing imports is left until something does: it takes
/// a millisecond then, and all of them together would be a fifth of the server's memory.
///
/// Blocks until it is done or `stop` is set, and works on rayon's current pool. Returns how many
/// files are indexed.
pub fn warm_up(files: &Files, workspace: &Workspace, stop: &AtomicBool) -> usize {
    let is_stopped = || stop.load(Ordering::Relaxed);
    let mut done = rustc_hash::FxHashSet::default();
    let mut index = |mut paths: Vec<PathBuf>| {
        paths.retain(|path| !is_stopped() && done.insert(path.clone()));
        paths.par_iter().filter(|_| !is_stopped()).for_each(|path| {
            _ = files.read(path).map(|source| IndexedFile::new(&source));
        });
    };
    let reached = |root: &Root, path: &Path| {
        let graph = workspace.graph_covering(files, root, path);
        graph.sources().map(|source| source.path().to_owned()).collect()
    };
    let documents = files.overlays().documents().iter().rev();
    let open: Vec<_> = documents.map(|document| document.source().path().to_owned()).collect();
    index(open.clone());
    for path in open.iter().take_while(|_| !is_stopped()) {
        index(reached(&workspace.root_of(files, path), path));
    }
    if !is_stopped() {
        index(workspace.scan(files).sources.clone());
        for root in workspace.outermost_entry_points(files).iter().take_while(|_| !is_stopped()) {
            index(reached(root, &root.file));
        }
    }
    done.len()
}
