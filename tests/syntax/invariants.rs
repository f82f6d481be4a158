//! What holds for the tree and the index of any text. The fuzz target checks the same.

use std::sync::Arc;

use nimlangserver::index::IndexedFile;
use nimlangserver::syntax::{self, NodeKind, Tree};
use nimlangserver::text::{Text, TextRange, TextSize};
use nimlangserver::vfs::Source;

pub fn check(text: &str) -> Tree {
    let tree = syntax::parse(text);
    let whole = TextRange::up_to(TextSize::of(text));
    assert_eq!(tree.root().range(), whole);
    assert!(tree.tokens().is_sorted_by(|left, right| left.range().end() <= right.range().start()));
    let ranges = tree.tokens().iter().map(|token| token.range());
    let ranges = ranges.chain(tree.comments().iter().map(|comment| comment.range));
    for range in ranges.chain(tree.errors().iter().map(|error| error.range)) {
        assert!(text.get(range.start().into()..range.end().into()).is_some(), "{range:?}");
    }
    for node in tree.root().descendants() {
        let mut reached = node.range().start();
        for child in node.children() {
            assert_eq!(child.parent(), Some(node));
            assert!(reached <= child.range().start(), "{:?} overlaps its sibling", child.text());
            reached = child.range().end();
        }
        assert!(reached <= node.range().end(), "{:?} ends before its child", node.text());
        if matches!(node.kind(), NodeKind::Routine | NodeKind::TypeDef | NodeKind::Definition) {
            node.doc_range().map(|range| syntax::doc_text(text, range));
        }
        if node.string_value().is_some() {
            let parts = syntax::interpolations(text, node.range());
            assert!(parts.iter().all(|&part| node.range().contains_range(part)));
        }
    }
    assert!(syntax::imports(&tree).iter().all(|import| whole.contains_range(import.range)));
    for (offset, _) in text.char_indices().step_by(text.len() / 16 + 1) {
        let offset = TextSize::new(offset as u32);
        assert!(tree.node_at(offset).range().contains_inclusive(offset));
        assert_eq!(tree.enclosing(offset).last(), Some(tree.root()));
        assert!(tree.call_at(offset).is_none_or(|call| call.arguments_start <= offset));
    }
    check_index(text);
    tree
}

fn check_index(text: &str) {
    let file =
        IndexedFile::new(&Arc::new(Source::new("a.nim".into(), Arc::new(Text::new(text)), false)));
    assert!(
        file.occurrences().is_sorted_by(|left, right| left.range().end() <= right.range().start())
    );
    assert!(file.occurrences().iter().all(|it| text.is_char_boundary(it.range().end().into())));
    assert!(file.declarations().is_sorted_by_key(|declaration| declaration.name_range().start()));
    for declaration in file.declarations() {
        assert!(declaration.range().contains_range(declaration.name_range()));
        assert!(declaration.signature().contains(declaration.name().trim()));
        assert!(declaration.conditions().len() <= text.len());
        assert!(
            declaration
                .parent()
                .is_none_or(|parent| parent.range().contains_range(declaration.name_range()))
        );
    }
}
