//! Writes out the inferred types of variables and constants.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use super::editing::{insert, line_at};
use super::inlay_hints::{Hint, type_hints};
use super::meaning::Names;
use super::{Answer, Fix, Snapshot};
use crate::process::Cancel;
use crate::suggest::Urgency;
use crate::syntax::{self, NodeKind};
use crate::text::TextRange;
use crate::vfs::{FileEdits, Source};

/// An offer that nobody has asked for must not hold up the others, such as the one to restart.
const OFFER_PATIENCE: Duration = Duration::from_millis(400);

/// For those declared on the lines of `range`. Unless `is_requested`, only a compiler that is
/// running and quick to answer is asked.
pub fn write_types(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    range: TextRange,
    is_requested: bool,
) -> anyhow::Result<Answer<Option<Fix>>> {
    let lines = line_at(source.text(), range.start()).cover(line_at(source.text(), range.end()));
    let hints = if is_requested {
        type_hints(snapshot, source, lines)
    } else {
        Ok(at_hand(snapshot, source, lines))
    };
    let names = Names::new(snapshot, source);
    Ok(Answer::or_guess(hints, Vec::new)?.map(|mut hints| {
        hints.retain(|hint| hint.is_insertable && can_be_written(&names, hint));
        let title = match &hints[..] {
            [] => return None,
            [only] => format!("Write out the type `{}`", only.label.trim_start_matches([':', ' '])),
            _ => "Write out the inferred types".to_owned(),
        };
        let edits = hints.into_iter().map(|hint| insert(hint.offset, hint.label)).collect();
        Some(Fix { title, edits: FileEdits { source: source.clone(), edits } })
    }))
}

fn at_hand(snapshot: &Snapshot, source: &Arc<Source>, lines: TextRange) -> Vec<Hint> {
    if !snapshot.compiler(source, Urgency::Background).is_running() {
        return Vec::new();
    }
    let hasty = Snapshot { cancel: Cancel::default(), ..snapshot.clone() };
    thread::scope(|scope| {
        scope.spawn(|| {
            _ = hasty.cancel.signal().recv_timeout(OFFER_PATIENCE);
            hasty.cancel.cancel();
        });
        let hints = type_hints(&hasty, source, lines);
        hasty.cancel.cancel();
        hints.unwrap_or_default()
    })
}

/// A value may have a type that is private, not imported, or printed as no one could write it.
fn can_be_written(names: &Names, hint: &Hint) -> bool {
    let tree = syntax::parse(&format!("var it{}", hint.label));
    let in_scope = names.resolver.names_in_scope(&names.file, hint.offset);
    let is_known = |name: syntax::Node| {
        let is_label = |it: syntax::Node| matches!(it.kind(), NodeKind::Binding | NodeKind::Pragma);
        name.ancestors().any(is_label) || in_scope.iter().any(|it| name.is_name(it.name()))
    };
    let mut nodes = tree.root().descendants();
    tree.errors().is_empty()
        && nodes.all(|node| match node.kind() {
            NodeKind::Name => is_known(node),
            NodeKind::Command | NodeKind::Call => false,
            _ => true,
        })
}
