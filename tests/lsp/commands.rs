//! Code actions, lenses and commands, with the `extension/*` requests for restarts and tasks.

use serde_json::{Value, json};

use crate::editor::{Editor, Setup};
use crate::support::{Project, eventually, is_alive};

impl Editor {
    pub fn actions(&mut self, file: &str, cursor: &str, only: Value) -> Vec<Value> {
        let mut params = self.at(file, cursor);
        params["range"] = json!({ "start": params["position"], "end": params["position"] });
        params["context"] = json!({ "diagnostics": [], "only": only });
        self.request("textDocument/codeAction", params).as_array().unwrap().clone()
    }

    /// Picks a code action, and returns the result of its command.
    pub fn act(&mut self, file: &str, cursor: &str, title: &str) -> Value {
        let actions = self.actions(file, cursor, Value::Null);
        let action = actions.iter().find(|action| action["title"] == title);
        self.execute(&action.unwrap_or_else(|| panic!("no {title} in {actions:#?}"))["command"])
    }

    pub fn execute(&mut self, command: &Value) -> Value {
        let known = self.capabilities["executeCommandProvider"]["commands"].as_array().unwrap();
        assert!(known.contains(&command["command"]), "{command} is not advertised");
        self.request("workspace/executeCommand", command.clone())
    }

    /// Each as `text under it: title`, with its command.
    pub fn lenses(&mut self, file: &str) -> Vec<(String, Value)> {
        let (lenses, text) =
            (self.request("textDocument/codeLens", self.document(file)), self.text(file));
        let render = |lens: &Value| {
            let title = lens["command"]["title"].as_str().unwrap();
            (format!("{}: {title}", self.slice(&text, &lens["range"])), lens["command"].clone())
        };
        lenses.as_array().unwrap().iter().map(render).collect()
    }

    pub fn logged(&self) -> Vec<String> {
        let logged = self.received("window/logMessage");
        logged.iter().map(|it| it["message"].as_str().unwrap().to_owned()).collect()
    }

    /// The text of the last document that the server asked to show.
    pub fn shown(&self) -> String {
        let uri = self.received("window/showDocument").pop().unwrap()["uri"].take();
        std::fs::read_to_string(self.uri(uri.as_str().unwrap()).to_file_path().unwrap()).unwrap()
    }
}

fn pid_other_than(editor: &mut Editor, old: &Value) -> Value {
    let pid = |status: &Value| status["nimsuggestInstances"][0]["pid"].clone();
    pid(&editor.status_when(|status| pid(status).is_number() && pid(status) != *old))
}

#[test]
fn every_way_to_restart_replaces_the_compiler() {
    let project = Project::new(
        "#- app.nimble\nbin = @[\"main\"]\n#- main.nim\nimport part\n#- part.nim\nlet n = 1 + 1",
    );
    let mut editor = Editor::start(&project, &["part.nim"]);
    let capabilities = json!(["RestartSuggest", "NimbleTask", "RunTests"]);
    assert_eq!(editor.request("extension/capabilities", Value::Null), capabilities);
    assert_eq!(editor.status()["extensionCapabilities"], capabilities);

    let mut offered = editor.actions("part.nim", "$0let", json!(["source"]));
    offered.retain(|action| action.get("command").is_some());
    let describe = |it: &Value| json!([it["title"], it["kind"], it["command"]["arguments"]]);
    let expected = ["Clean build", "Refresh project errors", "Restart nimsuggest"]
        .map(|title| json!([title, "source", [project.path("main.nim")]]));
    assert_eq!(offered.iter().map(describe).collect::<Vec<_>>(), expected);
    assert_eq!(editor.actions("part.nim", "$0let", json!(["quickfix"])), [Value::Null; 0]);

    let suggest = |editor: &mut Editor, action: &str, file: &str| {
        let params = json!({ "action": action, "projectFile": project.path(file) });
        editor.request("extension/suggest", params)["actionPerformed"].take()
    };
    assert_eq!(suggest(&mut editor, "restart", "gone.nim"), "none");
    assert_eq!(suggest(&mut editor, "none", "main.nim"), "none");
    let mut pid = pid_other_than(&mut editor, &Value::Null);
    for way in ["restart", "restartAll", "Restart nimsuggest", "Clean build"] {
        match way.starts_with("restart") {
            true => assert_eq!(suggest(&mut editor, way, "part.nim"), way),
            false => assert_eq!(editor.act("part.nim", "$0let", way), Value::Null),
        }
        eventually("the old compiler is gone", || !is_alive(pid.as_u64().unwrap() as u32));
        pid = pid_other_than(&mut editor, &pid);
    }
    assert_eq!(editor.hover("part.nim", "let $0n"), "let n: int");
}

