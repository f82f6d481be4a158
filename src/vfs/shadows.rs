//! Private files through which a compiler reads text that is not on disk.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::Context;
use rustc_hash::FxHashMap;
use tempfile::TempDir;

use super::Revision;
use crate::process::{self, TempFailure};

/// One compiler's shadow files, removed when this is dropped.
pub struct Shadows {
    directory: TempDir,
    /// Each original's shadow, with its revision unless writing it failed.
    written: FxHashMap<PathBuf, (PathBuf, Option<Revision>)>,
    aliases: usize,
}

impl Shadows {
    pub fn new() -> anyhow::Result<Shadows> {
        let directory = process::private_subdirectory()?;
        Ok(Shadows { directory, written: FxHashMap::default(), aliases: 0 })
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
        process::symlink_file(original, &link)
            .with_context(|| format!("cannot link to {}", original.display()))?;
        Ok(link)
    }

    /// Where `original` goes in a private copy of the directory tree, in which relative paths
    /// between files hold. Its directory is created.
    pub fn mirrored(&self, original: &Path) -> anyhow::Result<PathBuf> {
        let mut path = self.directory().join("mirror");
        path.extend(original.components().filter(|part| matches!(part, Component::Normal(_))));
        let parent = path.parent().unwrap_or(&path);
        fs::create_dir_all(parent).map_err(TempFailure::from)?;
        Ok(path)
    }
}

/// Replaces rather than truncates: ext4 flushes a truncated file to the disk when it is closed.
fn write_new(path: &Path, text: &str) -> anyhow::Result<()> {
    drop(fs::remove_file(path));
    Ok(fs::write(path, text).map_err(TempFailure::from)?)
}
