//! One version of one file, and whatever has been computed from it.

use std::any::{Any, TypeId};
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use crate::syntax::{self, Tree};
use crate::text::{Text, TextRange};

pub struct Source {
    path: PathBuf,
    text: Arc<Text>,
    revision: Revision,
    is_open: bool,
    last_tree: LastTree,
    derived: Mutex<Vec<(TypeId, Arc<dyn Any + Send + Sync>)>>,
}

/// Shared by the versions of one buffer: the tree of whichever was parsed last.
pub(super) type LastTree = Arc<Mutex<Option<Arc<Tree>>>>;

/// A hash of content, so that saving a buffer or undoing an edit invalidates nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Revision(u64);

/// A range together with the text that it was measured in.
#[derive(Debug, Clone)]
pub struct FileRange {
    pub source: Arc<Source>,
    pub range: TextRange,
}

impl Source {
    pub fn new(path: PathBuf, text: Arc<Text>, is_open: bool) -> Source {
        let revision = Revision::of(text.as_str());
        Source {
            path,
            text,
            revision,
            is_open,
            last_tree: LastTree::default(),
            derived: Mutex::default(),
        }
    }

    pub(super) fn of_buffer(path: PathBuf, text: Arc<Text>, last_tree: LastTree) -> Source {
        Source { last_tree, ..Source::new(path, text, true) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &Text {
        &self.text
    }

    pub fn as_str(&self) -> &str {
        self.text.as_str()
    }

    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// Whether this is an editor's buffer.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Kept only for an editor's buffer: a tree is several times the size of its text.
    pub fn tree(&self) -> Arc<Tree> {
        let text = self.as_str();
        if !self.is_open {
            return Arc::new(syntax::parse(text));
        }
        let tree = self.derived(|| {
            let earlier = self.last_tree.lock().clone();
            earlier.map_or_else(|| syntax::parse(text), |it| syntax::reparse(&it, text))
        });
        *self.last_tree.lock() = Some(tree.clone());
        tree
    }

    /// The `T` of this text: computed once, and dropped with this version of the file.
    pub fn derived<T: Any + Send + Sync>(&self, compute: impl FnOnce() -> T) -> Arc<T> {
        let slot = {
            let mut slots = self.derived.lock();
            let known = slots.iter().find(|(kind, _)| *kind == TypeId::of::<T>());
            let known = known.and_then(|(_, slot)| Arc::clone(slot).downcast().ok());
            known.unwrap_or_else(|| {
                let slot = Arc::new(OnceLock::<Arc<T>>::new());
                slots.push((TypeId::of::<T>(), slot.clone()));
                slot
            })
        };
        Arc::clone(slot.get_or_init(|| Arc::new(compute())))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

impl Revision {
    pub fn of(content: &(impl Hash + ?Sized)) -> Revision {
        let mut hasher = DefaultHasher::new();
        content.hash(&mut hasher);
        Revision(hasher.finish())
    }
}

impl FileRange {
    pub fn as_str(&self) -> &str {
        &self.source.as_str()[self.range]
    }
}

impl PartialEq for FileRange {
    fn eq(&self, other: &FileRange) -> bool {
        self.range == other.range && self.source.path == other.source.path
    }
}

impl Eq for FileRange {}

impl Ord for FileRange {
    fn cmp(&self, other: &FileRange) -> std::cmp::Ordering {
        let ends = |it: &FileRange| (it.range.start(), it.range.end());
        self.source.path.cmp(&other.source.path).then(ends(self).cmp(&ends(other)))
    }
}

impl PartialOrd for FileRange {
    fn partial_cmp(&self, other: &FileRange) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
