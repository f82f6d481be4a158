//! Drives nimsuggest, in the newest protocol that it has.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Command};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::Context;
use crossbeam::channel::{self, Receiver};
use nimlangserver::process::{Child, Priority, Waker};
use nimlangserver::text::{Encoding, LineCol, Text};

use crate::contestant::{Answer, Contestant, Item, NoAnswer, Place, Question};
use crate::project::Target;
use crate::usage::ProcessTree;

/// For work that is not being timed against a limit.
pub const PATIENCE: Duration = Duration::from_secs(300);

/// Nim 1.6 knows neither `--info` nor `--v4`.
static PROTOCOL: LazyLock<&str> = LazyLock::new(|| {
    let info = Command::new("nimsuggest").arg("--info:protocolVer").output();
    if info.is_ok_and(|info| info.stdout.starts_with(b"4")) { "--v4" } else { "--v3" }
});

pub struct Nimsuggest<P> {
    process: P,
    waker: Option<Waker>,
    input: ChildStdin,
    replies: Receiver<Reply>,
}

pub struct Reply {
    pub at: Instant,
    pub lines: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Row {
    pub section: String,
    pub kind: String,
    /// With the module and the enclosing routine, if any.
    pub qualified_name: String,
    pub signature: String,
    pub place: Place,
    /// In bytes.
    pub column: u32,
    pub doc: String,
}

impl Nimsuggest<ProcessTree> {
    /// As any other program would run it: each command waits for its sleep to end.
    pub fn unaided(target: &Target, deadline: Instant) -> anyhow::Result<Self> {
        let (process, output, input) = ProcessTree::spawn(&mut command(target))?;
        Nimsuggest { process, waker: None, input, replies: replies(output) }.ready(target, deadline)
    }
}

impl Nimsuggest<Child> {
    /// For questions that are not timed, of which there are thousands.
    pub fn woken(target: &Target) -> anyhow::Result<Self> {
        let (mut process, waker) =
            Child::spawn_wakeable(command(target), Priority::Interactive, "nimsuggest")?;
        let (input, output, mut complaints) = process.take_streams()?;
        thread::spawn(move || io::copy(&mut complaints, &mut io::sink()));
        Nimsuggest { process, waker: waker.ok(), input, replies: replies(output) }
            .ready(target, Instant::now() + PATIENCE)
    }
}

impl<P> Nimsuggest<P> {
    /// Returns once the project has been compiled.
    fn ready(self, target: &Target, deadline: Instant) -> anyhow::Result<Self> {
        let banner = self.replies.recv_deadline(deadline).map_err(NoAnswer::from);
        banner.with_context(|| format!("`{:?}` did not get ready", command(target)))?;
        Ok(self)
    }

    /// After an error the process is of no more use.
    pub fn ask(&mut self, command: &str, deadline: Instant) -> Result<Reply, NoAnswer> {
        // If it has exited, the missing reply says so.
        _ = self.input.write_all(format!("{command}\n").as_bytes());
        self.waker.iter().for_each(Waker::wake);
        let reply = self.replies.recv_deadline(deadline);
        self.waker.iter().for_each(Waker::rest);
        Ok(reply?)
    }
}

fn command(target: &Target) -> Command {
    let mut command = Command::new("nimsuggest");
    command.args(["--tester", *PROTOCOL]).args(&target.flags).arg(&target.root);
    command.current_dir(&target.dir);
    command
}

fn replies(output: ChildStdout) -> Receiver<Reply> {
    let (send, replies) = channel::unbounded();
    thread::spawn(move || {
        let mut lines = Vec::new();
        for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
            match String::from_utf8_lossy(&line).trim_end_matches('\r') {
                "!EOF!" => _ = send.send(Reply { at: Instant::now(), lines: lines.split_off(0) }),
                line => lines.push(line.to_owned()),
            }
        }
    });
    replies
}

/// A command's argument. `dirty` holds the unsaved text of `file`.
pub fn location(file: &Path, dirty: Option<&Path>, at: LineCol) -> String {
    let dirty = dirty.map_or_default(|dirty| format!(";\"{}\"", dirty.display()));
    format!("\"{}\"{dirty}:{}:{}", file.display(), at.line + 1, at.col)
}

