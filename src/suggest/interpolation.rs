//! Names in the code of a format string, to which `strformat` gives no position.

use super::hazards::is_in_generic_code;
use super::questions::{Compiler, Question};
use super::wire::Symbol;
use crate::syntax;
use crate::text::TextRange;

impl Compiler<'_> {
    /// What the name at `name` refers to. The compiler is shown just that code, in parentheses, in
    /// the place of the string at `literal`.
    pub fn definitions_in_string(
        &self,
        literal: TextRange,
        name: TextRange,
    ) -> anyhow::Result<Vec<Symbol>> {
        let text = self.source.as_str();
        let code =
            syntax::interpolations(text, literal).into_iter().find(|it| it.contains_range(name));
        let Some(code) = code.filter(|_| !is_in_generic_code(&self.source.tree(), name.start()))
        else {
            return Ok(Vec::new());
        };
        let blank = |from: usize, to: usize| -> String {
            text.as_bytes()[from..to]
                .iter()
                .map(|it| if b"\r\n".contains(it) { char::from(*it) } else { ' ' })
                .collect()
        };
        let (start, end) = (usize::from(literal.start()), usize::from(literal.end()));
        let before = blank(start + 1, code.start().into());
        let shown = [&text[..start], "(", &before, &text[code], ")", &text[end..]].concat();
        let question = Question {
            text: Some(&shown),
            focus: Some(name.start()),
            ..Question::new("def", self.point_in(name))
        };
        Ok(self.declared(&*self.ask(question)?, name))
    }
}
