//! Go to implementation, the type hierarchy and the call hierarchy.

use expect_test::expect;
use serde_json::{Value, json};

use crate::editor::{Editor, Setup};
use crate::support::Project;

const SHAPES: &str = r#"
#- shapes.nimble
srcDir = "src"
#- src/shapes.nim
import shapes/[base, round]
export base, round
proc total*(all: seq[Shape]): float =
  for shape in all: result += shape.area(1)
#- src/shapes/base.nim
type
  Shape* = ref ShapeObj
  ShapeObj* = object of RootObj
  Field* = ref object of RootObj
  Scale* = int
method area*(s: Shape, scale: int): float {.base.} = 0
method area*(s: Shape, unit: string): float {.base.} = 0
method area*(f: Field, scale: int): float {.base.} = 0
#- src/shapes/round.nim
import base
type
  Circle* = ref object of Shape
  Ring*[T] = ref object of Circle
using self: Circle
method area*(self; scale: base.Scale): float
method area*(self; scale: base.Scale): float = 3
method area*(self; unit: string): float = 3
#- tests/config.nims
switch("path", "../src")
#- tests/tsquare.nim
import shapes
type
  Square = ref object of ShapeObj
  Dot = ref object of Circle
method area(s: Square, scale = 1): float = 1
method a_rea(d: Dot, scale: int): float = 0
echo Square().area(2)
echo Dot().area(3)
"#;

impl Editor {
    fn item(&self, item: &Value) -> String {
        self.place(&item["uri"], &item["selectionRange"])
    }

    fn related_types(&mut self, direction: &str, item: &Value) -> Vec<String> {
        let types = self.request(&format!("typeHierarchy/{direction}"), json!({ "item": item }));
        types.as_array().unwrap().iter().map(|it| self.item(it)).collect()
    }

    /// Each routine at the other end, with the lines of the calls.
    fn calls(&mut self, direction: &str, item: &Value) -> String {
        let calls = self.request(&format!("callHierarchy/{direction}Calls"), json!({"item": item}));
        let render = |call: &Value| {
            let other = call.get("from").unwrap_or(&call["to"]);
            let ranges = call["fromRanges"].as_array().unwrap().iter();
            let lines: Vec<_> =
                ranges.map(|it| it["start"]["line"].as_u64().unwrap() + 1).collect();
            let place = self.item(other);
            let place = place.split(' ').next().filter(|it| it.contains(':')).unwrap_or("library");
            format!("{} ({place}) on {lines:?}\n", other["name"].as_str().unwrap())
        };
        calls.as_array().unwrap().iter().map(render).collect()
    }
}

#[test]
fn methods_and_types_lead_to_what_overrides_and_inherits_them() {
    let (project, base) = (Project::new(SHAPES), "src/shapes/base.nim");
    let mut editor = Editor::start(&project, &["src/shapes.nim"]);
    let overrides =
        ["src/shapes/round.nim:7 area", "tests/tsquare.nim:5 area", "tests/tsquare.nim:6 a_rea"];
    assert_eq!(editor.places("implementation", base, "ar$0ea*(s: Shape, scale"), overrides);
    assert_eq!(
        editor.places("implementation", "src/shapes.nim", "shape.ar$0ea"),
        [&["src/shapes/base.nim:6 area"], &overrides[..]].concat()
    );
    assert_eq!(
        editor.places("implementation", "src/shapes/round.nim", "ar$0ea*(self; scale"),
        [overrides[0], overrides[2]]
    );
    assert_eq!(
        editor.places("implementation", base, "Sha$0pe* ="),
        [
            "src/shapes/round.nim:3 Circle",
            "src/shapes/round.nim:4 Ring",
            "tests/tsquare.nim:3 Square",
            "tests/tsquare.nim:4 Dot"
        ]
    );

    let shape = editor.ask("prepareTypeHierarchy", "src/shapes.nim", "+= sh$0ape")[0].take();
    assert_eq!(editor.item(&shape), "src/shapes/base.nim:2 Shape");
    assert_eq!(editor.related_types("supertypes", &shape), ["system.nim RootObj"]);
    assert_eq!(
        editor.related_types("subtypes", &shape),
        ["src/shapes/round.nim:3 Circle", "tests/tsquare.nim:3 Square"]
    );
    let dot = editor.ask("prepareTypeHierarchy", "tests/tsquare.nim", "D$0ot =")[0].take();
    assert_eq!(editor.related_types("supertypes", &dot), ["src/shapes/round.nim:3 Circle"]);

    let method = editor.ask("prepareCallHierarchy", "tests/tsquare.nim", "ar$0ea(s:")[0].take();
    expect![[r#"
        total (src/shapes.nim:3) on [4]
        tsquare (tests/tsquare.nim:1) on [7]
    "#]]
    .assert_eq(&editor.calls("incoming", &method));
}

#[test]
fn calls_are_followed_both_ways_and_items_survive_edits() {
    let project = Project::new(
        r#"
#- main.nim
import std/[sequtils, unittest], money
proc report(prices: seq[Money]): string =
  proc line(price: Money): string = show(price)
  let count = 1
  result = (prices[0] + prices[1]).show & money.show(count)
  discard prices.map(line).len
suite "reports":
  test "shows":
    check show(Money(1)) == report(@[])
echo Money(2).show
#- money.nim
type Money* = distinct int
proc show*(m: Money): string
proc show*(n: int): string = $n
proc show*(m: Money): string = show(m.int)
proc `+`*(a, b: Money): Money = Money(a.int + b.int)
export show
"#,
    );
    let mut editor = Editor::start(&project, &["main.nim", "money.nim"]);
    let show = editor.ask("prepareCallHierarchy", "main.nim", "(2).sh$0ow")[0].take();
    assert_eq!(editor.item(&show), "money.nim:4 show");
    expect![[r#"
        main (main.nim:1) on [10]
        report (main.nim:2) on [5]
        line (main.nim:3) on [3]
        shows (main.nim:8) on [9]
    "#]]
    .assert_eq(&editor.calls("incoming", &show));

    let report = editor.ask("prepareCallHierarchy", "main.nim", "rep$0ort(prices")[0].take();
    expect![[r#"
        + (money.nim:5) on [5]
        show (money.nim:4) on [5]
        show (money.nim:3) on [5]
        map (library) on [6]
        line (main.nim:3) on [6]
        len (library) on [6]
    "#]]
    .assert_eq(&editor.calls("outgoing", &report));
    assert_eq!(editor.ask("prepareCallHierarchy", "main.nim", "let co$0unt"), Value::Null);

    editor.replace("money.nim", "type", "# One line more.\ntype");
    assert_eq!(editor.calls("outgoing", &show), "show (money.nim:4) on [5]\n");
    editor.set_text("money.nim", "");
    let error = editor.error("callHierarchy/outgoingCalls", json!({ "item": show }));
    assert!(error["message"].as_str().unwrap().starts_with("`show` is no longer declared"));
}

mod without_nim {
    use super::*;

    #[test]
    fn types_that_inherit_in_a_circle_end_the_search() {
        let project =
            Project::new("type\n  A = ref object of B\n  B = ref object of A\n  C = D\n  D = C\n");
        let mut editor = Setup::new(&project).without_nim().start();
        assert_eq!(editor.places("implementation", "main.nim", "$0A = ref"), ["main.nim:3 B"]);
        assert_eq!(editor.places("implementation", "main.nim", "$0C = D"), [""; 0]);
    }
}
