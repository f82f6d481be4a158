//! Gives the modules of an import statement new paths, and keeps as much of its layout as it can.

use super::paths::{written_directory, written_module, written_path};
use super::statements::without;
use crate::ide::editing::{insert, replace};
use crate::syntax::{Import, Node, NodeKind as N};
use crate::text::{Text, TextEdit, TextRange};

/// What becomes of one import.
pub struct Change<'t> {
    pub import: Import<'t>,
    pub path: String,
    /// A new one.
    pub alias: Option<String>,
}

/// `changes` has one for each module of `statement`.
pub fn respell(text: &Text, statement: Node, changes: &[Change]) -> Vec<TextEdit> {
    let edits = |item: Node| {
        let inside = changes.iter().filter(|it| item.range().contains_range(it.import.range));
        rewrite(text, item, &inside.collect::<Vec<_>>())
    };
    statement.children().flat_map(edits).collect()
}

/// `item` is what stands between two commas of a statement: a path, or a group in brackets.
fn rewrite(text: &Text, item: Node, changes: &[&Change]) -> Vec<TextEdit> {
    let groups: Vec<_> = item.descendants().filter(|it| it.kind() == N::Array).collect();
    if changes.iter().all(|it| it.path == it.import.path) {
        return Vec::new();
    }
    let [group] = groups[..] else {
        return match changes {
            [only] if groups.is_empty() => only.in_place(&only.path),
            _ => vec![replace(item.range(), listed(changes))],
        };
    };
    let prefix = TextRange::new(item.range().start(), group.range().start());
    let old = changes.first().map_or_default(|it| it.directory_of_group());
    let new = changes.first().and_then(|it| it.path.get(..=it.path.rfind('/')?)).unwrap_or(old);
    let fits = |change: &Change, directory: &str| {
        // The compiler cannot read `../[a/b]`.
        let is_simple =
            |own: &str| !own.contains('/') || !own.starts_with('.') && !directory.starts_with('.');
        change.path.strip_prefix(directory).is_some_and(is_simple)
                && written_path(&change.path) == change.path
                // Nim 1.6 ignores an `as` between brackets.
                && change.alias.is_none()
    };
    let all_fit = |directory| changes.iter().all(|it| fits(it, directory));
    let directory = if !all_fit(old) && all_fit(new) { new } else { old };
    let (staying, leaving): (Vec<&Change>, Vec<&Change>) = changes
        .iter()
        .partition(|it| it.path == it.import.path && directory == old || fits(it, directory));
    if staying.is_empty() {
        return vec![replace(item.range(), listed(&leaving))];
    }
    let mut edits: Vec<_> =
        staying.iter().flat_map(|it| it.in_place(&it.path[directory.len()..])).collect();
    let written = written_directory(directory, item.tree().text());
    edits.extend((directory != old).then(|| replace(prefix, written)));
    if let Some(first) = leaving.first() {
        let removed: Vec<_> = leaving.iter().map(|it| it.import.range).collect();
        edits.extend(without(text, first.import.statement, &removed));
        edits.push(insert(item.range().end(), format!(", {}", listed(&leaving))));
    }
    edits
}

impl Change<'_> {
    fn as_written(&self) -> &str {
        &self.import.statement.tree().text()[self.import.range]
    }

    /// The part of its old path that stands before the bracket.
    fn directory_of_group(&self) -> &str {
        let own = self.as_written().chars().filter(|it| !matches!(it, ' ' | '"' | '`'));
        let length = self.import.path.len().saturating_sub(own.map(char::len_utf8).sum());
        self.import.path.get(..length).unwrap_or_default()
    }

    fn in_place(&self, own: &str) -> Vec<TextEdit> {
        let was_quoted = self.as_written().starts_with('"');
        let new = match written_path(own) {
            plain if was_quoted && plain == own => format!("\"{own}\""),
            written => written,
        };
        let mut around = self.import.statement.tree().covering(self.import.range).ancestors();
        let is_item = |it: &Node| {
            it.parent().is_some_and(|it| it.kind() == N::Array || it.kind().is_import())
        };
        let end = around.find(is_item).map_or(self.import.range.end(), |item| item.range().end());
        let path = (new != self.as_written()).then(|| replace(self.import.range, new));
        path.into_iter()
            .chain(self.alias.as_ref().map(|it| insert(end, format!(" as {it}"))))
            .collect()
    }
}

fn listed(changes: &[&Change]) -> String {
    let spelt = changes.iter().map(|it| {
        written_module(
            &it.path,
            it.import.is_all,
            it.alias.as_deref().or(it.import.alias.map(Node::text)),
        )
    });
    spelt.collect::<Vec<_>>().join(", ")
}
