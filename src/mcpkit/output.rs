//! What a handler gives back.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use super::revision::Revision;

/// The result of a raw tool that succeeded.
#[derive(Debug, Clone, PartialEq)]
pub struct Output {
    text: String,
    pub(super) structured: Option<Value>,
}

impl Output {
    /// Plain text.
    pub fn text(text: impl Into<String>) -> Output {
        Output { text: text.into(), structured: None }
    }

    /// `value` as JSON text, and as nothing else.
    pub fn json(value: &impl Serialize) -> Result<Output, Failure> {
        Ok(Output::text(serde_json::to_string(value)?))
    }

    /// `value` as structured content, mirrored as JSON text for clients that read only text.
    pub fn structured(value: &impl Serialize) -> Result<Output, Failure> {
        let text = serde_json::to_string(value)?;
        // Read back, because `to_value` would widen an `f32` and so disagree with the text.
        Ok(Output { structured: Some(serde_json::from_str(&text)?), text })
    }

    pub(super) fn into_result(self, revision: Revision) -> Value {
        let mut result = text_result(self.text, false);
        if let Some(content) = self.structured.filter(|it| revision.can_structure(it)) {
            result["structuredContent"] = content;
        }
        result
    }
}

/// Why a handler failed. From a tool it becomes an `isError` result, which the model reads, so the
/// message should say what to do.
///
/// `?` turns any error into one with the code `tool_error`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Failure {
    code: String,
    message: String,
    retryable: bool,
}

impl Failure {
    /// A failure with the code `tool_error` that is not worth retrying.
    pub fn new(message: impl Into<String>) -> Failure {
        Failure { code: "tool_error".into(), message: message.into(), retryable: false }
    }

    /// Names the kind of failure for programs, such as `not_found`.
    pub fn code(self, code: impl Into<String>) -> Failure {
        Failure { code: code.into(), ..self }
    }

    /// Says that the same call may succeed later.
    pub fn retryable(self) -> Failure {
        Failure { retryable: true, ..self }
    }

    /// The fields go in `_meta`: some clients check any `structuredContent` against the tool's
    /// output schema, even on an error, and throw the message away.
    pub(super) fn into_result(self) -> Value {
        let mut result = text_result(self.to_string(), true);
        result["_meta"] = json!({"mcpkit/error": self});
        result
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let advice = if self.retryable { " (try again)" } else { "" };
        write!(f, "{}: {}{advice}", self.code, self.message)
    }
}

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Failure {
        Failure::new(format!("{:#}", error.into()))
    }
}

fn text_result(text: String, is_error: bool) -> Value {
    json!({"content": [{"type": "text", "text": text}], "isError": is_error})
}
