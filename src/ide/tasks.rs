//! The nimble tasks of the workspace. Listing them runs nothing.

use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;

use anyhow::{Context, ensure};

use super::Snapshot;
use crate::project::{Package, Task};
use crate::syntax::NodeKind;
use crate::text::TextRange;
use crate::tools;
use crate::vfs::Source;

/// Those of the package around `file`, or without one, of the workspace's main package.
pub fn tasks(snapshot: &Snapshot, file: Option<&Path>) -> Vec<Task> {
    package(snapshot, file).map_or_default(|package| package.tasks.clone())
}

/// The name of each task that the text of a `.nimble` file declares, and its place.
pub fn task_names(source: &Source) -> Vec<(String, TextRange)> {
    let tree = source.tree();
    let calls = tree.root().descendants().filter(|node| node.kind() == NodeKind::BlockCall);
    let tasks = calls.filter(|call| call.callee().is_some_and(|it| it.is_name("task")));
    let names = tasks.filter_map(|task| task.arguments().next());
    names.map(|name| (name.text().trim_matches('`').to_owned(), name.range())).collect()
}

/// Runs nimble with `arguments` in the package that [`tasks`] would take.
pub fn run_task(
    snapshot: &Snapshot,
    file: Option<&Path>,
    arguments: &[String],
    on_line: impl FnMut(String),
) -> anyhow::Result<ExitStatus> {
    let Snapshot { files, workspace, cancel, .. } = snapshot;
    ensure!(!arguments.is_empty(), "no task was named");
    let package = package(snapshot, file).context("there is no .nimble file to take tasks from")?;
    let toolchain = workspace.root_of(files, &package.file).toolchain.clone()?;
    tools::run_nimble(&toolchain, &package.directory, arguments, cancel, on_line)
}

fn package(snapshot: &Snapshot, file: Option<&Path>) -> Option<Arc<Package>> {
    let Snapshot { files, workspace, .. } = snapshot;
    if let Some(file) = file {
        return workspace.package_of(files, file);
    }
    let mut folders = workspace.folders().iter();
    let at_top = folders.find_map(|folder| workspace.package_of(files, &folder.join("any.nim")));
    at_top.or_else(|| workspace.scan(files).packages.first().cloned())
}
