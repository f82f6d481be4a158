//! Measures the parser and the index against their targets.
//!
//! `cargo bench --bench syntax [-- FOLDER ROOT.nim]`. Without arguments it takes the sources of
//! the toolchain on PATH. Times are medians, except where a line says otherwise.

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use nimlangserver::index::{IndexedFile, Resolver, Role};
use nimlangserver::process::{self, Cancel};
use nimlangserver::project::Workspace;
use nimlangserver::text::{Text, TextRange};
use nimlangserver::vfs::{Disk, Document, Files, Overlays, Source, real_path};
use nimlangserver::{ide, syntax};
use rayon::prelude::*;
use sysinfo::{ProcessesToUpdate, System};

struct Subject {
    disk: Arc<Disk>,
    workspace: Workspace,
    root: PathBuf,
    paths: Vec<PathBuf>,
}

fn main() -> anyhow::Result<()> {
    process::manage_heap();
    let subject = Subject::from_arguments()?;
    let sources = subject.index_everything()?;
    parse_speed(&sources);
    subject.requests(&sources)?;
    subject.linearity()
}

impl Subject {
    fn from_arguments() -> anyhow::Result<Subject> {
        let arguments: Vec<_> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
        let (folders, root) = match &arguments[..] {
            [folder, root] => {
                let folder = real_path(&std::path::absolute(folder)?);
                (vec![folder.clone()], folder.join(root))
            }
            [] => {
                let toolchain = Workspace::new(Vec::new(), Arc::default())
                    .toolchain(&Files::new(Arc::default(), Arc::default()))?;
                let library = toolchain.library.clone().context("the toolchain has no library")?;
                let compiler = library.with_file_name("compiler");
                match compiler.is_dir() {
                    true => (vec![compiler.clone(), library], compiler.join("nim.nim")),
                    false => (vec![library.clone()], library.join("pure/httpclient.nim")),
                }
            }
            _ => bail!("usage: syntax [FOLDER ROOT.nim]"),
        };
        let walks = folders
            .iter()
            .flat_map(|folder| ignore::WalkBuilder::new(folder).parents(false).build());
        let mut paths: Vec<_> = walks.flatten().map(ignore::DirEntry::into_path).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "nim"));
        let workspace = Workspace::new(folders[..1].to_vec(), Arc::default());
        Ok(Subject { disk: Arc::default(), workspace, root, paths })
    }

    /// As a new request would see the files.
    fn view(&self, overlays: Overlays) -> Files {
        Files::new(self.disk.clone(), Arc::new(overlays))
    }

    fn index_everything(&self) -> anyhow::Result<Vec<Arc<Source>>> {
        let (files, before, start) =
            (self.view(Overlays::default()), resident_megabytes(), Instant::now());
        let index = |path: &PathBuf| Ok(IndexedFile::new(&files.read(path)?).source().clone());
        let sources = self.paths.par_iter().map(index).collect::<anyhow::Result<Vec<_>>>()?;
        let (time, grown) = (start.elapsed(), resident_megabytes() - before);
        let threads = rayon::current_num_threads();
        println!(
            "read and index {} files, once, on {threads} threads: {time:.0?} and {grown:.0} MB (target: under 100 MB)",
            sources.len()
        );

        let start = Instant::now();
        let mut check = Command::new(&self.workspace.toolchain(&files)?.nim);
        let status = check
            .arg("check")
            .arg(&self.root)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()?;
        let (checking, ratio) = (start.elapsed(), start.elapsed().div_duration_f64(time));
        println!(
            "nim check of the root, once ({status}): {checking:.1?}, {ratio:.0}x the index (target: over 10x)"
        );
        Ok(sources)
    }

    fn requests(&self, sources: &[Arc<Source>]) -> anyhow::Result<()> {
        let files = self.view(Overlays::default());
        let graph = self.workspace.graph(&files, &self.workspace.root_of(&files, &self.root));
        let own = sources.iter().filter(|it| {
            graph.contains(it.path()) && self.workspace.folder_of(it.path()).is_some()
        });
        let largest =
            own.max_by_key(|source| source.as_str().len()).context("the root reaches no file")?;
        let (path, lines) = (largest.path(), largest.text().line_count());
        println!("in {} ({lines} lines), each in a new view of the files:", path.display());
        let edited = || {
            Overlays::default().with(Document::new(path.to_owned(), 1, Text::new(largest.as_str())))
        };
        let outline =
            median(21, || ide::outline(&IndexedFile::new(edited().documents()[0].source())).len());
        println!("  outline after an edit: {outline:.2?}");

        let overlays = Arc::new(edited());
        let file = IndexedFile::new(overlays.documents()[0].source());
        let view = || Files::new(self.disk.clone(), overlays.clone());
        let whole = TextRange::up_to(file.source().text().end());
        let tokens = median(11, || {
            ide::semantic_tokens(
                &Resolver::new(&view(), &self.workspace, file.source()),
                &file,
                whole,
            )
            .len()
        });
        println!("  semantic tokens: {tokens:.2?}");
        let symbols = median(21, || {
            ide::workspace_symbols(&view(), &self.workspace, "newNode", &Cancel::default())
                .map(|it| it.len())
        });
        println!("  workspace symbols: {symbols:.2?}");
        let names = median(21, || {
            Resolver::new(&view(), &self.workspace, file.source())
                .names_in_scope(&file, whole.end())
                .len()
        });
        println!("  names in scope: {names:.2?}");
        let project = median(21, || {
            let files = view();
            self.workspace.graph(&files, &self.workspace.root_of(&files, path))
        });
        let uses: Vec<_> = file
            .occurrences()
            .iter()
            .filter(|it| it.role != Role::Declaration && !it.is_operator())
            .collect();
        let mut sample = uses.iter().step_by(uses.len() / 501 + 1).cycle();
        let resolve = median(501, || {
            let offset = sample.next()?.range().start();
            Resolver::new(&view(), &self.workspace, file.source()).resolve(&file, offset)
        });
        println!(
            "  resolve a name: {resolve:.2?}; proving the root and its graph current takes {project:.2?}"
        );
        Ok(())
    }

    fn linearity(&self) -> anyhow::Result<()> {
        let path = self.root.with_file_name("generated_for_benchmark.nim");
        let texts = [10_000, 100_000]
            .map(|lines| (0..lines / 5).map(generated_declarations).collect::<String>());
        // In turn, so that a slow spell of the machine falls on both.
        let round =
            |_| texts.each_ref().map(|text| median(3, || self.open_and_colour(&path, text)));
        let rounds: Vec<_> = (0..15).map(round).collect();
        let [small, large] = [0, 1].map(|size| middle(rounds.iter().map(|it| it[size]).collect()));
        let ratio = large.div_duration_f64(small);
        println!(
            "index, outline, folds and tokens of 10,000 lines: {small:.1?}; of 100,000: {large:.1?}, {ratio:.1}x (target: 10x)"
        );
        Ok(())
    }

    fn open_and_colour(&self, path: &Path, text: &str) -> usize {
        let files =
            self.view(Overlays::default().with(Document::new(path.to_owned(), 1, Text::new(text))));
        let file = IndexedFile::new(files.overlays().documents()[0].source());
        let resolver = Resolver::new(&files, &self.workspace, file.source());
        let tokens =
            ide::semantic_tokens(&resolver, &file, TextRange::up_to(file.source().text().end()));
        tokens.len() + ide::outline(&file).len() + ide::folds(file.source()).len()
    }
}

