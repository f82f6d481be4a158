//! How an agent points at a symbol, and what it is told when that misses.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::call::{Call, compiler_failure};
use super::page::{Page, shortened};
use super::shapes::Location;
use crate::ide::{self, Answer, FoundSymbol};
use crate::index::{IndexedFile, Occurrence};
use crate::mcpkit::Failure;
use crate::text::{TextRange, TextSize};
use crate::vfs::Source;

const MAX_CANDIDATES: usize = 30;
const MAX_HINTS: usize = 12;

#[derive(Deserialize, JsonSchema)]
pub struct SymbolArguments {
    /// Enough alone: `total`, `Cart.lines`, `strutils.split`.
    name: Option<String>,
    /// A file that declares or uses it.
    path: Option<String>,
    /// From 1. Needs `path`, and `name` or `column`.
    #[schemars(range(min = 1))]
    line: Option<u32>,
    /// Bytes from 0.
    column: Option<u32>,
}

/// The arguments of a tool that makes a list from a symbol.
#[derive(Deserialize, JsonSchema)]
pub struct PagedSymbol {
    #[serde(flatten)]
    pub symbol: SymbolArguments,
    #[serde(flatten)]
    pub page: Page,
}

impl SymbolArguments {
    /// Every symbol that the arguments may mean. Never empty.
    pub fn find_all(&self, call: &Call) -> Result<Answer<Vec<FoundSymbol>>, Failure> {
        let name = self.name.as_deref().map(str::trim).filter(|name| !name.is_empty());
        let source = self.path.as_deref().map(|path| call.source(path)).transpose()?;
        match (source, self.line, self.column, name) {
            (None, None, None, Some(name)) => anywhere(call, name),
            (Some(source), None, None, Some(name)) => in_file(call, &source, name),
            (Some(source), Some(line), column, name) => {
                let names = names_on_line(&source, line, column, name)?;
                let written = names.first().map_or_default(|range| &source.as_str()[*range]);
                or_explain(ide::symbols_at(&call.snapshot, &source, &names)?, || {
                    undeclared(written)
                })
            }
            _ => Err(Failure::new("give `name`, with or without `path`, or `path` and `line`.")
                .code("invalid_arguments")),
        }
    }

    /// The one symbol that they mean, or a failure that lists the candidates.
    pub fn find_one(&self, call: &Call) -> Result<FoundSymbol, Failure> {
        let Answer { value, gap } = self.find_all(call)?;
        let candidates = match <[FoundSymbol; 1]>::try_from(value) {
            Ok([only]) => return Ok(only),
            Err(candidates) => candidates,
        };
        let cause = gap.map(|gap| format!(" (the compiler could not decide: {gap:#})"));
        let mut message = format!(
            "{} symbols match{}. Call again with the path, line and column of one:",
            candidates.len(),
            cause.unwrap_or_default()
        );
        for candidate in candidates.iter().take(MAX_CANDIDATES) {
            let place = if candidate.declaration.is_some() {
                &candidate.location
            } else {
                &candidate.cursor
            };
            message += &format!("\n{}", Location::from(place));
        }
        if let Some(left @ 1..) = candidates.len().checked_sub(MAX_CANDIDATES) {
            message += &format!("\n{left} more; nimFindSymbols lists them all.");
        }
        Err(Failure::new(message).code("ambiguous"))
    }
}

type Found = Result<Answer<Vec<FoundSymbol>>, Failure>;

fn anywhere(call: &Call, name: &str) -> Found {
    or_explain(ide::symbols_named(&call.snapshot, name)?, || {
        format!(
            "neither the workspace nor what its entry points import declares `{name}`. Search with \
             nimFindSymbols, or name its module, as in `json.parseJson`. For a local, or a symbol \
             that a macro generates, add the `path` and `line` of a use."
        )
    })
}

fn in_file(call: &Call, source: &Arc<Source>, name: &str) -> Found {
    or_explain(ide::symbols_in_file(&call.snapshot, source, name)?, || {
        unspelt(source, name).unwrap_or_else(|| undeclared(name))
    })
}

