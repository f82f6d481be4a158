//! Tokens and comments. White space is what lies between them.

use crate::text::{TextRange, TextSize};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token {
    pub(super) start: u32,
    pub(super) end: u32,
    /// The column of the first token on a line; [`INLINE`] for the others.
    pub(super) indent: i16,
    pub kind: TokenKind,
    pub(super) flags: u8,
}

/// One `#` line or one `#[ ]#` block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Comment {
    pub range: TextRange,
    pub is_doc: bool,
    pub is_block: bool,
    /// Its column, unless it follows code on its line.
    pub indent: Option<u16>,
}

pub(super) const INLINE: i16 = -1;

pub(super) const SPACE_BEFORE: u8 = 1;
/// An operator spaced as in `echo -x`.
pub(super) const UNARY: u8 = 2;
/// A doc comment comes before this token. To Nim, it can be a block's only statement.
pub(super) const DOC_BEFORE: u8 = 4;
/// A bracket or string that nothing closes.
pub(super) const UNCLOSED: u8 = 8;

impl Token {
    pub fn range(self) -> TextRange {
        TextRange::new(TextSize::new(self.start), TextSize::new(self.end))
    }

    /// Its column, if it is the first token on its line.
    pub fn indent(self) -> Option<u16> {
        u16::try_from(self.indent).ok()
    }

    pub(super) fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }
}

macro_rules! token_kinds {
    ($($keyword:ident $spelling:literal)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum TokenKind {
            /// An identifier, or anything between backticks.
            Name,
            Number,
            /// Plain, raw or triple-quoted.
            String,
            Char,
            Operator,
            Dot,
            Colon,
            Equals,
            Comma,
            Semicolon,
            OpenParen,
            CloseParen,
            OpenBracket,
            /// `[:`, as in `x.f[:T]`.
            OpenBracketColon,
            CloseBracket,
            OpenCurly,
            CloseCurly,
            OpenPragma,
            ClosePragma,
            Invalid,
            EndOfFile,
            $($keyword,)*
        }

        pub const KEYWORDS: &[(&str, TokenKind)] = &[$(($spelling, TokenKind::$keyword)),*];
    };
}

token_kinds! {
    Addr "addr" And "and" As "as" Asm "asm" Bind "bind" Block "block" Break "break" Case "case"
    Cast "cast" Concept "concept" Const "const" Continue "continue" Converter "converter"
    Defer "defer" Discard "discard" Distinct "distinct" Div "div" Do "do" Elif "elif" Else "else"
    End "end" Enum "enum" Except "except" Export "export" Finally "finally" For "for" From "from"
    Func "func" If "if" Import "import" In "in" Include "include" Interface "interface" Is "is"
    Isnot "isnot" Iterator "iterator" Let "let" Macro "macro" Method "method" Mixin "mixin"
    Mod "mod" Nil "nil" Not "not" Notin "notin" Object "object" Of "of" Or "or" Out "out"
    Proc "proc" Ptr "ptr" Raise "raise" Ref "ref" Return "return" Shl "shl" Shr "shr"
    Static "static" Template "template" Try "try" Tuple "tuple" Type "type" Using "using"
    Var "var" When "when" While "while" Xor "xor" Yield "yield"
}

impl TokenKind {
    pub fn is_keyword(self) -> bool {
        self as u8 > TokenKind::EndOfFile as u8
    }

    pub fn is_opener(self) -> bool {
        use TokenKind::*;
        matches!(self, OpenParen | OpenBracket | OpenBracketColon | OpenCurly | OpenPragma)
    }

    pub fn is_closer(self) -> bool {
        use TokenKind::*;
        matches!(self, CloseParen | CloseBracket | CloseCurly | ClosePragma)
    }

    /// Which of the three shapes a bracket has. A pragma may end in a plain `}`.
    pub(super) fn bracket_shape(self) -> usize {
        use TokenKind::*;
        match self {
            OpenParen | CloseParen => 0,
            OpenBracket | OpenBracketColon | CloseBracket => 1,
            _ => 2,
        }
    }
}
