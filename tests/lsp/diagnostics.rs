//! What is on screen while typing, after saving, and when files change behind the editor's back.

use std::fs::File;

use serde_json::json;

use crate::editor::{Editor, Setup};
use crate::support::{Project, is_nim_1};

const MAIN: &str = "main.nim";
const NONE: [&str; 0] = [];

#[test]
fn an_error_in_unsaved_text_shows_survives_a_save_and_clears() {
    let project = Project::new("let count = 3\necho count\n");
    let mut editor = Editor::start(&project, &[MAIN]);
    assert_eq!(editor.errors(MAIN), NONE);
    editor.replace(MAIN, " = 3", ": int = \"three\"");
    assert_eq!(editor.wait_for_errors(MAIN, true)["version"], 2);
    editor.save(MAIN);
    let [error] = &editor.diagnostics(MAIN)[..] else { panic!("{:#?}", editor.published(MAIN)) };
    assert!(error["message"].as_str().unwrap().starts_with("type mismatch"));
    assert_eq!(editor.slice(&editor.text(MAIN), &error["range"]), "\"three\"");
    assert_eq!(error["source"], "nim");
    editor.replace(MAIN, "\"three\"", "3");
    assert_eq!(json!(editor.diagnostics(MAIN)), json!([]));
    assert_eq!(editor.messages(), NONE);
}

#[cfg(unix)]
fn with_endless_nim_check(project: &Project) -> Editor {
    let path = project.program("nim", "exec sleep 600");
    let real = crate::support::tool("nimsuggest");
    project.program("nimsuggest", &format!("exec '{}' \"$@\"", real.display()));
    let mut editor = Setup::new(project).path(path).start();
    editor.open(MAIN);
    editor
}

#[cfg(unix)]
#[test]
fn the_parser_and_nimsuggest_report_before_nim_check_has() {
    let project = Project::new("let a = 1\necho a\n");
    let mut editor = with_endless_nim_check(&project);
    editor.replace(MAIN, "echo a", "echo (a");
    assert_eq!(editor.wait_for_errors(MAIN, true)["diagnostics"].as_array().unwrap().len(), 1);
    editor.replace(MAIN, "echo (a", "echo b");
    editor.wait_for_errors(MAIN, false);
    // The nimsuggest of 1.6 invents too many errors to be asked.
    if is_nim_1() {
        return;
    }
    let provisional = editor.wait_for_errors(MAIN, true);
    assert_eq!(provisional["diagnostics"][0]["message"], "undeclared identifier: 'b'");
}

#[cfg(unix)]
#[test]
fn in_a_large_module_nimsuggest_checks_what_was_edited_and_the_other_errors_stay() {
    if is_nim_1() {
        return;
    }
    let code = "
proc untouched() =
  echo neverChecked
proc first() =
  echo 1
when true:
  proc second() =
    echo 2
  proc third() =
    echo 3
proc size(): int =
  4
static: doAssert size() == 4
";
    let project = Project::new(&format!("{code}{}", "# Makes the module large.\n".repeat(6000)));
    let mut editor = with_endless_nim_check(&project);
    editor.status_when(|status| status["nimsuggestInstances"][0]["pid"].is_u64());
    let mut shows = |old: &str, new: &str, wanted: &[u64]| {
        let from = editor.log.len();
        editor.replace(MAIN, old, new);
        editor.wait_for(from, |message| {
            let Some(shown) = message["params"]["diagnostics"].as_array() else { return false };
            let mut lines: Vec<_> = shown.iter().map(|it| &it["range"]["start"]["line"]).collect();
            lines.dedup();
            lines.into_iter().eq(wanted)
        });
    };
    shows("echo 3", "echo three", &[8]);
    shows("echo 1", "echo one", &[3, 8]);
    shows("echo 2", "echo two", &[3, 6, 8]);
    shows("proc first()", "proc first(one = 1)", &[6, 8]);
    shows("two\n  proc third(", "2\n  proc third(three = 3", &[]);
}

