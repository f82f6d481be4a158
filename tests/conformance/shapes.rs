//! Results have the shapes that the client has asked for.

use serde_json::{Value, json};

use crate::editor::Setup;
use crate::support::Project;
use crate::without_compiler;

const MAIN: &str = "main.nim";

#[test]
fn no_parameter_is_marked_that_the_cursor_is_not_in() {
    let project = Project::new(
        "proc größe(a, b: int) = discard\nproc size(a: int) = discard\ngröße(1, 2)\nsize(1)\nsize(1, 2)\n",
    );
    let offsets =
        "textDocument.signatureHelp.signatureInformation.parameterInformation.labelOffsetSupport";
    for (encoding, label) in [("utf-16", json!([14, 20])), ("utf-8", json!("b: int"))] {
        let setup = Setup::new(&project).capability("general.positionEncodings", json!([encoding]));
        let mut editor = setup.capability(offsets, true.into()).start();
        editor.open(MAIN);
        let mut parameters = |cursor| {
            editor.ask("signatureHelp", MAIN, cursor)["signatures"][0]["parameters"].take()
        };
        assert_eq!(parameters("größe(1, $02")[1]["label"], label);
        assert_eq!(parameters("size($01)"), json!([{ "label": [10, 16] }]));
        assert_eq!(parameters("size(1, $02"), json!([]));
    }
}

#[test]
fn preferences_are_followed_and_a_whole_item_is_left_alone() {
    let project = Project::new("proc known() = discard\n");
    let formats = json!(["plaintext", "markdown"]);
    let mut editor =
        without_compiler(&project).capability("textDocument.hover.contentFormat", formats).start();
    editor.open(MAIN);
    assert_eq!(editor.ask("hover", MAIN, "$0known")["contents"]["kind"], "plaintext");
    assert_eq!(
        editor.actions_at_start(MAIN, json!([""])),
        editor.actions_at_start(MAIN, Value::Null)
    );

    let data = json!({ "module": "other", "at": editor.at(MAIN, "$0discard") });
    let item = json!({ "label": "thing", "additionalTextEdits": [], "data": data });
    assert_eq!(editor.request("completionItem/resolve", item.clone()), item);
}

#[test]
fn a_client_that_declares_nothing_gets_the_first_versions_kinds_and_bare_commands() {
    let text =
        "type Lamp = object\ntype Tide = enum ebb\nproc `<`(a, b: Lamp) = discard\necho Tide.eb\n";
    let project = Project::new(text);
    let mut setup = without_compiler(&project);
    setup.initialize["capabilities"] = json!({});
    let mut editor = setup.start();
    editor.open(MAIN);
    let kinds =
        |list: &Value| json!(Vec::from_iter(list.as_array().unwrap().iter().map(|it| &it["kind"])));
    let outline = editor.request("textDocument/documentSymbol", editor.document(MAIN));
    assert_eq!(kinds(&outline), json!([5, 10, 14, 12]));
    assert_eq!(editor.request("workspace/symbol", json!({ "query": "Lamp" }))[0]["kind"], 5);
    let completions = editor.ask("completion", MAIN, "Tide.eb$0");
    assert_eq!(kinds(&completions["items"]), json!([12]));

    assert_eq!(editor.capabilities["codeActionProvider"], true);
    let commands = editor.actions_at_start(MAIN, Value::Null);
    assert_eq!(commands[0]["command"], "nimlangserver.recompile");
}
