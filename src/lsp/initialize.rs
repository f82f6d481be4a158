//! The handshake: what the client tells us, and what we say that we can do.

use lsp_types::{Url, WorkspaceFolder};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{Client, encoding_name};

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct Initialize {
    pub process_id: Value,
    pub capabilities: Value,
    pub client_info: Value,
    pub initialization_options: Value,
    pub trace: Value,
    workspace_folders: Value,
    root_uri: Value,
    root_path: Value,
}

impl Initialize {
    /// None for a lone file: the working directory may be anything, even the home directory.
    pub fn folders(&self) -> Vec<Url> {
        let listed =
            Vec::<WorkspaceFolder>::deserialize(&self.workspace_folders).unwrap_or_default();
        if !listed.is_empty() {
            return listed.into_iter().map(|folder| folder.uri).collect();
        }
        let by_path = || Url::from_file_path(self.root_path.as_str()?).ok();
        Url::deserialize(&self.root_uri).ok().or_else(by_path).into_iter().collect()
    }
}

pub fn result(client: &Client) -> Value {
    json!({
        "serverInfo": { "name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "positionEncoding": encoding_name(client.encoding),
            "textDocumentSync": {
                "openClose": true,
                "change": 2,
                "willSaveWaitUntil": true,
                "save": { "includeText": false },
            },
            "completionProvider": { "triggerCharacters": [".", "/"], "resolveProvider": true },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "hoverProvider": true,
            "definitionProvider": true,
            "declarationProvider": true,
            "typeDefinitionProvider": true,
            "implementationProvider": true,
            "callHierarchyProvider": { "workDoneProgress": true },
            "typeHierarchyProvider": true,
            "referencesProvider": { "workDoneProgress": true },
            "renameProvider": super::renaming::capability(client),
            "documentHighlightProvider": true,
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "foldingRangeProvider": true,
            "selectionRangeProvider": true,
            "documentLinkProvider": { "resolveProvider": false },
            "semanticTokensProvider": super::semantic_tokens::capability(),
            "inlayHintProvider": { "resolveProvider": false },
            "diagnosticProvider": super::diagnostics::capability(client),
            "documentFormattingProvider": true,
            "codeActionProvider": super::actions::capability(client),
            "codeLensProvider": { "resolveProvider": false },
            "executeCommandProvider": { "commands": super::commands::ALL },
            "workspace": {
                "workspaceFolders": { "supported": true, "changeNotifications": true },
                "fileOperations": super::renaming::file_operations(),
            },
        },
    })
}
