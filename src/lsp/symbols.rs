//! `textDocument/documentSymbol` and `workspace/symbol`.

use lsp_types::{
    DocumentSymbol, DocumentSymbolParams, DocumentSymbolResponse, Location, SymbolInformation,
    SymbolKind, SymbolTag, WorkspaceSymbolParams,
};

use super::context::Context;
use crate::ide::{self, OutlineItem, Snapshot};
use crate::index::{Declaration, DeclarationKind, IndexedFile};

/// Deeper symbols are listed beside their parents: JSON readers limit nesting, some to 128.
const MAX_DEPTH: usize = 32;

/// Where a client says that it copes with any kind of symbol.
const DOCUMENT_KINDS: &str = "/textDocument/documentSymbol/symbolKind";
const WORKSPACE_KINDS: &str = "/workspace/symbol/symbolKind";

pub fn document_symbols(
    context: &Context,
    params: DocumentSymbolParams,
) -> anyhow::Result<DocumentSymbolResponse> {
    let source = context.source(&params.text_document)?;
    let items = ide::outline(&IndexedFile::new(&source));
    if context.client.has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport") {
        return Ok(DocumentSymbolResponse::Nested(nested(context, &items, 0)));
    }
    let flat = items.iter().map(|OutlineItem { declaration, .. }| {
        let location = Location::new(
            params.text_document.uri.clone(),
            context.range(&source, declaration.range()),
        );
        let kind = known_kind(context, DOCUMENT_KINDS, declaration);
        information(declaration, kind, location, declaration.parent())
    });
    Ok(DocumentSymbolResponse::Flat(flat.collect()))
}

pub fn workspace_symbols(
    context: &Context,
    params: WorkspaceSymbolParams,
) -> anyhow::Result<Vec<SymbolInformation>> {
    let Snapshot { files, workspace, cancel, .. } = &context.snapshot;
    let found = ide::workspace_symbols(files, workspace, &params.query, cancel)?;
    let symbols = found.iter().map(|declaration| {
        let container = declaration.parent().unwrap_or_else(|| declaration.file().module());
        let kind = known_kind(context, WORKSPACE_KINDS, declaration);
        Ok(information(
            declaration,
            kind,
            context.location(&declaration.location())?,
            Some(container),
        ))
    });
    symbols.collect()
}

#[expect(deprecated, reason = "the struct still has the field that `tags` replaced")]
fn nested(context: &Context, items: &[OutlineItem], depth: usize) -> Vec<DocumentSymbol> {
    let families = items.chunk_by(|_, next| next.depth > depth && depth < MAX_DEPTH);
    let symbols = families.map(|family| {
        let (declaration, inside) = (&family[0].declaration, &family[1..]);
        DocumentSymbol {
            name: declaration.name().to_owned(),
            detail: detail(declaration),
            kind: known_kind(context, DOCUMENT_KINDS, declaration),
            tags: tags(declaration),
            deprecated: None,
            range: context.range(declaration.source(), declaration.range()),
            selection_range: context.range(declaration.source(), declaration.name_range()),
            children: (!inside.is_empty()).then(|| nested(context, inside, depth + 1)),
        }
    });
    symbols.collect()
}

#[expect(deprecated, reason = "the struct still has the field that `tags` replaced")]
fn information(
    declaration: &Declaration,
    kind: SymbolKind,
    location: Location,
    container: Option<Declaration>,
) -> SymbolInformation {
    SymbolInformation {
        name: declaration.name().to_owned(),
        kind,
        tags: tags(declaration),
        deprecated: None,
        location,
        container_name: container.map(|container| container.name().to_owned()),
    }
}

/// A client that says nothing at `pointer` knows only the kinds of the protocol's first version.
fn known_kind(context: &Context, pointer: &str, declaration: &Declaration) -> SymbolKind {
    match kind(declaration) {
        kind if context.client.declares(pointer) => kind,
        SymbolKind::STRUCT | SymbolKind::TYPE_PARAMETER => SymbolKind::CLASS,
        SymbolKind::ENUM_MEMBER => SymbolKind::CONSTANT,
        SymbolKind::OPERATOR => SymbolKind::FUNCTION,
        kind => kind,
    }
}

pub fn detail(declaration: &Declaration) -> Option<String> {
    let detail = declaration.detail().trim_start_matches([':', '=', ' ']).to_owned();
    Some(detail).filter(|detail| !detail.is_empty())
}

pub fn tags(declaration: &Declaration) -> Option<Vec<SymbolTag>> {
    declaration.is_deprecated().then(|| vec![SymbolTag::DEPRECATED])
}

pub fn kind(declaration: &Declaration) -> SymbolKind {
    use DeclarationKind::*;
    match declaration.kind() {
        Module => SymbolKind::MODULE,
        Suite => SymbolKind::NAMESPACE,
        Method => SymbolKind::METHOD,
        Proc | Func | Template | Macro if !declaration.name().starts_with(char::is_alphabetic) => {
            SymbolKind::OPERATOR
        }
        Proc | Func | Iterator | Converter | Template | Macro | Test => SymbolKind::FUNCTION,
        Object => SymbolKind::STRUCT,
        Type => SymbolKind::CLASS,
        Enum => SymbolKind::ENUM,
        Concept => SymbolKind::INTERFACE,
        GenericParameter => SymbolKind::TYPE_PARAMETER,
        Field => SymbolKind::FIELD,
        EnumMember => SymbolKind::ENUM_MEMBER,
        Const => SymbolKind::CONSTANT,
        Let | Var | LoopVariable | Parameter | Result | Label => SymbolKind::VARIABLE,
    }
}
