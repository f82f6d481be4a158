//! What the index says that a name means, and when it declines.

use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use expect_test::{Expect, expect};
use nimlangserver::index::{self, Declaration, IndexedFile, Resolution, Resolver};

use crate::differential;
use crate::fixture::Fixture;

/// A line for each cursor. The library's declarations differ between versions, so they are elided.
#[track_caller]
fn check(text: &str, expected: Expect) {
    let fixture = Fixture::new(text);
    let resolver = fixture.resolver();
    let show = |it: &Declaration| {
        if it.source().path().starts_with(&fixture.folder) {
            format!("{it:?}")
        } else {
            "library".into()
        }
    };
    let lines = fixture.cursors.iter().map(|&cursor| {
        let reference = resolver.resolve(&fixture.file, cursor).expect("a name at the cursor");
        let mut found: Vec<_> = reference.resolution.declarations().iter().map(show).collect();
        found.dedup();
        let verdict = match reference.resolution {
            Resolution::Proven(_) => "is",
            Resolution::Candidates(_) => "may be",
            Resolution::Unknown => "is unknown",
        };
        let name = &fixture.file.source().as_str()[reference.range];
        format!("{name} {verdict} {}", found.join(" | ")).trim_end().to_owned() + "\n"
    });
    expected.assert_eq(&lines.collect::<String>());
}

