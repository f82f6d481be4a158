//! Real code from the toolchain on PATH, whole and damaged.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use nimlangserver::syntax::{self, NodeKind, Tree};
use nimlangserver::text::Text;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::invariants;

static SOURCES: LazyLock<Vec<(PathBuf, String)>> = LazyLock::new(|| {
    let nim = dunce::canonicalize(which::which("nim").expect("nim is on PATH")).unwrap();
    let prefix = nim.ancestors().nth(2).unwrap();
    let homes = ["", "nim", "lib/nim"].map(|home| prefix.join(home));
    let home = homes.iter().find(|home| home.join("lib/system.nim").exists()).expect("a library");
    let walks = ["lib", "compiler"].map(|directory| {
        ignore::WalkBuilder::new(home.join(directory)).standard_filters(false).build()
    });
    let mut paths: Vec<_> =
        walks.into_iter().flatten().flatten().map(|it| it.into_path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "nim"));
    paths.sort();
    let read = |path| String::from_utf8_lossy_owned(fs::read(path).unwrap());
    paths.iter().map(|path| (path.clone(), read(path))).collect()
});

pub const FRAGMENTS: &[&str] = &[
    "(", ")", "[", "]", "{", "}", "{.", ".}", "\"", "\"\"\"", "'", "`", "#[", "]#", "##", ":", "=",
    ",", ";", ".", "\n", "\n  ", "\r", "\t", " ", "é", "∘", "\0", "\\", "*", "@", "1", "x", "&\"{",
    "proc ", "if ", "else", "of ", "case ", "type ", "object", "enum ", "import ", "do", "let ",
    "for ", " in ", "try", "concept ", "cast", " as ", "tuple", "from ", "ref ",
];

#[test]
fn the_toolchain_has_no_syntax_error() {
    assert!(SOURCES.len() > 200);
    let mut errors = Vec::new();
    for (path, text) in SOURCES.iter() {
        for error in syntax::parse(text).errors() {
            let line = Text::new(text.as_str()).line_of(error.range.start()) + 1;
            errors.push(format!("{}:{line}: {}", path.display(), error.message));
        }
    }
    assert!(errors.is_empty(), "{errors:#?}");
}

fn small_source() -> impl Strategy<Value = &'static str> {
    let texts = SOURCES.iter().map(|(_, text)| text.as_str());
    select(texts.filter(|text| (500..12_000).contains(&text.len())).collect::<Vec<_>>())
}

fn kinds(tree: &Tree) -> Vec<NodeKind> {
    tree.root().descendants().map(|node| node.kind()).collect()
}

proptest! {
    #[test]
    fn damaged_files_give_a_tree(
        text in small_source(),
        edits in prop::collection::vec((any::<Index>(), 0..20_usize, select(FRAGMENTS)), 0..20),
        end: Index,
    ) {
        let mut text = text.to_owned();
        for (at, length, fragment) in edits {
            let start = text.floor_char_boundary(at.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + length), fragment);
        }
        invariants::check(&text[..text.floor_char_boundary(end.index(text.len() + 1))]);
    }

    #[test]
    fn line_ends_and_a_byte_order_mark_change_nothing(text in small_source()) {
        let clean = kinds(&syntax::parse(text));
        for line_end in ["\r\n", "\r"] {
            let lines: Vec<_> = text.lines().collect();
            prop_assert_eq!(&kinds(&syntax::parse(&format!("\u{feff}{}", lines.join(line_end)))), &clean);
        }
    }

    #[test]
    fn a_half_typed_line_costs_no_other_routine(text in small_source(), at: Index) {
        let tree = syntax::parse(text);
        let is_plain = |token: &&syntax::Token| !text[token.range()].contains('\n');
        let cuts: Vec<_> = tree.tokens().iter().filter(is_plain).collect();
        prop_assume!(!cuts.is_empty());
        let cut = usize::from(at.get(&cuts).range().end());
        let line_end = text[cut..].find('\n').map_or(text.len(), |length| cut + length);
        prop_assume!(!text[cut..line_end].contains("\"\"\"") && !text[cut..line_end].contains("#["));
        let damaged = invariants::check(&format!("{}{}", &text[..cut], &text[line_end..]));
        let routines = |tree: &Tree| tree.root().children().filter(|node| node.kind() == NodeKind::Routine).count();
        prop_assert!(routines(&damaged) + 1 >= routines(&tree), "cut after {:?}", &text[cut.saturating_sub(60)..cut]);
    }
}
