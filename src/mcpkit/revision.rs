//! The revisions of the protocol, and everything in which they differ.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::rpc::{Error, Outgoing, RequestId};

const UNSUPPORTED_VERSION: i32 = -32022;
const RESOURCE_NOT_FOUND: i32 = -32002;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Revision {
    November2024,
    March2025,
    June2025,
    November2025,
    July2026,
}

use Revision::*;

/// Newest first, as clients take the first that they know.
const VERSIONS: [(Revision, &str); 5] = [
    (July2026, "2026-07-28"),
    (November2025, "2025-11-25"),
    (June2025, "2025-06-18"),
    (March2025, "2025-03-26"),
    (November2024, "2024-11-05"),
];

/// How long a client may keep a result, and whether it may share it. Only the stateless revision
/// carries this. The default is private and stale at once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CacheHint {
    ttl: Duration,
    is_public: bool,
}

impl CacheHint {
    /// The result is the same for every user.
    pub fn public(ttl: Duration) -> CacheHint {
        CacheHint { ttl, is_public: true }
    }

    /// The result may be kept only for the user who asked.
    pub fn private(ttl: Duration) -> CacheHint {
        CacheHint { ttl, is_public: false }
    }
}

/// The `_meta` of a request.
#[derive(Default, Deserialize)]
pub(super) struct RequestMeta {
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    version: Option<String>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    capabilities: Option<serde_json::Map<String, Value>>,
    /// Like an id, it is a string or a number that must go back as it came.
    #[serde(rename = "progressToken")]
    pub progress_token: Option<RequestId>,
}

impl RequestMeta {
    /// The revision that the request names for itself, whatever came before it.
    pub fn revision(&self) -> Result<Option<Revision>, Error> {
        let Some(version) = &self.version else { return Ok(None) };
        let revision = Revision::named(version).ok_or_else(|| Error {
            code: UNSUPPORTED_VERSION,
            message: format!("unsupported protocol version: {version}"),
            data: Some(json!({"supported": Revision::versions(), "requested": version})),
        })?;
        match self.capabilities {
            None if revision.is_stateless() => Err(Error::invalid_params(
                "`_meta` lacks `io.modelcontextprotocol/clientCapabilities`",
            )),
            _ => Ok(Some(revision)),
        }
    }
}

impl Revision {
    pub fn versions() -> [&'static str; 5] {
        VERSIONS.map(|(_, version)| version)
    }

    /// The answer to `initialize`: the client's choice, or else the newest that has a handshake.
    pub fn negotiate(requested: &str) -> Revision {
        Revision::named(requested).filter(|it| !it.is_stateless()).unwrap_or(November2025)
    }

    fn named(version: &str) -> Option<Revision> {
        VERSIONS.iter().find(|it| it.1 == version).map(|it| it.0)
    }

    pub fn version(self) -> &'static str {
        VERSIONS.iter().find(|it| it.0 == self).map_or_default(|it| it.1)
    }

    pub fn is_stateless(self) -> bool {
        self >= July2026
    }

    pub fn has_batches(self) -> bool {
        self == March2025
    }

    pub fn has_annotations(self) -> bool {
        self >= March2025
    }

    pub fn has_progress_messages(self) -> bool {
        self >= March2025
    }

    pub fn has_titles(self) -> bool {
        self >= June2025
    }

    pub fn has_output_schemas(self) -> bool {
        self >= June2025
    }

    pub fn can_structure(self, content: &Value) -> bool {
        self.is_stateless() || (self.has_output_schemas() && content.is_object())
    }

    pub fn unknown_resource(self, uri: &str) -> Error {
        let error = Error::invalid_params(format!("no such resource: {uri}"));
        let code = if self.is_stateless() { error.code } else { RESOURCE_NOT_FOUND };
        Error { code, ..error }.with_data(json!({"uri": uri}))
    }

    /// The reply to input whose id could not be read.
    pub fn anonymous_error(self, error: &Error) -> Outgoing {
        if self >= November2025 {
            Outgoing::error_without_id(error)
        } else {
            Outgoing::error(None, error)
        }
    }

    pub fn with_cache_hint(self, mut result: Value, hint: CacheHint) -> Value {
        if self.is_stateless() {
            // JavaScript clients refuse an integer that they cannot hold exactly.
            result["ttlMs"] = json!(hint.ttl.as_millis().min((1 << 53) - 1) as u64);
            result["cacheScope"] = json!(if hint.is_public { "public" } else { "private" });
        }
        result
    }

    /// Adds what every result of this revision has.
    pub fn complete(self, mut result: Value, server_info: &Value) -> Value {
        if self.is_stateless() {
            result["resultType"] = json!("complete");
            result["_meta"]["io.modelcontextprotocol/serverInfo"] = server_info.clone();
        }
        result
    }
}

/// Leaves out the fields that are null: the official clients refuse null for an absent field.
pub(super) fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}
