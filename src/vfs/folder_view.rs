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

#[cfg(all(test, unix))]
mod tests {
    use crate::vfs::Shadows;

    use super::*;

    #[test]
    fn a_view_follows_its_folder_and_never_changes_it() {
        let project = tempfile::tempdir().unwrap();
        let (top, inner) = (project.path(), project.path().join("src"));
        fs::create_dir(&inner).unwrap();
        fs::write(inner.join("old.nim"), "old").unwrap();
        let mut shadows = Shadows::new().unwrap();
        // Here `src` is a link, and in the next view a folder to write in.
        shadows.view_of(top, 0).unwrap();
        fs::write(shadows.view_of(&inner, 0).unwrap().join("private.nim"), "").unwrap();
        fs::write(top.join("new.nim"), "new").unwrap();
        let view = shadows.view_of(&inner, 1).unwrap();
        let read = |path| fs::read_to_string(view.join(path)).unwrap();
        assert_eq!([read("old.nim"), read("../new.nim")], ["old", "new"]);
        drop(shadows);
        let left = Vec::from_iter(fs::read_dir(&inner).unwrap().map(|it| it.unwrap().file_name()));
        assert_eq!(left, ["old.nim"]);
    }
}
