//! What a new name must look like, and how it is written in place of the old one.

use super::Refusal;
use crate::syntax::{self, TokenKind, Tree};
use crate::text::{TextRange, is_identifier_byte};

pub struct NewName {
    /// Without backticks, and without a setter's `=`.
    pub bare: String,
    is_keyword: bool,
}

impl NewName {
    pub fn parse(given: &str, is_setter: bool) -> Result<NewName, Refusal> {
        let quoted = given.strip_circumfix('`', '`');
        let bare = quoted.unwrap_or(given);
        let bare = bare.strip_suffix('=').filter(|_| is_setter).unwrap_or(bare);
        let refuse = |why: &str| Err(Refusal { reason: format!("`{bare}` {why}"), place: None });
        match kind_of_word(bare) {
            None => refuse("is not a Nim identifier"),
            Some(TokenKind::Name) => Ok(NewName { bare: bare.to_owned(), is_keyword: false }),
            Some(_) if quoted.is_none() => refuse("is a keyword: give it in backticks"),
            Some(_) => Ok(NewName { bare: bare.to_owned(), is_keyword: true }),
        }
    }

    /// For the old name at `range`.
    pub fn written(&self, tree: &Tree, range: TextRange) -> String {
        let (old, new) = (&tree.text()[range], &self.bare);
        let quoted = old.strip_circumfix('`', '`');
        // In `quote do:`, backticks splice a name in.
        let is_spliced = || {
            tree.covering(range)
                .ancestors()
                .any(|it| it.callee().is_some_and(|it| it.is_name("quote")))
        };
        match quoted {
            Some(old) if old.ends_with('=') => format!("`{new}=`"),
            Some(old) if kind_of_word(old) == Some(TokenKind::Name) || is_spliced() => {
                format!("`{new}`")
            }
            _ if self.is_keyword => format!("`{new}`"),
            _ => new.clone(),
        }
    }
}

/// `Name` or a keyword, unless `text` is no identifier.
pub fn kind_of_word(text: &str) -> Option<TokenKind> {
    let is_word = text.bytes().all(is_identifier_byte)
        && !text.starts_with(|first: char| first.is_ascii_digit())
        && !text.split('_').any(str::is_empty)
        && !text.contains(|it: char| it.is_whitespace() || it.is_control());
    let token = syntax::parse(text).tokens().first().copied().filter(|_| is_word)?;
    (&text[token.range()] == text && token.kind != TokenKind::Operator).then_some(token.kind)
}
