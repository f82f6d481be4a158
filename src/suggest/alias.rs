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
use crate::syntax::{self, ImportKind, NodeKind, TokenKind};
use crate::text::same_identifier;
use crate::vfs::Files;

pub struct Alias {
    pub module: StandIn,
    /// For a question in an include file, which the compiler ties to its first includer for good.
    pub include: Option<StandIn>,
    /// New texts for the other files of the module, which keep their names.
    pub parts: Vec<(PathBuf, String)>,
}

/// An empty file, until this is dropped.
pub struct StandIn {
    pub path: PathBuf,
    pub text: String,
    original: PathBuf,
}

impl Alias {
    /// `None` if the module must keep its name: in a cycle of imports, or where links cannot be made.
    pub fn of(
        files: &Files,
        invocation: &mut Invocation,
        query: &Query,
        number: usize,
    ) -> Option<Alias> {
        let ([own, module], root) = (query.files(), &invocation.root.clone());
        query.cycle().is_empty().then_some(())?;
        let mut stand_in = |path| {
            StandIn::new(invocation, query.modules.list().iter().find(|it| it.is(path))?, number)
        };
        let include = if own == module { None } else { Some(stand_in(own)?) };
        let mut alias = Alias { module: stand_in(module)?, include, parts: Vec::new() };
        for part in query.parts() {
            let rewritten = query.rewritten_text_of(part.path());
            let mut text = rewritten.unwrap_or(part.source.as_str()).to_owned();
            if module != root.file {
                hide_main_module(&mut text);
            }
            if let Some(include) = &alias.include
                && query.modules.needs_of(part).any(|it| it.is(own))
            {
                text = including(include, files, root, part.path(), text)?;
            }
            if part.is(module) {
                alias.module.text = text;
            } else if let Some(include) = alias.include.as_mut().filter(|_| part.is(own)) {
                include.text = text;
            } else if text != part.source.as_str() {
                alias.parts.push((part.path().to_owned(), text));
            }
        }
        Some(alias)
    }

    /// The file that the question names.
    pub fn asked(&self) -> &StandIn {
        self.include.as_ref().unwrap_or(&self.module)
    }

    /// `reply` with the real names, also in the text of its messages.
    pub fn undo(&self, reply: String) -> String {
        self.include.iter().chain([&self.module]).fold(reply, |reply, it| {
            reply.replace(&*it.path.to_string_lossy(), &it.original.to_string_lossy())
        })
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

/// The `text` of `path`, with `stand_in` included for its original. `None` if that is named in
/// brackets, which take no whole path.
fn including(
    stand_in: &StandIn,
    files: &Files,
    root: &Root,
    path: &Path,
    mut text: String,
) -> Option<String> {
    let tree = syntax::parse(&text);
    for import in syntax::imports(&tree).iter().rev().filter(|it| it.kind == ImportKind::Include) {
        if root.resolve_import(files, path, &import.path).is_some_and(|it| it == stand_in.original)
        {
            let mut around = tree.covering(import.range).ancestors();
            (!around.any(|it| it.kind() == NodeKind::Array)).then_some(())?;
            text.replace_range(Range::<usize>::from(import.range), &literal(&stand_in.path));
        }
    }
    Some(text)
}
