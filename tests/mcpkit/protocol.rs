//! Requests that are wrong, early or unusual.

use nimlangserver::mcpkit::Server;
use serde_json::{Value, json};

use crate::client::{Client, LEGACY, MODERN, fields, text};

#[test]
fn only_ping_may_come_before_a_revision_is_known() {
    let mut client = Client::of_weather();
    assert_eq!(client.result("ping", Value::Null), json!({}));
    client.meta = json!({"progressToken": 1});
    assert_eq!(client.error("tools/list", json!({}))["code"], -32602);
    assert_eq!(client.error("server/discover", json!({}))["code"], -32602);
}

#[test]
fn an_unknown_version_is_met_with_those_that_are_known() {
    for version in ["1999-01-01", MODERN] {
        assert_eq!(Client::of_weather().initialize(version)["protocolVersion"], LEGACY[0]);
    }
    let mut client = Client::of_weather();
    client.meta = json!({"io.modelcontextprotocol/protocolVersion": "2099-01-01"});
    let error = client.error("server/discover", json!({}));
    assert_eq!(error["code"], -32022);
    assert_eq!(error["data"]["requested"], "2099-01-01");
    assert_eq!(error["data"]["supported"][0], MODERN);
    // Known, but without the client's capabilities.
    client.meta = json!({"io.modelcontextprotocol/protocolVersion": MODERN});
    assert_eq!(client.error("server/discover", json!({}))["code"], -32602);
}

#[test]
fn faults_of_the_request_are_protocol_errors() {
    let mut client = Client::of_weather().speaking(MODERN);
    for (method, params, code) in [
        ("ping", json!({}), -32601),
        ("prompts/list", json!({}), -32601),
        ("tools/call", json!({}), -32602),
        ("tools/call", json!({"name": "reload"}), -32602),
        ("tools/call", json!({"name": "forecast", "arguments": []}), -32602),
        ("tools/list", json!({"cursor": ""}), -32602),
        ("tools/list", json!({"cursor": "tools:2"}), -32602),
        ("resources/list", json!({"cursor": "tools:1"}), -32602),
        ("resources/read", json!({}), -32602),
    ] {
        assert_eq!(client.error(method, params.clone())["code"], code, "{method} {params}");
    }
}

#[test]
fn what_is_not_offered_is_not_advertised() {
    let mut client = Client::of(Server::new("empty", "1").unwrap(), ());
    assert_eq!(client.initialize(LEGACY[0])["capabilities"], json!({}));
    for method in ["tools/list", "resources/list"] {
        assert_eq!(client.error(method, json!({}))["code"], -32601);
    }
}

#[test]
fn bad_arguments_are_named_to_the_model() {
    let mut client = Client::of_weather().speaking("2025-06-18");
    let calls = [
        ("forecast", json!({})),
        ("forecast", json!({"city": 1, "days": 8})),
        ("forecast", json!({"city": "Oslo", "day": 2})),
        ("forecast", json!({"city": "Oslo", "days": 2.0})),
        ("admin.radar", json!({"km": "far"})),
    ];
    let results = calls.map(|(tool, arguments)| client.call(tool, arguments));
    assert!(results.iter().all(|result| result["isError"] == true));
    expect_test::expect![[r#"
        invalid_arguments: "city" is a required property
        invalid_arguments: `city`: value is not of type "string"; `days`: value is greater than the maximum of 7
        invalid_arguments: Additional properties are not allowed ('day' was unexpected)
        invalid_arguments: invalid type: floating point `2.0`, expected i32
        invalid_arguments: `km`: value is not of type "integer""#]].assert_eq(&results.each_ref().map(text).join("\n"));
}

#[test]
fn the_session_survives_lines_that_are_no_requests() {
    for (version, shape) in [("2025-06-18", "error id jsonrpc"), (MODERN, "error jsonrpc")] {
        let mut client = Client::of_weather().speaking(version);
        client.send(r#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":3}"#);
        client.send(r#"{"jsonrpc":"2.0","id":9,"result":{}}"#);
        client.cancel(9);
        let batch = r#"[{"id":1,"method":"ping"}]"#;
        for (line, code) in [("{", -32700), ("3", -32600), (batch, -32600)] {
            client.send(line);
            let reply = client.receive();
            assert_eq!((fields(&reply).as_str(), &reply["error"]["code"]), (shape, &json!(code)));
        }
        assert_eq!(text(&client.call("admin.reload", json!({}))), "reloaded");
    }
}

#[test]
fn a_batch_gets_one_array_of_replies() {
    let mut client = Client::of_weather().speaking("2025-03-26");
    let notification = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    client.send(json!([notification]));
    client.send(json!([
        client.request(1, "ping", json!({})),
        client.request(2, "initialize", json!({"protocolVersion": "2025-11-25"})),
        notification,
        7,
        client.request(3, "tools/call", json!({"name": "admin.reload"})),
    ]));
    let replies = client.receive();
    let summary =
        replies.as_array().unwrap().iter().map(|it| json!([it["id"], it["error"]["code"]]));
    assert_eq!(
        summary.collect::<Value>(),
        json!([[1, null], [2, -32600], [null, -32600], [3, null]])
    );
    assert!(client.finish().is_empty());
}

#[test]
fn a_subscription_stays_open_until_either_side_ends_it() {
    const ID: &str = "io.modelcontextprotocol/subscriptionId";
    let mut client = Client::of_weather().speaking(MODERN);
    for id in [1, 2] {
        client.start(
            id,
            "subscriptions/listen",
            json!({"notifications": {"toolsListChanged": true}}),
        );
        let acknowledgement = client.receive();
        assert_eq!(acknowledgement["method"], "notifications/subscriptions/acknowledged");
        assert_eq!(acknowledgement["params"], json!({"_meta": {ID: id}, "notifications": {}}));
    }
    client.cancel(1);
    client.start(3, "subscriptions/listen", json!({}));
    assert_eq!(client.receive()["error"]["code"], -32602);
    let [end, notice] = &client.finish()[..] else { panic!("expected two messages") };
    assert_eq!(notice["method"], "notifications/cancelled");
    assert_eq!(notice["params"], json!({"_meta": {ID: 2}, "requestId": 2}));
    assert_eq!((&end["id"], &end["result"]["_meta"][ID]), (&json!(2), &json!(2)));
}
