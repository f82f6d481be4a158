//! Quick fixes and source actions. Each file has CRLF line ends, and must compile afterwards.

use expect_test::expect;
use serde_json::{Value, json};

use crate::applying::assert_compiles;
use crate::editor::{Editor, Setup};
use crate::support::Project;

const MAIN: &str = "main.nim";

fn with_crlf(fixture: &str) -> (Project, Editor) {
    let project = Project::new(fixture);
    project.write(MAIN, &project.read(MAIN).replace('\n', "\r\n"));
    let editor = Editor::start(&project, &[MAIN]);
    (project, editor)
}

/// Compiles the edited project, and gives its main file.
fn outcome(project: &Project) -> String {
    assert_compiles(project, MAIN);
    let text = project.read(MAIN);
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count(), "{text:?}");
    text.replace("\r\n", "\n")
}

/// Takes the first fix of each diagnostic, all at once. Returns their titles.
fn fix_all(project: &Project, editor: &mut Editor) -> String {
    let (mut titles, mut changes) = (String::new(), json!({}));
    let mut taken = Vec::new();
    for diagnostic in editor.diagnostics(MAIN) {
        let mut params = editor.document(MAIN);
        params["range"] = diagnostic["range"].clone();
        params["context"] = json!({ "diagnostics": [diagnostic], "only": ["quickfix"] });
        let fix = editor.request("textDocument/codeAction", params)[0].clone();
        if fix.is_null() || taken.contains(&fix["edit"]) {
            continue;
        }
        titles += &format!("{}\n", fix["title"].as_str().unwrap());
        for (uri, edits) in fix["edit"]["changes"].as_object().unwrap() {
            let earlier = changes[uri].as_array().into_iter().flatten();
            changes[uri] = earlier.chain(edits.as_array().unwrap()).cloned().collect();
        }
        taken.push(fix["edit"].clone());
    }
    editor.write_edit(project, &json!({ "changes": changes }));
    titles
}

