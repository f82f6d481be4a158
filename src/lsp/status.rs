//! The status that the VS Code plug-in shows. It reads every list unguarded.

use std::path::Path;
use std::time::Instant;

use lsp_types::Url;
use serde::Serialize;

use super::extension::CAPABILITIES;
use super::uris::Uris;
use crate::engine::Engine;
use crate::suggest::{State, Status};

/// Something that the server is busy with.
pub struct Activity {
    pub name: String,
    pub since: Instant,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerStatus {
    lsp_path: String,
    version: &'static str,
    open_files: Vec<String>,
    extension_capabilities: &'static [&'static str],
    nimsuggest_instances: Vec<Instance>,
    pending_requests: Vec<PendingRequest>,
    project_errors: Vec<ProjectError>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Instance {
    project_file: String,
    capabilities: &'static [&'static str],
    version: String,
    path: String,
    /// Always 0: the child is reached through its standard streams.
    port: u16,
    open_files: Vec<Url>,
    unknown_files: [String; 0],
    /// The rest is ours, and absent while the child is starting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pid: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fast_path: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    slow_reason: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PendingRequest {
    name: String,
    project_file: &'static str,
    time: String,
    state: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ProjectError {
    project_file: String,
    error_message: String,
    last_known_cmd: String,
}

pub fn status<'a>(
    engine: &Engine,
    uris: &Uris,
    busy: impl Iterator<Item = &'a Activity>,
) -> ServerStatus {
    let statuses = engine.statuses();
    let documents = engine.state().overlays().documents();
    let pending = busy.map(|activity| PendingRequest {
        name: activity.name.clone(),
        project_file: "",
        time: format!("{:.0?}", activity.since.elapsed()),
        state: "OnGoing",
    });
    let errors = statuses.iter().filter_map(|status| {
        let failure = status.failure.as_ref()?;
        Some(ProjectError {
            project_file: lossy(&status.root.file),
            error_message: failure.to_string(),
            last_known_cmd: failure.last_command.clone(),
        })
    });
    let running = statuses.iter().filter(|status| status.state != State::Stopped);
    let instances = running.map(|status| {
        let owned =
            engine.files_of(&status.root.id()).into_iter().filter_map(|path| uris.open_uri(&path));
        instance(status, owned.cloned().collect())
    });
    ServerStatus {
        lsp_path: lossy(&std::env::current_exe().unwrap_or_default()),
        version: env!("CARGO_PKG_VERSION"),
        open_files: documents.iter().map(|document| lossy(&document.path)).collect(),
        extension_capabilities: CAPABILITIES,
        nimsuggest_instances: instances.collect(),
        pending_requests: pending.collect(),
        project_errors: errors.collect(),
    }
}

fn instance(status: &Status, open_files: Vec<Url>) -> Instance {
    let toolchain = status.root.toolchain.as_deref().ok();
    let version = status.root.version();
    let (pid, slow_reason) = match &status.state {
        State::Running { pid, slow_reason } => (Some(*pid), slow_reason.clone()),
        _ => (None, None),
    };
    Instance {
        project_file: lossy(&status.root.file),
        capabilities: if status.root.is_older_than(2, 2) {
            &["con", "unknownFile"]
        } else {
            &["con", "exceptionInlayHints", "unknownFile"]
        },
        version: version
            .map(|version| format!("Nim Compiler Version {version}"))
            .unwrap_or_default(),
        path: toolchain.and_then(|it| it.nimsuggest.as_deref()).map_or_default(lossy),
        port: 0,
        open_files,
        unknown_files: [],
        pid,
        fast_path: pid.map(|_| slow_reason.is_none()),
        slow_reason,
    }
}

fn lossy(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
