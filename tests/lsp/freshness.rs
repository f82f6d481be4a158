//! A server that has lived through edits answers as one that has just started.

use serde_json::json;

use crate::editor::Editor;
use crate::support::{Project, Random, descendants, kill};

/// Each module's `kind` has the type of its own literal, or of a module below it.
const MODULES: [(&str, &[&str]); 6] = [
    ("a", &[]),
    ("b", &["a"]),
    ("c", &["a"]),
    ("d", &["b", "c"]),
    ("e", &["d", "a"]),
    ("main", &["b", "c", "e"]),
];
const LITERALS: [(&str, &str); 4] =
    [("1", "int"), ("'a'", "char"), ("true", "bool"), ("\"a\"", "string")];

#[derive(Clone, Copy)]
enum Value {
    Literal(usize),
    /// An index into the module's imports.
    Imported(usize),
}

fn text(module: usize, value: Value, padding: usize) -> String {
    let (name, imports) = MODULES[module];
    let header: String = imports.iter().map(|import| format!("import {import}\n")).collect();
    let token = match imports {
        [] => "type Token* = object\nproc pass_a*(): Token = Token()\n".to_owned(),
        // Both ways down must lead to the same `Token`.
        [first, .., last] => {
            format!("proc pass_{name}*(): auto = [pass_{first}(), pass_{last}()][0]\n")
        }
        [only] => format!("proc pass_{name}*(): auto = pass_{only}()\n"),
    };
    let value = match value {
        Value::Literal(index) => LITERALS[index].0.to_owned(),
        Value::Imported(index) => format!("kind_{}()", imports[index]),
    };
    let padding = "\n".repeat(padding);
    format!(
        "{header}{padding}let early = 0\n{token}proc kind_{name}*(): auto = {value}\nlet seen = (kind_{name}(), pass_{name}())\n"
    )
}

fn type_of(module: usize, values: &[Value]) -> &'static str {
    match values[module] {
        Value::Literal(index) => LITERALS[index].1,
        Value::Imported(index) => {
            type_of(MODULES.iter().position(|it| it.0 == MODULES[module].1[index]).unwrap(), values)
        }
    }
}

/// Everything that the server says about a module.
fn answers(editor: &mut Editor, file: &str) -> serde_json::Value {
    let names = ["let $0seen", "= ($0kind_", "(), $0pass_"];
    let asked = ["hover", "definition", "typeDefinition", "references"]
        .map(|method| names.map(|name| editor.ask(method, file, name)));
    let outline = editor.request("textDocument/documentSymbol", editor.document(file));
    let signatures = editor.ask("signatureHelp", file, "($0), pass_");
    json!([asked, outline, signatures, editor.diagnostics(file)])
}

#[test]
fn random_edits_saves_closes_changes_on_disk_and_kills_leave_no_stale_answer() {
    let mut random = Random(0x2545_f491_4f6c_dd1d);
    let mut random = |end| random.below(end);
    let file = |module: usize| format!("{}.nim", MODULES[module].0);
    let project = Project::new("#- main.nimble\nbin = @[\"main\"]");
    let mut saved = [Value::Literal(0); 6];
    (0..6).for_each(|module| project.write(&file(module), &text(module, saved[module], 0)));
    let (mut current, mut is_open) = (saved, [false; 6]);
    let mut editor = Editor::start(&project, &[]);
    for step in 0..400 {
        let module = random(6);
        let value = match MODULES[module].1.len() {
            imports @ 1.. if random(4) > 0 => Value::Imported(random(imports)),
            _ => Value::Literal(random(4)),
        };
        let (name, text) = (file(module), text(module, value, random(3)));
        if random(80) == 0 {
            descendants(editor.pid()).into_iter().for_each(|child| kill(child.0));
        }
        match (random(8), is_open[module]) {
            (0 | 1, true) => {
                editor.set_text(&name, &text);
                current[module] = value;
            }
            (0, false) => {
                project.write(&name, &text);
                (saved[module], current[module]) = (value, value);
            }
            (1 | 2, false) => {
                editor.open(&name);
                is_open[module] = true;
            }
            (2, true) if random(2) == 0 => {
                editor.save(&name);
                saved[module] = current[module];
            }
            (2, true) => {
                editor.close(&name);
                (is_open[module], current[module]) = (false, saved[module]);
            }
            // Leaves the module compiled only as far as its first line.
            (3, _) => assert_eq!(editor.hover(&name, "let $0early"), "let early: int"),
            _ => {
                let expected = format!("let seen: ({}, Token)", type_of(module, &current));
                assert_eq!(editor.hover(&name, "let $0seen"), expected, "step {step}, {name}");
            }
        }
    }
    let mut fresh = Editor::start(&project, &[]);
    for name in (0..6).filter(|&module| is_open[module]).map(file) {
        fresh.open_with(&name, &editor.text(&name));
    }
    for name in (0..6).map(file) {
        assert_eq!(answers(&mut editor, &name), answers(&mut fresh, &name), "{name}");
    }
}

