//! Attaches a protocol to a transport.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;

use super::arguments::{Common, Server};
use super::{Outcome, exit};
use crate::lsp::{self, Ending};
use crate::rpc::{Connection, FIRST_CLIENT_TIMEOUT, Framing, Listener};
use crate::{mcp, process};

pub fn run(server: &Server, common: &Common) -> anyhow::Result<Outcome> {
    if let Some(pid) = server.client_process_id {
        process::when_gone(pid, || exit(0))?;
    }
    if !server.mcp {
        return attach(server, Framing::Headers, |connection| {
            match lsp::serve(connection, common.flags()) {
                Ending::Orderly => Outcome::Success,
                Ending::Abrupt => Outcome::Negative,
            }
        });
    }
    let root = common.root.as_deref().unwrap_or(Path::new("."));
    anyhow::ensure!(root.is_dir(), "{} is not a directory", root.display());
    let agents = mcp::Server::new(dunce::canonicalize(root)?, common.flags())?;
    attach(server, Framing::Lines, |connection| {
        agents.serve(connection);
        Outcome::Success
    })
}

fn attach(
    server: &Server,
    framing: Framing,
    session: impl Fn(Connection) -> Outcome + Sync,
) -> anyhow::Result<Outcome> {
    if !server.socket {
        return Ok(session(Connection::new(framing, io::stdin(), process::unbuffered_stdout()?)?));
    }
    let mut listener = Listener::bind(server.port, framing, process::is_same_user)
        .with_context(|| format!("cannot listen on port {}", server.port))?;
    // In one write: the VS Code plug-in expects a chunk that holds nothing else.
    io::stdout().write_all(format!("port={}\n", listener.port()).as_bytes())?;
    if server.serve {
        listener.serve(|connection| {
            let outcome = session(connection);
            log::info!("a session ended: {outcome:?}");
        });
        return Ok(Outcome::Success);
    }
    Ok(session(listener.accept_one(FIRST_CLIENT_TIMEOUT)?))
}
