//! An MCP server with made-up weather that shows all of `mcpkit`.
//!
//! `cargo run --example weather` serves standard input and output; add `-- PORT` for a socket.

use std::collections::BTreeMap;
use std::time::Duration;

use nimlangserver::mcpkit::{
    CacheHint, Contents, Context, Failure, Output, Resource, Server, Tool,
};
use nimlangserver::rpc::{Framing, Listener};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

/// Temperatures by city. Each connection has its own.
pub type Stations = Mutex<BTreeMap<String, i32>>;

#[derive(Deserialize, JsonSchema)]
struct Query {
    /// For example, Oslo.
    city: String,
    #[schemars(range(min = 1, max = 7))]
    days: Option<i32>,
}

#[derive(Serialize, JsonSchema)]
struct Forecast {
    celsius: Vec<i32>,
}

fn forecast(query: Query, context: &Context<Stations>) -> Result<Forecast, Failure> {
    let today = context.state().lock().get(&query.city).copied().ok_or_else(|| {
        Failure::new("no such city; weather://cities lists them").code("unknown_city")
    })?;
    let days = query.days.unwrap_or(1);
    let mut celsius = Vec::new();
    for day in 1..=days {
        context.check_cancelled()?;
        celsius.push(today + day % 3);
        context.progress(day.into(), Some(days.into()), "forecasting");
    }
    Ok(Forecast { celsius })
}

fn load(stations: &Stations) {
    *stations.lock() = BTreeMap::from([("Oslo".into(), 4), ("São Paulo".into(), 26)]);
}

pub fn server() -> anyhow::Result<Server<Stations>> {
    let mut server = Server::new("weather", "1.0.0")?
        .instructions("Read weather://cities, then ask for a forecast.")
        .page_size(2)
        .list_cache(CacheHint::public(Duration::from_secs(3600)))
        .on_first_use(load);

    // A typed tool: both schemas come from its structs.
    let tool = Tool::typed("forecast", "Temperatures for the coming days.", forecast);
    server.add_tool(tool.title("Forecast").read_only())?;

    // Raw tools in a group: `admin.reload` and `admin.radar`.
    let mut admin = server.group("admin")?;
    let reload =
        Tool::raw("reload", "Reloads the stations.", json!({"type": "object"}), |_, cx| {
            load(cx.state());
            Ok(Output::text("reloaded"))
        });
    admin.add_tool(reload.idempotent())?;
    let schema =
        json!({"type": "object", "properties": {"km": {"type": "integer"}}, "required": ["km"]});
    admin.add_tool(Tool::raw("radar", "Looks for rain.", schema, |arguments, _| {
        match arguments["km"].as_u64() {
            Some(..=100) => Output::structured(&json!({"rain": false})),
            _ => Err(Failure::new("the long-range radar is busy").code("busy").retryable()),
        }
    }))?;

    let cities = Resource::new("weather://cities", "cities", |cx: &Context<Stations>| {
        Ok(Contents::Text(json!(Vec::from_iter(cx.state().lock().keys())).to_string()))
    });
    server.add_resource(cities.mime_type("application/json"))?;
    let now = Resource::template("weather://now/{city}", "now", |uri, cx: &Context<Stations>| {
        Ok(cx.state().lock().get(&uri["city"]).map(|it| Contents::Text(format!("{it} °C"))))
    });
    server.add_resource(now.cache(CacheHint::private(Duration::from_secs(60))))?;
    Ok(server)
}

fn main() -> anyhow::Result<()> {
    let server = server()?;
    let Some(port) = std::env::args().nth(1) else {
        return Ok(server.serve_stdio(Stations::default())?);
    };
    let listener = Listener::bind(port.parse()?, Framing::Lines, |_| true)?;
    println!("port={}", listener.port());
    server.serve_socket(listener, Stations::default);
    Ok(())
}
