//! Builds a root into a test program outside the user's tree, and runs it.
//!
//! The root is compiled as it is, so its configuration and `isMainModule` hold. `--include` adds
//! one import to it: `test_reporter.nim`, which serves both std/unittest and unittest2.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, bail};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tempfile::TempDir;

use super::check::{product_options, program_in};
use super::test_events::{Ending, Listener};
use super::{TestOutcome, installed};
use crate::config::Backend;
use crate::process::{self, Cancel, Entry, Pool, Priority, Transcript};
use crate::project::{Graph, Root, RootId, path_argument};
use crate::suggest::Invocation;
use crate::vfs::Files;

const REPORTER: &str = include_str!("test_reporter.nim");
/// Large programs take minutes to build.
const BUILD_PATIENCE: Duration = Duration::from_secs(30 * 60);

/// The directory of each root's last build, which spares the next most of the C compiler's work.
static SPARE_DIRECTORIES: LazyLock<Mutex<FxHashMap<RootId, TempDir>>> =
    LazyLock::new(Mutex::default);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Framework {
    Standard,
    Unittest2,
}

pub enum Build {
    Done(TestProgram),
    /// With the compiler's errors.
    Failed(String),
}

pub struct TestProgram {
    root: Arc<Root>,
    /// Until it is dropped.
    directory: Option<TempDir>,
    path: PathBuf,
}

pub enum Heard<'a> {
    Output(&'a str),
    Outcome(TestOutcome),
}

impl Framework {
    /// Those that `graph` imports, each with its module.
    pub fn used_by(root: &Root, graph: &Graph) -> Vec<(Framework, PathBuf)> {
        let standard = root.library().map(|library| library.join("pure").join("unittest.nim"));
        let standard = standard.filter(|path| graph.contains(path));
        let other = graph.sources().map(|it| it.path()).find(|it| it.ends_with("unittest2.nim"));
        let other = other.map(|path| (Framework::Unittest2, path.to_owned()));
        standard.map(|path| (Framework::Standard, path)).into_iter().chain(other).collect()
    }
}

impl TestProgram {
    pub fn build(
        files: &Files,
        root: &Arc<Root>,
        graph: &Graph,
        options: &[&str],
        cancel: &Cancel,
    ) -> anyhow::Result<Build> {
        let toolchain = root.toolchain.clone()?;
        let slot = Pool::global().transient(cancel)?;
        let spare = SPARE_DIRECTORIES.lock().remove(&root.id()).filter(|it| it.path().is_dir());
        let directory = spare.map_or_else(process::private_subdirectory, Ok)?;
        let hook = write_hook(directory.path(), &Framework::used_by(root, graph))?;
        let hook = path_argument("--include:", &hook).to_string_lossy().into_owned();
        let [cache, out] = product_options(directory.path());
        let mut leading = vec![root.backend.name(), &cache, &out, &hook];
        leading.extend(["--hints:off", "--warnings:off", "--colors:off", "--listFullPaths"]);
        leading.extend((root.backend == Backend::Js).then_some("-d:nodejs"));
        leading.extend(options);
        let invocation = Invocation::new(files, root, &[graph])?;
        let launch = process::Launch::from(invocation.command(&toolchain.nim, &leading));
        let launch = launch.metered(slot.meter());
        // A cancelled build may leave half an object file, so its directory is not kept.
        let output = process::run(launch, Priority::Interactive, BUILD_PATIENCE, cancel)?;
        let path = program_in(directory.path());
        let program = TestProgram { root: root.clone(), directory: Some(directory), path };
        if output.status.success() {
            return Ok(Build::Done(program));
        }
        let said = [output.stdout, output.stderr].concat();
        let said = Some(said.trim()).filter(|it| !it.is_empty());
        Ok(Build::Failed(said.map_or_else(|| output.status.to_string(), str::to_owned)))
    }

