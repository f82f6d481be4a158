//! One request's view of the files, and results that know which files they came from.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Disk, Listing, Overlays, ReadError, Revision, Source};

/// Fewer files than this are not worth waking another thread for.
const MIN_SHARE: usize = 256;

/// Cheap to clone; clones share what they have seen.
#[derive(Clone)]
pub struct Files {
    view: Arc<View>,
    trace: Option<Arc<Mutex<FxHashSet<Input>>>>,
}

/// Everything that was read to compute a value, for caches that must never be stale.
pub struct Trace(Box<[Input]>);

struct View {
    number: u64,
    taken: Instant,
    disk: Arc<Disk>,
    overlays: Arc<Overlays>,
    sources: Mutex<FxHashMap<OsString, Result<Arc<Source>, ReadError>>>,
    listings: Mutex<FxHashMap<OsString, Arc<Listing>>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Input {
    File(PathBuf, Option<Revision>),
    Saved(PathBuf, Option<Revision>),
    Directory(PathBuf, Revision),
}

impl Files {
    pub fn new(disk: Arc<Disk>, overlays: Arc<Overlays>) -> Files {
        static VIEWS: AtomicU64 = AtomicU64::new(0);
        let (number, (sources, listings)) =
            (VIEWS.fetch_add(1, Ordering::Relaxed), Default::default());
        let view = View { number, taken: Instant::now(), disk, overlays, sources, listings };
        Files { view: Arc::new(view), trace: None }
    }

    /// The same disk under other buffers.
    pub fn with_overlays(&self, overlays: Overlays) -> Files {
        Files::new(self.view.disk.clone(), Arc::new(overlays))
    }

    /// It shows every change that was made before this.
    pub fn taken(&self) -> Instant {
        self.view.taken
    }

    /// Tells this view from every other.
    pub fn number(&self) -> u64 {
        self.view.number
    }

    pub fn overlays(&self) -> &Arc<Overlays> {
        &self.view.overlays
    }

    /// The editor's buffer, or else the file on disk.
    pub fn read(&self, path: &Path) -> Result<Arc<Source>, ReadError> {
        let source = match self.view.overlays.by_real_path(path) {
            Some(document) => Ok(document.source().clone()),
            None => self.view.read_saved(path),
        };
        self.record(|| Input::File(path.to_owned(), revision_of(&source)));
        source
    }

    /// What `pick` makes of each of `paths` that can be read, in order. Many take several threads.
    pub fn read_each<T: Send>(
        &self,
        paths: &[PathBuf],
        pick: impl Fn(Arc<Source>) -> Option<T> + Sync + Send,
    ) -> Vec<T> {
        let read = |path: &PathBuf| pick(self.read(path).ok()?);
        if paths.len() < 2 * MIN_SHARE {
            return paths.iter().filter_map(read).collect();
        }
        self.view.sources.lock().reserve(paths.len());
        paths.par_iter().with_min_len(MIN_SHARE).filter_map(read).collect()
    }

    /// The file on disk, even if it is open: what the compiler reads of configuration.
    pub fn read_saved(&self, path: &Path) -> Result<Arc<Source>, ReadError> {
        let source = self.view.read_saved(path);
        self.record(|| Input::Saved(path.to_owned(), revision_of(&source)));
        source
    }

    pub fn revision(&self, path: &Path) -> Option<Revision> {
        revision_of(&self.read(path))
    }

    /// Whether `source` is a buffer that differs from the disk.
    pub fn is_unsaved(&self, source: &Source) -> bool {
        source.is_open() && revision_of(&self.read_saved(source.path())) != Some(source.revision())
    }

    pub fn list(&self, directory: &Path) -> Arc<Listing> {
        let listing = once(&self.view.listings, directory, || self.view.disk.list(directory));
        self.record(|| Input::Directory(directory.to_owned(), listing.revision()));
        listing
    }

    /// Whether `path` is a file on disk. Many probes of one directory cost one system call.
    pub fn is_file(&self, path: &Path) -> bool {
        let (Some(directory), Some(name)) = (path.parent(), path.file_name()) else {
            return false;
        };
        self.list(directory).get(name).is_some_and(|entry| !entry.is_dir)
    }

    /// Runs `compute`, noting what it reads through the view that it is given.
    pub fn trace<T>(&self, compute: impl FnOnce(&Files) -> T) -> (T, Trace) {
        let trace = Arc::new(Mutex::default());
        let value = compute(&Files { view: self.view.clone(), trace: Some(trace.clone()) });
        let inputs = std::mem::take(&mut *trace.lock());
        (value, Trace(inputs.into_iter().collect()))
    }

    fn record(&self, input: impl FnOnce() -> Input) {
        if let Some(trace) = &self.trace {
            trace.lock().insert(input());
        }
    }
}

impl Trace {
    /// Whether computing the value again would read exactly the same.
    pub fn is_current(&self, files: &Files) -> bool {
        self.0.iter().all(|input| match input {
            Input::File(path, revision) => files.revision(path) == *revision,
            Input::Saved(path, revision) => revision_of(&files.read_saved(path)) == *revision,
            Input::Directory(path, revision) => files.list(path).revision() == *revision,
        })
    }
}

impl View {
    fn read_saved(&self, path: &Path) -> Result<Arc<Source>, ReadError> {
        once(&self.sources, path, || self.disk.read(path))
    }
}

/// Whichever door a request came through, its view goes when it ends.
impl Drop for View {
    fn drop(&mut self) {
        crate::process::note_work_ended();
    }
}

/// The first answer for `path` stays the answer. No lock is held while the disk is read.
fn once<T: Clone>(seen: &Mutex<FxHashMap<OsString, T>>, path: &Path, read: impl Fn() -> T) -> T {
    if let Some(known) = seen.lock().get(path.as_os_str()) {
        return known.clone();
    }
    let value = read();
    seen.lock().entry(path.into()).or_insert(value).clone()
}

fn revision_of(source: &Result<Arc<Source>, ReadError>) -> Option<Revision> {
    source.as_ref().ok().map(|source| source.revision())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::text::Text;
    use crate::vfs::{Document, real_path};

    #[test]
    fn a_view_is_stable_and_the_next_one_sees_a_change_of_equal_length() {
        let directory = tempfile::tempdir().unwrap();
        let path = real_path(&directory.path().join("a.nim"));
        let disk = Arc::new(Disk::default());
        for round in 0..200 {
            fs::write(&path, format!("\u{feff}{}", round % 10)).unwrap();
            let files = Files::new(disk.clone(), Arc::default());
            assert_eq!(files.read(&path).unwrap().as_str(), (round % 10).to_string());
            fs::write(&path, "\u{feff}x").unwrap();
            assert_eq!(files.read(&path).unwrap().as_str(), (round % 10).to_string());
        }
    }

    #[test]
    fn a_trace_is_outdated_by_a_new_file_and_by_a_buffer() {
        let directory = tempfile::tempdir().unwrap();
        let [a, b] = ["a.nim", "b.nim"].map(|name| real_path(&directory.path().join(name)));
        fs::write(&a, "1").unwrap();
        let disk = Arc::new(Disk::default());
        let view = |overlays| Files::new(disk.clone(), Arc::new(overlays));
        let buffer = |text| Overlays::default().with(Document::new(a.clone(), 1, Text::new(text)));
        let (_, traced) = view(Overlays::default()).trace(|it| (it.revision(&a), it.is_file(&b)));
        assert!(traced.is_current(&view(buffer("1"))));
        assert!(!traced.is_current(&view(buffer("2"))));
        fs::write(&b, "").unwrap();
        assert!(!traced.is_current(&view(Overlays::default())));
    }
}
