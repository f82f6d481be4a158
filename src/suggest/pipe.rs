//! One running nimsuggest: a command goes in, the text of its reply comes out.

use std::collections::VecDeque;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::ChildStdin;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::bail;
use crossbeam::channel::{Receiver, Sender, at, never, select, unbounded};

use crate::process::{
    self, Cancel, Cancelled, Child, LOOK_INTERVAL, Launch, Meter, Priority, Trouble, Waker,
};

const END_OF_REPLY: &[u8] = b"!EOF!";
const MAX_REPLY_BYTES: u64 = 256 << 20;
const KEPT_STDERR_BYTES: usize = 8 << 10;
const MAX_COMPLAINT_BYTES: usize = 500;

pub struct Pipe {
    child: Child,
    stdin: ChildStdin,
    /// `None` stands for a reply that is over the limit.
    replies: Receiver<Option<String>>,
    stderr: Option<JoinHandle<Vec<u8>>>,
    waker: Option<Waker>,
    slow_reason: Option<String>,
    /// Set once the child has died or been killed.
    is_broken: bool,
}

/// When to stop waiting for a reply, and kill the child.
#[derive(Clone)]
pub struct Patience {
    pub timeout: Duration,
    pub stop: Cancel,
    pub meter: Meter,
    /// Once this is cancelled nobody wants the reply, and the shorter time-out applies.
    pub unwanted: Option<(Cancel, Duration)>,
}

/// The child is gone.
#[derive(Debug, Clone)]
pub struct Failure {
    pub kind: FailureKind,
    pub description: String,
    pub last_command: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FailureKind {
    Crashed,
    KilledFromOutside,
    TimedOut,
}

/// Why no reply came.
enum Silence {
    HungUp,
    Overdue(Duration),
    Overflow,
    Trouble(Trouble),
}

impl Pipe {
    /// Returns when the project, whose root file is called `root_name`, is compiled.
    pub fn open(
        launch: Launch,
        root_name: &str,
        priority: Priority,
        patience: &Patience,
    ) -> anyhow::Result<Pipe> {
        let (mut child, waker) =
            Child::spawn_wakeable(launch.metered(patience.meter), priority, "nimsuggest")?;
        let slow_reason = waker.as_ref().err().map(ToString::to_string);
        let waker = waker.ok();
        let (stdin, stdout, stderr) = child.take_streams()?;
        let (sender, replies) = unbounded();
        let resting = waker.clone();
        thread::Builder::new()
            .name("nimsuggest replies".into())
            .spawn(move || read_replies(stdout, &sender, resting.as_ref()))?;
        let stderr =
            thread::Builder::new().name("nimsuggest stderr".into()).spawn(|| tail(stderr))?;
        let mut pipe = Pipe {
            child,
            stdin,
            replies,
            stderr: Some(stderr),
            waker,
            slow_reason,
            is_broken: false,
        };

        // A `config.nims` can print anything, the banner included, so wait for a true answer.
        let started = Instant::now();
        let mut reply = pipe.send("project", patience)?;
        let is_root = |reply: &str| {
            let path = reply.trim_end_matches(['\r', '\n']);
            path.ends_with(root_name) && Path::new(path).is_absolute() && !path.contains('\n')
        };
        while !is_root(&reply) {
            reply = pipe.receive("project", started, patience)?;
        }
        if pipe.waker.as_ref().is_some_and(|waker| !waker.works()) {
            pipe.slow_reason = Some("the program does not sleep as nimsuggest does".to_owned());
        }
        Ok(pipe)
    }

    pub fn send(&mut self, command: &str, patience: &Patience) -> anyhow::Result<String> {
        log::debug!("nimsuggest {}: {command}", self.child.id());
        let started = Instant::now();
        if let Err(error) = self.stdin.write_all(format!("{command}\n").as_bytes()) {
            // The child is gone, and the end of its output will say how.
            log::debug!("cannot write to nimsuggest: {error}");
        }
        let reply = self.receive(command, started, patience)?;
        log::debug!(
            "nimsuggest {}: {} bytes in {:?}",
            self.child.id(),
            reply.len(),
            started.elapsed()
        );
        Ok(reply)
    }

    pub fn is_broken(&self) -> bool {
        self.is_broken
    }

    /// Why commands wait for nimsuggest's sleep to end, if they do.
    pub fn slow_reason(&self) -> Option<&str> {
        self.slow_reason.as_deref()
    }

    pub fn child(&self) -> &Child {
        &self.child
    }

