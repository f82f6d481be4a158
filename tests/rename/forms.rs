//! Every way that a symbol can be written.

use expect_test::expect;

use crate::Fixture;
use crate::support::descendants;

#[test]
fn spellings_labels_strings_lists_and_tests_are_all_found() {
    let fixture = Fixture::new(
        r#"
#- post.nimble
srcDir = "src"
#- src/post/letters.nim
type
  Letter* = object
    ①title*: string
    pages*: int
  Book* = object
    title*: string
  Tide* = enum ②ebb, flood
proc ③sendMail*(letter: Letter, ④urgent = false): int
proc sendMail*(book: Book, urgent = false): int = ord(urgent)
proc ③sendMail*(letter: Letter, ④urgent = false): int =
  ## sendMail in a comment, and "sendMail" in a string.
  runnableExamples:
    assert Letter(①title: "a").③sendMail == 1
  letter.①title.len + ord(④urgent)
proc ⑤span*(): tuple[⑥first, last: int] = (⑥first: 1, last: 2)
proc ⑦`weight=`*(letter: var Letter, grams: int) = letter.pages = grams
proc weight*(letter: Letter): int = letter.pages
#- src/post.nim
import post/letters
from post/letters import ⑤span
export letters
export ⑤span
proc pick*[T](all: seq[T]): T = all[0]
#- tests/config.nims
switch("path", "$projectDir/../src")
#- tests/tpost.nim
import std/[strformat, unittest], post
var (letter, book) = (@[Letter(①title: "é")].pick, @[Book(title: "b")].pick)
var now = ②ebb
test "post":
  check letter.③send_mail(④urgent = true) == book.sendMail(urgent = false)
  check ③`sendMail`(letter) == ⑤span().⑥first
  echo fmt"{letter.①title} title {③sendMail(letter)}", &"{book.title} {Tide.②ebb}"
  letter.⑦weight = letter.weight
  if now == ②ebb: now = flood
  when defined(neverSet):
    echo Letter().③sendMail(④urgent = true), Book().sendMail, Book().title, Letter().①title
"#,
    );
    fixture.assert_references();
    "①②③④⑥⑦".chars().for_each(|sign| fixture.assert_rename(sign));
}

#[test]
fn generics_templates_async_methods_and_platforms_are_all_found() {
    let fixture = Fixture::new(
        r#"
#- main.nim
import std/[asyncdispatch, asyncnet, macros, net]
type
  Shape = ref object of RootObj
  Disc = ref object of Shape
  Crate[T] = object
    ①items: seq[T]
method ②area(shape: Shape): int {.base.} = 0
method ②area(disc: Disc): int = 3
proc area(side: int): int = side * side
proc weigh(x: int): int = x
proc ③weigh(x: string): int = x.len
proc total[T](crate: Crate[T]): int = ③weigh(crate.①items[0])
template twice(body: untyped) = (body; body)
template ④heavy(): int = ③weigh("stone")
when defined(windows):
  proc ⑤shut(handle: pointer): int = 1
else:
  proc ⑤shut(handle: int): int = 2
proc ⑥greet(socket: Socket | AsyncSocket, ⑦text: string) {.multisync.} =
  await socket.send(⑦text)
proc serve(socket: AsyncSocket) {.async.} =
  let ⑧count = ④heavy()
  twice: echo ⑧count
  await socket.⑥greet(⑦text = $⑧count)
template doubled(): int = ⑪base * 2
proc scale(⑪base: int): int = doubled() + ⑪base
proc ⑨note(x: int) = discard
macro logged(body: untyped): untyped =
  let ⑩call = newCall(bindSym"⑨note", newLit(1))
  quote do:
    ⑩`call`
    `body`
logged:
  ⑨note(Disc().②area + area(2) + ⑤shut(0))
echo total(Crate[string](①items: @["a"])), Crate[int]().①items, Shape().②area
"#,
    );
    fixture.assert_references();
    "①②③⑤⑥⑦⑧⑨⑩⑪".chars().for_each(|sign| fixture.assert_rename(sign));
}

