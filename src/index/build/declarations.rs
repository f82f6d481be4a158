//! Records what each declaring construct declares, and the scopes that it opens.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::expressions::{foreign_pragmas, has_pragma};
use super::{Builder, Generating, N, Node, RegionKind, Role, header_end};
use crate::index::DeclarationKind as K;
use crate::index::declaration::{
    ANNOTATED, BODILESS, DEPRECATED, DeclarationData, EXPORTED, NO_SCOPE, TAKES_UNTYPED,
    TYPE_INFERRED,
};
use crate::index::file::{DeclarationId, Key, NameId};
use crate::syntax::TestBlock;
use crate::syntax::TokenKind as T;
use crate::text::{TextRange, TextSize};

/// A longer value, or one of several lines, is left out of a signature.
const LONGEST_SHOWN_VALUE: usize = 80;

impl Builder {
    pub(super) fn blank(&self, kind: K, name: NameId, name_range: TextRange) -> DeclarationData {
        DeclarationData {
            kind,
            name,
            name_range,
            range: name_range,
            detail: TextRange::default(),
            docs: TextRange::default(),
            parent: self.parent,
            region: self.region,
            scope: self.scope(),
            visible_from: name_range.end(),
            typed_by: None,
            parameters_hash: 0,
            arity: (0, u8::MAX),
            flags: 0,
        }
    }

    pub(super) fn add(&mut self, data: DeclarationData) -> DeclarationId {
        self.index.declarations.push(data);
        self.index.declarations.len() as u32 - 1
    }

    fn data(&mut self, id: DeclarationId) -> &mut DeclarationData {
        &mut self.index.declarations[id as usize]
    }

    /// Declares nothing for `_`, or for a name that a template's caller supplies.
    fn declare(&mut self, name: Node, kind: K) -> Option<DeclarationId> {
        if name.kind() != N::Name || name.text() == "_" {
            return None;
        }
        let id = self.occurrence(name, Role::Declaration)?;
        let is_injected = match self.generating {
            Generating::Nothing => false,
            Generating::Hygienic => kind.is_overloadable() || kind == K::Parameter,
            Generating::Everything => kind != K::Field,
        };
        self.index.names[id as usize].is_generated |= is_injected;
        Some(self.add(self.blank(kind, id, self.range(name))))
    }

    /// Declares a name that the grammar sees as an expression, as in `except E as e`.
    pub(super) fn declare_bare(&mut self, name: Node, kind: K) {
        match self.declare(name, kind) {
            Some(id) => self.data(id).flags = TYPE_INFERRED,
            None if name.kind() != N::Name => self.visit(name),
            None => {}
        }
    }

    fn binding(&mut self, binding: Node, kind: K) -> Option<DeclarationId> {
        let name = binding.children().filter(|child| child.kind() == N::Name).last();
        let id = name.and_then(|name| self.declare(name, kind));
        if let Some(id) = id {
            if binding.child(N::Operator).is_some() {
                self.data(id).flags |= EXPORTED;
            }
            self.apply_pragma(id, binding);
            if matches!(kind, K::Var | K::Let | K::Const)
                && foreign_pragmas(binding).next().is_some()
            {
                self.data(id).flags |= ANNOTATED;
            }
        }
        binding.child(N::Pragma).into_iter().for_each(|pragma| self.pragma(pragma));
        id
    }

    fn apply_pragma(&mut self, id: DeclarationId, owner: Node) {
        if has_pragma(owner, "deprecated") {
            self.data(id).flags |= DEPRECATED;
        }
        if self.generating != Generating::Nothing && has_pragma(owner, "inject") {
            let name = self.data(id).name;
            self.index.names[name as usize].is_generated = true;
        }
    }

    /// Declares the names in a `Binding` or an `Unpack`.
    fn bindings(&mut self, node: Node, kind: K, declared: &mut Vec<DeclarationId>) {
        match node.kind() {
            N::Binding => declared.extend(self.binding(node, kind)),
            N::Unpack => node.children().for_each(|part| self.bindings(part, kind, declared)),
            _ => {}
        }
    }

