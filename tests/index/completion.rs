//! The completion context, and what is offered without a compiler.

use expect_test::{Expect, expect};
use nimlangserver::ide::{self, CompletionPlace::*, Suggestion};
use nimlangserver::syntax;
use nimlangserver::text::TextSize;

use crate::fixture::Fixture;

#[test]
fn the_place_of_the_cursor() {
    for (marked, expected) in [
        ("$0", Some(Name)),
        ("proc f =\n  retu$0", Some(Name)),
        ("import a\n$0", Some(Name)),
        ("import a\nimp$0", Some(Name)),
        ("let a = $0", Some(Name)),
        ("let a: int = b$0", Some(Name)),
        ("for a in $0", Some(Name)),
        ("0..$0", Some(Name)),
        ("a.$0", Some(Member)),
        ("f(a.b$0c)", Some(Member)),
        ("if a.$0:\n  b", Some(Member)),
        ("a.in$0", Some(Member)),
        ("1.to$0", Some(Member)),
        ("var a: $0", Some(Type)),
        ("proc f(a: var $0", Some(Type)),
        ("proc f(a: seq[I$0]) = discard", Some(Type)),
        ("proc f(): $0", Some(Type)),
        ("type A = $0", Some(Type)),
        ("type A = object\n  b: i$0", Some(Type)),
        ("proc f() {.$0", Some(Pragma)),
        ("proc f() {.inline, in$0.} = discard", Some(Pragma)),
        ("{.push $0.}", Some(Pragma)),
        ("proc f() {.raises: [$0].}", Some(Name)),
        ("import $0", Some(ModulePath)),
        ("import std/[os, $0", Some(ModulePath)),
        ("import\n  a,\n  b$0", Some(ModulePath)),
        ("from std/$0", Some(ModulePath)),
        ("from a import b, $0", Some(ImportedName)),
        ("import a as $0", None),
        ("# a.$0", None),
        ("echo \"a.$0\"", None),
        ("echo 1.$0", None),
        ("echo 12$0", None),
        ("proc $0", None),
        ("proc f(a: int, $0", None),
        ("let na$0", None),
        ("var $0", None),
        ("for $0", None),
    ] {
        let offset = TextSize::new(marked.find("$0").unwrap() as u32);
        let context = ide::completion_context(&syntax::parse(&marked.replace("$0", "")), offset);
        assert_eq!(context.map(|context| context.place), expected, "{marked:?}");
    }
}

fn offered(text: &str) -> Vec<String> {
    let fixture = Fixture::new(text);
    let context =
        ide::completion_context(&fixture.file.source().tree(), fixture.cursors[0]).unwrap();
    let show = |suggestion| match suggestion {
        Suggestion::Symbol(it) => it.name().to_owned(),
        Suggestion::Field(it) => format!("{}:", it.name()),
        Suggestion::Argument(it) => format!("{}=", it.name()),
        Suggestion::Keyword(name) | Suggestion::Pragma { name, .. } => name.to_owned(),
        Suggestion::Module(name) => name,
        Suggestion::Directory(name) => format!("{name}/"),
        Suggestion::Snippet { label, .. } => format!("{label}…"),
    };
    ide::suggestions(&fixture.resolver(), &fixture.file, &context).into_iter().map(show).collect()
}

#[track_caller]
fn check_first(text: &str, count: usize, expected: Expect) {
    expected.assert_eq(&offered(text).into_iter().take(count).collect::<Vec<_>>().join(" "));
}

#[track_caller]
fn check_has(text: &str, present: &[&str], absent: &[&str]) {
    let offered = offered(text);
    for name in present.iter().chain(absent) {
        assert_eq!(offered.contains(&name.to_string()), present.contains(name), "{name}");
    }
}

#[test]
fn module_paths() {
    let project = "#- top.nim\n#- src/util.nim\n#- src/net/dial.nim\n#- src/main.nim\n";
    check_has(
        &format!("{project}import $0"),
        &["std/", "util", "net/", "strutils"],
        &["main", "top"],
    );
    check_has(&format!("{project}import std/[os, $0]"), &["tables", "macros", "sha1"], &["util"]);
    check_first(&format!("{project}import std/[os], net/$0"), 9, expect!["dial"]);
    check_first(&format!("{project}include ../$0"), 9, expect!["src/ top"]);
    check_first(&format!("{project}import util $0"), 9, expect!["as except import"]);
}

#[test]
fn names_of_a_module() {
    let library = "#- lib.nim\nproc shown*() = discard\nproc private() = discard\n#- main.nim\n";
    check_first(&format!("{library}from lib import $0"), 9, expect!["shown"]);
    check_first(&format!("{library}import lib\nlib.$0"), 9, expect!["shown"]);
}

#[test]
fn keywords_and_snippets_fit_the_place() {
    check_has("proc f(a: int) =\n  retu$0", &["return", "a", "echo", "for…"], &["and"]);
    check_has("let a = b $0", &["and", "if"], &["return", "for…", "a"]);
    check_has("let a = 1\nvar b: $0", &["int", "ref"], &["a", "echo", "if"]);
}

#[test]
fn pragmas() {
    check_has("import std/asyncdispatch\nproc f() {.$0", &["inline", "async"], &["echo", "proc"]);
}

#[test]
fn constructor_fields_and_named_arguments_come_first() {
    let types = "type\n  Base = object of RootObj\n    id: int\n  Lamp = object of Base\n    watts: int\n    lit: bool\n";
    check_first(&format!("{types}let desk = Lamp($0)"), 4, expect!["watts: lit: id: Lamp"]);
    check_first(&format!("{types}let desk = Lamp(watts: 1, $0"), 3, expect!["lit: id: Lamp"]);
    check_first(
        "proc draw(x, y: int, thick = false) = discard\ndraw(1, $0)",
        3,
        expect!["y= thick= draw"],
    );
    let overloads =
        "proc draw(at: int, x, y: int) = discard\nproc draw(at: int, label = \"\") = discard\n";
    check_first(&format!("{overloads}1.draw($0)"), 4, expect!["label= x= y= draw"]);
    check_first(&format!("{overloads}draw(y = 1, $0)"), 3, expect!["at= x= draw"]);
}

#[test]
fn members_of_a_written_type() {
    let text = "type Lamp = ref object\n  watts: int\nproc dim(l: Lamp) = discard\nproc f(a: int, desk: Lamp) =\n  desk.$0";
    check_first(text, 9, expect!["watts dim"]);
}
