//! The `extension/*` messages of the VS Code plug-in.

use std::path::{Path, PathBuf};

use lsp_types::TextDocumentPositionParams;
use lsp_types::request::Request;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::context::Context;
use super::tasks::RunTaskParams;
use super::testing::TestParams;
use crate::ide::{self, Expansion, Snapshot};
use crate::vfs::real_path;

pub const CAPABILITIES: &[&str] = &["RestartSuggest", "NimbleTask", "RunTests"];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SuggestParams {
    action: SuggestAction,
    #[serde(default)]
    project_file: Option<PathBuf>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum SuggestAction {
    None,
    Restart,
    RestartAll,
}

#[derive(Serialize, Deserialize)]
pub struct ExpandParams {
    #[serde(flatten)]
    pub at: TextDocumentPositionParams,
    level: Option<i64>,
}

macro_rules! requests {
    ($($name:ident($params:ty) = $method:literal;)*) => {$(
        pub enum $name {}

        impl Request for $name {
            type Params = $params;
            type Result = Value;
            const METHOD: &'static str = $method;
        }
    )*};
}

requests! {
    Capabilities(Value) = "extension/capabilities";
    Suggest(SuggestParams) = "extension/suggest";
    MacroExpand(ExpandParams) = "extension/macroExpand";
    Tasks(Value) = "extension/tasks";
    RunTask(RunTaskParams) = "extension/runTask";
    ListTests(Option<TestParams>) = "extension/listTests";
    RunTests(Option<TestParams>) = "extension/runTests";
    CancelTest(Value) = "extension/cancelTest";
}

pub fn capabilities(_: &Context, _: Value) -> anyhow::Result<&'static [&'static str]> {
    Ok(CAPABILITIES)
}

pub fn suggest(context: &Context, params: SuggestParams) -> anyhow::Result<Value> {
    let is_done = match params.action {
        SuggestAction::None => false,
        SuggestAction::Restart => restart(context, params.project_file.as_deref()),
        SuggestAction::RestartAll => restart(context, None),
    };
    Ok(json!({ "actionPerformed": if is_done { params.action } else { SuggestAction::None } }))
}

/// Restarts the compiler of `file`, which is a root or belongs to one, or every compiler. False if
/// there is no such file.
pub fn restart(context: &Context, file: Option<&Path>) -> bool {
    let Snapshot { files, workspace, .. } = &context.snapshot;
    let Some(file) = file.filter(|file| !file.is_empty()).map(real_path) else {
        context.session.restart(|_| true);
        return true;
    };
    let is_known = files.read(&file).is_ok();
    if is_known {
        let owner = workspace.root_of(files, &file);
        context.session.restart(|root| root == file || root == owner.file);
    }
    is_known
}

/// The text is laid out to stand in for whole lines, as Emacs shows it.
pub fn macro_expand(context: &Context, params: ExpandParams) -> anyhow::Result<Option<Value>> {
    let (source, offset) = context.cursor(&params.at)?;
    let found = ide::expand_macro(&context.snapshot, &source, offset, params.depth())?;
    Ok(found.map(|Expansion { range, text }| {
        let mut range = context.range(&source, range);
        let margin = " ".repeat(std::mem::take(&mut range.start.character) as usize);
        let lines: Vec<_> = text.lines().map(|line| format!("{margin}{line}")).collect();
        json!({ "range": range, "content": lines.join("\n") })
    }))
}

impl ExpandParams {
    /// A negative level means all, as does none.
    pub fn depth(&self) -> Option<u32> {
        self.level.and_then(|level| level.try_into().ok())
    }
}
