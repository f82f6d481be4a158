//! One of the crowd: works slowly on a small project, checks its answers, and reconnects at times.

use std::time::{Duration, Instant};

use crate::client::{Client, Tally};
use crate::support::{Project, Random};

const MAIN: &str = "main.nim";
const LITERALS: [(&str, &str); 4] =
    [("1", "int"), ("'a'", "char"), ("true", "bool"), ("1u8", "uint8")];
/// The mean number of seconds between two edits, and between two sessions.
const EDIT_EVERY: usize = 300;
const LEAVE_EVERY: usize = 900;

pub fn visit(port: u16, mut random: Random, end: Instant) -> Tally {
    let project = Project::new("discard\n");
    let mut tally = Tally::default();
    while Instant::now() < end {
        let mut client = Client::connect(&project, port);
        client.editor.open(MAIN);
        let mut name = edit(&mut client, &mut random);
        while Instant::now() < end && random.below(LEAVE_EVERY) > 0 {
            if random.below(EDIT_EVERY) == 0 {
                name = edit(&mut client, &mut random);
            }
            let outline = client.ask("textDocument/documentSymbol", client.editor.document(MAIN));
            check(&mut client, outline[0]["name"] == name, &outline);
            client.pause(Duration::from_secs(1));
        }
        tally.add(client.leave());
    }
    tally
}

/// Declares a new variable, asks the compiler for its type, and returns its name.
fn edit(client: &mut Client, random: &mut Random) -> String {
    let (name, (literal, kind)) = (format!("v{}", random.below(1 << 30)), random.pick(&LITERALS));
    client.editor.set_text(MAIN, &format!("let {name} = [{literal}][0]\n"));
    let hover = client.ask("textDocument/hover", client.editor.at(MAIN, "let $0v"));
    // Once its compiler has been killed twice, a hover shows the declaration as it is written.
    let truths = [format!("let {name}: {kind}"), format!("let {name} = [{literal}][0]")];
    check(client, truths.iter().any(|it| hover.to_string().contains(it)), &hover);
    name
}

fn check(client: &mut Client, is_right: bool, answer: &serde_json::Value) {
    client.tally.checked += 1;
    client.tally.wrong.extend((!is_right).then(|| answer.to_string()));
}