pub const START: LineCol = LineCol { line: 0, col: 0 };

impl Reply {
    pub fn rows(&self) -> Vec<Row> {
        self.lines.iter().filter_map(|line| Row::parse(line)).collect()
    }
}

impl Row {
    fn parse(line: &str) -> Option<Row> {
        let columns: Vec<_> = line.split('\t').collect();
        let [section, kind, name, signature, path, line, column, doc, ..] = columns[..] else {
            return None;
        };
        Some(Row {
            section: section.into(),
            kind: kind.into(),
            qualified_name: name.into(),
            signature: signature.into(),
            place: Place { path: path.into(), line: line.parse::<u32>().ok()?.checked_sub(1)? },
            column: column.parse().ok()?,
            doc: doc.into(),
        })
    }

    pub fn name(&self) -> &str {
        self.qualified_name.rsplit('.').next().unwrap_or_default()
    }
}

/// How long nimsuggest takes to be ready, with nothing asked of it.
pub fn time_starts(target: &Target, count: usize) -> anyhow::Result<Vec<Duration>> {
    let time = |_| {
        let started = Instant::now();
        let _running = Nimsuggest::unaided(target, started + PATIENCE)?;
        Ok(started.elapsed())
    };
    (0..count).map(time).collect()
}

/// What the thinnest possible editor plug-in would get: one command for each question.
pub struct PlainNimsuggest {
    nimsuggest: Nimsuggest<ProcessTree>,
    target: Target,
    buffer: Arc<Text>,
}

impl PlainNimsuggest {
    pub fn start(target: &Target, deadline: Instant) -> anyhow::Result<PlainNimsuggest> {
        let nimsuggest = Nimsuggest::unaided(target, deadline)?;
        Ok(PlainNimsuggest { nimsuggest, target: target.clone(), buffer: target.text.clone() })
    }

    fn command(&self, question: &Question) -> io::Result<String> {
        let edited = !Arc::ptr_eq(&self.buffer, &self.target.text);
        let dirty = edited.then(|| self.nimsuggest.process.scratch.path().join("dirty.nim"));
        if let Some(dirty) = &dirty {
            fs::write(dirty, self.buffer.as_str())?;
        }
        let (verb, offset) = match *question {
            Question::WorkspaceSymbols(ref query) => return Ok(format!("globalSymbols {query:?}")),
            Question::Outline => ("outline", 0.into()),
            Question::Definition(at) | Question::Hover(at) => ("def", at),
            Question::TypeDefinition(at) => ("type", at),
            Question::References(at) => ("use", at),
            Question::Highlights(at) => ("highlight", at),
            Question::Signatures(at) => ("con", at),
            Question::Completion(at) => ("sug", at),
            Question::ErrorAbout(_) => ("chkFile", 0.into()),
            Question::ProjectErrors => ("chk", 0.into()),
        };
        let at = self.buffer.line_col(offset, Encoding::Utf8);
        Ok(format!("{verb} {}", location(&self.target.file, dirty.as_deref(), at)))
    }
}

impl Contestant for PlainNimsuggest {
    fn pid(&self) -> Option<u32> {
        Some(self.nimsuggest.process.pid())
    }

    fn edit(&mut self, text: &Arc<Text>) {
        self.buffer = text.clone();
    }

    fn ask(&mut self, question: &Question, deadline: Instant) -> Result<Answer, NoAnswer> {
        let command = self.command(question).map_err(|it| NoAnswer::Failed(it.to_string()))?;
        let reply = self.nimsuggest.ask(&command, deadline).inspect_err(|_| {
            if let Ok(fresh) = Nimsuggest::unaided(&self.target, Instant::now() + PATIENCE) {
                self.nimsuggest = fresh;
            }
        })?;
        let item = |row: Row| {
            let text = match question {
                Question::Hover(_) => format!("{}: {}", row.name(), row.signature),
                Question::ErrorAbout(_) => row.doc,
                _ => row.name().to_owned(),
            };
            Item { text, place: Some(row.place) }
        };
        Ok(Answer { at: reply.at, items: reply.rows().into_iter().map(item).collect() })
    }

    fn pause(&mut self, length: Duration) {
        thread::sleep(length);
    }
}
