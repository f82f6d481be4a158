//! Texts shown to the compiler in place of the user's, to make it faster or make it tell more.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::syntax::{Node, NodeKind, TokenKind, Tree};
use crate::text::{Name, TextRange, TextSize};

const PROBE: &str = "nimlangserverProbe";

/// A text with a variable declared after each name whose type `outline` does not give.
pub struct Probed {
    pub text: String,
    /// By probe, the name whose type it has.
    subjects: Vec<TextSize>,
    /// Where each insertion ends in the new text, and how much was inserted up to there.
    shifts: Vec<(TextSize, TextSize)>,
}

/// The text without the routine bodies that cannot matter at `cursor`, line for line. Every query
/// recompiles the module, and bodies are most of that work.
///
/// A body matters only if it may run at compile time or lend its effects to a caller, and for
/// either its routine must be named by code that stays.
pub fn focused(tree: &Tree, cursor: TextSize) -> Option<String> {
    let mut bodies: FxHashMap<Name, Vec<TextRange>> = FxHashMap::default();
    let mut kept = Vec::new();
    let mut from = TextSize::new(0);
    for routine in top_level_routines(tree.root()) {
        let Some((name, body)) = removable_body(routine) else { continue };
        if !tree.enclosing(cursor).any(|node| node.range() == routine.range()) {
            bodies.entry(Name::new(name.text())).or_default().push(body);
            kept.push(TextRange::new(from, name.range().start()));
            kept.push(TextRange::new(name.range().end(), body.start()));
            from = body.end();
        }
    }
    kept.push(TextRange::new(from, TextSize::of(tree.text())));
    // The compiler stops within the statement that holds the cursor.
    let statement = tree.enclosing(cursor).filter(|node| node.kind() != NodeKind::Module).last();
    let end = statement.map_or(cursor, |statement| statement.range().end());
    kept.retain_mut(|range| range.intersect(TextRange::up_to(end)).map(|it| *range = it).is_some());
    while let Some(range) = kept.pop() {
        let names = tree.tokens_in(range).iter().filter(|token| token.kind == TokenKind::Name);
        for token in names {
            kept.extend(bodies.remove(&Name::new(&tree.text()[token.range()])).unwrap_or_default());
        }
    }
    let mut removed: Vec<_> = bodies.into_values().flatten().map(Range::<usize>::from).collect();
    removed.sort_by_key(|body| body.start);
    let (text, mut copied) = (tree.text(), 0);
    let mut focused = String::with_capacity(text.len());
    for body in &removed {
        focused.extend([&text[copied..body.start], "discard"]);
        focused.extend(text[body.clone()].matches(['\r', '\n']));
        copied = body.end;
    }
    (!removed.is_empty()).then(|| focused + &text[copied..])
}

