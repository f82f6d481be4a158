//! The values that a script can compute, where any part may be unknown.

use std::cmp::Ordering;
use std::path::Path;

use crate::project::cfg::or;

/// Stands for an unknown stretch of a [`Value::Partial`].
pub const HOLE: char = '\u{fffc}';
pub(super) const MAX_SIZE: usize = 1 << 16;

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Unknown,
    Bool(bool),
    Int(i64),
    Text(String),
    /// A string that is known except for its [`HOLE`]s.
    Partial(String),
    /// Also a tuple, and a table as a list of pairs.
    List(Vec<Value>),
}

impl Value {
    pub(super) fn of_path(path: &Path) -> Value {
        path.to_str().map_or(Value::Unknown, |text| Value::Text(text.to_owned()))
    }

    pub(super) fn of_truth(truth: Option<bool>) -> Value {
        truth.map_or(Value::Unknown, Value::Bool)
    }

    pub(super) fn of_text(text: String) -> Value {
        if text.contains(HOLE) { Value::Partial(text) } else { Value::Text(text) }
    }

    pub(super) fn default_of(type_name: &str) -> Value {
        match type_name {
            "string" => Value::Text(String::new()),
            "bool" => Value::Bool(false),
            "int" => Value::Int(0),
            _ if type_name.starts_with("seq") => Value::List(Vec::new()),
            _ => Value::Unknown,
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    /// As `$` would give it, with holes for what is unknown.
    pub fn shown(&self) -> String {
        match self {
            Value::Text(text) | Value::Partial(text) => text.clone(),
            Value::Int(number) => number.to_string(),
            Value::Bool(truth) => truth.to_string(),
            Value::Unknown | Value::List(_) => HOLE.to_string(),
        }
    }

    /// The items of a list, or else this one value.
    pub fn items(&self) -> &[Value] {
        if let Value::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    pub(super) fn truth(&self) -> Option<bool> {
        if let Value::Bool(truth) = self { Some(*truth) } else { None }
    }

    pub(super) fn in_list(self) -> Value {
        Value::List(vec![self])
    }

    /// `self & other`
    pub(super) fn joined(self, other: Value) -> Value {
        match (&self, &other) {
            (Value::List(_), _) | (_, Value::List(_)) => {
                Value::List([self.items(), other.items()].concat())
            }
            (Value::Unknown, Value::Unknown) => Value::Unknown,
            _ => Value::of_text(self.shown() + &other.shown()),
        }
    }

    pub(super) fn compare(&self, other: &Value) -> Option<Ordering> {
        match (self, other) {
            (Value::Bool(left), Value::Bool(right)) => Some(left.cmp(right)),
            (Value::Int(left), Value::Int(right)) => Some(left.cmp(right)),
            (Value::Text(left), Value::Text(right)) => Some(left.cmp(right)),
            (Value::List(left), Value::List(right)) => {
                let mut orders = left.iter().zip(right).map(|(left, right)| left.compare(right));
                let first_difference = orders.find(|order| *order != Some(Ordering::Equal));
                first_difference.unwrap_or(Some(left.len().cmp(&right.len())))
            }
            _ => None,
        }
    }

    pub(super) fn is_among(&self, items: &[Value]) -> Option<bool> {
        items.iter().map(|item| self.compare(item).map(Ordering::is_eq)).fold(Some(false), or)
    }

    /// Roughly its bytes. A level of nesting weighs enough that [`MAX_SIZE`] bounds the depth too.
    pub(super) fn size(&self) -> usize {
        match self {
            Value::Text(text) | Value::Partial(text) => text.len() + 1,
            Value::List(items) => 128 + items.iter().map(Value::size).sum::<usize>(),
            _ => 1,
        }
    }
}
