//! The compiler starts on only as much of a root as the open files need, and no answer may show it.

use crate::editor::Editor;
use crate::support::Project;

/// `middle` depends on what was compiled before it, in ways that its imports do not show.
const PROGRAM: &str = r#"
#- main.nimble
bin = @["main"]
#- registry.nim
var names* {.compileTime.}: seq[string]
#- first.nim
import registry
static: names.add "first"
#- middle.nim
import registry
const count = names.find("first") + 1
type Item* = object
let sizes = default(array[count, Item])
let wide = when defined(wide): 'w' else: 1
proc make*(): auto = sizes[0]
static: names.add "middle"
#- census.nim
import registry
const total* = names.len
let flag = when defined(late): 'l' else: 1
#- late.nim
{.define: late.}
import middle, census
let seen = default(array[total, Item])
when defined(endless):
  static:
    while true: discard
#- main.nim
{.define: wide.}
import first,
  middle, late
let last = make()
"#;

/// With enough code in the rest of the root for leaving it out to be worth while.
fn start(project: &Project, file: &str) -> Editor {
    project.write("late.nim", &(project.read("late.nim") + &"# A large module.\n".repeat(50_000)));
    Editor::start(project, &[file])
}

fn assert_middle_is_right(editor: &mut Editor) {
    assert_eq!(editor.hover("middle.nim", "let $0wide"), "let wide: char");
}

#[test]
fn what_comes_before_a_module_is_compiled_and_what_follows_is_not() {
    let project = Project::new(PROGRAM);
    project.write("nim.cfg", "-d:endless\n--maxLoopIterationsVM:1000000000000\n");
    let mut editor = start(&project, "middle.nim");
    assert_eq!(editor.hover("middle.nim", "let $0sizes"), "let sizes: array[0..0, Item]");
    assert_middle_is_right(&mut editor);
}

#[test]
fn the_rest_is_compiled_as_if_nothing_had_been_asked_before() {
    let project = Project::new(PROGRAM);
    let mut editor = start(&project, "middle.nim");
    assert_middle_is_right(&mut editor);
    assert_eq!(editor.hover("late.nim", "let $0seen"), "let seen: array[0..1, Item]");
    assert_middle_is_right(&mut editor);
}

#[test]
fn an_import_under_a_false_when_does_not_count_as_leading_to_a_module() {
    let project = Project::new(PROGRAM);
    project.replace("first.nim", "import registry", "import registry\nwhen false: import census");
    let mut editor = start(&project, "census.nim");
    assert_eq!(editor.hover("census.nim", "let $0flag"), "let flag: char");
}

#[test]
fn opening_a_later_file_starts_the_whole_root_before_any_question() {
    let project = Project::new(PROGRAM);
    let mut editor = start(&project, "middle.nim");
    assert_middle_is_right(&mut editor);
    let partial = editor.compiler();
    editor.open("late.nim");
    let pid = |status: &serde_json::Value| status["nimsuggestInstances"][0]["pid"].as_u64();
    let whole = pid(&editor.status_when(|it| pid(it).is_some_and(|it| it != u64::from(partial))));
    assert_eq!(editor.hover("main.nim", "let $0last"), "let last: Item");
    assert_eq!(pid(&editor.status()), whole);
}
