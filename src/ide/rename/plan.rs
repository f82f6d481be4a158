//! Which mentions are renamed, and what the files look like afterwards.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;

use super::spelling::NewName;
use crate::ide::references::{Mention, Search, Standing};
use crate::ide::{Diagnostic, Snapshot};
use crate::syntax::NodeKind;
use crate::text::{Text, TextEdit, TextRange, TextSize, mentions};
use crate::vfs::{Document, FileEdits, FileRange, Overlays};

pub struct Plan<'a> {
    pub search: &'a Search<'a>,
    pub new_name: &'a NewName,
    /// By mention: whether `nim check` has shown the search to be wrong about it.
    is_corrected: Vec<bool>,
    edited: OnceCell<Edited>,
}

/// The workspace with a plan's edits made.
pub struct Edited {
    pub snapshot: Snapshot,
    pub files: Vec<FileEdits>,
}

impl<'a> Plan<'a> {
    pub fn new(search: &'a Search<'a>, new_name: &'a NewName) -> Plan<'a> {
        let is_corrected = vec![false; search.mentions.len()];
        Plan { search, new_name, is_corrected, edited: OnceCell::new() }
    }

    /// Before the compiler has decided: each toss-up goes to the likeliest candidate.
    pub fn guessed(search: &'a Search<'a>, new_name: &'a NewName) -> Plan<'a> {
        let is_won = |it: &Mention| it.standing == Standing::Open && it.is_likeliest;
        let is_corrected = search.mentions.iter().map(|it| is_won(it) && !it.is_accepted());
        Plan { is_corrected: is_corrected.collect(), ..Plan::new(search, new_name) }
    }

    pub fn renamed(&self) -> impl Iterator<Item = &Mention> {
        let mentions = self.search.mentions.iter().zip(&self.is_corrected);
        mentions.filter(|&(it, &is_corrected)| it.is_accepted() != is_corrected).map(|(it, _)| it)
    }

    pub fn edits(&self) -> Vec<FileEdits> {
        let mut files: BTreeMap<&Path, FileEdits> = BTreeMap::new();
        for mention in self.renamed() {
            let source = mention.file.source();
            let blank = || FileEdits { source: source.clone(), edits: Vec::new() };
            files.entry(source.path()).or_insert_with(blank).edits.push(self.edit(mention));
        }
        let mut files: Vec<_> = files.into_values().collect();
        files.iter_mut().for_each(|file| file.edits.sort_by_key(|edit| edit.range.start()));
        files
    }

    pub fn makes(&self, files: &[FileEdits]) -> bool {
        fn gist(file: &FileEdits) -> (&Path, &[TextEdit]) {
            (file.source.path(), &file.edits)
        }
        self.edits().iter().map(gist).eq(files.iter().map(gist))
    }

    pub fn edited(&self) -> &Edited {
        self.edited.get_or_init(|| self.apply())
    }

    fn apply(&self) -> Edited {
        let (before, files) = (self.search.names.snapshot, self.edits());
        let mut overlays = Overlays::clone(before.files.overlays());
        for file in &files {
            let open = before.files.overlays().by_real_path(file.source.path());
            let path = open.map_or(file.source.path(), |document| &document.path);
            overlays = overlays.with(Document::new(path.to_owned(), 0, Text::new(file.new_text())));
        }
        let snapshot = Snapshot { files: before.files.with_overlays(overlays), ..before.clone() };
        Edited { snapshot, files }
    }

    /// Reverses the guesses that `errors` complain of. False if they complain of none.
    pub fn correct(&mut self, errors: &[Diagnostic]) -> bool {
        let blamed: Vec<_> = errors.iter().flat_map(|error| self.blamed_by(error)).collect();
        blamed.iter().for_each(|&number| self.is_corrected[number] = true);
        self.edited.take();
        !blamed.is_empty()
    }

    /// The nearest guesses: at the error, or else in the statement around it.
    fn blamed_by(&self, error: &Diagnostic) -> Vec<usize> {
        let names = |name: &str| mentions(&error.message, name);
        let (names_old, names_new) = (names(&self.search.subject.name), names(&self.new_name.bare));
        let guesses = self.search.mentions.iter().enumerate().filter(|&(number, it)| {
            matches!(it.standing, Standing::Open | Standing::Unlikely)
                && !self.is_corrected[number]
                && if it.is_accepted() {
                    names_new
                } else {
                    names_old || it.occurrence.role.is_label()
                }
        });
        let guesses: Vec<_> = guesses.collect();
        let places = || [&error.location].into_iter().chain(error.related.iter().map(|it| &it.0));
        let statement = |place: &FileRange| {
            let guess =
                guesses.iter().find(|(_, it)| it.file.source().path() == place.source.path())?;
            let tree = self.search.names.resolver.tree(&guess.1.file);
            let mut around = tree.covering(place.range).ancestors();
            let is_body = |kind| matches!(kind, NodeKind::Block | NodeKind::Module);
            let statement = around.find(|it| it.parent().is_some_and(|it| is_body(it.kind())))?;
            Some(FileRange { range: statement.range(), ..place.clone() })
        };
        let within = |place: FileRange| -> Vec<_> {
            let is_inside = |it: &Mention| {
                it.file.source().path() == place.source.path()
                    && place.range.contains_inclusive(it.occurrence.range().start())
            };
            guesses.iter().filter(|(_, it)| is_inside(it)).map(|(number, _)| *number).collect()
        };
        let ever_wider = places().cloned().chain(places().filter_map(statement));
        ever_wider.map(within).find(|blamed| !blamed.is_empty()).unwrap_or_default()
    }

    fn edit(&self, mention: &Mention) -> TextEdit {
        let range = mention.occurrence.range();
        let tree = self.search.names.resolver.tree(&mention.file);
        let new_text = self.new_name.written(&tree, range);
        if !mention.is_listing || mention.rivals.is_empty() {
            return TextEdit { range, new_text };
        }
        // The old name still stands for the other overloads.
        let dotted = tree.covering(range).parent().filter(|it| it.kind() == NodeKind::Dot);
        let module = dotted
            .map_or_default(|it| &tree.text()[TextRange::new(it.range().start(), range.start())]);
        TextEdit { range: TextRange::empty(range.end()), new_text: format!(", {module}{new_text}") }
    }
}

impl Edited {
    /// Where the edits have moved the name that started at `offset`.
    pub fn moved(&self, path: &Path, offset: TextSize) -> TextSize {
        let earlier = self.edits_in(path).iter().take_while(|edit| edit.range.start() < offset);
        earlier
            .fold(offset, |offset, edit| offset + TextSize::of(&edit.new_text) - edit.range.len())
    }

    /// The place in the user's text that `place` of the edited text came from.
    pub fn original(&self, place: &FileRange) -> FileRange {
        let Some(file) = self.files.iter().find(|it| it.source.path() == place.source.path())
        else {
            return place.clone();
        };
        let back = |offset: TextSize| {
            let mut offset = offset;
            for edit in file.edits.iter() {
                if edit.range.start() >= offset {
                    break;
                }
                let past = (offset - edit.range.start()).checked_sub(TextSize::of(&edit.new_text));
                offset = edit.range.end() + past.unwrap_or_default();
                if past.is_none() {
                    break;
                }
            }
            offset
        };
        let start = back(place.range.start());
        FileRange {
            source: file.source.clone(),
            range: TextRange::new(start, back(place.range.end()).max(start)),
        }
    }

    fn edits_in(&self, path: &Path) -> &[TextEdit] {
        self.files.iter().find(|it| it.source.path() == path).map_or(&[], |it| &it.edits)
    }
}
