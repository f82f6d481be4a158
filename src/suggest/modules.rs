//! The files that a query depends on, in the order that the compiler finishes them.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::project::{Graph, Guard};
use crate::vfs::{Revision, Source};

#[derive(Default)]
pub struct Modules(Vec<Module>);

pub struct Module {
    pub source: Arc<Source>,
    /// What it imports and includes, as indices.
    pub needs: Vec<usize>,
    pub is_include: bool,
    /// Changes with its text, and with the files that its imports lead to.
    pub identity: Revision,
}

impl Modules {
    /// Everything that each file reaches in its graph, and the files themselves.
    pub fn reached_from<'a>(starts: impl IntoIterator<Item = (&'a Graph, &'a Path)>) -> Modules {
        Modules::reached_along(starts, |_, _| true)
    }

    /// The same, along the imports that `counts`, which is given the importer too.
    pub fn reached_along<'a>(
        starts: impl IntoIterator<Item = (&'a Graph, &'a Path)>,
        counts: impl Fn(&Path, Guard) -> bool,
    ) -> Modules {
        let (counts, mut finished) = (&counts, Vec::new());
        let mut indices: FxHashMap<&OsStr, usize> = FxHashMap::default();
        for (graph, start) in starts {
            let mut stack = Vec::new();
            let mut next = Some(start);
            loop {
                if let Some(path) = next
                    && !indices.contains_key(path.as_os_str())
                    && let Some(source) = graph.source(path)
                {
                    indices.insert(path.as_os_str(), 0);
                    // The compiler never reloads `system`, and only a graph's root has an edge to it.
                    let edges = graph.imports_of(path);
                    let edges =
                        edges.filter(move |it| !is_system(it.file) && counts(path, it.guard));
                    stack.push((source, edges, Vec::new()));
                }
                let Some((_, edges, needs)) = stack.last_mut() else { break };
                next = edges.next().map(|edge| edge.file);
                needs.extend(next.map(Path::as_os_str));
                if let Some((source, _, needs)) = stack.pop_if(|_| next.is_none()) {
                    indices.insert(source.path().as_os_str(), finished.len());
                    finished.push((source, needs, graph.includer_of(source.path()).is_some()));
                }
            }
        }
        let modules = finished.into_iter().map(|(source, needs, is_include)| Module {
            identity: Revision::of(&(source.revision(), &needs)),
            needs: needs.iter().filter_map(|need| indices.get(need).copied()).collect(),
            source: Arc::clone(source),
            is_include,
        });
        Modules(modules.collect())
    }

    pub fn list(&self) -> &[Module] {
        &self.0
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|module| module.source.as_str().len()).sum()
    }

    /// The module at `path` and all that it includes.
    pub fn with_includes(&self, path: &Path) -> Vec<&Module> {
        let mut parts = Vec::from_iter(self.0.iter().position(|module| module.is(path)));
        let mut next = 0;
        while let Some(&part) = parts.get(next) {
            for &need in self.0[part].needs.iter().filter(|&&need| self.0[need].is_include) {
                parts.extend((!parts.contains(&need)).then_some(need));
            }
            next += 1;
        }
        parts.into_iter().map(|part| &self.0[part]).collect()
    }

    pub fn needs_of<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = &'a Module> {
        module.needs.iter().map(|&need| &self.0[need])
    }

    /// The files that lead to the one at `path`. That is among them only if it is in a cycle.
    pub fn leading_to(&self, path: &Path) -> Vec<&Module> {
        let mut leads = vec![false; self.0.len()];
        let mut is_spreading = true;
        while std::mem::take(&mut is_spreading) {
            for (index, module) in self.0.iter().enumerate() {
                if !leads[index] && module.needs.iter().any(|&it| leads[it] || self.0[it].is(path))
                {
                    (leads[index], is_spreading) = (true, true);
                }
            }
        }
        self.0.iter().zip(leads).filter_map(|(module, leads)| leads.then_some(module)).collect()
    }

    /// `some` must be in the order of this list.
    pub fn has_cycle_among(&self, some: &[&Module]) -> bool {
        some.iter().enumerate().any(|(index, module)| {
            let is_later =
                |&need: &usize| some[index + 1..].iter().any(|it| std::ptr::eq(*it, &self.0[need]));
            module.needs.iter().any(is_later)
        })
    }

    /// Changes with any of the files but `except`.
    pub fn revision(&self, except: Option<&Path>) -> Revision {
        let others = self.0.iter().filter(|module| except.is_none_or(|path| !module.is(path)));
        Revision::of(&others.map(|module| module.identity).collect::<Vec<_>>())
    }
}

impl Module {
    pub fn path(&self) -> &Path {
        self.source.path()
    }

    pub fn is(&self, path: &Path) -> bool {
        self.path().as_os_str() == path.as_os_str()
    }
}

/// Comparing bytes first spares most paths their parsing.
fn is_system(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b"system.nim") && path.ends_with("system.nim")
}
