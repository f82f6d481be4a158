//! `nim check`: the true errors of a root, as the editor has its files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{bail, ensure};

use super::check_output;
use crate::config::Settings;
use crate::process::{self, Cancel, Pool, Priority, Trouble};
use crate::project::{Graph, Root, path_argument};
use crate::suggest::{Invocation, Message, Severity, denial_advice};
use crate::vfs::Files;

const OPTIONS: [&str; 11] = [
    "--stdout:off",
    "--listFullPaths",
    "--unitsep:on",
    "--colors:off",
    "--processing:filenames",
    "--spellSuggest:5",
    "--errorMax:0",
    "--hint:Conf:off",
    "--hint:SuccessX:off",
    "--hint:Source:off",
    "--hint:MsgOrigin:off",
];

const MAX_LOGGED_BYTES: usize = 8 << 10;
const MAX_LAST_WORDS_BYTES: usize = 500;

/// A root as one request sees it.
#[derive(Clone, Copy)]
pub struct Compilation<'a> {
    pub files: &'a Files,
    pub settings: &'a Settings,
    pub root: &'a Arc<Root>,
    pub graph: &'a Graph,
    pub cancel: &'a Cancel,
}

pub struct Report {
    pub messages: Vec<Message>,
    /// The files that were imported or included while hints were on.
    pub compiled: Vec<PathBuf>,
    /// Set if the compiler died or gave up without saying where: the messages are not all.
    pub breakdown: Option<String>,
}

/// How one run of the compiler differs from a plain check.
pub(super) struct Job<'a> {
    pub options: &'a [&'a str],
    /// Goes on to generate code, which is thrown away. Unlike a check, that runs `staticExec`.
    pub is_build: bool,
    pub priority: Priority,
}

pub fn check(compilation: Compilation, priority: Priority) -> anyhow::Result<Report> {
    let Compilation { settings, root, graph, .. } = compilation;
    let is_script = root.kind.is_nimscript();
    let is_build = settings.trust && !is_script && may_run_commands(root, graph);
    let job = Job { options: &[], is_build, priority };
    Ok(compile(compilation, job)?.0)
}

/// Also gives what the compiler printed besides its messages.
pub(super) fn compile(compilation: Compilation, job: Job) -> anyhow::Result<(Report, String)> {
    let Compilation { files, settings, root, graph, cancel } = compilation;
    let toolchain = root.toolchain.clone()?;
    let breaks_line = |path: &&Path| path.to_string_lossy().contains(['\n', '\r']);
    if let Some(path) = graph.sources().map(|it| it.path()).find(breaks_line) {
        bail!("the compiler's messages cannot name {path:?}: rename it to have no line break");
    }
    let slot = Pool::global().transient(cancel)?;
    let invocation = Invocation::new(files, root, &[graph])?;
    let products = product_options(invocation.shadows.directory());
    let mut leading = vec![if job.is_build { root.backend.name() } else { "check" }];
    if job.is_build {
        leading.push("--compileOnly");
        leading.extend(products.iter().map(String::as_str));
    }
    let options = [&leading, &OPTIONS[..], job.options].concat();
    let run = || {
        let launch = match job.is_build {
            true => invocation.command(&toolchain.nim, &options).into(),
            false => invocation.confined(&toolchain.nim, &options, settings)?,
        };
        process::run(launch.metered(slot.meter()), job.priority, settings.timeout, cancel)
    };
    // That something else ended the compiler says nothing about the code.
    let output = match run() {
        Ok(output) if process::was_killed(output.status) => run()?,
        Err(error) if error.downcast_ref() == Some(&Trouble::Suspended) => run()?,
        outcome => outcome?,
    };
    ensure!(!process::was_killed(output.status), "nim check was killed ({})", output.status);
    let (mut messages, unfinished) = check_output::parse(&output.stderr);
    let steps = messages.extract_if(.., |it| it.code.as_deref() == Some("Processing"));
    // `>> importer: import: PATH`
    let compiled = steps.filter_map(|it| Some(it.text.splitn(3, ": ").nth(2)?.into())).collect();
    for message in &mut messages {
        if let Some(advice) = denial_advice(&message.text, settings) {
            message.text += &format!("\n{advice}");
        }
        let trace = message.trace.iter_mut().map(|(place, _)| place);
        message.place.iter_mut().chain(trace).for_each(|place| invocation.unstage(place));
    }
    let has_error = messages.iter().any(|message| message.severity == Severity::Error);
    let is_orderly = output.status.success()
        || output.status.code() == Some(1) && has_error && unfinished.is_empty();
    let breakdown = (!is_orderly).then(|| {
        let said = output.stderr.lines().filter(|line| !line.contains("[Processing]"));
        let said = said.collect::<Vec<_>>().join("\n");
        let said = &said[said.ceil_char_boundary(said.len().saturating_sub(MAX_LOGGED_BYTES))..];
        log::warn!("nim check of {} broke down:\n{said}", root.file.display());
        match unfinished.lines().next_back() {
            Some(last_words) => {
                let advice = denial_advice(last_words, settings).unwrap_or_default();
                let last_words = process::excerpt(last_words, MAX_LAST_WORDS_BYTES);
                format!("nim check crashed: {last_words} {advice}").trim_end().to_owned()
            }
            None => format!("nim check crashed ({})", output.status),
        }
    });
    Ok((Report { messages, compiled, breakdown }, output.stdout))
}

/// Where a build that was given [`product_options`] leaves its program.
pub(super) fn program_in(directory: &Path) -> PathBuf {
    // Windows needs the extension, and the other systems do not mind it.
    directory.join("program.exe")
}

/// The options that keep everything that a build writes inside `directory`.
pub(super) fn product_options(directory: &Path) -> [String; 2] {
    [("--nimcache:", directory.join("cache")), ("--out:", program_in(directory))]
        .map(|(switch, path)| path_argument(switch, &path).to_string_lossy().into_owned())
}

/// Generating code takes longer than checking, and gains nothing unless this holds.
fn may_run_commands(root: &Root, graph: &Graph) -> bool {
    graph.sources().filter(|source| !root.is_in_library(source.path())).any(|source| {
        let folded = source.as_str().to_ascii_lowercase().replace('_', "");
        folded.contains("staticexec") || folded.contains("gorge")
    })
}
