//! Handlers that are slow, cancelled or broken.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Context as _;
use crossbeam::channel::{self, Receiver, Sender};
use nimlangserver::mcpkit::{Context, Failure, Output, Server, Tool};
use serde_json::{Value, json};

use crate::client::{Client, MODERN, PATIENCE, text};

fn tool<S>(
    name: &str,
    handler: impl Fn(&Context<S>) -> Result<Output, Failure> + Send + Sync + 'static,
) -> Tool<S> {
    Tool::raw(name, "For a test.", json!({"type": "object"}), move |_, context| handler(context))
}

fn server(tools: impl IntoIterator<Item = Tool>) -> Server {
    let mut server = Server::new("test", "1").unwrap();
    server.add_tool(tool("quick", |_| Ok(Output::text("done")))).unwrap();
    tools.into_iter().for_each(|tool| server.add_tool(tool).unwrap());
    server
}

/// Controls the tool `slow`, which runs until it is released, even if it is cancelled.
struct Slow {
    events: Receiver<&'static str>,
    release: Sender<()>,
}

impl Slow {
    fn server() -> (Server, Slow) {
        let (report, events) = channel::unbounded();
        let (release, released) = channel::unbounded();
        let slow = tool("slow", move |context| {
            let on_cancel = report.clone();
            context.on_cancel(move || _ = on_cancel.send("interrupted"));
            _ = report.send("started");
            _ = released.recv();
            context.progress(1.0, None, "");
            _ = report.send(if context.is_cancelled() { "saw the cancellation" } else { "ended" });
            Ok(Output::text("at last"))
        });
        (server([slow]), Slow { events, release })
    }

    fn start(&self, client: &mut Client, id: u32) {
        client.start(id, "tools/call", json!({"name": "slow"}));
        self.expect("started");
    }

    #[track_caller]
    fn expect(&self, event: &str) {
        assert_eq!(self.events.recv_timeout(PATIENCE), Ok(event));
    }
}

#[test]
fn slow_calls_block_nobody_and_keep_their_ids() {
    let (server, slow) = Slow::server();
    let mut client = Client::of(server, ()).speaking(MODERN);
    (1..=20).for_each(|id| slow.start(&mut client, id));
    assert_eq!(text(&client.call("quick", json!({}))), "done");
    client.start(1, "tools/list", json!({}));
    assert_eq!(client.receive()["error"]["code"], -32600);
    drop(slow);
    (1..=20).for_each(|_| assert_eq!(text(&client.receive()["result"]), "at last"));
}

#[test]
fn a_flood_is_answered_exactly_once_even_after_the_input_ends() {
    let (server, slow) = Slow::server();
    let mut client = Client::of(server.linger(PATIENCE), ()).speaking(MODERN);
    (1..=500).for_each(|id| client.start(id, "tools/call", json!({"name": "slow"})));
    client.result("tools/list", json!({}));
    drop(slow);
    let replies = client.finish();
    assert!(replies.iter().all(|reply| text(&reply["result"]) == "at last"));
    let mut ids: Vec<_> = replies.iter().map(|reply| reply["id"].as_u64().unwrap()).collect();
    ids.sort();
    assert_eq!(ids, Vec::from_iter(1..=500));
}

#[test]
fn nothing_follows_a_cancellation() {
    let (server, slow) = Slow::server();
    let mut client = Client::of(server, ()).speaking(MODERN);
    client.meta["progressToken"] = json!(1);
    slow.start(&mut client, 0);
    client.cancel(0);
    slow.expect("interrupted");
    slow.release.send(()).unwrap();
    slow.expect("saw the cancellation");
    // This has the same id.
    assert_eq!(text(&client.call("quick", json!({}))), "done");
    assert!(client.finish().is_empty());
}

#[test]
fn a_batch_does_not_wait_for_a_cancelled_call() {
    let (server, slow) = Slow::server();
    let mut client = Client::of(server, ()).speaking("2025-03-26");
    let call = client.request(1, "tools/call", json!({"name": "slow"}));
    client.send(json!([call, client.request(2, "ping", json!({}))]));
    slow.expect("started");
    client.cancel(1);
    assert_eq!(client.receive(), json!([{"jsonrpc": "2.0", "id": 2, "result": {}}]));
}

#[test]
fn a_stuck_handler_does_not_keep_the_session_alive() {
    let (server, slow) = Slow::server();
    let mut client = Client::of(server.linger(Duration::ZERO), ()).speaking(MODERN);
    slow.start(&mut client, 1);
    assert_eq!(client.finish()[0]["error"]["message"], "the server is shutting down");
    slow.expect("interrupted");
}

