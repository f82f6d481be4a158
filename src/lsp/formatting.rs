//! `textDocument/formatting` and `textDocument/willSaveWaitUntil`.

use lsp_types::{
    DocumentFormattingParams, TextDocumentIdentifier, TextDocumentSaveReason, TextEdit,
    WillSaveTextDocumentParams,
};

use super::context::Context;
use super::edits::text_edit;
use super::feedback::tell;
use crate::config::Verbosity;
use crate::ide;
use crate::process::Cancelled;
use crate::tools::{Choice, NphRules};

pub fn format(
    context: &Context,
    params: DocumentFormattingParams,
) -> anyhow::Result<Vec<TextEdit>> {
    edits(context, &params.text_document)
}

/// Editors drop this request's errors in silence, so a failure is a message instead.
pub fn before_save(
    context: &Context,
    params: WillSaveTextDocumentParams,
) -> anyhow::Result<Vec<TextEdit>> {
    let snapshot = &context.snapshot;
    // A timed save comes in the middle of typing.
    if !snapshot.settings().format_on_save || params.reason == TextDocumentSaveReason::AFTER_DELAY {
        return Ok(Vec::new());
    }
    let source = context.source(&params.text_document)?;
    let formatted =
        NphRules::around(&snapshot.files, &snapshot.workspace, source.path()).and_then(|rules| {
            match rules {
                Some(rules) if rules.excludes(source.path()) => Ok(Vec::new()),
                _ => edits(context, &params.text_document),
            }
        });
    formatted.or_else(|error| {
        if error.is::<Cancelled>() {
            return Err(error);
        }
        tell(context, Verbosity::Warning, format!("Saved without formatting: {error:#}"));
        Ok(Vec::new())
    })
}

fn edits(context: &Context, document: &TextDocumentIdentifier) -> anyhow::Result<Vec<TextEdit>> {
    let source = context.source(document)?;
    let edits = ide::format(&context.snapshot, &source, Choice::Installed)?.into_iter();
    Ok(edits.map(|it| text_edit(context, &source, it)).collect())
}
