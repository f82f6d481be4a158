//! Hover, the kinds of definition, references and highlights.

use expect_test::expect;
use serde_json::json;

use crate::editor::{Editor, Setup};
use crate::support::{Project, descendants, is_nim_1};

const MAIN: &str = "main.nim";

const SHAPES: &str = r#"
#- shapes.nim
type
  Shape* = object
    sides*: int
  Crate*[T] = object
    items*: seq[T]

proc area*(s: Shape): int =
  ## How much it covers, for `sides < 9`.
  s.sides * 2
proc area*(n: int): int = n
proc unitShape*(): Shape = Shape(sides: 1)
proc `<`*(a, b: Shape): bool = a.sides < b.sides
#- main.nim
import std/strutils, shapes
proc later(n: int): int
let one = unit_shape()
let many = @[one, unitShape()]
const limit = 1 + 2
for each in many:
  echo each.area, area(later(limit)), each < one
let crate = Crate[Shape](items: many)
echo crate.items[0].sides, "a".toUpperAscii
proc later(n: int): int = n
"#;

#[test]
fn definitions_cover_the_name_and_tell_overloads_apart() {
    let project = Project::new(SHAPES);
    let mut editor = Editor::start(&project, &[MAIN]);
    for (cursor, expected) in [
        ("each.$0area", "shapes.nim:7 area"),
        ("area$0(later", "shapes.nim:10 area"),
        ("unit_$0shape", "shapes.nim:11 unitShape"),
        ("each $0< one", "shapes.nim:12 `<`"),
        ("[0].si$0des", "shapes.nim:3 sides"),
        ("($0items: many", "shapes.nim:5 items"),
        ("($0later(limit", "main.nim:10 later"),
        ("sha$0pes\n", "shapes.nim:1"),
        (".toUpper$0Ascii", "strutils.nim toUpperAscii"),
        ("1 $0+ 2", "arithmetics.nim `+`"),
        ("$0for each", ""),
    ] {
        assert_eq!(editor.definition(MAIN, cursor), expected, "{cursor}");
    }
    assert_eq!(editor.places("declaration", MAIN, "($0later(limit"), ["main.nim:2 later"]);
    assert_eq!(editor.places("declaration", MAIN, "each.$0area"), ["shapes.nim:7 area"]);
}

#[test]
fn type_definitions_include_those_that_crash_nimsuggest() {
    let project =
        Project::new(&format!("{SHAPES}var grid: seq[seq[int]]\nproc nothing() = discard\n"));
    let mut editor = Editor::start(&project, &[MAIN]);
    for (cursor, expected) in [
        ("let $0one", "shapes.nim:2 Shape"),
        ("let $0many", "shapes.nim:2 Shape"),
        ("for $0each", "shapes.nim:2 Shape"),
        ("echo $0crate", "shapes.nim:4 Crate, shapes.nim:2 Shape"),
        ("unit_$0shape", "shapes.nim:2 Shape"),
        ("var $0grid", "system.nim seq"),
        ("proc $0nothing", ""),
        ("sha$0pes\n", ""),
    ] {
        assert_eq!(editor.places("typeDefinition", MAIN, cursor).join(", "), expected, "{cursor}");
    }
    assert_eq!(editor.status()["projectErrors"], json!([]));
}

#[test]
fn a_type_definition_is_the_one_that_the_compiler_uses() {
    let project = Project::new(
        "
#- main.nim
when defined(neverSet):
  type Key = object
else:
  type Key = distinct int
proc open(key: Key) = discard key
macro twice(code: untyped, times: static Key): untyped = code
import locks
let lock = newLock()
#- locks.nim
when defined(neverSet) or
    not defined(nimHasUsed):
  import brass
  export brass
else:
  import steel
  export steel
#- brass.nim
type Lock* = object
proc newLock*(): Lock = discard
#- steel.nim
type Lock* = ref object
proc newLock*(): Lock = discard
",
    );
    let mut editor = Editor::start(&project, &["main.nim"]);
    for (cursor, expected) in [
        ("discard $0key", "main.nim:4 Key"),
        ("= $0code", "system.nim NimNode"),
        ("$0times", "main.nim:4 Key"),
        ("let $0lock", "steel.nim:1 Lock"),
    ] {
        assert_eq!(editor.places("typeDefinition", "main.nim", cursor), [expected], "{cursor}");
    }
}

