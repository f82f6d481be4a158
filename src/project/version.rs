//! Versions, and the requirements that a `.nimble` file puts on them.

use std::cmp::Ordering;
use std::fmt;

/// Dotted numbers. Missing ones count as 0, so `1.6` equals `1.6.0`.
#[derive(Debug, Clone, Default)]
pub struct Version(Vec<u64>);

/// One entry of `requires`, such as `jsony >= 1.1 & < 2`.
#[derive(Debug, Clone, PartialEq)]
pub struct Requirement {
    text: String,
    /// A package's name or URL.
    pub name: String,
    /// What follows `#`: a commit, tag or branch.
    pub reference: Option<String>,
    /// Needed only by a task or feature, or under a condition that could not be decided.
    pub is_optional: bool,
    bounds: Vec<(&'static [Ordering], Version)>,
}

impl Version {
    pub fn new(major: u64, minor: u64, patch: u64) -> Version {
        Version(vec![major, minor, patch])
    }

    /// Reads the numbers at the start of `text`.
    pub fn parse(text: &str) -> Option<Version> {
        let numeric = text.trim().split(|c: char| c != '.' && !c.is_ascii_digit()).next()?;
        let numbers: Vec<u64> = numeric.split('.').map_while(|part| part.parse().ok()).collect();
        (!numbers.is_empty()).then_some(Version(numbers))
    }

    /// The major number is 0.
    pub fn number(&self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }

    /// The first version that differs at `index` or before.
    fn next_at(&self, index: usize) -> Version {
        let kept = (0..index).map(|index| self.number(index));
        Version(kept.chain([self.number(index).saturating_add(1)]).collect())
    }
}

impl Requirement {
    pub fn parse(text: &str) -> Requirement {
        use Ordering::{Equal, Greater, Less};

        let text = text.trim();
        // Features are written `name[feature]`, before or after the range.
        let bare = match text.split_once('[').zip(text.rsplit_once(']')) {
            Some(((before, _), (_, after))) => format!("{before} {after}"),
            None => text.to_owned(),
        };
        let ends_name = if bare.contains("://") { " \t#" } else { " \t#<>=~^" };
        let end = bare.find(|c| ends_name.contains(c)).filter(|_| !bare.starts_with("file://"));
        let (name, range) = bare.split_at(end.unwrap_or(bare.len()));
        let reference = range.split_once('#').map(|(_, reference)| reference.trim().to_owned());
        let mut bounds: Vec<(&[Ordering], Version)> = Vec::new();
        for clause in range.split('&').filter(|_| reference.is_none()) {
            let (operator, number) = clause.split_at(clause.find(char::is_numeric).unwrap_or(0));
            let Some(version) = Version::parse(number) else { continue };
            let last = version.0.len() - 1;
            let fixed = match operator.trim() {
                "^=" => Some(version.0.iter().position(|&number| number != 0).unwrap_or(last)),
                "~=" => Some(last.saturating_sub(1)),
                _ => None,
            };
            bounds.extend(fixed.map(|index| (&[Less][..], version.next_at(index))));
            let allowed: &[Ordering] = match operator.trim() {
                ">" => &[Greater],
                "<" => &[Less],
                "<=" => &[Less, Equal],
                ">=" | "^=" | "~=" => &[Greater, Equal],
                _ => &[Equal],
            };
            bounds.push((allowed, version));
        }
        let (text, name) = (text.to_owned(), name.trim().to_owned());
        Requirement { text, name, reference, is_optional: false, bounds }
    }

    pub fn accepts(&self, version: &Version) -> bool {
        self.bounds.iter().all(|(allowed, bound)| allowed.contains(&version.cmp(bound)))
    }

    pub fn is_on_nim(&self) -> bool {
        self.name.eq_ignore_ascii_case("nim")
    }

    /// The package's name in lower case. For a URL, a guess from the repository's name.
    pub(super) fn key(&self) -> String {
        let name = self.name.to_lowercase();
        if !name.contains('/') {
            return name;
        }
        let last = name.trim_end_matches('/').rsplit(['/', '=']).next().unwrap_or_default();
        let last = last.trim_end_matches(".git").trim_start_matches("nim-");
        last.trim_end_matches("-nim").trim_end_matches(".nim").replace('-', "_")
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Version) -> Ordering {
        let indices = 0..self.0.len().max(other.0.len());
        indices.clone().map(|index| self.number(index)).cmp(indices.map(|it| other.number(it)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Version) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Version) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(u64::to_string).collect::<Vec<_>>().join("."))
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_accept_what_nimble_accepts() {
        let versions = ["0.4.1", "0.4.9", "0.5", "1.2.0", "1.2.7", "1.10", "2.0.0"];
        for (text, key, accepted) in [
            ("a", "a", "0.4.1 0.4.9 0.5 1.2.0 1.2.7 1.10 2.0.0"),
            ("Abc >= 1.2 & < 2", "abc", "1.2.0 1.2.7 1.10"),
            ("a>1.2", "a", "1.2.7 1.10 2.0.0"),
            ("a[ssl] == 1.2", "a", "1.2.0"),
            ("a <= 0.4.9[ssl]", "a", "0.4.1 0.4.9"),
            ("a ^= 0.4.1", "a", "0.4.1 0.4.9"),
            ("a ^= 1.2.1", "a", "1.2.7 1.10"),
            ("a ~= 1.2.0", "a", "1.2.0 1.2.7"),
            ("a ~= 0.4", "a", "0.4.1 0.4.9 0.5"),
            ("https://example.org/~me/nim-json-rpc.git >= 2", "json_rpc", "2.0.0"),
            ("a#1f2e", "a", "0.4.1 0.4.9 0.5 1.2.0 1.2.7 1.10 2.0.0"),
        ] {
            let requirement = Requirement::parse(text);
            let accepts = |text: &&str| requirement.accepts(&Version::parse(text).unwrap());
            let found: Vec<_> = versions.into_iter().filter(accepts).collect();
            assert_eq!((&*requirement.key(), &*found.join(" ")), (key, accepted), "{text}");
        }
    }
}
