//! What a handler is given, and its conversions to and from LSP's positions.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context as _;
use lsp_types::{
    Location, Position, Range, TextDocumentIdentifier, TextDocumentPositionParams, Url,
};

use super::client::Client;
use super::diagnostics::Publisher;
use super::outbox::Outbox;
use super::progress::{Lent, Progress};
use super::uris::Uris;
use crate::engine::Controls;
use crate::ide::{Answer, Snapshot};
use crate::text::{Encoding, LineCol, Text, TextRange, TextSize};
use crate::vfs::{FileRange, Source, real_path};

pub struct Context {
    pub snapshot: Snapshot,
    pub client: Arc<Client>,
    pub uris: Arc<Uris>,
    pub outbox: Outbox,
    pub publisher: Arc<Publisher>,
    pub progress: Arc<Progress>,
    pub tokens: Lent,
    pub session: Controls,
}

impl Context {
    /// The editor's buffer, or else the file on disk.
    pub fn source(&self, document: &TextDocumentIdentifier) -> anyhow::Result<Arc<Source>> {
        let (path, files) = (self.uris.path(&document.uri)?, &self.snapshot.files);
        match files.overlays().by_spelling(&path) {
            Some(open) => Ok(open.source().clone()),
            None => Ok(files.read(&real_path(&path))?),
        }
    }

    pub fn cursor(
        &self,
        at: &TextDocumentPositionParams,
    ) -> anyhow::Result<(Arc<Source>, TextSize)> {
        let source = self.source(&at.text_document)?;
        let offset = offset(source.text(), at.position, self.client.encoding);
        Ok((source, offset))
    }

    pub fn text_range(&self, source: &Source, range: Range) -> TextRange {
        text_range(source.text(), range, self.client.encoding)
    }

    pub fn range(&self, source: &Source, text_range: TextRange) -> Range {
        range(source.text(), text_range, self.client.encoding)
    }

    pub fn uri(&self, real: &Path) -> anyhow::Result<Url> {
        let uri = self.uris.uri(self.snapshot.files.overlays(), real);
        uri.with_context(|| format!("{} has no URI", real.display()))
    }

    pub fn location(&self, location: &FileRange) -> anyhow::Result<Location> {
        let FileRange { source, range } = location;
        Ok(Location::new(self.uri(source.path())?, self.range(source, *range)))
    }
}

pub fn offset(text: &Text, position: Position, encoding: Encoding) -> TextSize {
    text.offset(LineCol { line: position.line, col: position.character }, encoding)
}

pub fn range(text: &Text, range: TextRange, encoding: Encoding) -> Range {
    let [start, end] = [range.start(), range.end()].map(|offset| text.line_col(offset, encoding));
    Range::new(Position::new(start.line, start.col), Position::new(end.line, end.col))
}

pub fn text_range(text: &Text, range: Range, encoding: Encoding) -> TextRange {
    let [start, end] = [range.start, range.end].map(|position| offset(text, position, encoding));
    TextRange::new(start.min(end), start.max(end))
}

/// For what the user asked for by hand: with no guess to offer, the compiler's failure is the
/// reply. A missing toolchain has been reported already.
pub fn unless_failed<T>(answer: Answer<T>, is_empty: impl Fn(&T) -> bool) -> anyhow::Result<T> {
    let is_failure = is_empty(&answer.value) && !answer.lacks_toolchain();
    answer.gap.filter(|_| is_failure).map_or(Ok(answer.value), Err)
}
