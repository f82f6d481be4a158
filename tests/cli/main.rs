//! Runs the real binary's commands, and through them the real Nim toolchain.

#[path = "../support/mod.rs"]
mod support;

mod check;
mod lookup;

use support::Project;

struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

fn run(project: &Project, arguments: &[&str]) -> Ran {
    finish(project.command().args(arguments))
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
