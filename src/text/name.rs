//! Nim's identifier equality: the first character counts as written; after it, underscores and
//! ASCII case do not. Backticks and the spaces between them are not part of a name.

use std::fmt;

use smol_str::SmolStr;

/// An identifier in the one spelling that all its equal spellings share. For keys, not for display.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(SmolStr);

impl Name {
    pub fn new(spelling: &str) -> Name {
        // Only ASCII bytes are dropped or changed, so what is left is still UTF-8.
        let mut short = [0; 64];
        if spelling.len() > short.len() {
            let bytes: Vec<u8> = significant_bytes(spelling).collect();
            return Name(String::from_utf8_lossy(&bytes).into());
        }
        let filled = short.iter_mut().zip(significant_bytes(spelling));
        let length = filled.map(|(slot, byte)| *slot = byte).count();
        Name(SmolStr::new(String::from_utf8_lossy(&short[..length])))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

pub fn same_identifier(left: &str, right: &str) -> bool {
    significant_bytes(left).eq(significant_bytes(right))
}

/// Without case and underscores, for searches that are looser than the language.
pub fn folded(text: &str) -> String {
    text.replace('_', "").to_lowercase()
}

/// The bytes of `spelling` that decide its identity.
pub fn significant_bytes(spelling: &str) -> impl Iterator<Item = u8> {
    let mut bytes = spelling.bytes().filter(|&byte| byte != b'`' && byte != b' ');
    let first = bytes.next();
    let rest = bytes.filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase());
    first.into_iter().chain(rest)
}

/// Whether `byte` can continue an identifier. To Nim, every byte beyond ASCII is a letter.
pub const fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

/// Whether `name` is one of the words of any text, such as a message.
pub fn mentions(text: &str, name: &str) -> bool {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| same_identifier(it, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_character_keeps_its_case() {
        for (left, right, same) in [
            ("sendMail", "send_mail", true),
            ("sendMail", "SendMail", false),
            ("`send Mail`", "sendmail", true),
            ("größe", "grÖße", false),
            ("_", "_", true),
            ("`[]=`", "[]=", true),
        ] {
            assert_eq!(same_identifier(left, right), same, "{left} {right}");
            assert_eq!(Name::new(left) == Name::new(right), same, "{left} {right}");
        }
    }
}
