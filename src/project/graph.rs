//! The files that a root reaches through imports and includes, under every `when` branch.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::Root;
use super::imports::{Guard, Imports};
use super::memo::Reader;
use super::paths::parent;
use crate::vfs::{Files, Source};

/// One root's graph, with each file's text as one view has it.
pub struct Graph {
    shape: Arc<Shape>,
    /// By node. `None` where the file cannot be read.
    sources: Vec<Option<Arc<Source>>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Edge<'a> {
    pub file: &'a Path,
    pub is_include: bool,
    pub guard: Guard,
}

/// The part of a graph that only a change of imports can change.
pub(super) struct Shape {
    /// The root first, then by distance from it.
    nodes: Vec<Node>,
    indices: FxHashMap<OsString, usize>,
    /// The nodes that every module imports without saying so.
    implicit: Vec<usize>,
    /// By node, the text of those in the unchanging library.
    settled_sources: OnceLock<Vec<Option<Arc<Source>>>>,
}

#[derive(PartialEq)]
struct Node {
    path: PathBuf,
    /// Each with its weakest guard.
    targets: Vec<(Link, Guard)>,
    importers: Vec<Link>,
}

#[derive(Clone, Copy, PartialEq)]
struct Link {
    node: u32,
    is_include: bool,
}

impl Graph {
    pub(super) fn new(files: &Files, root: &Root, shape: Arc<Shape>) -> Graph {
        let library = root.search.settled_library().map(|(library, _)| library);
        let mut open = files.overlays().documents().iter().map(|document| document.source().path());
        let is_library_open = open.any(|path| library.is_some_and(|it| path.starts_with(it)));
        let mut sources = shape.settled_sources(root);
        for (source, node) in sources.iter_mut().zip(&shape.nodes) {
            let is_open = || is_library_open && files.overlays().by_real_path(&node.path).is_some();
            if source.is_none() || is_open() {
                *source = files.read(&node.path).ok();
            }
        }
        Graph { shape, sources }
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.shape.contains(path)
    }

    /// The root first, then by distance from it. A file that cannot be read is left out.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.sources.iter().flatten()
    }

    pub fn source(&self, path: &Path) -> Option<&Arc<Source>> {
        self.sources[self.shape.find(path)?].as_ref()
    }

    /// What `path` itself imports and includes, in the order written. The root's implicit modules
    /// (`system`, `--import`) come after its own.
    pub fn imports_of(&self, path: &Path) -> impl Iterator<Item = Edge<'_>> {
        let node = self.shape.find(path).map(|index| &self.shape.nodes[index]);
        node.into_iter().flat_map(|node| &node.targets).map(|&(link, guard)| Edge {
            file: &self.shape.nodes[link.node as usize].path,
            is_include: link.is_include,
            guard,
        })
    }

    /// `system`, and what the configuration imports with `--import`.
    pub fn implicit_modules(&self) -> impl Iterator<Item = &Path> {
        self.shape.implicit.iter().map(|&node| self.shape.nodes[node].path.as_path())
    }

    /// The file whose `include` names `path`; of several, the nearest to the root.
    pub fn includer_of(&self, path: &Path) -> Option<&Path> {
        let index = self.shape.includer(self.shape.find(path)?)?;
        Some(&self.shape.nodes[index].path)
    }

    /// Whether one `include` is all that leads to `path`.
    pub fn is_only_included(&self, path: &Path) -> bool {
        let importers = self.shape.find(path).map(|index| &self.shape.nodes[index].importers[..]);
        matches!(importers, Some([Link { is_include: true, .. }]))
    }

    /// The module that `path` is compiled as part of: its outermost includer, or itself.
    pub fn module_of(&self, path: &Path) -> Option<&Path> {
        let chain = std::iter::successors(self.shape.find(path), |&it| self.shape.includer(it));
        Some(&self.shape.nodes[chain.last()?].path)
    }

    /// The files that are compiled as one module with `path`, itself among them.
    pub fn parts_with(&self, path: &Path) -> impl Iterator<Item = &Arc<Source>> {
        let module = self.module_of(path);
        self.sources().filter(move |it| self.module_of(it.path()) == module)
    }

    /// Every other file that reaches `path` through imports and includes, nearest first.
    pub fn importers_of(&self, path: &Path) -> Vec<&Path> {
        let nodes = &self.shape.nodes;
        let mut is_seen = vec![false; nodes.len()];
        let mut queue = VecDeque::from_iter(self.shape.find(path));
        let mut found = Vec::new();
        while let Some(index) = queue.pop_front() {
            if !std::mem::replace(&mut is_seen[index], true) {
                found.push(nodes[index].path.as_path());
                queue.extend(nodes[index].importers.iter().map(|link| link.node as usize));
            }
        }
        found.into_iter().skip(1).collect()
    }

    /// Whether both have the same files and edges because neither was rebuilt. Texts may differ.
    pub fn has_same_shape(&self, other: &Graph) -> bool {
        Arc::ptr_eq(&self.shape, &other.shape)
    }
}

