//! Resources and resource templates: how they are declared, listed and read.

use serde_json::{Value, json};

use super::revision::{Revision, without_nulls};
use super::template::UriTemplate;
use super::{CacheHint, Context, Failure, Variables};
use crate::rpc::Error;

type Reader<S> =
    Box<dyn Fn(&Variables, &Context<S>) -> Result<Option<Contents>, Failure> + Send + Sync>;

/// A resource or a family of them, for [`Server::add_resource`](super::Server::add_resource).
pub struct Resource<S = ()> {
    pub(super) uri: String,
    pub(super) name: String,
    pub(super) is_template: bool,
    title: Option<String>,
    description: Option<String>,
    mime_type: Option<String>,
    cache: CacheHint,
    reader: Reader<S>,
}

/// What reading a resource gives.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Contents {
    /// Sent as it is.
    Text(String),
    /// Sent in base64.
    Bytes(Vec<u8>),
}

impl<S> Resource<S> {
    /// The resource at exactly `uri`, computed on each read.
    pub fn new(
        uri: impl Into<String>,
        name: impl Into<String>,
        read: impl Fn(&Context<S>) -> Result<Contents, Failure> + Send + Sync + 'static,
    ) -> Resource<S> {
        let resource = Resource::template(uri, name, move |_, context| read(context).map(Some));
        Resource { is_template: false, ..resource }
    }

    /// The resources whose URIs match `template`, in which `{name}` stands for part of one path
    /// segment and `{+name}` for any text. `read` returns `None` for one that does not exist.
    pub fn template(
        template: impl Into<String>,
        name: impl Into<String>,
        read: impl Fn(&Variables, &Context<S>) -> Result<Option<Contents>, Failure>
        + Send
        + Sync
        + 'static,
    ) -> Resource<S> {
        Resource {
            uri: template.into(),
            name: name.into(),
            is_template: true,
            title: None,
            description: None,
            mime_type: None,
            cache: CacheHint::default(),
            reader: Box::new(read),
        }
    }

    /// A name for people to read.
    pub fn title(self, title: impl Into<String>) -> Resource<S> {
        Resource { title: Some(title.into()), ..self }
    }

    /// Tells the model what it is good for.
    pub fn description(self, description: impl Into<String>) -> Resource<S> {
        Resource { description: Some(description.into()), ..self }
    }

    /// Such as `text/markdown`.
    pub fn mime_type(self, mime_type: impl Into<String>) -> Resource<S> {
        Resource { mime_type: Some(mime_type.into()), ..self }
    }

    /// How long a client may keep what it has read.
    pub fn cache(self, cache: CacheHint) -> Resource<S> {
        Resource { cache, ..self }
    }
}

/// A resource that has passed the checks of registration.
pub(super) struct RegisteredResource<S> {
    pub resource: Resource<S>,
    template: Option<UriTemplate>,
}

impl<S> RegisteredResource<S> {
    pub fn new(resource: Resource<S>) -> Result<RegisteredResource<S>, String> {
        if resource.name.trim().is_empty() {
            return Err("it has no name".into());
        }
        if !has_scheme(&resource.uri) {
            return Err("a URI begins with a scheme, such as `file:`".into());
        }
        let is_allowed = |c: &char| c.is_ascii_graphic() && !r#""<>\^`|"#.contains(*c);
        if let Some(character) = resource.uri.chars().find(|c| !is_allowed(c)) {
            return Err(format!("{character:?} must be percent-encoded in a URI"));
        }
        if !resource.is_template && resource.uri.contains(['{', '}']) {
            return Err("a URI with variables needs `Resource::template`".into());
        }
        let template = resource.is_template.then(|| UriTemplate::parse(&resource.uri));
        Ok(RegisteredResource { template: template.transpose()?, resource })
    }

    pub fn matches(&self, uri: &str) -> Option<Variables> {
        match &self.template {
            Some(template) => template.matches(uri),
            None => (self.resource.uri == uri).then(Variables::new),
        }
    }

    pub fn describe(&self, revision: Revision) -> Value {
        let resource = &self.resource;
        let uri_field = if resource.is_template { "uriTemplate" } else { "uri" };
        without_nulls(json!({
            uri_field: resource.uri,
            "name": resource.name,
            "title": resource.title.as_ref().filter(|_| revision.has_titles()),
            "description": resource.description,
            "mimeType": resource.mime_type,
        }))
    }

    pub fn read(
        &self,
        uri: &str,
        variables: &Variables,
        context: &Context<S>,
        revision: Revision,
    ) -> Result<Value, Error> {
        let contents = (self.resource.reader)(variables, context)
            .map_err(|failure| Error::internal(failure.to_string()).with_data(json!(failure)))?;
        let (field, body) = match contents.ok_or_else(|| revision.unknown_resource(uri))? {
            Contents::Text(text) => ("text", text),
            Contents::Bytes(bytes) => ("blob", data_encoding::BASE64.encode(&bytes)),
        };
        let item = json!({"uri": uri, "mimeType": self.resource.mime_type, field: body});
        let result = json!({"contents": [without_nulls(item)]});
        Ok(revision.with_cache_hint(result, self.resource.cache))
    }
}

fn has_scheme(uri: &str) -> bool {
    uri.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    })
}
