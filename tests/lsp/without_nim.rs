//! The features that need no compiler, so the server runs without one  here.

use expect_test::expect;
use serde_json::{Value, json};

use crate::editor::{Editor, Setup};
use crate::support::Project;

const MAIN: &str = "main.nim";

const COINS: &str = r#"
#- purse/slot.nim
proc unimportedHelper*() = discard
#- main.nim
import purse/slot
type Coin = object
  größe: int
const limit = 3
proc `<`(a, b: Coin): bool =
  let gap = ("😀", b.größe - a.größe, limit
  gap > 0
template twice(body: untyped) = body; body
"#;

fn without_nim(project: &Project, capabilities: &[&str]) -> Editor {
    let setup = Setup::new(project).without_nim();
    let mut editor =
        capabilities.iter().fold(setup, |setup, path| setup.capability(path, json!(true))).start();
    editor.open(MAIN);
    editor
}

fn about_main(editor: &mut Editor, method: &str, more: Value) -> Value {
    let mut params = editor.document(MAIN);
    params.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    editor.request(&format!("textDocument/{method}"), params)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or_default(Vec::as_slice)
}

#[test]
fn the_outline_is_nested_or_flat_as_the_client_asks() {
    let project = Project::new(COINS);
    let mut editor =
        without_nim(&project, &["textDocument.documentSymbol.hierarchicalDocumentSymbolSupport"]);
    let (symbols, text) =
        (about_main(&mut editor, "documentSymbol", Value::Null), editor.text(MAIN));
    let names: Vec<_> = list(&symbols).iter().map(|it| &it["name"]).collect();
    assert_eq!(names, ["Coin", "limit", "<", "twice"]);
    assert_eq!(editor.slice(&text, &symbols[0]["children"][0]["range"]), "größe: int");
    assert_eq!(editor.slice(&text, &symbols[2]["selectionRange"]), "`<`");
    assert!(editor.slice(&text, &symbols[2]["range"]).ends_with("gap > 0"));
    assert_eq!(symbols[2]["detail"], "(a, b: Coin): bool");

    let mut editor = without_nim(&project, &[]);
    editor.replace(MAIN, "größe: int", "weight: int");
    let field = &about_main(&mut editor, "documentSymbol", Value::Null)[1];
    assert_eq!([&field["name"], &field["containerName"]], ["weight", "Coin"]);
    assert_eq!(field["location"]["uri"], json!(editor.uri(MAIN)));
}

#[test]
fn workspace_symbols_follow_the_disk_and_the_buffers() {
    let project = Project::new(COINS);
    let mut editor = without_nim(&project, &[]);
    project.write("later.nim", "proc unseenHelper() = discard\n");
    editor.replace(MAIN, "twice", "unsavedHelper");
    let found = editor.request("workspace/symbol", json!({ "query": "unhelp" }));
    let mut places: Vec<_> = list(&found)
        .iter()
        .map(|it| editor.place(&it["location"]["uri"], &it["location"]["range"]))
        .collect();
    places.sort();
    assert_eq!(
        places,
        [
            "later.nim:1 unseenHelper",
            "main.nim:8 unsavedHelper",
            "purse/slot.nim:1 unimportedHelper"
        ]
    );
}

#[test]
fn folds_selections_links_and_imports() {
    let project = Project::new(COINS);
    let mut editor = without_nim(&project, &[]);
    let text = editor.text(MAIN);
    let folds = about_main(&mut editor, "foldingRange", Value::Null);
    assert_eq!(folds, json!([{ "startLine": 1, "endLine": 2 }, { "startLine": 4, "endLine": 6 }]));

    let positions =
        [editor.at(MAIN, "b.gr$0öße")["position"].clone(), json!({ "line": 99, "character": 0 })];
    let chains = about_main(&mut editor, "selectionRange", json!({ "positions": positions }));
    assert_eq!(editor.slice(&text, &chains[0]["range"]), "größe");
    assert_eq!(editor.slice(&text, &chains[0]["parent"]["range"]), "b.größe");
    assert_eq!(editor.slice(&text, &chains[1]["range"]), text);

    let link = &about_main(&mut editor, "documentLink", Value::Null)[0];
    assert_eq!(
        (editor.slice(&text, &link["range"]), &*editor.name(&link["target"])),
        ("purse/slot", "purse/slot.nim")
    );
    assert_eq!(editor.definition(MAIN, "purse/$0slot"), "purse/slot.nim:1");
}

#[test]
fn semantic_tokens_in_full_by_range_and_by_delta() {
    let project = Project::new(COINS);
    let mut editor = without_nim(&project, &[]);
    let legend = editor.capabilities["semanticTokensProvider"]["legend"].clone();
    let line = json!({ "range": { "start": { "line": 5, "character": 0 }, "end": { "line": 6, "character": 0 } } });
    let data = about_main(&mut editor, "semanticTokens/range", line)["data"].take();
    let (text, mut column, mut shown) = (editor.text(MAIN), 0, String::new());
    for token in list(&data).chunks(5) {
        let [_, step, length, kind, bits] =
            [0, 1, 2, 3, 4].map(|at| token[at].as_u64().unwrap() as usize);
        column += step;
        let [start, end] =
            [column, column + length].map(|it| json!({ "line": 5, "character": it }));
        let name = editor.slice(&text, &json!({ "start": start, "end": end }));
        let set = list(&legend["tokenModifiers"])
            .iter()
            .enumerate()
            .filter(|(bit, _)| bits >> bit & 1 == 1);
        let words = [&legend["tokenTypes"][kind]].into_iter().chain(set.map(|(_, word)| word));
        shown +=
            &format!("{name} {}\n", words.filter_map(Value::as_str).collect::<Vec<_>>().join("."));
    }
    expect![[r#"
        gap variable.declaration
        b parameter
        größe property
        a parameter
        größe property
        limit variable.readonly.static
    "#]]
    .assert_eq(&shown);

    let before = about_main(&mut editor, "semanticTokens/full", Value::Null);
    editor.replace(MAIN, "const limit = 3", "var limit, other = 3\n");
    let delta = about_main(
        &mut editor,
        "semanticTokens/full/delta",
        json!({ "previousResultId": before["resultId"] }),
    );
    let (mut patched, edit) = (list(&before["data"]).to_vec(), &delta["edits"][0]);
    let [start, deleted] = ["start", "deleteCount"].map(|key| edit[key].as_u64().unwrap() as usize);
    assert!(deleted < patched.len());
    patched.splice(start..start + deleted, list(&edit["data"]).to_vec());
    let after = about_main(
        &mut editor,
        "semanticTokens/full/delta",
        json!({ "previousResultId": "forgotten" }),
    );
    assert_eq!((&json!(patched), &delta["resultId"]), (&after["data"], &after["resultId"]));
}

#[test]
fn completion_needs_no_compiler() {
    let project = Project::new(COINS);
    let mut editor = without_nim(&project, &[]);
    let mut complete = |typed: &str| {
        editor.set_text(MAIN, &format!("{}{}\n", project.read(MAIN), typed.replace("$0", "")));
        editor.completions(MAIN, &format!("body\n{typed}"))
    };
    assert_eq!(complete("import purse/$0"), ["slot"]);
    assert_eq!(complete("proc f() =\n  retu$0"), ["return"]);
    assert_eq!(complete("proc f() {.inli$0")[0], "inline");
    assert_eq!(complete("unimp$0"), ["unimportedHelper"]);
    assert_eq!(complete("let c = Coin($0)")[0], "größe");
    assert_eq!(complete("var c: Coin\nc.$0"), ["größe"]);
    assert_eq!(complete("proc f(`from`: int) =\n  echo fro$0")[0], "`from`");
    assert_eq!(complete("# twi$0"), [""; 0]);
    assert_eq!(complete("echo \"twi$0\""), [""; 0]);
}

#[test]
fn snippets_go_only_to_clients_that_take_them() {
    let project = Project::new("whil\n");
    for (capabilities, expected) in [
        (&[][..], &["while"][..]),
        (
            &["textDocument.completion.completionItem.snippetSupport"],
            &["while", "while ${1:condition}:\n  ${0:discard}"],
        ),
    ] {
        let items =
            without_nim(&project, capabilities).ask("completion", MAIN, "whil$0")["items"].take();
        assert_eq!(
            list(&items).iter().map(|it| &it["textEdit"]["newText"]).collect::<Vec<_>>(),
            expected
        );
    }
}
