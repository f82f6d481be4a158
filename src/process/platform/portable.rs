//! Stands in for what only Linux can do.

use std::io;
use std::net::TcpStream;

/// There is none: the child's sleeps are waited out.
#[derive(Clone)]
pub enum Waker {}

impl Waker {
    pub fn wake(&self) {}

    pub fn rest(&self) {}

    pub fn works(&self) -> bool {
        match *self {}
    }
}

pub fn with_waker<T>(
    _sleeper: &'static str,
    spawn: impl FnOnce() -> anyhow::Result<T>,
) -> anyhow::Result<(T, io::Result<Waker>)> {
    Ok((spawn()?, Err(io::Error::other("it needs Linux"))))
}

pub fn wait_until_gone(pid: u32) {
    super::poll_until_gone(pid);
}

/// These systems do not say who is at the other end of a TCP connection.
pub fn is_same_user(_stream: &TcpStream) -> bool {
    true
}

#[cfg(not(target_os = "macos"))]
pub fn can_confine_writes() -> bool {
    false
}

#[cfg(not(target_os = "macos"))]
pub fn confine(
    command: std::process::Command,
    _writable: &[std::path::PathBuf],
    _program: Option<&std::path::Path>,
) -> anyhow::Result<std::process::Command> {
    Ok(command)
}
