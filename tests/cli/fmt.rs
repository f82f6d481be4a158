//! `nimlangserver fmt`.

use expect_test::expect;

use crate::support::Project;
use crate::{finish, json, run};

#[test]
fn check_shows_the_difference_and_fmt_makes_only_that() {
    let project =
        Project::new("#- nimlangserver.json\n{\"formatter\": \"nimpretty\"}\n#- good.nim\necho 1");
    project.write("bad.nim", "\u{feff}let  a = 1\r\necho a\r\n");
    let checked = run(&project, &["fmt", "--check"]);
    assert_eq!((checked.code, &*checked.stderr), (1, "nimpretty would change 1 of 2 files\n"));
    expect![[r#"
        --- bad.nim
        +++ bad.nim
        @@ -1,2 +1,2 @@
        -let  a = 1
        +let a = 1
         echo a
    "#]]
    .assert_eq(&checked.stdout.replace(['\r', '\u{feff}'], ""));
    assert_eq!(json(&project, &["fmt"])["changed"][0]["path"], "bad.nim");
    assert_eq!(project.read("bad.nim"), "\u{feff}let a = 1\r\necho a\r\n");
    assert_eq!(run(&project, &["fmt", "--check"]).code, 0);

    let latin_1 = b"echo  \"\xe9\"\n";
    std::fs::write(project.path("latin.nim"), latin_1).unwrap();
    project.write("broken.nim", "let  a = (1\nproc\n");
    project.write("good.nim", "echo  1\n");
    let failed = run(&project, &["fmt"]);
    assert_eq!((failed.code, &*failed.stdout), (2, "good.nim\n"));
    assert!(
        failed.stderr.contains("broken.nim(2, 5)") && failed.stderr.contains("not UTF-8"),
        "{}",
        failed.stderr
    );
    assert_eq!(std::fs::read(project.path("latin.nim")).unwrap(), latin_1);
    assert_eq!(project.read("broken.nim"), "let  a = (1\nproc\n");
}

#[cfg(unix)]
#[test]
fn check_takes_nph_only_where_the_project_names_it() {
    let project = Project::new("#- main.nim\necho 1\n#- generated/table.nim\necho 2");
    let path = project.program("nph", r##"echo "# nph" >> "$1""##);
    let fmt = |arguments: &[&str]| finish(project.command().env("PATH", &path).args(arguments));
    assert_eq!(fmt(&["fmt", "--check"]).stderr, "nimpretty would change 0 of 2 files\n");
    assert!(fmt(&["fmt", "main.nim"]).stderr.contains("add a .nph.toml"));
    assert_eq!(project.read("main.nim"), "echo 1\n# nph\n");

    project.write(".nph.toml", "exclude = [\"generated/\"]\n");
    assert_eq!(fmt(&["fmt", "--check"]).stderr, "nph would change 1 of 1 file\n");
    project.write(".nph.toml", "exclude = 3\n");
    assert!(fmt(&["fmt", "--check"]).stderr.contains("cannot use"));
}
