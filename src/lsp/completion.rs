//! `textDocument/completion`, `completionItem/resolve` and `textDocument/signatureHelp`.

use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionItemLabelDetails, CompletionItemTag,
    CompletionList, CompletionParams, CompletionTextEdit, InsertTextFormat, ParameterInformation,
    ParameterLabel, SignatureHelp, SignatureHelpParams, SignatureInformation,
    TextDocumentPositionParams, TextEdit,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::context::Context;
use super::edits::text_edit;
use super::markdown;
use crate::ide::{self, CompletionKind, CompletionPlace};
use crate::index::DeclarationKind;
use crate::text::{Encoding, TextRange};

const DOCUMENTATION_FORMATS: &str = "/textDocument/completion/completionItem/documentationFormat";

/// The `data` of an item that needs an import.
#[derive(Serialize, Deserialize)]
struct Unimported {
    module: String,
    at: TextDocumentPositionParams,
}

pub fn complete(context: &Context, params: CompletionParams) -> anyhow::Result<CompletionList> {
    let (source, offset) = context.cursor(&params.text_document_position)?;
    let place = ide::completion_context(&source.tree(), offset).map(|context| context.place);
    // The `/` of a division and the dots of a range are trigger characters too.
    let is_triggered = params.context.is_some_and(|it| it.trigger_character.is_some());
    if is_triggered && matches!(place, Some(CompletionPlace::Name | CompletionPlace::Type)) {
        return Ok(CompletionList::default());
    }
    let completions = ide::complete(&context.snapshot, &source, offset)?.value;
    let (client, range) = (&context.client, context.range(&source, completions.range));
    let documentation = markdown::optional(client, DOCUMENTATION_FORMATS);
    let (takes_snippets, takes_details) = (client.takes_snippets(), client.takes_label_details());
    let is_lazy = client.resolves_additional_edits();
    let knows_all_kinds = client.declares("/textDocument/completion/completionItemKind");
    let usable = completions
        .items
        .into_iter()
        .filter(|it| takes_snippets || it.kind != CompletionKind::Snippet);
    let items = usable.enumerate().map(|(rank, item)| {
        let overloads = (item.overloads > 0).then(|| format!("+{} more", item.overloads));
        let import = |module: &String| {
            vec![text_edit(context, &source, ide::add_import(&source, module, &item.label, offset))]
        };
        let at = || params.text_document_position.clone();
        CompletionItem {
            kind: Some(if knows_all_kinds { kind(item.kind) } else { original_kind(item.kind) }),
            additional_text_edits: item.import.as_ref().filter(|_| !is_lazy).map(import),
            data: item.import.clone().map(|module| json!(Unimported { module, at: at() })),
            label_details: item.import.or(overloads).filter(|_| takes_details).map(|description| {
                CompletionItemLabelDetails { detail: None, description: Some(description) }
            }),
            detail: Some(item.detail).filter(|detail| !detail.is_empty()),
            documentation: documentation(&item.documentation),
            tags: item.is_deprecated.then(|| vec![CompletionItemTag::DEPRECATED]),
            sort_text: Some(format!("{rank:04}")),
            insert_text_format: (item.kind == CompletionKind::Snippet)
                .then_some(InsertTextFormat::SNIPPET),
            text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(
                range,
                item.insertion.unwrap_or(item.label.clone()),
            ))),
            label: item.label,
            ..CompletionItem::default()
        }
    });
    Ok(CompletionList { is_incomplete: completions.is_incomplete, items: items.collect() })
}

/// Other items are whole already. One that needs an import gets it, and its module's word on it.
pub fn resolve(context: &Context, mut item: CompletionItem) -> anyhow::Result<CompletionItem> {
    let Some(Unimported { module, at }) =
        item.data.as_ref().and_then(|it| <_>::deserialize(it).ok())
    else {
        return Ok(item);
    };
    let (source, offset) = context.cursor(&at)?;
    // What the list has given already must stay as it is.
    item.additional_text_edits.get_or_insert_with(|| {
        vec![text_edit(context, &source, ide::add_import(&source, &module, &item.label, offset))]
    });
    if let Some(first) =
        ide::exports_named(&context.snapshot, &source, &module, &item.label).first()
    {
        let documentation = markdown::optional(&context.client, DOCUMENTATION_FORMATS);
        item.documentation = first.documentation().and_then(|text| documentation(&text));
        item.detail = Some(format!("{}  # import {module}", first.signature()));
    }
    Ok(item)
}

