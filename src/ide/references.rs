//! Every use of a symbol: in the workspace for references, in one file for highlights.
//!
//! The index proposes each place that spells the name and settles those that it can prove. Only the
//! rest goes to a compiler, so a name with one meaning needs none.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::meaning::{Meaning, Names};
use super::{Answer, Snapshot, coverage};
use crate::index::{DeclarationKind, IndexedFile, Occurrence, Resolution, Resolver, Role};
use crate::project::Root;
use crate::suggest::{self, Point, Urgency};
use crate::text::{TextRange, TextSize};
use crate::vfs::{FileRange, Revision, Source};

/// Up to this many places are asked about one by one, where a list of uses cannot be trusted.
const MAX_SINGLE_QUESTIONS: usize = 64;

#[derive(Debug)]
pub struct Reference {
    pub location: FileRange,
    pub is_declaration: bool,
    pub is_write: bool,
}

#[derive(Default)]
pub struct Uses {
    pub found: Vec<Reference>,
    /// Places that may mean the symbol too, in code that the compiler may not have compiled.
    pub unconfirmed: Vec<FileRange>,
}

struct Search<'a> {
    names: Names<'a>,
    /// Where the search started.
    origin: TextRange,
    meaning: Meaning,
    /// Its declaration, and its forward declaration or bodies.
    declared_at: Vec<FileRange>,
    found: Vec<Candidate>,
    open: Vec<Candidate>,
}

struct Candidate {
    file: IndexedFile,
    occurrence: Occurrence,
    /// Whether the symbol is among what the index thinks it may mean, and whether it is alone there.
    is_likely: bool,
    is_unrivalled: bool,
}

