//! One client's engine. It has no open documents, watches nothing and checks only when asked.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::config::Flags;
use crate::engine::{Engine, Workers, warm_up};
use crate::ide::Snapshot;
use crate::process::Cancel;

pub struct Session {
    root: PathBuf,
    engine: Engine,
    has_ended: Arc<AtomicBool>,
}

impl Session {
    pub fn new(root: PathBuf, flags: Flags) -> Session {
        Session { engine: Engine::new(vec![root.clone()], flags), root, has_ended: Arc::default() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The disk as it is now.
    pub fn snapshot(&self, cancel: Cancel) -> Snapshot {
        // Events are for editors. An agent learns the same from `nimWorkspace`.
        self.engine.events().try_iter().for_each(drop);
        self.engine.state().snapshot(cancel)
    }

    /// Starts the entry points' compilers and indexes the workspace. Does not wait for either.
    pub fn warm_up(&self) {
        warm_up(&Workers::new(2), self.snapshot(Cancel::default()), self.has_ended.clone());
    }

    pub fn end(&self) {
        self.has_ended.store(true, Ordering::Relaxed);
        self.engine.shut_down();
    }
}
