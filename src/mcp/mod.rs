//! The door for coding agents: Nim tools and resources over the Model Context Protocol.
//!
//! Agents edit files and ask straight away, rarely know a column, and believe an empty answer. So
//! each call takes a new snapshot of the disk, a symbol can be given by its name, and whatever is
//! not a whole answer is an error or says what it lacks.
//!
//! Lines count from 1, columns count UTF-8 bytes from 0, and returned paths are absolute. The
//! protocol itself is [`crate::mcpkit`]'s job, and the answers are [`crate::ide`]'s.

mod call;
mod page;
mod resources;
mod session;
mod shapes;
mod symbol;
mod tools;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use self::session::Session;
use crate::config::Flags;
use crate::mcpkit::{self, CacheHint};
use crate::rpc::Connection;

/// Tells an agent when to use which tool, in the Agent Skills format.
pub const SKILL: &str = include_str!("../../docs/skill/SKILL.md");

const INSTRUCTIONS: &str = "\
For Nim code, prefer these tools to text search: they tell overloads apart and know that `fooBar` \
and `foo_bar` are one name. Each call reads the files as they are on disk, so call right after an \
edit. Give a symbol by `name` alone (`total`, `Cart.lines`, `strutils.split`), or add `path` and \
`line`. Lines count from 1, columns are bytes from 0, and paths may be relative to the workspace. \
A result with `partial` may lack items or hold wrong ones; one with `more` has further pages. \
After editing, run nimCheckFile; before finishing, nimCheckProject.";

/// The lists change only with the program.
const LIST_LIFETIME: Duration = Duration::from_secs(3600);
/// Long enough for a request that a script has piped in, and short enough to leave no orphan.
const LINGER: Duration = Duration::from_secs(4);

/// Serves any number of clients, each with an engine of its own.
pub struct Server {
    kit: mcpkit::Server<Session>,
    root: PathBuf,
    flags: Flags,
}

impl Server {
    /// `root` is the workspace, as a real path.
    pub fn new(root: PathBuf, flags: Flags) -> anyhow::Result<Server> {
        let mut kit = mcpkit::Server::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"))?
            .instructions(INSTRUCTIONS)
            .list_cache(CacheHint::public(LIST_LIFETIME))
            .linger(LINGER)
            .on_first_use(Session::warm_up);
        tools::all().into_iter().try_for_each(|tool| kit.add_tool(tool))?;
        resources::all().into_iter().try_for_each(|resource| kit.add_resource(resource))?;
        Ok(Server { kit, root, flags })
    }

    /// Returns when the client has left, and ends the compilers that were started for it.
    pub fn serve(&self, connection: Connection) {
        let session = Arc::new(Session::new(self.root.clone(), self.flags));
        self.kit.serve(connection, session.clone());
        session.end();
    }
}
