//! Turns Nim source into a syntax tree, however broken the source is.
//!
//! [`parse`] gives a [`Tree`] for any text, in linear time. Walk it with [`Node`]; [`NodeKind`]
//! lists each kind's children. [`imports`] and the `*_at` methods of [`Tree`] answer the common
//! questions.
//!
//! What Nim 1.6 to 2.2 accepts parses without an error, bar a few layouts that are likelier to be
//! half-typed code, such as a line break between backticks. Some mistakes are left to the compiler.
//! After an error, parsing resumes at the next line, so a half-typed statement hides neither its
//! block nor later declarations.
//!
//! Nothing here reads a file or resolves a name: see [`crate::index`].

mod context;
mod docs;
mod filter;
mod imports;
mod kind;
mod lexer;
mod literal;
mod ordering;
mod parser;
mod pragmas;
mod reparse;
mod routines;
mod test_blocks;
mod token;
mod tree;
mod words;

pub use context::CallSite;
pub use docs::doc_text;
pub use imports::{Condition, Import, ImportKind, Selection, conditions, imports};
pub use kind::NodeKind;
pub use literal::{interpolations, string_value};
pub use pragmas::{PRAGMAS, is_builtin_pragma};
pub use reparse::reparse;
pub use test_blocks::TestBlock;
pub use token::{Comment, KEYWORDS, Token, TokenKind};
pub use tree::{Node, SyntaxError, Tree};

/// Syntax nested deeper than this is replaced by an error. A chain such as `a & b & c` nests.
pub const MAX_NESTING: usize = 1000;

/// `text` must be shorter than 4 GiB.
pub fn parse(text: &str) -> Tree {
    let Some(code) = filter::code_of(text) else {
        return parser::parse(text, lexer::lex(text.as_bytes()));
    };
    let mut tree = parser::parse(text, lexer::lex(&code));
    tree.errors.clear();
    tree.is_filtered = true;
    tree
}
