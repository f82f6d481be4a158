//! One nimsuggest from start to end: brings it up to date, then puts a query to it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::ensure;
use rustc_hash::FxHashSet;

use super::hazards::piles_up_exports;
use super::invocation::Invocation;
use super::ledger::{Ledger, Staleness};
use super::message::Point;
use super::modules::Module;
use super::opening::Opening;
use super::pipe::{Failure, Patience, Pipe};
use super::query::{Query, Role, Setup, has_v4};
use super::rewrite::{importing, literal};
use super::wire::{self, NOWHERE, Reply};
use super::{evaluated, numbering};
use crate::process::Priority;
use crate::project::{Graph, Root};
use crate::vfs::Files;

pub struct Session {
    role: Role,
    pipe: Pipe,
    invocation: Invocation,
    pub ledger: Ledger,
    /// Files that the compiler is known to have read. The graph also has those under a false `when`.
    known: FxHashSet<PathBuf>,
    /// Known only because they were unsaved at the start. A query on one that no module has
    /// imported would compile some other file.
    unproven: FxHashSet<PathBuf>,
    probes: usize,
    /// If it was started on an [`Opening`], the files that only the rest of the root leads to.
    pub left_out: FxHashSet<PathBuf>,
    /// How many times as large the root is as what it was started on.
    pub scale: f64,
    /// Of the whole root, by that scale.
    pub start_up: Duration,
    pub is_used: bool,
}

impl Session {
    pub fn start(
        role: Role,
        setup: &Setup,
        opening: Option<Opening>,
        patience: &Patience,
    ) -> anyhow::Result<Session> {
        let Setup { files, root, graphs, settings } = setup;
        let toolchain = root.toolchain.clone()?;
        // A project's own `errorMax` would end the process at the first errors in its code.
        let mut options =
            vec!["--tester", "--hint:Processing:off", "--spellSuggest:0", "--errorMax:0"];
        options.extend(match role {
            Role::Resident => ["--v2"].as_slice(),
            Role::Uses | Role::Expansion if has_v4(root) => &["--v4"],
            Role::Uses | Role::Expansion => &["--v3"],
            Role::Exceptions => &["--v4", "--exceptionInlayHints:on"],
        });
        options.extend(settings.log_nimsuggest.then_some("--log"));

        let graphs: Vec<&Graph> = graphs.iter().map(Arc::as_ref).collect();
        let mut invocation = Invocation::new(files, root, &graphs)?;
        // Of an unsaved file, the compiler cannot say whether the opening has led to it.
        let opening = opening.filter(|it| {
            invocation.unsaved.is_empty() && invocation.track(&root.file, &it.text).is_ok()
        });
        let command = invocation.confined(toolchain.require_nimsuggest()?, &options, settings)?;
        let priority =
            if role == Role::Exceptions { Priority::Background } else { Priority::Interactive };
        let root_name = root.file.file_name().unwrap_or_default().to_string_lossy();
        let started = Instant::now();
        let pipe = Pipe::open(command, &root_name, priority, patience)
            .map_err(|error| blame_scripts(error, root))?;

        let mut ledger = Ledger::default();
        let (modules, left_out, scale) = match opening {
            Some(Opening { modules, left_out, scale, .. }) => (modules, left_out, scale),
            None => (setup.modules_with([&*root.file]), FxHashSet::default(), 1.0),
        };
        ledger.compiled(modules.list(), true);
        let mut unproven: FxHashSet<PathBuf> = invocation.unsaved.iter().cloned().collect();
        let known = unproven.iter().chain([&root.file]).cloned().collect();
        unproven.remove(&root.file);
        let start_up = started.elapsed().mul_f64(scale);
        Ok(Session {
            role,
            pipe,
            invocation,
            ledger,
            known,
            unproven,
            probes: 0,
            left_out,
            scale,
            start_up,
            is_used: false,
        })
    }

    pub fn pipe(&self) -> &Pipe {
        &self.pipe
    }

