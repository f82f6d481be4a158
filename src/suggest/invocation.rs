//! The arguments that make nimsuggest or `nim check` compile a root as the editor has it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{bail, ensure};

use super::Place;
use crate::config::Settings;
use crate::process::{self, Launch, TempFailure};
use crate::project::{Graph, Root, RootKind, path_argument};
use crate::text::mentions;
use crate::vfs::{Files, Shadows};

const ADVICE: &str =
    "Compile-time code may write files and run commands only with the setting `trust`.";
const NIMBLE_API: &str = include_str!("nimble_api.nim");

/// The files that it names last as long as it does.
pub struct Invocation {
    pub shadows: Shadows,
    /// The files that the compiler reads from their shadows.
    pub unsaved: Vec<PathBuf>,
    pub(super) root: Arc<Root>,
    /// What the compiler calls the root file.
    staged_root: PathBuf,
    options: Vec<OsString>,
    /// The configuration file that lets compile-time code write files and run commands.
    lifts_guard: Option<PathBuf>,
}

impl Invocation {
    /// `graphs` hold every file whose unsaved text the compiler must see; the root's comes first.
    pub fn new(files: &Files, root: &Arc<Root>, graphs: &[&Graph]) -> anyhow::Result<Invocation> {
        let mut invocation = Invocation {
            shadows: Shadows::new()?,
            unsaved: Vec::new(),
            root: root.clone(),
            staged_root: root.file.clone(),
            options: root.arguments.clone(),
            lifts_guard: root.config_files.iter().find(|it| lifts_guard(files, it)).cloned(),
        };
        let is_script = root.kind.is_nimscript();
        let is_on_disk = files.is_file(&root.file);
        if is_script {
            invocation.as_nimscript()?;
        }
        if !is_on_disk {
            invocation.stand_in(files, graphs)?;
        }
        if is_script || !is_on_disk {
            // Neither is compiled from where its configuration expects.
            let paths = root.search_paths.iter().rev();
            invocation.options.extend(paths.map(|path| path_argument("--path:", path)));
        }
        for source in files.overlays().documents().iter().map(|document| document.source()) {
            let is_reached = graphs.iter().any(|graph| graph.contains(source.path()));
            if is_reached && files.is_unsaved(source) {
                invocation.track(source.path(), source.as_str())?;
            }
        }
        Ok(invocation)
    }

    pub fn command(&self, program: &Path, leading: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(leading).args(&self.options).arg(&self.staged_root);
        command.current_dir(&self.root.working_directory);
        command
    }

    /// The same for work that nobody has asked for, which must not run the project's commands:
    /// unless the user trusts it, the compiler writes only here and starts no other program.
    pub fn confined(
        &self,
        program: &Path,
        leading: &[&str],
        settings: &Settings,
    ) -> anyhow::Result<Launch> {
        if settings.trust {
            return Ok(self.command(program, leading).into());
        }
        if let Some(file) = self.lifts_guard.as_ref().filter(|_| !process::can_confine_writes()) {
            bail!(
                "{} enables vmopsDanger, and this system cannot confine the compiler. {ADVICE}",
                file.display()
            );
        }
        // Even a check creates this directory, at a pragma such as `compile` or `localPassC`.
        let cache = path_argument("--nimcache:", &self.shadows.directory().join("cache"));
        let cache = cache.to_string_lossy();
        let mut command = self.command(program, &[leading, &[&cache]].concat());
        let mut writable = vec![self.shadows.directory().to_owned()];
        if let Some(home) = std::env::home_dir().filter(|_| settings.log_nimsuggest) {
            let log = home.join("nimsuggest.log");
            writable.extend(fs::File::options().append(true).create(true).open(&log).map(|_| log));
        }
        // A launcher has to start the compiler, and is far smaller than it.
        let is_compiler = self.root.toolchain.as_ref().is_ok_and(|toolchain| !toolchain.is_wrapper)
            && program.file_stem().is_some_and(|name| name == "nim" || name == "nimsuggest")
            && fs::metadata(program).is_ok_and(|file| file.len() > 2 << 20);
        command.env("TMPDIR", self.shadows.directory());
        Launch::confined(command, &writable, is_compiler.then_some(program))
    }

