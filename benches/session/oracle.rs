//! The source of right answers: a nimsuggest that never sees an edit, and so never goes stale.
//!
//! It also reports code that macros generated, at the place of the call. Only a row whose place
//! really spells its name is required of a server.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Context;
use nimlangserver::process::Child;
use nimlangserver::text::{Encoding, LineCol, Text, TextSize, same_identifier};

use crate::nimsuggest::{Nimsuggest, PATIENCE, Reply, Row, START, location};
use crate::project::{self, Project, Target};
use crate::words;

/// How many of the largest modules supply the edited file and the symbols that are searched for.
const MODULES_CONSIDERED: usize = 4;

pub struct Oracle {
    pub target: Target,
    /// Large modules that the root compiles.
    pub modules: Vec<PathBuf>,
    /// The project's modules that it does not compile: tests, mostly.
    outsiders: Vec<PathBuf>,
    nimsuggest: Nimsuggest<Child>,
    replies: HashMap<String, Vec<Row>>,
    texts: HashMap<PathBuf, Arc<Text>>,
}

impl Oracle {
    /// Chooses the root and the file to edit, where they are not given.
    pub fn start(
        project: &Project,
        root: Option<&Path>,
        file: Option<&Path>,
    ) -> anyhow::Result<Oracle> {
        let locate = |path: &Path| {
            dunce::canonicalize(project.dir.join(path))
                .ok()
                .filter(|path| path.starts_with(&project.dir))
                .with_context(|| format!("the project has no file {}", path.display()))
        };
        let (root, file) = (root.map(locate).transpose()?, file.map(locate).transpose()?);
        let modules = project.modules();
        let root = (root.or_else(|| project.entry_point()))
            .or_else(|| file.clone())
            .or_else(|| modules.first().cloned())
            .context("the project has no .nim file")?;

        let mut oracle = Oracle::on(project, &root)?;
        if let Some(file) = &file
            && !oracle.compiles(file)
        {
            oracle = Oracle::on(project, file)?;
        }
        (oracle.modules, oracle.outsiders) =
            modules.into_iter().partition(|it| oracle.compiles(it));
        oracle.modules.truncate(MODULES_CONSIDERED);
        // Size alone would favour tables of data and code for other systems.
        let modules = oracle.modules.clone().into_iter();
        let file =
            file.or_else(|| modules.max_by_key(|it| oracle.outline(it).len())).unwrap_or(root);
        oracle.target.text = project::read(&file)?;
        oracle.target.file = file;
        Ok(oracle)
    }

    fn on(project: &Project, root: &Path) -> anyhow::Result<Oracle> {
        let target = Target {
            dir: project.dir.clone(),
            root: root.into(),
            flags: project.compiler_flags(),
            file: root.into(),
            text: project::read(root)?,
        };
        let nimsuggest = Nimsuggest::woken(&target)?;
        let (modules, outsiders, replies, texts) = Default::default();
        Ok(Oracle { target, modules, outsiders, nimsuggest, replies, texts })
    }

    /// The routines and types that `file` declares outside any routine.
    pub fn outline(&mut self, file: &Path) -> Vec<Row> {
        let mut rows = self.rows("outline", file, START);
        rows.retain(|row| row.place.path == file && row.qualified_name.split('.').count() == 2);
        rows.retain(|row| row.kind == "skType" || is_routine(row));
        rows
    }

    /// Where the name at `at` is defined: for a routine, its body and any forward declaration.
    pub fn definitions(&mut self, file: &Path, at: LineCol) -> Vec<Row> {
        let mut rows = self.rows("def", file, at);
        if rows.iter().any(is_routine) {
            rows.extend(self.rows("declaration", file, at));
        }
        rows
    }

    /// The same, for an offset in the edited file as it is on disk.
    pub fn definitions_at(&mut self, offset: TextSize) -> Vec<Row> {
        let at = self.target.text.line_col(offset, Encoding::Utf8);
        self.definitions(&self.target.file.clone(), at)
    }

    /// Where the type of the name at `offset` is defined.
    pub fn types_at(&mut self, offset: TextSize) -> Vec<Row> {
        let at = self.target.text.line_col(offset, Encoding::Utf8);
        self.rows("type", &self.target.file.clone(), at)
    }

    /// The uses that spell the name, and those that a macro or template generated.
    pub fn uses_at(&mut self, offset: TextSize) -> (Vec<Row>, Vec<Row>) {
        let at = self.target.text.line_col(offset, Encoding::Utf8);
        let reply = self.ask(&format!("use {}", location(&self.target.file, None, at)));
        let rows = reply.map_or_default(|reply| reply.rows()).into_iter();
        rows.partition(|row| row.section == "use" && self.is_spelt_out(row))
    }

    /// Whether a module that the root does not compile may use the symbol, going by its name.
    pub fn may_be_used_outside(&mut self, symbol: &Row) -> bool {
        let declared = self.text(&symbol.place.path);
        let is_exported = symbol.kind == "skEnumField"
            || declared.line(symbol.place.line).contains(&format!("{}*", symbol.name()));
        let mut outsiders = self.outsiders.clone().into_iter();
        is_exported && outsiders.any(|it| words::mentions(self.text(&it).as_str(), symbol.name()))
    }

    /// Empty if the file cannot be read.
    pub fn text(&mut self, path: &Path) -> Arc<Text> {
        let read = || project::read(path).unwrap_or_default();
        self.texts.entry(path.into()).or_insert_with(read).clone()
    }

    fn compiles(&mut self, file: &Path) -> bool {
        let reply = self.ask(&format!("known {}", location(file, None, START)));
        reply.is_some_and(|reply| reply.lines.iter().any(|line| line == "true"))
    }

    fn rows(&mut self, verb: &str, file: &Path, at: LineCol) -> Vec<Row> {
        let command = format!("{verb} {}", location(file, None, at));
        if let Some(rows) = self.replies.get(&command) {
            return rows.clone();
        }
        let mut rows = self.ask(&command).map_or_default(|reply| reply.rows());
        rows.retain(|row| self.is_spelt_out(row));
        self.replies.insert(command, rows.clone());
        rows
    }

    fn is_spelt_out(&mut self, row: &Row) -> bool {
        let text = self.text(&row.place.path);
        words::in_code(text.line(row.place.line)).iter().any(|word| {
            // An exported name is sometimes located at its star.
            (word.start..=word.end()).contains(&row.column.into())
                && same_identifier(word.text, row.name())
        })
    }

    /// A question that crashes the compiler has no known answer.
    fn ask(&mut self, command: &str) -> Option<Reply> {
        let reply = self.nimsuggest.ask(command, Instant::now() + PATIENCE).ok();
        if reply.is_none() {
            self.nimsuggest = Nimsuggest::woken(&self.target).ok()?;
        }
        reply
    }
}

pub fn is_routine(row: &Row) -> bool {
    let kinds = ["Proc", "Func", "Method", "Iterator", "Converter", "Template", "Macro"];
    row.kind.strip_prefix("sk").is_some_and(|kind| kinds.contains(&kind))
}
