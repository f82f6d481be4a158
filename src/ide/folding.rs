//! The runs of lines that an editor can fold away.

use std::cmp::Reverse;

use crate::syntax::{Comment, Node, NodeKind as N, Tree};
use crate::text::{Text, TextRange};
use crate::vfs::Source;

/// Lines count from 0. The first stays visible.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fold {
    pub first_line: u32,
    pub last_line: u32,
    pub kind: FoldKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FoldKind {
    Code,
    Comment,
    Imports,
    /// From `# region` to `# endregion`.
    Region,
}

/// Sorted, with at most one fold for each first line.
pub fn folds(source: &Source) -> Vec<Fold> {
    let (tree, text) = (source.tree(), source.text());
    let (mut folds, mut imports) = (Vec::new(), TextRange::default());
    for node in tree.root().descendants() {
        folds.extend(code_fold(text, node));
        if node.kind().is_import() && node.range().start() >= imports.end() {
            let following = std::iter::successors(Some(node), |it| it.next_sibling());
            let run = following.take_while(|it| it.kind().is_import());
            imports = run.fold(node.range(), |range, it| range.cover(it.range()));
            folds.push(fold(text, imports, FoldKind::Imports));
        }
    }
    comment_folds(&tree, text, &mut folds);
    folds.retain(|fold| fold.first_line < fold.last_line);
    folds.sort_by_key(|fold| (fold.first_line, Reverse(fold.last_line)));
    folds.dedup_by_key(|fold| fold.first_line);
    folds
}

fn fold(text: &Text, range: TextRange, kind: FoldKind) -> Fold {
    Fold { first_line: text.line_of(range.start()), last_line: text.line_of(range.end()), kind }
}

fn code_fold(text: &Text, node: Node) -> Option<Fold> {
    let range = match node.kind() {
        N::Routine | N::TypeDef => {
            node.doc_range().map_or(node.range(), |docs| docs.cover(node.range()))
        }
        // Its later branches fold on their own.
        N::Try | N::BlockCall => {
            TextRange::new(node.range().start(), node.child(N::Block)?.range().end())
        }
        N::Branch | N::Of | N::Else | N::Except | N::Finally | N::Case | N::While | N::For => {
            node.range()
        }
        N::BlockStatement | N::Static | N::Defer | N::PragmaBlock | N::Lambda | N::Do => {
            node.range()
        }
        N::Call | N::Command | N::Array | N::Curly | N::Tuple | N::Paren | N::Pragma => {
            node.range()
        }
        N::String | N::Definition => node.range(),
        kind if kind.is_section() => node.range(),
        _ => return None,
    };
    memchr::memchr2(b'\n', b'\r', text.as_str()[range].as_bytes())?;
    let mut fold = fold(text, range, FoldKind::Code);
    // A bracket that closes on a line of its own stays visible.
    if text.line(fold.last_line).trim_start().starts_with([')', ']', '}']) {
        fold.last_line -= 1;
    }
    Some(fold)
}

fn comment_folds(tree: &Tree, text: &Text, folds: &mut Vec<Fold>) {
    let marker = |comment: &Comment| {
        let word = tree.text()[comment.range].trim_start_matches(['#', ' ']).split(' ').next();
        word.filter(|word| {
            !comment.is_doc && comment.indent.is_some() && matches!(*word, "region" | "endregion")
        })
    };
    let is_plain = |it: &Comment| it.indent.is_some() && !it.is_block && marker(it).is_none();
    let continues = |above: &Comment, below: &Comment| {
        is_plain(above)
            && is_plain(below)
            && above.is_doc == below.is_doc
            && text.line_of(above.range.end()) + 1 == text.line_of(below.range.start())
    };
    let mut regions = Vec::new();
    for run in tree.comments().chunk_by(continues) {
        let range = run[0].range.cover(run[run.len() - 1].range);
        match marker(&run[0]) {
            Some("region") => regions.push(range),
            Some(_) => folds.extend(
                regions.pop().map(|start| fold(text, start.cover(range), FoldKind::Region)),
            ),
            None => folds.push(fold(text, range, FoldKind::Comment)),
        }
    }
}