#[test]
fn modules_that_import_each_other_stay_current() {
    let project = Project::new(
        r#"
#- egg.nim
type Egg* = object
import hen
proc size*(): auto = weight(Egg())
let own = size()
#- hen.nim
import egg
proc weight*(egg: Egg): auto = 1
let laid = weight(Egg())
#- main.nim
import egg, hen
let both = (size(), weight(Egg()))
"#,
    );
    let mut editor = Editor::start(&project, &["main.nim", "egg.nim", "hen.nim"]);
    for (literal, name) in LITERALS {
        editor.replace("hen.nim", "auto = ", &format!("auto = {literal} # "));
        assert_eq!(editor.hover("main.nim", "let $0both"), format!("let both: ({name}, {name})"));
        assert_eq!(editor.hover("hen.nim", "let $0laid"), format!("let laid: {name}"));
        assert_eq!(editor.hover("egg.nim", "let $0own"), format!("let own: {name}"));
    }
}

#[test]
fn pure_enums_of_a_recompiled_module_are_not_ambiguous() {
    let project = Project::new(
        r#"
#- modes.nim
type Mode* {.pure.} = enum Fast, Slow
let own = 1
#- main.nim
import modes
let chosen = {Fast}
"#,
    );
    let mut editor = Editor::start(&project, &["main.nim", "modes.nim"]);
    assert_eq!(editor.hover("modes.nim", "let $0own"), "let own: int");
    assert_eq!(editor.hover("main.nim", "let $0chosen"), "let chosen: set[Mode]");
}

#[test]
fn a_closed_file_is_compiled_again_for_a_name_in_a_type_section() {
    let project = Project::new(
        r#"
#- nim.cfg
--errorMax:1
#- main.nim
import std/macros
echo undeclared
type
  A = object
    size: int
  B = object
    size: char
macro pick(): untyped = ident"A"
var picked: pick()
type Size = typeof(picked.size)
"#,
    );
    let mut editor = Editor::start(&project, &[]);
    assert_eq!(editor.definition("main.nim", "picked.$0size"), "main.nim:5 size");
    project.write("main.nim", &project.read("main.nim").replace("ident\"A", "ident\"B"));
    assert_eq!(editor.definition("main.nim", "picked.$0size"), "main.nim:7 size");
    assert_eq!(editor.messages(), [""; 0]);
}

#[test]
fn what_runs_at_compile_time_only_below_the_cursor_costs_no_restart() {
    let code = "\
proc size(): int =
  1 + 1
proc early() =
  let cells = [size()]
  echo cells
const count = size()
let late = default(array[count, int])
echo late
";
    let project = Project::new(code);
    let mut editor = Editor::start(&project, &["main.nim"]);
    assert_eq!(editor.hover("main.nim", "echo $0late"), "let late: array[0..1, int]");
    let compiler = editor.compiler();
    editor.replace("main.nim", "1 + 1", "1 + 2");
    assert_eq!(editor.hover("main.nim", "echo $0cells"), "let cells: array[0..0, int]");
    assert_eq!(editor.compiler(), compiler);
    assert_eq!(editor.hover("main.nim", "echo $0late"), "let late: array[0..2, int]");
}

#[test]
fn an_edit_of_what_runs_at_compile_time_takes_effect() {
    let project = Project::new(
        r#"
#- sizes.nim
const base = 1
proc size*(): int =
  base + 1
proc spelling(): string =
  "int"
import std/macros
macro kind*(): untyped = ident(spelling())
#- late.nim
proc plain*(): int =
  7
#- main.nim
import sizes, late
proc more(): int =
  size() + 1
const count = more()
let cells = default(array[count, kind()])
echo plain()
"#,
    );
    let mut editor = Editor::start(&project, &["main.nim", "sizes.nim", "late.nim"]);
    let assert_cells = |editor: &mut Editor, shape: &str| {
        assert_eq!(editor.hover("main.nim", "let $0cells"), format!("let cells: array[{shape}]"));
    };
    assert_cells(&mut editor, "0..2, int");
    let compiler = editor.compiler();
    editor.replace("late.nim", "7", "8");
    assert_cells(&mut editor, "0..2, int");
    assert_eq!(editor.compiler(), compiler);
    for (file, old, new, shape) in [
        ("main.nim", "size() + 1", "size() + 2", "0..3, int"),
        ("sizes.nim", "base + 1", "base + 2", "0..4, int"),
        ("sizes.nim", "base = 1", "base = 2", "0..5, int"),
        ("sizes.nim", "\"int", "\"char", "0..5, char"),
    ] {
        editor.replace(file, old, new);
        assert_cells(&mut editor, shape);
    }
}