pub fn signature_help(
    context: &Context,
    params: SignatureHelpParams,
) -> anyhow::Result<Option<SignatureHelp>> {
    let (source, offset) = context.cursor(&params.text_document_position_params)?;
    let Some(help) = ide::signature_help(&context.snapshot, &source, offset)?.value else {
        return Ok(None);
    };
    let formats = "/textDocument/signatureHelp/signatureInformation/documentationFormat";
    let documentation = markdown::optional(&context.client, formats);
    let signatures = help.signatures.into_iter().map(|signature| {
        let text = signature.label.as_str();
        // Clients differ on whether offsets count in UTF-16 or in the negotiated encoding.
        let takes_offsets = context.client.takes_parameter_offsets()
            && (context.client.encoding == Encoding::Utf16 || text.is_ascii());
        let label = |range: TextRange| {
            if !takes_offsets {
                return ParameterLabel::Simple(text[range].to_owned());
            }
            let units = |end| text[TextRange::up_to(end)].encode_utf16().count() as u32;
            ParameterLabel::LabelOffsets([range.start(), range.end()].map(units))
        };
        // An index that is absent or out of range means the first, so only an empty list means none.
        let listed = signature.parameters.iter().filter(|_| signature.active_parameter.is_some());
        let parameters =
            listed.map(|&it| ParameterInformation { label: label(it), documentation: None });
        SignatureInformation {
            parameters: Some(parameters.collect()),
            active_parameter: signature.active_parameter.map(|index| index as u32),
            documentation: documentation(&signature.documentation),
            label: signature.label,
        }
    });
    let signatures: Vec<_> = signatures.collect();
    let active_parameter =
        signatures.get(help.active).and_then(|signature| signature.active_parameter);
    Ok(Some(SignatureHelp {
        signatures,
        active_signature: Some(help.active as u32),
        active_parameter,
    }))
}

/// The nearest among those of the protocol's first version.
fn original_kind(of: CompletionKind) -> CompletionItemKind {
    match kind(of) {
        CompletionItemKind::FOLDER => CompletionItemKind::FILE,
        CompletionItemKind::TYPE_PARAMETER => CompletionItemKind::CLASS,
        CompletionItemKind::ENUM_MEMBER | CompletionItemKind::CONSTANT => CompletionItemKind::VALUE,
        kind => kind,
    }
}

fn kind(kind: CompletionKind) -> CompletionItemKind {
    use DeclarationKind::*;
    let kind = match kind {
        CompletionKind::Symbol(kind) => kind,
        CompletionKind::Keyword => return CompletionItemKind::KEYWORD,
        CompletionKind::Directory => return CompletionItemKind::FOLDER,
        CompletionKind::Snippet => return CompletionItemKind::SNIPPET,
    };
    match kind {
        Module => CompletionItemKind::MODULE,
        Proc | Func | Iterator | Converter | Template | Macro => CompletionItemKind::FUNCTION,
        Method => CompletionItemKind::METHOD,
        Object | Type => CompletionItemKind::CLASS,
        Enum => CompletionItemKind::ENUM,
        Concept => CompletionItemKind::INTERFACE,
        GenericParameter => CompletionItemKind::TYPE_PARAMETER,
        Field => CompletionItemKind::FIELD,
        EnumMember => CompletionItemKind::ENUM_MEMBER,
        Const => CompletionItemKind::CONSTANT,
        Let | Var | LoopVariable | Parameter | Result => CompletionItemKind::VARIABLE,
        Label | Suite | Test => CompletionItemKind::REFERENCE,
    }
}
