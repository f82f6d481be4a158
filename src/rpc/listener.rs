//! Accepts clients on the loopback interface.
//!
//! A caller counts as a client only once it has been admitted and its first bytes are the
//! protocol's. So a port scan, a silent caller or a web page's HTTP request is never answered and
//! never takes a client's place.

use std::io::{self, ErrorKind, Read};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use crossbeam::channel::{self, Receiver, Sender};

use super::{Connection, Framing, MAX_HEADER_LINE};

/// How long a server that was started for one client waits for it.
pub const FIRST_CLIENT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a caller may stay silent before its first message.
const GREETING_TIMEOUT: Duration = Duration::from_secs(30);
/// As much as a main thread has, so that a session can do the same over either transport.
const SESSION_STACK_SIZE: usize = 8 << 20;

/// A port on `localhost`, held until this is dropped.
pub struct Listener {
    port: u16,
    addresses: Vec<SocketAddr>,
    door: Arc<Door>,
    clients: Receiver<Connection>,
}

/// What the accepting threads share with the listener.
struct Door {
    framing: Framing,
    admit: Box<dyn Fn(&TcpStream) -> bool + Send + Sync>,
    clients: Sender<Connection>,
    /// The only client has come.
    full: AtomicBool,
    closed: AtomicBool,
}

impl Listener {
    /// Listens on `port`, or on any free one for 0. `admit` sees each caller before a byte is read.
    pub fn bind(
        port: u16,
        framing: Framing,
        admit: impl Fn(&TcpStream) -> bool + Send + Sync + 'static,
    ) -> io::Result<Listener> {
        let sockets = bind_localhost(port).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot listen on localhost:{port}: {error}"))
        })?;
        let addresses: Vec<_> =
            sockets.iter().map(TcpListener::local_addr).collect::<io::Result<_>>()?;
        let (arrivals, clients) = channel::bounded(0);
        let door = Arc::new(Door {
            framing,
            admit: Box::new(admit),
            clients: arrivals,
            full: false.into(),
            closed: false.into(),
        });
        let port = addresses.first().map_or(port, SocketAddr::port);
        let listener = Listener { port, addresses, door, clients };
        for socket in sockets {
            let door = listener.door.clone();
            thread::Builder::new().name("rpc listener".into()).spawn(move || door.keep(&socket))?;
        }
        Ok(listener)
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Waits up to `limit` for the first client, and from then on hangs up on all others.
    pub fn accept_one(&mut self, limit: Duration) -> io::Result<Connection> {
        let client = self.clients.recv_timeout(limit).map_err(|_| {
            let message = format!("no client came to localhost:{} within {limit:?}", self.port);
            io::Error::new(ErrorKind::TimedOut, message)
        })?;
        self.door.full.store(true, Ordering::SeqCst);
        // Turns away those who were already waiting.
        self.clients = channel::never();
        Ok(client)
    }

    /// Runs `session` for each client, on a thread of its own, for as long as the process lives.
    /// A panic ends only that session.
    pub fn serve(self, session: impl Fn(Connection) + Sync) {
        thread::scope(|scope| {
            for client in &self.clients {
                let thread = thread::Builder::new().stack_size(SESSION_STACK_SIZE);
                let started = thread.name("session".into()).spawn_scoped(scope, || session(client));
                if let Err(error) = started {
                    log::error!("cannot start a session: {error}");
                }
            }
        });
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.door.closed.store(true, Ordering::SeqCst);
        // A call is the one portable way to wake a thread that is blocked in `accept`.
        for address in &self.addresses {
            _ = TcpStream::connect_timeout(address, Duration::from_secs(1));
        }
    }
}

/// Clients resolve `localhost` to either address, so both must be ours where both exist.
fn bind_localhost(port: u16) -> io::Result<Vec<TcpListener>> {
    let mut retries = if port == 0 { 20 } else { 0 };
    loop {
        let v4 = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        match TcpListener::bind((Ipv6Addr::LOCALHOST, v4.local_addr()?.port())) {
            Ok(v6) => return Ok(vec![v4, v6]),
            Err(error) if error.kind() != ErrorKind::AddrInUse => return Ok(vec![v4]),
            Err(error) if retries == 0 => return Err(error),
            Err(_) => retries -= 1,
        }
    }
}