    /// Sets what a declaration takes from the node that holds all of it.
    fn describe(&mut self, id: DeclarationId, node: Node, detail: TextRange) {
        let has_docs = !matches!(self.data(id).kind, K::Parameter | K::GenericParameter);
        let docs = has_docs.then(|| node.doc_range()).flatten();
        let range = docs.map_or(node.range(), |docs| docs.cover(node.range()));
        let base = self.base;
        let data = self.data(id);
        data.range = range + base;
        data.detail = detail + base;
        data.docs = docs.unwrap_or_default() + base;
    }

    #[inline(never)]
    pub(super) fn definition(&mut self, node: Node) {
        let kind = match node.parent().map(Node::kind) {
            Some(N::VarSection) => K::Var,
            Some(N::LetSection) => K::Let,
            Some(N::ConstSection) => K::Const,
            Some(N::Params | N::UsingSection) => K::Parameter,
            Some(N::GenericParams) => K::GenericParameter,
            Some(N::Enum) => K::EnumMember,
            _ => K::Field,
        };
        let mut declared = Vec::new();
        let mut names_end = node.range().start();
        for part in node.children().filter(|part| matches!(part.kind(), N::Binding | N::Unpack)) {
            self.bindings(part, kind, &mut declared);
            names_end = part.range().end();
        }
        self.describe_variables(node, names_end, &declared);
        let outer = self.parent;
        // The fields of a field's tuple type are not the object's.
        self.parent = declared.last().copied().filter(|_| kind == K::Field).unwrap_or(outer);
        for part in node.children().filter(|part| matches!(part.kind(), N::Type | N::Value)) {
            self.children(part);
        }
        self.parent = outer;
    }

    fn describe_variables(&mut self, node: Node, names_end: TextSize, declared: &[DeclarationId]) {
        let (written, value) = (node.inside(N::Type), node.inside(N::Value));
        let is_unpacked = node.child(N::Unpack).is_some();
        let is_short = |value: &Node| {
            value.text().len() <= LONGEST_SHOWN_VALUE && !value.text().contains(['\n', '\r'])
        };
        let shown = value.filter(is_short).or(written).filter(|_| !is_unpacked);
        let detail = TextRange::new(names_end, shown.map_or(names_end, |last| last.range().end()));
        let typed_by = written.or(value).and_then(|it| self.type_source(it, written.is_some()));
        let holder = node.parent().map(Node::kind);
        let is_owner_exported = self.data(self.parent).flags & EXPORTED;
        let end = self.range(node).end();
        for &id in declared {
            self.describe(id, node, detail);
            let data = self.data(id);
            data.typed_by = typed_by.filter(|_| !is_unpacked);
            match data.kind {
                K::GenericParameter => data.typed_by = None,
                K::EnumMember => data.flags |= is_owner_exported,
                _ if written.is_none() || is_unpacked => data.flags |= TYPE_INFERRED,
                _ => {}
            }
            if data.kind != K::GenericParameter {
                data.visible_from = end;
            }
            if data.kind == K::Field || holder == Some(N::UsingSection) {
                data.scope = NO_SCOPE;
            }
        }
    }

    #[inline(never)]
    pub(super) fn type_definition(&mut self, node: Node) {
        let Some(binding) = node.first_child() else { return };
        let value = node.inside(N::Value);
        let mut core = value;
        while let Some(outer) =
            core.filter(|it| it.kind() == N::Modifier && it.keyword() != T::Distinct)
        {
            core = outer.first_child();
        }
        let (kind, header_end) = match core {
            Some(core) if core.kind() == N::Object => (K::Object, header_end(core)),
            Some(core) if core.kind() == N::Concept => (K::Concept, header_end(core)),
            Some(core) if core.kind() == N::Enum => (K::Enum, core.tokens()[0].range().end()),
            _ => (K::Type, node.range().end()),
        };
        let outer = self.parent;
        if let Some(id) = self.binding(binding, kind) {
            let name_end =
                binding.child(N::Pragma).map_or(binding.range().end(), |it| it.range().start());
            self.describe(id, node, TextRange::new(name_end, header_end.max(name_end)));
            self.apply_pragma(id, node);
            self.data(id).visible_from = self.range(node.parent().unwrap_or(node)).start();
            self.data(id).typed_by = value.and_then(|value| self.type_source(value, true));
            self.parent = id;
        }
        let is_generic = kind != K::Enum && node.child(N::GenericParams).is_some();
        if is_generic {
            self.enter(RegionKind::Scope, node.range());
        }
        node.children().skip(1).for_each(|part| self.visit(part));
        if is_generic {
            self.leave();
        }
        self.parent = outer;
    }

