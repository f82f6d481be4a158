//! Odd paths through each door. The editor's door also has its own test, with unsaved text.

use serde_json::json;

use crate::agent::Agent;
use crate::editor::Editor;
use crate::support::{Project, descendants};
use crate::{MAIN, assert_has, assert_told_once, finish};

const ODD: &str = "f# 50%20 'n;o:t,e$ <&> 日本";

#[test]
fn an_odd_name_is_data_to_agents_scripts_and_ci() {
    let files = format!("#- {ODD}/main.nim\nlet value = ['a'][0]\necho value, missing");
    let (project, file) = (Project::named(ODD, &files), format!("{ODD}/main.nim"));
    let run = |arguments: &[&str]| finish(project.command().args(arguments));
    let (code, said) = run(&["hover", &format!("{file}:1:5")]);
    assert_eq!((code, said.lines().next()), (0, Some("let value: char")));
    let (code, said) = run(&["check", "--format", "github"]);
    assert_eq!(code, 1, "{said}");
    assert_has(said, "::error file=f# 50%2520 'n;o%3At%2Ce$ <&> 日本/main.nim,line=2,col=13,");
    assert_has(run(&["check", "--format", "junit"]).1, ";o:t,e$ &lt;&amp;&gt; 日本/main.nim");

    let mut agent = Agent::in_project(project);
    let errors = agent.ask("nimCheckFile", json!({ "path": file }));
    assert_has(agent.pretty(&errors), &format!("\"./{file}\""));
    assert_has(errors, "undeclared identifier: 'missing'");
    assert_has(agent.ask("nimDefinition", json!({ "path": file, "name": "value" })), "value: char");
}

/// `nim check` gets its paths as arguments, so only a line break is too much for it.
#[test]
fn a_name_that_the_compiler_cannot_take_is_refused_by_name() {
    for (folder, can_check) in [("say \"hi", true), ("two\nquit\nlines", false)] {
        let project = Project::named(folder, "let value = ['a'][0]\ndiscard missing\n");
        let name = format!("{:?}", project.path(MAIN));
        let mut editor = Editor::start(&project, &[MAIN]);
        assert_eq!(editor.hover(MAIN, "let $0value"), "let value = ['a'][0]");
        assert_eq!(editor.errors(MAIN).len(), usize::from(can_check));
        assert_told_once(&editor, &format!("nimsuggest cannot take the path {name}"));
        assert_eq!(descendants(editor.pid()), []);
        drop(editor);

        let (code, said) = finish(project.command().args(["hover", "main.nim:1:5"]));
        assert_eq!(code, 2, "{said}");
        assert_has(said, &name);
        let (code, said) = finish(project.command().arg("check"));
        assert_eq!((code, said.contains(&name)), if can_check { (1, false) } else { (2, true) });
        let mut agent = Agent::in_project(project);
        assert_has(
            agent.refusal("nimFindTypeDefinition", json!({ "name": "value" })),
            "cannot take the path",
        );
    }
}
