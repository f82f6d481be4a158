//! Prints the figures.

use std::time::Duration;

use crate::contestant::NoAnswer;
use crate::judge::{Column, Mark, milliseconds};
use crate::project::Target;
use crate::replay::Footprint;
use crate::script::Step;

const TITLE_WIDTH: usize = 36;
const MIN_COLUMN_WIDTH: usize = 19;

pub fn print(target: &Target, seed: u64, bare_start: f64, columns: &[Column<'_>]) {
    let root = target.root.trim_prefix(&target.dir);
    println!("\n{} under {}, seed {seed}", title(target), root.display());
    println!("bare nimsuggest starts in {} ms", figure(bare_start));
    println!("times are of right answers; in brackets, as a multiple of the first column");

    let table = Table(columns);
    let steps = timed_steps(columns);
    for (heading, rank) in [("median, ms", 50), ("95th percentile, ms", 95)] {
        table.heading(heading);
        for &(step, title) in &steps {
            table.figures(title, |column| column.percentile(step, rank));
        }
    }

    table.heading("right answers");
    for &(step, title) in &steps {
        table.row(title, |column| share_right(&column.marks_of(step).collect::<Vec<_>>()));
    }
    table
        .row("all", |column| share_right(&column.marks.iter().map(|it| &it.1).collect::<Vec<_>>()));

    table.footprints("at rest after the session", |column| column.footprint.as_ref());
    table.footprints("at rest after references into tests", |it| it.final_footprint.as_ref());
}

pub fn title(target: &Target) -> String {
    let [project, file] = [&target.dir, &target.file].map(|it| it.file_name().unwrap_or_default());
    format!(
        "{}, editing {} ({} lines)",
        project.display(),
        file.display(),
        target.text.line_count()
    )
}

/// The steps that some contestant was asked and offers, with their titles.
pub fn timed_steps(columns: &[Column<'_>]) -> Vec<(Step, &'static str)> {
    let is_timed = |step| columns.iter().flat_map(|it| it.marks_of(step)).any(is_offered);
    Step::TITLES.into_iter().filter(|(step, _)| is_timed(*step)).collect()
}

pub fn print_samples(column: &Column<'_>) {
    for (sample, mark) in &column.marks {
        let time = |time: &Duration| figure(milliseconds(*time));
        let verdict = match mark {
            Mark::Right(taken) => format!("{} ms", time(taken)),
            Mark::Wrong(taken, fault) => format!("{} ms, WRONG: {fault}", time(taken)),
            Mark::Missing(why) => format!("MISSING: {why}"),
        };
        eprintln!("  {:?} {}: {verdict}", sample.step, sample.label);
    }
}

struct Table<'a>(&'a [Column<'a>]);

impl Table<'_> {
    fn footprints(&self, heading: &str, of: for<'c> fn(&'c Column<'_>) -> Option<&'c Footprint>) {
        if self.0.iter().all(|column| of(column).is_none()) {
            return;
        }
        self.heading(heading);
        self.figures("own memory, MB", |it| Some(of(it)?.usage.own_megabytes()));
        self.figures("memory with children, MB", |it| Some(of(it)?.usage.total_megabytes()));
        self.row("CPU, % of a core", |column| {
            of(column).map_or("none".into(), |it| format!("{:.1}", 100.0 * it.idle_cpu))
        });
    }

    fn heading(&self, title: &str) {
        println!();
        self.row(title, |column| column.name.into());
        self.row(&"-".repeat(TITLE_WIDTH), |column| "-".repeat(width(column)));
    }

    fn figures(&self, title: &str, value: impl Fn(&Column<'_>) -> Option<f64>) {
        let Some(first) = self.0.first() else { return };
        self.row(title, |column| match (value(column), value(first)) {
            (Some(own), Some(base)) if !std::ptr::eq(column, first) => {
                format!("{} {:>9}", figure(own), format!("({}x)", figure(own / base)))
            }
            (own, _) => {
                let room_for_ratio = if std::ptr::eq(column, first) { 0 } else { 10 };
                own.map_or("none".into(), figure) + &" ".repeat(room_for_ratio)
            }
        });
    }

    fn row(&self, title: &str, cell: impl Fn(&Column<'_>) -> String) {
        let cells: String =
            self.0.iter().map(|it| format!("  {:>1$}", cell(it), width(it))).collect();
        println!("{title:TITLE_WIDTH$}{}", cells.trim_end());
    }
}

fn width(column: &Column<'_>) -> usize {
    column.name.chars().count().max(MIN_COLUMN_WIDTH)
}

fn is_offered(mark: &Mark) -> bool {
    !matches!(mark, Mark::Missing(NoAnswer::Unsupported))
}

fn share_right(marks: &[&Mark]) -> String {
    if marks.is_empty() {
        return "no samples".into();
    }
    if !marks.iter().copied().any(is_offered) {
        return NoAnswer::Unsupported.to_string();
    }
    let right = marks.iter().filter(|mark| matches!(mark, Mark::Right(_))).count();
    format!("{right}/{} {:>3}%", marks.len(), 100 * right / marks.len())
}

pub fn figure(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}
