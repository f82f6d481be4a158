//! The yardstick for the check tools: `nim check`, run in turn on the roots that they cover.

use std::process::Command;
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::{Duration, Instant};

use fancy_regex::Regex;
use nimlangserver::project::{Root, Workspace};
use nimlangserver::text::Text;
use nimlangserver::vfs::Files;

use crate::contestant::{Answer, Contestant, Item, NoAnswer, Place, Question};
use crate::project::{SavedFile, Target};

static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^(.+)\((\d+), \d+\) Error: (.*)").expect("the pattern is valid")
});

pub struct NimCheck {
    file: SavedFile,
    roots_of_file: Vec<Arc<Root>>,
    roots: Vec<Arc<Root>>,
}

impl NimCheck {
    pub fn new(target: &Target) -> NimCheck {
        let workspace = Workspace::new(vec![target.dir.clone()], Arc::default());
        let files = Files::new(Arc::default(), Arc::default());
        let (roots_of_file, roots) =
            (workspace.roots_reaching(&files, &target.file), workspace.roots(&files));
        eprintln!("  roots: {} for the file, {} in all", roots_of_file.len(), roots.len());
        NimCheck { file: SavedFile::new(target), roots_of_file, roots }
    }
}

impl Contestant for NimCheck {
    fn pid(&self) -> Option<u32> {
        None
    }

    fn edit(&mut self, text: &Arc<Text>) {
        self.file.save(text);
    }

    fn ask(&mut self, question: &Question, _: Instant) -> Result<Answer, NoAnswer> {
        let roots = match question {
            Question::ErrorAbout(_) => &self.roots_of_file,
            Question::ProjectErrors => &self.roots,
            _ => return Err(NoAnswer::Unsupported),
        };
        let mut printed = String::new();
        for root in roots {
            let mut command = Command::new("nim");
            command.args(["check", "--listFullPaths"]).args(&root.arguments).arg(&root.file);
            let output = command.current_dir(&root.working_directory).output();
            let output = output.map_err(|error| NoAnswer::Failed(error.to_string()))?;
            printed += &String::from_utf8_lossy(&output.stderr);
        }
        let at = Instant::now();
        let errors = ERROR.captures_iter(printed.as_str()).flatten().map(|error| {
            let line = error[2].parse::<u32>().unwrap_or(1) - 1;
            Item { text: error[3].into(), place: Some(Place { path: error[1].into(), line }) }
        });
        Ok(Answer { at, items: errors.collect() })
    }

    fn offers(&self, question: &Question) -> bool {
        matches!(question, Question::ErrorAbout(_) | Question::ProjectErrors)
    }

    fn pause(&mut self, length: Duration) {
        thread::sleep(length);
    }
}
