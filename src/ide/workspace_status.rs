//! What has been found in the workspace, and what stands in the way. Starts no program.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Snapshot;
use crate::config::{CHECKED_IN_FILE, Flags, Layers, Settings};
use crate::project::{Package, Root, Toolchain};
use crate::suggest::State;
use crate::vfs::{Files, Source};

pub struct WorkspaceStatus {
    /// That of the first root.
    pub toolchain: Option<Arc<Toolchain>>,
    pub packages: Vec<Arc<Package>>,
    /// Entry points, tests and scripts, each with the state of its resident compiler.
    pub roots: Vec<(Arc<Root>, State)>,
    /// Each a sentence for the user, the gravest first.
    pub problems: Vec<String>,
}

pub fn workspace_status(snapshot: &Snapshot) -> WorkspaceStatus {
    let Snapshot { files, workspace, services, .. } = snapshot;
    let (layout, roots) = (workspace.scan(files), workspace.roots(files));
    let toolchain =
        roots.first().map_or_else(|| workspace.toolchain(files), |it| it.toolchain.clone());
    let statuses = services.compilers.statuses();

    let mut problems = Vec::new();
    let missing = toolchain.clone().and_then(|it| it.require_nimsuggest().map(drop)).err();
    problems.extend(missing.map(|missing| missing.to_string()));
    problems.extend(layout.limit.as_ref().map(ToString::to_string));
    if layout.sources.is_empty() {
        problems.push("there is no Nim file in the workspace".to_owned());
    }
    problems.extend(settings_problems(snapshot));
    for root in &roots {
        let needer = root.package.as_ref().map_or(&root.file, |package| &package.file).display();
        let missing = root.missing_dependencies.iter();
        problems
            .extend(missing.map(|it| format!("`{it}`, which {needer} needs, is not installed")));
    }
    for status in &statuses {
        let root = status.root.file.display();
        problems.extend(status.failure.iter().map(|it| format!("while compiling {root}, {it}")));
    }
    for package in &layout.packages {
        let file = package.file.display();
        problems.extend(package.unreadable.iter().map(|it| format!("in {file}, cannot read {it}")));
    }
    let mut seen = FxHashSet::default();
    problems.retain(|problem| seen.insert(problem.clone()));

    let mut states: FxHashMap<_, _> =
        statuses.into_iter().map(|it| (it.root.id(), it.state)).collect();
    let with_state = |root: Arc<Root>| {
        let state = states.remove(&root.id()).unwrap_or(State::Stopped);
        (root, state)
    };
    let roots = roots.into_iter().map(with_state).collect();
    WorkspaceStatus {
        toolchain: toolchain.ok(),
        packages: layout.packages.clone(),
        roots,
        problems,
    }
}

/// That of the first folder that has one.
pub fn checked_in_settings(files: &Files, folders: &[PathBuf]) -> Option<Arc<Source>> {
    folders.iter().find_map(|it| files.read_saved(&it.join(CHECKED_IN_FILE)).ok())
}

fn settings_problems(Snapshot { files, workspace, .. }: &Snapshot) -> Vec<String> {
    let file = checked_in_settings(files, workspace.folders());
    let checked_in = file.as_ref().map(|file| file.as_str());
    let layers = Layers { checked_in, client: &Default::default(), flags: Flags::default() };
    Settings::resolve(layers).1.iter().map(ToString::to_string).collect()
}
