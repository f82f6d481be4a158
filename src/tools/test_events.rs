//! Turns the output of a test program, with the lines of `test_reporter.nim` in it, into outcomes.
//!
//! Only a test that was heard to end well has passed.

use std::mem::take;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

const MARKER: &str = "\u{1e}nimlangserver\t";
/// What is kept of one test's output, and of its failures. The end tells most.
const MAX_KEPT_BYTES: usize = 32 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TestStatus {
    Passed,
    Failed,
    /// It did not compile, crashed or hung.
    Errored,
    /// The program ended, or did not compile, before its turn.
    NotRun,
    Skipped,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TestOutcome {
    /// Empty outside any suite.
    pub suite: String,
    /// `None` for the program as a whole.
    pub name: Option<String>,
    pub status: TestStatus,
    pub time: Duration,
    /// Empty unless it failed or errored.
    pub message: String,
    /// What it printed.
    pub output: String,
    /// Whether later tests had no chance to run.
    pub has_ended_program: bool,
}

pub(super) enum Ending {
    /// With the exit code, or none after a signal, and how to say so.
    Exited(Option<i32>, String),
    Hung(Duration),
}

pub(super) struct Listener {
    /// When the last test started or ended.
    pub since: Instant,
    suite: String,
    running: Option<String>,
    /// Of the running test, or else since the last one.
    failures: String,
    output: String,
    /// Those outside every test, such as in a suite's set-up.
    stray_failures: String,
    has_heard_events: bool,
    has_failed: bool,
}

impl TestStatus {
    pub fn name(self) -> &'static str {
        match self {
            TestStatus::Passed => "passed",
            TestStatus::Failed => "failed",
            TestStatus::Errored => "errored",
            TestStatus::NotRun => "not run",
            TestStatus::Skipped => "skipped",
        }
    }

    pub fn is_bad(self) -> bool {
        self.is_at_fault() || self == TestStatus::NotRun
    }

    /// As opposed to kept from running by another test.
    pub fn is_at_fault(self) -> bool {
        matches!(self, TestStatus::Failed | TestStatus::Errored)
    }
}

impl Listener {
    pub fn new() -> Listener {
        Listener {
            since: Instant::now(),
            suite: String::new(),
            running: None,
            failures: String::new(),
            output: String::new(),
            stray_failures: String::new(),
            has_heard_events: false,
            has_failed: false,
        }
    }

    /// The part of `line` that the program itself printed, and the test that `line` ends.
    pub fn hear<'a>(&mut self, line: &'a str) -> (Option<&'a str>, Option<TestOutcome>) {
        let Some((printed, event)) = line.split_once(MARKER) else {
            append(&mut self.output, line);
            return (Some(line), None);
        };
        let printed = Some(printed).filter(|it| !it.is_empty());
        // unittest2 marks the end of each test with one letter.
        let is_mark = |it: &&str| matches!(*it, "." | "F" | "s") && event.starts_with("end");
        printed.filter(|it| !is_mark(it)).inspect(|it| append(&mut self.output, it));
        let mut fields =
            event.split('\t').map(|it| it.replace("\u{1e}n", "\n").replace("\u{1e}t", "\t"));
        let (event, first) = (fields.next().unwrap_or_default(), fields.next().unwrap_or_default());
        self.has_heard_events = true;
        match event.as_str() {
            "suite" => self.suite = first,
            "start" => {
                (self.running, self.since) = (Some(first), Instant::now());
                self.output.clear();
            }
            "failure" => {
                let is_stray = self.running.is_none();
                let failures = if is_stray { &mut self.stray_failures } else { &mut self.failures };
                let mut parts = fields.chain([first]).filter(|it| !it.is_empty()).peekable();
                if parts.peek().is_none() {
                    append(failures, "fail() was called");
                }
                parts.for_each(|part| append(failures, part.trim_end()));
            }
            "end" if self.running.is_some() => {
                // A `check` in a helper routine does not change the status of std/unittest's test.
                let status = match first.as_str() {
                    "OK" if self.failures.is_empty() => TestStatus::Passed,
                    "SKIPPED" if self.failures.is_empty() => TestStatus::Skipped,
                    _ => TestStatus::Failed,
                };
                self.has_failed |= status.is_bad();
                return (printed, Some(self.outcome(status)));
            }
            _ => {}
        }
        (printed, None)
    }

    /// What the end of the program adds: the test that it cut short, or a verdict on the whole.
    pub fn finish(mut self, ending: Ending) -> Option<TestOutcome> {
        let is_in_test = self.running.is_some();
        let last_words = self.output.trim().to_owned();
        let has_raised = last_words.contains("Error: unhandled exception");
        let (status, why) = match ending {
            Ending::Hung(limit) => (TestStatus::Errored, format!("timed out after {limit:?}")),
            Ending::Exited(Some(1), _) if !self.failures.is_empty() && !has_raised => {
                (TestStatus::Failed, "the failure ended the program".to_owned())
            }
            Ending::Exited(Some(0), _) if is_in_test => {
                (TestStatus::Errored, "the program quit before the test ended".to_owned())
            }
            Ending::Exited(Some(0 | 1), _) if !is_in_test && !self.stray_failures.is_empty() => {
                self.failures = take(&mut self.stray_failures);
                (TestStatus::Failed, "this failed outside any test".to_owned())
            }
            Ending::Exited(Some(0), _) if self.has_heard_events => return None,
            Ending::Exited(Some(0), _) => return Some(self.outcome(TestStatus::Passed)),
            Ending::Exited(Some(1), _) if !is_in_test && self.has_failed && !has_raised => {
                return None;
            }
            Ending::Exited(_, how) => {
                (TestStatus::Errored, format!("the program crashed ({how})\n{last_words}"))
            }
        };
        append(&mut self.failures, &why);
        let has_ended_program = is_in_test || status == TestStatus::Errored;
        Some(TestOutcome { has_ended_program, ..self.outcome(status) })
    }

    fn outcome(&mut self, status: TestStatus) -> TestOutcome {
        let time = std::mem::replace(&mut self.since, Instant::now()).elapsed();
        let (message, output) = (take(&mut self.failures), take(&mut self.output));
        // std/unittest prints each failure too.
        let said: FxHashSet<_> = message.lines().map(str::trim).collect();
        let output = output.split_inclusive('\n').filter(|line| !said.contains(line.trim()));
        TestOutcome {
            suite: if self.running.is_some() { self.suite.clone() } else { String::new() },
            name: self.running.take(),
            status,
            time,
            message: message.trim_end().to_owned(),
            output: output.collect(),
            has_ended_program: false,
        }
    }
}

