//! What each request means. No handler runs here: those that need one get a job for a worker.

use std::num::NonZeroUsize;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::revision::{Revision, without_nulls};
use super::{Context, Server};
use crate::rpc::{Error, Payload, Request};

pub(super) const DISCOVER: &str = "server/discover";

pub(super) type Job<S> = Box<dyn FnOnce(&Context<S>) -> Result<Value, Error> + Send>;

pub(super) enum Plan<S> {
    Reply(Value),
    Run(Job<S>),
    /// The request stays open, as a stream of notifications.
    Subscribe,
}

impl<S: 'static> Server<S> {
    pub(super) fn plan(&self, request: &Request, revision: Revision) -> Result<Plan<S>, Error> {
        let (has_tools, has_resources) = (!self.tools.is_empty(), !self.resources.is_empty());
        let params = &request.params;
        Ok(match request.method.as_str() {
            DISCOVER if revision.is_stateless() => Plan::Reply(self.discover(revision)),
            "subscriptions/listen" if revision.is_stateless() => subscribe(params)?,
            "ping" if !revision.is_stateless() => Plan::Reply(json!({})),
            "tools/list" if has_tools => {
                let tools = self.tools.values().map(|tool| tool.describe(revision));
                Plan::Reply(self.page("tools", tools.collect(), params, revision)?)
            }
            "tools/call" if has_tools => Plan::Run(self.call_tool(params, revision)?),
            "resources/list" if has_resources => {
                let resources = self.describe_resources(false, revision);
                Plan::Reply(self.page("resources", resources, params, revision)?)
            }
            "resources/templates/list" if has_resources => {
                let templates = self.describe_resources(true, revision);
                Plan::Reply(self.page("resourceTemplates", templates, params, revision)?)
            }
            "resources/read" if has_resources => Plan::Run(self.read_resource(params, revision)?),
            method => return Err(Error::method_not_found(method)),
        })
    }

    pub(super) fn initialize(&self, params: &Payload) -> Result<(Revision, Value), Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Params {
            protocol_version: String,
        }
        let revision = Revision::negotiate(&params.parse::<Params>()?.protocol_version);
        let mut result = self.introduction();
        result["protocolVersion"] = revision.version().into();
        result["serverInfo"] = Value::clone(&self.info);
        Ok((revision, result))
    }

    fn discover(&self, revision: Revision) -> Value {
        let mut result = self.introduction();
        result["supportedVersions"] = json!(Revision::versions());
        revision.with_cache_hint(result, self.list_cache)
    }

    fn introduction(&self) -> Value {
        let capabilities = without_nulls(json!({
            "tools": (!self.tools.is_empty()).then(Map::new),
            "resources": (!self.resources.is_empty()).then(Map::new),
        }));
        without_nulls(json!({"capabilities": capabilities, "instructions": self.instructions}))
    }

    fn describe_resources(&self, templates: bool, revision: Revision) -> Vec<Value> {
        let mut listed = self.resources.clone();
        listed.retain(|it| it.resource.is_template == templates);
        listed.sort_by_cached_key(|it| (it.resource.name.clone(), it.resource.uri.clone()));
        listed.iter().map(|it| it.describe(revision)).collect()
    }

    /// The lists never change, so a cursor need only name the list and the page.
    fn page(
        &self,
        list: &str,
        items: Vec<Value>,
        params: &Payload,
        revision: Revision,
    ) -> Result<Value, Error> {
        #[derive(Deserialize)]
        struct Params {
            cursor: Option<String>,
        }
        let size = self.page_size.map_or(usize::MAX, NonZeroUsize::get);
        let pages: Vec<_> = items.chunks(size).collect();
        let cursor_of = |page: usize| format!("{list}:{page}");
        let page = match params.parse::<Params>()?.cursor {
            None => 0,
            Some(cursor) => (1..pages.len())
                .find(|&page| cursor_of(page) == cursor)
                .ok_or_else(|| Error::invalid_params("unknown cursor: list again without one"))?,
        };
        let result = without_nulls(json!({
            list: pages.get(page).copied().unwrap_or_default(),
            "nextCursor": (page + 1 < pages.len()).then(|| cursor_of(page + 1)),
        }));
        Ok(revision.with_cache_hint(result, self.list_cache))
    }

    fn call_tool(&self, params: &Payload, revision: Revision) -> Result<Job<S>, Error> {
        #[derive(Deserialize)]
        struct Params {
            name: String,
            arguments: Option<Map<String, Value>>,
        }
        let Params { name, arguments } = params.parse()?;
        let tool = self.tools.get(&name).cloned();
        let tool = tool.ok_or_else(|| Error::invalid_params(format!("unknown tool: {name}")))?;
        let arguments = Value::Object(arguments.unwrap_or_default());
        Ok(Box::new(move |context| tool.call(arguments, context, revision)))
    }

    fn read_resource(&self, params: &Payload, revision: Revision) -> Result<Job<S>, Error> {
        #[derive(Deserialize)]
        struct Params {
            uri: String,
        }
        let Params { uri } = params.parse()?;
        let (resource, variables) = (self.resources.iter())
            .filter_map(|resource| Some((resource.clone(), resource.matches(&uri)?)))
            .min_by_key(|(found, _)| found.resource.is_template)
            .ok_or_else(|| revision.unknown_resource(&uri))?;
        Ok(Box::new(move |context| resource.read(&uri, &variables, context, revision)))
    }
}

fn subscribe<S>(params: &Payload) -> Result<Plan<S>, Error> {
    #[derive(Deserialize)]
    struct Params {
        #[serde(rename = "notifications")]
        _filter: Map<String, Value>,
    }
    params.parse::<Params>().map(|_| Plan::Subscribe)
}
