//! Small projects on disk, written as one string: `#- name.nim` starts a file, `$0` is a cursor.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use nimlangserver::index::{IndexedFile, Resolver};
use nimlangserver::project::Workspace;
use nimlangserver::text::TextSize;
use nimlangserver::vfs::{Disk, Files, real_path};
use tempfile::TempDir;

/// Shared, so that the standard library is indexed once for all tests.
static DISK: LazyLock<Arc<Disk>> = LazyLock::new(Arc::default);

pub struct Fixture {
    pub files: Files,
    pub workspace: Arc<Workspace>,
    /// The last file, which is `main.nim` unless it is named.
    pub file: IndexedFile,
    /// The cursors in it.
    pub cursors: Vec<TextSize>,
    pub folder: PathBuf,
    _directory: TempDir,
}

impl Fixture {
    pub fn new(text: &str) -> Fixture {
        let directory = tempfile::tempdir().unwrap();
        let folder = real_path(directory.path());
        let text = text.trim_prefix('\n');
        let text = if text.starts_with("#- ") {
            format!("\n{text}")
        } else {
            format!("\n#- main.nim\n{text}")
        };
        let (mut path, mut cursors) = (PathBuf::new(), Vec::new());
        for part in text.split("\n#- ").skip(1) {
            let (name, content) = part.split_once('\n').unwrap_or((part, ""));
            let markers = content.match_indices("$0").zip(0..);
            cursors =
                markers.map(|((at, _), before)| TextSize::new(at as u32 - 2 * before)).collect();
            path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, content.replace("$0", "")).unwrap();
        }
        let files = Fixture::view();
        let workspace = Arc::new(Workspace::new(vec![folder.clone()], Arc::default()));
        let file = IndexedFile::new(&files.read(&path).unwrap());
        Fixture { files, workspace, file, cursors, folder, _directory: directory }
    }

    /// The disk as it is now.
    pub fn view() -> Files {
        Files::new(DISK.clone(), Arc::default())
    }

    pub fn resolver(&self) -> Resolver<'_> {
        Resolver::new(&self.files, &self.workspace, self.file.source())
    }
}
