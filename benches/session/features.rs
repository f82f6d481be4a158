//! The requests of the tour, for each door.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use lsp_types::Url;
use nimlangserver::text::TextSize;
use serde_json::{Value, json};

use crate::cli::CommandLine;
use crate::contestant::NoAnswer;
use crate::lsp::LanguageServer;
use crate::mcp::ToolServer;
use crate::nimsuggest::PATIENCE;
use crate::project::Target;

/// What the tour adds to its copy of the project.
pub const TEST_FILE: &str = "tsession.nim";
pub const TASK: &str = "session";

/// As many lines as an editor shows.
const SCREEN: u32 = 60;

/// Where a sample is taken: at the names of a routine, a type and a called template in the edited file.
pub struct Spot<'a> {
    pub target: &'a Target,
    pub routine: TextSize,
    pub a_type: TextSize,
    pub a_call: TextSize,
    pub has_task: bool,
}

type Reply = Result<(Instant, Value), NoAnswer>;
pub type Feature<Door> = (&'static str, fn(&mut Door, &Spot) -> Reply);

pub const EDITOR: &[Feature<LanguageServer>] = &[
    ("folding ranges", |it, at| it.request("textDocument/foldingRange", &at.params(it))),
    ("selection ranges", |it, at| it.request("textDocument/selectionRange", &at.params(it))),
    ("document links", |it, at| it.request("textDocument/documentLink", &at.params(it))),
    ("semantic tokens", |it, at| it.request("textDocument/semanticTokens/full", &at.params(it))),
    ("semantic tokens of a screen", |it, at| {
        it.request("textDocument/semanticTokens/range", &at.params(it))
    }),
    ("inlay hints of a screen", |it, at| it.request("textDocument/inlayHint", &at.params(it))),
    ("code lenses", |it, at| it.request("textDocument/codeLens", &at.params(it))),
    ("code actions", |it, at| {
        let mut params = at.params(it);
        params["range"] = json!({"start": params["position"], "end": params["position"]});
        params["context"] = json!({"diagnostics": []});
        it.request("textDocument/codeAction", &params)
    }),
    ("declaration", |it, at| it.request("textDocument/declaration", &at.params(it))),
    ("implementation", |it, at| it.request("textDocument/implementation", &at.params(it))),
    ("subtypes", |it, at| {
        let params = it.params_at(at.a_type, None);
        follow(it, "textDocument/prepareTypeHierarchy", &params, "typeHierarchy/subtypes")
    }),
    ("outgoing calls", |it, at| at.calls(it, "callHierarchy/outgoingCalls")),
    ("incoming calls", |it, at| at.calls(it, "callHierarchy/incomingCalls")),
    ("formatting", |it, at| it.request("textDocument/formatting", &at.params(it))),
    ("moving the file", |it, at| {
        let uri = |path: &Path| Url::from_file_path(path).ok();
        let (old, new) = (&at.target.file, at.target.file.with_file_name("moved.nim"));
        let files = json!([{"oldUri": uri(old), "newUri": uri(&new)}]);
        it.request("workspace/willRenameFiles", &json!({"files": files}))
    }),
    ("prepare rename", |it, at| it.request("textDocument/prepareRename", &at.params(it))),
    ("rename", |it, at| it.request("textDocument/rename", &at.params(it))),
    ("macro expansion", |it, at| {
        it.request("extension/macroExpand", &it.params_at(at.a_call, None))
    }),
    ("list of tasks", |it, _| it.request("extension/tasks", &json!({}))),
    ("a task", |it, at| {
        at.require_task()?;
        let reply = it.request("extension/runTask", &json!({"command": [TASK]}));
        only_if(reply, |run| run["exitCode"] == 0)
    }),
    ("list of tests", |it, _| {
        let reply = it.request("extension/listTests", &json!({"entryPoint": TEST_FILE}));
        only_if(reply, |list| list["projectInfo"]["error"].is_null())
    }),
    ("a test", |it, _| {
        let reply = it.request("extension/runTests", &json!({"entryPoint": TEST_FILE}));
        only_if(reply, |run| run["suites"][0]["testResults"][0]["status"] == "passed")
    }),
];

pub const AGENT: &[Feature<ToolServer>] = &[
    ("workspace", |it, _| it.call("nimWorkspace", json!({}), Instant::now() + PATIENCE)),
    ("module API", |it, at| {
        it.call("nimModuleApi", json!({"module": at.target.file}), Instant::now() + PATIENCE)
    }),
    ("outgoing calls", |it, at| at.call(it, "nimCallers", Some(("outgoing", true.into())))),
    ("incoming calls", |it, at| at.call(it, "nimCallers", None)),
    ("rename", |it, at| at.call(it, "nimRename", Some(("newName", NEW_NAME.into())))),
    ("macro expansion", |it, at| {
        it.call("nimExpandMacro", it.place_of(at.a_call), Instant::now() + PATIENCE)
    }),
    ("a test", |it, _| {
        let reply = it.call("nimRunTests", json!({"path": TEST_FILE}), Instant::now() + PATIENCE);
        only_if(reply, |run| run["passed"] == true)
    }),
];

pub const COMMANDS: &[Feature<CommandLine>] = &[
    ("doctor", |it, _| it.run(&["doctor"], PATIENCE)),
    ("formatting", |it, at| {
        it.run(&["fmt", "--check", &at.target.file.to_string_lossy()], PATIENCE)
    }),
    ("rename", |it, at| {
        let reply = it.run(&["rename", &it.position(at.routine), NEW_NAME], PATIENCE);
        only_if(reply, |renamed| renamed["refusal"].is_null())
    }),
    ("a test", |it, _| it.run(&["test", "--entry", TEST_FILE], PATIENCE)),
    ("nim: the test, from nothing", |_, at| at.build_and_run("--forceBuild:on")),
    ("nim: the test, with its cache", |_, at| at.build_and_run("--forceBuild:off")),
    ("nimble: the task", |_, at| at.require_task().and_then(|()| at.run("nimble", &[TASK]))),
];

const NEW_NAME: &str = "sessionRenamed";

fn only_if(reply: Reply, has_worked: impl Fn(&Value) -> bool) -> Reply {
    let (at, answer) = reply?;
    if has_worked(&answer) { Ok((at, answer)) } else { Err(NoAnswer::Failed(answer.to_string())) }
}

/// Asks `method` about the first item that `prepare` gives.
fn follow(server: &mut LanguageServer, prepare: &str, params: &Value, method: &str) -> Reply {
    match server.request(prepare, params)? {
        (_, items) if items[0].is_object() => server.request(method, &json!({"item": items[0]})),
        nothing => Ok(nothing),
    }
}

impl Spot<'_> {
    /// What any of the requests may need. A server ignores the rest.
    fn params(&self, server: &LanguageServer) -> Value {
        let mut params = server.params_at(self.routine, None);
        let line = self.target.text.line_of(self.routine);
        let [start, end] = [line, line + SCREEN].map(|line| json!({"line": line, "character": 0}));
        params["range"] = json!({"start": start, "end": end});
        params["positions"] = json!([params["position"]]);
        params["options"] = json!({"tabSize": 2, "insertSpaces": true});
        params["newName"] = NEW_NAME.into();
        params
    }

    fn require_task(&self) -> Result<(), NoAnswer> {
        self.has_task.then_some(()).ok_or(NoAnswer::Unsupported)
    }

    /// In two steps, since `--run` would not compile an unchanged program.
    fn build_and_run(&self, option: &str) -> Reply {
        self.run("nim", &["c", option, "--nimcache:session-cache", TEST_FILE])?;
        self.run(self.target.dir.join(TEST_FILE).with_extension(""), &[])
    }

    fn run(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Reply {
        let output = Command::new(program).args(arguments).current_dir(&self.target.dir).output();
        let output = output.map_err(|error| NoAnswer::Failed(error.to_string()))?;
        only_if(Ok((Instant::now(), output.status.success().into())), |it| *it == true)
    }

    fn calls(&self, server: &mut LanguageServer, method: &str) -> Reply {
        follow(server, "textDocument/prepareCallHierarchy", &self.params(server), method)
    }

    fn call(&self, server: &mut ToolServer, tool: &str, more: Option<(&str, Value)>) -> Reply {
        let mut arguments = server.place_of(self.routine);
        if let Some((key, value)) = more {
            arguments[key] = value;
        }
        let (at, answer) = server.call(tool, arguments, Instant::now() + PATIENCE)?;
        Ok((at, if answer["total"] == 0 { Value::Null } else { answer }))
    }
}