#[test]
fn unknown_names_are_imported_exported_or_respelt() {
    let (project, mut editor) = with_crlf(
        r#"
#- main.nim
## Sells things.

# The entry point.
proc main() =
  let count = 1
  echo "ü", cuont
  echo parseUri("ü")
  echo "ü".capitalizeAscii
  echo freight
main()
import shop
proc more(cart: Cart) =
  echo total(cart)
  echo cart.lines
  echo small
#- shop.nim
type
  Cart* = object
    lines: int
  Other* = object
    lines: int
  Size = enum small, large
proc total(cart: Cart): int
proc total(cart: Cart): int = 1
#- post/rates.nim
include tables_of_rates
#- post/tables_of_rates.nim
const freight* = 3
"#,
    );
    let titles = fix_all(&project, &mut editor);
    expect![[r#"
        Change to `count`
        Import `std/uri`
        Import `std/strutils`
        Import `post/rates`
        Export `total` from `shop`
        Export `Cart.lines` from `shop`
        Export `Size` from `shop`
    "#]]
    .assert_eq(&titles);
    expect![[r###"
        ## Sells things.

        import std/uri

        import std/strutils

        import post/rates

        # The entry point.
        proc main() =
          let count = 1
          echo "ü", count
          echo parseUri("ü")
          echo "ü".capitalizeAscii
          echo freight
        main()
        import shop
        proc more(cart: Cart) =
          echo total(cart)
          echo cart.lines
          echo small
        type
          Cart* = object
            lines*: int
          Other* = object
            lines: int
          Size* = enum small, large
        proc total*(cart: Cart): int
        proc total(cart: Cart): int = 1
    "###]]
    .assert_eq(&(outcome(&project) + &project.read("shop.nim")));
}

#[test]
fn results_are_discarded_variables_made_mutable_and_cases_completed() {
    let (project, mut editor) = with_crlf(
        r#"
type
  Colour = enum red, green, `type`
  Way {.pure.} = enum up, down
proc sum(a, b: int): int = a + b
proc first() =
  sum(1, 2)
  sum 1, 2
  if true: 1.sum(2)
  echo 1
proc second() =
  let count = 1
  count = 2
  let
    low = 1
    items = @[1] # grows
    high = 2
  items.add low + high
proc third(colour: Colour, way: Way, n: int) =
  case colour
  of red: echo 1 # first
  case way
    of Way.up:
      echo 2
  case n
  of 1: echo 3
proc fourth(way: Way): int =
  case way
  of up: 1
"#,
    );
    let titles = fix_all(&project, &mut editor);
    expect![[r#"
        Add `discard`
        Add `discard`
        Add `discard`
        Declare `count` with `var`
        Declare `items` with `var`
        Add the missing branches
        Add the missing branches
        Add an `else` branch
        Add the missing branches
    "#]]
    .assert_eq(&titles);
    expect![[r#"
        type
          Colour = enum red, green, `type`
          Way {.pure.} = enum up, down
        proc sum(a, b: int): int = a + b
        proc first() =
          discard sum(1, 2)
          discard sum(1, 2)
          if true: discard 1.sum(2)
          echo 1
        proc second() =
          var count = 1
          count = 2
          let
            low = 1
          var
            items = @[1] # grows
          let
            high = 2
          items.add low + high
        proc third(colour: Colour, way: Way, n: int) =
          case colour
          of red: echo 1 # first
          of green: discard
          of `type`: discard
          case way
            of Way.up:
              echo 2
            of Way.down:
              discard
          case n
          of 1: echo 3
          else: discard
        proc fourth(way: Way): int =
          case way
          of up: 1
          of down: raiseAssert "not implemented"
    "#]]
    .assert_eq(&outcome(&project));
}

#[test]
fn unused_imports_go_and_leave_their_neighbours_alone() {
    let (project, mut editor) = with_crlf(
        r#"
import std/[math, base64, uri]
import std/md5 as digest
from std/sequtils import toSeq
import
  std/strutils, # for words
  std/bitops
import std/[editdistance], std/sets
when true:
  import std/algorithm
echo sqrt(1.0), parseUri("a"), "a".strip, toHashSet([1])
"#,
    );
    editor.settle();
    // A client need not say which diagnostics it shows.
    let offered = editor.actions(MAIN, "$0from", json!(["quickfix"]));
    assert_eq!(offered[0]["title"], "Remove the unused import of `std/sequtils`");
    fix_all(&project, &mut editor);
    expect![[r#"
        import std/[math, uri]
        import
          std/strutils # for words
        import std/sets
        when true:
          discard
        echo sqrt(1.0), parseUri("a"), "a".strip, toHashSet([1])
    "#]]
    .assert_eq(&outcome(&project));
}

#[test]
fn imports_are_organized_and_types_written_out() {
    let project = Project::new(
        r#"
#- main.nim
import ./units, std/uri, ./shapes
import std/strutils, std/math, std/base64
from std/sequtils import toSeq
import std/algorithm as order, std/bitops

import std/options # stays here
import runs, std/sets
let
  names = "a b".split.sorted
  hidden = secret()
  pair = (root: sqrt(2.0), all: toSeq(1..2))
echo parseUri("a"), some(1), inch
when defined(js): echo countSetBits(1)
#- shapes.nim
type Secret = object
proc secret*(): Secret = discard
#- units.nim
const inch* = 1
#- runs.nim
echo "a test"
"#,
    );
    project.write(MAIN, &project.read(MAIN).replace('\n', "\r\n"));
    let setup =
        Setup::new(&project).capability("workspace.workspaceEdit.documentChanges", true.into());
    let mut editor = setup.start();
    editor.open(MAIN);
    let mut act = |kind: &str| {
        let mut params = editor.document(MAIN);
        let (start, end) = (editor.at(MAIN, "$0import"), editor.at(MAIN, "$0when"));
        params["range"] = json!({ "start": start["position"], "end": end["position"] });
        params["context"] = json!({ "diagnostics": [], "only": [kind] });
        let actions = editor.request("textDocument/codeAction", params);
        let Some(action) = actions.get(0) else { return Value::Null };
        editor.write_edit(&project, &action["edit"]);
        editor.set_text(MAIN, &project.read(MAIN));
        action["edit"]["documentChanges"][0]["textDocument"]["version"].clone()
    };
    assert_eq!(act("source.organizeImports"), 1);
    assert_eq!(act("source.writeTypes"), 2);
    expect![[r#"
        import std/[bitops, math, strutils, uri]
        from std/sequtils import toSeq
        import std/algorithm as order
        import "."/[shapes, units]

        import std/options # stays here
        import runs
        let
          names: seq[string] = "a b".split.sorted
          hidden = secret()
          pair: tuple[root: float, all: seq[int]] = (root: sqrt(2.0), all: toSeq(1..2))
        echo parseUri("a"), some(1), inch
        when defined(js): echo countSetBits(1)
    "#]]
    .assert_eq(&outcome(&project).replace("float64", "float"));
}

#[cfg(unix)]
#[test]
fn a_hung_compiler_does_not_hold_up_the_action_that_restarts_it() {
    let project = Project::new("let a = 1\n");
    let mut editor = Editor::start(&project, &[MAIN]);
    assert_eq!(editor.hover(MAIN, "let $0a"), "let a: int");
    crate::support::signal(editor.compiler(), "STOP");
    editor.replace(MAIN, "1", "'b'");
    let offered = editor.actions(MAIN, "let $0a", Value::Null);
    let titles: Vec<_> = offered.iter().map(|action| &action["title"]).collect();
    assert_eq!(titles, ["Clean build", "Refresh project errors", "Restart nimsuggest"]);
}

#[test]
fn an_unused_import_stays_if_it_runs_code_or_may_be_needed_elsewhere() {
    let (_project, mut editor) = with_crlf(
        r#"
#- main.nim
import gathers, includes, nested, quiet, std/bitops
include outer
#- gathers.nim
import runs
#- runs.nim
{.used.}
echo "a test"
#- includes.nim
include runs_too
#- runs_too.nim
echo "a test"
#- nested.nim
when isMainModule: discard
else:
  when true: echo "a test"
#- quiet.nim
import runs
proc idle*() = discard
when isMainModule: idle()
#- outer.nim
include inner
#- inner.nim
when defined(js): echo countSetBits(1)
"#,
    );
    let action = editor.actions(MAIN, "$0import", json!(["source.organizeImports"])).remove(0);
    let (_, edits) = editor.edits_by_file(&action["edit"]).remove(0);
    assert_eq!(
        editor.edited(&editor.text(MAIN), &edits),
        "import gathers, includes, nested, std/bitops\r\ninclude outer\r\n"
    );
}
