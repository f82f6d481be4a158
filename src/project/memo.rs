//! Caches that prove themselves current.
//!
//! [`Files::trace`] covers contents and listings. A [`Reader`] adds what that cannot express: a
//! module's imports without the rest of its text, the target of a symlink, and a program's identity.
//! A value that rests on other cached values shares their proofs, and each is checked once in a view.

use std::fs::{self, Permissions};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::imports::Imports;
use super::paths::{is_downward, normalize};
use crate::vfs::{Files, Revision, Trace, real_path};

/// A view of the files that notes what is read, for the [`Cache`] entry being computed.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub files: &'a Files,
    /// The same view, without the note-taking.
    pub untraced: &'a Files,
    facts: Option<&'a Mutex<Facts>>,
}

/// Keeps the most recently used values. An equal result keeps its earlier `Arc`.
pub(super) struct Cache<K, T> {
    capacity: usize,
    state: Mutex<State<K, T>>,
}

struct State<K, T> {
    entries: FxHashMap<K, (u64, Memo<T>)>,
    clock: u64,
}

type Memo<T> = (Arc<T>, Arc<Proof>);

struct Proof {
    trace: Trace,
    facts: Facts,
    /// The number of the last view in which it held.
    held_in: AtomicU64,
}

#[derive(Default)]
struct Facts {
    imports: FxHashMap<PathBuf, Option<Revision>>,
    open_imports: FxHashMap<PathBuf, Revision>,
    links: FxHashMap<PathBuf, PathBuf>,
    programs: FxHashMap<PathBuf, Option<ProgramStamp>>,
    /// By address.
    inner: FxHashMap<usize, Arc<Proof>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct ProgramStamp {
    pub modified: Option<SystemTime>,
    pub length: u64,
    permissions: Permissions,
}

impl<'a> Reader<'a> {
    pub fn new(files: &'a Files) -> Reader<'a> {
        Reader { files, untraced: files, facts: None }
    }

    /// `None` if the file cannot be read.
    pub fn imports(self, path: &Path) -> Option<Arc<Imports>> {
        let imports = self.untraced.read(path).ok().map(|source| Imports::of(&source));
        let revision = imports.as_ref().map(|imports| imports.revision);
        self.note(|facts| facts.imports.insert(path.to_owned(), revision));
        imports
    }

    /// Stands for the imports of all the editor's buffers under `directory`.
    pub fn open_imports(self, directory: &Path) -> Revision {
        let open = self.untraced.overlays().documents().iter().map(|document| document.source());
        let inside = open.filter(|source| source.path().starts_with(directory));
        let mut imports: Vec<_> = inside.map(|it| (it.path(), Imports::of(it).revision)).collect();
        imports.sort_by_key(|(path, _)| *path);
        let revision = Revision::of(&imports);
        self.note(|facts| facts.open_imports.insert(directory.to_owned(), revision));
        revision
    }

    pub fn real_path(self, path: &Path) -> PathBuf {
        let real = real_path(path);
        self.note(|facts| facts.links.insert(path.to_owned(), real.clone()));
        real
    }

    /// `None` if `path` is not a file. Does not read it.
    pub fn program(self, path: &Path) -> Option<ProgramStamp> {
        let stamp = fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|it| ProgramStamp {
            modified: it.modified().ok(),
            length: it.len(),
            permissions: it.permissions(),
        });
        self.note(|facts| facts.programs.insert(path.to_owned(), stamp.clone()));
        stamp
    }

    /// The real path of a file on disk. `directory` must be real, and `names` lead down from it.
    fn file_below(self, directory: &Path, names: &Path) -> Option<PathBuf> {
        let mut path = directory.to_owned();
        let mut is_dir = true;
        for name in names {
            let listing = self.files.list(&path);
            let entry = listing.get(name).filter(|_| is_dir)?;
            path.push(name);
            is_dir = entry.is_dir;
            if entry.is_symlink {
                path = self.real_path(&path);
            }
        }
        (!is_dir).then_some(path)
    }

    /// The real path of `relative`, a file on disk, as seen from the real `directory`.
    pub fn file(self, directory: &Path, relative: impl AsRef<Path>) -> Option<PathBuf> {
        let relative = relative.as_ref();
        if is_downward(relative) {
            return self.file_below(directory, relative);
        }
        let path = normalize(&directory.join(relative));
        let base = directory.ancestors().find(|base| path.starts_with(base));
        let base = base.or_else(|| path.ancestors().last())?;
        self.file_below(base, path.strip_prefix(base).ok()?)
    }

