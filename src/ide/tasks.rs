//! The nimble tasks of the workspace, read and never run.

use super::Snapshot;
use crate::project::Task;

/// Those of the package at the top of the first folder that has one.
pub fn tasks(snapshot: &Snapshot) -> Vec<Task> {
    let Snapshot { files, workspace, .. } = snapshot;
    let mut folders = workspace.folders().iter();
    let at_top = folders.find_map(|folder| workspace.package_of(files, &folder.join("any.nim")));
    let package = at_top.or_else(|| workspace.scan(files).packages.first().cloned());
    package.map(|package| package.tasks.clone()).unwrap_or_default()
}
