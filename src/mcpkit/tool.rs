//! Tools: how they are declared, listed and called.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::revision::{Revision, without_nulls};
use super::schema::{self, Schema};
use super::{Context, Failure, Output};
use crate::rpc::Error;

const MAX_NAME_LENGTH: usize = 128;

type Handler<S> = Box<dyn Fn(Value, &Context<S>) -> Result<Output, Failure> + Send + Sync>;

/// A tool, for [`Server::add_tool`](super::Server::add_tool).
///
/// Unless it says otherwise, clients take a tool to be destructive and to reach the outside world.
pub struct Tool<S = ()> {
    pub(super) name: String,
    title: Option<String>,
    description: String,
    input_schema: Value,
    output_schema: Option<Value>,
    annotations: Map<String, Value>,
    handler: Handler<S>,
}

/// The arguments of a typed tool that takes none.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
pub struct NoArguments {}

impl<S> Tool<S> {
    /// A tool whose schemas are derived from its argument and result structs. The doc comments of
    /// their fields become descriptions, and unknown arguments are refused.
    pub fn typed<A, R>(
        name: impl Into<String>,
        description: impl Into<String>,
        handler: impl Fn(A, &Context<S>) -> Result<R, Failure> + Send + Sync + 'static,
    ) -> Tool<S>
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize + JsonSchema,
    {
        let raw_handler = move |arguments, context: &Context<S>| {
            // A type can be stricter than its schema.
            let arguments = serde_json::from_value(arguments).map_err(invalid_arguments)?;
            Output::structured(&handler(arguments, context)?)
        };
        Tool::raw(name, description, schema::of_arguments::<A>(), raw_handler)
            .output_schema(schema::of_result::<R>())
    }

    /// A tool with a JSON Schema of its own. The handler gets an object that conforms to it.
    ///
    /// The dialect is 2020-12, unless `$schema` names draft 4, 6, 7 or 2019-09. A `$ref` to another
    /// document is never fetched: registration refuses it.
    pub fn raw(
        name: impl Into<String>,
        description: impl Into<String>,
        input_schema: Value,
        handler: impl Fn(Value, &Context<S>) -> Result<Output, Failure> + Send + Sync + 'static,
    ) -> Tool<S> {
        Tool {
            name: name.into(),
            title: None,
            description: description.into(),
            input_schema,
            output_schema: None,
            annotations: Map::new(),
            handler: Box::new(handler),
        }
    }

    /// Promises that every success is [`Output::structured`] and conforms to `schema`. One that
    /// does not is reported as the server's fault.
    pub fn output_schema(self, schema: Value) -> Tool<S> {
        Tool { output_schema: Some(schema), ..self }
    }

    /// A name for people to read.
    pub fn title(self, title: impl Into<String>) -> Tool<S> {
        Tool { title: Some(title.into()), ..self }
    }

    /// It changes nothing.
    pub fn read_only(self) -> Tool<S> {
        self.annotate("readOnlyHint", true)
    }

    /// It may overwrite or delete things. Clients assume so, but this says that it is meant.
    pub fn destructive(self) -> Tool<S> {
        self.annotate("readOnlyHint", false).annotate("destructiveHint", true)
    }

    /// Repeating a call has no further effect.
    pub fn idempotent(self) -> Tool<S> {
        self.annotate("idempotentHint", true)
    }

    /// It deals with a closed set of things, such as a workspace, and not with the internet.
    pub fn closed_world(self) -> Tool<S> {
        self.annotate("openWorldHint", false)
    }

    /// It may reach anything, the internet included. Clients assume this too.
    pub fn open_world(self) -> Tool<S> {
        self.annotate("openWorldHint", true)
    }

    fn annotate(mut self, hint: &str, value: bool) -> Tool<S> {
        self.annotations.insert(hint.into(), value.into());
        self
    }
}

/// A tool that has passed the checks of registration.
pub(super) struct RegisteredTool<S> {
    tool: Tool<S>,
    input: Schema,
    output: Option<Schema>,
}

impl<S> RegisteredTool<S> {
    pub fn new(mut tool: Tool<S>) -> Result<RegisteredTool<S>, String> {
        check_name(&tool.name)?;
        if tool.description.trim().is_empty() {
            return Err("it has no description".into());
        }
        let compile = |role, json| {
            Schema::compile(json).map_err(|fault| format!("its {role} schema {fault}"))
        };
        let input = compile("input", tool.input_schema.take())?;
        let output = tool.output_schema.take().map(|json| compile("output", json)).transpose()?;
        Ok(RegisteredTool { tool, input, output })
    }

    pub fn describe(&self, revision: Revision) -> Value {
        let Tool { name, title, description, annotations, .. } = &self.tool;
        let mut annotations = annotations.clone();
        if let Some(title) = title.as_deref().filter(|_| !revision.has_titles()) {
            annotations.insert("title".into(), title.into());
        }
        let output = self.output.as_ref().filter(|_| revision.has_output_schemas());
        without_nulls(json!({
            "name": name,
            "title": title.as_ref().filter(|_| revision.has_titles()),
            "description": description,
            "inputSchema": self.input.json,
            "outputSchema": output.map(|schema| &schema.json),
            "annotations": Some(annotations).filter(|it| revision.has_annotations() && !it.is_empty()),
        }))
    }

    /// Bad arguments are an `isError` result in every revision, so that the model sees them and
    /// can correct itself. The older revisions allow a protocol error too.
    pub fn call(
        &self,
        arguments: Value,
        context: &Context<S>,
        revision: Revision,
    ) -> Result<Value, Error> {
        let valid = self.input.check(&arguments).map_err(invalid_arguments);
        let output = match valid.and_then(|()| (self.tool.handler)(arguments, context)) {
            Ok(output) => output,
            Err(failure) => return Ok(failure.into_result()),
        };
        if let Some(schema) = &self.output {
            schema.check(output.structured.as_ref().unwrap_or_default()).map_err(|faults| {
                Error::internal(format!("`{}` broke its output schema: {faults}", self.tool.name))
            })?;
        }
        Ok(output.into_result(revision))
    }
}

pub(super) fn check_name(name: &str) -> Result<(), String> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    if (1..=MAX_NAME_LENGTH).contains(&name.len()) && name.chars().all(is_allowed) {
        return Ok(());
    }
    Err(format!("a name is 1 to {MAX_NAME_LENGTH} letters, digits, `_`, `-` and `.`"))
}

fn invalid_arguments(faults: impl ToString) -> Failure {
    Failure::new(faults.to_string()).code("invalid_arguments")
}
