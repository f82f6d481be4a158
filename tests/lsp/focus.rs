//! The compiler is shown less than the whole text, and no answer may show it.

use crate::editor::Editor;
use crate::support::Project;

#[test]
fn bodies_hidden_for_one_question_are_back_for_the_next() {
    let project = Project::new(
        r#"
#- main.nim
import engine
const width = wide()
var row: array[width, int]
let copy = row
#- engine.nim
proc wide*(): int =
  2 + 5
template known(value: int): untyped =
  const early = value
  default(array[early, int])
include sizes, work
#- sizes.nim
proc base(): int =
  1 + 2
proc narrow(): int =
  base() + 1
#- work.nim
proc plain() =
  let sum = narrow() + wide()
  echo sum
  const half = narrow() / 2
  for step in [half]: echo step
proc early() =
  let cells = known(narrow())
  echo cells
const late = wide()
var ranks: array[late, int]
let rank = ranks
for item in ranks: echo item
"#,
    );
    let mut editor = Editor::start(&project, &["main.nim", "work.nim"]);
    for _ in 0..2 {
        assert_eq!(editor.hover("work.nim", "echo $0sum"), "let sum: int");
        assert_eq!(editor.hover("work.nim", "let $0rank"), "let rank: array[0..6, int]");
        assert_eq!(editor.hover("work.nim", "echo $0cells"), "let cells: array[0..3, int]");
        assert_eq!(editor.hover("main.nim", "let $0copy"), "let copy: array[0..6, int]");
        assert_eq!(editor.hover("work.nim", "for $0item"), "item: int");
        assert_eq!(editor.hover("work.nim", "for $0step"), "step: float");
        let hints = editor.hints("work.nim");
        assert!(hints.contains("let sum«: int»") && hints.contains("late«: int»"), "{hints}");
        editor.replace("work.nim", "proc plain", "\nproc plain");
    }
}

#[cfg(unix)]
#[test]
fn members_are_known_before_the_dot_is_typed() {
    let project = Project::new("import std/strutils\nlet words = \"a b\".split\ndiscard word\n");
    let mut editor = Editor::start(&project, &["main.nim"]);
    assert_eq!(editor.hover("main.nim", "let $0words"), "let words: seq[string]");
    editor.replace("main.nim", "discard word", "discard words");
    editor.settle();
    // The compiler takes one question at a time, so after this one it has none left.
    assert_eq!(editor.hover("main.nim", "let $0words"), "let words: seq[string]");
    let compiler = editor.status()["nimsuggestInstances"][0]["pid"].as_u64().unwrap();
    crate::support::signal(compiler as u32, "STOP");
    editor.replace("main.nim", "discard words", "discard words.");
    assert_eq!(editor.ask("completion", "main.nim", "words.$0")["isIncomplete"], false);
    assert!(editor.completions("main.nim", "words.$0").contains(&"join".to_owned()));
}

#[test]
fn a_hidden_body_is_never_run() {
    let code = "\
let early = [1][0]
proc size(): int =
  4
const n = size()
let late = when n == 4: 'c' else: 1.0
";
    let project = Project::new(&format!("{code}{}", "# Makes the module large.\n".repeat(6000)));
    let mut editor = Editor::start(&project, &["main.nim"]);
    assert_eq!(editor.hover("main.nim", "let $0early"), "let early: int");
    // New numbers for the later symbols, a name at which nothing is found, and an error to wait for.
    editor.replace(
        "main.nim",
        "\nproc",
        "\nvar a, b, c = 1\nwhen false: echo [a].len\necho missing\nproc",
    );
    editor.ask("definition", "main.nim", "[a].$0len");
    editor.wait_for_errors("main.nim", true);
    assert_eq!(editor.hover("main.nim", "let $0late"), "let late: char");
}

#[test]
fn other_tests_and_blocks_are_hidden_unless_they_leave_something_behind() {
    let project = Project::new(
        r#"
import std/unittest
proc pick(n: int): int = n
proc pick(c: char): char = c
proc any[T](): T = discard
var compiled {.compileTime.} = 0
macro count() = inc compiled
template counted: untyped = default(array[compiled + 1, int])
template dualTest(name, body) = body
block:
  count()
proc later() =
  count()
doAssert (count(); true)
doAssert pick(any[int]()) == 0
dualTest "no scope":
  let leaked = [1.0]
suite "numbers":
  let shared = @['a']
  setup:
    let fresh = shared[0]
  test "first":
    count()
    check pick(any[char]()) == fresh
  test "second":
    let cells = (counted(), fresh, leaked)
    check pick(any[int]()) == cells[0][0]
  test "third":
    check pick(any[char]()) == 'b'
"#,
    );
    let mut editor = Editor::start(&project, &["main.nim"]);
    let cells = "let cells: (array[0..4, int], char, array[0..0, float])";
    assert_eq!(editor.hover("main.nim", "== $0cells").replace("float64", "float"), cells);
    let picks = editor.places("documentHighlight", "main.nim", "$0pick(any[char]()) == 'b'");
    assert_eq!(picks, ["main.nim:3 pick", "main.nim:23 pick", "main.nim:28 pick"]);
}
