//! Chooses among the installed packages as nimble would, without running it or fetching anything.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::memo::Reader;
use super::package::manifest_in;
use super::paths::parent;
use super::{Environment, Package, Requirement, Version};

#[derive(Default)]
pub(super) struct Dependencies {
    /// Source directories, direct dependencies first.
    pub paths: Vec<PathBuf>,
    pub missing: Vec<Requirement>,
}

pub(super) struct Chooser<'a> {
    pub reader: Reader<'a>,
    pub environment: &'a Environment,
    /// The package whose `.nimble` file is in a directory.
    pub package_in: &'a dyn Fn(&Path) -> Option<Arc<Package>>,
    /// The search paths that the project's own configuration gives, as atlas and `nimble setup` do.
    pub configured: &'a [PathBuf],
}

/// A directory named `NAME-VERSION` or `NAME-VERSION-CHECKSUM`.
struct Installed {
    /// In lower case.
    name: String,
    /// `None` for a branch or commit.
    version: Option<Version>,
    is_head: bool,
    checksum: String,
    directory: PathBuf,
}

/// What one package can draw on.
struct Supply {
    developed: Vec<Arc<Package>>,
    installed: Vec<Installed>,
    lock: Option<Arc<Lock>>,
}

/// `nimble.lock`: version and checksum by lower-case name.
pub(super) struct Lock(BTreeMap<String, (Version, String)>);

impl Chooser<'_> {
    pub fn choose(&self, package: &Package) -> Dependencies {
        let home = &package.directory;
        let local =
            || self.reader.has_directory(home, "nimbledeps").then(|| home.join("nimbledeps"));
        let nimble = self.environment.nimble_override().or_else(local);
        let nimble = nimble.or_else(|| self.environment.nimble_directory());
        let stores = nimble.iter().flat_map(|it| ["pkgs2", "pkgs"].map(|store| it.join(store)));
        let supply = Supply {
            developed: self.developed(home),
            installed: stores.flat_map(|store| installed_in(self.reader, &store)).collect(),
            lock: Lock::of(self.reader, package),
        };
        // A dependency's own requirements can rule out an earlier choice. They only accumulate,
        // and the installed packages hold finitely many, so this ends.
        let mut constraints = Vec::new();
        loop {
            let known = constraints.len();
            let dependencies = self.walk(package, &supply, &mut constraints);
            if constraints.len() == known {
                return dependencies;
            }
        }
    }

    fn walk(
        &self,
        top: &Package,
        supply: &Supply,
        constraints: &mut Vec<Requirement>,
    ) -> Dependencies {
        let mut dependencies = Dependencies::default();
        let mut seen = FxHashSet::from_iter([top.name.to_lowercase(), "nim".to_owned()]);
        let mut queue = VecDeque::from(top.requires.clone());
        while let Some(requirement) = queue.pop_front() {
            if !constraints.contains(&requirement) {
                constraints.push(requirement.clone());
            }
            let key = requirement.key();
            if !seen.insert(key.clone()) || self.is_configured(&key) {
                continue;
            }
            let developed = supply.developed.iter().find(|it| it.name.to_lowercase() == key);
            let directory = match (developed, requirement.name.strip_prefix("file://")) {
                (Some(package), _) => Some(package.directory.clone()),
                (None, Some(path)) => Some(self.reader.directory(&top.directory, path)),
                (None, None) => self.best(supply, &requirement, constraints),
            };
            let package = directory.as_deref().and_then(self.package_in);
            let Some(package) = package else {
                dependencies.missing.extend(Some(requirement).filter(|it| !it.is_optional));
                continue;
            };
            // Installing moves the contents of `srcDir` to the top.
            let is_flattened =
                self.reader.files.list(&package.source_directory).entries().is_empty();
            let path = if is_flattened { &package.directory } else { &package.source_directory };
            dependencies.paths.push(path.clone());
            for needed in package.requires.iter().filter(|needed| !needed.is_optional) {
                let mut needed = needed.clone();
                needed.is_optional = requirement.is_optional;
                queue.push_back(needed);
            }
        }
        dependencies
    }

    /// The locked version if there is one, else the highest that suits everyone, or at least `wanted`.
    fn best(&self, supply: &Supply, wanted: &Requirement, all: &[Requirement]) -> Option<PathBuf> {
        let key = wanted.key();
        let mut candidates: Vec<_> = supply.installed.iter().filter(|it| it.name == key).collect();
        if candidates.is_empty() && wanted.name.contains("://") {
            let url = wanted.name.trim_end_matches('/').trim_end_matches(".git");
            let quoted = [format!("{url}\""), format!("{url}.git\"")];
            let is_from_url =
                |it: &&Installed| quoted.iter().any(|url| self.was_installed_as(it, url));
            candidates.extend(supply.installed.iter().filter(is_from_url));
        }
        let locked = supply.lock.as_ref().and_then(|lock| lock.0.get(&candidates.first()?.name));
        let rank = |it: &Installed| {
            let suits = |one: &Requirement| it.version.as_ref().is_none_or(|it| one.accepts(it));
            let is_exact = match (locked, &wanted.reference) {
                (Some((version, _)), _) if it.version.as_ref() != Some(version) => return None,
                (Some((_, checksum)), _) => it.checksum == *checksum,
                (None, Some(reference)) => self.was_installed_as(it, reference),
                (None, None) => suits(wanted).then_some(false)?,
            };
            let suits_all = all.iter().filter(|other| other.key() == key).all(suits);
            Some((is_exact, suits_all, it.is_head, it.version.clone()))
        };
        // Of equals the last wins, and `pkgs2` should.
        let ranked = candidates.into_iter().rev().filter_map(|it| Some((rank(it)?, it)));
        let (_, best) = ranked.max_by(|left, right| left.0.cmp(&right.0))?;
        Some(match link_in(self.reader, &best.directory) {
            Some([manifest, _]) => parent(&manifest).to_owned(),
            None => self.reader.real_path(&best.directory),
        })
    }

    /// Whether nimble's record of the installation mentions this URL, commit or tag.
    fn was_installed_as(&self, installed: &Installed, origin: &str) -> bool {
        let record = self.reader.files.read_saved(&installed.directory.join("nimblemeta.json"));
        record.is_ok_and(|record| record.as_str().contains(origin))
    }

    fn is_configured(&self, key: &str) -> bool {
        let is_named =
            |path: &Path| path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(key));
        self.configured.iter().any(|path| {
            let manifest = || {
                manifest_in(self.reader, path).or_else(|| manifest_in(self.reader, parent(path)))
            };
            self.reader.files.is_file(&path.join(format!("{key}.nim")))
                || manifest().is_some_and(|manifest| is_named(&manifest))
        })
    }

    /// The working copies that `nimble.develop` names, with those of the files that it includes.
    fn developed(&self, directory: &Path) -> Vec<Arc<Package>> {
        let mut packages = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = Vec::from_iter(self.reader.file(directory, "nimble.develop"));
        while let Some(file) = pending.pop() {
            let Some(json) = read_json(self.reader, &file).filter(|_| seen.insert(file.clone()))
            else {
                continue;
            };
            let paths = |key: &str| {
                let items = json[key].as_array().into_iter().flatten();
                items.filter_map(Value::as_str).collect::<Vec<_>>()
            };
            let here = parent(&file);
            pending
                .extend(paths("includes").iter().filter_map(|path| self.reader.file(here, path)));
            for path in paths("dependencies") {
                let copy = self.reader.directory(here, path);
                packages.extend((self.package_in)(&copy));
                pending.extend(self.reader.file(&copy, "nimble.develop"));
            }
        }
        packages
    }
}

