//! Asks git what has changed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, ensure};

use super::installed;
use crate::process::{self, Cancel, Priority};
use crate::vfs::real_path;

/// The real paths at which the working tree differs from `revision`: changed, new and deleted
/// files, and the directories of changed submodules.
pub fn changed_since(
    directory: &Path,
    revision: &str,
    timeout: Duration,
    cancel: &Cancel,
) -> anyhow::Result<Vec<PathBuf>> {
    let program = installed("git").next().context("cannot find `git` on PATH")?;
    let git = |directory: &Path, arguments: &[&str]| {
        let mut command = Command::new(&program);
        command.args(["-c", "core.fsmonitor=false"]).args(arguments).current_dir(directory);
        let output = process::run(command, Priority::Interactive, timeout, cancel)?;
        let complaint = output.stderr.lines().next().unwrap_or_default();
        ensure!(output.status.success(), "git cannot compare with {revision}: {complaint}");
        Ok(output.stdout)
    };
    let top = git(directory, &["rev-parse", "--show-toplevel"])?;
    let top = Path::new(top.trim_end_matches(['\r', '\n']));
    let diff = ["diff", "--name-only", "--no-renames", "-z", "--end-of-options", revision, "--"];
    let untracked = ["ls-files", "--others", "--exclude-standard", "-z"];
    let names = [git(top, &diff)?, git(top, &untracked)?].concat();
    Ok(names.split_terminator('\0').map(|name| real_path(&top.join(name))).collect())
}
