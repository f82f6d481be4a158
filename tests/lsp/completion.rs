//! Completion, signature help and inlay hints.

use expect_test::expect;
use serde_json::{Value, json};

use crate::editor::{Editor, Setup};
use crate::support::{Project, is_nim_1};

const MAIN: &str = "main.nim";

const LAMP: &str = r#"
import std/[math, strutils]
type Lamp = object
  watts: int
  lit: bool
proc switchOff(lamp: var Lamp) =
  ## Saves power.
  lamp.lit = false
proc swap_bulb(lamp: var Lamp, watts: int, colour = "white") = lamp.watts = watts
proc shine(lamp: Lamp) {.deprecated.} = discard
proc main() =
  var desk = Lamp()
  discard
"#;

fn with_statement(editor: &mut Editor, statement: &str) {
    editor.set_text(MAIN, &LAMP[1..].replace("\n  discard\n", &format!("\n  {statement}\n")));
}

/// Until then, completion and signature help make do with the index.
fn wait_for_start(editor: &mut Editor) {
    editor.status_when(|status| status["nimsuggestInstances"][0]["pid"].is_number());
}

/// Completion does not wait out a start, but a hover on an inferred type does.
fn wait_for_compiler(editor: &mut Editor) {
    assert_eq!(editor.hover(MAIN, "var $0desk"), "var desk: Lamp");
}

#[test]
fn members_come_with_kinds_signatures_and_documentation() {
    let project = Project::new(LAMP);
    let mut editor = Editor::start(&project, &[MAIN]);
    wait_for_compiler(&mut editor);
    with_statement(&mut editor, "desk.");
    let list = editor.ask("completion", MAIN, "desk.$0");
    assert_eq!(list["isIncomplete"], false);
    let item = |label: &str| -> &Value {
        list["items"].as_array().unwrap().iter().find(|item| item["label"] == label).unwrap()
    };
    assert_eq!((&item("watts")["kind"], &item("watts")["detail"]), (&json!(5), &json!("int")));
    assert_eq!(item("switchOff")["kind"], 3);
    assert_eq!(item("switchOff")["detail"], "proc (lamp: var Lamp)");
    // Debian builds its nimsuggest 1.6 without documentation.
    if !is_nim_1() {
        assert_eq!(item("switchOff")["documentation"]["value"], "Saves power.");
    }
    assert_eq!(item("shine")["tags"], json!([1]));
    let mut labels = editor.completions(MAIN, "desk.$0");
    assert!(!labels.contains(&"toUpperAscii".to_owned()));
    labels[..2].sort();
    assert_eq!(labels[..2], ["lit", "watts"]);
}

#[test]
fn typing_on_narrows_the_list_without_the_compiler() {
    let project = Project::new(LAMP);
    let mut editor = Setup::new(&project).settings(json!({ "autoCheckFile": false })).start();
    editor.open(MAIN);
    editor.wait_for_libraries(MAIN);
    wait_for_compiler(&mut editor);
    with_statement(&mut editor, "if desk. and true: discard");
    assert!(editor.completions(MAIN, "desk.$0").contains(&"lit".to_owned()));
    #[cfg(unix)]
    crate::support::signal(editor.compiler(), "STOP");
    for (typed, first) in [("swi", "switchOff"), ("swapB", "swap_bulb"), ("sof", "switchOff")] {
        with_statement(&mut editor, &format!("if desk.{typed} and true: discard"));
        let list = editor.ask("completion", MAIN, &format!("desk.{typed}$0"));
        assert_eq!(list["isIncomplete"], false);
        assert!(
            editor.completions(MAIN, &format!("desk.{typed}$0"))
                [..2.min(list["items"].as_array().unwrap().len())]
                .contains(&first.to_owned())
        );
        assert_eq!(editor.slice(&editor.text(MAIN), &list["items"][0]["textEdit"]["range"]), typed);
    }
}

#[test]
fn the_first_request_after_a_save_gets_its_answer() {
    let project = Project::new("import std/math\necho max(1, 2), sqrt(4.0)\n");
    let mut editor = Editor::start(&project, &[MAIN]);
    editor.save(MAIN);
    let help = editor.ask("signatureHelp", MAIN, "sqrt($0");
    assert!(help["signatures"][0]["label"].as_str().unwrap().contains("sqrt"), "{help}");
    editor.save(MAIN);
    assert!(editor.completions(MAIN, "sq$0rt").contains(&"sqrt".to_owned()));
}

