//! The error object of a reply.

use std::fmt;

use lsp_server::ErrorCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Why a request failed. It can travel inside an `anyhow::Error` and be downcast again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub code: i32,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Error {
        Error { code: code as i32, message: message.into(), data: None }
    }

    pub fn invalid_request(message: impl Into<String>) -> Error {
        Error::new(ErrorCode::InvalidRequest, message)
    }

    pub fn method_not_found(method: &str) -> Error {
        Error::new(ErrorCode::MethodNotFound, format!("unknown method: {method}"))
    }

    pub fn invalid_params(message: impl Into<String>) -> Error {
        Error::new(ErrorCode::InvalidParams, message)
    }

    pub fn internal(message: impl Into<String>) -> Error {
        Error::new(ErrorCode::InternalError, message)
    }

    pub fn with_data(self, data: Value) -> Error {
        Error { data: Some(data), ..self }
    }

    pub fn is(&self, code: ErrorCode) -> bool {
        self.code == code as i32
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
