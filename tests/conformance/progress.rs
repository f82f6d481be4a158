//! Progress comes only while its token is valid.

use serde_json::{Value, json};

use crate::editor::Editor;
use crate::support::{Project, eventually, is_alive};
use crate::without_compiler;

const MANIFEST: &str = "#- app.nimble\ntask serve, \"\": discard";
const PULL: &str = "workspace/diagnostic";
const CREATE: &str = "window/workDoneProgress/create";

/// What comes up to the first message that `is_last` picks, with no request answered.
fn read_until(editor: &mut Editor, is_last: impl Fn(&Value) -> bool) -> Vec<Value> {
    let mut messages = Vec::new();
    while !messages.last().is_some_and(&is_last) {
        messages.push(editor.wire.receive().unwrap());
    }
    messages
}

fn kinds(messages: &[Value], token: &Value) -> Vec<Value> {
    let progress = messages.iter().filter(|it| it["method"] == "$/progress");
    let own = progress.filter(|it| it["params"]["token"] == *token);
    own.map(|it| it["params"]["value"]["kind"].clone()).collect()
}

#[test]
fn a_token_of_the_servers_is_used_only_if_the_client_creates_it() {
    let project = Project::new(MANIFEST);
    project.program("nimble", "echo one; echo two");
    let mut editor = without_compiler(&project).start();
    editor.request("extension/tasks", Value::Null);
    let refusal = json!({ "error": { "code": -32603, "message": "no" } });
    for (mut answer, expected) in
        [(refusal, vec![]), (json!({ "result": null }), vec!["begin", "end"])]
    {
        let run = editor.send("extension/runTask", json!({ "command": ["serve"] }));
        let mut messages = read_until(&mut editor, |it| it["id"] == run);
        let create = messages.iter().find(|it| it["method"] == CREATE).unwrap().clone();
        let token = &create["params"]["token"];
        assert_eq!(kinds(&messages, token).len(), 0);

        answer["id"] = create["id"].clone();
        editor.wire.send(answer);
        let status = editor.send("extension/status", json!({}));
        messages.extend(read_until(&mut editor, |it| it["id"] == status));
        assert_eq!(kinds(&messages, token), expected);
    }
}

#[test]
fn a_task_is_cancelled_by_its_token_or_its_request_and_its_progress_ends_first() {
    let project = Project::new(MANIFEST);
    project.program("nimble", "echo $$; exec sleep 600");
    let mut editor = without_compiler(&project).start();
    let has_printed = |it: &Value| it["method"] == "window/logMessage";
    let pid = |it: &Value| it["params"]["message"].as_str().unwrap().parse::<u32>().unwrap();

    let run = editor.send("extension/runTask", json!({ "command": ["serve"] }));
    let begin = editor.wait_for(0, |it| it["params"]["value"]["title"] == "nimble serve");
    assert_eq!(begin["params"]["value"]["cancellable"], true);
    let task = pid(&editor.wait_for(0, has_printed));
    editor.notify("window/workDoneProgress/cancel", json!({ "token": begin["params"]["token"] }));
    assert_eq!(editor.reply(&run)["result"]["output"], json!([task.to_string(), "cancelled"]));
    eventually("the task is gone", || !is_alive(task));

    let command =
        json!({ "command": "nimlangserver.runTask", "arguments": ["serve"], "workDoneToken": 7 });
    let (run, seen) = (editor.send("workspace/executeCommand", command), editor.log.len());
    let task = pid(&editor.wait_for(seen, has_printed));
    editor.notify("$/cancelRequest", json!({ "id": run }));
    assert_eq!(editor.reply(&run)["error"]["code"], -32800);
    let at_reply = kinds(&editor.log, &json!(7));
    assert_eq!([&at_reply[0], at_reply.last().unwrap()], ["begin", "end"]);
    eventually("the task is gone", || !is_alive(task));
    editor.status();
    assert_eq!(kinds(&editor.log, &json!(7)), at_reply);
    assert_eq!(editor.messages(), [""; 0]);

    for provider in ["referencesProvider", "callHierarchyProvider"] {
        assert_eq!(editor.capabilities[provider]["workDoneProgress"], true);
    }
}

#[test]
fn a_streamed_pull_of_the_workspace_stays_open_until_there_is_news() {
    let project = Project::new("discard\n");
    let mut editor = Editor::start(&project, &[]);
    editor.request(PULL, json!({ "previousResultIds": [] }));
    editor.settle();
    let params = json!({ "previousResultIds": [], "partialResultToken": "parts" });
    let park = |editor: &mut Editor| {
        let id = editor.send(PULL, params.clone());
        eventually("it has no worker", || editor.status()["pendingRequests"] == json!([]));
        assert_eq!(editor.take_replies(), [Value::Null; 0]);
        id
    };
    let cancelled = park(&mut editor);
    editor.notify("$/cancelRequest", json!({ "id": cancelled }));
    assert_eq!(editor.reply(&cancelled)["error"]["code"], -32800);

    let open = park(&mut editor);
    project.write("main.nim", "discard missing\n");
    assert_eq!(editor.reply(&open)["result"], json!({ "items": [] }));
    editor.request(PULL, params.clone());
    let parts = editor.received("$/progress").into_iter().filter(|it| it["token"] == "parts");
    assert!(json!(Vec::from_iter(parts)).to_string().contains("undeclared identifier: 'missing'"));
}
