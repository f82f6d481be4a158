//! Private files through which a compiler reads text that is not on disk.

use std::collections::hash_map::Entry;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use anyhow::Context;
use rustc_hash::FxHashMap;
use tempfile::TempDir;

use super::Revision;
use super::folder_view::FolderView;
use crate::process::{self, TempFailure};

/// One compiler's shadow files, removed when this is dropped.
pub struct Shadows {
    directory: TempDir,
    /// Each original's shadow, with its revision unless writing it failed.
    written: FxHashMap<PathBuf, (PathBuf, Option<Revision>)>,
    aliases: usize,
    views: FxHashMap<PathBuf, FolderView>,
}

impl Shadows {
    pub fn new() -> anyhow::Result<Shadows> {
        let directory = process::private_subdirectory()?;
        Ok(Shadows {
            directory,
            written: FxHashMap::default(),
            aliases: 0,
            views: FxHashMap::default(),
        })
    }

    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    /// Stores `text` as the shadow of `original`, always under the same plain name.
    pub fn write(&mut self, original: &Path, text: &str) -> anyhow::Result<PathBuf> {
        let (revision, number) = (Revision::of(text), self.written.len());
        let unwritten = || (self.directory.path().join(format!("shadow{number}.nim")), None);
        let (shadow, written) = self.written.entry(original.to_owned()).or_insert_with(unwritten);
        if written.take() != Some(revision) {
            write_new(shadow, text)?;
        }
        *written = Some(revision);
        Ok(shadow.clone())
    }

    /// Writes a file of our own, by a plain name.
    pub fn add(&self, name: &str, text: &str) -> anyhow::Result<PathBuf> {
        let path = self.directory().join(name);
        write_new(&path, text).map(|()| path)
    }

    /// A link to `original` with a plain name, for options that cannot take its own.
    pub fn alias(&mut self, original: &Path) -> anyhow::Result<PathBuf> {
        self.aliases += 1;
        let link = self.directory().join(format!("alias{}.nim", self.aliases));
        process::symlink(original, &link)
            .with_context(|| format!("cannot link to {}", original.display()))?;
        Ok(link)
    }

    /// Where `original` goes in a private copy of the directory tree, in which relative paths
    /// between files hold. Its directory is created.
    pub fn mirrored(&self, original: &Path) -> anyhow::Result<PathBuf> {
        let path = below(&self.directory().join("mirror"), original);
        let parent = path.parent().unwrap_or(&path);
        fs::create_dir_all(parent).map_err(TempFailure::from)?;
        Ok(path)
    }

    /// A private folder from which relative paths lead where they do from `folder`, as long as they
    /// climb at most `levels`.
    pub fn view_of(&mut self, folder: &Path, levels: usize) -> io::Result<&Path> {
        let base = self.directory().join(format!("view{}", self.views.len()));
        let view = match self.views.entry(folder.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(FolderView::new(&base, folder)?),
        };
        view.current(levels)
    }
}

/// The whole of `original`, as a path inside `base`.
pub(super) fn below(base: &Path, original: &Path) -> PathBuf {
    let names = original.components().filter(|part| matches!(part, Component::Normal(_)));
    base.components().chain(names).collect()
}

/// Replaces rather than truncates: ext4 flushes a truncated file to the disk when it is closed.
fn write_new(path: &Path, text: &str) -> anyhow::Result<()> {
    drop(fs::remove_file(path));
    Ok(fs::write(path, text).map_err(TempFailure::from)?)
}
