//! Draws a coding agent's session: lookups, then saved edits that it checks.

use super::{Draw, Sample, Script, Step, spread_pauses};
use crate::contestant::Question;
use crate::oracle::Oracle;

impl Script {
    /// `project_checks` of the edits are checked in the whole project, which can take minutes.
    pub fn draw_for_agent(
        oracle: &mut Oracle,
        seed: u64,
        samples: usize,
        project_checks: usize,
    ) -> Script {
        let text = oracle.target.text.clone();
        let mut draw = Draw::new(oracle, &text, seed);
        let outline =
            |draw: &mut Draw, step| Sample::new(step, Question::Outline, draw.outline(), "");
        let starts = vec![vec![outline(&mut draw, Step::FirstOutline)]];
        let mut finale = draw.references_into_tests(samples.div_ceil(3));
        let types = draw.type_definitions(samples);
        let mut phases = vec![
            (0..samples).map(|_| outline(&mut draw, Step::Outline)).collect(),
            draw.workspace_symbols(samples),
            types,
            draw.references(samples),
            draw.definitions(Step::Definition, samples),
            draw.hovers(samples),
            draw.outlines_after_edits(samples),
        ];
        phases.extend(draw.lookups_after_edits(samples));
        let mut errors = draw.errors(samples.div_ceil(3) + project_checks);
        let in_project = errors.split_off(errors.len().saturating_sub(project_checks));
        phases.extend(errors.into_iter().map(|it| twice(it, Step::CheckFile, Step::RecheckFile)));
        phases.extend(in_project.into_iter().map(|error| {
            let error = Sample { question: Question::ProjectErrors, ..error };
            twice(error, Step::CheckProject, Step::RecheckProject)
        }));
        spread_pauses(&mut phases, &mut draw.random);
        spread_pauses(&mut finale, &mut draw.random);
        Script { starts, phases, finale }
    }
}

/// The check of an edit, and the same check again.
fn twice(error: Sample, first: Step, again: Step) -> Vec<Sample> {
    let repeat = error.repeated(again);
    vec![Sample { step: first, ..error }, repeat]
}
