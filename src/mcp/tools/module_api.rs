//! `nimModuleApi`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Failure, Tool, reading};
use crate::ide;
use crate::index::Declaration;
use crate::mcp::page::{Extent, Page, shortened};
use crate::mcp::shapes::unparsed;
use crate::vfs::Source;

const MAX_SUMMARY_BYTES: usize = 160;
const MAX_SIGNATURE_BYTES: usize = 600;
const MAX_MEMBERS_BYTES: usize = 1_200;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// As in an `import` (`std/json`, `chronos`), or a file's path.
    module: String,
    /// Only exports whose signature or members contain this, in any case.
    filter: Option<String>,
    #[serde(flatten)]
    page: Page,
}

#[derive(Serialize, JsonSchema)]
pub struct Api {
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    doc: Option<String>,
    /// How many of the exports come from each other file.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    from: BTreeMap<String, usize>,
    #[serde(flatten)]
    extent: Extent,
    exports: Vec<Export>,
}

#[derive(Serialize, JsonSchema)]
struct Export {
    signature: String,
    /// An object's public fields, or an enum's values.
    #[serde(skip_serializing_if = "String::is_empty")]
    members: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    doc: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    when: String,
    /// Set if it is declared in another file.
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<String>,
    line: u32,
}

impl Arguments {
    pub fn of(module: &str) -> Arguments {
        Arguments { module: module.to_owned(), filter: None, page: Page::default() }
    }
}

pub fn tool() -> Tool {
    reading(
        "nimModuleApi",
        "What importing a workspace, dependency or standard module gives, in the installed \
         version: signatures and one-sentence docs, without bodies or what macros generate.",
        describe,
    )
}

pub fn describe(
    call: &Call,
    Arguments { module, filter, page }: Arguments,
) -> Result<Api, Failure> {
    let source = match &ide::modules_named(&call.snapshot, &module)[..] {
        [only] => only.clone(),
        [] => {
            let message = format!(
                "there is no module `{module}` in the workspace, its dependencies or the standard \
                 library. Spell it as in an `import`; nimWorkspace lists missing dependencies."
            );
            return Err(Failure::new(message).code("not_found"));
        }
        several => {
            let paths: Vec<_> = several.iter().map(|it| it.path().display().to_string()).collect();
            let paths = shortened(&paths.join("\n"), 4_000);
            let message = format!("{} modules match. Call again with one:\n{paths}", several.len());
            return Err(Failure::new(message).code("ambiguous"));
        }
    };
    let ide::ModuleApi { summary, mut exports } = ide::module_api(&call.snapshot, &source);
    if let Some(filter) = filter {
        exports.retain(|export| export.mentions(&filter));
    }
    let mut from = BTreeMap::new();
    for file in exports.iter().filter_map(|it| other_file(&it.declaration, &source)) {
        *from.entry(file).or_default() += 1;
    }
    let (exports, extent) =
        page.cut(&exports, unparsed(&source), |it| Ok(Export::new(it, &source)))?;
    let doc = summary.map(|it| shortened(&it, MAX_SUMMARY_BYTES));
    Ok(Api { path: source.path().display().to_string(), doc, from, extent, exports })
}

impl Export {
    fn new(export: &ide::Export, module: &Source) -> Export {
        let declaration = &export.declaration;
        Export {
            signature: shortened(&export.signature(), MAX_SIGNATURE_BYTES),
            members: shortened(&export.members().join(", "), MAX_MEMBERS_BYTES),
            doc: export.summary().map(|it| shortened(&it, MAX_SUMMARY_BYTES)),
            when: declaration.conditions().join("; "),
            from: other_file(declaration, module),
            line: declaration.source().text().line_of(declaration.name_range().start()) + 1,
        }
    }
}

fn other_file(declaration: &Declaration, module: &Source) -> Option<String> {
    let is_elsewhere = declaration.source().path() != module.path();
    is_elsewhere.then(|| declaration.file().module().name().to_owned())
}
