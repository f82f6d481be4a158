//! What discovery predicts is what the real compiler does.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use nimlangserver::project::Root;
use nimlangserver::vfs::real_path;

use crate::fixture::Fixture;

/// Runs `nim check` as the server would, and gives what it printed.
fn nim_check(fixture: &Fixture, root: &Root) -> String {
    let output = Command::new(&root.toolchain.as_ref().unwrap().nim)
        .args([
            "check",
            "--listFullPaths",
            "--processing:filenames",
            "--hint:Conf:on",
            "--colors:off",
        ])
        .args(&root.arguments)
        .arg(&root.file)
        .current_dir(&root.working_directory)
        .env("HOME", fixture.top.join("home"))
        .env_remove("NIMBLE_DIR")
        .env_remove("XDG_CONFIG_HOME")
        .output()
        .unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{text}");
    text
}

/// The root compiles, with the predicted configuration files, from the predicted modules.
fn check(fixture: &Fixture, root: &Root) {
    let output = nim_check(fixture, root);
    let between = |line: &str, start: &str, end: &str| {
        Some(real_path(line.strip_suffix(end)?.rsplit_once(start)?.1.as_ref()))
    };
    let configs: Vec<_> =
        output.lines().filter_map(|it| between(it, "config file '", "' [Conf]")).collect();
    let predicted = root.config_files.iter().filter(|file| !file.ends_with("included.nims"));
    assert_eq!(predicted.map(|file| real_path(file)).collect::<Vec<_>>(), configs);

    let graph = fixture.workspace.graph(&fixture.files(), root);
    // What comes before the list of configuration files was compiled for their sake.
    let (_, program) = output.rsplit_once("[Conf]").unwrap();
    let compiled = program.lines().filter_map(|line| between(line, ": ", " [Processing]"));
    let compiled: BTreeSet<_> =
        compiled.filter(|it| it.extension().is_some_and(|it| it == "nim")).collect();
    let is_own = |path: &&Path| path.starts_with(&fixture.top);
    let predicted: BTreeSet<_> =
        graph.sources().map(|source| source.path()).filter(is_own).collect();
    assert_eq!(predicted, compiled.iter().map(PathBuf::as_path).filter(is_own).collect());
    // The library has branches for other systems, so there the graph holds more than is compiled.
    let unforeseen: Vec<_> = compiled.iter().filter(|path| !graph.contains(path)).collect();
    assert!(unforeseen.is_empty(), "{unforeseen:?}");
}

#[test]
fn every_root_of_the_sample_projects_compiles() {
    for (name, count) in [("shop", 4), ("fullstack", 2)] {
        let fixture = Fixture::of_project(name);
        let roots = fixture.workspace.roots(&fixture.files());
        assert_eq!(roots.len(), count);
        roots.iter().for_each(|root| check(&fixture, root));
    }
}

#[test]
fn every_way_of_naming_a_module_finds_the_compilers_choice() {
    let fixture = Fixture::new(
        r#"
#- app.nimble
srcDir = "src"
requires "dep < 2"
#- nim.cfg
path = "first" # A comment.
#[ path = "wrong" ]#
-d:feature
hint[XDeclaredButNotUsed]:off
gcc.path = "wrong"
@if feature and not (other or js):
  --path:r"second"
  @if other: path:"wrong" @end
@elif feature:
  path:"wrong"
@else:
  path:"wrong"
@end
p:"$projectDir/../" & "third"
import:"implicit"
#- config.nims
import std/os
const base = currentSourcePath().parentDir
when defined(feature): switch("path", base / "fourth")
else: --path:"wrong"
for name in ["fifth"]: switch("path", name)
include "included.nims"
patchFile("stdlib", "colors", "patched/colors")
#- included.nims
--path:sixth
#- src/app.nims
--path:"../seventh"
#- src/app.nim
import std/[json, sequtils], strutils as text, "quoted/mod.nim", "$lib/pure/math", "$config/viaconfig"
import ./near, ../far, sub / [one, two], Shouted, pkg/os, dep, dep/part, undeclared
from std/colors import nil
import a1, a2, a3, a4, a5, a6, a7, tables
include sub/part
#- src/quoted/mod.nim
#- src/viaconfig.nim
#- src/near.nim
#- src/json.nim
#- src/sub/one.nim
import near, sibling
#- src/sub/sibling.nim
#- src/sub/two.nim
import sets
#- src/sets.nim
#- src/sub/part.nim
import beside
#- src/sub/beside.nim
#- far.nim
#- patched/colors.nim
#- first/implicit.nim
#- first/shouted.nim
#- first/near.nim
#- first/a1.nim
#- first/a2.nim
#- second/a2.nim
#- second/a3.nim
#- third/a3.nim
#- third/a4.nim
#- fourth/a4.nim
#- fourth/a5.nim
#- fifth/a5.nim
#- fifth/a6.nim
#- sixth/a6.nim
#- sixth/a7.nim
#- seventh/a7.nim
#- wrong/a1.nim
#- ../home/.config/nim/nim.cfg
#- ../home/.nimble/pkgs/dep-1.0/dep.nimble
#- ../home/.nimble/pkgs/dep-1.0/dep.nim
#- ../home/.nimble/pkgs/dep-1.0/dep/part.nim
#- ../home/.nimble/pkgs/dep-2.0/dep.nim
#- ../home/.nimble/pkgs/undeclared-1.9/undeclared.nim
#- ../home/.nimble/pkgs/undeclared-1.10/undeclared.nim
#- ../home/.nimble/pkgs/shadow-1.0/os.nim
"#,
    );
    let root = fixture.root("src/app.nim");
    check(&fixture, &root);
    let resolve = |module| root.resolve_import(&fixture.files(), &root.file, module);
    assert_eq!(resolve("std/json"), Some(fixture.library().join("pure/json.nim")));
    assert_eq!(resolve("\"$lib/pure/math\""), Some(fixture.library().join("pure/math.nim")));
    assert_eq!(resolve("std/private/since"), Some(fixture.library().join("std/private/since.nim")));
    for absent in ["./a1", "std/near", "pkg/strutils", "sub", "$unknown/near", ""] {
        assert_eq!(resolve(absent), None, "{absent}");
    }
}

#[test]
fn odd_folder_names_reach_the_compiler_intact() {
    let folder = "f# 50% ü, $5";
    let fixture = Fixture::new(&format!(
        "#- {folder}/p.nimble\nsrcDir = \"src\"\n#- {folder}/src/shapes.nim\n#- {folder}/tests/t.nim\nimport shapes"
    ));
    check(&fixture, &fixture.root(format!("{folder}/tests/t.nim")));
}