impl Shape {
    /// `stray` is a file that the root does not reach, to be added with all that it does reach.
    pub fn build(reader: Reader, root: &Root, mut stray: Option<&Path>) -> Shape {
        let search = &root.search;
        if let Some((library, _)) = search.settled_library() {
            reader.open_imports(library);
        }
        let imports_of = |path: &Path| match search.settled_view(path) {
            Some(view) => match reader.untraced.overlays().by_real_path(path) {
                Some(document) => Some(Imports::of(document.source())),
                None => view.read_saved(path).ok().map(|source| Imports::of(&source)),
            },
            None => reader.imports(path),
        };
        let mut resolver = search.resolver(reader);
        let mut nodes = vec![Node::new(root.file.clone())];
        let mut indices = FxHashMap::from_iter([(root.file.clone().into_os_string(), 0)]);
        let mut next = 0;
        while let Some(path) = nodes.get(next).map(|node| node.path.clone()) {
            let imports = imports_of(&path);
            let written = imports.iter().flat_map(|imports| &imports.modules);
            let written =
                written.map(|it| (parent(&path), it.path.as_str(), it.is_include, it.guard));
            let implicit = search.implicit_modules.iter().filter(|_| next == 0);
            let implicit =
                implicit.map(|(directory, module)| (&**directory, &**module, false, Guard::None));
            for (directory, module, is_include, guard) in written.chain(implicit) {
                let Some(file) = resolver.resolve(directory, module) else { continue };
                let node = *indices.entry(file.into_os_string()).or_insert_with_key(|file| {
                    nodes.push(Node::new(file.into()));
                    nodes.len() - 1
                });
                // Each importer's links are made in one go, so a repeat is among the last two.
                let back = Link { node: next as u32, is_include };
                if !nodes[node].importers.iter().rev().take(2).any(|link| *link == back) {
                    nodes[node].importers.push(back);
                    nodes[next].targets.push((Link { node: node as u32, is_include }, guard));
                } else if let Some((_, known)) =
                    nodes[next].targets.iter_mut().rfind(|it| it.0.node == node as u32)
                {
                    *known = guard.min(*known);
                }
            }
            next += 1;
            if let Some(stray) = stray.take_if(|_| next == nodes.len()) {
                indices.insert(stray.into(), next);
                nodes.push(Node::new(stray.to_owned()));
            }
        }
        let implicit = search.implicit_modules.iter().filter_map(|(directory, module)| {
            indices.get(resolver.resolve(directory, module)?.as_os_str()).copied()
        });
        Shape { implicit: implicit.collect(), nodes, indices, settled_sources: OnceLock::new() }
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.find(path).is_some()
    }

    fn find(&self, path: &Path) -> Option<usize> {
        self.indices.get(path.as_os_str()).copied()
    }

    /// Only a node nearer to the root counts, so that a cycle of includes has an end.
    fn includer(&self, index: usize) -> Option<usize> {
        let link = self.nodes[index].importers.iter().find(|link| link.is_include)?;
        Some(link.node as usize).filter(|&includer| includer < index)
    }

    fn settled_sources(&self, root: &Root) -> Vec<Option<Arc<Source>>> {
        let read = |node: &Node| root.search.settled_view(&node.path)?.read_saved(&node.path).ok();
        self.settled_sources.get_or_init(|| self.nodes.iter().map(read).collect()).clone()
    }
}

impl PartialEq for Shape {
    fn eq(&self, other: &Shape) -> bool {
        self.nodes == other.nodes && self.implicit == other.implicit
    }
}

impl Node {
    fn new(path: PathBuf) -> Node {
        Node { path, targets: Vec::new(), importers: Vec::new() }
    }
}
