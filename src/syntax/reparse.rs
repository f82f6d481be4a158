//! Parses again only the top-level declaration that an edit is in.
//!
//! The tree is the one that [`parse`] would give. Where an edit could reach beyond its declaration,
//! as an open bracket or string does, the whole text is parsed.

use super::token::UNCLOSED;
use super::tree::NodeData;
use super::{Comment, SyntaxError, Token, TokenKind as T, Tree, parse};
use crate::text::{Change, TextRange, TextSize};

/// A place between two top-level statements, as an index into each of a tree's lists.
#[derive(Clone, Copy)]
struct Seam {
    offset: u32,
    node: usize,
    token: usize,
    comment: usize,
}

/// `earlier` may be the tree of any text.
pub fn reparse(earlier: &Tree, text: &str) -> Tree {
    patched(earlier, text).unwrap_or_else(|| parse(text))
}

fn patched(old: &Tree, text: &str) -> Option<Tree> {
    let Change { removed, inserted } = Change::between(old.text(), text);
    let moved = |offset: u32| offset - u32::from(removed.end()) + u32::from(inserted.end());
    let seams = seams(old);
    // The statement before may have looked two tokens ahead.
    let is_before = |seam: &&Seam| {
        old.tokens.get(seam.token + 2).is_some_and(|it| it.start < removed.start().into())
    };
    let from = *seams.iter().rfind(is_before)?;
    let mut later = seams.iter().skip_while(|seam| seam.offset <= removed.end().into());
    let (to, beyond) = (*later.next()?, later.next());
    // With the next declaration, which shows whether this one still ends where it did.
    let end = beyond.map_or(text.len(), |seam| moved(seam.offset) as usize);
    let new = parse(&text[from.offset as usize..end]);
    let length = moved(to.offset) - from.offset;
    let upto = *self::seams(&new).iter().find(|seam| seam.offset == length)?;
    let start = Seam { offset: 0, node: 1, token: 0, comment: 0 };
    let is_sound = is_contained(old, from, to) && is_contained(&new, start, upto);
    is_sound.then(|| spliced(old, [from, to], &new, upto, text))
}

/// Those before a declaration at the margin, where neither lexer nor parser has any state.
fn seams(tree: &Tree) -> Vec<Seam> {
    let (mut seams, mut node) = (Vec::new(), 1);
    while let Some(&NodeData { start: offset, descendants, .. }) = tree.nodes.get(node) {
        let token = tree.tokens_before(offset.into());
        let Token { start, indent, kind, .. } = tree.tokens[token];
        let is_routine = matches!(
            kind,
            T::Proc | T::Func | T::Method | T::Iterator | T::Converter | T::Template | T::Macro
        );
        let declares = is_routine || matches!(kind, T::Type | T::Const | T::Let | T::Var);
        let starts_line = tree.text[..start as usize].ends_with('\n');
        if declares && start == offset && indent == 0 && starts_line {
            let comment = tree.comments.partition_point(|it| it.range.start() < offset.into());
            seams.push(Seam { offset, node, token, comment });
        }
        node += descendants as usize + 1;
    }
    seams
}

/// Whether all that is wrong with `tree` is between the seams, and has no effect beyond them.
fn is_contained(tree: &Tree, from: Seam, to: Seam) -> bool {
    // An error at the first token may be that of the statement before.
    let range = TextRange::new((from.offset + 1).into(), to.offset.into());
    let may_be_endless = || ["\"\"\"", "#["].iter().any(|it| tree.text[range].contains(it));
    !tree.is_filtered
        && tree.errors.iter().all(|error| range.contains(error.range.start()))
        && !tree.tokens[from.token..to.token].iter().any(|token| token.has(UNCLOSED))
        && (tree.errors.is_empty() || !may_be_endless())
}

