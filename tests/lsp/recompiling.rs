//! Compiling a module again, under whatever name, gives what compiling it once would.

use serde_json::json;

use crate::editor::{Editor, Setup};
use crate::support::{Project, Random};

const REF_TYPES: usize = 14;

/// Types whose numbers depend on whether the instances in their fields have been made before.
fn types_with_instances(random: &mut Random) -> String {
    let mut code = String::from("import std/[options, tables]\ntype\n");
    for number in 0..REF_TYPES {
        code += &format!("  T{number}* = ref object\n");
        for field in 0..=random.below(3) {
            let other = random.below(REF_TYPES);
            let (list, option) = (format!("seq[T{other}]"), format!("Option[T{other}]"));
            let kinds = ["int", "string", "Table[string, int]", "Option[char]", &list, &option];
            code += &format!("    f{field}: {}\n", kinds[random.below(kinds.len())]);
        }
    }
    code
}

/// Asks in `asked` for the type of each loop variable, through three versions of `types.nim`, which ends with
/// `rest`. Gives the number of compilers that it took.
fn compilers_for_right_types(rest: &str, others: &[(&str, &str)], asked: &str) -> usize {
    let looped = |number| format!("for it in newSeq[T{number}]():\n  let v{number}x = it\n");
    let loops: String = (0..REF_TYPES).map(looped).collect();
    let project = Project::new("#- main.nimble\nbin = @[\"main\"]");
    let mut random = Random(7);
    let mut version = || types_with_instances(&mut random) + &rest.replace("LOOPS", &loops);
    project.write("types.nim", &version());
    for (file, text) in [("main.nim", "import types\nLOOPS")].iter().chain(others) {
        project.write(file, &text.replace("LOOPS", &loops));
    }
    let unchecked = json!({ "autoCheckFile": false, "autoCheckProject": false });
    let mut editor = Setup::new(&project).settings(unchecked).start();
    ["main.nim", "types.nim"].into_iter().for_each(|file| editor.open(file));
    let mut compilers = Vec::new();
    for _ in 0..3 {
        for number in 0..REF_TYPES {
            let hover = editor.hover(asked, &format!("let $0v{number}x"));
            assert_eq!(hover, format!("let v{number}x: T{number}"), "in {asked}");
        }
        compilers.push(editor.compiler());
        editor.set_text("types.nim", &version());
    }
    compilers.dedup();
    compilers.len()
}

#[test]
fn no_type_is_taken_for_another_in_a_module_an_importer_or_an_include_file() {
    assert_eq!(compilers_for_right_types("LOOPS", &[], "types.nim"), 1);
    assert_eq!(compilers_for_right_types("LOOPS", &[], "main.nim"), 1);
    let included = [("loops.nim", "LOOPS")];
    assert_eq!(compilers_for_right_types("include ./[loops]\n", &included, "loops.nim"), 1);
}

#[test]
fn no_type_is_taken_for_another_in_a_cycle_of_imports() {
    let others = [
        ("second.nim", "import third\nexport third\nLOOPS"),
        ("third.nim", "import types\nexport types\ninclude loops\n"),
        ("loops.nim", "LOOPS"),
    ];
    for asked in ["types.nim", "second.nim", "loops.nim"] {
        assert_eq!(compilers_for_right_types("import ./[\n  second]\nLOOPS", &others, asked), 1);
    }
}

#[test]
fn no_type_is_taken_for_another_beside_a_macros_registry() {
    let of_names = "var all {.compileTime.}: seq[string]\nmacro note*(it) = all.add it.repr\n";
    let of_types = "var all {.compileTime.}: seq[NimNode]\nmacro note*(it: typed) = all.add it\n";
    let compilers = |registry, asked| {
        let rest = "import registry\nnote(T0)\nLOOPS";
        compilers_for_right_types(rest, &[("registry.nim", registry)], asked)
    };
    for asked in ["types.nim", "main.nim"] {
        assert_eq!(compilers(of_names, asked), 1);
        // It may hold the first version of a type, so each edit of one takes a new compiler.
        assert_eq!(compilers(of_types, asked), 3);
    }
}

#[test]
fn no_type_is_taken_for_another_in_a_module_that_must_keep_its_name() {
    let rest = "import std/os\nstatic:\n  for it in walkDir(currentSourcePath()): discard\nLOOPS";
    compilers_for_right_types(rest, &[], "types.nim");
}

