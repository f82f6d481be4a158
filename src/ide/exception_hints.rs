//! The calls that can raise, computed behind the editor's back.
//!
//! They take a compilation of the whole project, in a process that ends at once. So a request gets
//! the last known ones, moved along with the edits, and asks for new ones at the next pause.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Answer, Snapshot};
use crate::index::IndexedFile;
use crate::suggest::Urgency;
use crate::text::{Change, TextRange};
use crate::vfs::Source;

/// The called name, and what it can raise.
type Calls = Vec<(TextRange, String)>;

pub struct ExceptionHints {
    known: Mutex<FxHashMap<PathBuf, (Arc<Source>, Calls)>>,
    wanted: Mutex<FxHashSet<PathBuf>>,
    on_wanted: Box<dyn Fn() + Send + Sync>,
}

impl ExceptionHints {
    /// `on_wanted` should lead to [`ExceptionHints::take_wanted`] and [`ExceptionHints::update`].
    pub fn new(on_wanted: impl Fn() + Send + Sync + 'static) -> ExceptionHints {
        ExceptionHints {
            known: Mutex::default(),
            wanted: Mutex::default(),
            on_wanted: Box::new(on_wanted),
        }
    }

    pub fn take_wanted(&self) -> FxHashSet<PathBuf> {
        std::mem::take(&mut self.wanted.lock())
    }

    /// Returns whether the hints have changed.
    pub fn update(&self, snapshot: &Snapshot, source: &Arc<Source>) -> anyhow::Result<bool> {
        let reply = snapshot.compiler(source, Urgency::Background).exceptions()?;
        let file = IndexedFile::new(source);
        let calls = reply.exceptions.iter().filter(|hint| hint.is_before_call).filter_map(|hint| {
            // Generated calls borrow the position of whatever they were generated from.
            let offset = hint.point.offset(source.text());
            let name = file.occurrence_at(offset).filter(|it| it.range().start() == offset)?;
            let is_call = name.role.is_call() || name.role.is_member();
            is_call.then(|| (name.range(), hint.tooltip.clone()))
        });
        let mut calls: Calls = calls.collect();
        calls.sort_by_key(|(call, _)| call.start());
        calls.dedup_by_key(|(call, _)| *call);
        let has_changed = self.carried(source).unwrap_or_default() != calls;
        let mut known = self.known.lock();
        known.retain(|path, _| snapshot.files.overlays().by_real_path(path).is_some());
        known.insert(source.path().to_owned(), (source.clone(), calls));
        Ok(has_changed)
    }

    pub(super) fn calls(
        &self,
        snapshot: &Snapshot,
        source: &Arc<Source>,
        waits_for_first: bool,
    ) -> anyhow::Result<Calls> {
        if waits_for_first && self.carried(source).is_none() {
            Answer::or_guess(self.update(snapshot, source), || false)?;
        } else {
            self.wanted.lock().insert(source.path().to_owned());
            (self.on_wanted)();
        }
        Ok(self.carried(source).unwrap_or_default())
    }

    fn carried(&self, source: &Source) -> Option<Calls> {
        let known = self.known.lock();
        let (earlier, calls) = known.get(source.path())?;
        let change = Change::between(earlier.as_str(), source.as_str());
        Some(
            calls
                .iter()
                .filter_map(|(call, raises)| Some((change.carry(*call)?, raises.clone())))
                .collect(),
        )
    }
}
