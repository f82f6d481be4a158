//! The one directory where this process writes: private, removed at exit, swept after a crash.

use std::fs::{self, File};
use std::path::Path;

use anyhow::Context;
use parking_lot::Mutex;
use tempfile::TempDir;

use super::platform;

const PREFIX: &str = "nimlangserver-";
/// Locked for as long as the directory's process lives.
const LOCK: &str = "owner.lock";

static DIRECTORY: Mutex<Option<(File, TempDir)>> = Mutex::new(None);

/// A new empty directory, by its real path, that only this user can read.
pub fn private_subdirectory() -> anyhow::Result<TempDir> {
    let temp = std::env::temp_dir();
    let create = || {
        let mut directory = DIRECTORY.lock();
        // Cleaners of the temporary directory do not spare long-running programs.
        let (_, parent) = match directory.take().filter(|(_, it)| it.path().is_dir()) {
            Some(existing) => directory.insert(existing),
            None => directory.insert(claim(&dunce::canonicalize(&temp)?)?),
        };
        tempfile::Builder::new().prefix("d").tempdir_in(parent.path())
    };
    create().with_context(|| format!("cannot create a directory in {}", temp.display()))
}

/// To be called just before the process exits.
pub fn remove_private_directory() {
    DIRECTORY.lock().take();
}

fn claim(temp: &Path) -> std::io::Result<(File, TempDir)> {
    sweep(temp);
    let directory =
        platform::owner_only(tempfile::Builder::new().prefix(PREFIX)).tempdir_in(temp)?;
    // Named only once it is locked, so that another process's sweep cannot take it for abandoned.
    let unnamed = directory.path().join("new.lock");
    let lock = File::create(&unnamed)?;
    lock.lock()?;
    fs::rename(unnamed, directory.path().join(LOCK))?;
    Ok((lock, directory))
}

fn sweep(temp: &Path) {
    let entries = fs::read_dir(temp).into_iter().flatten().flatten();
    for entry in entries.filter(|it| it.file_name().to_string_lossy().starts_with(PREFIX)) {
        let lock = entry.path().join(LOCK);
        if lock.is_file()
            && File::open(lock).is_ok_and(|lock| lock.try_lock().is_ok())
            && let Err(error) = fs::remove_dir_all(entry.path())
        {
            log::debug!("cannot sweep {}: {error}", entry.path().display());
        }
    }
}