#[test]
fn a_cycle_is_entered_where_the_root_enters_it() {
    let project = Project::new(
        r#"
#- main.nimble
bin = @["main"]
#- main.nim
proc pick*(number: float): auto = 'f'
import second
when defined(never): import unused
proc pick*(number: int): auto = "i"
let own = (fromSecond, isMainModule)
#- second.nim
import main
let fromSecond* = pick(1)
#- unused.nim
import main
let left = pick(1)
"#,
    );
    let mut editor = Editor::start(&project, &["main.nim", "second.nim"]);
    assert_eq!(editor.hover("second.nim", "let $0fromSecond"), "let fromSecond*: char");
    assert_eq!(editor.hover("main.nim", "let $0own"), "let own: (char, bool)");
    assert_eq!(editor.hover("unused.nim", "let $0left"), "let left: string");
}

#[test]
fn an_edit_takes_effect_in_a_routine_that_runs_for_a_static_argument_or_an_operator() {
    for code in [
        "let cells = sized(size())",
        "template passed(it): untyped = it.sized\nlet cells = passed:\n  size()",
        "proc `+++`(count: int): int = count * size()\nlet cells = default(array[(const n = +++1; n), int])",
    ] {
        let project = Project::new("#- sizes.nim\nproc size*(): int = 1");
        let sized = "proc sized(count: static int): array[count, int] = discard";
        project.write("main.nim", &format!("import sizes\n{sized}\n{code}\n"));
        let mut editor = Editor::start(&project, &["main.nim", "sizes.nim"]);
        for last in 0..2 {
            let hover = editor.hover("main.nim", "let $0cells");
            assert_eq!(hover, format!("let cells: array[0..{last}, int]"), "{code}");
            editor.replace("sizes.nim", "= 1", "= 1 + 1");
        }
    }
}

#[test]
fn a_routine_that_runs_at_compile_time_is_not_taken_for_its_neighbour() {
    let project = Project::new(
        "\
#- sizes.nim
const first = 0
proc small*(): auto = 1
proc large*(): auto = 2
#- main.nim
import sizes
let cells = default((array[small(), int], array[large(), int]))
",
    );
    let mut editor = Editor::start(&project, &["main.nim", "sizes.nim"]);
    for added in 0..6 {
        let hover = editor.hover("main.nim", "let $0cells");
        assert_eq!(hover, "let cells: (array[0..0, int], array[0..1, int])");
        editor.replace("sizes.nim", "const first", &format!("const more{added} = 0\nconst first"));
    }
}

#[test]
fn a_compiler_with_too_many_numbers_to_skip_is_replaced() {
    let members: String = (0..20_000).map(|number| format!("m{number}, ")).collect();
    let project = Project::new("import large\nlet made = make()\n");
    project
        .write("large.nim", &format!("type Many = enum {members}last\nproc make*(): auto = 1\n"));
    let mut editor = Editor::start(&project, &["main.nim", "large.nim"]);
    let mut compilers = Vec::new();
    for (literal, kind) in [("1", "int"), ("'a'", "char")].repeat(3) {
        editor.replace("large.nim", "auto = ", &format!("auto = {literal} # "));
        assert_eq!(editor.hover("main.nim", "let $0made"), format!("let made: {kind}"));
        compilers.push(editor.compiler());
    }
    compilers.dedup();
    assert_eq!(compilers.len(), 2);
}

#[test]
fn an_import_that_changes_its_direction_is_followed_the_new_way() {
    let project = Project::new(
        "\
#- one.nim
import two
proc first*(): auto = second()
#- two.nim
proc second*(): auto = 1
#- main.nim
import one, two
let both = (first(), second())
",
    );
    let mut editor = Editor::start(&project, &["main.nim", "one.nim", "two.nim"]);
    assert_eq!(editor.hover("main.nim", "let $0both"), "let both: (int, int)");
    editor.set_text("two.nim", "import one\nproc second*(): auto = first()\n");
    for (literal, kind) in [("'a'", "char"), ("true", "bool")] {
        editor.set_text("one.nim", &format!("proc first*(): auto = {literal}\n"));
        assert_eq!(editor.hover("main.nim", "let $0both"), format!("let both: ({kind}, {kind})"));
    }
}

