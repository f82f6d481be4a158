//! Drives an unaided nimsuggest, in the newest protocol that it has.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{ChildStdin, Command};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::Context;
use crossbeam::channel::{self, Receiver};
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

pub struct Nimsuggest {
    process: ProcessTree,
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

impl Nimsuggest {
    /// Returns once the project has been compiled.
    pub fn start(target: &Target, deadline: Instant) -> anyhow::Result<Nimsuggest> {
        let mut command = Command::new("nimsuggest");
        command.args(["--tester", *PROTOCOL]).args(&target.flags).arg(&target.root);
        let (process, output, input) = ProcessTree::spawn(command.current_dir(&target.dir))?;
        let (send, replies) = channel::unbounded();
        thread::spawn(move || {
            let mut lines = Vec::new();
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                match String::from_utf8_lossy(&line).trim_end_matches('\r') {
                    "!EOF!" => {
                        _ = send.send(Reply { at: Instant::now(), lines: lines.split_off(0) })
                    }
                    line => lines.push(line.to_owned()),
                }
            }
        });
        replies.recv_deadline(deadline).map_err(NoAnswer::from).with_context(|| {
            let arguments: Vec<_> = command.get_args().map(|it| it.to_string_lossy()).collect();
            format!("`nimsuggest {}` did not get ready", arguments.join(" "))
        })?;
        Ok(Nimsuggest { process, input, replies })
    }

    /// After an error the process is of no more use.
    pub fn ask(&mut self, command: &str, deadline: Instant) -> Result<Reply, NoAnswer> {
        // If it has exited, the next line says so.
        _ = self.input.write_all(format!("{command}\n").as_bytes());
        Ok(self.replies.recv_deadline(deadline)?)
    }
}

/// A command's argument. `dirty` holds the unsaved text of `file`.
pub fn location(file: &Path, dirty: Option<&Path>, at: LineCol) -> String {
    let dirty = dirty.map(|dirty| format!(";\"{}\"", dirty.display())).unwrap_or_default();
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
        let _running = Nimsuggest::start(target, started + PATIENCE)?;
        Ok(started.elapsed())
    };
    (0..count).map(time).collect()
}

/// What the thinnest possible editor plug-in would get: one command for each question.
pub struct PlainNimsuggest {
    nimsuggest: Nimsuggest,
    target: Target,
    buffer: Arc<Text>,
}

impl PlainNimsuggest {
    pub fn start(target: &Target, deadline: Instant) -> anyhow::Result<PlainNimsuggest> {
        let nimsuggest = Nimsuggest::start(target, deadline)?;
        Ok(PlainNimsuggest { nimsuggest, target: target.clone(), buffer: target.text.clone() })
    }

    fn command(&self, question: &Question) -> std::io::Result<String> {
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
            Question::Completion(at) => ("sug", at),
            Question::ErrorAbout(_) => ("chkFile", 0.into()),
            Question::ProjectErrors => ("chk", 0.into()),
        };
        let at = self.buffer.line_col(offset, Encoding::Utf8);
        Ok(format!("{verb} {}", location(&self.target.file, dirty.as_deref(), at)))
    }
}

impl Contestant for PlainNimsuggest {
    fn pid(&self) -> u32 {
        self.nimsuggest.process.pid()
    }

    fn edit(&mut self, text: &Arc<Text>) {
        self.buffer = text.clone();
    }

    fn ask(&mut self, question: &Question, deadline: Instant) -> Result<Answer, NoAnswer> {
        let command = self.command(question).map_err(|it| NoAnswer::Failed(it.to_string()))?;
        let reply = self.nimsuggest.ask(&command, deadline).inspect_err(|_| {
            if let Ok(fresh) = Nimsuggest::start(&self.target, Instant::now() + PATIENCE) {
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
