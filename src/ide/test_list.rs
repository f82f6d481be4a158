//! Which programs hold the workspace's tests, and which tests those are.
//!
//! Editors ask for the list unprompted, so it is read from syntax. Only in a trusted workspace is a
//! program run to learn the names that it computes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};

use super::Snapshot;
use super::sources::own_sources;
use crate::index::{Declaration, DeclarationKind, IndexedFile};
use crate::project::{Reason, Root, RootKind};
use crate::syntax::{Node, NodeKind};
use crate::text::TextRange;
use crate::tools::{self, Framework};
use crate::vfs::{FileRange, Source, real_path};

/// A `suite` or `test` block. In a computed name, `*` stands for the unknown part, as in a filter.
#[derive(Debug, Clone, PartialEq)]
pub struct TestBlock {
    /// Outside any suite, the name of the file, as unittest2 has it.
    pub suite: String,
    /// `None` for the suite itself.
    pub name: Option<String>,
    pub is_in_suite: bool,
    pub title: FileRange,
    pub range: TextRange,
}

/// Every test of the programs that [`test_roots`] gives.
pub fn list_tests(snapshot: &Snapshot, entry_points: &[PathBuf]) -> anyhow::Result<Vec<TestBlock>> {
    let mut tests = Vec::new();
    for root in test_roots(snapshot, entry_points)? {
        let reported = reported_tests(snapshot, &root)?;
        tests.extend(if reported.is_empty() { declared_tests(snapshot, &root) } else { reported });
    }
    let mut seen = rustc_hash::FxHashSet::default();
    tests.retain(|it| seen.insert((it.suite.clone(), it.name.clone())));
    Ok(tests)
}

/// In source order.
pub fn test_blocks(source: &Arc<Source>) -> Vec<TestBlock> {
    let (file, tree) = (IndexedFile::new(source), source.tree());
    let title = |it: &Declaration| pattern(tree.covering(it.name_range()));
    let block = |declaration: Declaration| {
        let kind = declaration.kind();
        matches!(kind, DeclarationKind::Suite | DeclarationKind::Test).then_some(())?;
        let mut around = std::iter::successors(Some(declaration.clone()), Declaration::parent);
        let suite = around.find(|it| it.kind() == DeclarationKind::Suite);
        Some(TestBlock {
            suite: suite.as_ref().map_or_else(|| file_name(source.path()), title),
            name: (kind == DeclarationKind::Test).then(|| title(&declaration)),
            is_in_suite: suite.is_some(),
            title: declaration.location(),
            range: declaration.range(),
        })
    };
    file.declarations().filter_map(block).collect()
}

/// The program to run for the tests in `file`.
pub fn test_entry_point(snapshot: &Snapshot, file: &Path) -> PathBuf {
    let Snapshot { files, workspace, .. } = snapshot;
    let owner = workspace.root_of(files, file);
    if owner.kind == RootKind::Test {
        return owner.file.clone();
    }
    workspace.graph(files, &owner).module_of(file).unwrap_or(file).to_owned()
}

/// `entry_points`, or else the setting's, each package's own, or the files `tests/t*.nim`.
pub(super) fn test_roots(
    snapshot: &Snapshot,
    entry_points: &[PathBuf],
) -> anyhow::Result<Vec<Arc<Root>>> {
    let Snapshot { files, workspace, .. } = snapshot;
    let setting = snapshot.settings().test_entry_point.as_slice();
    let named = if entry_points.is_empty() { setting } else { entry_points };
    if !named.is_empty() {
        return named.iter().map(|path| named_root(snapshot, path)).collect();
    }
    let is_loose_test = |root: &Root| {
        let tests = workspace.folder_of(&root.file).map(|folder| folder.join("tests"));
        root.file.parent() == tests.as_deref() && file_name(&root.file).starts_with('t')
    };
    let mut roots = workspace.roots(files);
    roots.retain(|root| root.kind == RootKind::Test || is_loose_test(root));
    let is_declared = |root: &Root| root.reason == Reason::Declared("testEntryPoint");
    let manifest = |root: &Root| root.package.as_ref().map(|package| package.file.clone());
    let declaring: Vec<_> =
        roots.iter().filter(|it| is_declared(it)).map(|it| manifest(it)).collect();
    roots.retain(|root| is_declared(root) || !declaring.contains(&manifest(root)));
    // Importing a module runs its tests, so `all.nim` would run them a second time.
    let all = roots.clone();
    let imports = |one: &Root, other: &Root| {
        one.backend == other.backend && workspace.reaches_file(files, one, &other.file)
    };
    roots.retain(|root| {
        files.read(&root.file).is_ok_and(|it| it.as_str().contains("isMainModule"))
            || !all.iter().any(|other| imports(other, root) && !imports(root, other))
    });
    ensure!(
        !roots.is_empty(),
        "there are no tests: add tests/t*.nim, or name their entry point in the setting \
         `test.entryPoint` or as `testEntryPoint` in the .nimble file"
    );
    Ok(roots)
}

