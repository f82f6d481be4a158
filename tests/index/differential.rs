//! Compares the index with real nimsuggest. The index may decline, but may not disagree.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use nimlangserver::index::{Declaration, DeclarationKind, IndexedFile, Resolver, Role};
use nimlangserver::process::Cancel;
use nimlangserver::project::Workspace;
use nimlangserver::suggest::{Compiler, Compilers, Point, Symbol, Urgency};
use nimlangserver::vfs::{Files, Source};

#[derive(Default)]
pub struct Tally {
    /// Every use of a name in the files, operators and declarations aside.
    pub uses: usize,
    pub proven_uses: usize,
    /// Of the sample: proven, and the compiler says the same, nothing, or something else.
    pub agreed: usize,
    pub unanswered: usize,
    pub disagreements: Vec<String>,
    /// Of the sample: declined although the compiler answers, and how often that was a candidate.
    pub declined: usize,
    pub among_candidates: usize,
    /// Of the sample: nimsuggest crashed or timed out.
    pub failures: usize,
}

/// Asks the compiler about `samples` uses, which `seed` picks from all of `sources`. Those that
/// only their arguments or receiver settle are few and easy to get wrong, so they are favoured.
pub fn compare(
    files: &Files,
    workspace: &Workspace,
    sources: &[Arc<Source>],
    samples: usize,
    seed: u64,
) -> Tally {
    let indexed: Vec<_> = sources.iter().map(IndexedFile::new).collect();
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let mut uses = Vec::new();
    for (number, file) in indexed.iter().enumerate() {
        let all = file.occurrences().iter().copied();
        let named = all.filter(|it| it.role != Role::Declaration && !it.is_operator());
        let resolver = Resolver::new(files, workspace, file.source());
        uses.extend(named.map(|occurrence| {
            let is_narrowed = resolver.resolve_occurrence(file, occurrence).proven().is_none()
                && resolver.shortlist(file, occurrence).certain().is_some();
            let draw = hasher.hash_one((seed, number, occurrence.range()));
            (if is_narrowed { draw / 32 } else { draw }, number, occurrence)
        }));
    }
    let mut draws: Vec<_> = uses.iter().map(|(draw, ..)| *draw).collect();
    draws.sort();
    draws.truncate(samples);

    let cancel = Cancel::default();
    let mut tally = Tally { uses: uses.len(), ..Tally::default() };
    for in_file in uses.chunk_by(|left, right| left.1 == right.1) {
        let file = &indexed[in_file[0].1];
        // Each file gets a new nimsuggest, since a used one stops answering in places.
        let compilers = Compilers::new(|| {});
        let resolver = Resolver::new(files, workspace, file.source());
        let compiler = Compiler::new(
            &compilers,
            files,
            workspace,
            file.source(),
            &cancel,
            Urgency::Interactive,
        );
        for &(draw, _, occurrence) in in_file {
            let shortlist = resolver.shortlist(file, occurrence);
            tally.proven_uses += usize::from(shortlist.certain().is_some());
            if draws.binary_search(&draw).is_err() {
                continue;
            }
            let mut symbols = match compiler.definitions(occurrence.range()) {
                Ok(symbols) => symbols,
                Err(error) => {
                    let at = Point::of(file.source().text(), occurrence.range().start());
                    eprintln!("{:?}:{}:{}: {error:#}", file.source(), at.line, at.column);
                    tally.failures += 1;
                    continue;
                }
            };
            // For a name that it cannot find, the compiler makes up a symbol.
            symbols.retain(|symbol| symbol.kind != "Unknown");
            let is_right =
                |it: &Declaration| symbols.iter().any(|symbol| is_same(&resolver, it, symbol));
            match shortlist.certain() {
                Some(_) if symbols.is_empty() => tally.unanswered += 1,
                Some(declaration) if is_right(declaration) => tally.agreed += 1,
                Some(declaration) => {
                    let at = Point::of(file.source().text(), occurrence.range().start());
                    let said: Vec<_> = symbols.iter().map(|it| (&it.kind, &it.place)).collect();
                    let path = file.source().path().display();
                    tally.disagreements.push(format!(
                        "{path}:{}:{}: {declaration:?}, but {said:?}",
                        at.line, at.column
                    ));
                }
                _ if symbols.is_empty() => {}
                _ => {
                    tally.declined += 1;
                    tally.among_candidates +=
                        usize::from(shortlist.declarations.iter().any(is_right));
                }
            }
        }
        compilers.shut_down();
    }
    tally
}

fn is_same(resolver: &Resolver, declaration: &Declaration, symbol: &Symbol) -> bool {
    let is_at = |declaration: &Declaration| {
        let (source, name) = (declaration.source(), declaration.name_range());
        let offset = symbol.place.point.offset(source.text());
        source.path() == symbol.place.path
            && match declaration.kind() {
                DeclarationKind::Module => symbol.kind == "Module",
                // The compiler puts `result` at the start of its routine.
                DeclarationKind::Result => {
                    let lines = [offset, name.start()].map(|it| source.text().line_of(it));
                    let routine =
                        declaration.parent().is_some_and(|it| it.range().start() == offset);
                    symbol.kind == "Result" && (routine || lines[0] == lines[1])
                }
                _ => name.contains_inclusive(offset),
            }
    };
    // The compiler names the forward declaration's header, for a parameter too.
    let announced = || match declaration.kind() {
        DeclarationKind::Parameter => {
            let routine = declaration.parent()?;
            let position = routine.parameters().position(|it| it == *declaration)?;
            resolver.forward_of(&routine)?.parameters().nth(position)
        }
        _ => resolver.forward_of(declaration),
    };
    is_at(declaration) || announced().is_some_and(|forward| is_at(&forward))
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { uses, proven_uses, agreed, unanswered, declined, among_candidates, .. } = self;
        let share = |part: &usize, whole: &usize| 100.0 * *part as f64 / (*whole).max(1) as f64;
        self.disagreements.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        writeln!(
            f,
            "the index proves {proven_uses} of {uses} uses ({:.1}%)",
            share(proven_uses, uses)
        )?;
        writeln!(f, "nimsuggest failed at {} positions", self.failures)?;
        let disagreed = self.disagreements.len();
        writeln!(
            f,
            "proven in the sample: {agreed} agree, {disagreed} disagree, {unanswered} get no answer from nimsuggest"
        )?;
        write!(
            f,
            "declined in the sample: {declined}, with the answer among the candidates for {:.1}%",
            share(among_candidates, declined)
        )
    }
}
