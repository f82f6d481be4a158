//! What the client can do, resolved once into plain answers.

use serde_json::Value;

use crate::text::Encoding;

/// Read from the raw JSON, so that one capability in an unexpected shape costs only itself.
#[derive(Debug, Clone)]
pub struct Client {
    pub encoding: Encoding,
    capabilities: Value,
    /// Its `clientInfo`.
    info: Value,
}

impl Client {
    pub fn new(capabilities: Value, info: Value) -> Client {
        let mut client = Client { encoding: Encoding::Utf16, capabilities, info };
        let offered = client.list("/general/positionEncodings");
        let known = [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32];
        let first = offered
            .filter_map(|name| known.into_iter().find(|it| encoding_name(*it) == name))
            .next();
        client.encoding = first.unwrap_or(Encoding::Utf16);
        client
    }

    /// Whether the capability at a JSON pointer is true.
    pub fn has(&self, pointer: &str) -> bool {
        self.capabilities.pointer(pointer) == Some(&Value::Bool(true))
    }

    /// Whether the client has the group of capabilities at a JSON pointer.
    pub fn declares(&self, pointer: &str) -> bool {
        self.capabilities.pointer(pointer).is_some_and(Value::is_object)
    }

    pub fn takes_action_literals(&self) -> bool {
        self.declares("/textDocument/codeAction/codeActionLiteralSupport")
    }

    pub fn answers_configuration(&self) -> bool {
        self.has("/workspace/configuration")
    }

    pub fn shows_progress(&self) -> bool {
        self.has("/window/workDoneProgress")
    }

    pub fn refreshes_inlay_hints(&self) -> bool {
        self.has("/workspace/inlayHint/refreshSupport")
    }

    pub fn refreshes_diagnostics(&self) -> bool {
        self.has("/workspace/diagnostics/refreshSupport")
    }

    /// Offered workspace diagnostics, Neovim 0.12 pulls only those on a refresh, and then drops
    /// the ones of open buffers: an error that another file's edit causes would never show.
    pub fn may_pull_workspace(&self) -> bool {
        self.info["name"] != "Neovim"
    }

    pub fn takes_snippets(&self) -> bool {
        self.has("/textDocument/completion/completionItem/snippetSupport")
    }

    pub fn takes_label_details(&self) -> bool {
        self.has("/textDocument/completion/completionItem/labelDetailsSupport")
    }

    pub fn resolves_additional_edits(&self) -> bool {
        let lazy = "/textDocument/completion/completionItem/resolveSupport/properties";
        self.list(lazy).any(|property| property == "additionalTextEdits")
    }

    pub fn takes_parameter_offsets(&self) -> bool {
        self.has("/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport")
    }

    /// `feature` is a key of `textDocument`, such as `definition`.
    pub fn takes_links(&self, feature: &str) -> bool {
        self.has(&format!("/textDocument/{feature}/linkSupport"))
    }

    /// Markdown, unless the client lists the formats at `pointer` and prefers another.
    pub fn renders_markdown(&self, pointer: &str) -> bool {
        self.list(pointer).next().is_none_or(|format| format == "markdown")
    }

    fn list(&self, pointer: &str) -> impl Iterator<Item = &str> {
        let list = self.capabilities.pointer(pointer).and_then(Value::as_array);
        list.into_iter().flatten().filter_map(Value::as_str)
    }
}

pub fn encoding_name(encoding: Encoding) -> &'static str {
    match encoding {
        Encoding::Utf8 => "utf-8",
        Encoding::Utf16 => "utf-16",
        Encoding::Utf32 => "utf-32",
    }
}
