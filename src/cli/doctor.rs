//! `nimlangserver doctor`: what the server finds here, and what stands in its way.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::console::{Output, progress};
use super::{Outcome, real_file};
use crate::config::Backend;
use crate::ide::{self, Snapshot};
use crate::process::{self, Priority};
use crate::project::{Reason, Root, Toolchain, Version};
use crate::report::path;
use crate::suggest::{State, Urgency};
use crate::tools::{self, Choice, FormatterProgram};

const NAME: &str = env!("CARGO_PKG_NAME");
const VERSION: &str = env!("CARGO_PKG_VERSION");
const VERSION_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Examination {
    version: &'static str,
    workspace: Vec<String>,
    toolchain: Option<Programs>,
    formatter: Option<String>,
    roots: Vec<String>,
    /// That of the file, or else the first.
    root: Option<RootDetails>,
    /// `None` if no nimsuggest could be started.
    fast_path: Option<bool>,
    slow_reason: Option<String>,
    shadowed_by: Vec<Rival>,
    settings: Map<String, Value>,
    problems: Vec<String>,
}

#[derive(Serialize)]
struct Programs {
    version: Option<String>,
    nim: String,
    nimsuggest: Option<String>,
    nimble: Option<String>,
    library: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RootDetails {
    file: String,
    why: String,
    backend: Backend,
    defines: Vec<String>,
    config_files: Vec<String>,
    search_paths: Vec<String>,
    missing_dependencies: Vec<String>,
}

/// An older server that an editor would start instead of this one.
#[derive(Serialize)]
struct Rival {
    path: String,
    version: Option<String>,
    editors: &'static str,
}

pub fn run(
    snapshot: &Snapshot,
    file: Option<&Path>,
    output: &mut Output,
) -> anyhow::Result<Outcome> {
    let examination = examine(snapshot, file.map(real_file).transpose()?.as_deref())?;
    output.either(examination.lines(), || json!(examination))?;
    Ok(Outcome::of(examination.problems.is_empty()))
}

fn examine(snapshot: &Snapshot, file: Option<&Path>) -> anyhow::Result<Examination> {
    let Snapshot { files, workspace, .. } = snapshot;
    file.map(|file| files.read(file)).transpose()?;
    let status = ide::workspace_status(snapshot);
    let first = || status.roots.first().map(|(root, _)| root.clone());
    let root = file.map(|file| workspace.root_of(files, file)).or_else(first);
    let toolchain = root.as_ref().map_or(status.toolchain.clone(), |it| it.toolchain.clone().ok());
    let mut problems = status.problems.clone();

    let can_start = toolchain.as_ref().is_some_and(|it| it.nimsuggest.is_some());
    let started = root.as_ref().filter(|_| can_start).map(|root| start_compiler(snapshot, root));
    let slow_reason =
        started.and_then(|it| it.map_err(|error| problems.push(format!("{error:#}"))).ok());
    let formatter = root.as_ref().filter(|_| toolchain.is_some()).and_then(|root| {
        let found = FormatterProgram::for_file(files, workspace, &root.file, Choice::Installed);
        found.map_err(|error| problems.push(format!("{error:#}"))).ok()
    });
    let shadowed_by = rivals(snapshot);
    problems.extend(shadowed_by.iter().map(|Rival { path, version, editors }| {
        let version = version.as_deref().unwrap_or("of unknown version");
        format!("{editors} would start {NAME} {version} at {path}: remove or replace it")
    }));
    Ok(Examination {
        version: VERSION,
        workspace: workspace.folders().iter().map(|it| it.to_string_lossy().into()).collect(),
        toolchain: toolchain.as_deref().map(programs),
        formatter: formatter.map(|formatter| path(&formatter.path)),
        roots: status.roots.iter().map(|(root, _)| path(&root.file)).collect(),
        root: root.map(|root| details(&root, file)),
        fast_path: slow_reason.as_ref().map(Option::is_none),
        slow_reason: slow_reason.flatten(),
        shadowed_by,
        settings: snapshot.settings().entries().map(|(name, it)| (name.to_owned(), it)).collect(),
        problems,
    })
}

/// Only a running nimsuggest shows whether it can be woken. If it cannot, this gives the reason.
fn start_compiler(snapshot: &Snapshot, root: &Arc<Root>) -> anyhow::Result<Option<String>> {
    progress(&format!("Starting nimsuggest on {}", path(&root.file)));
    let source = snapshot.files.read(&root.file)?;
    let answered = snapshot.compiler(&source, Urgency::Interactive).variable_types(None);
    progress("");
    answered?;
    let mut statuses = snapshot.services.compilers.statuses().into_iter();
    let running = statuses.find_map(|status| match status.state {
        State::Running { slow_reason, .. } => Some(slow_reason),
        _ => None,
    });
    running.ok_or_else(|| anyhow::anyhow!("nimsuggest ended after its first answer"))
}

fn programs(toolchain: &Toolchain) -> Programs {
    Programs {
        version: toolchain.version.as_ref().map(Version::to_string),
        nim: path(&toolchain.nim),
        nimsuggest: toolchain.nimsuggest.as_deref().map(path),
        nimble: toolchain.nimble.as_deref().map(path),
        library: toolchain.library.as_deref().map(path),
    }
}

fn details(root: &Root, file: Option<&Path>) -> RootDetails {
    let why = match file.filter(|file| *file != root.file).map(path) {
        Some(file) if root.reason == Reason::ProjectMapping => {
            format!("the setting `projectMapping` maps {file} to it")
        }
        Some(file) => format!("it imports or includes {file}, and {}", root.reason),
        None => root.reason.to_string(),
    };
    RootDetails {
        file: path(&root.file),
        why,
        backend: root.backend,
        defines: root.defines.clone(),
        config_files: root.config_files.iter().map(|it| path(it)).collect(),
        search_paths: root.search_paths.iter().map(|it| path(it)).collect(),
        missing_dependencies: root.missing_dependencies.iter().map(ToString::to_string).collect(),
    }
}

/// The VS Code plug-in looks in its own directory and in nimble's before it looks on `PATH`.
fn rivals(snapshot: &Snapshot) -> Vec<Rival> {
    let own = std::env::home_dir().map(|home| home.join(".vscode-nim/nimbledeps/bin"));
    let mut preferred = own.into_iter().chain(tools::nimble_bin());
    let preferred = preferred.find_map(|directory| which::which(directory.join(NAME)).ok());
    let on_path = tools::installed(NAME).next();
    let for_vs_code = preferred.filter(|it| Some(it) != on_path.as_ref());
    let others = if for_vs_code.is_some() { "other editors" } else { "editors" };
    let rival = |(program, editors): (Option<PathBuf>, _)| {
        let program = program?;
        let mut command = Command::new(&program);
        command.arg("--version");
        let said = process::run(command, Priority::Interactive, VERSION_PATIENCE, &snapshot.cancel);
        let version =
            said.ok().and_then(|it| Version::parse(it.stdout.trim().trim_start_matches('v')));
        let path = program.to_string_lossy().into_owned();
        (version < Version::parse(VERSION)).then(|| Rival {
            path,
            version: version.map(|it| it.to_string()),
            editors,
        })
    };
    [(for_vs_code, "VS Code"), (on_path, others)].into_iter().filter_map(rival).collect()
}

impl Examination {
    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let mut row = |label: &str, values: &[String]| {
            let none = ["none".to_owned()];
            let labels = std::iter::once(label).chain(std::iter::repeat(""));
            let values = if values.is_empty() { &none } else { values };
            lines.extend(labels.zip(values).map(|(label, value)| format!("{label:<14}{value}")));
        };
        row(NAME, &[self.version.to_owned()]);
        row("workspace", &self.workspace);
        match &self.toolchain {
            None => row("nim", &[]),
            Some(Programs { version, nim, nimsuggest, nimble, library }) => {
                row(
                    "nim",
                    &[format!("{nim} ({})", version.as_deref().unwrap_or("unknown version"))],
                );
                row("nimsuggest", nimsuggest.as_slice());
                row("nimble", nimble.as_slice());
                row("library", library.as_slice());
            }
        }
        row("formatter", self.formatter.as_slice());
        let fast_path = match (self.fast_path, &self.slow_reason) {
            (_, Some(reason)) => format!("off: {reason}"),
            (Some(_), None) => "on".to_owned(),
            (None, None) => "unknown: no nimsuggest is running".to_owned(),
        };
        row("fast path", &[fast_path]);
        row("shadowed by", &self.shadowed_by.iter().map(|it| it.path.clone()).collect::<Vec<_>>());
        row("all roots", &self.roots);
        if let Some(root) = &self.root {
            row("root", &[format!("{}, because {}", root.file, root.why)]);
            row("backend", &[root.backend.to_string()]);
            row("defines", &root.defines);
            row("configuration", &root.config_files);
            row("search paths", &root.search_paths);
            row("missing", &root.missing_dependencies);
        }
        let settings = self.settings.iter().map(|(name, value)| format!("{name} = {value}"));
        row("settings", &settings.collect::<Vec<_>>());
        row("problems", &self.problems);
        lines
    }
}
