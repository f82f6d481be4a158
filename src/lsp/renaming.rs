//! Renaming symbols and files.

use lsp_types::{
    FileRename, PrepareRenameResponse, RenameFilesParams, RenameParams, TextDocumentPositionParams,
    Url, WorkspaceEdit,
};
use serde_json::{Value, json};

use super::client::Client;
use super::context::Context;
use super::edits::workspace_edit;
use super::feedback::with_progress;
use crate::ide::{self, Move};
use crate::vfs::real_path;

pub fn capability(client: &Client) -> Value {
    match client.has("/textDocument/rename/prepareSupport") {
        true => json!({ "prepareProvider": true, "workDoneProgress": true }),
        false => Value::Bool(true),
    }
}

pub fn prepare(
    context: &Context,
    params: TextDocumentPositionParams,
) -> anyhow::Result<PrepareRenameResponse> {
    let (source, offset) = context.cursor(&params)?;
    let name = ide::prepare_rename(&context.snapshot, &source, offset)?;
    let (range, placeholder) = (context.range(&source, name), source.as_str()[name].to_owned());
    context.session.expect_rename(source, offset);
    Ok(PrepareRenameResponse::RangeWithPlaceholder { range, placeholder })
}

pub fn rename(context: &Context, params: RenameParams) -> anyhow::Result<WorkspaceEdit> {
    let (source, offset) = context.cursor(&params.text_document_position)?;
    let edits = with_progress(context, "Renaming", |report| {
        ide::rename(&context.snapshot, &source, offset, &params.new_name, report)
    })?;
    workspace_edit(context, &edits)
}

pub fn file_operations() -> Value {
    let filter = |glob, matches| json!({ "scheme": "file", "pattern": { "glob": glob, "matches": matches } });
    json!({ "willRename": { "filters": [filter("**/*.{nim,nims}", "file"), filter("**", "folder")] } })
}

/// `workspace/willRenameFiles`.
pub fn before_moving(
    context: &Context,
    params: RenameFilesParams,
) -> anyhow::Result<Option<WorkspaceEdit>> {
    // A link that is renamed leaves its target where it is, so the last name is not resolved.
    let path = |uri: &str| {
        let path = context.uris.path(&Url::parse(uri)?)?;
        let resolved = path.parent().map(real_path).zip(path.file_name());
        anyhow::Ok(resolved.map_or(path.clone(), |(directory, name)| directory.join(name)))
    };
    let convert = |it: &FileRename| Ok(Move { from: path(&it.old_uri)?, to: path(&it.new_uri)? });
    let moves = params.files.iter().map(convert).collect::<anyhow::Result<Vec<_>>>()?;
    let edits = ide::move_files(&context.snapshot, &moves)?;
    (!edits.is_empty()).then(|| workspace_edit(context, &edits)).transpose()
}
