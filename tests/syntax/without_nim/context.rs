//! The questions that other modules ask of a tree.

use expect_test::expect;
use nimlangserver::syntax::{self, NodeKind, Tree};
use nimlangserver::text::TextSize;

fn at_cursor(marked: &str) -> (Tree, TextSize) {
    let offset = TextSize::new(marked.find("$0").unwrap() as u32);
    (syntax::parse(&marked.replace("$0", "")), offset)
}

#[test]
fn the_call_and_argument_at_the_cursor() {
    for (text, expected) in [
        ("f($0", Some(("f", 0))),
        ("f($0)", Some(("f", 0))),
        ("f(a, $0\nlet b = 1", Some(("f", 1))),
        ("f(a,\n  $0\nlet b = 1", Some(("f", 1))),
        ("f(a$0, b)", Some(("f", 0))),
        ("x.f(a, g(b)$0", Some(("x.f", 1))),
        ("f(a, g(b, $0))", Some(("g", 1))),
        ("f(a, [1, $02])", Some(("f", 1))),
        ("f(a,\n$0\n)", Some(("f", 1))),
        ("f(x.$0", Some(("f", 0))),
        ("echo a, $0\nb", Some(("echo", 1))),
        ("f$0(a)", None),
        ("f(a)$0", None),
        ("f(a,\nlet b = 1\n$0", None),
        ("f(proc() =\n  a$0)", None),
    ] {
        let (tree, offset) = at_cursor(text);
        let call = tree.call_at(offset).map(|call| (call.callee.text(), call.argument));
        assert_eq!(call, expected, "{text:?}");
    }
    let (tree, offset) = at_cursor("f(a, size = $0");
    assert_eq!(tree.call_at(offset).unwrap().argument_name.unwrap().text(), "size");
}

#[test]
fn what_surrounds_the_cursor() {
    for (text, expected) in [
        ("a # b$0", "comment"),
        ("a $0# b", ""),
        ("#[ a ]#$0", ""),
        ("\"a$0\"", "string"),
        ("\"a$0\nb", "string"),
        ("\"a\"$0", ""),
        ("import $0", "import"),
        ("import a,\n  $0\nb", "import"),
        ("import a\n$0", ""),
        ("type A = object\n  x: $0", "type"),
        ("type A = object\n$0", ""),
        ("template t =\n  a\n  $0\nb", "template"),
    ] {
        let (tree, offset) = at_cursor(text);
        let answers = [
            ("comment", tree.comment_at(offset).is_some()),
            ("string", tree.string_at(offset).is_some()),
            ("import", tree.import_at(offset).is_some()),
            ("type", tree.is_in_type_section(offset)),
            ("template", tree.is_in_template(offset)),
        ];
        let found: String = answers.iter().filter(|it| it.1).map(|it| it.0).collect();
        assert_eq!(found, expected, "{text:?}");
    }
}

#[test]
fn every_form_of_import() {
    let tree = syntax::parse(
        r#"import a, std / [os, math as m], ../b/c, ./d, "e f/g.nim" as h, i.j, ".."/[k]
import l/m {.all.} as n
import o except p, q
from r/s as t import u, `+`
from v import nil
include w, x/[y]
export a, os.getEnv
when A: discard
elif B:
  when C: import z
runnableExamples: import example
"#,
    );
    let lines = syntax::imports(&tree).into_iter().map(|import| {
        let conditions = syntax::conditions(import.statement);
        let conditions: Vec<_> = conditions.iter().map(|it| (it.expression, it.holds)).collect();
        let all = if import.is_all { " all" } else { "" };
        let (written, name) = (&tree.text()[import.range], import.module_name());
        format!(
            "{:?} {} <{written}> as {name}{all} {:?} {conditions:?}\n",
            import.kind, import.path, import.selection
        )
    });
    expect![[r#"
        Import a <a> as a Everything []
        Import std/os <os> as os Everything []
        Import std/math <math> as m Everything []
        Import ../b/c <../b/c> as c Everything []
        Import ./d <./d> as d Everything []
        Import e f/g.nim <"e f/g.nim"> as h Everything []
        Import i/j <i.j> as j Everything []
        Import ../k <k> as k Everything []
        Import l/m <l/m> as n all Everything []
        Import o <o> as o Except([p, q]) []
        Import r/s <r/s> as t Only([u, `+`]) []
        Import v <v> as v Only([]) []
        Include w <w> as w Everything []
        Include x/y <y> as y Everything []
        Export a <a> as a Everything []
        Export os/getEnv <os.getEnv> as getEnv Everything []
        Import z <z> as z Everything [(A, false), (B, true), (C, true)]
    "#]]
    .assert_eq(&lines.collect::<String>());
}

#[test]
fn string_values() {
    for (literal, value) in [
        (r#""a\n\x41\66\u00e9\u{1F600}\\\"""#, "a\nABé😀\\\""),
        (r#"r"a\n""b""#, "a\\n\"b"),
        (r#"f"a\n""#, "a\\n"),
        ("\"\"\"  \r\na\r\n\"b\"\"\"\"", "a\n\"b\""),
        ("\"open", "open"),
    ] {
        let tree = syntax::parse(literal);
        assert_eq!(tree.root().descendants().find_map(|node| node.string_value()).unwrap(), value);
    }
}

#[test]
fn doc_comments_go_to_the_declaration_before_them() {
    let text = "## Module.

proc a =
  ## First.
  ##   Indented.
  discard
proc b()
  ## Forward.
proc c = discard
## Nobody's.
type
  D = ref object ## Type.
    e: int ## Field.
    f: int
      ## Below.
  G = enum
    ## Enum.
    h, ## Member.
    i
const j = 1 ##[ Block
  of two. ]##
";
    let tree = syntax::parse(text);
    use NodeKind::*;
    let owners = tree
        .root()
        .descendants()
        .filter(|node| matches!(node.kind(), Module | Routine | TypeDef | Definition));
    let lines = owners.filter_map(|node| {
        let name = node.child(Binding).map_or("module", |name| name.text());
        Some(format!("{name}: {:?}\n", syntax::doc_text(text, node.doc_range()?)))
    });
    expect![[r#"
        module: "Module."
        a: "First.\n  Indented."
        b: "Forward."
        D: "Type."
        e: "Field."
        f: "Below."
        G: "Enum."
        h: "Member."
        j: "Block\nof two."
    "#]]
    .assert_eq(&lines.collect::<std::string::String>());
}
