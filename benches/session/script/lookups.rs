//! Draws the questions that are asked of the file as it is on disk.

use std::collections::BTreeSet;

use nimlangserver::text::{TextSize, same_identifier};

use super::{Draw, Sample, Step};
use crate::contestant::{Place, Question};
use crate::judge::{Expected, References};
use crate::nimsuggest::Row;
use crate::oracle::is_routine;
use crate::project;
use crate::words::{self, Word};

impl<'a> Draw<'a> {
    pub(super) fn outline(&mut self) -> Expected {
        Expected::Names { present: self.declared_names(), absent: None }
    }

    pub(super) fn declared_names(&mut self) -> Vec<String> {
        let file = self.oracle.target.file.clone();
        self.oracle.outline(&file).iter().map(|row| row.name().to_owned()).collect()
    }

    pub(super) fn definitions(&mut self, step: Step, count: usize) -> Vec<Sample> {
        self.pick(self.names(), count, |draw, word| draw.definition(step, word, |_| true))
    }

    /// Of a name that needs no compiler, in principle.
    pub(super) fn parameter_definition(&mut self) -> Vec<Sample> {
        let is_parameter = |row: &Row| row.kind == "skParam";
        self.pick(self.names(), 1, |draw, word| {
            draw.definition(Step::FirstLocalDefinition, word, is_parameter)
        })
    }

    fn definition(
        &mut self,
        step: Step,
        word: Word<'_>,
        wanted: fn(&Row) -> bool,
    ) -> Option<Sample> {
        let expected = Expected::Definition(places(&self.take_symbol(word, wanted)?));
        Some(Sample::new(step, Question::Definition(word.cursor()), expected, &self.label(word)))
    }

    /// Of variables and parameters whose type is one plain name. Servers differ on `seq[Item]`.
    pub(super) fn type_definitions(&mut self, count: usize) -> Vec<Sample> {
        self.pick(self.names(), count, |draw, word| {
            let symbol = draw.take_symbol(word, |row| {
                ["skLet", "skVar", "skParam", "skForVar"].contains(&row.kind.as_str())
            })?;
            let mut types = draw.oracle.types_at(word.cursor());
            types.retain(|row| row.name() == symbol[0].signature.trim_start_matches("var "));
            let expected = Expected::Definition(BTreeSet::from([types.first()?.place.clone()]));
            let question = Question::TypeDefinition(word.cursor());
            Some(Sample::new(Step::TypeDefinition, question, expected, &draw.label(word)))
        })
    }

    pub(super) fn signatures(&mut self, count: usize) -> Vec<Sample> {
        let mut callees = self.names();
        callees.retain(|word| self.text.as_str()[word.end().into()..].starts_with('('));
        self.pick(callees, count, |draw, word| {
            draw.take_symbol(word, is_routine)?;
            let question = Question::Signatures(word.end() + TextSize::of('('));
            let expected = Expected::Words(vec![word.text.into()]);
            Some(Sample::new(Step::Signatures, question, expected, &draw.label(word)))
        })
    }

    pub(super) fn hovers(&mut self, count: usize) -> Vec<Sample> {
        self.pick(self.names(), count, |draw, word| {
            let symbol = draw.take_symbol(word, |_| true)?;
            Some(draw.hover(Step::Hover, word, &symbol[0]))
        })
    }

