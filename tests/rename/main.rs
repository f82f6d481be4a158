//! References and rename against the real compiler.
//!
//! A fixture marks each place that belongs to a symbol with that symbol's own sign, such as `①`.
//! One project holds many symbols, since starting the compiler is most of a test's time.

#[path = "../support/mod.rs"]
mod support;

mod forms;
mod refusals;

use std::collections::BTreeSet;
use std::sync::Arc;

use nimlangserver::config::Flags;
use nimlangserver::engine::Engine;
use nimlangserver::ide::{self, Refusal, Snapshot};
use nimlangserver::process::Cancel;
use nimlangserver::text::TextSize;
use nimlangserver::vfs::{FileEdits, FileRange, Source};
use support::Project;

struct Fixture {
    project: Project,
    engine: Engine,
    /// The sign, the file and the offset.
    marks: Vec<(char, String, usize)>,
}

impl Fixture {
    fn new(text: &str) -> Fixture {
        let project = Project::new(text);
        let mut marks = Vec::new();
        for file in text.lines().filter_map(|line| line.strip_prefix("#- ")) {
            let mut plain = String::new();
            for character in project.read(file).chars() {
                match character {
                    '①'..='⑳' => marks.push((character, file.to_owned(), plain.len())),
                    _ => plain.push(character),
                }
            }
            project.write(file, &plain);
        }
        let engine = Engine::new(vec![project.root.clone()], Flags::default());
        Fixture { project, engine, marks }
    }

    fn snapshot(&self) -> Snapshot {
        self.engine.state().snapshot(Cancel::default())
    }

    fn signs(&self) -> BTreeSet<char> {
        self.marks.iter().map(|mark| mark.0).collect()
    }

    fn cursors(&self, sign: char) -> Vec<(Arc<Source>, TextSize)> {
        let files = self.snapshot().files;
        let marked = self.marks.iter().filter(|mark| mark.0 == sign);
        let cursor = |(_, file, offset): &(char, String, usize)| {
            (files.read(&self.project.path(file)).unwrap(), TextSize::new(*offset as u32))
        };
        marked.map(cursor).collect()
    }

    /// From the first place that has the sign.
    fn rename(&self, sign: char, new_name: &str) -> anyhow::Result<Vec<FileEdits>> {
        let (source, offset) = &self.cursors(sign)[0];
        ide::rename(&self.snapshot(), source, *offset, new_name, &|_| {})
    }

    /// The reason, and the line that it points at.
    fn refusal(&self, sign: char, new_name: &str) -> String {
        let error = self.rename(sign, new_name).map(|files| panic!("{sign}: {files:?}"));
        let Refusal { reason, place } = error.unwrap_err().downcast().unwrap();
        let line = |it: FileRange| {
            let text = it.source.text();
            format!(" | {}", text.line(text.line_of(it.range.start())).trim())
        };
        reason + &place.map_or_default(line)
    }

    /// Asks from each symbol's first and last place.
    fn assert_references(&self) {
        for sign in self.signs() {
            let cursors = self.cursors(sign);
            for (source, offset) in [cursors.first().unwrap(), cursors.last().unwrap()] {
                let answer = ide::references(&self.snapshot(), source, *offset).unwrap();
                assert!(answer.gap.is_none(), "{sign}: {:?}", answer.gap);
                let found = answer.value.into_iter().map(|it| it.location);
                let found = found.map(|it| (it.source, it.range.start()));
                assert_eq!(shown(found), shown(cursors.clone()), "{sign} from {offset:?}");
            }
        }
    }

    fn assert_rename(&self, sign: char) {
        let files = self.rename(sign, "fresh").unwrap_or_else(|error| panic!("{sign}: {error:#}"));
        let edits = files.iter().flat_map(|file| {
            file.edits.iter().map(|edit| (file.source.clone(), edit.range.start()))
        });
        assert_eq!(shown(edits), shown(self.cursors(sign)), "{sign}");
    }
}

fn shown(places: impl IntoIterator<Item = (Arc<Source>, TextSize)>) -> BTreeSet<String> {
    let show = |(source, offset): (Arc<Source>, TextSize)| {
        let (text, file) = (source.text(), source.path().file_name().unwrap().display());
        let line = text.line_of(offset);
        let rest = usize::from(offset)..text.line_range(line).end().into();
        format!("{file}:{} {}", line + 1, &source.as_str()[rest])
    };
    places.into_iter().map(show).collect()
}
