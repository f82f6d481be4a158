//! Draws the edits. Their right answers follow from how they are made.
//!
//! Each edit adds lines to the file as it is on disk, and takes back those of the edit before.

use std::sync::Arc;

use nimlangserver::text::{Text, TextSize};

use super::{Draw, Sample, Step};
use crate::contestant::{Place, Question};
use crate::judge::Expected;
use crate::oracle::is_routine;
use crate::words::Word;

/// A local variable, which is in scope but can never follow a dot.
const DECOY: &str = "sessionDecoy";

impl<'a> Draw<'a> {
    pub(super) fn outlines_after_edits(&mut self, count: usize) -> Vec<Sample> {
        let (gaps, declared) = (self.gaps_between_routines(), self.declared_names());
        let mut previous = None;
        self.pick(gaps, count, |draw, line| {
            let name = format!("sessionAdded{line}");
            let (edit, _) = draw.insert(line, &[&format!("proc {name}*() = discard")]);
            let present = declared.iter().chain([&name]).cloned().collect();
            let expected = Expected::Names { present, absent: previous.replace(name.clone()) };
            let sample = Sample::new(Step::OutlineAfterEdit, Question::Outline, expected, &name);
            Some(Sample { edit: Some(edit), ..sample })
        })
    }

    /// One phase for each kind. The edits are at the end of the file, so no answer moves.
    pub(super) fn lookups_after_edits(&mut self, count: usize) -> Vec<Vec<Sample>> {
        let lookups = [
            (Step::DefinitionAfterEdit, self.definitions(Step::Definition, count)),
            (Step::HoverAfterEdit, self.hovers(count)),
            (Step::ReferencesAfterEdit, self.references(count)),
            (Step::SymbolsAfterEdit, self.workspace_symbols(count)),
        ];
        let after_edits = |(step, samples): (Step, Vec<Sample>)| {
            let after_edit = |(number, sample)| {
                let text =
                    format!("{}\nproc session{step:?}{number}*() = discard\n", self.text.as_str());
                Sample { step, edit: Some(Arc::new(Text::new(text))), ..sample }
            };
            samples.into_iter().enumerate().map(after_edit).collect()
        };
        lookups.into_iter().map(after_edits).collect()
    }

    /// Errors that only a compiler can find.
    pub(super) fn errors(&mut self, count: usize) -> Vec<Sample> {
        let gaps = self.gaps_between_routines();
        self.pick(gaps, count, |draw, line| {
            let name = format!("sessionMissing{line}");
            let (edit, _) = draw.insert(line, &[&format!("proc broken{line}*(): int = {name}")]);
            let place = Place { path: draw.oracle.target.file.clone(), line };
            let expected = Expected::Error { name: name.clone(), place };
            let question = Question::ErrorAbout(name.clone());
            Some(Sample {
                edit: Some(edit),
                ..Sample::new(Step::EditToError, question, expected, &name)
            })
        })
    }

    /// Above a statement with `receiver.member`, types `receiver`, a dot and the member's first
    /// letter. The code below proves that the member belongs in both lists.
    pub(super) fn completions(&mut self, count: usize) -> Vec<Sample> {
        self.typed_accesses(count).into_iter().flatten().collect()
    }

    /// The receiver and its dot come in one edit, so there is no pause in which to prepare.
    pub(super) fn pasted_completions(&mut self, count: usize) -> Vec<Sample> {
        let paste = |[dot, _]: [Sample; 2]| Sample {
            step: Step::CompletionAfterPaste,
            lead_in: None,
            ..dot
        };
        self.typed_accesses(count).into_iter().map(paste).collect()
    }

    fn typed_accesses(&mut self, count: usize) -> Vec<[Sample; 2]> {
        let mut accesses = self.member_accesses();
        accesses.dedup_by_key(|(receiver, _)| self.text.line_of(receiver.start));
        self.pick(accesses, count, |draw, (receiver, member)| {
            draw.is_member_of_variable(receiver, member).then(|| draw.type_access(receiver, member))
        })
    }

