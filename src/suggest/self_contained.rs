//! Finds the code outside routines that declares nothing for the code after it: tests, `block`s and
//! assertions. It is most of a test program, and no question about another place needs it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::stateful::Stateful;
use crate::index::{Declaration, DeclarationKind as K, IndexedFile};
use crate::syntax::{Node, NodeKind as N, TestBlock};
use crate::text::{Name, TextRange};
use crate::vfs::Source;

pub struct SelfContained<'a> {
    program: &'a [&'a Arc<Source>],
    /// Whether the test templates of a name give their block a scope of its own.
    known: FxHashMap<Name, bool>,
    stateful: &'a Stateful,
}

impl<'a> SelfContained<'a> {
    pub fn among(program: &'a [&'a Arc<Source>], stateful: &'a Stateful) -> SelfContained<'a> {
        SelfContained { program, known: FxHashMap::default(), stateful }
    }

    /// What `discard` can stand in for. A statement that `is_wanted` stays, but not all inside it.
    pub fn parts_of(&mut self, module: Node, is_wanted: impl Fn(Node) -> bool) -> Vec<TextRange> {
        let (mut parts, mut pending) = (Vec::new(), vec![module]);
        while let Some(node) = pending.pop() {
            if matches!(node.kind(), N::Module | N::When | N::Branch | N::Else | N::Block) {
                let is_condition = |it: &Node| node.kind() == N::Branch && it.kind() != N::Block;
                pending.extend(node.children().filter(|it| !is_condition(it)));
            } else if let Some(body) = self.scoped_body(node) {
                match is_wanted(node) || !self.can_go(body) || runs_fixtures(node, body) {
                    true => pending.push(body),
                    false => parts.push(body.range()),
                }
            } else if is_assertion(node) && !is_wanted(node) && self.can_go(node) {
                parts.push(node.range());
            }
        }
        parts
    }

    /// It must have its lines to itself, and change nothing that later macros will see.
    fn can_go(&self, code: Node) -> bool {
        let starts_line = code.tokens().first().is_some_and(|first| first.indent().is_some());
        let ends_line =
            code.tree().token_after(code.range().end()).is_none_or(|next| next.indent().is_some());
        let reaches_out = |it: Node| it.kind() == N::Static || it.kind().is_import();
        starts_line
            && ends_line
            && !code.descendants().any(reaches_out)
            && !self.stateful.is_used_in(code)
    }

    fn scoped_body<'t>(&mut self, statement: Node<'t>) -> Option<Node<'t>> {
        let is_scoped = statement.kind() == N::BlockStatement
            || test_callee(statement).is_some_and(|callee| self.opens_scope(callee.text()));
        statement.child(N::Block).filter(|_| is_scoped)
    }

    fn opens_scope(&mut self, callee: &str) -> bool {
        *self.known.entry(Name::new(callee)).or_insert_with(|| {
            let files: Vec<_> = self.program.iter().copied().map(IndexedFile::new).collect();
            let all = files.iter().flat_map(|file| file.declarations_named(callee));
            let mut takers =
                all.filter(|it| matches!(it.kind(), K::Template | K::Macro)).peekable();
            takers.peek().is_some() && takers.all(|it| keeps_block_in_scope(&it))
        })
    }
}

/// Whether it is in a test or a `block`.
pub fn is_in_block(around: Node) -> bool {
    around.ancestors().any(|it| it.kind() == N::BlockStatement || test_callee(it).is_some())
}

pub fn suite_body(statement: Node<'_>) -> Option<Node<'_>> {
    let kind = TestBlock::opened_by(test_callee(statement)?.text());
    statement.child(N::Block).filter(|_| kind == Some(TestBlock::Suite))
}

fn test_callee(statement: Node<'_>) -> Option<Node<'_>> {
    let callee = statement.callee().filter(|_| statement.kind() == N::BlockCall);
    callee.filter(|it| TestBlock::opened_by(it.text()).is_some())
}

fn keeps_block_in_scope(taker: &Declaration) -> bool {
    let Some(block) = taker.parameters().last() else { return true };
    let tree = taker.source().tree();
    let Some(body) = tree.covering(taker.range()).child(N::Block) else { return false };
    let is_scope = |it: Node| {
        matches!(it.kind(), N::Routine | N::Lambda | N::BlockStatement | N::If | N::Try)
            || test_callee(it).is_some_and(|callee| !callee.is_name(taker.name()))
    };
    let mut uses = body.descendants().filter(|it| it.is_name(block.name()));
    taker.kind() == K::Template
        && uses.all(|used| used.ancestors().take_while(|it| *it != body).any(is_scope))
}

fn is_assertion(statement: Node) -> bool {
    matches!(statement.kind(), N::Call | N::Command)
        && statement.first_child().is_some_and(|it| it.is_name("assert") || it.is_name("doAssert"))
}

/// A suite's `setup` and `teardown` are compiled only as part of a test, which may lie deeper.
fn runs_fixtures(statement: Node, body: Node) -> bool {
    statement.ancestors().skip(1).any(|it| suite_body(it).is_some())
        && body.descendants().any(|it| test_callee(it).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Text;

    const LIBRARY: &str = "\
template suite(name, body) =
  block:
    body
template test(name, body) =
  try: body
  finally: discard
template asyncTest(name, body) =
  test name:
    body
template dualTest(name, body) =
  when true: body
macro procSuite(name, body) = body
var count {.compileTime.} = 0
macro counted() = inc count
";

    /// The first lines of what can go, with the cursor at `here`.
    fn parts(code: &str) -> Vec<&str> {
        let library = Source::new("library.nim".into(), Arc::new(Text::new(LIBRARY)), false);
        let tree = crate::syntax::parse(code);
        let is_wanted = |it: Node| it.descendants().any(|it| it.is_name("here"));
        let program = [&Arc::new(library)];
        let stateful = Stateful::among(&program);
        let mut parts = SelfContained::among(&program, &stateful).parts_of(tree.root(), is_wanted);
        parts.sort_by_key(|it| it.start());
        parts.into_iter().filter_map(|it| code[it].lines().next()).collect()
    }

    #[test]
    fn other_tests_blocks_and_assertions_go() {
        let code = "\
suite \"one\":
  a
when isMainModule:
  block:
    b
  doAssert c
  suite \"two\":
    let shared = 1
    setup:
      let fresh = 2
    suite \"nested\":
      asyncTest \"three\":
        d
    test \"four\":
      assert(e)
      assert here
";
        assert_eq!(parts(code), ["a", "b", "doAssert c", "d", "assert(e)"]);
    }

    #[test]
    fn what_may_matter_to_later_code_stays() {
        for code in [
            "dualTest \"no scope\":\n  let a = 1",
            "procSuite \"a macro\":\n  let a = 1",
            "staticTest \"unknown\":\n  let a = 1",
            "block:\n  static: names.add 1",
            "test \"part\":\n  include part",
            "block:\n  counted()",
            "assert counted()",
            "let a = block:\n  1",
            "assert a; let b = 1",
            "let b = 1; assert a",
            "proc a() =\n  assert b",
        ] {
            assert_eq!(parts(code), [""; 0], "{code}");
        }
    }
}
