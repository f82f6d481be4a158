//! `nimlangserver test`.

use crate::support::Project;
use crate::{json, run};

#[test]
fn a_filter_picks_tests_and_programs_and_junit_reports_them() {
    let project = Project::new(
        r#"
#- tests/tsums.nim
import std/unittest
suite "Sums <&>":
  test "adds two": check 1 + 1 == 2
  test "adds three":
    echo "\e[31mred\e[0m \0"
    check 1 + 2 == 4
  test "divides": fail()
#- tests/tbroken.nim
let n: int = "one"
"#,
    );
    let ran = run(&project, &["test", "adds", "--format", "junit"]);
    assert_eq!(ran.code, 1);
    assert!(
        ran.stderr.contains("failed  Sums <&>::adds three")
            && ran.stderr.ends_with("1 passed, 1 failed\n"),
        "{}",
        ran.stderr
    );
    for part in [
        r#"<testsuite name="Sums &lt;&amp;&gt;" tests="2" failures="1" errors="0" skipped="0""#,
        r#"file="tests/tsums.nim" line="4">"#,
        "Check failed: 1 + 2 == 4\n1 + 2 was 3</failure>",
        "<system-out>red \n</system-out>",
    ] {
        assert!(ran.stdout.contains(part), "{part} in {}", ran.stdout);
    }

    let broken = json(&project, &["test", "--entry", "tests/tbroken.nim"]);
    assert_eq!(broken["tests"].as_array().unwrap().len(), 1);
    assert_eq!(
        (&broken["passed"], &broken["tests"][0]["status"]),
        (&false.into(), &"errored".into())
    );
    assert!(broken["tests"][0]["message"].as_str().unwrap().contains("type mismatch"));
}

#[test]
fn a_plain_program_is_one_test_and_finding_none_is_2() {
    let project = Project::new("echo 1\n");
    let none = run(&project, &["test"]);
    assert!(none.code == 2 && none.stderr.contains("there are no tests"), "{}", none.stderr);
    project.write("tests/tplain.nim", "doAssert 1 + 1 == 2\n");
    let passed = run(&project, &["test"]);
    assert_eq!((passed.code, &*passed.stdout), (0, "passed  tplain.nim\n"));
    let unmatched = run(&project, &["test", "nothing"]);
    assert!(
        unmatched.code == 2 && unmatched.stderr.contains("no test matches"),
        "{}",
        unmatched.stderr
    );
}
