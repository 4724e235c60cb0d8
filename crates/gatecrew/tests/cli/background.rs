//! `--detach`, `nohup` and `notify`.

use std::fs;
use std::os::unix::process::CommandExt;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;

use crate::live::{HOLD, until};
use crate::world::{TASK, World, assert_has, finish, text};

fn detach(world: &World, args: &[&str]) {
    let done = world.plain(&[args, &["--detach", "--json"]].concat());
    let run: Value = serde_json::from_str(&done.out).unwrap_or_else(|_| panic!("{done:?}"));
    assert_eq!((done.code, text(&run["status"])), (0, "running"));
}

fn notify(world: &World, command: &str) {
    let config = fs::read_to_string(world.repo.join(".gatecrew/config.toml")).unwrap();
    world.commit(".gatecrew/config.toml", &format!("notify = '{command}'\n{config}"));
}

#[test]
fn a_detached_run_is_live_at_once_and_holds_none_of_the_callers_pipes() {
    let world = World::new();
    world.role("coder", "sleep 600");
    let script = format!("echo Task | '{}' run -f - --detach 7>&1", env!("CARGO_BIN_EXE_gatecrew"));
    let done = finish(world.command("sh", &["-c", &script]).spawn().unwrap());
    assert!(done.code == 0 && done.out.starts_with("running  Task"), "{done:?}");
    assert!(world.plain(&["show"]).out.starts_with("running"));
    let second = world.plain(&["resume", "--detach"]);
    assert_eq!(second.code, 2);
    assert_has(&second.err, "already running");
    assert!(world.plain(&["cancel"]).out.starts_with("cancelled"));
}

#[test]
fn a_run_can_be_started_and_answered_in_the_background() {
    let world = World::new();
    world.workflow("gated", "steps:\n  - ask: Start?\n  - agent: coder\n    prompt: '{{ task }}'\n");
    detach(&world, &["run", TASK, "-w", "gated"]);
    world.plain(&["log", "-f"]);
    detach(&world, &["answer", "--approve"]);
    world.plain(&["log", "-f"]);
    assert_has(&crate::world::report(&world.run(&["show"], "passed")), "# Passed");
}

#[test]
fn bad_input_is_refused_in_the_foreground() {
    let world = World::new();
    let done = world.plain(&["run", TASK, "-w", "nope", "--detach"]);
    assert_eq!((done.code, done.out.as_str()), (2, ""));
    assert_has(&done.err, "nope");
}

#[test]
fn notify_hears_each_stop_and_has_the_users_variables() {
    let mut world = World::new();
    world.env.push(("GITHUB_TOKEN".into(), "dummy-token1".into()));
    notify(&world, r#"{ echo "$GATECREW_STATUS/$GITHUB_TOKEN/"; cat; } >>"$SPY/told"; false"#);
    world.run(&["run", "$(touch x) dummy-token1", "--max-calls", "1"], "paused");
    let resumed = world.plain(&["resume", "--max-calls", "5"]);
    assert_eq!(resumed.code, 0);
    assert_has(&resumed.err, "`notify` command failed");
    let told = fs::read_to_string(world.spy.join("told")).unwrap();
    assert!(told.starts_with("paused/dummy-token1/\npaused  $(touch x) [redacted]"), "{told}");
    assert_has(&told, "passed/dummy-token1/\npassed");
    assert!(!world.repo.join("x").exists());
}

#[test]
fn under_nohup_a_run_outlives_its_terminal() {
    let world = World::new();
    world.role("coder", &format!("{HOLD}; good; echo Done."));
    let mut nohup = world.command("nohup", &[env!("CARGO_BIN_EXE_gatecrew"), "run", TASK]);
    let engine = nohup.process_group(0).spawn().unwrap();
    until("the coder", || world.spy.join("held").exists());
    kill_process_group(Pid::from_child(&engine), Signal::HUP).unwrap();
    world.let_go();
    assert_eq!((finish(engine).code, world.attempts("coder")), (0, vec![1]));
}