    /// The real path of `relative` as seen from the real `directory`. It need not exist.
    pub fn directory(self, directory: &Path, relative: impl AsRef<Path>) -> PathBuf {
        let path = normalize(&directory.join(relative));
        let Ok(names) = path.strip_prefix(directory) else { return self.real_path(&path) };
        names.iter().fold(directory.to_owned(), |parent, name| {
            let is_link = self.files.list(&parent).get(name).is_some_and(|it| it.is_symlink);
            if is_link { self.real_path(&parent.join(name)) } else { parent.join(name) }
        })
    }

    pub fn has_directory(self, parent: &Path, name: &str) -> bool {
        self.files.list(parent).get(name.as_ref()).is_some_and(|entry| entry.is_dir)
    }

    fn note<T>(self, insert: impl FnOnce(&mut Facts) -> T) {
        if let Some(facts) = self.facts {
            insert(&mut facts.lock());
        }
    }
}

impl<K: Hash + Eq + Clone, T: PartialEq> Cache<K, T> {
    pub fn new(capacity: usize) -> Cache<K, T> {
        Cache { capacity, state: Mutex::new(State { entries: FxHashMap::default(), clock: 0 }) }
    }

    /// No lock is held while `compute` runs, so a slow answer delays no other.
    pub fn get(&self, reader: Reader, key: &K, compute: impl FnOnce(Reader) -> T) -> Arc<T> {
        let (value, proof) = match self.touch(key) {
            Some(memo) if memo.1.holds(reader.untraced) => memo,
            earlier => {
                let (value, proof) = Proof::of(reader.untraced, compute);
                let equal = earlier.map(|memo| memo.0).filter(|earlier| **earlier == value);
                let memo = (equal.unwrap_or_else(|| Arc::new(value)), Arc::new(proof));
                self.insert(key, memo.clone());
                memo
            }
        };
        reader.note(|outer| outer.inner.insert(Arc::as_ptr(&proof).addr(), proof));
        value
    }

    /// The last value, current or not.
    pub fn last(&self, key: &K) -> Option<Arc<T>> {
        self.touch(key).map(|(value, _)| value)
    }

    fn touch(&self, key: &K) -> Option<Memo<T>> {
        let state = &mut *self.state.lock();
        state.clock += 1;
        let (used, memo) = state.entries.get_mut(key)?;
        *used = state.clock;
        Some(memo.clone())
    }

    fn insert(&self, key: &K, memo: Memo<T>) {
        let state = &mut *self.state.lock();
        state.clock += 1;
        state.entries.insert(key.clone(), (state.clock, memo));
        if state.entries.len() > self.capacity {
            // A quarter at a time, or each further entry would cost a pass over all.
            let mut uses: Vec<_> = state.entries.values().map(|(used, _)| *used).collect();
            let last_to_go = *uses.select_nth_unstable(self.capacity / 4).1;
            state.entries.retain(|_, (used, _)| *used > last_to_go);
        }
    }
}

impl Proof {
    fn of<T>(untraced: &Files, compute: impl FnOnce(Reader) -> T) -> (T, Proof) {
        let facts = Mutex::default();
        let (value, trace) =
            untraced.trace(|files| compute(Reader { files, untraced, facts: Some(&facts) }));
        (value, Proof { trace, facts: facts.into_inner(), held_in: untraced.number().into() })
    }

    fn holds(&self, files: &Files) -> bool {
        if self.held_in.load(Ordering::Relaxed) == files.number() {
            return true;
        }
        let Facts { imports, open_imports, links, programs, inner } = &self.facts;
        let reader = Reader::new(files);
        let holds = self.trace.is_current(files)
            && links.iter().all(|(path, real)| reader.real_path(path) == *real)
            && programs.iter().all(|(path, stamp)| reader.program(path) == *stamp)
            && open_imports.iter().all(|(path, revision)| reader.open_imports(path) == *revision)
            && imports.iter().all(|(path, was)| reader.imports(path).map(|it| it.revision) == *was)
            && inner.values().all(|proof| proof.holds(files));
        if holds {
            self.held_in.store(files.number(), Ordering::Relaxed);
        }
        holds
    }
}
