//! A temporary tree with a workspace folder `ws` and a home directory `home`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nimlangserver::config::{Flags, Layers, Settings};
use nimlangserver::project::{Environment, Root, Workspace};
use nimlangserver::text::Text;
use nimlangserver::vfs::{Disk, Document, Files, Overlays, real_path};
use serde_json::Value;
use tempfile::TempDir;

pub struct Fixture {
    _directory: TempDir,
    pub top: PathBuf,
    pub workspace: Workspace,
    pub environment: Environment,
    disk: Arc<Disk>,
    overlays: Arc<Overlays>,
}

impl Fixture {
    /// Each file starts with a line `#- PATH`, relative to `ws`.
    pub fn new(files: &str) -> Fixture {
        let directory = tempfile::tempdir().unwrap();
        let top = real_path(directory.path());
        fs::create_dir(top.join("ws")).unwrap();
        let nim = real_nim();
        let environment = Environment::default()
            .with("HOME", top.join("home"))
            .with("PATH", nim.parent().unwrap());
        let mut fixture = Fixture {
            _directory: directory,
            top,
            workspace: Workspace::new(Vec::new(), Arc::default()),
            environment,
            disk: Arc::default(),
            overlays: Arc::default(),
        };
        fixture.add(files);
        fixture.reopen(&[""], Value::Null);
        fixture
    }

    /// A copy of a project in `testdata/projects`.
    pub fn of_project(name: &str) -> Fixture {
        let fixture = Fixture::new("");
        let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/projects").join(name);
        let entries = ignore::WalkBuilder::new(&project).standard_filters(false).build();
        for file in entries.map(|entry| entry.unwrap().into_path()).filter(|it| it.is_file()) {
            let relative = file.strip_prefix(&project).unwrap().to_str().unwrap();
            fixture.write(relative, &fs::read_to_string(&file).unwrap());
        }
        fixture
    }

    pub fn reopen(&mut self, folders: &[&str], settings: Value) {
        let layers = Layers { checked_in: None, client: &settings, flags: Flags::default() };
        let (settings, problems) = Settings::resolve(layers);
        assert_eq!(problems, []);
        let folders = folders.iter().map(|folder| self.top.join("ws").join(folder)).collect();
        self.workspace =
            Workspace::with_environment(folders, Arc::new(settings), self.environment.clone());
    }

    pub fn add(&self, files: &str) {
        for file in format!("\n{files}").split("\n#- ").skip(1) {
            let (path, text) = file.split_once('\n').unwrap_or((file, ""));
            self.write(path, &format!("{text}\n"));
        }
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    #[cfg(unix)]
    pub fn link(&self, link: &str, target: &str) {
        let link = self.top.join("ws").join(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        _ = fs::remove_file(&link);
        std::os::unix::fs::symlink(self.path(target), link).unwrap();
    }

    pub fn open(&mut self, path: impl AsRef<Path>, text: &str) {
        let document = Document::new(self.path(path), 1, Text::new(text));
        self.overlays = Arc::new(self.overlays.with(document));
    }

    pub fn close_all(&mut self) {
        self.overlays = Arc::default();
    }

    /// A new view, as each request gets.
    pub fn files(&self) -> Files {
        Files::new(self.disk.clone(), self.overlays.clone())
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        real_path(&self.top.join("ws").join(relative))
    }

    pub fn root(&self, path: impl AsRef<Path>) -> Arc<Root> {
        self.workspace.root_of(&self.files(), &self.path(path))
    }

    /// The file of the root that owns `path`.
    pub fn owner(&self, path: impl AsRef<Path>) -> String {
        self.show(&self.root(path).file)
    }

    pub fn library(&self) -> PathBuf {
        self.workspace.toolchain(&self.files()).unwrap().library.clone().unwrap()
    }

    /// With paths made relative to `ws`.
    pub fn show(&self, text: impl AsRef<Path>) -> String {
        let top = self.top.to_str().unwrap().replace('\\', "/");
        let text = text.as_ref().to_str().unwrap().replace('\\', "/");
        let text = text.replace(&format!("{top}/ws/"), "").replace(&format!("{top}/ws"), ".");
        text.replace(&top, "..")
    }

    pub fn show_all(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
        paths.into_iter().map(|path| self.show(path)).collect::<Vec<_>>().join(" ")
    }

    /// Without `--lib`, which depends on the Nim that the tests run under.
    pub fn arguments(&self, root: &Root) -> String {
        self.show_all(
            root.arguments.iter().filter(|it| !it.to_str().unwrap().starts_with("--lib:")),
        )
    }

    pub fn describe(&self, root: &Root) -> String {
        let (file, arguments) = (self.show(&root.file), self.arguments(root));
        format!("{file} [{arguments}] {:?}: {}\n", root.kind, root.reason)
    }

    pub fn describe_roots(&self) -> String {
        self.workspace.roots(&self.files()).iter().map(|root| self.describe(root)).collect()
    }

    /// One line for each source file: the file, then its root.
    pub fn owners(&self) -> String {
        let layout = self.workspace.scan(&self.files());
        let line = |path: &PathBuf| format!("{} <- {}\n", self.show(path), self.owner(path));
        layout.sources.iter().map(line).collect()
    }
}

pub fn real_nim() -> PathBuf {
    let files = Files::new(Arc::default(), Arc::default());
    let toolchain = Workspace::new(Vec::new(), Arc::default()).toolchain(&files);
    toolchain.unwrap_or_else(|missing| panic!("{missing}")).nim.clone()
}
