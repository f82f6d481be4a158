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

/// The compiler packs a file's number into 15 bits, and each alias takes a few.
const MAX_ALIASES: usize = 2048;
const OWN_PATH: &str = "currentSourcePath";

/// Those of one process.
#[derive(Default)]
pub struct Aliases {
    count: usize,
    /// The real paths, by their stand-ins' without the number.
    originals: FxHashMap<String, String>,
}

pub struct Alias {
    pub module: StandIn,
    /// For a question in an include file, which the compiler ties to its first includer for good.
    pub include: Option<StandIn>,
    /// The modules that it imports and that import it, which would otherwise hold the real types.
    pub partners: Vec<StandIn>,
    /// New texts for the other files of all these, which keep their names.
    pub parts: Vec<(PathBuf, String)>,
    /// The real names of all those files, whether their texts are new or not.
    covered: Vec<PathBuf>,
}

/// A file that exists until this is dropped.
pub struct StandIn {
    pub path: PathBuf,
    pub text: String,
    original: PathBuf,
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
            let stem = path.to_str()?.strip_suffix(&format!("{}~", self.count))?;
            self.originals.insert(stem.to_owned(), original.to_str()?.to_owned());
        }
        Some(alias)
    }

    pub fn is_used_up(&self) -> bool {
        self.count > MAX_ALIASES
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
    /// `None` if the module must keep its name: in a long cycle of imports, if a macro's registry
    /// may hold its types, if it would see the links, or where links cannot be made.
    fn new(
        files: &Files,
        invocation: &mut Invocation,
        query: &Query,
        number: usize,
    ) -> Option<Alias> {
        let ([own, module], root) = (query.files(), &invocation.root.clone());
        let partners = partners(query)?;
        let others = partners.iter().flat_map(|it| query.modules.with_includes(it.path()));
        let covered: Vec<_> = query.parts().into_iter().chain(others).collect();
        let lists_own_folder = |it: &&Module| {
            [OWN_PATH, "walkDir"].iter().all(|word| it.source.as_str().contains(word))
        };
        if covered.iter().any(lists_own_folder)
            || query.stateful().may_keep_types(&covered, &covered)
        {
            return None;
        }
        let mut stand_in = |path: &Path| {
            StandIn::new(invocation, query.modules.list().iter().find(|it| it.is(path))?, number)
        };
        let mut alias = Alias {
            module: stand_in(module)?,
            include: if own == module { None } else { Some(stand_in(own)?) },
            partners: partners.iter().map(|it| stand_in(it.path())).collect::<Option<_>>()?,
            parts: Vec::new(),
            covered: covered.iter().map(|it| it.path().to_owned()).collect(),
        };
        for part in covered {
            let rewritten = query.rewritten_text_of(part.path());
            let mut text = rewritten.unwrap_or(part.source.as_str()).to_owned();
            if query.modules.needs_of(part).any(|it| alias.name_of(it.path()).is_some()) {
                text = alias.redirected(files, root, part.path(), text);
            }
            let Alias { module, include, partners, parts, .. } = &mut alias;
            match include
                .iter_mut()
                .chain([module])
                .chain(partners)
                .find(|it| part.is(&it.original))
            {
                Some(stand_in) => stand_in.text = text,
                None if text != part.source.as_str() => parts.push((part.path().to_owned(), text)),
                None => {}
            }
        }
        alias.partners.iter().try_for_each(|it| fs::write(&it.path, &it.text)).ok()?;
        Some(alias)
    }

    /// Whether the question compiles the file at `path` for itself alone.
    pub fn covers(&self, path: &Path) -> bool {
        self.covered.iter().any(|it| it == path)
    }

    /// The file that the question names.
    pub fn asked(&self) -> &StandIn {
        self.include.as_ref().unwrap_or(&self.module)
    }

    /// What its module must have been compiled from once before, to be tied to its include file
    /// and to be reordered.
    pub fn primer(&self) -> String {
        let reorders = self.module.text.contains("codeReordering")
            && has_option(&syntax::parse(&self.module.text), "codeReordering");
        let pragma = reorders.then(|| "{.experimental: \"codeReordering\".}\n".to_owned());
        let include = self.include.as_ref().map(|it| format!("include {}\n", literal(&it.path)));
        pragma.into_iter().chain(include).collect()
    }

    fn stand_ins(&self) -> impl Iterator<Item = &StandIn> {
        self.include.iter().chain([&self.module]).chain(&self.partners)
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

/// The rest of the query's cycle of imports. `None` unless each imports the query's module itself:
/// a longer cycle may compile only when it is entered where the root enters it.
fn partners(query: &Query) -> Option<Vec<&Module>> {
    let [_, module] = query.files();
    let imports_it = |partner: &&Module| {
        let parts = query.modules.with_includes(partner.path());
        parts.iter().flat_map(|it| query.modules.needs_of(it)).any(|it| it.is(module))
    };
    let mut partners = query.cycle();
    partners.retain(|it| !it.is_include && !it.is(module));
    partners.iter().all(imports_it).then_some(partners)
}
