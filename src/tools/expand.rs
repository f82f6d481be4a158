//! The compiler's `--expandMacro` and `--expandArc`.

use anyhow::bail;

use super::check::{Compilation, Job, compile};
use crate::config::Backend;
use crate::process::Priority;
use crate::suggest::{Message, Place, Severity};

/// What each call of a macro called `name` becomes. The compiler prints nothing for templates.
pub fn expand_macro(compilation: Compilation, name: &str) -> anyhow::Result<Vec<(Place, String)>> {
    let options = [&format!("--expandMacro:{name}"), "--hints:on", "--hint:ExpandMacro:on"];
    let job = Job { options: &options, is_build: false, priority: Priority::Interactive };
    let (report, _) = compile(compilation, job)?;
    let expansion = |message: Message| {
        let text = message.text.strip_prefix("expanded macro:")?;
        Some((message.place?, text.trim().to_owned()))
    };
    let expansions: Vec<_> = report.messages.into_iter().filter_map(expansion).collect();
    match report.breakdown {
        Some(breakdown) if expansions.is_empty() => bail!(breakdown),
        _ => Ok(expansions),
    }
}

/// The body of each routine called `name` that the program uses, with its hooks written out.
pub fn expand_arc(compilation: Compilation, name: &str) -> anyhow::Result<Vec<String>> {
    let root = compilation.root;
    if root.backend == Backend::Js {
        return Ok(Vec::new());
    }
    let wanted = format!("--expandArc:{name}");
    let mut options = vec![wanted.as_str()];
    // Nim 1 uses neither ARC nor ORC by default.
    options.extend(root.is_older_than(2, 0).then_some("--gc:orc"));
    let job = Job { options: &options, is_build: true, priority: Priority::Interactive };
    let (report, printed) = compile(compilation, job)?;
    let body = |block: &str| {
        let (_, body) = block.split_once("-- end of expandArc")?.0.split_once('\n')?;
        Some(body.trim().replace("\r\n", "\n"))
    };
    let bodies: Vec<_> = printed.split("--expandArc: ").skip(1).filter_map(body).collect();
    let error = report.messages.into_iter().find(|it| it.severity == Severity::Error);
    match error.map(|error| error.text).or(report.breakdown) {
        Some(why) if bodies.is_empty() => bail!("{} does not compile: {why}", root.file.display()),
        _ => Ok(bodies),
    }
}
