//! Answers what a name means, for one request.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::file::{DeclarationId, FileId, Key, RegionId};
use super::lookup::{Found, MAX_CANDIDATES, Site};
use super::members::receiver;
use super::modules::{Imports, Module};
use super::proof::Expansion;
use super::shapes::Shapes;
use super::{Declaration, DeclarationKind as K, IndexedFile, Occurrence, Role};
use crate::project::{Graph, Root, Workspace};
use crate::syntax::{self, ImportKind, Tree};
use crate::text::{TextRange, TextSize};
use crate::vfs::{Files, Source};

/// Resolves names under one root, in any file that the root reaches. Making one costs nothing; it
/// remembers what it finds, so keep it for the whole request and no longer.
pub struct Resolver<'a> {
    pub(super) files: &'a Files,
    workspace: &'a Workspace,
    origin: PathBuf,
    root: OnceCell<Arc<Root>>,
    graph: OnceCell<Arc<Graph>>,
    program: OnceCell<Vec<IndexedFile>>,
    pub(super) implicit: OnceCell<Vec<IndexedFile>>,
    pub(super) modules: Memo<FileId, Rc<Module>>,
    pub(super) imports: Memo<FileId, Rc<Imports>>,
    pub(super) exports: Memo<FileId, Rc<Imports>>,
    pub(super) expansions: Memo<(FileId, Key, Role, Option<DeclarationId>), Rc<Expansion>>,
    pub(super) generated: Memo<Key, bool>,
    pub(super) rebinders: Memo<(FileId, Key, RegionId), Rc<[RegionId]>>,
    pub(super) trees: Memo<FileId, Arc<Tree>>,
    /// Each with whether it rests on complete shortlists.
    pub(super) shapes: Memo<(FileId, TextSize), (Option<Shapes>, bool)>,
    pub(super) converters: OnceCell<Rc<[Declaration]>>,
    pub(super) opened: Memo<Key, bool>,
    pub(super) labels: Memo<Key, bool>,
    guesses: Memo<(FileId, Key, Role), Option<Declaration>>,
    /// How deep, and how far in all, types have been followed.
    pub(super) steps: Cell<(u32, u32)>,
}

pub(super) struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

/// A name in a file, and what it means.
#[derive(Debug)]
pub struct Reference {
    pub range: TextRange,
    pub resolution: Resolution,
}

/// A routine is given by its body where it has a forward declaration too.
#[derive(Debug, Clone, PartialEq)]
pub enum Resolution {
    /// If the code compiles, the compiler says the same.
    Proven(Declaration),
    /// Likeliest first, and never empty. The right one may be missing, if a macro declares it.
    Candidates(Vec<Declaration>),
    Unknown,
}

