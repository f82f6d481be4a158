//! Cached answers follow every change, with no watcher, and survive those that do not matter.

use std::sync::Arc;

use nimlangserver::process::Cancelled;
use nimlangserver::suggest::Compilers;

use crate::fixture::Fixture;

#[test]
fn an_edit_that_keeps_the_imports_keeps_the_root_and_the_graph() {
    let mut fixture = Fixture::of_project("shop");
    let (file, root) = ("src/shop/money.nim", fixture.root("src/shop/money.nim"));
    let before = fixture.workspace.graph(&fixture.files(), &root);
    let text = "\n\nimport std / strutils\nproc half(";
    fixture.open(file, text);
    fixture.write("src/shop/unrelated.nim", "");
    let after = fixture.workspace.graph(&fixture.files(), &root);
    assert!(Arc::ptr_eq(&root, &fixture.root(file)));
    assert!(after.has_same_shape(&before));
    let pairs = before.sources().zip(after.sources());
    let changed = pairs.filter(|(old, new)| old.revision() != new.revision());
    assert_eq!(changed.map(|(_, new)| new.as_str()).collect::<Vec<_>>(), [text]);
}

#[test]
fn the_owner_follows_imports_in_buffers_and_on_disk() {
    let mut fixture = Fixture::new("#- p.nimble\n#- p.nim\nimport mid\n#- sub/leaf.nim");
    assert_eq!(fixture.owner("sub/leaf.nim"), "sub/leaf.nim");
    fixture.write("tests/t.nim", "import ../sub/leaf");
    assert_eq!(fixture.owner("sub/leaf.nim"), "tests/t.nim");
    fixture.write("mid.nim", "import sub/leaf");
    assert_eq!(fixture.owner("sub/leaf.nim"), "p.nim");
    fixture.open("mid.nim", "");
    assert_eq!(fixture.owner("sub/leaf.nim"), "tests/t.nim");
    fixture.close_all();
    assert_eq!(fixture.owner("sub/leaf.nim"), "p.nim");
    fixture.write("sub/sub.nimble", "bin = @[\"leaf\"]");
    assert_eq!(fixture.owner("sub/leaf.nim"), "sub/leaf.nim");
    fixture.remove("sub/sub.nimble");
    assert_eq!(fixture.owner("sub/leaf.nim"), "p.nim");
}

#[test]
fn a_new_file_shadows_the_one_that_an_import_meant() {
    let fixture = Fixture::new("#- a.nim\nimport json");
    let root = fixture.root("a.nim");
    let first = || {
        let graph = fixture.workspace.graph(&fixture.files(), &root);
        graph.imports_of(&root.file).next().unwrap().file.to_owned()
    };
    assert_eq!(first(), fixture.library().join("pure/json.nim"));
    fixture.write("json.nim", "");
    assert_eq!(first(), fixture.path("json.nim"));
}

#[test]
fn an_open_library_file_counts_as_edited() {
    let mut fixture = Fixture::new("#- a.nim\nimport std/bitops");
    let [bitops, json] =
        ["bitops", "json"].map(|it| fixture.library().join(format!("pure/{it}.nim")));
    let graph =
        |fixture: &Fixture| fixture.workspace.graph(&fixture.files(), &fixture.root("a.nim"));
    assert!(!graph(&fixture).contains(&json));
    fixture.open(&bitops, "import json");
    assert!(graph(&fixture).contains(&json));
    assert_eq!(graph(&fixture).source(&bitops).unwrap().as_str(), "import json");
    fixture.close_all();
    assert!(!graph(&fixture).contains(&json));
    assert!(!graph(&fixture).source(&bitops).unwrap().is_open());
}

#[test]
fn the_fingerprint_changes_exactly_when_the_compiler_would_start_differently() {
    let mut fixture = Fixture::of_project("shop");
    let mut last = fixture.root("src/shop.nim").fingerprint;
    let manifest = |description| format!("srcDir = \"src\"\ndescription = \"{description}\"");
    for (path, text, restarts) in [
        ("src/shop.nim", "import std/os", false),
        ("tests/config.nims", "--define:a", false),
        ("src/till.nims", "--define:a", false),
        ("shop.nimble", &manifest("new"), false),
        ("nim.cfg", "-d:a", true),
        ("nim.cfg", "-d:a", false),
        ("nim.cfg", "-d:b", true),
        ("config.nims", "when fileExists(thisDir() & \"/x.nims\"): include \"x.nims\"", true),
        ("x.nims", "import y", true),
        ("y.nim", "", true),
        ("y.nim", "const a = 1", true),
        ("src/shop.nim.cfg", "", true),
        ("../home/.config/nim/nim.cfg", "", true),
        ("../home/.nimble/pkgs2/dep-1.0/dep.nim", "", true),
        ("shop.nimble", &(manifest("new") + "\nbackend = \"cpp\""), true),
    ] {
        fixture.write(path, text);
        let now = fixture.root("src/shop.nim").fingerprint;
        assert_eq!(now != last, restarts, "{path}: {text}");
        last = now;
    }
    fixture.open("nim.cfg", "-d:unsaved");
    fixture.open("shop.nimble", "srcDir = ");
    assert_eq!(fixture.root("src/shop.nim").fingerprint, last);
}

#[cfg(unix)]
#[test]
fn a_retargeted_symlink_is_followed() {
    let fixture = Fixture::new("#- a.nim\nimport lib/x\n#- ../v1/x.nim\n#- ../v2/x.nim");
    for version in ["../v1", "../v2"] {
        fixture.link("lib", version);
        let graph = fixture.workspace.graph(&fixture.files(), &fixture.root("a.nim"));
        assert!(graph.contains(&fixture.path(format!("{version}/x.nim"))), "{version}");
    }
}

#[test]
fn an_earlier_view_does_not_end_the_compiler_of_a_later_configuration() {
    let fixture = Fixture::new("#- main.nim");
    let (earlier, earlier_root) = (fixture.files(), fixture.root("main.nim"));
    fixture.write("nim.cfg", "-d:later");
    let (later, later_root) = (fixture.files(), fixture.root("main.nim"));
    let compilers = Compilers::new(|| {});
    compilers.warm(&later, &fixture.workspace, later_root.clone()).unwrap();
    let late = compilers.warm(&earlier, &fixture.workspace, earlier_root);
    assert!(late.unwrap_err().is::<Cancelled>());
    assert_eq!(compilers.statuses()[0].root.fingerprint, later_root.fingerprint);
}
