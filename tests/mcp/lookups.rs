//! Finding symbols, their definitions, their types and their uses.

use expect_test::expect;
use serde_json::json;

use crate::agent::Agent;
use crate::support::Project;

#[test]
fn every_way_to_give_a_symbol_finds_the_same_references() {
    let mut agent = Agent::in_shop();
    let absolute = agent.project.path("src/shop/cart.nim");
    let ways = [
        json!({"path": absolute, "line": 27, "column": 5}),
        json!({"path": "src/shop.nim", "line": 10, "column": 21}),
        json!({"path": "./tests/../src/shop.nim", "line": 10, "name": "total"}),
        json!({"path": "src/shop.nim", "line": 10, "column": 3, "name": "cart.total"}),
        json!({"path": "src/shop/cart.nim", "name": "total*"}),
        json!({"path": "tests/tcart.nim", "name": "total"}),
        json!({"name": "total", "path": null}),
        json!({"name": "to_Tal"}),
        json!({"name": "shop/cart.total"}),
    ];
    let lists = ways.map(|arguments| agent.list("nimFindReferences", arguments, "text"));
    expect![[r#"
        ./src/shop/receipt.nim:15:31 | result.add row("Total", cart.total)
        ./src/shop.nim:10:19 | let gross = cart.total
        ./tests/tcart.nim:10:31 | check cartOf("tea", "mug").total == cents(1150)
    "#]]
    .assert_eq(&lists[0]);
    assert!(lists.iter().all(|list| *list == lists[0]), "{lists:#?}");
    let found = agent.ask("nimFindReferences", json!({"name": "total"}));
    assert_eq!(found["definition"]["text"], "func total*(cart: Cart): Money =");
}

#[test]
fn an_ambiguous_name_returns_candidates_that_can_be_passed_back() {
    let mut agent = Agent::in_shop();
    let refusal = agent.refusal("nimFindReferences", json!({"name": "cents"}));
    expect![[r#"
        ambiguous: 2 symbols match. Call again with the path, line and column of one:
        path=./src/shop/money.nim line=10 column=5: func cents*(amount: int): Money =
        path=./src/shop/money.nim line=8 column=4: cents*: int"#]]
    .assert_eq(&refusal);
    let on_line = json!({"path": "src/shop/money.nim", "line": 15, "name": "cents"});
    assert_eq!(agent.refusal("nimFindReferences", on_line), refusal);

    let mut line_of =
        |arguments| agent.ask("nimFindReferences", arguments)["definition"]["line"].take();
    assert_eq!(line_of(json!({"path": "src/shop/money.nim", "line": 8, "column": 4})), 8);
    assert_eq!(line_of(json!({"name": "Money.cents"})), 8);
    assert_eq!(line_of(json!({"name": "money.cents"})), 10);
    let with_column =
        json!({"path": "src/shop/money.nim", "line": 15, "name": "cents", "column": 14});
    assert_eq!(line_of(with_column), 8);
}

#[test]
fn a_definition_has_its_signature_documentation_and_source() {
    let mut agent = Agent::in_shop();
    let found =
        agent.ask("nimDefinition", json!({"path": "src/till.nim", "line": 8, "name": "add"}));
    expect![[r#"
        {
          "defs": [
            {
              "column": 5,
              "documentation": "Puts `quantity` of `product` into the cart.",
              "kind": "Proc",
              "line": 16,
              "name": "add",
              "path": "./src/shop/cart.nim",
              "signature": "proc add*(cart: var Cart, product: Product, quantity = 1)",
              "source": "proc add*(cart: var Cart, product: Product, quantity = 1) =\n  ## Puts `quantity` of `product` into the cart.\n  for line in cart.lines.mitems:\n    if line.product.name == product.name:\n      line.quantity += quantity\n      return\n  cart.lines.add Line(product: product, quantity: quantity)",
              "text": "proc add*(cart: var Cart, product: Product, quantity = 1) ="
            }
          ],
          "total": 1
        }"#]].assert_eq(&agent.pretty(&found));
    let mut signature =
        |arguments| agent.ask("nimDefinition", arguments)["defs"][0]["signature"].take();
    assert_eq!(signature(json!({"path": "src/till.nim", "name": "due"})), "let due: Money");
    assert_eq!(
        signature(json!({"path": "src/till.nim", "line": 3, "name": "shop"})),
        "module shop"
    );
    assert_eq!(signature(json!({"name": "`*`"})), "func `*`*(price: Money, count: int): Money");
    assert_eq!(signature(json!({"name": "money.$"})), "func `$`*(amount: Money): string");
}

#[test]
fn a_name_alone_gives_every_overload_and_a_use_gives_one() {
    let mut agent = Agent::new(
        r#"proc weigh(x: int): int
proc weigh(x: string): int = x.len
proc weigh(x: int): int = x
when defined(js):
  proc weigh(x: float): int = 0
let size = "abc".len
echo weigh(size + 1)
"#,
    );
    let fields = "signature conditions";
    expect![[r#"
        ./main.nim:2:5 | proc weigh(x: string): int
        ./main.nim:3:5 | proc weigh(x: int): int
        ./main.nim:5:7 | proc weigh(x: float): int | ["when defined(js)"]
    "#]]
    .assert_eq(&agent.list("nimDefinition", json!({"name": "weigh"}), fields));
    for line in [1, 7] {
        let at = json!({"path": "main.nim", "line": line, "name": "weigh"});
        assert_eq!(agent.list("nimDefinition", at, ""), "./main.nim:3:5\n");
    }
}

#[test]
fn a_library_symbol_is_found_by_its_module_even_if_nothing_imports_it() {
    let mut agent = Agent::in_shop();
    for (name, file) in [("alignLeft", "strutils.nim"), ("std/base64.decode", "base64.nim")] {
        let found = agent.ask("nimDefinition", json!({"name": name}));
        assert!(found["defs"][0]["path"].as_str().unwrap().ends_with(file), "{found}");
    }
}

#[test]
fn a_generated_symbol_is_found_from_its_use() {
    let mut agent = Agent::new(
        "import std/macros
macro make(): untyped = newProc(ident\"made\", [ident\"int\"], newLit(1))
make()
echo made()
echo made() + 1
",
    );
    let at = json!({"path": "main.nim", "line": 4, "name": "made"});
    expect![[r#"
        ./main.nim:4:5 | echo made()
        ./main.nim:5:5 | echo made() + 1
    "#]]
    .assert_eq(&agent.list("nimFindReferences", at, "text"));
}

#[test]
fn a_use_in_code_that_is_not_compiled_is_listed_as_unconfirmed() {
    let mut agent = Agent::new(
        "
#- sizes.nim
type Box* = object
  size*: int
type Bag* = object
  size*: int
proc make*[T](): T = discard
#- never.nim
import sizes
echo make[Box]().size
#- main.nim
import sizes
echo make[Bag]().size
when false:
  import never
  echo make[Box]().size
when true:
  echo make[Box]().size
  echo make[Bag]().size
proc unused[T](x: T): int = x.size
",
    );
    let found = agent.ask("nimFindReferences", json!({"name": "Box.size"}));
    expect![[r#"
        ./main.nim:7:19
        ./main.nim:5:19 | true
        ./main.nim:9:30 | true
        ./never.nim:2:17 | true
    "#]]
    .assert_eq(&agent.rows(&found["refs"], "unconfirmed"));
    assert!(found["partial"].as_str().unwrap().contains("`unconfirmed`"), "{found}");
}

#[test]
fn a_type_definition_shows_the_fields() {
    let mut agent = Agent::in_shop();
    let basket = json!({"path": "src/till.nim", "line": 8, "column": 2});
    let found = agent.ask("nimFindTypeDefinition", basket);
    expect![[r#"
        {
          "defs": [
            {
              "column": 2,
              "kind": "Type",
              "line": 10,
              "name": "Cart",
              "path": "./src/shop/cart.nim",
              "source": "  Cart* = object\n    lines*: seq[Line]",
              "text": "Cart* = object",
              "type": "Cart"
            }
          ]
        }"#]]
    .assert_eq(&agent.pretty(&found));
    let lines = agent.list("nimFindTypeDefinition", json!({"name": "Cart.lines"}), "name");
    assert_eq!(lines, "./src/shop/cart.nim:6:2 | Line\n");
    expect!["not_found: `stock` has no type that is declared by name, or its code is not compiled. nimDefinition shows what is known of it."].assert_eq(&agent.refusal("nimFindTypeDefinition", json!({"name": "stock"})));
}

#[test]
fn symbols_are_listed_and_searched() {
    let mut agent = Agent::in_shop();
    let mut outline =
        |path| agent.list("nimListSymbols", json!({"path": path}), "kind name parent");
    expect![[r#"
        ./src/shop/catalog.nim:7:2 | Type | Category
        ./src/shop/catalog.nim:8:4 | EnumField | food | Category
        ./src/shop/catalog.nim:8:10 | EnumField | kitchen | Category
        ./src/shop/catalog.nim:8:19 | EnumField | stationery | Category
        ./src/shop/catalog.nim:10:2 | Type | Product
        ./src/shop/catalog.nim:11:4 | Field | name | Product
        ./src/shop/catalog.nim:12:4 | Field | category | Product
        ./src/shop/catalog.nim:13:4 | Field | price | Product
        ./src/shop/catalog.nim:15:2 | Type | Catalog
        ./src/shop/catalog.nim:16:4 | Field | products | Catalog
        ./src/shop/catalog.nim:18:5 | Proc | stock
        ./src/shop/catalog.nim:22:5 | Proc | find
        ./src/shop/catalog.nim:26:5 | Proc | sampleCatalog
        ./tests/tmoney.nim:4:6 | Suite | money
        ./tests/tmoney.nim:5:7 | Test | cents have two digits | money
        ./tests/tmoney.nim:8:7 | Test | a percentage rounds down | money
    "#]]
    .assert_eq(&(outline("src/shop/catalog.nim") + &outline("tests/tmoney.nim")));
    let found = agent.list("nimFindSymbols", json!({"query": "catalog"}), "kind name text");
    expect![[r#"
        ./src/shop/catalog.nim:15:2 | Type | Catalog | Catalog* = object
        ./src/shop/catalog.nim:26:5 | Proc | sampleCatalog | proc sampleCatalog*(): Catalog =
    "#]]
    .assert_eq(&found);
}

#[test]
fn a_search_is_whole_and_a_near_miss_is_marked() {
    let procs: String = (0..300).map(|it| format!("proc zebraNo{it}() = discard\n")).collect();
    let mut agent = Agent::new(&procs);
    let found = agent.ask("nimFindSymbols", json!({"query": "ZEBRA_no"}));
    assert_eq!((&found["total"], found.get("partial")), (&json!(300), None));
    let near = agent.ask("nimFindSymbols", json!({"query": "zbrNo299"}));
    assert!(near["syms"][0]["name"] == "zebraNo299" && near["partial"].is_string(), "{near}");
}

#[test]
fn each_call_sees_the_disk_as_it_is() {
    let mut agent = Agent::new(
        "#- lib.nim\nproc f*(x: int) = discard\nproc f*(x: char) = discard\n#- main.nim\nimport lib",
    );
    for round in 0..6 {
        // Edits of equal length, made faster than a file system's clock may tick.
        let (value, line) = [("111", 1), ("'a'", 2)][round % 2];
        agent
            .project
            .write("main.nim", &format!("import lib\nlet v{round} = {value}\nf(v{round})\n"));
        let called = json!({"path": "main.nim", "line": 3, "name": "f"});
        assert_eq!(agent.list("nimDefinition", called, ""), format!("./lib.nim:{line}:5\n"));
        let names = agent.list("nimListSymbols", json!({"path": "main.nim"}), "name");
        assert_eq!(names, format!("./main.nim:2:4 | v{round}\n"));
    }
    let for_int = json!({"path": "lib.nim", "line": 1, "name": "f"});
    agent.project.write("deep/new.nim", "import ../lib\nf(1)\n");
    assert_eq!(agent.list("nimFindReferences", for_int.clone(), ""), "./deep/new.nim:2:0\n");
    std::fs::remove_dir_all(agent.project.path("deep")).unwrap();
    assert_eq!(agent.list("nimFindReferences", for_int, ""), "");
}

#[test]
fn columns_are_bytes_whatever_the_line_ends_and_the_folder() {
    let project = Project::named("f# 50% (ñ)", "");
    project.write("main.nim", "\u{feff}let größe = 1\r\necho \"é\", größe");
    let mut agent = Agent::in_project(project);
    let found =
        agent.ask("nimFindReferences", json!({"path": "main.nim", "line": 2, "column": 11}));
    assert_eq!(agent.rows(&found["refs"], "text"), "./main.nim:2:11 | echo \"é\", größe\n");
    assert_eq!(found["definition"]["column"], 4);
}

#[test]
fn a_long_list_says_what_was_left_out_and_its_pages_add_up() {
    let mut agent = Agent::new(&format!("let often = 1\n{}", "echo often\n".repeat(500)));
    let mut lines = Vec::new();
    while lines.len() < 500 {
        let page = agent.ask("nimFindReferences", json!({"name": "often", "offset": lines.len()}));
        assert!(page.to_string().len() < 8_000 && page["total"] == 500);
        lines
            .extend(page["refs"].as_array().unwrap().iter().map(|it| it["line"].as_u64().unwrap()));
        let (next, left) = (lines.len(), 500 - lines.len());
        let more = format!(
            "{left} more. Call the tool with offset={next}, and limit={left} for them all."
        );
        assert_eq!(page["more"].as_str(), (left > 0).then_some(&*more));
    }
    assert_eq!(lines, Vec::from_iter(2..502));
    let all = agent.list("nimFindReferences", json!({"name": "often", "limit": 500}), "");
    assert_eq!(all.lines().count(), 500);
    let refusal = agent.refusal("nimFindReferences", json!({"name": "often", "offset": 500}));
    expect!["invalid_arguments: there are only 500 items. Give a smaller `offset`."]
        .assert_eq(&refusal);
}

#[test]
fn a_long_line_and_a_long_body_are_cut_and_say_so() {
    let body = "  echo \"some words\"\n".repeat(400);
    let mut agent = Agent::new(&format!("proc long() = # {}\n{body}", "é".repeat(5_000)));
    let found = agent.ask("nimDefinition", json!({"name": "long"}));
    assert!(found.to_string().len() < 8_000);
    let text = |field: &str| found["defs"][0][field].as_str().unwrap();
    assert!(text("text").ends_with("é… [9816 more bytes]"), "{found}");
    assert!(text("source").ends_with("to 401 of the file for the rest"), "{found}");
}
