//! `textDocument/publishDiagnostics`.

use std::path::PathBuf;
use std::sync::Arc;

use lsp_types::notification::PublishDiagnostics;
use lsp_types::{
    DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, Location, NumberOrString,
    PublishDiagnosticsParams, Url,
};
use rustc_hash::FxHashMap;

use super::client::Client;
use super::context::range;
use super::outbox::Outbox;
use super::uris::Uris;
use crate::engine::DiagnosticsUpdate;
use crate::ide::Diagnostic;
use crate::suggest::Severity;
use crate::vfs::FileRange;

pub struct Publisher {
    outbox: Outbox,
    client: Arc<Client>,
    /// Where each file's diagnostics are shown. Closing a file can change its spelling.
    shown_at: FxHashMap<PathBuf, Url>,
}

impl Publisher {
    pub fn new(outbox: Outbox, client: Arc<Client>) -> Publisher {
        Publisher { outbox, client, shown_at: FxHashMap::default() }
    }

    pub fn publish(&mut self, update: &DiagnosticsUpdate, uris: &Uris) {
        let DiagnosticsUpdate { path, diagnostics, overlays } = update;
        let Some(uri) = uris.uri(overlays, path) else { return };
        let send = |uri, diagnostics, version| {
            self.outbox.notify::<PublishDiagnostics>(PublishDiagnosticsParams {
                uri,
                diagnostics,
                version,
            });
        };
        if let Some(earlier) = self.shown_at.remove(path).filter(|earlier| *earlier != uri) {
            send(earlier, Vec::new(), None);
        }
        if !diagnostics.is_empty() {
            self.shown_at.insert(path.clone(), uri.clone());
        }
        let locate = |it: &FileRange| {
            let uri = uris.uri(overlays, it.source.path())?;
            Some(Location::new(uri, range(it.source.text(), it.range, self.client.encoding)))
        };
        let diagnostics = diagnostics.iter().filter_map(|it| convert(it, locate)).collect();
        send(uri, diagnostics, overlays.by_real_path(path).map(|document| document.version));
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
        ..lsp_types::Diagnostic::default()
    })
}
