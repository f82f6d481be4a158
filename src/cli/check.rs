//! `nimlangserver check`.

use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;

use super::console::{Format, Output, progress, warn};
use super::{Outcome, real_paths};
use crate::ide::{self, Narrowing, Snapshot};
use crate::report::{findings as report, path};
use crate::suggest::Severity;

#[derive(Args)]
#[command(after_help = "\
Examples:
  nimlangserver check
  nimlangserver check src/app.nim --format json
  nimlangserver check --changed-since origin/main --deny-warnings --format github
  nimlangserver check --shard 2/4 --format sarif > nim.sarif

Exits 0 without errors, 1 with errors, and 2 if it could not run or found nothing to check.")]
pub struct Check {
    /// Files or directories [default: the whole workspace]
    pub paths: Vec<PathBuf>,
    /// Exit 1 on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// Check only the roots that reach a file that differs from this git revision
    #[arg(long, value_name = "REV")]
    changed_since: Option<String>,
    /// Check only the Ith of N equal parts of the roots, counting from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
}

pub fn run(snapshot: &Snapshot, check: &Check, output: &mut Output) -> anyhow::Result<Outcome> {
    let narrowing = Narrowing { changed_since: check.changed_since.clone(), shard: check.shard };
    let show = |done, all| progress(&format!("Checking: {done} of {all} roots done"));
    let findings = ide::check_narrowed(snapshot, &real_paths(&check.paths)?, &narrowing, &show);
    progress("");
    let findings = findings?;
    let limit = if check.deny_warnings { Severity::Warning } else { Severity::Error };
    match output.format {
        Format::Human => output.text(&report::human(&findings)),
        Format::Json => output.json(&report::json(&findings)),
        Format::Github => output.text(&report::github(&findings)),
        Format::Sarif => output.json(&report::sarif(&findings)),
        Format::Junit => output.text(&report::junit(&findings, limit)?),
    }?;
    for file in
        findings.skipped.iter().filter(|_| check.changed_since.is_none() && check.shard.is_none())
    {
        warn(&format!("warning: {} was not checked: no root compiles it", path(file)));
    }
    match findings.roots.is_empty() {
        true => {
            warn("the workspace has roots, but --changed-since or --shard leaves none to check")
        }
        false => warn(&report::summary(&findings)),
    }
    ensure!(findings.failures.is_empty(), "{}", findings.failures.join("\n"));
    Ok(Outcome::of(findings.diagnostics.iter().all(|it| it.severity > limit)))
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let parse = || {
        let (number, count) = text.split_once('/')?;
        Some((number.parse::<usize>().ok()?.checked_sub(1)?, count.parse().ok()?))
    };
    parse().filter(|(index, count)| index < count).ok_or("expected I/N, with I from 1 to N")
}
