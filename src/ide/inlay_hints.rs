//! Inferred types after names, parameters' names before arguments, and marks around calls that can raise.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::meaning::{Names, is_type};
use super::parameter_hints::parameter_hints;
use super::{Answer, Snapshot, rendering};
use crate::index::{Declaration, DeclarationKind, IndexedFile};
use crate::suggest::Urgency;
use crate::syntax::NodeKind;
use crate::text::{TextRange, TextSize};
use crate::vfs::Source;

#[derive(Debug, Clone, Copy)]
pub struct HintOptions {
    pub range: TextRange,
    /// Whether the caller asks again when told that slow hints are ready.
    pub can_come_later: bool,
}

#[derive(Debug)]
pub struct Hint {
    pub offset: TextSize,
    pub label: String,
    pub kind: HintKind,
    pub tooltip: Option<String>,
    /// Whether writing the label at its place gives the same program.
    pub is_insertable: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HintKind {
    Type,
    Parameter,
    Exception,
}

pub fn inlay_hints(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    options: HintOptions,
) -> anyhow::Result<Answer<Vec<Hint>>> {
    let wanted = &snapshot.settings().inlay_hints;
    let types =
        if wanted.types { type_hints(snapshot, source, options.range) } else { Ok(Vec::new()) };
    let mut hints = Answer::or_guess(types, Vec::new)?;
    if wanted.parameters {
        hints.value.extend(parameter_hints(&Names::new(snapshot, source), options.range));
    }
    if wanted.exceptions && !(wanted.exception_left.is_empty() && wanted.exception_right.is_empty())
    {
        let calls =
            snapshot.services.exception_hints.calls(snapshot, source, !options.can_come_later)?;
        for (call, tooltip) in calls {
            let sides =
                [(call.start(), &wanted.exception_left), (call.end(), &wanted.exception_right)];
            let shown = sides
                .into_iter()
                .filter(|(at, label)| !label.is_empty() && options.range.contains_inclusive(*at));
            hints.value.extend(shown.map(|(offset, label)| Hint {
                offset,
                label: label.clone(),
                kind: HintKind::Exception,
                tooltip: Some(tooltip.clone()),
                is_insertable: false,
            }));
        }
    }
    hints.value.sort_by_key(|hint| hint.offset);
    Ok(hints)
}

pub(super) fn type_hints(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    range: TextRange,
) -> anyhow::Result<Vec<Hint>> {
    use DeclarationKind::*;
    let file = IndexedFile::new(source);
    let is_wanted = |it: &Declaration| {
        matches!(it.kind(), Let | Var | Const | LoopVariable)
            && it.is_type_inferred()
            && it.name() != "_"
            && range.contains_inclusive(it.name_range().end())
    };
    let variables: Vec<_> = file.declarations().filter(is_wanted).collect();
    if variables.is_empty() {
        return Ok(Vec::new());
    }
    // `None` where the instances of a generic disagree.
    let mut types: FxHashMap<TextSize, Option<String>> = FxHashMap::default();
    for (offset, printed) in snapshot.compiler(source, Urgency::Background).variable_types(None)? {
        let name = is_type(&printed).then(|| rendering::type_name(&printed));
        types.entry(offset).or_insert(name.clone()).take_if(|known| Some(&*known) != name.as_ref());
    }
    let tree = source.tree();
    let hints = variables.iter().filter_map(|variable| {
        let name = types.get(&variable.name_range().start())?.as_ref()?;
        let binding = tree
            .covering(variable.name_range())
            .parent()
            .filter(|it| it.kind() == NodeKind::Binding)?;
        let is_alone = binding.parent()?.kind() == NodeKind::Definition
            && binding.next_sibling().is_some_and(|next| next.kind() == NodeKind::Value);
        let is_generic = tree.is_in_template(binding.range().start())
            || binding.ancestors().any(|node| node.child(NodeKind::GenericParams).is_some());
        let (offset, label) = (binding.range().end(), format!(": {name}"));
        Some(Hint {
            offset,
            label,
            kind: HintKind::Type,
            tooltip: None,
            is_insertable: is_alone && !is_generic,
        })
    });
    Ok(hints.collect())
}
