//! Request ids, which go back to the peer as they came.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;
use smol_str::{SmolStr, ToSmolStr};

/// A string or a number of any size. `1` and `"1"` are different ids.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(Repr);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Repr {
    /// The digits as sent, because no machine type holds every JSON number.
    Number(SmolStr),
    String(SmolStr),
}

impl RequestId {
    pub(super) fn from_json(json: &RawValue) -> Option<RequestId> {
        let json = json.get();
        match json.as_bytes().first()? {
            b'"' => serde_json::from_str::<String>(json).ok().map(RequestId::from),
            b'-' | b'0'..=b'9' => Some(RequestId(Repr::Number(json.into()))),
            _ => None,
        }
    }
}

impl From<i64> for RequestId {
    fn from(id: i64) -> RequestId {
        RequestId(Repr::Number(id.to_smolstr()))
    }
}

impl From<&str> for RequestId {
    fn from(id: &str) -> RequestId {
        RequestId(Repr::String(id.into()))
    }
}

impl From<String> for RequestId {
    fn from(id: String) -> RequestId {
        RequestId(Repr::String(id.into()))
    }
}

impl fmt::Display for RequestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Number(digits) => f.write_str(digits),
            Repr::String(text) => write!(f, "{text:?}"),
        }
    }
}

impl Serialize for RequestId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Repr::Number(digits) => serde_json::from_str::<&RawValue>(digits)
                .map_err(ser::Error::custom)?
                .serialize(serializer),
            Repr::String(text) => serializer.serialize_str(text),
        }
    }
}

impl<'de> Deserialize<'de> for RequestId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<RequestId, D::Error> {
        RequestId::from_json(&Box::<RawValue>::deserialize(deserializer)?)
            .ok_or_else(|| de::Error::custom("expected a string or a number"))
    }
}