/// Equally long whatever the number, so that ten times the lines are ten times the bytes.
fn generated_declarations(number: usize) -> String {
    let number = 10_000 + number;
    format!(
        "type Item{number}* = object\n  size*: int\nproc grow*(item: Item{number}, by = 1): int =\n  let size = item.size + by\n  result = max(size, {number})\n"
    )
}

fn parse_speed(sources: &[Arc<Source>]) {
    let megabytes = sources.iter().map(|source| source.as_str().len()).sum::<usize>() as f64 / 1e6;
    // A median for each file, so that being descheduled spoils one short run rather than a round.
    let mut times = vec![Vec::new(); sources.len()];
    for (number, source) in sources.iter().enumerate().cycle().take(15 * sources.len()) {
        times[number].push(median(1, || syntax::parse(source.as_str())));
    }
    let total: Duration = times.into_iter().map(middle).sum();
    let speed = megabytes / total.as_secs_f64();
    let errors: usize = sources.iter().map(|it| syntax::parse(it.as_str()).errors().len()).sum();
    println!(
        "parse {megabytes:.1} MB on one thread, with {errors} syntax errors: {speed:.0} MB/s (target: about 100)"
    );
}

fn median<T>(runs: usize, mut work: impl FnMut() -> T) -> Duration {
    let time = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed()
    };
    middle((0..runs).map(time).collect())
}

fn middle(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn resident_megabytes() -> f64 {
    let Ok(mut system) = System::new() else { return f64::NAN };
    let pid = sysinfo::Pid::from_u32(std::process::id());
    system.refresh_processes(ProcessesToUpdate::Some(&[pid]), false);
    system.process(pid).map_or(f64::NAN, |process| process.memory() as f64 / 1e6)
}
