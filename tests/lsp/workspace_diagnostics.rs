//! Errors in files that are not open, and diagnostics that the client pulls.

use serde_json::{Value, json};

use crate::editor::{Editor, Setup};
use crate::support::Project;

const NONE: [&str; 0] = [];
const PRICES: &str = "src/prices.nim";
const TEST: &str = "tests/tprices.nim";
const UNDECLARED: &str = "undeclared identifier: 'rate'";

const PACKAGE: &str = r#"
#- prices.nimble
srcDir = "src"
#- src/prices.nim
const rate* = 2
#- tests/config.nims
switch("path", "../src")
#- tests/tfirst.nim
import prices
export prices
#- tests/tprices.nim
import prices
const doubled* = rate
#- tests/tother.nim
const broken* = missing
"#;

const PROGRAMS: &str = r#"
#- tools.nimble
bin = @["first", "sound", "broken"]
#- shared.nim
const rate* = 2
#- first.nim
import shared
export shared
#- sound.nim
import shared
const doubled* = rate
#- broken.nim
import shared
const tripled* = bonus
"#;

/// The first error, or else all that there is.
fn messages(report: &Value) -> Vec<&str> {
    let items = report["items"].as_array().unwrap_or_else(|| panic!("{report} is not full"));
    let error = items.iter().find(|it| it["severity"] == 1).map(std::slice::from_ref);
    error.unwrap_or(items).iter().map(|it| it["message"].as_str().unwrap()).collect()
}

impl Editor {
    fn pull(&mut self, file: &str, previous: &Value) -> Value {
        let mut params = self.document(file);
        params["previousResultId"] = previous["resultId"].clone();
        self.request("textDocument/diagnostic", params)
    }

    /// `file kind [messages]` for each report.
    fn reports(&self, reports: &Value) -> Vec<String> {
        let render = |report: &Value| {
            let found = report.get("items").map(|_| messages(report).join(", "));
            format!("{} {}", self.name(&report["uri"]), found.unwrap_or("unchanged".to_owned()))
        };
        reports["items"].as_array().unwrap().iter().map(render).collect()
    }
}

#[test]
fn typing_checks_a_program_that_it_broke_but_not_one_that_was_broken_all_along() {
    let project = Project::new(PROGRAMS);
    let mut editor = Editor::start(&project, &["shared.nim"]);
    let lacks_bonus = ["2: undeclared identifier: 'bonus'"];
    assert_eq!(editor.errors("broken.nim"), lacks_bonus);
    editor.replace("shared.nim", "rate*", "tariff*");
    editor.save("shared.nim");
    assert_eq!(editor.errors("sound.nim"), [format!("2: {UNDECLARED}")]);
    editor.replace("shared.nim", "const", "const rate* = 2\nconst bonus* = 3\nconst");
    assert_eq!(editor.errors("sound.nim"), NONE);
    assert_eq!(editor.errors("broken.nim"), lacks_bonus);
    editor.save("shared.nim");
    assert_eq!(editor.errors("broken.nim"), NONE);
}

#[test]
fn a_program_that_was_first_checked_on_unsaved_text_is_cleared_by_undoing() {
    let project = Project::new(PROGRAMS);
    let mut editor = Editor::start(&project, &[]);
    editor.open_with("shared.nim", "const tariff* = 2\n");
    assert_eq!(editor.errors("sound.nim"), [format!("2: {UNDECLARED}")]);
    editor.replace("shared.nim", "tariff", "rate");
    assert_eq!(editor.errors("sound.nim"), NONE);
}

#[test]
fn a_save_checks_the_tests_that_reach_the_file_and_no_others() {
    let project = Project::new(PACKAGE);
    let mut editor = Editor::start(&project, &[PRICES]);
    editor.replace(PRICES, "rate*", "tariff*");
    assert_eq!(editor.errors(TEST), NONE);
    editor.save(PRICES);
    assert_eq!(editor.errors(TEST), [format!("2: {UNDECLARED}")]);

    // Its own root's verdict and the saved one agree, and closing it loses nothing.
    let shown = editor.diagnostics(TEST);
    editor.open(TEST);
    assert_eq!(editor.diagnostics(TEST), shown);
    editor.close(TEST);
    assert_eq!(editor.diagnostics(TEST), shown);

    editor.replace(PRICES, "tariff*", "rate*");
    editor.save(PRICES);
    assert_eq!(editor.errors(TEST), NONE);

    editor.close(PRICES);
    editor.settle();
    std::fs::remove_file(project.path(PRICES)).unwrap();
    editor.wait_for_errors(TEST, true);
    std::fs::remove_file(project.path(TEST)).unwrap();
    editor.wait_for_errors(TEST, false);
    assert_eq!(editor.published("tests/tother.nim").len(), 0);
}

