//! What the compiler would accept without a word: a name that comes to mean something else.

use anyhow::bail;
use rustc_hash::FxHashSet;

use super::plan::Plan;
use super::{Refusal, thorough_search};
use crate::ide::Snapshot;
use crate::ide::meaning::Names;
use crate::ide::references::{Mention, Search, Standing, Subject};
use crate::index::{IndexedFile, Resolver};
use crate::text::same_identifier;
use crate::vfs::FileRange;

/// Also under a false `when`, where `nim check` would not look.
pub fn refuse_clash(plan: &Plan) -> anyhow::Result<()> {
    let edited = plan.edited();
    for declaration in &plan.search.subject.declarations {
        let path = declaration.source().path();
        let names = Names::new(&edited.snapshot, &edited.snapshot.files.read(path)?);
        let renamed =
            names.file.declaration_at(edited.moved(path, declaration.name_range().start()));
        if let Some(other) = renamed.and_then(|it| names.resolver.clash_with(&it)) {
            let reason = format!("`{}` is already declared there", plan.new_name.bare);
            bail!(Refusal::at(&edited.original(&other.location()), reason));
        }
    }
    Ok(())
}

/// Whether the index alone proves the rename: a local that no template or macro can get at.
pub fn is_sealed(plan: &Plan) -> bool {
    let search = plan.search;
    let is_exchanged = |name: &str| search.names.resolver.is_exchanged_with_macros(name);
    search.subject.local_range().is_some()
        && search.mentions.iter().all(|it| it.standing == Standing::Certain)
        && !search.has_compiled
        && !is_exchanged(&search.subject.name)
        && !is_exchanged(&plan.new_name.bare)
}

/// Searches the edited text for the renamed symbol, which must be used in the same places.
pub fn refuse_capture(plan: &Plan) -> anyhow::Result<()> {
    let (before, new_name) = (plan.search, &plan.new_name.bare);
    if same_identifier(new_name, &before.subject.name) || !is_in_use(plan) {
        return Ok(());
    }
    let edited = plan.edited();
    let start = |place: &FileRange| {
        let path = place.source.path();
        (path.to_owned(), edited.moved(path, place.range.start()))
    };
    let (path, offset) = start(&before.subject.meaning.location);
    let names = Names::for_search(&edited.snapshot, &edited.snapshot.files.read(&path)?);
    let Some(subject) = Subject::at(&names, offset)?.value else {
        bail!(Refusal::at(&before.subject.origin, format!("`{new_name}` would not be found")));
    };
    let after = thorough_search(names, subject, Search::settle_in_workspace)?;

    if let Some(place) = after.implicit_uses.first() {
        let reason = format!("as `{new_name}`, it would be called here without being named");
        bail!(Refusal::at(&edited.original(place), reason));
    }
    let place = |it: &Mention| (it.file.source().path().to_owned(), it.occurrence.range().start());
    let renamed: FxHashSet<_> = plan.renamed().map(|it| start(&it.location())).collect();
    let possible = after.mentions.iter().filter(|it| it.is_accepted()).chain(after.undecided());
    let mut captured = possible.filter(|it| !it.is_listing && !renamed.contains(&place(it)));
    if let Some(place) =
        captured.next().map(Mention::location).or(after.foreign_uses.first().cloned())
    {
        let reason = format!("this `{new_name}` could come to mean the renamed symbol");
        bail!(Refusal::at(&edited.original(&place), reason));
    }
    let kept: FxHashSet<_> =
        after.mentions.iter().filter(|it| it.is_accepted()).map(place).collect();
    let mut uses =
        plan.renamed().filter(|it| it.is_accepted() && !it.is_listing).map(Mention::location);
    if let Some(lost) = uses.find(|it| !kept.contains(&start(it))) {
        bail!(Refusal::at(&lost, format!("this use could come to mean another `{new_name}`")));
    }
    Ok(())
}

/// Whether the new name is written anywhere that is compiled together with the symbol.
fn is_in_use(plan: &Plan) -> bool {
    let Snapshot { files, workspace, .. } = plan.search.names.snapshot;
    let spellings = [plan.new_name.bare.clone(), format!("{}=", plan.new_name.bare)];
    let spells = |file: &IndexedFile| spellings.iter().any(|it| file.spells(it));
    let mut roots = FxHashSet::default();
    let mut programs = plan.renamed().filter(|it| roots.insert(it.root.id()));
    let layout = workspace.layout(files);
    let mut saved = layout.sources.iter().filter_map(|path| files.read(path).ok());
    saved.any(|source| spells(&IndexedFile::new(&source)))
        || programs.any(|it| {
            let resolver =
                Resolver::new(files, workspace, it.file.source()).with_root(it.root.clone());
            resolver.program().iter().any(spells)
        })
}
