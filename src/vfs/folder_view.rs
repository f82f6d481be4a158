//! A private folder that looks like one of the user's, for a file that must seem to be in it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::process;

/// It has a link to each entry of the folder. So have the folders above it, for the way up.
pub struct FolderView {
    original: PathBuf,
    path: PathBuf,
    /// By how far up they are.
    linked: FxHashMap<usize, FxHashSet<OsString>>,
}

impl FolderView {
    /// `base` must be new, and this view's alone: no path to the view may lead through a link.
    pub fn new(base: &Path, original: &Path) -> io::Result<FolderView> {
        let path = super::shadows::below(base, original);
        fs::create_dir_all(&path)?;
        Ok(FolderView { original: original.to_owned(), path, linked: FxHashMap::default() })
    }

    /// Its place, once it and that many `levels` above it have links to all that is there now.
    pub fn current(&mut self, levels: usize) -> io::Result<&Path> {
        let folders = self.original.ancestors().zip(self.path.ancestors());
        for (level, (original, view)) in folders.enumerate().take(levels + 1) {
            let linked = self.linked.entry(level).or_default();
            for entry in fs::read_dir(original)? {
                let entry = entry?;
                let name = entry.file_name();
                if !linked.contains(&name) && !self.path.starts_with(view.join(&name)) {
                    process::symlink(&entry.path(), &view.join(&name))?;
                    linked.insert(name);
                }
            }
        }
        Ok(&self.path)
    }
}
