//! `nimlangserver hover`, `definition` and `references`.

use expect_test::expect;

use crate::support::Project;
use crate::{finish, run};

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
