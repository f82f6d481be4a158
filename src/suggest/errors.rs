//! The errors in one file, sooner than `nim check` can give them.

use anyhow::ensure;

use super::focus;
use super::message::{Message, Severity};
use super::questions::{Compiler, Question};
use super::wire::NOWHERE;
use crate::project::Version;
use crate::text::TextRange;

/// Compiling more than this takes so long that the next completion would be kept waiting.
const MAX_BYTES_CHECKED_WHOLE: usize = 128 << 10;

/// Errors that nimsuggest reports only because it has compiled the same declaration before.
const FALSE_ERRORS: [&str; 5] = [
    "method is not a base",
    "cannot bind another '",
    "invalid declaration order; cannot attach",
    "method has lock level",
    "type bound operation `",
];

pub struct Errors {
    pub messages: Vec<Message>,
    /// The only part of the file that was checked, unless all of it was.
    pub within: Option<TextRange>,
}

impl Compiler<'_> {
    /// From compiling just this file's module, and of a large or slow one only the statements
    /// around `edited`. Quick, but only `nim check` is the truth.
    pub fn errors(&self, edited: Option<TextRange>) -> anyhow::Result<Errors> {
        ensure!(
            !self.is_older_than(Version::new(2, 0, 0))?,
            "this nimsuggest confuses the instances of generics after an edit"
        );
        let (path, text) = (self.source.path(), self.source.text());
        let bytes: usize = self.graph.parts_with(path).map(|part| part.as_str().len()).sum();
        let is_slow = self.resident()?.slow_modules.lock().contains(self.module());
        let edited = edited.filter(|_| is_slow || bytes > MAX_BYTES_CHECKED_WHOLE);
        let within = edited.map(|range| focus::whole_statements(&self.source.tree(), range));
        let focus = Vec::from_iter(within);
        let reply = self.ask(Question { focus, ..Question::new("chk", NOWHERE) })?;
        // Elsewhere, the hidden bodies would hide some errors and cause others.
        let lines = within.map(|it| text.line_of(it.start()) + 1..=text.line_of(it.end()) + 1);
        let is_credible = |message: &&Message| {
            let place = message.place.as_ref().filter(|place| place.path == path);
            message.severity == Severity::Error
                && place
                    .is_some_and(|at| lines.as_ref().is_none_or(|it| it.contains(&at.point.line)))
                && !FALSE_ERRORS.iter().any(|kind| message.text.contains(kind))
        };
        Ok(Errors {
            messages: reply.messages.iter().filter(is_credible).cloned().collect(),
            within,
        })
    }
}
