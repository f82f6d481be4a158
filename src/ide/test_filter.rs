//! Which tests are meant, and how to say so to a test program.

use super::TestBlock;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum TestFilter {
    #[default]
    All,
    Suite(String),
    /// In any suite.
    Names(Vec<String>),
    One {
        suite: String,
        name: String,
    },
    /// A part of `SUITE::NAME`, or a filter in the frameworks' syntax.
    Pattern(String),
}

impl TestFilter {
    pub fn selects(&self, test: &TestBlock) -> bool {
        let (own_suite, own_name) = (&test.suite, test.name.as_deref().unwrap_or_default());
        let agree = |one: &str, other: &str| matches(one, other) || matches(other, one);
        match self {
            TestFilter::All => true,
            TestFilter::Suite(suite) => agree(suite, own_suite),
            TestFilter::Names(names) => names.iter().any(|name| agree(name, own_name)),
            TestFilter::One { suite, name } => agree(suite, own_suite) && agree(name, own_name),
            TestFilter::Pattern(text) => match text.split_once("::") {
                _ if is_part(text, test) => true,
                Some((suite, name)) => {
                    (suite.is_empty() || agree(suite, own_suite))
                        && (name.is_empty() || agree(name, own_name))
                }
                None => agree(text, own_suite) || agree(text, own_name),
            },
        }
    }

    /// The arguments for a program that declares `tests`. It may have more, made by macros.
    pub(super) fn arguments(&self, tests: &[TestBlock]) -> Vec<String> {
        let mut arguments = match self {
            TestFilter::All => return Vec::new(),
            TestFilter::Suite(suite) => vec![argument(suite, "")],
            TestFilter::Names(names) => names.iter().map(|name| argument("", name)).collect(),
            TestFilter::One { suite, name } => vec![argument(suite, name)],
            TestFilter::Pattern(text) => match text.split_once("::") {
                Some((suite, name)) => vec![argument(suite, name)],
                None => vec![argument(text, ""), argument("", text)],
            },
        };
        // The frameworks match no part of a name, and std/unittest has no suite named after a file.
        for test in tests {
            let is_missed = match self {
                TestFilter::Pattern(text) if is_part(text, test) => true,
                TestFilter::Suite(suite) => !test.is_in_suite && test.suite == *suite,
                TestFilter::One { suite, name } => {
                    !test.is_in_suite && test.suite == *suite && test.name.as_ref() == Some(name)
                }
                _ => false,
            };
            let suite = if test.is_in_suite { &test.suite } else { "" };
            arguments.extend(test.name.iter().filter(|_| is_missed).map(|it| argument(suite, it)));
        }
        arguments
    }
}

/// Whether `pattern`, in which the first `*` stands for any text, describes `name`.
pub fn matches(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    }
}

fn is_part(text: &str, test: &TestBlock) -> bool {
    format!("{}::{}", test.suite, test.name.as_deref().unwrap_or_default()).contains(text)
}

/// The first `::` ends the suite, and unittest2 takes a leading `--` for an option.
fn argument(suite: &str, name: &str) -> String {
    match suite.split_once("::") {
        _ if suite.starts_with("--") => format!("*{}::{name}", suite.trim_start_matches('-')),
        Some((start, _)) => format!("{start}*::{name}"),
        None => format!("{suite}::{name}"),
    }
}
