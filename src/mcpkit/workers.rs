//! Threads for handlers: as many as there are calls, up to a limit, and none when there are none.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::{io, thread};

use parking_lot::Mutex;

use crate::rpc::Error;

/// For each connection. Far more than an agent uses; in a flood, the rest wait their turn.
const MAX_THREADS: usize = 64;
/// As much as a main thread has, so that a handler can do whatever a `main` could.
const STACK_SIZE: usize = 8 << 20;

type Task = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub(super) struct Workers(Arc<Mutex<Queue>>);

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Task>,
    threads: usize,
}

impl Workers {
    /// `task` must not panic.
    pub fn run(&self, task: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let mut queue = self.0.lock();
        if queue.threads < MAX_THREADS {
            let shared = self.0.clone();
            let thread = thread::Builder::new().name("mcp worker".into()).stack_size(STACK_SIZE);
            thread.spawn(move || {
                while let Some(task) = next_or_retire(&shared) {
                    task();
                }
            })?;
            queue.threads += 1;
        }
        queue.waiting.push_back(Box::new(task));
        Ok(())
    }
}

fn next_or_retire(queue: &Mutex<Queue>) -> Option<Task> {
    let mut queue = queue.lock();
    let task = queue.waiting.pop_front();
    if task.is_none() {
        queue.threads -= 1;
    }
    task
}

pub(super) fn catch_panic<T>(run: impl FnOnce() -> T) -> Result<T, Error> {
    panic::catch_unwind(AssertUnwindSafe(run)).map_err(|payload| {
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let message = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Error::internal(format!("the server panicked: {message}"))
    })
}
