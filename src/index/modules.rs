//! Joins files into modules by their includes, and finds whose exports a module can see.

use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::file::{Filter, Key, MODULE, RegionId};
use super::lookup::Offer;
use super::resolver::Memo;
use super::{Declaration, DeclarationKind, ImportedModule, IndexedFile, Resolver};
use crate::project::RootKind;
use crate::syntax::ImportKind;
use crate::text::TextSize;

/// Re-exports can reach one module along any number of paths, each with its own filter.
const MAX_PROVIDERS: usize = 10_000;

/// A file and those that it includes at its top level.
pub(super) struct Module {
    /// The file itself comes first.
    pub units: Vec<Unit>,
    /// An include was not found. Under a `when` that is no loss: were it needed, nothing would compile.
    pub is_incomplete: bool,
}

pub(super) struct Unit {
    pub file: IndexedFile,
    /// The offsets of the `include` statements that lead here, which order it among the others.
    pub position: Vec<TextSize>,
    /// Under a `when`.
    pub is_conditional: bool,
}

/// Everything that reaches a module from outside.
#[derive(Default)]
pub(super) struct Imports {
    pub providers: Vec<Provider>,
    /// The names that can qualify a symbol.
    pub modules: Vec<NamedModule>,
    /// Some module was not found, so there may be more than is known.
    pub is_incomplete: bool,
    /// By name, filled on use once the providers are all there.
    pub offers: Memo<Key, Rc<[Offer]>>,
    seen: FxHashSet<(*const Module, Filter, bool)>,
    /// What the providers being added get as their `within`.
    within: Option<(IndexedFile, RegionId)>,
}

/// A module whose own top-level names are visible.
pub(super) struct Provider {
    pub module: Rc<Module>,
    pub filter: Filter,
    pub shows_private: bool,
    /// For an import in an example or a template, the scope that it is limited to.
    pub within: Option<(IndexedFile, RegionId)>,
}

pub(super) struct NamedModule {
    pub name: Key,
    pub file: IndexedFile,
    pub is_renamed: bool,
}

