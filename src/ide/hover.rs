//! A name's signature and documentation.

use std::fmt;
use std::sync::Arc;

use super::meaning::{Meaning, Names};
use super::{Answer, Snapshot, rendering};
use crate::index::{Declaration, DeclarationKind};
use crate::text::{TextRange, TextSize};
use crate::vfs::Source;

/// Where the meaning is open, more than this would fill the screen.
const MAX_MEANINGS: usize = 5;

#[derive(Debug)]
pub struct Hover {
    pub range: TextRange,
    pub meanings: Vec<Description>,
}

#[derive(Debug)]
pub struct Description {
    /// Nim code.
    pub signature: String,
    pub documentation: String,
}

pub fn hover(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Answer<Option<Hover>>> {
    let names = Names::new(snapshot, source);
    let Answer { value, mut gap } = names.at(offset)?;
    let Some((range, meanings)) = value else { return Ok(Answer { value: None, gap }) };
    let mut inferred = None;
    if let [meaning] = &meanings[..]
        && meaning.declaration.as_ref().is_some_and(Declaration::is_type_inferred)
        && gap.is_none()
    {
        Answer { value: inferred, gap } = Answer::or_guess(names.type_of(range, meaning), || None)?;
    }
    let describe = |meaning: &Meaning| {
        let forward = || names.resolver.forward_of(meaning.declaration.as_ref()?)?.documentation();
        let documentation = Some(meaning.documentation()).filter(|it| !it.is_empty());
        Description {
            signature: signature(meaning, inferred.as_deref()),
            documentation: documentation.or_else(forward).unwrap_or_default(),
        }
    };
    let meanings = meanings.iter().take(MAX_MEANINGS).map(describe).collect();
    Ok(Answer { value: Some(Hover { range, meanings }), gap })
}

/// As the source has it, with the type that the source leaves out.
pub(super) fn signature(meaning: &Meaning, inferred: Option<&str>) -> String {
    let Some(declaration) = &meaning.declaration else {
        return meaning.symbol.as_ref().map_or_default(rendering::signature);
    };
    let (signature, detail) = (declaration.signature(), declaration.detail());
    let Some(inferred) = inferred else { return signature };
    let head = signature.trim_suffix(&detail).trim_end();
    match declaration.kind() {
        kind if kind.is_routine() => format!("{head}{}", rendering::routine_detail(inferred)),
        DeclarationKind::Const if detail.starts_with('=') => {
            format!("{head}: {} {detail}", rendering::type_name(inferred))
        }
        _ => format!("{head}: {}", rendering::type_name(inferred)),
    }
}

/// As plain text.
impl fmt::Display for Hover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.meanings.iter().flat_map(|it| [&*it.signature, &*it.documentation]);
        f.write_str(&parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n"))
    }
}