fn top_level_routines(module: Node<'_>) -> Vec<Node<'_>> {
    use NodeKind::*;
    let (mut routines, mut pending) = (Vec::new(), vec![module]);
    while let Some(node) = pending.pop() {
        match node.kind() {
            Routine => routines.push(node),
            Module | When | Branch | Else | Block => pending.extend(node.children()),
            _ => {}
        }
    }
    routines.sort_by_key(|routine| routine.range().start());
    routines
}

/// Operators, iterators and converters are called without being named, and `auto` takes its
/// meaning from the body.
fn removable_body(routine: Node<'_>) -> Option<(Node<'_>, TextRange)> {
    let name = routine.child(NodeKind::Binding)?.first_child()?;
    let body = routine.child(NodeKind::Block)?;
    let is_called_by_name = !name.text().starts_with('`')
        && matches!(routine.keyword(), TokenKind::Proc | TokenKind::Func | TokenKind::Method);
    let result = routine.child(NodeKind::Type);
    let is_inferred = result.is_some_and(|it| it.descendants().any(|part| part.is_name("auto")));
    let is_on_own_lines = body.tokens().first()?.indent().is_some();
    (is_called_by_name && is_on_own_lines && !is_inferred).then_some((name, body.range()))
}

/// The text with a whole placeholder for the half-typed `member` after a dot, so that it is the
/// same text for every letter typed. The compiler filters by the member unless it is on a new line.
pub fn without_member(text: &str, member: TextRange, column: u32) -> String {
    let (before, after) = (&text[..member.start().into()], &text[member.end().into()..]);
    [before, "\n", &" ".repeat(column as usize + 2), PROBE, after].concat()
}

impl Probed {
    /// `outline` types `let` and `var`, but neither constants nor loop variables.
    pub fn new(tree: &Tree) -> Probed {
        let (mut subjects, mut insertions) = (Vec::new(), Vec::new());
        for node in tree.root().descendants() {
            let (binders, anchor) = match node.kind() {
                NodeKind::For => (vec![node], node.child(NodeKind::Block)),
                NodeKind::ConstSection => (node.children().collect(), Some(node)),
                _ => continue,
            };
            let Some((anchor, first)) = anchor.and_then(|it| Some((it, it.tokens().first()?)))
            else {
                continue;
            };
            let line_break = first.indent().map(|indent| format!("\n{:1$}", "", indent.into()));
            for name in binders.into_iter().flat_map(bound_names).filter(|name| name.text() != "_")
            {
                let probe = format!("var {PROBE}{}: typeof({})", subjects.len(), name.text());
                insertions.push(match (node.kind(), &line_break) {
                    (NodeKind::For, Some(line_break)) => {
                        (anchor.range().start(), probe + line_break)
                    }
                    (NodeKind::For, None) => (anchor.range().start(), format!("({probe}); ")),
                    (_, Some(line_break)) => (anchor.range().end(), line_break.clone() + &probe),
                    (_, None) => continue,
                });
                subjects.push(name.range().start());
            }
        }
        insertions.sort_by_key(|(offset, _)| *offset);
        let (mut text, mut shifts, mut copied) = (String::new(), Vec::new(), TextSize::new(0));
        for (offset, insertion) in insertions {
            text.extend([&tree.text()[TextRange::new(copied, offset)], &insertion]);
            shifts.push((TextSize::of(&text), TextSize::of(&text) - offset));
            copied = offset;
        }
        Probed { text: text + &tree.text()[copied.into()..], subjects, shifts }
    }

    /// Where the user declared what the new text declares as `name` at `offset`.
    pub fn origin(&self, name: &str, offset: TextSize) -> Option<TextSize> {
        if let Some(number) = name.strip_prefix(PROBE) {
            let digits = number.split('`').next()?;
            return self.subjects.get(digits.parse::<usize>().ok()?).copied();
        }
        let earlier = self.shifts.partition_point(|&(end, _)| end <= offset);
        offset.checked_sub(self.shifts[..earlier].last().map_or(0.into(), |&(_, shift)| shift))
    }
}

fn bound_names(binder: Node<'_>) -> Vec<Node<'_>> {
    let is_pattern = |node: &Node| matches!(node.kind(), NodeKind::Binding | NodeKind::Unpack);
    let parts = binder.children().filter(is_pattern).flat_map(Node::descendants);
    parts.filter(|part| part.kind() == NodeKind::Binding).filter_map(Node::first_child).collect()
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::syntax::parse;

    #[test]
    fn only_bodies_that_kept_code_cannot_reach_are_removed() {
        let text = "\
proc helper(): int =
  2
proc size(): int =
  helper()
proc unrelated(): int =
  let a = 1
  a
proc inferred(): auto =
  1.0
const n = size()
proc here() =
  echo n
proc later() =
  echo unrelated()
";
        let cursor = TextSize::new(text.find("echo n").unwrap() as u32);
        expect![[r#"
            proc helper(): int =
              2
            proc size(): int =
              helper()
            proc unrelated(): int =
              discard

            proc inferred(): auto =
              1.0
            const n = size()
            proc here() =
              echo n
            proc later() =
              discard
        "#]]
        .assert_eq(&focused(&parse(text), cursor).unwrap());
    }
}
