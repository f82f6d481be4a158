//! What a `.nimble` file declares, found by reading it: nimble would run it.

use std::path::{Path, PathBuf};

use super::memo::Reader;
use super::options::is_predefined;
use super::paths::parent;
use super::script::{self, Call, HOLE, Host, Value};
use super::{Environment, Requirement, Version};
use crate::config::Backend;
use crate::text::Name;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Package {
    /// The `.nimble` file.
    pub file: PathBuf,
    pub directory: PathBuf,
    pub name: String,
    pub version: Option<String>,
    /// `srcDir`, made absolute.
    pub source_directory: PathBuf,
    /// As written: relative to `source_directory`, usually without an extension.
    pub bin: Vec<String>,
    /// Each module, as in `bin`, with its program's name.
    pub named_bin: Vec<(String, String)>,
    /// As written: relative to `directory`.
    pub entry_points: Vec<String>,
    pub test_entry_point: Option<String>,
    pub backend: Backend,
    pub requires: Vec<Requirement>,
    pub tasks: Vec<Task>,
    pub builds: Vec<Build>,
    /// What could not be worked out, each as a phrase for the user.
    pub unreadable: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Task {
    pub name: String,
    pub description: String,
}

/// A compiler command in a task, such as `nim js src/app.nim`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Build {
    pub task: String,
    /// Absolute, with the extension as written. It need not exist.
    pub file: PathBuf,
    pub backend: Backend,
    pub defines: Vec<String>,
}

impl Package {
    pub(super) fn read(
        reader: Reader,
        environment: &Environment,
        version: Option<&Version>,
        file: &Path,
    ) -> Package {
        let directory = parent(file);
        let mut package = Package {
            file: file.to_owned(),
            directory: directory.to_owned(),
            source_directory: directory.to_owned(),
            name: file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            ..Package::default()
        };
        match reader.files.read_saved(file) {
            Err(error) => package.unreadable.push(format!("the file itself: {}", error.cause)),
            Ok(source) if is_ini(source.as_str()) => package.read_ini(reader, source.as_str()),
            Ok(source) => {
                let context =
                    script::Context { reader, environment, version, working_directory: directory };
                let outcome = script::run(&context, &source, &mut package);
                package.unreadable.extend(outcome.gaps);
                for key in KEYS {
                    if let Some(value) = outcome.globals.get(&Name::new(key)) {
                        package.set(reader, key, value);
                    }
                }
            }
        }
        package
    }

    pub(super) fn nim_requirements(&self) -> impl Iterator<Item = &Requirement> {
        self.requires.iter().filter(|it| it.is_on_nim() && !it.is_optional)
    }

    fn set(&mut self, reader: Reader, key: &str, value: &Value) {
        let pair = |item: &Value| match item.items() {
            [Value::Text(module), Value::Text(program)] => Some((module.clone(), program.clone())),
            _ => None,
        };
        let texts = || value.items().iter().filter_map(Value::as_text).map(str::to_owned);
        let text = value.as_text().filter(|text| !text.is_empty());
        match (key, text) {
            ("version", _) => self.version = text.map(str::to_owned),
            ("srcDir", Some(text)) => {
                self.source_directory = reader.directory(&self.directory, text)
            }
            ("backend", Some(text)) => self.backend = Backend::from_name(text).unwrap_or_default(),
            ("testEntryPoint", _) => self.test_entry_point = text.map(str::to_owned),
            ("bin", _) => self.bin = texts().collect(),
            ("entryPoints", _) => self.entry_points = texts().collect(),
            ("namedBin", _) => self.named_bin = value.items().iter().filter_map(pair).collect(),
            _ => {}
        }
        if value.items().iter().any(|item| item.as_text().is_none() && pair(item).is_none()) {
            self.unreadable.push(format!("the value of `{key}`"));
        }
    }

    fn read_ini(&mut self, reader: Reader, text: &str) {
        for (key, value) in text.lines().filter_map(|line| line.split_once([':', '='])) {
            let value = value.trim();
            let quoted = value.strip_prefix('"').and_then(|rest| rest.split('"').next());
            let value = quoted.unwrap_or(value);
            let items = value.split(',').map(str::trim).filter(|item| !item.is_empty());
            let key = key.trim();
            if key.eq_ignore_ascii_case("requires") {
                self.requires.extend(items.map(Requirement::parse));
            } else if key.eq_ignore_ascii_case("bin") {
                self.bin.extend(items.map(str::to_owned));
            } else if let Some(key) = KEYS.iter().find(|known| known.eq_ignore_ascii_case(key)) {
                self.set(reader, key, &Value::Text(value.to_owned()));
            }
        }
    }

