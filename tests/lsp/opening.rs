//! The compiler starts on only as much of a root as the open files need, and no answer may show it.

use crate::editor::{Editor, Setup};
use crate::support::{Project, eventually};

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
const count = names.len
type Item* = object
let sizes = default(array[count, Item])
let wide = when defined(wide): 'w' else: 1
proc make*(): auto = sizes[0]
#- late.nim
import middle, registry
static: names.add "late"
let made = [make(), Item()][0]
when defined(endless):
  static:
    while true: discard
#- main.nim
{.define: wide.}
import first,
  middle, late
let last = make()
"#;

fn assert_middle_is_right(editor: &mut Editor) {
    assert_eq!(editor.hover("middle.nim", "let $0wide"), "let wide: char");
}

#[test]
fn what_comes_before_a_module_is_compiled_and_what_follows_is_not() {
    let project = Project::new(PROGRAM);
    project.write("nim.cfg", "-d:endless\n--maxLoopIterationsVM:1000000000000\n");
    let mut editor = Editor::start(&project, &["middle.nim"]);
    assert_eq!(editor.hover("middle.nim", "let $0sizes"), "let sizes: array[0..0, Item]");
    assert_middle_is_right(&mut editor);
}

#[test]
fn the_same_compiler_goes_on_to_the_rest_when_it_is_asked_about() {
    let project = Project::new(PROGRAM);
    let mut editor = Editor::start(&project, &["middle.nim"]);
    assert_middle_is_right(&mut editor);
    let compiler = editor.compiler();
    editor.replace("middle.nim", "auto = sizes[0]", "auto = sizes[0]\nproc more*(): auto = 'c'");
    project.replace("main.nim", "make()", "more()");
    assert_eq!(editor.hover("late.nim", "let $0made"), "let made: Item");
    assert_eq!(editor.hover("main.nim", "let $0last"), "let last: char");
    assert_middle_is_right(&mut editor);
    assert_eq!(editor.compiler(), compiler);
}

#[test]
fn opening_a_later_file_has_it_compiled_before_any_question() {
    let project = Project::new(PROGRAM);
    let log = project.beside("log");
    let mut setup = Setup::new(&project);
    setup.command.env("RUST_LOG", "nimlangserver::suggest=debug");
    setup.command.stderr(std::fs::File::create(&log).unwrap());
    let mut editor = setup.start();
    editor.open("middle.nim");
    assert_middle_is_right(&mut editor);
    let command = format!("def \"{}\"", project.path("main.nim").display());
    let has_compiled_root = || std::fs::read_to_string(&log).unwrap().contains(&command);
    assert!(!has_compiled_root());
    editor.open("late.nim");
    eventually("the rest of the root is compiled", has_compiled_root);
}
