//! Finds the identifiers in Nim code.
//!
//! This is deliberately not our lexer, whose blind spots would decide what is never asked. It may
//! be rough: nimsuggest confirms every word before it is used.

use std::collections::HashSet;
use std::sync::LazyLock;

use fancy_regex::Regex;
use nimlangserver::text::{TextSize, same_identifier};

const KEYWORDS: &str = "addr and as asm bind block break case cast concept const continue \
    converter defer discard distinct div do elif else end enum except export finally for from func \
    if import in include interface is isnot iterator let macro method mixin mod nil not notin \
    object of or out proc ptr raise ref return shl shr static template try tuple type using var \
    when while xor yield";

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let skipped =
        r##"#+\[(?s:.*?)\]#|#.*|"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|'(?:\\\w+|\\?.)'|\d\w*"##;
    Regex::new(&format!(r"{skipped}|\w+|[()\[\]{{}}]")).expect("the pattern is valid")
});

#[derive(Debug, Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub start: TextSize,
    /// How many brackets are open around it.
    pub nesting: u32,
}

impl Word<'_> {
    pub fn end(&self) -> TextSize {
        self.start + TextSize::of(self.text)
    }

    /// Where a user's cursor might rest on it.
    pub fn cursor(&self) -> TextSize {
        self.start + TextSize::new(self.text.floor_char_boundary(self.text.len() / 2) as u32)
    }

    pub fn is_keyword(&self) -> bool {
        is_keyword(self.text)
    }
}

/// Identifiers and keywords outside comments and literals.
pub fn in_code(code: &str) -> Vec<Word<'_>> {
    let mut nesting = 0u32;
    let mut words = Vec::new();
    for token in TOKEN.find_iter(code).flatten() {
        match token.as_str() {
            "(" | "[" | "{" => nesting += 1,
            ")" | "]" | "}" => nesting = nesting.saturating_sub(1),
            text if text.starts_with(char::is_alphabetic) => {
                words.push(Word { text, start: TextSize::new(token.start() as u32), nesting });
            }
            _ => {}
        }
    }
    words
}

/// The lines, from 0, of templates and of routines with generic parameters.
pub fn generic_lines(code: &str) -> HashSet<u32> {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(template |(proc|func|iterator|method|converter) +(`.+?`|\w+)\*? *\[)")
            .expect("the pattern is valid")
    });
    let mut header_indent = None;
    let is_generic = |(line, _): &(&str, u32)| {
        let (code, indent) = (line.trim_start(), line.len() - line.trim_start().len());
        let is_inside = |header| indent > header || code.is_empty() || code.starts_with([')', '#']);
        if !header_indent.is_some_and(is_inside) {
            header_indent = HEADER.is_match(code).is_ok_and(|it| it).then_some(indent);
        }
        header_indent.is_some()
    };
    code.lines().zip(0..).filter(is_generic).map(|(_, number)| number).collect()
}

/// Every run of letters in any text, such as Markdown.
pub fn in_prose(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

pub fn mentions(text: &str, name: &str) -> bool {
    in_prose(text).any(|word| same_identifier(word, name))
}

fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == word)
}
