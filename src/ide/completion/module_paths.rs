//! The modules and directories that can continue the path in an `import` or `include`.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Suggestion;
use crate::ide::editing::is_plain_name;
use crate::index::{IndexedFile, Resolver};
use crate::syntax::{Token, TokenKind as T, Tree};
use crate::text::{TextRange, TextSize};

/// `None` if the path before `offset` is whole.
pub fn module_paths(
    resolver: &Resolver,
    file: &IndexedFile,
    tree: &Tree,
    offset: TextSize,
) -> Option<Vec<Suggestion>> {
    let written = directory_before(tree, offset)?;
    let (files, root, importer) = (resolver.files(), resolver.root(), file.source().path());
    let library = root.library();
    let is_standard = |path: &&PathBuf| root.is_in_library(path);
    let searched = root.search_paths.iter();
    let directories: Vec<PathBuf> = match written.split_once('/') {
        Some(("std", "")) => {
            searched.filter(is_standard).cloned().chain(library.map(|it| it.join("std"))).collect()
        }
        Some(("std", rest)) => library.iter().map(|it| it.join("std").join(rest)).collect(),
        Some(("pkg", rest)) => {
            searched.filter(|it| !is_standard(it)).map(|it| it.join(rest)).collect()
        }
        Some(("." | "..", _)) => importer.parent().iter().map(|it| it.join(&written)).collect(),
        _ => importer
            .parent()
            .into_iter()
            .chain(searched.map(PathBuf::as_path))
            .map(|it| it.join(&written))
            .collect(),
    };
    let prefixes: &[&str] = if written.is_empty() { &["std", "pkg"] } else { &[] };
    let mut seen: FxHashSet<_> = prefixes.iter().map(|&name| name.to_owned()).collect();
    let mut found: Vec<_> =
        prefixes.iter().map(|&name| Suggestion::Directory(name.into())).collect();
    for directory in &directories {
        let is_library = root.is_in_library(directory);
        for entry in files.list(directory).entries() {
            let name = entry.name.to_str().unwrap_or_default();
            let suggestion = match name.strip_suffix(".nim").filter(|stem| is_plain_name(stem)) {
                Some(stem) if !entry.is_dir => {
                    let target = root.resolve_import(files, importer, &format!("{written}{stem}"));
                    target
                        .filter(|target| target != importer)
                        .map(|_| Suggestion::Module(stem.into()))
                }
                _ if entry.is_dir && !is_library && is_plain_name(name) => {
                    Some(Suggestion::Directory(name.into()))
                }
                _ => None,
            };
            found.extend(suggestion.filter(|_| seen.insert(name.to_owned())));
        }
    }
    Some(found)
}

/// The part of a module path before the name at `offset`: `std/` in `import std/[os, |`.
/// `None` if a whole path precedes it.
fn directory_before(tree: &Tree, offset: TextSize) -> Option<String> {
    let mut tokens = tree.tokens_in(TextRange::up_to(offset)).iter().rev().copied().peekable();
    if tokens.peek().is_some_and(|it| matches!(it.kind, T::Name | T::String) || it.kind.is_closer())
    {
        return None;
    }
    let (mut parts, mut depth, mut is_own_item) = (Vec::new(), 0, true);
    let is_inside = |token: &Token| !matches!(token.kind, T::Import | T::From | T::Include);
    for token in tokens.take_while(is_inside) {
        match token.kind {
            T::CloseBracket => depth += 1,
            T::OpenBracket if depth > 0 => depth -= 1,
            T::OpenBracket => is_own_item = true,
            T::Comma => is_own_item = false,
            T::Dot if is_own_item => parts.push("/"),
            _ if is_own_item => parts.push(tree.text()[token.range()].trim_matches('"')),
            _ => {}
        }
    }
    let written: String = parts.into_iter().rev().collect();
    (written.is_empty() || written.ends_with('/') && Path::new(&written).is_relative())
        .then_some(written)
}
