//! The table of requests that run on workers.

use lsp_types::request::{self as lsp, Request};

use super::context::Context;
use super::uris::NotAFile;
use super::{
    actions, commands, completion, diagnostics, extension, formatting, hierarchy, hints, hover,
    navigation, renaming, semantic_tokens, structure, symbols, tasks, testing,
};
use crate::ide::Refusal;
use crate::process::Cancelled;
use crate::rpc::{self, ErrorCode, Outgoing, Payload, RequestId};
use crate::vfs::ReadError;

pub struct Route {
    pub lane: Lane,
    pub run: Box<Handler>,
}

type Handler = dyn FnOnce(&Context, &RequestId, &Payload) -> anyhow::Result<Outgoing> + Send;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    /// Never waits for a child.
    Syntax,
    /// May wait for the compiler. An edit of its document ends it with `ContentModified`.
    Compiler,
    /// The same, but it outlives edits: clients narrow a late list, and do not ask again.
    Completion,
    /// Runs a program or acts for the user, so it ends only when it is done or cancelled.
    Command,
}

pub fn route(method: &str) -> Option<Route> {
    use Lane::*;
    let table = Table { method, found: None }
        .on::<lsp::Completion, _>(Completion, completion::complete)
        .on::<lsp::ResolveCompletionItem, _>(Syntax, completion::resolve)
        .on::<lsp::SignatureHelpRequest, _>(Compiler, completion::signature_help)
        .on::<lsp::HoverRequest, _>(Compiler, hover::hover)
        .on::<lsp::GotoDefinition, _>(Compiler, navigation::definition)
        .on::<lsp::GotoDeclaration, _>(Compiler, navigation::declaration)
        .on::<lsp::GotoTypeDefinition, _>(Compiler, navigation::type_definition)
        .on::<lsp::GotoImplementation, _>(Compiler, navigation::implementation)
        .on::<lsp::CallHierarchyPrepare, _>(Compiler, hierarchy::prepare_calls)
        .on::<lsp::CallHierarchyIncomingCalls, _>(Compiler, hierarchy::incoming_calls)
        .on::<lsp::CallHierarchyOutgoingCalls, _>(Compiler, hierarchy::outgoing_calls)
        .on::<lsp::TypeHierarchyPrepare, _>(Compiler, hierarchy::prepare_types)
        .on::<hierarchy::Supertypes, _>(Syntax, hierarchy::supertypes)
        .on::<hierarchy::Subtypes, _>(Syntax, hierarchy::subtypes)
        .on::<lsp::References, _>(Compiler, navigation::references)
        .on::<lsp::DocumentHighlightRequest, _>(Compiler, navigation::highlights)
        .on::<lsp::InlayHintRequest, _>(Compiler, hints::inlay_hints)
        .on::<lsp::DocumentDiagnosticRequest, _>(Compiler, diagnostics::of_document)
        .on::<lsp::WorkspaceDiagnosticRequest, _>(Compiler, diagnostics::of_workspace)
        .on::<lsp::DocumentSymbolRequest, _>(Syntax, symbols::document_symbols)
        .on::<lsp::WorkspaceSymbolRequest, _>(Syntax, symbols::workspace_symbols)
        .on::<lsp::FoldingRangeRequest, _>(Syntax, structure::folding_ranges)
        .on::<lsp::SelectionRangeRequest, _>(Syntax, structure::selection_ranges)
        .on::<lsp::DocumentLinkRequest, _>(Syntax, structure::links)
        .on::<lsp::SemanticTokensFullRequest, _>(Syntax, semantic_tokens::full)
        .on::<lsp::SemanticTokensFullDeltaRequest, _>(Syntax, semantic_tokens::delta)
        .on::<lsp::SemanticTokensRangeRequest, _>(Syntax, semantic_tokens::range)
        .on::<lsp::CodeActionRequest, _>(Compiler, actions::code_actions)
        .on::<lsp::CodeLensRequest, _>(Syntax, actions::lenses)
        .on::<lsp::PrepareRenameRequest, _>(Compiler, renaming::prepare)
        .on::<lsp::Rename, _>(Compiler, renaming::rename)
        .on::<lsp::WillRenameFiles, _>(Command, renaming::before_moving)
        .on::<lsp::Formatting, _>(Compiler, formatting::format)
        .on::<lsp::WillSaveWaitUntil, _>(Compiler, formatting::before_save)
        .on::<lsp::ExecuteCommand, _>(Command, commands::execute)
        .on::<extension::Capabilities, _>(Syntax, extension::capabilities)
        .on::<extension::Suggest, _>(Command, extension::suggest)
        .on::<extension::MacroExpand, _>(Compiler, extension::macro_expand)
        .on::<extension::Tasks, _>(Command, tasks::list)
        .on::<extension::RunTask, _>(Command, tasks::run)
        .on::<extension::ListTests, _>(Command, testing::list)
        .on::<extension::RunTests, _>(Command, testing::run)
        .on::<extension::CancelTest, _>(Syntax, testing::cancel);
    table.found
}

/// The reply to a request whose handler failed.
pub fn failure(id: &RequestId, error: anyhow::Error) -> Outgoing {
    if error.is::<NotAFile>() {
        return Outgoing::result(id, &());
    }
    let error = error.downcast::<rpc::Error>().unwrap_or_else(|error| {
        let code = if error.is::<Cancelled>() {
            // The client's own cancellation has been answered already, so this is a restart.
            ErrorCode::ContentModified
        } else if error.is::<ReadError>() {
            ErrorCode::InvalidParams
        } else if error.is::<Refusal>() {
            ErrorCode::RequestFailed
        } else {
            log::warn!("a request failed: {error:#}");
            ErrorCode::RequestFailed
        };
        rpc::Error::new(code, format!("{error:#}"))
    });
    Outgoing::error(Some(id), &error)
}

struct Table<'a> {
    method: &'a str,
    found: Option<Route>,
}

impl Table<'_> {
    fn on<R: Request + 'static, T: serde::Serialize + 'static>(
        mut self,
        lane: Lane,
        handler: fn(&Context, R::Params) -> anyhow::Result<T>,
    ) -> Self {
        if self.method == R::METHOD {
            let run = move |context: &Context, id: &RequestId, params: &Payload| {
                Ok(Outgoing::result(id, &handler(context, params.parse()?)?))
            };
            self.found = Some(Route { lane, run: Box::new(run) });
        }
        self
    }
}
