//! Renames randomly chosen symbols of a project through the command line, and checks every root
//! after each one. Times that, and a search for their references, beside the check.
//!
//! `cargo bench --bench rename -- PROJECT [COUNT] [SEED]`. It works on a copy, and needs `nim` on
//! `PATH`. It fails if a rename breaks the project, or if more than 5% are not made.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nimlangserver::index::{Declaration, DeclarationKind, IndexedFile};
use nimlangserver::project::Workspace;
use nimlangserver::text::{Encoding, is_identifier_byte};
use nimlangserver::vfs::{Disk, Files};
use serde_json::Value;

const MAX_REFUSED_SHARE: f64 = 0.05;
/// For a cold search or rename, as a multiple of a check of the whole project.
const TARGET: f64 = 1.5;

struct Project {
    directory: PathBuf,
    /// The files and lines that have errors before any rename.
    errors: BTreeSet<String>,
}

#[derive(Default)]
struct Tally {
    kinds: BTreeMap<String, usize>,
    refused: usize,
    broken: usize,
    references_seconds: Vec<f64>,
    rename_seconds: Vec<f64>,
    check_seconds: Vec<f64>,
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    let original = arguments.first().context("usage: PROJECT [COUNT] [SEED]")?;
    let count = arguments.get(1).map_or(Ok(70), |it| it.parse())?;
    let seed = arguments.get(2).map_or(Ok(1_u64), |it| it.parse())?;

    let scratch = tempfile::tempdir()?;
    let directory = dunce::canonicalize(scratch.path())?;
    copy(Path::new(original), &directory)?;
    let mut project = Project { directory, errors: BTreeSet::new() };
    project.errors = project.check()?;
    println!("{} lines have errors to begin with", project.errors.len());

    let mut tally = Tally::default();
    for symbol in project.sample(count, seed) {
        *tally.kinds.entry(format!("{:?}", symbol.kind())).or_default() += 1;
        project.try_rename(Path::new(original), &symbol, &mut tally)?;
    }
    let Tally { kinds, refused, broken, .. } = &tally;
    let tried: usize = kinds.values().sum();
    println!("{tried} symbols: {kinds:?}\n{broken} broke the project, {refused} were not renamed");
    let check = percentile(&tally.check_seconds, 50);
    println!("check: {check:.2} s");
    for (step, seconds) in
        [("references", &tally.references_seconds), ("rename", &tally.rename_seconds)]
    {
        let [median, p95, slowest] = [50, 95, 100].map(|it| percentile(seconds, it) / check);
        let over = seconds.iter().filter(|it| **it > TARGET * check).count();
        println!(
            "cold {step}: median {median:.2}x the check, p95 {p95:.2}x, slowest {slowest:.2}x; {over} over {TARGET}x"
        );
    }
    ensure!(
        *broken == 0 && *refused as f64 <= MAX_REFUSED_SHARE * tried as f64,
        "a target is missed"
    );
    Ok(())
}

impl Project {
    /// Evenly from every named declaration in the files that a root reaches. An operator has no
    /// identifier to rename, and `result` no declaration.
    fn sample(&self, count: usize, seed: u64) -> Vec<Declaration> {
        use DeclarationKind::*;
        let files = Files::new(Arc::new(Disk::default()), Arc::default());
        let workspace = Workspace::new(vec![self.directory.clone()], Arc::default());
        let roots = workspace.roots(&files);
        let is_own = |path: &&PathBuf| {
            !workspace.is_dependency(&files, path)
                && roots.iter().any(|root| workspace.reaches_file(&files, root, path))
        };
        let layout = workspace.scan(&files);
        let sources = layout.sources.iter().filter(is_own).filter_map(|it| files.read(it).ok());
        let declared = |source| IndexedFile::new(&source).declarations().collect::<Vec<_>>();
        let mut all: Vec<_> = sources.flat_map(declared).collect();
        all.retain(|it| {
            !matches!(it.kind(), Result | Suite | Test) && it.name().bytes().all(is_identifier_byte)
        });
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        all.sort_by_cached_key(|it| hasher.hash_one((seed, self.position(it))));
        all.truncate(count);
        all
    }

    fn try_rename(&self, original: &Path, symbol: &Declaration, tally: &mut Tally) -> Result<()> {
        let (position, new_name) = (self.position(symbol), format!("{}Renamed", symbol.name()));
        let started = Instant::now();
        let found = self.run(&["references", &position]).map(|_| started.elapsed().as_secs_f64());
        tally.references_seconds.extend(found.as_ref());
        let found = found.map_or_else(|it| format!("FAILED {it}"), |it| format!("{it:.2} s"));
        let started = Instant::now();
        let renamed = self.run(&["rename", &position, &new_name, "--write"]);
        let seconds = started.elapsed().as_secs_f64();
        let outcome = match renamed {
            Ok(renamed) if renamed["refusal"].is_null() => {
                tally.rename_seconds.push(seconds);
                let started = Instant::now();
                let errors = self.check()?;
                tally.check_seconds.push(started.elapsed().as_secs_f64());
                let edits = renamed["edits"].as_array().context("no edits")?;
                for path in edits.iter().filter_map(|edit| edit["location"]["path"].as_str()) {
                    fs::write(self.directory.join(path), fs::read(original.join(path))?)?;
                }
                let new = errors.difference(&self.errors).next();
                tally.broken += usize::from(new.is_some());
                new.map_or(format!("{} edits", edits.len()), |place| format!("BROKE {place}"))
            }
            refused => {
                tally.refused += 1;
                refused.map_or_else(
                    |it| format!("FAILED {it}"),
                    |it| format!("REFUSED {}", it["refusal"]),
                )
            }
        };
        println!(
            "{position} {:?} {}: references {found}, rename {seconds:.2} s: {outcome}",
            symbol.kind(),
            symbol.name()
        );
        Ok(())
    }

    /// `nim check` on every root.
    fn check(&self) -> Result<BTreeSet<String>> {
        let report = self.run(&["check"])?;
        let listed = |key: &str| report[key].as_array().into_iter().flatten();
        let errors = listed("diagnostics").filter(|it| it["severity"] == "error");
        let places = errors.map(|it| format!("{}:{}", it["path"], it["line"]));
        Ok(places.chain(listed("failures").map(Value::to_string)).collect())
    }

    fn run(&self, arguments: &[&str]) -> Result<Value> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nimlangserver"));
        command.args(arguments).args(["--format", "json"]).current_dir(&self.directory);
        let output = command.output()?;
        let said = || String::from_utf8_lossy(&output.stderr).trim().to_owned();
        serde_json::from_slice(&output.stdout).with_context(said)
    }

    fn position(&self, symbol: &Declaration) -> String {
        let source = symbol.source();
        let at = source.text().line_col(symbol.name_range().start(), Encoding::Utf32);
        let path = source.path().trim_prefix(&self.directory);
        format!("{}:{}:{}", path.display(), at.line + 1, at.col + 1)
    }
}

/// By nearest rank.
fn percentile(seconds: &[f64], percent: usize) -> f64 {
    let mut sorted = seconds.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (sorted.len() * percent).div_ceil(100);
    sorted.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let mut walk = ignore::WalkBuilder::new(from);
    walk.standard_filters(false).filter_entry(|entry| entry.file_name() != ".git");
    for entry in walk.build() {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from)?);
        if entry.path().is_dir() {
            fs::create_dir_all(target)?;
        } else if entry.path().is_file() {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}
