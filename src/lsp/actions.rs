//! `textDocument/codeAction` and `textDocument/codeLens`. Only an action that is asked for by
//! its kind may start a compiler.

use std::sync::Arc;

use lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, CodeLens, CodeLensParams,
    Command,
};
use serde_json::{Value, json};

use super::client::Client;
use super::context::Context;
use super::{commands, fixes, testing};
use crate::ide::{self, TestBlock};
use crate::text::TextRange;
use crate::vfs::Source;

/// What the user has selected.
pub struct Selection<'a> {
    pub source: Arc<Source>,
    pub range: TextRange,
    pub params: &'a CodeActionParams,
}

type Provider = fn(&Context, &Selection) -> anyhow::Result<Vec<CodeAction>>;

/// In the order in which their actions are shown, each with the kind of all that it offers.
const PROVIDERS: [(CodeActionKind, Provider); 7] = [
    (CodeActionKind::QUICKFIX, fixes::quick_fixes),
    (CodeActionKind::SOURCE_ORGANIZE_IMPORTS, fixes::organize_imports),
    (CodeActionKind::new("source.writeTypes"), fixes::write_types),
    (CodeActionKind::SOURCE, tests),
    (CodeActionKind::SOURCE, expansions),
    (CodeActionKind::SOURCE, tasks),
    (CodeActionKind::SOURCE, project),
];

pub fn capability(client: &Client) -> Value {
    if !client.takes_action_literals() {
        return Value::Bool(true);
    }
    let mut kinds = PROVIDERS.map(|(kind, _)| kind).to_vec();
    kinds.dedup();
    json!({ "codeActionKinds": kinds })
}

pub fn code_actions(
    context: &Context,
    params: CodeActionParams,
) -> anyhow::Result<Vec<CodeActionOrCommand>> {
    let source = context.source(&params.text_document)?;
    let selection =
        Selection { range: context.text_range(&source, params.range), source, params: &params };
    let is_wanted = |kind: &CodeActionKind| {
        let covers = |it: &CodeActionKind| {
            *it == CodeActionKind::EMPTY
                || format!("{}.", kind.as_str()).starts_with(&format!("{}.", it.as_str()))
        };
        params.context.only.as_ref().is_none_or(|only| only.iter().any(covers))
    };
    let mut actions = Vec::new();
    for (kind, provide) in PROVIDERS.into_iter().filter(|(kind, _)| is_wanted(kind)) {
        // A client without literals takes bare commands, and has no way to get an edit.
        let shape = |action: CodeAction| match context.client.takes_action_literals() {
            true => Some(CodeAction { kind: Some(kind.clone()), ..action }.into()),
            false => action.command.map(CodeActionOrCommand::Command),
        };
        actions.extend(provide(context, &selection)?.into_iter().filter_map(shape));
    }
    Ok(actions)
}

pub fn lenses(context: &Context, params: CodeLensParams) -> anyhow::Result<Vec<CodeLens>> {
    let source = context.source(&params.text_document)?;
    let tests = ide::test_blocks(&source).into_iter().map(|block| {
        let title = if block.name.is_some() { "Run test" } else { "Run suite" };
        (block.title.range, run_block(title.to_owned(), &block))
    });
    let tasks = if is_nimble(&source) { ide::task_names(&source) } else { Vec::new() };
    let tasks =
        tasks.iter().map(|(name, at)| (*at, run_task("Run task".to_owned(), name, &source)));
    let lens = |(range, command)| CodeLens {
        range: context.range(&source, range),
        command: Some(command),
        data: None,
    };
    Ok(tests.chain(tasks).map(lens).collect())
}

fn tests(context: &Context, selection: &Selection) -> anyhow::Result<Vec<CodeAction>> {
    let (blocks, text) = (ide::test_blocks(&selection.source), selection.source.text());
    let line = text.line_around(selection.range.start());
    let around = blocks.iter().rev().filter(|block| block.range.intersect(line).is_some());
    let title = |block: &TestBlock| match &block.name {
        Some(name) => format!("Run test \"{name}\""),
        None => format!("Run suite \"{}\"", block.suite),
    };
    let mut offered: Vec<_> = around.map(|block| run_block(title(block), block)).collect();
    if !blocks.is_empty() {
        offered.push(command("Run all tests".to_owned(), commands::RUN_TESTS, []));
    }
    if testing::is_running(context) {
        offered.push(command("Stop the tests".to_owned(), commands::CANCEL_TESTS, []));
    }
    Ok(actions(offered))
}

fn expansions(context: &Context, selection: &Selection) -> anyhow::Result<Vec<CodeAction>> {
    let (source, offset) = (&selection.source, selection.range.start());
    let at = |name: TextRange| {
        let position = context.range(source, name).start;
        json!({ "textDocument": selection.params.text_document, "position": position })
    };
    let mut offered = Vec::new();
    if let Some(name) = ide::macro_at(&context.snapshot, source, offset) {
        let (title, mut once) = (format!("Expand `{}`", &source.as_str()[name]), at(name));
        once["level"] = 1.into();
        offered.push(command(title.clone(), commands::EXPAND_MACRO, [at(name)]));
        offered.push(command(title + " one level", commands::EXPAND_MACRO, [once]));
    }
    if let Some(name) = ide::routine_name_at(source, offset) {
        let title = format!("Show the ARC expansion of `{}`", &source.as_str()[name]);
        offered.push(command(title, commands::EXPAND_ARC, [at(name)]));
    }
    Ok(actions(offered))
}

fn tasks(
    context: &Context,
    Selection { source, .. }: &Selection,
) -> anyhow::Result<Vec<CodeAction>> {
    if !is_nimble(source) {
        return Ok(Vec::new());
    }
    let tasks = ide::tasks(&context.snapshot, Some(source.path())).into_iter();
    Ok(actions(tasks.map(|it| run_task(format!("Run task {}", it.name), &it.name, source))))
}

fn project(context: &Context, selection: &Selection) -> anyhow::Result<Vec<CodeAction>> {
    let snapshot = &context.snapshot;
    let root = snapshot.workspace.root_of(&snapshot.files, selection.source.path());
    let file = json!(root.file.to_string_lossy());
    let offered = [
        ("Clean build", commands::RECOMPILE),
        ("Refresh project errors", commands::CHECK_PROJECT),
        ("Restart nimsuggest", commands::RESTART),
    ];
    Ok(actions(offered.map(|(title, name)| command(title.to_owned(), name, [file.clone()]))))
}

fn run_block(title: String, block: &TestBlock) -> Command {
    let params = json!({
        "entryPoint": block.title.source.path().to_string_lossy(),
        "suiteName": block.suite,
        "testNames": block.name.as_slice(),
    });
    command(title, commands::RUN_TESTS, [params])
}

fn run_task(title: String, name: &str, manifest: &Source) -> Command {
    command(title, commands::RUN_TASK, [json!(name), json!(manifest.path().to_string_lossy())])
}

fn command(title: String, name: &str, arguments: impl Into<Vec<Value>>) -> Command {
    Command::new(title, name.to_owned(), Some(arguments.into()))
}

fn actions(commands: impl IntoIterator<Item = Command>) -> Vec<CodeAction> {
    let action = |command: Command| CodeAction {
        title: command.title.clone(),
        command: Some(command),
        ..CodeAction::default()
    };
    commands.into_iter().map(action).collect()
}

fn is_nimble(source: &Source) -> bool {
    source.path().extension().is_some_and(|extension| extension == "nimble")
}
