//! Starts a program as a process tree that cannot outlive its handle, and watches its health.

use std::process::{ChildStderr, ChildStdin, ChildStdout, ExitStatus, Stdio};
use std::time::Duration;
use std::{fmt, io};

use anyhow::Context;
use sysinfo::ProcessStatus;

use super::platform::{self, Tree, Waker};
use super::pool::BUDGET_VARIABLE;
use super::{Launch, Meter, Priority};

/// How often a child that is being waited for is looked at. An idle one never is.
pub const LOOK_INTERVAL: Duration = Duration::from_millis(250);
/// A profiler stops its subject too, but only for a moment.
const MAX_STOPPED_LOOKS: u32 = 4;
/// A process that is smaller may be a launcher, whose descendants do the work.
const MIN_COMPILER_BYTES: u64 = 24 << 20;

pub struct Child {
    tree: Tree,
    meter: Option<Meter>,
    has_ended: bool,
    stopped_looks: u32,
}

/// Why a child that still exists is to be given up. Its `Display` follows the program's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trouble {
    /// By a signal, so it will never answer.
    Suspended,
    OverBudget {
        budget: u64,
    },
}

impl Child {
    /// All three standard streams are piped.
    pub fn spawn(launch: impl Into<Launch>, priority: Priority) -> anyhow::Result<Child> {
        let mut launch = launch.into();
        launch.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Child::start(launch, priority)
    }

    pub(super) fn start(launch: Launch, priority: Priority) -> anyhow::Result<Child> {
        let (command, meter) = (&launch.command, launch.meter);
        log::debug!("starting {command:?}");
        let program = command.get_program().to_owned();
        // The system's error would seem to be about the program.
        if let Some(directory) = command.get_current_dir().filter(|it| !it.is_dir()) {
            anyhow::bail!("the directory {} does not exist", directory.display());
        }
        let tree = Tree::spawn(launch, priority)
            .with_context(|| format!("cannot start {}", program.display()))?;
        Ok(Child { tree, meter, has_ended: false, stopped_looks: 0 })
    }

    /// Also gives a way to end the sleeps of `sleeper`, a program's name, or the reason why this
    /// system has none.
    pub fn spawn_wakeable(
        launch: impl Into<Launch>,
        priority: Priority,
        sleeper: &'static str,
    ) -> anyhow::Result<(Child, io::Result<Waker>)> {
        let launch = launch.into();
        platform::with_waker(sleeper, move || Child::spawn(launch, priority))
    }

    pub fn id(&self) -> u32 {
        self.tree.id()
    }

    pub fn take_streams(&mut self) -> anyhow::Result<(ChildStdin, ChildStdout, ChildStderr)> {
        self.tree.take_streams().context("the child's streams were already taken")
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.has_ended = true;
        self.tree.wait()
    }

    /// Kills the tree. A child that had already ended keeps its own status.
    pub fn stop(&mut self) -> io::Result<ExitStatus> {
        self.tree.kill();
        self.wait()
    }

    /// To be called every [`LOOK_INTERVAL`] while the child is silent. If it has ended, this also
    /// ends whatever it started, which would keep its output open.
    pub fn look(&mut self) -> Option<Trouble> {
        if self.has_ended() {
            drop(self.stop());
            return None;
        }
        let (bytes, is_stopped) = self.usage();
        self.stopped_looks = if is_stopped { self.stopped_looks + 1 } else { 0 };
        if self.stopped_looks > MAX_STOPPED_LOOKS {
            return Some(Trouble::Suspended);
        }
        self.meter?.record(bytes).err()
    }

    /// Includes that of a compiler behind a launcher.
    pub fn resident_bytes(&self) -> u64 {
        self.usage().0
    }

    pub(super) fn has_ended(&self) -> bool {
        // On Unix a child stays listed until it is waited for, unless no process can be listed.
        self.has_ended
            || platform::inspect(self.id(), |process| process.status() == ProcessStatus::Zombie)
                .unwrap_or(cfg!(windows))
    }

    /// The tree's memory, and whether any of it is stopped.
    fn usage(&self) -> (u64, bool) {
        let read = |it: &sysinfo::Process| (it.memory(), it.status() == ProcessStatus::Stop);
        let own = platform::inspect(self.id(), read).unwrap_or_default();
        if own.0 >= MIN_COMPILER_BYTES || self.meter.is_none() {
            return own;
        }
        let others = platform::inspect_descendants(self.id(), read).into_iter();
        others.fold(own, |(bytes, is_stopped), other| (bytes + other.0, is_stopped || other.1))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Err(error) = self.stop() {
            log::warn!("cannot stop process {}: {error}", self.id());
        }
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Trouble::Suspended => f.write_str("was suspended by a signal"),
            Trouble::OverBudget { budget } => write!(
                f,
                "outgrew the memory budget of {} MB, which the environment variable \
                 {BUDGET_VARIABLE} sets",
                budget >> 20
            ),
        }
    }
}

impl std::error::Error for Trouble {}
