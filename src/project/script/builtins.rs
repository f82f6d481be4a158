//! The routines of `system`, `os` and `strutils` that configuration is written with.

use std::env::consts::OS;
use std::path::Path;

use super::Evaluator;
use super::Value::{self, Bool, Int, List, Partial, Text, Unknown};
use crate::project::paths::{normalize, parent};

impl Evaluator<'_> {
    /// `name` is in the spelling of [`crate::text::Name`].
    pub(super) fn builtin(&mut self, name: &str, arguments: &[Value]) -> Option<Value> {
        if arguments.is_empty() {
            return self.constant(name);
        }
        if let ("&", [format]) | ("fmt", [format]) = (name, arguments) {
            return Some(self.interpolate(format.as_text()?));
        }
        operation(name, arguments).or_else(|| self.query(name, arguments))
    }

    fn constant(&self, name: &str) -> Option<Value> {
        let number = |index| Some(Int(self.context.version?.number(index).try_into().ok()?));
        Some(match name {
            "true" | "on" => Bool(true),
            "false" | "off" => Bool(false),
            "Nimmajor" => number(0)?,
            "Nimminor" => number(1)?,
            "Nimpatch" => number(2)?,
            "Nimversion" => Text(self.context.version?.to_string()),
            "Dirsep" => Text("/".to_owned()),
            "hostos" | "buildos" => Text(OS.replace("macos", "macosx")),
            "selfexe" | "getcurrentcompilerexe" | "nimexe" => Text("nim".to_owned()),
            "thisdir" | "getpkgdir" => Value::of_path(parent(self.script)),
            "currentsourcepath" => Value::of_path(&self.file.path),
            "getcurrentdir" => Value::of_path(&self.working_directory),
            "gethomedir" => Value::of_path(&self.context.environment.home()?.join("")),
            "projectpath" => Value::of_path(self.host.root()),
            "projectdir" | "getprojectpath" => Value::of_path(parent(self.host.root())),
            "projectname" => Value::of_path(self.host.root().file_stem()?.as_ref()),
            _ => return None,
        })
    }

    /// What depends on the files or the environment.
    fn query(&self, name: &str, arguments: &[Value]) -> Option<Value> {
        let (reader, here) = (self.context.reader, &self.working_directory);
        let text = arguments.first()?.as_text()?;
        let variable = || self.context.environment.variable(text);
        let read = |base: &Path| {
            let source = reader.files.read_saved(&reader.file(base, text)?).ok()?;
            Some(Text(source.as_str().to_owned()))
        };
        Some(match name {
            "fileexists" | "existsfile" => Bool(reader.file(here, text).is_some()),
            "direxists" | "existsdir" => {
                let path = normalize(&here.join(text));
                Bool(reader.has_directory(parent(&path), path.file_name()?.to_str()?))
            }
            "absolutepath" => Value::of_path(&here.join(text)),
            "readfile" => read(here)?,
            "staticread" | "slurp" => read(parent(&self.file.path))?,
            "existsenv" => Bool(variable().is_some()),
            "getenv" => match variable() {
                Some(value) => Value::of_path(value.as_ref()),
                None => arguments.get(1).cloned().unwrap_or(Text(String::new())),
            },
            _ => return None,
        })
    }

    fn interpolate(&mut self, format: &str) -> Value {
        let mut text = String::new();
        let mut rest = format;
        while let Some((before, (code, after))) =
            rest.split_once('{').and_then(|(before, it)| Some((before, it.split_once('}')?)))
        {
            text += before;
            if text.len() > super::value::MAX_SIZE {
                return Unknown;
            }
            text += &self.evaluate(crate::syntax::parse(code).root()).shown();
            rest = after;
        }
        Value::of_text(text + rest)
    }
}

fn operation(name: &str, arguments: &[Value]) -> Option<Value> {
    Some(match (name, arguments) {
        ("@" | "totable" | "toorderedtable" | "quoteshell" | "items", [value]) => value.clone(),
        ("not", [Bool(truth)]) => Bool(!truth),
        ("$", [value]) => Value::of_text(value.shown()),
        ("&", [left, right]) => left.clone().joined(right.clone()),
        ("+", [Int(left), Int(right)]) => Int(left.checked_add(*right)?),
        ("-", [Int(left), Int(right)]) => Int(left.checked_sub(*right)?),
        ("==", [left, right]) => Bool(left.compare(right)?.is_eq()),
        ("!=", [left, right]) => Bool(left.compare(right)?.is_ne()),
        ("<", [left, right]) => Bool(left.compare(right)?.is_lt()),
        ("<=", [left, right]) => Bool(left.compare(right)?.is_le()),
        (">", [left, right]) => Bool(left.compare(right)?.is_gt()),
        (">=", [left, right]) => Bool(left.compare(right)?.is_ge()),
        ("in", [item, whole]) | ("contains", [whole, item]) => Bool(contains(whole, item)?),
        ("notin", [item, whole]) => Bool(!contains(whole, item)?),
        ("len", [Text(text)]) => Int(text.len().try_into().ok()?),
        ("len", [List(items)]) => Int(items.len().try_into().ok()?),
        ("[]", [List(items), Int(index)]) => items.get(usize::try_from(*index).ok()?)?.clone(),
        ("strip", [Text(text)]) => Text(text.trim().to_owned()),
        ("startswith", [Text(text), Text(start)]) => Bool(text.starts_with(start)),
        ("endswith", [Text(text), Text(end)]) => Bool(text.ends_with(end)),
        ("replace", [Text(text), Text(old), Text(new)]) if !old.is_empty() && new.len() < 256 => {
            Text(text.replace(old, new))
        }
        ("join", [List(items), Text(separator)]) if separator.len() < 256 => {
            Value::of_text(items.iter().map(Value::shown).collect::<Vec<_>>().join(separator))
        }
        ("/" | "joinpath", [Text(_) | Partial(_) | Unknown, ..]) => {
            let parts: Vec<_> =
                arguments.iter().map(Value::shown).filter(|it| !it.is_empty()).collect();
            Value::of_text(parts.join("/"))
        }
        ("parentdir", [Text(path)]) => Value::of_path(parent(path.as_ref())),
        ("splitfile", [Text(path)]) => {
            let path = Path::new(path);
            let extension = path.extension().map(|it| format!(".{}", it.display()));
            let stem = Value::of_path(path.file_stem()?.as_ref());
            List(vec![Value::of_path(parent(path)), stem, Text(extension.unwrap_or_default())])
        }
        ("splitpath", [Text(path)]) => {
            let path = Path::new(path);
            List(vec![Value::of_path(parent(path)), Value::of_path(path.file_name()?.as_ref())])
        }
        ("dir" | "head", [List(parts)]) => parts.first()?.clone(),
        ("name" | "tail", [List(parts)]) => parts.get(1)?.clone(),
        _ => return None,
    })
}

fn contains(whole: &Value, item: &Value) -> Option<bool> {
    match whole {
        List(items) => item.is_among(items),
        _ => Some(whole.as_text()?.contains(item.as_text()?)),
    }
}
