//! `nimExpandMacro`.

use expect_test::expect;
use serde_json::json;

use crate::agent::Agent;

#[test]
fn a_use_is_expanded_in_pages_and_anything_else_is_refused() {
    let mut agent = Agent::new(
        "import std/macros
macro thrice(body: untyped): untyped = newStmtList(body, body, body)
var count = 0
thrice:
  count = 7
count = 1
",
    );
    let found =
        agent.ask("nimExpandMacro", json!({"path": "main.nim", "line": 4, "name": "thrice"}));
    expect![[r#"
        {
          "column": 0,
          "endLine": 5,
          "expansion": "count = 7\ncount = 7\ncount = 7",
          "line": 4,
          "path": "./main.nim",
          "text": "thrice:",
          "total": 3
        }"#]]
    .assert_eq(&agent.pretty(&found));
    let page = json!({"path": "main.nim", "line": 4, "column": 0, "limit": 1});
    let page = agent.ask("nimExpandMacro", page);
    assert!(page["expansion"] == "count = 7" && page["more"].is_string(), "{page}");
    let plain = json!({"path": "main.nim", "line": 6, "name": "count"});
    expect!["not_found: no macro or template is used there, or this Nim cannot expand it. Point at a use, not at the definition; nimDefinition tells what a name is."].assert_eq(&agent.refusal("nimExpandMacro", plain));
}
