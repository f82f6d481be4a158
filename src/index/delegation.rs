//! Follows a template to the others that it calls, any of which may declare names in its caller.

use rustc_hash::FxHashSet;

use super::declaration::TAKES_UNTYPED;
use super::lookup::Site;
use super::{Declaration, DeclarationKind as K, IndexedFile, Resolver, Role};

const MAX_TEMPLATES: usize = 64;

impl Resolver<'_> {
    /// The files of `templates` and of all that they may expand. Any namesake counts. `None` if that
    /// cannot be told, as for a macro.
    pub(super) fn files_expanded_by(&self, templates: &[Declaration]) -> Option<Vec<IndexedFile>> {
        let (mut found, mut seen) = (templates.to_vec(), FxHashSet::default());
        let mut next = 0;
        while let Some(template) = found.get(next).cloned() {
            next += 1;
            // Such as the `&` of `std/strformat`, which every use of `&` would lead to.
            if template.location().as_str().starts_with('`') && is_typed_macro(&template) {
                continue;
            }
            (template.kind() == K::Template && found.len() <= MAX_TEMPLATES).then_some(())?;
            let file = &template.file;
            let names = file.unquoted_occurrences_in(template.range());
            for name in names.filter(|it| it.role != Role::Declaration) {
                let key = file.index.key(name.name);
                let own = Site::of(file, name).nearest(key);
                if !name.role.is_member() && own.is_some_and(|it| it.kind() == K::Parameter) {
                    (!name.role.is_call()).then_some(())?;
                } else if seen.insert(key) {
                    let files = self.program().iter().filter(|it| it.index.name(key).is_some());
                    let namesakes = files.flat_map(|it| it.declarations_named(file.spelling(name)));
                    found
                        .extend(namesakes.filter(|it| matches!(it.kind(), K::Template | K::Macro)));
                }
            }
        }
        Some(found.into_iter().map(|it| it.file).collect())
    }
}

fn is_typed_macro(routine: &Declaration) -> bool {
    routine.kind() == K::Macro && !routine.has(TAKES_UNTYPED)
}
