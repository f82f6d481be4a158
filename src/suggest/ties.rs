//! What holds on to a module's types from one compilation to the next, and finds them again only by
//! their numbers: the rest of its cycle of imports, or a macro's registry.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::modules::{Module, Modules};
use super::numbering;
use super::query::Setup;
use super::stateful::Stateful;

/// Those among the modules of one query.
#[derive(Default)]
pub struct Ties {
    pub stateful: Stateful,
    /// The files in a cycle with the query's module, and that module. Empty if there are none.
    cycle: FxHashSet<PathBuf>,
    /// The module of the cycle that the root gets to first.
    pub entry: Option<PathBuf>,
}

impl Ties {
    /// `modules` are those that `module` reaches.
    pub fn of(setup: &Setup, modules: &Modules, module: &Path) -> Ties {
        let stateful = Stateful::among(&Vec::from_iter(modules.list().iter().map(|it| &it.source)));
        let cycle: FxHashSet<_> =
            modules.leading_to(module).iter().map(|it| it.path().to_owned()).collect();
        let of_root = if cycle.is_empty() { Modules::default() } else { setup.root_modules() };
        // The first to be entered is the last to be finished.
        let entry = of_root.list().iter().rfind(|it| cycle.contains(it.path()));
        Ties { stateful, entry: entry.map(|it| it.path().to_owned()), cycle }
    }

    pub fn is_in_cycle(&self, file: &Module) -> bool {
        self.cycle.contains(file.path())
    }

    /// Whether a registry may hold the types of `module`.
    pub fn is_registered(&self, modules: &Modules, module: &Module) -> bool {
        let parts = modules.with_includes(module.path());
        let users = || [&parts[..], &modules.leading_to(module.path())].concat();
        !self.stateful.is_empty() && self.stateful.may_keep_types(&parts, &users())
    }

    /// Whether `module` is best compiled again with the numbers that it had. A type that a registry
    /// does not know again is a smaller evil than one that passes for another.
    pub fn pins(&self, modules: &Modules, module: &Module) -> bool {
        self.is_in_cycle(module)
            || self.is_registered(modules, module)
                && !numbering::may_swap(&modules.with_includes(module.path()))
    }
}
