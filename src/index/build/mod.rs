//! Builds a file's index in one walk over its tree.

mod declarations;
mod expressions;

use rustc_hash::FxHashMap;

use super::DeclarationKind;
use super::declaration::{BINDS_ARGUMENT, DeclarationData, NO_SCOPE};
use super::file::{
    DeclarationId, FileIndex, Filter, Form, ImportedModule, Key, MODULE, NameData, NameId,
    Occurrence, Region, RegionId, RegionKind, Role,
};
use crate::syntax::{ImportKind, Node, NodeKind as N, Selection, Tree};
use crate::text::{TextRange, TextSize, is_identifier_byte};

#[derive(Default)]
struct Builder {
    index: FileIndex,
    region: RegionId,
    parent: DeclarationId,
    /// Where the tree being walked starts in the file: not 0 inside a format string.
    base: TextSize,
    generating: Generating,
    /// The parameters of the enclosing templates, each with its template.
    substituted: FxHashMap<NameId, DeclarationId>,
    depth: usize,
}

/// Which of the declarations being walked will appear at the call of a template or macro.
#[derive(Default, Clone, Copy, PartialEq)]
enum Generating {
    #[default]
    Nothing,
    /// Routines, their parameters and what is marked `{.inject.}`.
    Hygienic,
    Everything,
}

pub(super) fn index(tree: &Tree) -> FileIndex {
    let mut builder = Builder::default();
    let root = tree.root();
    // Room that is never written costs nothing, and growing a large table copies it.
    let tokens = tree.tokens().len();
    builder.index.occurrences.reserve(tokens / 2);
    builder.index.declarations.reserve(tokens / 4);
    builder.index.regions.reserve(tokens / 8);
    let kind = if tree.is_filtered() { RegionKind::Foreign } else { RegionKind::Scope };
    builder.enter(kind, root.range());
    let name = builder.intern("");
    let module = builder.blank(DeclarationKind::Module, name, TextRange::default());
    let docs = root.doc_range().unwrap_or_default();
    builder.add(DeclarationData { range: root.range(), docs, scope: NO_SCOPE, ..module });
    builder.statements(root);
    builder.leave();
    builder.finish()
}

impl Builder {
    fn finish(self) -> FileIndex {
        let mut index = self.index;
        group_declarations(&mut index);
        for data in &index.declarations {
            if let Some(scope) = index.regions.get_mut(data.scope as usize) {
                scope.declares |= index.names[data.name as usize].key.bit();
            }
        }
        mark_unique_stems(&mut index.imports);
        index.names.shrink_to_fit();
        index.occurrences.shrink_to_fit();
        index.declarations.shrink_to_fit();
        index.regions.shrink_to_fit();
        index
    }

    fn range(&self, node: Node) -> TextRange {
        node.range() + self.base
    }

    fn intern(&mut self, spelling: &str) -> NameId {
        let (key, names) = (Key::new(spelling), &mut self.index.names);
        *self.index.ids.entry(key).or_insert_with(|| {
            names.push(NameData { key, is_generated: false, is_open: false, roles: 0 });
            names.len() as u32 - 1
        })
    }

    fn name_data(&mut self, spelling: &str) -> &mut NameData {
        let name = self.intern(spelling);
        &mut self.index.names[name as usize]
    }

    fn scope(&self) -> RegionId {
        self.index.region(self.region).scope
    }

    /// `range` is in the tree being walked.
    fn enter(&mut self, kind: RegionKind, range: TextRange) {
        let id = self.index.regions.len() as u32;
        let scope = if kind.is_scope() { id } else { self.scope() };
        let range = range + self.base;
        self.index.regions.push(Region {
            kind,
            range,
            parent: self.region,
            scope,
            last: id,
            declares: 0,
        });
        self.region = id;
    }

    fn leave(&mut self) {
        let last = self.index.regions.len() as u32 - 1;
        let region = &mut self.index.regions[self.region as usize];
        region.last = last;
        self.region = region.parent;
    }

