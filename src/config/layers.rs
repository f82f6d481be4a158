//! Merges the sources of settings, in every shape that clients send.

use std::fmt;

use serde_json::Value;

use super::Settings;
use super::keys::{KEYS, Key};

/// The optional file of settings at the top of a workspace.
pub const CHECKED_IN_FILE: &str = "nimlangserver.json";

/// The sources of settings. Later ones win.
#[derive(Debug, Clone, Copy)]
pub struct Layers<'a> {
    /// The text of [`CHECKED_IN_FILE`].
    pub checked_in: Option<&'a str>,
    /// What the client sent: nested under `nim`, flat or with dotted keys; null; or an array of
    /// any of these, in which later ones win.
    pub client: &'a Value,
    pub flags: Flags,
}

/// What the command line sets.
#[derive(Debug, Clone, Copy, Default)]
pub struct Flags {
    pub trust: bool,
}

/// Something that was ignored. Its `Display` is one line for the user.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Problem {
    pub origin: Origin,
    /// The dotted name and the value as JSON. `None` if the whole source is unusable.
    pub setting: Option<(String, String)>,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    CheckedIn,
    Client,
}

struct Merger {
    origin: Origin,
    settings: Settings,
    problems: Vec<Problem>,
    checked_in_keys: Vec<&'static str>,
}

impl Settings {
    pub fn resolve(layers: Layers<'_>) -> (Settings, Vec<Problem>) {
        let mut merger = Merger {
            origin: Origin::CheckedIn,
            settings: Settings::default(),
            problems: Vec::new(),
            checked_in_keys: Vec::new(),
        };
        let mut text =
            layers.checked_in.unwrap_or_default().trim_start_matches('\u{feff}').to_owned();
        // People write it as they do their editor's settings. What cannot be blanked is reported next.
        drop(json_strip_comments::strip(&mut text));
        if !text.trim().is_empty() {
            match serde_json::from_str(&text) {
                Ok(value) => merger.add_source(&value),
                Err(error) => merger.report(None, error.to_string()),
            }
        }
        merger.origin = Origin::Client;
        merger.add_source(layers.client);
        merger.settings.trust |= layers.flags.trust;
        (merger.settings, merger.problems)
    }
}

impl Merger {
    fn add_source(&mut self, source: &Value) {
        match source {
            Value::Null => {}
            Value::Array(sources) => sources.iter().for_each(|source| self.add_source(source)),
            Value::Object(fields) => {
                for (name, value) in fields {
                    match name.as_str() {
                        "nim" => self.add_source(value),
                        "$schema" => {}
                        _ => self.add(name.trim_prefix("nim."), value),
                    }
                }
            }
            _ => self.report(None, format!("expected an object, not {}", shown(source))),
        }
    }

    fn add(&mut self, name: &str, value: &Value) {
        if value.is_null() {
            return;
        }
        if let Some(key) = KEYS.iter().find(|key| key.name == name) {
            return self.set(key, value);
        }
        let prefix = format!("{name}.");
        let members = || KEYS.iter().filter(|key| key.name.starts_with(&prefix));
        if members().next().is_none() {
            return self.report_unknown(name, value);
        }
        let switches = || members().filter(|key| key.name.ends_with(".enable"));
        match value {
            Value::Object(fields) => {
                fields.iter().for_each(|(field, value)| self.add(&(prefix.clone() + field), value));
            }
            Value::Bool(_) if switches().next().is_some() => {
                switches().for_each(|key| self.set(key, value));
            }
            Value::Array(items) if items.is_empty() => {}
            _ => self.report(Some((name, value)), "expected an object".to_owned()),
        }
    }

    fn set(&mut self, key: &Key, value: &Value) {
        match self.origin {
            Origin::CheckedIn if key.is_users_only => {
                let reason = "only you can set this, not a project".to_owned();
                return self.report(Some((key.name, value)), reason);
            }
            Origin::CheckedIn => self.checked_in_keys.push(key.name),
            Origin::Client => {
                // VS Code sends every default as if the user had chosen it.
                let is_default = key.vs_code_default == Some(value.to_string().as_str());
                if is_default && self.checked_in_keys.contains(&key.name) {
                    return;
                }
            }
        }
        let mut rejections = Vec::new();
        (key.write)(&mut self.settings, value, &mut rejections);
        for (value, reason) in rejections {
            self.report(Some((key.name, &value)), reason);
        }
    }

    /// Clients mix their own keys with ours, so of theirs only a near miss is worth a word.
    fn report_unknown(&mut self, name: &str, value: &Value) {
        let letters = name.replace(['_', '-'], "");
        let reason = match KEYS.iter().find(|key| key.name.eq_ignore_ascii_case(&letters)) {
            Some(key) => format!("did you mean `{}`?", key.name),
            None if self.origin == Origin::CheckedIn => "there is no such setting".to_owned(),
            None => return,
        };
        self.report(Some((name, value)), reason);
    }

    fn report(&mut self, setting: Option<(&str, &Value)>, reason: String) {
        let setting = setting.map(|(name, value)| (name.to_owned(), shown(value)));
        let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
        let problem = Problem { origin: self.origin, setting, reason };
        // Helix sends the same settings twice.
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }
}

fn shown(value: &Value) -> String {
    let text = value.to_string();
    match text.char_indices().nth(120) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = match self.origin {
            Origin::CheckedIn => CHECKED_IN_FILE,
            Origin::Client => "the editor's settings",
        };
        match &self.setting {
            Some((name, value)) => write!(f, "ignoring `{name}` = {value} in {source}")?,
            None => write!(f, "ignoring {source}")?,
        }
        write!(f, ": {}", self.reason)
    }
}
