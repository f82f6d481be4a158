//! Replays one editing session against language servers and prints their figures side by side.
//!
//! The session is drawn from the project with a seed before any server starts, so every server
//! gets the same questions, edits and pauses. No question is asked twice. The right answers come
//! from a fresh nimsuggest or follow from the edit; nothing here uses our parser or our index.
//!
//! With `--mcp` the session is a coding agent's, and plain `nim check` gets a column too. With
//! `--cli` the same session goes through the command line.

mod chart;
mod cli;
mod client;
mod contestant;
mod features;
mod generated;
mod judge;
mod lsp;
mod mcp;
mod nim_check;
mod nimsuggest;
mod oracle;
mod project;
mod replay;
mod report;
mod script;
mod targets;
mod tour;
mod usage;
mod words;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::Parser;

use crate::contestant::Entrant;
use crate::generated::Generated;
use crate::oracle::Oracle;
use crate::project::Project;
use crate::replay::Limits;
use crate::script::Script;

const OURS: &str = env!("CARGO_BIN_EXE_nimlangserver");
const SAMPLE_PROJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/projects/shop");

/// Compares this nimlangserver with other language servers, or with plain nimsuggest.
#[derive(Parser)]
#[command(name = "session")]
struct Arguments {
    /// Other servers: programs that speak LSP over standard input and output
    servers: Vec<PathBuf>,
    /// Replay a coding agent's session instead, against servers that take `--mcp`. The default
    /// project is then testdata/projects/shop
    #[arg(long, group = "agent")]
    mcp: bool,
    /// Replay the agent's session with one command of ours for each question
    #[arg(long, group = "agent", conflicts_with = "servers")]
    cli: bool,
    /// Time our other features instead, for an editor or with `--mcp` or `--cli`, and judge no
    /// answer. The default project is then testdata/projects/shop
    #[arg(long, conflicts_with_all = ["servers", "in_place"])]
    tour: bool,
    /// How many edits of an agent are checked in the whole project
    #[arg(long, value_name = "N", default_value_t = 1, requires = "agent")]
    project_checks: usize,
    /// The project to edit [default: the toolchain's docutils library]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Edit a generated project instead
    #[arg(long, value_name = "KIND", conflicts_with = "project")]
    generate: Option<Generated>,
    /// The module to edit, relative to the project [default: a large one]
    #[arg(long, requires = "project")]
    file: Option<PathBuf>,
    /// The file that nimsuggest compiles, relative to the project [default: from the .nimble file]
    #[arg(long, value_name = "FILE", requires = "project")]
    root: Option<PathBuf>,
    /// Work in the project, not in a copy, as relative paths that leave it require. Edits are
    /// still never saved, but a server may write its caches there
    #[arg(long, conflicts_with = "agent")]
    in_place: bool,
    /// Samples of each step; a third as many of the slow ones: errors, references into tests
    #[arg(long, value_name = "N", default_value_t = 15, value_parser = at_least_one())]
    samples: usize,
    /// Cold starts of each server
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = at_least_one())]
    starts: usize,
    /// Draws another session
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How long to wait for an answer [default: three of nimsuggest's start-ups, at least 10]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u16>,
    /// Give plain nimsuggest a column even when other servers are named
    #[arg(long, conflicts_with = "agent")]
    nimsuggest: bool,
    /// Draw the medians in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// List every sample, with the reason for each wrong answer
    #[arg(long, short)]
    verbose: bool,
    /// Passed by `cargo bench`, and not by `cargo test --all-targets`
    #[arg(long, hide = true)]
    bench: bool,
}

fn at_least_one() -> clap::builder::RangedU64ValueParser<usize> {
    (1..).into()
}

fn main() -> anyhow::Result<()> {
    if !std::env::args().any(|argument| argument == "--bench") {
        eprintln!("the session benchmark runs only under `cargo bench`");
        return Ok(());
    }
    let mut arguments = Arguments::parse();
    let is_agent = arguments.mcp || arguments.cli;
    let entrants = entrants(&arguments)?;
    let project = match (&arguments.project, arguments.generate) {
        (Some(dir), _) => Project::open(dir, arguments.in_place)?,
        (None, Some(kind)) => {
            let (project, [root, file]) = Project::generate(kind)?;
            (arguments.root, arguments.file) = (Some(root), Some(file));
            project
        }
        (None, None) if is_agent || arguments.tour => {
            Project::open(SAMPLE_PROJECT.as_ref(), false)?
        }
        (None, None) => Project::from_toolchain()?,
    };

    eprintln!("drawing the session and its right answers");
    let mut oracle = Oracle::start(&project, arguments.root.as_deref(), arguments.file.as_deref())?;
    let Arguments { seed, samples, starts, project_checks, .. } = arguments;
    if arguments.tour {
        let limits = Limits::new(Duration::from_secs(arguments.timeout.unwrap_or(30).into()));
        let door = match (arguments.mcp, arguments.cli) {
            (true, _) => tour::Door::Agent,
            (_, true) => tour::Door::CommandLine,
            _ => tour::Door::Editor,
        };
        return tour::run(OURS.as_ref(), &project, &mut oracle, door, samples, limits);
    }
    let script = if is_agent {
        Script::draw_for_agent(&mut oracle, seed, samples, project_checks)
    } else {
        Script::draw(&mut oracle, seed, samples, starts)?
    };
    let target = oracle.target.clone();
    let bare_starts = nimsuggest::time_starts(&target, arguments.starts)?;
    let limits = Limits::new(match arguments.timeout {
        Some(seconds) => Duration::from_secs(seconds.into()),
        None => (3 * bare_starts[0]).max(Duration::from_secs(10)),
    });

    let mut columns = Vec::new();
    for entrant in &entrants {
        eprintln!("replaying against {}", entrant.name());
        let run = replay::run(entrant, &target, &script, limits);
        let column = judge::mark(entrant.name(), run, &mut oracle);
        if arguments.verbose {
            report::print_samples(&column);
        }
        columns.push(column);
    }
    let bare_start = judge::percentile(bare_starts, 50).context("no start was timed")?;
    report::print(&target, arguments.seed, bare_start, &columns);
    if !is_agent {
        targets::print(&columns, bare_start);
    }
    if let Some(file) = &arguments.chart {
        std::fs::write(file, chart::draw(&report::title(&target), &columns))
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    Ok(())
}

/// Ours comes first: the ratios are to it.
fn entrants(arguments: &Arguments) -> anyhow::Result<Vec<Entrant>> {
    let entrant = |name, program| {
        if arguments.mcp {
            Entrant::Agent { name, program }
        } else if arguments.cli {
            Entrant::CommandLine { name, program }
        } else {
            Entrant::Server { name, program }
        }
    };
    let mut entrants = vec![entrant("ours".into(), OURS.into())];
    for server in &arguments.servers {
        let program =
            which::which(server).with_context(|| format!("cannot run {}", server.display()))?;
        let name = program.file_name().unwrap_or_default().to_string_lossy().into_owned();
        entrants.push(entrant(name, std::path::absolute(program)?));
    }
    if arguments.mcp || arguments.cli {
        entrants.push(Entrant::NimCheck);
    } else if arguments.nimsuggest || arguments.servers.is_empty() {
        entrants.push(Entrant::Nimsuggest);
    }
    Ok(entrants)
}