    #[inline(never)]
    pub(super) fn routine(&mut self, node: Node) {
        let outer = (self.parent, self.generating, self.region);
        let shadowed = self.routine_header(node);
        node.child(N::Block).into_iter().for_each(|body| self.statements(body));
        for (name, template) in shadowed {
            match template {
                Some(template) => self.substituted.insert(name, template),
                None => self.substituted.remove(&name),
            };
        }
        while self.region != outer.2 {
            self.leave();
        }
        (self.parent, self.generating, _) = outer;
    }

    /// Enters the routine's regions. Returns what a template's parameters replaced in `substituted`.
    fn routine_header(&mut self, node: Node) -> Vec<(NameId, Option<DeclarationId>)> {
        let kind = match node.keyword() {
            T::Func => K::Func,
            T::Method => K::Method,
            T::Iterator => K::Iterator,
            T::Converter => K::Converter,
            T::Template => K::Template,
            T::Macro => K::Macro,
            _ => K::Proc,
        };
        let is_header = |part: &Node| !matches!(part.kind(), N::Block | N::Error);
        let signature_end = node
            .children()
            .filter(is_header)
            .last()
            .map_or(node.range().start(), |it| it.range().end());
        let binding = node.child(N::Binding);
        let id = binding.and_then(|binding| self.binding(binding, kind));
        if let Some((id, binding)) = id.zip(binding) {
            self.describe_routine(id, node, TextRange::new(binding.range().end(), signature_end));
            self.parent = id;
        }
        for name in foreign_pragmas(node) {
            self.enter(RegionKind::Annotated { pragma: self.range(name).start() }, node.range());
            // The macro may change what it returns.
            id.into_iter().for_each(|id| self.data(id).typed_by = None);
        }
        let is_dirty = has_pragma(node, "dirty");
        let is_template = kind == K::Template;
        self.enter(
            if is_template { RegionKind::Template { is_dirty } } else { RegionKind::Scope },
            node.range(),
        );
        let first_parameter = self.index.declarations.len();
        for part in node.children().filter(|part| is_header(part) && part.kind() != N::Binding) {
            if part.kind() == N::Type && !is_template && node.kind() != N::RoutineType {
                self.result(part.range(), part.first_child());
            }
            self.visit(part);
        }
        if kind == K::Macro && node.child(N::Type).is_none() {
            self.result(TextRange::empty(signature_end), None);
        }
        if !is_template {
            return Vec::new();
        }
        if self.generating != Generating::Everything {
            self.generating = if is_dirty { Generating::Everything } else { Generating::Hygienic };
        }
        let parameters = self.index.declarations[first_parameter..].iter();
        let own = parameters.filter(|data| data.scope == self.region);
        own.map(|data| (data.name, self.substituted.insert(data.name, self.parent))).collect()
    }

    fn describe_routine(&mut self, id: DeclarationId, node: Node, detail: TextRange) {
        self.describe(id, node, detail);
        self.apply_pragma(id, node);
        let mut hasher = FxHasher::default();
        let mut takes_untyped = false;
        let lists = [N::GenericParams, N::Params].map(|kind| node.child(kind));
        for (list, is_generic) in lists.into_iter().zip([true, false]) {
            for definition in list.into_iter().flat_map(Node::children) {
                let written = definition.inside(N::Type).or(definition.inside(N::Value));
                let text = written.map_or_default(Node::text);
                takes_untyped |= !is_generic && (text.is_empty() || text.contains("untyped"));
                for name in definition.children().filter(|part| part.kind() == N::Binding) {
                    // Under `using`, the name is what tells the type.
                    Key::new(if text.is_empty() { name.text() } else { text }).hash(&mut hasher);
                }
            }
        }
        let typed_by = node.inside(N::Type).and_then(|written| self.type_source(written, true));
        let visible_from = detail.end() + self.base;
        let data = self.data(id);
        data.visible_from = visible_from;
        data.typed_by = typed_by;
        data.parameters_hash = hasher.finish() as u32;
        data.arity = arity(node);
        data.flags |= if node.child(N::Block).is_none() { BODILESS } else { 0 };
        data.flags |= if takes_untyped { TAKES_UNTYPED } else { 0 };
    }

