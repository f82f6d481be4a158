//! `nimlangserver test`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::console::{Format, Output, progress, warn};
use super::{Outcome, real_paths};
use crate::ide::{self, Snapshot, TestEvent, TestFilter, TestRequest};
use crate::report::{self, tests};

#[derive(Args)]
#[command(after_help = "\
Examples:
  nimlangserver test
  nimlangserver test 'Cart::adds'
  nimlangserver test --entry tests/tcart.nim --timeout 10
  nimlangserver test --format junit > tests.xml

Exits 0 if all passed, 1 if not, and 2 if it could not run or no test matched.")]
pub struct Test {
    /// A part of SUITE::NAME, or a unittest filter such as 'Cart::add*'
    filter: Option<String>,
    /// A test program to run [default: the setting test.entryPoint, the package's
    /// testEntryPoint, or tests/t*.nim]
    #[arg(long, value_name = "FILE")]
    pub entry: Vec<PathBuf>,
    /// How long one test may take [default: the setting timeout, 120]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,
}

pub fn run(snapshot: &Snapshot, test: &Test, output: &mut Output) -> anyhow::Result<Outcome> {
    let request = TestRequest {
        entry_points: real_paths(&test.entry)?,
        filter: test.filter.clone().map_or(TestFilter::All, TestFilter::Pattern),
        timeout: test.timeout.map(|seconds| Duration::from_secs(seconds.into())),
    };
    let format = output.format;
    let ran = ide::run_tests(snapshot, &request, &|event| match event {
        TestEvent::Building(root) => progress(&format!("Building {}", report::path(&root.file))),
        // Beside a report for a machine, people still want to see in the log what went wrong.
        TestEvent::Finished(case) if format == Format::Human || case.status.is_bad() => {
            progress("");
            let text = tests::human(case);
            drop(match format {
                Format::Human => anstream::stdout().write_all(text.as_bytes()),
                _ => anstream::stderr().write_all(text.as_bytes()),
            });
        }
        _ => {}
    });
    progress("");
    let ran = ran?;
    match format {
        Format::Json => output.json(&tests::json(&ran))?,
        Format::Github => output.text(&tests::github(&ran))?,
        Format::Junit => output.text(&tests::junit(&ran)?)?,
        Format::Human | Format::Sarif => {}
    }
    warn(&ran.summary());
    Ok(Outcome::of(ran.has_passed()))
}
