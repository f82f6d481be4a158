//! The compiler's record of uses, in the terms of a search: files and offsets.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Mention;
use crate::ide::Snapshot;
use crate::index::{IndexedFile, Occurrence};
use crate::project::Root;
use crate::suggest::{self, Symbol, Urgency};
use crate::text::TextSize;
use crate::vfs::{FileRange, Revision, Source};

/// The record of one configuration, with the files that it must hold, or that of one root.
pub struct Record<'a> {
    pub snapshot: &'a Snapshot,
    pub root: Arc<Root>,
    pub sources: Vec<Arc<Source>>,
}

/// Offsets by file.
pub type Places = FxHashMap<Revision, (Arc<Source>, FxHashSet<TextSize>)>;

impl<'a> Record<'a> {
    pub fn holding(
        snapshot: &'a Snapshot,
        needed: Vec<(Arc<Root>, Arc<Source>)>,
    ) -> Vec<Record<'a>> {
        let mut records: Vec<Record> = Vec::new();
        let mut seen = FxHashSet::default();
        for (root, source) in needed {
            let key = suggest::sharing_key(&root);
            if !seen.insert((key, source.path().to_owned())) {
                continue;
            }
            match records.iter_mut().find(|it| suggest::sharing_key(&it.root) == key) {
                Some(record) => record.sources.push(source),
                None => records.push(Record { snapshot, root, sources: vec![source] }),
            }
        }
        records
    }

    pub fn holds(&self, mention: &Mention) -> bool {
        match &self.sources[..] {
            [] => mention.root.id() == self.root.id(),
            sources => sources.iter().any(|it| it.path() == mention.file.source().path()),
        }
    }

    pub fn uses(&self, names: &[FileRange]) -> anyhow::Result<Places> {
        let mut places = Places::default();
        for name in names {
            for place in self.compiler(name).uses(name.range, &self.sources)? {
                let Ok(source) = self.snapshot.files.read(&place.path) else { continue };
                let offset = place.point.offset(source.text());
                let entry = places.entry(Revision::of(source.path()));
                entry.or_insert_with(|| (source, FxHashSet::default())).1.insert(offset);
            }
        }
        Ok(places)
    }

    pub fn definitions(&self, name: &FileRange) -> anyhow::Result<Vec<Symbol>> {
        self.compiler(name).recorded_definitions(name.range, &self.sources)
    }

    pub fn compiler(&self, name: &FileRange) -> suggest::Compiler<'_> {
        self.snapshot.compiler(&name.source, Urgency::Interactive).under(self.root.clone())
    }
}

pub fn holds(places: &Places, file: &IndexedFile, name: Occurrence) -> bool {
    places.get(&Revision::of(file.source().path())).is_some_and(|(_, offsets)| is_at(name, offsets))
}

/// The compiler may point inside a backtick.
pub fn is_at(name: Occurrence, offsets: &FxHashSet<TextSize>) -> bool {
    let second = name.range().start() + TextSize::new(1);
    offsets.contains(&name.range().start())
        || name.range().contains(second) && offsets.contains(&second)
}
