//! `workspace/executeCommand`: all that the `extension/*` requests do, for editors with no plug-in.
//!
//! Nobody reads a command's result there, so each also shows its outcome.

use std::path::{Path, PathBuf};

use lsp_types::{ExecuteCommandParams, TextDocumentPositionParams};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::context::Context;
use super::extension::{self, ExpandParams};
use super::feedback::{self, tell};
use super::testing::TestParams;
use super::{tasks, testing};
use crate::config::Verbosity;
use crate::ide::{self, TestFilter, TestRequest};
use crate::rpc;
use crate::vfs::real_path;

pub const RESTART: &str = "nimlangserver.restart";
pub const RECOMPILE: &str = "nimlangserver.recompile";
pub const CHECK_PROJECT: &str = "nimlangserver.checkProject";
pub const EXPAND_MACRO: &str = "nimlangserver.expandMacro";
pub const EXPAND_ARC: &str = "nimlangserver.expandArc";
pub const RUN_TASK: &str = "nimlangserver.runTask";
pub const RUN_TESTS: &str = "nimlangserver.runTests";
pub const CANCEL_TESTS: &str = "nimlangserver.cancelTests";

pub const ALL: [&str; 8] = [
    RESTART,
    RECOMPILE,
    CHECK_PROJECT,
    EXPAND_MACRO,
    EXPAND_ARC,
    RUN_TASK,
    RUN_TESTS,
    CANCEL_TESTS,
];

pub fn execute(context: &Context, params: ExecuteCommandParams) -> anyhow::Result<Value> {
    let arguments = Arguments(&params);
    match params.command.as_str() {
        // A new process compiles cleanly, and needs half the memory of one that recompiles.
        RESTART | RECOMPILE => {
            extension::restart(context, arguments.get::<Option<PathBuf>>(0)?.as_deref());
        }
        CHECK_PROJECT => context.session.recheck(),
        EXPAND_MACRO => return expand_macro(context, arguments.get(0)?),
        EXPAND_ARC => return expand_arc(context, arguments.get(0)?),
        RUN_TASK => return run_task(context, arguments.get(0)?, arguments.get(1)?),
        RUN_TESTS => return run_tests(context, arguments.get::<Option<_>>(0)?.unwrap_or_default()),
        CANCEL_TESTS => return testing::cancel(context, Value::Null),
        unknown => return Err(invalid(format!("there is no command {unknown}"))),
    }
    Ok(Value::Null)
}

struct Arguments<'a>(&'a ExecuteCommandParams);

impl Arguments<'_> {
    /// An absent one is null.
    fn get<T: DeserializeOwned>(&self, index: usize) -> anyhow::Result<T> {
        let ExecuteCommandParams { command, arguments, .. } = self.0;
        T::deserialize(arguments.get(index).unwrap_or(&Value::Null))
            .map_err(|error| invalid(format!("argument {} of {command}: {error}", index + 1)))
    }
}

fn invalid(message: String) -> anyhow::Error {
    rpc::Error::invalid_params(message).into()
}

fn expand_macro(context: &Context, params: ExpandParams) -> anyhow::Result<Value> {
    let (source, offset) = context.cursor(&params.at)?;
    let found = ide::expand_macro(&context.snapshot, &source, offset, params.depth())?;
    show_code(context, found, "There is no macro or template to expand here.")
}

fn expand_arc(context: &Context, at: TextDocumentPositionParams) -> anyhow::Result<Value> {
    let (source, offset) = context.cursor(&at)?;
    let found = ide::expand_arc(&context.snapshot, &source, offset)?;
    show_code(context, found, "The compiler expands only the routines that a native program uses.")
}

fn show_code(context: &Context, code: Option<ide::Expansion>, none: &str) -> anyhow::Result<Value> {
    match &code {
        Some(code) if feedback::open(context, "expansion.nim", &code.text)? => {}
        // The user asked to see it, however quiet the server is to be.
        _ => tell(context, Verbosity::None, code.as_ref().map_or(none, |it| &it.text).to_owned()),
    }
    Ok(json!(code.map(|code| code.text)))
}

fn run_task(context: &Context, name: String, file: Option<PathBuf>) -> anyhow::Result<Value> {
    let file = file.as_deref().map(real_path);
    let result = tasks::run_in(context, file.as_deref(), vec![name.clone()]);
    if result.exit_code == Some(0) {
        tell(context, Verbosity::Info, format!("`nimble {name}` succeeded"));
    } else if !context.snapshot.cancel.is_cancelled() {
        feedback::open(context, "task.log", &result.output.join("\n"))?;
    }
    Ok(json!(result))
}

/// Unlike in `extension/runTests`, a suite and one name together mean that test of that suite.
fn run_tests(context: &Context, params: TestParams) -> anyhow::Result<Value> {
    let program = |file: PathBuf| match Path::is_absolute(&file) {
        true => ide::test_entry_point(&context.snapshot, &real_path(&file)),
        false => file,
    };
    let entry_points = params.entry_points().into_iter().map(program).collect();
    let filter = match (params.suite_name, params.test_names.unwrap_or_default().as_slice()) {
        (Some(suite), [name]) => TestFilter::One { suite, name: name.clone() },
        (Some(suite), _) => TestFilter::Suite(suite),
        (None, []) => TestFilter::All,
        (None, names) => TestFilter::Names(names.to_vec()),
    };
    let request = TestRequest { entry_points, filter, timeout: None };
    let report = testing::streamed(context, &request)?;
    if let Some(report) = &report {
        let mut bad = report.cases.iter().filter(|case| case.status.is_bad()).peekable();
        let summary = format!("Tests: {}", report.summary());
        match bad.peek() {
            None => tell(context, Verbosity::Info, summary),
            Some(first) => {
                let message = format!("{summary}. {}: {}", first.name, first.message);
                tell(context, Verbosity::Error, message);
                let each = bad.map(|it| format!("{}::{}\n{}\n\n", it.suite, it.name, it.message));
                let log = format!("{summary}\n\n{}{}", each.collect::<String>(), report.output);
                feedback::open(context, "tests.log", &log)?;
            }
        }
    }
    Ok(json!(testing::result(&request.filter, report)))
}