#[test]
fn a_pulled_document_is_not_pushed_while_it_is_open() {
    let project = Project::new(PACKAGE);
    let mut setup =
        Setup::new(&project).capability("workspace.diagnostics.refreshSupport", true.into());
    setup.initialize["clientInfo"] = json!({ "name": "Neovim" });
    let mut editor = setup.start();
    assert_eq!(editor.capabilities["diagnosticProvider"]["workspaceDiagnostics"], false);
    editor.open(TEST);
    editor.open_with(PRICES, "");
    assert_eq!(editor.errors(TEST).len(), 1);
    let broken = editor.pull(TEST, &Value::Null);
    assert_eq!(messages(&broken), [UNDECLARED]);
    assert_eq!(editor.errors(TEST), NONE);
    assert_eq!(editor.pull(TEST, &broken)["kind"], "unchanged");

    let (seen, pushes) = (editor.log.len(), editor.published(TEST).len());
    editor.set_text(PRICES, "const rate* = 3\n");
    editor.wait_for(seen, |message| message["method"] == "workspace/diagnostic/refresh");
    assert_eq!(messages(&editor.pull(TEST, &broken)), NONE);
    editor.set_text(PRICES, "");
    editor.save(PRICES);
    editor.settle();
    assert_eq!(editor.published(TEST).len(), pushes);
    editor.close(TEST);
    assert_eq!(editor.errors(TEST), [format!("2: {UNDECLARED}")]);

    let closed = editor.pull("tests/tother.nim", &Value::Null);
    assert_eq!(messages(&closed), ["undeclared identifier: 'missing'"]);
}

#[test]
fn pulling_the_workspace_checks_every_root_and_ends_all_pushing() {
    let project = Project::new(PACKAGE);
    let mut editor = Editor::start(&project, &[PRICES]);
    assert_eq!(editor.capabilities["diagnosticProvider"]["workspaceDiagnostics"], true);
    editor.set_text(PRICES, "");
    editor.save(PRICES);
    assert_eq!(editor.errors(TEST).len(), 1);
    let first = editor.request("workspace/diagnostic", json!({ "previousResultIds": [] }));
    assert_eq!(
        editor.reports(&first),
        [
            "tests/tother.nim undeclared identifier: 'missing'".to_owned(),
            format!("{TEST} {UNDECLARED}")
        ]
    );
    assert_eq!(editor.errors(TEST), NONE);
    assert_eq!(editor.errors("tests/tother.nim"), NONE);

    let seen = editor.received("textDocument/publishDiagnostics").len();
    let ids = first["items"].as_array().unwrap().iter();
    let ids: Vec<_> = ids.map(|it| json!({ "uri": it["uri"], "value": it["resultId"] })).collect();
    project.write(TEST, "const doubled* = 4\n");
    let second = editor.request("workspace/diagnostic", json!({ "previousResultIds": ids }));
    assert_eq!(editor.reports(&second), ["tests/tother.nim unchanged", "tests/tprices.nim "]);

    let params = json!({ "previousResultIds": ids, "partialResultToken": "parts" });
    assert_eq!(editor.request("workspace/diagnostic", params), json!({ "items": [] }));
    let parts = editor.received("$/progress").into_iter().filter(|it| it["token"] == "parts");
    let parts: Vec<_> = parts.flat_map(|it| editor.reports(&it["value"])).collect();
    assert_eq!(parts, ["tests/tprices.nim "]);

    // Without a refresh to come, a document's pull waits for the compiler's verdict.
    editor.set_text(PRICES, "import std/os\n");
    assert_eq!(messages(&editor.pull(PRICES, &Value::Null)), ["imported and not used: 'os'"]);
    assert_eq!(editor.received("textDocument/publishDiagnostics").len(), seen);
}
