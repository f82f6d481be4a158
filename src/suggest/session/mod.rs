//! One nimsuggest from start to end: brings it up to date, then puts a query to it.

mod catching_up;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::alias::{Alias, Aliases};
use super::invocation::Invocation;
use super::ledger::Ledger;
use super::message::Point;
use super::numbering::{self, Numbering, PRELUDE};
use super::opening::Opening;
use super::pipe::{Failure, Patience, Pipe};
use super::query::{Query, Role, Setup, has_v4};
use super::rewrite::importing;
use super::wire::{self, NOWHERE, Reply};
use crate::process::{Priority, TempFailure};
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
    numbering: Numbering,
    aliases: Aliases,
    /// The last question's, until the compiler has been made to forget it.
    spent_alias: Option<Alias>,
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
        if role == Role::Resident {
            invocation.include_everywhere(&invocation.shadows.add(PRELUDE, "")?);
        }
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
        ledger.compiled(&modules, modules.list(), true);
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
            numbering: Numbering::default(),
            aliases: Aliases::default(),
            spent_alias: None,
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
        let reply = if self.role == Role::Resident {
            self.ask_resident(files, query, patience)?
        } else {
            let is_current = self.extend(files, query, patience)?;
            if is_current {
                self.outdate_importers(query, patience)?;
            }
            is_current.then(|| self.put(query, None, patience)).transpose()?
        };
        self.is_used |= reply.is_some();
        Ok(reply)
    }

    /// Frees what the last question has compiled, which would otherwise stay under its alias.
    pub fn tidy(&mut self, patience: &Patience) -> anyhow::Result<()> {
        let Some(alias) = self.spent_alias.take() else { return Ok(()) };
        alias.modules().try_for_each(|it| self.compile_as(&it.path, "", patience))
    }

    fn ask_resident(
        &mut self,
        files: &Files,
        query: &Query,
        patience: &Patience,
    ) -> anyhow::Result<Option<Reply>> {
        let alias = self.aliases.next(files, &mut self.invocation, query);
        let stale = self.ledger.stale(&query.modules, &query.files());
        if let Some(reason) =
            self.reason_to_replace(files, query, alias.as_ref(), &stale, patience)?
        {
            log::debug!("replacing nimsuggest: {reason}");
            return Ok(None);
        }
        self.refresh(query, alias.as_ref(), &stale, patience)?;
        let reply = match &alias {
            Some(alias) => {
                let reply = self.put(query, Some(alias), patience)?;
                // The real files stay as they were: those that were stale still are. But a registry
                // may now hold the alias's types.
                let mut touched = query.unit_files();
                if !query.is_registered() {
                    touched.retain(|file| stale.iter().any(|it| it.0.is(file.path())));
                }
                self.ledger.compiled(&query.modules, touched, false);
                reply
            }
            None => self.put_under_real_names(query, patience)?,
        };
        self.spent_alias = alias;
        Ok(Some(reply))
    }

    fn put_under_real_names(
        &mut self,
        query: &Query,
        patience: &Patience,
    ) -> anyhow::Result<Reply> {
        let parts = query.parts();
        let mut rewritten = Vec::new();
        for &part in parts.iter().filter(|it| !it.is(query.source.path())) {
            let Some(text) = query.rewritten_text_of(part.path()) else { continue };
            rewritten.push(part);
            // Under a false `when`, the compiler has never read it.
            if self.knows(part.path(), patience)? {
                let line = self.command("mod", part.path(), Some(text), NOWHERE)?;
                self.pipe.send(&line, patience)?;
            }
        }
        let skipping = if numbering::must_skip(query) { &parts[..] } else { &[] };
        let reply = self.skipping(skipping, |it| it.put(query, None, patience))?;
        let is_whole =
            query.rewritten.is_none() && rewritten.is_empty() && !query.stops_at_cursor();
        let named = parts.iter().filter(|it| query.files().iter().any(|path| it.is(path)));
        rewritten.retain(|it| !it.is(query.files()[1]));
        self.ledger.compiled(&query.modules, named.copied().chain(rewritten), is_whole);
        Ok(reply)
    }

    fn put(
        &mut self,
        query: &Query,
        alias: Option<&Alias>,
        patience: &Patience,
    ) -> anyhow::Result<Reply> {
        let line = match alias {
            Some(alias) => {
                self.prime(alias, patience)?;
                let shadow = self.invocation.shadows.add("asked.nim", &alias.asked().text)?;
                wire::command(query.verb, &alias.asked().path, Some(&shadow), query.at)?
            }
            None => {
                let source = &query.source;
                // Without a shadow, `dus` answers from the last compilation, however old that is.
                let needs_shadow = source.is_open() || query.verb == "dus";
                let text = query.rewritten.as_deref().or(needs_shadow.then(|| source.as_str()));
                self.command(query.verb, source.path(), text, query.at)?
            }
        };
        let started = Instant::now();
        let said = self.pipe.send(&(line + &query.arguments), patience)?;
        let mut reply = Reply::parse(&self.aliases.undo(said));
        reply.took = started.elapsed();
        reply.places_mut().for_each(|place| self.invocation.unstage(place));
        Ok(reply)
    }

    /// Has the compiler meet the alias before the question. A new file that a command names would
    /// count as the main module, so any other is imported.
    fn prime(&mut self, alias: &Alias, patience: &Patience) -> anyhow::Result<()> {
        for (module, primer) in alias.primers() {
            let is_host = module.path == alias.host.path;
            if !is_host || module.original != self.invocation.root.file {
                if !primer.is_empty() {
                    std::fs::write(&module.path, primer).map_err(TempFailure::from)?;
                }
                self.load(&[&module.path], patience)?;
            } else if !primer.is_empty() {
                self.compile_as(&module.path, &primer, patience)?;
            }
            if module.path != alias.asked().path {
                std::fs::write(&module.path, &module.text).map_err(TempFailure::from)?;
                self.pipe.send(&wire::command("mod", &module.path, None, NOWHERE)?, patience)?;
            }
        }
        Ok(())
    }

    fn load(&mut self, modules: &[&Path], patience: &Patience) -> anyhow::Result<()> {
        let probe = self.invocation.shadows.add("probe.nim", &self.importing(modules))?;
        self.pipe.send(&wire::command("def", &probe, None, NOWHERE)?, patience).map(drop)
    }

    fn compile_as(&mut self, alias: &Path, text: &str, patience: &Patience) -> anyhow::Result<()> {
        let shadow = self.invocation.shadows.add("aliased.nim", text)?;
        self.pipe
            .send(&wire::command("highlight", alias, Some(&shadow), NOWHERE)?, patience)
            .map(drop)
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
