//! `init`, `doctor` and `--dry-run`.

use std::fs;

use serde_json::{Value, json};

use crate::trust::with_programs;
use crate::world::{TASK, World, assert_has};

const CONFIG: &str = ".gatecrew/config.toml";

#[track_caller]
pub fn json_of(world: &World, args: &[&str], code: i32) -> Value {
    let done = world.plain(&[args, &["--json"]].concat());
    assert_eq!(done.code, code, "{done:#?}");
    serde_json::from_str(&done.out).unwrap()
}

#[track_caller]
fn diagnosis(world: &World, code: i32, name: &str) -> Value {
    let all = json_of(world, &["doctor"], code);
    let named = all["results"].as_array().unwrap().iter().find(|found| found["name"] == name);
    named.unwrap_or_else(|| panic!("{all:#}")).clone()
}

#[track_caller]
fn assert_no_run(world: &World) {
    assert_eq!(world.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main\n");
    assert_eq!(json_of(world, &["runs"], 0), json!([]));
    assert_eq!(fs::read_dir(world.root.join("state/runs")).into_iter().flatten().count(), 0);
    assert_eq!(world.roles(), [""; 0]);
}

#[test]
fn init_writes_what_is_detected_and_assumes_no_second_vendor() {
    let world = with_programs(&["claude", "codex"]);
    fs::remove_file(world.repo.join(CONFIG)).unwrap();
    world.write("go.mod", "module example.com/a\n");
    world.write("a.go", "package a\n");
    assert_eq!(world.plain(&["init"]).code, 0);
    let config = fs::read_to_string(world.repo.join(CONFIG)).unwrap();
    for part in
        ["#:schema ./config.schema.json", "\nbackend = \"claude\"", "go test", "# backend = \"codex\""]
    {
        assert_has(&config, part);
    }
    let preview = json_of(&world, &["run", TASK, "--dry-run"], 0);
    assert!(preview["roles"].as_array().unwrap().iter().all(|role| role["backend"] == "claude"));

    fs::remove_file(world.repo.join(CONFIG)).unwrap();
    world.write(".gatecrew/agents/reviewer.md", "---\nbackend: codex\n---\nLook.\n");
    assert_eq!(world.plain(&["init"]).code, 0);
    assert_has(&world.plain(&["run", TASK, "--dry-run"]).err, "would send your code to codex");
}

#[test]
fn init_neither_overwrites_nor_accepts_a_config_that_is_there() {
    let world = with_programs(&["claude"]);
    world.write(CONFIG, "notify = 'say'\n");
    assert_has(&world.plain(&["init"]).out, "gatecrew trust");
    assert_eq!(fs::read_to_string(world.repo.join(CONFIG)).unwrap(), "notify = 'say'\n");
    assert_eq!(world.plain(&["run", TASK]).code, 2);
}

#[test]
fn doctor_runs_setup_and_checks_in_a_workspace_and_leaves_no_run() {
    let world = World::new();
    world.configure("[checks]\nmade = 'test -f made.local'\n[workspace]\nsetup = 'touch made.local'");
    assert_eq!(diagnosis(&world, 0, "check made")["status"], "ok");
    assert!(!world.repo.join("made.local").exists());
    assert_no_run(&world);

    world.configure(&format!("[checks]\nescape = 'touch {}/out'", world.repo.display()));
    assert_eq!(diagnosis(&world, 1, "check escape")["status"], "failed");
    world.configure("[workspace]\nsetup = 'echo no disk; false'");
    assert_has(diagnosis(&world, 1, "setup")["detail"].as_str().unwrap(), "no disk");
}

#[test]
fn doctor_says_what_is_missing() {
    let world = with_programs(&[]);
    assert_has(diagnosis(&world, 1, "backend")["hint"].as_str().unwrap(), "install one of claude");
    world.program("bin/claude", "echo 2.1.0");
    let unseen = diagnosis(&world, 0, "backend claude");
    assert_eq!(unseen["status"], "warning");
    assert_has(unseen["detail"].as_str().unwrap(), "no login");
    world.write(CONFIG, "notify = 'say'\n[checks]\ntest = 'true'");
    assert_eq!(diagnosis(&world, 1, "trust")["status"], "failed");
    assert_eq!(diagnosis(&world, 1, "checks")["status"], "skipped");
}

#[test]
fn a_dry_run_shows_the_plan_and_changes_nothing() {
    let world = World::new();
    world.write("untracked.txt", "");
    let before = world.checkout();
    let preview = json_of(&world, &["run", TASK, "--dry-run", "--max-calls", "7"], 0);
    assert_eq!((&preview["fewest_calls"], &preview["most_calls"]), (&json!(2), &json!(7)));
    assert_eq!(preview["steps"][0]["gates"], json!(["check: all; 4 rounds", "review: reviewer; 4 rounds"]));
    let text = world.plain(&["run", TASK, "--dry-run"]).out;
    for part in ["coder", "scripted", "check test", "at least 2"] {
        assert_has(&text, part);
    }
    assert_eq!(world.checkout(), before);
    assert_no_run(&world);
}

#[test]
fn a_run_that_uses_every_round_and_attempt_stays_within_the_most_calls() {
    let world = World::new();
    world
        .workflow("w", "steps:\n  - agent: coder\n    gates:\n      - review: reviewer\n        rounds: 2\n");
    let most = json_of(&world, &["run", TASK, "-w", "w", "--dry-run"], 0)["most_calls"].as_u64().unwrap();
    world.role("coder", "[ $((n % 3)) = 0 ] || exit 1; good $n; report '\"summary\": \"Done.\"'");
    world.role("reviewer", "[ $((n % 3)) = 0 ] || exit 1; revise No");
    assert_eq!(world.run(&["run", TASK, "-w", "w"], "paused")["calls"], 12);
    // Those 4 reports, 3 for the rule on what may be committed, and 12 for the hand-over's rules; 3 attempts each.
    assert_eq!(most, 57);
}
