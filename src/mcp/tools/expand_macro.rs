//! `nimExpandMacro`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Failure, Tool, reading};
use crate::ide;
use crate::mcp::call::compiler_failure;
use crate::mcp::page::{Extent, Page, shortened};
use crate::mcp::shapes::Location;
use crate::mcp::symbol::names_on_line;
use crate::text::TextRange;
use crate::vfs::FileRange;

const MAX_LINE_BYTES: usize = 2_000;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    path: String,
    /// From 1.
    #[schemars(range(min = 1))]
    line: u32,
    /// The macro, template or routine on that line.
    name: Option<String>,
    /// Bytes from 0, instead of `name`.
    column: Option<u32>,
    /// How many rounds to expand. Default: all.
    #[schemars(range(min = 1))]
    level: Option<u32>,
    #[serde(flatten)]
    page: Page,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Expansion {
    /// Where the code that was expanded starts.
    #[serde(flatten)]
    location: Location,
    end_line: u32,
    /// Its items are the lines of `expansion`.
    #[serde(flatten)]
    extent: Extent,
    expansion: String,
}

pub fn tool() -> Tool {
    reading(
        "nimExpandMacro",
        "The code that a use of a macro, a template or a pragma such as `async` turns into. Point \
         at the use, or at a routine's name for everything in it.",
        run,
    )
}

fn run(call: &Call, arguments: Arguments) -> Result<Expansion, Failure> {
    let Arguments { path, line, name, column, level, page } = arguments;
    let source = call.source(&path)?;
    let names = names_on_line(&source, line, column, name.as_deref())?;
    let expand = |name: &TextRange| {
        ide::expand_macro(&call.snapshot, &source, name.start(), level).transpose()
    };
    let Some(found) = names.iter().find_map(expand) else {
        let message = "no macro or template is used there, or this Nim cannot expand it. Point at a \
                       use, not at the definition; nimDefinition tells what a name is.";
        return Err(Failure::new(message).code("not_found"));
    };
    let ide::Expansion { range, text } = found.map_err(compiler_failure)?;
    let lines: Vec<_> = text.lines().collect();
    let (lines, extent) = page.cut(&lines, None, |line| Ok(shortened(line, MAX_LINE_BYTES)))?;
    Ok(Expansion {
        end_line: source.text().line_of(range.end()) + 1,
        location: Location::from(&FileRange { source, range }),
        extent,
        expansion: lines.join("\n"),
    })
}
