//! `nimModuleApi`, `nimWorkspace`, and the resources that mirror them.

use expect_test::expect;
use serde_json::{Value, json};

use crate::agent::Agent;

const LIBRARY: &str = r#"
#- app.nimble
requires "ruler >= 1.0", "absent"
#- app.nim
import ruler
#- nimbledeps/pkgs/ruler-1.2.0/ruler.nimble
version = "1.2.0"
#- nimbledeps/pkgs/ruler-1.2.0/ruler.nim
## Measures things. Nothing else.
import ruler/units
export units except hidden
include ruler/marks

type
  Ruler* = object ## A stick.
    length*: int
    wear: int
  Side* = enum front, back

proc measure*(ruler: Ruler): int {.inline, discardable.}
proc helper() = discard
proc measure(ruler: Ruler): int =
  ## How long it is, e.g. in
  ## inches. Never negative.
  ruler.length
proc scale*[T: int](x: T): T = x
proc scale*[T: float](x: T): T = x
when defined(js):
  proc draw*() {.deprecated: "no".} = discard
#- nimbledeps/pkgs/ruler-1.2.0/ruler/marks.nim
const marks* = 12
#- nimbledeps/pkgs/ruler-1.2.0/ruler/units.nim
type Unit* = enum inch, foot
func toInches*(feet: int): int = feet * 12
func hidden*() = discard
"#;

fn exports(agent: &mut Agent, arguments: Value) -> String {
    agent.list("nimModuleApi", arguments, "signature members doc when from")
}

#[test]
fn a_dependency_shows_what_importing_it_gives() {
    let mut agent = Agent::new(LIBRARY);
    expect![[r#"
        7 | type Ruler = object | length: int | A stick.
        10 | type Side = enum | front, back
        12 | proc measure(ruler: Ruler): int {.discardable.} | How long it is, e.g. in inches.
        18 | proc scale[T: int](x: T): T
        19 | proc scale[T: float](x: T): T
        21 | proc draw() {.deprecated.} | when defined(js)
        1 | const marks = 12 | marks
        1 | type Unit = enum | inch, foot | units
        2 | func toInches(feet: int): int | units
    "#]]
    .assert_eq(&exports(&mut agent, json!({"module": "ruler"})));
    expect![[r#"
        1 | type Unit = enum | inch, foot | units
        2 | func toInches(feet: int): int | units
    "#]]
    .assert_eq(&exports(&mut agent, json!({"module": "ruler", "filter": "INCH"})));
    let api = agent.ask("nimModuleApi", json!({"module": "pkg/ruler"}));
    assert_eq!(api["doc"], "Measures things.");
    assert_eq!(api["from"], json!({"marks": 1, "units": 2}));
}

#[test]
fn a_module_is_given_by_its_import_path_its_file_or_its_name() {
    let mut agent = Agent::in_shop();
    let file = agent.project.path("src/shop/cart.nim");
    for module in ["shop/cart", "src/shop/cart.nim", "cart", file.to_str().unwrap()] {
        assert_eq!(agent.ask("nimModuleApi", json!({"module": module}))["path"], json!(file));
    }
    agent.project.write("src/old/cart.nim", "");
    expect![[r#"
        ambiguous: 2 modules match. Call again with one:
        ./src/old/cart.nim
        ./src/shop/cart.nim"#]]
    .assert_eq(&agent.refusal("nimModuleApi", json!({"module": "cart"})));
    expect!["not_found: there is no module `std/none` in the workspace, its dependencies or the standard library. Spell it as in an `import`; nimWorkspace lists missing dependencies."].assert_eq(&agent.refusal("nimModuleApi", json!({"module": "std/none"})));
}

#[test]
fn a_standard_module_needs_no_project() {
    let mut agent = Agent::new("");
    for module in ["std/strutils", "strutils"] {
        let found = exports(&mut agent, json!({"module": module, "filter": "toLowerAscii(s"}));
        assert!(found.contains("| func toLowerAscii(s: string): string | Converts"), "{found}");
    }
    let system = agent.ask("nimModuleApi", json!({"module": "system"}));
    assert!(system["total"].as_u64().unwrap() > 500 && system["more"].is_string());
    assert!(system.to_string().len() < 8_192);
}

#[test]
fn the_workspace_shows_its_packages_roots_and_toolchain() {
    let mut agent = Agent::in_shop();
    let status = agent.ask("nimWorkspace", json!({}));
    expect![[r#"
        ./shop.nimble | shop | 0.3.1 | ["nim >= 1.6.0"] | ["receipt"]
    "#]]
    .assert_eq(&agent.rows(&status["packages"], "name version requires tasks"));
    expect![[r#"
        ./src/shop.nim | main | c
        ./src/till.nim | main | c
        ./tests/tcart.nim | test | c
        ./tests/tmoney.nim | test | c
    "#]]
    .assert_eq(&agent.rows(&status["entryPoints"], "kind backend"));
    assert_eq!(status["problems"], json!([]));
    let version = status["toolchain"]["version"].as_str().unwrap();
    assert_eq!(version.starts_with("1."), crate::support::is_nim_1());
}

#[test]
fn a_problem_is_shown_for_as_long_as_it_lasts() {
    let mut agent = Agent::new(LIBRARY);
    agent.project.write("nimlangserver.json", r#"{"timeout": "soon"}"#);
    let problems = agent.ask("nimWorkspace", json!({}))["problems"].take();
    expect![[r#"
        [
          "ignoring `timeout` = \"soon\" in nimlangserver.json: expected a whole number of milliseconds, 1 or more",
          "`absent`, which ./app.nimble needs, is not installed"
        ]"#]].assert_eq(&agent.pretty(&problems));
    agent.project.write("nimlangserver.json", "{}");
    agent.project.write("app.nimble", "requires \"ruler\"\n");
    assert_eq!(agent.ask("nimWorkspace", json!({}))["problems"], json!([]));
}

#[test]
fn resources_hold_what_the_tools_return() {
    let mut agent = Agent::new("proc f*() = discard\n");
    for (uri, tool, arguments) in [
        ("nim://workspace", "nimWorkspace", json!({})),
        ("nim://module/std/options", "nimModuleApi", json!({"module": "std/options"})),
    ] {
        let read = agent.client.result("resources/read", json!({"uri": uri}));
        let text = read["contents"][0]["text"].as_str().unwrap();
        assert_eq!(serde_json::from_str::<Value>(text).unwrap(), agent.ask(tool, arguments));
        assert_eq!(read["ttlMs"], 0);
    }
    let missing = agent.client.error("resources/read", json!({"uri": "nim://module/none"}));
    assert_eq!(missing["data"]["uri"], "nim://module/none");
}
