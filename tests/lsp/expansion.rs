//! Macro and ARC expansion.

use serde_json::{Value, json};

use crate::editor::{Editor, Setup};
use crate::support::{Project, is_nim_1};

const MACROS: &str = r#"
import std/macros
template shout(text: string) = stderr.write(text)
macro greet(name: string): untyped = newCall(ident"shout", name)
macro traced(routine: untyped): untyped =
  result = routine
  result.body.insert(0, newCall(ident"echo", newLit"entered"))
macro twice(body: untyped): untyped = newStmtList(body, body.copy)
proc main() {.traced.} =
  greet("Ada")
  "Bo".greet()
  twice:
    echo abs(-7)
main()
"#;

/// The replaced text and its replacement.
fn expand(editor: &mut Editor, cursor: &str, level: i32) -> Option<(String, String)> {
    let mut params = editor.at("main.nim", cursor);
    params["level"] = level.into();
    let found = editor.request("extension/macroExpand", params);
    let content = found["content"].as_str()?.to_owned();
    Some((editor.slice(&editor.text("main.nim"), &found["range"]).to_owned(), content))
}

#[test]
fn macros_expand_in_every_call_syntax_and_as_the_buffer_has_them() {
    let project = Project::new(MACROS);
    let mut editor = Editor::start(&project, &["main.nim"]);
    editor.replace("main.nim", "Ada", "Eve");
    let (range, content) = expand(&mut editor, "gre$0et(\"Eve", -1).unwrap();
    assert_eq!((&*range, &*content), ("  greet(\"Eve\")", "  write(stderr, \"Eve\")"));
    assert_eq!(expand(&mut editor, ".gre$0et()", -1).unwrap().1, "  write(stderr, \"Bo\")");
    let (range, content) = expand(&mut editor, "echo a$0bs", -1).unwrap();
    assert_eq!((&*range, content.matches("echo").count()), ("  twice:\n    echo abs(-7)", 2));
    let content = expand(&mut editor, "{.tra$0ced", -1).unwrap().1;
    assert!(content.starts_with("proc main()") && content.contains("\"entered\""), "{content}");
    assert_eq!(expand(&mut editor, "\nma$0in()", -1), None);
    if !is_nim_1() {
        assert_eq!(expand(&mut editor, "gre$0et(\"Eve", 1).unwrap().1, "  shout(\"Eve\")");
    }
}

#[cfg(unix)]
#[test]
fn the_compiler_expands_when_nimsuggest_cannot() {
    let project = Project::new(MACROS);
    let mut editor = Setup::new(&project).path(project.program("nimsuggest", "exit 1")).start();
    assert_eq!(expand(&mut editor, "gre$0et(\"Ada", -1).unwrap().1, "  write(stderr, \"Ada\")");
}

#[test]
fn a_minimal_editor_is_shown_expansions_and_hover_adds_them_on_request() {
    let project = Project::new(
        r#"
import std/macros
macro greet(name: string): untyped = newCall(ident"echo", name)
proc copied(text: string): seq[string] =
  let kept = text & "!"
  @[kept, kept]
greet(copied("a")[0])
"#,
    );
    let setup = Setup::new(&project).capability("window.showDocument.support", true.into());
    let mut editor = setup.start();
    editor.open("main.nim");
    let hover = |editor: &mut Editor, cursor| {
        editor.ask("hover", "main.nim", cursor)["contents"]["value"].to_string()
    };
    assert!(!hover(&mut editor, "\ngr$0eet").contains("xpansion"));

    let expansion = editor.act("main.nim", "\ngr$0eet", "Expand `greet`");
    assert!(expansion.as_str().unwrap().starts_with("echo"), "{expansion}");
    assert_eq!(editor.shown().trim_end(), expansion);
    let arc = editor.act("main.nim", "proc cop$0ied", "Show the ARC expansion of `copied`");
    assert!(["`=dup`", "`=copy`"].iter().any(|it| arc.as_str().unwrap().contains(it)), "{arc}");
    assert_eq!(
        editor
            .actions("main.nim", "let $0kept", Value::Null)
            .iter()
            .filter(|it| it["kind"] == "source")
            .count(),
        3
    );

    editor.configure(json!({ "nimExpandMacro": true, "nimExpandArc": true }));
    assert!(hover(&mut editor, "\ngr$0eet").contains("# Expansion\\necho"));
    let of_routine = hover(&mut editor, "(cop$0ied");
    assert!(of_routine.contains("# ARC expansion") && !of_routine.contains("# Expansion"));
    assert_eq!(project.root.read_dir().unwrap().count(), 1);
}

#[test]
fn a_template_expands_far_from_the_root_and_in_an_include_file() {
    let project = Project::new(
        r#"
#- main.nimble
bin = @["main"]
#- main.nim
import near
#- near.nim
import middle
#- middle.nim
import far
#- far.nim
template shout(text: string) = stderr.write(text)
shout("module")
include part
#- part.nim
shout("part")
shout("again")
"#,
    );
    let mut editor = Editor::start(&project, &["main.nim"]);
    // The nimsuggest of 1.6 cannot expand.
    let asked = [("part.nim", "part"), ("far.nim", "module"), ("part.nim", "again")];
    for (file, text) in asked.into_iter().filter(|_| !is_nim_1()) {
        let params = editor.at(file, &format!("$0shout(\"{text}"));
        let found = editor.request("extension/macroExpand", params);
        assert_eq!(found["content"], format!("write(stderr, \"{text}\")"));
    }
}
