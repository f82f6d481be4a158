//! The only code that changes a user's files: all of them or none, and only the bytes meant.

use std::fs;
use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, ensure};
use similar::TextDiff;
use tempfile::{NamedTempFile, TempPath};

use super::Source;
use crate::text::TextEdit;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Edits to one version of one file, in order and apart.
#[derive(Debug, Clone)]
pub struct FileEdits {
    pub source: Arc<Source>,
    pub edits: Vec<TextEdit>,
}

impl FileEdits {
    pub fn new_text(&self) -> String {
        String::from_utf8_lossy_owned(self.applied_to(self.source.as_str().as_bytes()))
    }

    /// A unified diff that calls the file `name`.
    pub fn diff(&self, name: &str) -> String {
        let new = self.new_text();
        TextDiff::from_lines(self.source.as_str(), &new)
            .unified_diff()
            .header(name, name)
            .to_string()
    }

    /// `bytes` are those that the source's text was decoded from.
    fn applied_to(&self, bytes: &[u8]) -> Vec<u8> {
        let (mut result, mut done) = (Vec::with_capacity(bytes.len()), 0);
        for TextEdit { range, new_text } in &self.edits {
            result.extend(&bytes[done..range.start().into()]);
            result.extend(new_text.as_bytes());
            done = range.end().into();
        }
        result.extend(&bytes[done..]);
        result
    }

    /// The new file and a copy of the old one, both beside it.
    fn stage(&self) -> anyhow::Result<[TempPath; 2]> {
        let path = self.source.path();
        let (old, permissions) = (fs::read(path)?, fs::metadata(path)?.permissions());
        ensure!(!permissions.readonly(), "it is read-only");
        let text = old.trim_prefix(BYTE_ORDER_MARK);
        ensure!(
            crate::rpc::decode(text.to_owned()) == self.source.as_str(),
            "it has just been changed"
        );
        let new = [&old[..old.len() - text.len()], &self.applied_to(text)].concat();
        let beside = |bytes: &[u8]| {
            let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
            file.write_all(bytes)?;
            file.as_file().set_permissions(permissions.clone())?;
            anyhow::Ok(file.into_temp_path())
        };
        Ok([beside(&new)?, beside(&old)?])
    }
}

/// Everything that needs room or permission happens before the first file is replaced.
pub fn write(files: &[FileEdits]) -> anyhow::Result<()> {
    let failed = |file: &FileEdits| format!("cannot write {}", file.source.path().display());
    let staged = files.iter().map(|file| file.stage().with_context(|| failed(file)));
    let staged = staged.collect::<anyhow::Result<Vec<_>>>()?;
    let mut replaced = Vec::new();
    for (file, [new, old]) in files.iter().zip(staged) {
        if let Err(error) = new.persist(file.source.path()) {
            for (path, old) in replaced {
                TempPath::persist(old, path).context("cannot undo a partial change")?;
            }
            return Err(error.error).with_context(|| failed(file));
        }
        replaced.push((file.source.path(), old));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{TextRange, TextSize};
    use crate::vfs::Disk;

    #[test]
    fn other_bytes_stay_and_one_changed_file_stops_them_all() {
        let directory = tempfile::tempdir().unwrap();
        let paths = ["a.nim", "b.nim"].map(|name| directory.path().join(name));
        let original = b"\xef\xbb\xbfold # caf\xe9\r\n\xff\xfeold \xe9";
        let plan = || {
            paths.clone().map(|path| {
                fs::write(&path, original).unwrap();
                let source = Disk::default().read(&path).unwrap();
                let edit = |(at, _)| TextEdit {
                    range: TextRange::at(TextSize::new(at as u32), 3.into()),
                    new_text: "né".into(),
                };
                FileEdits {
                    edits: source.as_str().match_indices("old").map(edit).collect(),
                    source,
                }
            })
        };
        write(&plan()).unwrap();
        let renamed = b"\xef\xbb\xbfn\xc3\xa9 # caf\xe9\r\n\xff\xfen\xc3\xa9 \xe9";
        assert_eq!(fs::read(&paths[1]).unwrap(), renamed);

        let edits = plan();
        fs::write(&paths[1], "newer").unwrap();
        assert!(format!("{:#}", write(&edits).unwrap_err()).ends_with("has just been changed"));
        assert_eq!(fs::read(&paths[0]).unwrap(), original);
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2);
    }
}
