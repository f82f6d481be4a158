//! The test runner, as the VS Code plug-in and an editor without one use it.

use expect_test::expect;
use serde_json::{Value, json};

use crate::editor::{Editor, Setup};
use crate::support::{Project, eventually, is_alive};

fn start(project: &Project) -> Editor {
    Setup::new(project).settings(json!({ "autoCheckProject": false })).start()
}

fn listed(editor: &mut Editor, entry_point: &str) -> String {
    let info =
        editor.request("extension/listTests", json!({ "entryPoint": entry_point }))["projectInfo"]
            .take();
    let mut text = info["error"].as_str().unwrap_or_default().to_owned();
    for suite in info["suites"].as_object().unwrap().values() {
        for test in suite["tests"].as_array().unwrap() {
            let file = test["file"].as_str().unwrap().rsplit(['/', '\\']).next().unwrap();
            text += &format!("{} {} {file}:{}\n", suite["name"], test["name"], test["line"]);
        }
    }
    text
}

fn statuses(result: &Value) -> String {
    let mut text = String::new();
    for suite in result["suites"].as_array().unwrap() {
        for test in suite["testResults"].as_array().unwrap() {
            let is_good = test["status"] == "passed" || test["status"] == "skipped";
            assert_eq!(test.get("failure") == Some(&Value::Null), is_good, "{test}");
            text += &format!("{} {} {}\n", suite["name"], test["name"], test["status"])
                .replace('"', "");
        }
    }
    text
}

#[test]
fn listing_runs_nothing_and_finds_the_entry_point() {
    let project = Project::new(
        r#"
#- app.nimble
version = "1.0.0"
#- tests/all.nim
import tsums
#- tests/tsums.nim
import std/[strformat, unittest]
writeFile("ran.txt", "")
suite "Sums":
  test "adds": discard
  for n in 1..2:
    test "times " & $n & "!": discard
    test &"{n} squared": discard
test "alone": discard
#- tests/tplain.nim
doAssert true
#- tests/other.nim
import std/unittest
test "other": discard
"#,
    );
    let mut editor = start(&project);
    expect![[r#"
        "Sums" "adds" tsums.nim:4
        "Sums" "times *!" tsums.nim:6
        "Sums" "* squared" tsums.nim:7
        "tplain.nim" "tplain.nim" tplain.nim:1
        "tsums.nim" "alone" tsums.nim:8
    "#]]
    .assert_eq(&listed(&mut editor, ""));
    let other = "\"other.nim\" \"other\" other.nim:2\n";
    assert_eq!(listed(&mut editor, "tests/other.nim"), other);
    assert_eq!(listed(&mut editor, "tests/gone.nim"), "there is no test file tests/gone.nim");
    project.write("app.nimble", "testEntryPoint = \"tests/other.nim\"\n");
    assert_eq!(listed(&mut editor, ""), other);
    editor.configure(json!({ "test": { "entryPoint": "tests/tplain" } }));
    assert!(listed(&mut editor, "").starts_with("\"tplain.nim\""));
    assert!(!project.path("ran.txt").exists());
}

/// One program for every case, since building it is what takes time.
#[test]
fn one_test_one_suite_or_all_run_and_nothing_bad_is_a_pass() {
    let project = Project::named(
        "f# 50% notes",
        r#"
#- tests/config.nims
switch("define", "answer=42")
#- tests/tall.nim
import std/[os, unittest]
const answer {.intdefine.} = 0
when isMainModule:
  suite "Sums":
    test "adds": check answer == 42
    test "errs":
      echo "working"
      check 1 + 1 == 3
    test "skips": skip()
    for n in 1..2:
      test "is odd: " & $n: check n mod 2 == 1
  test "raises": raise newException(ValueError, "no\tgood")
  suite "Perils":
    test "adds": fail()
    test "crashes": cast[ptr int](8)[] = 1
    test "hangs":
      echo "pid ", getCurrentProcessId()
      while true: sleep 1000
"#,
    );
    let mut editor = start(&project);
    let all = editor.request("extension/runTests", json!({ "entryPoint": "" }));
    expect![[r#"
        Sums adds passed
        Sums errs failed
        Sums skips skipped
        Sums is odd: 1 passed
        Sums is odd: 2 failed
        Sums is odd: * failed
        tall.nim raises failed
        Perils adds failed
        Perils crashes errored
        Perils hangs not run
    "#]]
    .assert_eq(&statuses(&all));
    let sums = &all["suites"][0];
    assert_eq!(
        json!([sums["tests"], sums["failures"], sums["errors"], sums["skipped"]]),
        json!([5, 2, 0, 1])
    );
    for (suite, test, cause) in
        [(0, 1, "Check failed: 1 + 1 == 3"), (1, 0, "no\tgood [ValueError]"), (2, 1, "SIGSEGV")]
    {
        let failure = all["suites"][suite]["testResults"][test]["failure"].as_str().unwrap();
        assert!(failure.contains(cause), "{failure}");
    }
    assert!(all["fullOutput"].as_str().unwrap().contains("[OK] adds\nworking\n"), "{all}");

    let mut run = |params| statuses(&editor.request("extension/runTests", params));
    assert_eq!(run(json!({ "testNames": ["adds"] })), "Perils adds failed\nSums adds passed\n");
    assert_eq!(
        run(json!({ "suiteName": "tall.nim", "testNames": ["adds"] })),
        "tall.nim raises failed\n"
    );
    let lenses = editor.lenses("tests/tall.nim");
    assert_eq!([&lenses[0].0, &lenses[1].0], ["\"Sums\": Run suite", "\"adds\": Run test"]);
    assert_eq!(statuses(&editor.execute(&lenses[1].1)), "Sums adds passed\n");
    assert_eq!(editor.messages().last().unwrap(), "Tests: 1 passed");

    let id = editor.send("extension/runTests", json!({ "testNames": ["hangs"] }));
    let pid = |it: &Value| it["params"]["message"].as_str()?.strip_prefix("pid ")?.parse().ok();
    let hung = pid(&editor.wait_for(0, |message| pid(message).is_some())).unwrap();
    assert_eq!(
        editor.act("tests/tall.nim", "$0import", "Stop the tests"),
        json!({ "cancelled": true })
    );
    assert_eq!(editor.reply(&id)["result"]["cancelled"], true);
    eventually("the test is gone", || !is_alive(hung));
    assert_eq!(editor.request("extension/cancelTest", json!([])), json!({ "cancelled": false }));

    editor.configure(json!({ "timeout": 500, "autoCheckProject": false, "autoCheckFile": false }));
    let hang = editor.request("extension/runTests", json!({ "testNames": ["hangs"] }));
    assert_eq!(hang["suites"][0]["testResults"][0]["failure"], "timed out after 500ms");

    editor.open("tests/tall.nim");
    editor.replace("tests/tall.nim", "skip()", "skop()");
    let broken = editor.act("tests/tall.nim", "$0test \"errs", "Run test \"errs\"");
    assert_eq!(statuses(&broken), "tall.nim tall.nim errored\nSums errs not run\n");
    assert!(editor.messages().last().unwrap().contains("undeclared identifier: 'skop'"));
    assert_eq!(ignore::Walk::new(&project.root).count(), 4);
}
