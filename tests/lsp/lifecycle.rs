//! How the server and its children start and end.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::editor::{Editor, Setup};
use crate::support::{Listening, Project, descendants, eventually, is_alive};
#[cfg(unix)]
use crate::support::{signal, tool};

const MAIN: &str = "main.nim";
const VALUE: &str = "let value = 1\necho value\n";

fn hovers(editor: &mut Editor) {
    assert_eq!(editor.hover(MAIN, "let $0value"), "let value: int");
}

/// Ends a working server with `end`, and checks that it takes its children along.
fn ends_cleanly(project: &Project, setup: Setup, end: impl FnOnce(&mut Editor)) -> Option<i32> {
    let mut editor = setup.start();
    editor.open(MAIN);
    hovers(&mut editor);
    let children = descendants(editor.pid());
    assert!(!children.is_empty());
    end(&mut editor);
    let code = editor.exit_status().code();
    eventually("the children are gone", || children.iter().all(|child| !is_alive(child.0)));
    assert_eq!(project.beside("temp").read_dir().unwrap().count(), usize::from(code.is_none()));
    code
}

#[test]
fn it_ends_with_its_input_and_ignores_unknown_options() {
    let project = Project::new(VALUE);
    let mut setup = Setup::new(&project);
    setup.command.args(["--lsp", "--node-ipc", "--stdio", "--log=verbose"]);
    assert_eq!(ends_cleanly(&project, setup, |editor| editor.wire.close()), Some(0));
}

#[test]
fn exit_without_shutdown_is_code_1() {
    let project = Project::new(VALUE);
    assert_eq!(
        ends_cleanly(&project, Setup::new(&project), |it| it.notify("exit", Value::Null)),
        Some(1)
    );
}

#[cfg(unix)]
#[test]
fn it_ends_with_the_clients_process() {
    for is_flag in [true, false] {
        let project = Project::new(VALUE);
        let mut client = std::process::Command::new("sleep").arg("600").spawn().unwrap();
        let mut setup = Setup::new(&project);
        if is_flag {
            setup.command.arg(format!("--clientProcessId={}", client.id()));
        } else {
            setup.initialize["processId"] = json!(client.id());
        }
        assert_eq!(ends_cleanly(&project, setup, |_| client.kill().unwrap()), Some(0));
        client.wait().unwrap();
    }
}

#[cfg(unix)]
#[test]
fn no_child_survives_a_signal_even_behind_a_launcher_that_forks() {
    for (name, code) in [("TERM", Some(0)), ("KILL", None)] {
        let project = Project::new(VALUE);
        let path = project.program("nim", "sleep 600");
        project.program(
            "nimsuggest",
            &format!("sleep 600 &\n'{}' \"$@\"", tool("nimsuggest").display()),
        );
        let setup = Setup::new(&project).path(path);
        assert_eq!(ends_cleanly(&project, setup, |editor| signal(editor.pid(), name)), code);
        // The next start sweeps what a killed server left.
        assert_eq!(ends_cleanly(&project, Setup::new(&project), Editor::quit), Some(0));
    }
}

#[test]
fn requests_during_start_up_share_one_compiler() {
    let project = Project::new(VALUE);
    let mut editor = Editor::start(&project, &[MAIN]);
    let ids: Vec<_> = (0..20)
        .map(|_| editor.send("textDocument/hover", editor.at(MAIN, "let $0value")))
        .collect();
    for id in ids {
        assert!(editor.reply(&id).to_string().contains("let value: int"));
    }
    assert_eq!(descendants(editor.pid()).iter().filter(|child| child.1 == "nimsuggest").count(), 1);
}

#[cfg(unix)]
#[test]
fn a_killed_compiler_is_replaced_and_sees_unsaved_text() {
    let project = Project::new(VALUE);
    let mut editor = Editor::start(&project, &[MAIN]);
    hovers(&mut editor);
    let first = editor.compiler();
    signal(first, "STOP");
    editor.replace(MAIN, "1", "'a'");
    let pending = editor.send("textDocument/hover", editor.at(MAIN, "let $0value"));
    editor.status();
    crate::support::kill(first);
    assert!(editor.reply(&pending).to_string().contains("let value: char"));
    assert_ne!(editor.compiler(), first);
}

#[test]
fn an_idle_compiler_stops_and_comes_back_on_demand() {
    let project = Project::new(VALUE);
    let mut editor = Setup::new(&project).settings(json!({ "nimsuggestIdleTimeout": 200 })).start();
    editor.open(MAIN);
    hovers(&mut editor);
    editor.status_when(|status| status["nimsuggestInstances"] == json!([]));
    editor.settle();
    assert_eq!(descendants(editor.pid()), []);
    editor.replace(MAIN, "1", "true");
    assert_eq!(editor.hover(MAIN, "let $0value"), "let value: bool");
}

/// Whether this process may hand its children's sleeps to a listener, which containers can forbid.
#[cfg(target_os = "linux")]
fn can_wake() -> bool {
    use nimlangserver::process::{Child, Priority};
    Child::spawn_wakeable(std::process::Command::new("true"), Priority::Interactive, "true")
        .unwrap()
        .1
        .is_ok()
}

