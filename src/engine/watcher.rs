//! Says when diagnostics may have gone out of date. Answers to requests never rely on it.

use std::path::{Path, PathBuf};

use notify::{Config, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use rustc_hash::FxHashSet;

/// Watches are a resource that the user's other programs need too.
const MAX_DIRECTORIES: usize = 4096;
const EXTENSIONS: [&str; 10] =
    ["nim", "nims", "nimble", "nimf", "inc", "cfg", "nimcfg", "paths", "lock", "develop"];

pub struct Watcher {
    inner: Option<RecommendedWatcher>,
    watched: FxHashSet<PathBuf>,
}

impl Watcher {
    pub fn new(on_change: impl Fn() + Send + 'static) -> Watcher {
        let handler = move |event: notify::Result<notify::Event>| {
            if event.as_ref().map_or(true, matters) {
                on_change();
            }
        };
        let inner = RecommendedWatcher::new(
            handler,
            Config::default().with_event_kinds(EventKindMask::CORE),
        );
        let inner = inner.inspect_err(|error| log::warn!("cannot watch files: {error}")).ok();
        Watcher { inner, watched: FxHashSet::default() }
    }

    /// Watches just these, the first ones if there are too many. False if any goes unwatched.
    pub fn watch<'a>(&mut self, directories: impl Iterator<Item = &'a Path>) -> bool {
        let Some(inner) = &mut self.inner else { return false };
        let (mut wanted, mut is_whole) = (FxHashSet::default(), true);
        for directory in directories {
            if wanted.len() == MAX_DIRECTORIES {
                is_whole = false;
                break;
            }
            if wanted.contains(directory) {
                continue;
            }
            // One that has been deleted comes back as a change in the nearest one above it.
            for candidate in directory.ancestors() {
                // Also when it is watched already: it may have been deleted and made again.
                match inner.watch(candidate, RecursiveMode::NonRecursive) {
                    Ok(()) => drop(wanted.insert(candidate.to_owned())),
                    Err(_) if !candidate.exists() => continue,
                    Err(_) => is_whole = false,
                }
                break;
            }
        }
        for directory in self.watched.difference(&wanted) {
            drop(inner.unwatch(directory));
        }
        self.watched = wanted;
        is_whole
    }
}

fn matters(event: &notify::Event) -> bool {
    let is_read = |path: &PathBuf| match path.extension() {
        Some(extension) => {
            EXTENSIONS.iter().any(|known| extension == *known)
                || path.ends_with(crate::config::CHECKED_IN_FILE)
                || path.is_dir()
        }
        // A directory or an ignore file, unless it is a program or a log being written.
        None => !matches!(event.kind, EventKind::Modify(notify::event::ModifyKind::Data(_))),
    };
    event.need_rescan() || event.paths.iter().any(is_read)
}
