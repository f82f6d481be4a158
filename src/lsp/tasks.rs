//! `extension/tasks` and `extension/runTask`.

use std::collections::VecDeque;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::context::Context;
use super::feedback::{Job, tell};
use crate::config::Verbosity;
use crate::ide;
use crate::process::Cancelled;

/// The reply holds the last lines of a task that prints more. All have been logged by then.
const MAX_OUTPUT_LINES: usize = 10_000;

#[derive(Serialize)]
pub struct Task {
    name: String,
    description: String,
}

#[derive(Serialize, Deserialize)]
pub struct RunTaskParams {
    command: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskResult {
    command: Vec<String>,
    pub output: Vec<String>,
    /// Null if it could not start, was cancelled, or a signal ended it.
    pub exit_code: Option<i32>,
}

pub fn list(context: &Context, _: Value) -> anyhow::Result<Vec<Task>> {
    let tasks = ide::tasks(&context.snapshot, None).into_iter();
    Ok(tasks.map(|task| Task { name: task.name, description: task.description }).collect())
}

pub fn run(context: &Context, params: RunTaskParams) -> anyhow::Result<TaskResult> {
    Ok(run_in(context, None, params.command))
}

/// In the package around `file`. The VS Code plug-in shows no exit code, so a failure is also told.
/// A task that cannot start has a result too: after an error the plug-in shows it as running for good.
pub fn run_in(context: &Context, file: Option<&Path>, command: Vec<String>) -> TaskResult {
    let title = format!("nimble {}", command.join(" "));
    let job = Job::begin_cancellable(context, &title);
    let mut output = VecDeque::new();
    let ran = ide::run_task(&context.snapshot, file, &command, |line| {
        if !line.trim().is_empty() {
            job.log(&line);
            job.report(line.trim());
            if output.len() == MAX_OUTPUT_LINES {
                output.pop_front();
            }
            output.push_back(line);
        }
    });
    match &ran {
        Ok(status) if status.success() => {}
        Ok(status) => tell(context, Verbosity::Error, format!("`{title}` failed ({status})")),
        Err(error) => {
            output.push_back(format!("{error:#}"));
            if !error.is::<Cancelled>() {
                tell(context, Verbosity::Error, format!("`{title}` could not run: {error:#}"));
            }
        }
    }
    TaskResult { command, output: output.into(), exit_code: ran.ok().and_then(|it| it.code()) }
}