#[cfg(target_os = "linux")]
#[test]
fn an_idle_compiler_is_held_in_its_sleep_even_behind_a_launcher() {
    let project = Project::new(VALUE);
    let path = project.program("nim", &format!("'{}' \"$@\"", tool("nim").display()));
    project
        .program("nimsuggest", &format!("sleep 0.01\n'{}' \"$@\"", tool("nimsuggest").display()));
    let mut editor = Setup::new(&project).path(path).start();
    editor.open(MAIN);
    hovers(&mut editor);
    assert_eq!(editor.status()["nimsuggestInstances"][0]["fastPath"], can_wake());
}

/// A process has room for one listener, so a server that is itself started with one has no waker.
#[cfg(target_os = "linux")]
#[test]
fn without_the_waker_answers_are_the_same_and_the_status_says_why() {
    use nimlangserver::process::{Child, Priority};
    let project =
        Project::new("#- main.nim\nimport lib\nlet value = width\n#- lib.nim\nconst width* = 1");
    let (mut server, _waker) =
        Child::spawn_wakeable(project.command(), Priority::Interactive, "nobody").unwrap();
    let (stdin, stdout, _stderr) = server.take_streams().unwrap();
    let mut editor = Setup::new(&project).attach(crate::wire::Wire::new(stdout, stdin), None);
    editor.open(MAIN);
    hovers(&mut editor);
    project.replace("lib.nim", "1", "'a'");
    assert_eq!(editor.hover(MAIN, "let $0value"), "let value: char");
    let instance = &editor.status()["nimsuggestInstances"][0];
    assert_eq!(instance["fastPath"], false);
    assert!(instance["slowReason"].is_string());
    editor.quit();
}

#[test]
fn a_socket_serves_one_client_and_ends_with_it() {
    let project = Project::new(VALUE);
    let mut server = Listening::start(project.command().arg("--port=0"));
    let mut editor = Setup::new(&project).connect(server.port);
    editor.open(MAIN);
    let mut second = TcpStream::connect(("localhost", server.port)).unwrap();
    drop(second.write_all(b"Content-Length: 2\r\n\r\n{}"));
    assert_eq!(second.read(&mut [0; 16]).unwrap_or(0), 0);
    hovers(&mut editor);
    let taken =
        project.command().args(["--socket", &format!("--port={}", server.port)]).output().unwrap();
    assert_eq!(taken.status.code(), Some(1));
    editor.quit();
    assert!(server.server.wait().unwrap().success());
}

#[test]
fn serve_gives_each_client_its_own_session() {
    let project = Project::new(VALUE);
    let server = Listening::start(project.command().arg("--serve"));
    let [mut first, mut second] = [(); 2].map(|()| Setup::new(&project).connect(server.port));
    first.open(MAIN);
    second.open_with(MAIN, "let value = 'a'\n");
    hovers(&mut first);
    let ended = first.compiler();
    first.quit();
    eventually("the first session's compiler is gone", || !is_alive(ended));
    assert_eq!(second.hover(MAIN, "let $0value"), "let value: char");
}

#[cfg(unix)]
#[test]
fn a_death_is_final_without_auto_restart_and_silent_if_so_asked() {
    let project = Project::new(VALUE);
    let settings =
        json!({ "autoRestart": false, "notificationVerbosity": "error", "autoCheckFile": false });
    let mut editor = Setup::new(&project).settings(settings).start();
    editor.open(MAIN);
    hovers(&mut editor);
    signal(editor.compiler(), "KILL");
    for literal in ["'a'", "true"] {
        editor.set_text(MAIN, &format!("let value = {literal}\n"));
        assert_eq!(editor.hover(MAIN, "let $0value"), format!("let value = {literal}"));
    }
    let status = editor.status();
    assert_eq!(status["nimsuggestInstances"], json!([]));
    assert!(status["projectErrors"][0]["errorMessage"].as_str().unwrap().contains("killed"));
    assert_eq!(editor.messages(), [""; 0]);
}

mod without_nim {
    use super::*;

    #[test]
    fn the_version_is_a_bare_number_and_bad_numbers_exit_1() {
        let project = Project::new("");
        for flag in ["--version", "-v"] {
            assert_eq!(project.command().arg(flag).output().unwrap().stdout, b"2.0.0\n");
        }
        for help in ["--help", "-h", "help"] {
            let output = project.command().arg(help).output().unwrap();
            assert!(
                output.status.success()
                    && String::from_utf8(output.stdout).unwrap().contains("--socket")
            );
        }
        for bad in ["--port=x", "--clientProcessId=x", "chekc"] {
            assert_eq!(
                project.command().arg(bad).output().unwrap().status.code(),
                Some(1),
                "{bad}"
            );
        }
    }

    #[test]
    fn it_says_once_that_nim_is_missing_and_answers_from_syntax() {
        let project = Project::new("proc greet() = discard\nlet value = 1\ngreet()\n");
        let mut editor = Setup::new(&project).without_nim().start();
        editor.open(MAIN);
        for _ in 0..5 {
            assert_eq!(editor.hover(MAIN, "\n$0greet"), "proc greet()");
            assert_eq!(editor.hover(MAIN, "let $0value"), "let value = 1");
            editor.replace(MAIN, "let", "\nlet");
        }
        editor.replace(MAIN, "= 1", "= (1");
        assert_eq!(editor.errors(MAIN).len(), 1);
        let [message] = &editor.messages()[..] else { panic!("{:?}", editor.messages()) };
        assert!(message.contains("Nim"), "{message}");
    }
}