impl Lock {
    pub fn of(reader: Reader, package: &Package) -> Option<Arc<Lock>> {
        let source =
            reader.files.read_saved(&reader.file(&package.directory, "nimble.lock")?).ok()?;
        Some(source.derived(|| {
            let json: Value = serde_json::from_str(source.as_str()).unwrap_or_default();
            let entries = json["packages"].as_object().into_iter().flatten();
            let entries = entries.filter_map(|(name, entry)| {
                let checksum = entry["checksums"]["sha1"].as_str().unwrap_or_default().to_owned();
                Some((name.to_lowercase(), (Version::parse(entry["version"].as_str()?)?, checksum)))
            });
            Lock(entries.collect())
        }))
    }

    pub fn nim(&self) -> Option<&Version> {
        self.0.get("nim").map(|(version, _)| version)
    }
}

/// What the compiler itself takes from a `--nimblePath`: each package's highest version.
pub(super) fn newest_in(reader: Reader, store: &Path) -> Vec<PathBuf> {
    let mut installed = installed_in(reader, store);
    if installed.is_empty() {
        return Vec::new();
    }
    installed.sort_by_cached_key(|it| {
        (it.name.clone(), std::cmp::Reverse((it.is_head, it.version.clone())))
    });
    installed.dedup_by(|later, first| later.name == first.name);
    let real_store = reader.real_path(store);
    let directory = |it: &Installed| {
        let link = it.is_head.then(|| link_in(reader, &it.directory)).flatten();
        let name = it.directory.file_name().unwrap_or_default();
        link.map_or_else(|| reader.directory(&real_store, name), |[_, sources]| sources)
    };
    [real_store.clone()].into_iter().chain(installed.iter().map(directory)).collect()
}

fn installed_in(reader: Reader, store: &Path) -> Vec<Installed> {
    let listing = reader.files.list(store);
    let directories = listing.entries().iter().filter(|entry| entry.is_dir);
    let parse = |whole: &str| {
        let is_checksum =
            |text: &str| text.len() == 40 && text.bytes().all(|it| it.is_ascii_hexdigit());
        let split = whole.rsplit_once('-').filter(|(_, checksum)| is_checksum(checksum));
        let (rest, checksum) = split.unwrap_or((whole, ""));
        let (name, version) = match rest.split_once("-#") {
            Some((name, _)) => (name, None),
            None => rest
                .rsplit_once('-')
                .and_then(|(name, it)| Some((name, Some(Version::parse(it)?))))?,
        };
        Some(Installed {
            name: name.to_lowercase(),
            version,
            is_head: rest.ends_with("-#head"),
            checksum: checksum.to_owned(),
            directory: store.join(whole),
        })
    };
    directories.filter_map(|entry| parse(entry.name.to_str()?)).collect()
}

/// An old `nimble develop` leaves a link: the `.nimble` file, then the source directory.
fn link_in(reader: Reader, directory: &Path) -> Option<[PathBuf; 2]> {
    let listing = reader.files.list(directory);
    let mut names = listing.entries().iter().map(|entry| Path::new(&entry.name));
    let name = names.find(|name| name.extension().is_some_and(|it| it == "nimble-link"))?;
    let link = reader.files.read_saved(&directory.join(name)).ok()?;
    let mut paths = link.as_str().lines().map(|line| reader.real_path(&directory.join(line)));
    Some([paths.next()?, paths.next()?])
}

fn read_json(reader: Reader, path: &Path) -> Option<Value> {
    serde_json::from_str(reader.files.read_saved(path).ok()?.as_str()).ok()
}
