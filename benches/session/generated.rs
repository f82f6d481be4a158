//! Projects that are written for the run, at the two ends of the range of sizes.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

const MODULES_PER_PACKAGE: usize = 20;
const TYPES_PER_MODULE: usize = 25;
const PACKAGES: usize = 100;

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Generated {
    /// One file of a hundred lines, with no package around it
    Script,
    /// A hundred packages with 1.2 million lines: ten times the Nim compiler
    Workspace,
}

impl Generated {
    /// Returns the file that nimsuggest compiles and the one to edit, relative to `dir`.
    pub fn write(self, dir: &Path) -> io::Result<[PathBuf; 2]> {
        match self {
            Generated::Script => {
                fs::write(dir.join("script.nim"), module("Script", 4, None))?;
                Ok(["script.nim", "script.nim"].map(PathBuf::from))
            }
            Generated::Workspace => {
                write_package(dir, "estate")?;
                for name in (1..PACKAGES).map(|number| format!("lot{number}")) {
                    write_package(&dir.join("packages").join(&name), &name)?;
                }
                Ok(["src/estate.nim", "src/estate/part10.nim"].map(PathBuf::from))
            }
        }
    }
}

/// Each module uses the one before it, and the package's main module imports them all.
fn write_package(dir: &Path, name: &str) -> io::Result<()> {
    let modules = dir.join("src").join(name);
    fs::create_dir_all(&modules)?;
    fs::write(dir.join(format!("{name}.nimble")), MANIFEST)?;
    let prefix = |number: usize| format!("In{name}Part{number}");
    let mut imports = String::new();
    for number in 0..MODULES_PER_PACKAGE {
        let earlier = number.checked_sub(1).map(|it| (format!("part{it}"), prefix(it)));
        let text = module(&prefix(number), TYPES_PER_MODULE, earlier);
        fs::write(modules.join(format!("part{number}.nim")), text)?;
        imports += &format!("import {name}/part{number}\nexport part{number}\n");
    }
    fs::write(dir.join("src").join(format!("{name}.nim")), imports)
}

const MANIFEST: &str = r#"version = "1.0.0"
author = "Nobody"
description = "Generated"
license = "MIT"
srcDir = "src"
"#;

/// `earlier` is a module to import, with the prefix of its names.
fn module(prefix: &str, types: usize, earlier: Option<(String, String)>) -> String {
    let mut text = String::from("import std/[math, strutils, tables]\n");
    text.extend(earlier.iter().map(|(module, _)| format!("import {module}\n")));
    let used = earlier.as_ref().map_or(prefix, |(_, prefix)| prefix);
    for number in 0..types {
        let (shelf, other) = (format!("{prefix}Shelf{number}"), format!("{used}Shelf{number}"));
        text += &format!(
            r#"
type {shelf}* = object
  label*: string
  weights*: seq[float]
  counts*: Table[string, int]

proc load{shelf}*(text: string): {shelf} =
  let fields = text.split(',')
  result.label = fields[0].strip()
  for field in fields:
    let word = field.toLowerAscii()
    if word.startsWith("kg"):
      result.weights.add(parseFloat(word.substr(2)))
    result.counts[word] = result.counts.getOrDefault(word) + 1

proc total*(shelf: {shelf}): float =
  for weight in shelf.weights:
    result += sqrt(weight)

proc describe*(shelf: {shelf}, width: int): string =
  let spare = load{other}(shelf.label)
  let share = round(shelf.total() / max(spare.total(), 1.0))
  if shelf.weights.len > width:
    return align(formatFloat(share), width)
"#
        );
    }
    text
}