    /// Hovers over variables whose declarations do not name their types.
    pub(super) fn inferred_types(&mut self, count: usize) -> Vec<Sample> {
        let text = self.text;
        let first_use = |(index, pair): (usize, &[Word<'a>])| {
            let (keyword, name) = (pair[0], pair[1]);
            let line = text.line(text.line_of(name.start));
            let value = line.trim().strip_prefix(&format!("{} {} = ", keyword.text, name.text))?;
            let is_call = ["let", "var"].contains(&keyword.text) && value.contains('(');
            let mut later = self.words.iter().skip(index + 2).take(200);
            later.find(|word| is_call && word.text == name.text).map(|word| (*word, line))
        };
        let candidates = self.words.windows(2).enumerate().filter_map(first_use).collect();
        self.pick(candidates, count, |draw, (word, declaration)| {
            let symbol = draw.take_symbol(word, |row| {
                let names = type_names(&row.signature);
                text.line(row.place.line) == declaration
                    && !names.is_empty()
                    && !names.iter().any(|name| words::mentions(declaration, name))
            })?;
            Some(draw.hover(Step::FirstInferredType, word, &symbol[0]))
        })
    }

    /// To names that only the root's own modules can use.
    pub(super) fn references(&mut self, count: usize) -> Vec<Sample> {
        self.references_where(Step::References, count, false)
    }

    /// Two phases on the file as it was: the questions, and the same again.
    pub(super) fn references_into_tests(&mut self, count: usize) -> Vec<Vec<Sample>> {
        let mut cold = self.references_where(Step::ColdReferences, count, true);
        let again = cold.iter().map(|it| it.repeated(Step::RepeatedReferences)).collect();
        let Some(first) = cold.first_mut() else { return Vec::new() };
        first.lead_in = Some(self.oracle.target.text.clone());
        vec![cold, again]
    }

    fn references_where(&mut self, step: Step, count: usize, is_used_outside: bool) -> Vec<Sample> {
        let dir = self.oracle.target.dir.clone();
        self.pick(self.names(), count, |draw, word| {
            let symbol = draw.oracle.definitions_at(word.cursor()).into_iter().next()?;
            (draw.oracle.may_be_used_outside(&symbol) == is_used_outside).then_some(())?;
            let uses = draw.take_uses(word, |row| project::owns(&dir, &row.place.path))?;
            let question = Question::References(word.cursor());
            Some(Sample::new(step, question, Expected::References(uses), &draw.label(word)))
        })
    }

    pub(super) fn highlights(&mut self, count: usize) -> Vec<Sample> {
        self.pick(self.names(), count, |draw, word| {
            let mut uses = draw.take_uses(word, |_| true)?;
            uses.required.retain(|place| place.path == draw.oracle.target.file);
            let (question, label) = (Question::Highlights(word.cursor()), draw.label(word));
            Some(Sample::new(Step::Highlights, question, Expected::References(uses), &label))
        })
    }

    fn take_uses(&mut self, word: Word<'_>, wanted: impl Fn(&Row) -> bool) -> Option<References> {
        let definitions = places(&self.take_symbol(word, wanted)?);
        let (written, generated) = self.oracle.uses_at(word.cursor());
        let required = &places(&written) - &definitions;
        let (name, optional) = (word.text.into(), &places(&generated) | &definitions);
        (!required.is_empty()).then_some(References { name, definitions, required, optional })
    }

    pub(super) fn workspace_symbols(&mut self, count: usize) -> Vec<Sample> {
        let modules = self.oracle.modules.clone();
        let mut symbols: Vec<_> = modules.iter().flat_map(|it| self.oracle.outline(it)).collect();
        // A short name has so many matches that a server may rightly leave this one out.
        symbols.retain(|row| row.name().len() >= 6);
        symbols.sort_by(|left, right| left.name().cmp(right.name()));
        symbols.dedup_by(|left, right| left.name() == right.name());
        self.pick(symbols, count, |_, row| {
            let name = row.name();
            let expected = Expected::Symbol { name: name.into(), path: row.place.path.clone() };
            let question = Question::WorkspaceSymbols(name.into());
            Some(Sample::new(Step::WorkspaceSymbols, question, expected, name))
        })
    }

    pub(super) fn label(&self, word: Word<'_>) -> String {
        format!("`{}` on line {}", word.text, self.text.line_of(word.start) + 1)
    }

    /// Every occurrence is as likely as any other, so the mix of kinds is the file's own. Templates
    /// and generics are left out: a call there has no single right definition.
    pub(super) fn names(&self) -> Vec<Word<'a>> {
        let generic = words::generic_lines(self.text.as_str());
        let is_settled = |word: &Word| !generic.contains(&self.text.line_of(word.start));
        self.words.iter().copied().filter(|word| !word.is_keyword() && is_settled(word)).collect()
    }

    /// The definitions of `word`, if it is a use of a wanted symbol that no step has taken yet.
    pub(super) fn take_symbol(
        &mut self,
        word: Word<'_>,
        wanted: impl Fn(&Row) -> bool,
    ) -> Option<Vec<Row>> {
        let rows = self.oracle.definitions_at(word.cursor());
        let here =
            Place { path: self.oracle.target.file.clone(), line: self.text.line_of(word.start) };
        let row =
            rows.first().filter(|row| same_identifier(row.name(), word.text) && wanted(row))?;
        let symbol = (row.name().to_owned(), row.place.clone());
        // nimsuggest gives the parameter of a forward declaration, and the body's is as right.
        let is_in_two_headers = row.kind == "skParam"
            && self.top_level_line(row.place.line) != self.top_level_line(here.line);
        if is_in_two_headers
            || rows.iter().any(|row| row.place == here)
            || self.taken.contains(&symbol)
        {
            return None;
        }
        self.taken.push(symbol);
        Some(rows)
    }

    /// Where the top-level statement around `line` starts.
    fn top_level_line(&self, line: u32) -> Option<u32> {
        (0..=line).rfind(|&it| self.text.line(it).starts_with(char::is_alphabetic))
    }

    /// A server may show the declaration as written or as the compiler prints it, so a hover must
    /// have the words that those two share, or else the name of the inferred type.
    fn hover(&mut self, step: Step, word: Word<'_>, symbol: &Row) -> Sample {
        let source = self.oracle.text(&symbol.place.path);
        let declaration = source.line(symbol.place.line).split('#').next().unwrap_or_default();
        let printed = type_names(&symbol.signature);
        let mut expected: Vec<_> =
            printed.iter().filter(|name| words::mentions(declaration, name)).cloned().collect();
        if expected.is_empty() && ["skLet", "skVar", "skForVar"].contains(&symbol.kind.as_str()) {
            expected = printed.into_iter().take(1).collect();
        }
        expected.push(word.text.into());
        Sample::new(
            step,
            Question::Hover(word.cursor()),
            Expected::Words(expected),
            &self.label(word),
        )
    }
}

/// The names in a signature, without pragmas, keywords and the modules that qualify them.
fn type_names(signature: &str) -> Vec<String> {
    let signature = signature.split("{.").next().unwrap_or_default();
    let is_module = |word: &Word<'_>| signature[word.end().into()..].starts_with('.');
    let words = words::in_code(signature).into_iter();
    words.filter(|it| !it.is_keyword() && !is_module(it)).map(|it| it.text.to_owned()).collect()
}

fn places(rows: &[Row]) -> BTreeSet<Place> {
    rows.iter().map(|row| row.place.clone()).collect()
}
