//! Job objects.

use std::io;
use std::path::Path;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};

use process_wrap::std::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};

use crate::process::Priority;

/// A child in a job that the system kills when our handle to it closes.
pub struct Tree(Box<dyn ChildWrapper>);

impl Tree {
    pub fn spawn(command: Command, _priority: Priority) -> io::Result<Tree> {
        CommandWrap::from(command).wrap(JobObject).wrap(KillOnDrop).spawn().map(Tree)
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn take_streams(&mut self) -> Option<(ChildStdin, ChildStdout, ChildStderr)> {
        Some((self.0.stdin().take()?, self.0.stdout().take()?, self.0.stderr().take()?))
    }

    pub fn kill(&mut self) {
        // Fails only if the job has already ended.
        drop(self.0.start_kill());
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.wait()
    }
}

/// A killed process exits with a code like any other.
pub fn was_killed(_status: ExitStatus) -> bool {
    false
}

/// Windows ends a process without asking. Jobs end the children, and the next start sweeps.
pub fn on_termination(_then: impl FnOnce(i32) + Send + 'static) -> io::Result<()> {
    Ok(())
}

/// The temporary directory is the user's own.
pub fn owner_only<'a, 'b, 'c>(
    builder: &'a mut tempfile::Builder<'b, 'c>,
) -> &'a mut tempfile::Builder<'b, 'c> {
    builder
}

pub fn symlink_file(original: &Path, link: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_file(original, link)
}
