//! Finds symbols by a fuzzy name, in every file of the workspace and then in its libraries.

use std::cmp::Reverse;
use std::sync::Arc;

use nucleo_matcher::pattern::{Atom, AtomKind, CaseMatching, Normalization};
use nucleo_matcher::{Config, Matcher, Utf32Str};

use super::outline;
use super::sources::searched_sources;
use crate::index::{Declaration, DeclarationKind, IndexedFile};
use crate::process::{Cancel, Cancelled};
use crate::project::Workspace;
use crate::text::{TextRange, folded, same_identifier};
use crate::vfs::{Files, Source};

/// Nobody reads further, and clients ask again at each key.
pub const MAX_WORKSPACE_SYMBOLS: usize = 200;

#[derive(Debug, Clone, Copy)]
pub struct SymbolSearch {
    /// Otherwise the query must be a part of the name.
    pub is_fuzzy: bool,
    pub limit: usize,
}

/// One file's symbols, in a form that is quick to rule out.
struct Searchable(Box<[Entry]>);

struct Entry {
    name: TextRange,
    letters: u64,
    is_exported: bool,
    is_member: bool,
}

/// Smaller is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_inexact: bool,
    is_library: bool,
    score: Reverse<u16>,
    is_member: bool,
    length: usize,
}

/// What an editor's symbol picker shows.
pub fn workspace_symbols(
    files: &Files,
    workspace: &Workspace,
    query: &str,
    cancel: &Cancel,
) -> Result<Vec<Declaration>, Cancelled> {
    let search = SymbolSearch { is_fuzzy: true, limit: MAX_WORKSPACE_SYMBOLS };
    search_workspace_symbols(files, workspace, query, search, cancel)
}

/// Best first. Case and underscores do not matter; `Type.field` and `module.name` narrow the
/// search. Of a library, only exported symbols are found, and none for an empty query.
pub fn search_workspace_symbols(
    files: &Files,
    workspace: &Workspace,
    query: &str,
    search: SymbolSearch,
    cancel: &Cancel,
) -> Result<Vec<Declaration>, Cancelled> {
    let query = query.trim().trim_matches('`');
    let is_word = |part: &str| part.starts_with(char::is_alphabetic);
    let qualified = query
        .rsplit_once('.')
        .filter(|(owner, name)| is_word(owner) && (name.is_empty() || is_word(name)));
    let (owner, wanted) = qualified.map_or((None, query), |(owner, name)| (Some(owner), name));
    let needle = folded(wanted);
    let atom =
        Atom::new(&needle, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy, false);
    let (mut matcher, mut buffer) = (Matcher::new(Config::DEFAULT), Vec::new());
    let letters = if needle.is_ascii() { letters_of(&needle) } else { 0 };

    let sources = searched_sources(files, workspace, !query.is_empty());
    let mut hits = Vec::new();
    for (number, (source, is_library)) in sources.iter().enumerate() {
        if cancel.is_cancelled() {
            return Err(Cancelled);
        }
        let searchable = source.derived(|| Searchable::new(source));
        let possible = searchable.0.iter().filter(|it| it.letters & letters == letters);
        for entry in possible.filter(|entry| entry.is_exported || !is_library) {
            let name = source.as_str()[entry.name].trim_matches(['`', '"']);
            if let Some(score) = atom.score(Utf32Str::new(name, &mut buffer), &mut matcher)
                && (search.is_fuzzy || folded(name).contains(&needle))
            {
                let rank = Rank {
                    is_inexact: !same_identifier(name, wanted),
                    is_library: *is_library,
                    score: Reverse(score),
                    is_member: entry.is_member,
                    length: if needle.is_empty() { 0 } else { name.len() },
                };
                hits.push((rank, number, entry.name.start()));
            }
        }
    }
    hits.sort_unstable();
    let found = hits.iter().filter_map(|&(_, number, offset)| {
        IndexedFile::new(&sources[number].0).declaration_at(offset)
    });
    let owned =
        found.filter(|declaration| owner.is_none_or(|owner| belongs_to(declaration, owner)));
    Ok(owned.take(search.limit).collect())
}

fn belongs_to(declaration: &Declaration, owner: &str) -> bool {
    let owners = [declaration.parent(), Some(declaration.file().module())];
    owners
        .iter()
        .flatten()
        .any(|it| same_identifier(&it.name().to_lowercase(), &owner.to_lowercase()))
}

impl Searchable {
    fn new(source: &Arc<Source>) -> Searchable {
        let listed = outline(&IndexedFile::new(source)).into_iter().map(|item| item.declaration);
        let mut entries = Vec::new();
        for declaration in listed {
            // A body stands for its forward declaration, which may be the one with the `*`.
            if declaration.bodies_in_file().next().is_none() {
                let is_exported = declaration.is_exported()
                    || declaration.forward_in_file().is_some_and(|it| it.is_exported());
                entries.push(Entry {
                    name: declaration.name_range(),
                    letters: letters_of(declaration.name()),
                    is_exported,
                    is_member: matches!(
                        declaration.kind(),
                        DeclarationKind::Field | DeclarationKind::EnumMember
                    ),
                });
            }
        }
        Searchable(entries.into())
    }
}

/// A bit for each character that it has, ignoring case. Beyond ASCII, accents may be ignored too.
fn letters_of(name: &str) -> u64 {
    name.bytes().fold(0, |letters, byte| {
        letters | if byte.is_ascii() { 1 << (byte.to_ascii_uppercase() % 64) } else { u64::MAX }
    })
}