    /// Has every module outside the standard library start with `file`.
    pub(super) fn include_everywhere(&mut self, file: &Path) {
        self.options.push(path_argument("--include:", file));
    }

    /// What the compiler calls `path`.
    pub fn staged<'a>(&'a self, path: &'a Path) -> &'a Path {
        if path == self.root.file { &self.staged_root } else { path }
    }

    /// Undoes [`Invocation::staged`].
    pub fn unstage(&self, place: &mut Place) {
        if place.path.as_os_str() == self.staged_root.as_os_str() {
            place.path.clone_from(&self.root.file);
        }
    }

    fn as_nimscript(&mut self) -> anyhow::Result<()> {
        // `system` does not compile for NimScript under the default memory management. Skipping
        // the configuration keeps a broken `config.nims` from hiding its own errors.
        let options =
            ["-d:nimscript", "-d:nimconfig", "--mm:refc", "--skipProjCfg", "--skipParentCfg"];
        self.options.extend(options.map(OsString::from));
        if self.root.kind == RootKind::Nimble {
            let api = self.shadows.add("nimble_api.nim", NIMBLE_API)?;
            self.options.push(path_argument("--import:", &api));
        }
        Ok(())
    }

    /// The compiler needs its root on disk. A buffer that was never saved gets a place in a copy of
    /// the directory tree, with links to its configuration and to what it imports.
    fn stand_in(&mut self, files: &Files, graphs: &[&Graph]) -> anyhow::Result<()> {
        let root = self.root.clone();
        self.staged_root = self.shadows.mirrored(&root.file)?;
        fs::write(&self.staged_root, files.read(&root.file)?.as_str())
            .map_err(TempFailure::from)?;
        let imports = graphs.iter().flat_map(|graph| graph.imports_of(&root.file));
        let configuration = root.config_files.iter().map(PathBuf::as_path);
        for original in imports.map(|edge| edge.file).chain(configuration) {
            if let Err(error) = process::symlink(original, &self.shadows.mirrored(original)?) {
                log::debug!("cannot link to {}: {error}", original.display());
            }
        }
        self.options.extend(root.file.parent().map(|it| path_argument("--path:", it)));
        Ok(())
    }

    /// Has the compiler read `text` in place of the file at `path`.
    pub(super) fn track(&mut self, path: &Path, text: &str) -> anyhow::Result<()> {
        let shadow = self.shadows.write(path, text)?;
        ensure!(
            !shadow.to_string_lossy().contains(','),
            "the compiler cannot read unsaved text from {}, whose name has a comma: use another \
             temporary directory",
            std::env::temp_dir().display()
        );
        let mut original = self.staged(path).to_owned();
        // The option is split at commas, and the compiler sees through a link.
        if original.to_string_lossy().contains(',') {
            original = self.shadows.alias(&original)?;
        }
        let mut option = OsString::from("--trackDirty:");
        // The option also sets a cursor, which must be in no routine: see `hazards`.
        option.extend([
            shadow.as_os_str(),
            ",".as_ref(),
            original.as_os_str(),
            ",65535,1".as_ref(),
        ]);
        self.options.push(option);
        self.unsaved.push(path.to_owned());
        Ok(())
    }
}

/// Advice to add to a complaint of a confined compiler, if the confinement may be its cause.
pub fn denial_advice(complaint: &str, settings: &Settings) -> Option<&'static str> {
    let signs = ["Permission denied", "[IOError]", "[OSError]", "Could not find command"];
    let may_be_denial = !settings.trust && signs.iter().any(|sign| complaint.contains(sign));
    may_be_denial.then_some(ADVICE)
}

/// Catches a project that asks openly. A script can also compute the word.
fn lifts_guard(files: &Files, configuration: &Path) -> bool {
    files.read_saved(configuration).is_ok_and(|source| {
        let mut code = source.as_str().lines().filter(|line| !line.trim_start().starts_with('#'));
        code.any(|line| mentions(line, "vmopsDanger") || mentions(line, "VmopsDanger"))
    })
}
