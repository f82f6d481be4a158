//! `textDocument/semanticTokens`: full, delta and range.

use std::collections::VecDeque;
use std::sync::Arc;

use lsp_types::{SemanticTokensDeltaParams, SemanticTokensParams, SemanticTokensRangeParams};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};

use super::context::Context;
use crate::ide::{self, SemanticToken, TokenClass};
use crate::index::{DeclarationKind, IndexedFile};
use crate::text::{LineCol, TextRange};
use crate::vfs::{Revision, Source};

const TYPES: [&str; 15] = [
    "namespace",
    "type",
    "struct",
    "enum",
    "interface",
    "typeParameter",
    "parameter",
    "variable",
    "property",
    "enumMember",
    "function",
    "method",
    "macro",
    "decorator",
    "label",
];
const MODIFIERS: [&str; 5] = ["declaration", "readonly", "static", "deprecated", "defaultLibrary"];

/// The latest results, for deltas. An id is a hash of its data, so sessions can share them.
static SENT: Mutex<VecDeque<(String, Arc<[u32]>)>> = Mutex::new(VecDeque::new());
const REMEMBERED: usize = 16;
const NUMBERS_PER_TOKEN: usize = 5;

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Reply {
    Range { data: Vec<u32> },
    Full { result_id: String, data: Arc<[u32]> },
    Delta { result_id: String, edits: Vec<Edit> },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Edit {
    start: usize,
    delete_count: usize,
    data: Vec<u32>,
}

pub fn capability() -> Value {
    json!({ "legend": { "tokenTypes": TYPES, "tokenModifiers": MODIFIERS }, "full": { "delta": true }, "range": true })
}

pub fn full(context: &Context, params: SemanticTokensParams) -> anyhow::Result<Reply> {
    let (result_id, data) = whole_file(context, &context.source(&params.text_document)?);
    Ok(Reply::Full { result_id, data })
}

pub fn delta(context: &Context, params: SemanticTokensDeltaParams) -> anyhow::Result<Reply> {
    let earlier = SENT.lock().iter().find(|(id, _)| *id == params.previous_result_id).cloned();
    let (result_id, data) = whole_file(context, &context.source(&params.text_document)?);
    Ok(match earlier {
        Some((_, earlier)) => {
            Reply::Delta { result_id, edits: difference(&earlier, &data).into_iter().collect() }
        }
        None => Reply::Full { result_id, data },
    })
}

pub fn range(context: &Context, params: SemanticTokensRangeParams) -> anyhow::Result<Reply> {
    let source = context.source(&params.text_document)?;
    Ok(Reply::Range { data: encoded(context, &source, context.text_range(&source, params.range)) })
}

fn whole_file(context: &Context, source: &Arc<Source>) -> (String, Arc<[u32]>) {
    let data: Arc<[u32]> = encoded(context, source, TextRange::up_to(source.text().end())).into();
    let result = (Revision::of(&data).to_string(), data);
    let mut sent = SENT.lock();
    sent.retain(|(id, _)| *id != result.0);
    sent.push_front(result.clone());
    sent.truncate(REMEMBERED);
    result
}

fn encoded(context: &Context, source: &Arc<Source>, range: TextRange) -> Vec<u32> {
    let resolver = context.snapshot.resolver(source);
    let tokens = ide::semantic_tokens(&resolver, &IndexedFile::new(source), range);
    let mut previous = LineCol { line: 0, col: 0 };
    let mut data = Vec::with_capacity(tokens.len() * NUMBERS_PER_TOKEN);
    for token in &tokens {
        let [start, end] = [token.range.start(), token.range.end()]
            .map(|offset| source.text().line_col(offset, context.client.encoding));
        let column = if start.line == previous.line { start.col - previous.col } else { start.col };
        data.extend([
            start.line - previous.line,
            column,
            end.col - start.col,
            type_number(token.class),
            modifier_bits(token),
        ]);
        previous = start;
    }
    data
}

/// One edit that replaces the tokens between what both have at the start and at the end.
fn difference(old: &[u32], new: &[u32]) -> Option<Edit> {
    let whole_tokens = |equal: usize| equal - equal % NUMBERS_PER_TOKEN;
    let start = whole_tokens(old.iter().zip(new).take_while(|(old, new)| old == new).count());
    let (old, new) = (&old[start..], &new[start..]);
    let kept = whole_tokens(
        old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count(),
    );
    (old != new).then(|| Edit {
        start,
        delete_count: old.len() - kept,
        data: new[..new.len() - kept].to_vec(),
    })
}

fn type_number(class: TokenClass) -> u32 {
    use DeclarationKind::*;
    let name = match class {
        TokenClass::Pragma => "decorator",
        TokenClass::Symbol(kind) => match kind {
            Module => "namespace",
            Type => "type",
            Object => "struct",
            Enum => "enum",
            Concept => "interface",
            GenericParameter => "typeParameter",
            Parameter => "parameter",
            Const | Let | Var | LoopVariable | Result => "variable",
            Field => "property",
            EnumMember => "enumMember",
            Proc | Func | Iterator | Converter => "function",
            Method => "method",
            Template | Macro => "macro",
            Label | Suite | Test => "label",
        },
    };
    TYPES.iter().take_while(|known| **known != name).count() as u32
}

/// Themes colour `readonly` as a constant, so a `let` does not get it.
fn modifier_bits(token: &SemanticToken) -> u32 {
    let is_constant = token.class == TokenClass::Symbol(DeclarationKind::Const);
    let flags = [
        token.is_declaration,
        is_constant,
        is_constant,
        token.is_deprecated,
        token.is_standard_library,
    ];
    flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u32::from(flag))
}
