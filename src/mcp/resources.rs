//! The first page of two tools, for clients that attach resources to a conversation.

use serde::Serialize;

use super::Session;
use super::call::Call;
use super::page::Page;
use super::tools::{module_api, workspace};
use crate::ide;
use crate::mcpkit::{Contents, Failure, Resource};

const JSON: &str = "application/json";

pub fn all() -> Vec<Resource<Session>> {
    let status = Resource::new("nim://workspace", "workspace", |context| {
        json(&workspace::describe(&Call::new(context), Page::default())?)
    });
    let api = Resource::template("nim://module/{+module}", "module", |variables, context| {
        let call = Call::new(context);
        let name = variables.get("module").map_or_default(String::as_str);
        if ide::modules_named(&call.snapshot, name).is_empty() {
            return Ok(None);
        }
        json(&module_api::describe(&call, module_api::Arguments::of(name))?).map(Some)
    });
    vec![
        status.description("What nimWorkspace returns.").mime_type(JSON),
        api.description("What nimModuleApi returns, as in nim://module/std/json.").mime_type(JSON),
    ]
}

fn json(value: &impl Serialize) -> Result<Contents, Failure> {
    Ok(Contents::Text(serde_json::to_string(value)?))
}
