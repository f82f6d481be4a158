//! Tells what a frame is from its envelope alone.
//!
//! Parameters and results stay unparsed until their reader names a type, so a request with bad
//! parameters is still a request, and its error can carry its id.

use lsp_server::ErrorCode;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{Error, FrameError, RequestId, repair::repair};

/// Anything that a peer can send.
#[derive(Debug, Clone)]
pub enum Message {
    Request(Request),
    Notification(Notification),
    Response(Response),
    /// Never empty, and never holds another batch.
    Batch(Vec<Message>),
    Invalid(Invalid),
}

#[derive(Debug, Clone)]
pub struct Request {
    pub id: RequestId,
    pub method: String,
    pub params: Payload,
}

#[derive(Debug, Clone)]
pub struct Notification {
    pub method: String,
    pub params: Payload,
}

#[derive(Debug, Clone)]
pub struct Response {
    /// Absent when the peer could not read one of our messages.
    pub id: Option<RequestId>,
    pub result: Result<Payload, Error>,
}

/// Input that is no message, with the reply that it is owed.
#[derive(Debug, Clone)]
pub struct Invalid {
    pub id: Option<RequestId>,
    pub error: Error,
}

/// Parameters or a result, still as JSON text. Absent and `null` are the same.
#[derive(Debug, Clone, Default)]
pub struct Payload(Option<Box<RawValue>>);

impl Payload {
    /// An absent payload reads as `null` or as `{}`, whichever `T` takes: clients disagree on how
    /// to send nothing. The error is [`ErrorCode::InvalidParams`].
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Error> {
        match &self.0 {
            Some(json) => serde_json::from_str(json.get()),
            None => serde_json::from_str("null").or_else(|_| serde_json::from_str("{}")),
        }
        .map_err(|error| Error::invalid_params(format!("invalid params: {error}")))
    }

    pub fn json(&self) -> &str {
        self.0.as_deref().map_or("null", RawValue::get)
    }
}

/// Each two bytes of a batch can be owed an error object, so its size alone bounds too little.
const MAX_BATCH: usize = 10_000;

impl Message {
    /// Classifies the body of one frame.
    pub fn parse(frame: Vec<u8>) -> Message {
        let text = repair(frame);
        let json = text.trim_start_matches('\u{feff}').trim_ascii_start();
        if json.starts_with('[') { parse_batch(json) } else { parse_single(json) }
    }
}

impl From<FrameError> for Message {
    fn from(error: FrameError) -> Message {
        Message::Invalid(Invalid {
            id: None,
            error: Error::new(ErrorCode::ParseError, error.to_string()),
        })
    }
}

fn parse_batch(json: &str) -> Message {
    match serde_json::from_str::<Vec<&RawValue>>(json) {
        Ok(items) if (1..=MAX_BATCH).contains(&items.len()) => {
            Message::Batch(items.iter().map(|item| parse_single(item.get())).collect())
        }
        Ok(_) => invalid(None, &format!("a batch must hold 1 to {MAX_BATCH} messages")),
        Err(error) => unparsable(&error),
    }
}

