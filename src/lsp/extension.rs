//! The `extension/*` messages of the VS Code plug-in, which reads every list unguarded.

use std::path::{Path, PathBuf};
use std::time::Instant;

use lsp_types::request::Request;
use lsp_types::{TextDocumentPositionParams, Url};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::context::Context;
use super::tasks::RunTaskParams;
use super::testing::TestParams;
use super::uris::Uris;
use crate::engine::Engine;
use crate::ide::{self, Expansion, Snapshot};
use crate::project::Version;
use crate::suggest::{State, Status};
use crate::vfs::real_path;

const CAPABILITIES: &[&str] = &["RestartSuggest", "NimbleTask", "RunTests"];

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

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SuggestParams {
    action: SuggestAction,
    #[serde(default)]
    project_file: Option<PathBuf>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum SuggestAction {
    None,
    Restart,
    RestartAll,
}

#[derive(Serialize, Deserialize)]
pub struct ExpandParams {
    #[serde(flatten)]
    pub at: TextDocumentPositionParams,
    level: Option<i64>,
}

macro_rules! requests {
    ($($name:ident($params:ty) = $method:literal;)*) => {$(
        pub enum $name {}

        impl Request for $name {
            type Params = $params;
            type Result = Value;
            const METHOD: &'static str = $method;
        }
    )*};
}

requests! {
    Capabilities(Value) = "extension/capabilities";
    Suggest(SuggestParams) = "extension/suggest";
    MacroExpand(ExpandParams) = "extension/macroExpand";
    Tasks(Value) = "extension/tasks";
    RunTask(RunTaskParams) = "extension/runTask";
    ListTests(Option<TestParams>) = "extension/listTests";
    RunTests(Option<TestParams>) = "extension/runTests";
    CancelTest(Value) = "extension/cancelTest";
}

pub fn capabilities(_: &Context, _: Value) -> anyhow::Result<&'static [&'static str]> {
    Ok(CAPABILITIES)
}

pub fn suggest(context: &Context, params: SuggestParams) -> anyhow::Result<Value> {
    let is_done = match params.action {
        SuggestAction::None => false,
        SuggestAction::Restart => restart(context, params.project_file.as_deref()),
        SuggestAction::RestartAll => restart(context, None),
    };
    Ok(json!({ "actionPerformed": if is_done { params.action } else { SuggestAction::None } }))
}

/// Restarts the compiler of `file`, which is a root or belongs to one, or every compiler. False if
/// there is no such file.
pub fn restart(context: &Context, file: Option<&Path>) -> bool {
    let Snapshot { files, workspace, .. } = &context.snapshot;
    let Some(file) = file.filter(|file| !file.as_os_str().is_empty()).map(real_path) else {
        context.session.restart(|_| true);
        return true;
    };
    let is_known = files.read(&file).is_ok();
    if is_known {
        let owner = workspace.root_of(files, &file);
        context.session.restart(|root| root == file || root == owner.file);
    }
    is_known
}

/// The text is laid out to stand in for whole lines, as Emacs shows it.
pub fn macro_expand(context: &Context, params: ExpandParams) -> anyhow::Result<Option<Value>> {
    let (source, offset) = context.cursor(&params.at)?;
    let found = ide::expand_macro(&context.snapshot, &source, offset, params.depth())?;
    Ok(found.map(|Expansion { range, text }| {
        let mut range = context.range(&source, range);
        let margin = " ".repeat(std::mem::take(&mut range.start.character) as usize);
        let lines: Vec<_> = text.lines().map(|line| format!("{margin}{line}")).collect();
        json!({ "range": range, "content": lines.join("\n") })
    }))
}

impl ExpandParams {
    /// A negative level means all, as does none.
    pub fn depth(&self) -> Option<u32> {
        self.level.and_then(|level| level.try_into().ok())
    }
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
    let is_old = version.is_some_and(|version| *version < Version::new(2, 2, 0));
    Instance {
        project_file: lossy(&status.root.file),
        capabilities: if is_old {
            &["con", "unknownFile"]
        } else {
            &["con", "exceptionInlayHints", "unknownFile"]
        },
        version: version
            .map(|version| format!("Nim Compiler Version {version}"))
            .unwrap_or_default(),
        path: toolchain.and_then(|it| it.nimsuggest.as_deref()).map(lossy).unwrap_or_default(),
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
