//! Go to definition and declaration. They differ for a routine with a forward declaration.

use std::sync::Arc;

use super::meaning::{Meaning, Names};
use super::{Answer, Snapshot};
use crate::index::{Declaration, Resolver};
use crate::text::{TextRange, TextSize};
use crate::vfs::{FileRange, Source};

#[derive(Debug)]
pub struct Navigation {
    /// The name that was asked about.
    pub origin: TextRange,
    /// Never empty.
    pub targets: Vec<Target>,
}

#[derive(Debug)]
pub struct Target {
    pub name: FileRange,
    /// The whole declaration.
    pub full_range: TextRange,
}

pub fn definition(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Answer<Option<Navigation>>> {
    navigate(snapshot, source, offset, |resolver, found| resolver.bodies_of(found))
}

pub fn declaration(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Answer<Option<Navigation>>> {
    navigate(snapshot, source, offset, |resolver, found| Vec::from_iter(resolver.forward_of(found)))
}

fn navigate(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
    preferred: impl Fn(&Resolver, &Declaration) -> Vec<Declaration>,
) -> anyhow::Result<Answer<Option<Navigation>>> {
    let names = Names::new(snapshot, source);
    let targets = |meaning: Meaning| {
        let others = meaning.declaration.iter().flat_map(|found| preferred(&names.resolver, found));
        let others: Vec<_> = others.map(Meaning::from).collect();
        if others.is_empty() { vec![meaning] } else { others }
    };
    Ok(names.at(offset)?.map(|found| {
        let (origin, meanings) = found?;
        Some(Navigation {
            origin,
            targets: meanings.into_iter().flat_map(targets).map(Target::from).collect(),
        })
    }))
}

impl Navigation {
    pub(super) fn to(origin: TextRange, declarations: Vec<Declaration>) -> Option<Navigation> {
        let targets: Vec<_> =
            declarations.into_iter().map(Meaning::from).map(Target::from).collect();
        (!targets.is_empty()).then_some(Navigation { origin, targets })
    }
}

impl From<Meaning> for Target {
    fn from(Meaning { location, declaration, .. }: Meaning) -> Target {
        let full_range = declaration.map_or(location.range, |it| it.range().cover(location.range));
        Target { name: location, full_range }
    }
}
