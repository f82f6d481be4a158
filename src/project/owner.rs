//! Decides which root a file is edited under, looking only around the file: it never walks a folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::memo::Reader;
use super::standalone::{has_own_configuration, standalone};
use super::targets::Target;
use super::{Reason, Root, Workspace};
use crate::vfs::Files;

impl Workspace {
    /// `path` as a program of its own, even if another root reaches it.
    pub fn root_at(&self, files: &Files, path: &Path) -> Arc<Root> {
        let reader = Reader::new(files);
        let target = self.declared_as_root(reader, path);
        self.root(reader, &target.unwrap_or_else(|| standalone(reader, path)))
    }

    pub(super) fn find_owner(&self, reader: Reader, path: &Path) -> Arc<Root> {
        let target = match self.mapped_project(reader, path) {
            // A mapping chooses the file; how that file is compiled may be declared elsewhere.
            Some(file) => match self.declared_as_root(reader, &file) {
                Some(declared) => Target { reason: Reason::ProjectMapping, ..declared },
                None => Target::new(file, Reason::ProjectMapping),
            },
            None => self.inferred_owner(reader, path),
        };
        self.root(reader, &target)
    }

    fn mapped_project(&self, reader: Reader, path: &Path) -> Option<PathBuf> {
        let folder = self.folder_of(path)?;
        let names: Vec<_> =
            path.strip_prefix(folder).ok()?.iter().map(|it| it.to_string_lossy()).collect();
        let relative = names.join("/");
        let mut mappings = self.settings.project_mapping.iter();
        mappings.find_map(|mapping| reader.file(folder, mapping.project_for(&relative)?))
    }

    fn declared_as_root(&self, reader: Reader, path: &Path) -> Option<Target> {
        let mut targets =
            self.entries_around(reader, path).into_iter().chain(self.tests_around(reader, path));
        targets.find(|target| target.file == path)
    }

    fn inferred_owner(&self, reader: Reader, path: &Path) -> Target {
        let reaches = |target: &&Target| self.reaches(reader, target, path);
        let is_itself = |target: &&Target| target.file == path;
        let entries = self.entries_around(reader, path);
        if let Some(entry) = entries.iter().find(is_itself).or_else(|| entries.iter().find(reaches))
        {
            return entry.clone();
        }
        let tests: Vec<_> = self.tests_around(reader, path).collect();
        if let Some(test) = tests.iter().find(is_itself) {
            return test.clone();
        }
        if has_own_configuration(reader, path) {
            return standalone(reader, path);
        }
        let script = || {
            let mut scripts = self.tops_above(reader, path).into_iter();
            scripts.find_map(|it| Some(standalone(reader, &it)).filter(|it| reaches(&it)))
        };
        tests
            .iter()
            .find(reaches)
            .cloned()
            .or_else(script)
            .unwrap_or_else(|| standalone(reader, path))
    }

    fn reaches(&self, reader: Reader, target: &Target, path: &Path) -> bool {
        self.shape(reader, &self.root(reader, target)).contains(path)
    }

    fn entries_around(&self, reader: Reader, path: &Path) -> Vec<Target> {
        let packages = self.packages_around(reader, path);
        let declared = packages.flat_map(|package| self.entry_targets(reader, &package));
        self.configured_targets(reader).into_iter().chain(declared).collect()
    }

    fn tests_around(&self, reader: Reader, path: &Path) -> impl Iterator<Item = Target> {
        self.packages_around(reader, path).flat_map(move |it| self.test_targets(reader, &it))
    }
}
