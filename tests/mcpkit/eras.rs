//! The weather example, as clients of each revision see it.

use std::net::{Ipv4Addr, TcpStream};
use std::thread;

use nimlangserver::rpc::{Framing, Listener};
use serde_json::{Value, json};

use crate::client::{Client, LEGACY, MODERN, fields, text};
use crate::weather;

const INSTRUCTIONS: &str = "Read weather://cities, then ask for a forecast.";

fn all_tools(client: &mut Client) -> Vec<Value> {
    let first = client.result("tools/list", json!({}));
    let last = client.result("tools/list", json!({"cursor": first["nextCursor"]}));
    assert_eq!(last.get("nextCursor"), None);
    [first, last].iter().flat_map(|page| page["tools"].as_array().unwrap().clone()).collect()
}

#[test]
fn every_feature_works_in_every_revision() {
    for version in LEGACY.into_iter().chain([MODERN]) {
        let mut client = Client::of_weather().speaking(version);
        let names: Vec<_> = all_tools(&mut client).iter().map(|it| it["name"].clone()).collect();
        assert_eq!(names, ["admin.radar", "admin.reload", "forecast"]);

        let forecast = client.call("forecast", json!({"city": "Oslo", "days": 3}));
        assert_eq!(
            (text(&forecast), &forecast["isError"]),
            (r#"{"celsius":[5,6,4]}"#, &json!(false))
        );
        assert_eq!(text(&client.result("tools/call", json!({"name": "admin.reload"}))), "reloaded");

        let busy = client.call("admin.radar", json!({"km": 500}));
        assert_eq!(text(&busy), "busy: the long-range radar is busy (try again)");
        assert_eq!((&busy["isError"], busy.get("structuredContent")), (&json!(true), None));
        assert_eq!(
            busy["_meta"]["mcpkit/error"],
            json!({"code": "busy", "message": "the long-range radar is busy", "retryable": true})
        );

        assert_eq!(
            client.result("resources/list", json!({}))["resources"],
            json!([{"uri": "weather://cities", "name": "cities", "mimeType": "application/json"}])
        );
        assert_eq!(
            client.result("resources/templates/list", json!({}))["resourceTemplates"],
            json!([{"uriTemplate": "weather://now/{city}", "name": "now"}])
        );
        let uri = "weather://now/S%C3%A3o%20Paulo";
        let read = client.result("resources/read", json!({"uri": uri}));
        assert_eq!(read["contents"], json!([{"uri": uri, "text": "26 °C"}]));
        for uri in ["weather://now/Atlantis", "weather://now/Oslo/north"] {
            let miss = client.error("resources/read", json!({"uri": uri}));
            assert_eq!(miss["code"], if version == MODERN { -32602 } else { -32002 });
            assert_eq!(miss["data"], json!({"uri": uri}));
        }
        assert!(client.finish().is_empty());
    }
}

#[test]
fn each_revision_gets_only_its_own_fields() {
    let describe = |version| {
        let mut client = Client::of_weather().speaking(version);
        let page = client.result("tools/list", json!({}));
        let tool = all_tools(&mut client).pop().unwrap();
        let read = client.result("resources/read", json!({"uri": "weather://cities"}));
        client.meta["progressToken"] = json!("t");
        client.start(1, "tools/call", json!({"name": "forecast", "arguments": {"city": "Oslo"}}));
        let (progress, call) = (client.receive(), client.receive());
        format!(
            "{version}\n  page: {}\n  tool: {}\n  annotations: {}\n  read: {}\n  progress: {}\n  call: {}\n",
            fields(&page),
            fields(&tool),
            tool["annotations"],
            fields(&read),
            fields(&progress["params"]),
            fields(&call["result"]),
        )
    };
    expect_test::expect![[r#"
        2026-07-28
          page: _meta cacheScope nextCursor resultType tools ttlMs
          tool: annotations description inputSchema name outputSchema title
          annotations: {"readOnlyHint":true}
          read: _meta cacheScope contents resultType ttlMs
          progress: message progress progressToken total
          call: _meta content isError resultType structuredContent
        2025-11-25
          page: nextCursor tools
          tool: annotations description inputSchema name outputSchema title
          annotations: {"readOnlyHint":true}
          read: contents
          progress: message progress progressToken total
          call: content isError structuredContent
        2025-06-18
          page: nextCursor tools
          tool: annotations description inputSchema name outputSchema title
          annotations: {"readOnlyHint":true}
          read: contents
          progress: message progress progressToken total
          call: content isError structuredContent
        2025-03-26
          page: nextCursor tools
          tool: annotations description inputSchema name
          annotations: {"readOnlyHint":true,"title":"Forecast"}
          read: contents
          progress: message progress progressToken total
          call: content isError
        2024-11-05
          page: nextCursor tools
          tool: description inputSchema name
          annotations: null
          read: contents
          progress: progress progressToken total
          call: content isError
    "#]]
    .assert_eq(&[MODERN].into_iter().chain(LEGACY).map(describe).collect::<String>());
}

#[test]
fn discovery_needs_no_handshake_and_leaves_one_possible() {
    let mut client = Client::of_weather().speaking(MODERN);
    let info = json!({"name": "weather", "version": "1.0.0"});
    let capabilities = json!({"tools": {}, "resources": {}});
    assert_eq!(
        client.result("server/discover", json!({})),
        json!({
            "resultType": "complete",
            "_meta": {"io.modelcontextprotocol/serverInfo": info},
            "supportedVersions": ([&[MODERN][..], &LEGACY].concat()),
            "capabilities": capabilities,
            "instructions": INSTRUCTIONS,
            "ttlMs": 3_600_000,
            "cacheScope": "public",
        })
    );
    let modern = client.meta.take();
    assert_eq!(
        client.initialize("2025-06-18"),
        json!({
            "protocolVersion": "2025-06-18",
            "serverInfo": info,
            "capabilities": capabilities,
            "instructions": INSTRUCTIONS,
        })
    );
    let uri = json!({"uri": "weather://now/Oslo"});
    assert_eq!(fields(&client.result("resources/read", uri.clone())), "contents");
    client.meta = modern;
    let read = client.result("resources/read", uri);
    assert_eq!((&read["ttlMs"], &read["cacheScope"]), (&json!(60_000), &json!("private")));
}

#[test]
fn a_typed_tool_has_plain_closed_schemas() {
    let tool = all_tools(&mut Client::of_weather().speaking(MODERN)).pop().unwrap();
    assert_eq!(
        tool["inputSchema"],
        json!({
            "type": "object",
            "properties": {
                "city": {"type": "string", "description": "For example, Oslo."},
                "days": {"type": ["integer", "null"], "minimum": 1, "maximum": 7},
            },
            "required": ["city"],
            "additionalProperties": false,
        })
    );
    assert_eq!(
        tool["outputSchema"],
        json!({
            "type": "object",
            "properties": {"celsius": {"type": "array", "items": {"type": "integer"}}},
            "required": ["celsius"],
        })
    );
}

#[test]
fn one_socket_serves_every_revision_at_once() {
    let listener = Listener::bind(0, Framing::Lines, |_| true).unwrap();
    let port = listener.port();
    thread::spawn(|| weather::server().unwrap().serve_socket(listener, Default::default));
    let clients = [MODERN, "2025-11-25", "2024-11-05"].map(|version| {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
        Client::new(stream.try_clone().unwrap(), stream).speaking(version)
    });
    assert_eq!(
        clients.map(|mut client| fields(&client.call("admin.radar", json!({"km": 1})))),
        [
            "_meta content isError resultType structuredContent",
            "content isError structuredContent",
            "content isError",
        ]
    );
}