#[test]
fn an_edited_type_is_new_also_where_a_librarys_generic_yields_it() {
    let project = Project::new(
        r#"
#- nodes.nim
import std/tables
type Node* = ref object
  text*: string
var all*: seq[Node]
var named*: Table[string, Node]
#- main.nim
import std/tables, nodes
for node in all:
  let text = node.text
  echo named["a"].text, text
"#,
    );
    let mut editor = Editor::start(&project, &["main.nim", "nodes.nim"]);
    assert_eq!(editor.hover("main.nim", "let $0text"), "let text: string");
    let compiler = editor.compiler();
    editor.replace("nodes.nim", "string\nvar", "string # No change.\nvar");
    assert_eq!(editor.hover("main.nim", "let $0text"), "let text: string");
    assert_eq!(editor.compiler(), compiler);
    editor.replace("nodes.nim", "text*: string", "text*, extra*: char");
    assert_eq!(editor.hover("main.nim", "let $0text"), "let text: char");
    assert!(editor.completions("main.nim", "[\"a\"].$0").contains(&"extra".to_owned()));
}

#[test]
fn code_above_a_type_section_does_not_swap_its_types() {
    let code = "\
proc hidden() =
  var pair: (int, char)
let early = [1][0]
type
  Cat = object
  Dog = object
for cat in newSeq[Cat]():
  let purrs = cat
for dog in newSeq[Dog]():
  let barks = dog
";
    let project = Project::new(code);
    let mut editor = Editor::start(&project, &["main.nim"]);
    assert_eq!(editor.hover("main.nim", "let $0barks"), "let barks: Dog");
    let compiler = editor.compiler();
    editor.replace("main.nim", "type\n", "proc rest() = discard\ntype\n");
    assert_eq!(editor.hover("main.nim", "let $0early"), "let early: int");
    assert_eq!(editor.compiler(), compiler);
    assert_eq!(editor.hover("main.nim", "let $0purrs"), "let purrs: Cat");
}

#[test]
fn names_in_a_macro_that_refuses_a_second_call_still_get_answers() {
    let project = Project::new(
        r#"
#- routing.nim
import std/[macrocache, macros]
const known = CacheTable"routes"
proc note(body: NimNode) = known["main"] = body
macro routes*(body: untyped): untyped =
  note(body)
  body
#- main.nim
import routing
routes:
  let parts = @['a']
  echo parts
"#,
    );
    let mut editor = Editor::start(&project, &["main.nim"]);
    assert_eq!(editor.hover("main.nim", "echo $0parts"), "let parts: seq[char]");
    editor.replace("main.nim", "'a'", "1");
    assert_eq!(editor.hover("main.nim", "echo $0parts"), "let parts: seq[int]");
}

#[test]
fn a_module_that_cannot_be_compiled_twice_still_gets_answers() {
    let project = Project::new(
        r#"
#- tags.nim
var registered {.compileTime.}: seq[string]
template register*(tag: string) =
  when tag in registered:
    {.fatal: tag & " is registered twice in " & where.}
  static: registered.add tag
#- main.nim
import tags
proc pick(n: int): int = n
proc pick(c: char): char = c
proc any[T](): T = discard
register("car")
let letter = pick(any[char]())
echo letter, pick(any[int]())
"#,
    );
    let mut editor = Editor::start(&project, &["main.nim"]);
    for _ in 0..2 {
        assert_eq!(editor.hover("main.nim", "echo $0letter"), "let letter: char");
        assert_eq!(editor.definition("main.nim", "letter, $0pick"), "main.nim:2 pick");
        let uses = editor.places("references", "main.nim", "proc $0pick(c");
        assert_eq!(uses, ["main.nim:3 pick", "main.nim:6 pick"]);
        editor.replace("main.nim", "= n", "= n + 1");
    }
}
