//! Has each question compile its module under a file name that the compiler has not seen.
//!
//! That gives its types and routines numbers of their own, so nothing that the compiler has kept
//! of an earlier version can pass for them (see [`super::numbering`]). It also leaves the real
//! module whole for its importers. The file must exist, so it is in a view of the module's folder.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::focus::has_option;
use super::invocation::Invocation;
use super::modules::Module;
use super::query::Query;
use super::rewrite::literal;
use crate::project::Root;
use crate::syntax::{self, Import, ImportKind, NodeKind};
use crate::vfs::Files;

/// The compiler packs a file's number into 15 bits, and the project has files of its own.
const MAX_STAND_INS: usize = 8192;
const OWN_PATH: &str = "currentSourcePath";

/// Those of one process.
#[derive(Default)]
pub struct Aliases {
    count: usize,
    stand_ins: usize,
    /// The real paths, by their stand-ins' without the number.
    originals: FxHashMap<String, String>,
}

pub struct Alias {
    /// What the question compiles: its module, or the one that leads into its cycle of imports.
    pub host: StandIn,
    /// What it names, if that is another file. The compiler ties a file to its first includer for
    /// good, also one that later turns out to be a module.
    pub guest: Option<StandIn>,
    /// The other modules of the query's unit.
    partners: Vec<StandIn>,
    /// The other include files that need a new text. Under its real name, that would outdate the real
    /// module.
    parts: Vec<StandIn>,
    /// The real names of all those files, whether their texts are new or not.
    covered: Vec<PathBuf>,
}

/// A file that exists until this is dropped.
pub struct StandIn {
    pub path: PathBuf,
    pub text: String,
    pub original: PathBuf,
}

impl Aliases {
    pub fn next(
        &mut self,
        files: &Files,
        invocation: &mut Invocation,
        query: &Query,
    ) -> Option<Alias> {
        self.count += 1;
        let alias = Alias::new(files, invocation, query, self.count)?;
        for StandIn { path, original, .. } in alias.stand_ins() {
            self.stand_ins += 1;
            let stem = path.to_str()?.strip_suffix(&format!("{}~", self.count))?;
            self.originals.insert(stem.to_owned(), original.to_str()?.to_owned());
        }
        Some(alias)
    }

    pub fn is_used_up(&self) -> bool {
        self.stand_ins > MAX_STAND_INS
    }

    /// `reply` with the real names, also in the text of its messages. A tuple's field may still be
    /// that of an earlier alias, but uses in one are left to point nowhere.
    pub fn undo(&self, mut reply: String) -> String {
        let current = self.count.to_string();
        for (stem, original) in &self.originals {
            let undone = |row: &str| {
                let mut pieces = row.split(stem);
                let mut undone = pieces.next().unwrap_or_default().to_owned();
                for piece in pieces {
                    match piece.split_once('~') {
                        Some((number, rest)) if number == current || !row.starts_with("use\t") => {
                            undone.extend([original, rest]);
                        }
                        _ => undone.extend([stem, piece]),
                    }
                }
                undone
            };
            if reply.contains(stem) {
                reply = reply.split_inclusive('\n').map(undone).collect();
            }
        }
        reply
    }
}

impl Alias {
    /// `None` if the module must keep its name: if a macro's registry can find its types again, if it
    /// would see the links, or where links cannot be made.
    fn new(
        files: &Files,
        invocation: &mut Invocation,
        query: &Query,
        number: usize,
    ) -> Option<Alias> {
        let ([own, module], root) = (query.files(), &invocation.root.clone());
        let (unit, covered) = (query.unit(), query.unit_files());
        let lists_own_folder = |it: &&Module| {
            [OWN_PATH, "walkDir"].iter().all(|word| it.source.as_str().contains(word))
        };
        if covered.iter().any(lists_own_folder) || query.is_registered() && !query.may_swap() {
            return None;
        }
        // A cycle may compile only from where the root enters it. A guest cannot be reordered.
        let entry =
            query.ties.cycle.entry.as_deref().filter(|it| unit.iter().any(|one| one.is(it)));
        let host = entry
            .filter(|_| unit.first().is_some_and(|it| !reorders(it.source.as_str())))
            .unwrap_or(module);
        let partners = unit.iter().filter(|it| !it.is(host) && !it.is(own));
        let mut stand_in = |path: &Path| {
            StandIn::new(invocation, query.modules.list().iter().find(|it| it.is(path))?, number)
        };
        let mut alias = Alias {
            host: stand_in(host)?,
            guest: if own == host { None } else { Some(stand_in(own)?) },
            partners: partners.map(|it| stand_in(it.path())).collect::<Option<_>>()?,
            parts: Vec::new(),
            covered: covered.iter().map(|it| it.path().to_owned()).collect(),
        };
        let leads_to_stand_in = |alias: &Alias, file: &Module| {
            query.modules.needs_of(file).any(|it| alias.name_of(it.path()).is_some())
        };
        let lacks_stand_in = |alias: &Alias, file: &Module| {
            alias.name_of(file.path()).is_none()
                && (query.rewritten_text_of(file.path()).is_some()
                    || leads_to_stand_in(alias, file))
        };
        while let Some(part) = covered.iter().rfind(|it| lacks_stand_in(&alias, it)) {
            alias.parts.push(stand_in(part.path())?);
        }
        for file in covered {
            let rewritten = query.rewritten_text_of(file.path());
            let mut text = rewritten.unwrap_or(file.source.as_str()).to_owned();
            if leads_to_stand_in(&alias, file) {
                text = alias.redirected(files, root, file.path(), text);
            }
            let Alias { host, guest, partners, parts, .. } = &mut alias;
            let mut all = guest.iter_mut().chain([host]).chain(partners).chain(parts);
            if let Some(stand_in) = all.find(|it| file.is(&it.original)) {
                stand_in.text = text;
            }
        }
        let mut unnamed = alias.partners.iter().chain(&alias.parts);
        unnamed.try_for_each(|it| fs::write(&it.path, &it.text)).ok()?;
        Some(alias)
    }

