//! `textDocument/hover`.

use lsp_types::{Hover, HoverContents, HoverParams, MarkupContent, MarkupKind};

use super::context::{Context, unless_failed};
use super::markdown;
use crate::ide;

pub fn hover(context: &Context, params: HoverParams) -> anyhow::Result<Option<Hover>> {
    let (source, offset) = context.cursor(&params.text_document_position_params)?;
    let found = unless_failed(ide::hover(&context.snapshot, &source, offset)?, Option::is_none)?;
    Ok(found.map(|hover| {
        let content = if context.client.renders_markdown("/textDocument/hover/contentFormat") {
            let parts = hover.meanings.iter().map(|meaning| {
                let parts = [
                    markdown::code(&meaning.signature),
                    markdown::documentation(&meaning.documentation),
                ];
                parts.join("\n\n").trim_end().to_owned()
            });
            MarkupContent {
                kind: MarkupKind::Markdown,
                value: parts.collect::<Vec<_>>().join("\n\n---\n\n"),
            }
        } else {
            MarkupContent { kind: MarkupKind::PlainText, value: hover.to_string() }
        };
        Hover {
            contents: HoverContents::Markup(content),
            range: Some(context.range(&source, hover.range)),
        }
    }))
}
