//! A child process with its descendants: what they use, and their end.

use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::Context;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};
use tempfile::TempDir;

/// Ends the process and its descendants when dropped.
pub struct ProcessTree {
    child: Child,
    /// Its own temporary and cache directory, so that every start is cold and leaves nothing.
    pub scratch: TempDir,
}

impl ProcessTree {
    pub fn spawn(command: &mut Command) -> anyhow::Result<(ProcessTree, ChildStdout, ChildStdin)> {
        let scratch = tempfile::tempdir()?;
        let mut child = command
            .envs(["TMPDIR", "TEMP", "TMP", "XDG_CACHE_HOME"].map(|name| (name, scratch.path())))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let (output, input) = child.stdout.take().zip(child.stdin.take()).context("no pipes")?;
        Ok((ProcessTree { child, scratch }, output, input))
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        // The child has not been reaped, so its id is still ours.
        for process in family(&snapshot(), self.pid()) {
            process.kill();
        }
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Usage {
    /// Resident bytes.
    pub own_memory: u64,
    pub total_memory: u64,
    /// Of the processes that are alive.
    pub cpu: Duration,
    pub processes: Vec<Pid>,
}

impl Usage {
    pub fn own_megabytes(&self) -> f64 {
        self.own_memory as f64 / f64::from(1 << 20)
    }

    pub fn total_megabytes(&self) -> f64 {
        self.total_memory as f64 / f64::from(1 << 20)
    }

    pub fn of(pid: u32) -> Usage {
        let system = snapshot();
        let family = family(&system, pid);
        let mut processes: Vec<_> = family.iter().map(|process| process.pid()).collect();
        processes.sort();
        Usage {
            own_memory: family.first().map_or(0, |process| process.memory()),
            total_memory: family.iter().map(|process| process.memory()).sum(),
            cpu: Duration::from_millis(family.iter().map(|it| it.accumulated_cpu_time()).sum()),
            processes,
        }
    }
}

fn snapshot() -> System {
    let mut system = System::new().expect("this system cannot list its processes");
    let details = ProcessRefreshKind::nothing().without_tasks().with_memory().with_cpu();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
    system
}

/// The process, then its descendants.
fn family(system: &System, pid: u32) -> Vec<&Process> {
    let mut family = Vec::from_iter(system.process(Pid::from_u32(pid)));
    let mut visited = 0;
    while let Some(&parent) = family.get(visited) {
        // Windows keeps a dead parent's id, which a younger process may have been given since.
        let is_child = |it: &&Process| {
            it.parent() == Some(parent.pid()) && it.start_time() >= parent.start_time()
        };
        family.extend(system.processes().values().filter(is_child));
        visited += 1;
    }
    family
}
