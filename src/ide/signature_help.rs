//! The signatures of the call around the cursor, and the parameter being typed.

use std::sync::Arc;

use super::meaning::{Meaning, Names};
use super::{Answer, Snapshot, hover};
use crate::index::{Declaration, DeclarationKind, Resolution};
use crate::syntax::{self, CallSite, Node, NodeKind};
use crate::text::{TextRange, TextSize, same_identifier};
use crate::vfs::Source;

const MAX_SIGNATURES: usize = 50;

#[derive(Debug)]
pub struct SignatureHelp {
    /// Never empty.
    pub signatures: Vec<Signature>,
    pub active: usize,
}

#[derive(Debug)]
pub struct Signature {
    pub label: String,
    pub documentation: String,
    /// Ranges of `label`.
    pub parameters: Vec<TextRange>,
    /// `None` if the call has more arguments than this has parameters.
    pub active_parameter: Option<usize>,
}

pub fn signature_help(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Answer<Option<SignatureHelp>>> {
    let (tree, names) = (source.tree(), Names::new(snapshot, source));
    let site = tree.call_at(offset).filter(|_| tree.comment_at(offset).is_none());
    let Some((site, callee)) = site.and_then(|site| Some((site, site.call.callee()?))) else {
        return Ok(Answer::complete(None));
    };
    let resolution = names.resolver.resolve(&names.file, callee.range().start());
    let resolution = resolution.map_or(Resolution::Unknown, |reference| reference.resolution);
    let candidates =
        || resolution.declarations().iter().cloned().map(Meaning::from).collect::<Vec<_>>();
    let is_known = resolution.proven().is_some_and(|it| !it.is_type_inferred());
    let is_dotted = names.resolver.has_receiver(&names.file, site.callee);
    let meanings = if is_known || !is_dotted && site.call.kind() != NodeKind::Call {
        Answer::complete(candidates())
    } else if let Some(listed) = listed_by_index(&names, &site, is_dotted, &resolution) {
        Answer::complete(listed)
    } else {
        // Asked about a call, the compiler overlooks the argument before the dot.
        let compiler = snapshot.compiler(source, names.urgency);
        let reply = if is_dotted {
            compiler.members(callee.range())
        } else {
            compiler.overloads(site.arguments_start)
        };
        let fitting = reply.map(|reply| {
            let named = reply.symbols.iter().filter(|it| same_identifier(&it.name, callee.text()));
            Some(names.meanings_of(named.cloned()))
                .filter(|it| !it.is_empty())
                .unwrap_or_else(candidates)
        });
        Answer::or_guess(fitting, candidates)?
    };
    Ok(meanings.map(|meanings| {
        let signatures = meanings.iter().filter_map(|meaning| signature(&names, &site, meaning));
        let signatures: Vec<_> = signatures.take(MAX_SIGNATURES).collect();
        let active = signatures.iter().position(|it| it.active_parameter.is_some()).unwrap_or(0);
        (!signatures.is_empty()).then_some(SignatureHelp { signatures, active })
    }))
}

/// Those that fit the arguments so far come first.
fn listed_by_index(
    Names { resolver, file, .. }: &Names,
    site: &CallSite,
    is_dotted: bool,
    resolution: &Resolution,
) -> Option<Vec<Meaning>> {
    let callee = file.occurrence_at(site.call.callee()?.range().start())?;
    let receiver = match site.callee.kind() {
        _ if !is_dotted => None,
        NodeKind::Dot => site.callee.first_child(),
        _ => return None,
    };
    let mut listed = resolver.overloads(file, callee, receiver, resolution.declarations())?;
    let likeliest = resolver.narrow(file, callee, resolution.clone()).declarations;
    listed.sort_by_key(|it| !likeliest.contains(it));
    Some(listed.into_iter().map(Meaning::from).collect())
}

fn signature(names: &Names, site: &CallSite, meaning: &Meaning) -> Option<Signature> {
    let declaration = meaning.declaration.as_ref();
    let (mut label, keyword) = match declaration {
        Some(object) if object.kind() == DeclarationKind::Object => {
            let fields = names.resolver.fields(&names.file, object);
            let fields: Vec<_> = fields
                .iter()
                .map(|it| format!("{}{}", it.location().as_str(), it.detail()))
                .collect();
            (format!("{}({})", object.name(), fields.join(", ")), "proc ")
        }
        _ => {
            let inferred = meaning
                .symbol
                .as_ref()
                .filter(|_| declaration.is_some_and(Declaration::is_type_inferred));
            let keyword = if declaration.is_some_and(|it| it.kind().keyword().is_empty()) {
                "var "
            } else {
                ""
            };
            (hover::signature(meaning, inferred.map(|symbol| symbol.signature.as_str())), keyword)
        }
    };
    let is_routine = declaration.is_none_or(|it| it.kind().is_routine());
    let tree = syntax::parse(&format!("{keyword}{label}"));
    let list = tree.root().descendants().find(|node| node.kind() == NodeKind::Params);
    let definitions = list.or(is_routine.then(|| tree.root()))?.children();
    let mut parameters: Vec<(Node, TextRange)> = Vec::new();
    for definition in definitions.filter(|node| node.kind() == NodeKind::Definition) {
        let bindings = definition.children().filter(|node| node.kind() == NodeKind::Binding);
        parameters.extend(bindings.map(|binding| (binding, binding.range())));
        if let Some((_, last)) = parameters.last_mut() {
            *last = last.cover_offset(definition.range().end());
        }
    }
    let position = site.argument
        + usize::from(is_routine && names.resolver.has_receiver(&names.file, site.callee));
    let is_varargs = |(_, range): &(Node, TextRange)| tree.text()[*range].contains("varargs");
    let active_parameter = match site.argument_name {
        Some(name) => parameters
            .iter()
            .position(|(it, _)| it.first_child().is_some_and(|it| it.is_name(name.text()))),
        None => parameters
            .iter()
            .take(position)
            .position(is_varargs)
            .or((position < parameters.len()).then_some(position)),
    };
    let parameters = parameters.iter().map(|(_, range)| *range - TextSize::of(keyword)).collect();
    let routine = tree.root().first_child().filter(|node| node.kind() == NodeKind::Routine);
    if let Some(pragmas) = routine.and_then(|routine| routine.child(NodeKind::Pragma)) {
        label.truncate(
            label[..usize::from(pragmas.range().start()) - keyword.len()].trim_end().len(),
        );
    }
    Some(Signature { label, documentation: meaning.documentation(), parameters, active_parameter })
}
