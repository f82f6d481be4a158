//! `nimRunTests`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Failure, Tool};
use crate::ide::{self, TestCase, TestEvent, TestFilter, TestRequest};
use crate::mcp::call::workspace_failure;
use crate::mcp::page::{Page, ending, shortened};
use crate::mcp::shapes::Location;

const MAX_MESSAGE_BYTES: usize = 2_000;
const MAX_OUTPUT_BYTES: usize = 1_500;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// One test program. Default: all of the workspace's.
    path: Option<String>,
    /// Part of `SUITE::NAME`.
    filter: Option<String>,
    /// Seconds for each test.
    #[schemars(range(min = 1))]
    timeout: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct Report {
    passed: bool,
    summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    more: Option<String>,
    /// Those that failed or errored; with `filter`, the others too.
    tests: Vec<Test>,
}

#[derive(Serialize, JsonSchema)]
struct Test {
    name: String,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<Location>,
    #[serde(skip_serializing_if = "String::is_empty")]
    message: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    output: String,
}

pub fn tool() -> Tool {
    Tool::typed(
        "nimRunTests",
        "Builds and runs the std/unittest or unittest2 tests, which executes the project's code. \
         Returns each failure with its message and output. A compile error, crash or hang is a \
         failure.",
        |arguments, context| run(&Call::new(context), arguments),
    )
    .destructive()
    .open_world()
}

fn run(call: &Call, Arguments { path, filter, timeout }: Arguments) -> Result<Report, Failure> {
    let program = path.map(|path| call.source(&path)).transpose()?;
    let request = TestRequest {
        entry_points: program.iter().map(|source| source.path().to_owned()).collect(),
        filter: filter.filter(|it| !it.is_empty()).map_or(TestFilter::All, TestFilter::Pattern),
        timeout: timeout.map(|seconds| Duration::from_secs(seconds.into())),
    };
    let report = ide::run_tests(&call.snapshot, &request, &|event| match event {
        TestEvent::Building(root) => call.step(&format!("building {}", root.file.display())),
        TestEvent::Finished(case) => call.step(&format!("{}: {}", case.name, case.status.name())),
        TestEvent::Output(_) => {}
    })
    .map_err(workspace_failure)?;

    let mut cases: Vec<_> = report.cases.iter().collect();
    cases.retain(|case| case.status.is_at_fault() || request.filter != TestFilter::All);
    cases.sort_by_key(|case| !case.status.is_at_fault());
    // No `offset`: asking for a second page would run the tests again.
    let (tests, _) = Page::default().cut(&cases, None, |case| Ok(Test::from(*case)))?;
    let more = cases.get(tests.len()).map(|next| {
        let (left, name) = (cases.len() - tests.len(), next.full_name());
        format!(
            "{left} more, from `{name}` on. Narrow the run with `path` or `filter` to see them."
        )
    });
    Ok(Report { passed: report.has_passed(), summary: report.summary(), more, tests })
}

impl From<&TestCase> for Test {
    fn from(case: &TestCase) -> Test {
        Test {
            name: case.full_name(),
            status: case.status.name(),
            location: case.location.as_ref().map(Location::from),
            message: shortened(case.message.trim_end(), MAX_MESSAGE_BYTES),
            output: ending(case.output.trim_end(), MAX_OUTPUT_BYTES),
        }
    }
}