/// In order of place.
pub fn references(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Answer<Vec<Reference>>> {
    Ok(search(Names::new(snapshot, source), offset, Search::in_workspace)?.map(|it| it.found))
}

/// The references, for someone who will take the list to be whole.
pub fn uses(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Answer<Uses>> {
    let answer = search(Names::new(snapshot, source), offset, Search::in_workspace)?;
    Ok(answer.map(|Uses { found, unconfirmed }| Uses {
        unconfirmed: coverage::unconfirmed(snapshot, unconfirmed, &found),
        found,
    }))
}

pub fn highlights(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Answer<Vec<Reference>>> {
    let names = Names { urgency: Urgency::Background, ..Names::new(snapshot, source) };
    Ok(search(names, offset, Search::in_file)?.map(|it| it.found))
}

fn search<'a>(
    names: Names<'a>,
    offset: TextSize,
    run: fn(&mut Search<'a>) -> anyhow::Result<()>,
) -> anyhow::Result<Answer<Uses>> {
    let Answer { value, gap } = names.at(offset)?;
    let Some((origin, meaning)) =
        value.and_then(|(name, all)| Some((name, all.into_iter().next()?)))
    else {
        return Ok(Answer { value: Uses::default(), gap });
    };
    let twins = meaning.declaration.iter().flat_map(|it| {
        names.resolver.bodies_of(it).into_iter().chain(names.resolver.forward_of(it))
    });
    let declared_at = twins.map(|twin| twin.location()).chain([meaning.location.clone()]).collect();
    let mut search =
        Search { names, origin, meaning, declared_at, found: Vec::new(), open: Vec::new() };
    let outcome = Answer::or_guess(run(&mut search), || ())?;
    let gap = gap.or(outcome.gap);

    // What the compiler has not confirmed may be code that it does not compile.
    let is_accepted = |it: &Candidate| if gap.is_some() { it.is_likely } else { it.is_unrivalled };
    let accepted = search.found.iter().chain(search.open.iter().filter(|it| is_accepted(it)));
    let mut references: Vec<_> = accepted.map(Candidate::reference).collect();
    references.sort_by(|left, right| left.location.cmp(&right.location));
    let unreported = search.open.iter().filter(|it| it.is_likely && !is_accepted(it));
    let unconfirmed = unreported.map(|it| it.reference().location).collect();
    Ok(Answer { value: Uses { found: references, unconfirmed }, gap })
}

impl Search<'_> {
    fn in_file(&mut self) -> anyhow::Result<()> {
        let candidates = self.propose(&self.names.resolver, &self.names.file);
        self.sort(candidates);
        self.settle_labels()?;
        self.settle_in_file()
    }

    fn in_workspace(&mut self) -> anyhow::Result<()> {
        let Snapshot { files, workspace, cancel, .. } = self.names.snapshot;
        if self.local_range().is_some() {
            return self.in_file();
        }
        let (layout, own_root) = (workspace.scan(files), self.names.resolver.root().clone());
        let (here, home) = (self.names.file.source().clone(), self.meaning.location.source.clone());
        let open = files.overlays().documents().iter().map(|document| document.source().clone());
        let saved = layout.sources.iter().filter_map(|path| files.read(path).ok());
        let mut seen = FxHashSet::default();
        // By configuration: one compiler can load all the files that share one.
        let mut groups: FxHashMap<Revision, (Arc<Root>, Vec<Arc<Source>>)> = FxHashMap::default();
        for source in [here.clone(), home.clone()].into_iter().chain(open).chain(saved) {
            cancel.check()?;
            let file = IndexedFile::new(&source);
            if file.occurrences_of(&self.name()).next().is_none()
                || !seen.insert(source.path().to_owned())
            {
                continue;
            }
            let is_reached = source.path() == here.path()
                || workspace.reaches_file(files, &own_root, source.path());
            let root =
                if is_reached { own_root.clone() } else { workspace.root_of(files, source.path()) };
            if !is_reached && !workspace.reaches_file(files, &root, home.path()) {
                continue;
            }
            let other = Resolver::new(files, workspace, &source).with_root(root.clone());
            let mut candidates =
                self.propose(if is_reached { &self.names.resolver } else { &other }, &file);
            let is_foreign =
                source.path() != here.path() && workspace.is_dependency(files, source.path());
            candidates.retain(|(it, _)| !is_foreign || it.occurrence.role == Role::Declaration);
            if root.configuration != own_root.configuration && self.meaning.declaration.is_some() {
                // Compiling the tests can take a minute: not for a name that has one meaning in sight.
                candidates.retain(|(it, _)| it.is_likely);
                candidates.iter_mut().for_each(|(it, is_settled)| *is_settled |= it.is_unrivalled);
            }
            if candidates.iter().any(|(it, is_proven)| !is_proven && !it.is_label()) {
                groups
                    .entry(suggest::sharing_key(&root))
                    .or_insert((root, Vec::new()))
                    .1
                    .push(source);
            }
            self.sort(candidates);
        }
        self.settle_labels()?;
        let is_here = |source: &Arc<Source>| source.path() == here.path();
        if is_here(&home) && groups.values().flat_map(|(_, sources)| sources).all(is_here) {
            self.settle_in_file()?;
        } else {
            groups
                .into_values()
                .try_for_each(|(root, sources)| self.settle_under(root, &sources))?;
        }
        layout.limit.as_ref().map_or(Ok(()), |limit| Err(anyhow::anyhow!("{limit}")))
    }

    /// Each occurrence that is not proven to be something else, and whether it is proven to be this.
    fn propose(&self, resolver: &Resolver, file: &IndexedFile) -> Vec<(Candidate, bool)> {
        let is_parameter = self.kind() == Some(DeclarationKind::Parameter);
        let visible =
            self.meaning.declaration.as_ref().filter(|_| is_parameter).and_then(|it| it.parent());
        let visible = visible.map(|routine| routine.range()).or(self.local_range());
        let is_home = file.source().path() == self.meaning.location.source.path();
        let has_tuples = file.occurrences_of(&self.name()).any(|it| it.role == Role::TupleField);
        let is_possible = |it: &Occurrence| match it.role {
            Role::Define => false,
            Role::NamedArgument => is_parameter,
            Role::ConstructorField | Role::TupleField => {
                self.kind() == Some(DeclarationKind::Field)
            }
            _ => visible.is_none_or(|range| is_home && range.contains_range(it.range())),
        };
        let proposed =
            file.occurrences_of(&self.name()).filter(is_possible).filter_map(|occurrence| {
                let resolution = resolver.resolve_occurrence(file, occurrence);
                let candidates = resolution.declarations();
                let is_likely =
                    candidates.iter().any(|it| self.declared_at.contains(&it.location()));
                let is_proven = matches!(resolution, Resolution::Proven(_));
                let is_unrivalled = is_likely
                    && candidates.len() == 1
                    && !(has_tuples && occurrence.role.is_member());
                let candidate =
                    Candidate { file: file.clone(), occurrence, is_likely, is_unrivalled };
                (is_likely || !is_proven).then_some((candidate, is_proven))
            });
        proposed.collect()
    }

    fn sort(&mut self, candidates: Vec<(Candidate, bool)>) {
        for (candidate, is_proven) in candidates {
            let is_origin = candidate.occurrence.range() == self.origin
                && candidate.file.source().path() == self.names.file.source().path();
            if is_proven || is_origin { &mut self.found } else { &mut self.open }.push(candidate);
        }
    }

    fn settle_labels(&mut self) -> anyhow::Result<()> {
        let labels: Vec<_> = self.open.extract_if(.., |it| it.is_label()).collect();
        for label in labels.into_iter().filter(|label| label.is_likely) {
            let names = Names::new(self.names.snapshot, label.file.source());
            let meanings = names.at(label.occurrence.range().start())?.value;
            if meanings.is_some_and(|(_, all)| all.len() == 1 && self.is_among(&all)) {
                self.found.push(label);
            }
        }
        Ok(())
    }

    /// With the resident compiler, which is at hand but whose lists of uses have gaps.
    fn settle_in_file(&mut self) -> anyhow::Result<()> {
        if self.open.is_empty() {
            return Ok(());
        }
        let source = self.names.file.source().clone();
        let compiler = self.names.snapshot.compiler(&source, self.names.urgency);
        let points = compiler.uses_in_file(self.origin)?;
        let offsets: FxHashSet<_> =
            points.iter().map(|point| point.offset(source.text())).collect();
        let is_spelt =
            |&offset: &TextSize| self.found.iter().chain(&self.open).any(|it| it.covers(offset));
        let is_few = self.open.len() <= MAX_SINGLE_QUESTIONS;
        let is_trusted = !offsets.is_empty() && (!is_few || offsets.iter().all(is_spelt));
        if is_trusted {
            self.found.extend(self.open.extract_if(.., |it| it.is_at(&offsets)));
        }
        // Each instance of a generic type has fields of its own.
        if is_few && (!is_trusted || self.kind() == Some(DeclarationKind::Field)) {
            for mut candidate in std::mem::take(&mut self.open) {
                let meanings = self.names.compiled(candidate.occurrence.range())?;
                candidate.is_unrivalled &= meanings.is_empty();
                if self.is_among(&meanings) { &mut self.found } else { &mut self.open }
                    .push(candidate);
            }
        }
        Ok(())
    }

    fn settle_under(&mut self, root: Arc<Root>, sources: &[Arc<Source>]) -> anyhow::Result<()> {
        let Search { names, meaning, origin, .. } = &*self;
        let snapshot = names.snapshot;
        // Only a declaration is sure to be compiled under every root that uses it.
        let anchor = match meaning.declaration {
            Some(_) => meaning.location.clone(),
            None => FileRange { source: names.file.source().clone(), range: *origin },
        };
        let compiler = |source: &Arc<Source>| {
            snapshot.compiler(source, Urgency::Interactive).under(root.clone())
        };
        let mut places = compiler(&anchor.source).uses(anchor.range, sources)?;
        let is_compiled =
            |it: &&Candidate| sources.iter().any(|source| source.path() == it.file.source().path());
        let second = self
            .found
            .iter()
            .filter(is_compiled)
            .find(|it| it.occurrence.role != Role::Declaration);
        if let Some(second) = second.filter(|_| places.is_empty()) {
            places = compiler(second.file.source()).uses(second.occurrence.range(), sources)?;
        }
        let mut points: FxHashMap<_, Vec<Point>> = FxHashMap::default();
        for place in places {
            points.entry(place.path).or_default().push(place.point);
        }
        for source in sources {
            let points = points.get(source.path()).into_iter().flatten();
            let offsets = points.map(|point| point.offset(source.text())).collect();
            let is_used =
                |it: &mut Candidate| it.file.source().path() == source.path() && it.is_at(&offsets);
            self.found.extend(self.open.extract_if(.., is_used));
            // The compiler has either taken the rest for something else, or not compiled it.
            let doubtful = self
                .open
                .iter_mut()
                .filter(|it| it.is_unrivalled && it.file.source().path() == source.path());
            for candidate in doubtful {
                let symbols =
                    compiler(source).recorded_definitions(candidate.occurrence.range())?;
                let meanings = self.names.meanings_of(symbols);
                candidate.is_unrivalled =
                    meanings.iter().all(|it| self.declared_at.contains(&it.location));
            }
        }
        Ok(())
    }

    fn name(&self) -> String {
        self.names.file.source().as_str()[self.origin].to_owned()
    }

    fn kind(&self) -> Option<DeclarationKind> {
        self.meaning.declaration.as_ref().map(|declaration| declaration.kind())
    }

    /// The routine around a symbol that nothing outside it can name. A template's locals can be.
    fn local_range(&self) -> Option<TextRange> {
        use DeclarationKind::*;
        let declaration = self.meaning.declaration.as_ref()?;
        let parent = declaration.parent().filter(|it| !matches!(it.kind(), Template | Macro))?;
        let is_local = !declaration.is_top_level()
            && !matches!(declaration.kind(), Field | EnumMember | Parameter);
        (is_local && declaration.source().path() == self.names.file.source().path())
            .then(|| parent.range())
    }

    fn is_among(&self, meanings: &[Meaning]) -> bool {
        meanings.iter().any(|meaning| self.declared_at.contains(&meaning.location))
    }
}

impl Candidate {
    fn is_label(&self) -> bool {
        matches!(
            self.occurrence.role,
            Role::NamedArgument | Role::ConstructorField | Role::TupleField
        )
    }

    fn covers(&self, offset: TextSize) -> bool {
        self.occurrence.range().contains(offset)
    }

    /// The compiler may point inside a backtick.
    fn is_at(&self, offsets: &FxHashSet<TextSize>) -> bool {
        let start = self.occurrence.range().start();
        offsets.contains(&start)
            || self.covers(start + TextSize::new(1))
                && offsets.contains(&(start + TextSize::new(1)))
    }

    fn reference(&self) -> Reference {
        let role = self.occurrence.role;
        Reference {
            location: FileRange {
                source: self.file.source().clone(),
                range: self.occurrence.range(),
            },
            is_declaration: role == Role::Declaration,
            is_write: matches!(
                role,
                Role::Declaration | Role::Write | Role::MemberWrite | Role::ConstructorField
            ),
        }
    }
}