fn append(text: &mut String, line: &str) {
    text.extend([line, "\n"]);
    if text.len() > 2 * MAX_KEPT_BYTES {
        text.replace_range(..text.ceil_char_boundary(text.len() - MAX_KEPT_BYTES), "…");
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;

    /// `@` stands for the marker and `|` for a tab.
    fn check(output: &str, code: Option<i32>, expected: Expect) {
        let mut listener = Listener::new();
        let output = output.replace('@', MARKER).replace('|', "\t");
        let mut outcomes: Vec<_> = output.lines().filter_map(|it| listener.hear(it).1).collect();
        outcomes.extend(listener.finish(Ending::Exited(code, format!("{code:?}"))));
        let render = |it: &TestOutcome| {
            let name = it.name.as_deref().unwrap_or("(program)");
            format!("{}::{name} {} {:?}", it.suite, it.status.name(), it.message)
        };
        expected.assert_eq(&outcomes.iter().map(render).collect::<Vec<_>>().join("; "));
    }

    #[test]
    fn events_are_heard_in_the_middle_of_a_line() {
        check(
            "Sums @suite|Sums\n@start|a\n.@end|OK\n@start|b\n@failure||x\u{1e}ny|z\nF@end|FAILED",
            Some(1),
            expect![[r#"Sums::a passed ""; Sums::b failed "x\ny\nz""#]],
        );
    }

    #[test]
    fn a_failure_that_the_status_misses_still_counts() {
        check("@start|a\n@failure||no\n@end|OK", Some(1), expect![[r#"::a failed "no""#]]);
        check(
            "@failure||no\n@start|a\n@end|OK",
            Some(1),
            expect![[r#"::a passed ""; ::(program) failed "no\nthis failed outside any test""#]],
        );
    }

    #[test]
    fn no_early_end_is_a_pass() {
        check(
            "@start|a",
            Some(0),
            expect![[r#"::a errored "the program quit before the test ended""#]],
        );
        check(
            "@start|a\n@failure||no\n  no",
            Some(1),
            expect![[r#"::a failed "no\nthe failure ended the program""#]],
        );
        check(
            "@start|a\n@end|OK\nSIGSEGV",
            None,
            expect![[
                r#"::a passed ""; ::(program) errored "the program crashed (None)\nSIGSEGV""#
            ]],
        );
        check(
            "@start|a\n@end|FAILED\nError: unhandled exception: x",
            Some(1),
            expect![[
                r#"::a failed ""; ::(program) errored "the program crashed (Some(1))\nError: unhandled exception: x""#
            ]],
        );
    }

    #[test]
    fn a_program_without_a_framework_is_one_test() {
        check("fine", Some(0), expect![[r#"::(program) passed """#]]);
    }
}
