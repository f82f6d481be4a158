//! The sources that the session edits, and how nimsuggest is to compile them.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use ignore::WalkBuilder;
use nimlangserver::text::Text;
use tempfile::TempDir;

use crate::generated::Generated;

pub struct Project {
    pub dir: PathBuf,
    _copy: Option<TempDir>,
}

/// What every contestant is started on.
#[derive(Clone)]
pub struct Target {
    pub dir: PathBuf,
    pub root: PathBuf,
    /// The standard library, and the search paths that nimble would add.
    pub flags: Vec<String>,
    pub file: PathBuf,
    pub text: Arc<Text>,
}

/// The edited file of a copied project. It gets its text back when this is dropped.
pub struct SavedFile {
    pub path: PathBuf,
    pub original: Arc<Text>,
}

impl SavedFile {
    pub fn new(target: &Target) -> SavedFile {
        SavedFile { path: target.file.clone(), original: target.text.clone() }
    }

    pub fn save(&self, text: &Text) {
        fs::write(&self.path, text.as_str()).expect("the copy of the project can be written");
    }
}

impl Drop for SavedFile {
    fn drop(&mut self) {
        self.save(&self.original);
    }
}

impl Project {
    /// Works on a copy unless `in_place`: some servers run nimble, which writes into a project.
    pub fn open(dir: &Path, in_place: bool) -> anyhow::Result<Project> {
        let dir = dunce::canonicalize(dir).with_context(|| format!("cannot open {dir:?}"))?;
        ensure!(dir.is_dir(), "{} is not a directory", dir.display());
        if in_place {
            return Ok(Project { dir, _copy: None });
        }
        let scratch = tempfile::tempdir()?;
        let copy = dunce::canonicalize(scratch.path())?.join(dir.file_name().unwrap_or_default());
        copy_tree(&dir, &copy).with_context(|| format!("cannot copy {}", dir.display()))?;
        Ok(Project { dir: copy, _copy: Some(scratch) })
    }

    /// Also gives the file that nimsuggest compiles and the one to edit.
    pub fn generate(kind: Generated) -> anyhow::Result<(Project, [PathBuf; 2])> {
        let scratch = tempfile::tempdir()?;
        let dir = dunce::canonicalize(scratch.path())?.join(format!("{kind:?}").to_lowercase());
        fs::create_dir(&dir)?;
        let files = kind.write(&dir)?;
        Ok((Project { dir, _copy: Some(scratch) }, files))
    }

    /// The largest library that every installation of Nim has; not all have the compiler's sources.
    pub fn from_toolchain() -> anyhow::Result<Project> {
        let library = standard_library().context("no `nim` with a standard library on PATH")?;
        // It imports the rest of the library by relative paths.
        Project::open(&library.join("packages/docutils"), true)
    }

    /// The package's main module, if its `.nimble` file names one in the usual way.
    pub fn entry_point(&self) -> Option<PathBuf> {
        let name = self.nimble_file()?.file_stem()?.to_string_lossy().into_owned();
        let names = self.nimble_string("bin").into_iter().chain([name]);
        names.map(|name| self.source_dir().join(name + ".nim")).find(|file| file.is_file())
    }

    pub fn compiler_flags(&self) -> Vec<String> {
        let packages = self.dir.join("nimbledeps/pkgs2");
        let packages = packages.is_dir().then(|| format!("--nimblePath:{}", packages.display()));
        let sources = self.nimble_file().map(|_| format!("--path:{}", self.source_dir().display()));
        // Debian's nimsuggest does not find it unaided.
        let library = standard_library().map(|dir| format!("--lib:{}", dir.display()));
        [library, packages, sources].into_iter().flatten().collect()
    }

    /// The project's own modules, largest first.
    pub fn modules(&self) -> Vec<PathBuf> {
        let walk = WalkBuilder::new(&self.dir).parents(false).build().flatten();
        let mut modules: Vec<_> = walk.map(|entry| entry.into_path()).collect();
        modules.retain(|path| has_extension(path, "nim") && owns(&self.dir, path));
        modules
            .sort_by_cached_key(|it| (Reverse(it.metadata().map_or(0, |m| m.len())), it.clone()));
        modules
    }

    fn source_dir(&self) -> PathBuf {
        self.dir.join(self.nimble_string("srcDir").unwrap_or_default())
    }

    pub fn nimble_file(&self) -> Option<PathBuf> {
        let files = fs::read_dir(&self.dir).ok()?.flatten().map(|entry| entry.path());
        files.filter(|path| has_extension(path, "nimble") && path.is_file()).min()
    }

    /// The first string literal on the line that sets `key`.
    fn nimble_string(&self, key: &str) -> Option<String> {
        let text = fs::read_to_string(self.nimble_file()?).ok()?;
        let value = text.lines().find_map(|it| it.strip_prefix(key)?.trim().strip_prefix('='))?;
        value.split('"').nth(1).map(str::to_owned)
    }
}

/// Whether `path` is the project's own, and not a dependency's.
pub fn owns(dir: &Path, path: &Path) -> bool {
    let is_store =
        |part: &std::ffi::OsStr| ["nimbledeps", "deps", "vendor"].iter().any(|it| part == *it);
    path.strip_prefix(dir).is_ok_and(|inside| !inside.iter().any(is_store))
}

/// As an editor shows it: without a byte-order mark.
pub fn read(path: &Path) -> anyhow::Result<Arc<Text>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(Arc::new(Text::new(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))))
}

fn standard_library() -> Option<PathBuf> {
    let nim = dunce::canonicalize(which::which("nim").ok()?).ok()?;
    let prefix = nim.ancestors().nth(2)?;
    let layouts = ["lib", "lib/nim/lib", "lib/nim", "nim/lib"].map(|lib| prefix.join(lib));
    layouts.into_iter().find(|dir| dir.join("system.nim").is_file())
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it == extension)
}

fn copy_tree(from: &Path, to: &Path) -> anyhow::Result<()> {
    let mut walk = WalkBuilder::new(from);
    // Links become copies, so that nothing can be written through them.
    walk.standard_filters(false).follow_links(true).filter_entry(|it| it.file_name() != ".git");
    // Dangling and circular links are skipped.
    for entry in walk.build().flatten() {
        let copy = to.join(entry.path().strip_prefix(from)?);
        if entry.path().is_dir() {
            fs::create_dir_all(copy)?;
        } else if entry.path().is_file() {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}
