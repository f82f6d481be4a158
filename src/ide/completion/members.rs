//! Asks the compiler for a value's members while the user has yet to type the dot.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::ide::Snapshot;
use crate::ide::meaning::Names;
use crate::index::{DeclarationKind as K, Role};
use crate::suggest::{Urgency, is_in_generic_code};
use crate::text::{Change, Text, TextRange, TextSize};
use crate::vfs::Source;

/// If the edit from `earlier` to `source` ends with the name of a value, puts the very question
/// that a dot there would. Only the speed of that completion depends on it.
pub fn anticipate_members(
    snapshot: &Snapshot,
    earlier: &str,
    source: &Arc<Source>,
) -> anyhow::Result<()> {
    let Some(cursor) = cursor_after_edit(earlier, source.text()) else { return Ok(()) };
    // A guess is not worth a start, nor the risk of a crash.
    if !follows_value(snapshot, source, cursor) || is_in_generic_code(&source.tree(), cursor) {
        return Ok(());
    }
    let (before, after) = source.as_str().split_at(cursor.into());
    let text = Arc::new(Text::new([before, ".", after].concat()));
    let dotted = Arc::new(Source::new(source.path().to_owned(), text, true));
    let compiler = snapshot.compiler(&dotted, Urgency::Background);
    if compiler.is_running() {
        compiler.members(TextRange::empty(cursor + TextSize::of('.')))?;
    }
    Ok(())
}

/// After what was typed, or at the end of the last new line of a larger edit.
fn cursor_after_edit(earlier: &str, later: &Text) -> Option<TextSize> {
    let Change { removed, inserted } = Change::between(earlier, later.as_str());
    let [first, last] = [inserted.start(), inserted.end()].map(|offset| later.line_of(offset));
    if first == last {
        return Some(inserted.end());
    }
    let whole_lines = later.line_range(first).start().into()..usize::from(removed.end());
    let rest = earlier[whole_lines.end..].find('\n').unwrap_or(earlier.len() - whole_lines.end);
    let old: FxHashSet<_> =
        earlier.get(whole_lines.start..whole_lines.end + rest)?.lines().collect();
    let line = (first..=last).rfind(|&line| !old.contains(later.line(line)))?;
    Some(later.line_range(line).end())
}

fn follows_value(snapshot: &Snapshot, source: &Arc<Source>, cursor: TextSize) -> bool {
    let word = source.tree().word_at(cursor);
    if word.is_empty() || word.end() != cursor || source.as_str()[cursor.into()..].starts_with('.')
    {
        return false;
    }
    let Names { resolver, file, .. } = Names::new(snapshot, source);
    let used =
        file.occurrence_at(cursor).filter(|it| it.range() == word && it.role != Role::Declaration);
    used.and_then(|name| resolver.guess(&file, name)).is_some_and(|found| {
        matches!(
            found.kind(),
            K::Var
                | K::Let
                | K::Const
                | K::LoopVariable
                | K::Parameter
                | K::Result
                | K::Field
                | K::Enum
                | K::Module
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cursor_is_found_after_typing_and_after_a_paste() {
        for (earlier, later) in [
            ("f(la)\n", "f(lamp$0)\n"),
            ("f(lamps)\n", "f(lamp$0)\n"),
            ("a\n  let b = 1\n", "a\n  let c = 2\n  echo c$0\n  let b = 1\n"),
            ("a\r\nb\r\nold\r\n", "a\r\nnew$0\r\nb\r\n"),
        ] {
            let cursor = later.find("$0").map(|offset| TextSize::new(offset as u32));
            assert_eq!(
                cursor_after_edit(earlier, &Text::new(later.replace("$0", ""))),
                cursor,
                "{later}"
            );
        }
    }
}