#[test]
fn a_syntax_error_ends_up_reported_by_the_compiler_alone() {
    let project = Project::new("let a = 1\nif a == 1\n  echo a\n");
    let mut editor = Editor::start(&project, &[MAIN]);
    let shown = editor.diagnostics(MAIN);
    let checked = std::process::Command::new("nim")
        .args(["check", "--hints:off"])
        .arg(project.path(MAIN))
        .output();
    let checked = String::from_utf8(checked.unwrap().stderr).unwrap();
    assert!(!shown.is_empty());
    for error in shown {
        assert!(
            checked.contains(error["message"].as_str().unwrap()),
            "{error} is not in {checked}"
        );
    }
}

#[test]
fn tags_codes_and_each_warning_once() {
    let project = Project::new(
        r#"
import os
proc old() {.deprecated.} = discard
proc run[T](x: T) =
  return
  discard x
run(1); run("a"); run(2.0)
old()
let idle = 1
"#,
    );
    let mut editor = Editor::start(&project, &[MAIN]);
    let text = editor.text(MAIN);
    let found = editor.diagnostics(MAIN);
    let render = |it: &serde_json::Value| {
        format!(
            "{} {} {} {}",
            editor.slice(&text, &it["range"]),
            it["severity"],
            it["code"],
            it["tags"]
        )
    };
    assert_eq!(
        found.iter().map(render).collect::<Vec<_>>(),
        [
            r#"os 2 "UnusedImport" [1]"#,
            r#"discard 2 "UnreachableCode" [1]"#,
            r#"old 2 "Deprecated" [2]"#,
            r#"idle 4 "XDeclaredButNotUsed" [1]"#,
        ]
    );
}

#[test]
fn an_error_inside_a_library_shows_at_the_users_call_with_its_chain() {
    let project = Project::new(
        r#"
import std/algorithm
type Blob = ref object
type Odd = object
  run: proc ()
proc tidy[T](items: seq[T]): seq[T] = items.sorted
discard tidy(@[Odd()])
"#,
    );
    let mut editor = Editor::start(&project, &[MAIN]);
    let found = editor.diagnostics(MAIN);
    let error = found.iter().find(|it| it["severity"] == 1).unwrap();
    assert_eq!(error["range"]["start"]["line"], 4);
    let related = error["relatedInformation"].as_array().unwrap();
    assert_eq!(
        editor.place(&related[0]["location"]["uri"], &related[0]["location"]["range"]),
        "main.nim:6 tidy(@[Odd()])"
    );
    assert!(related[0]["message"].as_str().unwrap().contains("instantiation of `tidy`"));
    assert_eq!(related.last().unwrap()["message"], "the error arises here");
}

#[test]
fn a_skipped_command_is_named_as_the_cause() {
    let project = Project::new(
        "const tag = staticExec(\"touch ran; echo v1\")\nstatic: doAssert tag == \"v1\"\n",
    );
    let mut editor = Editor::start(&project, &[MAIN]);
    let related = editor.diagnostics(MAIN)[0]["relatedInformation"].to_string();
    assert!(related.contains("this command is not run while checking"), "{related}");
    assert!(!project.path("ran").exists());
}

#[test]
fn nimsuggests_false_errors_never_show() {
    let project = Project::new(
        r#"
type
  Crate[T] = object
    items: seq[T]
  Base = ref object of RootObj
  Owned = object
func size[T](c: Crate[T]): int = c.items.len
method greet(a: Base) {.base.} = discard
proc `=copy`(a: var Owned, b: Owned) = discard
let total = 2
echo total, Crate[char]().size, Crate[bool]().size
Base().greet()
"#,
    );
    let mut editor = Editor::start(&project, &[MAIN]);
    for _ in 0..5 {
        editor.set_text(MAIN, &(editor.text(MAIN) + "\n"));
        assert_eq!(editor.hover(MAIN, "echo $0total"), "let total: int");
        editor.settle();
        editor.save(MAIN);
    }
    editor.assert_never_had_errors(MAIN);
}

#[test]
fn an_edit_shows_its_errors_in_closed_files_until_it_is_discarded() {
    let project = Project::sample("shop");
    let (cart, receipt) = ("src/shop/cart.nim", "src/shop/receipt.nim");
    let mut editor = Editor::start(&project, &[cart]);
    editor.replace(cart, "func subtotal*", "func subtotal");
    assert_eq!(editor.errors(receipt).len(), 1);
    assert_eq!(editor.errors(cart), NONE);
    editor.close(cart);
    assert_eq!(editor.errors(receipt), NONE);
}

