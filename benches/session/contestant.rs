//! What the session needs from whatever it is replayed against.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nimlangserver::text::{Text, TextSize};

use crate::cli::CommandLine;
use crate::lsp::LanguageServer;
use crate::mcp::ToolServer;
use crate::nim_check::NimCheck;
use crate::nimsuggest::PlainNimsuggest;
use crate::project::Target;

/// A running server with the edited file open. Dropping it ends its processes.
pub trait Contestant {
    /// Of the process that it keeps between questions.
    fn pid(&self) -> Option<u32>;
    /// Replaces the file's text: an editor's buffer without saving it, an agent's on disk.
    fn edit(&mut self, text: &Arc<Text>);
    fn ask(&mut self, question: &Question, deadline: Instant) -> Result<Answer, NoAnswer>;
    /// False spares the pauses before a question that it is sure to refuse.
    fn offers(&self, _question: &Question) -> bool {
        true
    }
    /// Lets time pass, as an editor does: still answering the server's own requests.
    fn pause(&mut self, length: Duration);
}

/// A contestant that is yet to be started.
pub enum Entrant {
    Server { name: String, program: PathBuf },
    Agent { name: String, program: PathBuf },
    CommandLine { name: String, program: PathBuf },
    Nimsuggest,
    NimCheck,
}

impl Entrant {
    pub fn name(&self) -> &str {
        match self {
            Entrant::Server { name, .. }
            | Entrant::Agent { name, .. }
            | Entrant::CommandLine { name, .. } => name,
            Entrant::NimCheck => "nim check",
            Entrant::Nimsuggest => "nimsuggest",
        }
    }

    pub fn start(&self, target: &Target, deadline: Instant) -> anyhow::Result<Box<dyn Contestant>> {
        Ok(match self {
            Entrant::Server { program, .. } => {
                Box::new(LanguageServer::start(program, target, deadline)?)
            }
            Entrant::Agent { program, .. } => {
                Box::new(ToolServer::start(program, target, deadline)?)
            }
            Entrant::CommandLine { program, .. } => Box::new(CommandLine::new(program, target)),
            Entrant::NimCheck => Box::new(NimCheck::new(target)),
            Entrant::Nimsuggest => Box::new(PlainNimsuggest::start(target, deadline)?),
        })
    }
}

/// Offsets are into the buffer as it is when the question is asked.
#[derive(Debug, Clone)]
pub enum Question {
    Outline,
    Definition(TextSize),
    TypeDefinition(TextSize),
    Hover(TextSize),
    References(TextSize),
    Highlights(TextSize),
    /// Just after the `(` of a call.
    Signatures(TextSize),
    WorkspaceSymbols(String),
    Completion(TextSize),
    /// The errors on screen, once one of them mentions this name.
    ErrorAbout(String),
    ProjectErrors,
}

pub struct Answer {
    /// When it arrived, before any time was spent on decoding it.
    pub at: Instant,
    pub items: Vec<Item>,
}

/// A symbol, location, candidate, hover text or error.
#[derive(Debug, Default)]
pub struct Item {
    pub text: String,
    pub place: Option<Place>,
}

/// A line of a file. Columns are left out: servers differ on where a declaration begins.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub path: PathBuf,
    /// From 0.
    pub line: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path.file_name().unwrap_or_default().display(), self.line + 1)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NoAnswer {
    Unsupported,
    TimedOut,
    Failed(String),
}

impl fmt::Display for NoAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NoAnswer::Unsupported => f.write_str("not offered"),
            NoAnswer::TimedOut => f.write_str("no answer in time"),
            NoAnswer::Failed(reason) => f.write_str(reason),
        }
    }
}

impl std::error::Error for NoAnswer {}

impl From<crossbeam::channel::RecvTimeoutError> for NoAnswer {
    fn from(error: crossbeam::channel::RecvTimeoutError) -> NoAnswer {
        if error.is_timeout() { NoAnswer::TimedOut } else { NoAnswer::Failed("it exited".into()) }
    }
}
