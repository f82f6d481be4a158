//! Matches URIs against the two kinds of RFC 6570 expression that can be reversed without doubt.

use std::collections::BTreeMap;

use fancy_regex::Regex;
use percent_encoding::percent_decode_str;

/// The values of a template's variables by name, percent-decoded. They come from the client: one
/// that is used as a path may hold `..` or `/`.
pub type Variables = BTreeMap<String, String>;

pub(super) struct UriTemplate {
    pattern: Regex,
    names: Vec<String>,
}

impl UriTemplate {
    pub fn parse(template: &str) -> Result<UriTemplate, String> {
        let mut pattern = String::from("^");
        let mut names = Vec::<String>::new();
        let mut rest = template;
        while let Some((before, after)) = rest.split_once('{') {
            let (expression, after) = after.split_once('}').ok_or("a `{` is not closed")?;
            let (name, value) = match expression.strip_prefix('+') {
                Some(name) => (name, "(.+)"),
                None => (expression, "([^/?#]+)"),
            };
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                return Err(format!("`{{{expression}}}` is neither `{{name}}` nor `{{+name}}`"));
            }
            if names.iter().any(|earlier| earlier == name) {
                return Err(format!("`{name}` occurs twice"));
            }
            names.push(name.into());
            pattern += &(literal(before)? + value);
            rest = after;
        }
        pattern += &(literal(rest)? + "$");
        Ok(UriTemplate { pattern: Regex::new(&pattern).map_err(|it| it.to_string())?, names })
    }

    pub fn matches(&self, uri: &str) -> Option<Variables> {
        let values = self.pattern.captures(uri).ok()??;
        let variable = |(index, name): (usize, &String)| {
            let value = percent_decode_str(values.get(index + 1)?.as_str()).decode_utf8().ok()?;
            Some((name.clone(), value.into_owned()))
        };
        self.names.iter().enumerate().map(variable).collect()
    }
}

fn literal(text: &str) -> Result<String, String> {
    if text.contains('}') {
        return Err("a `}` closes nothing".into());
    }
    Ok(fancy_regex::escape(text).into_owned())
}