#[test]
fn the_owner_can_end_a_session() {
    let (server, slow) = Slow::server();
    let (stop, stopped) = channel::bounded(1);
    let mut client =
        Client::served_by(move |it| server.serve_until(it, (), &stopped)).speaking(MODERN);
    slow.start(&mut client, 1);
    stop.send(()).unwrap();
    assert_eq!(client.receive()["error"]["message"], "the server is shutting down");
}

#[test]
fn a_broken_handler_fails_only_its_call() {
    let promise = json!({"type": "object", "required": ["n"]});
    let tools = [
        tool("panics", |_| panic!("out of {}", String::from("cheese"))),
        tool("lies", |_| Output::structured(&json!({}))).output_schema(promise.clone()),
        tool("rambles", |_| Output::json(&json!({"n": 1}))).output_schema(promise),
        tool("fails", |_| Ok(Output::text("x".parse::<u8>().context("no size")?.to_string()))),
    ];
    let mut client = Client::of(server(tools), ()).speaking(MODERN);
    for (name, cause) in [("panics", "out of cheese"), ("lies", r#""n""#), ("rambles", "object")] {
        let error = client.error("tools/call", json!({"name": name}));
        assert_eq!(error["code"], -32603);
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    }
    let failure = client.call("fails", json!({}));
    assert_eq!(text(&failure), "tool_error: no size: invalid digit found in string");
    assert_eq!(failure["_meta"]["mcpkit/error"]["retryable"], false);
}

#[test]
fn only_the_stateless_revision_has_structured_arrays() {
    for (version, expected) in [(MODERN, json!([1])), ("2025-11-25", Value::Null)] {
        let server = server([tool("list", |_| Output::structured(&[1]))]);
        let result = Client::of(server, ()).speaking(version).call("list", json!({}));
        assert_eq!((text(&result), &result["structuredContent"]), ("[1]", &expected));
    }
}

#[test]
fn progress_is_sent_only_on_request_and_only_when_it_rises() {
    let erratic = tool("erratic", |context| {
        for done in [0.0, 0.5, 0.5, 0.25, f64::NAN, 9.0, 10.0] {
            context.progress(done, Some(2.0), "");
        }
        Ok(Output::text("done"))
    });
    let mut client = Client::of(server([erratic]), ()).speaking(MODERN);
    client.call("erratic", json!({}));
    client.meta["progressToken"] = json!(0);
    client.start(1, "tools/call", json!({"name": "erratic"}));
    for done in [0.0, 0.5, 2.0] {
        assert_eq!(
            client.receive()["params"],
            json!({"progressToken": 0, "progress": done, "total": 2.0})
        );
    }
    assert_eq!(client.receive()["id"], 1);
}

#[test]
fn a_burst_of_progress_is_thinned_but_keeps_its_end() {
    const STEPS: u32 = 100_000;
    let busy = tool("busy", |context| {
        (1..=STEPS).for_each(|step| context.progress(step.into(), Some(STEPS.into()), ""));
        Ok(Output::text("done"))
    });
    let mut client = Client::of(server([busy]), ()).speaking(MODERN);
    client.meta["progressToken"] = json!(0);
    client.start(1, "tools/call", json!({"name": "busy"}));
    let messages = std::iter::repeat_with(|| client.receive());
    let reports: Vec<_> = messages.take_while(|it| it.get("id").is_none()).collect();
    assert!(reports.len() < STEPS as usize / 10, "{}", reports.len());
    assert_eq!(reports.last().unwrap()["params"]["progress"], f64::from(STEPS));
}

#[test]
fn first_use_prepares_once_before_any_handler_and_not_for_discovery() {
    let (report, began) = channel::unbounded();
    let (release, released) = channel::bounded::<()>(0);
    let connect = || {
        let (report, released) = (report.clone(), released.clone());
        let mut server =
            Server::new("test", "1").unwrap().on_first_use(move |runs: &AtomicUsize| {
                report.send(()).unwrap();
                _ = released.recv();
                runs.fetch_add(1, Ordering::SeqCst);
            });
        let runs = |it: &Context<AtomicUsize>| Output::json(&it.state().load(Ordering::SeqCst));
        server.add_tool(tool("runs", runs)).unwrap();
        Client::of(server, AtomicUsize::new(0))
    };
    let mut probe = connect().speaking(MODERN);
    probe.result("server/discover", json!({}));
    probe.finish();

    let mut client = connect().speaking("2025-11-25");
    began.recv_timeout(PATIENCE).unwrap();
    client.start(1, "tools/call", json!({"name": "runs"}));
    client.result("tools/list", json!({}));
    drop(release);
    assert_eq!(text(&client.receive()["result"]), "1");
    client.finish();
    // Ends once both servers and their workers are gone.
    drop(report);
    assert_eq!(began.iter().count(), 0);
}
