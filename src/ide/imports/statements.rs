//! Adds a module to a file's imports, or takes one out, and leaves the rest as it is written.

use super::paths::written_path;
use crate::ide::editing::{
    ends_line, insert, line_at, line_end, replace, starts_line, written_name,
};
use crate::syntax::{Import, Node, NodeKind as N, Selection, TokenKind, Tree};
use crate::text::{Text, TextEdit, TextRange, TextSize, same_identifier};
use crate::vfs::Source;

/// Makes `name` of `module` visible at `used_at`.
pub fn add_import(source: &Source, module: &str, name: &str, used_at: TextSize) -> TextEdit {
    let (tree, text) = (source.tree(), source.text());
    let earlier = tree.root().children().take_while(|it| it.range().end() <= used_at);
    let statements: Vec<_> =
        earlier.filter(|it| matches!(it.kind(), N::Import | N::From)).collect();
    let imports: Vec<_> = statements.iter().flat_map(|it| it.imports()).collect();
    let joined = imports.iter().find_map(|it| extend_names(it, module, name));
    if let Some(edit) = joined.or_else(|| extend_group(&imports, module)) {
        return edit;
    }
    let (statement, end) = (format!("import {}", written_path(module)), line_end(text));
    let is_standard = |path: &str| path.starts_with("std/");
    let last_alike = imports.iter().rev().find(|it| is_standard(&it.path) || !is_standard(module));
    match last_alike.map(|it| it.statement.range().end()).filter(|at| ends_line(text, *at)) {
        Some(after) => insert(line_at(text, after).end(), format!("{end}{statement}")),
        None => match statements.first() {
            Some(first) => insert(line_at(text, first.range().start()).start(), statement + end),
            None => insert(after_header(&tree, text, used_at), format!("{statement}{end}{end}")),
        },
    }
}

/// `from module import a` gains `name`.
fn extend_names(import: &Import, module: &str, name: &str) -> Option<TextEdit> {
    let Selection::Only(names) = &import.selection else { return None };
    let is_same = import.path == module || Some(&*import.path) == module.strip_prefix("std/");
    let last = names.last().filter(|_| is_same)?;
    Some(insert(last.range().end(), format!(", {}", written_name(name))))
}

/// `import std/[a, c]` gains `b`, in its place in the alphabet.
fn extend_group(imports: &[Import], module: &str) -> Option<TextEdit> {
    let (_, name) = module.rsplit_once('/').filter(|_| written_path(module) == module)?;
    let is_sibling = |it: &&Import| {
        let own = &it.statement.tree().text()[it.range];
        let item = it.statement.tree().covering(it.range);
        item.parent().is_some_and(|list| list.kind() == N::Array)
            && it.path.strip_suffix(own) == module.strip_suffix(name)
    };
    let siblings: Vec<_> = imports.iter().filter(is_sibling).collect();
    Some(match siblings.iter().find(|it| *it.path > *module) {
        Some(next) => insert(next.range.start(), format!("{name}, ")),
        None => insert(siblings.last()?.range.end(), format!(", {name}")),
    })
}

/// Below the file's opening comments, pragmas and examples, and above the first statement with the
/// comment that it has to itself.
fn after_header(tree: &Tree, text: &Text, used_at: TextSize) -> TextSize {
    let is_header =
        |it: &Node| it.range().end() < used_at && (it.kind() == N::Pragma || it.is_example());
    let first = tree.root().children().find(|it| !is_header(it));
    let start = first.map_or(used_at, |it| it.range().start()).min(used_at);
    let line = text.line_of(start);
    let is_comment = |line: &u32| {
        let range = text.line_range(*line);
        let comment = tree.comment_at(range.end()).filter(|it| it.range.start() == range.start());
        comment.is_some_and(|it| !it.is_block && !text.line(*line).starts_with("##"))
    };
    let top = (0..line).rev().take_while(is_comment).last().filter(|top| *top > 0);
    line_at(text, text.line_range(top.unwrap_or(line)).start()).start()
}

