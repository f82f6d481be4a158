//! Keeps the session's documents and folders as the client has them.
//!
//! A buffer whose text we cannot have is *lost*. Requests about it are refused with the reason,
//! since positions in it would be read against another text.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{
    DidChangeTextDocumentParams, DidChangeWorkspaceFoldersParams, TextDocumentIdentifier, Url,
};
use serde::Deserialize;

use super::Session;
use crate::config::Verbosity;
use crate::lsp::dispatch::Lane;
use crate::lsp::documents;
use crate::text::Text;
use crate::vfs::Document;

/// The params of any message about a document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct About<T = TextDocumentIdentifier> {
    pub text_document: T,
}

#[derive(Deserialize)]
pub struct Opened {
    uri: Url,
    #[serde(default)]
    version: i32,
    text: String,
}

impl Session {
    pub(super) fn open(&mut self, Opened { uri, version, text }: Opened) -> anyhow::Result<()> {
        let (path, text) = (self.uris.path(&uri)?, Text::new(text));
        if self.admit(&uri, &path, &text) {
            self.uris = Arc::new(self.uris.with_document(uri, &path));
            self.engine.open(Document::new(path, version, text));
        }
        Ok(())
    }

    pub(super) fn edit(&mut self, params: DidChangeTextDocumentParams) -> anyhow::Result<()> {
        let (uri, version) = (params.text_document.uri, params.text_document.version);
        let (path, changes) = (self.uris.path(&uri)?, params.content_changes);
        let encoding = self.client.encoding;
        match self.engine.state().overlays().by_spelling(&path) {
            Some(open) => {
                let edited = open.edited(version, documents::edited(&open.text, changes, encoding));
                if self.admit(&uri, &path, &edited.text) {
                    self.engine.edit(edited);
                }
            }
            // A whole text says all that an opening would have.
            None if changes.iter().any(|change| change.range.is_none()) => {
                let text = documents::edited(&Text::default(), changes, encoding).as_str().into();
                self.open(Opened { uri, version, text })?;
            }
            None if self.lost.contains_key(&path) => {}
            None => {
                let reason = format!("{uri} was changed without being opened: save or reopen it");
                self.lose(path, reason);
            }
        }
        Ok(())
    }

    pub(super) fn save(&mut self, document: Option<About>) {
        let path = document.and_then(|it| self.uris.path(&it.text_document.uri).ok());
        if let Some(path) = &path {
            self.lost.remove(path);
        }
        self.engine.saved(path);
    }

    pub(super) fn close(&mut self, path: &Path) {
        self.overtake(path);
        self.lost.remove(path);
        self.uris = Arc::new(self.uris.without_document(path));
        self.engine.close(path);
    }

    pub(super) fn change_folders(&mut self, params: DidChangeWorkspaceFoldersParams) {
        let removed = params.event.removed.iter().filter_map(|it| self.uris.path(&it.uri).ok());
        let removed: Vec<_> = removed.collect();
        let kept = self.uris.folders().filter(|(_, path)| !removed.iter().any(|it| it == path));
        let added = params.event.added.into_iter().map(|folder| folder.uri);
        let folders = kept.map(|(uri, _)| uri.clone()).chain(added).collect();
        self.uris = Arc::new(self.uris.with_folders(folders));
        self.engine.set_folders(self.uris.folders().map(|(_, path)| path.to_owned()).collect());
    }

    /// Makes way for the new text of a document, unless that is past the limit.
    fn admit(&mut self, uri: &Url, path: &Path, text: &Text) -> bool {
        if let Err(error) = documents::check_size(text, uri) {
            self.lose(path.to_owned(), error.to_string());
            return false;
        }
        self.overtake(path);
        self.lost.remove(path);
        true
    }

    fn lose(&mut self, path: PathBuf, reason: String) {
        self.close(&path);
        self.engine.tell(Verbosity::Warning, reason.clone());
        self.lost.insert(path, reason);
    }

    fn overtake(&mut self, path: &Path) {
        // A held request has no snapshot yet, and would see the new text.
        match self.held {
            Some(_) => self.requests.overtake(path, &[Lane::Compiler, Lane::Completion]),
            None => self.requests.overtake(path, &[Lane::Compiler]),
        }
    }
}
