//! Paths as the compiler handles them, without a look at the disk.

use std::path::{Component, Path, PathBuf};

/// Removes `.` and `..` without regard to symlinks, as the compiler does when it joins paths.
pub(super) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}

/// Whether `path` is only names: no root, `.` or `..`.
pub(super) fn is_downward(path: &Path) -> bool {
    path.components().all(|component| matches!(component, Component::Normal(_)))
}

/// The directory that holds `file`.
pub(super) fn parent(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

pub(super) fn with_nim_extension(mut path: PathBuf) -> PathBuf {
    if path.extension().is_none() {
        path.set_extension("nim");
    }
    path
}