    fn result(&mut self, detail: TextRange, written: Option<Node>) {
        let (name, detail) = (self.intern("result"), detail + self.base);
        self.index.names[name as usize].is_generated |= self.generating != Generating::Nothing;
        let blank = self.blank(K::Result, name, TextRange::empty(detail.start()));
        let typed_by = written.and_then(|written| self.type_source(written, true));
        self.add(DeclarationData { detail, typed_by, ..blank });
    }

    /// A `for`, a `block` or a `concept`: names that are visible in its body.
    #[inline(never)]
    pub(super) fn binder(&mut self, node: Node) {
        let (kind, region) = match node.kind() {
            N::For => (K::LoopVariable, RegionKind::Scope),
            N::Concept => (K::Parameter, RegionKind::Foreign),
            _ => (K::Label, RegionKind::Scope),
        };
        self.enter(region, node.range());
        self.declare_for_body(node, kind);
        for part in node.children().filter(|part| !matches!(part.kind(), N::Binding | N::Unpack)) {
            self.visit(part);
        }
        self.leave();
    }

    fn declare_for_body(&mut self, node: Node, kind: K) {
        let mut declared = Vec::new();
        node.children().for_each(|part| self.bindings(part, kind, &mut declared));
        for id in declared {
            self.data(id).visible_from = header_end(node) + self.base;
            self.data(id).flags |= if kind == K::Label { 0 } else { TYPE_INFERRED };
        }
    }

    #[inline(never)]
    pub(super) fn except(&mut self, node: Node) {
        self.enter(RegionKind::Scope, node.range());
        for part in node.children() {
            let operator =
                part.child(N::Operator).filter(|it| part.kind() == N::Infix && it.is_name("as"));
            match part.first_child().zip(operator.and_then(Node::next_sibling)) {
                Some((caught, name)) => {
                    self.visit(caught);
                    self.declare_bare(name, K::LoopVariable);
                }
                None => self.visit(part),
            }
        }
        self.leave();
    }

    /// Makes `suite "name":` or `test "name":` the parent of what is declared in its block.
    pub(super) fn test_block(&mut self, call: Node, callee: &str) {
        let kind = match TestBlock::opened_by(callee) {
            Some(TestBlock::Suite) => K::Suite,
            Some(TestBlock::Test) => K::Test,
            None => return,
        };
        let title = call.arguments().next();
        let is_title = |title: &Node| title.descendants().any(|part| part.kind() == N::String);
        if let Some(title) = title.filter(is_title) {
            let name = self.intern("");
            let blank = self.blank(kind, name, self.range(title));
            self.parent =
                self.add(DeclarationData { range: self.range(call), scope: NO_SCOPE, ..blank });
        }
    }
}

fn arity(routine: Node) -> (u8, u8) {
    let keeps_parameters = |pragma: Node| pragma.is_name("async");
    if !foreign_pragmas(routine).all(keeps_parameters)
        || has_pragma(routine, "varargs")
        || has_pragma(routine, "magic")
    {
        return (0, u8::MAX);
    }
    let (mut fewest, mut most) = (0_u8, 0_u8);
    for definition in routine.child(N::Params).into_iter().flat_map(Node::children) {
        let names = definition.children().filter(|part| part.kind() == N::Binding).count();
        let names = u8::try_from(names).unwrap_or(u8::MAX);
        let is_variadic =
            definition.inside(N::Type).is_some_and(|it| it.text().starts_with("varargs"));
        most = most.saturating_add(if is_variadic { u8::MAX } else { names });
        if !is_variadic && definition.child(N::Value).is_none() {
            fewest = fewest.saturating_add(names);
        }
    }
    (fewest, most)
}