impl<'a> Resolver<'a> {
    /// Under the root that `source` is edited under.
    pub fn new(files: &'a Files, workspace: &'a Workspace, source: &Source) -> Resolver<'a> {
        Resolver {
            files,
            workspace,
            origin: source.path().to_owned(),
            root: OnceCell::new(),
            graph: OnceCell::new(),
            program: OnceCell::new(),
            implicit: OnceCell::new(),
            modules: Memo::default(),
            imports: Memo::default(),
            exports: Memo::default(),
            expansions: Memo::default(),
            generated: Memo::default(),
            rebinders: Memo::default(),
            trees: Memo::default(),
            shapes: Memo::default(),
            converters: OnceCell::new(),
            opened: Memo::default(),
            labels: Memo::default(),
            guesses: Memo::default(),
            steps: Cell::default(),
        }
    }

    /// Under `root` instead.
    pub fn with_root(self, root: Arc<Root>) -> Resolver<'a> {
        Resolver { root: root.into(), ..self }
    }

    pub fn files(&self) -> &'a Files {
        self.files
    }

    pub fn root(&self) -> &Arc<Root> {
        self.root.get_or_init(|| self.workspace.root_of(self.files, &self.origin))
    }

    pub(super) fn graph(&self) -> &Graph {
        self.graph
            .get_or_init(|| self.workspace.graph_covering(self.files, self.root(), &self.origin))
    }

    /// Every file that the root reaches.
    pub fn program(&self) -> &[IndexedFile] {
        self.program.get_or_init(|| self.graph().sources().map(IndexedFile::new).collect())
    }

    /// The name, operator or module path that touches `offset`. On a declaration's own name, that
    /// very declaration is proven, even a forward one.
    pub fn resolve(&self, file: &IndexedFile, offset: TextSize) -> Option<Reference> {
        if let Some(import) = file.import_at(offset) {
            let module = self.imported_file(file, import).map(|target| target.module());
            let resolution = module.map_or(Resolution::Unknown, Resolution::Proven);
            return Some(Reference { range: import.range, resolution });
        }
        let occurrence = file.occurrence_at(offset)?;
        Some(Reference {
            range: occurrence.range(),
            resolution: self.resolve_occurrence(file, occurrence),
        })
    }

    pub fn resolve_occurrence(&self, file: &IndexedFile, occurrence: Occurrence) -> Resolution {
        let (site, key) = (Site::of(file, occurrence), file.index.key(occurrence.name));
        match occurrence.role {
            Role::Declaration => {
                file.declaration_at(site.offset).map_or(Resolution::Unknown, Resolution::Proven)
            }
            Role::Define => Resolution::Unknown,
            Role::Member | Role::MemberWrite | Role::MemberCall => self.member(file, occurrence),
            Role::NamedArgument | Role::ConstructorField => self.label(file, occurrence),
            Role::TupleField => Resolution::among(self.fields_named(file, key).collect()),
            Role::Imported => self.imported(site, key),
            Role::Pragma => Resolution::among(self.pragmas(file, occurrence)),
            Role::Use | Role::Write | Role::Call | Role::Qualifier | Role::Exported => {
                let mut found = self.bare(site, key, occurrence.role);
                if self.is_proven(file, occurrence, &found) {
                    return Resolution::Proven(found.declarations.remove(0));
                }
                if !found.is_doubtful
                    && let Some(only) = self.only_fitting(file, occurrence, &found.declarations)
                {
                    return Resolution::Proven(only);
                }
                if found.declarations.is_empty() {
                    found.declarations = self.declared_later(site, key);
                }
                Resolution::among(found.declarations)
            }
        }
    }

    /// The likeliest meaning, without the cost of a proof: for colouring a whole file.
    pub fn guess(&self, file: &IndexedFile, occurrence: Occurrence) -> Option<Declaration> {
        let (site, key) = (Site::of(file, occurrence), file.index.key(occurrence.name));
        let role = occurrence.role;
        let everywhere =
            |find: &dyn Fn() -> Option<Declaration>| self.guesses.get((file.id(), key, role), find);
        let bare = || {
            let found = self.lookup(site, key, false).declarations.into_iter().next();
            found.or_else(|| self.declared_later(site, key).into_iter().next())
        };
        match role {
            Role::Declaration => file.declaration_at(site.offset),
            Role::Define | Role::NamedArgument | Role::ConstructorField | Role::TupleField => None,
            Role::Pragma => everywhere(&|| self.pragmas(file, occurrence).into_iter().next()),
            Role::Member | Role::MemberWrite | Role::MemberCall => {
                let owner = receiver(file, occurrence).filter(|it| it.role == Role::Qualifier);
                match owner.and_then(|owner| self.guess(file, owner)) {
                    Some(module) if module.kind() == K::Module => {
                        self.qualified(site, &module, key).declarations.into_iter().next()
                    }
                    Some(owner) if owner.kind() == K::Enum && !role.is_call() => bare(),
                    _ => everywhere(&|| {
                        let field = || self.fields_named(file, key).next();
                        let routine = || self.routines(site, key).into_iter().next();
                        if role.is_call() {
                            routine().or_else(field)
                        } else {
                            field().or_else(routine)
                        }
                    }),
                }
            }
            _ => site.nearest(key).or_else(|| {
                everywhere(&|| {
                    let may_be_module = matches!(role, Role::Qualifier | Role::Exported);
                    let module = may_be_module.then(|| self.bare(site, key, role).declarations);
                    module.and_then(|all| all.into_iter().next()).or_else(bare)
                })
            }),
        }
    }

    /// The forward declaration of a routine, if it has one apart from itself.
    pub fn forward_of(&self, routine: &Declaration) -> Option<Declaration> {
        self.namesakes(routine).into_iter().find(|other| other.announces(routine))
    }

    /// The bodies of a forward declaration: one, or one for each `when` branch that has its own.
    pub fn bodies_of(&self, forward: &Declaration) -> Vec<Declaration> {
        if !forward.is_bodiless() {
            return Vec::new();
        }
        self.namesakes(forward).into_iter().filter(|other| forward.announces(other)).collect()
    }

    /// The first body of a forward declaration, or else the declaration itself.
    pub fn body_of(&self, declaration: Declaration) -> Declaration {
        self.bodies_of(&declaration).into_iter().next().unwrap_or(declaration)
    }

    /// Those of the same name in the same scope.
    pub(super) fn namesakes(&self, declaration: &Declaration) -> Vec<Declaration> {
        if !declaration.is_top_level() {
            return declaration.namesakes_in_file().collect();
        }
        self.home_of(&declaration.file).0.declared(declaration.key()).take(MAX_CANDIDATES).collect()
    }

    /// Puts each forward declaration's bodies in its place.
    pub(super) fn merge_forwards(&self, found: &mut Found) {
        if !found.declarations.iter().any(Declaration::is_bodiless) {
            return;
        }
        let mut merged = Vec::new();
        for declaration in std::mem::take(&mut found.declarations) {
            let bodies = self.bodies_of(&declaration);
            for each in if bodies.is_empty() { vec![declaration] } else { bodies } {
                if !merged.contains(&each) {
                    merged.push(each);
                }
            }
        }
        found.declarations = merged;
    }

    fn bare(&self, site: Site, key: Key, role: Role) -> Found {
        let mut found = self.lookup(site, key, role == Role::Call);
        self.merge_forwards(&mut found);
        if matches!(role, Role::Qualifier | Role::Exported) && !found.is_closed {
            let imports = self.imports_of(&self.home_of(site.file).0);
            for named in imports.modules.iter().filter(|named| named.name == key) {
                // To the compiler, an alias is a symbol of its own.
                found.is_doubtful |= named.is_renamed;
                if !found.declarations.contains(&named.file.module()) {
                    found.declarations.insert(0, named.file.module());
                }
            }
        }
        found
    }

    /// What a generic, a template or an example may mean, or code that is not in order yet.
    fn declared_later(&self, site: Site, key: Key) -> Vec<Declaration> {
        let mut found = Found::default();
        found.declarations.extend(self.home_of(site.file).0.declared(key).take(MAX_CANDIDATES));
        self.merge_forwards(&mut found);
        found.declarations
    }

    fn pragmas(&self, file: &IndexedFile, occurrence: Occurrence) -> Vec<Declaration> {
        if syntax::is_builtin_pragma(file.spelling(occurrence)) {
            return Vec::new();
        }
        let mut routines =
            self.routines(Site::of(file, occurrence), file.index.key(occurrence.name));
        routines.retain(|routine| matches!(routine.kind(), K::Template | K::Macro));
        routines
    }

    /// A name after `from m import` or `import m except`.
    fn imported(&self, site: Site, key: Key) -> Resolution {
        let mut imports = site.file.imports().iter().filter(|it| it.kind == ImportKind::Import);
        let import = imports.find(|import| import.statement.contains(site.offset));
        let Some(target) = import.and_then(|import| self.imported_file(site.file, import)) else {
            return Resolution::Unknown;
        };
        let module = target.module();
        self.exported(self.qualified(site, &module, key), &module, key, true)
    }
}

impl Resolution {
    pub fn proven(&self) -> Option<&Declaration> {
        match self {
            Resolution::Proven(declaration) => Some(declaration),
            _ => None,
        }
    }

    /// The proven one, or the candidates.
    pub fn declarations(&self) -> &[Declaration] {
        match self {
            Resolution::Proven(declaration) => std::slice::from_ref(declaration),
            Resolution::Candidates(candidates) => candidates,
            Resolution::Unknown => &[],
        }
    }

    pub(super) fn among(candidates: Vec<Declaration>) -> Resolution {
        if candidates.is_empty() { Resolution::Unknown } else { Resolution::Candidates(candidates) }
    }
}

impl<K: std::hash::Hash + Eq, V: Clone> Memo<K, V> {
    /// `compute` may use the memo itself.
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        let value = compute();
        self.0.borrow_mut().entry(key).or_insert(value).clone()
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(RefCell::default())
    }
}
