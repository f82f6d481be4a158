//! `nimCallers`.

use expect_test::expect;
use serde_json::{Value, json};

use crate::agent::Agent;

#[test]
fn calls_come_with_the_routine_at_their_other_end() {
    let mut agent = Agent::new(
        "
proc twice(n: int): int = 2 * n
proc twice(s: string): string = s & s
proc quadruple(n: int): int = n.twice.twice
proc generic[T](it: T): T = twice(it)
let start = twice(1)
echo twice(\"a\"), quadruple(start)
",
    );
    let mut calls = |arguments: Value| {
        let result = agent.ask("nimCallers", arguments);
        let render = |it: &Value| {
            let (routine, mark) = (&it["routine"], it.get("unconfirmed").map_or_default(|_| "?"));
            format!(
                "{}:{} {} {}{mark}\n",
                it["line"], it["column"], routine["name"], routine["line"]
            )
        };
        let calls: String = result["calls"].as_array().unwrap().iter().map(render).collect();
        (calls, result.get("partial").is_some())
    };
    let (incoming, is_partial) = calls(json!({ "path": "main.nim", "line": 1, "name": "twice" }));
    expect![[r#"
        5:12 "main" 1
        3:32 "quadruple" 3
        3:38 "quadruple" 3
        4:28 "generic" 4?
    "#]]
    .assert_eq(&incoming);
    assert!(is_partial);
    let outgoing = calls(json!({ "name": "quadruple", "outgoing": true }));
    assert_eq!(outgoing, ("3:32 \"twice\" 1\n3:38 \"twice\" 1\n".to_owned(), false));
    assert_eq!(
        agent.refusal("nimCallers", json!({ "name": "start" })),
        "invalid_arguments: `start` (Let) is not a routine written in the source. Use nimFindReferences."
    );
}
