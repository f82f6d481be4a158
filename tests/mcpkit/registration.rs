//! What can be registered, and how it is then found.

use nimlangserver::mcpkit::{Contents, Failure, NoArguments, Output, Resource, Server, Tool};
use serde_json::{Value, json};

use crate::client::{Client, MODERN};

fn empty() -> Server {
    Server::new("test", "1").unwrap()
}

fn with_schema(name: &str, description: &str, schema: Value) -> Tool {
    Tool::raw(name, description, schema, |_, _| Ok(Output::text("")))
}

fn named(name: &str) -> Tool {
    with_schema(name, "For a test.", json!({"type": "object"}))
}

fn template(template: &str, name: &'static str) -> Resource {
    Resource::template(template, name, move |it, _| {
        Ok(Some(Contents::Text(format!("{name} {it:?}"))))
    })
}

#[test]
fn names_follow_the_rules_with_and_without_their_group() {
    let mut server = empty();
    for name in ["", "a b", "é", "a/b", &"x".repeat(129)] {
        assert!(server.add_tool(named(name)).is_err(), "{name}");
        assert!(server.group(name).is_err(), "{name}");
        assert!(server.group("g").unwrap().add_tool(named(name)).is_err(), "{name}");
    }
    let longest = "x".repeat(128);
    assert!(server.group("g").unwrap().add_tool(named(&longest)).is_err());
    for name in [&longest, "b", "B", "a-1_.z"] {
        server.add_tool(named(name)).unwrap();
    }
    server.group("a").unwrap().group("b").unwrap().add_tool(named("c")).unwrap();

    let list = Client::of(server, ()).speaking(MODERN).result("tools/list", json!({}));
    let names: Vec<_> = list["tools"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert_eq!(names, ["B", "a-1_.z", "a.b.c", "b", &longest]);
    assert_eq!(list.get("nextCursor"), None);
    assert_eq!((&list["ttlMs"], &list["cacheScope"]), (&json!(0), &json!("private")));
}

#[test]
fn a_refusal_names_its_cause() {
    let mut server = empty();
    server.add_tool(named("admin.reload")).unwrap();
    server.add_resource(template("a:{x}", "a")).unwrap();
    let refusals = [
        Server::<()>::new("test", " ").map(drop),
        server.group("admin").unwrap().add_tool(named("reload")),
        server.add_tool(with_schema("t", "", json!({"type": "object"}))),
        server.add_tool(with_schema("t", "d", json!(true))),
        server.add_tool(with_schema("t", "d", json!({"type": "object", "required": 1}))),
        server.add_tool(with_schema(
            "t",
            "d",
            json!({"type": "object", "properties": {"a": true}}),
        )),
        server.add_tool(Tool::typed("t", "d", |_: NoArguments, _| Ok(vec![1]))),
        server.add_resource(template("a:{x}", "again")),
        server.add_resource(template("b:{x}", "")),
        server.add_resource(template("{x}", "r")),
        server.add_resource(template("b:a b/{x}", "r")),
        server.add_resource(template("b:{x", "r")),
        server.add_resource(template("b:x}", "r")),
        server.add_resource(template("b:{x}/{x}", "r")),
        server.add_resource(template("b:{?x,y}", "r")),
        server.add_resource(Resource::new("b:{x}", "r", |_| Ok(Contents::Bytes(vec![])))),
    ];
    expect_test::expect![[r#"
        cannot register the server "test": it needs a name and a version
        cannot register the tool "admin.reload": the name is taken
        cannot register the tool "t": it has no description
        cannot register the tool "t": its input schema must have "type": "object"
        cannot register the tool "t": its input schema is invalid: 1 is not of type "array"
        cannot register the tool "t": its input schema must describe `a` with an object, such as {}
        cannot register the tool "t": its output schema must have "type": "object"
        cannot register the resource "a:{x}": the URI is taken
        cannot register the resource "b:{x}": it has no name
        cannot register the resource "{x}": a URI begins with a scheme, such as `file:`
        cannot register the resource "b:a b/{x}": ' ' must be percent-encoded in a URI
        cannot register the resource "b:{x": a `{` is not closed
        cannot register the resource "b:x}": a `}` closes nothing
        cannot register the resource "b:{x}/{x}": `x` occurs twice
        cannot register the resource "b:{?x,y}": `{?x,y}` is neither `{name}` nor `{+name}`
        cannot register the resource "b:{x}": a URI with variables needs `Resource::template`"#]]
    .assert_eq(&refusals.map(|it| it.unwrap_err().to_string()).join("\n"));
}

#[test]
fn a_schema_has_a_known_dialect_and_stands_alone() {
    let register = |key: &str, value: &str| {
        empty().add_tool(with_schema("t", "d", json!({"type": "object", key: value}))).is_ok()
    };
    // These are names, which the validator knows without fetching them.
    for dialect in ["draft-04/schema#", "draft-06/schema#", "draft-07/schema#"] {
        assert!(register("$schema", &format!("http://json-schema.org/{dialect}")), "{dialect}");
    }
    assert!(register("$schema", "https://json-schema.org/draft/2019-09/schema"));
    assert!(!register("$schema", "urn:example:dialect"));
    assert!(!register("$ref", "urn:example:schema"));
}

#[test]
fn a_read_goes_to_the_exact_uri_or_else_the_first_template() {
    let mut server = empty();
    for resource in [
        template("doc://{name}.md", "page"),
        template("doc://{+path}", "file"),
        Resource::new("doc://logo.md", "logo", |_| Ok(Contents::Bytes(vec![0xff, 0]))),
        Resource::new("doc://broken", "broken", |_| Err(Failure::new("no disk").retryable())),
    ] {
        server.add_resource(resource).unwrap();
    }
    let mut client = Client::of(server, ()).speaking(MODERN);
    let mut read = |uri| client.result("resources/read", json!({"uri": uri}))["contents"][0].take();
    assert_eq!(read("doc://logo.md")["blob"], "/wA=");
    assert_eq!(read("doc://a%2Fb.c.md")["text"], r#"page {"name": "a/b.c"}"#);
    assert_eq!(read("doc://a/b.md")["text"], r#"file {"path": "a/b.md"}"#);
    assert_eq!(read("doc://a-md")["text"], r#"file {"path": "a-md"}"#);

    let error = client.error("resources/read", json!({"uri": "doc://broken"}));
    assert_eq!((&error["code"], &error["data"]["retryable"]), (&json!(-32603), &json!(true)));
    let listed = client.result("resources/templates/list", json!({}));
    assert_eq!(listed["resourceTemplates"][0]["name"], "file");
}
