//! A parser finishes each node after its children. The tree has it before them.

use super::lexer::range;
use super::tree::NodeData;
use super::{MAX_NESTING, NodeKind, SyntaxError};

pub(super) const TOO_DEEP: &str = "nested deeper than the limit of 1,000";

#[derive(Clone, Copy, Default)]
struct Ancestor {
    index: u32,
    start: u32,
    nesting: u32,
}

/// Adds the `finished` statements to the module that `nodes` holds. Links each node to its parent,
/// and cuts off what is nested too deep.
pub(super) fn append_parents_first(
    finished: &[NodeData],
    nodes: &mut Vec<NodeData>,
    errors: &mut Vec<SyntaxError>,
) {
    // A node's depth is how many subtrees have begun by its position, less those that have ended.
    // Counting them takes no branch, which makes it much faster than keeping a stack.
    let mut begun = vec![0_u32; finished.len()];
    for (position, node) in finished.iter().enumerate() {
        begun[position - node.descendants as usize] += 1;
    }
    let earlier = nodes.len();
    nodes.extend_from_slice(finished);
    nodes[0].descendants = nodes.len() as u32 - 1;
    let mut open = vec![Ancestor::default()];
    let mut too_deep = Vec::new();
    let mut all_begun = finished.len();
    for (position, &(mut node)) in finished.iter().enumerate().rev() {
        let depth = all_begun - position - 1;
        all_begun -= begun[position] as usize;
        let (parent, index) = (open[depth], earlier + position - node.descendants as usize + depth);
        node.parent = parent.index;
        // A `Missing` first child would lie before its parent.
        node.start = node.start.max(parent.start);
        node.end = node.end.max(node.start);
        nodes[index] = node;
        let nesting = parent.nesting + u32::from(node.kind.nests());
        if nesting as usize == MAX_NESTING + 1 && node.kind.nests() && node.descendants > 0 {
            too_deep.push(position);
        }
        if depth + 1 == open.len() {
            open.push(Ancestor::default());
        }
        open[depth + 1] = Ancestor { index: index as u32, start: node.start, nesting };
    }
    if !too_deep.is_empty() {
        nodes.truncate(earlier);
        append_parents_first(&without_subtrees(finished, too_deep, errors), nodes, errors);
    }
}

/// Turns the nodes at the descending `positions` into childless errors.
fn without_subtrees(
    finished: &[NodeData],
    mut positions: Vec<usize>,
    errors: &mut Vec<SyntaxError>,
) -> Vec<NodeData> {
    let mut kept = Vec::new();
    let mut kept_before = Vec::with_capacity(finished.len());
    for (position, &(mut node)) in finished.iter().enumerate() {
        kept_before.push(kept.len());
        let first = kept_before[position - node.descendants as usize];
        if positions.pop_if(|next| *next == position).is_some() {
            kept.truncate(first);
            node.kind = NodeKind::Error;
            let range = range(node.start as usize, node.end as usize);
            errors.push(SyntaxError { range, message: TOO_DEEP.into() });
        }
        node.descendants = (kept.len() - first) as u32;
        kept.push(node);
    }
    kept
}
