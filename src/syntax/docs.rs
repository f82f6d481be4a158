//! Which doc comments belong to a declaration. In Nim they follow what they describe.

use super::{Comment, Node, NodeKind, TokenKind};
use crate::text::{TextRange, TextSize};

impl Node<'_> {
    /// The doc comments of a `Module`, `Routine`, `TypeDef` or `Definition`. They may lie after
    /// the node's end. [`doc_text`] gives their content.
    pub fn doc_range(self) -> Option<TextRange> {
        if self.kind() == NodeKind::Module {
            return self.docs_after(TextSize::new(0), 0);
        }
        let tree = self.tree();
        if tree.comments().is_empty() {
            return None;
        }
        let is_member = self.kind() == NodeKind::Definition
            && self.parent().is_some_and(|parent| !parent.kind().is_section());
        let own_indent = tree.token_after(self.range().start())?.indent();
        let margin = match own_indent {
            Some(indent) => usize::from(indent) + usize::from(!is_member),
            None if is_member => 1,
            None => self
                .parent()
                .and_then(|parent| parent.tokens().first()?.indent())
                .map_or(1, |indent| usize::from(indent) + 1),
        };
        let header_end = self.header_end().and_then(|end| self.docs_after(end, margin));
        header_end.or_else(|| {
            let comma =
                tree.token_after(self.range().end()).filter(|next| next.kind == TokenKind::Comma);
            self.docs_after(comma.map_or(self.range(), |comma| comma.range()).end(), margin)
        })
    }

    /// The end of the last token before the body or the first member.
    fn header_end(self) -> Option<TextSize> {
        let mut owner = self;
        if self.kind() != NodeKind::Routine {
            owner = self.inside(NodeKind::Value)?;
            while owner.kind() == NodeKind::Modifier {
                owner = owner.first_child()?;
            }
        }
        let is_member =
            |child: &Node| matches!(child.kind(), NodeKind::Block | NodeKind::Definition);
        let first = owner.children().find(is_member).filter(|first| !first.range().is_empty());
        let first = if self.kind() == NodeKind::Routine { first? } else { first.unwrap_or(owner) };
        Some(self.tree().token_before(first.range().start())?.range().end())
    }

    /// The first run of doc comments between `offset` and the next token.
    fn docs_after(self, offset: TextSize, margin: usize) -> Option<TextRange> {
        let tree = self.tree();
        let comments = &tree.comments()
            [tree.comments().partition_point(|comment| comment.range.start() < offset)..];
        let next_token = tree
            .token_after(offset)
            .map_or(TextSize::of(tree.text()), |token| token.range().start());
        let in_gap = comments.iter().take_while(|comment| comment.range.start() < next_token);
        let is_indented =
            |comment: &&Comment| comment.indent.is_none_or(|indent| usize::from(indent) >= margin);
        let mut docs = in_gap.filter(|comment| comment.is_doc).take_while(is_indented);
        let first = docs.next()?;
        let mut range = first.range;
        for next in docs.take_while(|next| !next.is_block && !first.is_block) {
            let between = &tree.text()[TextRange::new(range.end(), next.range.start())];
            if between.matches('\n').count() > 1 {
                break;
            }
            range = range.cover(next.range);
        }
        Some(range)
    }
}

/// The text of the doc comments at `range`, without their markers and common margin.
pub fn doc_text(text: &str, range: TextRange) -> String {
    let comments = &text[range];
    let lines: Vec<&str> = match comments.strip_prefix("##[") {
        Some(block) => block.trim_suffix("]##").trim_start_matches(' ').lines().collect(),
        None => comments.lines().filter_map(|line| line.trim_start().strip_prefix("##")).collect(),
    };
    let margin_of = |line: &&str| line.len() - line.trim_start_matches(' ').len();
    let skipped = usize::from(comments.starts_with("##["));
    let written = lines.iter().skip(skipped).filter(|line| !line.trim().is_empty());
    let margin = written.map(margin_of).min().unwrap_or(0);
    let unindented = lines.iter().map(|line| line[margin.min(margin_of(line))..].trim_end());
    unindented.collect::<Vec<_>>().join("\n").trim_matches('\n').to_owned()
}
