//! Prints the figures. Only right answers are timed: a quick wrong one is worth nothing.

use std::path::Path;
use std::time::Duration;

use crate::contestant::NoAnswer;
use crate::judge::{Column, Mark};
use crate::project::Target;
use crate::replay::Footprint;
use crate::script::Step;

const TITLE_WIDTH: usize = 30;
const MIN_COLUMN_WIDTH: usize = 19;

pub fn print(target: &Target, seed: u64, bare_starts: &[Duration], columns: &[Column<'_>]) {
    let short = |path: &Path| path.strip_prefix(&target.dir).unwrap_or(path).display().to_string();
    println!(
        "\n{}: editing {} ({} lines) under {}, seed {seed}",
        target.dir.file_name().unwrap_or_default().display(),
        short(&target.file),
        target.text.line_count(),
        short(&target.root),
    );
    if let Some(start) = percentile(bare_starts.to_vec(), 50) {
        println!("bare nimsuggest starts in {} ms", figure(start));
    }
    println!("times are of right answers; in brackets, as a multiple of the first column");

    let table = Table(columns);
    let mut steps = Step::TITLES.to_vec();
    steps.retain(|(step, _)| columns.iter().any(|column| marks(column, *step).next().is_some()));
    for (heading, rank) in [("median, ms", 50), ("95th percentile, ms", 95)] {
        table.heading(heading);
        for &(step, title) in &steps {
            table.figures(title, |column| percentile(right_times(column, step), rank));
        }
    }

    table.heading("right answers");
    for &(step, title) in &steps {
        table.row(title, |column| share_right(&marks(column, step).collect::<Vec<_>>()));
    }
    table
        .row("all", |column| share_right(&column.marks.iter().map(|it| &it.1).collect::<Vec<_>>()));

    table.heading("at rest after the session");
    let megabytes = |bytes: u64| bytes as f64 / f64::from(1 << 20);
    let footprint = |title, value: &dyn Fn(&Footprint) -> f64| {
        table.figures(title, |column| column.footprint.as_ref().map(value));
    };
    footprint("own memory, MB", &|it| megabytes(it.usage.own_memory));
    footprint("memory with children, MB", &|it| megabytes(it.usage.total_memory));
    table.row("CPU, % of a core", |column| match &column.footprint {
        Some(footprint) => format!("{:.1}", 100.0 * footprint.idle_cpu),
        None => "none".into(),
    });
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

fn marks<'a>(column: &'a Column<'_>, step: Step) -> impl Iterator<Item = &'a Mark> {
    column.marks.iter().filter(move |(sample, _)| sample.step == step).map(|(_, mark)| mark)
}

fn right_times(column: &Column<'_>, step: Step) -> Vec<Duration> {
    let time = |mark: &Mark| if let Mark::Right(time) = mark { Some(*time) } else { None };
    marks(column, step).filter_map(time).collect()
}

fn share_right(marks: &[&Mark]) -> String {
    if marks.is_empty() {
        return "no samples".into();
    }
    if marks.iter().all(|mark| matches!(mark, Mark::Missing(NoAnswer::Unsupported))) {
        return NoAnswer::Unsupported.to_string();
    }
    let right = marks.iter().filter(|mark| matches!(mark, Mark::Right(_))).count();
    format!("{right}/{} {:>3}%", marks.len(), 100 * right / marks.len())
}

/// In milliseconds, by the nearest rank: always a time that was measured.
fn percentile(mut times: Vec<Duration>, rank: usize) -> Option<f64> {
    times.sort();
    let index = (times.len() * rank).div_ceil(100).checked_sub(1)?;
    times.get(index).copied().map(milliseconds)
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

fn figure(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}
