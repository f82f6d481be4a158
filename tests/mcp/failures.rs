//! What cannot be answered is an error that says what to do, and a guess says that it is one.

use expect_test::expect;
use serde_json::json;

use crate::agent::Agent;
use crate::support::Project;

const OVERLOADS: &str = "proc f(x: int) = discard
proc f(x: char) = discard
proc one[T](): T = discard
let value = one[int]()
f(one[int]())
";

#[test]
fn a_bad_path_is_refused_by_every_tool() {
    let mut agent = Agent::in_shop();
    agent.project.write("notes.txt", "proc f() = discard");
    let mut refusals = String::new();
    for path in ["cart.nim", "src/none.nim", "src", "notes.txt"] {
        let refusal = agent.refusal("nimListSymbols", json!({"path": path}));
        assert_eq!(agent.refusal("nimCheckFile", json!({"path": path})), refusal);
        for tool in ["nimDefinition", "nimFindReferences", "nimFindTypeDefinition"] {
            assert_eq!(agent.refusal(tool, json!({"path": path, "line": 1, "column": 0})), refusal);
        }
        refusals.extend([&refusal, "\n"]);
    }
    expect![[r#"
        bad_path: cannot read ./cart.nim: No such file or directory (os error 2). Did you mean ./src/shop/cart.nim?
        bad_path: cannot read ./src/none.nim: No such file or directory (os error 2). Give a file's path, absolute or relative to the workspace, .
        bad_path: cannot read ./src: it is not a regular file. Give a file's path, absolute or relative to the workspace, .
        bad_path: ./notes.txt is not Nim code. Give a .nim, .nims or .nimble file.
    "#]].assert_eq(&refusals);
}

#[test]
fn a_miss_says_what_is_there_instead() {
    let mut agent = Agent::in_shop();
    let path = "src/till.nim";
    let misses = [
        json!({"path": path, "line": 16, "column": 0}),
        json!({"path": path, "line": 0, "column": 0}),
        json!({"path": path, "line": 8, "column": 0}),
        json!({"path": path, "line": 8, "column": 4_000_000_000u32}),
        json!({"path": path, "line": 1, "column": 8}),
        json!({"path": path, "line": 12, "name": "basket"}),
        json!({"path": path, "line": 8, "name": "trolley"}),
        json!({"path": path, "line": 8}),
        json!({"name": "trolley"}),
        json!({"name": " "}),
        json!({"symbol": "total"}),
    ];
    let refusals = misses.map(|arguments| agent.refusal("nimFindReferences", arguments) + "\n");
    expect![[r#"
        bad_position: ./src/till.nim has 15 lines, so no line 16. Read the file again.
        invalid_arguments: `line`: value is less than the minimum of 1
        bad_position: there is no name at column 0. Give one of that line's as `name` or `column`: `basket` at 2, `add` at 9, `catalog` at 13, `find` at 21.
        bad_position: there is no name at column 4000000000. Give one of that line's as `name` or `column`: `basket` at 2, `add` at 9, `catalog` at 13, `find` at 21.
        bad_position: there is no name at column 8. That line has no names: `## The command-line till.`. Lines count from 1.
        not_found: `basket` is not on line 12. The nearest lines with it: 11, 10, 9, 8, 7.
        not_found: the code of ./src/till.nim does not mention `trolley`. Give `name` alone to look everywhere.
        bad_position: Give one of that line's as `name` or `column`: `basket` at 2, `add` at 9, `catalog` at 13, `find` at 21.
        not_found: neither the workspace nor what its entry points import declares `trolley`. Search with nimFindSymbols, or name its module, as in `json.parseJson`. For a local, or a symbol that a macro generates, add the `path` and `line` of a use.
        invalid_arguments: give `name`, with or without `path`, or `path` and `line`.
        invalid_arguments: Additional properties are not allowed ('symbol' was unexpected)
    "#]].assert_eq(&refusals.concat());
}

#[test]
fn an_undeclared_name_is_not_an_unused_one() {
    let mut agent = Agent::new("echo nowhere\n");
    let at = json!({"path": "main.nim", "line": 1, "column": 5});
    expect!["not_found: no declaration of `nowhere` is visible there. Run nimCheckFile: an import may be missing. If that is clean, the name is built in, or a macro makes it from a string."].assert_eq(&agent.refusal("nimFindReferences", at));
}

#[test]
fn a_list_read_from_broken_code_is_marked() {
    let mut agent = Agent::new("proc first*() = discard\nlet = (\nproc last*() = discard\n");
    let outline = agent.ask("nimListSymbols", json!({"path": "main.nim"}));
    assert!(
        outline["partial"].as_str().unwrap().contains("line 2 has a syntax error"),
        "{outline}"
    );
    assert_eq!(agent.ask("nimModuleApi", json!({"module": "main"}))["partial"], outline["partial"]);
}

#[test]
fn an_empty_workspace_is_not_a_clean_one() {
    let mut agent = Agent::new("");
    expect!["tool_error: there is no Nim module to check in . (nimWorkspace shows what the server has found)"].assert_eq(&agent.refusal("nimCheckProject", json!({})));
    let status = agent.ask("nimWorkspace", json!({}));
    assert_eq!(status["problems"], json!(["there is no Nim file in the workspace"]));
}

#[test]
fn without_nim_syntax_still_answers_and_the_rest_says_what_to_install() {
    let project = Project::new(OVERLOADS);
    let mut command = project.command();
    command.env("PATH", "").env_remove("CHOOSENIM_DIR");
    let mut agent = Agent::started_by(command, project);
    assert_eq!(agent.ask("nimListSymbols", json!({"path": "main.nim"}))["total"], 4);
    expect!["no_toolchain: cannot find `nim` and `nimsuggest` on PATH, through choosenim or in ~/.nimble/bin: install Nim from https://nim-lang.org/install.html, or set `nimsuggestPath`. Until then, nimFindSymbols, nimListSymbols and nimModuleApi still work."].assert_eq(&agent.refusal("nimCheckFile", json!({"path": "main.nim"})));
    let guess = agent.ask("nimDefinition", json!({"path": "main.nim", "line": 5, "name": "f"}));
    assert!(guess["partial"].as_str().unwrap().contains("install Nim"), "{guess}");
    let status = agent.ask("nimWorkspace", json!({}));
    assert!(status["problems"][0].as_str().unwrap().contains("install Nim"), "{status}");
}

#[cfg(unix)]
fn with_dying_compilers(fixture: &str) -> Agent {
    let project = Project::new(fixture);
    project.program("nim", "kill -s SEGV $$");
    let mut command = project.command();
    command.env("PATH", project.program("nimsuggest", "kill -s SEGV $$"));
    Agent::started_by(command, project)
}

#[cfg(unix)]
#[test]
fn a_dead_compiler_is_an_error_or_a_marked_guess() {
    let mut agent = with_dying_compilers(OVERLOADS);
    for (tool, arguments) in [
        ("nimCheckProject", json!({})),
        ("nimCheckFile", json!({"path": "main.nim"})),
        ("nimFindTypeDefinition", json!({"name": "value"})),
    ] {
        let refusal = agent.refusal(tool, arguments);
        assert!(refusal.starts_with("compiler_failed: "), "{refusal}");
    }
    let call = json!({"path": "main.nim", "line": 5, "name": "f"});
    let refusal = agent.refusal("nimFindReferences", call.clone());
    assert!(refusal.starts_with("ambiguous: 2 symbols match (the compiler could not"), "{refusal}");
    for (tool, arguments, total) in [
        ("nimDefinition", call, 2),
        ("nimFindReferences", json!({"path": "main.nim", "line": 1, "name": "f"}), 1),
    ] {
        let guess = agent.ask(tool, arguments);
        assert!(guess["partial"].as_str().unwrap().starts_with("From syntax alone"), "{guess}");
        assert_eq!(guess["total"], total);
    }
}
