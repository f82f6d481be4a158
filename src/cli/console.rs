//! Where a command's words go: results to standard output, all else to standard error.

use std::io::{self, BufWriter, IsTerminal, Write};

use anstream::Stdout;
use clap::ValueEnum;
use serde::Serialize;

const PROGRESS_WIDTH: usize = 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Human,
    Json,
    /// Annotations for GitHub Actions (check, test)
    Github,
    /// SARIF 2.1.0 (check)
    Sarif,
    /// JUnit XML (check, test)
    Junit,
}

/// Drops colours unless it writes to a terminal.
pub struct Output {
    pub format: Format,
    stream: BufWriter<Stdout>,
}

impl Output {
    pub fn new(format: Format) -> Output {
        Output { format, stream: BufWriter::new(anstream::stdout()) }
    }

    pub fn text(&mut self, text: &str) -> io::Result<()> {
        self.stream.write_all(text.as_bytes())?;
        self.stream.flush()
    }

    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.text(&(serde_json::to_string_pretty(value)? + "\n"))
    }

    /// For a command that has just these two formats.
    pub fn either(
        &mut self,
        lines: impl IntoIterator<Item = String>,
        json: impl FnOnce() -> serde_json::Value,
    ) -> io::Result<()> {
        match self.format {
            Format::Json => self.json(&json()),
            _ => self.text(&lines.into_iter().map(|line| line + "\n").collect::<String>()),
        }
    }
}

pub fn warn(text: &str) {
    drop(writeln!(io::stderr(), "{text}"));
}

/// Shows a line that the next one replaces, if standard error is a terminal. An empty one clears it.
pub fn progress(text: &str) {
    if io::stderr().is_terminal() {
        drop(write!(io::stderr().lock(), "{text:<0$.0$}\r", PROGRESS_WIDTH));
    }
}
