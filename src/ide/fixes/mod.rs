//! Quick fixes: edits that mend what the compiler has complained of.
//!
//! A complaint is known by its words, which are the same from Nim 1.6 to 2.2. It may be older than
//! the text, so each fix first makes sure that the code at its place is what the words describe.

mod case_branches;
mod mutability;
mod unknown_names;

use std::sync::Arc;

use super::Snapshot;
use super::editing::{insert, line_at, replace};
use super::imports::{reported_import, without};
use super::meaning::Names;
use crate::index::Occurrence;
use crate::syntax::{Node, NodeKind as N, Tree};
use crate::text::{TextEdit, TextRange};
use crate::vfs::{FileEdits, Source};

/// A diagnostic, as the editor shows it.
pub struct Complaint {
    pub range: TextRange,
    pub message: String,
    /// As in [`super::Diagnostic`].
    pub spellings: Vec<String>,
}

pub struct Fix {
    pub title: String,
    pub edits: FileEdits,
}

/// One complaint in its file.
struct Scene<'a> {
    names: Names<'a>,
    tree: Arc<Tree>,
    complaint: &'a Complaint,
}

/// Likeliest first.
pub fn quick_fixes(snapshot: &Snapshot, source: &Arc<Source>, complaint: &Complaint) -> Vec<Fix> {
    let scene = Scene { names: Names::new(snapshot, source), tree: source.tree(), complaint };
    let mut fixes = unknown_names::fixes(&scene);
    fixes.extend(mutability::fixes(&scene));
    fixes.extend(
        [remove_import, add_discard, case_branches::fix].iter().filter_map(|it| it(&scene)),
    );
    fixes
}

fn remove_import(scene: &Scene) -> Option<Fix> {
    let Complaint { range, message, .. } = scene.complaint;
    let reasons = [("imported and not used", "unused"), ("duplicate import", "duplicate")];
    let (_, reason) = reasons.iter().find(|(words, _)| message.starts_with(words))?;
    let import = reported_import(&scene.tree, range.start(), message)?;
    let edits = without(scene.source().text(), import.statement, &[import.range]);
    Some(scene.fix(format!("Remove the {reason} import of `{}`", import.path), edits))
}

fn add_discard(scene: &Scene) -> Option<Fix> {
    scene.complaint.message.contains("has to be used (or discarded)").then_some(())?;
    let is_statement =
        |it: &Node| it.parent().is_some_and(|it| matches!(it.kind(), N::Block | N::Module));
    let statement = scene.tree.covering(scene.complaint.range).ancestors().find(is_statement)?;
    if statement.keyword().is_keyword() && !matches!(statement.kind(), N::Prefix | N::Cast | N::Nil)
    {
        return None;
    }
    // A `case` that lacks branches is taken for a statement, though its values are meant.
    let owner = statement.ancestors().nth(3).filter(|it| it.kind() == N::Case);
    if statement.next_sibling().is_none() && owner.is_some_and(case_branches::may_have_value) {
        return None;
    }
    let mut edits = vec![insert(statement.range().start(), "discard ")];
    // Inside an expression, a call without parentheses takes only one argument.
    if let (N::Command, [callee, first, .., last]) =
        (statement.kind(), &statement.children().collect::<Vec<_>>()[..])
    {
        edits.push(replace(TextRange::new(callee.range().end(), first.range().start()), "("));
        edits.push(insert(last.range().end(), ")"));
    }
    Some(scene.fix("Add `discard`".to_owned(), edits))
}

impl Scene<'_> {
    fn source(&self) -> &Arc<Source> {
        self.names.file.source()
    }

    fn fix(&self, title: String, edits: Vec<TextEdit>) -> Fix {
        Fix { title, edits: FileEdits { source: self.source().clone(), edits } }
    }

    /// Where the complaint's line spells `name`, or else a later line of its statement.
    fn occurrence(&self, name: &str) -> Option<Occurrence> {
        let start = self.complaint.range.start();
        let mut around = self.tree.covering(self.complaint.range).ancestors();
        let call = around.find(|it| matches!(it.kind(), N::Call | N::Command | N::Block));
        let line = line_at(self.source().text(), start);
        let near =
            call.filter(|it| it.kind() != N::Block).map_or(line, |it| it.range().cover(line));
        let spelt =
            self.names.file.occurrences_of(name).filter(|it| near.contains_range(it.range()));
        spelt.min_by_key(|it| u32::from(it.range().start()).abs_diff(start.into()))
    }
}