#[test]
fn positions_that_crash_nimsuggest_are_not_sent_to_it() {
    let project =
        Project::new("let a = 1\nimport std/os\ntype Box = object\n  size: in\nimport std/\n");
    let mut editor = Editor::start(&project, &[MAIN]);
    assert_eq!(editor.hover(MAIN, "let $0a"), "let a: int");
    let pid = editor.status()["nimsuggestInstances"][0]["pid"].clone();
    for cursor in
        ["import $0std/os", "import s$0td/os", "std/$0os", "std/os$0", "std/$0\n", "size: in$0"]
    {
        editor.ask("completion", MAIN, cursor);
    }
    assert!(editor.completions(MAIN, "size: in$0").contains(&"int".to_owned()));
    editor.replace(MAIN, "a = 1", "a = 'x'");
    assert_eq!(editor.hover(MAIN, "let $0a"), "let a: char");
    assert_eq!(editor.status()["nimsuggestInstances"][0]["pid"], pid);
}

#[test]
fn signature_help_follows_the_argument_being_typed() {
    let project = Project::new(LAMP);
    let mut editor = Editor::start(&project, &[MAIN]);
    wait_for_start(&mut editor);
    for (typed, expected) in [
        ("swapBulb($0", "lamp: var Lamp"),
        ("swapBulb(desk, $0", "watts: int"),
        ("desk.swapBulb($0)", "watts: int"),
        ("desk.swapBulb(max(1, 2), $0)", "colour = \"white\""),
        ("desk.swapBulb(colour = $0)", "colour = \"white\""),
        ("swapBulb desk, 6$0", "watts: int"),
        ("discard strutils.repeat(\"a\", $0)", "n: Natural"),
        ("echo(1, 2, $0)", "x: varargs[typed, `$`]"),
        ("discard Lamp(lit: $0)", "lit: bool"),
    ] {
        with_statement(&mut editor, &typed.replace("$0", ""));
        let help = editor.ask("signatureHelp", MAIN, typed);
        let signature = &help["signatures"][help["activeSignature"].as_u64().unwrap() as usize];
        let active = &signature["parameters"][help["activeParameter"].as_u64().unwrap() as usize];
        assert_eq!(active["label"], expected, "{typed}: {help}");
    }
    assert_eq!(editor.ask("signatureHelp", MAIN, "var $0desk"), Value::Null);
}

#[test]
fn signature_help_lists_the_overloads_that_take_the_receiver() {
    let project = Project::new(
        r#"
type Pen = object
type Ink = object
proc mark(pen: Pen) = discard
proc mark(ink: Ink, times: int) = discard
proc mark(pen: Pen, times: int) = discard
proc mark(times: int) = discard
proc mark(share: float, times: int) = discard
proc use(pen: Pen, pens: seq[Pen], share: float) =
  pen.mark(2)
  pens[0].mark(2)
  share.mark(2)
"#,
    );
    let mut editor = Editor::start(&project, &[MAIN]);
    wait_for_start(&mut editor);
    let mut labels = |cursor| -> Vec<String> {
        let help = editor.ask("signatureHelp", MAIN, cursor);
        let signatures = help["signatures"].as_array().unwrap().iter();
        signatures.map(|it| it["label"].as_str().unwrap().to_owned()).collect()
    };
    let of_pens = ["proc mark(pen: Pen, times: int)", "proc mark(pen: Pen)"];
    assert_eq!(labels("pen.mark($0"), of_pens);
    let mut by_compiler = labels("].mark($0");
    by_compiler.sort_by_key(|label| std::cmp::Reverse(label.len()));
    assert_eq!(by_compiler, of_pens);
    assert_eq!(labels("share.mark($0"), ["proc mark(share: float, times: int)"]);
}

