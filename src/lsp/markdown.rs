//! Renders code and Nim's doc comments, a mix of reStructuredText and Markdown, as Markdown.
//!
//! Text stays text: nothing in a signature can end its code block, and nothing in a comment can
//! become HTML or load an image.

use lsp_types::{Documentation, MarkupContent, MarkupKind};

use super::client::Client;

pub fn code(text: &str) -> String {
    let longest_run = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}nim\n{text}\n{fence}")
}

pub fn documentation(text: &str) -> String {
    let mut rendered: Vec<String> = Vec::new();
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let trimmed = line.trim_start();
        if trimmed.starts_with("```") {
            let inside: Vec<_> =
                lines.by_ref().take_while(|it| !it.trim_start().starts_with("```")).collect();
            rendered.push(code(&dedented(&inside)));
        } else if trimmed.starts_with(".. code") {
            let is_inside = |it: &&str| it.trim().is_empty() || margin(it) > margin(line);
            let inside = std::iter::from_fn(|| lines.next_if(is_inside));
            let inside: Vec<_> = inside.skip_while(|it| it.trim_start().starts_with(':')).collect();
            rendered.push(code(&dedented(&inside)) + "\n");
        } else {
            rendered.push(prose(line));
        }
    }
    rendered.join("\n")
}

/// `pointer` is where the client lists the formats that it takes.
pub fn optional(client: &Client, pointer: &str) -> impl Fn(&str) -> Option<Documentation> {
    let is_markdown = client.renders_markdown(pointer);
    move |text| match text {
        "" => None,
        _ if is_markdown => {
            let value = documentation(text);
            Some(Documentation::MarkupContent(MarkupContent { kind: MarkupKind::Markdown, value }))
        }
        _ => Some(Documentation::String(text.to_owned())),
    }
}

/// Keeps code spans, reduces `` `text <target>`_ `` to its text, and disarms the rest.
fn prose(line: &str) -> String {
    let disarmed =
        |text: &str| text.replace('<', "&lt;").replace("![", "!&#91;").replace('`', "&#96;");
    let (mut rendered, mut rest) = (String::new(), line);
    while let Some(open) = rest.find('`') {
        let after = rest[open..].trim_start_matches('`');
        let ticks = &rest[open..rest.len() - after.len()];
        let Some((span, tail)) = after.split_once(ticks).filter(|(span, _)| !span.contains('`'))
        else {
            break;
        };
        rendered += disarmed(&rest[..open]).trim_end_matches('\\');
        let label = tail.starts_with('_').then(|| span.split('<').next().unwrap_or(span).trim());
        rendered.extend(["`", label.filter(|it| !it.is_empty()).unwrap_or(span), "`"]);
        rest = if label.is_some() { tail.trim_start_matches('_') } else { tail };
    }
    rendered + &disarmed(rest)
}

fn margin(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn dedented(lines: &[&str]) -> String {
    let common =
        lines.iter().filter(|it| !it.trim().is_empty()).map(|it| margin(it)).min().unwrap_or(0);
    let lines: Vec<_> = lines.iter().map(|line| line.get(common..).unwrap_or("")).collect();
    lines.join("\n").trim_matches('\n').to_owned()
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(code("let a = \"```\""), "````nim\nlet a = \"```\"\n````");
        let comment = "\
Keeps `a < b`, see `split proc<#split,string>`_ and ``x``.
<img src=x> ![](http://localhost/x) `open

.. code-block:: nim
  :test:
  echo 1 < 2

Done.
  ```Nim
  echo 3";
        expect![[r#"
            Keeps `a < b`, see `split proc` and `x`.
            &lt;img src=x> !&#91;](http://localhost/x) &#96;open

            ```nim
            echo 1 < 2
            ```

            Done.
            ```nim
            echo 3
            ```"#]]
        .assert_eq(&documentation(comment));
    }
}