    /// Records a `Name` or an `Operator`. Returns `None` for one that a template glues together.
    fn occurrence(&mut self, node: Node, role: Role) -> Option<NameId> {
        let (text, range) = (node.text(), self.range(node));
        if text.starts_with('`') && self.is_glued(text, range) {
            return None;
        }
        let name = self.intern(text);
        let (mut role, mut is_replaced) = (role, false);
        if !matches!(role, Role::Use | Role::Write | Role::Call | Role::Qualifier) {
            let template = self.substituted.get(&name);
            if let Some(&template) = template {
                self.index.declarations[template as usize].flags |= BINDS_ARGUMENT;
            }
            is_replaced = template.is_some() || self.is_unquoted(text);
            role = if is_replaced { Role::Use } else { role };
        }
        let mut occurrence = Occurrence::new(range, role, name, self.region);
        if node.kind() == N::Operator {
            occurrence.form = Form::Operator;
        }
        self.record(occurrence);
        is_replaced |= role == Role::Use && self.substituted.contains_key(&name);
        (!is_replaced).then_some(name)
    }

    /// In `quote do:`, a name in backticks is the macro's own variable wherever it stands.
    fn is_unquoted(&self, name: &str) -> bool {
        let is_quote = |id| self.index.region(id).kind == RegionKind::Quote;
        name.starts_with('`') && self.index.outwards(self.region).any(is_quote)
    }

    fn record(&mut self, occurrence: Occurrence) {
        self.index.names[occurrence.name as usize].roles |= occurrence.role.bit();
        self.index.occurrences.push(occurrence);
    }

    /// Records the template parameters among the parts of `` `get field` `` or `` `field=` ``.
    fn is_glued(&mut self, quoted: &str, range: TextRange) -> bool {
        let before = self.index.occurrences.len();
        let mut start = range.start();
        for part in quoted.split(|c: char| c.is_ascii() && !is_identifier_byte(c as u8)) {
            let name =
                self.index.ids.get(&Key::new(part)).filter(|_| part.len() + 2 < quoted.len());
            if let Some((&name, &template)) = name.and_then(|it| self.substituted.get_key_value(it))
            {
                let range = TextRange::at(start, TextSize::of(part));
                self.record(Occurrence::new(range, Role::Use, name, self.region));
                self.index.declarations[template as usize].flags |= BINDS_ARGUMENT;
            }
            start += TextSize::of(part) + TextSize::new(1);
        }
        self.index.occurrences.len() > before
    }

    /// What it hands on to is never inlined, since deep code has thousands of these frames on the stack.
    fn visit(&mut self, node: Node) {
        self.depth += 1;
        match node.kind() {
            N::Name => self.named(node, Role::Use),
            N::Operator => self.named(node, Role::Call),
            N::Dot => self.named(node, Role::Use),
            N::Call | N::Command | N::StringCall | N::BlockCall => self.call(node),
            N::Infix | N::Prefix => self.operation(node),
            N::Assign | N::Tuple => self.labelled(node),
            N::Pragma => self.pragma(node),
            N::Routine | N::Lambda | N::Do | N::RoutineType => self.routine(node),
            N::Definition => self.definition(node),
            N::TypeDef => self.type_definition(node),
            N::For | N::BlockStatement | N::Concept => self.binder(node),
            N::Except => self.except(node),
            N::When => self.when(node),
            N::Try => self.try_statement(node),
            N::Branch | N::Of | N::Else | N::Finally | N::While | N::Case | N::Defer => {
                self.children_in(RegionKind::Scope, node);
            }
            N::Pattern => self.children_in(RegionKind::Foreign, node),
            N::Block => self.statements(node),
            N::Import | N::From | N::Include | N::Export => self.import(node),
            N::Mixin => self.mixin(node),
            _ => self.children(node),
        }
        self.depth -= 1;
    }

    fn children(&mut self, node: Node) {
        for child in node.children() {
            self.visit(child);
        }
    }

    fn children_in(&mut self, kind: RegionKind, node: Node) {
        self.enter(kind, node.range());
        self.children(node);
        self.leave();
    }

