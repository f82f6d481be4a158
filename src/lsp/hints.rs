//! `textDocument/inlayHint`.

use lsp_types::{
    InlayHint, InlayHintKind, InlayHintLabel, InlayHintParams, InlayHintTooltip, TextEdit,
};

use super::context::Context;
use crate::ide::{self, HintKind, HintOptions};
use crate::text::TextRange;

pub fn inlay_hints(context: &Context, params: InlayHintParams) -> anyhow::Result<Vec<InlayHint>> {
    let source = context.source(&params.text_document)?;
    let options = HintOptions {
        range: context.text_range(&source, params.range),
        can_come_later: context.client.refreshes_inlay_hints(),
    };
    let hints = ide::inlay_hints(&context.snapshot, &source, options)?.value;
    let hints = hints.into_iter().map(|hint| {
        let range = context.range(&source, TextRange::empty(hint.offset));
        let is_parameter = hint.kind == HintKind::Parameter;
        InlayHint {
            position: range.start,
            text_edits: hint.is_insertable.then(|| vec![TextEdit::new(range, hint.label.clone())]),
            label: InlayHintLabel::String(hint.label),
            // The VS Code plug-in expects exception hints to be of the kind for types.
            kind: Some(if is_parameter { InlayHintKind::PARAMETER } else { InlayHintKind::TYPE }),
            tooltip: hint.tooltip.map(InlayHintTooltip::String),
            padding_left: None,
            padding_right: is_parameter.then_some(true),
            data: None,
        }
    });
    Ok(hints.collect())
}
