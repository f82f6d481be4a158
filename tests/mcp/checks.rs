//! `nimCheckFile` and `nimCheckProject`.

use expect_test::expect;
use serde_json::{Value, json};

use crate::agent::Agent;

/// The first line of each finding: the rest differs between versions of Nim.
fn findings(agent: &mut Agent, tool: &str, arguments: Value) -> String {
    let mut result = agent.ask(tool, arguments);
    for finding in result["diags"].as_array_mut().unwrap() {
        finding["message"] = finding["message"].as_str().unwrap().lines().next().into();
    }
    let counts = format!("{} errors in {} roots\n", result["errors"], result["roots"]);
    counts + &agent.rows(&result["diags"], "severity message text")
}

#[test]
fn the_project_check_covers_every_binary_and_test() {
    let mut agent = Agent::new(
        r#"
#- kit.nimble
srcDir = "src"
bin = @["one", "two"]
#- src/kit.nim
proc shared*() = discard
#- src/one.nim
import kit
shared()
#- src/two.nim
let unused = 1
#- tests/tkit.nim
import kit
shared()
"#,
    );
    expect![[r#"
        0 errors in 4 roots
        ./src/two.nim:1:4 | Hint | 'unused' is declared but not used | let unused = 1
    "#]]
    .assert_eq(&findings(&mut agent, "nimCheckProject", json!({})));
    agent.project.write("tests/tkit.nim", "let a*: int = \"\"\n");
    agent.project.write("src/one.nim", "\nlet b*: char = true\n");
    expect![[r#"
        2 errors in 4 roots
        ./src/one.nim:2:15 | Error | type mismatch: got 'bool' for 'true' but expected 'char' | let b*: char = true
        ./tests/tkit.nim:1:14 | Error | type mismatch: got 'string' for '""' but expected 'int' | let a*: int = ""
        ./src/two.nim:1:4 | Hint | 'unused' is declared but not used | let unused = 1
    "#]].assert_eq(&findings(&mut agent, "nimCheckProject", json!({})));
}

#[test]
fn a_file_is_checked_as_a_part_of_its_program() {
    let mut agent = Agent::new(
        "
#- main.nim
const width = 1
include \"part.inc\"
let unused = width
#- part.inc
echo width
",
    );
    let part = json!({"path": "part.inc"});
    assert_eq!(findings(&mut agent, "nimCheckFile", part.clone()), "0 errors in 1 roots\n");
    agent.project.write("part.inc", "let text*: string = width\n");
    expect![[r#"
        1 errors in 1 roots
        ./part.inc:1:20 | Error | type mismatch: got 'int literal(1)' for '1' but expected 'string' | let text*: string = width
    "#]].assert_eq(&findings(&mut agent, "nimCheckFile", part));
}

#[test]
fn an_error_in_a_generic_comes_with_the_call_that_caused_it() {
    let mut agent = Agent::new("proc f[T](x: T) =\n  let y: int = x\n  echo y\nf(\"a\")\n");
    let result = agent.ask("nimCheckFile", json!({"path": "main.nim"}));
    expect![[r#"
        ./main.nim:4:0 | template/generic instantiation of `f` from here | f("a")
    "#]]
    .assert_eq(&agent.rows(&result["diags"][0]["related"], "message text"));
}

#[test]
fn a_change_to_a_file_that_is_read_while_compiling_is_seen() {
    for read in ["staticRead(\"data\")", "slurp(\"da\" & \"ta\")", "readFile(\"data\")"] {
        let mut agent =
            Agent::new(&format!("const text = {read}\nstatic: doAssert text == \"a\"\n"));
        for (data, is_clean) in [("a", true), ("b", false)] {
            agent.project.write("data", data);
            assert_eq!(agent.ask("nimCheckProject", json!({}))["errors"] == 0, is_clean, "{read}");
        }
    }
}

#[cfg(unix)]
#[test]
fn only_a_root_that_changed_is_compiled_again() {
    use crate::support::{Project, tool};

    let project = Project::new("#- a.nim\necho 1\n#- b.nim\necho 2");
    let log = project.beside("compiled");
    let script = format!("echo >> '{}'\nexec '{}' \"$@\"", log.display(), tool("nim").display());
    let mut command = project.command();
    command.env("PATH", project.program("nim", &script)).arg("--trust");
    let mut agent = Agent::started_by(command, project);
    let compilations = |agent: &mut Agent| {
        assert_eq!(agent.ask("nimCheckProject", json!({}))["roots"], 2);
        std::fs::read(&log).unwrap().len()
    };
    assert_eq!([compilations(&mut agent), compilations(&mut agent)], [2, 2]);
    agent.project.write("b.nim", "echo 3\n");
    assert_eq!(compilations(&mut agent), 3);
}

#[test]
fn a_file_that_the_compiler_skipped_is_not_called_clean() {
    let mut agent = Agent::new(
        "#- main.nim\nimport always\nwhen true: import taken\nwhen false: import never\n#- always.nim\n#- taken.nim\n#- never.nim\nlet x: int = 'a'",
    );
    let is_partial = |agent: &mut Agent, path| {
        agent.ask("nimCheckFile", json!({"path": path})).get("partial").is_some()
    };
    let files = ["main.nim", "always.nim", "taken.nim", "never.nim"];
    assert_eq!(files.map(|it| is_partial(&mut agent, it)), [false, false, false, true]);
    agent.project.write("nim.cfg", "--hints:off\n");
    assert_eq!(files.map(|it| is_partial(&mut agent, it)), [false, false, true, true]);
    agent.project.write("never.nim", "let = 1\n");
    assert_eq!(agent.ask("nimCheckFile", json!({"path": "never.nim"}))["errors"], 1);
}

#[test]
fn progress_counts_the_roots() {
    let mut agent = Agent::new("#- a.nim\necho 1\n#- b.nim\necho 2");
    agent.client.meta["progressToken"] = "check".into();
    agent.client.start(1, "tools/call", json!({"name": "nimCheckProject"}));
    let messages = std::iter::repeat_with(|| agent.client.receive());
    let reports: Vec<_> = messages.take_while(|it| it.get("id").is_none()).collect();
    let last = &reports.last().unwrap()["params"];
    assert_eq!((&last["progress"], &last["total"]), (&json!(2.0), &json!(2.0)));
}

#[test]
fn a_module_with_c_sources_is_checked_before_it_was_ever_built() {
    let mut agent = Agent::new(
        "#- main.nim\n{.compile: \"part.c\".}\n{.localPassC: \"-O2\".}\nlet n* = 1.5\n#- part.c",
    );
    assert_eq!(agent.ask("nimCheckProject", json!({}))["errors"], 0);
    let found = agent.list("nimDefinition", json!({"name": "n"}), "signature");
    assert!(found.contains("let n*: float"), "{found}");
}
