//! `extension/listTests`, `extension/runTests` and `extension/cancelTest`.
//!
//! The VS Code plug-in shows a result only on a listed test of the same name, takes a `failure`
//! that is anything but null for a failure, and of a single test's run reads the first result.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::context::Context;
use super::feedback::{Job, tell};
use crate::config::Verbosity;
use crate::ide::{self, TestBlock, TestCase, TestEvent, TestFilter, TestReport, TestRequest};
use crate::process::Cancelled;
use crate::tools::TestStatus;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct TestParams {
    pub entry_point: Option<String>,
    pub suite_name: Option<String>,
    pub test_names: Option<Vec<String>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunResult {
    suites: Vec<SuiteResult>,
    full_output: String,
    cancelled: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SuiteResult {
    name: String,
    tests: usize,
    failures: usize,
    errors: usize,
    skipped: usize,
    time: f64,
    test_results: Vec<TestResult>,
}

#[derive(Serialize)]
struct TestResult {
    name: String,
    time: f64,
    failure: Option<String>,
    status: &'static str,
}

pub fn list(context: &Context, params: Option<TestParams>) -> anyhow::Result<Value> {
    let params = params.unwrap_or_default();
    let mut info = json!({ "entryPoint": params.entry_point.as_deref().unwrap_or_default() });
    let mut suites = Map::new();
    match ide::list_tests(&context.snapshot, &params.entry_points()) {
        Err(error) if error.is::<Cancelled>() => return Err(error),
        Err(error) => info["error"] = format!("{error:#}").into(),
        Ok(tests) => {
            for TestBlock { suite, name, title, .. } in tests {
                let line = title.source.text().line_of(title.range.start()) + 1;
                let file = title.source.path().to_string_lossy();
                let suite = suites.entry(&suite).or_insert(json!({ "name": suite, "tests": [] }));
                let test = json!({ "name": name, "file": file, "line": line });
                suite["tests"].as_array_mut().into_iter().for_each(|it| it.push(test.clone()));
            }
        }
    }
    info["suites"] = suites.into();
    Ok(json!({ "projectInfo": info }))
}

pub fn run(context: &Context, params: Option<TestParams>) -> anyhow::Result<RunResult> {
    let params = params.unwrap_or_default();
    let entry_points = params.entry_points();
    let filter = match (params.suite_name.filter(|it| !it.is_empty()), params.test_names) {
        (Some(suite), _) => TestFilter::Suite(suite),
        (None, Some(names)) if !names.is_empty() => TestFilter::Names(names),
        _ => TestFilter::All,
    };
    let request = TestRequest { entry_points, filter, timeout: None };
    // The plug-in marks the tests as failed on an error, but loses its message.
    let report = streamed(context, &request)
        .inspect_err(|it| tell(context, Verbosity::Error, format!("No test was run: {it:#}")))?;
    Ok(result(&request.filter, report))
}

pub fn cancel(context: &Context, _: Value) -> anyhow::Result<Value> {
    let running = std::mem::take(&mut *context.snapshot.services.test_runs.lock());
    let cancelled = running.iter().any(|run| !run.is_cancelled());
    running.iter().for_each(|run| run.cancel());
    Ok(json!({ "cancelled": cancelled }))
}

pub fn is_running(context: &Context) -> bool {
    context.snapshot.services.test_runs.lock().iter().any(|run| !run.is_cancelled())
}

/// Runs tests with their output logged as it comes. `None` if they were cancelled.
pub fn streamed(context: &Context, request: &TestRequest) -> anyhow::Result<Option<TestReport>> {
    let snapshot = &context.snapshot;
    {
        // A request's flag is set when it is answered.
        let mut runs = snapshot.services.test_runs.lock();
        runs.retain(|run| !run.is_cancelled());
        runs.push(snapshot.cancel.clone());
    }
    let job = Job::begin(context, "Testing");
    let ran = ide::run_tests(snapshot, request, &|event| match event {
        TestEvent::Building(root) => {
            job.report(&root.file.file_name().unwrap_or_default().to_string_lossy());
        }
        TestEvent::Output(line) => job.log(line),
        TestEvent::Finished(case) => job.report(&case.name),
    });
    ran.map(Some).or_else(|error| if error.is::<Cancelled>() { Ok(None) } else { Err(error) })
}

pub fn result(filter: &TestFilter, report: Option<TestReport>) -> RunResult {
    let Some(report) = report else {
        return RunResult { suites: Vec::new(), full_output: String::new(), cancelled: true };
    };
    let suites = report.suites().into_iter();
    let mut suites: Vec<_> = suites.map(|(name, cases)| suite(name, &cases)).collect();
    if let TestFilter::Names(names) = filter {
        // A program may ignore filters, and two suites may have a test of the same name. The first
        // result must be the one that was asked for, and must not hide a failure.
        let rank = |it: &TestResult| (!names.contains(&it.name), it.failure.is_none());
        suites.iter_mut().for_each(|suite| suite.test_results.sort_by_key(rank));
        suites.sort_by_key(|suite| suite.test_results.first().map(rank));
    }
    RunResult { suites, full_output: report.output, cancelled: false }
}

fn suite(name: &str, cases: &[&TestCase]) -> SuiteResult {
    let count = |status| cases.iter().filter(|case| case.status == status).count();
    let mut test_results: Vec<_> = cases.iter().map(|it| test_result(&it.name, &[it])).collect();
    // A computed name is listed as a pattern, which gets the worst result of the tests it covers.
    let mut patterns: Vec<_> = cases.iter().filter_map(|case| case.pattern.as_ref()).collect();
    patterns.sort();
    patterns.dedup();
    for pattern in patterns {
        let covered = cases.iter().copied().filter(|case| case.pattern.as_ref() == Some(pattern));
        test_results.push(test_result(pattern, &covered.collect::<Vec<_>>()));
    }
    SuiteResult {
        name: name.to_owned(),
        tests: cases.len(),
        failures: count(TestStatus::Failed),
        errors: count(TestStatus::Errored) + count(TestStatus::NotRun),
        skipped: count(TestStatus::Skipped),
        time: seconds(cases),
        test_results,
    }
}

fn test_result(name: &str, cases: &[&TestCase]) -> TestResult {
    let bad = cases.iter().find(|case| case.status.is_bad());
    TestResult {
        name: name.to_owned(),
        time: seconds(cases),
        failure: bad.map(|case| case.message.clone()),
        status: bad.or(cases.first()).map_or(TestStatus::Skipped, |case| case.status).name(),
    }
}

fn seconds(cases: &[&TestCase]) -> f64 {
    cases.iter().map(|case| case.time).sum::<Duration>().as_secs_f64()
}

impl TestParams {
    pub fn entry_points(&self) -> Vec<PathBuf> {
        self.entry_point.iter().filter(|it| !it.is_empty()).map(PathBuf::from).collect()
    }
}
