//! The real binary in a project, with results rendered so that a reader can judge them.

use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::client::{self, Client, MODERN};
use crate::support::Project;

pub struct Agent {
    pub client: Client,
    pub server: Server,
    pub project: Project,
}

/// Ends the process when dropped.
pub struct Server(pub Child);

impl Agent {
    pub fn new(fixture: &str) -> Agent {
        Agent::in_project(Project::new(fixture))
    }

    pub fn in_shop() -> Agent {
        Agent::in_project(Project::sample("shop"))
    }

    pub fn in_project(project: Project) -> Agent {
        Agent::started_by(project.command(), project)
    }

    pub fn started_by(mut command: Command, project: Project) -> Agent {
        let command = command.arg("--mcp").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let client = Client::new(child.stdout.take().unwrap(), child.stdin.take().unwrap());
        Agent { client: client.speaking(MODERN), server: Server(child), project }
    }

    /// The structured result of a call that must succeed.
    #[track_caller]
    pub fn ask(&mut self, tool: &str, arguments: Value) -> Value {
        let mut result = self.client.call(tool, arguments);
        assert_eq!(result["isError"], false, "{}", client::text(&result));
        let mirrored: Value = serde_json::from_str(client::text(&result)).unwrap();
        assert_eq!(mirrored, result["structuredContent"]);
        result["structuredContent"].take()
    }

    /// The text of a call that must fail.
    #[track_caller]
    pub fn refusal(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.client.call(tool, arguments);
        assert_eq!(result["isError"], true, "{result}");
        self.local(client::text(&result))
    }

    /// One line for each item of the result's list, which must be whole: its place, then `fields`.
    #[track_caller]
    pub fn list(&mut self, tool: &str, arguments: Value, fields: &str) -> String {
        let result = self.ask(tool, arguments);
        assert_eq!((result.get("partial"), result.get("more")), (None, None));
        let mut lists = result.as_object().unwrap().values().filter(|it| it.is_array());
        self.rows(lists.next().unwrap(), fields)
    }

    pub fn rows(&self, items: &Value, fields: &str) -> String {
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let row = |item: &Value| {
            let place = ["path", "line", "column"].iter().filter_map(|it| item.get(it)).map(plain);
            let place = place.collect::<Vec<_>>().join(":");
            let rest = fields.split(' ').filter_map(|it| item.get(it)).map(plain);
            [place].into_iter().chain(rest).collect::<Vec<_>>().join(" | ") + "\n"
        };
        self.local(&items.as_array().unwrap().iter().map(row).collect::<String>())
    }

    pub fn pretty(&self, value: &Value) -> String {
        self.local(&format!("{value:#}"))
    }

    /// With `./` for the workspace.
    pub fn local(&self, text: &str) -> String {
        text.replace(self.project.root.to_str().unwrap(), ".")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