#[test]
fn checking_the_project_sees_what_no_edit_announces() {
    let project =
        Project::new("#- main.nim\nstatic: doAssert staticRead(\"x.txt\").len < 4\n#- x.txt\nok");
    let mut editor = Editor::start(&project, &["main.nim"]);
    assert_eq!(editor.errors("main.nim"), [""; 0]);
    project.write("x.txt", "too long");
    let seen = editor.log.len();
    editor.act("main.nim", "$0static", "Refresh project errors");
    editor.wait_for(seen, |it| it["params"]["diagnostics"][0]["severity"] == 1);

    for (command, cause) in [("nope", "no command nope"), ("nimlangserver.runTask", "argument 1")] {
        let error = editor.error("workspace/executeCommand", json!({ "command": command }));
        assert_eq!(error["code"], -32602);
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    }
}

#[test]
fn tasks_are_listed_unrun_and_run_with_streamed_output_and_their_status() {
    let project = Project::new(
        r#"
#- app.nimble
version = "1.0.0"
author = "Someone"
description = "Tasks"
license = "MIT"
writeFile("ran.txt", "")
task greet, "Says hello":
  echo "hello"
  while not fileExists("go.txt"): discard gorge("cd .")
  echo "goodbye"
task trip_up, "Fails":
  echo "about to fail"
  quit 3
"#,
    );
    let nimble = project.beside("nimble");
    std::fs::create_dir(&nimble).unwrap();
    std::fs::write(nimble.join("packages_official.json"), "[]").unwrap();
    let mut setup = Setup::new(&project).capability("window.showDocument.support", true.into());
    setup.command.env("NIMBLE_DIR", nimble);
    let mut editor = setup.start();
    assert_eq!(
        editor.request("extension/tasks", Value::Null),
        json!([{ "name": "greet", "description": "Says hello" }, { "name": "trip_up", "description": "Fails" }])
    );
    let lenses = editor.lenses("app.nimble");
    assert_eq!([&lenses[0].0, &lenses[1].0], ["greet: Run task", "trip_up: Run task"]);
    assert!(!project.path("ran.txt").exists());

    let id = editor.send("extension/runTask", json!({ "command": ["greet"] }));
    editor.wait_for(0, |it| {
        it["method"] == "window/logMessage" && it["params"]["message"] == "hello"
    });
    project.write("go.txt", "");
    let result = editor.reply(&id)["result"].take();
    assert_eq!((&result["command"], &result["exitCode"]), (&json!(["greet"]), &json!(0)));
    assert!(
        result["output"].as_array().unwrap().ends_with(&[json!("hello"), json!("goodbye")]),
        "{result}"
    );

    let failed = editor.act("app.nimble", "$0version", "Run task trip_up");
    assert!(failed["exitCode"].as_i64().unwrap() > 0, "{failed}");
    assert!(editor.messages().iter().any(|it| it.starts_with("`nimble trip_up` failed")));
    assert!(editor.shown().contains("about to fail"));
}

#[cfg(unix)]
mod without_nim {
    use super::*;

    #[test]
    fn a_task_ends_with_its_request_and_leaves_nothing_running() {
        let project = Project::new("#- app.nimble\ntask serve, \"\": discard");
        let path = project.program("nimble", r#"sleep 1000 & echo $!; [ "$1" = detach ] || wait"#);
        let mut editor = Setup::new(&project).path(path).start();
        let id = editor.send("extension/runTask", json!({ "command": ["serve"] }));
        editor.wait_for(0, |message| message["method"] == "window/logMessage");
        editor.notify("$/cancelRequest", json!({ "id": id }));
        assert_eq!(editor.reply(&id)["error"]["code"], -32800);
        assert_eq!(
            editor.request("extension/runTask", json!({ "command": ["detach"] }))["exitCode"],
            0
        );
        let sleepers = editor.logged();
        assert_eq!(sleepers.len(), 2);
        eventually("both are gone", || !sleepers.iter().any(|pid| is_alive(pid.parse().unwrap())));
    }
}
