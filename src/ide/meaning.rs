//! What a name means: the index's proof, else the compiler's word, else the index's candidates.

use std::sync::Arc;

use super::{Answer, Snapshot, coverage};
use crate::index::{Declaration, DeclarationKind, IndexedFile, Occurrence, Resolver, Role};
use crate::suggest::{Symbol, Urgency, is_in_generic_code};
use crate::syntax;
use crate::text::{TextRange, TextSize, same_identifier};
use crate::vfs::{FileRange, Source};

/// At least one of `declaration` and `symbol` is there.
#[derive(Debug, Clone)]
pub struct Meaning {
    /// The declared name, or the code that generates it.
    pub location: FileRange,
    pub declaration: Option<Declaration>,
    pub symbol: Option<Symbol>,
}

/// A name, and what it may mean. Never empty.
pub type Meanings = (TextRange, Vec<Meaning>);

/// One file's names, for one request.
pub struct Names<'a> {
    pub snapshot: &'a Snapshot,
    pub resolver: Resolver<'a>,
    pub file: IndexedFile,
    pub urgency: Urgency,
    /// Whether the record of uses will be needed anyway, and so costs nothing.
    pub has_record: bool,
}

impl<'a> Names<'a> {
    pub fn new(snapshot: &'a Snapshot, source: &Arc<Source>) -> Names<'a> {
        let resolver = snapshot.resolver(source);
        let (file, urgency) = (IndexedFile::new(source), Urgency::Interactive);
        Names { snapshot, resolver, file, urgency, has_record: false }
    }

    pub fn for_search(snapshot: &'a Snapshot, source: &Arc<Source>) -> Names<'a> {
        Names { has_record: true, ..Names::new(snapshot, source) }
    }

    /// The name at `offset` with its meanings, if it has any. A routine is given by its body.
    pub fn at(&self, offset: TextSize) -> anyhow::Result<Answer<Option<Meanings>>> {
        let Some(reference) = self.resolver.resolve(&self.file, offset) else {
            return Ok(Answer::complete(None));
        };
        let name = reference.range;
        let Some(occurrence) = self.file.occurrence_at(offset).filter(|it| it.range() == name)
        else {
            let modules = reference.resolution.declarations().first().cloned();
            return Ok(Answer::complete(modules.map(|it| (name, vec![it.into()]))));
        };
        let shortlist = self.resolver.narrow(&self.file, occurrence, reference.resolution);
        let candidates = || shortlist.declarations.iter().cloned().map(Meaning::from).collect();
        let is_builtin = || syntax::is_builtin_pragma(&self.file.source().as_str()[name]);
        let answer = match occurrence.role {
            _ if shortlist.certain().is_some() => Answer::complete(candidates()),
            Role::Define | Role::TupleField => Answer::complete(candidates()),
            Role::Pragma if is_builtin() => Answer::complete(Vec::new()),
            Role::NamedArgument | Role::ConstructorField => self.label(name, candidates())?,
            role => {
                // What is declared only below a template may lose to a name of its caller's.
                let is_below = |it: &Declaration| {
                    it.source().path() == self.file.source().path()
                        && it.name_range().start() > offset
                        && self.resolver.is_free_in_template(&self.file, occurrence)
                };
                let is_open = !matches!(&shortlist.declarations[..], [only] if !is_below(only));
                let asked = match self.needs_record(offset, is_open) {
                    true => self.recorded(name),
                    false => self.compiled(name),
                };
                let asked = asked.map(|mut found| {
                    found.retain(|it| it.can_stand_as(role));
                    // The compiler says nothing of code that it does not compile.
                    if found.is_empty() { candidates() } else { found }
                });
                Answer::or_guess(asked, candidates)?
            }
        };
        Ok(answer.map(|meanings| (!meanings.is_empty()).then_some((name, meanings))))
    }

    /// The compiler's word alone.
    pub fn compiled(&self, name: TextRange) -> anyhow::Result<Vec<Meaning>> {
        let compiler = self.snapshot.compiler(self.file.source(), self.urgency);
        if let Some(literal) = self.resolver.tree(&self.file).string_at(name.start()) {
            return Ok(self.meanings_of(compiler.definitions_in_string(literal.range(), name)?));
        }
        let symbols = compiler.definitions(name)?;
        match symbols.is_empty() && self.is_only_in_record(name)? {
            true => self.recorded(name),
            false => Ok(self.meanings_of(symbols)),
        }
    }

    /// Whether the resident compiler's silence is its own failing, which a new process would not have.
    fn is_only_in_record(&self, name: TextRange) -> anyhow::Result<bool> {
        let (source, root) = (self.file.source(), self.resolver.root());
        Ok(self.urgency == Urgency::Interactive
            && !is_in_generic_code(&self.resolver.tree(&self.file), name.start())
            && coverage::is_always_compiled(self.snapshot, root, source.path())
            && self.snapshot.compiler(source, self.urgency).may_fail_to_reach(name)?)
    }

    /// The instances of generic code show what it means, but may take a second compiler.
    fn needs_record(&self, offset: TextSize, is_open: bool) -> bool {
        let (source, tree) = (self.file.source(), self.resolver.tree(&self.file));
        match self.has_record {
            _ if tree.string_at(offset).is_some() => false,
            true if is_in_generic_code(&tree, offset) => is_open,
            true => !self.snapshot.compiler(source, self.urgency).is_running(),
            false => is_open && self.urgency == Urgency::Interactive && tree.is_in_template(offset),
        }
    }

    fn recorded(&self, name: TextRange) -> anyhow::Result<Vec<Meaning>> {
        let compiler = self.snapshot.compiler(self.file.source(), self.urgency);
        let program = self.snapshot.files.read(&compiler.root().file)?;
        Ok(self.meanings_of(compiler.recorded_definitions(name, &[program])?))
    }

    pub fn meanings_of(&self, symbols: impl IntoIterator<Item = Symbol>) -> Vec<Meaning> {
        let mut meanings: Vec<Meaning> = Vec::new();
        for meaning in symbols.into_iter().filter_map(|symbol| self.locate(symbol)) {
            if meanings.iter().all(|known| known.location != meaning.location) {
                meanings.push(meaning);
            }
        }
        meanings
    }

    /// The type of `meaning`, which the name at `name` has, as the compiler prints it.
    pub fn type_of(&self, name: TextRange, meaning: &Meaning) -> anyhow::Result<Option<String>> {
        let typed = |symbol: &Symbol| Some(symbol.signature.clone()).filter(|it| is_type(it));
        if let Some(known) = meaning.symbol.as_ref().and_then(typed) {
            return Ok(Some(known));
        }
        let compiler = self.snapshot.compiler(self.file.source(), self.urgency);
        let kind = meaning.declaration.as_ref().map(Declaration::kind);
        // The compiler reports these only where they are used.
        let is_silent =
            matches!(kind, Some(DeclarationKind::LoopVariable | DeclarationKind::Const))
                && meaning.location.range == name;
        if !is_silent && let Some(found) = compiler.definitions(name)?.iter().find_map(typed) {
            return Ok(Some(found));
        }
        let is_here = meaning.location.source.path() == self.file.source().path();
        if is_here {
            let mut variables = compiler.variable_types(Some(meaning.location.range))?.into_iter();
            let start = meaning.location.range.start();
            if let Some((_, found)) = variables.find(|(at, it)| *at == start && is_type(it)) {
                return Ok(Some(found));
            }
        }
        let is_recorded = is_here && self.may_have_instances_elsewhere(&meaning.location)
            || self.is_only_in_record(name)?;
        let recorded = if is_recorded { self.recorded(name)? } else { Vec::new() };
        Ok(recorded.iter().filter_map(|it| it.symbol.as_ref()).find_map(typed))
    }

    /// Whether `place` is in a generic routine that another file of the program names.
    fn may_have_instances_elsewhere(&self, place: &FileRange) -> bool {
        let (tree, offset) = (self.resolver.tree(&self.file), place.range.start());
        let around = self.file.declaration_at(offset).and_then(|it| it.parent());
        let outermost = std::iter::successors(around, Declaration::parent).last();
        let is_named_elsewhere = |routine: Declaration| {
            let is_use = |it: Occurrence| it.role != Role::Declaration;
            self.resolver.program().iter().any(|file| {
                file.occurrences_of(routine.name()).any(is_use)
                    && file.source().path() != place.source.path()
                    && !self.snapshot.is_dependency(file.source().path())
            })
        };
        self.urgency == Urgency::Interactive
            && is_in_generic_code(&tree, offset)
            && outermost.filter(Declaration::is_exported).is_some_and(is_named_elsewhere)
    }

    /// The compiler does not report the `x` of `f(x = 1)` or `T(x: 1)`, but it knows `f` and `T`.
    fn label(
        &self,
        name: TextRange,
        candidates: Vec<Meaning>,
    ) -> anyhow::Result<Answer<Vec<Meaning>>> {
        let tree = self.file.source().tree();
        let callee = tree.call_at(name.end()).and_then(|site| site.call.callee());
        let Some(callee) = callee.filter(|_| candidates.len() > 1) else {
            return Ok(Answer::complete(candidates));
        };
        Ok(self.at(callee.range().start())?.map(|callees| {
            let owners: Vec<_> = callees
                .into_iter()
                .flat_map(|(_, all)| all)
                .filter_map(|it| it.declaration)
                .collect();
            let is_theirs = |candidate: &&Meaning| {
                let parent = candidate.declaration.as_ref().and_then(Declaration::parent);
                parent.is_some_and(|parent| owners.contains(&parent))
            };
            let theirs: Vec<_> = candidates.iter().filter(is_theirs).cloned().collect();
            if theirs.is_empty() { candidates } else { theirs }
        }))
    }

    fn locate(&self, symbol: Symbol) -> Option<Meaning> {
        let source = self.snapshot.files.read(&symbol.place.path).ok()?;
        let (file, offset) = (IndexedFile::new(&source), symbol.place.point.offset(source.text()));
        let offset = moved_tuple_field(&file, &symbol, offset).unwrap_or(offset);
        let declaration = match symbol.kind.as_str() {
            // An undeclared name, which the compiler reports as declared on the spot.
            "Unknown" => return None,
            "Module" if symbol.place.point.column == 0 => Some(file.module()),
            "Result" => {
                file.declarations_from(offset).find(|it| it.kind() == DeclarationKind::Result)
            }
            // What a type class stands for in one routine, which is placed at a parameter.
            "Type"
                if file.declaration_at(offset).is_some_and(|it| {
                    it.kind() == DeclarationKind::Parameter
                        && !same_identifier(it.name(), &symbol.name)
                }) =>
            {
                return None;
            }
            _ => file.declaration_at(offset).filter(|it| same_identifier(it.name(), &symbol.name)),
        };
        let declaration = declaration.map(|it| self.resolver.body_of(it));
        let written =
            || file.occurrence_at(offset).map_or(TextRange::empty(offset), |it| it.range());
        let location = match &declaration {
            Some(declaration) => declaration.location(),
            None => FileRange { range: written(), source },
        };
        Some(Meaning { location, declaration, symbol: Some(symbol) })
    }
}

impl From<Declaration> for Meaning {
    fn from(declaration: Declaration) -> Meaning {
        Meaning { location: declaration.location(), declaration: Some(declaration), symbol: None }
    }
}

impl Meaning {
    /// For `x.name`, nimsuggest also reports a local variable that happens to be called `name`.
    pub fn can_stand_as(&self, role: Role) -> bool {
        use DeclarationKind::*;
        let is_local = |it: &Declaration| {
            matches!(it.kind(), Var | Let | Const | LoopVariable | Parameter) && !it.is_top_level()
        };
        !role.is_member() || !self.declaration.as_ref().is_some_and(is_local)
    }

    pub fn documentation(&self) -> String {
        let written = self.declaration.as_ref().and_then(Declaration::documentation);
        written.or(self.symbol.as_ref().map(|it| it.documentation.clone())).unwrap_or_default()
    }
}

/// A library's generic keeps the first tuple of each shape that it was given, with the places of that
/// time. Gives the nearest field of the name, unless `offset` still spells it.
fn moved_tuple_field(file: &IndexedFile, symbol: &Symbol, offset: TextSize) -> Option<TextSize> {
    let is_spelt = |it: Occurrence| same_identifier(file.spelling(it), &symbol.name);
    (symbol.kind == "Field" && !file.occurrence_at(offset).is_some_and(is_spelt)).then_some(())?;
    let is_of_tuple =
        |it: Declaration| it.kind() == DeclarationKind::Field && it.object().is_none();
    let declares = |it: &Occurrence| {
        it.role == Role::TupleField
            || file.declaration_at(it.range().start()).is_some_and(is_of_tuple)
    };
    let starts = file.occurrences_of(&symbol.name).filter(declares).map(|it| it.range().start());
    starts.min_by_key(|start| u32::from(*start).abs_diff(offset.into()))
}

pub fn is_type(printed: &str) -> bool {
    !printed.is_empty() && !printed.contains("Error Type")
}

/// Keeps the candidates that `is_better` picks, if it picks any.
pub fn narrow<T>(candidates: &mut Vec<T>, is_better: impl Fn(&T) -> bool) {
    if candidates.iter().any(&is_better) {
        candidates.retain(is_better);
    }
}
