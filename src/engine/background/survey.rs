//! What takes a walk of the folders to know: which roots to check, and what has been saved since
//! the last walk.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ide::{self, Snapshot};
use crate::project::{Layout, Root, RootId};
use crate::vfs::{Files, Overlays, Revision, real_path};

/// Entry points that are checked although no open file is part of them.
const MAX_UNASKED_CHECKS: usize = 4;

#[derive(Default)]
pub struct Survey {
    pub layout: Arc<Layout>,
    /// The entry points, and the roots that compile an open file under another configuration.
    pub roots: Vec<Arc<Root>>,
    /// Of each source and configuration file on disk.
    pub revisions: Option<Arc<Revisions>>,
    /// False if nothing has happened but a client asking.
    pub wants_check: bool,
    /// The roots whose saved files are to be checked.
    pub due: Vec<Arc<Root>>,
    /// The roots whose saved files are checked no longer.
    pub gone: Vec<RootId>,
}

type Revisions = FxHashMap<PathBuf, Revision>;

/// What has happened since the last survey began.
#[derive(Default)]
pub struct Orders {
    /// As the editor spells them.
    pub saved: FxHashSet<PathBuf>,
    pub wants_check: bool,
    /// The settings have changed, or the user has asked for a new check.
    pub doubts_held: bool,
    /// The client pulls the diagnostics of the whole workspace.
    pub wants_all: bool,
}

impl Survey {
    /// `held` are the roots whose saved files have been checked, or are about to be.
    pub fn take(
        snapshot: &Snapshot,
        earlier: Option<&Revisions>,
        orders: Orders,
        held: FxHashSet<RootId>,
    ) -> Survey {
        let on_disk = &on_disk(snapshot);
        let roots = nearby_roots(snapshot);
        let layout = snapshot.workspace.layout(&snapshot.files);
        let revisions = revisions(&on_disk.files, &layout);
        let mut changed = earlier.map_or_default(|earlier| differing(earlier, &revisions));
        let wants_check = orders.wants_check || !changed.is_empty();
        changed.extend(orders.saved.iter().map(|path| real_path(path)));
        let (due, gone) = due_and_gone(on_disk, &changed, orders, held);
        Survey { layout, roots, revisions: Some(Arc::new(revisions)), wants_check, due, gone }
    }
}

/// `snapshot` without the editor's buffers.
pub fn on_disk(snapshot: &Snapshot) -> Snapshot {
    Snapshot { files: snapshot.files.with_overlays(Overlays::default()), ..snapshot.clone() }
}

fn nearby_roots(Snapshot { files, workspace, .. }: &Snapshot) -> Vec<Arc<Root>> {
    let mut roots = workspace.outermost_entry_points(files);
    roots.truncate(MAX_UNASKED_CHECKS);
    let entry_points = workspace.entry_points(files);
    for path in files.overlays().documents().iter().map(|document| document.source().path()) {
        roots.extend(workspace.roots_reaching(files, path).into_iter().skip(1));
        let package = workspace.package_of(files, path);
        let is_sibling = |root: &&Arc<Root>| {
            root.package == package && workspace.reaches_file(files, root, path)
        };
        roots.extend(entry_points.iter().filter(is_sibling).cloned());
    }
    roots
}

fn due_and_gone(
    on_disk: &Snapshot,
    changed: &[PathBuf],
    Orders { doubts_held, wants_all, .. }: Orders,
    mut held: FxHashSet<RootId>,
) -> (Vec<Arc<Root>>, Vec<RootId>) {
    let settings = on_disk.settings();
    if !settings.auto_check_project || !(settings.check_on_save || wants_all) {
        return (Vec::new(), held.into_iter().collect());
    }
    if changed.is_empty() && !wants_all && (held.is_empty() || !doubts_held) {
        return Default::default();
    }
    let changes = ide::Changes::new(changed);
    let mut roots = on_disk.workspace.roots(&on_disk.files);
    roots.retain(|root| {
        let is_due = if held.remove(&root.id()) { doubts_held } else { wants_all };
        root.toolchain.is_ok() && (is_due || changes.affect(on_disk, root))
    });
    (roots, held.into_iter().collect())
}

fn revisions(files: &Files, layout: &Layout) -> Revisions {
    let mut paths = layout.sources.clone();
    for directory in &layout.directories {
        let listing = files.list(directory);
        let names = listing.entries().iter().map(|entry| &entry.name);
        let configuration = names.filter(|name| name.as_encoded_bytes().ends_with(b".cfg"));
        paths.extend(configuration.map(|name| directory.join(name)));
    }
    paths.into_iter().filter_map(|path| files.revision(&path).map(|it| (path, it))).collect()
}

fn differing(earlier: &Revisions, later: &Revisions) -> Vec<PathBuf> {
    let written = later.iter().filter(|(path, revision)| earlier.get(*path) != Some(revision));
    let removed = earlier.iter().filter(|(path, _)| !later.contains_key(*path));
    written.chain(removed).map(|(path, _)| path.clone()).collect()
}