    /// Whether the question compiles the file at `path` for itself alone.
    pub fn covers(&self, path: &Path) -> bool {
        self.covered.iter().any(|it| it == path)
    }

    /// The file that the question names.
    pub fn asked(&self) -> &StandIn {
        self.guest.as_ref().unwrap_or(&self.host)
    }

    /// The modules that must have been compiled once before, each with the text to do it from: the host
    /// to be tied to its guest, and any to be reordered.
    pub fn primers(&self) -> impl Iterator<Item = (&StandIn, String)> {
        let pragma = |it: &StandIn| match reorders(&it.text) {
            true => "{.experimental: \"codeReordering\".}\n".to_owned(),
            false => String::new(),
        };
        let include =
            self.guest.as_ref().map_or_default(|it| format!("include {}\n", literal(&it.path)));
        let partners = self.partners.iter().map(move |it| (it, pragma(it)));
        partners.filter(|it| !it.1.is_empty()).chain([(&self.host, pragma(&self.host) + &include)])
    }

    /// All that the compiler may hold as a module.
    pub fn modules(&self) -> impl Iterator<Item = &StandIn> {
        [&self.host].into_iter().chain(&self.guest).chain(&self.partners)
    }

    fn stand_ins(&self) -> impl Iterator<Item = &StandIn> {
        self.modules().chain(&self.parts)
    }

    fn name_of(&self, original: &Path) -> Option<&Path> {
        self.stand_ins().find(|it| it.original == original).map(|it| it.path.as_path())
    }

    /// The `text` of `path`, with its imports and includes leading to the stand-ins.
    fn redirected(&self, files: &Files, root: &Root, path: &Path, mut text: String) -> String {
        let tree = syntax::parse(&text);
        let mut imports = syntax::imports(&tree);
        imports.retain(|it| it.kind != ImportKind::Export);
        let new_path = |it: &Import| self.name_of(&root.resolve_import(files, path, &it.path)?);
        for listed in imports.chunk_by(|one, next| one.statement == next.statement).rev() {
            let statement = listed[0].statement;
            // Brackets take no whole path, so such a statement is spelt out.
            if !statement.descendants().any(|it| it.kind() == NodeKind::Array) {
                for (import, new) in listed.iter().rev().filter_map(|it| Some((it, new_path(it)?)))
                {
                    text.replace_range(Range::<usize>::from(import.range), &literal(new));
                }
            } else if listed.iter().any(|it| new_path(it).is_some()) {
                let item = |it: &Import| {
                    let all = if it.is_all { " {.all.}" } else { "" };
                    let name = it.alias.map_or_default(|name| format!(" as {}", name.text()));
                    literal(new_path(it).unwrap_or(it.path.as_ref())) + all + &name
                };
                let keyword =
                    if statement.kind() == NodeKind::Include { "include" } else { "import" };
                let mut spelt =
                    format!("{keyword} {}", Vec::from_iter(listed.iter().map(item)).join(", "));
                spelt.extend(statement.text().matches(['\r', '\n']));
                text.replace_range(Range::<usize>::from(statement.range()), &spelt);
            }
        }
        text
    }
}

impl StandIn {
    fn new(invocation: &mut Invocation, file: &Module, number: usize) -> Option<StandIn> {
        let (original, folder) = (file.path(), file.path().parent()?);
        let in_package = folder.strip_prefix(&invocation.root.working_directory);
        let levels =
            in_package.map_or(0, |it| it.components().count()).max(climb(file.source.as_str()));
        // Only the extension changes, so that the module keeps its name.
        let name = format!("{}~{number}~", original.file_name()?.to_str()?);
        let create = |view: &Path| fs::File::create_new(view.join(&name)).map(|_| view.join(&name));
        let path = invocation.shadows.view_of(folder, levels).and_then(create);
        let path = path.inspect_err(|it| log::debug!("no alias for {}: {it}", original.display()));
        Some(StandIn { path: path.ok()?, text: String::new(), original: original.to_owned() })
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        drop(fs::remove_file(&self.path));
    }
}

/// At least as many folders as a path in `text` leads up.
fn climb(text: &str) -> usize {
    let steps = ["../", "\"..\"", "parentDir"];
    let steps = &steps[..if text.contains(OWN_PATH) { 3 } else { 2 }];
    let in_line = |line: &str| steps.iter().map(|step| line.matches(step).count()).sum();
    text.lines().map(in_line).max().unwrap_or(0)
}

fn reorders(text: &str) -> bool {
    text.contains("codeReordering") && has_option(&syntax::parse(text), "codeReordering")
}
