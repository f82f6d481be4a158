//! Confines a child with the sandbox of macOS, through `sandbox-exec`, which becomes the child.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

/// Tried once on a program that does nothing: a sandbox cannot be entered from inside another.
#[cfg_attr(not(target_os = "macos"), allow(dead_code))]
pub fn can_confine_writes() -> bool {
    static WORKS: LazyLock<bool> = LazyLock::new(|| {
        let program = Path::new("/usr/bin/true");
        let mut trial = sandboxed(&Command::new(program), &[std::env::temp_dir()], Some(program));
        trial.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        trial.status().is_ok_and(|status| status.success())
    });
    *WORKS
}

#[cfg_attr(not(target_os = "macos"), allow(dead_code))]
pub fn confine(
    command: Command,
    writable: &[PathBuf],
    program: Option<&Path>,
) -> anyhow::Result<Command> {
    Ok(if can_confine_writes() { sandboxed(&command, writable, program) } else { command })
}

/// Paths are passed as parameters, so none can become a part of the profile.
fn sandboxed(command: &Command, writable: &[PathBuf], program: Option<&Path>) -> Command {
    let mut sandboxed = Command::new("/usr/bin/sandbox-exec");
    let mut define = |name: &str, path: &Path| {
        // The sandbox compares real paths.
        let mut definition = OsString::from(format!("{name}="));
        definition.push(dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned()));
        sandboxed.arg("-D").arg(definition);
        format!(r#"(param "{name}")"#)
    };
    let mut profile = String::from("(version 1)(allow default)(deny file-write*)");
    profile += r#"(allow file-write* (literal "/dev/null"))"#;
    for (index, path) in writable.iter().enumerate() {
        profile += &format!("(allow file-write* (subpath {}))", define(&format!("W{index}"), path));
    }
    if let Some(program) = program {
        let program = define("PROGRAM", program);
        profile += &format!("(deny process-exec)(allow process-exec (literal {program}))");
    }
    sandboxed.arg("-p").arg(profile).arg(command.get_program()).args(command.get_args());
    sandboxed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    if let Some(directory) = command.get_current_dir() {
        sandboxed.current_dir(directory);
    }
    sandboxed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_is_kept_and_no_path_is_in_the_profile() {
        let (program, odd) = (Path::new("/none/nim"), "/none/\"))(allow default");
        let mut command = Command::new(program);
        command.args(["check", "a b.nim"]).current_dir("/none").env("TMPDIR", odd);
        let sandboxed = sandboxed(&command, &[odd.into()], Some(program));
        let arguments: Vec<_> = sandboxed.get_args().map(|it| it.to_str().unwrap()).collect();
        assert_eq!(arguments[..5], ["-D", &format!("W0={odd}"), "-D", "PROGRAM=/none/nim", "-p"]);
        assert!(!arguments[5].contains("/none"), "{}", arguments[5]);
        assert_eq!(arguments[6..], ["/none/nim", "check", "a b.nim"]);
        assert_eq!(sandboxed.get_current_dir(), command.get_current_dir());
        assert!(sandboxed.get_envs().eq(command.get_envs()));
    }
}
