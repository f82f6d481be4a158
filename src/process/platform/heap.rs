//! Keeps freed memory while there is work, and hands it back to the system when there is none.
//!
//! Left alone, glibc does the opposite: it unmaps each large syntax tree only to fault the next one
//! in, and keeps for good whatever each of its many arenas once held. Other allocators need no help.

use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use crossbeam::channel::{Sender, bounded};

const QUIET: Duration = Duration::from_secs(1);
/// A server with many clients is never quiet, and would stay as large as it ever was.
const MAX_BETWEEN_RELEASES: Duration = Duration::from_secs(10);

static WORK_ENDED: OnceLock<Sender<()>> = OnceLock::new();

/// To be called once, before any other thread starts.
pub fn manage_heap() {
    if !allocator::tune() {
        return;
    }
    let (sender, work_ended) = bounded(1);
    let tidy = move || {
        let mut released = Instant::now();
        while work_ended.recv().is_ok() {
            thread::sleep(QUIET);
            if work_ended.is_empty() || released.elapsed() > MAX_BETWEEN_RELEASES {
                allocator::release();
                released = Instant::now();
            }
        }
    };
    match thread::Builder::new().name("heap".into()).spawn(tidy) {
        Ok(_) => drop(WORK_ENDED.set(sender)),
        Err(error) => log::warn!("unused memory will not be released: {error}"),
    }
}

/// What a task has freed is released once no other has ended for a second or two, or else in
/// ten seconds.
pub fn note_work_ended() {
    if let Some(sender) = WORK_ENDED.get() {
        _ = sender.try_send(());
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator {
    pub fn tune() -> bool {
        // Only the first arena can be trimmed to its end. 32 MiB is the largest threshold allowed.
        let options = [
            (libc::M_ARENA_MAX, 1),
            (libc::M_MMAP_THRESHOLD, 32 << 20),
            (libc::M_TRIM_THRESHOLD, 256 << 20),
        ];
        for (option, value) in options {
            // SAFETY: takes no pointer, and refuses a value that it does not support.
            unsafe { libc::mallopt(option, value) };
        }
        true
    }

    pub fn release() {
        // SAFETY: takes no pointer, and touches only free memory, under the allocator's own lock.
        unsafe { libc::malloc_trim(0) };
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod allocator {
    pub fn tune() -> bool {
        false
    }

    pub fn release() {}
}
