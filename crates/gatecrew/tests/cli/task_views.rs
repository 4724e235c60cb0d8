//! How tasks, rounds and escalations are shown.

use serde_json::json;

use crate::world::{TASK, World, assert_has, report, text};

const FAN_OUT: &str = "
steps:
  - { id: plan, agent: architect, access: read, prompt: '{{ task }}', expects: [tasks] }
  - each: plan.tasks
    steps:
      - { agent: '{{ item.agent }}', prompt: '{{ item.brief }}', gates: [check: all] }
";

#[test]
fn a_stuck_task_is_shown_with_the_ways_on() {
    let world = World::new();
    world.workflow("fan", FAN_OUT);
    let task = |id, after: &[&str]| json!({"id": id, "agent": "coder", "brief": "Do it.", "why": "So.", "after": after});
    let tasks = json!([task("a", &[]), task("b", &["a"]), task("c", &["b"])]);
    world.role("architect", &format!("report '\"tasks\": {tasks}'"));
    world.role(
        "coder",
        r#"good; if [ $task = b ]; then report '"status": "question", "summary": "Which?"'; else report; fi"#,
    );
    let done = world.plain(&["run", TASK, "-w", "fan"]);
    for line in [
        "Ready: Do it.",
        "Blocked by a",
        "a/checks",
        "merged (1 of 3); unblocked b",
        "is stuck:",
        "turns to you",
    ] {
        assert_has(&done.err, line);
    }
    for line in ["1 of 3 merged: a", "b: stuck", "c: blocked by b", "--task b --text", "coder → you"] {
        assert_has(&done.out, line);
    }
    let run = world.run(&["show"], "paused");
    assert_eq!((&run["tasks"][1]["state"], &run["tasks"][2]["blocked_by"]), (&json!("stuck"), &json!(["b"])));
    assert_has(&report(&run), "| `c` | coder | blocked by b | Do it. |");
    assert_has(&report(&run), text(&run["unmerged"][0]));

    let drop =
        run["next"].as_array().unwrap().iter().find(|next| text(&next["does"]).contains("without the task"));
    let command = text(&drop.unwrap()["command"]).replacen("gatecrew", env!("CARGO_BIN_EXE_gatecrew"), 1);
    assert!(world.command("sh", &["-c", &command]).output().unwrap().status.success());
    assert_eq!(world.run(&["show"], "passed")["tasks"][2]["state"], "dropped");
}

#[test]
fn show_gives_rounds_and_history() {
    let world = World::new();
    world.role("coder", "good $n; report");
    world.role("reviewer", "if [ $n = 1 ]; then revise Wrong; else approve; fi");
    let done = world.plain(&["run", TASK]);
    assert_has(&done.err, "starts again on scripted, with 1 finding to address");
    assert_has(&done.out, "coder → reviewer (asks for changes) → coder → reviewer (approves)");
    assert_has(&done.out, "reviewer passed in round 2 of 4");
}