    fn statements(&mut self, block: Node) {
        for statement in block.children() {
            self.visit(statement);
            // On its own, a name may be a template that needs no arguments.
            if matches!(statement.kind(), N::Name | N::Dot) {
                let callee = self.index.occurrences.last().map(|last| last.range().start());
                let end = TextRange::empty(statement.range().end());
                self.enter(RegionKind::Call { callee, has_block: false, arguments: None }, end);
                self.leave();
            }
        }
    }

    #[inline(never)]
    fn when(&mut self, node: Node) {
        let statement_end = self.range(node).end();
        for branch in node.children() {
            let header_end = header_end(branch) + self.base;
            self.children_in(RegionKind::WhenBranch { header_end, statement_end }, branch);
        }
    }

    #[inline(never)]
    fn try_statement(&mut self, node: Node) {
        for part in node.children() {
            if part.kind() == N::Block {
                self.enter(
                    RegionKind::Scope,
                    TextRange::new(node.range().start(), part.range().end()),
                );
                self.statements(part);
                self.leave();
            } else {
                self.visit(part);
            }
        }
    }

    #[inline(never)]
    fn mixin(&mut self, node: Node) {
        for name in node.children().filter(|child| child.kind() == N::Name) {
            self.name_data(name.text()).is_open = true;
        }
        self.children(node);
    }

    #[inline(never)]
    fn import(&mut self, statement: Node) {
        for import in statement.imports() {
            let keys = |names: &[Node]| names.iter().map(|name| Key::new(name.text())).collect();
            let filter = match &import.selection {
                Selection::Everything => Filter::default(),
                Selection::Only(names) => Filter { only: Some(keys(names)), except: Vec::new() },
                Selection::Except(names) => Filter { only: None, except: keys(names) },
            };
            self.index.imports.push(ImportedModule {
                kind: import.kind,
                range: import.range + self.base,
                statement: self.range(statement),
                name: Key::new(import.module_name()),
                is_renamed: import.alias.is_some(),
                is_all: import.is_all,
                unique_stem: None,
                filter,
                region: self.region,
                path: import.path.into(),
            });
        }
        let is_export = statement.kind() == N::Export;
        for part in statement.children() {
            if part.kind() == N::Names {
                let role = if is_export { Role::Exported } else { Role::Imported };
                part.children().for_each(|name| self.named(name, role));
            } else if is_export {
                self.named(part, Role::Exported);
            }
        }
    }

    fn is_top_level(&self) -> bool {
        self.scope() == MODULE
    }
}

/// A counting sort, after which each group is small or mostly in order already.
fn group_declarations(index: &mut FileIndex) {
    let group = |data: &DeclarationData| index.group(data.name, data.scope);
    let mut starts = vec![0; 2 * index.names.len() + index.regions.len() + 1];
    index.declarations.iter().for_each(|data| starts[group(data)] += 1);
    let mut end = 0;
    for count in &mut starts {
        end += *count;
        *count = end;
    }
    let mut keyed = vec![Default::default(); index.declarations.len()];
    for (id, data) in index.declarations.iter().enumerate().rev() {
        let start = &mut starts[group(data)];
        *start -= 1;
        keyed[*start as usize] = (data.name, data.visible_from, id as DeclarationId);
    }
    for ends in starts.windows(2) {
        keyed[ends[0] as usize..ends[1] as usize].sort_unstable();
    }
    index.grouped = keyed.iter().map(|&(.., id)| id).collect();
    index.group_starts = starts;
}

fn mark_unique_stems(imports: &mut [ImportedModule]) {
    let mut paths = FxHashMap::default();
    for import in imports.iter().filter(|import| import.kind != ImportKind::Export) {
        let path =
            paths.entry(import.path[import.stem()].to_owned()).or_insert(Some(import.path.clone()));
        path.take_if(|path| *path != import.path);
    }
    for import in imports {
        let is_unique = matches!(paths.get(&import.path[import.stem()]), Some(Some(_)));
        import.unique_stem = is_unique.then(|| import.stem());
    }
}

/// The end of the last token before the `Block` of `node`, or of `node` if it has none.
fn header_end(node: Node) -> TextSize {
    let block = node.child(N::Block).map(|block| block.range().start());
    let last = block.and_then(|start| node.tree().token_before(start));
    last.map_or(node.range(), |token| token.range()).end().max(node.range().start())
}
