//! Which root a file gets, and how settings and configuration files take effect.

use serde_json::{Value, json};

use crate::editor::{Editor, Setup};
use crate::support::{Project, descendants, is_nim_1};

const MAIN: &str = "main.nim";
const NONE: [&str; 0] = [];

#[test]
fn a_package_needs_no_configuration() {
    let project = Project::sample("shop");
    let (layout, leaf) =
        ("src/shop/receipt_layout.nim", "src/shop/pricing/rules/seasonal/discount.nim");
    let files = [layout, leaf, "tests/helpers.nim", "tests/tcart.nim"];
    let mut editor = Editor::start(&project, &files);
    assert_eq!(editor.hover(layout, "let $0figure"), "let figure: string");
    editor.replace(layout, "= $amount", "= $amount & $width\n  let wide = width * 2 > 0");
    assert_eq!(editor.hover(layout, "let $0wide"), "let wide: bool");
    assert_eq!(
        editor.places("references", leaf, "func $0seasonal")[1],
        "src/shop.nim:11 seasonalDiscount"
    );
    assert_eq!(
        editor.definition("tests/helpers.nim", "catalog.$0find"),
        "src/shop/catalog.nim:22 find"
    );
    assert_eq!(editor.definition("tests/tcart.nim", ".$0checkout"), "src/shop.nim:8 checkout");
    files.iter().for_each(|file| editor.assert_never_had_errors(file));
    assert_eq!(editor.messages(), NONE);
}

#[test]
fn a_shared_module_is_checked_under_both_backends() {
    let project = Project::sample("fullstack");
    let (view, platform) = ("src/frontend/view.nim", "src/shared/platform.nim");
    let mut editor = Editor::start(&project, &["src/client.nim", view, "src/server.nim", platform]);
    assert_eq!(editor.definition(view, "entry.$0summary"), "src/shared/entries.nim:13 summary");
    assert_eq!(
        editor.definition("src/server.nim", "$0platformName"),
        "src/shared/platform.nim:6 platformName"
    );
    // The nimsuggest of 1.6 knows no other backend than C.
    if !is_nim_1() {
        assert_eq!(
            editor.definition("src/client.nim", "$0platformName"),
            "src/shared/platform.nim:4 platformName"
        );
    }
    ["src/client.nim", view, "src/server.nim"]
        .iter()
        .for_each(|file| editor.assert_never_had_errors(file));
    editor.replace(platform, "\"the browser\"", "browser");
    editor.save(platform);
    assert_eq!(editor.errors(platform), ["4: undeclared identifier: 'browser'"]);
}

#[test]
fn an_edit_far_below_is_seen_through_every_path_of_imports() {
    let project = Project::new(
        r#"
#- deep.nim
type Size* = distinct int
proc size*(): Size = Size(1)
#- mid.nim
import deep
type Box* = object
  size*: Size
proc box*(): Box = Box(size: size())
proc raw*(): auto = 1
#- left.nim
import mid
proc fromLeft*(): Box = box()
proc rawLeft*(): auto = raw()
#- right.nim
import mid
proc take*(b: Box): Box = b
#- main.nim
import left, right
let taken = take(fromLeft())
let number = rawLeft()
"#,
    );
    let mut editor = Editor::start(&project, &[MAIN, "deep.nim", "mid.nim"]);
    for (literal, name) in [("'a'", "char"), ("true", "bool")] {
        assert_eq!(editor.definition("deep.nim", "= $0Size(1)"), "deep.nim:1 Size");
        editor.replace("deep.nim", "proc size", "let unused = 1\nproc size");
        assert_eq!(editor.hover("deep.nim", "let $0unused"), "let unused: int");
        editor.replace("deep.nim", "let unused = 1\n", "");
        editor.replace("mid.nim", "auto = ", &format!("auto = {literal} # "));
        assert_eq!(editor.hover(MAIN, "let $0taken"), "let taken: Box");
        assert_eq!(editor.hover(MAIN, "let $0number"), format!("let number: {name}"));
    }
}

#[test]
fn a_lone_file_works_with_no_root_and_no_settings() {
    let project = Project::new("let value = 1\necho valeu\n");
    let mut setup = Setup::new(&project);
    setup.initialize =
        json!({ "rootUri": null, "workspaceFolders": null, "capabilities": {}, "unknown": 1 });
    let mut editor = setup.start();
    editor.open(MAIN);
    assert_eq!(editor.hover(MAIN, "let $0value"), "let value: int");
    assert_eq!(editor.errors(MAIN), ["2: undeclared identifier: 'valeu'"]);
}

