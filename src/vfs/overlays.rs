//! The editor's buffers. Changing them touches no disk, so the main loop may do it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rpds::RedBlackTreeMapSync;
use rustc_hash::FxHashMap;

use super::source::LastTree;
use super::{Source, real_path};
use crate::text::Text;

/// An immutable set of open documents. A change costs the same however many there are.
#[derive(Default, Clone)]
pub struct Overlays {
    /// Each with the number of the change that brought it.
    by_spelling: RedBlackTreeMapSync<PathBuf, (u64, Arc<Document>)>,
    changes: u64,
    in_order: OnceLock<Vec<Arc<Document>>>,
    by_real_path: OnceLock<FxHashMap<OsString, Arc<Document>>>,
}

pub struct Document {
    /// As the editor spelt it.
    pub path: PathBuf,
    pub version: i32,
    pub text: Arc<Text>,
    last_tree: LastTree,
    source: OnceLock<Arc<Source>>,
}

impl Overlays {
    /// These documents, with `document` added or in place of its earlier version.
    pub fn with(&self, document: Document) -> Overlays {
        let (path, changes) = (document.path.clone(), self.changes + 1);
        let by_spelling = self.by_spelling.insert(path, (changes, Arc::new(document)));
        Overlays { by_spelling, changes, ..Overlays::default() }
    }

    pub fn without(&self, spelt: &Path) -> Overlays {
        let by_spelling = self.by_spelling.remove(spelt);
        Overlays { by_spelling, changes: self.changes, ..Overlays::default() }
    }

    /// The most recently changed comes last.
    pub fn documents(&self) -> &[Arc<Document>] {
        self.in_order.get_or_init(|| {
            let mut numbered: Vec<_> = self.by_spelling.values().collect();
            numbered.sort_unstable_by_key(|(number, _)| number);
            numbered.into_iter().map(|(_, document)| document.clone()).collect()
        })
    }

    pub fn by_spelling(&self, spelt: &Path) -> Option<&Arc<Document>> {
        self.by_spelling.get(spelt).map(|(_, document)| document)
    }

    /// Resolves symlinks on first use, so this is for workers only.
    pub fn by_real_path(&self, path: &Path) -> Option<&Arc<Document>> {
        let keyed = |open: &Arc<Document>| (open.source().path().into(), Arc::clone(open));
        self.by_real_path
            .get_or_init(|| self.documents().iter().map(keyed).collect())
            .get(path.as_os_str())
    }
}

impl Document {
    pub fn new(path: PathBuf, version: i32, text: Text) -> Document {
        let (last_tree, source) = Default::default();
        Document { path, version, text: Arc::new(text), last_tree, source }
    }

    /// Its next version.
    pub fn edited(&self, version: i32, text: Text) -> Document {
        Document {
            last_tree: self.last_tree.clone(),
            ..Document::new(self.path.clone(), version, text)
        }
    }

    /// Resolves symlinks on first use, so this is for workers only.
    pub fn source(&self) -> &Arc<Source> {
        self.source.get_or_init(|| {
            Arc::new(Source::of_buffer(
                real_path(&self.path),
                self.text.clone(),
                self.last_tree.clone(),
            ))
        })
    }
}