/// `old`, with `new` as far as `upto` in place of what is between `from` and `to`.
fn spliced(old: &Tree, [from, to]: [Seam; 2], new: &Tree, upto: Seam, text: &str) -> Tree {
    // Each is added with wrapping, which lets it move things back as well.
    let (inside, after) = (from.offset, (from.offset + upto.offset).wrapping_sub(to.offset));
    let range = |range: TextRange, by: u32| {
        let [start, end] = [range.start(), range.end()].map(|it| u32::from(it).wrapping_add(by));
        TextRange::new(TextSize::new(start), TextSize::new(end))
    };
    let token = |by: u32| {
        move |it: &Token| Token {
            start: it.start.wrapping_add(by),
            end: it.end.wrapping_add(by),
            ..*it
        }
    };
    let comment = |by: u32| move |it: &Comment| Comment { range: range(it.range, by), ..*it };
    let node = |by: u32, places: u32| {
        move |it: &NodeData| NodeData {
            start: it.start.wrapping_add(by),
            end: it.end.wrapping_add(by),
            parent: if it.parent == 0 { 0 } else { it.parent.wrapping_add(places) },
            ..*it
        }
    };
    let places = from.node as u32 - 1;
    let places_after = (places + upto.node as u32).wrapping_sub(to.node as u32);
    let mut nodes = joined(
        &old.nodes[..from.node],
        new.nodes[1..upto.node].iter().map(node(inside, places)),
        old.nodes[to.node..].iter().map(node(after, places_after)),
    );
    (nodes[0].end, nodes[0].descendants) = (text.len() as u32, nodes.len() as u32 - 1);
    // A token's flags tell of the comments before it, so the first stays and that at `to` goes.
    let tokens = joined(
        &old.tokens[..=from.token],
        new.tokens[1..=upto.token].iter().map(token(inside)),
        old.tokens[to.token + 1..].iter().map(token(after)),
    );
    let comments = joined(
        &old.comments[..from.comment],
        new.comments[..upto.comment].iter().map(comment(inside)),
        old.comments[to.comment..].iter().map(comment(after)),
    );
    let error = |it: &SyntaxError| SyntaxError { range: range(it.range, inside), ..it.clone() };
    let errors = new.errors.iter().map(error).collect();
    let (text, token_blocks) = (text.into(), Default::default());
    Tree { text, nodes, tokens, comments, errors, is_filtered: false, token_blocks }
}

fn joined<T: Copy>(
    before: &[T],
    inside: impl Iterator<Item = T>,
    after: impl Iterator<Item = T>,
) -> Vec<T> {
    before.iter().copied().chain(inside).chain(after).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    use super::*;

    const CODE: &str = r#"import std/os
type Lamp = object ## Gives light.
  watts: int
  case lit: bool
  of true: hours: seq[int]
  else: discard
proc early(lamp: Lamp): int
## Counts.
proc count(lamp: Lamp, by = 1): int {.inline.} =
  #[ a block ]#
  result = lamp.watts + max(by, [1, 2][0])
  if lamp.lit: echo "é", 'c'
  else:
    for hour in lamp.hours: inc result
when true:
  echo 1
const help = """
proc inside() = discard
"""
template twice(body: untyped) =
  ## Only this.
var desk = Lamp(watts: 40,
  lit: true)
let total = try: desk.count do (x: int): x
  except: 0
func last() = discard
"#;
    const PIECES: &str = "| |\n|\n  |\r\n|\t|.|x|é|(|)|[|]|{.|.}|()|\"|\"\"\"|'|`|#|##|#[|]#|:|=|,|;|+\
        |\nproc |\nelse:|\nlet |\ntype|\nof |if |do|\n## d\n|proc f() =\n";

    fn assert_same(patched: &Tree, text: &str) {
        let whole = parse(text);
        let nodes = |tree: &Tree| -> Vec<_> {
            tree.nodes
                .iter()
                .map(|it| (it.kind, it.start, it.end, it.descendants, it.parent))
                .collect()
        };
        assert_eq!(patched.tokens, whole.tokens, "{text}");
        assert_eq!(nodes(patched), nodes(&whole), "{text}");
        assert_eq!(patched.comments, whole.comments, "{text}");
        assert_eq!(patched.errors, whole.errors, "{text}");
    }

    #[test]
    fn typing_a_member_parses_one_declaration() {
        let mut tree = parse(CODE);
        for typed in ["lamp", "lamp.", "lamp.w", "lamp.watts()"] {
            let text = CODE.replace("true)", &format!("{typed})"));
            tree = patched(&tree, &text).unwrap();
            assert_same(&tree, &text);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn any_edits_give_the_tree_of_a_whole_parse(
            edits in prop::collection::vec(
                (any::<Index>(), 0..6_usize, select(PIECES.split('|').collect::<Vec<_>>())),
                1..5,
            ),
        ) {
            let (mut text, mut tree) = (CODE.to_owned(), parse(CODE));
            for (at, length, piece) in edits {
                let start = text.floor_char_boundary(at.index(text.len()));
                text.replace_range(start..text.ceil_char_boundary(start + length.pow(2) / 3), piece);
                tree = reparse(&tree, &text);
                assert_same(&tree, &text);
            }
            assert_same(&reparse(&tree, CODE), CODE);
        }
    }
}