    /// `filters` are in the frameworks' syntax. `timeout` is for each test, and each gap between.
    pub fn run(
        &self,
        filters: &[String],
        timeout: Duration,
        cancel: &Cancel,
        mut on: impl FnMut(Heard),
    ) -> anyhow::Result<()> {
        let mut command = self.command()?;
        command.args(filters);
        let mut transcript = Transcript::start(command, Priority::Interactive)?;
        let mut listener = Listener::new();
        let ending = loop {
            match transcript.next(listener.since.checked_add(timeout), cancel)? {
                Entry::Line(line) => {
                    let (printed, outcome) = listener.hear(&line);
                    let heard = [printed.map(Heard::Output), outcome.map(Heard::Outcome)];
                    heard.into_iter().flatten().for_each(&mut on);
                }
                Entry::Ended(status) => break Ending::Exited(status.code(), status.to_string()),
                Entry::Overdue => break Ending::Hung(timeout),
            }
        };
        drop(transcript);
        listener.finish(ending).into_iter().map(Heard::Outcome).for_each(on);
        Ok(())
    }

    fn command(&self) -> anyhow::Result<Command> {
        let mut command = Command::new(&self.path);
        if self.root.backend == Backend::Js {
            let node = installed("node").next();
            command = Command::new(node.context("tests for JavaScript need `node` on PATH")?);
            command.arg(&self.path);
        }
        command.current_dir(&self.root.working_directory);
        Ok(command)
    }
}

impl Drop for TestProgram {
    fn drop(&mut self) {
        SPARE_DIRECTORIES.lock().extend(self.directory.take().map(|it| (self.root.id(), it)));
    }
}

/// What unittest2 says its tests are: each one's suite, name, file name and line. This runs the
/// program's top-level code.
pub fn list_by_running(
    files: &Files,
    root: &Arc<Root>,
    graph: &Graph,
    timeout: Duration,
    cancel: &Cancel,
) -> anyhow::Result<Vec<(String, String, String, u32)>> {
    let name = root.file.display();
    let program = match TestProgram::build(files, root, graph, &["-d:unittest2ListTests"], cancel)?
    {
        Build::Done(program) => program,
        Build::Failed(errors) => bail!("{name} does not compile:\n{errors}"),
    };
    let output = process::run(program.command()?, Priority::Interactive, timeout, cancel)?;
    anyhow::ensure!(output.status.success(), "{name} failed: {}", output.stderr.trim());
    Ok(listed(&output.stdout))
}

fn listed(output: &str) -> Vec<(String, String, String, u32)> {
    let (mut tests, mut suite, mut name) = (Vec::new(), "", None);
    for line in output.lines() {
        match line.split_once(": ") {
            Some(("Suite", rest)) => suite = rest,
            Some(("\tTest", rest)) => name = Some(rest),
            Some(("\tFile", place)) => tests.extend(name.take().and_then(|name| {
                let (file, line) = place.rsplit_once(':')?;
                Some((suite.to_owned(), name.to_owned(), file.to_owned(), line.parse().ok()?))
            })),
            _ => {}
        }
    }
    tests
}

/// The file to include. Every module gets it, and so does each `config.nims`.
fn write_hook(directory: &Path, frameworks: &[(Framework, PathBuf)]) -> anyhow::Result<PathBuf> {
    let import = |path: &Path| {
        format!("import r\"{}\"", path.to_string_lossy().replace('"', "\"\"").replace('$', "$$"))
    };
    let mut hook = "when isMainModule and not defined(nimscript):\n  discard\n".to_owned();
    for (framework, module) in frameworks {
        let reporter = directory.join(format!("nimlangserver{framework:?}.nim"));
        let mut text = format!("{}\n{REPORTER}", import(module));
        if *framework == Framework::Standard {
            // It prints nothing once there is a formatter. unittest2 has added its own by now.
            text += "addOutputFormatter(defaultConsoleFormatter())\n";
        }
        fs::write(&reporter, text)?;
        hook += &format!("  {}\n", import(&reporter));
    }
    let path = directory.join("nimlangserverHook.nim");
    fs::write(&path, hook).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_listing_is_read_past_what_the_program_prints() {
        let output =
            "starting: now\nSuite: Sums: large\r\n\tTest: adds: two\r\n\tFile: t.nim:7\r\n";
        let expected = ("Sums: large".into(), "adds: two".into(), "t.nim".into(), 7);
        assert_eq!(super::listed(output), [expected]);
    }
}