#[test]
fn a_module_is_the_main_one_only_if_it_is_the_root() {
    let code = "import roles\nlet role = ownRole()\n";
    let project = Project::new("#- main.nimble\nbin = @[\"main\"]");
    project.write("roles.nim", "template ownRole*(): untyped = (when isMainModule: 'm' else: 0)\n");
    project.write("library.nim", code);
    project.write("main.nim", &format!("import library\n{code}"));
    let mut editor = Editor::start(&project, &["main.nim", "library.nim"]);
    assert_eq!(editor.hover("library.nim", "let $0role"), "let role: int");
    assert_eq!(editor.hover("main.nim", "let $0role"), "let role: char");
}

#[test]
fn an_include_file_finds_what_is_beside_it() {
    let project = Project::new(
        r#"
#- main.nimble
bin = @["main"]
#- main.nim
include parts/outer, parts/[listed]
include parts/reading
#- parts/outer.nim
include inner
#- parts/inner.nim
import helper, std/[math]
include innermost
let imported = (help(), deepest, sqrt(1.0))
#- parts/innermost.nim
let deepest = true
#- parts/helper.nim
proc help*(): auto = 'h'
#- parts/listed.nim
let listed = (help(), 1)
#- parts/reading.nim
let read = default(array[staticRead("data.txt")[0..2].len, int])
#- parts/data.txt
abc
"#,
    );
    let mut editor = Editor::start(&project, &["main.nim"]);
    for (file, name, wanted) in [
        ("inner", "imported", "(char, bool, float64)"),
        ("listed", "listed", "(char, int)"),
        ("reading", "read", "array[0..2, int]"),
        ("inner", "imported", "(char, bool, float64)"),
    ] {
        let hover = editor.hover(&format!("parts/{file}.nim"), &format!("let $0{name}"));
        assert_eq!(hover, format!("let {name}: {wanted}"));
    }
}

#[test]
fn a_tuples_field_is_found_through_an_instance_from_an_earlier_question() {
    let project = Project::new("import std/options\n# here\n");
    let mut editor = Editor::start(&project, &["main.nim"]);
    editor.replace("main.nim", "# here", "let one = some((count: 1))\necho one.get.count");
    for _ in 0..2 {
        assert_eq!(editor.definition("main.nim", "get.$0count"), "main.nim:2 count");
        editor.replace("main.nim", "echo", "discard\necho");
    }
    editor.replace("main.nim", "let one", "let before = 0\nlet one");
    assert_eq!(editor.definition("main.nim", "get.$0count"), "main.nim:3 count");
}

#[test]
fn reordered_code_knows_what_follows() {
    let code = "\
{.experimental: \"codeReordering\".}
proc early*() =
  let made = late()
proc late(): char = 'a'
";
    let project = Project::new("#- main.nimble\nbin = @[\"main\"]");
    project.write("library.nim", code);
    project.write("main.nim", &format!("{code}import library\n"));
    let mut editor = Editor::start(&project, &["main.nim", "library.nim"]);
    for file in ["main.nim", "library.nim"] {
        assert_eq!(editor.hover(file, "let $0made"), "let made: char");
    }
}

#[test]
fn a_type_in_a_macros_registry_stays_the_modules_own() {
    let project = Project::new(
        r#"
#- registry.nim
import std/macros
var kinds {.compileTime.}: seq[NimNode]
macro register*(kind: typed) = kinds.add kind
macro first*(): untyped = newCall("default", kinds[0])
macro last*(): untyped = newCall("default", kinds[1])
#- cats.nim
type Cat* = object
const lives = 9
#- kinds.nim
import registry, cats
type Dog = object
register(Cat)
register(Dog)
proc purr*(cat: Cat): auto = 1
proc bark(dog: Dog): auto = purr(Cat())
let own = bark(last())
#- main.nim
import registry, kinds
let imported = purr(first())
"#,
    );
    let mut editor = Editor::start(&project, &["main.nim", "kinds.nim", "cats.nim"]);
    for (literal, kind) in [("'a'", "char"), ("true", "bool")] {
        editor.replace("kinds.nim", "Cat): auto = ", &format!("Cat): auto = {literal} # "));
        editor.replace("cats.nim", "= 9", "= 9 + 9");
        assert_eq!(editor.hover("kinds.nim", "let $0own"), format!("let own: {kind}"));
        assert_eq!(editor.hover("main.nim", "let $0imported"), format!("let imported: {kind}"));
    }
}

