//! What the end-to-end tests share: projects on disk, the real binary, and its process tree.

// Each test program uses a part.
#![allow(dead_code)]

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// Only a broken test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// A workspace, with a home and a temporary directory of its own beside it.
pub struct Project {
    scratch: TempDir,
    pub root: PathBuf,
}

impl Project {
    /// Each `#- path` line starts a file. Without one, the text is `main.nim`.
    pub fn new(fixture: &str) -> Project {
        Project::named("project", fixture)
    }

    pub fn named(folder: &str, fixture: &str) -> Project {
        let scratch = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(scratch.path()).unwrap().join(folder);
        for directory in [&root, &scratch.path().join("home"), &scratch.path().join("temp")] {
            fs::create_dir_all(directory).unwrap();
        }
        let project = Project { scratch, root };
        let fixture = fixture.trim_prefix('\n');
        if let Some(files) = fixture.strip_prefix("#- ") {
            for file in files.split("\n#- ") {
                let (path, text) = file.split_once('\n').unwrap_or((file, ""));
                project.write(path, &format!("{}\n", text.trim_end_matches('\n')));
            }
        } else if !fixture.is_empty() {
            project.write("main.nim", fixture);
        }
        project
    }

    /// A copy of one of `testdata/projects`.
    pub fn sample(name: &str) -> Project {
        let project = Project::named(name, "");
        let original = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/projects").join(name);
        for entry in ignore::Walk::new(&original).flatten().filter(|it| it.path().is_file()) {
            let relative = entry.path().strip_prefix(&original).unwrap().to_str().unwrap();
            project.write(relative, &fs::read_to_string(entry.path()).unwrap());
        }
        project
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.root.join(file)
    }

    /// Outside the workspace.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn write(&self, file: &str, text: &str) {
        let path = self.path(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn replace(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "{file} lacks {old:?}");
        self.write(file, &text.replacen(old, new, 1));
    }

    /// The real binary, started in the workspace and cut off from the user's own packages.
    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nimlangserver"));
        command.current_dir(&self.root).env("TMPDIR", self.beside("temp")).env_remove("NIMBLE_DIR");
        let choosenim = std::env::home_dir().map(|home| home.join(".choosenim"));
        command.envs(choosenim.filter(|it| it.is_dir()).map(|it| ("CHOOSENIM_DIR", it)));
        command.env("RUST_LOG", std::env::var_os("RUST_LOG").unwrap_or("error".into()));
        command.env("HOME", self.beside("home")).env_remove("XDG_CONFIG_HOME");
        command
    }

    /// Puts a shell script called `name` in a directory, and returns a `PATH` that starts with it.
    #[cfg(unix)]
    pub fn program(&self, name: &str, script: &str) -> std::ffi::OsString {
        use std::io::Write;
        let directory = self.beside("bin");
        fs::create_dir_all(&directory).unwrap();
        // Written by a child: a file that another test's fork holds open cannot be run.
        let mut writer = Command::new("sh")
            .args(["-c", r#"cat > "$0" && chmod +x "$0""#])
            .arg(directory.join(name))
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        write!(writer.stdin.take().unwrap(), "#!/bin/sh\n{script}\n").unwrap();
        assert!(writer.wait().unwrap().success());
        let path = std::env::var_os("PATH").unwrap();
        std::env::join_paths([directory].into_iter().chain(std::env::split_paths(&path))).unwrap()
    }
}

/// A server on a socket, which is killed when this is dropped.
pub struct Listening {
    pub server: Child,
    pub port: u16,
}

impl Listening {
    pub fn start(command: &mut Command) -> Listening {
        let mut server = command.arg("--socket").stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(server.stdout.take().unwrap()).read_line(&mut line).unwrap();
        Listening { server, port: line.trim_end().strip_prefix("port=").unwrap().parse().unwrap() }
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        drop(self.server.kill().and(self.server.wait()));
    }
}

/// The same numbers for the same seed.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, end: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % end
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }
}

pub fn tool(name: &str) -> PathBuf {
    dunce::canonicalize(which::which(name).unwrap_or_else(|_| panic!("{name} must be on PATH")))
        .unwrap()
}

/// Whether the Nim on `PATH` is 1.6, whose nimsuggest can do less.
pub fn is_nim_1() -> bool {
    let banner = Command::new(tool("nim")).arg("--version").output().unwrap().stdout;
    String::from_utf8_lossy(&banner).contains("Version 1.")
}

/// For what sends no event, such as another process's death.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The live processes below `pid`, each with its name.
pub fn descendants(pid: u32) -> Vec<(u32, String)> {
    let all = processes();
    let mut found = vec![(pid, String::new())];
    let mut next = 0;
    while let Some(&(parent, _)) = found.get(next) {
        found.extend(all.iter().filter(|it| it.1 == Some(parent)).map(|it| (it.0, it.2.clone())));
        next += 1;
    }
    found.split_off(1)
}

pub fn is_alive(pid: u32) -> bool {
    processes().iter().any(|process| process.0 == pid)
}

#[cfg(unix)]
pub fn signal(pid: u32, name: &str) {
    let script = format!("kill -s {name} {pid}");
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

fn processes() -> Vec<(u32, Option<u32>, String)> {
    use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};
    let mut system = System::new().unwrap();
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, nothing);
    let alive = system.processes().values().filter(|it| it.status() != ProcessStatus::Zombie);
    let describe = |it: &sysinfo::Process| {
        (it.pid().as_u32(), it.parent().map(|it| it.as_u32()), it.name().to_string_lossy().into())
    };
    alive.map(describe).collect()
}

/// Kills a process that may have ended by itself just now.
pub fn kill(pid: u32) {
    inspect(pid, sysinfo::Process::kill);
}

pub fn resident_bytes(pid: u32) -> u64 {
    inspect(pid, sysinfo::Process::memory).unwrap_or(0)
}

fn inspect<T>(pid: u32, read: impl FnOnce(&sysinfo::Process) -> T) -> Option<T> {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};
    let (mut system, pid) = (System::new().unwrap(), Pid::from_u32(pid));
    let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, memory);
    system.process(pid).map(read)
}