#[test]
fn changes_on_disk_are_seen_with_no_word_from_the_client() {
    let project = Project::new(
        "#- main.nim\nimport lib/sizes\nlet size = width\necho size\n#- lib/sizes.nim\nconst width* = 1",
    );
    let mut editor = Editor::start(&project, &[MAIN]);
    assert_eq!(editor.hover(MAIN, "echo $0size"), "let size: int");
    project.replace("lib/sizes.nim", "1", "'a'");
    assert_eq!(editor.hover(MAIN, "echo $0size"), "let size: char");
    editor.settle();
    std::fs::remove_dir_all(project.path("lib")).unwrap();
    editor.wait_for_errors(MAIN, true);
    editor.settle();
    project.write("lib/sizes.nim", "const width* = true\n");
    assert_eq!(editor.hover(MAIN, "echo $0size"), "let size: bool");
    editor.wait_for_errors(MAIN, false);
}

#[test]
fn code_that_crashes_the_compiler_still_gets_its_error_and_recovers() {
    let project =
        Project::new("let quiet = false\nproc report(n: int):\n  while not quiet: echo n\n");
    let (mut setup, log) = (Setup::new(&project), project.beside("log"));
    setup.command.env("RUST_LOG", "nimlangserver=debug").stderr(File::create(&log).unwrap());
    let mut editor = setup.start();
    editor.open(MAIN);
    let errors = editor.errors(MAIN);
    assert!(errors[0].starts_with("2:") || errors[0].starts_with("3:"), "{errors:?}");
    let outline = editor.request("textDocument/documentSymbol", editor.document(MAIN));
    assert_eq!([&outline[0]["name"], &outline[1]["name"]], ["quiet", "report"]);
    (0..10).for_each(|_| drop(editor.hover(MAIN, "not $0quiet")));
    editor.replace(MAIN, "int):", "int) =");
    assert_eq!(editor.hover(MAIN, "not $0quiet"), "let quiet: bool");
    assert_eq!(editor.errors(MAIN), NONE);
    drop(editor);
    let starts = std::fs::read_to_string(log).unwrap().matches("\"--v2\"").count();
    assert!((1..=4).contains(&starts), "{starts}");
}

#[test]
fn a_fatal_pragma_is_an_error_like_any_other() {
    let project =
        Project::new("let port = 80\nwhen not defined(board): {.fatal: \"pick a board\".}\n");
    let mut editor = Editor::start(&project, &[MAIN]);
    assert_eq!(editor.errors(MAIN), ["2: fatal error: pick a board"]);
    // The pragma ends the nimsuggest of 1.6.
    let expected = if is_nim_1() { "let port = 80" } else { "let port: int" };
    assert_eq!(editor.hover(MAIN, "let $0port"), expected);
}

#[test]
fn checks_can_be_left_to_saving() {
    let project = Project::new("echo 1\n");
    let mut editor = Setup::new(&project).settings(json!({ "autoCheckFile": false })).start();
    editor.open(MAIN);
    editor.settle();
    editor.replace(MAIN, "1", "one");
    assert_eq!(editor.errors(MAIN), NONE);
    editor.save(MAIN);
    assert_eq!(editor.errors(MAIN), ["1: undeclared identifier: 'one'"]);
}

#[test]
fn closed_files_stay_clear_without_project_checks() {
    let project = Project::new("#- main.nim\nimport lib\necho missing\n#- lib.nim\necho absent");
    let settings =
        json!({ "autoCheckProject": false, "checkOnSave": false, "autoCheckFile": false });
    let mut editor = Setup::new(&project).settings(settings).start();
    editor.open(MAIN);
    assert_eq!(editor.errors(MAIN), ["2: undeclared identifier: 'missing'"]);
    assert_eq!(editor.errors("lib.nim"), NONE);
    editor.replace(MAIN, "import lib", "import lib\necho another");
    editor.save(MAIN);
    assert!(!editor.errors(MAIN).concat().contains("another"));
}
