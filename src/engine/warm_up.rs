//! Gets a session ready for its first requests.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::Workers;
use crate::ide::Snapshot;
use crate::index;

/// Starts the entry points' compilers, and indexes until `stop` is set. Waits for neither.
pub fn warm_up(workers: &Workers, snapshot: Snapshot, stop: Arc<AtomicBool>) {
    let Snapshot { files, workspace, services, .. } = snapshot.clone();
    let compile = move || {
        services.compilers.warm_entry_points(&files, &workspace);
        Ok(())
    };
    workers.spawn(compile, drop);
    let index = move || Ok(index::warm_up(&snapshot.files, &snapshot.workspace, &stop));
    workers.spawn(index, |files| log::debug!("indexed {files:?} files"));
}
