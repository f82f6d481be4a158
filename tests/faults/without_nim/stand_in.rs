//! Scripts in place of the compilers, for what the real ones cannot be made to do on demand.

use std::fs;

use serde_json::{Value, json};

use super::{outline, setup};
use crate::editor::{Editor, Setup};
use crate::support::{Project, descendants, eventually, is_alive, kill};
use crate::{MAIN, NONE, assert_has, assert_told_once};

const CODE: &str =
    "type Lamp = object\n  watts: int\nlet value = f()\nvar desk: Lamp\necho desk.watts\n";
const GUESS: &str = "let value = f()";
const ANSWER: &str = r#"printf 'def\tskLet\tmain.value\tint\t%s\t3\t4\t""\t100\n' "$root""#;

/// A command that keeps that many megabytes.
fn hoard(megabytes: usize) -> String {
    format!("(head -c {megabytes}000000 /dev/zero; sleep 600) | tail -n 1 >/dev/null")
}

/// A nimsuggest that runs `on_question` for each, with the text that it is shown in `$text`.
fn nimsuggest(on_question: &str) -> String {
    format!(
        r#"for root; do :; done
while read -r verb place; do
  shadow=${{place#*;\"}}
  text=$(cat "${{shadow%%\"*}}" 2>/dev/null)
  case $verb in
    project) echo "$root" ;;
    known) echo true ;;
    highlight) ;;
    *) {on_question} ;;
  esac
  echo '!EOF!'
done"#
    )
}

fn with_scripts(project: &Project, nim: &str, nimsuggest: &str) -> Setup {
    let path = std::env::var("PATH").unwrap();
    project.program("nim", &format!("PATH='{path}'\n{nim}"));
    project.program("nimsuggest", &format!("PATH='{path}'\n{nimsuggest}"));
    let mut setup = setup(project).settings(json!({ "useNimCheck": true }));
    let log = fs::File::create(project.beside("log")).unwrap();
    setup.command.env("RUST_LOG", "nimlangserver=debug").stderr(log);
    setup
}

fn start(setup: Setup) -> Editor {
    let mut editor = setup.start();
    editor.open(MAIN);
    editor
}

/// Ends the session, after which the log is whole.
fn log_of(project: &Project, editor: Editor) -> String {
    drop(editor);
    fs::read_to_string(project.beside("log")).unwrap()
}

fn starts_in(log: &str) -> usize {
    log.lines().filter(|line| line.contains("] starting ") && line.contains("--v2")).count()
}

fn hover(editor: &mut Editor) -> String {
    editor.hover(MAIN, "let $0value")
}

fn is_running(status: &Value) -> bool {
    status["nimsuggestInstances"][0]["pid"].is_number()
}

#[test]
fn a_question_that_kills_is_tried_once_more_and_then_never_for_that_text() {
    let project = Project::new(CODE);
    let dies_in_reply = format!(
        r#"case $text in *mended*) {ANSWER} ;; *)
          printf 'def\tskLet'; head -c 3000000 /dev/zero | tr '\0' '\n' >&2
          printf 'Error: gave up in %s \377\n' $$ >&2; exit 1 ;; esac"#
    );
    let mut editor = start(with_scripts(&project, "", &nimsuggest(&dies_in_reply)));
    editor.settle();
    editor.status_when(is_running);
    for _ in 0..3 {
        assert_eq!(hover(&mut editor), GUESS);
    }
    editor.replace(MAIN, "int\n", "int # still broken\n");
    assert_eq!(hover(&mut editor), GUESS);
    editor.replace(MAIN, "still broken", "mended");
    assert_eq!(hover(&mut editor), "let value: int");
    assert_told_once(&editor, "Error: gave up in");
    let log = log_of(&project, editor);
    // The second text gets two tries if a child was started ahead of its question.
    std::assert_matches!(log.matches("last command: ").count(), 3 | 4, "{log}");
    assert_has(log.split("last command: ").nth(1).unwrap(), "main.nim~");
    assert_has(log.split(" stderr: ").nth(1).unwrap().trim_start(), "gave up in");
}

#[test]
fn a_failed_start_is_repeated_at_once_only_when_the_code_or_the_configuration_changes() {
    let project = Project::new(CODE);
    let script =
        format!("[ -e nim.cfg ] || {{ echo 'Error: no' >&2; exit 1; }}\n{}", nimsuggest(ANSWER));
    let mut editor = start(with_scripts(&project, "", &script));
    for _ in 0..2 {
        (0..10).for_each(|_| assert_eq!(hover(&mut editor), GUESS));
        editor.replace(MAIN, "echo", "echo ");
    }
    project.write("nim.cfg", "-d:mended\n");
    assert_eq!(hover(&mut editor), "let value: int");
    assert_told_once(&editor, "Error: no");
    // A slow machine may outlast the first pause.
    let starts = starts_in(&log_of(&project, editor));
    assert!((3..=5).contains(&starts), "{starts}");
}

#[test]
fn a_hang_holds_up_neither_syntax_nor_completion_nor_code_that_has_been_mended() {
    let project = Project::new(CODE);
    let hangs = format!("case $text in *mended*) {ANSWER} ;; *) sleep 600 ;; esac");
    let mut editor = start(with_scripts(&project, "", &nimsuggest(&hangs)));
    editor.status_when(is_running);
    let hung = editor.compiler();
    let list = editor.ask("completion", MAIN, "desk.$0watts");
    assert_eq!(list["isIncomplete"], true);
    assert_has(list, "watts");
    assert_has(outline(&mut editor, MAIN).concat(), "Lamp");
    assert!(is_alive(hung));
    editor.replace(MAIN, "int\n", "int # mended\n");
    assert_eq!(hover(&mut editor), "let value: int");
    assert!(!is_alive(hung));
}

