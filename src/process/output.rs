//! Runs a program that ends by itself, for its output: whole, or line by line.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::bail;
use crossbeam::channel::{Receiver, RecvError, after, at, bounded, never, select};

use super::{Cancel, Cancelled, Child, LOOK_INTERVAL, Launch, Priority};

/// Output past this is read and dropped, so that a chatty child neither blocks nor fills memory.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
/// A longer line is passed on in pieces.
const MAX_LINE_BYTES: u64 = 1 << 20;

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

impl Transcript {
    /// The program gets no input, and is killed when this is dropped.
    pub fn start(mut command: Command, priority: Priority) -> anyhow::Result<Transcript> {
        let (reader, writer) = io::pipe()?;
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        let child = Child::start(command.into(), priority)?;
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
                // Something that it started may keep its output open.
                default(LOOK_INTERVAL) => if self.child.has_ended() {
                    return Ok(Entry::Ended(self.child.stop()?));
                },
            }
        }
    }
}

/// Runs a program to its end, with no input. It is killed at the time-out, on cancellation, or
/// with a [`super::Trouble`] as the error.
pub fn run(
    launch: impl Into<Launch>,
    priority: Priority,
    timeout: Duration,
    cancel: &Cancel,
) -> anyhow::Result<Output> {
    let launch = launch.into();
    let program = Path::new(launch.command.get_program()).display().to_string();
    let mut child = Child::spawn(launch, priority)?;
    let (_, stdout, stderr) = child.take_streams()?;
    let (stdout, stderr) = (collect(stdout)?, collect(stderr)?);
    let deadline = after(timeout);
    let mut finish = |stream: Receiver<String>| loop {
        select! {
            recv(stream) -> text => return Ok(text?),
            recv(cancel.signal()) -> _ => bail!(Cancelled),
            recv(deadline) -> _ => bail!("{program} did not finish in {timeout:?}"),
            default(LOOK_INTERVAL) => if let Some(trouble) = child.look() {
                return Err(anyhow::Error::new(trouble).context(program.clone()));
            },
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
        done.send(String::from_utf8_lossy_owned(bytes))
    })?;
    Ok(text)
}

/// The start of what a child said, short enough for a message or the log.
pub fn excerpt(said: &str, max_bytes: usize) -> String {
    let kept = &said[..said.floor_char_boundary(max_bytes)];
    if kept.len() < said.len() { format!("{kept}…") } else { kept.to_owned() }
}