impl Resolver<'_> {
    /// The file that `import` names in `importer`.
    pub fn imported_file(
        &self,
        importer: &IndexedFile,
        import: &ImportedModule,
    ) -> Option<IndexedFile> {
        let from = importer.source().path();
        // The graph has searched already. Its edge is this import's if no other could share it.
        let stem = import.unique_stem.clone().map(|stem| &import.path[stem]);
        let mut edges = self
            .graph()
            .imports_of(from)
            .filter(|edge| stem.is_some_and(|stem| has_stem(edge.file, stem)));
        match (edges.next(), edges.next()) {
            (Some(edge), None) => self.file(edge.file),
            _ => self.file(&self.root().resolve_import(self.files, from, &import.path)?),
        }
    }

    fn file(&self, path: &Path) -> Option<IndexedFile> {
        match self.graph().source(path) {
            Some(source) => Some(IndexedFile::new(source)),
            None => Some(IndexedFile::new(&self.files.read(path).ok()?)),
        }
    }

    /// The module that `file` is compiled as part of, and its place there. No place if it is
    /// included in some inner scope.
    pub(super) fn home_of(&self, file: &IndexedFile) -> (Rc<Module>, Option<usize>) {
        let path = file.source().path();
        let main = self.graph().module_of(path).filter(|main| *main != path);
        let module = self.module(&main.and_then(|main| self.file(main)).unwrap_or(file.clone()));
        let place = module.units.iter().position(|unit| unit.file.is(file));
        (module, place)
    }

    pub(super) fn module(&self, main: &IndexedFile) -> Rc<Module> {
        self.modules.get(main.id(), || Rc::new(self.assemble(main)))
    }

    fn assemble(&self, main: &IndexedFile) -> Module {
        let first = Unit { file: main.clone(), position: Vec::new(), is_conditional: false };
        let mut module = Module { units: vec![first], is_incomplete: false };
        let mut seen = FxHashSet::from_iter([main.id()]);
        let mut next = 0;
        while let Some(file) = module.units.get(next).map(|unit| unit.file.clone()) {
            for include in file.imports().iter().filter(|it| self.is_part_of_module(&file, it)) {
                let Some(included) = self.imported_file(&file, include) else {
                    module.is_incomplete |=
                        include.region == MODULE && !module.units[next].is_conditional;
                    continue;
                };
                if seen.insert(included.id()) {
                    let outer = &module.units[next];
                    let position = [&outer.position[..], &[include.range.start()]].concat();
                    let is_conditional = outer.is_conditional || include.region != MODULE;
                    module.units.push(Unit { file: included, position, is_conditional });
                }
            }
            next += 1;
        }
        module
    }

    fn is_part_of_module(&self, file: &IndexedFile, import: &ImportedModule) -> bool {
        let is_script = || self.root().kind.is_nimscript();
        import.kind == ImportKind::Include
            && file.index.region(import.region).scope == MODULE
            && (&*import.path != "system/nimscript" || is_script())
    }

    pub(super) fn imports_of(&self, module: &Module) -> Rc<Imports> {
        let collect = || {
            let mut imports = Imports { is_incomplete: module.is_incomplete, ..Imports::default() };
            imports.is_incomplete |= self.root().kind == RootKind::Nimble;
            for (file, import) in module.statements(ImportKind::Import) {
                let scope = file.index.region(import.region).scope;
                imports.within = (scope != MODULE).then(|| (file.clone(), scope));
                let Some(target) = self.imported_file(file, import) else {
                    imports.is_incomplete |= import.region == MODULE;
                    continue;
                };
                self.add_exports(&mut imports, &target, import.filter.clone(), import.is_all);
                imports.modules.push(NamedModule {
                    name: import.name,
                    file: target,
                    is_renamed: import.is_renamed,
                });
            }
            imports.within = None;
            let implicit = self.implicit_modules();
            imports.is_incomplete |= !implicit.iter().any(|file| file.module().name() == "system");
            for file in implicit.iter().filter(|file| !file.is(&module.units[0].file)) {
                self.add_exports(&mut imports, file, Filter::default(), false);
            }
            for file in implicit.iter().chain([&module.units[0].file]).cloned() {
                let name = Key::new(file.module().name());
                imports.modules.push(NamedModule { name, file, is_renamed: false });
            }
            Rc::new(imports)
        };
        self.imports.get(module.units[0].file.id(), collect)
    }

    /// What `module.name` can mean.
    pub(super) fn exports_of(&self, module: &IndexedFile) -> Rc<Imports> {
        self.exports.get(module.id(), || {
            let mut imports = Imports::default();
            self.add_exports(&mut imports, module, Filter::default(), false);
            Rc::new(imports)
        })
    }

    fn implicit_modules(&self) -> &[IndexedFile] {
        let read = || self.graph().implicit_modules().filter_map(|it| self.file(it)).collect();
        self.implicit.get_or_init(read)
    }

    /// Adds `main` and, transitively, what it exports of other modules.
    fn add_exports(&self, imports: &mut Imports, main: &IndexedFile, filter: Filter, is_all: bool) {
        let mut pending = vec![(main.clone(), filter, is_all)];
        while let Some((main, filter, shows_private)) = pending.pop() {
            let module = self.module(&main);
            if !imports.add(&module, &filter, shows_private) {
                continue;
            }
            let mut symbols = Vec::new();
            for (_, export) in module.statements(ImportKind::Export) {
                let (qualifier, symbol) = match export.path.rsplit_once('/') {
                    Some((qualifier, _)) => (Key::new(qualifier), Some(export.name)),
                    None => (export.name, None),
                };
                let wanted =
                    symbol.map(|symbol| Filter { only: Some(vec![symbol]), except: Vec::new() });
                let narrowed = filter.and(wanted.as_ref().unwrap_or(&export.filter));
                let mut sources = module
                    .statements(ImportKind::Import)
                    .filter(|(_, it)| it.name == qualifier)
                    .peekable();
                if sources.peek().is_none() {
                    symbols.push(export.name);
                }
                for (file, import) in sources.filter(|_| narrowed.is_some()) {
                    let target = self.imported_file(file, import);
                    imports.is_incomplete |= target.is_none() && import.region == MODULE;
                    pending.extend(
                        target
                            .zip(narrowed.clone())
                            .map(|(target, filter)| (target, filter, false)),
                    );
                }
            }
            let Some(listed) = filter.and(&Filter { only: Some(symbols), except: Vec::new() })
            else {
                continue;
            };
            imports.add(&module, &listed, true);
            for (file, import) in module.statements(ImportKind::Import) {
                let narrowed = listed
                    .and(&import.filter)
                    .filter(|_| file.index.region(import.region).scope == MODULE);
                if let Some((filter, target)) =
                    narrowed.and_then(|it| Some((it, self.imported_file(file, import)?)))
                {
                    pending.push((target, filter, import.is_all));
                }
            }
        }
    }
}

