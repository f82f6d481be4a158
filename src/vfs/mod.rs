//! The files as a request sees them: the editor's buffers over the disk.
//!
//! Nothing here trusts a file watcher. A [`Files`] view checks a file against the disk the first
//! time that it is asked for, and from then on gives the same answer. So a request sees every
//! change made before it, and one version of each file throughout.
//!
//! Files are keyed by their [`real_path`]; the doors translate to and from the client's spelling.

mod disk;
mod files;
mod folder_view;
mod overlays;
mod shadows;
mod source;
mod writing;

pub use disk::{Disk, Entry, Listing, MAX_SOURCE_BYTES, ReadError, real_path};
pub use files::{Files, Trace};
pub use overlays::{Document, Overlays};
pub use shadows::Shadows;
pub use source::{FileRange, Revision, Source};
pub use writing::{FileEdits, write};
