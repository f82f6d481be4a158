//! Diagnostics, pushed and pulled.
//!
//! Clients keep the two apart, so each file gets only one: it is pushed until the client pulls it,
//! as an open document or with the whole workspace. What was pushed is then taken back.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use lsp_types::notification::PublishDiagnostics;
use lsp_types::{
    DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, DocumentDiagnosticParams,
    Location, NumberOrString, PublishDiagnosticsParams, Url, WorkspaceDiagnosticParams,
};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::client::Client;
use super::context::{Context, range};
use super::outbox::Outbox;
use super::uris::Uris;
use crate::engine::{DiagnosticsUpdate, Wanted};
use crate::ide::{self, Diagnostic};
use crate::suggest::Severity;
use crate::vfs::{FileRange, Revision};

pub struct Publisher {
    outbox: Outbox,
    client: Arc<Client>,
    delivery: Mutex<Delivery>,
}

#[derive(Default)]
struct Delivery {
    /// Where each file's diagnostics have been pushed. Closing a file can change its spelling.
    pushed: FxHashMap<PathBuf, Url>,
    /// The open documents that the client pulls, each with the id of its last result.
    pulled: FxHashMap<Url, Option<String>>,
    /// What each open document shows, however it got there.
    open: FxHashMap<Url, Vec<lsp_types::Diagnostic>>,
    pulls_workspace: bool,
    /// The client has been asked to pull again, and has not begun to.
    awaits_pull: bool,
    /// How many updates there have been.
    updates: u64,
}

/// How a streamed pull of the workspace ends if it has nothing to tell. A client pulls again as
/// soon as it is answered, and each pull reads the whole disk, so the reply waits for an update.
#[derive(Debug)]
pub struct NoNews {
    updates: u64,
}

/// One file's diagnostics in LSP's terms.
struct Findings {
    uri: Url,
    version: Option<i32>,
    items: Vec<lsp_types::Diagnostic>,
}

pub fn capability(client: &Client) -> Value {
    json!({
        "identifier": "nim",
        "interFileDependencies": true,
        "workspaceDiagnostics": client.may_pull_workspace(),
    })
}

/// `textDocument/diagnostic`.
pub fn of_document(context: &Context, params: DocumentDiagnosticParams) -> anyhow::Result<Value> {
    let Context { snapshot, publisher, .. } = context;
    let (uri, source) = (&params.text_document.uri, context.source(&params.text_document)?);
    let path = source.path().to_owned();
    let update = if source.is_open() {
        publisher.hand_over(|delivery| _ = delivery.pulled.entry(uri.clone()).or_default());
        let wanted = Wanted::File { path, takes_preview: context.client.refreshes_diagnostics() };
        context.session.diagnostics(wanted, &snapshot.cancel, drop)?.pop()
    } else {
        let mut checked = ide::check_paths(snapshot, std::slice::from_ref(&path))?;
        checked.diagnostics.retain(|it| it.location.source.path() == path);
        if let Some(failure) = checked.failures.first().filter(|_| checked.diagnostics.is_empty()) {
            anyhow::bail!("{failure}");
        }
        let overlays = snapshot.files.overlays().clone();
        Some(DiagnosticsUpdate { path, diagnostics: checked.diagnostics, overlays })
    };
    let findings = update.and_then(|update| publisher.findings(&update, &context.uris));
    let findings = findings.unwrap_or_else(|| Findings::none(uri.clone()));
    if let Some(last) = publisher.delivery.lock().pulled.get_mut(uri) {
        *last = Some(findings.id());
    }
    Ok(findings.report(params.previous_result_id.as_ref()))
}

/// `workspace/diagnostic`. A client that takes partial results gets each as its check ends.
pub fn of_workspace(context: &Context, params: WorkspaceDiagnosticParams) -> anyhow::Result<Value> {
    let Context { publisher, uris, .. } = context;
    // Clients spell a URI in their own way.
    let key = |uri: &Url| uris.path(uri).unwrap_or_else(|_| uri.as_str().into());
    let mut known: FxHashMap<_, _> = params
        .previous_result_ids
        .into_iter()
        .map(|it| (key(&it.uri), (it.uri, it.value)))
        .collect();
    let mut reports = |updates: Vec<DiagnosticsUpdate>| {
        publisher.hand_over(|delivery| delivery.pulls_workspace = true);
        let mut all: FxHashMap<_, _> = known
            .iter()
            .map(|(path, (uri, _))| (path.clone(), Findings::none(uri.clone())))
            .collect();
        let found = updates.iter().filter_map(|update| publisher.findings(update, uris));
        all.extend(found.map(|findings| (key(&findings.uri), findings)));
        let mut all: Vec<_> = all.into_iter().collect();
        all.sort_by(|(one, _), (other, _)| one.cmp(other));
        let report = |(path, findings): (PathBuf, Findings)| {
            let earlier = known.insert(path, (findings.uri.clone(), findings.id()));
            let mut report = findings.report(earlier.map(|(_, id)| id).as_ref());
            (report["uri"], report["version"]) = (json!(findings.uri), json!(findings.version));
            report
        };
        all.into_iter().map(report).collect::<Vec<_>>()
    };
    let cancel = &context.snapshot.cancel;
    let Some(token) = &context.tokens.partial_results else {
        let all = context.session.diagnostics(Wanted::Workspace, cancel, drop)?;
        return Ok(json!({ "items": reports(all) }));
    };
    let mut no_news = Some(NoNews { updates: publisher.delivery.lock().updates });
    let mut stream = |updates| {
        let mut items = reports(updates);
        items.retain(|report| report["kind"] == "full");
        if !items.is_empty() {
            token.send(json!({ "items": items }));
            no_news = None;
        }
    };
    let all = context.session.diagnostics(Wanted::Workspace, cancel, &mut stream)?;
    stream(all);
    no_news.map_or_else(|| Ok(end_of_stream()), |no_news| Err(no_news.into()))
}

