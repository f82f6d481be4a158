//! What holds on to a module's types from one compilation to the next, and finds them again only by
//! their numbers: the rest of its cycle of imports, or a macro's registry.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::modules::{Module, Modules};
use super::numbering;
use super::query::Setup;
use super::stateful::Stateful;
use crate::project::Guard;

/// Those among the modules of one query.
#[derive(Default)]
pub struct Ties {
    pub cycle: Cycle,
    pub stateful: Stateful,
}

/// The cycle of imports that a module is in, if any.
#[derive(Default)]
pub struct Cycle {
    files: FxHashSet<PathBuf>,
    /// The module that the root gets to first, unless that or the way on depends on a `when`.
    pub entry: Option<PathBuf>,
}

impl Cycle {
    /// `modules` are those that `module` reaches.
    pub fn of(setup: &Setup, modules: &Modules, module: &Path) -> Cycle {
        let graph = setup.graphs.first().filter(|_| !modules.leading_to(module).is_empty());
        let Some(graph) = graph else { return Cycle::default() };
        let root = &*setup.root.file;
        let is_certain = |_: &Path, guard| guard == Guard::None;
        let is_possible = |importer: &Path, guard| guard != Guard::MainModule || importer == root;
        let around = |counts: &dyn Fn(&Path, Guard) -> bool| -> FxHashSet<_> {
            let reached = Modules::reached_along([(&**graph, module)], counts);
            reached.leading_to(module).iter().map(|it| it.path().to_owned()).collect()
        };
        let certain = around(&is_certain);
        let of_root = Modules::reached_along([(&**graph, root)], is_certain);
        // The first to be entered is the last to be finished.
        let entry = of_root.list().iter().rfind(|it| certain.contains(it.path()));
        Cycle { files: around(&is_possible), entry: entry.map(|it| it.path().to_owned()) }
    }

    pub fn contains(&self, file: &Module) -> bool {
        self.files.contains(file.path())
    }
}

impl Ties {
    pub fn among(modules: &Modules, cycle: Cycle) -> Ties {
        let stateful = Stateful::among(&Vec::from_iter(modules.list().iter().map(|it| &it.source)));
        Ties { cycle, stateful }
    }

    /// Whether a registry may hold the types of `module`.
    pub fn is_registered(&self, modules: &Modules, module: &Module) -> bool {
        let parts = modules.with_includes(module.path());
        let users = || [&parts[..], &modules.leading_to(module.path())].concat();
        self.stateful.has_registry() && self.stateful.may_keep_types(&parts, &users())
    }

    /// Whether `module` is best compiled again with the numbers that it had. Where they would shift
    /// anyway, a registry loses its types in either case.
    pub fn pins(&self, modules: &Modules, module: &Module) -> bool {
        self.cycle.contains(module)
            || self.is_registered(modules, module)
                && !numbering::may_swap(&modules.with_includes(module.path()))
    }
}