#[test]
fn hover_gives_inferred_types_signatures_and_documentation() {
    let project = Project::new(SHAPES);
    let mut editor = Editor::start(&project, &[MAIN]);
    for (cursor, expected) in [
        ("let $0many", "let many: seq[Shape]"),
        ("< $0one", "let one: Shape"),
        ("for $0each", "each: Shape"),
        ("const $0limit", "const limit: int = 1 + 2"),
        ("(later($0limit", "const limit: int = 1 + 2"),
        ("[0].$0sides", "sides*: int"),
        ("$0proc later", ""),
    ] {
        assert_eq!(editor.hover(MAIN, cursor), expected, "{cursor}");
    }
    let hover = editor.ask("hover", MAIN, "each.ar$0ea");
    assert_eq!(editor.slice(&editor.text(MAIN), &hover["range"]), "area");
    expect![[r#"
        ```nim
        proc area*(s: Shape): int
        ```

        How much it covers, for `sides < 9`."#]]
    .assert_eq(hover["contents"]["value"].as_str().unwrap());
}

#[test]
fn hover_hits_the_token_under_the_cursor() {
    let project = Project::new("const depth = 2\nwhen declared(depth): echo depth\n");
    let mut editor = Editor::start(&project, &[MAIN]);
    for letter in 0..5 {
        let cursor = format!("({}$0{})", &"depth"[..letter], &"depth"[letter..]);
        assert_eq!(editor.hover(MAIN, &cursor), "const depth: int = 2");
    }
}

#[test]
fn a_generic_body_means_every_overload() {
    let project = Project::new(
        r#"
proc weigh(x: int): int = x
proc weigh(x: string): int = x.len
proc total[T](x: T): int = weigh(x)
echo total("abc")
"#,
    );
    let mut editor = Editor::start(&project, &[MAIN]);
    assert!(editor.definition(MAIN, "= $0weigh(x)").contains("main.nim:2 weigh"));
    let references = editor.places("references", MAIN, "$0weigh(x: string");
    assert_eq!(references, ["main.nim:2 weigh", "main.nim:3 weigh"]);
}

#[test]
fn references_cross_files_and_roots_and_leave_other_overloads() {
    let project = Project::new(&format!(
        "{SHAPES}{}",
        r#"
#- shapes.nimble
bin = @["main"]
#- tests/config.nims
switch("path", "..")
#- tests/tfirst.nim
import shapes
doAssert area(2) == 2 and unitShape().area == 2
#- tests/tsecond.nim
import shapes
when isMainModule:
  echo area(Shape(sides: 3))
"#
    ));
    let mut editor = Editor::start(&project, &["shapes.nim"]);
    assert_eq!(
        editor.places("references", "shapes.nim", "proc $0area*(s"),
        [
            "main.nim:7 area",
            "shapes.nim:7 area",
            "tests/tfirst.nim:2 area",
            "tests/tsecond.nim:3 area"
        ]
    );
    let sides = editor.places("references", "shapes.nim", "s.$0sides");
    expect!["main.nim:9 shapes.nim:3 shapes.nim:9 shapes.nim:11 shapes.nim:12 shapes.nim:12 tests/tsecond.nim:3"]
        .assert_eq(&sides.join(" ").replace(" sides", ""));

    editor.open(MAIN);
    editor.replace(MAIN, "area(later(limit))", "area(one)");
    let mut params = editor.at("shapes.nim", "proc $0area*(n");
    params["context"] = json!({ "includeDeclaration": false });
    let found = editor.request("textDocument/references", params);
    let found: Vec<_> =
        found.as_array().unwrap().iter().map(|it| editor.name(&it["uri"])).collect();
    assert_eq!(found, ["tests/tfirst.nim"]);
}

#[test]
fn highlights_tell_reads_from_writes_and_overloads_apart() {
    let project = Project::new(
        r#"
proc show(x: int) = echo x
proc show(x: string) = echo x
proc run() =
  var count = 1
  count = count + 1
  show(count)
  show("a")
  show(2)
proc other(count: int) = echo count
"#,
    );
    let mut editor = Editor::start(&project, &[MAIN]);
    let count = editor.ask("documentHighlight", MAIN, "show($0count)");
    let kinds: Vec<_> = count.as_array().unwrap().iter().map(|it| it["kind"].clone()).collect();
    assert_eq!(kinds, [3, 3, 2, 2]);
    let shows = editor.places("documentHighlight", MAIN, "$0show(2)");
    assert_eq!(shows, ["main.nim:1 show", "main.nim:6 show", "main.nim:8 show"]);
}

#[test]
fn highlights_of_a_field_follow_templates_and_instances_and_leave_out_its_namesakes() {
    let project = Project::new(
        "
type Old = object
  span: int
type New = object
  span: int
type Box[T] = object
  span: T
proc make[T](): T = discard
proc first(): int =
  template both: int = it.span
  let it = make[Old]()
  both
proc second(): int =
  template both: int = it.span
  let it = make[New]()
  both + make[New]().span + make[Box[int]]().span + make[Box[char]]().span.ord
",
    );
    let mut editor = Editor::start(&project, &[MAIN]);
    for (cursor, lines) in [("[New]().$0span", [4, 13, 15]), ("[int]]().$0span", [6, 15, 15])] {
        let expected = lines.map(|line| format!("main.nim:{line} span"));
        assert_eq!(editor.places("documentHighlight", MAIN, cursor), expected, "{cursor}");
    }
}

#[test]
fn a_field_is_found_through_a_generic_container_after_a_recompilation() {
    let project = Project::new(
        "
import std/lists
type Leaf = ref object
  text: string
type Node = ref object of RootObj
  text: string
  children: DoublyLinkedList[Node]
proc any[T](): T = discard
proc walk(node: Node) =
  for child in node.children.items:
    echo child.text
  let leaf = any[Leaf]()
  echo any[Node]().text, leaf.text
",
    );
    let mut editor = Editor::start(&project, &[MAIN]);
    assert_eq!(editor.hover(MAIN, "let $0leaf"), "let leaf: Leaf");
    let expected = [5, 10, 12].map(|line| format!("main.nim:{line} text"));
    for method in ["references", "documentHighlight"] {
        assert_eq!(editor.places(method, MAIN, "[Node]().$0text"), expected, "{method}");
    }
}

#[test]
fn highlights_of_an_imported_type_with_a_twin_include_templates() {
    let project = Project::new(
        "
#- keys.nim
when defined(neverSet):
  type Key* = object
else:
  type Key* = distinct int
#- main.nim
import keys
template check(key: Key) = discard
proc open(key: Key) = discard
",
    );
    let mut editor = Editor::start(&project, &[MAIN]);
    let places = editor.places("documentHighlight", MAIN, "open(key: $0Key");
    assert_eq!(places, ["main.nim:2 Key", "main.nim:3 Key"]);
}

#[test]
fn a_private_type_is_told_from_its_namesakes_by_what_lets_it_out() {
    let project = Project::new(
        "
#- old.nim
type Slot = distinct int
proc oldSlot*(): Slot = discard
#- legacy.nim
import old
discard oldSlot()
#- new.nim
type Slot = distinct int
iterator items*(count: char): Slot = discard
#- main.nim
import legacy, new
for slot in 'a': discard slot
",
    );
    let mut editor = Editor::start(&project, &[MAIN]);
    assert_eq!(editor.places("typeDefinition", MAIN, "discard $0slot"), ["new.nim:1 Slot"]);
}

#[test]
fn everything_works_in_async_routines_templates_and_macro_blocks() {
    let project = Project::new(
        r#"
import std/[asyncdispatch, asyncnet, macros, net, unittest]
type Lamp = object
  watts: int
proc dim(lamp: Lamp, by: int): Lamp = Lamp(watts: lamp.watts - by)
proc dim(watts: int): int = watts - 1
macro scene(body: untyped): untyped =
  newBlockStmt(newStmtList(newLetStmt(ident"stage", newCall(ident"Lamp")), body))

proc later(lamp: Lamp): Future[int] {.async.} =
  let inAsync = lamp.dim(1)
  return inAsync.watts
proc either(socket: Socket | AsyncSocket, lamp: Lamp): Future[int] {.multisync.} =
  discard await socket.recvLine()
  let inMultisync = lamp.dim(2)
  return inMultisync.watts
template twice(lamp: Lamp) =
  let inTemplate = lamp.dim(3)
  echo inTemplate.watts
twice(Lamp())
scene:
  let inMacro = stage.dim(4)
  echo inMacro.watts
suite "lamps":
  test "dim":
    let inTest = Lamp().dim(5)
    check inTest.watts == -5
"#,
    );
    let mut editor = Editor::start(&project, &[MAIN]);
    for (number, name) in (1..).zip(["inAsync", "inMultisync", "inTemplate", "inMacro", "inTest"]) {
        assert_eq!(
            editor.definition(MAIN, &format!(".$0dim({number})")),
            "main.nim:4 dim",
            "{name}"
        );
        assert_eq!(editor.definition(MAIN, &format!("{name}.$0watts")), "main.nim:3 watts");
        assert_eq!(editor.hover(MAIN, &format!("$0{name}.watts")), format!("let {name}: Lamp"));
        // The nimsuggest of 1.6 loses the cursor in the arguments of `check`.
        if !(is_nim_1() && name == "inTest") {
            assert_eq!(editor.completions(MAIN, &format!("{name}.$0watts"))[0], "watts", "{name}");
        }
        assert_eq!(editor.places("documentHighlight", MAIN, &format!("$0{name}.watts")).len(), 2);
        let help = editor.ask("signatureHelp", MAIN, &format!(".dim($0{number})"));
        assert_eq!(help["signatures"][0]["label"], "proc dim(lamp: Lamp, by: int): Lamp", "{name}");
        assert!(editor.hints(MAIN).contains(&format!("{name}«: Lamp»")), "{name}");
    }
    assert_eq!(editor.hover(MAIN, "$0stage.dim"), "let stage: Lamp");
    assert_eq!(editor.places("references", MAIN, "proc $0dim(lamp").len(), 6);
    editor.assert_never_had_errors(MAIN);
}

#[test]
fn the_cursor_stays_out_of_generic_code_which_still_gets_answers() {
    let project = Project::new(
        r#"
proc twice(x: int): int = 2 * x
proc twice(x, y: int): int = 2 * x * y
proc pick[T](x: T): int =
  let doubled = twice(1)
  doubled
echo pick('a')
"#,
    );
    let mut setup = Setup::new(&project);
    let log = project.beside("log");
    setup
        .command
        .env("RUST_LOG", "nimlangserver::suggest=debug")
        .stderr(std::fs::File::create(&log).unwrap());
    let mut editor = setup.start();
    editor.open(MAIN);
    assert_eq!(editor.hover(MAIN, "let $0doubled"), "let doubled: int");
    assert!(editor.definition(MAIN, "$0twice(1)").contains("main.nim:1 twice"));
    let commands = std::fs::read_to_string(log).unwrap();
    assert!(
        commands.contains(": outline ")
            && !commands.contains(": def ")
            && !commands.contains(": dus ")
    );
}

mod without_nim {
    use super::*;

    #[test]
    fn a_client_that_takes_links_gets_both_ranges() {
        let project = Project::new(SHAPES);
        let mut editor = Setup::new(&project)
            .without_nim()
            .capability("textDocument.definition.linkSupport", json!(true))
            .start();
        editor.open(MAIN);
        let link = &editor.ask("definition", MAIN, "unit_$0shape")[0];
        let shapes = editor.text("shapes.nim");
        assert_eq!(editor.slice(&editor.text(MAIN), &link["originSelectionRange"]), "unit_shape");
        assert_eq!(editor.slice(&shapes, &link["targetSelectionRange"]), "unitShape");
        assert_eq!(
            editor.slice(&shapes, &link["targetRange"]),
            "proc unitShape*(): Shape = Shape(sides: 1)"
        );
    }
}

#[test]
fn a_variable_of_a_generic_routine_has_the_type_that_another_module_gives_it() {
    let project = Project::new(
        r#"
#- pairs.nim
proc twice*[T](item: T): int =
  let both = [item, item]
  both.len
#- main.nim
import pairs
echo twice('c')
"#,
    );
    let mut editor = Editor::start(&project, &["pairs.nim"]);
    assert_eq!(editor.hover("pairs.nim", "$0both.len"), "let both: array[0..1, char]");
    assert_eq!(editor.hover("pairs.nim", "let $0both"), "let both: array[0..1, char]");

    // That took a second compiler, which is of no use after an edit.
    editor.settle();
    let (server, resident) = (editor.pid(), editor.compiler());
    let has_second = || {
        descendants(server)
            .iter()
            .any(|(pid, name)| *pid != resident && name.contains("nimsuggest"))
    };
    assert!(has_second());
    editor.replace("pairs.nim", "both.len", "both.high");
    editor.settle();
    assert!(!has_second());
}
