//! `nim check`: the true errors of a root, as the editor has its files.

use std::sync::Arc;

use super::check_output;
use crate::config::Settings;
use crate::process::{self, Cancel, Pool, Priority};
use crate::project::{Graph, Root};
use crate::suggest::{Invocation, Message, Severity};
use crate::vfs::Files;

const OPTIONS: [&str; 11] = [
    "check",
    "--listFullPaths",
    "--unitsep:on",
    "--colors:off",
    "--processing:off",
    "--spellSuggest:0",
    "--errorMax:0",
    "--hint:Conf:off",
    "--hint:SuccessX:off",
    "--hint:Source:off",
    "--hint:MsgOrigin:off",
];

pub struct Report {
    pub messages: Vec<Message>,
    /// Set if the compiler died or gave up without saying where: the messages are not all.
    pub breakdown: Option<String>,
}

pub fn check(
    files: &Files,
    settings: &Settings,
    root: &Arc<Root>,
    graph: &Graph,
    priority: Priority,
    cancel: &Cancel,
) -> anyhow::Result<Report> {
    let toolchain = root.toolchain.clone()?;
    let _slot = Pool::global().transient(cancel)?;
    let invocation = Invocation::new(files, root, &[graph])?;
    let command = invocation.command(&toolchain.nim, &OPTIONS);
    let output = process::run(command, priority, settings.timeout, cancel)?;
    let (mut messages, unfinished) = check_output::parse(&output.stderr);
    for message in &mut messages {
        let trace = message.trace.iter_mut().map(|(place, _)| place);
        message.place.iter_mut().chain(trace).for_each(|place| invocation.unstage(place));
    }
    let has_error = messages.iter().any(|message| message.severity == Severity::Error);
    let is_orderly = output.status.success()
        || output.status.code() == Some(1) && has_error && unfinished.is_empty();
    let breakdown = (!is_orderly).then(|| {
        log::warn!("nim check of {} broke down:\n{}", root.file.display(), output.stderr);
        match unfinished.lines().next_back() {
            Some(last_words) => format!("nim check crashed: {last_words}"),
            None => format!("nim check crashed ({})", output.status),
        }
    });
    Ok(Report { messages, breakdown })
}
