//! The symbol that a search is about, with all the declarations that count as it.

use crate::ide::Answer;
use crate::ide::implementations::method_family;
use crate::ide::meaning::{Meaning, Names};
use crate::index::{Declaration, DeclarationKind as K, IndexedFile, Occurrence, Role};
use crate::text::{TextRange, TextSize, is_identifier_byte, same_identifier};
use crate::vfs::FileRange;

pub struct Subject {
    /// Where the search started.
    pub origin: FileRange,
    pub meaning: Meaning,
    /// What else the name at `origin` may mean.
    pub alternatives: Vec<Meaning>,
    /// Its own, then its twins and a method's overrides. None for what a macro declares.
    pub declarations: Vec<Declaration>,
    /// Without backticks, and without a setter's `=`.
    pub name: String,
    pub is_setter: bool,
    /// Whether the other methods of its family count as it.
    pub has_overrides: bool,
}

impl Subject {
    pub fn at(names: &Names, offset: TextSize) -> anyhow::Result<Answer<Option<Subject>>> {
        Ok(names.at(offset)?.map(|found| {
            let (range, mut alternatives) = found?;
            let meaning = alternatives.remove(0);
            let origin = FileRange { source: names.file.source().clone(), range };
            let declared = meaning.declaration.as_ref().filter(|it| it.kind() != K::Module);
            let name = declared.map_or(origin.as_str().trim_matches('`'), Declaration::name);
            let property = name.strip_suffix('=').filter(|it| it.bytes().any(is_identifier_byte));
            Some(Subject {
                name: property.unwrap_or(name).to_owned(),
                is_setter: property.is_some(),
                has_overrides: declared.is_some_and(|it| it.kind() == K::Method),
                declarations: meaning.declaration.iter().cloned().collect(),
                origin,
                meaning,
                alternatives,
            })
        }))
    }

    /// Adds the declarations in `files` that count as the same symbol.
    pub fn gather(&mut self, names: &Names, files: &[&IndexedFile]) -> anyhow::Result<()> {
        if let Some(method) = self.meaning.declaration.as_ref().filter(|_| self.has_overrides) {
            let family = method_family(names.snapshot, method)?;
            self.declarations.extend(family.into_iter().filter(|it| it != method));
        }
        let declared = |file: &&IndexedFile| -> Vec<_> {
            let own = self.occurrences_in(file).filter(|it| it.role == Role::Declaration);
            own.filter_map(|it| file.declaration_at(it.range().start())).collect()
        };
        let mut others: Vec<_> = files.iter().flat_map(declared).collect();
        others.retain(|it| !self.declarations.contains(it));
        let mut next = 0;
        while let Some(known) = self.declarations.get(next).cloned() {
            self.declarations
                .extend(others.extract_if(.., |it| names.resolver.are_twins(&known, it)));
            next += 1;
        }
        Ok(())
    }

    /// Wherever `file` spells the name, whatever it means there.
    pub fn occurrences_in<'f>(
        &self,
        file: &'f IndexedFile,
    ) -> impl Iterator<Item = Occurrence> + use<'f> {
        let is_setter = self.is_setter;
        let plain = file.occurrences_of(&self.name);
        let quoted = is_setter.then(|| file.occurrences_of(&format!("{}=", self.name)));
        plain
            .filter(move |it| !is_setter || it.role == Role::MemberWrite)
            .chain(quoted.into_iter().flatten())
    }

    pub fn is_spelt_in(&self, file: &IndexedFile) -> bool {
        match self.is_setter {
            true => self.occurrences_in(file).next().is_some(),
            false => file.spells(&self.name),
        }
    }

    /// For a file other than its own. Elsewhere, a parameter is a label or its twin's declaration.
    pub fn may_be_named_in(&self, file: &IndexedFile) -> bool {
        let owners = if self.is_generated() { Vec::new() } else { self.owners() };
        let declares = |owner: &Declaration| file.spells_as(owner.name(), &[Role::Declaration]);
        self.is_spelt_in(file)
            && (owners.is_empty()
                || file.spells_as(&self.name, &Role::LABELS)
                || owners.iter().any(declares))
    }

    /// Whether a symbol of its kind can be written in that role.
    pub fn can_be(&self, role: Role) -> bool {
        let Some(own) = &self.meaning.declaration else { return role != Role::Define };
        match (role, own.kind()) {
            (Role::Define, _) => false,
            (Role::Declaration, _) => true,
            (Role::NamedArgument, kind) => kind == K::Parameter,
            (Role::ConstructorField | Role::TupleField, kind) => kind == K::Field,
            (_, K::Field | K::EnumMember) => true,
            _ => !role.is_member() || own.kind().is_callable() || own.is_top_level(),
        }
    }

    pub fn is(&self, meaning: &Meaning) -> bool {
        meaning.location == self.meaning.location
            || meaning.declaration.as_ref().is_some_and(|it| self.declarations.contains(it))
    }

    pub fn kind(&self) -> Option<K> {
        self.meaning.declaration.as_ref().map(Declaration::kind)
    }

    /// The syntax that calls a routine of its name without spelling that name.
    pub fn implicit_caller(&self) -> Option<&'static str> {
        let is = |name| same_identifier(&self.name, name);
        match self.kind()? {
            K::Iterator | K::Template | K::Macro if is("items") || is("pairs") => Some("for"),
            kind if kind.is_routine() && is("contains") => Some("in"),
            _ => None,
        }
    }

    /// The routines that it is a parameter of.
    pub fn owners(&self) -> Vec<Declaration> {
        let parameters = self.declarations.iter().filter(|it| it.kind() == K::Parameter);
        parameters.filter_map(Declaration::parent).collect()
    }

    /// Whether a template or macro declares it where it is called, so that scopes say nothing.
    pub fn is_generated(&self) -> bool {
        self.meaning.declaration.as_ref().is_none_or(Declaration::is_generated)
    }

    /// Whether it is a local or a parameter.
    pub fn is_inside_routine(&self) -> bool {
        self.local_range().is_some() || self.kind() == Some(K::Parameter)
    }

    /// The routine, or else the file, around a symbol that nothing outside it can name.
    pub fn local_range(&self) -> Option<TextRange> {
        let declaration = self.meaning.declaration.as_ref().filter(|_| !self.is_generated())?;
        let is_local = !declaration.is_top_level()
            && !matches!(
                declaration.kind(),
                K::Field | K::EnumMember | K::Parameter | K::GenericParameter
            );
        let around = declaration.parent().unwrap_or(declaration.file().module());
        (is_local && declaration.source().path() == self.origin.source.path())
            .then(|| around.range())
    }
}
