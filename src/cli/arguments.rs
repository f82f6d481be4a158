//! What the command line accepts.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::str::FromStr;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, Parser, Subcommand};
use clap_complete::Shell;

use super::check::Check;
use super::console::Format;
use super::fmt::Fmt;
use super::rename::Rename;
use super::test::Test;

const EXAMPLES: &str = "\
Examples:
  nimlangserver                          serve an editor over stdio
  nimlangserver --mcp                    serve a coding agent over stdio
  nimlangserver check                    check every entry point and test
  nimlangserver test --format junit      run the tests, with a report for CI
  nimlangserver doctor                   see why something does not work
  nimlangserver hover src/app.nim:12:7   show the type at line 12, column 7

Set RUST_LOG=nimlangserver=debug to log to stderr.";

/// A language server for Nim. Without a command, it serves an editor.
#[derive(Parser)]
#[command(name = "nimlangserver", after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub server: Server,
    #[command(flatten)]
    pub common: Common,
    /// Print the version
    #[arg(short, long)]
    version: bool,
}

#[derive(Args)]
pub struct Server {
    /// Speak the Language Server Protocol (the default)
    #[arg(long, overrides_with = "mcp")]
    lsp: bool,
    /// Speak the Model Context Protocol, for coding agents
    #[arg(long, overrides_with = "lsp")]
    pub mcp: bool,
    /// Use standard input and output (the default)
    #[arg(long, overrides_with = "socket")]
    stdio: bool,
    /// Listen on localhost, print `port=N`, and serve one client
    #[arg(long, overrides_with = "stdio")]
    pub socket: bool,
    /// The port for --socket; 0 takes any free one
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub port: u16,
    /// With --socket, stay up and serve any number of clients
    #[arg(long, requires = "socket")]
    pub serve: bool,
    /// Exit when this process ends
    #[arg(long = "clientProcessId", value_name = "PID")]
    pub client_process_id: Option<u32>,
}

#[derive(Args)]
pub struct Common {
    /// The workspace [default: the project around the working directory; for --mcp, the working
    /// directory itself]
    #[arg(long, global = true, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// Let the project's compile-time code run commands and write files, as a real build does
    #[arg(long, global = true)]
    pub trust: bool,
    /// How a command prints its result
    #[arg(long, global = true, value_enum, default_value_t = Format::Human)]
    pub format: Format,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report what `nim check` finds in every entry point and test
    Check(Check),
    /// Build and run the tests
    Test(Test),
    /// Format files with nph or nimpretty
    Fmt(Fmt),
    /// Show the signature and documentation of a name
    #[command(after_help = "Example:\n  nimlangserver hover src/app.nim:12:7")]
    Hover {
        #[arg(value_name = "FILE:LINE:COL")]
        position: Position,
    },
    /// Show where a name is defined
    #[command(after_help = "Example:\n  nimlangserver definition src/app.nim:12:7")]
    Definition {
        #[arg(value_name = "FILE:LINE:COL")]
        position: Position,
    },
    /// List every use of a name
    #[command(after_help = "Example:\n  nimlangserver references src/app.nim:12:7 --format json")]
    References {
        #[arg(value_name = "FILE:LINE:COL")]
        position: Position,
    },
    /// Rename a symbol everywhere; prints a diff unless --write
    Rename(Rename),
    /// Find declarations by name, in the workspace and then in its libraries
    #[command(after_help = "Example:\n  nimlangserver symbols Cart.lines")]
    Symbols {
        /// Letters of the name, in order; `Type.field` and `module.name` narrow the search
        query: String,
    },
    /// List what a file declares
    #[command(after_help = "Example:\n  nimlangserver outline src/app.nim")]
    Outline { file: PathBuf },
    /// Show the toolchain, roots and settings in use, and what is wrong with them
    #[command(after_help = "Example:\n  nimlangserver doctor src/app.nim")]
    Doctor {
        /// Explain the root that owns this file [default: the first root]
        file: Option<PathBuf>,
    },
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(nimlangserver completions bash)")]
    Completions { shell: Shell },
    /// Print a SKILL.md that tells a coding agent how to use the tools of --mcp
    #[command(after_help = "Example:\n  nimlangserver skill > SKILL.md")]
    Skill,
}

/// Lines and columns count from 1, and columns count characters.
#[derive(Clone)]
pub struct Position {
    pub file: PathBuf,
    pub line: u32,
    pub column: u32,
}

impl Arguments {
    /// `Err` once there is nothing more to do. Editors pass options meant for other servers, so
    /// without a command an unknown one is ignored.
    pub fn read(arguments: impl Iterator<Item = OsString>) -> Result<Arguments, ExitCode> {
        let mut arguments: Vec<_> = arguments.collect();
        let has_command =
            arguments.iter().skip(1).any(|it| it.to_str().is_some_and(Command::has_subcommand));
        loop {
            let error = match Arguments::try_parse_from(&arguments) {
                // Plug-ins parse this, and take nothing but the number.
                Ok(parsed) if parsed.version => {
                    println!(env!("CARGO_PKG_VERSION"));
                    return Err(ExitCode::SUCCESS);
                }
                Ok(parsed) => return Ok(parsed),
                Err(error) => error,
            };
            match unknown_option(&error, &arguments).filter(|_| !has_command) {
                Some(index) => {
                    let ignored = arguments.remove(index);
                    log::warn!("ignoring {}", ignored.display());
                }
                None => {
                    drop(error.print());
                    let code = if has_command { 2 } else { 1 };
                    return Err(ExitCode::from(if error.use_stderr() { code } else { 0 }));
                }
            }
        }
    }
}

fn unknown_option(error: &clap::Error, arguments: &[OsString]) -> Option<usize> {
    let ContextValue::String(name) = error.get(ContextKind::InvalidArg)? else { return None };
    let is_it = |argument: &OsString| {
        let rest = argument.to_str().and_then(|argument| argument.strip_prefix(name.as_str()));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('=') || !name.starts_with("--"))
    };
    let is_unknown = error.kind() == ErrorKind::UnknownArgument && name.starts_with('-');
    arguments.iter().position(is_it).filter(|_| is_unknown)
}

impl Command {
    pub fn first_path(&self) -> Option<&Path> {
        match self {
            Command::Check(Check { paths, .. })
            | Command::Fmt(Fmt { paths, .. })
            | Command::Test(Test { entry: paths, .. }) => paths.first().map(PathBuf::as_path),
            Command::Outline { file } => Some(file),
            Command::Doctor { file } => file.as_deref(),
            Command::Hover { position }
            | Command::Definition { position }
            | Command::References { position }
            | Command::Rename(Rename { position, .. }) => Some(&position.file),
            Command::Symbols { .. } | Command::Completions { .. } | Command::Skill => None,
        }
    }

    pub fn formats(&self) -> &'static [Format] {
        use Format::*;
        match self {
            Command::Check(_) => &[Human, Json, Github, Sarif, Junit],
            Command::Test(_) => &[Human, Json, Github, Junit],
            _ => &[Human, Json],
        }
    }
}

impl FromStr for Position {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Position, &'static str> {
        let parse = || {
            let mut parts = text.rsplitn(3, ':');
            let mut number = || parts.next()?.parse().ok().filter(|&number: &u32| number > 0);
            let (column, line) = (number()?, number()?);
            Some(Position { file: parts.next()?.into(), line, column })
        };
        parse().ok_or("expected FILE:LINE:COL, with both numbers counting from 1")
    }
}
