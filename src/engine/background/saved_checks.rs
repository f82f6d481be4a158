//! The queue of roots that are checked as they are on disk: the tests and other programs that a
//! saved file is part of. Typing neither starts nor stops these checks.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::process::{Cancel, Pool};
use crate::project::{Root, RootId};

/// A change to the standard library reaches thousands of tests in Nim's own repository.
pub const MAX_ROOTS: usize = 200;

#[derive(Default)]
pub struct SavedChecks {
    /// Every root that has been queued, and has not gone since.
    held: FxHashSet<RootId>,
    queue: VecDeque<Arc<Root>>,
    running: FxHashMap<RootId, Cancel>,
}

impl SavedChecks {
    pub fn held(&self) -> FxHashSet<RootId> {
        self.held.clone()
    }

    pub fn is_idle(&self) -> bool {
        self.queue.is_empty() && self.running.is_empty()
    }

    /// Ends any check of an earlier state of `root`. False if there is no room for it.
    pub fn enqueue(&mut self, root: Arc<Root>, is_urgent: bool) -> bool {
        self.forget(&root.id());
        if self.held.len() >= MAX_ROOTS {
            return false;
        }
        self.held.insert(root.id());
        if is_urgent {
            self.queue.push_front(root)
        } else {
            self.queue.push_back(root)
        }
        true
    }

    pub fn forget(&mut self, root: &RootId) {
        if self.held.remove(root) {
            self.queue.retain(|queued| queued.id() != *root);
            self.running.remove(root).inspect(|cancel| cancel.cancel());
        }
    }

    /// The next root to check, if that leaves a core for the file being edited.
    pub fn start(&mut self) -> Option<(Arc<Root>, Cancel)> {
        let has_room = self.running.len() < Pool::global().parallelism().saturating_sub(1).max(1);
        let root = self.queue.pop_front_if(|_| has_room)?;
        let cancel = Cancel::default();
        self.running.insert(root.id(), cancel.clone());
        Some((root, cancel))
    }

    pub fn finish(&mut self, root: &RootId) {
        self.running.remove(root);
    }
}

impl Drop for SavedChecks {
    fn drop(&mut self) {
        self.running.values().for_each(Cancel::cancel);
    }
}
