//! Runs tests. Programs are built in parallel and run one at a time, as nimble runs them: they may
//! share files and ports.
//!
//! A compile error, a crash and a hang each give an errored case, and a run that finds no test is
//! an error.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sources::own_sources;
use super::test_filter::matches;
use super::test_list::{declared_tests, file_name, test_roots};
use super::{Snapshot, TestBlock, TestFilter, in_parallel};
use crate::project::Root;
use crate::tools::{Build, Framework, Heard, TestOutcome, TestProgram, TestStatus};
use crate::vfs::FileRange;

/// What is kept of all programs' output. Each case keeps the end of its own.
const MAX_OUTPUT_BYTES: usize = 4 << 20;

#[derive(Debug, Clone, Default)]
pub struct TestRequest {
    /// Absolute, or relative to a workspace folder. None means the workspace's own.
    pub entry_points: Vec<PathBuf>,
    pub filter: TestFilter,
    /// For each test. The setting `timeout` otherwise.
    pub timeout: Option<Duration>,
}

#[derive(Debug, Default)]
pub struct TestReport {
    /// Each program's in the order in which they ran.
    pub cases: Vec<TestCase>,
    /// What the programs printed, and the errors of those that did not compile.
    pub output: String,
}

/// A test, or a program as a whole: then its file gives both names.
#[derive(Debug, Clone)]
pub struct TestCase {
    pub suite: String,
    pub name: String,
    /// How its name is listed, if that is computed.
    pub pattern: Option<String>,
    pub program: PathBuf,
    pub location: Option<FileRange>,
    pub status: TestStatus,
    pub time: Duration,
    /// Empty if it passed or was skipped.
    pub message: String,
    pub output: String,
    has_ended_program: bool,
}

