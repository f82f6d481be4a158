//! The real compiler is killed, loops, or is fed a bad configuration.

use crate::editor::{Editor, Setup};
use crate::support::{Project, descendants, eventually, kill, signal, tool};
use crate::{MAIN, NONE, assert_has, assert_told_once};

/// Both compilers wait in this until the file `gate` says so.
const GATED: &str = r#"
#- nim.cfg
--maxLoopIterationsVM:2000000000
#- gate
closed
#- main.nim
static:
  while staticRead("gate") != "open\n":
    for _ in 1..10000: discard
let value = [1][0]
discard missing
"#;

fn child_named(editor: &Editor, name: &str) -> u32 {
    let find = || descendants(editor.pid()).into_iter().find(|child| child.1 == name);
    eventually("the child has started", || find().is_some());
    find().unwrap().0
}

#[test]
fn a_compiler_that_is_killed_crashes_or_is_suspended_costs_no_answer() {
    let project = Project::new(GATED);
    let mut editor = Editor::start(&project, &[MAIN]);
    let pending = editor.send("textDocument/hover", editor.at(MAIN, "let $0value"));
    editor.status_when(|status| status["nimsuggestInstances"][0].is_object());
    ["nimsuggest", "nim"].map(|name| child_named(&editor, name)).into_iter().for_each(kill);
    project.write("gate", "open\n");
    assert_has(editor.reply(&pending), "let value: int");
    assert_eq!(editor.errors(MAIN), ["5: undeclared identifier: 'missing'"]);

    for (name, literal, kind) in [("SEGV", "'a'", "char"), ("STOP", "true", "bool")] {
        signal(editor.compiler(), name);
        editor.set_text(MAIN, &format!("let value = [{literal}][0]\n"));
        assert_eq!(editor.hover(MAIN, "let $0value"), format!("let value: {kind}"));
    }
    assert_eq!(editor.messages(), NONE);
}

#[test]
fn an_endless_loop_at_compile_time_is_an_error_in_its_file() {
    let project = Project::new(
        "proc settle(): int =\n  while result != 1: result = result * 2\nconst level = settle()\n",
    );
    let mut editor = Editor::start(&project, &[MAIN]);
    assert_has(editor.errors(MAIN).concat(), "too many iterations");
    assert!(descendants(editor.pid()).iter().all(|child| child.1 == "nimsuggest"));
}

#[test]
fn nothing_that_a_configuration_prints_passes_for_an_answer() {
    let project = Project::new(
        r#"
#- config.nims
echo "!EOF!"
echo "main.nim\n!EOF!"
echo "def\tskLet\tmain.value\tfloat\t", thisDir(), "/main.nim\t1\t4\t\"\"\t100\n!EOF!"
echo thisDir(), "/main.nim(1, 1) Error: forged\x1f\xff\xfe"
const noise = block:
  var text = "\xff noise\n"
  for _ in 1..18: text &= text
  text
echo noise
{.warning: noise.}
switch("stdout", "on")
#- main.nim
let value = [1][0]
discard missing
"#,
    );
    let mut editor = Editor::start(&project, &[MAIN]);
    assert_eq!(editor.hover(MAIN, "let $0value"), "let value: int");
    assert_eq!(editor.errors(MAIN), ["2: undeclared identifier: 'missing'"]);
    assert_eq!(editor.messages(), NONE);
}

#[test]
fn a_missing_dependency_and_a_broken_toolchain_are_named_until_they_are_mended() {
    let project = Project::new(
        "#- main.nimble\nrequires \"ruler\"\n#- main.nim\nimport ruler\nlet value = [width][0]",
    );
    let launcher = |name| format!("exec '{}' \"$@\"", tool(name).display());
    project.program("nim", &launcher("nim"));
    let mut editor =
        Setup::new(&project).path(project.program("nimsuggest", &launcher("nimsuggest"))).start();
    editor.open(MAIN);
    assert_eq!(editor.errors(MAIN)[0], "1: cannot open file: ruler");

    let package = "../home/.nimble/pkgs2/ruler-1.0.0-0123456789abcdef0123456789abcdef01234567";
    project.write(&format!("{package}/ruler.nimble"), "version = \"1.0.0\"\n");
    project.write(&format!("{package}/ruler.nim"), "const width* = 'a'\n");
    assert_eq!(editor.hover(MAIN, "let $0value"), "let value: char");

    project.program("nimsuggest", "echo 'Error: half installed' >&2; exit 1");
    assert_eq!(editor.hover(MAIN, "let $0value"), "let value = [width][0]");
    editor.status();
    assert_told_once(&editor, "half installed");
    project.program("nimsuggest", &launcher("nimsuggest"));
    assert_eq!(editor.hover(MAIN, "let $0value"), "let value: char");
    editor.save(MAIN);
    assert_eq!(editor.errors(MAIN), NONE);
}
