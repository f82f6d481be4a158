//! Edits to several files, as a `WorkspaceEdit`.

use lsp_types::{
    DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier, TextDocumentEdit, TextEdit,
    WorkspaceEdit,
};

use super::context::Context;
use crate::text;
use crate::vfs::{FileEdits, Source};

/// With each open document's version, if the client takes it: a stale edit is then refused.
pub fn workspace_edit(context: &Context, files: &[FileEdits]) -> anyhow::Result<WorkspaceEdit> {
    let convert = |FileEdits { source, edits }: &FileEdits| {
        let open = context.snapshot.files.overlays().by_real_path(source.path());
        let document = OptionalVersionedTextDocumentIdentifier {
            uri: context.uri(source.path())?,
            version: open.map(|document| document.version),
        };
        let edits = edits.iter().map(|edit| text_edit(context, source, edit.clone()));
        Ok((document, edits.collect::<Vec<_>>()))
    };
    let files = files.iter().map(convert).collect::<anyhow::Result<Vec<_>>>()?.into_iter();
    if !context.client.has("/workspace/workspaceEdit/documentChanges") {
        return Ok(WorkspaceEdit::new(files.map(|(it, edits)| (it.uri, edits)).collect()));
    }
    let changes = files.map(|(text_document, edits)| TextDocumentEdit {
        text_document,
        edits: edits.into_iter().map(OneOf::Left).collect(),
    });
    let document_changes = Some(DocumentChanges::Edits(changes.collect()));
    Ok(WorkspaceEdit { document_changes, ..WorkspaceEdit::default() })
}

pub fn text_edit(context: &Context, source: &Source, edit: text::TextEdit) -> TextEdit {
    TextEdit::new(context.range(source, edit.range), edit.new_text)
}
