//! Finds a module by its name, and lists what it exports, from syntax alone.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Snapshot;
use crate::index::{Declaration, DeclarationKind, IndexedFile};
use crate::text::folded;
use crate::vfs::{Source, real_path};

pub struct ModuleApi {
    /// The first sentence of its documentation.
    pub summary: Option<String>,
    /// Its own in source order, then by file those that it includes or passes on, nearest first.
    pub exports: Vec<Export>,
}

pub struct Export {
    /// The one with the `*`, which may be a forward declaration.
    pub declaration: Declaration,
}

/// `name` is a file's path, or what an entry point or a test could import, or the end of the path
/// of files in the workspace. The first of these that finds anything decides.
pub fn modules_named(snapshot: &Snapshot, name: &str) -> Vec<Arc<Source>> {
    let Snapshot { files, workspace, .. } = snapshot;
    let name = name.trim().trim_matches('"');
    let has_extension = [".nim", ".nims"].iter().any(|it| name.ends_with(it));
    let file = PathBuf::from(if has_extension { name.to_owned() } else { format!("{name}.nim") });
    let read = |path: &Path| files.read(path).ok();
    let in_folder = workspace.folders().iter().find_map(|it| read(&real_path(&it.join(&file))));
    let imported = || {
        let loose =
            workspace.folders().iter().map(|it| workspace.root_of(files, &it.join("any.nim")));
        let mut roots = workspace.roots(files).into_iter().chain(loose);
        roots.find_map(|root| read(&root.resolve_import(files, &root.file, name)?))
    };
    if let Some(found) = in_folder.or_else(imported) {
        return vec![found];
    }
    let layout = workspace.scan(files);
    layout.sources.iter().filter(|path| path.ends_with(&file)).filter_map(|it| read(it)).collect()
}

pub fn module_api(snapshot: &Snapshot, source: &Arc<Source>) -> ModuleApi {
    let file = IndexedFile::new(source);
    let mut exported = snapshot.resolver(source).exports(&file);
    // An enum's values are listed with it.
    exported.retain(|it| it.kind() != DeclarationKind::EnumMember);
    let beside = source.path().parent().unwrap_or(source.path());
    exported.sort_by_cached_key(|it| {
        let path = it.source().path();
        (path != source.path(), !path.starts_with(beside), path.to_owned())
    });
    ModuleApi {
        summary: file.module().documentation().as_deref().map(first_sentence),
        exports: exported.into_iter().map(|declaration| Export { declaration }).collect(),
    }
}

impl Export {
    /// Without the `*`, and without the pragmas that do not concern a caller.
    pub fn signature(&self) -> String {
        compact_signature(&self.declaration)
    }

    /// The signatures of an object's exported fields, or the names of an enum's values.
    pub fn members(&self) -> Vec<String> {
        let children = self.declaration.kind().is_type().then(|| self.declaration.children());
        let member = |child: Declaration| match child.kind() {
            DeclarationKind::EnumMember => Some(child.name().to_owned()),
            DeclarationKind::Field if child.is_exported() => Some(compact_signature(&child)),
            _ => None,
        };
        // The branches of a `when` may repeat a field.
        let mut seen = FxHashSet::default();
        children
            .into_iter()
            .flatten()
            .filter_map(member)
            .filter(|it| seen.insert(it.clone()))
            .collect()
    }

    /// The first sentence of its documentation.
    pub fn summary(&self) -> Option<String> {
        let of_body = || self.declaration.bodies_in_file().find_map(|body| body.documentation());
        self.declaration.documentation().or_else(of_body).as_deref().map(first_sentence)
    }

    /// Whether its signature or a member contains `text`, ignoring case and underscores.
    pub fn mentions(&self, text: &str) -> bool {
        let wanted = folded(text.trim());
        [self.signature()].into_iter().chain(self.members()).any(|it| folded(&it).contains(&wanted))
    }
}

fn compact_signature(declaration: &Declaration) -> String {
    let (kind, detail) = (declaration.kind(), declaration.detail());
    let pragmas = detail.rfind("{.").filter(|_| kind.is_routine() && detail.ends_with('}'));
    let (detail, pragmas) = detail.split_at(pragmas.unwrap_or(detail.len()));
    let name = declaration.location();
    let joint = if detail.starts_with(['=', '{']) { " " } else { "" };
    let signature = format!("{}{}{joint}{}", kind.keyword(), name.as_str(), detail.trim_end());
    let words: Vec<_> = pragmas.split(|it: char| !it.is_alphanumeric()).collect();
    let mut kept = vec!["async", "discardable", "compileTime", "varargs", "error", "deprecated"];
    kept.retain(|pragma| words.contains(pragma));
    if kept.is_empty() { signature } else { format!("{signature} {{.{}.}}", kept.join(", ")) }
}

fn first_sentence(documentation: &str) -> String {
    let paragraph = documentation.trim().lines().take_while(|line| !line.trim().is_empty());
    let text = paragraph.map(str::trim).collect::<Vec<_>>().join(" ");
    let is_end = |&(at, _): &(usize, &str)| text[at + 2..].starts_with(char::is_uppercase);
    let end = text.match_indices(". ").find(is_end).map_or(text.len(), |(at, _)| at + 1);
    text[..end].to_owned()
}