#[test]
fn type_hints_are_for_what_the_user_declared_without_a_type() {
    let project = Project::new(
        r#"
import std/macros
macro timed(p: untyped): untyped =
  result = p
  result.body.insert(0, newLetStmt(ident"began", newLit(0)))
proc work() {.timed.} = discard
let title* = "map"
var typed: int = 1
const
  size = 2.5 # cm
  name = 'x'
let (first, second) = (1, @["a"])
for index, word in second:
  var marked {.used.} = word.len > index
for letter in title: echo letter
proc either[T](x: T) =
  let same = x
  let always = $same
either(1); either("a")
"#,
    );
    let settings = json!({ "inlayHints": { "parameterHints": false } });
    let mut editor = Setup::new(&project).settings(settings).start();
    editor.open(MAIN);
    let hinted = editor.hints(MAIN);
    assert_eq!(hinted.split("let title").next(), project.read(MAIN).split("let title").next());
    expect![[r#"
        *«: string» = "map"
        var typed: int = 1
        const
          size«: float64» = 2.5 # cm
          name«: char» = 'x'
        let (first«: int», second«: seq[string]») = (1, @["a"])
        for index«: int», word«: string» in second:
          var marked {.used.}«: bool» = word.len > index
        for letter«: char» in title: echo letter
        proc either[T](x: T) =
          let same = x
          let always«: string» = $same
        either(1); either("a")
    "#]]
    .assert_eq(&hinted.split("let title").nth(1).unwrap().replace("float»", "float64»"));
    editor.configure(
        json!({ "inlayHints": { "typeHints": { "enable": false }, "exceptionHints": false, "parameterHints": false } }),
    );
    assert_eq!(editor.hints(MAIN), project.read(MAIN));
}

const RAISING: &str = r#"
proc risky() = raise newException(ValueError, "no")
proc safe() = discard
proc run() =
  risky()
  safe()
  try: risky()
  except ValueError: discard
"#;

#[test]
fn exception_hints_arrive_later_and_leave_one_compiler() {
    let project = Project::new(RAISING);
    let mut editor = Editor::start(&project, &[MAIN]);
    assert_eq!(editor.hints(MAIN), project.read(MAIN));
    if is_nim_1() {
        return;
    }
    editor.wait_for(0, |message| message["method"] == "workspace/inlayHint/refresh");
    let hinted = project.read(MAIN).replace("\n  risky()", "\n  «try »risky«!»()");
    assert_eq!(editor.hints(MAIN), hinted);
    editor.replace(MAIN, "proc safe", "\nproc safe");
    assert_eq!(editor.hints(MAIN), hinted.replace("proc safe", "\nproc safe"));
    let pid = editor.pid();
    crate::support::eventually("one child is left", || crate::support::descendants(pid).len() == 1);
}

#[test]
fn a_client_that_cannot_refresh_gets_exception_hints_at_once_with_its_labels() {
    let project = Project::new(RAISING);
    let labels = json!({ "hintStringLeft": "🔔", "hintStringRight": "" });
    let setup =
        Setup::new(&project).settings(json!({ "inlayHints": { "exceptionHints": labels } }));
    let mut editor = setup.capability("workspace.inlayHint", json!({})).start();
    editor.open(MAIN);
    let mark = if is_nim_1() { "" } else { "«🔔»" };
    assert_eq!(
        editor.hints(MAIN),
        project.read(MAIN).replace("\n  risky()", &format!("\n  {mark}risky()"))
    );
}

#[cfg(unix)]
#[test]
fn a_time_out_turns_exception_hints_off_for_the_root() {
    let project = Project::new(RAISING);
    let (real, starts) = (crate::support::tool("nimsuggest"), project.beside("starts"));
    let script = format!(
        "case \"$*\" in *exceptionInlayHints*) echo >> '{}'; exec sleep 600;; esac\nexec '{}' \"$@\"",
        starts.display(),
        real.display()
    );
    project.program("nimsuggest", &script);
    let settings = json!({ "timeout": 500, "trust": true, "nimsuggestPath": project.beside("bin/nimsuggest") });
    let mut editor = Setup::new(&project)
        .settings(settings)
        .capability("workspace.inlayHint", json!({}))
        .start();
    editor.open(MAIN);
    for _ in 0..3 {
        editor.replace(MAIN, "proc safe", "\nproc safe");
        assert_eq!(editor.hints(MAIN), editor.text(MAIN));
    }
    assert_eq!(std::fs::read_to_string(starts).unwrap_or_default().len(), usize::from(!is_nim_1()));
}

#[test]
fn arguments_are_labelled_where_the_label_says_something() {
    let project = Project::new(
        r#"
import std/strutils
type Box = object
  width: int
proc resize(box: Box, width, height: int, keepRatio = false) = discard
proc log(level: int, parts: varargs[string]) = discard
proc fill(box: Box, red: int) = discard
proc fill(box: Box, name: string) = discard
proc fill(box: Box, red, green: int) = discard
proc run(box: Box, maxHeight: int) =
  resize(Box(width: 1), 2, 3, keepRatio = true)
  box.resize(box.width, maxHeight, true)
  log 1, "a", "b"
  box.fill(1)
  box.fill(1, 2)
  echo "a b".split(' ', 1), max(1, 2), parseInt("1")
"#,
    );
    let settings = json!({ "inlayHints": { "exceptionHints": false } });
    let mut editor = Setup::new(&project).settings(settings).start();
    editor.open(MAIN);
    expect![[r#"
          resize(Box(width: 1), «width =»2, «height =»3, keepRatio = true)
          box.resize(box.width, maxHeight, «keepRatio =»true)
          log «level =»1, "a", "b"
          box.fill(1)
          box.fill(«red =»1, «green =»2)
          echo "a b".split(' ', «maxsplit =»1), max(1, 2), parseInt("1")
        .
    "#]]
    .assert_eq(&format!("{}.\n", editor.hints(MAIN).split("int) =\n").last().unwrap()));
    editor.configure(json!({ "inlayHints": { "parameterHints": false, "exceptionHints": false } }));
    assert_eq!(editor.hints(MAIN), project.read(MAIN));
}

#[test]
fn a_slash_or_a_dot_triggers_completion_only_where_it_starts_a_name() {
    let project = Project::new("import std/\nlet half = 1 /\nfor i in 0..\n");
    let mut editor = Editor::start(&project, &[MAIN]);
    for (cursor, character, is_offered) in
        [("std/$0", "/", true), ("1 /$0", "/", false), ("0..$0", ".", false)]
    {
        let mut params = editor.at(MAIN, cursor);
        params["context"] = json!({ "triggerKind": 2, "triggerCharacter": character });
        let items = editor.request("textDocument/completion", params)["items"].take();
        let items = items.as_array().unwrap();
        assert_eq!(items.iter().any(|it| it["label"] == "strutils"), is_offered, "{cursor}");
        assert_eq!(items.is_empty(), !is_offered, "{cursor}");
    }
}

#[test]
fn members_include_the_generic_ones_that_nimsuggest_leaves_out() {
    let project = Project::new(
        "
proc work(items: openArray[int], count: var int, ratio: float) =
  discard items.len
  count.inc
  discard ratio.abs
",
    );
    let mut editor = Editor::start(&project, &["main.nim"]);
    wait_for_start(&mut editor);
    let mut among = |cursor: &str| {
        let mut all = editor.completions("main.nim", cursor);
        all.retain(|it| ["len", "inc", "ord"].contains(&it.as_str()));
        all.sort();
        all
    };
    assert_eq!(among("items.$0"), ["len"]);
    assert_eq!(among("count.$0"), ["inc", "ord"]);
    assert_eq!(among("ratio.$0"), [""; 0]);
}

#[test]
fn where_the_compiler_has_no_type_for_the_receiver_the_scope_does_not_pass_for_members() {
    let project = Project::new(LAMP);
    let mut editor = Editor::start(&project, &[MAIN]);
    wait_for_compiler(&mut editor);
    for (statement, wanted) in [
        ("when defined(never): desk.$0", "watts"),
        ("template later() = desk.$0", "watts"),
        ("proc inner(lamp: Lamp, kind: typedesc) = lamp.$0", "watts"),
        ("system.NimMa$0", "NimMajor"),
    ] {
        with_statement(&mut editor, &statement.replace("$0", ""));
        let list = editor.ask("completion", MAIN, statement);
        let has =
            |label: &str| list["items"].as_array().unwrap().iter().any(|it| it["label"] == label);
        assert!(has(wanted) && !has("Lamp") && !has("main"), "{statement}");
    }
}
