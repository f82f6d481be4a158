//! Opening a project runs none of its commands.

use serde_json::json;

use crate::editor::{Editor, Setup};
use crate::support::Project;

const MAIN: &str = "main.nim";

const EAGER: &str = r#"
#- nim.cfg
--experimental:vmopsDanger
#- main.nim
import std/[os, osproc]
let value = 1
static: writeFile(currentSourcePath.parentDir / "written", "")
static: discard execCmdEx("touch " & quoteShell(currentSourcePath.parentDir / "ran"))
"#;

/// Containers and kernels before 5.13 may lack it.
fn has_landlock() -> bool {
    use landlock::{AccessFs, Ruleset, RulesetAttr};
    let ruleset = Ruleset::default().handle_access(AccessFs::Execute).and_then(Ruleset::create);
    ruleset.is_ok_and(|ruleset| Option::<std::os::fd::OwnedFd>::from(ruleset).is_some())
}

#[test]
fn compile_time_code_can_neither_write_nor_run_until_it_is_trusted() {
    let project = Project::new(EAGER);
    let traces = || ["written", "ran"].map(|name| project.path(name).exists());
    let mut editor = Editor::start(&project, &[MAIN]);
    editor.ask("hover", MAIN, "let $0value");
    let errors = json!(editor.diagnostics(MAIN)).to_string();
    if has_landlock() {
        assert_eq!(traces(), [false, false]);
        let told = errors + &editor.messages().concat();
        assert!(told.contains("`trust`"), "{told}");
    }
    drop(editor);
    let mut editor = Setup::new(&project).settings(json!({ "trust": true })).start();
    editor.open(MAIN);
    assert_eq!(editor.hover(MAIN, "let $0value"), "let value: int");
    assert!(traces()[0]);
}

#[test]
fn a_project_cannot_trust_itself() {
    let project = Project::new(&format!("{EAGER}#- nimlangserver.json\n{{\"trust\": true}}"));
    let mut editor = Editor::start(&project, &[MAIN]);
    editor.settle();
    assert!(!has_landlock() || !project.path("written").exists());
}