#[test]
fn scopes_hide_and_end() {
    check(
        "
let size = 1
proc grow[T]($0step: T, limit = $0step): $0T =
  let size = $0size + 1
  for size in 0 .. $0size:
    echo $0size
  if (let half = 2; half > 0): echo $0half
  try: discard
  except IOError as error: echo $0error.msg
  block search: break $0search
  $0result = $0s_iZe
echo $0half",
        expect![[r#"
            step is main.nim:2 step: T
            step is main.nim:2 step: T
            T is main.nim:2 T
            size is main.nim:1 let size = 1
            size is main.nim:3 let size = size + 1
            size is main.nim:4 size
            half is main.nim:6 let half = 2
            error is main.nim:8 error
            search is main.nim:9 block search
            result is main.nim:2 var result: T
            s_iZe is main.nim:3 let size = size + 1
            half is unknown
        "#]],
    );
}

#[test]
fn types_see_their_whole_section() {
    check(
        "type\n  A = object\n    b: $0B\n    n: $0int\n  B = ref $0A",
        expect![[r#"
            B is main.nim:5 type B = ref A
            int is library
            A is main.nim:2 type A = object
        "#]],
    );
}

#[test]
fn a_routine_is_proven_only_without_overloads() {
    check(
        "
proc later(a: int)
proc twice(a: int) = discard
proc twice(a: string) = discard
$0later(1)
$0twice(1)
proc $0later(a: int) = discard
proc f(twice: int) = $0twice($0twice)",
        expect![[r#"
            later is main.nim:6 proc later(a: int)
            twice may be main.nim:3 proc twice(a: string) | main.nim:2 proc twice(a: int)
            later is main.nim:6 proc later(a: int)
            twice may be main.nim:7 twice: int | main.nim:3 proc twice(a: string) | main.nim:2 proc twice(a: int)
            twice is main.nim:7 twice: int
        "#]],
    );
}

#[test]
fn the_number_of_arguments_can_settle_a_call() {
    check(
        "
proc paint(a: int) = discard
proc paint(a, b: int, c = 0) = discard
proc paint(a, b, c: string, rest: varargs[int]) = discard
$0paint(1)
1.$0paint 2
$0paint(1, 2, 3)
template forward(all: varargs[untyped]) = $0paint(all)",
        expect![[r#"
            paint is main.nim:1 proc paint(a: int)
            paint is main.nim:2 proc paint(a, b: int, c = 0)
            paint may be main.nim:3 proc paint(a, b, c: string, rest: varargs[int]) | main.nim:2 proc paint(a, b: int, c = 0) | main.nim:1 proc paint(a: int)
            paint may be main.nim:3 proc paint(a, b, c: string, rest: varargs[int]) | main.nim:2 proc paint(a, b: int, c = 0) | main.nim:1 proc paint(a: int)
        "#]],
    );
}

#[test]
fn a_pragma_may_turn_a_variable_into_anything() {
    check(
        "import std/decls\nvar a = 1\nvar b {.byaddr.} = a\necho $0a, $0b",
        expect![[r#"
        a is main.nim:2 var a = 1
        b may be main.nim:3 var b = a
    "#]],
    );
}

#[test]
fn when_branches() {
    check(
        "
when defined($0windows):
  const sep = 1
  echo $0sep
else:
  const sep = 2
  const alone = $0sep
echo $0sep, $0alone",
        expect![[r#"
            windows is unknown
            sep is main.nim:2 const sep = 1
            sep is main.nim:5 const sep = 2
            sep may be main.nim:5 const sep = 2 | main.nim:2 const sep = 1
            alone is main.nim:6 const alone = sep
        "#]],
    );
}

#[test]
fn imports_exports_and_filters() {
    check(
        "
#- deep.nim
const shown* = 1
const barred* = 2
const private = 3
#- single.nim
type Color* = enum red, green
const other* = 1
#- hub.nim
import deep, single
export deep except barred
export Color
#- picked.nim
const one* = 1
const two* = 2
#- main.nim
import $0hub
from picked as p import $0one
echo $0shown, $0barred, $0private, $0red, $0other, $0one, $0two, p.$0two, $0hub.$0shown",
        expect![[r#"
            hub is hub.nim:1 module hub
            one is picked.nim:1 const one* = 1
            shown is deep.nim:1 const shown* = 1
            barred is unknown
            private is unknown
            red may be single.nim:1 red
            other is unknown
            one is picked.nim:1 const one* = 1
            two is unknown
            two may be picked.nim:2 const two* = 2
            hub is hub.nim:1 module hub
            shown is deep.nim:1 const shown* = 1
        "#]],
    );
}

#[test]
fn an_included_file_sees_what_precedes_it() {
    check(
        "
#- lib.nim
const imported* = 1
#- main.nim
import lib
const before = 1
proc announced()
include part
const after = 2
#- part.nim
proc announced() = discard
echo $0before, $0after, $0imported
$0announced()",
        expect![[r#"
            before is main.nim:2 const before = 1
            after may be main.nim:5 const after = 2
            imported is lib.nim:1 const imported* = 1
            announced is part.nim:1 proc announced()
        "#]],
    );
}

#[test]
fn templates_and_macros_may_bind_names() {
    check(
        "
import std/[macros, sequtils]
let it, plain, handle = 1
template withHandle(name, body: untyped) =
  block:
    var $0name = $0plain
    $0body
template leak() {.dirty.} =
  let plain2 = $0plain
macro dsl(body: untyped) = discard
let plain2 = 0
echo @[1].mapIt($0it)
withHandle(handle): echo $0handle, $0plain
dsl: echo $0plain
proc f() =
  echo $0plain2
  leak()
  echo $0plain2",
        expect![[r#"
            name is main.nim:3 name: untyped
            plain is main.nim:2 let plain = 1
            body is main.nim:3 body: untyped
            plain may be main.nim:2 let plain = 1
            it may be main.nim:2 let it = 1
            handle may be main.nim:2 let handle = 1
            plain is main.nim:2 let plain = 1
            plain may be main.nim:2 let plain = 1
            plain2 is main.nim:10 let plain2 = 0
            plain2 may be main.nim:10 let plain2 = 0
        "#]],
    );
}

#[test]
fn a_template_may_add_an_overload() {
    check(
        "
template define(T) =
  proc describe(x: T) = discard
proc describe(x: int) = discard
define(string)
$0describe(\"\")",
        expect![[r#"
            describe may be main.nim:3 proc describe(x: int)
        "#]],
    );
}

#[test]
fn members_of_written_types() {
    check(
        "
type
  Base = object of RootObj
    id: int
  Node = ref object of Base
    next: Node
    pair: tuple[id: int]
  Side = enum left, right
proc walk(n: Node, depth = 0) =
  let copy = Node($0next: n)
  echo n.$0next.$0id, copy.$0pair, Side.$0left, [n][0].$0next
  n.$0walk()
  walk(n, $0depth = 1)",
        expect![[r#"
            next is main.nim:5 next: Node
            next is main.nim:5 next: Node
            id is main.nim:3 id: int
            pair is main.nim:6 pair: tuple[id: int]
            left is main.nim:7 left
            next may be main.nim:5 next: Node | library
            walk is main.nim:8 proc walk(n: Node, depth = 0)
            depth is main.nim:8 depth = 0
        "#]],
    );
}

#[test]
fn format_strings_hold_code() {
    check(
        "import std/strformat\nlet width = 1\necho &\"{$0width:>3} {{width}}\", fmt\"{1 + $0width=}\"",
        expect![[r#"
            width is main.nim:2 let width = 1
            width is main.nim:2 let width = 1
        "#]],
    );
}

#[test]
fn a_missing_import_leaves_routines_unproven() {
    check(
        "import nowhere\nproc f(a: int): int = $0a\necho $0f(1)",
        expect![[r#"
        a is main.nim:2 a: int
        f may be main.nim:2 proc f(a: int): int
    "#]],
    );
}

#[test]
fn cycles_of_imports_includes_and_types_end() {
    check(
        "
#- a.nim
import main
export main
include a
type Loop* = Loop
#- main.nim
import a
export a
var x: $0Loop
echo x.$0nothing",
        expect![[r#"
            Loop is a.nim:4 type Loop* = Loop
            nothing is unknown
        "#]],
    );
}

#[test]
fn a_change_on_disk_is_seen_by_the_next_view() {
    let fixture = Fixture::new("#- a.nim\nconst x* = 1\n#- main.nim\nimport a\necho $0x");
    for (text, expected) in [("const x* = 2", 1), ("const y* = 2", 0), ("\nlet x* = 2", 1)] {
        fs::write(fixture.folder.join("a.nim"), text).unwrap();
        let files = Fixture::view();
        let resolver = Resolver::new(&files, &fixture.workspace, fixture.file.source());
        let found = resolver.resolve(&fixture.file, fixture.cursors[0]).unwrap().resolution;
        assert_eq!(found.declarations().len(), expected);
        assert!(found.declarations().iter().all(|it| it.source().as_str() == text));
    }
}

#[test]
fn names_in_scope_past_the_end_of_a_block() {
    let fixture = Fixture::new(
        "let a = 1\nproc f(b: int) =\n  let a = 2\n  for c in d:\n    let e = 3\n    $0\n  $0\n$0\nlet z = 1",
    );
    let resolver = fixture.resolver();
    let lines = fixture.cursors.iter().map(|&cursor| {
        let all = resolver.names_in_scope(&fixture.file, cursor);
        assert!(
            all.iter().any(|it| it.name() == "echo") && all.iter().all(|it| it.name() != "mkDir")
        );
        let own = all.iter().filter(|it| it.source().path() == fixture.file.source().path());
        own.map(Declaration::signature).collect::<Vec<_>>().join(", ") + "\n"
    });
    expect![[r#"
        let e = 3, c, let a = 2, b: int, proc f(b: int), module main
        let a = 2, b: int, proc f(b: int), module main
        proc f(b: int), let a = 1, module main
    "#]]
    .assert_eq(&lines.collect::<String>());
}

#[test]
fn occurrences_in_every_spelling_and_role() {
    let fixture = Fixture::new(
        "proc sendMail(sendMail: int)\nsend_mail(sendmail = 1)\nx.`sendMail` = A(sendMail: &\"{sendMail}\")\n# sendMail\nSendMail",
    );
    let roles: Vec<_> =
        fixture.file.occurrences_of("sendmail").map(|it| format!("{:?}", it.role)).collect();
    expect!["Declaration Declaration Call NamedArgument MemberWrite ConstructorField Use"]
        .assert_eq(&roles.join(" "));
}

#[test]
fn what_a_declaration_tells() {
    let fixture = Fixture::new(
        "
proc area*(w, h: int, # Pixels.
           scale = 1.0): float {.deprecated.}
  ## Forward.
when defined(js): discard
else:
  proc $0area(w, h: int, scale = 1.0): float = 1",
    );
    let body = fixture.file.declaration_at(fixture.cursors[0]).unwrap();
    let forward = fixture.resolver().forward_of(&body).unwrap();
    assert_eq!(fixture.resolver().bodies_of(&forward), std::slice::from_ref(&body));
    assert_eq!(forward.signature(), "proc area*(w, h: int, scale = 1.0): float {.deprecated.}");
    assert_eq!(forward.documentation().unwrap(), "Forward.");
    assert!(forward.is_deprecated() && forward.is_exported() && forward.is_bodiless());
    assert_eq!(body.conditions(), ["else"]);
    let parameters: Vec<_> = body.parameters().map(|it| it.signature()).collect();
    assert_eq!(parameters, ["w: int", "h: int", "scale = 1.0"]);
}

#[test]
fn the_deepest_trees_fit_a_small_stack() {
    let openers = [
        "f(",
        "a.",
        "a & ",
        "a := ",
        "(if a: ",
        "(proc() = ",
        "f(g do: ",
        "(let a = ",
        "x => ",
        "(for a in ",
    ];
    let test = move || {
        for opener in openers {
            let fixture = Fixture::new(&format!("let a = {}x", opener.repeat(1100)));
            let last = *fixture.file.occurrences().last().unwrap();
            assert!(fixture.resolver().resolve(&fixture.file, last.range().start()).is_some());
        }
        let blocks: String = (0..1100).map(|level| format!("{:level$}when a:\n", "")).collect();
        assert!(IndexedFile::new(Fixture::new(&blocks).file.source()).occurrences().len() > 900);
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn the_warm_up_covers_the_workspace_and_what_it_imports_unless_stopped() {
    let fixture = Fixture::new("#- lone.nim\n#- main.nimble\n#- main.nim\nimport std/json\n");
    let warm_up = |stop| index::warm_up(&fixture.files, &fixture.workspace, &AtomicBool::new(stop));
    assert_eq!(warm_up(true), 0);
    let graph = fixture.workspace.graph(&fixture.files, fixture.resolver().root());
    assert!(graph.sources().any(|source| source.path().ends_with("parsejson.nim")));
    assert_eq!(warm_up(false), graph.sources().count() + ["lone.nim", "main.nimble"].len());
}

#[test]
fn the_index_never_disagrees_with_nimsuggest() {
    let fixture = Fixture::new("import std/[json, parseopt, strutils, uri]");
    let graph = fixture.workspace.graph(&fixture.files, fixture.resolver().root());
    let is_sampled = |path: &Path| {
        ["parseopt.nim", "uri.nim", "parsejson.nim"].iter().any(|it| path.ends_with(it))
    };
    let copies = graph.sources().filter(|source| is_sampled(source.path())).map(|source| {
        let copy = fixture.folder.join(source.path().file_name().unwrap());
        fs::write(&copy, source.as_str()).unwrap();
        copy
    });
    let copies: Vec<_> = copies.collect();
    let files = Fixture::view();
    let sources: Vec<_> = copies.iter().map(|path| files.read(path).unwrap()).collect();
    let tally = differential::compare(&files, &fixture.workspace, &sources, 100, 1);
    assert!(tally.disagreements.is_empty() && tally.agreed > 30, "{tally}");
}

#[test]
fn a_call_may_declare_only_what_the_templates_that_it_reaches_do() {
    check(
        "
#- declaring.nim
template declare*() {.dirty.} =
  let key = 'k'
template `?>`*(value: char, body: untyped) =
  let key {.inject.} = value
  body
#- relaying.nim
import declaring
template relay*() = declare()
template run*(routine: untyped) = routine()
template keyed*(body: untyped) = 'k' ?> body
#- main.nim
import declaring, relaying
proc asserted(key: int) =
  assert key > 0
  echo $0key
proc relayed(key: int) =
  relay()
  echo $0key
proc handed(key: int) =
  run(declare)
  echo $0key
proc wrapped(key: int) =
  keyed: echo $0key
",
        expect![[r#"
            key is main.nim:2 key: int
            key may be main.nim:5 key: int
            key may be main.nim:8 key: int
            key may be main.nim:11 key: int
        "#]],
    );
}
