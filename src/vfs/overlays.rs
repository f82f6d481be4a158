//! The editor's buffers. Changing them touches no disk, so the main loop may do it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::{Source, real_path};
use crate::text::Text;

/// An immutable set of open documents.
#[derive(Default)]
pub struct Overlays {
    documents: Vec<Arc<Document>>,
    by_real_path: OnceLock<FxHashMap<OsString, Arc<Document>>>,
}

pub struct Document {
    /// As the editor spelt it.
    pub path: PathBuf,
    pub version: i32,
    pub text: Arc<Text>,
    source: OnceLock<Arc<Source>>,
}

impl Overlays {
    /// These documents, with `document` added or in place of its earlier version.
    pub fn with(&self, document: Document) -> Overlays {
        let mut overlays = self.without(&document.path);
        overlays.documents.push(Arc::new(document));
        overlays
    }

    pub fn without(&self, spelt: &Path) -> Overlays {
        let documents = self.documents.iter().filter(|open| open.path != spelt).cloned().collect();
        Overlays { documents, by_real_path: OnceLock::new() }
    }

    /// The most recently changed comes last.
    pub fn documents(&self) -> &[Arc<Document>] {
        &self.documents
    }

    pub fn by_spelling(&self, spelt: &Path) -> Option<&Arc<Document>> {
        self.documents.iter().find(|open| open.path == spelt)
    }

    /// Resolves symlinks on first use, so this is for workers only.
    pub fn by_real_path(&self, path: &Path) -> Option<&Arc<Document>> {
        let keyed = |open: &Arc<Document>| (open.source().path().into(), Arc::clone(open));
        self.by_real_path
            .get_or_init(|| self.documents.iter().map(keyed).collect())
            .get(path.as_os_str())
    }
}

impl Document {
    pub fn new(path: PathBuf, version: i32, text: Text) -> Document {
        Document { path, version, text: Arc::new(text), source: OnceLock::new() }
    }

    /// Resolves symlinks on first use, so this is for workers only.
    pub fn source(&self) -> &Arc<Source> {
        self.source
            .get_or_init(|| Arc::new(Source::new(real_path(&self.path), self.text.clone(), true)))
    }
}
