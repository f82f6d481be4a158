//! Messages to send, serialised once, by the thread that has the data.
//!
//! Any `Serialize` value goes straight to text; pass a `serde_json::value::RawValue` for JSON that
//! is serialised already.

use serde::Serialize;

use super::{Error, RequestId};

/// One complete message, without its framing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outgoing(String);

#[derive(Serialize)]
struct Envelope<'a, T> {
    jsonrpc: &'static str,
    /// `Some(None)` is the null id.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Option<&'a RequestId>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<&'a str>,
    #[serde(flatten)]
    body: Body<'a, T>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Body<'a, T> {
    Params(T),
    Result(T),
    Error(&'a Error),
}

impl Outgoing {
    /// A result that cannot be serialised becomes an error, so the request is answered either way.
    pub fn result(id: &RequestId, result: &(impl Serialize + ?Sized)) -> Outgoing {
        encode(Some(Some(id)), None, Body::Result(result)).unwrap_or_else(|error| {
            let error = Error::internal(format!("the result could not be serialised: {error}"));
            Outgoing::error(Some(id), &error)
        })
    }

    /// Without an id, the reply has `"id":null`, as JSON-RPC asks.
    pub fn error(id: Option<&RequestId>, error: &Error) -> Outgoing {
        encode_error(Some(id), error)
    }

    /// An error with no `id` member at all, as newer revisions of MCP ask.
    pub fn error_without_id(error: &Error) -> Outgoing {
        encode_error(None, error)
    }

    pub fn response(id: &RequestId, outcome: Result<impl Serialize, Error>) -> Outgoing {
        match outcome {
            Ok(result) => Outgoing::result(id, &result),
            Err(error) => Outgoing::error(Some(id), &error),
        }
    }

    /// Parameters that serialise to `null`, such as `()`, are left out.
    pub fn notification(
        method: &str,
        params: &(impl Serialize + ?Sized),
    ) -> serde_json::Result<Outgoing> {
        encode(None, Some(method), Body::Params(params)).map(Outgoing::without_null_params)
    }

    /// Parameters that serialise to `null`, such as `()`, are left out.
    pub fn request(
        id: &RequestId,
        method: &str,
        params: &(impl Serialize + ?Sized),
    ) -> serde_json::Result<Outgoing> {
        encode(Some(Some(id)), Some(method), Body::Params(params))
            .map(Outgoing::without_null_params)
    }

    /// The replies to a batch, as one array. No replies make no message.
    pub fn batch(replies: &[Outgoing]) -> Option<Outgoing> {
        let replies: Vec<&str> = replies.iter().map(Outgoing::json).collect();
        (!replies.is_empty()).then(|| Outgoing(format!("[{}]", replies.join(","))))
    }

    pub fn json(&self) -> &str {
        &self.0
    }

    fn without_null_params(mut self) -> Outgoing {
        if let Some(rest) = self.0.strip_suffix(r#","params":null}"#) {
            self.0.truncate(rest.len());
            self.0.push('}');
        }
        self
    }
}

fn encode(
    id: Option<Option<&RequestId>>,
    method: Option<&str>,
    body: Body<'_, impl Serialize>,
) -> serde_json::Result<Outgoing> {
    serde_json::to_string(&Envelope { jsonrpc: "2.0", id, method, body }).map(Outgoing)
}

fn encode_error(id: Option<Option<&RequestId>>, error: &Error) -> Outgoing {
    encode(id, None, Body::<()>::Error(error)).expect("ids and errors are always valid JSON")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use expect_test::expect;
    use serde_json::{json, value::RawValue};

    use super::*;

    #[test]
    fn shapes() {
        let id = RequestId::from("a");
        let error = Error::invalid_request("no");
        let messages = [
            Outgoing::result(&id, &RawValue::from_string("[1, 2]".into()).unwrap()),
            Outgoing::result(&id, &BTreeMap::from([((1, 2), 3)])),
            Outgoing::error(None, &error),
            Outgoing::error_without_id(&error.with_data(json!(1))),
            Outgoing::request(&id, "m", &()).unwrap(),
            Outgoing::notification("m", &json!({"a": 1, "params": null})).unwrap(),
            Outgoing::batch(&[Outgoing::result(&id, &1), Outgoing::result(&id, &2)]).unwrap(),
        ];
        expect![[r#"
            {"jsonrpc":"2.0","id":"a","result":[1, 2]}
            {"jsonrpc":"2.0","id":"a","error":{"code":-32603,"message":"the result could not be serialised: key must be a string"}}
            {"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"no"}}
            {"jsonrpc":"2.0","error":{"code":-32600,"message":"no","data":1}}
            {"jsonrpc":"2.0","id":"a","method":"m"}
            {"jsonrpc":"2.0","method":"m","params":{"a":1,"params":null}}
            [{"jsonrpc":"2.0","id":"a","result":1},{"jsonrpc":"2.0","id":"a","result":2}]"#]]
        .assert_eq(&messages.map(|message| message.0).join("\n"));
        assert_eq!(Outgoing::batch(&[]), None);
    }
}
