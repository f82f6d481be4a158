//! `textDocument/hover`.

use std::sync::Arc;

use lsp_types::{Hover, HoverContents, HoverParams, MarkupContent, MarkupKind};

use super::context::{Context, unless_failed};
use super::markdown;
use crate::ide::{self, Description};
use crate::process::Cancelled;
use crate::text::TextSize;
use crate::vfs::Source;

pub fn hover(context: &Context, params: HoverParams) -> anyhow::Result<Option<Hover>> {
    let (source, offset) = context.cursor(&params.text_document_position_params)?;
    let found = unless_failed(ide::hover(&context.snapshot, &source, offset)?, Option::is_none)?;
    let Some(mut hover) = found else { return Ok(None) };
    hover.meanings.extend(expansions(context, &source, offset)?);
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
    Ok(Some(Hover {
        contents: HoverContents::Markup(content),
        range: Some(context.range(&source, hover.range)),
    }))
}

/// Those that the settings ask for. One that fails says why, and costs the hover nothing else.
fn expansions(
    context: &Context,
    source: &Arc<Source>,
    offset: TextSize,
) -> Result<Vec<Description>, Cancelled> {
    let (snapshot, settings) = (&context.snapshot, context.snapshot.settings());
    let of_macro = settings.nim_expand_macro.then(|| ide::expand_name(snapshot, source, offset));
    let of_arc = settings.nim_expand_arc.then(|| ide::expand_arc(snapshot, source, offset));
    snapshot.cancel.check()?;
    let describe = |(title, found): (&str, Option<anyhow::Result<_>>)| {
        let (signature, documentation) = match found?.transpose()? {
            Ok(ide::Expansion { text, .. }) => (format!("# {title}\n{text}"), String::new()),
            Err(error) => (format!("# {title} failed"), format!("{error:#}")),
        };
        Some(Description { signature, documentation })
    };
    Ok([("Expansion", of_macro), ("ARC expansion", of_arc)]
        .into_iter()
        .filter_map(describe)
        .collect())
}
