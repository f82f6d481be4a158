//! Has each question compile its module under a file name that the compiler has not seen.
//!
//! That gives its types and routines numbers of their own, so nothing that the compiler has kept
//! of an earlier version can pass for them (see [`super::numbering`]). It also leaves the real
//! module whole for its importers. The file must exist, so it is in a view of the module's folder.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::invocation::Invocation;
use super::modules::Module;
use super::query::Query;
use super::rewrite::literal;
use crate::index::IndexedFile;
use crate::project::Root;
use crate::syntax::{self, Import, ImportKind, NodeKind, TokenKind};
use crate::text::same_identifier;
use crate::vfs::Files;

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

impl Alias {
    /// `None` if the module must keep its name: in a long cycle of imports, or where links cannot
    /// be made.
    pub fn of(
        files: &Files,
        invocation: &mut Invocation,
        query: &Query,
        number: usize,
    ) -> Option<Alias> {
        let ([own, module], root) = (query.files(), &invocation.root.clone());
        let partners = partners(query)?;
        let mut stand_in = |path: &Path| {
            StandIn::new(invocation, query.modules.list().iter().find(|it| it.is(path))?, number)
        };
        let mut alias = Alias {
            module: stand_in(module)?,
            include: if own == module { None } else { Some(stand_in(own)?) },
            partners: partners.iter().map(|it| stand_in(it.path())).collect::<Option<_>>()?,
            parts: Vec::new(),
            covered: Vec::new(),
        };
        let others = partners.iter().flat_map(|it| query.modules.with_includes(it.path()));
        for part in query.parts().into_iter().chain(others) {
            let rewritten = query.rewritten_text_of(part.path());
            let mut text = rewritten.unwrap_or(part.source.as_str()).to_owned();
            if module != root.file {
                hide_main_module(&mut text);
            }
            if query.modules.needs_of(part).any(|it| alias.name_of(it.path()).is_some()) {
                text = alias.redirected(files, root, part.path(), text);
            }
            let Alias { module, include, partners, parts, covered } = &mut alias;
            covered.push(part.path().to_owned());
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

    /// `reply` with the real names, also in the text of its messages.
    pub fn undo(&self, reply: String) -> String {
        self.stand_ins().fold(reply, |reply, it| {
            reply.replace(&*it.path.to_string_lossy(), &it.original.to_string_lossy())
        })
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
        let imports = IndexedFile::new(&file.source);
        let climbs = imports.imports().iter().map(|it| it.path.matches("..").count());
        let in_package = folder.strip_prefix(&invocation.root.working_directory);
        let levels = climbs.chain(in_package.map(|it| it.components().count())).max();
        // Only the extension changes, so that the module keeps its name.
        let name = format!("{}~{number}~", original.file_name()?.to_str()?);
        let create = |view: &Path| fs::File::create_new(view.join(&name)).map(|_| view.join(&name));
        let path = invocation.shadows.view_of(folder, levels.unwrap_or(0)).and_then(create);
        let path = path.inspect_err(|it| log::debug!("no alias for {}: {it}", original.display()));
        Some(StandIn { path: path.ok()?, text: String::new(), original: original.to_owned() })
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        drop(fs::remove_file(&self.path));
    }
}

/// A new file that a command names counts as the main module.
fn hide_main_module(text: &mut String) {
    const FLAG: &str = "isMainModule";
    if !text.contains(FLAG) {
        return;
    }
    let tree = syntax::parse(text);
    for token in tree.tokens().iter().filter(|it| it.kind == TokenKind::Name) {
        let written = &tree.text()[token.range()];
        if same_identifier(written, FLAG) {
            let range = Range::<usize>::from(token.range());
            text.replace_range(range, &format!("{:1$}", "false", written.len()));
        }
    }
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
