//! What a new name must look like.

use anyhow::{bail, ensure};

use crate::syntax::{self, TokenKind};
use crate::text::is_identifier_byte;

/// `name` without backticks, and whether it needs them.
pub fn spelling_of_name(name: &str) -> anyhow::Result<(&str, bool)> {
    let quoted = name.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
    let bare = quoted.unwrap_or(name);
    let tree = syntax::parse(bare);
    let is_word = bare.bytes().all(is_identifier_byte)
        && !bare.starts_with(|first: char| first.is_ascii_digit())
        && !bare.split('_').any(str::is_empty)
        && !bare.contains(|it: char| it.is_whitespace() || it.is_control());
    let token = tree.tokens().first().filter(|it| is_word && &bare[it.range()] == bare);
    let Some(token) = token.filter(|it| it.kind != TokenKind::Operator) else {
        bail!("`{bare}` is not a Nim identifier")
    };
    let is_keyword = token.kind != TokenKind::Name;
    ensure!(!is_keyword || quoted.is_some(), "`{bare}` is a keyword: give it in backticks");
    Ok((bare, is_keyword))
}