/// The places on `line` that `column` or `name` picks. Never empty.
pub fn names_on_line(
    source: &Arc<Source>,
    line: u32,
    column: Option<u32>,
    name: Option<&str>,
) -> Result<Vec<TextRange>, Failure> {
    let range = line_range(source, line)?;
    let offset =
        column.map(TextSize::new).filter(|it| *it <= range.len()).map(|it| range.start() + it);
    let Some(name) = name else {
        let file = IndexedFile::new(source);
        let found = offset.and_then(|offset| {
            let import = file.import_at(offset).map(|import| import.range);
            import.or_else(|| Some(file.occurrence_at(offset)?.range()))
        });
        return found.map(|it| vec![it]).ok_or_else(|| nameless(&file, range, column));
    };
    let all = ide::spellings(source, name);
    let here: Vec<_> = all.iter().copied().filter(|it| range.contains_range(*it)).collect();
    // A column that misses the name is a miscount, and the name is the better evidence.
    if let Some(&exact) = here.iter().find(|it| offset.is_some_and(|at| it.contains(at))) {
        return Ok(vec![exact]);
    }
    if !here.is_empty() {
        return Ok(here);
    }
    let message = unspelt(source, name).unwrap_or_else(|| {
        let mut lines: Vec<_> =
            all.iter().map(|it| source.text().line_of(it.start()) + 1).collect();
        lines.dedup();
        lines.sort_by_key(|other| other.abs_diff(line));
        let nearest: Vec<_> = lines.iter().take(MAX_HINTS).map(u32::to_string).collect();
        format!(
            "`{name}` is not on line {line}. The nearest lines with it: {}.",
            nearest.join(", ")
        )
    });
    Err(Failure::new(message).code("not_found"))
}

fn nameless(file: &IndexedFile, line: TextRange, column: Option<u32>) -> Failure {
    let names = file.occurrences().iter().filter(|it| line.contains_range(it.range()));
    let describe = |it: &Occurrence| {
        format!("`{}` at {}", file.spelling(*it), u32::from(it.range().start() - line.start()))
    };
    let names: Vec<_> =
        names.filter(|it| !it.is_operator()).take(MAX_HINTS).map(describe).collect();
    let miss = column.map_or_default(|column| format!("there is no name at column {column}. "));
    let message = if names.is_empty() {
        let text = shortened(&file.source().as_str()[line], 100);
        format!("{miss}That line has no names: `{text}`. Lines count from 1.")
    } else {
        format!("{miss}Give one of that line's as `name` or `column`: {}.", names.join(", "))
    };
    Failure::new(message).code("bad_position")
}

fn line_range(source: &Source, line: u32) -> Result<TextRange, Failure> {
    let text = source.text();
    let count = text.line_count() - u32::from(text.as_str().ends_with(['\n', '\r']));
    if !(1..=count).contains(&line) {
        let path = source.path().display();
        let message = format!("{path} has {count} lines, so no line {line}. Read the file again.");
        return Err(Failure::new(message).code("bad_position"));
    }
    Ok(text.line_range(line - 1))
}

fn or_explain(answer: Answer<Vec<FoundSymbol>>, explain: impl FnOnce() -> String) -> Found {
    match answer {
        Answer { value, gap: Some(gap) } if value.is_empty() => Err(compiler_failure(gap)),
        Answer { value, .. } if value.is_empty() => Err(Failure::new(explain()).code("not_found")),
        answer => Ok(answer),
    }
}

fn unspelt(source: &Arc<Source>, name: &str) -> Option<String> {
    ide::spellings(source, name).is_empty().then(|| {
        let path = source.path().display();
        format!(
            "the code of {path} does not mention `{name}`. Give `name` alone to look everywhere."
        )
    })
}

fn undeclared(name: &str) -> String {
    format!(
        "no declaration of `{name}` is visible there. Run nimCheckFile: an import may be missing. \
         If that is clean, the name is built in, or a macro makes it from a string."
    )
}
