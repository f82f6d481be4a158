//! The code actions that edit: quick fixes, organising imports and writing out a type.

use lsp_types::{CodeAction, CodeActionTriggerKind, Diagnostic};
use serde::Deserialize;

use super::actions::Selection;
use super::context::Context;
use super::edits::workspace_edit;
use crate::ide::{self, Complaint, Fix};
use crate::index::IndexedFile;
use crate::process::Priority;
use crate::vfs::FileEdits;

/// A selection may cover a whole file that is full of errors.
const MAX_DIAGNOSTICS: usize = 32;

pub fn quick_fixes(context: &Context, selection: &Selection) -> anyhow::Result<Vec<CodeAction>> {
    let Selection { source, params, .. } = selection;
    let mut diagnostics = params.context.diagnostics.clone();
    diagnostics.retain(|it| it.source.as_deref().is_none_or(|source| source == "nim"));
    // Some clients send only the diagnostics that touch the cursor, or none.
    let is_near = |it: &Diagnostic| {
        it.range.start.line <= params.range.end.line && params.range.start.line <= it.range.end.line
    };
    if diagnostics.is_empty() {
        diagnostics = context.publisher.shown_in_open(&params.text_document.uri);
        diagnostics.retain(is_near);
    }
    let mut actions: Vec<CodeAction> = Vec::new();
    for diagnostic in diagnostics.into_iter().take(MAX_DIAGNOSTICS) {
        context.snapshot.cancel.check()?;
        let spellings =
            diagnostic.data.as_ref().and_then(|it| Vec::deserialize(&it["spellings"]).ok());
        let complaint = Complaint {
            range: context.text_range(source, diagnostic.range),
            message: diagnostic.message.clone(),
            spellings: spellings.unwrap_or_default(),
        };
        let fixes = ide::quick_fixes(&context.snapshot, source, &complaint);
        let is_preferred = (fixes.len() == 1).then_some(true);
        for fix in fixes {
            let action = action(context, fix)?;
            // One mistake often has several messages.
            match actions.iter_mut().find(|known| known.edit == action.edit) {
                Some(known) => known.diagnostics.get_or_insert_default().push(diagnostic.clone()),
                None => {
                    let diagnostics = Some(vec![diagnostic.clone()]);
                    actions.push(CodeAction { diagnostics, is_preferred, ..action });
                }
            }
        }
    }
    Ok(actions)
}

/// Asked for by kind, it waits for `nim check` to say what is unused. Otherwise it is offered on
/// an import, with what is known.
pub fn organize_imports(
    context: &Context,
    selection: &Selection,
) -> anyhow::Result<Vec<CodeAction>> {
    let (snapshot, source) = (&context.snapshot, &selection.source);
    let is_requested = selection.params.context.only.is_some();
    let is_invoked = selection.params.context.trigger_kind == Some(CodeActionTriggerKind::INVOKED);
    if !is_requested && !is_invoked && source.tree().import_at(selection.range.start()).is_none() {
        return Ok(Vec::new());
    }
    let root = snapshot.workspace.root_of(&snapshot.files, source.path());
    let verdict = if is_requested && !IndexedFile::new(source).imports().is_empty() {
        let checked = ide::check(snapshot, &root, Priority::Interactive).map(Some);
        ide::Answer::or_guess(checked, || None)?.value
    } else {
        ide::known_verdict(snapshot, &root)
    };
    let edits = ide::organize_imports(snapshot, source, verdict.as_deref());
    let edits = Some(FileEdits { source: source.clone(), edits }).filter(|it| !it.edits.is_empty());
    let fix = edits.map(|edits| Fix { title: "Organize imports".to_owned(), edits });
    fix.into_iter().map(|fix| action(context, fix)).collect()
}

pub fn write_types(context: &Context, selection: &Selection) -> anyhow::Result<Vec<CodeAction>> {
    let is_requested = selection.params.context.only.is_some();
    let fix =
        ide::write_types(&context.snapshot, &selection.source, selection.range, is_requested)?;
    fix.value.into_iter().map(|fix| action(context, fix)).collect()
}

fn action(context: &Context, Fix { title, edits }: Fix) -> anyhow::Result<CodeAction> {
    Ok(CodeAction {
        title,
        edit: Some(workspace_edit(context, &[edits])?),
        ..CodeAction::default()
    })
}