#[test]
fn the_new_name_is_written_as_each_place_needs_it() {
    let fixture = Fixture::new(
        "
#- lib.nim
proc ①show*(x: int): string = $x
proc show*(x: bool): string = $x
type Token* = object
  ②`type`*: int
#- main.nim
from lib import show, Token
export lib.show
echo 1.show, show(true), Token(`type`: 1).`type`
",
    );
    let main = |sign, name| fixture.rename(sign, name).unwrap().pop().unwrap().new_text();
    expect![[r#"
        from lib import show, `method`, Token
        export lib.show, lib.`method`
        echo 1.`method`, show(true), Token(`type`: 1).`type`
    "#]]
    .assert_eq(&main('①', "`method`"));
    assert!(main('②', "größe").ends_with("Token(größe: 1).größe\n"));
}

#[test]
fn nim_check_corrects_what_only_a_macro_knows() {
    let fixture = Fixture::new(
        "
#- main.nim
import std/macros
macro order(words: untyped): untyped =
  if not words[0].eqIdent(\"size\"): error(\"unknown word \" & $words[0], words[0])
  newLit(1)
proc ①size(): int = 2
let count = order:
  size
echo count + ①size()
type Hook = proc(②depth: int)
proc run(hook: Hook) = hook(②depth = 1)
",
    );
    "①②".chars().for_each(|sign| fixture.assert_rename(sign));
}

#[test]
fn fifty_tests_share_one_compiler() {
    let mut text =
        "#- lib.nimble\n#- lib.nim\nproc ①tag*(x: int): int = 1\nproc tag*(x: string): int = 2\n"
            .to_owned();
    // The nimsuggest of Nim 1 compiles one root only, so its processes take turns.
    let tests = if crate::support::is_nim_1() { 4 } else { 50 };
    for number in 0..tests {
        text +=
            &format!("#- tests/t{number}.nim\nimport ../lib\necho ①tag([1][0]), tag([\"\"][0])\n");
    }
    let fixture = Fixture::new(&text);
    fixture.assert_references();
    let is_ours = |pid: &u32| {
        let directory = std::fs::read_link(format!("/proc/{pid}/cwd"));
        directory.is_ok_and(|it| it.starts_with(&fixture.project.root))
    };
    let compilers =
        descendants(std::process::id()).into_iter().map(|it| it.0).filter(is_ours).count();
    assert!(tests < 50 || !cfg!(target_os = "linux") || compilers == 1, "{compilers}");
}

#[test]
fn code_that_is_left_out_or_fails_beside_other_programs_is_still_decided() {
    let fixture = Fixture::new(
        "
#- site.nimble
#- site.nim
import std/macros
type ②Number* = int | float
proc sum*(a: ②Number, b: ②Number): ②Number = a + b
proc ①reply*(code: int): int = 1
proc reply*(text: string): int =
  runnableExamples:
    assert reply([\"\"][0]) > ①reply([1][0])
  2
var isRouted {.compileTime.} = false
macro routes*(body: untyped): untyped =
  if isRouted: error(\"only one program may have routes\", body)
  isRouted = true
  body
#- tests/config.nims
switch(\"path\", \"$projectDir/..\")
#- tests/tone.nim
import site
routes: echo ①reply([1][0]), reply([\"\"][0])
#- tests/ttwo.nim
import site
routes: echo ①reply([sum(1, 2)][0])
when defined(never) and
    true:
  echo ①reply([1][0]), reply([\"\"][0])
",
    );
    "①②".chars().for_each(|sign| fixture.assert_rename(sign));
}

#[test]
fn a_quoted_member_and_a_name_that_a_template_finds_later_are_found() {
    let fixture = Fixture::new(
        "
#- main.nim
import std/macros
type Lamp = object
  part: int
macro fetch(owner, ①part: untyped): untyped =
  quote do: `owner`.①`part` + Lamp(①`part`: 1).part
proc glow(): int =
  template doubled: int = ②level * 2
  let ②level = fetch(Lamp(), part)
  doubled + ②level
let level = glow()
echo level
",
    );
    for sign in "①②".chars() {
        fixture.assert_rename(sign);
    }
    fixture.assert_references();
}

#[test]
fn labels_are_told_from_the_librarys() {
    let fixture = Fixture::new(
        r#"
#- main.nim
type Note = object
  ①msg: string
proc pair(): tuple[②a, b: int] = (②a: 1, b: 2)
proc fail() = raise (ref ValueError)(msg: (ref Note)(①msg: "x").①msg)
echo pair().②a
"#,
    );
    fixture.assert_references();
    fixture.assert_rename('①');
    fixture.assert_rename('②');
}

#[test]
fn a_label_of_a_tuple_variable_is_no_objects_field() {
    let fixture = Fixture::new(
        "
#- main.nim
type Cursor = object
  ①line: int
proc moved(cursor: Cursor): bool =
  let (before, other) = ((line: 0), cursor)
  let start = (column: 0, line: cursor.①line)
  let copy = cursor
  start.line != copy.①line + other.①line + before.line
",
    );
    fixture.assert_references();
    fixture.assert_rename('①');
}
