//! A long session under abuse, after which nothing may be lost, stale, grown or left behind.
//!
//! One server on a socket has a careless typist in the Nim compiler's sources, and a crowd of other
//! clients that come and go. In the first half, one of its children is killed every few seconds.

#[path = "../../tests/lsp/editor.rs"]
mod editor;
#[path = "../../tests/support/mod.rs"]
mod support;
#[path = "../../tests/lsp/wire.rs"]
mod wire;

mod client;
mod monitor;
mod typist;
mod visitor;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{fs, thread};

use clap::Parser;

use crate::client::Tally;
use crate::monitor::Monitor;
use crate::support::{Listening, Project, Random, descendants, is_alive, tool};
use crate::typist::Typist;

#[derive(Parser)]
struct Arguments {
    /// A directory that holds the compiler's sources as `compiler/`. It is copied, not changed.
    /// By default, that of the Nim on PATH.
    #[arg(long)]
    sources: Option<PathBuf>,
    #[arg(long, default_value_t = 30)]
    minutes: u64,
    /// How many are connected at once, the typist included.
    #[arg(long, default_value_t = 32)]
    clients: u64,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

/// What must hold, and whether all of it has so far.
pub struct Verdict(bool);

fn main() -> ExitCode {
    let Arguments { sources, minutes, clients, seed, .. } = Arguments::parse();
    let project = copy_of(&sources.unwrap_or_else(installed_sources));
    let log = fs::File::create(project.beside("log")).unwrap();
    let mut listening =
        Listening::start(project.command().arg("--serve").env("RUST_LOG", "warn").stderr(log));
    let (port, pid) = (listening.port, listening.server.id());

    let mut typist = Typist::new(&project, port, Random(seed));
    let before = typist.probe();
    let length = Duration::from_secs(minutes * 60);
    let end = Instant::now() + length;
    println!("{minutes} minutes, {clients} clients, seed {seed}");
    let (mut monitor, mut crowd) = (Monitor::new(pid, Random(seed)), Tally::default());
    thread::scope(|scope| {
        let visit = |number| scope.spawn(move || visitor::visit(port, Random(seed + number), end));
        let visitors: Vec<_> = (1..clients).map(visit).collect();
        scope.spawn(|| monitor.run(length));
        typist.type_until(end);
        visitors.into_iter().for_each(|visitor| crowd.add(visitor.join().unwrap()));
    });
    let after = typist.probe();

    let mut verdict = Verdict(true);
    typist.leave().report("typist", &mut verdict);
    crowd.report("others", &mut verdict);
    let same = before.iter().zip(&after).filter(|(before, after)| before == after).count();
    let claim = format!("{same} of {} answers are as before the typing", before.len());
    verdict.judge(same == before.len() && same > 0, claim);
    monitor.report(&mut verdict);
    verdict.judge(soon(|| descendants(pid).is_empty()), "no child is left when the clients are");
    stop(&mut listening);
    verdict.judge(soon(|| !monitor.children.iter().any(|&it| is_alive(it))), "no orphan is left");
    let files = project.beside("temp").read_dir().unwrap().count();
    verdict.judge(files == 0 || cfg!(windows), format!("{files} temporary files are left"));
    let log = String::from_utf8_lossy_owned(fs::read(project.beside("log")).unwrap());
    let panics: Vec<_> = log.lines().filter(|line| line.contains("panicked at")).collect();
    verdict.judge(panics.is_empty(), format!("panics: {panics:?}"));
    if verdict.0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

impl Verdict {
    pub fn judge(&mut self, holds: bool, claim: impl std::fmt::Display) {
        println!("{} {claim}", if holds { "ok    " } else { "FAILED" });
        self.0 &= holds;
    }
}

fn installed_sources() -> PathBuf {
    let nim = tool("nim");
    let prefixes = nim.ancestors().take(3).flat_map(|it| [it.to_owned(), it.join("nim")]);
    let found = prefixes.into_iter().find(|it| it.join("compiler/nim.nim").is_file());
    found.expect("this Nim comes without the compiler's sources: pass --sources")
}

fn copy_of(sources: &Path) -> Project {
    let project =
        Project::new("#- nimlangserver.json\n{\"roots\": [{\"file\": \"compiler/nim.nim\"}]}");
    for part in ["compiler", "dist/checksums/src"] {
        let entries = ignore::WalkBuilder::new(sources.join(part)).standard_filters(false).build();
        for path in entries.flatten().map(ignore::DirEntry::into_path) {
            if let Ok(text) = fs::read_to_string(&path) {
                project.write(path.strip_prefix(sources).unwrap().to_str().unwrap(), &text);
            }
        }
    }
    project
}

fn stop(listening: &mut Listening) {
    #[cfg(unix)]
    support::signal(listening.server.id(), "TERM");
    #[cfg(not(unix))]
    listening.server.kill().unwrap();
    listening.server.wait().unwrap();
}

/// Whether `holds` within five seconds.
fn soon(holds: impl Fn() -> bool) -> bool {
    (0..50).any(|_| {
        thread::sleep(Duration::from_millis(100));
        holds()
    })
}
