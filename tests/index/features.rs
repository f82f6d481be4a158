//! Outline, workspace symbols, folding, selection, links and semantic tokens.

use expect_test::expect;
use nimlangserver::ide::{self, LinkTarget, TokenClass};
use nimlangserver::process::Cancel;
use nimlangserver::text::TextRange;

use crate::fixture::Fixture;

#[test]
fn the_outline_nests_and_survives_an_error() {
    let fixture = Fixture::new(
        r#"
type
  Coin = distinct int
  Shape* = object
    at: tuple[x, y: int]
    case kind: Kind
    of round: radius: float
  Kind = enum round, square
proc `<`(a, b: Coin): bool =
  let gap = broken(b.int,
  proc inner() = discard
when defined(js):
  const limit, other = 1
proc declared(): tuple[a: int]
  ## With its comment.
suite "money":
  test "adds up":
    let local = 1
  test "": discard
if true:
  let hidden = 1"#,
    );
    let text = fixture.file.source().text();
    let lines = ide::outline(&fixture.file).into_iter().map(|item| {
        let (it, indent) = (item.declaration, "  ".repeat(item.depth));
        let [first, last] = [it.range().start(), it.range().end()].map(|at| text.line_of(at) + 1);
        format!("{indent}{:?} {} {first}-{last}\n", it.kind(), it.name())
    });
    expect![[r#"
        Type Coin 2-2
        Object Shape 3-6
          Field at 4-4
          Field kind 5-5
          Field radius 6-6
        Enum Kind 7-7
          EnumMember round 7-7
          EnumMember square 7-7
        Proc < 8-10
          Proc inner 10-10
        Const limit 12-12
        Const other 12-12
        Proc declared 13-14
        Suite money 15-18
          Test adds up 16-17
    "#]]
    .assert_eq(&lines.collect::<String>());
}

#[test]
fn workspace_symbols_are_fuzzy_and_ranked() {
    let fixture = Fixture::new(
        "
#- .gitignore
built.nim
#- built.nim
proc zendMail() = discard
#- unimported.nim
proc zend_mail_later() = discard
proc `<`(a, b: Box) = discard
#- main.nim
proc zendMail*()
type Box = object
  zendMail: bool
proc zebraAndSnail() =
  let zendMail = 1
proc zendMail() = discard
proc zoneEndsMainLoop() = discard",
    );
    let find = |query| {
        let found =
            ide::workspace_symbols(&fixture.files, &fixture.workspace, query, &Cancel::default());
        let own =
            found.unwrap().into_iter().filter(|it| it.source().path().starts_with(&fixture.folder));
        format!("{query}: {:?}\n", own.collect::<Vec<_>>())
    };
    expect![[r#"
        zend_mail: [main.nim:6 proc zendMail(), main.nim:3 zendMail: bool, unimported.nim:1 proc zend_mail_later(), main.nim:7 proc zoneEndsMainLoop()]
        ZML: [unimported.nim:1 proc zend_mail_later(), main.nim:6 proc zendMail(), main.nim:7 proc zoneEndsMainLoop(), main.nim:3 zendMail: bool]
        box.zend: [main.nim:3 zendMail: bool]
        unimported.: [unimported.nim:1 proc zend_mail_later(), unimported.nim:2 proc `<`(a, b: Box)]
        <: [unimported.nim:2 proc `<`(a, b: Box)]
        qqq: []
    "#]]
        .assert_eq(&["zend_mail", "ZML", "box.zend", "unimported.", "<", "qqq"].map(find).concat());
}

#[test]
fn a_search_can_ask_for_substrings_and_set_its_limit() {
    let fixture = Fixture::new(
        "proc re_send_mail() = discard\nproc sendAnyMail() = discard\nproc sendMail() = discard",
    );
    let find = |limit| {
        let search = ide::SymbolSearch { is_fuzzy: false, limit };
        let found = ide::search_workspace_symbols(
            &fixture.files,
            &fixture.workspace,
            "sendMail",
            search,
            &Cancel::default(),
        );
        found.unwrap().iter().map(|it| it.name().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(find(9), ["sendMail", "re_send_mail"]);
    assert_eq!(find(1), ["sendMail"]);
}

#[test]
fn workspace_symbols_reach_into_the_libraries_of_entry_points() {
    let fixture = Fixture::new(
        "#- app.nimble\nbin = @[\"app\"]\n#- app.nim\nimport std/strutils\nproc toLowerAsciiToo = discard",
    );
    let found = ide::workspace_symbols(
        &fixture.files,
        &fixture.workspace,
        "toLowerAscii",
        &Cancel::default(),
    );
    let modules: Vec<_> =
        found.unwrap().iter().map(|it| it.file().module().name().to_owned()).collect();
    let position = |module| modules.iter().position(|it| it == module).unwrap();
    assert!(position("strutils") < position("app"), "an exact match comes first");
}

#[test]
fn folds() {
    let fixture = Fixture::new(
        "
import a
import b
# region Helpers
# One,
# two.
proc f() =
  if a:
    b
  else:
    let c = [
      1,
    ]
# endregion
try:
  discard \"\"\"
  \"\"\"
finally:
  a",
    );
    let folds = ide::folds(fixture.file.source());
    let lines = folds
        .iter()
        .map(|it| format!("{}-{} {:?}\n", it.first_line + 1, it.last_line + 1, it.kind));
    expect![[r#"
        1-2 Imports
        3-13 Region
        4-5 Comment
        6-11 Code
        7-8 Code
        9-11 Code
        10-11 Code
        14-16 Code
        15-16 Code
        17-18 Code
    "#]]
    .assert_eq(&lines.collect::<String>());
}

#[test]
fn selections_grow_through_the_syntax() {
    let fixture = Fixture::new("proc f =\n  g(1, \"a b$0c\" & d)\n  e # a no$0te\n  h");
    let tree = fixture.file.source().tree();
    let steps = fixture.cursors.iter().flat_map(|&cursor| ide::selection_ranges(&tree, cursor));
    expect![[r##"
        "bc"
        "a bc"
        "\"a bc\""
        "\"a bc\" & d"
        "1, \"a bc\" & d"
        "g(1, \"a bc\" & d)"
        "g(1, \"a bc\" & d)\n  e # a note\n  h"
        "proc f =\n  g(1, \"a bc\" & d)\n  e # a note\n  h"
        "note"
        "# a note"
        "g(1, \"a bc\" & d)\n  e # a note\n  h"
        "proc f =\n  g(1, \"a bc\" & d)\n  e # a note\n  h"
    "##]]
    .assert_eq(&steps.map(|range| format!("{:?}\n", &tree.text()[range])).collect::<String>());
}

#[test]
fn links_lead_to_modules_and_the_web() {
    let fixture = Fixture::new(
        "#- a/util.nim\n#- b/util.nim\n#- main.nim\nimport std/[os, nothing], a/util\ninclude \"b/util.nim\"\n## See `Nim <https://nim-lang.org/x>`_ (or http://a.b/c).",
    );
    let lines = ide::links(&fixture.resolver(), &fixture.file).into_iter().map(|link| {
        let target = match link.target {
            LinkTarget::File(path) => path
                .strip_prefix(&fixture.folder)
                .unwrap_or(path.file_name().unwrap().as_ref())
                .display()
                .to_string(),
            LinkTarget::Web(address) => address,
        };
        format!(
            "{} -> {}\n",
            &fixture.file.source().as_str()[link.range],
            target.replace('\\', "/")
        )
    });
    expect![[r#"
        os -> os.nim
        a/util -> a/util.nim
        "b/util.nim" -> b/util.nim
        https://nim-lang.org/x -> https://nim-lang.org/x
        http://a.b/c -> http://a.b/c
    "#]]
    .assert_eq(&lines.collect::<String>());
}

#[test]
fn semantic_tokens_tell_kinds_apart() {
    let fixture = Fixture::new(
        "
import std/math
const limit {.deprecated.} = 1
type Side = enum left
type Box[T] = object
  size: T
proc grow(box: var Box, by = limit) {.inline.} =
  for step in 0 .. by: box.size = math.floor(step).int
  Box(size: Side.left).grow(by = unknown(nothing))",
    );
    let (text, resolver) = (fixture.file.source().text(), fixture.resolver());
    let tokens = ide::semantic_tokens(&resolver, &fixture.file, TextRange::up_to(text.end()));
    let lines = (0..text.line_count()).map(|line| {
        let on_line = ide::semantic_tokens(&resolver, &fixture.file, text.line_range(line));
        assert!(on_line.iter().all(|token| tokens.contains(token)));
        let words = on_line.iter().map(|token| {
            let class = match token.class {
                TokenClass::Symbol(kind) => format!("{kind:?}"),
                TokenClass::Pragma => "Pragma".into(),
            };
            let marks = [
                (token.is_declaration, "!"),
                (token.is_deprecated, "~"),
                (token.is_standard_library, "@"),
            ];
            let marks: String = marks.iter().filter(|it| it.0).map(|it| it.1).collect();
            format!("{}:{class}{marks}", &text.as_str()[token.range])
        });
        words.collect::<Vec<_>>().join(" ") + "\n"
    });
    expect![[r#"
        std/math:Module
        limit:Const!~ deprecated:Pragma
        Side:Enum! left:EnumMember!
        Box:Object! T:GenericParameter!
        size:Field! T:GenericParameter
        grow:Proc! box:Parameter! Box:Object by:Parameter! limit:Const~ inline:Pragma
        step:LoopVariable! by:Parameter box:Parameter size:Field math:Module@ floor:Func@ step:LoopVariable int:Type@
        Box:Object size:Field Side:Enum left:EnumMember grow:Proc by:Parameter unknown:Proc
    "#]].assert_eq(&lines.collect::<String>());
}
