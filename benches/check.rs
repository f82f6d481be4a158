//! Times `nimlangserver check` on a package with twenty test files, against `nim check` on each root
//! in turn, and compares their findings.
//!
//! `cargo bench --bench check -- [ROUNDS]`. It needs `nim` and `git` on `PATH`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const TESTS: usize = 20;
const MODULES: usize = 5;

/// The file, line, severity and first line of the message.
type Finding = (String, u64, String, String);

fn main() -> Result<()> {
    let rounds = std::env::args().find_map(|it| it.parse().ok()).unwrap_or(3usize).max(1);
    let scratch = tempfile::tempdir()?;
    let package = dunce::canonicalize(scratch.path())?;
    let roots = write_package(&package)?;
    let run = |program: &str, arguments: &[&str]| {
        let output = Command::new(program).args(arguments).current_dir(&package).output();
        output.with_context(|| format!("cannot run {program}"))
    };
    let identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"];
    for step in [&["init"][..], &["add", "."], &["commit", "--no-gpg-sign", "-m", "Start"]] {
        ensure!(run("git", &[&identity, step].concat())?.status.success(), "git {step:?} failed");
    }
    let leaf = package.join("tests/t7.nim");
    fs::write(&leaf, fs::read_to_string(&leaf)? + "# changed\n")?;

    let ours = |options: &[&str]| {
        let arguments = [&["check", "--format", "json"], options].concat();
        our_findings(&run(env!("CARGO_BIN_EXE_nimlangserver"), &arguments)?)
    };
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..rounds {
        let expected = timed(&mut times[0], || {
            let check = |root| run("nim", &["check", "--listFullPaths", "--path:src", root]);
            let outputs = roots.iter().map(|root| check(root)).collect::<Result<Vec<_>>>()?;
            Ok(outputs.iter().flat_map(|it| nim_findings(it, &package)).collect::<BTreeSet<_>>())
        })?;
        let (count, found) = timed(&mut times[1], || ours(&[]))?;
        ensure!(count == roots.len() && !found.is_empty(), "{count} roots were checked");
        ensure!(found == expected, "only one has {:#?}", found.symmetric_difference(&expected));
        let (count, found) = timed(&mut times[2], || ours(&["--changed-since", "HEAD"]))?;
        ensure!(count == 1 && found.is_subset(&expected), "{count} roots were checked");
    }

    let cores = std::thread::available_parallelism()?.get();
    println!("{} roots, {cores} cores, identical findings, median of {rounds}", roots.len());
    let [serial, whole, changed] = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    });
    println!("nim check on each root  {serial:6.2} s");
    for (name, time, target) in
        [("check", whole, 0.85 * cores as f64), ("check --changed-since", changed, 10.0)]
    {
        println!("{name:<23} {time:6.2} s {:5.2}x (target {target:.1}x)", serial / time);
    }
    Ok(())
}

fn timed<T>(times: &mut Vec<f64>, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    let result = work();
    times.push(start.elapsed().as_secs_f64());
    result
}

/// Returns the roots. There are findings in the library, which several roots repeat, and in tests.
fn write_package(package: &Path) -> Result<Vec<String>> {
    fs::create_dir_all(package.join("src/ledger"))?;
    fs::create_dir(package.join("tests"))?;
    let write = |file: &str, text: String| fs::write(package.join(file), text);
    write("ledger.nimble", "version = \"1.0.0\"\nsrcDir = \"src\"\n".into())?;
    let imports = (0..MODULES).map(|n| format!("import ledger/part{n}\nexport part{n}\n"));
    write("src/ledger.nim", imports.collect())?;
    for n in 0..MODULES {
        let routine = |m| {
            format!(
                "proc total{n}x{m}*(lines: seq[string]): JsonNode =\n  var sums: CountTable[string]\n  \
                 for line in lines: sums.inc(line.strip, {m})\n  %sums.len\n"
            )
        };
        let routines: String = (1..=20).map(routine).collect();
        let header = "import std/[json, strutils, tables]\nlet spare = 0\n";
        write(&format!("src/ledger/part{n}.nim"), format!("{header}{routines}"))?;
    }
    let mut roots = vec!["src/ledger.nim".to_owned()];
    for t in 0..TESTS {
        let n = t % MODULES;
        let case = |m| format!("  test \"case {m}\": check total{n}x{m}(@[\"a\"]).getInt == 1\n");
        let cases: String = (1..=10).map(case).collect();
        let flaw = ["import std/math\n", "echo undefined\n"].get(t % 7).unwrap_or(&"");
        let file = format!("tests/t{t}.nim");
        write(
            &file,
            format!("import std/[json, unittest], ledger/part{n}\n{flaw}suite \"{t}\":\n{cases}"),
        )?;
        roots.push(file);
    }
    Ok(roots)
}

fn nim_findings(output: &Output, package: &Path) -> Vec<Finding> {
    let finding = |line: &str| {
        let (place, said) = line.split_once(") ")?;
        let ((file, point), (severity, text)) = (place.rsplit_once('(')?, said.split_once(": ")?);
        let file = Path::new(file).strip_prefix(package).ok()?.to_str()?.to_owned();
        let text = text.rsplit_once(" [").filter(|_| severity != "Error").map_or(text, |it| it.0);
        Some((file, point.split(',').next()?.parse().ok()?, severity.to_lowercase(), text.into()))
    };
    String::from_utf8_lossy(&output.stderr).lines().filter_map(finding).collect()
}

/// Also the number of roots that were checked.
fn our_findings(output: &Output) -> Result<(usize, BTreeSet<Finding>)> {
    let report: Value = serde_json::from_slice(&output.stdout)
        .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
    let finding = |it: &Value| {
        let text = |key: &str| Some(it[key].as_str()?.lines().next()?.to_owned());
        Some((text("path")?, it["line"].as_u64()?, text("severity")?, text("message")?))
    };
    let findings = report["diagnostics"].as_array().into_iter().flatten().filter_map(finding);
    Ok((report["roots"].as_array().map_or(0, Vec::len), findings.collect()))
}
