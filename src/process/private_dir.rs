//! The one directory where this process writes: private, removed at exit, swept after a crash.

use std::fs::{self, File};
use std::path::Path;
use std::{fmt, io};

use parking_lot::Mutex;
use tempfile::TempDir;

use super::platform;

const PREFIX: &str = "nimlangserver-";
/// Locked for as long as the directory's process lives.
const LOCK: &str = "owner.lock";

/// A child or a worker may still be adding a file while the directory is removed.
const REMOVAL_ATTEMPTS: usize = 5;

static DIRECTORY: Mutex<Directory> = Mutex::new(Directory { claimed: None, is_closed: false });

struct Directory {
    claimed: Option<(File, TempDir)>,
    is_closed: bool,
}

/// A write below the private directory failed. It names no file, so that it always reads the same.
#[derive(Debug)]
pub struct TempFailure(io::ErrorKind);

/// A new empty directory, by its real path, that only this user can read.
pub fn private_subdirectory() -> Result<TempDir, TempFailure> {
    let mut directory = DIRECTORY.lock();
    if directory.is_closed {
        return Err(TempFailure(io::ErrorKind::Interrupted));
    }
    // Cleaners of the temporary directory do not spare long-running programs.
    let (_, parent) = match directory.claimed.take().filter(|(_, it)| it.path().is_dir()) {
        Some(existing) => directory.claimed.insert(existing),
        None => directory.claimed.insert(claim(&dunce::canonicalize(std::env::temp_dir())?)?),
    };
    Ok(tempfile::Builder::new().prefix("d").tempdir_in(parent.path())?)
}

/// For good: no other is made afterwards.
pub(super) fn remove() {
    let mut directory = DIRECTORY.lock();
    directory.is_closed = true;
    if let Some((lock, claimed)) = directory.claimed.take() {
        // Windows does not delete an open file.
        drop(lock);
        (0..REMOVAL_ATTEMPTS).find_map(|_| fs::remove_dir_all(claimed.path()).ok());
    }
}

fn claim(temp: &Path) -> io::Result<(File, TempDir)> {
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

impl From<io::Error> for TempFailure {
    fn from(error: io::Error) -> TempFailure {
        log::info!("cannot write to the private directory: {error}");
        TempFailure(error.kind())
    }
}

impl fmt::Display for TempFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (temp, variable) = (std::env::temp_dir(), if cfg!(windows) { "TMP" } else { "TMPDIR" });
        write!(f, "cannot write to the temporary directory {} ({}): ", temp.display(), self.0)?;
        write!(f, "make room in it, or name another in the environment variable {variable}")
    }
}

impl std::error::Error for TempFailure {}
