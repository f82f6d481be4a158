//! Findings about code, from the parser, nimsuggest and `nim check`, in one shape.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Snapshot, embedded_files};
use crate::process::Priority;
use crate::project::{Graph, Root, RootId};
use crate::suggest::{Message, Place, Severity, Urgency};
use crate::syntax::{Node, NodeKind, TokenKind, Tree};
use crate::text::{Change, TextRange, same_identifier};
use crate::tools;
use crate::vfs::{FileRange, Revision, Source};

#[derive(Debug, Clone, PartialEq)]
pub struct Diagnostic {
    pub location: FileRange,
    pub severity: Severity,
    pub message: String,
    /// The compiler's name for a warning or hint.
    pub code: Option<String>,
    pub related: Vec<(FileRange, String)>,
    /// For an undeclared name, the names in scope that the compiler finds close to it.
    pub spellings: Vec<String>,
}

/// What `nim check` said about one root.
pub struct Verdict {
    /// The texts that it saw.
    pub graph: Arc<Graph>,
    pub revision: Revision,
    pub diagnostics: Vec<Diagnostic>,
    /// As in [`tools::Report`].
    pub compiled: Vec<PathBuf>,
    /// Set if the compiler crashed, so that the diagnostics are not all.
    pub breakdown: Option<String>,
}

/// The last verdict on each root, with and without `trust`.
#[derive(Default)]
pub struct CheckCache(Mutex<FxHashMap<(RootId, bool), Cached>>);

/// With the revision of the files that the root embeds.
type Cached = (Revision, Arc<Verdict>);

/// Microseconds, and needs no toolchain.
pub fn syntax_errors(source: &Arc<Source>) -> Vec<Diagnostic> {
    let tree = source.tree();
    let errors = tree.errors().iter().map(|error| Diagnostic {
        location: FileRange { source: source.clone(), range: error.range },
        severity: Severity::Error,
        message: error.message.clone(),
        code: None,
        related: Vec::new(),
        spellings: Vec::new(),
    });
    errors.collect()
}

/// nimsuggest's errors in `source`: a preview of what [`check`] will say.
pub fn provisional_errors(
    snapshot: &Snapshot,
    source: &Arc<Source>,
) -> anyhow::Result<Vec<Diagnostic>> {
    let compiler = snapshot.compiler(source, Urgency::Background);
    let mut messages = compiler.errors()?;
    messages.retain(|it| it.place.as_ref().is_some_and(|place| place.path == source.path()));
    Ok(diagnostics(snapshot, compiler.root(), messages))
}

/// Runs `nim check` on `root`, unless nothing that it reads has changed since the last time.
pub fn check(
    snapshot: &Snapshot,
    root: &Arc<Root>,
    priority: Priority,
) -> anyhow::Result<Arc<Verdict>> {
    let Snapshot { files, workspace, services, cancel } = snapshot;
    if let Some(known) = known_verdict(snapshot, root) {
        return Ok(known);
    }
    let graph = workspace.graph(files, root);
    let revision = Verdict::revision(root, &graph);
    let key = (root.id(), snapshot.settings().trust);
    let embedded = embedded_files::revision(snapshot, &graph);
    files.read(&root.file)?;
    let report = tools::check(files, snapshot.settings(), root, &graph, priority, cancel)?;
    let tools::Report { messages, compiled, breakdown } = report;
    let diagnostics = diagnostics(snapshot, root, messages);
    let verdict = Arc::new(Verdict { graph, revision, diagnostics, compiled, breakdown });
    if let Some(embedded) = embedded.filter(|_| verdict.breakdown.is_none()) {
        services.checks.0.lock().insert(key, (embedded, verdict.clone()));
    }
    Ok(verdict)
}

/// What [`check`] would say, if it would not have to run the compiler.
pub fn known_verdict(snapshot: &Snapshot, root: &Root) -> Option<Arc<Verdict>> {
    let key = (root.id(), snapshot.settings().trust);
    let (embedded, known) = snapshot.services.checks.0.lock().get(&key)?.clone();
    let graph = snapshot.workspace.graph(&snapshot.files, root);
    let is_current = known.revision == Verdict::revision(root, &graph)
        && embedded_files::revision(snapshot, &graph) == Some(embedded);
    is_current.then_some(known)
}

/// In order of place, each once.
pub fn merged(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = FxHashSet::default();
    let mut merged: Vec<_> = diagnostics.into_iter().collect();
    merged.retain(|it| {
        seen.insert(Revision::of(&(it.location.source.path(), it.location.range, &it.message)))
    });
    merged.sort_by(|left, right| left.location.cmp(&right.location));
    merged
}

impl Verdict {
    /// Changes with anything that a check of `root` is known to read.
    pub fn revision(root: &Root, graph: &Graph) -> Revision {
        let texts: Vec<_> =
            graph.sources().map(|it| (it.path().as_os_str(), it.revision())).collect();
        Revision::of(&(root.fingerprint, texts))
    }
}

impl CheckCache {
    /// For changes that no revision covers, such as a module that a macro imports.
    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

impl Diagnostic {
    pub fn is_unnecessary(&self) -> bool {
        const CODES: [&str; 5] = [
            "XDeclaredButNotUsed",
            "UnusedImport",
            "DuplicateModuleImport",
            "UnreachableCode",
            "UnreachableElse",
        ];
        self.code.as_deref().is_some_and(|code| CODES.contains(&code))
    }

    pub fn is_deprecated(&self) -> bool {
        self.code.as_deref() == Some("Deprecated")
    }

    /// The same finding in a later version of its file, unless `change` touched it.
    pub fn carried(&self, later: &Arc<Source>, change: Change) -> Option<Diagnostic> {
        let location =
            FileRange { source: later.clone(), range: change.carry(self.location.range)? };
        Some(Diagnostic { location, ..self.clone() })
    }
}

fn diagnostics(snapshot: &Snapshot, root: &Root, messages: Vec<Message>) -> Vec<Diagnostic> {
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
        let Snapshot { files, workspace, .. } = self.snapshot;
        let source = &location.source;
        source.path() == self.root.file || !workspace.is_dependency(files, source.path())
    }

    /// The compiler gives a point, often at the punctuation inside an expression.
    fn locate(&mut self, place: &Place) -> Option<FileRange> {
        let files = &self.snapshot.files;
        let read = || files.read(&place.path).ok().map(|source| (source.clone(), source.tree()));
        let (source, tree) = self.files.entry(place.path.clone()).or_insert_with(read).as_ref()?;
        let offset = place.point.offset(source.text());
        let line = source.text().line_range(source.text().line_of(offset));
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
        let line = source.text().line_range(source.text().line_of(place.range.start()));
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