pub enum TestEvent<'a> {
    Building(&'a Root),
    Output(&'a str),
    Finished(&'a TestCase),
}

struct Program {
    root: Arc<Root>,
    tests: Vec<TestBlock>,
}

pub fn run_tests(
    snapshot: &Snapshot,
    request: &TestRequest,
    on: &(dyn Fn(TestEvent) + Sync),
) -> anyhow::Result<TestReport> {
    let programs = programs(snapshot, request)?;
    let turn = Mutex::new(());
    let mut report = TestReport::default();
    for part in in_parallel(&programs, |program| program.run(snapshot, request, &turn, on)) {
        let TestReport { cases, output } = part?;
        report.cases.extend(cases);
        report.output += &output[..output.floor_char_boundary(MAX_OUTPUT_BYTES / programs.len())];
    }
    match &request.filter {
        TestFilter::All => ensure!(!report.cases.is_empty(), "no test ran"),
        _ => ensure!(!report.cases.is_empty(), "no test matches the filter"),
    }
    Ok(report)
}

impl TestCase {
    /// As a filter takes it.
    pub fn full_name(&self) -> String {
        let TestCase { suite, name, .. } = self;
        if suite == name { name.clone() } else { format!("{suite}::{name}") }
    }
}

impl TestReport {
    pub fn count(&self, status: TestStatus) -> usize {
        self.cases.iter().filter(|case| case.status == status).count()
    }

    pub fn has_passed(&self) -> bool {
        !self.cases.iter().any(|case| case.status.is_bad())
    }

    /// Such as `3 passed, 1 failed`.
    pub fn summary(&self) -> String {
        use TestStatus::*;
        let counts = [Passed, Failed, Errored, NotRun, Skipped].map(|it| (self.count(it), it));
        let shown = counts.iter().filter(|(count, status)| *count > 0 || *status == Passed);
        shown.map(|(count, it)| format!("{count} {}", it.name())).collect::<Vec<_>>().join(", ")
    }

    /// In the order of their first cases.
    pub fn suites(&self) -> Vec<(&str, Vec<&TestCase>)> {
        let (mut suites, mut indices) = (Vec::new(), FxHashMap::default());
        for case in &self.cases {
            let index = *indices.entry(&case.suite).or_insert_with(|| {
                suites.push((case.suite.as_str(), Vec::new()));
                suites.len() - 1
            });
            suites[index].1.push(case);
        }
        suites
    }
}

/// Leaves out those that show no sign of a wanted test, unless that would be all that can have one.
fn programs(snapshot: &Snapshot, request: &TestRequest) -> anyhow::Result<Vec<Program>> {
    let roots = test_roots(snapshot, &request.entry_points)?.into_iter();
    let programs = roots.map(|root| Program { tests: declared_tests(snapshot, &root), root });
    let mentions = |program: &Program, text: &str| {
        let longest = text.split(['*', ':']).max_by_key(|part| part.len()).unwrap_or(text);
        own_sources(snapshot, &program.root).iter().any(|it| it.as_str().contains(longest))
    };
    let (wanted, mut others): (Vec<_>, Vec<_>) = programs.partition(|it| match &request.filter {
        TestFilter::All => true,
        filter if it.tests.iter().any(|test| filter.selects(test)) => true,
        TestFilter::Pattern(text) => it.has_framework(snapshot) && mentions(it, text),
        _ => false,
    });
    others.retain(|program| program.has_framework(snapshot));
    Ok(if wanted.is_empty() { others } else { wanted })
}

impl Program {
    fn has_framework(&self, snapshot: &Snapshot) -> bool {
        let graph = snapshot.workspace.graph(&snapshot.files, &self.root);
        !Framework::used_by(&self.root, &graph).is_empty()
    }

    fn run(
        &self,
        snapshot: &Snapshot,
        request: &TestRequest,
        turn: &Mutex<()>,
        on: &(dyn Fn(TestEvent) + Sync),
    ) -> anyhow::Result<TestReport> {
        let Snapshot { files, workspace, cancel, .. } = snapshot;
        cancel.check()?;
        on(TestEvent::Building(&self.root));
        let graph = workspace.graph(files, &self.root);
        let build = TestProgram::build(files, &self.root, &graph, &[], cancel)?;
        let has_framework = self.has_framework(snapshot);
        let mut report = TestReport::default();
        let mut hear = |heard: Heard| match heard {
            Heard::Output(line) => {
                on(TestEvent::Output(line));
                if report.output.len() < MAX_OUTPUT_BYTES {
                    report.output.extend([line, "\n"]);
                }
            }
            // With a filter, hearing of no test means that none matched.
            Heard::Outcome(TestOutcome { name: None, status: TestStatus::Passed, .. })
                if has_framework && request.filter != TestFilter::All => {}
            Heard::Outcome(outcome) => {
                report.cases.push(self.case(outcome));
                report.cases.last().map(TestEvent::Finished).into_iter().for_each(on);
            }
        };
        let _turn = turn.lock();
        match build {
            Build::Done(program) => {
                let filters = has_framework.then(|| request.filter.arguments(&self.tests));
                let timeout = request.timeout.unwrap_or(snapshot.settings().timeout);
                program.run(&filters.unwrap_or_default(), timeout, cancel, hear)?;
            }
            Build::Failed(errors) => {
                errors.lines().for_each(|line| hear(Heard::Output(line)));
                hear(Heard::Outcome(TestOutcome {
                    suite: String::new(),
                    name: None,
                    status: TestStatus::Errored,
                    time: Duration::ZERO,
                    message: format!("{} does not compile\n{errors}", file_name(&self.root.file)),
                    output: String::new(),
                    has_ended_program: true,
                }));
            }
        }
        let unreached = self.unreached(&request.filter, &report);
        unreached.iter().map(TestEvent::Finished).for_each(on);
        report.cases.extend(unreached);
        Ok(report)
    }

    /// Without these, a broken program would seem to have fewer tests, and editors to skip them.
    fn unreached(&self, filter: &TestFilter, report: &TestReport) -> Vec<TestCase> {
        let Some(last) = report.cases.last().filter(|case| case.has_ended_program) else {
            return Vec::new();
        };
        let message = format!("not run, because of {}: {}", last.name, last.message);
        let place = |it: &FileRange| (it.source.path().to_owned(), it.range);
        let ran: FxHashSet<_> =
            report.cases.iter().flat_map(|it| &it.location).map(place).collect();
        let unreached =
            self.tests.iter().filter(|it| filter.selects(it) && !ran.contains(&place(&it.title)));
        let cases = unreached.map(|test| TestCase {
            suite: test.suite.clone(),
            name: test.name.clone().unwrap_or_default(),
            pattern: None,
            location: Some(test.title.clone()),
            status: TestStatus::NotRun,
            time: Duration::ZERO,
            message: message.clone(),
            output: String::new(),
            ..last.clone()
        });
        cases.collect()
    }

    fn case(&self, outcome: TestOutcome) -> TestCase {
        let TestOutcome { suite, name, status, time, message, output, has_ended_program } = outcome;
        let find = |is_same: fn(&str, &str) -> bool| {
            self.tests.iter().find(|test| {
                let is_named = test.name.as_ref().zip(name.as_ref());
                is_named.is_some_and(|(declared, name)| is_same(declared, name))
                    && (is_same(&test.suite, &suite) || !test.is_in_suite)
            })
        };
        let block = find(|declared, name| declared == name).or_else(|| find(matches));
        let is_whole =
            |test: &&TestBlock| name.is_none() && test.name.as_ref() == Some(&test.suite);
        let block = block.or_else(|| self.tests.iter().find(is_whole));
        let file = file_name(block.map_or(&self.root.file, |block| block.title.source.path()));
        TestCase {
            pattern: block
                .and_then(|it| it.name.clone())
                .filter(|it| name.as_ref().is_some_and(|name| it != name)),
            location: block.map(|block| block.title.clone()),
            suite: if suite.is_empty() { file.clone() } else { suite },
            name: name.unwrap_or(file),
            program: self.root.file.clone(),
            status,
            time,
            message,
            output,
            has_ended_program,
        }
    }
}