    fn receive(
        &mut self,
        command: &str,
        started: Instant,
        patience: &Patience,
    ) -> anyhow::Result<String> {
        self.waker.iter().for_each(Waker::wake);
        let deadline = |timeout| started.checked_add(timeout).map_or_else(never, at);
        let (mut unwanted, mut timeout) = (never(), patience.timeout);
        if let Some((cancel, _)) = &patience.unwanted {
            unwanted = cancel.signal().clone();
        }
        let silence = loop {
            select! {
                recv(self.replies) -> reply => match reply {
                    Ok(Some(reply)) => {
                        // The reader has done this sooner, unless the reply came before the waking.
                        self.waker.iter().for_each(Waker::rest);
                        return Ok(reply);
                    }
                    Ok(None) => break Silence::Overflow,
                    Err(_) => break Silence::HungUp,
                },
                recv(unwanted) -> _ => {
                    unwanted = never();
                    timeout = patience.unwanted.as_ref().map_or(timeout, |it| it.1.min(timeout));
                },
                default(LOOK_INTERVAL) => match self.child.look() {
                    Some(trouble) => break Silence::Trouble(trouble),
                    // Stray output passes for the start of a reply, and lets the child fall asleep.
                    None => self.waker.iter().for_each(Waker::wake),
                },
                recv(deadline(timeout)) -> _ => break Silence::Overdue(timeout),
                recv(patience.stop.signal()) -> _ => {
                    self.is_broken = true;
                    bail!(Cancelled)
                },
            }
        };
        Err(self.bury(command, silence).into())
    }

    fn bury(&mut self, command: &str, silence: Silence) -> Failure {
        self.is_broken = true;
        let status = self.child.stop();
        let stderr = self.stderr.take().and_then(|reader| reader.join().ok()).unwrap_or_default();
        let stderr = String::from_utf8_lossy(&stderr);
        let complaint = stderr.lines().find(|line| line.contains("Error:"));
        let complaint = complaint.or(stderr.lines().rfind(|line| !line.trim().is_empty()));
        let complaint = complaint.map(|line| process::excerpt(line, MAX_COMPLAINT_BYTES));
        let (kind, description) = match (silence, status, complaint) {
            (Silence::Overdue(timeout), ..) => {
                (FailureKind::TimedOut, format!("gave no answer in {timeout:.1?}"))
            }
            (Silence::Overflow, ..) => {
                let limit = MAX_REPLY_BYTES >> 20;
                (FailureKind::Crashed, format!("printed more than the limit of {limit} MiB"))
            }
            (Silence::Trouble(trouble @ Trouble::Suspended), ..) => {
                (FailureKind::KilledFromOutside, trouble.to_string())
            }
            (Silence::Trouble(trouble), ..) => (FailureKind::Crashed, trouble.to_string()),
            (_, Ok(status), _) if process::was_killed(status) => {
                (FailureKind::KilledFromOutside, format!("was killed ({status})"))
            }
            (_, _, Some(complaint)) => (FailureKind::Crashed, format!("stopped: {complaint}")),
            (_, Ok(status), None) => (FailureKind::Crashed, format!("stopped ({status})")),
            (_, Err(error), None) => (FailureKind::Crashed, format!("was lost: {error}")),
        };
        log::warn!("nimsuggest {description}\nlast command: {command}\nstderr: {stderr}");
        Failure { kind, description, last_command: command.to_owned() }
    }
}

fn read_replies(
    stdout: impl Read,
    replies: &Sender<Option<String>>,
    waker: Option<&Waker>,
) -> io::Result<()> {
    let mut stdout = BufReader::with_capacity(64 << 10, stdout);
    let mut reply = Vec::new();
    loop {
        let start = reply.len();
        if stdout.by_ref().take(MAX_REPLY_BYTES - start as u64).read_until(b'\n', &mut reply)? == 0
        {
            if start as u64 == MAX_REPLY_BYTES {
                replies.send(None).map_err(io::Error::other)?;
            }
            return Ok(());
        }
        if let (0, Some(waker)) = (start, waker) {
            waker.rest();
        }
        if reply[start..].trim_ascii_end() == END_OF_REPLY {
            let text = String::from_utf8_lossy(&reply[..start]).into_owned();
            replies.send(Some(text)).map_err(io::Error::other)?;
            reply = Vec::new();
        }
    }
}

fn tail(mut stream: impl Read) -> Vec<u8> {
    let (mut kept, mut chunk) = (VecDeque::new(), [0; 4096]);
    while let Ok(length @ 1..) = stream.read(&mut chunk) {
        kept.extend(&chunk[..length]);
        kept.drain(..kept.len().saturating_sub(KEPT_STDERR_BYTES));
    }
    kept.into()
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "nimsuggest {}", self.description)
    }
}

impl std::error::Error for Failure {}
