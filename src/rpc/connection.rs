//! One peer: a thread that reads its messages and a thread that writes ours.
//!
//! The owner only ever touches channels, so a peer that stops reading or writing cannot block it.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use crossbeam::channel::{self, Receiver};
use parking_lot::Mutex;
use serde::Serialize;

use super::{Error, FrameReader, Framing, MAX_MESSAGE, Message, Outgoing, RequestId};

const BUFFER_SIZE: usize = 64 << 10;
/// Past this many messages the reader pauses, so a flood waits in the peer's memory.
const READ_AHEAD: usize = 256;
/// A peer that leaves this many bytes unread is taken for dead.
const MAX_BACKLOG: usize = 2 * MAX_MESSAGE;

/// Both directions of a conversation. Dropping it hangs up once what was sent has been written.
pub struct Connection {
    /// Disconnects when the peer's input ends, or when the peer no longer takes our output.
    pub receiver: Receiver<Message>,
    pub sender: Sender,
    /// Gets a message if the writer ends with everything written.
    flushed: Receiver<()>,
}

/// Sends from any thread, in order, without blocking. What is sent after a hang-up is dropped.
#[derive(Clone)]
pub struct Sender {
    queue: channel::Sender<Command>,
    link: Arc<Link>,
}

enum Command {
    Write(Outgoing),
    Close,
}

/// What the reader, the writer and the senders share.
struct Link {
    /// Taken to disconnect the receiver, since a read from standard input cannot be interrupted.
    inbox: Mutex<Option<channel::Sender<Message>>>,
    socket: Option<TcpStream>,
    /// Bytes sent and not yet written.
    backlog: AtomicUsize,
}

impl Connection {
    /// Talks over standard input and output. Nothing else may print to standard output.
    pub fn stdio(framing: Framing) -> io::Result<Connection> {
        Connection::new(framing, io::stdin(), io::stdout())
    }

    pub fn socket(framing: Framing, stream: TcpStream) -> io::Result<Connection> {
        Connection::resume_socket(framing, stream, Vec::new())
    }

    /// Two ends of one conversation within this process.
    pub fn pair(framing: Framing) -> io::Result<(Connection, Connection)> {
        let (left_input, right_output) = io::pipe()?;
        let (right_input, left_output) = io::pipe()?;
        let left = Connection::new(framing, left_input, left_output)?;
        Ok((left, Connection::new(framing, right_input, right_output)?))
    }

    /// Talks over any two streams, such as a child's pipes.
    pub fn new(
        framing: Framing,
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> io::Result<Connection> {
        Connection::start(framing, input, output, None)
    }

    /// Waits up to `limit` for what was sent to be written, then hangs up. Returns whether all of
    /// it was written. It waits neither for input nor for clones of the sender.
    pub fn close(self, limit: Duration) -> bool {
        self.sender.close();
        let flushed = self.flushed.recv_timeout(limit).is_ok();
        self.sender.link.hang_up();
        flushed
    }

    pub(super) fn resume_socket(
        framing: Framing,
        stream: TcpStream,
        already_read: Vec<u8>,
    ) -> io::Result<Connection> {
        // Otherwise a reply that follows a notification waits 40 ms for the peer's acknowledgement.
        stream.set_nodelay(true)?;
        let input = io::Cursor::new(already_read).chain(stream.try_clone()?);
        Connection::start(framing, input, stream.try_clone()?, Some(stream))
    }

    fn start(
        framing: Framing,
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
        socket: Option<TcpStream>,
    ) -> io::Result<Connection> {
        let (inbox, receiver) = channel::bounded(READ_AHEAD);
        let (queue, commands) = channel::unbounded();
        let (report_flushed, flushed) = channel::bounded(1);
        let link = Arc::new(Link { inbox: Mutex::new(Some(inbox)), socket, backlog: 0.into() });
        let sender = Sender { queue, link: link.clone() };
        let connection = Connection { receiver, sender, flushed };

        let writer = link.clone();
        thread::Builder::new().name("rpc writer".into()).spawn(move || {
            match writer.write_all(framing, output, &commands) {
                Ok(()) => _ = report_flushed.send(()),
                Err(error) => log::info!("cannot write to the peer: {error}"),
            }
            writer.hang_up();
        })?;
        thread::Builder::new().name("rpc reader".into()).spawn(move || {
            link.read_all(framing, input);
            // Only this direction ends: a script may close its output and then await the replies.
            link.inbox.lock().take();
        })?;
        Ok(connection)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.sender.close();
    }
}

impl Sender {
    pub fn send(&self, message: Outgoing) {
        if self.link.backlog.fetch_add(message.json().len(), Ordering::Relaxed) > MAX_BACKLOG {
            if self.link.hang_up() {
                log::error!("hanging up: the peer has left {} MiB unread", MAX_BACKLOG >> 20);
            }
            return;
        }
        _ = self.queue.send(Command::Write(message));
    }

