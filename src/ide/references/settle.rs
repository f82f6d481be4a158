//! The compiler's part of a search: deciding the mentions that the index has left open.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::record::{Places, Record, holds, is_at};
use super::{Mention, Search, Standing};
use crate::ide::meaning::{Meaning, Names};
use crate::ide::{Answer, Snapshot, coverage, in_parallel};
use crate::index::{Declaration, DeclarationKind as K, IndexedFile, Role};
use crate::process::MIN_RESIDENTS;
use crate::project::{Root, RootKind};
use crate::suggest::Urgency;
use crate::syntax::NodeKind;
use crate::text::{TextRange, TextSize};
use crate::vfs::{FileRange, Source};

/// Up to this many places are asked about one by one, where a list of uses cannot be trusted.
const MAX_SINGLE_QUESTIONS: usize = 64;
/// If all of them would take longer, a record is the quicker way.
const MAX_TIME_FOR_SINGLE_QUESTIONS: Duration = Duration::from_secs(3);
/// For roots that the shared record cannot speak for.
const MAX_EXTRA_COMPILERS: usize = 8;

impl Search<'_> {
    /// With the resident compiler, which is at hand but whose lists of uses have gaps.
    pub(super) fn settle_in_file(&mut self) -> anyhow::Result<()> {
        let is_open = |it: &Mention| {
            it.standing == Standing::Open && !it.is_in_string && it.probe().is_some()
        };
        let source = self.names.file.source().clone();
        let is_here = |it: &Mention| it.file.source().path() == source.path();
        let open: Vec<_> = self.mentions.iter().filter(|it| is_open(it) && is_here(it)).collect();
        if open.is_empty() {
            return Ok(());
        }
        let compiler = self.names.snapshot.compiler(&source, self.names.urgency);
        let points = compiler.uses_in_file(self.subject.origin.range, &self.to_compile(&open))?;
        self.has_compiled = true;
        let offsets: FxHashSet<_> = points.iter().map(|it| it.offset(source.text())).collect();
        let is_spelt = |&offset: &TextSize| {
            self.mentions.iter().any(|it| is_here(it) && it.occurrence.range().contains(offset))
        };
        let is_few = open.len() <= MAX_SINGLE_QUESTIONS;
        let is_trusted = !offsets.is_empty() && (!is_few || offsets.iter().all(is_spelt));
        if is_trusted {
            for mention in self.mentions.iter_mut().filter(|it| is_open(it) && is_here(it)) {
                if mention.probe() == Some(mention.occurrence)
                    && is_at(mention.occurrence, &offsets)
                {
                    mention.decide(Standing::Certain);
                }
            }
        }
        // The list misses a field that is reached through an instance from an earlier compilation.
        let is_whole = is_trusted && self.subject.kind() != Some(K::Field);
        let is_unsettled = |it: &Mention| {
            is_open(it)
                && is_here(it)
                && (!is_whole || it.is_accepted() || it.occurrence.role.is_label())
        };
        let left = (0..self.mentions.len()).filter(|&it| is_unsettled(&self.mentions[it]));
        self.ask_one_by_one(left.collect())
    }

    /// `numbers` are of mentions in this file. Too many go to the record, if there may be one.
    fn ask_one_by_one(&mut self, mut numbers: Vec<usize>) -> anyhow::Result<()> {
        if numbers.len() > MAX_SINGLE_QUESTIONS {
            numbers.retain(|&it| !self.mentions[it].is_accepted());
        }
        let (started, total) = (Instant::now(), numbers.len());
        for (asked, number) in numbers.into_iter().take(MAX_SINGLE_QUESTIONS).enumerate() {
            let expected = started.elapsed() * (total - asked) as u32 / asked.max(1) as u32;
            let is_too_much =
                total > MAX_SINGLE_QUESTIONS || expected > MAX_TIME_FOR_SINGLE_QUESTIONS;
            if is_too_much && self.names.has_record {
                return self.settle_by_record();
            }
            let mention = &self.mentions[number];
            let Some(probe) = mention.probe() else {
                continue;
            };
            let standing = self.standing_by(mention, &self.names.compiled(probe.range())?);
            self.mentions[number].decide(standing);
        }
        Ok(())
    }

    /// The places in this file that decide `open`. None if any may: generic code gets its instances
    /// from all that can see it.
    fn to_compile(&self, open: &[&Mention]) -> Vec<TextRange> {
        let places: Vec<_> = open.iter().map(|it| it.occurrence.range()).collect();
        let needs_instances = |it: &&Mention| !it.is_accepted() && self.is_in_generic_code(it);
        if !open.iter().any(needs_instances) {
            return places;
        }
        let span = places.into_iter().fold(self.subject.origin.range, TextRange::cover);
        let tree = self.names.resolver.tree(&self.names.file);
        let is_in_one_routine =
            tree.covering(span).ancestors().any(|it| it.kind() == NodeKind::Routine);
        Vec::from_iter(is_in_one_routine.then_some(span))
    }

    /// The record has no positions for these, so each takes a question to its root's own compiler.
    pub(super) fn settle_strings(&mut self) -> anyhow::Result<()> {
        let mut roots = FxHashSet::default();
        for number in 0..self.mentions.len() {
            let mention = &self.mentions[number];
            if !mention.is_in_string
                || mention.standing != Standing::Open
                || !mention.is_likely
                || mention.is_accepted()
            {
                continue;
            }
            roots.insert(mention.root.id());
            let Some(probe) = mention.probe().filter(|_| roots.len() <= MAX_EXTRA_COMPILERS) else {
                continue;
            };
            let names = Names {
                urgency: self.names.urgency,
                ..Names::new(self.names.snapshot, mention.file.source())
            };
            let standing = self.standing_by(mention, &names.compiled(probe.range())?);
            self.mentions[number].decide(standing);
        }
        Ok(())
    }

    /// With one record for each configuration, however many roots share it.
    pub(super) fn settle_by_record(&mut self) -> anyhow::Result<()> {
        let records = Record::holding(self.names.snapshot, self.needed_in_record());
        self.consult(&records)?;
        for record in &records {
            let alone = |root| Record { snapshot: record.snapshot, root, sources: Vec::new() };
            let alone: Vec<_> =
                self.roots_to_record_alone(record)?.into_iter().map(alone).collect();
            // More at once would evict each other between their questions.
            alone.chunks(MIN_RESIDENTS).try_for_each(|some| self.consult(some))?;
        }
        Ok(())
    }

    /// The files that the records must hold, each with the root that compiles it.
    pub(super) fn needed_in_record(&self) -> Vec<(Arc<Root>, Arc<Source>)> {
        let open = self.mentions.iter().filter(|it| self.is_worth_compiling(it));
        let mut needed: Vec<_> =
            open.map(|it| (it.root.clone(), it.file.source().clone())).collect();
        let is_generic = |it: &Mention| self.is_worth_compiling(it) && self.is_in_generic_code(it);
        let generic = || self.mentions.iter().filter(|it| is_generic(it));
        if self.is_thorough
            && (self.subject.implicit_caller().is_some()
                || self.may_be_instantiated_elsewhere(generic())
                || self.may_be_used_by_library())
        {
            needed.extend(self.roots_that_may_instantiate());
        } else {
            let generic = generic().filter(|it| !it.is_accepted());
            let files = &self.names.snapshot.files;
            needed.extend(
                generic.filter_map(|it| Some((it.root.clone(), files.read(&it.root.file).ok()?))),
            );
        }
        needed
    }

    /// Has the compiler look at code that the configuration leaves out, where nothing else decides.
    pub(super) fn settle_uncompiled(&mut self) -> anyhow::Result<()> {
        let undecided: Vec<_> = self.undecided().into_iter().map(Mention::location).collect();
        for place in undecided {
            let Some(number) = self.mentions.iter().position(|it| it.location() == place) else {
                continue;
            };
            let mention = &self.mentions[number];
            let Some(probe) = mention.probe() else { return Ok(()) };
            let compiler = self.names.snapshot.compiler(&place.source, Urgency::Interactive);
            let symbols =
                Answer::or_guess(compiler.definitions_if_compiled(probe.range()), Vec::new)?.value;
            match self.standing_by(mention, &self.names.meanings_of(symbols)) {
                // One such place is enough to refuse a rename.
                Standing::Open => return Ok(()),
                standing => self.mentions[number].standing = standing,
            }
        }
        Ok(())
    }

    /// The roots of open mentions that an error in the shared record may have hidden.
    fn roots_to_record_alone(&self, record: &Record) -> anyhow::Result<Vec<Arc<Root>>> {
        let is_hidden = |it: &&Mention| {
            self.is_worth_compiling(it)
                && it.is_likely
                && !it.is_accepted()
                && it.root.kind != RootKind::EntryPoint
                && record.holds(it)
        };
        let hidden: Vec<_> = self.mentions.iter().filter(is_hidden).collect();
        let Some(first) = hidden.first().filter(|_| record.sources.len() > 1) else {
            return Ok(Vec::new());
        };
        let troubled = record.compiler(&first.location()).files_with_errors(&record.sources)?;
        let mut seen = FxHashSet::default();
        let hidden = hidden.iter().filter(|it| troubled.contains(it.file.source().path()));
        let roots = hidden.map(|it| it.root.clone()).filter(|root| seen.insert(root.id()));
        Ok(roots.take(MAX_EXTRA_COMPILERS).collect())
    }

    fn consult(&mut self, records: &[Record]) -> anyhow::Result<()> {
        let declared = self.subject.declarations.iter().map(Declaration::location);
        let mut anchors: Vec<_> = declared.collect();
        if anchors.is_empty() {
            anchors.push(self.subject.origin.clone());
        }
        let has_labels = self
            .mentions
            .iter()
            .any(|it| it.standing == Standing::Open && it.occurrence.role.is_label());
        let owners = self.subject.owners().into_iter().filter(|_| has_labels);
        let owners: Vec<_> = owners.map(|it| it.location()).collect();
        let listed = in_parallel(records, |it| anyhow::Ok([it.uses(&anchors)?, it.uses(&owners)?]));
        let mut has_list = true;
        for lists in listed {
            let [uses, calls] = lists?;
            has_list &= !uses.is_empty();
            self.has_compiled = true;
            self.mark(&uses, false, Standing::Certain);
            self.mark(&calls, true, Standing::Certain);
            self.adopt(&uses);
        }
        records.iter().try_for_each(|record| self.ask_about_the_rest(record, has_list))
    }

    /// The compiler has either taken these for something else, or not compiled them.
    fn ask_about_the_rest(&mut self, record: &Record, has_list: bool) -> anyhow::Result<()> {
        let mut silent = FxHashSet::default();
        for number in 0..self.mentions.len() {
            let mention = &self.mentions[number];
            let source = mention.file.source().clone();
            let is_wanted = self.is_worth_compiling(mention)
                && (mention.is_accepted() || (self.is_thorough || !has_list) && mention.is_likely)
                && record.holds(mention);
            let Some(probe) = mention.probe().filter(|_| is_wanted) else { continue };
            let stretch =
                coverage::optional_stretch(&source, probe.range()).filter(|it| !it.is_generic);
            let stretch = stretch.map(|it| (source.path().to_owned(), it.range));
            if stretch.as_ref().is_some_and(|it| silent.contains(it)) {
                continue;
            }
            let place = FileRange { source, range: probe.range() };
            let mut meanings = self.names.meanings_of(record.definitions(&place)?);
            meanings.retain(|it| it.can_stand_as(probe.role));
            let (standing, is_label) =
                (self.standing_by(mention, &meanings), probe != mention.occurrence);
            self.mentions[number].decide(standing);
            match standing {
                Standing::Open => silent.extend(stretch),
                // Each question costs a pass over the file's whole record, so ask once per symbol.
                _ => self.mark(&record.uses(&[place])?, is_label, standing),
            }
        }
        Ok(())
    }

    /// `meanings` are the compiler's for the mention's probe.
    fn standing_by(&self, mention: &Mention, meanings: &[Meaning]) -> Standing {
        let owners = self.subject.owners();
        let is_ours = |meaning: &Meaning| match mention.occurrence.role {
            Role::NamedArgument => {
                meaning.declaration.as_ref().is_some_and(|it| owners.contains(it))
            }
            // The label of a tuple constructor declares a field.
            _ => {
                self.subject.is(meaning)
                    || self.mentions.iter().any(|it| {
                        it.occurrence.role == Role::TupleField
                            && it.is_accepted()
                            && it.location() == meaning.location
                    })
            }
        };
        match meanings {
            [] => Standing::Open,
            _ if meanings.iter().any(is_ours) => Standing::Certain,
            _ => Standing::Other,
        }
    }

    fn mark(&mut self, places: &Places, is_label: bool, standing: Standing) {
        for mention in &mut self.mentions {
            let may_change = mention.standing == Standing::Open
                || standing == Standing::Certain && mention.occurrence.role != Role::Declaration;
            let probe =
                mention.probe().filter(|it| may_change && (*it != mention.occurrence) == is_label);
            if probe.is_some_and(|probe| holds(places, &mention.file, probe)) {
                mention.decide(standing);
            }
        }
    }

    /// Deals with the uses that are at no mention: in a library, or in a template that finds the
    /// name in its caller.
    fn adopt(&mut self, uses: &Places) {
        let Snapshot { files, workspace, .. } = self.names.snapshot;
        for (source, offsets) in uses.values() {
            let file = IndexedFile::new(source);
            let is_here = |it: &Mention| it.file.source().path() == source.path();
            let mut known: FxHashSet<_> = self
                .mentions
                .iter()
                .filter(|it| is_here(it))
                .map(|it| it.occurrence.range())
                .collect();
            let spelt = self.subject.occurrences_in(&file).filter(|&it| is_at(it, offsets));
            let strays: Vec<_> = spelt
                .filter(|it| {
                    it.role != Role::Declaration
                        && self.subject.can_be(it.role)
                        && known.insert(it.range())
                })
                .collect();
            let place = |range| FileRange { source: source.clone(), range };
            let is_unspelt = |at: &&TextSize| {
                file.occurrence_at(**at).is_none_or(|it| !known.contains(&it.range()))
            };
            let first_unspelt =
                || offsets.iter().filter(is_unspelt).min().map(|it| place(TextRange::empty(*it)));
            if workspace.is_dependency(files, source.path()) {
                self.foreign_uses.extend(strays.into_iter().map(|it| place(it.range())));
                // A call that a macro builds, as `fmt` does of `formatValue`, is placed in the macro.
                if self.subject.kind().is_some_and(K::is_routine) && self.subject.is_spelt_in(&file)
                {
                    self.foreign_uses.extend(first_unspelt());
                }
                continue;
            }
            if self.subject.implicit_caller().is_some() {
                self.implicit_uses.extend(first_unspelt());
            }
            let strays =
                strays.into_iter().filter_map(|it| self.judge(&self.names.resolver, &file, it));
            let strays: Vec<_> =
                strays.map(|it| Mention { standing: Standing::Certain, ..it }).collect();
            self.mentions.extend(strays);
        }
    }
}
