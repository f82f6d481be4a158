//! Which object types inherit from which, read from the index alone.
//!
//! A type and its aliases, such as `Shape = ref ShapeObj`, have one place in the hierarchy. Types
//! that a macro generates are not seen.

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Snapshot;
use super::sources::searched_sources;
use crate::index::{Declaration, DeclarationKind as K, IndexedFile, Resolver};
use crate::text::{Name, TextSize};
use crate::vfs::Source;

/// Broken code can alias or inherit in a circle.
const MAX_DEPTH: usize = 64;

/// The types of the workspace and its libraries, for one request.
pub struct Inheritance<'a> {
    snapshot: &'a Snapshot,
    /// Its libraries count even if no open file or entry point imports them.
    origin: Arc<Source>,
    resolvers: RefCell<FxHashMap<PathBuf, Rc<Resolver<'a>>>>,
    /// Types, by the name of the base or the aliased type that they are written with.
    derived: OnceCell<FxHashMap<Name, Vec<Declaration>>>,
}

/// The base of a type, under the name that the type gives it.
pub fn supertype(snapshot: &Snapshot, of: &Declaration) -> Option<Declaration> {
    let inheritance = Inheritance::new(snapshot, of.source());
    inheritance.named_by(&inheritance.object_of(of)?)
}

/// The types that inherit directly from a type, in order of place.
pub fn subtypes(snapshot: &Snapshot, of: &Declaration) -> Vec<Declaration> {
    Inheritance::new(snapshot, of.source()).children(of)
}

impl<'a> Inheritance<'a> {
    pub fn new(snapshot: &'a Snapshot, origin: &Arc<Source>) -> Inheritance<'a> {
        let origin = origin.clone();
        Inheritance { snapshot, origin, resolvers: RefCell::default(), derived: OnceCell::new() }
    }

    pub fn files(&self) -> Vec<IndexedFile> {
        let Snapshot { files, workspace, .. } = self.snapshot;
        let searched = searched_sources(files, workspace, true);
        let graph = workspace.graph(files, self.resolver(&self.origin).root());
        let mut all: Vec<_> = searched.iter().map(|(it, _)| it).chain(graph.sources()).collect();
        all.push(&self.origin);
        all.sort_by_key(|source| source.path().as_os_str());
        all.dedup_by_key(|source| source.path().as_os_str());
        all.into_iter().map(IndexedFile::new).collect()
    }

    pub fn resolver(&self, source: &Arc<Source>) -> Rc<Resolver<'a>> {
        let new = || Rc::new(self.snapshot.resolver(source));
        self.resolvers.borrow_mut().entry(source.path().to_owned()).or_insert_with(new).clone()
    }

    /// The type of a parameter, the base of an object or the target of an alias.
    pub fn named_by(&self, declaration: &Declaration) -> Option<Declaration> {
        self.type_at(declaration.file(), declaration.typed_by()?)
    }

    pub fn type_at(&self, file: &IndexedFile, offset: TextSize) -> Option<Declaration> {
        let reference = self.resolver(file.source()).resolve(file, offset)?;
        let is_type = |it: &&Declaration| it.kind().is_type() || it.kind() == K::GenericParameter;
        reference.resolution.declarations().iter().find(is_type).cloned()
    }

    /// A type, then what it aliases or inherits from, and so on.
    pub fn lineage(&self, of: &Declaration) -> impl Iterator<Item = Declaration> {
        std::iter::successors(Some(of.clone()), |it| self.named_by(it)).take(MAX_DEPTH)
    }

    /// The object that a type is, aliases or points to.
    fn object_of(&self, of: &Declaration) -> Option<Declaration> {
        self.lineage(of).find(|it| it.kind() == K::Object)
    }

    /// The types that inherit from a type, however remotely, nearest first.
    pub fn descendants(&self, of: &Declaration) -> Vec<Declaration> {
        let mut found = vec![of.clone()];
        let mut next = 0;
        while let Some(parent) = found.get(next) {
            // With one base each, a circle can only lead back to where it began.
            let mut children = self.children(parent);
            children.retain(|child| Some(child) != self.object_of(of).as_ref());
            found.extend(children);
            next += 1;
        }
        found.split_off(1)
    }

    fn children(&self, of: &Declaration) -> Vec<Declaration> {
        let (mut aliases, mut children) = (Vec::from_iter(self.object_of(of)), Vec::new());
        while let Some(alias) = aliases.pop() {
            let written = self.derived().get(&Name::new(alias.name())).into_iter().flatten();
            for derived in written.filter(|it| self.named_by(it).as_ref() == Some(&alias)) {
                if derived.kind() == K::Object { &mut children } else { &mut aliases }
                    .push(derived.clone());
            }
        }
        children.sort_by_key(Declaration::location);
        children
    }

    fn derived(&self) -> &FxHashMap<Name, Vec<Declaration>> {
        self.derived.get_or_init(|| {
            let mut derived: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for file in self.files() {
                for declaration in file.declarations().filter(|it| it.kind().is_type()) {
                    if let Some(name) = declaration.typed_by().and_then(|at| file.occurrence_at(at))
                    {
                        derived
                            .entry(Name::new(file.spelling(name)))
                            .or_default()
                            .push(declaration);
                    }
                }
            }
            derived
        })
    }
}
