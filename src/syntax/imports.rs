//! The modules that a file names, in every form that Nim has for naming them.

use super::{Node, NodeKind, TokenKind, Tree, string_value};
use crate::text::TextRange;

/// One module of a statement: `import std/[os, math]` gives two.
#[derive(Debug, Clone)]
pub struct Import<'t> {
    pub kind: ImportKind,
    /// As the compiler looks it up: `std/os`, `../util`, `gen/table.nim`. For an `export` it is
    /// what was written, which may name a symbol instead: `os` or `os/getEnv` for `os.getEnv`.
    pub path: String,
    /// The path as written; inside brackets, only its own part.
    pub range: TextRange,
    /// The name after `as`.
    pub alias: Option<Node<'t>>,
    pub selection: Selection<'t>,
    /// `{.all.}`, which brings private symbols too.
    pub is_all: bool,
    /// For its range, and for [`conditions`].
    pub statement: Node<'t>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ImportKind {
    /// `import` and `from`.
    Import,
    Include,
    Export,
}

#[derive(Debug, Clone)]
pub enum Selection<'t> {
    Everything,
    /// `from m import a, b`. Empty for `from m import nil`.
    Only(Vec<Node<'t>>),
    Except(Vec<Node<'t>>),
}

/// A `when` condition, and the value that it must have.
#[derive(Debug, Clone, Copy)]
pub struct Condition<'t> {
    pub expression: Node<'t>,
    pub holds: bool,
}

/// Every module named, in source order. Those in `runnableExamples` belong to the example and
/// are left out.
pub fn imports(tree: &Tree) -> Vec<Import<'_>> {
    let is_example = |node: Node| node.kind() == NodeKind::BlockCall && node.is_example();
    let statements = tree.root().descendants().filter(|node| node.kind().is_import());
    statements.filter(|node| !node.ancestors().any(is_example)).flat_map(Node::imports).collect()
}

/// What the enclosing `when` statements require for `node` to be compiled, outermost first.
pub fn conditions(node: Node<'_>) -> Vec<Condition<'_>> {
    let mut conditions = Vec::new();
    for branch in node.ancestors() {
        let Some(when) = branch.parent().filter(|parent| parent.kind() == NodeKind::When) else {
            continue;
        };
        let reached =
            when.children().take_while(|other| other.range().start() <= branch.range().start());
        let own = reached.filter(|other| other.kind() == NodeKind::Branch).filter_map(|other| {
            Some(Condition { expression: other.first_child()?, holds: other == branch })
        });
        conditions.splice(0..0, own);
    }
    conditions
}

impl<'t> Import<'t> {
    /// The name that qualifies the module's symbols: the alias, or the file's name.
    pub fn module_name(&self) -> &str {
        let file = self.path.rsplit('/').next().unwrap_or_default();
        self.alias.map_or(file.trim_suffix(".nim"), Node::text)
    }

    /// The modules that `node` names, after the path that is already in `self`.
    fn expand(mut self, mut node: Node<'t>, found: &mut Vec<Import<'t>>) {
        let parts: Vec<_> = node.children().collect();
        if let (NodeKind::Infix, &[module, operator, alias]) = (node.kind(), &parts[..])
            && operator.is_name("as")
        {
            self.alias = Some(alias).filter(|alias| alias.kind() == NodeKind::Name);
            node = module;
        }
        let mut range = node.range();
        // Both a pragma and a bracketed list attach to the path's last operand.
        while let Some(last) = node.children().last()
            && node.kind() != NodeKind::Array
        {
            if last.kind() == NodeKind::Pragma {
                self.is_all |= last.children().any(|pragma| pragma.is_name("all"));
                node = node.first_child().unwrap_or(last);
                range = TextRange::new(range.start(), node.range().end().max(range.start()));
            } else {
                node = last;
            }
        }
        if node.kind() == NodeKind::Array {
            self.append(TextRange::new(range.start(), node.range().start()));
            return node.children().for_each(|item| self.clone().expand(item, found));
        }
        self.append(range);
        if !range.is_empty() && node.kind() != NodeKind::Error {
            found.push(Import { range, ..self });
        }
    }

    fn append(&mut self, range: TextRange) {
        let tree = self.statement.tree();
        for token in tree.tokens_in(range) {
            match token.kind {
                TokenKind::String => self.path += &string_value(tree.text(), token.range()),
                TokenKind::Dot => self.path.push('/'),
                _ => self.path += tree.text()[token.range()].trim_matches('`'),
            }
        }
    }
}

impl<'t> Node<'t> {
    /// The modules that this statement names.
    pub fn imports(self) -> Vec<Import<'t>> {
        let kind = match self.kind() {
            NodeKind::Import | NodeKind::From => ImportKind::Import,
            NodeKind::Include => ImportKind::Include,
            NodeKind::Export => ImportKind::Export,
            _ => return Vec::new(),
        };
        let listed = self.child(NodeKind::Names).into_iter().flat_map(Node::children);
        let names: Vec<_> = listed.filter(|name| name.kind() == NodeKind::Name).collect();
        let selection = match self.kind() {
            NodeKind::From => Selection::Only(names),
            _ if names.is_empty() => Selection::Everything,
            _ => Selection::Except(names),
        };
        let (path, range) = (String::new(), self.range());
        let base =
            Import { kind, path, range, alias: None, selection, is_all: false, statement: self };
        let mut found = Vec::new();
        for module in self.children().filter(|child| child.kind() != NodeKind::Names) {
            base.clone().expand(module, &mut found);
        }
        found
    }
}
