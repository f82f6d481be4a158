//! Runs nimble in a package, which runs the package's own code.

use std::env;
use std::path::Path;
use std::process::{Command, ExitStatus};

use anyhow::Context;

use crate::process::{Cancel, Entry, Priority, Transcript};
use crate::project::Toolchain;

/// There is no time limit: a task may be a server. Only `cancel` ends one early.
pub fn run_nimble(
    toolchain: &Toolchain,
    directory: &Path,
    arguments: &[String],
    cancel: &Cancel,
    mut on_line: impl FnMut(String),
) -> anyhow::Result<ExitStatus> {
    let nimble = toolchain.nimble.as_ref().with_context(|| {
        format!("cannot find `nimble` beside {} or on PATH", toolchain.nim.display())
    })?;
    let mut command = Command::new(nimble);
    command.args(arguments).current_dir(directory);
    // An editor started from a desktop may lack the compiler's directory, where nimble looks.
    let path = env::var_os("PATH").unwrap_or_default();
    let directories = env::split_paths(&path).chain(toolchain.nim.parent().map(Path::to_owned));
    command.envs(env::join_paths(directories).map(|path| ("PATH", path)));
    let mut transcript = Transcript::start(command, Priority::Interactive)?;
    loop {
        match transcript.next(None, cancel)? {
            Entry::Line(line) => on_line(anstream::adapter::strip_str(&line).to_string()),
            Entry::Ended(status) => return Ok(status),
            Entry::Overdue => {}
        }
    }
}
