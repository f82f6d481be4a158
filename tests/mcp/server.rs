//! The process: what it offers, when it starts compilers, its transports and its end.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::Stdio;

use expect_test::expect;
use serde_json::{Value, json};

use crate::agent::{Agent, Server};
use crate::client::{Client, LEGACY, fields, text};
use crate::support::{Project, descendants, eventually, is_alive};

fn tools(agent: &mut Agent) -> Vec<Value> {
    let list = agent.client.result("tools/list", json!({}));
    assert_eq!(list.get("nextCursor"), None);
    list["tools"].as_array().unwrap().clone()
}

#[test]
fn every_tool_is_on_one_page_with_schemas_and_annotations() {
    let mut table = String::new();
    for tool in tools(&mut Agent::new("")) {
        let (name, input) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        assert!(tool["description"].as_str().unwrap().len() <= 240, "{name} is wordy");
        assert_eq!(tool["outputSchema"]["type"], "object");
        assert_eq!(input["additionalProperties"], false);
        // Some clients skip a tool whose schema is not flat.
        assert!(
            ["$ref", "anyOf", "oneOf", "allOf"].iter().all(|it| !tool.to_string().contains(it))
        );
        let hints = tool["annotations"].as_object().unwrap().iter();
        let hints: Vec<_> = hints.filter(|it| it.1 == true).map(|it| it.0.as_str()).collect();
        table += &format!("{name}({}) {}\n", fields(&input["properties"]), hints.join(" "));
    }
    expect![[r#"
        nimCallers(column limit line name offset outgoing path) idempotentHint readOnlyHint
        nimCheckFile(limit offset path) idempotentHint readOnlyHint
        nimCheckProject(limit offset) idempotentHint readOnlyHint
        nimDefinition(column limit line name offset path) idempotentHint readOnlyHint
        nimExpandMacro(column level limit line name offset path) idempotentHint readOnlyHint
        nimFindReferences(column limit line name offset path) idempotentHint readOnlyHint
        nimFindSymbols(limit offset query) idempotentHint readOnlyHint
        nimFindTypeDefinition(column line name path) idempotentHint readOnlyHint
        nimListSymbols(limit offset path) idempotentHint readOnlyHint
        nimModuleApi(filter limit module offset) idempotentHint readOnlyHint
        nimRename(column limit line name newName offset path) idempotentHint readOnlyHint
        nimRunTests(filter path timeout) destructiveHint openWorldHint
        nimWorkspace(limit offset) idempotentHint readOnlyHint
    "#]]
    .assert_eq(&table);
}

#[test]
fn the_skill_and_the_manual_cover_every_tool() {
    let mut agent = Agent::new("");
    let printed = agent.project.command().arg("skill").output().unwrap();
    let skill = String::from_utf8(printed.stdout).unwrap();
    assert!(printed.status.success() && skill.starts_with("---\nname: nim-mcp-tools\n"));
    for tool in tools(&mut agent) {
        let name = format!("| `{}", tool["name"].as_str().unwrap());
        assert!(skill.contains(&name), "SKILL.md lacks {name}");
        assert!(include_str!("../../docs/agents.md").contains(&name), "agents.md lacks {name}");
    }
}

#[test]
fn entry_points_start_at_first_use_and_end_with_the_client() {
    let mut agent = Agent::in_shop();
    let pid = agent.server.0.id();
    let discovered = agent.client.result("server/discover", json!({}));
    assert!(discovered["instructions"].as_str().unwrap().len() < 2_000);
    assert_eq!(descendants(pid), []);

    agent.client.result("tools/list", json!({}));
    eventually("a compiler starts unasked", || !descendants(pid).is_empty());
    eventually("it is ready", || {
        agent.ask("nimWorkspace", json!({}))["entryPoints"][0]["state"] == "ready"
    });
    let children = descendants(pid);
    assert_eq!(agent.client.finish(), [] as [Value; 0]);
    assert!(agent.server.0.wait().unwrap().success());
    eventually("its children are gone", || !children.iter().any(|child| is_alive(child.0)));
    assert_eq!(std::fs::read_dir(agent.project.beside("temp")).unwrap().count(), 0);
}

#[test]
fn a_slow_check_blocks_nothing_and_ends_when_cancelled() {
    let project = Project::new(
        "#- nim.cfg\n--maxLoopIterationsVM:9000000000000\n#- main.nim\nconst one = 1\nstatic:\n  while true: discard",
    );
    let mut agent = Agent::in_project(project);
    let pid = agent.server.0.id();
    agent.client.start(7, "tools/call", json!({"name": "nimCheckProject"}));
    eventually("the check runs", || !descendants(pid).is_empty());
    assert_eq!(agent.ask("nimListSymbols", json!({"path": "main.nim"}))["total"], 1);
    agent.client.cancel(7);
    eventually("the check ends", || descendants(pid).is_empty());
    assert_eq!(agent.client.finish(), [] as [Value; 0]);
}

#[test]
fn a_socket_serves_clients_of_every_revision_in_the_given_root() {
    let project = Project::new("#- inner/main.nim\nproc f() = discard");
    let arguments = ["--mcp", "--socket", "--serve", "--root", "inner"];
    let mut server =
        Server(project.command().args(arguments).stdout(Stdio::piped()).spawn().unwrap());
    let announced =
        BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let port: u16 = announced.strip_prefix("port=").unwrap().parse().unwrap();
    let connect = |version| {
        let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        Client::new(stream.try_clone().unwrap(), stream).speaking(version)
    };
    for mut client in LEGACY.map(connect) {
        let result = client.call("nimListSymbols", json!({"path": "main.nim"}));
        assert!(text(&result).contains(r#""name":"f","kind":"Proc""#), "{result}");
    }
}

#[test]
fn a_root_that_is_no_directory_is_refused() {
    let output = Project::new("").command().args(["--mcp", "--root", "none"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(String::from_utf8_lossy(&output.stderr), "error: none is not a directory\n");
}
