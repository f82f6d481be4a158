//! Drives `mcpkit` servers over real connections, line by line.

mod calls;
mod client;
mod eras;
mod protocol;
mod registration;

#[path = "../../examples/weather.rs"]
#[expect(dead_code, reason = "the tests attach their own transports in place of its `main`")]
mod weather;

impl client::Client {
    fn of_weather() -> Self {
        Self::of(weather::server().unwrap(), Default::default())
    }
}
