//! Finds programs that are not part of the Nim toolchain.

use std::path::PathBuf;

use crate::project::Environment;

/// Each program called `name` on `PATH`, then in nimble's `bin`.
pub fn installed(name: &str) -> impl Iterator<Item = PathBuf> {
    let directories: Vec<_> = Environment::of_process().path().chain(nimble_bin()).collect();
    directories.into_iter().filter_map(move |directory| which::which(directory.join(name)).ok())
}

/// Where `nimble install` puts programs.
pub fn nimble_bin() -> Option<PathBuf> {
    Some(Environment::of_process().nimble_directory()?.join("bin"))
}