/// The import that the compiler's `message` at `offset` is about. Inside brackets, Nim 1.6 points
/// at no module in particular.
pub fn reported_import<'t>(tree: &'t Tree, offset: TextSize, message: &str) -> Option<Import<'t>> {
    let name = message.split('\'').nth(1)?;
    let mut imports = tree.import_at(offset)?.imports();
    imports.retain(|it| same_identifier(it.module_name(), name));
    let nearest = imports.iter().position(|it| it.range.end() >= offset).unwrap_or(0);
    imports.into_iter().nth(nearest)
}

/// Takes the modules at `removed` out of `statement`, or the statement itself if none is left.
pub fn without(text: &Text, statement: Node, removed: &[TextRange]) -> Vec<TextEdit> {
    let kept = statement.imports().into_iter().map(|import| import.range);
    let kept: Vec<_> = kept.filter(|range| !removed.contains(range)).collect();
    if kept.is_empty() {
        return vec![without_statement(text, statement)];
    }
    let mut edits = Vec::new();
    let lists = statement.descendants().filter(|it| *it == statement || it.kind() == N::Array);
    let is_kept = |node: &Node| kept.iter().any(|range| node.range().contains_range(*range));
    for list in lists.filter(is_kept) {
        let items: Vec<_> = list.children().filter(|it| it.kind() != N::Names).collect();
        let mut previous = None;
        for run in items.chunk_by(|one, next| is_kept(one) == is_kept(next)) {
            let (Some(first), Some(last)) = (run.first(), run.last()) else { continue };
            if is_kept(first) {
                previous = Some(*last);
            } else {
                let next = last.next_sibling().filter(|it| it.kind() != N::Names);
                edits.extend(without_items(
                    text,
                    previous,
                    first.range().cover(last.range()),
                    next,
                ));
            }
        }
    }
    edits.sort_by_key(|edit| edit.range.start());
    edits
}

/// Comments that stand by the neighbours stay.
fn without_items(
    text: &Text,
    previous: Option<Node>,
    items: TextRange,
    next: Option<Node>,
) -> Vec<TextEdit> {
    let delete = |start, end| replace(TextRange::new(start, end), "");
    let Some(tree) = previous.or(next).map(Node::tree) else { return Vec::new() };
    let comma_after = |offset| tree.token_after(offset).filter(|it| it.kind == TokenKind::Comma);
    let end = comma_after(items.end()).map_or(items.end(), |comma| comma.range().end());
    match (previous, next) {
        (_, Some(next)) if starts_line(text, items.start()) || !ends_line(text, end) => {
            vec![delete(items.start(), next.range().start())]
        }
        (None, Some(next)) => vec![delete(items.start(), next.range().start())],
        (Some(previous), _) => {
            let gap = TextRange::new(previous.range().end(), items.start());
            if !text.as_str()[gap].contains('#') {
                return vec![delete(gap.start(), items.end())];
            }
            let comma = comma_after(gap.start()).map(|comma| replace(comma.range(), ""));
            let above = text.line_range(text.line_of(items.start()).saturating_sub(1)).end();
            let items = match ends_line(text, end) && starts_line(text, items.start()) {
                true => delete(above, line_at(text, end).end()),
                false => delete(items.start(), end),
            };
            comma.into_iter().chain([items]).collect()
        }
        (None, None) => Vec::new(),
    }
}

fn without_statement(text: &Text, statement: Node) -> TextEdit {
    let range = statement.range();
    let block = statement.parent().filter(|parent| parent.kind() == N::Block);
    let is_alone = block.is_some_and(|block| block.children().count() == 1);
    let has_lines = starts_line(text, range.start()) && ends_line(text, range.end());
    if !has_lines || is_alone {
        return replace(range, "discard");
    }
    let next_line = text.line_range(text.line_of(range.end()) + 1).start();
    replace(TextRange::new(line_at(text, range.start()).start(), next_line), "")
}
