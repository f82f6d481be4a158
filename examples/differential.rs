//! Checks the index against nimsuggest on a real project, and exits with 1 if they disagree.
//!
//! `cargo run --release --example differential -- PROJECT_FOLDER ROOT.nim [SAMPLES] [SEED]`

#[path = "../tests/index/differential.rs"]
mod differential;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, bail};
use nimlangserver::project::Workspace;
use nimlangserver::vfs::{Files, real_path};

fn main() -> anyhow::Result<ExitCode> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [folder, root, numbers @ ..] = &arguments[..] else {
        bail!("usage: differential PROJECT_FOLDER ROOT.nim [SAMPLES] [SEED]");
    };
    let samples = numbers.first().map_or(Ok(2000), |it| it.parse()).context("SAMPLES")?;
    let seed = numbers.get(1).map_or(Ok(1), |it| it.parse()).context("SEED")?;
    let folder = real_path(&std::path::absolute(folder)?);
    let files = Files::new(Arc::default(), Arc::default());
    let root = files.read(&real_path(&folder.join(Path::new(root))))?;
    let workspace = Workspace::new(vec![folder], Arc::default());
    let root = workspace.root_of(&files, root.path());
    root.toolchain.clone()?;
    let graph = workspace.graph(&files, &root);
    let own = graph.sources().filter(|source| !workspace.is_dependency(&files, source.path()));
    let tally =
        differential::compare(&files, &workspace, &own.cloned().collect::<Vec<_>>(), samples, seed);
    println!("{tally}");
    Ok(if tally.disagreements.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
