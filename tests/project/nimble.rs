//! Reading `.nimble` files.

use std::fmt::Write;

use expect_test::{Expect, expect};

use crate::fixture::Fixture;

fn describe(files: &str) -> String {
    let fixture = Fixture::new(&format!("#- pkg.nimble\n{files}"));
    let package = fixture.workspace.package_of(&fixture.files(), &fixture.path("a.nim")).unwrap();
    let (version, sources) = (&package.version, fixture.show(&package.source_directory));
    let mut text = format!("{} {version:?} in {sources} for {}\n", package.name, package.backend);
    let mut line = |label: &str, item: String| writeln!(text, "{label} {item}").unwrap();
    package.bin.iter().for_each(|it| line("bin", it.clone()));
    package
        .named_bin
        .iter()
        .for_each(|(module, program)| line("bin", format!("{module} as {program}")));
    package.entry_points.iter().for_each(|it| line("entry", it.clone()));
    package.test_entry_point.iter().for_each(|it| line("test", it.clone()));
    for it in &package.requires {
        line(if it.is_optional { "may require" } else { "requires" }, it.to_string());
    }
    package.tasks.iter().for_each(|it| line("task", format!("{}: {}", it.name, it.description)));
    for it in &package.builds {
        line(
            &it.task,
            format!("builds {} for {} with {:?}", fixture.show(&it.file), it.backend, it.defines),
        );
    }
    package.unreadable.iter().for_each(|it| line("cannot read", it.clone()));
    text
}

fn check(files: &str, expected: Expect) {
    let described = describe(files);
    expected.assert_eq(&described);
    let (manifest, others) = files.split_at(files.find("\n#- ").unwrap_or(files.len()));
    assert_eq!(describe(&format!("\u{feff}{}{others}", manifest.replace('\n', "\r\n"))), described);
}

#[test]
fn constants_includes_and_conditions_are_evaluated() {
    check(
        r#"
import std/[os, strutils, strformat]
include "meta/numbers.nim"
const stem = "to" & "ol"
proc program(name: string, suffix = "_cli"): string =
  result = "apps" / name
  result.add suffix
version = $major & "." & $minor & "." & staticRead("PATCH").strip
src_dir = "lib"
backend = when defined(neverSet): "js" else: "cpp"
bin = @[program(stem), &"{stem}{minor}"]
bin.add program(suffix = "d", name = "server")
namedBin = {"a": "b"}.toTable()
namedBin["c"] = "d"
entryPoints = @["lib/one.nim"]
testEntryPoint = "tests/all.nim"
requires "nim >= 1.6", "jsony, zippy ^= 0.10"
when (NimMajor, NimMinor) >= (1, 4) and not defined(neverSet):
  requires("modern")
else:
  requires "ancient"
for name in ["x", "y"]: requires name & " == 1"
taskRequires "test", "unittest2"
feature "tls":
  requires "bearssl"
#- meta/numbers.nim
const
  major* {.intdefine.}: int = 2
  minor* = major + 1
#- PATCH
7
"#,
        expect![[r#"
            pkg Some("2.3.7") in lib for cpp
            bin apps/tool_cli
            bin tool3
            bin apps/serverd
            bin a as b
            bin c as d
            entry lib/one.nim
            test tests/all.nim
            requires nim >= 1.6
            requires jsony
            requires zippy ^= 0.10
            requires modern
            requires x == 1
            requires y == 1
            may require unittest2
            may require bearssl
        "#]],
    );
}

#[test]
fn tasks_are_listed_with_the_programs_that_they_compile() {
    check(
        r#"
srcDir = "src"
proc build(backend, file: string) =
  exec "nim " & backend & " " & gorge("flags") & " " & file
task web, "Build " & "the page":
  srcDir = "elsewhere"
  exec "mkdir -p out && nim js -d:release --define:who=me -o:out/a.js 'src/my app.nim' > log"
  withDir "admin":
    selfExec "js panel"
task native_build, "":
  build "cpp", "src/native.nim"
  exec "nim doc src/pkg.nim"
  exec "nim r -b:js tools/gen.nim argument"
task test, "Test":
  setCommand "c", "tests/all.nim"
before install:
  exec "nim js src/hook.nim"
"#,
        expect![[r#"
            pkg None in src for c
            task web: Build the page
            task native_build: 
            task test: Test
            web builds src/my app.nim for js with ["release", "who=me"]
            web builds admin/panel for js with []
            native_build builds src/native.nim for cpp with []
            native_build builds tools/gen.nim for js with []
            test builds tests/all.nim for c with []
        "#]],
    );
}

#[test]
fn what_needs_running_is_reported_and_not_run() {
    check(
        r#"
version = gorge("git describe")
bin = @["known", gorge("ls")]
srcDir = "src"
if gorge("uname") == "Plan9":
  backend = "js"
  requires "nine"
requires gorge("cat deps")
include "gone.nims"
let broken = (
"#,
        expect![[r#"
            pkg None in src for c
            bin known
            may require nine
            cannot read `requires gorge("cat deps")`
            cannot read the included file gone.nims, which is missing
            cannot read line 10: expected ')' to close this
            cannot read the value of `version`
            cannot read the value of `bin`
            cannot read the value of `backend`
        "#]],
    );
}

#[test]
fn the_old_ini_format_is_read() {
    check(
        r#"
[Package]
name = "pkg"
version = "0.2"
SrcDir = src
; bin = "commented"
bin = "one, two"

[Deps]
Requires: "nim >= 0.10.0, jester >= 0.1"
"#,
        expect![[r#"
            pkg Some("0.2") in src for c
            bin one
            bin two
            requires nim >= 0.10.0
            requires jester >= 0.1
        "#]],
    );
}

#[test]
fn a_script_that_would_never_end_is_still_read() {
    let nested = format!("let deep = {}1{}", "(".repeat(900), ")".repeat(900));
    for endless in [
        "proc f(): string = f() & f()\nversion = f()",
        "proc f(s: string) = f(s & s)\nf(\"x\")",
        "proc f(s: seq) = f(@[s, s])\nf(@[])",
        "while true: discard",
        "include \"pkg.nimble\"",
        "const s = \"{fmt(s)}{fmt(s)}\"\nversion = fmt(s)",
        &nested,
    ] {
        let described = describe(&format!("srcDir = \"src\"\n{endless}"));
        assert!(described.starts_with("pkg None in src"), "{endless}: {described}");
    }
}
