//! What imports mean for a list of completions: names that would need one are added, and those that
//! one leaves out are dropped.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::ranking::starts_loosely;
use super::{Completion, CompletionContext, CompletionKind, CompletionPlace, Completions};
use crate::ide::imports::{Patience, unimported};
use crate::ide::meaning::Names;
use crate::ide::{Snapshot, rendering};
use crate::index::DeclarationKind;
use crate::suggest::Symbol;
use crate::syntax::{Node, NodeKind};
use crate::text::same_identifier;
use crate::vfs::Source;

/// With fewer letters, thousands of names would fit.
const MIN_TYPED: usize = 3;
const MAX_ITEMS: usize = 30;
/// Counted from the request. A list that lacks a library is incomplete, so the client asks again.
const PATIENCE: Duration = Duration::from_millis(1500);

/// They follow the names in scope that start as typed, and precede the looser matches.
pub fn extend(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    place: CompletionPlace,
    asked_at: Instant,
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
    let patience = Patience::Until(if fitting == 0 { asked_at + PATIENCE } else { asked_at });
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

/// Drops what `from` and `except` keep out of the file, which nimsuggest lists all the same.
pub fn drop_withheld(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    context: &CompletionContext,
    symbols: &mut Vec<&Symbol>,
) {
    if symbols.is_empty() || !may_withhold(snapshot, source) {
        return;
    }
    let (Names { resolver, file, .. }, start) =
        (Names::new(snapshot, source), context.word.start());
    let is_member = context.place == CompletionPlace::Member;
    let dot = source.tree().token_before(start).filter(|_| is_member);
    // Behind its module's name, every export can be had.
    if dot.is_some_and(|dot| resolver.is_module_at(&file, dot.range().start())) {
        return;
    }
    let is_withheld = resolver.withheld_at(&file, start);
    symbols.retain(|it| {
        let needs_import = !is_member || rendering::kind(it).is_routine();
        !(needs_import && is_withheld(&it.name, &it.place.path))
    });
}

/// Spares most completions after a dot the indexing of the text that has just been edited.
fn may_withhold(snapshot: &Snapshot, source: &Source) -> bool {
    let is_sign = |it: Node| match it.kind() {
        NodeKind::From | NodeKind::Include => true,
        NodeKind::Import => it.child(NodeKind::Names).is_some(),
        _ => false,
    };
    let Snapshot { files, workspace, .. } = snapshot;
    let is_included = || {
        let root = workspace.root_of(files, source.path());
        workspace.graph(files, &root).includer_of(source.path()).is_some()
    };
    source.tree().root().descendants().any(is_sign) || is_included()
}
