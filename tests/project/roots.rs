//! Which root owns a file.

use expect_test::expect;
use nimlangserver::config::Backend;
use nimlangserver::project::{RootKind, Workspace};
use serde_json::{Value, json};

use crate::fixture::Fixture;

#[test]
fn a_workspace_can_be_shared_between_threads() {
    let fixture = Fixture::of_project("shop");
    let (workspace, files): (&Workspace, _) = (&fixture.workspace, fixture.files());
    let path = fixture.path("tests/helpers.nim");
    std::thread::scope(|scope| {
        let ask = |_| scope.spawn(|| workspace.root_of(&files, &path));
        for thread in (0..4).map(ask).collect::<Vec<_>>() {
            assert_eq!(fixture.show(&thread.join().unwrap().file), "tests/tcart.nim");
        }
    });
}

#[test]
fn a_package_with_tests() {
    let fixture = Fixture::of_project("shop");
    expect![[r#"
        src/shop.nim [--path:src] EntryPoint: it is the package's main module
        src/till.nim [--path:src] EntryPoint: `bin` names it
        tests/tcart.nim [--path:.] Test: it is one of the package's tests
        tests/tmoney.nim [--path:.] Test: it is one of the package's tests
    "#]]
    .assert_eq(&fixture.describe_roots());
    expect![[r#"
        shop.nimble <- shop.nimble
        src/shop/cart.nim <- src/shop.nim
        src/shop/catalog.nim <- src/shop.nim
        src/shop/money.nim <- src/shop.nim
        src/shop/pricing/rules/seasonal/discount.nim <- src/shop.nim
        src/shop/receipt.nim <- src/shop.nim
        src/shop/receipt_layout.nim <- src/shop.nim
        src/shop.nim <- src/shop.nim
        src/till.nim <- src/till.nim
        tests/config.nims <- tests/config.nims
        tests/helpers.nim <- tests/tcart.nim
        tests/tcart.nim <- tests/tcart.nim
        tests/tmoney.nim <- tests/tmoney.nim
    "#]]
    .assert_eq(&fixture.owners());
    assert_eq!(fixture.root("shop.nimble").kind, RootKind::Nimble);
    assert_eq!(fixture.root("tests/config.nims").kind, RootKind::NimScript);
    assert_eq!(fixture.show(&fixture.root("tests/tcart.nim").working_directory), ".");
    let reaching =
        fixture.workspace.roots_reaching(&fixture.files(), &fixture.path("src/shop/money.nim"));
    assert_eq!(
        fixture.show_all(reaching.iter().map(|it| &it.file)),
        "src/shop.nim tests/tcart.nim"
    );
}

#[test]
fn the_graph_knows_includers_and_importers() {
    let fixture = Fixture::of_project("shop");
    let graph = fixture.workspace.graph(&fixture.files(), &fixture.root("src/till.nim"));
    let [part, receipt] =
        ["receipt_layout", "receipt"].map(|it| fixture.path(format!("src/shop/{it}.nim")));
    assert_eq!(graph.includer_of(&part), Some(&*receipt));
    assert_eq!(graph.module_of(&part), Some(&*receipt));
    assert_eq!(graph.includer_of(&receipt), None);
    assert_eq!(
        fixture.show_all(graph.importers_of(&part)),
        "src/shop/receipt.nim src/shop.nim src/till.nim"
    );
    let direct: Vec<_> = graph
        .imports_of(&receipt)
        .map(|it| (it.file.file_stem().unwrap(), it.is_include))
        .collect();
    expect![[
        r#"[("strutils", false), ("cart", false), ("money", false), ("receipt_layout", true)]"#
    ]]
    .assert_eq(&format!("{direct:?}"));
    assert!(graph.contains(&fixture.library().join("system.nim")));
    assert!(!graph.contains(&fixture.path("tests/helpers.nim")));
}

#[test]
fn a_graph_can_cover_a_file_that_its_root_does_not_reach() {
    let fixture = Fixture::new("#- a.nim\nimport c\n#- stray.nim\nimport b, c\n#- b.nim\n#- c.nim");
    let (files, root) = (fixture.files(), fixture.root("a.nim"));
    let covering = |path| fixture.workspace.graph_covering(&files, &root, &fixture.path(path));
    assert!(covering("c.nim").has_same_shape(&fixture.workspace.graph(&files, &root)));
    let graph = covering("stray.nim");
    assert!(graph.source(&fixture.path("b.nim")).is_some());
    assert_eq!(fixture.show_all(graph.importers_of(&fixture.path("c.nim"))), "a.nim stray.nim");
}

#[test]
fn a_front_end_and_a_back_end_share_modules() {
    let fixture = Fixture::of_project("fullstack");
    expect![[r#"
        src/server.nim [--path:src] EntryPoint: `bin` names it
        src/client.nim [--backend:js --define:guestbookBrowser --path:src] EntryPoint: the task `frontend` compiles it
    "#]].assert_eq(&fixture.describe_roots());
    expect![[r#"
        fullstack.nimble <- fullstack.nimble
        src/backend/storage.nim <- src/server.nim
        src/client.nim <- src/client.nim
        src/frontend/view.nim <- src/client.nim
        src/server.nim <- src/server.nim
        src/shared/entries.nim <- src/server.nim
        src/shared/platform.nim <- src/server.nim
    "#]]
    .assert_eq(&fixture.owners());
    let shared = fixture.path("src/shared/platform.nim");
    let reaching = fixture.workspace.roots_reaching(&fixture.files(), &shared);
    assert_eq!(reaching.iter().map(|it| it.backend).collect::<Vec<_>>(), [Backend::C, Backend::Js]);
}

#[test]
fn the_backend_comes_from_the_package_or_the_configuration() {
    let fixture = Fixture::new(
        "#- a/a.nimble\nbackend = \"js\"\n#- a/a.nim\n#- a/tests/t.nim\n#- b/b.nim\n#- b/b.nims\n--backend:cpp",
    );
    expect![[r#"
        a/a.nim [--backend:js --path:a] EntryPoint: it is the package's main module
        a/tests/t.nim [--backend:js --path:a] Test: it is one of the package's tests
        b/b.nim [] Standalone: it has a configuration file of its own
    "#]]
    .assert_eq(&fixture.describe_roots());
    assert_eq!(fixture.root("b/b.nim").backend, Backend::Cpp);
}

#[test]
fn a_script_that_can_only_be_javascript_is_compiled_as_such() {
    let fixture = Fixture::new(
        "#- page.nim\nimport std/dom\n#- both.nim\nwhen defined(js): import dom\n#- xml/use.nim\nimport dom\n#- xml/dom.nim",
    );
    let backends = ["page.nim", "both.nim", "xml/use.nim"].map(|file| fixture.root(file).backend);
    assert_eq!(backends, [Backend::Js, Backend::C, Backend::C]);
}

#[test]
fn a_test_task_decides_how_a_test_is_built() {
    let fixture = Fixture::new(
        r#"
#- p.nimble
task test, "":
  exec "nim js -r tests/tdom"
  for backend in ["c", "cpp"]:
    exec "nim " & backend & " -r -d:both tests/tboth.nim"
#- tests/tdom.nim
#- tests/tboth.nim
#- tests/tplain.nim
include tpart
#- tests/tpart.nim
#- tests/broken/tbad.nim
"#,
    );
    expect![[r#"
        tests/tplain.nim [--path:.] Test: it is one of the package's tests
        tests/tdom.nim [--backend:js --path:.] Test: the task `test` compiles it
        tests/tboth.nim [--define:both --path:.] Test: the task `test` compiles it
        tests/tboth.nim [--backend:cpp --define:both --path:.] Test: the task `test` compiles it
    "#]]
    .assert_eq(&fixture.describe_roots());
    assert_eq!(fixture.owner("tests/tpart.nim"), "tests/tplain.nim");
}

#[test]
fn without_a_package_the_script_that_reaches_a_file_owns_it() {
    let fixture = Fixture::new(
        r#"
#- f# 50% notes/app.nim
import shapes, ../lib/util
#- f# 50% notes/shapes.nim
include "parts/round.nim"
#- f# 50% notes/parts/round.nim
#- lib/util.nim
#- ping.nim
import pong
#- pong.nim
import ping, ball
#- ball.nim
#- tool.nim
import own
#- own.nim
#- own.nim.cfg
#- os.nim
#- selfish.nim
include selfish
import std/os
"#,
    );
    expect![[r#"
        ball.nim <- ping.nim
        f# 50% notes/app.nim <- f# 50% notes/app.nim
        f# 50% notes/parts/round.nim <- f# 50% notes/app.nim
        f# 50% notes/shapes.nim <- f# 50% notes/app.nim
        lib/util.nim <- f# 50% notes/app.nim
        os.nim <- os.nim
        own.nim <- own.nim
        ping.nim <- ping.nim
        pong.nim <- ping.nim
        selfish.nim <- selfish.nim
        tool.nim <- tool.nim
    "#]]
    .assert_eq(&fixture.owners());
    expect![[r#"
        f# 50% notes/app.nim [] Standalone: no entry point, test or nearby script reaches it
        os.nim [] Standalone: no entry point, test or nearby script reaches it
        own.nim [] Standalone: it has a configuration file of its own
        ping.nim [] Standalone: no entry point, test or nearby script reaches it
        selfish.nim [] Standalone: no entry point, test or nearby script reaches it
        tool.nim [] Standalone: no entry point, test or nearby script reaches it
    "#]]
    .assert_eq(&fixture.describe_roots());
}

#[test]
fn a_module_that_nothing_reaches_keeps_its_packages_configuration() {
    let mut fixture = Fixture::of_project("shop");
    fixture.add("#- examples/demo.nim\nimport shop\ninclude part\n#- examples/part.nim");
    fixture.open("src/drafts/unsaved.nim", "import shop/money");
    expect![[r#"
        examples/demo.nim [--path:src] Standalone: no entry point, test or nearby script reaches it
    "#]]
    .assert_eq(&fixture.describe(&fixture.root("examples/part.nim")));
    let root = fixture.root("src/drafts/unsaved.nim");
    expect![[r#"
        src/drafts/unsaved.nim [--path:src] Standalone: no entry point, test or nearby script reaches it
    "#]].assert_eq(&fixture.describe(&root));
    assert!(
        fixture
            .workspace
            .graph(&fixture.files(), &root)
            .contains(&fixture.path("src/shop/money.nim"))
    );
}

#[test]
fn a_file_finds_its_package_whatever_the_folders_are() {
    let mut fixture = Fixture::of_project("shop");
    for folders in [&[][..], &["src/shop"], &["tests", "src"], &["../elsewhere"], &[".."]] {
        fixture.reopen(folders, Value::Null);
        let deep = "src/shop/pricing/rules/seasonal/discount.nim";
        assert_eq!(fixture.owner(deep), "src/shop.nim", "{folders:?}");
    }
}

#[test]
fn a_lone_file_needs_no_folder_and_no_directory() {
    let mut fixture = Fixture::new("#- lone.nim");
    fixture.reopen(&[], Value::Null);
    assert_eq!(fixture.root("lone.nim").kind, RootKind::Standalone);
    assert_eq!(fixture.show(&fixture.root("not/there/new.nim").working_directory), ".");
    assert_eq!(fixture.describe_roots(), "");
}

#[test]
fn an_outer_package_owns_what_an_inner_one_does_not_reach() {
    let fixture = Fixture::new(
        "#- outer.nimble\nbin = @[\"inner/main\"]\n#- inner/inner.nimble\n#- inner/main.nim\nimport part\n#- inner/part.nim",
    );
    assert_eq!(fixture.root("inner/part.nim").package.as_ref().unwrap().name, "outer");
}

#[test]
fn a_dependency_belongs_to_a_root_that_reaches_it() {
    let mut fixture = Fixture::new(
        r#"
#- nim.cfg
--noNimblePath
--path:"vendor/ruler/src"
#- app.nim
import ruler, std/json
#- other.nim
import std/json
#- vendor/ruler/ruler.nimble
srcDir = "src"
#- vendor/ruler/src/ruler.nim
#- vendor/ruler/src/unused.nim
"#,
    );
    let json = fixture.library().join("pure/json.nim");
    assert_eq!(fixture.owner("vendor/ruler/src/ruler.nim"), "app.nim");
    assert_eq!(fixture.owner("vendor/ruler/src/unused.nim"), "vendor/ruler/src/unused.nim");
    assert_eq!(fixture.owner(&json), "app.nim");
    fixture.open("other.nim", "import std/json");
    assert_eq!(fixture.owner(&json), "other.nim");
    fixture.reopen(&[], Value::Null);
    assert_eq!(fixture.owner(&json), "other.nim");
}

#[test]
fn settings_say_what_cannot_be_inferred() {
    let mut fixture = Fixture::of_project("fullstack");
    fixture.add("#- web/entry.nim\n#- web/entry.nim.cfg\n-d:web\n#- web/page.nim\n#- gen/a.inim\n#- gen/a.nim\n#- run/x");
    let settings = json!({
        "projectMapping": [
            {"fileRegex": "web/", "projectFile": "missing.nim"},
            {"fileRegex": "web/", "projectFile": "web/entry.nim"},
            {"fileRegex": "(.*)\\.inim", "projectFile": "$1.nim"},
            {"fileRegex": "platform", "projectFile": "src/client.nim"},
        ],
        "workingDirectoryMapping": [{"projectFile": "web/entry.nim", "directory": "run"}],
        "roots": [{"file": "src/server.nim", "backend": "cpp", "defines": ["port=80"]}],
    });
    fixture.reopen(&[""], settings);
    expect![[r#"
        src/server.nim [--backend:cpp --define:port=80 --path:src] EntryPoint: the setting `roots` lists it
        src/client.nim [--backend:js --define:guestbookBrowser --path:src] EntryPoint: the task `frontend` compiles it
        web/entry.nim [--path:src] Mapped: the setting `projectMapping` names it
    "#]].assert_eq(&fixture.describe_roots());
    assert_eq!(fixture.owner("gen/a.inim"), "gen/a.nim");
    let mapped = fixture.root("web/page.nim");
    assert_eq!(fixture.show(&mapped.working_directory), "run");
    assert_eq!(fixture.show(mapped.config_files.last().unwrap()), "web/entry.nim.cfg");
    let (mapped, declared) =
        (fixture.root("src/shared/platform.nim"), fixture.root("src/client.nim"));
    assert_eq!((mapped.kind, mapped.id()), (RootKind::Mapped, declared.id()));
    assert_eq!(mapped.fingerprint, declared.fingerprint);
}
