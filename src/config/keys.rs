//! The table of settings: each one's name, its field, and how JSON becomes its value.

use std::path::PathBuf;
use std::time::Duration;

use ignore::gitignore::GitignoreBuilder;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Settings;

pub(super) struct Key {
    /// Dotted, without the `nim.` section.
    pub name: &'static str,
    /// Names a program, runs project code or grants trust, so a project may not set it.
    pub is_users_only: bool,
    /// As JSON, what VS Code's extension sends when the user has chosen nothing.
    pub vs_code_default: Option<&'static str>,
    pub write: fn(&mut Settings, &Value, &mut Rejections),
    pub read: fn(&Settings) -> Value,
}

/// Each bad value, or bad item of a list, with what is wrong with it.
pub(super) type Rejections = Vec<(Value, String)>;

macro_rules! key {
    ($name:literal, $($field:ident).+, $parse:expr) => {
        key!($name, $($field).+, $parse, std::convert::identity)
    };
    ($name:literal, $($field:ident).+, $parse:expr, $show:expr) => {
        Key {
            name: $name,
            is_users_only: false,
            vs_code_default: None,
            write: |settings, value, rejections| match $parse(value, rejections) {
                Ok(parsed) => settings.$($field).+ = parsed,
                Err(reason) => rejections.push((value.clone(), reason)),
            },
            read: |settings| json!($show(&settings.$($field).+)),
        }
    };
}

#[rustfmt::skip]
pub(super) const KEYS: &[Key] = &[
    key!("projectMapping", project_mapping, list).in_vs_code("[]"),
    key!("workingDirectoryMapping", working_directory_mapping, list),
    key!("roots", roots, list),
    key!("exclude", exclude, patterns),
    key!("nimsuggestPath", nimsuggest_path, program).users_only(),
    key!("trust", trust, plain).users_only(),
    key!("timeout", timeout, time_limit, Duration::as_millis),
    key!("nimsuggestIdleTimeout", nimsuggest_idle_timeout, milliseconds, Duration::as_millis).in_vs_code("120000"),
    key!("maxNimsuggestProcesses", max_nimsuggest_processes, count).in_vs_code("0"),
    key!("autoRestart", auto_restart, plain),
    key!("logNimsuggest", log_nimsuggest, plain).in_vs_code("false"),
    key!("autoCheckFile", auto_check_file, plain),
    key!("autoCheckProject", auto_check_project, plain),
    key!("checkOnSave", check_on_save, plain),
    key!("useNimCheck", use_nim_check, plain).in_vs_code("false"),
    key!("formatter", formatter, plain),
    key!("formatOnSave", format_on_save, plain).in_vs_code("false"),
    key!("notificationVerbosity", notification_verbosity, plain).in_vs_code(r#""info""#),
    key!("nimExpandMacro", nim_expand_macro, plain).in_vs_code("false"),
    key!("nimExpandArc", nim_expand_arc, plain).users_only(),
    key!("inlayHints.typeHints.enable", inlay_hints.types, plain).in_vs_code("true"),
    key!("inlayHints.parameterHints.enable", inlay_hints.parameters, plain).in_vs_code("true"),
    key!("inlayHints.exceptionHints.enable", inlay_hints.exceptions, plain).in_vs_code("true"),
    key!("inlayHints.exceptionHints.hintStringLeft", inlay_hints.exception_left, plain).in_vs_code(r#""🔔""#),
    key!("inlayHints.exceptionHints.hintStringRight", inlay_hints.exception_right, plain).in_vs_code(r#""""#),
    key!("test.entryPoint", test_entry_point, path).in_vs_code(r#""""#),
];

impl Settings {
    /// Every setting's dotted name and its value, as a user would write them.
    pub fn entries(&self) -> impl Iterator<Item = (&'static str, Value)> {
        KEYS.iter().map(|key| (key.name, (key.read)(self)))
    }
}

impl Key {
    const fn users_only(self) -> Key {
        Key { is_users_only: true, ..self }
    }

    const fn in_vs_code(self, default: &'static str) -> Key {
        Key { vs_code_default: Some(default), ..self }
    }
}

fn plain<T: DeserializeOwned>(value: &Value, _: &mut Rejections) -> Result<T, String> {
    T::deserialize(value).map_err(|error| {
        // A problem shows the value itself, so serde's description of it would only repeat that.
        let message = error.to_string();
        let start = message.rfind(", expected ").filter(|_| !value.is_object());
        start.map_or(message.clone(), |comma| message[comma + 2..].to_owned())
    })
}

fn list<T: DeserializeOwned>(value: &Value, rejections: &mut Rejections) -> Result<Vec<T>, String> {
    list_of(value, rejections, plain)
}

fn list_of<T>(
    value: &Value,
    rejections: &mut Rejections,
    parse: fn(&Value, &mut Rejections) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    let items = match value {
        Value::Array(items) => items.as_slice(),
        // Lua and Emacs Lisp cannot tell an empty list from an empty object.
        Value::Object(fields) if fields.is_empty() => &[],
        _ => return Err("expected a list".to_owned()),
    };
    let keep = |item: &Value| {
        parse(item, rejections).map_err(|reason| rejections.push((item.clone(), reason))).ok()
    };
    Ok(items.iter().filter_map(keep).collect())
}

fn patterns(value: &Value, rejections: &mut Rejections) -> Result<Vec<String>, String> {
    list_of(value, rejections, |item, rejections| {
        let pattern: String = plain(item, rejections)?;
        GitignoreBuilder::new("").add_line(None, &pattern).map_err(|error| error.to_string())?;
        Ok(pattern)
    })
}

fn path(value: &Value, rejections: &mut Rejections) -> Result<Option<PathBuf>, String> {
    let text: String = plain(value, rejections)?;
    Ok((!text.is_empty()).then(|| text.into()))
}

/// Sublime and lsp-mode send the bare name when the user has chosen nothing.
fn program(value: &Value, rejections: &mut Rejections) -> Result<Option<PathBuf>, String> {
    Ok(path(value, rejections)?.filter(|path| path.as_os_str() != "nimsuggest"))
}

/// Accepts `4.0`: some clients have only floating-point numbers.
fn count(value: &Value, _: &mut Rejections) -> Result<usize, String> {
    let whole = value.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0);
    // The cap keeps a time limit small enough to be added to an `Instant`.
    let capped = whole.map(|number| number.min(f64::from(u32::MAX)) as usize);
    capped.ok_or_else(|| "expected a whole number, 0 or more".to_owned())
}

fn milliseconds(value: &Value, rejections: &mut Rejections) -> Result<Duration, String> {
    Ok(Duration::from_millis(count(value, rejections)? as u64))
}

fn time_limit(value: &Value, rejections: &mut Rejections) -> Result<Duration, String> {
    let limit = milliseconds(value, rejections).ok().filter(|limit| !limit.is_zero());
    limit.ok_or_else(|| "expected a whole number of milliseconds, 1 or more".to_owned())
}
