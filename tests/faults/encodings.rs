//! A source file that is not UTF-8.

use crate::support::Project;
use crate::{MAIN, assert_has, finish};

#[test]
fn columns_after_latin_1_text_are_the_compilers() {
    let project = Project::new("");
    let code = b"proc f(x: int) = discard\nproc f(x: char) = discard\n\
                 echo \"Gr\xf6\xdfe \xe9\"; f([1][0])\necho \"\xe9\xe9\"; discard nope\n";
    std::fs::write(project.path(MAIN), code).unwrap();
    let run = |arguments: &[&str]| finish(project.command().args(arguments)).1;
    assert_eq!(run(&["definition", "main.nim:3:17"]), "main.nim:1:6: proc f(x: int) = discard\n");
    assert_has(run(&["references", "main.nim:1:6"]), "main.nim:3:17");
    assert_has(run(&["check", "--format", "github"]), "line=4,col=20,endLine=4,endColumn=24");
}
