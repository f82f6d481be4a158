//! The ever larger ranges that "expand selection" steps through.

use crate::syntax::{Node, NodeKind, Tree};
use crate::text::{TextRange, TextSize};

/// Smallest first, each inside the next, ending with the whole file.
pub fn selection_ranges(tree: &Tree, offset: TextSize) -> Vec<TextRange> {
    let mut ranges = vec![tree.word_at(offset)];
    let comment = tree.comment_at(offset).map(|comment| comment.range);
    ranges.extend(comment.or(tree.token_at(offset).map(|token| token.range())));
    let innermost = comment.map_or_else(|| tree.node_at(offset), |range| tree.covering(range));
    if innermost.kind() == NodeKind::String {
        let content = innermost.text().trim_start_matches(['r', 'R']).trim_start_matches('"');
        let start = innermost.range().end() - TextSize::of(content);
        ranges.insert(1, TextRange::at(start, TextSize::of(content.trim_end_matches('"'))));
    }
    for node in innermost.ancestors() {
        ranges.extend(between_brackets(node));
        ranges.push(node.range());
    }
    let mut reached = TextRange::empty(offset);
    ranges.retain(|&range| {
        let grows = range != reached && range.contains_range(reached);
        if grows {
            reached = range;
        }
        grows
    });
    ranges
}

/// All the arguments or items of a node that ends in a bracket.
fn between_brackets(node: Node) -> Option<TextRange> {
    use NodeKind::*;
    let first = match node.kind() {
        Call | Index | CurlyIndex => node.children().nth(1),
        Array | Curly | Tuple | Paren | Pragma | Params | GenericParams => node.first_child(),
        _ => None,
    };
    Some(first?.range().cover(node.children().last()?.range()))
}
