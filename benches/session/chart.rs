//! Draws the medians as an SVG: a row for each step, a mark for each server, time on a log scale.

use quick_xml::escape::escape;

use crate::judge::Column;
use crate::report::{figure, timed_steps};

const WIDTH: f64 = 860.0;
const PLOT_LEFT: f64 = 290.0;
const PLOT_RIGHT: f64 = 830.0;
const PLOT_TOP: f64 = 76.0;
const ROW_HEIGHT: f64 = 22.0;

/// Colours that the colour-blind can tell apart, each with a shape of its own.
const MARKS: [(&str, &str); 5] = [
    ("#0072b2", "m-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0"),
    ("#e69f00", "m-4-4h8v8h-8z"),
    ("#009e73", "m0-6l6 10h-12z"),
    ("#cc79a7", "m0-6l6 6l-6 6l-6-6z"),
    ("#666666", "m0 6l6-10h-12z"),
];

pub fn draw(title: &str, columns: &[Column<'_>]) -> String {
    let steps = timed_steps(columns);
    let medians = |step| columns.iter().map(move |column| column.percentile(step, 50));
    let powers = || steps.iter().flat_map(|(step, _)| medians(*step)).flatten().map(f64::log10);
    // Room on the left for the first column's figure.
    let first = (powers().fold(0.0, f64::min) - 0.4).floor();
    let last = powers().fold(1.0, f64::max).ceil();
    let x =
        |time: f64| PLOT_LEFT + (time.log10() - first) / (last - first) * (PLOT_RIGHT - PLOT_LEFT);
    let bottom = PLOT_TOP + ROW_HEIGHT * steps.len() as f64;

    let mut parts =
        vec![label(16.0, 22.0, "start", &format!("{title}: median time, less is better"))];
    for (number, column) in columns.iter().enumerate() {
        let left = 22.0 + 170.0 * number as f64;
        parts.extend([mark(left, 48.0, number), label(left + 12.0, 48.0, "start", column.name)]);
    }
    for time in (first as i32..=last as i32).map(|power| 10f64.powi(power)) {
        let name = if time < 1e3 { format!("{time} ms") } else { format!("{} s", time / 1e3) };
        parts.push(rule(x(time), PLOT_TOP, &format!("V{bottom}")));
        parts.push(label(x(time), bottom + 14.0, "middle", &name));
    }
    for (row, (step, name)) in steps.iter().enumerate() {
        let y = PLOT_TOP + ROW_HEIGHT * (row as f64 + 0.5);
        parts.push(label(PLOT_LEFT - 12.0, y, "end", name));
        parts.push(rule(PLOT_LEFT, y, &format!("H{PLOT_RIGHT}")));
        let times: Vec<_> = medians(*step).collect();
        let marked = times.iter().enumerate().rev();
        parts.extend(marked.filter_map(|(number, time)| Some(mark(x((*time)?), y, number))));
        if let Some(&Some(ours)) = times.first() {
            let is_least = times.iter().flatten().all(|&other| ours <= other);
            let (gap, anchor) = if is_least { (-10.0, "end") } else { (10.0, "start") };
            parts.push(label(x(ours) + gap, y, anchor, &figure(ours)));
        }
    }
    let (height, parts) = (bottom + 34.0, parts.join("\n"));
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {WIDTH} {height}' \
         font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n{parts}\n</svg>\n"
    )
}

fn label(x: f64, y: f64, anchor: &str, text: &str) -> String {
    format!("<text x='{x:.0}' y='{:.0}' text-anchor='{anchor}'>{}</text>", y + 4.0, escape(text))
}

fn mark(x: f64, y: f64, column: usize) -> String {
    let (colour, shape) = MARKS[column % MARKS.len()];
    format!("<path d='M{x:.1} {y:.0}{shape}' fill='{colour}'/>")
}

fn rule(x: f64, y: f64, line: &str) -> String {
    format!("<path d='M{x:.0} {y:.0}{line}' stroke='#e4e4e4'/>")
}