fn parse_single(json: &str) -> Message {
    // serde would also fill the envelope from an array.
    if json.starts_with('{')
        && let Ok(envelope) = serde_json::from_str::<Envelope<'_>>(json)
    {
        return envelope.classify();
    }
    match serde_json::from_str::<&RawValue>(json) {
        Ok(_) => invalid(None, "a message must be an object with no repeated member"),
        Err(error) => unparsable(&error),
    }
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    jsonrpc: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    params: Option<Box<RawValue>>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

fn even_null<'de, D: Deserializer<'de>>(json: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(json).map(Some)
}

impl Envelope<'_> {
    fn classify(self) -> Message {
        let id = self.id.and_then(RequestId::from_json);
        let Some(method) = self.method else { return self.into_response(id) };
        // A missing version leaves no doubt about what is meant; another version does.
        if self.jsonrpc.is_some_and(|version| version.get() != r#""2.0""#) {
            return invalid(id, r#"`jsonrpc` must be "2.0""#);
        }
        let Ok(method) = serde_json::from_str(method.get()) else {
            return invalid(id, "`method` must be a string");
        };
        let params = Payload(self.params);
        match (id, self.id) {
            (Some(id), _) => Message::Request(Request { id, method, params }),
            (None, None) => Message::Notification(Notification { method, params }),
            (None, Some(_)) => invalid(None, "`id` must be a string or a number"),
        }
    }

    /// A malformed response is still a response: answering it could start an endless exchange.
    fn into_response(self, id: Option<RequestId>) -> Message {
        let result = match (self.error, self.result) {
            (Some(error), _) => Err(serde_json::from_str(error.get())
                .unwrap_or_else(|_| Error::new(ErrorCode::UnknownErrorCode, error.get()))),
            (None, Some(result)) => {
                Ok(Payload((result.get() != "null").then(|| result.to_owned())))
            }
            (None, None) => return invalid(id, "a message needs `method`, `result` or `error`"),
        };
        Message::Response(Response { id, result })
    }
}

fn invalid(id: Option<RequestId>, reason: &str) -> Message {
    Message::Invalid(Invalid { id, error: Error::invalid_request(reason) })
}

fn unparsable(error: &serde_json::Error) -> Message {
    let error = Error::new(ErrorCode::ParseError, format!("the message is not JSON: {error}"));
    Message::Invalid(Invalid { id: None, error })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rpc::Outgoing;

    fn describe(message: &Message) -> String {
        let show = |id: &Option<RequestId>| id.as_ref().map_or("null".into(), |id| id.to_string());
        match message {
            Message::Request(it) => format!("request {} {} {}", it.id, it.method, it.params.json()),
            Message::Notification(it) => format!("notification {} {}", it.method, it.params.json()),
            Message::Response(Response { id, result }) => match result {
                Ok(result) => format!("result {} {}", show(id), result.json()),
                Err(error) => format!("error {} {} {error}", show(id), error.code),
            },
            Message::Batch(items) => items.iter().map(describe).collect::<Vec<_>>().join("; "),
            Message::Invalid(it) => format!("invalid {} {}", show(&it.id), it.error.code),
        }
    }

    #[track_caller]
    fn check(json: &str, expected: &str) {
        assert_eq!(describe(&Message::parse(json.into())), expected);
    }

    fn request(json: &str) -> Request {
        match Message::parse(json.into()) {
            Message::Request(request) => request,
            other => panic!("not a request: {other:?}"),
        }
    }

    #[test]
    fn well_formed_messages() {
        check(r#"{"jsonrpc":"2.0","id":0,"method":"m","params":[1]}"#, "request 0 m [1]");
        check("\u{feff} {\"method\":\"a\\/b\",\"params\":null}", "notification a/b null");
        check(r#"{"id":"a","result":null}"#, r#"result "a" null"#);
        check(r#"{"id":1,"result":2,"error":null}"#, "result 1 2");
        check(r#"{"id":null,"error":{"code":-1,"message":"no"}}"#, "error null -1 no");
    }

    #[test]
    fn malformed_messages_keep_the_id_where_there_is_one() {
        for not_json in ["", "{", "[1,", r#"{"id":1,"method":"m"} x"#, "1 x"] {
            check(not_json, "invalid null -32700");
        }
        for no_message in ["1", "null", "{}", "[]", r#"{"id":null,"method":"m"}"#] {
            check(no_message, "invalid null -32600");
        }
        check(r#"{"id":[1],"method":"m"}"#, "invalid null -32600");
        check(r#"{"id":7}"#, "invalid 7 -32600");
        check(r#"{"id":7,"method":1}"#, "invalid 7 -32600");
        check(r#"{"jsonrpc":"1.0","id":7,"method":"m"}"#, "invalid 7 -32600");
        check(r#"{"id":7,"error":"no"}"#, r#"error 7 -32001 "no""#);
    }

    #[test]
    fn each_item_of_a_batch_stands_alone() {
        check(
            r#"[{"id":1,"method":"m"}, ["2.0",1,"m",1,1,1], {"method":"n"}]"#,
            "request 1 m null; invalid null -32600; notification n null",
        );
        check(&format!("[{}1]", "1,".repeat(MAX_BATCH)), "invalid null -32600");
    }

    #[test]
    fn ids_go_back_as_they_came() {
        for id in ["0", "-1", "4294967296", "123456789012345678901234567890", "1.50", r#""1""#] {
            let request = request(&format!(r#"{{"id": {id} ,"method":"m"}}"#));
            assert_eq!(
                Outgoing::result(&request.id, &()).json(),
                format!(r#"{{"jsonrpc":"2.0","id":{id},"result":null}}"#)
            );
            assert_eq!(serde_json::from_str::<RequestId>(id).unwrap(), request.id);
        }
    }

    #[test]
    fn deep_nesting_fails_only_the_params() {
        let params = "[".repeat(100_000) + &"]".repeat(100_000);
        let request = request(&format!(r#"{{"id":1,"method":"m","params":{params}}}"#));
        let error = request.params.parse::<serde_json::Value>().unwrap_err();
        assert!(error.is(ErrorCode::InvalidParams));
    }

    #[test]
    fn absent_params_are_unit_or_an_empty_object() {
        #[derive(Deserialize)]
        struct Page {
            cursor: Option<String>,
        }
        Payload::default().parse::<()>().unwrap();
        assert_eq!(Payload::default().parse::<Page>().unwrap().cursor, None);
    }

    #[test]
    fn half_an_emoji_does_not_lose_the_message() {
        let request = request(r#"{"id":1,"method":"m","params":["a\ud83d"]}"#);
        assert_eq!(request.params.parse::<[String; 1]>().unwrap(), ["a\u{fffd}"]);
    }
}
