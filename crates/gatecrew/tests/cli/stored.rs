//! Runs that released versions stored still open and resume. Each folder of `tests/stored` is one release's, and
//! is never written again: a change that breaks it needs a migration.

use std::fs::{self, File};
use std::path::Path;

use serde_json::Value;

use crate::world::{World, finish, text, trail};

/// The run has had a red check, a finding and three tasks, and waits at an `ask` before its last step.
fn opens_and_resumes(stored: &Path) {
    let world = World::new();
    let read = |name: &str| fs::read_to_string(stored.join(name)).unwrap();
    let shown: Value = serde_json::from_str(&read("shown.json")).unwrap();
    let (id, state) = (text(&shown["run"]), world.root.join("state"));
    let mut import = world.command("git", &["fast-import", "--quiet", "--force"]);
    import.stdin(File::open(stored.join("repository.fast-export")).unwrap());
    assert_eq!(finish(import.spawn().unwrap()).code, 0);
    let blobs = state.join("blobs").join(id);
    fs::create_dir_all(&blobs).unwrap();
    for blob in fs::read_dir(stored.join("blobs")).unwrap().map(Result::unwrap) {
        fs::copy(blob.path(), blobs.join(blob.file_name())).unwrap();
    }
    let journal = read("journal.sql").replace("@ROOT@", world.root.to_str().unwrap());
    rusqlite::Connection::open(state.join("journal.sqlite")).unwrap().execute_batch(&journal).unwrap();

    let paused = world.run(&["show", id], "paused");
    for (name, value) in shown.as_object().unwrap() {
        assert_eq!(&paused[name], value, "{name}");
    }
    let passed = world.run(&["answer", id, "--approve"], "passed");
    assert_eq!(world.roles(), ["writer", "judge"], "a finished call was made again");
    assert_eq!(world.file(&passed, "c/done.txt"), "c 1\n");
    let names = fs::read_dir(stored.join("trail")).unwrap().map(|file| file.unwrap().file_name());
    for name in names.map(|name| name.into_string().unwrap()).filter(|name| !name.ends_with("report.md")) {
        assert!(trail(&passed).contains(&name), "{name}");
        let written = fs::read_to_string(Path::new(text(&passed["trail"])).join(&name)).unwrap();
        assert_eq!(written, read(&format!("trail/{name}")));
    }
}

#[test]
fn a_run_of_0_1_opens_and_resumes() {
    opens_and_resumes(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/0.1"));
}