    /// `None` if only a new process can answer.
    pub fn ask(
        &mut self,
        files: &Files,
        query: &Query,
        patience: &Patience,
    ) -> anyhow::Result<Option<Reply>> {
        let is_current = match self.role {
            Role::Resident => self.refresh(files, query, patience)?,
            _ => self.extend(files, query, patience)?,
        };
        if !is_current {
            return Ok(None);
        }
        for (path, text) in &query.rewritten_parts {
            // Under a false `when`, the compiler has never read it.
            if self.knows(path, patience)? {
                let line = self.command("mod", path, Some(text), NOWHERE)?;
                self.pipe.send(&line, patience)?;
            }
        }
        let source = &query.source;
        // Without a shadow, `dus` answers from the last compilation, however old that is.
        let needs_shadow = source.is_open() || query.verb == "dus";
        let text = query.rewritten.as_deref().or(needs_shadow.then(|| source.as_str()));
        let line = self.command(query.verb, source.path(), text, query.at)? + &query.arguments;
        let started = Instant::now();
        let mut reply = Reply::parse(&self.pipe.send(&line, patience)?);
        reply.took = started.elapsed();
        reply.places_mut().for_each(|place| self.invocation.unstage(place));
        if self.role == Role::Resident {
            let is_rewritten = |path: &Path| query.rewritten_parts.iter().any(|it| it.0 == path);
            let mut compiled = query.parts();
            compiled.retain(|it| query.files().contains(&it.path()) || is_rewritten(it.path()));
            let is_whole = query.rewritten.is_none() && query.rewritten_parts.is_empty();
            self.ledger.compiled(compiled, is_whole && !query.stops_at_cursor());
        }
        self.is_used = true;
        Ok(Some(reply))
    }

    /// Tells the compiler what has changed, and has it compile what the query's module imports.
    /// Left to itself it would compile those in the wrong order, and without routine bodies.
    fn refresh(
        &mut self,
        files: &Files,
        query: &Query,
        patience: &Patience,
    ) -> anyhow::Result<bool> {
        let queried = query.files();
        let stale = self.ledger.stale(&query.modules, &queried);
        if let Some(reason) = self.reason_to_replace(files, query, &stale, patience)? {
            log::debug!("replacing nimsuggest: {reason}");
            return Ok(false);
        }
        let (mut known, mut unknown) = (Vec::new(), Vec::new());
        for &(module, staleness) in
            stale.iter().filter(|(module, _)| !module.is(query.source.path()))
        {
            let path = module.path();
            let is_known = self.knows(path, patience)?;
            if !module.is_include && !queried.contains(&path) {
                if is_known && !self.unproven.contains(path) {
                    known.push(module);
                    continue;
                }
                unknown.extend((is_known || query.is_imported_directly(module)).then_some(path));
            }
            if is_known && staleness != Staleness::Inherited {
                self.tell("mod", module, patience)?;
            }
        }
        // By name, since only that clears the instances of the module's earlier generics.
        for module in known {
            self.tell("def", module, patience)?;
        }
        let [_, module] = queried;
        if self.unproven.contains(module) || !self.knows(module, patience)? {
            unknown.push(module);
        }
        if !unknown.is_empty() {
            let probe = self.invocation.shadows.add("probe.nim", &self.importing(&unknown))?;
            self.pipe.send(&wire::command("def", &probe, None, NOWHERE)?, patience)?;
        }
        for path in unknown {
            self.unproven.remove(path);
            self.known.insert(path.to_owned());
        }
        self.ledger.compiled(stale.iter().map(|&(module, _)| module), true);
        Ok(true)
    }

    /// Loads the query's modules that the root does not reach. False if any file has changed.
    fn extend(
        &mut self,
        files: &Files,
        query: &Query,
        patience: &Patience,
    ) -> anyhow::Result<bool> {
        let stale = self.ledger.stale(&query.modules, &[]);
        let is_loadable = |&(module, staleness): &(&Module, Staleness)| {
            staleness == Staleness::New
                && (self.known.contains(module.path()) || !files.is_unsaved(&module.source))
        };
        if !stale.iter().all(is_loadable) {
            return Ok(false);
        }
        let new = stale.iter().map(|&(module, _)| module);
        let starts = new.clone().filter(|module| query.starts.iter().any(|start| module.is(start)));
        // Only the file that a command names counts as the main module.
        let (programs, libraries): (Vec<_>, Vec<_>) =
            starts.partition(|module| module.source.as_str().contains("isMainModule"));
        let libraries: Vec<_> = libraries.iter().map(|module| module.path()).collect();
        let imports = (!libraries.is_empty()).then(|| self.importing(&libraries));
        let includes = programs.iter().map(|it| format!("include {}\n", literal(it.path())));
        for text in imports.into_iter().chain(includes) {
            // Only `con` and `sug` load an unknown file, but they skip routine bodies.
            self.probes += 1;
            let probe = self.invocation.shadows.add(&format!("probe{}.nim", self.probes), "")?;
            self.pipe.send(&wire::command("con", &probe, None, NOWHERE)?, patience)?;
            let line = self.command("chkFile", &probe, Some(&text), NOWHERE)?;
            self.pipe.send(&line, patience)?;
        }
        self.ledger.loaded(new);
        Ok(true)
    }

