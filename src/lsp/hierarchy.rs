//! The call hierarchy and the type hierarchy.

use lsp_types::{
    CallHierarchyIncomingCall, CallHierarchyIncomingCallsParams, CallHierarchyItem,
    CallHierarchyOutgoingCall, CallHierarchyOutgoingCallsParams, CallHierarchyPrepareParams,
    Position, Range, SymbolKind, TextDocumentIdentifier, TypeHierarchyPrepareParams, Url,
};
use serde::Deserialize;

use super::context::{Context, unless_failed};
use super::feedback::with_progress;
use super::symbols;
use crate::ide::{self, Answer, Calls, Snapshot};
use crate::index::{Declaration, IndexedFile};
use crate::rpc::{self, ErrorCode};

/// LSP gives both hierarchies the same items, but `lsp_types` has the type's `tags` wrong.
type Item = CallHierarchyItem;

pub enum Supertypes {}
pub enum Subtypes {}

#[derive(Deserialize, serde::Serialize)]
pub struct ItemParams {
    item: Item,
}

impl lsp_types::request::Request for Supertypes {
    type Params = ItemParams;
    type Result = Vec<Item>;
    const METHOD: &'static str = "typeHierarchy/supertypes";
}

impl lsp_types::request::Request for Subtypes {
    type Params = ItemParams;
    type Result = Vec<Item>;
    const METHOD: &'static str = "typeHierarchy/subtypes";
}

pub fn prepare_calls(
    context: &Context,
    params: CallHierarchyPrepareParams,
) -> anyhow::Result<Option<Vec<Item>>> {
    let (source, offset) = context.cursor(&params.text_document_position_params)?;
    prepared(context, ide::routines_at(&context.snapshot, &source, offset)?)
}

pub fn incoming_calls(
    context: &Context,
    params: CallHierarchyIncomingCallsParams,
) -> anyhow::Result<Vec<CallHierarchyIncomingCall>> {
    let shape = |from, from_ranges| CallHierarchyIncomingCall { from, from_ranges };
    with_progress(context, "Finding callers", |_| calls(context, &params.item, ide::callers, shape))
}

pub fn outgoing_calls(
    context: &Context,
    params: CallHierarchyOutgoingCallsParams,
) -> anyhow::Result<Vec<CallHierarchyOutgoingCall>> {
    calls(context, &params.item, ide::callees, |to, from_ranges| CallHierarchyOutgoingCall {
        to,
        from_ranges,
    })
}

pub fn prepare_types(
    context: &Context,
    params: TypeHierarchyPrepareParams,
) -> anyhow::Result<Option<Vec<Item>>> {
    let (source, offset) = context.cursor(&params.text_document_position_params)?;
    prepared(context, ide::types_at(&context.snapshot, &source, offset)?)
}

pub fn supertypes(context: &Context, params: ItemParams) -> anyhow::Result<Vec<Item>> {
    let base = ide::supertype(&context.snapshot, &declaration(context, &params.item)?);
    items(context, base.as_slice())
}

pub fn subtypes(context: &Context, params: ItemParams) -> anyhow::Result<Vec<Item>> {
    items(context, &ide::subtypes(&context.snapshot, &declaration(context, &params.item)?))
}

fn prepared(
    context: &Context,
    found: Answer<Vec<Declaration>>,
) -> anyhow::Result<Option<Vec<Item>>> {
    let items = items(context, &unless_failed(found, Vec::is_empty)?)?;
    Ok(Some(items).filter(|items| !items.is_empty()))
}

fn calls<T>(
    context: &Context,
    of: &Item,
    find: fn(&Snapshot, &Declaration) -> anyhow::Result<Answer<Vec<Calls>>>,
    shape: fn(Item, Vec<Range>) -> T,
) -> anyhow::Result<Vec<T>> {
    let found = find(&context.snapshot, &declaration(context, of)?)?;
    let convert = |Calls { routine, sites }: Calls| {
        let ranges = sites.iter().map(|site| context.range(&site.name.source, site.name.range));
        Ok(shape(item(context, &routine)?, ranges.collect()))
    };
    unless_failed(found, Vec::is_empty)?.into_iter().map(convert).collect()
}

fn items(context: &Context, declarations: &[Declaration]) -> anyhow::Result<Vec<Item>> {
    declarations.iter().map(|declaration| item(context, declaration)).collect()
}

fn item(context: &Context, declaration: &Declaration) -> anyhow::Result<Item> {
    let (source, name) = (declaration.source(), declaration.name_range());
    Ok(Item {
        name: declaration.name().to_owned(),
        kind: symbols::kind(declaration),
        tags: symbols::tags(declaration),
        detail: symbols::detail(declaration),
        uri: context.uri(source.path())?,
        range: context.range(source, declaration.range().cover(name)),
        selection_range: context.range(source, name),
        data: None,
    })
}

/// An item stays in the editor's tree while its file is edited, so its place is only a hint.
fn declaration(context: &Context, item: &Item) -> anyhow::Result<Declaration> {
    let file = file_of(context, &item.uri)?;
    if item.kind == SymbolKind::MODULE {
        return Ok(file.module());
    }
    let distance = |it: &Declaration| {
        let Position { line, character } = context.range(it.source(), it.name_range()).start;
        let was = item.selection_range.start;
        let differs = symbols::detail(it) != item.detail;
        (
            differs && item.detail.is_some(),
            line.abs_diff(was.line),
            character.abs_diff(was.character),
        )
    };
    let named =
        file.declarations().filter(|it| it.name() == item.name && symbols::kind(it) == item.kind);
    let bodies = named.filter(|it| it.bodies_in_file().next().is_none());
    bodies.min_by_key(distance).ok_or_else(|| {
        let message = format!("`{}` is no longer declared in {}", item.name, item.uri);
        rpc::Error::new(ErrorCode::RequestFailed, message).into()
    })
}

fn file_of(context: &Context, uri: &Url) -> anyhow::Result<IndexedFile> {
    Ok(IndexedFile::new(&context.source(&TextDocumentIdentifier::new(uri.clone()))?))
}
