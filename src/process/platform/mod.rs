//! The same few operations on each system.

mod heap;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod portable;
#[cfg(any(target_os = "macos", test))]
mod seatbelt;
#[cfg(target_os = "linux")]
mod seccomp;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use {
    self::landlock::{can_confine_writes, confine},
    linux::is_same_user,
    seccomp::{Waker, with_waker},
};

use std::thread;
use std::time::Duration;

pub use heap::{manage_heap, note_work_ended};
#[cfg(target_os = "linux")]
use linux::wait_until_gone;
#[cfg(not(target_os = "linux"))]
use portable::wait_until_gone;
#[cfg(not(target_os = "linux"))]
pub use portable::{Waker, is_same_user, with_waker};
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub use portable::{can_confine_writes, confine};
#[cfg(target_os = "macos")]
pub use seatbelt::{can_confine_writes, confine};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};
#[cfg(unix)]
pub use unix::{Tree, on_termination, owner_only, symlink, unbuffered_stdout, was_killed};
#[cfg(windows)]
pub use windows::{Tree, on_termination, owner_only, symlink, unbuffered_stdout, was_killed};

/// Calls `then` when another process has ended. One that cannot be seen now is not watched: its
/// id comes from outside our container.
pub fn when_gone(pid: u32, then: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    if !is_alive(pid) {
        log::info!("process {pid} cannot be seen from here and is not watched");
        return Ok(());
    }
    let watch = move || {
        wait_until_gone(pid);
        then();
    };
    thread::Builder::new().name("client watch".into()).spawn(watch).map(drop)
}

fn poll_until_gone(pid: u32) {
    while is_alive(pid) {
        thread::sleep(Duration::from_secs(2));
    }
}

fn is_alive(pid: u32) -> bool {
    inspect(pid, |process| process.status() != ProcessStatus::Zombie).unwrap_or(false)
}

pub fn inspect<T>(pid: u32, read: impl FnOnce(&Process) -> T) -> Option<T> {
    let pid = Pid::from_u32(pid);
    listing(ProcessesToUpdate::Some(&[pid]))?.process(pid).map(read)
}

/// Lists every process of the machine, which takes milliseconds.
pub fn inspect_descendants<T>(pid: u32, read: impl Fn(&Process) -> T) -> Vec<T> {
    let Some(system) = listing(ProcessesToUpdate::All) else { return Vec::new() };
    let mut others: Vec<&Process> = system.processes().values().collect();
    let (mut parents, mut found) = (vec![Pid::from_u32(pid)], Vec::new());
    while let Some(parent) = parents.pop() {
        for child in others.extract_if(.., |process| process.parent() == Some(parent)) {
            parents.push(child.pid());
            found.push(read(child));
        }
    }
    found
}

fn listing(processes: ProcessesToUpdate) -> Option<System> {
    let memory = ProcessRefreshKind::nothing().with_memory().without_tasks();
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(processes, false, memory);
    Some(system)
}
