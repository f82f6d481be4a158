//! `nimlangserver hover`, `definition`, `references`, `symbols`, `outline` and the help.

use expect_test::expect;
use serde_json::json;

use crate::support::Project;
use crate::{finish, json, run};

#[test]
fn lookups_print_places_that_can_be_passed_back() {
    let project = Project::sample("shop");
    assert_eq!(run(&project, &["hover", "src/till.nim:10:7"]).stdout, "let due: Money\n");
    expect![[r#"
        src/shop/cart.nim:16:6: proc add*(cart: var Cart, product: Product, quantity = 1) =
    "#]]
    .assert_eq(&run(&project, &["definition", "src/till.nim:8:10"]).stdout);
    expect![[r#"
        src/shop/cart.nim:16:6: proc add*(cart: var Cart, product: Product, quantity = 1) =
        src/till.nim:8:10: basket.add(catalog.find("tea"), 2)
        src/till.nim:9:10: basket.add(catalog.find("mug"))
        tests/helpers.nim:9:12: result.add catalog.find(name)
    "#]]
    .assert_eq(&run(&project, &["references", "src/shop/cart.nim:16:6"]).stdout);
}

#[test]
fn columns_count_characters_and_a_file_name_may_hold_colons() {
    let project = Project::named("a:1 b", "let s = \"😀é\"; let n = s.len\r\n");
    let position = format!("{}:1:19", project.path("main.nim").display());
    assert_eq!(
        finish(project.command().current_dir("/").args(["hover", &position])).stdout,
        "let n: int\n"
    );
}

#[test]
fn rename_prints_a_diff_and_writes_only_on_request() {
    let project = Project::new("#- main.nim\nimport lamp\necho \"é\", dim()\n");
    project.write("lamp.nim", "\u{feff}proc dim*(): int = 1 # dim\r\nlet glow* = 2");
    let shown = run(&project, &["rename", "main.nim:2:11", "fade"]);
    assert!(shown.stdout.contains("-echo \"é\", dim()\n+echo \"é\", fade()\n"), "{}", shown.stdout);
    assert!(shown.code == 0 && project.read("main.nim").contains("dim()"));

    let refused = run(&project, &["rename", "main.nim:2:11", "glow", "--write"]);
    assert_eq!((refused.code, &*refused.stdout), (1, ""));
    assert!(refused.stderr.contains("already declared there\nlamp.nim:2:5"), "{}", refused.stderr);

    let written = json(&project, &["rename", "lamp.nim:1:6", "fade", "--write"]);
    assert_eq!(written["edits"][1]["location"]["column"], 11);
    assert_eq!(project.read("lamp.nim"), "\u{feff}proc fade*(): int = 1 # dim\r\nlet glow* = 2");
    assert_eq!(project.read("main.nim"), "import lamp\necho \"é\", fade()\n");
}

mod without_nim {
    use super::*;

    #[test]
    fn nothing_there_is_1_and_a_bad_position_or_a_guess_is_2() {
        let project =
            Project::new("proc f(x: int) = discard\nproc f(x: char) = discard\nf(low(char))\n");
        assert_eq!(run(&project, &["definition", "main.nim:1:2"]).code, 1);
        for (position, cause) in [
            ("main.nim", "FILE:LINE:COL"),
            ("main.nim:9:1", "only 4 lines"),
            ("main.nim:3:99", "only 12"),
            ("x.nim:1:1", "x.nim"),
        ] {
            let ran = run(&project, &["hover", position]);
            assert_eq!(ran.code, 2);
            assert!(ran.stderr.contains(cause), "{}", ran.stderr);
        }
        let guess = finish(
            project
                .command()
                .args(["definition", "main.nim:3:1"])
                .env("PATH", "")
                .env_remove("CHOOSENIM_DIR"),
        );
        assert_eq!((guess.code, guess.stdout.lines().count()), (2, 2));
        assert!(guess.stderr.contains("syntax alone"), "{}", guess.stderr);
    }

    #[test]
    fn symbols_and_outlines_need_no_compiler_run() {
        let project = Project::new(
            "type Lamp* = object\n  watts: int\nproc dim*(lamp: var Lamp,\n  by = 1) = discard\n",
        );
        expect![[r#"
        main.nim:1:6: type Lamp* = object
        main.nim:2:3:   watts: int
        main.nim:3:6: proc dim*(lamp: var Lamp, by = 1)
    "#]]
        .assert_eq(&run(&project, &["outline", "main.nim"]).stdout);
        assert_eq!(run(&project, &["symbols", "Lamp.watts"]).stdout, "main.nim:2:3: watts: int\n");
        assert_eq!(run(&project, &["symbols", "qqqzzzqqq"]).code, 1);
        assert_eq!(run(&project, &["outline", "gone.nim"]).code, 2);
    }

    #[test]
    fn every_command_has_json_and_an_example() {
        let project = Project::new("proc dim*(by: int) = discard ## Softly.\n");
        let span =
            json!({ "path": "main.nim", "line": 1, "column": 6, "endLine": 1, "endColumn": 9 });
        for command in ["definition", "references"] {
            assert_eq!(
                json(&project, &[command, "main.nim:1:6"]),
                json!({ "results": [span], "partial": null })
            );
        }
        assert_eq!(
            json(&project, &["hover", "main.nim:1:6"])["results"][0]["documentation"],
            "Softly."
        );
        assert_eq!(json(&project, &["symbols", "dim"])[0]["kind"], "proc");
        assert_eq!(json(&project, &["outline", "main.nim"])[0]["name"], "dim");
        let script = json(&project, &["completions", "bash"])["text"].take();
        assert!(script.as_str().unwrap().contains("--changed-since"));
        let refused = run(&project, &["outline", "main.nim", "--format", "sarif"]);
        assert!(refused.code == 2 && refused.stderr.contains("human, json"), "{}", refused.stderr);

        let (help, manual) = (run(&project, &["--help"]).stdout, include_str!("../../docs/cli.md"));
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let commands: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).collect();
        assert!(commands.contains(&"check"), "{help}");
        for command in commands.into_iter().filter(|command| *command != "help") {
            let help = run(&project, &[command, "--help"]).stdout;
            assert!(help.contains("Example") && manual.contains(&format!("`{command}")), "{help}");
        }
    }
}