#[test]
fn files_that_were_never_saved_work() {
    let project = Project::sample("shop");
    let (fresh, untitled) = ("tests/tfresh.nim", "untitled:Untitled-1");
    let mut editor = Editor::start(&project, &[]);
    editor.open_with(
        fresh,
        "import ../src/shop/money, helpers\nlet price = cents(1)\necho price, cartOf()\n",
    );
    editor.open_with(untitled, "import std/strutils\nlet words = \"a b\".split\necho word\n");
    assert_eq!(editor.hover(fresh, "echo $0price"), "let price: Money");
    editor.assert_never_had_errors(fresh);
    editor.replace(fresh, "echo price,", "echo price.,");
    assert!(editor.completions(fresh, "price.$0").contains(&"percent".to_owned()));
    assert_eq!(editor.hover(untitled, "let $0words"), "let words: seq[string]");
    assert_eq!(editor.errors(untitled), ["3: undeclared identifier: 'word'"]);
    assert!(!project.path(fresh).exists());

    editor.replace(fresh, "price.,", "price.cents,");
    editor.save(fresh);
    assert_eq!(editor.definition(fresh, "price.$0cents"), "src/shop/money.nim:8 cents");
    assert_eq!(editor.hover(fresh, "echo $0price"), "let price: Money");
}

#[test]
fn scripts_and_nimble_files_are_understood_but_not_run() {
    let project = Project::new(
        r#"
#- tool.nimble
import std/os
version = "1.0.0"
namedBin["main"] = "tool"
entryPoints = @["main.nim"]
requires "nim >= 1.6"
taskRequires "test", "unittest2"
mkDir "ran"
task docs, "Builds the docs":
  let folder = getPkgDir() / "docs".toUpperAscii
  exec "nim doc -o:" & folder
before install:
  return fileExists("LICENSE")
after build:
  docsTask()
#- build.nims
mkDir "ran"
--define:release
task clean, "Cleans":
  let stale = listFiles(thisDir())
  for file in stale: rmFile file
#- main.nim
"#,
    );
    let (nimble, script) = ("tool.nimble", "build.nims");
    let mut editor = Editor::start(&project, &[nimble, script]);
    assert_eq!(editor.hover(nimble, "let $0folder"), "let folder: string");
    assert_eq!(editor.hover(nimble, "$0getPkgDir"), "proc getPkgDir*(): string");
    assert_eq!(editor.hover(script, "let $0stale"), "let stale: seq[string]");
    assert!(editor.hover(script, "$0rmFile").starts_with("proc rmFile*(file: string)"));
    [nimble, script].iter().for_each(|file| editor.assert_never_had_errors(file));
    editor.replace(nimble, "\"1.0.0\"", "1");
    editor.replace(nimble, "requires \"", "srcD\nrequires \"");
    assert_eq!(editor.completions(nimble, "srcD$0")[0], "srcDir");
    assert_eq!(editor.errors(nimble).len(), 2);
    assert!(!project.path("ran").exists());
}

#[test]
fn configuration_files_take_effect_when_saved_and_a_broken_one_is_named() {
    let project = Project::new(
        "#- config.nims\necho \"!EOF!\"\nswitch(\"define\", missing)\n#- main.nim\nlet value = when defined(wide): 'a' else: 1",
    );
    let mut editor = Editor::start(&project, &[MAIN, "config.nims"]);
    assert!(editor.hover(MAIN, "let $0value").starts_with("let value ="));
    assert_eq!(editor.errors("config.nims"), ["2: undeclared identifier: 'missing'"]);
    let [message] = &editor.messages()[..] else { panic!("{:?}", editor.messages()) };
    // The nimsuggest of 1.6 exits without a word.
    assert!(message.contains(if is_nim_1() { "stopped" } else { "config.nims" }), "{message}");
    for (old, new, name) in [("missing", "\"narrow\"", "int"), ("narrow", "wide", "char")] {
        editor.replace("config.nims", old, new);
        editor.save("config.nims");
        assert_eq!(editor.hover(MAIN, "let $0value"), format!("let value: {name}"));
    }
    assert_eq!(editor.errors("config.nims"), NONE);
}

const MAPPED: &str = r#"
#- web/entry.nim.cfg
-d:web
#- web/entry.nim
import ../parts/part
#- parts/part.nim
when not defined(web): {.error: "wrong root".}
let value = when defined(web): 'w' else: 1
echo value
#- parts/all.nim
import part
"#;

fn mapping() -> Value {
    json!({ "projectMapping": [{ "projectFile": "web/entry.nim", "fileRegex": "parts/" }] })
}

