//! Completion of names that are not imported yet.

use serde_json::{Value, json};

use crate::applying::assert_compiles;
use crate::editor::{Editor, Setup};
use crate::support::Project;

const MAIN: &str = "src/app/main.nim";

const PACKAGE: &str = r#"
#- app.nimble
srcDir = "src"
#- nim.cfg
--path:"../ruler"
#- src/app.nim
import app/main
proc launchCycle*() = discard
#- src/app/main.nim
#- src/units.nim
proc launchRocket*(): int =
  ## Counts down first.
  3
proc launchSecretly(): int = 1
#- tests/helpers.nim
proc launchTests*() = discard
"#;

fn project() -> Project {
    let project = Project::new(PACKAGE);
    project
        .write("../ruler/ruler.nim", "import ruler/[private/marks, scale]\nexport marks, scale\n");
    project.write("../ruler/ruler/scale.nim", "const inchesPerFoot* = 12\n");
    project.write("../ruler/ruler/private/marks.nim", "const inchesPerYard* = 36\n");
    project
}

/// The items that need an import, for `text` with a cursor in it.
fn offered(editor: &mut Editor, text: &str) -> Vec<Value> {
    editor.set_text(MAIN, &text.replace("$0", ""));
    let mut items = editor.ask("completion", MAIN, text)["items"].as_array().unwrap().clone();
    items.retain(|item| item.get("data").is_some());
    items
}

fn described(items: &[Value]) -> Vec<String> {
    let describe = |it: &Value| format!("{} {}", it["label"], it["detail"]).replace('"', "");
    items.iter().map(describe).collect()
}

fn accepted(editor: &Editor, item: &Value) -> String {
    let edits = item["additionalTextEdits"].as_array().unwrap().iter().chain([&item["textEdit"]]);
    editor.edited(&editor.text(MAIN), &edits.cloned().collect())
}

#[test]
fn names_come_from_the_workspace_packages_and_the_standard_library() {
    let project = project();
    let mut editor = Editor::start(&project, &[MAIN]);
    editor.wait_for_libraries(MAIN);
    assert_eq!(described(&offered(&mut editor, "echo launch$0")), ["launchRocket import ../units"]);
    assert_eq!(
        described(&offered(&mut editor, "echo inches$0")),
        [
            "inchesPerFoot import ruler",
            "inchesPerFoot import ruler/scale",
            "inchesPerYard import ruler"
        ]
    );
    assert_eq!(described(&offered(&mut editor, "echo walkDirRe$0"))[0], "walkDirRec import std/os");
    assert_eq!(described(&offered(&mut editor, "import std/os\necho walkDirRe$0")), [""; 0]);
    assert_eq!(
        described(&offered(&mut editor, "var a: Countt$0"))[0],
        "CountTable import std/tables"
    );
    assert_eq!(offered(&mut editor, "echo la$0"), [Value::Null; 0]);
    assert_eq!(editor.ask("completion", MAIN, "la$0")["isIncomplete"], true);

    // Once nimsuggest runs, it lists even what a `from` has not imported.
    editor.set_text(MAIN, "let warm = 1");
    assert_eq!(editor.hover(MAIN, "$0warm"), "let warm: int");
    for (typed, expected) in [
        (
            "## Doc.\r\n\r\necho \"a\".parseUr$0",
            "## Doc.\r\n\r\nimport std/uri\r\n\r\necho \"a\".parseUri",
        ),
        ("import std/[os, xmltree]\nparseUr$0", "import std/[os, uri, xmltree]\nparseUri"),
        ("from std/uri import Uri\nparseUr$0", "from std/uri import Uri, parseUri\nparseUri"),
        ("import ../units # why\nparseUr$0", "import std/uri\nimport ../units # why\nparseUri"),
        ("import std/os # why\nlaunchR$0", "import std/os # why\nimport ../units\nlaunchRocket"),
    ] {
        let items = offered(&mut editor, typed);
        assert_eq!(items.first().map(|it| accepted(&editor, it)).as_deref(), Some(expected));
    }
}

#[test]
fn the_import_is_left_to_resolving_where_the_client_allows() {
    let project = project();
    let lazy = json!({ "properties": ["documentation", "detail", "additionalTextEdits"] });
    let setup = Setup::new(&project);
    let mut editor =
        setup.capability("textDocument.completion.completionItem.resolveSupport", lazy).start();
    editor.open(MAIN);
    let item = offered(&mut editor, "let height = launchR$0()\n").remove(0);
    assert_eq!(item.get("additionalTextEdits"), None);
    let item = editor.request("completionItem/resolve", item);
    assert_eq!(item["detail"], "proc launchRocket*(): int  # import ../units");
    assert_eq!(item["documentation"]["value"], "Counts down first.");
    project.write(MAIN, &accepted(&editor, &item));
    assert_compiles(&project, MAIN);
    let plain = json!({ "label": "echo" });
    assert_eq!(editor.request("completionItem/resolve", plain.clone()), plain);
}

#[test]
fn what_an_import_leaves_out_is_not_offered_after_a_dot() {
    let project = Project::new(
        r#"
#- lamps.nim
type Lamp* = object
  glow*: int
proc dim*(lamp: Lamp) = discard
proc glow*(lamp: Lamp, by: int) = discard
proc smash*(lamp: Lamp) = discard
#- shades.nim
import lamps
proc cover*(lamp: Lamp) = discard
proc dye*(lamp: Lamp) = discard
#- main.nim
from lamps import Lamp, dim
import shades except dye
let desk = Lamp()
include part
#- part.nim
discard 0
"#,
    );
    let mut editor = Editor::start(&project, &["main.nim", "part.nim"]);
    assert_eq!(editor.hover("main.nim", "let $0desk"), "let desk: Lamp");
    let mut offered = |file: &str, typed: &str| {
        editor.set_text(file, &format!("{}{typed}\n", project.read(file)));
        let mut labels = editor.completions(file, &format!("{typed}$0"));
        editor.set_text(file, &project.read(file));
        labels.retain(|it| ["cover", "dim", "dye", "glow", "smash"].contains(&it.as_str()));
        labels.sort();
        labels
    };
    for file in ["main.nim", "part.nim"] {
        assert_eq!(offered(file, "desk."), ["cover", "dim", "glow"], "{file}");
    }
    assert_eq!(offered("main.nim", "lamps."), ["dim", "glow", "smash"]);
}
