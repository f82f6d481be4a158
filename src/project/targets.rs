//! The roots that the settings and a package declare, before their configuration is read.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::memo::Reader;
use super::paths::with_nim_extension;
use super::{Package, Reason, RootKind, Workspace};
use crate::config::Backend;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Target {
    pub file: PathBuf,
    pub reason: Reason,
    pub is_test: bool,
    /// `None` leaves it to the package and the configuration files.
    pub backend: Option<Backend>,
    pub defines: Vec<String>,
    /// The directory of the package that declares it. `None` means the nearest.
    pub package: Option<PathBuf>,
}

impl Target {
    pub fn new(file: PathBuf, reason: Reason) -> Target {
        Target { file, reason, is_test: false, backend: None, defines: Vec::new(), package: None }
    }

    pub fn kind(&self) -> RootKind {
        match (self.file.extension().and_then(|extension| extension.to_str()), &self.reason) {
            (Some("nims"), _) => RootKind::NimScript,
            (Some("nimble"), _) => RootKind::Nimble,
            (_, Reason::ProjectMapping) => RootKind::Mapped,
            (_, Reason::OwnConfiguration | Reason::Unreached) => RootKind::Standalone,
            _ if self.is_test => RootKind::Test,
            _ => RootKind::EntryPoint,
        }
    }
}

impl Workspace {
    /// From the setting `roots`, in every folder that has the file.
    pub(super) fn configured_targets(&self, reader: Reader) -> Vec<Target> {
        let mut targets = Vec::new();
        for root in &self.settings.roots {
            targets.extend(self.locate(reader, &root.file).map(|file| Target {
                backend: root.backend,
                defines: root.defines.clone(),
                ..Target::new(file, Reason::RootsSetting)
            }));
        }
        targets
    }

    /// The project files of `projectMapping` that do not depend on the file that is mapped.
    pub(super) fn mapped_targets(&self, reader: Reader) -> Vec<Target> {
        let mappings = self.settings.project_mapping.iter();
        let files = mappings.flat_map(|mapping| self.locate(reader, mapping.project_file.as_ref()));
        files.map(|file| Target::new(file, Reason::ProjectMapping)).collect()
    }

    pub(super) fn entry_targets(&self, reader: Reader, package: &Package) -> Vec<Target> {
        let in_sources =
            |name: &str| reader.file(&package.source_directory, with_nim_extension(name.into()));
        let anywhere = |name: &str| {
            let beside = reader.file(&package.directory, with_nim_extension(name.into()));
            beside.or_else(|| in_sources(name))
        };
        let listed =
            package.entry_points.iter().map(|it| (anywhere(it), Reason::Declared("entryPoints")));
        let main = [(in_sources(&package.name), Reason::MainModule)];
        let bins = package.bin.iter().map(|name| (in_sources(name), Reason::Declared("bin")));
        let named =
            package.named_bin.iter().map(|(it, _)| (in_sources(it), Reason::Declared("namedBin")));
        let declared = listed.chain(main).chain(bins).chain(named);
        let declared = declared.filter_map(|(file, reason)| Some(Target::new(file?, reason)));
        let built = built_by_tasks(reader, package)
            .filter(|it| !it.is_test && it.backend != Some(Backend::C));
        self.finish(reader, package, declared.chain(built))
    }

    pub(super) fn test_targets(&self, reader: Reader, package: &Package) -> Vec<Target> {
        let directory = reader.directory(&package.directory, "tests");
        let listing = reader.files.list(&directory);
        let names = listing.entries().iter().filter_map(|entry| entry.name.to_str());
        let names = names
            .filter(|name| name.ends_with(".nim") && (name.starts_with('t') || *name == "all.nim"));
        let found: Vec<_> = names.filter_map(|name| reader.file(&directory, name)).collect();
        let mut included = FxHashSet::default();
        for imports in found.iter().filter_map(|file| reader.imports(file)) {
            let parts = imports.modules.iter().filter(|module| module.is_include);
            included.extend(
                parts.filter_map(|it| {
                    reader.file(&directory, with_nim_extension((&it.path).into()))
                }),
            );
        }
        let built: Vec<_> =
            built_by_tasks(reader, package).filter(|target| target.is_test).collect();
        // A `test` task replaces nimble's own, so a test is built only in the ways that tasks say.
        let has_test_task = package.tasks.iter().any(|task| task.name == "test");
        let is_plain = |file: &PathBuf| {
            let is_built_by_task = has_test_task && built.iter().any(|it| it.file == *file);
            !is_built_by_task && !included.contains(file)
        };
        let plain =
            found.into_iter().filter(is_plain).map(|it| Target::new(it, Reason::TestsDirectory));
        let setting = self.settings.test_entry_point.iter().flat_map(|it| self.locate(reader, it));
        let setting = setting.filter(|file| file.starts_with(&package.directory));
        let setting = setting.map(|file| Target::new(file, Reason::Declared("test.entryPoint")));
        let declared = package.test_entry_point.iter().filter_map(|name| {
            let file = reader.file(&package.directory, with_nim_extension(name.into()))?;
            Some(Target::new(file, Reason::Declared("testEntryPoint")))
        });
        let mut tests: Vec<_> = setting.chain(declared).chain(plain).collect();
        tests.extend(built);
        self.finish(reader, package, tests.into_iter().map(|it| Target { is_test: true, ..it }))
    }

    /// Drops repeats, what is excluded, and what the setting `roots` describes better.
    fn finish(
        &self,
        reader: Reader,
        package: &Package,
        targets: impl Iterator<Item = Target>,
    ) -> Vec<Target> {
        let configured = self.configured_targets(reader);
        let mut seen = FxHashSet::default();
        targets
            .filter(|it| seen.insert((it.file.clone(), it.backend.unwrap_or(package.backend))))
            .filter(|it| {
                !self.is_excluded(&it.file) && configured.iter().all(|root| root.file != it.file)
            })
            .map(|target| Target { package: Some(package.directory.clone()), ..target })
            .collect()
    }

    /// The existing files that a path in the settings can mean.
    fn locate(&self, reader: Reader, path: &Path) -> impl Iterator<Item = PathBuf> {
        let path = self.environment.expand_tilde(path);
        let absolute = path.ancestors().last().filter(|_| path.is_absolute());
        let bases: Vec<&Path> = match absolute {
            Some(top) => vec![top],
            None => self.folders().iter().map(PathBuf::as_path).collect(),
        };
        let files: Vec<_> = bases.into_iter().filter_map(|base| reader.file(base, &path)).collect();
        files.into_iter()
    }
}

fn built_by_tasks(reader: Reader, package: &Package) -> impl Iterator<Item = Target> {
    package.builds.iter().filter_map(move |build| {
        let file = reader.file(&package.directory, with_nim_extension(build.file.clone()))?;
        Some(Target {
            is_test: file.starts_with(package.directory.join("tests")),
            backend: Some(build.backend),
            defines: build.defines.clone(),
            ..Target::new(file, Reason::Task(build.task.clone()))
        })
    })
}
