//! The walk of the workspace folders.

use std::sync::Arc;

use expect_test::expect;
use nimlangserver::project::ScanLimit;
use serde_json::{Value, json};

use crate::fixture::Fixture;

#[test]
fn the_walk_leaves_out_what_is_not_the_projects_own() {
    let mut fixture = Fixture::new(
        r#"
#- .gitignore
build/
*_gen.nim
#- .git/info/exclude
/private.nim
#- p.nimble
bin = @["p", "old/tool", "absent"]
#- p.nim
#- private.nim
#- build/a.nim
#- src/a_gen.nim
#- src/kept/.ignore
!b_gen.nim
#- src/kept/b_gen.nim
#- old/tool.nim
#- tests/t.nim
#- tests/config.nims
#- nimbledeps/pkgs2/d-1.0/d.nim
#- nimcache/a.nim
#- .hidden/a.nim
#- target/CACHEDIR.TAG
#- target/a.nim
#- deps/d/d.nimble
#- deps/ours.nim
#- plugins/q/q.nimble
#- plugins/q/q.nim
"#,
    );
    fixture.reopen(&["", "plugins"], json!({"exclude": ["old/"]}));
    let layout = fixture.workspace.scan(&fixture.files());
    expect!["deps/ours.nim p.nim p.nimble plugins/q/q.nim plugins/q/q.nimble src/kept/b_gen.nim tests/config.nims tests/t.nim"].assert_eq(&fixture.show_all(&layout.sources));
    expect![". deps plugins src tests plugins/q src/kept"]
        .assert_eq(&fixture.show_all(&layout.directories));
    assert_eq!(
        fixture.show_all(layout.packages.iter().map(|it| &it.file)),
        "p.nimble plugins/q/q.nimble"
    );
    assert_eq!(fixture.show_all(&layout.entry_points), "p.nim plugins/q/q.nim");
    assert_eq!(fixture.show_all(&layout.tests), "tests/t.nim");
}

#[test]
fn a_scan_sees_changes_and_the_layout_is_the_last_scan() {
    let fixture = Fixture::new("#- a.nim");
    let first = fixture.workspace.layout(&fixture.files());
    fixture.write("a.nim", "import os");
    fixture.write("notes.txt", "");
    assert!(Arc::ptr_eq(&first, &fixture.workspace.scan(&fixture.files())));
    fixture.write("new/b.nim", "");
    assert!(Arc::ptr_eq(&first, &fixture.workspace.layout(&fixture.files())));
    assert_eq!(
        fixture.show_all(&fixture.workspace.scan(&fixture.files()).sources),
        "a.nim new/b.nim"
    );
    fixture.write(".gitignore", "a.nim\r\n");
    assert_eq!(fixture.show_all(&fixture.workspace.scan(&fixture.files()).sources), "new/b.nim");
}

#[test]
fn a_folder_inside_a_package_has_its_share_of_the_roots() {
    let mut fixture = Fixture::of_project("shop");
    fixture.reopen(&["tests"], Value::Null);
    expect![[r#"
        tests/tcart.nim [--path:.] Test: it is one of the package's tests
        tests/tmoney.nim [--path:.] Test: it is one of the package's tests
    "#]]
    .assert_eq(&fixture.describe_roots());
}

#[cfg(unix)]
#[test]
fn symlinks_are_followed_once() {
    let mut fixture = Fixture::new("#- sub/a.nim\n#- ../shared/b.nim");
    for (link, target) in [
        ("../alias", ""),
        ("sub/loop", ""),
        ("up", ".."),
        ("again", "sub"),
        ("shared", "../shared"),
        ("../shared/loop", "../shared"),
        ("dangling.nim", "nowhere.nim"),
    ] {
        fixture.link(link, target);
    }
    fixture.reopen(&["../alias"], Value::Null);
    assert_eq!(
        fixture.show_all(&fixture.workspace.scan(&fixture.files()).sources),
        "../shared/b.nim sub/a.nim"
    );
}

#[test]
fn a_home_directory_is_searched_only_near_the_top() {
    let mut fixture = Fixture::new(
        "#- ../home/a.nim\n#- ../home/z/z/p/p.nimble\n#- ../home/z/z/p/p.nim\nimport m\n#- ../home/z/z/p/m.nim",
    );
    for number in 0..2000 {
        std::fs::create_dir(fixture.path(format!("../home/{number}"))).unwrap();
    }
    fixture.reopen(&["../home"], Value::Null);
    let layout = fixture.workspace.scan(&fixture.files());
    assert_eq!(fixture.show_all(&layout.sources), "../home/a.nim");
    expect!["../home is over the limit of 2000 directories: open a smaller folder, or list what to leave out in the setting `exclude`"].assert_eq(&fixture.show(layout.limit.as_ref().map(ScanLimit::to_string).unwrap()));
    assert_eq!(fixture.owner("../home/z/z/p/m.nim"), "../home/z/z/p/p.nim");
}

#[test]
fn a_request_about_one_file_does_not_read_a_large_folder_of_scripts() {
    let fixture = Fixture::new("#- z/far.nim\nimport std/json");
    let json = fixture.library().join("pure/json.nim");
    assert_eq!(fixture.owner(&json), "z/far.nim");
    (0..400).for_each(|number| fixture.write(&format!("many/m{number}.nim"), ""));
    assert_eq!(fixture.root(&json).file, json);
    assert_eq!(fixture.workspace.roots(&fixture.files()).len(), 401);
}