#[test]
fn nothing_is_compiled_before_the_first_settings() {
    let (project, part) = (Project::new(MAPPED), "parts/part.nim");
    let mut editor = Setup { settings: None, ..Setup::new(&project) }.start();
    editor.open(part);
    let hover = editor.send("textDocument/hover", editor.at(part, "let $0value"));
    let question = editor.wait_for(0, |message| message["method"] == "workspace/configuration");
    assert_eq!(question["params"], json!({ "items": [{ "section": "nim" }] }));
    editor.wire.send(json!({ "id": question["id"], "result": [mapping()] }));
    assert!(editor.reply(&hover).to_string().contains("let value: char"));
    editor.assert_never_had_errors(part);
}

#[test]
fn settings_apply_live_and_a_bad_one_is_named_once() {
    let (project, part) = (Project::new(MAPPED), "parts/part.nim");
    let mut editor =
        Setup::new(&project).capability("workspace.configuration", json!(false)).start();
    editor.open(part);
    assert_eq!(editor.errors(part), ["1: wrong root"]);
    let mut settings = mapping();
    settings["timeout"] = json!("soon");
    for _ in 0..2 {
        editor
            .notify("workspace/didChangeConfiguration", json!({ "settings": { "nim": settings } }));
        assert_eq!(editor.hover(part, "let $0value"), "let value: char");
    }
    assert_eq!(editor.errors(part), NONE);
    let [message] = &editor.messages()[..] else { panic!("{:?}", editor.messages()) };
    assert!(message.contains("timeout") && message.contains("soon"), "{message}");

    editor.notify("workspace/didChangeConfiguration", json!({ "settings": {} }));
    assert_eq!(editor.hover(part, "let $0value"), "let value: int");
    project.write("nimlangserver.json", &mapping().to_string());
    assert_eq!(editor.hover(part, "let $0value"), "let value: char");
}

#[test]
fn several_folders_share_the_limit_on_compilers() {
    let project = Project::new(
        "#- one/main.nim\nlet value = 1\n#- two/main.nim\nlet value = 'a'\n#- two/nimlangserver.json\n{}",
    );
    let mut setup = Setup::new(&project).settings(json!({ "maxNimsuggestProcesses": 1 }));
    let folder = |name: &str| json!({ "uri": lsp_types::Url::from_file_path(project.path(name)).unwrap(), "name": name });
    setup.initialize["workspaceFolders"] = json!([folder("one")]);
    let mut editor = setup.start();
    let event = json!({ "added": [folder("two")], "removed": [] });
    editor.notify("workspace/didChangeWorkspaceFolders", json!({ "event": event }));
    for (file, name) in [("one/main.nim", "int"), ("two/main.nim", "char"), ("one/main.nim", "int")]
    {
        editor.open_with(file, &(editor.text(file) + "\n"));
        assert_eq!(editor.hover(file, "let $0value"), format!("let value: {name}"));
        assert_eq!(
            descendants(editor.pid()).iter().filter(|child| child.1 == "nimsuggest").count(),
            1
        );
    }
}

#[cfg(unix)]
#[test]
fn vendored_dependencies_work_and_nimble_is_never_started() {
    let project = Project::new(
        r#"
#- app.nimble
bin = @["app"]
#- nim.cfg
--noNimblePath
--path:"vendor/ruler/src"
#- vendor/ruler/src/ruler.nim
proc measure*(x: int): int = x
proc measure*(x: char): int = 1
#- app.nim
import ruler
echo measure('a')
"#,
    );
    let path =
        project.program("nimble", &format!("touch '{}'; sleep 600", project.path("ran").display()));
    let mut editor = Setup::new(&project).path(path).start();
    editor.open("app.nim");
    assert_eq!(editor.definition("app.nim", "$0measure"), "vendor/ruler/src/ruler.nim:2 measure");
    editor.assert_never_had_errors("app.nim");
    assert_eq!((editor.messages(), project.path("ran").exists()), (vec![], false));
}

#[cfg(unix)]
#[test]
fn a_confined_nimsuggest_can_write_its_log() {
    let project = Project::new("let count = [1][0]\n");
    std::fs::create_dir_all(project.beside("home")).unwrap();
    let mut editor = Setup::new(&project).settings(json!({ "logNimsuggest": true })).start();
    editor.open("main.nim");
    assert_eq!(editor.hover("main.nim", "let $0count"), "let count: int");
    assert!(project.read("../home/nimsuggest.log").contains("main.nim"));
}
