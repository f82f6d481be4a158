//! `nimRename`.

use expect_test::expect;
use serde_json::json;

use crate::agent::Agent;

#[test]
fn a_rename_is_a_diff_and_writes_nothing() {
    let mut agent = Agent::new(
        "#- main.nim\nimport mail\nsend_mail(\"sendMail\")\n#- mail.nim\nproc sendMail*(to: string) = echo to\nproc post*(to: string) = discard",
    );
    let before = agent.project.read("main.nim");
    let shown = agent.ask("nimRename", json!({ "name": "sendMail", "newName": "deliver" }));
    let diffs = shown["files"].as_array().unwrap().iter().map(|it| it["diff"].as_str().unwrap());
    expect![[r#"
        --- ./mail.nim
        +++ ./mail.nim
        @@ -1,2 +1,2 @@
        -proc sendMail*(to: string) = echo to
        +proc deliver*(to: string) = echo to
         proc post*(to: string) = discard
        --- ./main.nim
        +++ ./main.nim
        @@ -1,2 +1,2 @@
         import mail
        -send_mail("sendMail")
        +deliver("sendMail")
    "#]]
    .assert_eq(&agent.local(&diffs.collect::<String>()));

    let clash = json!({ "name": "sendMail", "newName": "post" });
    let refusal = agent.refusal("nimRename", clash);
    assert!(
        refusal.starts_with("refused: ") && refusal.contains("path=./mail.nim line=2"),
        "{refusal}"
    );
    assert_eq!(agent.project.read("main.nim"), before);

    let second = json!({ "name": "sendMail", "newName": "deliver", "offset": 1 });
    assert_eq!(agent.ask("nimRename", second)["files"], json!([shown["files"][1]]));
}
