//! For a name that the compiler does not know: export it, import it, or spell it otherwise.

use rustc_hash::FxHashSet;

use super::{Fix, Scene};
use crate::ide::editing::{insert, is_plain_name, replace};
use crate::ide::imports::{Patience, add_import, unimported};
use crate::ide::meaning::{Names, narrow};
use crate::index::{Declaration, DeclarationKind as K, IndexedFile, Occurrence, Role};
use crate::text::same_identifier;
use crate::vfs::FileEdits;

const MAX_IMPORTS: usize = 8;

/// Each is followed by the name in quotes.
const OPENINGS: [&str; 5] = [
    "undeclared identifier: ",
    "undeclared field: ",
    "attempting to call undeclared routine: ",
    "attempting to call routine: ",
    "the field ",
];

pub fn fixes(scene: &Scene) -> Vec<Fix> {
    let message = &scene.complaint.message;
    let quoted = OPENINGS.iter().find_map(|opening| message.strip_prefix(opening));
    let name = quoted.and_then(|quoted| quoted.split('\'').nth(1));
    let Some((name, at)) = name.and_then(|name| Some((name, scene.occurrence(name)?))) else {
        return Vec::new();
    };
    let spellings =
        scene.complaint.spellings.iter().filter(|it| is_plain_name(it)).map(|spelling| {
            scene.fix(format!("Change to `{spelling}`"), vec![replace(at.range(), spelling)])
        });
    exports(scene, name, at).into_iter().chain(imports(scene, name, at)).chain(spellings).collect()
}

fn imports(scene: &Scene, name: &str, at: Occurrence) -> Vec<Fix> {
    let is_wanted = |other: &str, kind: K| {
        same_identifier(name, other)
            && at.role != Role::ConstructorField
            && (!at.role.is_member() || kind.is_routine() || kind.is_type())
    };
    let (found, _) = unimported(&scene.names, Patience::Unlimited, MAX_IMPORTS, is_wanted);
    let fixes = found.iter().map(|it| {
        let edit = add_import(scene.source(), &it.module, &it.name, at.range().start());
        scene.fix(format!("Import `{}`", it.module), vec![edit])
    });
    fixes.collect()
}

/// Of the private symbols that the name would mean if they had a `*`.
fn exports(scene: &Scene, name: &str, at: Occurrence) -> Vec<Fix> {
    let Names { snapshot, resolver, file, .. } = &scene.names;
    let (files, here) = (&snapshot.files, file.source().path());
    let graph = snapshot.workspace.graph_covering(files, resolver.root(), here);
    let in_scope = resolver.names_in_scope(file, at.range().start());
    let seen: FxHashSet<_> =
        in_scope.iter().filter_map(|it| graph.module_of(it.source().path())).collect();
    // `undeclared field: 'x' for type lib.Box [type declared in …]`
    let owner = scene.complaint.message.split_once(" for type ").map(|(_, rest)| rest);
    let owner = owner.and_then(|rest| rest.split([' ', '[', ':']).next()?.rsplit('.').next());
    let is_meant = |it: &Declaration| match it.kind() {
        K::Field => {
            (at.role.is_member() || at.role == Role::ConstructorField)
                && it.parent().is_some_and(|it| it.kind() == K::Object)
        }
        _ => {
            let module = graph.module_of(it.source().path());
            it.is_top_level()
                && at.role != Role::ConstructorField
                && module.is_some_and(|it| seen.contains(it))
        }
    };
    let mut private = Vec::new();
    for source in graph.sources().filter(|it| graph.module_of(it.path()) != graph.module_of(here)) {
        let other = IndexedFile::new(source);
        let declared = other.declarations_named(name);
        // The `*` of a routine belongs on its forward declaration.
        let declared = declared.filter(|it| !it.is_exported() && it.forward_in_file().is_none());
        let is_own = |_: &Declaration| !snapshot.is_dependency(source.path());
        private.extend(declared.filter(is_meant).filter(is_own));
    }
    let is_owners = |it: &Declaration| it.parent().is_some_and(|it| Some(it.name()) == owner);
    narrow(&mut private, is_owners);
    let is_alone = private.len() == 1;
    private.into_iter().map(|it| export(it, is_alone)).collect()
}

fn export(private: Declaration, is_alone: bool) -> Fix {
    let starred = private.parent().filter(|_| private.kind() == K::EnumMember).unwrap_or(private);
    let (source, module) = (starred.source().clone(), starred.file().module());
    let described = match starred.parent() {
        Some(owner) => format!("{}.{}", owner.name(), starred.name()),
        None if is_alone => starred.name().to_owned(),
        None => starred.signature(),
    };
    // In `a=1`, the star must not join the operator.
    let rest = &source.as_str()[starred.name_range().end().into()..];
    let edits =
        vec![insert(starred.name_range().end(), if rest.starts_with('=') { "* " } else { "*" })];
    Fix {
        title: format!("Export `{described}` from `{}`", module.name()),
        edits: FileEdits { source, edits },
    }
}
