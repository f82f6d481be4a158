//! The log on standard error, and panics, which go to it with their backtrace.
//!
//! Some clients pipe standard error and never read it. So one thread writes, and when it falls too
//! far behind, records are dropped: logging blocks nobody.

use std::any::Any;
use std::backtrace::Backtrace;
use std::collections::VecDeque;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::thread;
use std::time::Duration;

use anyhow::anyhow;
use parking_lot::{Condvar, Mutex};

const MAX_UNWRITTEN_BYTES: usize = 4 << 20;
/// In its socket mode, the VS Code plug-in kills a server that has written 1 MiB to standard error.
const MAX_UNASKED_BYTES: usize = 900 << 10;
const LAST_RECORD: &[u8] = b"The log ends here. Set RUST_LOG=warn for one without a limit.\n";
const FLUSH_PATIENCE: Duration = Duration::from_millis(200);

static UNWRITTEN: Mutex<Unwritten> = Mutex::new(Unwritten { records: VecDeque::new(), bytes: 0 });
static CHANGED: Condvar = Condvar::new();

struct Unwritten {
    records: VecDeque<Vec<u8>>,
    /// Counts the record that is being written too.
    bytes: usize,
}

struct Queue;

/// Logs what `RUST_LOG` asks for, or else warnings.
pub fn start_log() {
    let mut logger =
        env_logger::Builder::from_env(env_logger::Env::default().default_filter_or("warn"));
    if thread::Builder::new().name("log".into()).spawn(write_forever).is_ok() {
        logger.target(env_logger::Target::Pipe(Box::new(Queue)));
        panic::set_hook(Box::new(|panic| {
            let name = thread::current().name().unwrap_or("unnamed").to_owned();
            let record = format!("thread '{name}' {panic}\n{}\n", Backtrace::force_capture());
            drop(Queue.write_all(record.as_bytes()));
            flush_log();
        }));
    }
    logger.init();
}

/// Runs `task`, turning a panic into an error.
pub fn guarded<T>(task: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    panic::catch_unwind(AssertUnwindSafe(task)).unwrap_or_else(|panic| {
        Err(anyhow!("a bug in nimlangserver, please report it: {}", panic_message(&*panic)))
    })
}

pub(super) fn flush_log() {
    CHANGED.wait_while_for(&mut UNWRITTEN.lock(), |it| it.bytes > 0, FLUSH_PATIENCE);
}

fn write_forever() {
    let mut allowance = std::env::var_os("RUST_LOG").map_or(MAX_UNASKED_BYTES, |_| usize::MAX);
    let mut unwritten = UNWRITTEN.lock();
    loop {
        while let Some(record) = unwritten.records.pop_front() {
            drop(unwritten);
            if allowance > 0 {
                allowance = allowance.saturating_sub(record.len());
                drop(io::stderr().write_all(if allowance > 0 { &record } else { LAST_RECORD }));
            }
            unwritten = UNWRITTEN.lock();
            unwritten.bytes -= record.len();
        }
        CHANGED.notify_all();
        CHANGED.wait(&mut unwritten);
    }
}

impl Write for Queue {
    fn write(&mut self, record: &[u8]) -> io::Result<usize> {
        let mut unwritten = UNWRITTEN.lock();
        if unwritten.bytes < MAX_UNWRITTEN_BYTES {
            unwritten.bytes += record.len();
            unwritten.records.push_back(record.to_owned());
            CHANGED.notify_all();
        }
        Ok(record.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}
