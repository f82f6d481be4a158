//! How one file spells the path of another.

use std::path::{Component, Path};

use crate::ide::editing::is_plain_name;
use crate::project::Root;
use crate::vfs::Files;

/// The plainest path that means `target` in `importer`, if any does.
pub fn module_path(files: &Files, root: &Root, importer: &Path, target: &Path) -> Option<String> {
    let module = target.with_extension("");
    let is_standard = root.is_in_library(target);
    let below = |base: &Path| slashed(module.strip_prefix(base).ok()?);
    // Between the modules of one package, a relative path works however they are compiled.
    let bases = || root.search_paths.iter().filter(|base| !importer.starts_with(base));
    let searched = || bases().filter_map(|base| below(base));
    let standard = module.file_name().and_then(|name| Some(format!("std/{}", name.to_str()?)));
    let mut spellings = (standard.filter(|_| is_standard).into_iter())
        .chain(below(importer.parent()?))
        .chain(searched())
        .chain(searched().map(|path| format!("pkg/{path}")))
        .chain(relative_path(importer.parent()?, &module));
    spellings.find(|path| root.resolve_import(files, importer, path).as_deref() == Some(target))
}

/// With `..` as needed. `None` between two drives.
pub fn relative_path(directory: &Path, target: &Path) -> Option<String> {
    let (ups, base) = directory.ancestors().enumerate().find(|(_, it)| target.starts_with(it))?;
    Some("../".repeat(ups) + &slashed(target.strip_prefix(base).ok()?)?)
}

pub fn slashed(relative: &Path) -> Option<String> {
    let parts = relative.components().map(Component::as_os_str).map(|part| part.to_str());
    Some(parts.collect::<Option<Vec<_>>>()?.join("/"))
}

/// As code: in quotes, unless each part is a name.
pub fn written_path(path: &str) -> String {
    let mut parts = path.split('/').skip_while(|part| matches!(*part, "." | ".."));
    if parts.all(is_plain_name) {
        return path.to_owned();
    }
    format!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\""))
}

/// What follows `import` for one module.
pub fn written_module(path: &str, is_all: bool, alias: Option<&str>) -> String {
    let alias = alias.map_or_default(|alias| format!(" as {alias}"));
    format!("{}{}{alias}", written_path(path), if is_all { " {.all.}" } else { "" })
}

/// What precedes the bracket of a group. Nim 1.6 cannot read `../[a, b]`, so only a file that is
/// written that way already gets it without quotes.
pub fn written_directory(directory: &str, file: &str) -> String {
    let is_dots = directory.split_terminator('/').all(|part| matches!(part, "." | ".."));
    match directory.strip_suffix('/') {
        Some(dots) if is_dots && !file.contains("./[") => format!("\"{dots}\"/"),
        _ => directory.to_owned(),
    }
}