/// The tests in the user's part of `root`. A program without a framework is one test.
pub(super) fn declared_tests(snapshot: &Snapshot, root: &Root) -> Vec<TestBlock> {
    let graph = snapshot.workspace.graph(&snapshot.files, root);
    if Framework::used_by(root, &graph).is_empty() {
        let name = file_name(&root.file);
        let whole = |source| block_at(source, 0, name.clone(), name.clone());
        return graph.source(&root.file).map(whole).into_iter().collect();
    }
    let blocks = own_sources(snapshot, root).into_iter().flat_map(|it| test_blocks(&it));
    blocks.filter(|block| block.name.is_some()).collect()
}

pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn named_root(snapshot: &Snapshot, path: &Path) -> anyhow::Result<Arc<Root>> {
    let Snapshot { files, workspace, .. } = snapshot;
    let in_folders = workspace.folders().iter().map(|folder| folder.join(path));
    let places = in_folders.chain(path.is_absolute().then(|| path.to_owned()));
    let spellings =
        places.flat_map(|it| [real_path(&it), real_path(&it.with_added_extension("nim"))]);
    let file = spellings.into_iter().find(|file| files.read(file).is_ok());
    let file = file.with_context(|| format!("there is no test file {}", path.display()))?;
    Ok(workspace.root_at(files, &file))
}

/// Empty unless the workspace is trusted and `root` uses unittest2.
fn reported_tests(snapshot: &Snapshot, root: &Arc<Root>) -> anyhow::Result<Vec<TestBlock>> {
    let (Snapshot { files, workspace, cancel, .. }, settings) = (snapshot, snapshot.settings());
    let graph = workspace.graph(files, root);
    if !settings.trust
        || !matches!(Framework::used_by(root, &graph)[..], [(Framework::Unittest2, _)])
    {
        return Ok(Vec::new());
    }
    let sources = own_sources(snapshot, root);
    let locate = |(suite, name, file, line): (String, String, String, u32)| {
        let source = sources.iter().find(|source| source.path().ends_with(&file));
        Some(block_at(source.or(sources.first())?, line.saturating_sub(1), suite, name))
    };
    let listed = tools::list_by_running(files, root, &graph, settings.timeout, cancel)?;
    Ok(listed.into_iter().filter_map(locate).collect())
}

fn block_at(source: &Arc<Source>, line: u32, suite: String, name: String) -> TestBlock {
    let range = source.text().line_range(line);
    let title = FileRange { source: source.clone(), range };
    let is_in_suite = suite != file_name(source.path());
    TestBlock { suite, name: Some(name), is_in_suite, title, range }
}

/// The frameworks' filters have room for one `*`.
fn pattern(title: Node) -> String {
    const UNKNOWN: &str = "\0";
    fn known(node: Node) -> String {
        let children: Vec<_> = node.children().collect();
        match (node.kind(), &children[..]) {
            (NodeKind::String, _) => node.string_value().unwrap_or_default(),
            (NodeKind::Infix, [left, operator, right]) if operator.is_name("&") => {
                known(*left) + &known(*right)
            }
            (NodeKind::Prefix | NodeKind::StringCall, [head, text])
                if head.is_name("&") || head.is_name("fmt") =>
            {
                known(*text).replace(['{', '}'], UNKNOWN)
            }
            _ => UNKNOWN.to_owned(),
        }
    }
    let text = known(title);
    match (text.split_once(UNKNOWN), text.rsplit_once(UNKNOWN)) {
        (Some((start, _)), Some((_, end))) => format!("{start}*{end}"),
        _ => text,
    }
}
