//! `nimRunTests`.

use expect_test::expect;
use serde_json::json;

use crate::agent::Agent;

#[test]
fn a_failure_has_its_place_message_and_output_and_its_name_is_a_filter() {
    let mut agent = Agent::new(
        r#"
#- tests/tsums.nim
import std/unittest
suite "sums":
  test "right": check 1 + 1 == 2
  test "wrong":
    for _ in 1 .. 1000: echo "noise"
    echo "last words"
    check 1 + 1 == 3
"#,
    );
    let mut report = agent.ask("nimRunTests", json!({}));
    let output = report["tests"][0]["output"].take();
    let output = output.as_str().unwrap();
    assert!(output.contains(" more bytes] …") && output.contains("last words"), "{output}");
    expect![[r#"
        {
          "passed": false,
          "summary": "1 passed, 1 failed",
          "tests": [
            {
              "location": {
                "column": 7,
                "line": 4,
                "path": "./tests/tsums.nim",
                "text": "test \"wrong\":"
              },
              "message": "./tests/tsums.nim(7, 16): Check failed: 1 + 1 == 3\n1 + 1 was 2",
              "name": "sums::wrong",
              "output": null,
              "status": "failed"
            }
          ]
        }"#]]
    .assert_eq(&agent.pretty(&report));

    let one = agent.ask("nimRunTests", json!({"path": "tests/tsums.nim", "filter": "sums::right"}));
    assert_eq!((&one["passed"], &one["tests"][0]["status"]), (&json!(true), &json!("passed")));
}

#[test]
fn neither_a_compile_error_nor_a_lack_of_tests_is_a_pass() {
    let mut agent = Agent::new("echo 1\n");
    expect!["tool_error: there are no tests: add tests/t*.nim, or name their entry point in the setting `test.entryPoint` or as `testEntryPoint` in the .nimble file (nimWorkspace shows what the server has found)"].assert_eq(&agent.refusal("nimRunTests", json!({})));
    agent.project.write("tests/tbroken.nim", "echo nowhere\n");
    let report = agent.ask("nimRunTests", json!({}));
    assert_eq!(report["passed"], false);
    assert!(report["tests"][0]["message"].as_str().unwrap().contains("nowhere"), "{report}");
}
