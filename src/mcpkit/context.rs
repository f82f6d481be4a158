//! What a handler knows of the call that it serves.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Failure;

/// After this many reports of one call, they come no closer together than the interval.
const UNLIMITED_REPORTS: usize = 20;
const REPORT_INTERVAL: Duration = Duration::from_millis(50);

/// The connection's state, and the call's cancellation and progress.
pub struct Context<S = ()> {
    state: Arc<S>,
    cancellation: Arc<Cancellation>,
    /// Absent unless the client asked for progress.
    reporter: Option<Reporter>,
    reported: Mutex<Reported>,
}

struct Reported {
    count: usize,
    progress: f64,
    at: Instant,
}

pub(super) type Reporter = Box<dyn Fn(f64, Option<f64>, &str) + Send + Sync>;

impl<S> Context<S> {
    pub(super) fn new(
        state: Arc<S>,
        cancellation: Arc<Cancellation>,
        reporter: Option<Reporter>,
    ) -> Context<S> {
        let reported = Reported { count: 0, progress: f64::NEG_INFINITY, at: Instant::now() };
        Context { state, cancellation, reporter, reported: Mutex::new(reported) }
    }

    /// What was passed to [`Server::serve`](super::Server::serve) for this connection.
    pub fn state(&self) -> &S {
        &self.state
    }

    /// Whether the client has cancelled the call or has left.
    pub fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }

    /// Fails once the call is cancelled, so that a handler can stop with `?`.
    pub fn check_cancelled(&self) -> Result<(), Failure> {
        if self.is_cancelled() { Err(Failure::new("cancelled").code("cancelled")) } else { Ok(()) }
    }

    /// Runs `interrupt` when the call is cancelled, or at once if it already is. For a handler that
    /// blocks and so cannot poll. It runs on the connection's thread: keep it to setting a flag,
    /// sending on a channel or signalling a child.
    pub fn on_cancel(&self, interrupt: impl FnOnce() + Send + 'static) {
        if let Some(interrupts) = &mut *self.cancellation.0.lock() {
            return interrupts.push(Box::new(interrupt));
        }
        interrupt();
    }

    /// Reports that `done` of `total` is done, if the client asked to hear. The protocol wants
    /// progress to rise and not to flood, so a report that does not rise is dropped, and so are
    /// most in a long burst, but never the one that reaches `total`. `message` may be empty.
    pub fn progress(&self, done: f64, total: Option<f64>, message: &str) {
        let Some(report) = &self.reporter else { return };
        let total = total.filter(|total| total.is_finite());
        let mut last = self.reported.lock();
        let bounded = total.map_or(done, |total| done.min(total));
        let is_due = last.count < UNLIMITED_REPORTS
            || last.at.elapsed() >= REPORT_INTERVAL
            || total == Some(bounded);
        if is_due && done.is_finite() && bounded > last.progress {
            *last = Reported { count: last.count + 1, progress: bounded, at: Instant::now() };
            report(bounded, total, message);
        }
    }
}

type Interrupt = Box<dyn FnOnce() + Send>;

/// Holds what to run on cancellation, and nothing once that has happened.
pub(super) struct Cancellation(Mutex<Option<Vec<Interrupt>>>);

impl Cancellation {
    pub fn new() -> Arc<Cancellation> {
        Arc::new(Cancellation(Mutex::new(Some(Vec::new()))))
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.lock().is_none()
    }

    pub fn cancel(&self) {
        let interrupts = self.0.lock().take();
        for interrupt in interrupts.into_iter().flatten() {
            _ = super::workers::catch_panic(interrupt);
        }
    }
}
