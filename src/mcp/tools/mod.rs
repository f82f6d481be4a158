//! The tools, one file each.

mod callers;
mod check;
mod check_file;
mod check_project;
mod definition;
mod expand_macro;
mod find_references;
mod find_symbols;
mod find_type_definition;
mod list_symbols;
pub mod module_api;
mod rename;
mod run_tests;
pub mod workspace;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Session;
use super::call::Call;
use crate::mcpkit::{self, Failure};

type Tool = mcpkit::Tool<Session>;

pub fn all() -> Vec<Tool> {
    vec![
        callers::tool(),
        check_file::tool(),
        check_project::tool(),
        definition::tool(),
        expand_macro::tool(),
        find_references::tool(),
        find_symbols::tool(),
        find_type_definition::tool(),
        list_symbols::tool(),
        module_api::tool(),
        rename::tool(),
        run_tests::tool(),
        workspace::tool(),
    ]
}

/// A tool that only reads the workspace and its libraries.
fn reading<A, R>(name: &str, description: &str, run: fn(&Call, A) -> Result<R, Failure>) -> Tool
where
    A: DeserializeOwned + JsonSchema + 'static,
    R: Serialize + JsonSchema + 'static,
{
    Tool::typed(name, description, move |arguments, context| run(&Call::new(context), arguments))
        .read_only()
        .idempotent()
        .closed_world()
}
