//! Folding ranges, selection ranges and document links.

use lsp_types::{
    DocumentLink, DocumentLinkParams, FoldingRange, FoldingRangeKind, FoldingRangeParams,
    SelectionRange, SelectionRangeParams, Url,
};

use super::context::{self, Context};
use crate::ide::{self, FoldKind, LinkTarget};
use crate::index::IndexedFile;

/// Each step nests the reply one deeper, and JSON readers limit nesting, some to 128.
const MAX_SELECTION_STEPS: usize = 100;

pub fn folding_ranges(
    context: &Context,
    params: FoldingRangeParams,
) -> anyhow::Result<Vec<FoldingRange>> {
    let source = context.source(&params.text_document)?;
    let ranges = ide::folds(&source).into_iter().map(|fold| FoldingRange {
        start_line: fold.first_line,
        end_line: fold.last_line,
        kind: match fold.kind {
            FoldKind::Code => None,
            FoldKind::Comment => Some(FoldingRangeKind::Comment),
            FoldKind::Imports => Some(FoldingRangeKind::Imports),
            FoldKind::Region => Some(FoldingRangeKind::Region),
        },
        ..FoldingRange::default()
    });
    Ok(ranges.collect())
}

pub fn selection_ranges(
    context: &Context,
    params: SelectionRangeParams,
) -> anyhow::Result<Vec<SelectionRange>> {
    let source = context.source(&params.text_document)?;
    let tree = source.tree();
    let chains = params.positions.iter().map(|&position| {
        let offset = context::offset(source.text(), position, context.client.encoding);
        let inwards =
            ide::selection_ranges(&tree, offset).into_iter().take(MAX_SELECTION_STEPS).rev();
        let innermost = inwards.fold(None, |parent: Option<SelectionRange>, range| {
            Some(SelectionRange {
                range: context.range(&source, range),
                parent: parent.map(Box::new),
            })
        });
        // Only an empty file has no range.
        innermost.unwrap_or_default()
    });
    Ok(chains.collect())
}

pub fn links(context: &Context, params: DocumentLinkParams) -> anyhow::Result<Vec<DocumentLink>> {
    let source = context.source(&params.text_document)?;
    let resolver = context.snapshot.resolver(&source);
    let links = ide::links(&resolver, &IndexedFile::new(&source)).into_iter().filter_map(|link| {
        let target = match &link.target {
            LinkTarget::File(path) => context.uri(path).ok()?,
            LinkTarget::Web(address) => Url::parse(address).ok()?,
        };
        Some(DocumentLink {
            range: context.range(&source, link.range),
            target: Some(target),
            tooltip: None,
            data: None,
        })
    });
    Ok(links.collect())
}