#[test]
fn a_compiler_that_is_killed_at_a_question_that_nobody_awaits_is_no_news() {
    let project = Project::new(CODE);
    let hangs = format!("case $text in *mended*) {ANSWER} ;; *) sleep 600 ;; esac");
    let mut editor = start(with_scripts(&project, "", &nimsuggest(&hangs)));
    editor.status_when(is_running);
    let pending = editor.send("textDocument/hover", editor.at(MAIN, "let $0value"));
    eventually("it hangs", || descendants(editor.pid()).iter().any(|it| it.1 == "sleep"));
    editor.replace(MAIN, "int\n", "int # mended\n");
    editor.reply(&pending);
    kill(editor.compiler());
    assert_eq!(hover(&mut editor), "let value: int");
    assert_eq!(editor.messages(), NONE);
}

#[test]
fn compilers_that_never_finish_are_killed_at_the_time_out() {
    let project = Project::new(CODE);
    let setup = with_scripts(&project, "sleep 600", "sleep 600");
    let mut editor = start(setup.settings(json!({ "timeout": 500 })));
    assert_eq!(editor.ask("completion", MAIN, "desk.$0watts")["isIncomplete"], true);
    assert_eq!(hover(&mut editor), GUESS);
    editor.settle();
    eventually("the compilers are gone", || descendants(editor.pid()).is_empty());
    assert_told_once(&editor, "nimsuggest gave no answer in 500");
    assert_told_once(&editor, "did not finish in 500");
}

#[cfg(target_os = "linux")]
#[test]
fn a_check_has_low_priority_and_is_killed_when_overtaken_or_when_the_client_quits() {
    let project = Project::new(CODE);
    let mut editor = start(with_scripts(&project, "exec sleep 600", "cat >/dev/null"));
    let check_after = |editor: &mut Editor, earlier: u32| {
        let mut found = None;
        eventually("a check runs", || {
            editor.status();
            found =
                descendants(editor.pid()).into_iter().find(|it| it.1 == "sleep" && it.0 != earlier);
            found.is_some()
        });
        found.unwrap().0
    };
    let niceness = |pid: u32| {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
        stat.rsplit(") ").next().unwrap().split(' ').nth(16).unwrap().parse::<i32>().unwrap()
    };
    let first = check_after(&mut editor, 0);
    assert!(niceness(first) > niceness(editor.pid()) || niceness(first) == 19);
    editor.replace(MAIN, "echo", "echo ");
    check_after(&mut editor, first);
    eventually("the first check is gone", || !is_alive(first));
    let children = descendants(editor.pid());
    drop(editor);
    eventually("the children are gone", || children.iter().all(|child| !is_alive(child.0)));
}

#[test]
fn what_a_compiler_leaves_running_does_not_hide_its_end() {
    let project = Project::new(CODE);
    let mut editor = start(with_scripts(&project, "sleep 600 &", "sleep 600 &\nexit 3"));
    assert_eq!(hover(&mut editor), GUESS);
    assert_eq!(editor.errors(MAIN), NONE);
    assert_eq!(
        editor.messages(),
        ["While compiling main.nim, nimsuggest stopped (exit status: 3)"]
    );
}

#[test]
fn a_compiler_that_outgrows_the_budget_is_killed_even_behind_a_launcher() {
    let project = Project::new(CODE);
    let mut setup = with_scripts(&project, &hoard(60), &hoard(60));
    setup.command.env("NIMLANGSERVER_MEMORY_MB", "40");
    let mut editor = start(setup);
    assert_eq!(hover(&mut editor), GUESS);
    editor.settle();
    assert_told_once(&editor, "nimsuggest outgrew the memory budget of 40 MB");
    assert_told_once(&editor, "nim: outgrew the memory budget of 40 MB");
}

#[test]
fn a_compiler_that_has_grown_is_replaced_while_idle() {
    let project = Project::new(CODE);
    // The pipe holds little, so all has been read once `head` ends. Later commands are answered too.
    let grows = format!(
        "[ $verb = chk ] || {{ {{ head -c 240000000 /dev/zero; {{ {ANSWER}; echo '!EOF!'; }} >&4; \
         sleep 600; }} | tail -n 1 >/dev/null & continue; }}"
    );
    let mut editor =
        start(with_scripts(&project, "", &format!("exec 4>&1\n{}", nimsuggest(&grows))));
    editor.status_when(is_running);
    let grown = editor.compiler();
    assert_eq!(hover(&mut editor), "let value: int");
    editor.status_when(|status| {
        is_running(status) && status["nimsuggestInstances"][0]["pid"] != grown
    });
    assert_eq!(editor.messages(), NONE);
    assert_has(log_of(&project, editor), "replacing nimsuggest, which has grown");
}

#[test]
fn many_roots_take_turns_with_a_few_compilers() {
    let project = Project::new("");
    let mut setup = with_scripts(&project, "", &nimsuggest(ANSWER));
    // Enough for three.
    setup.command.env("NIMLANGSERVER_MEMORY_MB", "2400");
    let mut editor = setup.start();
    let ask = |number| {
        let file = format!("m{number}.nim");
        project.write(&file, CODE);
        editor.send("textDocument/hover", editor.at(&file, "let $0value"))
    };
    for id in (0..7).map(ask).collect::<Vec<_>>() {
        assert_has(editor.reply(&id), "let value: int");
    }
    let compilers = descendants(editor.pid()).into_iter().filter(|it| it.1 == "nimsuggest").count();
    assert!((1..=3).contains(&compilers), "{compilers}");
}
