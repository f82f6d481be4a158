//! Runs work that waits on child processes side by side.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use parking_lot::Mutex;

use crate::process::Pool;

/// With one thread for each child that may run. Items start in order, and the results keep it.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let results: Vec<_> = items.iter().map(|_| Mutex::new(None)).collect();
    let take = || {
        let index = next.fetch_add(1, Ordering::Relaxed);
        items.get(index).zip(results.get(index))
    };
    thread::scope(|scope| {
        for _ in 0..Pool::global().parallelism().min(items.len()) {
            scope.spawn(|| {
                while let Some((item, result)) = take() {
                    *result.lock() = Some(work(item));
                }
            });
        }
    });
    results.into_iter().filter_map(Mutex::into_inner).collect()
}
