//! The symbols that structure a file.

use crate::index::{Declaration, DeclarationKind as K, IndexedFile};

#[derive(Debug)]
pub struct OutlineItem {
    pub declaration: Declaration,
    /// How many items it is inside. Its parent is the last item before it with a smaller depth.
    pub depth: usize,
}

/// Routines and types at any depth, their members, top-level variables, suites and tests, in
/// source order. What stands under a `when` is listed as if the `when` were not there.
pub fn outline(file: &IndexedFile) -> Vec<OutlineItem> {
    let mut around: Vec<Declaration> = Vec::new();
    let items = file.declarations().filter(is_listed).map(|declaration| {
        let mut owners = std::iter::successors(declaration.parent(), Declaration::parent);
        let nearest = owners.find_map(|owner| around.iter().rposition(|it| *it == owner));
        let depth = nearest.map_or(0, |depth| depth + 1);
        around.truncate(depth);
        around.push(declaration.clone());
        OutlineItem { declaration, depth }
    });
    items.collect()
}

fn is_listed(declaration: &Declaration) -> bool {
    let is_wanted = match declaration.kind() {
        K::Field => declaration.parent().is_some_and(|owner| owner.kind().is_type()),
        K::Const | K::Let | K::Var => declaration.is_top_level() && declaration.parent().is_none(),
        K::EnumMember | K::Suite | K::Test => true,
        kind => kind.is_routine() || kind.is_type(),
    };
    // VS Code throws the whole outline away if one name is blank.
    is_wanted && !declaration.name().trim().is_empty()
}