impl Module {
    pub fn holds(&self, file: &IndexedFile) -> bool {
        self.units.iter().any(|unit| unit.file.is(file))
    }

    pub fn statements(
        &self,
        kind: ImportKind,
    ) -> impl Iterator<Item = (&IndexedFile, &ImportedModule)> {
        let all = self
            .units
            .iter()
            .flat_map(|unit| unit.file.imports().iter().map(|it| (&unit.file, it)));
        all.filter(move |(_, import)| import.kind == kind)
    }

    /// Its top-level declarations of that name, exported or not, under any `when`.
    pub fn declared(&self, key: Key) -> impl Iterator<Item = Declaration> {
        self.units.iter().flat_map(move |Unit { file, .. }| file.declared(key, MODULE))
    }
}

impl Imports {
    /// False if it brings nothing new.
    fn add(&mut self, module: &Rc<Module>, filter: &Filter, shows_private: bool) -> bool {
        let id = Rc::as_ptr(module);
        let entry = (id, filter.clone(), shows_private);
        let is_covered = self.seen.contains(&entry)
            || self.seen.contains(&(id, Filter::default(), shows_private));
        let is_full = self.providers.len() >= MAX_PROVIDERS;
        self.is_incomplete |= is_full || module.is_incomplete && self.within.is_none();
        if is_covered || is_full {
            return false;
        }
        let is_repeat = |it: &Provider| {
            Rc::ptr_eq(&it.module, module)
                && it.filter == *filter
                && it.within.as_ref().map(|it| it.1) == self.within.as_ref().map(|it| it.1)
        };
        if self.within.is_none() {
            self.seen.insert(entry);
        } else if self.providers.iter().any(is_repeat) {
            return false;
        }
        let within = self.within.clone();
        self.providers.push(Provider {
            module: module.clone(),
            filter: filter.clone(),
            shows_private,
            within,
        });
        true
    }
}

impl Provider {
    pub fn shows(&self, declaration: &Declaration) -> bool {
        // Naming an enum in `from` or `export` brings its members along.
        let comes_with_enum = || {
            declaration.kind() == DeclarationKind::EnumMember
                && declaration.parent().is_some_and(|owner| self.filter.admits(owner.key()))
        };
        (self.shows_private || declaration.is_exported())
            && (self.filter.admits(declaration.key()) || comes_with_enum())
    }
}

fn has_stem(path: &Path, stem: &str) -> bool {
    let rest = path.as_os_str().as_encoded_bytes().strip_suffix(b".nim");
    let directory = rest.and_then(|rest| rest.strip_suffix(stem.as_bytes()));
    directory.and_then(<[u8]>::last).is_some_and(|&last| std::path::is_separator(last.into()))
}
