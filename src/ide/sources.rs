//! The sets of files that features search.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Snapshot;
use crate::project::{Root, Workspace};
use crate::vfs::{Files, Source};

/// The user's part of `root`.
pub fn own_sources(snapshot: &Snapshot, root: &Root) -> Vec<Arc<Source>> {
    let Snapshot { files, workspace, .. } = snapshot;
    let graph = workspace.graph(files, root);
    let is_own = |path: &Path| path == root.file || !workspace.is_dependency(files, path);
    graph.sources().filter(|source| is_own(source.path())).cloned().collect()
}

/// The workspace's files and what they import, each with whether it is someone else's code.
pub fn searched_sources(
    files: &Files,
    workspace: &Workspace,
    with_libraries: bool,
) -> Vec<(Arc<Source>, bool)> {
    let layout = workspace.scan(files);
    let open: Vec<_> = files.overlays().documents().iter().map(|it| it.source().clone()).collect();
    let saved = files.read_each(&layout.sources, Some).into_iter();
    let own =
        saved.chain(open.iter().filter(|it| !workspace.is_dependency(files, it.path())).cloned());
    let mut sources: Vec<_> = own.map(|source| (source, false)).collect();
    if with_libraries {
        let mut roots: Vec<_> = open.iter().map(|it| workspace.root_of(files, it.path())).collect();
        if roots.is_empty() {
            roots = workspace.entry_points(files);
        }
        let mut seen = FxHashSet::default();
        for root in roots.iter().filter(|root| seen.insert(root.id())) {
            sources.extend(workspace.graph(files, root).sources().map(|it| (it.clone(), true)));
        }
    }
    let mut seen = FxHashSet::default();
    sources.retain(|(source, _)| seen.insert(source.path().as_os_str().to_owned()));
    sources
}
