//! The command line: arguments, wiring and exit codes.

mod arguments;
mod check;
mod console;
mod doctor;
mod fmt;
mod lookup;
mod rename;
mod server;
mod symbols;
mod test;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use clap::CommandFactory;

use self::arguments::{Arguments, Command, Common};
use self::console::{Output, warn};
use crate::config::Flags;
use crate::engine::{Engine, Event};
use crate::ide::Snapshot;
use crate::process::{self, Cancel};

/// How a command ended. An error is exit code 2: it could not run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Success = 0,
    /// Errors in the code, a failed test, or nothing found.
    Negative = 1,
}

pub fn run(arguments: impl Iterator<Item = OsString>) -> ExitCode {
    process::start_log();
    let code = Arguments::read(arguments).map_or_else(|code| code, |it| run_with(&it));
    process::clean_up();
    code
}

fn run_with(arguments: &Arguments) -> ExitCode {
    let is_server = arguments.command.is_none();
    // Being told to stop is an ordinary end for a server.
    if let Err(error) =
        process::on_termination(move |signal| exit(if is_server { 0 } else { 128 + signal }))
    {
        log::warn!("cannot handle signals: {error}");
    }
    let outcome = match &arguments.command {
        None => server::run(&arguments.server, &arguments.common),
        Some(command) => execute(command, &arguments.common),
    };
    match outcome {
        Ok(outcome) => ExitCode::from(outcome as u8),
        Err(error) => {
            if error
                .downcast_ref::<io::Error>()
                .is_none_or(|it| it.kind() != io::ErrorKind::BrokenPipe)
            {
                warn(&format!("error: {error:#}"));
            }
            ExitCode::from(if is_server { 1 } else { 2 })
        }
    }
}

fn execute(command: &Command, common: &Common) -> anyhow::Result<Outcome> {
    let formats = format!("{:?}", command.formats()).to_lowercase();
    anyhow::ensure!(
        command.formats().contains(&common.format),
        "this command's formats are {formats}"
    );
    let output = &mut Output::new(common.format);
    let root = match &common.root {
        Some(root) => std::path::absolute(root)?,
        None => workspace_around(command.first_path().unwrap_or(Path::new(".")))?,
    };
    anyhow::ensure!(root.is_dir(), "{} is not a directory", root.display());
    let engine = Engine::new(vec![root], common.flags());
    let snapshot: Snapshot = engine.state().snapshot(Cancel::default());
    for event in engine.events().try_iter() {
        if let Event::Notice(_, text) = event {
            warn(&format!("warning: {text}"));
        }
    }
    match command {
        Command::Check(check) => check::run(&snapshot, check, output),
        Command::Test(test) => test::run(&snapshot, test, output),
        Command::Fmt(fmt) => fmt::run(&snapshot, fmt, output),
        Command::Hover { position } => lookup::hover(&snapshot, position, output),
        Command::Definition { position } => lookup::definition(&snapshot, position, output),
        Command::References { position } => lookup::references(&snapshot, position, output),
        Command::Rename(rename) => rename::run(&snapshot, rename, output),
        Command::Symbols { query } => symbols::search(&snapshot, query, output),
        Command::Outline { file } => symbols::outline(&snapshot, file, output),
        Command::Doctor { file } => doctor::run(&snapshot, file.as_deref(), output),
        Command::Completions { shell } => print(&completions(*shell), output),
        Command::Skill => print(crate::mcp::SKILL, output),
    }
}

fn print(text: &str, output: &mut Output) -> anyhow::Result<Outcome> {
    output.either(text.lines().map(str::to_owned), || serde_json::json!({ "text": text }))?;
    Ok(Outcome::Success)
}

fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), env!("CARGO_PKG_NAME"), &mut script);
    String::from_utf8_lossy_owned(script)
}

fn real_file(path: &Path) -> anyhow::Result<PathBuf> {
    dunce::canonicalize(path).with_context(|| format!("cannot read {}", path.display()))
}

fn real_paths(paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    paths.iter().map(|path| real_file(path)).collect()
}

/// The nearest directory around `path` that looks like a project's top. Failing that, the working
/// directory if `path` is in it, or else the directory of `path`.
fn workspace_around(path: &Path) -> io::Result<PathBuf> {
    let path = crate::vfs::real_path(&std::path::absolute(path)?);
    let directory = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
    let is_marker = |name: &Path| {
        name.extension().is_some_and(|extension| extension == "nimble") && name.is_file()
            || name.ends_with(crate::config::CHECKED_IN_FILE)
    };
    let is_top = |directory: &&Path| {
        std::fs::read_dir(directory).into_iter().flatten().flatten().any(|it| is_marker(&it.path()))
    };
    let here = crate::vfs::real_path(&std::env::current_dir()?);
    let near = if directory.starts_with(&here) { &here } else { directory };
    Ok(near.ancestors().find(is_top).unwrap_or(near).to_owned())
}

impl Outcome {
    fn of(is_good: bool) -> Outcome {
        if is_good { Outcome::Success } else { Outcome::Negative }
    }
}

impl Common {
    fn flags(&self) -> Flags {
        Flags { trust: self.trust }
    }
}

/// Children end with this process; only the private directory and the log need care.
fn exit(code: i32) -> ! {
    process::clean_up();
    std::process::exit(code)
}
