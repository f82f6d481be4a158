//! Holds the code to the architecture: which module may name which, and no async runtime.

use std::fs;
use std::path::Path;

/// A module may use only those before it.
const LAYERS: &[&str] = &[
    "text", "config", "process", "rpc", "mcpkit", "syntax", "vfs", "project", "index", "suggest",
    "tools", "ide", "engine", "lsp", "mcp", "report", "cli", "lib", "main",
];

const ASYNC_RUNTIMES: &[&str] = &[
    "actix-rt",
    "async-executor",
    "async-global-executor",
    "async-io",
    "async-std",
    "compio",
    "futures-executor",
    "glommio",
    "monoio",
    "smol",
    "tokio",
];

#[test]
fn modules_use_only_earlier_layers() {
    let rank = |module: &str| LAYERS.iter().position(|layer| *layer == module);
    assert_no_file(|file| {
        let Some(own) = rank(&file.module) else { return Some("is in no layer".into()) };
        let later = file.uses().into_iter().find(|used| rank(used).is_some_and(|it| it > own))?;
        Some(format!("uses the later layer `{later}`"))
    });
}

#[test]
fn mcpkit_needs_only_rpc() {
    assert_no_file(|file| {
        let allowed = match file.module.as_str() {
            "rpc" => &["rpc"][..],
            "mcpkit" => &["rpc", "mcpkit"],
            _ => return None,
        };
        let other = file.uses().into_iter().find(|used| !allowed.contains(used))?;
        Some(format!("uses `{other}`"))
    });
}

#[test]
fn lsp_types_stay_in_lsp() {
    assert_no_file(|file| {
        let names_them = file.tokens.iter().any(|token| token == "lsp_types");
        (names_them && file.module != "lsp").then(|| "uses `lsp_types`".into())
    });
}

#[test]
fn no_async_runtime_is_locked() {
    let packages: Vec<_> = include_str!("../Cargo.lock")
        .lines()
        .filter_map(|line| Some(line.strip_prefix("name = ")?.trim_matches('"')))
        .collect();
    assert!(packages.contains(&"serde"), "Cargo.lock was not understood");
    let runtimes: Vec<_> = packages.iter().filter(|name| ASYNC_RUNTIMES.contains(name)).collect();
    assert!(runtimes.is_empty(), "Cargo.lock holds {runtimes:?}");
}

#[test]
fn every_way_to_name_a_layer_is_seen() {
    let code = "use crate::{a::{self, x}, b};\n\
                // crate::comment\n\
                pub(crate) fn f() { crate::c::f(super::sibling, super::super::d::X) }";
    assert_eq!(SourceFile::new(Path::new("ide/hover.rs"), code).uses(), ["a", "b", "c", "d"]);
    let code = "use super::e; mod tests { use super::Own; }";
    assert_eq!(SourceFile::new(Path::new("ide/mod.rs"), code).uses(), ["e"]);
}

#[track_caller]
fn assert_no_file(fault: impl Fn(&SourceFile) -> Option<String>) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut faults = Vec::new();
    for entry in ignore::WalkBuilder::new(&root).standard_filters(false).build() {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let code = fs::read_to_string(&path).unwrap();
            let file = SourceFile::new(path.strip_prefix(&root).unwrap(), &code);
            faults.extend(fault(&file).map(|fault| format!("{} {fault}", path.display())));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

struct SourceFile {
    /// The top-level module that the file belongs to.
    module: String,
    /// How many `super`s lead from the file to the crate's root.
    depth: usize,
    /// Words and single marks, without whole-line comments.
    tokens: Vec<String>,
}

impl SourceFile {
    fn new(path: &Path, code: &str) -> SourceFile {
        let path = path.with_extension("");
        let modules: Vec<_> = path.iter().filter(|part| *part != "mod").collect();
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let joins = |a: &u8, b: &u8| (is_word(a) && is_word(b)) || [*a, *b] == *b"::";
        let tokens = code
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .flat_map(str::split_whitespace)
            .flat_map(|run| run.as_bytes().chunk_by(joins))
            .map(|token| String::from_utf8_lossy(token).into_owned())
            .collect();
        SourceFile { module: modules[0].to_string_lossy().into(), depth: modules.len(), tokens }
    }

    /// The names that the file takes from the crate's root.
    fn uses(&self) -> Vec<&str> {
        let tokens: Vec<&str> = self.tokens.iter().map(String::as_str).collect();
        let up_to_root = ["super", "::"].repeat(self.depth);
        // An inline module, in practice the tests at the end, is one level deeper.
        let inline = tokens.windows(3).position(|it| it[0] == "mod" && it[2] == "{");
        let mut names = Vec::new();
        for start in 0..tokens.len() {
            let rest = &tokens[start..];
            let outside = inline.is_none_or(|inline| start < inline);
            let relative = rest.strip_prefix(&up_to_root[..]).filter(|_| outside);
            match rest.strip_prefix(&["crate", "::"]).or(relative) {
                Some(["{", group @ ..]) => names.extend(first_segments(group)),
                Some([name, ..]) => names.push(*name),
                _ => {}
            }
        }
        names
    }
}

/// The start of each path in a `use` group, given the tokens after its opening brace.
fn first_segments<'a>(group: &[&'a str]) -> Vec<&'a str> {
    let mut names = Vec::new();
    let (mut nesting, mut at_start) = (0, true);
    for &token in group {
        match token {
            "}" if nesting == 0 => break,
            "}" => nesting -= 1,
            "{" => nesting += 1,
            _ if at_start => names.push(token),
            _ => {}
        }
        at_start = token == "," && nesting == 0;
    }
    names
}