/// The result of a pull whose reports have all been streamed.
pub fn end_of_stream() -> Value {
    json!({ "items": [] })
}

impl Publisher {
    pub fn new(outbox: Outbox, client: Arc<Client>) -> Publisher {
        Publisher { outbox, client, delivery: Mutex::default() }
    }

    /// Pushes the update, or else asks the client to pull it.
    pub fn publish(&self, update: &DiagnosticsUpdate, uris: &Uris) {
        let Some(findings) = self.findings(update, uris) else { return };
        let mut delivery = self.delivery.lock();
        delivery.updates += 1;
        let is_open = |uri: &Url| uris.path(uri).is_ok_and(|path| uris.open_uri(&path).is_some());
        delivery.open.insert(findings.uri.clone(), findings.items.clone());
        delivery.open.retain(|uri, _| is_open(uri));
        delivery.pulled.retain(|uri, _| is_open(uri));
        let is_stale = match delivery.pulled.get(&findings.uri) {
            Some(last) => *last != Some(findings.id()),
            None if delivery.pulls_workspace => true,
            None => {
                let earlier = delivery.pushed.remove(&update.path);
                if let Some(earlier) = earlier.filter(|earlier| *earlier != findings.uri) {
                    self.push(Findings::none(earlier));
                }
                if !findings.items.is_empty() {
                    delivery.pushed.insert(update.path.clone(), findings.uri.clone());
                }
                return self.push(findings);
            }
        };
        if is_stale && !delivery.awaits_pull && self.client.refreshes_diagnostics() {
            delivery.awaits_pull = true;
            self.outbox.request("workspace/diagnostic/refresh", &());
        }
    }

    pub fn still_has(&self, no_news: &NoNews) -> bool {
        self.delivery.lock().updates == no_news.updates
    }

    pub fn shown_in_open(&self, document: &Url) -> Vec<lsp_types::Diagnostic> {
        self.delivery.lock().open.get(document).cloned().unwrap_or_default()
    }

    /// Notes a pull, and takes back what has been pushed for the files that it covers.
    fn hand_over(&self, note: impl FnOnce(&mut Delivery)) {
        let delivery = &mut *self.delivery.lock();
        note(delivery);
        delivery.awaits_pull = false;
        let Delivery { pushed, pulled, pulls_workspace, .. } = delivery;
        for (_, uri) in pushed.extract_if(|_, uri| *pulls_workspace || pulled.contains_key(uri)) {
            self.push(Findings::none(uri));
        }
    }

    fn push(&self, Findings { uri, version, items }: Findings) {
        let params = PublishDiagnosticsParams { uri, diagnostics: items, version };
        self.outbox.notify::<PublishDiagnostics>(params);
    }

    fn findings(&self, update: &DiagnosticsUpdate, uris: &Uris) -> Option<Findings> {
        let DiagnosticsUpdate { path, diagnostics, overlays } = update;
        let locate = |it: &FileRange| {
            let uri = uris.uri(overlays, it.source.path())?;
            Some(Location::new(uri, range(it.source.text(), it.range, self.client.encoding)))
        };
        Some(Findings {
            uri: uris.uri(overlays, path)?,
            version: overlays.by_real_path(path).map(|document| document.version),
            items: diagnostics.iter().filter_map(|it| convert(it, locate)).collect(),
        })
    }
}

impl fmt::Display for NoNews {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("no diagnostics have changed")
    }
}

impl std::error::Error for NoNews {}

impl Findings {
    fn none(uri: Url) -> Findings {
        Findings { uri, version: None, items: Vec::new() }
    }

    fn id(&self) -> String {
        Revision::of(&json!(self.items).to_string()).to_string()
    }

    fn report(&self, previous: Option<&String>) -> Value {
        match self.id() {
            id if previous == Some(&id) => json!({ "kind": "unchanged", "resultId": id }),
            id => json!({ "kind": "full", "resultId": id, "items": self.items }),
        }
    }
}

fn convert(
    diagnostic: &Diagnostic,
    locate: impl Fn(&FileRange) -> Option<Location>,
) -> Option<lsp_types::Diagnostic> {
    let related = diagnostic.related.iter().filter_map(|(place, note)| {
        Some(DiagnosticRelatedInformation { location: locate(place)?, message: note.clone() })
    });
    let unnecessary = diagnostic.is_unnecessary().then_some(DiagnosticTag::UNNECESSARY);
    let tag = unnecessary.or(diagnostic.is_deprecated().then_some(DiagnosticTag::DEPRECATED));
    Some(lsp_types::Diagnostic {
        range: locate(&diagnostic.location)?.range,
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Hint => DiagnosticSeverity::HINT,
        }),
        code: diagnostic.code.clone().map(NumberOrString::String),
        source: Some("nim".to_owned()),
        message: diagnostic.message.clone(),
        related_information: Some(related.collect::<Vec<_>>()).filter(|it| !it.is_empty()),
        tags: tag.map(|tag| vec![tag]),
        data: (!diagnostic.spellings.is_empty())
            .then(|| json!({ "spellings": diagnostic.spellings })),
        ..lsp_types::Diagnostic::default()
    })
}
