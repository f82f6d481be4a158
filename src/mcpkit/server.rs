//! What a server offers, and the transports that it can be attached to.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use crossbeam::channel::{self, Receiver};
use serde_json::{Value, json};

use super::resource::RegisteredResource;
use super::tool::{self, RegisteredTool};
use super::{CacheHint, Resource, Tool, session};
use crate::rpc::{Connection, Framing, Listener};

/// The official clients send SIGTERM two seconds after they close our input.
const DEFAULT_LINGER: Duration = Duration::from_secs(1);

pub(super) type Hook<S> = Arc<dyn Fn(&S) + Send + Sync>;

/// Tools and resources, which any number of connections can be served from. `S` is the state that
/// each connection has, which handlers reach through their [`Context`](super::Context).
pub struct Server<S = ()> {
    pub(super) info: Arc<Value>,
    pub(super) instructions: Option<String>,
    pub(super) page_size: Option<NonZeroUsize>,
    pub(super) list_cache: CacheHint,
    pub(super) linger: Duration,
    pub(super) on_first_use: Option<Hook<S>>,
    pub(super) tools: BTreeMap<String, Arc<RegisteredTool<S>>>,
    /// In the order of registration, which decides between templates.
    pub(super) resources: Vec<Arc<RegisteredResource<S>>>,
}

/// Registers tools under a common prefix: `reload` in the group `admin` is `admin.reload`.
pub struct Group<'a, S = ()> {
    server: &'a mut Server<S>,
    name: String,
}

/// What was refused at registration, and why.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RegistrationError(String);

impl<S: Send + Sync + 'static> Server<S> {
    /// A server that offers nothing yet. Neither its name nor its version may be blank.
    pub fn new(name: &str, version: &str) -> Result<Server<S>, RegistrationError> {
        if name.trim().is_empty() || version.trim().is_empty() {
            return Err(refused("server", name, "it needs a name and a version"));
        }
        Ok(Server {
            info: Arc::new(json!({"name": name, "version": version})),
            instructions: None,
            page_size: None,
            list_cache: CacheHint::default(),
            linger: DEFAULT_LINGER,
            on_first_use: None,
            tools: BTreeMap::new(),
            resources: Vec::new(),
        })
    }

    /// Tells the model how to use the server. Discovery and the handshake return it.
    pub fn instructions(self, instructions: impl Into<String>) -> Server<S> {
        Server { instructions: Some(instructions.into()), ..self }
    }

    /// Splits lists into pages of `size` items. The default, 0, is one page: some clients read only
    /// the first.
    pub fn page_size(self, size: usize) -> Server<S> {
        Server { page_size: NonZeroUsize::new(size), ..self }
    }

    /// How long a client may keep the results of discovery and of the lists.
    pub fn list_cache(self, list_cache: CacheHint) -> Server<S> {
        Server { list_cache, ..self }
    }

    /// How long calls may go on once the client's input has ended, as a script's does when it pipes
    /// its requests in. After that they are cancelled. The default is one second.
    pub fn linger(self, linger: Duration) -> Server<S> {
        Server { linger, ..self }
    }

    /// Runs `prepare` once for each connection, at its first request other than `server/discover`.
    /// Start costly things here: some clients run a throwaway process only to discover.
    ///
    /// It runs on a worker. Handlers wait for it to return; the handshake and the lists do not.
    pub fn on_first_use(self, prepare: impl Fn(&S) + Send + Sync + 'static) -> Server<S> {
        Server { on_first_use: Some(Arc::new(prepare)), ..self }
    }

    /// Refuses a name that is malformed or taken, a blank description and an invalid schema.
    pub fn add_tool(&mut self, tool: Tool<S>) -> Result<(), RegistrationError> {
        let name = tool.name.clone();
        if self.tools.contains_key(&name) {
            return Err(refused("tool", &name, "the name is taken"));
        }
        let tool = RegisteredTool::new(tool).map_err(|fault| refused("tool", &name, &fault))?;
        self.tools.insert(name, Arc::new(tool));
        Ok(())
    }

    /// Adds tools whose names begin with `name` and a dot.
    pub fn group(&mut self, name: &str) -> Result<Group<'_, S>, RegistrationError> {
        tool::check_name(name).map_err(|fault| refused("group", name, &fault))?;
        Ok(Group { server: self, name: name.into() })
    }

    /// Refuses a URI or template that is malformed or taken. A read goes to the resource with
    /// exactly that URI, or else to the first template that matches.
    pub fn add_resource(&mut self, resource: Resource<S>) -> Result<(), RegistrationError> {
        let uri = resource.uri.clone();
        if self.resources.iter().any(|it| it.resource.uri == uri) {
            return Err(refused("resource", &uri, "the URI is taken"));
        }
        let resource =
            RegisteredResource::new(resource).map_err(|fault| refused("resource", &uri, &fault))?;
        self.resources.push(Arc::new(resource));
        Ok(())
    }

    /// Serves standard input and output until the input ends.
    pub fn serve_stdio(&self, state: impl Into<Arc<S>>) -> io::Result<()> {
        self.serve(Connection::stdio(Framing::Lines)?, state);
        Ok(())
    }

    /// Serves every client of `listener`, which was bound with [`Framing::Lines`], each on its own
    /// thread and with its own state. For one client, pass [`Listener::accept_one`] to [`Self::serve`].
    pub fn serve_socket(&self, listener: Listener, new_state: impl Fn() -> S + Sync) {
        listener.serve(|connection| self.serve(connection, new_state()));
    }

    /// Serves one client until it leaves.
    ///
    /// A handler that ignores its cancellation is left running, and holds on to `state`. To clean
    /// up whatever happens, pass an `Arc` and keep a clone.
    pub fn serve(&self, connection: Connection, state: impl Into<Arc<S>>) {
        self.serve_until(connection, state, &channel::never());
    }

    /// Like [`Self::serve`], but also ends, at once, when `stop` gets a message or disconnects.
    pub fn serve_until(
        &self,
        connection: Connection,
        state: impl Into<Arc<S>>,
        stop: &Receiver<()>,
    ) {
        session::run(self, connection, state.into(), stop);
    }
}

impl<S: Send + Sync + 'static> Group<'_, S> {
    /// Like [`Server::add_tool`]. The rules for names hold with and without the prefix.
    pub fn add_tool(&mut self, mut tool: Tool<S>) -> Result<(), RegistrationError> {
        tool.name = self.qualify("tool", &tool.name)?;
        self.server.add_tool(tool)
    }

    /// A group within this one.
    pub fn group(&mut self, name: &str) -> Result<Group<'_, S>, RegistrationError> {
        let name = self.qualify("group", name)?;
        self.server.group(&name)
    }

    fn qualify(&self, kind: &str, name: &str) -> Result<String, RegistrationError> {
        let qualified = format!("{}.{name}", self.name);
        tool::check_name(name).map_err(|fault| refused(kind, &qualified, &fault))?;
        Ok(qualified)
    }
}

fn refused(kind: &str, name: &str, fault: &str) -> RegistrationError {
    RegistrationError(format!("cannot register the {kind} {name:?}: {fault}"))
}

impl fmt::Display for RegistrationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for RegistrationError {}