    fn require(&mut self, call: &Call, values: &[Value], is_optional: bool) {
        for value in values.iter().flat_map(Value::items) {
            let Some(text) = value.as_text() else {
                self.unreadable
                    .push(format!("`{}`", call.source.lines().next().unwrap_or_default()));
                continue;
            };
            // A comma separates requirements too, unless it is in a list of features.
            let parts = text.split(|c| c == ',' && !text.contains('['));
            for mut requirement in parts.filter(|it| !it.trim().is_empty()).map(Requirement::parse)
            {
                requirement.is_optional = is_optional;
                self.requires.push(requirement);
            }
        }
    }

    /// Notes the compiler commands in a shell line, of which only some words may be known.
    fn scan_commands(&mut self, call: &Call, line: &str) {
        let Some(task) = call.task else { return };
        for command in line.split([';', '&', '|', '\n']) {
            let words = words_of(command);
            let is_compiler = |word: &String| {
                Path::new(word).file_stem().is_some_and(|stem| stem == "nim" || stem == "nimble")
            };
            let Some(start) = words.iter().position(is_compiler) else { continue };
            let (switches, operands): (Vec<&str>, Vec<&str>) = words
                .iter()
                .skip(start + 1)
                .map(String::as_str)
                .partition(|word| word.starts_with('-'));
            let values = |names: [&'static str; 2]| {
                let pairs = switches
                    .iter()
                    .filter_map(|it| it.trim_start_matches('-').split_once([':', '=']));
                pairs
                    .filter(move |(name, value)| names.contains(name) && !value.contains(HOLE))
                    .map(|(_, value)| value)
            };
            let mut operands = operands.into_iter().filter(|word| !word.contains(HOLE));
            let (Some(verb), Some(file)) = (operands.next(), operands.next()) else { continue };
            let chosen = values(["b", "backend"]).filter_map(Backend::from_name).next_back();
            let backend = match verb {
                "r" | "check" => chosen.or(Some(Backend::C)),
                _ => Backend::from_name(verb).map(|named| chosen.unwrap_or(named)),
            };
            let file = super::paths::normalize(&call.working_directory.join(file));
            let is_new = |backend: &Backend| {
                !self.builds.iter().any(|it| it.file == file && it.backend == *backend)
            };
            if let Some(backend) = backend.filter(is_new) {
                let defines = values(["d", "define"]).map(str::to_owned).collect();
                self.builds.push(Build { task: task.to_owned(), file, backend, defines });
            }
        }
    }
}

const KEYS: [&str; 7] =
    ["version", "srcDir", "bin", "namedBin", "entryPoints", "testEntryPoint", "backend"];

impl Host for Package {
    fn is_defined(&self, symbol: &str) -> Option<bool> {
        if symbol == "nimscript" { Some(true) } else { is_predefined(symbol) }
    }

    fn root(&self) -> &Path {
        &self.file
    }

    fn call(&mut self, call: &Call) {
        match (call.name, call.arguments) {
            ("requires", values) => {
                self.require(call, values, !call.is_certain || call.task.is_some())
            }
            ("taskrequires", [_, values @ ..]) => self.require(call, values, true),
            ("task", [Value::Text(name), description])
                if self.tasks.iter().all(|it| it.name != *name) =>
            {
                let description = description.shown().replace(HOLE, "…");
                self.tasks.push(Task { name: name.clone(), description });
            }
            ("exec", [line, ..]) => self.scan_commands(call, &line.shown()),
            ("selfexec", [line]) => self.scan_commands(call, &format!("nim {}", line.shown())),
            ("setcommand", [verb, file]) => {
                self.scan_commands(call, &format!("nim {} \"{}\"", verb.shown(), file.shown()));
            }
            _ => {}
        }
    }
}

/// The `.nimble` file of `directory`. Of several, the one that is named after it, or the first.
pub(super) fn manifest_in(reader: Reader, directory: &Path) -> Option<PathBuf> {
    let listing = reader.files.list(directory);
    let is_manifest =
        |name: &&Path| name.extension().is_some_and(|extension| extension == "nimble");
    let files =
        listing.entries().iter().filter(|entry| !entry.is_dir).map(|it| Path::new(&it.name));
    let name =
        files.filter(is_manifest).min_by_key(|name| name.file_stem() != directory.file_name())?;
    Some(directory.join(name))
}

fn is_ini(text: &str) -> bool {
    text.lines().any(|line| line.trim().eq_ignore_ascii_case("[package]"))
}

/// Splits at spaces outside quotes, and drops the quotes.
fn words_of(command: &str) -> Vec<String> {
    let mut quote = None;
    let is_gap = |c: char| {
        if matches!(c, '"' | '\'') && quote.is_none_or(|open| open == c) {
            quote = quote.xor(Some(c));
        }
        quote.is_none() && c.is_whitespace()
    };
    command
        .split(is_gap)
        .filter(|word| !word.is_empty())
        .map(|it| it.replace(['"', '\''], ""))
        .collect()
}
