//! `workspace/willRenameFiles`: after each move, the project still compiles.

use expect_test::expect;
use serde_json::json;

use crate::applying::assert_compiles;
use crate::editor::Editor;
use crate::support::Project;

const TEST: &str = "tests/tshop.nim";

const SHOP: &str = r#"
#- shop.nimble
srcDir = "src"
#- src/shop.nim
import shop/[cart, money, tax]
from "shop/money.nim" as cash import nil
export cart, money.cents
include shop/parts/banner
echo cart.total(), cash.cents, tax.rate # cart.total
#- src/shop/cart.nim
import ./money, math
import ../shop/tax {.all.}
proc total*(): int = money.cents + secret + 2 ^ 1
#- src/shop/money.nim
const cents* = 100
const again = money.cents
#- src/shop/tax.nim
const rate* = 7
const secret = 1
#- src/shop/parts/banner.nim
import ".."/[money, tax]
const basket = "ü" & $money.cents
#- tests/config.nims
switch("path", "../src")
#- tests/tshop.nim
import shop
import shop/[money, tax]
echo cart.total(), money.cents, rate
"#;

/// Moves the files as an editor would, and gives the lines that have changed.
fn moved(moves: &[(&str, &str)]) -> String {
    let project = Project::new(SHOP);
    let mut editor = Editor::start(&project, &[]);
    let rename =
        |(old, new): &(&str, &str)| json!({ "oldUri": editor.uri(old), "newUri": editor.uri(new) });
    let files: Vec<_> = moves.iter().map(rename).collect();
    let edit = editor.request("workspace/willRenameFiles", json!({ "files": files }));
    let mut changes = String::new();
    for (file, edits) in editor.edits_by_file(&edit) {
        let (old, new) = (project.read(&file), editor.edited(&project.read(&file), &edits));
        let differing = old.lines().zip(new.lines()).filter(|(old, new)| old != new);
        changes.extend(differing.map(|(_, line)| format!("{file}: {line}\n")));
    }
    editor.write_edit(&project, &edit);
    // Or the server would compile the project while it is being moved.
    drop(editor);
    for (old, new) in moves {
        std::fs::create_dir_all(project.path(new).parent().unwrap()).unwrap();
        std::fs::rename(project.path(old), project.path(new)).unwrap();
    }
    assert_compiles(&project, TEST);
    changes
}

#[test]
fn a_renamed_module_is_renamed_in_paths_exports_and_qualifiers() {
    expect![[r#"
        src/shop.nim: import shop/[trolley, coins, tax]
        src/shop.nim: from "shop/coins.nim" as cash import nil
        src/shop.nim: export trolley, coins.cents
        src/shop.nim: echo trolley.total(), cash.cents, tax.rate # cart.total
        src/shop/cart.nim: import ./coins, math
        src/shop/cart.nim: proc total*(): int = coins.cents + secret + 2 ^ 1
        src/shop/money.nim: const again = coins.cents
        src/shop/parts/banner.nim: import ".."/[coins, tax]
        src/shop/parts/banner.nim: const basket = "ü" & $coins.cents
        tests/tshop.nim: import shop/[coins, tax]
        tests/tshop.nim: echo trolley.total(), coins.cents, rate
    "#]]
    .assert_eq(&moved(&[
        ("src/shop/money.nim", "src/shop/coins.nim"),
        ("src/shop/cart.nim", "src/shop/trolley.nim"),
    ]));
}

#[test]
fn a_moved_file_leaves_its_group_and_keeps_its_own_imports() {
    expect![[r#"
        src/shop.nim: import shop/[money, law/tax], "till-side/cart"
        src/shop.nim: include parts/banner
        src/shop/cart.nim: import ../shop/money, math
        src/shop/cart.nim: import ../shop/law/tax {.all.}
        src/shop/parts/banner.nim: import ../shop/money, ../shop/law/tax
        tests/tshop.nim: import shop/[money, law/tax]
    "#]]
    .assert_eq(&moved(&[
        ("src/shop/cart.nim", "src/till-side/cart.nim"),
        ("src/shop/tax.nim", "src/shop/law/tax.nim"),
        ("src/shop/parts", "src/parts"),
    ]));
}

#[test]
fn a_moved_folder_changes_the_prefix_of_a_group() {
    expect![[r#"
        src/shop.nim: import store/[cart, money, tax]
        src/shop.nim: from "store/money.nim" as cash import nil
        src/shop.nim: include store/parts/banner
        src/shop/cart.nim: import tax {.all.}
        tests/tshop.nim: import store/[money, tax]
    "#]]
    .assert_eq(&moved(&[("src/shop", "src/store")]));
}

#[test]
fn a_new_name_that_is_taken_hides_nothing() {
    expect![[r#"
        src/shop.nim: import shop/[cart, math], shop/basket as money
        src/shop.nim: from "shop/basket.nim" as cash import nil
        src/shop.nim: echo cart.total(), cash.cents, math.rate # cart.total
        src/shop/cart.nim: import ./basket, std/math
        src/shop/cart.nim: import math {.all.} as tax
        src/shop/cart.nim: proc total*(): int = basket.cents + secret + 2 ^ 1
        src/shop/money.nim: const again = basket.cents
        src/shop/parts/banner.nim: import ".."/[math], ../basket as money
        tests/tshop.nim: import shop/[basket, math]
        tests/tshop.nim: echo cart.total(), basket.cents, rate
    "#]]
    .assert_eq(&moved(&[
        ("src/shop/tax.nim", "src/shop/math.nim"),
        ("src/shop/money.nim", "src/shop/basket.nim"),
    ]));
}

#[test]
fn a_group_that_goes_further_up_is_written_as_every_nim_reads_it() {
    expect![[r#"
        src/shop.nim: include shop/parts/top/banner
        src/shop/parts/banner.nim: import "../.."/[money, tax]
    "#]]
    .assert_eq(&moved(&[("src/shop/parts/banner.nim", "src/shop/parts/top/banner.nim")]));
}
