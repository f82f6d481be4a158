//! Definition, declaration, type definition, implementation, references and highlights.

use std::sync::Arc;

use lsp_types::{
    DocumentHighlight, DocumentHighlightKind, DocumentHighlightParams, GotoDefinitionParams,
    GotoDefinitionResponse, Location, LocationLink, ReferenceParams,
};

use super::context::{Context, unless_failed};
use super::feedback::with_progress;
use crate::ide::{self, Answer, Navigation, Snapshot};
use crate::text::TextSize;
use crate::vfs::Source;

type Reply = anyhow::Result<Option<GotoDefinitionResponse>>;

pub fn definition(context: &Context, params: GotoDefinitionParams) -> Reply {
    go(context, &params, "definition", ide::definition)
}

pub fn declaration(context: &Context, params: GotoDefinitionParams) -> Reply {
    go(context, &params, "declaration", ide::declaration)
}

pub fn type_definition(context: &Context, params: GotoDefinitionParams) -> Reply {
    go(context, &params, "typeDefinition", ide::type_definition)
}

pub fn implementation(context: &Context, params: GotoDefinitionParams) -> Reply {
    go(context, &params, "implementation", ide::implementations)
}

pub fn references(context: &Context, params: ReferenceParams) -> anyhow::Result<Vec<Location>> {
    let (source, offset) = context.cursor(&params.text_document_position)?;
    let found = with_progress(context, "Finding references", |_| {
        ide::references(&context.snapshot, &source, offset)
    })?;
    let found = unless_failed(found, Vec::is_empty)?;
    let wanted = found.iter().filter(|it| params.context.include_declaration || !it.is_declaration);
    wanted.map(|reference| context.location(&reference.location)).collect()
}

pub fn highlights(
    context: &Context,
    params: DocumentHighlightParams,
) -> anyhow::Result<Vec<DocumentHighlight>> {
    let (source, offset) = context.cursor(&params.text_document_position_params)?;
    let found = ide::highlights(&context.snapshot, &source, offset)?.value;
    let highlights = found.iter().map(|reference| DocumentHighlight {
        range: context.range(&source, reference.location.range),
        kind: Some(if reference.is_write {
            DocumentHighlightKind::WRITE
        } else {
            DocumentHighlightKind::READ
        }),
    });
    Ok(highlights.collect())
}

fn go(
    context: &Context,
    params: &GotoDefinitionParams,
    feature: &str,
    find: impl Fn(&Snapshot, &Arc<Source>, TextSize) -> anyhow::Result<Answer<Option<Navigation>>>,
) -> Reply {
    let (source, offset) = context.cursor(&params.text_document_position_params)?;
    let found = unless_failed(find(&context.snapshot, &source, offset)?, Option::is_none)?;
    let Some(Navigation { origin, targets }) = found else { return Ok(None) };
    if !context.client.takes_links(feature) {
        let locations = targets.iter().map(|target| context.location(&target.name));
        return Ok(Some(GotoDefinitionResponse::Array(locations.collect::<anyhow::Result<_>>()?)));
    }
    let links = targets.iter().map(|target| {
        let Location { uri, range } = context.location(&target.name)?;
        Ok(LocationLink {
            origin_selection_range: Some(context.range(&source, origin)),
            target_uri: uri,
            target_range: context.range(&target.name.source, target.full_range),
            target_selection_range: range,
        })
    });
    Ok(Some(GotoDefinitionResponse::Link(links.collect::<anyhow::Result<_>>()?)))
}
