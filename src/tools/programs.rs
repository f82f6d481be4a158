//! Finds programs that are not part of the Nim toolchain.

use std::env;
use std::path::PathBuf;

/// Each program called `name` on `PATH`, then in nimble's `bin`. Relative entries of `PATH` are
/// left out: they would let the opened project supply the program.
pub fn installed(name: &str) -> impl Iterator<Item = PathBuf> {
    let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let directories = path.into_iter().chain(nimble_bin()).filter(|it| it.is_absolute());
    directories.filter_map(move |directory| which::which(directory.join(name)).ok())
}

/// Where `nimble install` puts programs.
pub fn nimble_bin() -> Option<PathBuf> {
    let chosen = env::var_os("NIMBLE_DIR").map(PathBuf::from);
    Some(chosen.or_else(|| Some(env::home_dir()?.join(".nimble")))?.join("bin"))
}