    /// Why no command could bring this process up to date, if none could.
    fn reason_to_replace(
        &mut self,
        files: &Files,
        query: &Query,
        stale: &[(&Module, Staleness)],
        patience: &Patience,
    ) -> anyhow::Result<Option<&'static str>> {
        let [_, own] = query.files();
        if !self.left_out.is_empty()
            && (stale.iter().any(|(module, _)| self.left_out.contains(module.path()))
                || !self.knows(own, patience)?)
        {
            return Ok(Some("it was started on too little of its root"));
        }
        let remnant = if numbering::is_outdated(&self.ledger, query) {
            Some("it would keep an earlier type in the instances of generics")
        } else {
            evaluated::is_outdated(&self.invocation.root, &self.ledger, query)
                .then_some("it would run an earlier version of compile-time code")
        };
        if let Some(reason) = remnant {
            // Provisional errors are not worth a start at every pause in typing.
            ensure!(query.verb != "chk", "nimsuggest is not asked: {reason}");
            return Ok(Some(reason));
        }
        let outdated = stale.iter().filter(|(_, staleness)| *staleness != Staleness::New);
        let outdated = outdated.map(|&(module, _)| module);
        let others: Vec<_> = outdated.filter(|it| !query.files().contains(&it.path())).collect();
        // Recompiling one module of a cycle marks the others for it again, without end, and each
        // later import would enter the cycle from wherever it happens to point.
        if query.modules.has_cycle_among(&others) {
            return Ok(Some("outdated modules import each other"));
        }
        let parts = query.parts();
        let is_among = |some: &[&Module], module| some.iter().any(|it| std::ptr::eq(*it, module));
        let is_spoilt = |module: &Module| {
            (self.ledger.is_recompiled(module) || is_among(&others, std::ptr::from_ref(module)))
                && !is_among(&parts, std::ptr::from_ref(module))
                && piles_up_exports(&module.source)
        };
        if query.modules.list().iter().any(is_spoilt) {
            return Ok(Some("it would hold a pure enum or a converter twice"));
        }
        for (module, _) in stale.iter().filter(|(module, _)| !module.is(query.source.path())) {
            // Naming an unknown file compiles it as a program, whatever it really is.
            if files.is_unsaved(&module.source) && !self.knows(module.path(), patience)? {
                return Ok(Some("it has never read a file that is now unsaved"));
            }
        }
        Ok(None)
    }

    /// Gives the compiler the true text of `module`, with a command that looks for nothing.
    fn tell(&mut self, verb: &str, module: &Module, patience: &Patience) -> anyhow::Result<()> {
        let text = module.source.is_open().then(|| module.source.as_str());
        let line = self.command(verb, module.path(), text, NOWHERE)?;
        self.pipe.send(&line, patience).map(drop)
    }

    fn knows(&mut self, path: &Path, patience: &Patience) -> anyhow::Result<bool> {
        if !self.known.contains(path) {
            let line = self.command("known", path, None, NOWHERE)?;
            if self.pipe.send(&line, patience)?.trim() != "true" {
                return Ok(false);
            }
            self.known.insert(path.to_owned());
        }
        Ok(true)
    }

    fn importing(&self, modules: &[&Path]) -> String {
        importing(modules.iter().map(|path| self.invocation.staged(path)))
    }

    fn command(
        &mut self,
        verb: &str,
        path: &Path,
        text: Option<&str>,
        at: Point,
    ) -> anyhow::Result<String> {
        let shadow = text.map(|text| self.invocation.shadows.write(path, text)).transpose()?;
        wire::command(verb, self.invocation.staged(path), shadow.as_deref(), at)
    }
}

/// nimsuggest dies of an error in a configuration script without saying where it is.
fn blame_scripts(mut error: anyhow::Error, root: &Root) -> anyhow::Error {
    let is_script = |file: &&PathBuf| file.extension().is_some_and(|extension| extension == "nims");
    let script = root.config_files.iter().rfind(is_script);
    if let (Some(failure), Some(script)) = (error.downcast_mut::<Failure>(), script)
        && let Some(complaint) = failure.description.strip_suffix(" [ERecoverableError]")
    {
        let cause = complaint.split("unhandled exception: ").last().unwrap_or(complaint);
        failure.description =
            format!("stopped in {} or a script before it: {cause}", script.display());
    }
    error
}
