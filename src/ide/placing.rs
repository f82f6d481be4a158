//! Turns the compiler's messages into diagnostics, each at the user's code that it is about.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Diagnostic, Snapshot, merged};
use crate::project::Root;
use crate::suggest::{Message, Place, Severity};
use crate::syntax::{Node, NodeKind, TokenKind, Tree};
use crate::text::{TextRange, same_identifier};
use crate::vfs::{FileRange, Source};

pub fn diagnostics(snapshot: &Snapshot, root: &Root, messages: Vec<Message>) -> Vec<Diagnostic> {
    let mut locator = Locator { snapshot, root, files: FxHashMap::default() };
    merged(messages.into_iter().filter_map(|message| locator.diagnostic(message)))
}

/// The compiler lists the nearest names however far they are, as `(edits, scopes): 'name'`.
fn split_spellings(text: &str) -> (String, Vec<String>) {
    let (message, list) = text.split_once("\ncandidates (edit distance").unwrap_or((text, ""));
    let length = message.split('\'').nth(1).map_or(0, str::len);
    let candidates = list.lines().filter_map(|line| {
        let (edits, rest) = line.strip_prefix(" (")?.split_once(", ")?;
        let (scopes, name) = rest.split_once("): '")?;
        let (edits, scopes) = (edits.parse::<usize>().ok()?, scopes.parse::<usize>().ok()?);
        let is_close = edits <= (length / 3).max(2) && 2 * edits <= length;
        is_close.then_some((2 * edits + scopes, name.split('\'').next()?.to_owned()))
    });
    let mut candidates: Vec<_> = candidates.collect();
    candidates.sort();
    let mut seen = FxHashSet::default();
    let names = candidates.into_iter().map(|(_, name)| name);
    (message.to_owned(), names.filter(|name| seen.insert(name.clone())).collect())
}

struct Locator<'a> {
    snapshot: &'a Snapshot,
    root: &'a Root,
    /// A closed file's tree is not kept, and a file can have thousands of messages.
    files: FxHashMap<PathBuf, Option<Parsed>>,
}

type Parsed = (Arc<Source>, Arc<Tree>);

impl Locator<'_> {
    /// A finding inside someone else's code is shown where the user's code led to it.
    fn diagnostic(&mut self, message: Message) -> Option<Diagnostic> {
        let Message { place, severity, text, code, trace } = message;
        let mut related: Vec<_> = trace
            .into_iter()
            .filter_map(|(place, note)| Some((self.locate(&place)?, note)))
            .collect();
        let stated = place.and_then(|place| self.locate(&place));
        let caller = related.iter().rposition(|(location, _)| self.is_users(location));
        let location = match (stated, caller) {
            (Some(stated), _) if self.is_users(&stated) => stated,
            _ if severity != Severity::Error => return None,
            (stated, Some(caller)) => {
                related.extend(stated.map(|stated| (stated, "the error arises here".to_owned())));
                related.remove(caller).0
            }
            (Some(stated), None) => stated,
            (None, None) => {
                let source = self.snapshot.files.read(&self.root.file).ok()?;
                FileRange { range: source.text().line_range(0), source }
            }
        };
        if severity == Severity::Error && !self.snapshot.settings().trust {
            let places = related.iter().map(|(place, _)| place).chain([&location]);
            let skipped = places.into_iter().find_map(|place| self.skipped_command(place));
            let note = "this command is not run while checking, so it gives an empty string";
            related.extend(skipped.map(|call| (call, note.to_owned())));
        }
        let (message, spellings) = split_spellings(&text);
        Some(Diagnostic { location, severity, message, code, related, spellings })
    }

    fn is_users(&self, location: &FileRange) -> bool {
        let path = location.source.path();
        path == self.root.file || !self.snapshot.is_dependency(path)
    }

    /// The compiler gives a point, often at the punctuation inside an expression.
    fn locate(&mut self, place: &Place) -> Option<FileRange> {
        let files = &self.snapshot.files;
        let read = || files.read(&place.path).ok().map(|source| (source.clone(), source.tree()));
        let (source, tree) = self.files.entry(place.path.clone()).or_insert_with(read).as_ref()?;
        let offset = place.point.offset(source.text());
        let line = source.text().line_around(offset);
        let token = tree.token_after(offset).filter(|token| token.range().start() == offset);
        let range = token.or(tree.token_at(offset)).map(|token| match token.kind {
            TokenKind::Dot => tree.token_after(token.range().end()).unwrap_or(token).range(),
            TokenKind::Operator
            | TokenKind::Colon
            | TokenKind::OpenParen
            | TokenKind::OpenBracket => {
                let node = tree.covering(token.range());
                node.parent().filter(|_| node.kind() == NodeKind::Operator).unwrap_or(node).range()
            }
            _ => token.range(),
        });
        let range = range.and_then(|range| range.intersect(line)).filter(|range| !range.is_empty());
        Some(FileRange { source: source.clone(), range: range.unwrap_or(TextRange::empty(offset)) })
    }

    /// A `staticExec` on the line of `place`, or in a constant that the line names.
    fn skipped_command(&self, place: &FileRange) -> Option<FileRange> {
        let (source, tree) = self.files.get(place.source.path())?.as_ref()?;
        let line = source.text().line_around(place.range.start());
        let commands = source.derived(|| {
            let is_command =
                |it: &Node| ["staticExec", "gorge", "gorgeEx"].iter().any(|name| it.is_name(name));
            let constant = |call: Node| {
                let definition = call.ancestors().find(|node| node.kind() == NodeKind::Definition);
                definition?.first_child()?.first_child().map(Node::range)
            };
            Commands(
                tree.root()
                    .descendants()
                    .filter(is_command)
                    .map(|it| (it.range(), constant(it)))
                    .collect(),
            )
        });
        let is_named = |constant: TextRange| {
            let mut names = tree.tokens_in(line).iter().map(|token| &tree.text()[token.range()]);
            names.any(|name| same_identifier(name, &tree.text()[constant]))
        };
        let mut commands = commands.0.iter();
        let (range, _) =
            commands.find(|(call, it)| line.contains_range(*call) || it.is_some_and(is_named))?;
        Some(FileRange { source: source.clone(), range: *range })
    }
}

/// A file's calls of `staticExec`, each with the name that it initialises.
struct Commands(Vec<(TextRange, Option<TextRange>)>);
