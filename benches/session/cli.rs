//! A script that runs one command for each question, so that every answer is from a cold start.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use nimlangserver::process::{self, Cancel, Priority};
use nimlangserver::text::{Encoding, Text, TextSize};
use serde_json::Value;

use crate::client::list;
use crate::contestant::{Answer, Contestant, Item, NoAnswer, Place, Question};
use crate::project::{SavedFile, Target};

pub struct CommandLine {
    program: PathBuf,
    dir: PathBuf,
    file: SavedFile,
}

impl CommandLine {
    pub fn new(program: &Path, target: &Target) -> CommandLine {
        let (program, dir) = (program.to_owned(), target.dir.clone());
        CommandLine { program, dir, file: SavedFile::new(target) }
    }

    /// When it ended, and what it printed.
    pub fn run(&self, arguments: &[&str], limit: Duration) -> Result<(Instant, Value), NoAnswer> {
        let mut command = Command::new(&self.program);
        command.args(arguments).args(["--format", "json"]).current_dir(&self.dir);
        let output = process::run(command, Priority::Interactive, limit, &Cancel::default());
        let (at, output) = (Instant::now(), output.map_err(|_| NoAnswer::TimedOut)?);
        Ok((at, serde_json::from_str(&output.stdout).map_err(|_| NoAnswer::Failed(output.stderr))?))
    }

    pub fn position(&self, offset: TextSize) -> String {
        let at = self.file.original.line_col(offset, Encoding::Utf32);
        format!("{}:{}:{}", self.file.path.display(), at.line + 1, at.col + 1)
    }

    fn arguments(&self, question: &Question) -> Option<[String; 2]> {
        let file = self.file.path.display().to_string();
        let (verb, subject) = match *question {
            Question::Outline => ("outline", file),
            Question::Definition(at) => ("definition", self.position(at)),
            Question::Hover(at) => ("hover", self.position(at)),
            Question::References(at) => ("references", self.position(at)),
            Question::WorkspaceSymbols(ref query) => ("symbols", query.clone()),
            Question::ErrorAbout(_) => ("check", file),
            Question::ProjectErrors => ("check", ".".into()),
            _ => return None,
        };
        Some([verb.into(), subject])
    }

    fn item(&self, row: &Value) -> Item {
        let text = ["message", "name", "signature"].iter().find_map(|key| row[key].as_str());
        let place = row["path"].as_str().zip(row["line"].as_u64()).map(|(path, line)| Place {
            path: self.dir.join(path),
            line: line.saturating_sub(1) as u32,
        });
        Item { text: text.unwrap_or_default().to_owned(), place }
    }
}

impl Contestant for CommandLine {
    fn pid(&self) -> Option<u32> {
        None
    }

    fn edit(&mut self, text: &Arc<Text>) {
        self.file.save(text);
    }

    fn ask(&mut self, question: &Question, deadline: Instant) -> Result<Answer, NoAnswer> {
        let [verb, subject] = self.arguments(question).ok_or(NoAnswer::Unsupported)?;
        let limit = deadline.saturating_duration_since(Instant::now());
        let (at, printed) = self.run(&[&verb, &subject], limit)?;
        let rows = [&printed, &printed["results"], &printed["diagnostics"]].map(list).into_iter();
        Ok(Answer { at, items: rows.flatten().map(|row| self.item(row)).collect() })
    }

    fn offers(&self, question: &Question) -> bool {
        self.arguments(question).is_some()
    }

    fn pause(&mut self, length: Duration) {
        thread::sleep(length);
    }
}
