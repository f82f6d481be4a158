//! Which program a file belongs to, and how the compiler must be started to compile that program.
//!
//! Everything is found by reading. No program is run, and a project's files can pick among the
//! user's installed toolchains but never supply one. Every answer is checked against the [`Files`]
//! view that it is asked with, so none is stale and no watcher is needed. Only the toolchain's
//! standard library is taken to last as long as the toolchain does.
//!
//! All paths, given and returned, are real paths ([`crate::vfs::real_path`]).
//!
//! [`Files`]: crate::vfs::Files

mod cfg;
mod dependencies;
mod environment;
mod graph;
mod imports;
mod layout;
mod memo;
mod options;
mod owner;
mod package;
mod paths;
mod root;
mod script;
mod search;
mod standalone;
mod targets;
mod toolchain;
mod version;
mod workspace;

pub use environment::Environment;
pub use graph::{Edge, Graph};
pub use imports::Guard;
pub use layout::{Layout, ScanLimit};
pub use package::{Build, Package, Task};
pub use root::{Reason, Root, RootId, RootKind, path_argument};
pub use toolchain::{MissingToolchain, Toolchain};
pub use version::{Requirement, Version};
pub use workspace::Workspace;
