//! What a name means: the index's proof, else the compiler's word, else the index's candidates.

use std::sync::Arc;

use super::{Answer, Snapshot};
use crate::index::{Declaration, DeclarationKind, IndexedFile, Resolution, Resolver, Role};
use crate::suggest::{Symbol, Urgency};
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
}

impl<'a> Names<'a> {
    pub fn new(snapshot: &'a Snapshot, source: &Arc<Source>) -> Names<'a> {
        let resolver = Resolver::new(&snapshot.files, &snapshot.workspace, source);
        Names { snapshot, resolver, file: IndexedFile::new(source), urgency: Urgency::Interactive }
    }

    /// The name at `offset` with its meanings, if it has any. A routine is given by its body.
    pub fn at(&self, offset: TextSize) -> anyhow::Result<Answer<Option<Meanings>>> {
        let Some(reference) = self.resolver.resolve(&self.file, offset) else {
            return Ok(Answer::complete(None));
        };
        let candidates =
            || reference.resolution.declarations().iter().cloned().map(Meaning::from).collect();
        let name = reference.range;
        let occurrence = self.file.occurrence_at(offset).filter(|it| it.range() == name);
        let is_builtin = || syntax::is_builtin_pragma(&self.file.source().as_str()[name]);
        let answer = match (&reference.resolution, occurrence.map(|occurrence| occurrence.role)) {
            (Resolution::Proven(_), _) | (_, None | Some(Role::Define | Role::TupleField)) => {
                Answer::complete(candidates())
            }
            (_, Some(Role::Pragma)) if is_builtin() => Answer::complete(Vec::new()),
            (_, Some(Role::NamedArgument | Role::ConstructorField)) => {
                self.label(name, candidates())?
            }
            _ => {
                // A template's expansions show what it means, but may take a second compiler.
                let needs_record = reference.resolution.declarations().len() != 1
                    && self.urgency == Urgency::Interactive
                    && self.file.source().tree().is_in_template(offset);
                let asked = if needs_record { self.recorded(name) } else { self.compiled(name) };
                // The compiler says nothing of code that it does not compile.
                let asked = asked.map(|found| if found.is_empty() { candidates() } else { found });
                Answer::or_guess(asked, candidates)?
            }
        };
        Ok(answer.map(|meanings| (!meanings.is_empty()).then_some((name, meanings))))
    }

    /// The compiler's word alone.
    pub fn compiled(&self, name: TextRange) -> anyhow::Result<Vec<Meaning>> {
        let symbols = self.snapshot.compiler(self.file.source(), self.urgency).definitions(name)?;
        Ok(self.meanings_of(symbols))
    }

    fn recorded(&self, name: TextRange) -> anyhow::Result<Vec<Meaning>> {
        let compiler = self.snapshot.compiler(self.file.source(), self.urgency);
        Ok(self.meanings_of(compiler.recorded_definitions(name)?))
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
        if meaning.location.source.path() != self.file.source().path() {
            return Ok(None);
        }
        let mut variables = compiler.variable_types()?.into_iter();
        let found = variables.find(|(at, it)| *at == meaning.location.range.start() && is_type(it));
        Ok(found.map(|(_, found)| found))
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
        let declaration = match symbol.kind.as_str() {
            // An undeclared name, which the compiler reports as declared on the spot.
            "Unknown" => return None,
            "Module" if symbol.place.point.column == 0 => Some(file.module()),
            "Result" => {
                let mut later =
                    file.declarations().skip_while(|it| it.name_range().start() < offset);
                later.find(|it| it.kind() == DeclarationKind::Result)
            }
            _ => file.declaration_at(offset).filter(|it| same_identifier(it.name(), &symbol.name)),
        };
        let body = |found: Declaration| {
            self.resolver.bodies_of(&found).into_iter().next().unwrap_or(found)
        };
        let declaration = declaration.map(body);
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
    pub fn documentation(&self) -> String {
        let written = self.declaration.as_ref().and_then(Declaration::documentation);
        written.or(self.symbol.as_ref().map(|it| it.documentation.clone())).unwrap_or_default()
    }
}

pub fn is_type(printed: &str) -> bool {
    !printed.is_empty() && !printed.contains("Error Type")
}
