//! Times the features that the session leaves out, since no peer has them or nimsuggest cannot
//! judge them. It counts the answers that are not empty; whether they are right is for the tests.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lsp_types::Url;
use nimlangserver::text::{Encoding, LineCol, Text, TextSize};
use serde_json::{Value, json};

use crate::contestant::{Contestant, NoAnswer};
use crate::judge::percentile;
use crate::lsp::LanguageServer;
use crate::mcp::ToolServer;
use crate::nimsuggest::PATIENCE;
use crate::oracle::{Oracle, is_routine};
use crate::project::Target;
use crate::replay::{Limits, let_rest};
use crate::report::{figure, title};

/// As many lines as an editor shows.
const SCREEN: u32 = 60;
const PAUSE: Duration = Duration::from_millis(80);

/// Where a sample is taken: at the name of a routine and of a type in the edited file.
struct Spot<'a> {
    target: &'a Target,
    routine: TextSize,
    a_type: TextSize,
}

type Reply = Result<(Instant, Value), NoAnswer>;
type Feature<Door> = (&'static str, fn(&mut Door, &Spot) -> Reply);

const EDITOR: [Feature<LanguageServer>; 17] = [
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
];

const AGENT: [Feature<ToolServer>; 5] = [
    ("workspace", |it, _| it.call("nimWorkspace", json!({}), Instant::now() + PATIENCE)),
    ("module API", |it, at| {
        it.call("nimModuleApi", json!({"module": at.target.file}), Instant::now() + PATIENCE)
    }),
    ("outgoing calls", |it, at| at.call(it, "nimCallers", Some(("outgoing", true.into())))),
    ("incoming calls", |it, at| at.call(it, "nimCallers", None)),
    ("rename", |it, at| at.call(it, "nimRename", Some(("newName", NEW_NAME.into())))),
];

const NEW_NAME: &str = "sessionRenamed";

pub fn run(
    program: &Path,
    oracle: &mut Oracle,
    is_agent: bool,
    samples: usize,
    limits: Limits,
) -> anyhow::Result<()> {
    let target = oracle.target.clone();
    let (routines, types): (Vec<_>, Vec<_>) =
        oracle.outline(&target.file).into_iter().partition(is_routine);
    let [routines, types] = [routines, types].map(|rows| {
        let named = rows.iter().filter(|row| row.name().starts_with(char::is_alphabetic));
        let places = named.map(|row| LineCol { line: row.place.line, col: row.column });
        places.map(|at| target.text.offset(at, Encoding::Utf8)).collect::<Vec<_>>()
    });
    anyhow::ensure!(!routines.is_empty(), "{} declares no routine", target.file.display());
    // Evenly over the file, and other ones after an edit than before.
    let spread =
        |all: &[TextSize], number: usize| all.get(number * all.len() / (2 * samples)).copied();
    let spot = |number| {
        let routine = spread(&routines, number).unwrap_or_default();
        Spot { target: &target, routine, a_type: spread(&types, number).unwrap_or(routine) }
    };
    let spots: Vec<_> = (0..2 * samples).map(spot).collect();

    println!(
        "\n{}\n{:32}{:>30}{:>30}",
        title(&target),
        "median / p95 ms, not empty",
        "warm",
        "after an edit"
    );
    let deadline = Instant::now() + PATIENCE;
    match is_agent {
        true => visit(&mut ToolServer::start(program, &target, deadline)?, &AGENT, &spots, limits),
        false => {
            visit(&mut LanguageServer::start(program, &target, deadline)?, &EDITOR, &spots, limits)
        }
    }
    Ok(())
}

fn visit<Door: Contestant>(
    door: &mut Door,
    features: &[Feature<Door>],
    spots: &[Spot],
    limits: Limits,
) {
    let mut edits = 0;
    for (name, ask) in features {
        let [warm, edited] = [false, true].map(|is_edited| {
            let_rest(door, limits);
            let (mut times, mut filled) = (Vec::new(), 0);
            for spot in spots.iter().skip(is_edited.into()).step_by(2) {
                door.pause(PAUSE);
                let asked = Instant::now();
                if is_edited {
                    edits += 1;
                    let text = format!(
                        "{}\nproc session{edits}*() = discard\n",
                        spot.target.text.as_str()
                    );
                    door.edit(&Arc::new(Text::new(text)));
                }
                match ask(door, spot) {
                    Ok((at, answer)) => {
                        times.push(at - asked);
                        filled += usize::from(!answer.is_null() && answer != json!([]));
                    }
                    Err(why) => eprintln!("  {name}: {why}"),
                }
            }
            let [median, p95] =
                [50, 95].map(|rank| percentile(times.clone(), rank).map_or("none".into(), figure));
            format!("{median} / {p95}, {filled} of {}", spots.len() / 2)
        });
        println!("{name:32}{warm:>30}{edited:>30}");
    }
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
