//! What can be clicked in a file: imported modules, and web addresses in comments.

use std::path::PathBuf;

use crate::index::{IndexedFile, Resolver};
use crate::syntax::ImportKind;
use crate::text::{TextRange, TextSize};

#[derive(Debug, PartialEq, Eq)]
pub struct Link {
    pub range: TextRange,
    pub target: LinkTarget,
}

#[derive(Debug, PartialEq, Eq)]
pub enum LinkTarget {
    File(PathBuf),
    Web(String),
}

/// In source order. A module that cannot be found has no link.
pub fn links(resolver: &Resolver, file: &IndexedFile) -> Vec<Link> {
    let imports = file.imports().iter().filter(|import| import.kind != ImportKind::Export);
    let modules = imports.filter_map(|import| {
        let path = resolver.imported_file(file, import)?.source().path().to_owned();
        Some(Link { range: import.range, target: LinkTarget::File(path) })
    });
    let mut links: Vec<_> = modules.collect();
    let tree = file.source().tree();
    for comment in tree.comments() {
        let mut start = comment.range.start();
        for word in tree.text()[comment.range]
            .split(|c: char| c.is_ascii_whitespace() || "<>\"`".contains(c))
        {
            links.extend(web_link(word, start));
            start += TextSize::of(word) + TextSize::new(1);
        }
    }
    links.sort_by_key(|link| link.range.start());
    links
}

fn web_link(word: &str, start: TextSize) -> Option<Link> {
    let (before, rest) = word.split_at(word.find("https://").or_else(|| word.find("http://"))?);
    let mut address = rest.trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', ']', '#']);
    if !address.contains('(') {
        address = address.split(')').next()?;
    }
    let range = TextRange::at(start + TextSize::of(before), TextSize::of(address));
    (!address.ends_with("//")).then(|| Link { range, target: LinkTarget::Web(address.to_owned()) })
}
