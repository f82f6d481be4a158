//! Translates between the client's URIs and real paths.
//!
//! A file goes back as the client would spell it: through the same symlinks, with the same drive
//! letter. Otherwise the editor would open a second buffer for it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use lsp_types::Url;
use rpds::RedBlackTreeMapSync;

use crate::vfs::{Overlays, Revision, real_path};

/// Immutable; the main loop makes a new one when folders or open documents change.
#[derive(Default)]
pub struct Uris {
    folders: Vec<Spelling>,
    documents: RedBlackTreeMapSync<PathBuf, Url>,
    /// Each directory that the client has named, deepest first, by its real path.
    bases: OnceLock<Vec<(PathBuf, Url)>>,
}

#[derive(Clone)]
struct Spelling {
    uri: Url,
    path: PathBuf,
}

/// A URI that names nothing we can work on, such as an old version under `git:`.
#[derive(Debug)]
pub struct NotAFile(Url);

impl Uris {
    pub fn folders(&self) -> impl Iterator<Item = (&Url, &Path)> {
        self.folders.iter().map(|folder| (&folder.uri, folder.path.as_path()))
    }

    pub fn with_folders(&self, folders: Vec<Url>) -> Uris {
        let folders =
            folders.into_iter().filter_map(|uri| Some(Spelling { path: file_path(&uri)?, uri }));
        Uris {
            folders: folders.collect(),
            documents: self.documents.clone(),
            bases: OnceLock::new(),
        }
    }

    pub fn with_document(&self, uri: Url, path: &Path) -> Uris {
        self.with_documents(self.documents.insert(path.to_owned(), uri))
    }

    pub fn without_document(&self, path: &Path) -> Uris {
        self.with_documents(self.documents.remove(path))
    }

    fn with_documents(&self, documents: RedBlackTreeMapSync<PathBuf, Url>) -> Uris {
        Uris { folders: self.folders.clone(), documents, bases: OnceLock::new() }
    }

    /// The path as the client spells it. A buffer with no name gets one that is not on disk.
    pub fn path(&self, uri: &Url) -> Result<PathBuf, NotAFile> {
        if uri.scheme() == "untitled" {
            // It keeps its place when the folders change.
            if let Some((path, _)) = self.documents.iter().find(|(_, open)| *open == uri) {
                return Ok(path.clone());
            }
            let folder = self.folders.first().map_or_else(std::env::temp_dir, |it| it.path.clone());
            return Ok(folder.join(format!("untitled{}.nim", Revision::of(uri))));
        }
        file_path(uri).ok_or_else(|| NotAFile(uri.clone()))
    }

    pub fn open_uri(&self, spelt: &Path) -> Option<&Url> {
        self.documents.get(spelt)
    }

    /// Resolves the client's directories on first use, which only a closed file needs.
    pub fn uri(&self, overlays: &Overlays, real: &Path) -> Option<Url> {
        if let Some(uri) = overlays.by_real_path(real).and_then(|open| self.open_uri(&open.path)) {
            return Some(uri.clone());
        }
        let below = |(base, uri): &(PathBuf, Url)| {
            let names = real.strip_prefix(base).ok()?.iter().map(|name| name.to_str());
            let names: Vec<_> = names.collect::<Option<_>>()?;
            let mut uri = uri.clone();
            uri.path_segments_mut().ok()?.pop_if_empty().extend(names);
            Some(uri)
        };
        self.bases().iter().find_map(below).or_else(|| Url::from_file_path(real).ok())
    }

    fn bases(&self) -> &[(PathBuf, Url)] {
        self.bases.get_or_init(|| {
            let folders = self.folders.iter().map(|it| (real_path(&it.path), it.uri.clone()));
            let mut bases: Vec<_> = folders.collect();
            for (path, uri) in self.documents.iter().filter(|(_, uri)| uri.scheme() == "file") {
                bases.extend(path.parent().map(real_path).zip(uri.join(".").ok()));
            }
            bases.sort_by_key(|(base, _)| std::cmp::Reverse(base.as_os_str().len()));
            bases
        })
    }
}

fn file_path(uri: &Url) -> Option<PathBuf> {
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file")
}

impl fmt::Display for NotAFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is not a file", self.0)
    }
}

impl std::error::Error for NotAFile {}
