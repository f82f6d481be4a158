//! The course of a search: which mentions go to which compiler, and which stay undecided.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Mention, Search, Standing};
use crate::ide::{Snapshot, coverage};
use crate::index::Role;

impl Search<'_> {
    pub fn in_file(&mut self) -> anyhow::Result<()> {
        self.propose_in_file()?;
        self.settle()
    }

    pub fn in_workspace(&mut self) -> anyhow::Result<()> {
        self.propose_in_workspace()?;
        self.settle_in_workspace()
    }

    pub fn settle_in_workspace(&mut self) -> anyhow::Result<()> {
        self.settle()?;
        if self.subject.local_range().is_some() {
            return Ok(());
        }
        let Snapshot { files, workspace, .. } = self.names.snapshot;
        workspace.layout(files).limit.as_ref().map_or(Ok(()), |it| Err(anyhow::anyhow!("{it}")))
    }

    /// Whether settling takes a record of uses.
    pub fn needs_record(&self) -> bool {
        !self.needed_in_record().is_empty()
    }

    fn settle(&mut self) -> anyhow::Result<()> {
        let here = self.names.file.source().path();
        let is_at_hand = |it: &Mention| {
            it.file.source().path() == here && (it.is_accepted() || !self.is_in_generic_code(it))
        };
        let is_all_at_hand = self.subject.meaning.location.source.path() == here
            && self.mentions.iter().filter(|it| self.is_worth_compiling(it)).all(is_at_hand);
        if self.is_thorough {
            // `nim check` will show what the names in strings mean.
            self.settle_by_record()?;
            return self.settle_uncompiled();
        }
        match is_all_at_hand || !self.names.has_record {
            true => self.settle_in_file()?,
            false => self.settle_by_record()?,
        }
        self.settle_strings()
    }

    /// The mentions that may be the symbol and may not, in code that may not have been compiled.
    pub fn undecided(&self) -> Vec<&Mention> {
        let is_doubtful = |it: &&Mention| {
            it.standing == Standing::Open
                && !it.is_accepted()
                && (it.is_likely || it.rivals.is_empty() && self.subject.is_generated())
        };
        let mut undecided = Vec::new();
        for in_file in
            self.mentions.chunk_by(|one, next| Arc::ptr_eq(one.file.source(), next.file.source()))
        {
            let mut doubtful = in_file.iter().filter(is_doubtful).peekable();
            let Some(Mention { file, root, .. }) = doubtful.peek() else { continue };
            let stretch =
                |it: &Mention| coverage::optional_stretch(file.source(), it.occurrence.range());
            // Where the compiler has been, its silence says that a name is no use.
            let mut compiled: FxHashSet<_> =
                in_file.iter().filter(|it| it.is_compiled).map(stretch).collect();
            if !compiled.is_empty()
                || coverage::is_always_compiled(self.names.snapshot, root, file.source().path())
            {
                compiled.insert(None);
            }
            compiled.retain(|it| it.is_none_or(|it| !it.is_generic));
            undecided.extend(doubtful.filter(|it| match it.occurrence.role {
                // The compiler never reports these labels.
                Role::ConstructorField | Role::TupleField => true,
                // `bindSym` binds every overload, and no error would tell that one is missing.
                _ if it.is_in_string && (!self.is_thorough || it.is_whole_string()) => true,
                _ => !(self.has_compiled || it.is_in_string) || !compiled.contains(&stretch(it)),
            }));
        }
        undecided
    }

    pub(super) fn is_worth_compiling(&self, mention: &Mention) -> bool {
        let is_scope_enough = || match self.is_thorough {
            // `nim check` will object to a wrong guess, unless a macro has declared a namesake.
            true => !mention.may_be_injected,
            // Compiling the tests can take a minute: not for a name with one meaning in sight.
            false => mention.root.configuration != self.names.resolver.root().configuration,
        };
        let can_be_recorded = !mention.is_in_string && mention.probe().is_some();
        let is_decided =
            mention.standing != Standing::Open || mention.is_accepted() && is_scope_enough();
        can_be_recorded && !is_decided
    }
}
