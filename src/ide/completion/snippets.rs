//! The statements that are offered with places to fill in.

/// Each with its label, its description, and its body in LSP's snippet syntax.
pub const SNIPPETS: &[(&str, &str, &str)] = &[
    ("proc", "proc name(…) =", "proc ${1:name}($2)$3 =\n  ${0:discard}"),
    ("func", "func name(…): T =", "func ${1:name}($2): ${3:int} =\n  ${0:discard}"),
    ("method", "method name(self: T) =", "method ${1:name}(self: ${2:Type})$3 =\n  ${0:discard}"),
    ("iterator", "iterator name(…): T =", "iterator ${1:name}($2): ${3:int} =\n  yield $0"),
    ("template", "template name(…) =", "template ${1:name}(${2:body: untyped}) =\n  ${0:discard}"),
    (
        "macro",
        "macro name(…): untyped =",
        "macro ${1:name}(${2:body: untyped}): untyped =\n  ${0:discard}",
    ),
    ("object", "type Name = object", "type ${1:Name} = object\n  ${2:field}: ${0:int}"),
    ("enum", "type Name = enum", "type ${1:Name} = enum\n  $0"),
    ("if", "if …:", "if ${1:condition}:\n  ${0:discard}"),
    ("case", "case … of …:", "case ${1:value}\nof $2:\n  ${3:discard}\nelse:\n  ${0:discard}"),
    ("for", "for … in …:", "for ${1:item} in ${2:items}:\n  ${0:discard}"),
    ("while", "while …:", "while ${1:condition}:\n  ${0:discard}"),
    (
        "try",
        "try: … except …:",
        "try:\n  ${1:discard}\nexcept ${2:CatchableError} as e:\n  ${0:raise}",
    ),
    ("isMainModule", "when isMainModule:", "when isMainModule:\n  ${0:discard}"),
];
