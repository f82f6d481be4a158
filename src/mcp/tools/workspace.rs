//! `nimWorkspace`.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Call, Failure, Tool, reading};
use crate::ide::{self, WorkspaceStatus};
use crate::mcp::page::{Extent, Page};
use crate::project::{self, Root, RootKind};
use crate::suggest::State;

const MAX_PROBLEMS: usize = 20;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Workspace {
    root: String,
    problems: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    toolchain: Option<Toolchain>,
    /// Those with an entry point on this page, or with none.
    packages: Vec<Package>,
    #[serde(flatten)]
    extent: Extent,
    entry_points: Vec<EntryPoint>,
}

#[derive(Serialize, JsonSchema)]
struct Toolchain {
    version: Option<String>,
    nim: String,
    nimsuggest: Option<String>,
    library: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Package {
    name: String,
    version: Option<String>,
    path: String,
    requires: Vec<String>,
    tasks: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct EntryPoint {
    path: String,
    /// main, test or script.
    kind: &'static str,
    backend: &'static str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    defines: Vec<String>,
    /// Its nimsuggest: starting, ready, or idle until it is needed.
    state: &'static str,
}

pub fn tool() -> Tool {
    reading(
        "nimWorkspace",
        "The workspace's packages, dependencies, tasks, entry points and tests, its Nim version, \
         and any problem with the set-up. Use it to get your bearings, or when another tool fails.",
        describe,
    )
}

pub fn describe(call: &Call, page: Page) -> Result<Workspace, Failure> {
    let WorkspaceStatus { toolchain, mut packages, roots, mut problems } =
        ide::workspace_status(&call.snapshot);
    let (entry_points, extent) =
        page.cut(&roots, None, |(root, state)| Ok(EntryPoint::new(root, state)))?;
    packages.retain(|package| {
        let mut own = roots
            .iter()
            .filter(|(root, _)| root.package.as_ref().is_some_and(|it| it.file == package.file))
            .peekable();
        own.peek().is_none()
            || own.any(|(root, _)| entry_points.iter().any(|it| root.file == Path::new(&it.path)))
    });
    if let Some(left @ 1..) = problems.len().checked_sub(MAX_PROBLEMS) {
        problems.truncate(MAX_PROBLEMS);
        problems.push(format!("{left} more, which show once these are solved"));
    }
    Ok(Workspace {
        root: shown(call.root()),
        problems,
        toolchain: toolchain.as_deref().map(Toolchain::from),
        packages: packages.iter().map(|package| Package::from(&**package)).collect(),
        extent,
        entry_points,
    })
}

impl From<&project::Toolchain> for Toolchain {
    fn from(toolchain: &project::Toolchain) -> Toolchain {
        Toolchain {
            version: toolchain.version.as_ref().map(ToString::to_string),
            nim: shown(&toolchain.nim),
            nimsuggest: toolchain.nimsuggest.as_deref().map(shown),
            library: toolchain.library.as_deref().map(shown),
        }
    }
}

impl From<&project::Package> for Package {
    fn from(package: &project::Package) -> Package {
        Package {
            name: package.name.clone(),
            version: package.version.clone(),
            path: shown(&package.file),
            requires: package.requires.iter().map(ToString::to_string).collect(),
            tasks: package.tasks.iter().map(|task| task.name.clone()).collect(),
        }
    }
}

impl EntryPoint {
    fn new(root: &Root, state: &State) -> EntryPoint {
        EntryPoint {
            path: shown(&root.file),
            kind: match root.kind {
                RootKind::EntryPoint | RootKind::Mapped => "main",
                RootKind::Test => "test",
                RootKind::Standalone | RootKind::NimScript | RootKind::Nimble => "script",
            },
            backend: root.backend.name(),
            defines: root.defines.clone(),
            state: match state {
                State::Stopped => "idle",
                State::Starting { .. } => "starting",
                State::Running { .. } => "ready",
            },
        }
    }
}

fn shown(path: &Path) -> String {
    path.display().to_string()
}