#[test]
fn compile_time_code_finds_the_files_beside_and_above_its_module() {
    let project = Project::new(
        r#"
#- main.nim
import std/os, listing
let read = default(array[staticRead("../above.txt").len, int])
#- listing.nim
import std/[os, strutils]
const count = block:
  var count = 0
  for kind, path in walkDir(currentSourcePath().parentDir):
    if kind == pcFile and path.endsWith(".nim"): inc count
  count
let listed = default(array[count, int])
"#,
    );
    project.write("../above.txt", "abc");
    let mut editor = Editor::start(&project, &["main.nim", "listing.nim"]);
    assert_eq!(editor.hover("main.nim", "let $0read"), "let read: array[0..2, int]");
    assert_eq!(editor.hover("listing.nim", "let $0listed"), "let listed: array[0..1, int]");
}

const CYCLE: &str = r#"
#- main.nimble
bin = @["main"]
#- first.nim
type Node* = object
  id*: int
proc width*(node: Node): int =
  3
import second
let made* = make()
#- second.nim
import first, generic
include making
const count = total(Node())
proc inner() =
  let cells = default(array[count, int])
#- making.nim
proc make*(): Node =
  Node()
#- generic.nim
proc total*[T](it: T): int =
  mixin width
  width(it)
"#;

#[test]
fn the_way_into_a_cycle_follows_the_root_but_not_a_false_when() {
    let project = Project::new(CYCLE);
    project.write("main.nim", "import second\nimport first\nlet outer = made\n");
    let mut editor = Editor::start(&project, &["main.nim", "first.nim"]);
    assert_ne!(editor.hover("first.nim", "let $0made"), "let made*: Node");
    editor.replace("main.nim", "import second", "when defined(never): import second");
    assert_eq!(editor.hover("first.nim", "let $0made"), "let made*: Node");
}

#[test]
fn questions_in_a_cycle_leave_it_whole_for_its_importer() {
    let project = Project::new(CYCLE);
    project.write("main.nim", "import first\nlet outer = made\n");
    let mut editor = Editor::start(&project, &["main.nim"]);
    assert_eq!(editor.hover("first.nim", "let $0made"), "let made*: Node");
    let compiler = editor.compiler();
    assert_eq!(editor.hover("second.nim", "let $0cells"), "let cells: array[0..2, int]");
    assert_eq!(editor.hover("main.nim", "let $0outer"), "let outer: Node");
    assert_eq!(editor.compiler(), compiler);
}

#[test]
fn a_partner_in_a_cycle_is_reordered_and_one_for_the_main_module_alone_is_none() {
    let project = Project::new(
        r#"
#- main.nimble
bin = @["main"]
#- main.nim
import base, first
#- base.nim
type Box* = object
  content*: int
proc box*(): auto = Box()
when isMainModule: import first
#- first.nim
import base
type Node* = object
import second
let made = early
echo box().content
#- second.nim
{.experimental: "codeReordering".}
import first
let early* = make()
proc make*(): Node = Node()
"#,
    );
    let mut editor = Editor::start(&project, &["main.nim", "first.nim"]);
    assert_eq!(editor.hover("first.nim", "let $0made"), "let made: Node");
    let list = editor.ask("completion", "first.nim", "box().$0content");
    assert_eq!(list["items"][0]["label"], "content");
}

#[test]
fn a_registry_gets_the_real_types_back_after_a_question_in_their_module() {
    let project = Project::new(
        r#"
#- registry.nim
import std/[macros, tables]
var known {.compileTime.}: Table[string, NimNode]
macro register*(kind: typedesc) = known[kind.repr] = kind
macro lookUp*(name: static string): untyped = known[name]
#- kinds.nim
import registry
echo $(1, 2)
type
  Cat* = ref object
  Dog* = ref object
register(Cat)
proc lives*(cat: Cat): int = 9
let own = lives(Cat())
#- main.nim
import registry, kinds
let imported = lives(lookUp("Cat")())
"#,
    );
    let mut editor = Editor::start(&project, &["main.nim", "kinds.nim"]);
    assert_eq!(editor.hover("kinds.nim", "let $0own"), "let own: int");
    assert_eq!(editor.hover("main.nim", "let $0imported"), "let imported: int");
}
