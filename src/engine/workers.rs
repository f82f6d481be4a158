//! Threads that come when there is work and go when there is none.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::process;

const LINGER: Duration = Duration::from_secs(30);
/// Room for recursion over the deepest syntax that the parser accepts. Only used pages count.
const STACK_BYTES: usize = 16 << 20;

pub struct Workers(Arc<Shared>);

struct Shared {
    limit: usize,
    queue: Mutex<Queue>,
    has_work: Condvar,
}

#[derive(Default)]
struct Queue {
    tasks: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
    idle: usize,
}

impl Workers {
    /// Tasks beyond `limit` wait their turn.
    pub fn new(limit: usize) -> Workers {
        Workers(Arc::new(Shared { limit, queue: Mutex::default(), has_work: Condvar::new() }))
    }

    /// Passes the outcome of `task` to `done`. A panic is an error like any other.
    pub fn spawn<T>(
        &self,
        task: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
        done: impl FnOnce(anyhow::Result<T>) + Send + 'static,
    ) {
        let mut queue = self.0.queue.lock();
        queue.tasks.push_back(Box::new(|| done(process::guarded(task))));
        if queue.tasks.len() > queue.idle && queue.threads < self.0.limit {
            let shared = self.0.clone();
            let builder = thread::Builder::new().name("worker".into()).stack_size(STACK_BYTES);
            match builder.spawn(move || shared.work()) {
                Ok(_) => queue.threads += 1,
                Err(error) => log::error!("cannot start a worker: {error}"),
            }
        }
        drop(queue);
        self.0.has_work.notify_one();
    }
}

impl Shared {
    fn work(&self) {
        let mut queue = self.queue.lock();
        loop {
            if let Some(task) = queue.tasks.pop_front() {
                drop(queue);
                task();
                process::note_work_ended();
                queue = self.queue.lock();
                continue;
            }
            queue.idle += 1;
            let waited = self.has_work.wait_for(&mut queue, LINGER);
            queue.idle -= 1;
            if waited.timed_out() && queue.tasks.is_empty() {
                queue.threads -= 1;
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_that_tasks_error_and_the_thread_goes_on() {
        let workers = Workers::new(1);
        let (done, outcomes) = crossbeam::channel::unbounded();
        for divisor in [0, 2] {
            let done = done.clone();
            workers.spawn(move || Ok(4 / divisor), move |outcome| done.send(outcome).unwrap());
        }
        assert!(outcomes.recv().unwrap().unwrap_err().to_string().contains("divide by zero"));
        assert_eq!(outcomes.recv().unwrap().unwrap(), 2);
    }
}
