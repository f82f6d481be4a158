//! Adds the names that would need an import to a list of completions.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::ranking::starts_loosely;
use super::{Completion, CompletionKind, CompletionPlace, Completions, Suggestion};
use crate::ide::Snapshot;
use crate::ide::imports::{Patience, unimported};
use crate::ide::meaning::Names;
use crate::index::DeclarationKind;
use crate::syntax::{NodeKind, Selection};
use crate::text::{Name, same_identifier};
use crate::vfs::Source;

/// With fewer letters, thousands of names would fit.
const MIN_TYPED: usize = 3;
const MAX_ITEMS: usize = 30;

/// They follow the names in scope that start as typed, and precede the looser matches.
pub fn extend(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    place: CompletionPlace,
    list: &mut Completions,
) {
    let typed = &source.as_str()[list.range];
    let fitting = list.items.iter().take_while(|it| starts_loosely(&it.label, typed)).count();
    let is_short = typed.chars().count() < MIN_TYPED;
    let suits: fn(DeclarationKind) -> bool = match place {
        CompletionPlace::Name => |_| true,
        CompletionPlace::Type => DeclarationKind::is_type,
        // Nothing says that these take the receiver, so they are a last resort.
        CompletionPlace::Member if fitting == 0 && !is_short => DeclarationKind::is_routine,
        _ => return,
    };
    if is_short {
        list.is_incomplete = true;
        return;
    }
    let is_wanted = |name: &str, kind| {
        starts_loosely(name, typed)
            && suits(kind)
            && !list.items[..fitting].iter().any(|it| same_identifier(&it.label, name))
    };
    // The libraries are read once, and only a list with nothing better in it waits for that.
    let patience = if fitting == 0 { Patience::Wait } else { Patience::Skip };
    let (found, has_more) =
        unimported(&Names::new(snapshot, source), patience, MAX_ITEMS, is_wanted);
    let items = found.into_iter().map(|it| Completion {
        label: it.name,
        kind: CompletionKind::Symbol(it.kind),
        detail: format!("import {}", it.module),
        documentation: String::new(),
        is_deprecated: false,
        overloads: 0,
        insertion: None,
        import: Some(it.module),
    });
    list.items.splice(fitting..fitting, items);
    list.is_incomplete |= has_more;
}

/// The names that `from` and `except` keep out of the file, which nimsuggest lists all the same.
pub fn left_out(Names { resolver, file, .. }: &Names, in_scope: &[Suggestion]) -> FxHashSet<Name> {
    let tree = file.source().tree();
    let statements =
        tree.root().children().filter(|it| matches!(it.kind(), NodeKind::Import | NodeKind::From));
    let imports = statements.flat_map(|statement| statement.imports());
    let narrowed = imports.filter(|import| !matches!(import.selection, Selection::Everything));
    let modules =
        narrowed.filter_map(|it| resolver.imported_file(file, file.import_at(it.range.start())?));
    let mut names: FxHashSet<_> = modules
        .flat_map(|module| resolver.exports(&module))
        .map(|it| Name::new(it.name()))
        .collect();
    for suggestion in in_scope {
        if let Suggestion::Symbol(declaration) = suggestion
            && !names.is_empty()
        {
            names.remove(&Name::new(declaration.name()));
        }
    }
    names
}
