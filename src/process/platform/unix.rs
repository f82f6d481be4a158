//! Process groups and signals.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, ExitStatus};
use std::{io, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

#[cfg(target_os = "linux")]
use super::linux::Lifeline;
use crate::process::{Launch, Priority};

/// A child that leads its own process group.
pub struct Tree {
    leader: Child,
    /// Once the leader is reaped its id may be another process's.
    reaped: bool,
    _lifeline: Lifeline,
}

impl Tree {
    pub fn spawn(Launch { mut command, .. }: Launch, priority: Priority) -> io::Result<Tree> {
        command.process_group(0);
        if priority == Priority::Background {
            // SAFETY: the closure makes one system call and allocates nothing.
            unsafe {
                command.pre_exec(|| {
                    libc::nice(5);
                    Ok(())
                })
            };
        }
        let (leader, lifeline) = Lifeline::spawn(command)?;
        Ok(Tree { leader, reaped: false, _lifeline: lifeline })
    }

    pub fn id(&self) -> u32 {
        self.leader.id()
    }

    pub fn take_streams(&mut self) -> Option<(ChildStdin, ChildStdout, ChildStderr)> {
        let child = &mut self.leader;
        Some((child.stdin.take()?, child.stdout.take()?, child.stderr.take()?))
    }

    pub fn kill(&mut self) {
        if !self.reaped {
            // SAFETY: takes no pointer; the group is ours while its leader is unreaped.
            unsafe { libc::killpg(self.id() as libc::pid_t, libc::SIGKILL) };
        }
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.reaped = true;
        self.leader.wait()
    }
}

/// Where the kernel cannot kill a group when we die, a member of the group waits for a pipe from
/// us to close, and then does.
#[cfg(not(target_os = "linux"))]
struct Lifeline(Child);

#[cfg(not(target_os = "linux"))]
impl Lifeline {
    fn spawn(mut command: std::process::Command) -> io::Result<(Child, Lifeline)> {
        use std::process::{Command, Stdio};
        let mut leader = command.spawn()?;
        let watcher = Command::new("/bin/sh")
            .args(["-c", "read -r line; kill -s KILL 0"])
            .process_group(leader.id() as i32)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn();
        match watcher {
            Ok(watcher) => Ok((leader, Lifeline(watcher))),
            Err(error) => leader.kill().and(leader.wait()).and(Err(error)),
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Drop for Lifeline {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        drop(self.0.wait());
    }
}

/// Whether something outside the process ended it, rather than a fault of its own.
pub fn was_killed(status: ExitStatus) -> bool {
    // A shell passes on its child's signal as an exit code.
    let signal = status.signal().or(status.code().map(|code| code - 128));
    matches!(signal, Some(libc::SIGKILL | libc::SIGTERM))
}

/// Calls `then` with the signal's number when this process is asked to end.
pub fn on_termination(then: impl FnOnce(i32) + Send + 'static) -> io::Result<()> {
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    let wait = move || signals.forever().next().map(then);
    thread::Builder::new().name("signals".into()).spawn(wait).map(drop)
}

pub fn owner_only<'a, 'b, 'c>(
    builder: &'a mut tempfile::Builder<'b, 'c>,
) -> &'a mut tempfile::Builder<'b, 'c> {
    builder.permissions(Permissions::from_mode(0o700))
}

pub fn symlink(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

/// `io::stdout` writes at every line end, which would wake the reader twice for one message.
pub fn unbuffered_stdout() -> io::Result<std::fs::File> {
    Ok(std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?.into())
}
