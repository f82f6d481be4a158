//! `nimlangserver check`.

use serde_json::{Value, json};

use crate::support::Project;
use crate::{finish, json, run};

#[test]
fn clean_is_0_and_an_error_in_any_root_is_1_and_shown_once() {
    let project = Project::sample("shop");
    let clean = run(&project, &["check"]);
    assert_eq!((clean.code, &*clean.stdout), (0, ""), "{}", clean.stderr);
    assert!(clean.stderr.contains("4 roots"), "{}", clean.stderr);

    project.replace("src/shop/money.nim", "cents(price.cents * count)", "return \"free\"");
    project.replace("tests/helpers.nim", "let catalog =", "let unused: int = 'x'\n  let catalog =");
    let broken = run(&project, &["check"]);
    assert_eq!(broken.code, 1);
    for place in ["src/shop/money.nim:21:10", "tests/helpers.nim:7:21"] {
        assert_eq!(broken.stdout.matches(place).count(), 1, "{}", broken.stdout);
    }
}

#[test]
fn a_path_is_checked_under_the_roots_that_reach_it() {
    let project = Project::sample("fullstack");
    project.replace("src/shared/platform.nim", "\"the browser\"", "browser");
    let shared = run(&project, &["check", "src/shared/platform.nim"]);
    assert_eq!(shared.code, 1);
    assert!(shared.stdout.contains("undeclared identifier: 'browser'"), "{}", shared.stdout);
    assert_eq!(run(&project, &["check", "src/server.nim"]).code, 0);
}

const FLAWED: &str = r#"
#- a, 50%.nimble
bin = @["app"]
#- app.nim
import std/os, vendored
let n: int = "é<1>" & "\n"
{.warning: "two\nlines, 100%".}
#- nim.cfg
--path:"nimbledeps/vendored"
#- nimbledeps/vendored/vendored.nim
{.used.}
{.warning: "not the user's".}
"#;

#[test]
fn every_format_holds_the_same_findings() {
    let project = Project::named("a, 50%", FLAWED);
    let command = |format| {
        let mut command = project.command();
        command.env("GITHUB_WORKSPACE", project.beside("")).args(["check", "--format", format]);
        command
    };
    let check = |format| {
        let ran = finish(&mut command(format));
        assert_eq!(ran.code, 1);
        assert_eq!(ran.stderr, "1 error, 2 warnings, 1 hint in 1 root\n");
        ran.stdout
    };
    let human = check("human");
    let excerpt = " --> app.nim:2:14\n  |\n2 | let n: int = \"é<1>\" & \"/n\"\n  |              ^^^^^^^^^^^^^\n";
    assert!(human.contains(excerpt) && !human.contains('\u{1b}'), "{human}");

    let found = json(&project, &["check"]);
    assert_eq!(found["roots"], json!([{ "path": "app.nim", "backend": "c" }]));
    let brief =
        |it: &Value| json!([it["severity"], it["code"], it["line"], it["column"], it["endColumn"]]);
    assert_eq!(brief(&found["diagnostics"][2]), json!(["error", null, 2, 14, 27]));

    let github = check("github");
    let warning = "::warning file=a%2C 50%25/app.nim,line=3,col=3,endLine=3,endColumn=30,title=User::two%0Alines, 100%25\n";
    assert!(github.ends_with(warning) && github.lines().count() == 4, "{github}");

    let sarif: Value = serde_json::from_slice(&command("sarif").output().unwrap().stdout).unwrap();
    let error = &sarif["runs"][0]["results"][2];
    assert_eq!(error["level"], "error");
    assert_eq!(
        error["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": { "uri": "a%2C%2050%25/app.nim" },
            "region": { "startLine": 2, "startColumn": 14, "endLine": 2, "endColumn": 27 },
        })
    );

    let junit = check("junit");
    assert!(
        junit.contains(r#"<testsuite name="nim check" tests="1" failures="1" errors="0""#),
        "{junit}"
    );
    assert!(junit.contains("é&lt;1&gt;&quot; &amp;"), "{junit}");
}

#[test]
fn warnings_fail_only_on_request_and_commands_run_only_with_trust() {
    let project = Project::new("import std/os\nlet unused = 1\n");
    assert_eq!(run(&project, &["check"]).code, 0);
    assert_eq!(run(&project, &["check", "--deny-warnings"]).code, 1);

    project.write(
        "main.nim",
        "const word = staticExec(\"echo hi\")\nstatic: doAssert word == \"hi\"\nlet unused = 1\n",
    );
    let skipped = run(&project, &["check"]);
    assert!(skipped.code == 1 && skipped.stdout.contains("is not run"), "{}", skipped.stdout);
    let trusted = run(&project, &["check", "--trust", "--deny-warnings"]);
    assert_eq!((trusted.code, &*trusted.stderr), (0, "0 errors, 0 warnings, 1 hint in 1 root\n"));
    assert_eq!(project.root.read_dir().unwrap().count(), 1);
}

