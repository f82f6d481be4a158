//! Texts shown to the compiler in place of the user's, to make it tell more.

use std::fmt::Write;
use std::path::Path;

use crate::syntax::{Node, NodeKind, Tree};
use crate::text::{TextRange, TextSize};

const PROBE: &str = "nimlangserverProbe";

/// A text with a variable declared after each name whose type `outline` does not give.
pub struct Probed {
    pub text: String,
    /// By probe, the name whose type it has.
    subjects: Vec<TextSize>,
    /// Where each insertion ends in the new text, and how much was inserted up to there.
    shifts: Vec<(TextSize, TextSize)>,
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

    /// Where the user's `offset` is in the new text.
    pub fn moved(&self, offset: TextSize) -> TextSize {
        let earlier = self.shifts.partition_point(|&(end, shift)| end - shift <= offset);
        offset + self.shifts[..earlier].last().map_or(0.into(), |&(_, shift)| shift)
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

/// Code that has `modules` compiled, and takes no names from them.
pub fn importing<'a>(modules: impl Iterator<Item = &'a Path>) -> String {
    let line = |(index, path)| format!("from {} as m{index} import nil\n", literal(path));
    modules.enumerate().map(line).collect()
}

/// `path` as the string of an import, in which `$` starts a substitution.
pub fn literal(path: &Path) -> String {
    let mut literal = String::from('"');
    for byte in path.as_os_str().as_encoded_bytes() {
        let _ = match byte {
            b'$' => write!(literal, "$$"),
            b'"' | b'\\' | ..b' ' | 0x7f.. => write!(literal, "\\x{byte:02X}"),
            _ => write!(literal, "{}", char::from(*byte)),
        };
    }
    literal + "\""
}
