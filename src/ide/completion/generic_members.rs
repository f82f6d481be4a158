//! The members that nimsuggest leaves out: routines of `system` whose first parameter is a generic
//! one, however narrow its constraint. Among them is the `len` of an `openArray`.

use std::sync::Arc;

use super::Suggestion;
use crate::ide::Snapshot;
use crate::index::{Declaration, DeclarationKind as K};
use crate::suggest::Symbol;
use crate::vfs::Source;

/// A receiver that fits the routine of this name and first parameter fits those after it too.
const WITNESSES: [(&str, &str, &[&str]); 2] = [
    ("low", "(x: openArray[", &["len"]),
    ("ashr", "(x: int", &["inc", "dec", "succ", "pred", "ord"]),
];

pub fn left_out(snapshot: &Snapshot, source: &Arc<Source>, listed: &[Symbol]) -> Vec<Suggestion> {
    let fits = |(name, parameter, _): &&(&str, &str, _)| {
        listed.iter().any(|it| it.name == *name && it.signature.contains(parameter))
    };
    let implied = WITNESSES.iter().filter(fits).flat_map(|it| it.2);
    let missing: Vec<_> =
        implied.filter(|name| listed.iter().all(|it| it.name != **name)).collect();
    if missing.is_empty() {
        return Vec::new();
    }
    let resolver = snapshot.resolver(source);
    let Some(system) = resolver.root().library().map(|it| it.join("system")) else {
        return Vec::new();
    };
    let system = system.as_os_str().as_encoded_bytes();
    let files = resolver.program().iter();
    let files =
        files.filter(|it| it.source().path().as_os_str().as_encoded_bytes().starts_with(system));
    let named =
        files.flat_map(|file| missing.iter().flat_map(|it| file.top_level_declarations_named(it)));
    named.filter(takes_generic_first).map(Suggestion::Symbol).collect()
}

fn takes_generic_first(routine: &Declaration) -> bool {
    let Some(first) = routine.parameters().next().map(|it| it.detail()) else { return false };
    let written = first.trim_start_matches([':', ' ']).trim_prefix("var ");
    routine.children().any(|it| it.kind() == K::GenericParameter && it.name() == written)
}
