//! A flag that tells work nobody wants its result, and that a blocked thread can wait on.

use std::fmt;
use std::sync::Arc;

use crossbeam::channel::{Receiver, Sender, bounded};
use parking_lot::Mutex;

#[derive(Clone)]
pub struct Cancel {
    open: Arc<Mutex<Option<Sender<()>>>>,
    closed: Receiver<()>,
}

/// The error of work that was given up.
#[derive(Debug, Clone, Copy)]
pub struct Cancelled;

impl Cancel {
    pub fn cancel(&self) {
        self.open.lock().take();
    }

    pub fn is_cancelled(&self) -> bool {
        self.open.lock().is_none()
    }

    pub fn check(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    /// Becomes ready in a `select!` on cancellation.
    pub fn signal(&self) -> &Receiver<()> {
        &self.closed
    }
}

impl Default for Cancel {
    fn default() -> Cancel {
        let (open, closed) = bounded(0);
        Cancel { open: Arc::new(Mutex::new(Some(open))), closed }
    }
}

impl fmt::Display for Cancelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("cancelled")
    }
}

impl std::error::Error for Cancelled {}
