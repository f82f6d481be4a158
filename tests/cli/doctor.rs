//! `nimlangserver doctor`.

use serde_json::json;

use crate::support::{Project, tool};
use crate::{finish, json, run};

#[test]
fn a_files_root_is_explained_and_a_missing_dependency_is_a_problem() {
    let project = Project::sample("shop");
    project.write("nimlangserver.json", r#"{"timeout": 90000}"#);
    let found = json(&project, &["doctor", "src/shop/money.nim"]);
    assert_eq!(found["toolchain"]["nim"], json!(tool("nim")));
    assert!(found["toolchain"]["version"].is_string());
    assert_eq!(found["fastPath"], found["slowReason"].is_null());
    assert_eq!(found["root"]["file"], "src/shop.nim");
    assert_eq!(
        found["root"]["why"],
        "it imports or includes src/shop/money.nim, and it is the package's main module"
    );
    assert!(found["root"]["searchPaths"].as_array().unwrap().contains(&json!("src")));
    assert_eq!(found["settings"]["timeout"], 90000);
    assert_eq!(
        found["problems"].as_array().unwrap().len(),
        found["shadowedBy"].as_array().unwrap().len()
    );

    project.write("shop.nimble", &(project.read("shop.nimble") + "requires \"nowhere >= 2\"\n"));
    let ran = run(&project, &["doctor"]);
    assert_eq!(ran.code, 1);
    assert!(ran.stdout.contains("missing       nowhere >= 2\n"), "{}", ran.stdout);
}

#[cfg(unix)]
mod without_nim {
    use super::*;

    #[test]
    fn an_older_server_in_the_way_and_a_missing_toolchain_are_named() {
        let project = Project::new("echo 1\n");
        let doctor = || {
            let mut command = project.command();
            finish(
                command
                    .arg("doctor")
                    .env("PATH", project.beside("bin"))
                    .env_remove("CHOOSENIM_DIR"),
            )
        };
        project.program("nimlangserver", "echo 1.14.0");
        let private = project.beside("home/.vscode-nim/nimbledeps/bin");
        std::fs::create_dir_all(&private).unwrap();
        std::fs::rename(project.beside("bin/nimlangserver"), private.join("nimlangserver"))
            .unwrap();
        project.program("nimlangserver", concat!("echo ", env!("CARGO_PKG_VERSION")));
        let ran = doctor();
        assert_eq!((ran.code, ran.stdout.matches("would start").count()), (1, 1));
        for problem in ["cannot find `nim`", "VS Code would start nimlangserver 1.14.0"] {
            assert!(ran.stdout.contains(problem), "{}", ran.stdout);
        }
    }
}