    fn type_access(&mut self, receiver: Word<'_>, member: Word<'_>) -> [Sample; 2] {
        let line = self.text.line_of(receiver.start);
        // Makes the text one that no server has seen, even where a place is drawn twice.
        let decoy = format!("let {DECOY} = {}", self.random.below(1 << 30));
        let typed =
            |rest: &str| self.insert(line, &[&decoy, &format!("discard {}{rest}", receiver.text)]);
        let sample = |step, rest: &str| {
            let (edit, cursor) = typed(rest);
            let expected =
                Expected::Names { present: vec![member.text.into()], absent: Some(DECOY.into()) };
            let sample =
                Sample::new(step, Question::Completion(cursor), expected, &self.label(member));
            Sample { edit: Some(edit), ..sample }
        };
        let letter: String = member.text.chars().take(1).collect();
        [
            Sample { lead_in: Some(typed("").0), ..sample(Step::CompletionAfterDot, ".") },
            sample(Step::CompletionNextLetter, &format!(".{letter}")),
        ]
    }

    fn is_member_of_variable(&mut self, receiver: Word<'_>, member: Word<'_>) -> bool {
        let line = self.text.line_of(receiver.start);
        let file = self.oracle.target.file.clone();
        let is_variable =
            self.oracle.definitions_at(receiver.cursor()).first().is_some_and(|row| {
                ["skParam", "skLet", "skVar", "skForVar"].contains(&row.kind.as_str())
                    && (row.place.path != file || row.place.line < line)
            });
        is_variable
            && (self.oracle.definitions_at(member.cursor()).first())
                .is_some_and(|row| row.kind == "skField" || is_routine(row))
    }

    /// Each `receiver.member` on a line that begins a statement in a routine with known types.
    fn member_accesses(&self) -> Vec<(Word<'a>, Word<'a>)> {
        let code = self.text.as_str();
        let mut in_typed_routine = false;
        let mut accesses = Vec::new();
        let line_of = |word: &Word<'_>| self.text.line_of(word.start);
        for line in self.words.chunk_by(|left, right| line_of(left) == line_of(right)) {
            let (first, number) = (line[0], line_of(&line[0]));
            let text = self.text.line(number);
            if !text.starts_with(' ') {
                let is_generic = text.split('(').next().is_some_and(|name| name.contains('['));
                in_typed_routine = ["proc", "func", "method"].contains(&first.text) && !is_generic;
                continue;
            }
            let openers = ["let", "var", "if", "for", "while", "return", "discard"];
            let opens_statement = first.nesting == 0
                && text.trim_start().starts_with(first.text)
                && openers.contains(&first.text);
            if in_typed_routine && opens_statement {
                let is_access = |pair: &&[Word<'_>]| {
                    code[pair[0].end().into()..pair[1].start.into()] == *"."
                        && !code[..pair[0].start.into()].ends_with('.')
                };
                accesses.extend(line.windows(2).filter(is_access).map(|pair| (pair[0], pair[1])));
            }
        }
        accesses
    }

    /// The first lines of the routines at the file's top level.
    fn gaps_between_routines(&mut self) -> Vec<u32> {
        let routines = self.oracle.outline(&self.oracle.target.file.clone()).into_iter();
        let mut lines: Vec<_> = routines.filter(is_routine).map(|row| row.place.line).collect();
        lines.retain(|&line| !self.text.line(line).starts_with(' '));
        lines.sort();
        lines.dedup();
        lines
    }

    /// The text with `lines` above line `before`, indented like it, and the end of the last one.
    fn insert(&self, before: u32, lines: &[&str]) -> (Arc<Text>, TextSize) {
        let (head, tail) = self.text.as_str().split_at(self.text.line_range(before).start().into());
        let indent = &tail[..tail.len() - tail.trim_start_matches(' ').len()];
        let line_end = if head.ends_with("\r\n") { "\r\n" } else { "\n" };
        let typed = format!("{head}{indent}{}", lines.join(&format!("{line_end}{indent}")));
        (Arc::new(Text::new(format!("{typed}{line_end}{tail}"))), TextSize::of(&typed))
    }
}
