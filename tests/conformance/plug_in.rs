//! What the VS Code plug-in needs in order to show the truth.

use serde_json::{Value, json};

use crate::support::Project;
use crate::without_compiler;

#[test]
fn a_status_comes_once_it_listens_and_lists_no_request_for_good() {
    let project = Project::new("#- app.nimble\ntask serve, \"\": discard");
    project.program("nimble", "exec sleep 600");
    let mut editor = without_compiler(&project).start();
    editor.settle();
    let run = editor.send("extension/runTask", json!({ "command": ["serve"] }));
    editor.status();

    let lists_task = |it: &Value| {
        Some(it["params"].get("pendingRequests")?.to_string().contains("extension/runTask"))
    };
    let seen = editor.log.len();
    editor.request("extension/tasks", json!({}));
    editor.wait_for(seen, |it| lists_task(it) == Some(true));
    let seen = editor.log.len();
    editor.notify("$/cancelRequest", json!({ "id": run }));
    editor.reply(&run);
    editor.wait_for(seen, |it| lists_task(it) == Some(false));
}

#[test]
fn what_cannot_be_run_says_why_where_the_user_sees_it() {
    let project = Project::new("");
    let mut editor = without_compiler(&project).start();
    let task = editor.request("extension/runTask", json!({ "command": ["serve"] }));
    let cause = "there is no .nimble file to take tasks from";
    assert_eq!(task, json!({ "command": ["serve"], "output": [cause], "exitCode": null }));

    let params = json!({ "entryPoint": "gone.nim", "suiteName": null, "testNames": [] });
    editor.error("extension/runTests", params);
    assert_eq!(
        editor.messages(),
        [
            &format!("`nimble serve` could not run: {cause}"),
            "No test was run: there is no test file gone.nim"
        ]
    );
}
