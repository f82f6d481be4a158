//! A cache of files and directory listings that costs one `stat` to prove current.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{fmt, fs, io};

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::{Revision, Source};
use crate::text::Text;

pub const MAX_SOURCE_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct Disk {
    sources: Cache<Source>,
    listings: Cache<Listing>,
}

/// A directory's entries, sorted by name. A missing or unreadable directory has none.
#[derive(Debug)]
pub struct Listing {
    entries: Vec<Entry>,
    revision: Revision,
}

#[derive(Debug, Hash)]
pub struct Entry {
    pub name: OsString,
    /// After following symlinks.
    pub is_dir: bool,
    pub is_symlink: bool,
}

#[derive(Debug, Clone)]
pub struct ReadError {
    pub path: PathBuf,
    pub cause: Arc<io::Error>,
}

type Cache<T> = RwLock<FxHashMap<OsString, (Option<Stamp>, Arc<T>)>>;

#[derive(PartialEq, Eq, Clone, Copy)]
struct Stamp {
    modified: SystemTime,
    /// Tells a file from the one that it replaced, when a tool has kept the time of modification.
    created: Option<SystemTime>,
    length: u64,
}

impl Disk {
    pub fn read(&self, path: &Path) -> Result<Arc<Source>, ReadError> {
        let source = load(&self.sources, path, |metadata, earlier| {
            if !metadata.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            if metadata.len() > MAX_SOURCE_BYTES as u64 {
                return Err(io::Error::other("it is larger than the limit of 32 MiB"));
            }
            // The compiler counts columns in the bytes on disk, also in a Latin-1 file.
            let decoded = crate::rpc::decode(fs::read(path)?);
            let string = decoded.trim_prefix('\u{feff}');
            Ok(earlier.filter(|source| source.as_str() == string).unwrap_or_else(|| {
                Arc::new(Source::new(path.to_owned(), Arc::new(Text::new(string)), false))
            }))
        });
        source.map_err(|cause| ReadError { path: path.to_owned(), cause: Arc::new(cause) })
    }

    pub fn list(&self, directory: &Path) -> Arc<Listing> {
        let listing = load(&self.listings, directory, |_, _| {
            let entries = fs::read_dir(directory)?.flatten().filter_map(Entry::new);
            Ok(Arc::new(Listing::new(entries.collect())))
        });
        listing.unwrap_or_else(|_| Arc::new(Listing::new(Vec::new())))
    }
}

fn load<T>(
    cache: &Cache<T>,
    path: &Path,
    read: impl FnOnce(&fs::Metadata, Option<Arc<T>>) -> io::Result<Arc<T>>,
) -> io::Result<Arc<T>> {
    let key = path.as_os_str();
    let metadata = fs::metadata(path).inspect_err(|_| drop(cache.write().remove(key)))?;
    let stamp = Stamp::of(&metadata);
    let earlier = match cache.read().get(key) {
        Some((known, value)) if known.is_some() && *known == stamp => return Ok(value.clone()),
        other => other.map(|(_, value)| value.clone()),
    };
    let settled = stamp.filter(Stamp::has_settled);
    let value = read(&metadata, earlier)?;
    cache.write().insert(key.to_owned(), (settled, value.clone()));
    Ok(value)
}

impl Stamp {
    fn of(metadata: &fs::Metadata) -> Option<Stamp> {
        let modified = metadata.modified().ok()?;
        Some(Stamp { modified, created: metadata.created().ok(), length: metadata.len() })
    }

    /// Two writes within one tick of the file system's clock get the same time, so a young stamp
    /// proves nothing. The tick is milliseconds, or two seconds where times have no fraction.
    fn has_settled(&self) -> bool {
        let since_epoch = self.modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let tick = Duration::from_millis(if since_epoch.subsec_nanos() == 0 { 2000 } else { 30 });
        self.modified.elapsed().unwrap_or_else(|ahead| ahead.duration()) > tick
    }
}

impl Listing {
    fn new(mut entries: Vec<Entry>) -> Listing {
        entries.sort_unstable_by(|left, right| left.name.cmp(&right.name));
        Listing { revision: Revision::of(&entries), entries }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn get(&self, name: &OsStr) -> Option<&Entry> {
        let index = self.entries.binary_search_by(|entry| entry.name.as_os_str().cmp(name)).ok()?;
        self.entries.get(index)
    }

    pub fn revision(&self) -> Revision {
        self.revision
    }
}

impl Entry {
    fn new(entry: fs::DirEntry) -> Option<Entry> {
        let kind = entry.file_type().ok()?;
        let is_symlink = kind.is_symlink();
        let is_dir =
            if is_symlink { fs::metadata(entry.path()).ok()?.is_dir() } else { kind.is_dir() };
        Some(Entry { name: entry.file_name(), is_dir, is_symlink })
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot read {}: {}", self.path.display(), self.cause)
    }
}

impl std::error::Error for ReadError {}

/// The absolute `path` with symlinks resolved, as the compiler names it. It need not exist.
pub fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| {
        let mut components = path.components();
        let last = components.next_back();
        let parent = components.as_path();
        match last {
            Some(Component::Normal(name)) => real_path(parent).join(name),
            Some(Component::ParentDir) => {
                let mut real = real_path(parent);
                real.pop();
                real
            }
            _ => path.to_owned(),
        }
    })
}
