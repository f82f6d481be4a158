//! The session: every edit, pause and question in order, each with its right answer.

mod agent;
mod lookups;
mod typing;

use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use nimlangserver::text::Text;

use crate::contestant::{Place, Question};
use crate::judge::Expected;
use crate::oracle::Oracle;
use crate::words;

pub struct Script {
    /// For each cold start, what is asked at once.
    pub starts: Vec<Vec<Sample>>,
    /// What follows the last start. The server comes to rest before each phase.
    pub phases: Vec<Vec<Sample>>,
    /// References into files that the root does not compile. A server that looks there must
    /// compile them first, so these phases come after its memory has been measured.
    pub finale: Vec<Vec<Sample>>,
}

pub struct Sample {
    pub step: Step,
    /// An edit made before the pause, and so not timed.
    pub lead_in: Option<Arc<Text>>,
    pub pause: Duration,
    /// An edit made once the clock runs.
    pub edit: Option<Arc<Text>>,
    pub question: Question,
    pub expected: Expected,
    /// Tells a reader which sample this is.
    pub label: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step {
    FirstOutline,
    FirstLocalDefinition,
    FirstDefinition,
    FirstInferredType,
    Outline,
    Definition,
    TypeDefinition,
    Hover,
    Signatures,
    Highlights,
    References,
    WorkspaceSymbols,
    OutlineAfterEdit,
    DefinitionAfterEdit,
    HoverAfterEdit,
    ReferencesAfterEdit,
    SymbolsAfterEdit,
    CompletionAfterDot,
    CompletionNextLetter,
    CompletionAfterPaste,
    EditToError,
    CheckFile,
    RecheckFile,
    CheckProject,
    RecheckProject,
    ColdReferences,
    RepeatedReferences,
}

impl Step {
    pub const TITLES: [(Step, &str); 27] = [
        (Step::FirstOutline, "start to outline"),
        (Step::FirstLocalDefinition, "start to a parameter's definition"),
        (Step::FirstDefinition, "start to any definition"),
        (Step::FirstInferredType, "start to first inferred type"),
        (Step::Outline, "outline"),
        (Step::Definition, "definition"),
        (Step::TypeDefinition, "type definition"),
        (Step::Hover, "hover"),
        (Step::Signatures, "signature help"),
        (Step::Highlights, "highlights"),
        (Step::References, "references"),
        (Step::WorkspaceSymbols, "workspace symbols"),
        (Step::OutlineAfterEdit, "outline after an edit"),
        (Step::DefinitionAfterEdit, "definition after an edit"),
        (Step::HoverAfterEdit, "hover after an edit"),
        (Step::ReferencesAfterEdit, "references after an edit"),
        (Step::SymbolsAfterEdit, "workspace symbols after an edit"),
        (Step::CompletionAfterDot, "completion after a dot"),
        (Step::CompletionNextLetter, "completion, next letter"),
        (Step::CompletionAfterPaste, "completion after a pasted dot"),
        (Step::EditToError, "edit to first error"),
        (Step::CheckFile, "check file after an edit"),
        (Step::RecheckFile, "check file, unchanged"),
        (Step::CheckProject, "check project after an edit"),
        (Step::RecheckProject, "check project, unchanged"),
        (Step::ColdReferences, "references into tests, cold"),
        (Step::RepeatedReferences, "references into tests, again"),
    ];
}

impl Script {
    /// A step gets fewer samples than asked for if the file has too few places for it.
    pub fn draw(
        oracle: &mut Oracle,
        seed: u64,
        samples: usize,
        starts: usize,
    ) -> anyhow::Result<Script> {
        let text = oracle.target.text.clone();
        let mut draw = Draw::new(oracle, &text, seed);

        let mut inferred_types = draw.inferred_types(starts).into_iter();
        let starts = (0..starts).map(|_| {
            let outline = Sample::new(Step::FirstOutline, Question::Outline, draw.outline(), "");
            let (local, any) =
                (draw.parameter_definition(), draw.definitions(Step::FirstDefinition, 1));
            [outline].into_iter().chain(local).chain(any).chain(inferred_types.next()).collect()
        });
        let starts = starts.collect();
        // References need the project's own symbols, and so have the first pick.
        let mut finale = draw.references_into_tests(samples.div_ceil(3));
        let references = draw.references(samples);
        let mut phases = vec![
            draw.definitions(Step::Definition, samples),
            draw.hovers(samples),
            draw.type_definitions(samples),
            draw.signatures(samples),
            draw.highlights(samples),
            references,
            draw.workspace_symbols(samples),
            draw.outlines_after_edits(samples),
        ];
        phases.extend(draw.lookups_after_edits(samples));
        phases.extend([draw.completions(samples), draw.pasted_completions(samples)]);
        ensure!(
            !phases[0].is_empty(),
            "nimsuggest resolves no name in {:?}",
            draw.oracle.target.file
        );
        // Each error is a phase, so that its time does not include the check of the one before.
        phases.extend(draw.errors(samples.div_ceil(3)).into_iter().map(|error| vec![error]));
        spread_pauses(&mut phases, &mut draw.random);
        spread_pauses(&mut finale, &mut draw.random);
        Ok(Script { starts, phases, finale })
    }
}

/// What a command waits for nimsuggest's 250 ms sleep depends on the pause before it. Pauses that
/// cover that period evenly give each step the true median even with few samples.
fn spread_pauses(phases: &mut [Vec<Sample>], random: &mut Random) {
    for (step, _) in Step::TITLES {
        let samples: Vec<_> = phases.iter_mut().flatten().filter(|it| it.step == step).collect();
        let count = samples.len() as f64;
        for (index, sample) in random.shuffled(samples).into_iter().enumerate() {
            sample.pause = Duration::from_secs_f64(0.05 + 0.25 * (index as f64 + 0.5) / count);
        }
    }
}

impl Sample {
    fn new(step: Step, question: Question, expected: Expected, label: &str) -> Sample {
        let label = label.to_owned();
        Sample { step, lead_in: None, pause: Duration::ZERO, edit: None, question, expected, label }
    }

    /// The same question with no edit before it.
    fn repeated(&self, step: Step) -> Sample {
        Sample::new(step, self.question.clone(), self.expected.clone(), &self.label)
    }
}

/// The state of drawing a script.
struct Draw<'a> {
    oracle: &'a mut Oracle,
    text: &'a Text,
    words: Vec<words::Word<'a>>,
    random: Random,
    /// The symbols that have been looked up. None is looked up twice, by any step.
    taken: Vec<(String, Place)>,
}

/// SplitMix64, spelt out so that a seed means the same session after any upgrade.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    fn shuffled<T>(&mut self, mut items: Vec<T>) -> Vec<T> {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
        items
    }
}

impl<'a> Draw<'a> {
    fn new(oracle: &'a mut Oracle, text: &'a Text, seed: u64) -> Draw<'a> {
        let words = words::in_code(text.as_str());
        Draw { oracle, text, words, random: Random(seed), taken: Vec::new() }
    }

    /// Up to `count` results of `attempt`, on candidates in random order. Each attempt costs the
    /// oracle time, so a file that yields little is not searched to its end.
    fn pick<C, T>(
        &mut self,
        candidates: Vec<C>,
        count: usize,
        mut attempt: impl FnMut(&mut Self, C) -> Option<T>,
    ) -> Vec<T> {
        let candidates = self.random.shuffled(candidates).into_iter().take(40 + 16 * count);
        candidates.filter_map(|candidate| attempt(self, candidate)).take(count).collect()
    }
}
