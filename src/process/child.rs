//! Starts a program as a process tree that cannot outlive its handle.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use crossbeam::channel::{Receiver, RecvError, after, at, bounded, never, select};
use sysinfo::ProcessStatus;

use super::platform::{self, Tree, Waker};
use super::{Cancel, Cancelled};

/// Output past this is read and dropped, so that a chatty child neither blocks nor fills memory.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
/// A longer line is passed on in pieces.
const MAX_LINE_BYTES: u64 = 1 << 20;
/// How soon a program's end is noticed while something that it started keeps its output open.
const STRAGGLER_PATIENCE: Duration = Duration::from_millis(250);

pub struct Child {
    tree: Tree,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    /// Someone is waiting.
    Interactive,
    Background,
}

pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// A running program's two output streams, line by line and in the order that it wrote them.
pub struct Transcript {
    child: Child,
    lines: Receiver<String>,
}

pub enum Entry {
    Line(String),
    Ended(ExitStatus),
    /// The deadline has passed, and the program still runs.
    Overdue,
}

impl Child {
    /// All three standard streams are piped.
    pub fn spawn(mut command: Command, priority: Priority) -> anyhow::Result<Child> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Child::start(command, priority)
    }

    fn start(command: Command, priority: Priority) -> anyhow::Result<Child> {
        log::debug!("starting {command:?}");
        let program = command.get_program().to_owned();
        let tree = Tree::spawn(command, priority);
        Ok(Child { tree: tree.with_context(|| format!("cannot start {}", program.display()))? })
    }

    /// Also gives a way to end the sleeps of `sleeper`, a program's name, or the reason why this
    /// system has none.
    pub fn spawn_wakeable(
        command: Command,
        priority: Priority,
        sleeper: &'static str,
    ) -> anyhow::Result<(Child, io::Result<Waker>)> {
        platform::with_waker(sleeper, move || Child::spawn(command, priority))
    }

    pub fn id(&self) -> u32 {
        self.tree.id()
    }

    pub fn take_streams(&mut self) -> anyhow::Result<(ChildStdin, ChildStdout, ChildStderr)> {
        self.tree.take_streams().context("the child's streams were already taken")
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.tree.wait()
    }

    /// Kills the tree. A child that had already ended keeps its own status.
    pub fn stop(&mut self) -> io::Result<ExitStatus> {
        self.tree.kill();
        self.tree.wait()
    }

    pub fn resident_bytes(&self) -> u64 {
        platform::inspect(self.id(), |process| process.memory()).unwrap_or(0)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Err(error) = self.stop() {
            log::warn!("cannot stop process {}: {error}", self.id());
        }
    }
}

impl Transcript {
    /// The program gets no input, and is killed when this is dropped.
    pub fn start(mut command: Command, priority: Priority) -> anyhow::Result<Transcript> {
        let (reader, writer) = io::pipe()?;
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        let child = Child::start(command, priority)?;
        let (sender, lines) = bounded(64);
        let mut reader = BufReader::new(reader);
        thread::Builder::new().name("child output".into()).spawn(move || {
            let mut bytes = Vec::new();
            while let Ok(1..) = reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes) {
                let line = String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']).into();
                if sender.send(line).is_err() {
                    break;
                }
                bytes.clear();
            }
        })?;
        Ok(Transcript { child, lines })
    }

    pub fn next(&mut self, deadline: Option<Instant>, cancel: &Cancel) -> anyhow::Result<Entry> {
        let overdue = deadline.map_or_else(never, at);
        loop {
            select! {
                recv(self.lines) -> line => return Ok(match line {
                    Ok(line) => Entry::Line(line),
                    Err(RecvError) => Entry::Ended(self.child.wait()?),
                }),
                recv(cancel.signal()) -> _ => bail!(Cancelled),
                recv(overdue) -> _ => return Ok(Entry::Overdue),
                default(STRAGGLER_PATIENCE) => if self.has_ended() {
                    return Ok(Entry::Ended(self.child.stop()?));
                },
            }
        }
    }

    fn has_ended(&self) -> bool {
        let status = platform::inspect(self.child.id(), |process| process.status());
        // On Unix a child stays listed until it is waited for, unless no process can be listed.
        status.map_or(cfg!(windows), |status| status == ProcessStatus::Zombie)
    }
}

/// Runs `command` to its end, with no input. It is killed at the time-out or on cancellation.
pub fn run(
    command: Command,
    priority: Priority,
    timeout: Duration,
    cancel: &Cancel,
) -> anyhow::Result<Output> {
    let program = command.get_program().to_owned();
    let mut child = Child::spawn(command, priority)?;
    let (_, stdout, stderr) = child.take_streams()?;
    let (stdout, stderr) = (collect(stdout)?, collect(stderr)?);
    let deadline = after(timeout);
    let finish = |stream: Receiver<String>| {
        select! {
            recv(stream) -> text => Ok(text?),
            recv(cancel.signal()) -> _ => bail!(Cancelled),
            recv(deadline) -> _ => bail!("{} did not finish in {timeout:?}", program.display()),
        }
    };
    let (stdout, stderr) = (finish(stdout)?, finish(stderr)?);
    Ok(Output { status: child.wait()?, stdout, stderr })
}

fn collect(mut stream: impl Read + Send + 'static) -> io::Result<Receiver<String>> {
    let (done, text) = bounded(1);
    thread::Builder::new().name("child output".into()).spawn(move || {
        let mut bytes = Vec::new();
        let kept = stream.by_ref().take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes);
        if let Err(error) = kept.and_then(|_| io::copy(&mut stream, &mut io::sink())) {
            log::warn!("cannot read a child's output: {error}");
        }
        done.send(String::from_utf8_lossy(&bytes).into_owned())
    })?;
    Ok(text)
}