    pub fn respond(&self, id: &RequestId, outcome: Result<impl Serialize, Error>) {
        self.send(Outgoing::response(id, outcome));
    }

    pub fn notify(&self, method: &str, params: &(impl Serialize + ?Sized)) {
        self.send_call(method, Outgoing::notification(method, params));
    }

    pub fn request(&self, id: &RequestId, method: &str, params: &(impl Serialize + ?Sized)) {
        self.send_call(method, Outgoing::request(id, method, params));
    }

    fn send_call(&self, method: &str, message: serde_json::Result<Outgoing>) {
        match message {
            Ok(message) => self.send(message),
            Err(error) => log::error!("cannot serialise the params of {method}: {error}"),
        }
    }

    fn close(&self) {
        _ = self.queue.send(Command::Close);
    }
}

impl Link {
    fn read_all(&self, framing: Framing, input: impl Read) {
        for frame in FrameReader::new(framing, BufReader::with_capacity(BUFFER_SIZE, input)) {
            let message = frame.map_or_else(Message::from, |body| {
                log::trace!("<- {}", String::from_utf8_lossy(&body).trim_end());
                Message::parse(body)
            });
            let inbox = self.inbox.lock().clone();
            if inbox.is_none_or(|inbox| inbox.send(message).is_err()) {
                return;
            }
        }
    }

    fn write_all(
        &self,
        framing: Framing,
        output: impl Write,
        commands: &Receiver<Command>,
    ) -> io::Result<()> {
        let mut output = BufWriter::with_capacity(BUFFER_SIZE, output);
        while let Ok(Command::Write(message)) = commands.recv() {
            log::trace!("-> {}", message.json());
            framing.write(&mut output, message.json())?;
            self.backlog.fetch_sub(message.json().len(), Ordering::Relaxed);
            if commands.is_empty() {
                output.flush()?;
            }
        }
        output.flush()
    }

    /// Returns whether the receiver was still connected.
    fn hang_up(&self) -> bool {
        if let Some(socket) = &self.socket {
            _ = socket.shutdown(Shutdown::Both);
        }
        self.inbox.lock().take().is_some()
    }
}

#[cfg(test)]
mod tests {
    use crossbeam::channel::RecvTimeoutError;

    use super::*;

    const PATIENCE: Duration = Duration::from_secs(60);

    #[track_caller]
    fn assert_disconnects(connection: &Connection) {
        let outcome = connection.receiver.recv_timeout(PATIENCE);
        assert_eq!(outcome.unwrap_err(), RecvTimeoutError::Disconnected);
    }

    #[test]
    fn dropping_one_end_delivers_everything_in_order_and_hangs_up() {
        let (left, right) = Connection::pair(Framing::Headers).unwrap();
        let _held_by_a_worker = left.sender.clone();
        (0..2000).for_each(|n| left.sender.notify("count", &[n]));
        drop(left);
        for n in 0..2000 {
            let Ok(Message::Notification(it)) = right.receiver.recv() else { panic!("lost {n}") };
            assert_eq!(it.params.parse(), Ok([n]));
        }
        assert_disconnects(&right);
    }

    #[test]
    fn replies_can_follow_the_end_of_input() {
        let (replies, output) = io::pipe().unwrap();
        let input = &b"nonsense\n{\"id\":1,\"method\":\"m\"}"[..];
        let connection = Connection::new(Framing::Lines, input, output).unwrap();
        let messages: Vec<_> = connection.receiver.iter().collect();
        let [Message::Invalid(_), Message::Request(request)] = &messages[..] else {
            panic!("{messages:?}")
        };
        connection.sender.respond(&request.id, Ok(2));
        assert!(connection.close(PATIENCE));
        assert_eq!(
            io::read_to_string(replies).unwrap(),
            "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":2}\n"
        );
    }

    #[test]
    fn a_peer_that_stops_reading_blocks_nothing_and_is_given_up() {
        let (input, _silent) = io::pipe().unwrap();
        let (_unread, output) = io::pipe().unwrap();
        let connection = Connection::new(Framing::Headers, input, output).unwrap();
        let message = Outgoing::result(&1.into(), &"x".repeat(4 << 20));
        for _ in 0..MAX_BACKLOG / message.json().len() + 2 {
            connection.sender.send(message.clone());
        }
        assert_disconnects(&connection);
        assert!(!connection.close(Duration::from_millis(10)));
    }

    #[test]
    fn a_failed_write_ends_the_input_too() {
        let (input, _silent) = io::pipe().unwrap();
        let full = io::Cursor::new([0; 0]);
        let connection = Connection::new(Framing::Lines, input, full).unwrap();
        connection.sender.notify("m", &());
        assert_disconnects(&connection);
    }
}
