//! Runs the real binary's commands, and through them the real Nim toolchain.

#[path = "../support/mod.rs"]
mod support;

mod check;
mod doctor;
mod fmt;
mod lookup;
mod test;

use support::Project;

struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

fn run(project: &Project, arguments: &[&str]) -> Ran {
    finish(project.command().args(arguments))
}

fn json(project: &Project, arguments: &[&str]) -> serde_json::Value {
    let output = project.command().args(arguments).args(["--format", "json"]).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|error| panic!("{error}: {output:?}"))
}

fn finish(command: &mut std::process::Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap().replace('\\', "/");
    Ran {
        code: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}
