//! Renames that would break the build, or change what it does.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use expect_test::expect;
use nimlangserver::ide;
use nimlangserver::process::Pool;

use crate::Fixture;

#[test]
fn each_refusal_has_its_reason_and_its_place() {
    let fixture = Fixture::new(
        r#"
#- main.nim
import std/[hashes, sets]
type
  Key = ref object
    ①id, rank: int
  Tag = object
proc ②hash(key: Key): Hash = key.id
proc label(key: Key): int = 1
proc ③abs(x: cint): cint {.importc.}
proc ④`+`(a, b: Key): int = 1
proc ⑤weigh(x: int): int = x
proc weigh[T](x: T): int = 0
proc total[T](x: T): int = weigh(x)
proc ⑥mark(x: Key): int = 1
proc mark(x: Tag): int = 2
proc unused[T](x: T): int = mark(x[0])
let limit = 10
proc work(): int =
  let ⑦step = 2
  var ⑧raw = 1
  {.emit: "`raw` = 2;".}
  ⑨result = step + limit + raw
  block:
    let inner = 3
    result += step + inner
type Walk = object
iterator ⑩items(walk: Walk): int = yield 1
for each in Walk(): ⑪echo each, total(1), total("a"), Key().label, [Key()].toHashSet.len
"#,
    );
    let attempts = [
        ('⑦', "2nd"),
        ('⑦', "two words"),
        ('⑦', "a__b"),
        ('⑦', "end"),
        ('①', "rank"),
        ('⑦', "raw"),
        ('⑦', "limit"),
        ('⑦', "inner"),
        ('①', "label"),
        ('②', "digest"),
        ('③', "fresh"),
        ('④', "fresh"),
        ('⑤', "fresh"),
        ('⑥', "fresh"),
        ('⑧', "fresh"),
        ('⑨', "fresh"),
    ];
    let refusals = attempts.map(|(sign, name)| fixture.refusal(sign, name));
    expect![[r#"
        `2nd` is not a Nim identifier
        `two words` is not a Nim identifier
        `a__b` is not a Nim identifier
        `end` is a keyword: give it in backticks
        `rank` is already declared there | id, rank: int
        `raw` is already declared there | var raw = 1
        this `limit` could come to mean the renamed symbol | result = step + limit + raw
        this use could come to mean another `inner` | result += step + inner
        this `label` could come to mean the renamed symbol | for each in Walk(): echo each, total(1), total("a"), Key().label, [Key()].toHashSet.len
        `hash` is used by code outside the workspace | hc = hash(key)
        `abs` is also its name in foreign code: spell that out in its pragma first | proc abs(x: cint): cint {.importc.}
        `+` is an operator | proc `+`(a, b: Key): int = 1
        in another instance, this `weigh` means `proc weigh[T](x: T): int` | proc total[T](x: T): int = weigh(x)
        cannot tell which `mark` is meant in code that is not compiled | proc unused[T](x: T): int = mark(x[0])
        `raw` may be used in this string of foreign code | {.emit: "`raw` = 2;".}
        `result` is declared by the language | result = step + limit + raw"#]].assert_eq(&refusals.join("\n"));
    assert!(fixture.refusal('⑩', "fresh").starts_with("`items` is the name by which `for` calls"));
    assert!(fixture.refusal('⑪', "fresh").starts_with("`echo` is declared outside the workspace"));
}

#[test]
fn what_would_still_compile_but_do_something_else_is_refused() {
    let fixture = Fixture::new(
        r#"
#- main.nim
template early() = echo level
import std/strformat
type
  Row = seq[int]
  Gram = distinct int
  Bag = object
const ①limit {.intdefine.} = 1
proc ②contains(row: seq[char], wanted: char): bool = true
proc ③has(row: Row, wanted: int): bool = true
iterator ④backwards(row: Row): int = yield 0
proc ⑤formatValue(result: var string, gram: Gram, format: string) = result.add "g"
proc `$`(gram: Gram): string = "1"
proc ⑥holds(bag: Bag, wanted: int): bool = true
let row: Row = @[1]
echo 5 in row, 'a' in @['b'], limit, Bag().⑥holds(1)
for each in row: echo fmt"{Gram(1)}"
proc work() =
  let level = 1
  block:
    let ⑦inner = 3
    early()
"#,
    );
    let attempts =
        [('①', "fresh"), ('②', "fresh"), ('③', "contains"), ('④', "items"), ('⑤', "fresh")];
    let refusals = attempts.map(|(sign, name)| fixture.refusal(sign, name));
    expect![[r#"
        `limit` is also its name in `-d:`: spell that out in its pragma first | const limit {.intdefine.} = 1
        `contains` is the name by which `in` calls it | proc contains(row: seq[char], wanted: char): bool = true
        as `contains`, it would be called here without being named | echo 5 in row, 'a' in @['b'], limit, Bag().holds(1)
        as `items`, it would be called here without being named | for each in row: echo fmt"{Gram(1)}"
        `formatValue` is used by code outside the workspace | let formatSym = bindSym("formatValue", brOpen)"#]].assert_eq(&refusals.join("\n"));
    assert!(fixture.refusal('⑦', "level").starts_with("this `level` could come to mean"));
    assert_eq!(fixture.rename('⑥', "contains").unwrap()[0].edits.len(), 2);
}

#[test]
fn an_old_error_or_a_harmless_namesake_is_no_obstacle() {
    let fixture = Fixture::new(
        "
#- main.nim
type
  Lamp = object
    ①watts: int
  Room = object
    fresh: int
let wrong: int = \"three\"
echo [Lamp()][0].①watts, [Room()][0].fresh
",
    );
    fixture.assert_rename('①');
}

#[test]
fn a_private_generic_is_followed_into_the_tests_that_can_make_an_instance() {
    let fixture = |wrapper: &str, import: &str, call: &str| {
        Fixture::new(&format!(
            "
#- scales.nimble
srcDir = \"src\"
#- src/scales.nim
proc ①weigh(x: int): int = x
proc weigh[T](x: T): int = 0
proc total[T](x: T): int = ①weigh(x)
proc once*(): int = total(1)
{wrapper}
#- tests/tscales.nim
{import}
echo {call}
"
        ))
    };
    fixture("", "import scales", "once()").assert_rename('①');
    let public = [
        ("proc sum*[T](x: T): int = total(x)", "sum('a')"),
        ("template sum*(x: untyped): int = total(x)", "sum('a')"),
        ("type Small = int | char\nproc sum*(x: Small): int = total(x)", "sum('a')"),
        ("type Box*[T] = object\n  v*: T\nproc sum*(x: Box): int = total(x.v)", "sum(Box[char]())"),
        ("proc sum*(x: seq): int = total(x[0])", "sum(@['a'])"),
        (
            "template make(n, b: untyped) =\n  proc sum*[T](n: T): int = b\nmake(x, total(x))",
            "sum('a')",
        ),
    ];
    let public = public.map(|(wrapper, call)| (wrapper, "import scales", call));
    let prying = ["import scales {.all.}", "include scales"].map(|it| ("", it, "total('a')"));
    for (wrapper, import, call) in public.into_iter().chain(prying) {
        let refusal = fixture(wrapper, import, call).refusal('①', "fresh");
        assert!(refusal.starts_with("in another instance, this `weigh` means"), "{refusal}");
    }
}

#[test]
fn the_first_root_that_breaks_ends_the_checks() {
    let tests = 4 * Pool::global().parallelism();
    let test = |number| format!("#- tests/t{number}.nim\nimport made\nechoTwice()\n");
    let fixture = Fixture::new(&format!(
        "
#- made.nimble
srcDir = \"src\"
#- src/made.nim
import std/macros
proc ①twice*(): int = 2
macro call(): untyped = newCall(\"tw\" & \"ice\")
proc echoTwice*() = echo call()
{}",
        (0..tests).map(test).collect::<String>()
    ));
    let (reports, (source, offset)) = (AtomicUsize::new(0), &fixture.cursors('①')[0]);
    let count = |it: &str| _ = reports.fetch_add(it.starts_with("Checking").into(), Relaxed);
    let error = ide::rename(&fixture.snapshot(), source, *offset, "fresh", &count).unwrap_err();
    assert!(error.to_string().starts_with("the result would not compile: "), "{error}");
    assert!((2..=1 + tests / 4).contains(&reports.into_inner()));
}