impl Door {
    fn keep(self: Arc<Door>, socket: &TcpListener) {
        for caller in socket.incoming() {
            if self.closed.load(Ordering::SeqCst) {
                return;
            }
            if self.full.load(Ordering::SeqCst) {
                log::warn!("hung up on a caller: this server already has its client");
                continue;
            }
            let door = self.clone();
            let greeting = caller.and_then(|caller| {
                thread::Builder::new().name("rpc greeter".into()).spawn(move || {
                    match door.greet(caller) {
                        Ok(client) => _ = door.clients.send(client),
                        Err(error) => log::warn!("hung up on a caller: {error}"),
                    }
                })
            });
            if let Err(error) = greeting {
                log::warn!("cannot accept a caller: {error}");
                // With no descriptors left, the next attempt would fail at once too.
                thread::sleep(Duration::from_millis(100));
            }
        }
    }

    fn greet(&self, mut caller: TcpStream) -> io::Result<Connection> {
        if !(self.admit)(&caller) {
            return Err(io::Error::other("it was not admitted"));
        }
        caller.set_read_timeout(Some(GREETING_TIMEOUT))?;
        let mut start = Vec::new();
        let speaks_protocol = loop {
            let mut byte = [0];
            caller.read_exact(&mut byte).map_err(|_| io::Error::other("it sent no message"))?;
            start.extend(byte);
            match self.framing.recognises(&start) {
                None if start.len() < MAX_HEADER_LINE => {}
                verdict => break verdict == Some(true),
            }
        };
        if !speaks_protocol {
            return Err(io::Error::other("it speaks another protocol"));
        }
        caller.set_read_timeout(None)?;
        Connection::resume_socket(self.framing, caller, start)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::rpc::Message;

    const PATIENCE: Duration = Duration::from_secs(60);
    const HELLO: &str = "Content-Length: 14\r\n\r\n{\"method\":\"m\"}";

    fn listen() -> Listener {
        Listener::bind(0, Framing::Headers, |_| true).unwrap()
    }

    fn call(address: SocketAddr, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        // The listener may have hung up already.
        _ = stream.write_all(text.as_bytes());
        stream
    }

    #[track_caller]
    fn assert_hung_up(mut stream: TcpStream) {
        let read = stream.read(&mut [0]).map_err(|error| error.kind());
        let reset = matches!(read, Err(ErrorKind::ConnectionReset | ErrorKind::ConnectionAborted));
        assert!(reset || read == Ok(0), "{read:?}");
    }

    #[test]
    fn only_the_first_caller_that_speaks_the_protocol_is_served() {
        let mut listener = listen();
        let address = listener.addresses[0];
        let mut slow = call(address, "Content-");
        assert_hung_up(call(address, &format!("POST / HTTP/1.1\r\n{HELLO}")));
        let client = call(address, HELLO);
        let connection = listener.accept_one(PATIENCE).unwrap();
        std::assert_matches!(connection.receiver.recv(), Ok(Message::Notification(_)));

        assert_hung_up(call(address, HELLO));
        _ = slow.write_all(b"Length: 2\r\n");
        assert_hung_up(slow);
        drop(client);
        assert!(connection.receiver.recv().is_err());
    }

    #[test]
    fn a_caller_that_is_not_admitted_is_no_client() {
        let mut listener = Listener::bind(0, Framing::Headers, |_| false).unwrap();
        assert_hung_up(call(listener.addresses[0], HELLO));
        let error = listener.accept_one(Duration::from_millis(10)).err().unwrap();
        assert_eq!(error.kind(), ErrorKind::TimedOut);
    }

    #[test]
    fn a_port_in_use_is_named() {
        let taken = listen();
        let error = Listener::bind(taken.port(), Framing::Lines, |_| true).err().unwrap();
        assert!(error.to_string().contains(&format!("localhost:{}", taken.port())), "{error}");
    }

    #[test]
    fn clients_on_either_address_are_served_side_by_side() {
        let listener = listen();
        let addresses = listener.addresses.repeat(2);
        thread::spawn(|| {
            listener.serve(|client| {
                while let Ok(Message::Request(request)) = client.receiver.recv() {
                    client.sender.respond(&request.id, Ok(&request.method));
                }
            });
        });
        let connect = |&address| Connection::socket(Framing::Headers, call(address, "")).unwrap();
        let clients: Vec<_> = addresses.iter().map(connect).collect();
        for (n, client) in clients.iter().enumerate() {
            client.sender.request(&1.into(), &n.to_string(), &());
            let Ok(Message::Response(reply)) = client.receiver.recv() else { panic!("no reply") };
            assert_eq!(reply.result.unwrap().parse(), Ok(n.to_string()));
        }
    }
}
