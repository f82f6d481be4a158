//! `textDocument/prepareRename` and `textDocument/rename`.

use serde_json::{Value, json};

use crate::applying::assert_compiles;
use crate::editor::{Editor, Setup};
use crate::support::Project;

const MAIN: &str = "main.nim";
const MAIL: &str = "proc sendMail*(to: string) = echo to\nproc sendMail*(n: int) = echo n\n";

fn renaming(editor: &Editor, file: &str, cursor: &str, name: &str) -> Value {
    let mut params = editor.at(file, cursor);
    params["newName"] = name.into();
    params
}

#[test]
fn edits_are_versioned_and_right_in_closed_files() {
    let project = Project::new("import mail\n");
    project.write("mail.nim", MAIL);
    project.write(MAIN, "\u{feff}import mail; echo \"😀é\"; send_mail(\"é\")\r\nsendMail(1)\r\n");
    let mut editor = Setup::new(&project)
        .capability("workspace.workspaceEdit.documentChanges", true.into())
        .capability("textDocument.rename.prepareSupport", true.into())
        .start();
    assert_eq!(editor.capabilities["renameProvider"]["prepareProvider"], true);
    editor.open("mail.nim");
    editor.replace("mail.nim", "proc", "# Unsaved.\nproc");

    let prepared = editor.ask("prepareRename", "mail.nim", "send$0Mail");
    assert_eq!(editor.slice(&editor.text("mail.nim"), &prepared["range"]), "sendMail");
    assert_eq!(prepared["placeholder"], "sendMail");
    for (method, cursor, name, reason) in [
        ("prepareRename", "= ec$0ho", "say", "outside the workspace"),
        ("prepareRename", "# Uns$0aved", "say", "no symbol here"),
        ("rename", "send$0Mail", "2nd", "2nd"),
    ] {
        let params = renaming(&editor, "mail.nim", cursor, name);
        let error = editor.error(&format!("textDocument/{method}"), params);
        assert_eq!(error["code"], -32803);
        assert!(error["message"].as_str().unwrap().contains(reason), "{error}");
    }

    let params = renaming(&editor, "mail.nim", "send$0Mail", "deliver");
    let edit = editor.request("textDocument/rename", params);
    let versions = edit["documentChanges"].as_array().unwrap().iter();
    let versions: Vec<_> = versions.map(|it| it["textDocument"].get("version").cloned()).collect();
    assert_eq!(versions, [Some(json!(2)), Some(Value::Null)]);
    editor.write_edit(&project, &edit);
    assert_eq!(
        project.read(MAIN),
        "\u{feff}import mail; echo \"😀é\"; deliver(\"é\")\r\nsendMail(1)\r\n"
    );
    assert_compiles(&project, MAIN);
}

#[cfg(unix)]
#[test]
fn progress_shows_while_references_and_renames_wait_for_a_compiler() {
    let project =
        Project::new("import mail\nproc any[T](): T = discard\nsendMail(any[string]())\n");
    project.write("mail.nim", MAIL);
    let (real, gate) = (crate::support::tool("nimsuggest"), project.beside("gate"));
    let script = format!(
        "until [ -e '{}' ]; do sleep 0.05; done\nexec '{}' \"$@\"",
        gate.display(),
        real.display()
    );
    project.program("nimsuggest", &script);
    let settings = json!({ "trust": true, "nimsuggestPath": project.beside("bin/nimsuggest") });
    let mut editor = Setup::new(&project).settings(settings).start();

    let mut params = renaming(&editor, MAIN, "send$0Mail", "deliver");
    params["context"] = json!({ "includeDeclaration": true });
    let references = editor.send("textDocument/references", params.clone());
    params["workDoneToken"] = "mine".into();
    let rename = editor.send("textDocument/rename", params);
    let mut token_of = |title: &str| {
        editor.wait_for(0, |it| it["params"]["value"]["title"] == title)["params"]["token"].take()
    };
    let tokens = [token_of("Finding references"), token_of("Renaming")];
    assert_eq!(tokens[1], "mine");

    std::fs::write(gate, "").unwrap();
    assert_eq!(editor.reply(&references)["result"].as_array().unwrap().len(), 2);
    let edit = editor.reply(&rename)["result"].take();
    assert_eq!(edit["changes"].as_object().unwrap().len(), 2);
    for token in tokens {
        let progress = editor.received("$/progress");
        assert_eq!(
            progress.iter().rfind(|it| it["token"] == token).unwrap()["value"]["kind"],
            "end"
        );
    }
}

#[cfg(unix)]
#[test]
fn the_compiler_looks_for_the_uses_while_the_new_name_is_typed() {
    let project = Project::new("import mail\nsendMail([\"a\"][0])\n");
    project.write("mail.nim", MAIL);
    let (real, starts) = (crate::support::tool("nimsuggest"), project.beside("starts"));
    let script = format!("echo \"$@\" >> '{}'\nexec '{}' \"$@\"", starts.display(), real.display());
    project.program("nimsuggest", &script);
    let settings = json!({ "trust": true, "nimsuggestPath": project.beside("bin/nimsuggest") });
    let mut editor = Setup::new(&project).settings(settings).start();
    let protocol = if crate::support::is_nim_1() { "--v3" } else { "--v4" };
    let records = || std::fs::read_to_string(&starts).unwrap_or_default().matches(protocol).count();

    editor.open(MAIN);
    editor.ask("prepareRename", "mail.nim", "send$0Mail");
    crate::support::eventually("a record is started", || records() > 0);
    let params = renaming(&editor, "mail.nim", "send$0Mail", "deliver");
    let edit = editor.request("textDocument/rename", params);
    assert_eq!((edit["changes"].as_object().unwrap().len(), records()), (2, 1));
}
