//! What `test` found, in each format.

use std::io;

use annotate_snippets::renderer::AnsiColor;
use serde_json::{Value, json};

use super::junit::{self, Case, Verdict};
use super::{Span, github, path, position};
use crate::ide::{TestCase, TestReport};
use crate::suggest::Severity;
use crate::tools::TestStatus;

/// One line, and for a bad case also where it is, why it is bad and what it printed.
pub fn human(case: &TestCase) -> String {
    let style = match case.status {
        TestStatus::Passed => AnsiColor::Green,
        TestStatus::Failed | TestStatus::Errored => AnsiColor::Red,
        TestStatus::NotRun | TestStatus::Skipped => AnsiColor::Yellow,
    };
    let style = style.on_default().bold();
    let mut text = format!("{style}{:<7}{style:#} {}\n", case.status.name(), case.full_name());
    if case.status.is_at_fault() {
        let place = case.location.iter().map(|it| format!("at {}", position(it)));
        let lines = case.message.lines().chain(case.output.trim().lines());
        text.extend(place.chain(lines.map(Into::into)).map(|line| format!("        {line}\n")));
    }
    text
}

pub fn json(report: &TestReport) -> Value {
    let cases = report.cases.iter().map(|case| {
        json!({
            "suite": case.suite,
            "name": case.name,
            "status": case.status.name(),
            "seconds": case.time.as_secs_f64(),
            "message": case.message,
            "output": case.output,
            "program": path(&case.program),
            "location": case.location.as_ref().map(Span::of),
        })
    });
    json!({ "passed": report.has_passed(), "tests": cases.collect::<Value>() })
}

pub fn github(report: &TestReport) -> String {
    let is_cause = |case: &&TestCase| case.status.is_at_fault();
    let annotation = |case: &TestCase| {
        github::annotation(
            Severity::Error,
            case.location.as_ref(),
            Some(&case.full_name()),
            &case.message,
        )
    };
    report.cases.iter().filter(is_cause).map(annotation).collect()
}

pub fn junit(report: &TestReport) -> io::Result<String> {
    fn case(case: &TestCase) -> Case<'_> {
        let verdict = match case.status {
            TestStatus::Passed => Verdict::Passed,
            TestStatus::Failed => Verdict::Failed(case.message.clone()),
            TestStatus::Errored | TestStatus::NotRun => Verdict::Errored(case.message.clone()),
            TestStatus::Skipped => Verdict::Skipped,
        };
        let (name, output) = (case.name.clone(), case.output.clone());
        Case { name, place: case.location.as_ref(), time: case.time, verdict, output }
    }
    let suites = report.suites().into_iter();
    let suites = suites.map(|(name, cases)| (name, cases.into_iter().map(case).collect()));
    junit::document(&suites.collect::<Vec<_>>())
}
