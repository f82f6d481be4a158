//! Opening a project runs none of its commands.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use nimlangserver::process::can_confine_writes;
use serde_json::json;

use crate::editor::{Editor, Setup};
use crate::support::{Listening, Project, tool};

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

#[test]
fn compile_time_code_can_neither_write_nor_run_until_it_is_trusted() {
    let project = Project::new(EAGER);
    let traces = || ["written", "ran"].map(|name| project.path(name).exists());
    let mut editor = Editor::start(&project, &[MAIN]);
    editor.ask("hover", MAIN, "let $0value");
    let errors = json!(editor.diagnostics(MAIN)).to_string();
    assert_eq!(traces(), [false, false]);
    let told = errors + &editor.messages().concat();
    assert!(told.contains("`trust`"), "{told}");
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
    assert!(!project.path("written").exists());
}

#[test]
fn no_script_of_a_project_acts_and_none_of_its_programs_is_chosen() {
    // With another command set, the compiler no longer skips what a check would.
    let project = Project::new(
        r#"
#- main.nimble
bin = @["main"]
exec "touch ran"
#- config.nims
try: mkDir "made"
except OSError: discard
setCommand "c"
try: exec "touch ran"
except OSError: discard
#- nimlangserver.json
{"nimsuggestPath": "../bin/nimsuggest"}
#- main.nim
const said = staticExec("touch ran")
"#,
    );
    for name in ["nim", "nimsuggest", "nimble"] {
        project.program(name, "echo 'Error: chosen by the project' >&2; exit 1");
    }
    let path = format!("../bin:{}", std::env::var("PATH").unwrap());
    for arguments in [&["check"][..], &["hover", "main.nim:1:7"], &["doctor"]] {
        let output = project.command().env("PATH", &path).args(arguments).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!said.contains("chosen by the project"), "{said}");
    }
    let has_acted = ["ran", "made"].iter().any(|name| project.path(name).exists());
    assert!(!has_acted || !can_confine_writes());
}

#[test]
fn behind_a_launcher_nothing_is_written_outside_a_directory_that_only_the_user_can_read() {
    let project = Project::new(EAGER);
    let launcher = |name| format!("'{}' \"$@\"", tool(name).display());
    project.program("nim", &launcher("nim"));
    let path = project.program("nimsuggest", &launcher("nimsuggest"));
    project.replace(MAIN, "static: writeFile", "# ");
    let mut editor = Setup::new(&project).path(path).start();
    editor.open(MAIN);
    let hover = editor.hover(MAIN, "let $0value");
    assert_eq!(hover, if can_confine_writes() { "let value: int" } else { "let value = 1" });
    assert!(!project.path("ran").exists());
    let private = project.beside("temp").read_dir().unwrap().next().unwrap().unwrap();
    assert_eq!(private.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

mod without_nim {
    use super::*;

    /// Only root can start another user's process. Anyone else tests that their own is served.
    #[test]
    fn a_socket_hangs_up_on_another_users_process() {
        const NOBODY: u32 = 65534;
        let project = Project::new("");
        let server = Listening::start(project.command().arg("--serve"));
        let is_served = |user| {
            let script = r"exec 3<>/dev/tcp/127.0.0.1/$0; printf 'Content-Length: 1\r\n\r\n1' >&3; head -c 7 <&3";
            let mut caller = Command::new("bash");
            caller.args(["-c", script, &server.port.to_string()]).current_dir("/").uid(user);
            caller.output().unwrap().stdout == b"Content"
        };
        let own = project.root.metadata().unwrap().uid();
        assert!(is_served(own));
        assert!(own != 0 || !is_served(NOBODY));
    }
}