/// In one compile with `ta.nim`, `tb.nim` would reuse its instance of `shown` and pass.
#[test]
fn roots_do_not_share_what_they_have_in_scope() {
    let project = Project::new(
        r#"
#- app.nimble
#- tests/lib.nim
type Id* = distinct int
proc shown*[T](it: T): string =
  mixin label
  label(it)
#- tests/ta.nim
import lib
proc label(it: Id): string = "id"
echo shown(Id(1))
#- tests/tb.nim
import lib
echo shown(Id(2))
"#,
    );
    let ran = run(&project, &["check"]);
    assert!(ran.code == 1 && ran.stdout.contains("tests/tb.nim:2"), "{}", ran.stdout);
}

#[test]
fn a_named_file_that_no_root_compiles_is_not_called_clean_in_silence() {
    let project =
        Project::new("#- main.nim\nwhen false: import part\n#- part.nim\nlet n: int = 'x'");
    let ran = run(&project, &["check", "part.nim"]);
    assert!(ran.stderr.contains("part.nim was not checked"), "{}", ran.stderr);
}

mod without_nim {
    use super::*;

    #[test]
    fn what_cannot_run_is_2_with_the_cause() {
        let project = Project::new("");
        for (arguments, cause) in [
            (&["check"][..], "no Nim module"),
            (&["check", "gone.nim"], "gone.nim"),
            (&["check", "--nope"], "--nope"),
        ] {
            let ran = run(&project, arguments);
            assert_eq!(ran.code, 2);
            assert!(ran.stderr.contains(cause), "{}", ran.stderr);
        }
        project.write("main.nim", "echo 1\n");
        let without_nim =
            finish(project.command().arg("check").env("PATH", "").env_remove("CHOOSENIM_DIR"));
        assert_eq!(without_nim.code, 2);
        assert!(without_nim.stderr.contains("Nim"), "{}", without_nim.stderr);
        assert_eq!(project.beside("temp").read_dir().unwrap().count(), 0);
    }

    /// The compiler is a stand-in: only the choice of roots matters here.
    #[cfg(unix)]
    #[test]
    fn changes_and_shards_choose_the_roots() {
        let project = Project::sample("shop");
        project.write("tests/tdata.nim", "const data = staticRead(\"data.txt\")\n");
        let path = project.program("nim", "exit 0");
        let git = |arguments: &str| {
            let mut git = std::process::Command::new("git");
            git.args([
                "-c",
                "user.name=T",
                "-c",
                "user.email=t@example.com",
                "-c",
                "commit.gpgsign=false",
            ]);
            assert_eq!(finish(git.args(arguments.split(' ')).current_dir(&project.root)).code, 0);
        };
        let check = |arguments: &[&str]| {
            finish(
                project
                    .command()
                    .env("PATH", &path)
                    .args(["check", "--format", "json"])
                    .args(arguments),
            )
        };
        let roots = |arguments: &[&str]| {
            let ran = check(arguments);
            assert_eq!(ran.code, 0, "{}", ran.stderr);
            let found: Value = serde_json::from_str(&ran.stdout).unwrap();
            let name = |root: &Value| {
                root["path"].as_str().unwrap().rsplit('/').next().unwrap().replace(".nim", "")
            };
            found["roots"].as_array().unwrap().iter().map(name).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(roots(&["--shard", "1/2"]), "shop tcart tmoney");
        assert_eq!(roots(&["--shard", "2/2"]), "till tdata");
        assert_eq!(check(&["--shard", "3/2"]).code, 2);

        git("init -q");
        git("add .");
        git("commit -qm start");
        assert_eq!(roots(&["--changed-since", "HEAD"]), "");
        for (file, is_deleted, expected) in [
            ("tests/tmoney.nim", false, "tmoney"),
            ("tests/tnew.nim", false, "tnew"),
            ("tests/helpers.nim", true, "tcart"),
            ("tests/data.txt", false, "tdata"),
            ("tests/config.nims", false, "tcart tdata tmoney"),
            ("src/shop/cart.nim", false, "shop till tcart"),
            ("shop.nimble", false, "shop till tcart tdata tmoney"),
        ] {
            let text = std::fs::read_to_string(project.path(file)).unwrap_or_default();
            project.write(file, &(text + "# changed\n"));
            if is_deleted {
                std::fs::remove_file(project.path(file)).unwrap();
            }
            assert_eq!(roots(&["--changed-since", "HEAD"]), expected, "{file}");
            git("stash -qu");
        }
        let unknown = check(&["--changed-since", "nowhere"]);
        assert!(unknown.code == 2 && unknown.stderr.contains("nowhere"), "{}", unknown.stderr);
    }
}
