//! Renders results for terminals, scripts and CI systems.
//!
//! Positions are `path:line:column`. Both numbers count from 1, columns count characters, and a
//! path is relative to the working directory if it is below it. Text for people is always styled:
//! the stream that it is written to drops the styles unless it is a terminal.

pub mod findings;
mod github;
mod junit;
mod sarif;
pub mod symbols;
pub mod tests;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Serialize;

use crate::text::{Encoding, LineCol};
use crate::vfs::{FileRange, real_path};

/// A range as scripts get it. The end is just past the last character.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Span {
    path: String,
    line: u32,
    column: u32,
    end_line: u32,
    end_column: u32,
}

impl Span {
    pub fn of(FileRange { source, range }: &FileRange) -> Span {
        let [(line, column), (end_line, end_column)] = [range.start(), range.end()].map(|offset| {
            let LineCol { line, col } = source.text().line_col(offset, Encoding::Utf32);
            (line + 1, col + 1)
        });
        Span { path: path(source.path()), line, column, end_line, end_column }
    }
}

pub fn source_line(location: &FileRange) -> String {
    let text = location.source.text();
    format!("{}: {}", position(location), text.line(text.line_of(location.range.start())).trim())
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn path(path: &Path) -> String {
    static HERE: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| Some(real_path(&std::env::current_dir().ok()?)));
    let relative = HERE.as_ref().and_then(|here| path.strip_prefix(here).ok());
    let relative = relative.map(|it| if it.is_empty() { Path::new(".") } else { it });
    relative.unwrap_or(path).to_string_lossy().into_owned()
}

fn position(location: &FileRange) -> String {
    let Span { path, line, column, .. } = Span::of(location);
    format!("{path}:{line}:{column}")
}

/// With `/`, and from the top of the checkout where GitHub says where that is: it resolves paths
/// from there, whatever directory a step runs in.
fn repository_path(file: &Path) -> String {
    static TOP: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| dunce::canonicalize(std::env::var_os("GITHUB_WORKSPACE")?).ok());
    let inside = TOP.as_ref().and_then(|top| file.strip_prefix(top).ok());
    let spelt = inside.map_or_else(|| path(file), |it| it.to_string_lossy().into_owned());
    spelt.replace(std::path::MAIN_SEPARATOR, "/")
}
