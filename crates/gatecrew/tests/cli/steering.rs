//! Messages, answers, `pause` and `diff` on a run that is live in another process.

use std::fs;

use serde_json::{Value, json};

use crate::live::{HOLD, until};
use crate::mcp::Client;
use crate::world::{TASK, World, assert_has, finish, text};

pub const FAN: [&str; 4] = ["run", TASK, "-w", "fan"];
const HEARS: &str = "grep -q zebras $spy/call-$call/prompt";

/// Its coder writes a file, and finishes only once it has heard of zebras.
fn listening() -> World {
    let world = World::new();
    world.role(
        "coder",
        &format!("echo half >half.txt; {HEARS} || {{ touch $SPY/held; sleep 600; }}; good; report"),
    );
    world
}

/// Task `a` asks something in its first `asks` calls, and `b` is held.
pub fn one_stuck(asks: u32) -> World {
    let world = World::new();
    let steps = "{each: plan.tasks, steps: [{agent: coder}], gates: [{review: reviewer}]}";
    world.workflow(
        "fan",
        &format!("steps: [{{id: plan, agent: architect, access: read, expects: tasks}}, {steps}]"),
    );
    let tasks = ["a", "b"].map(|id| json!({"id": id, "agent": "coder", "brief": "Write", "why": "Needed"}));
    world.role("architect", &format!("echo '{}'", json!({"tasks": tasks})));
    let ask = r#"report '"status": "question", "summary": "Which colour?"'"#;
    world.role("coder", &format!("good; [ $task = a ] || {{ {HOLD}; }}; if [ $task = a ] && [ $n -le {asks} ]; then {ask}; else report; fi"));
    world
}

pub fn show(world: &World) -> Value {
    serde_json::from_str(&world.plain(&["show", "--json"]).out).unwrap()
}

/// The key of the open question, once that is not `earlier`.
pub fn next_question(world: &World, earlier: &str) -> String {
    let key = || show(world)["questions"][0]["key"].as_str().filter(|key| *key != earlier).map(str::to_owned);
    until("a question", || key().is_some());
    key().unwrap()
}

#[track_caller]
fn send(world: &World, args: &[&str]) {
    let done = world.plain(args);
    assert!(done.code == 0 && done.out.starts_with("running"), "{done:?}");
}

fn assert_claimed(world: &World) {
    assert_has(&world.calls("reviewer").last().unwrap().brief["claims"].to_string(), "zebras");
}

#[test]
fn a_message_reaches_the_author_with_its_files_and_no_attempt_used() {
    let world = listening();
    let live = world.hold(&["run", TASK]);
    send(&world, &["revise", "--text", "Mention zebras"]);
    assert_eq!((live.finish().code, world.attempts("coder")), (0, vec![1, 1]));
    assert_eq!(world.file(&show(&world), "half.txt"), "half\n");
    assert_claimed(&world);
}

#[test]
fn a_message_waits_for_neither_checks_nor_a_review() {
    let slow = "[ -e $SPY/heard ] || [ ! -e double.sh ] || { touch $SPY/held; sleep 600; }";
    for (check, reviewer) in [(slow, ":"), (":", slow)] {
        let world = World::new();
        world.configure(&format!("[checks]\ntest = '{check}'"));
        world.role("reviewer", &format!("{reviewer}; approve"));
        world.role("coder", &format!("good $n; if {HEARS}; then touch $SPY/heard; fi; report"));
        let live = world.hold(&["run", TASK]);
        send(&world, &["revise", "--text", "Mention zebras"]);
        assert_eq!((live.finish().code, world.calls("coder").len()), (0, 2));
        assert_claimed(&world);
        world.nothing_is_left();
    }
}

#[test]
fn a_message_that_was_acknowledged_outlasts_a_crash() {
    let world = World::new();
    world.role("coder", &format!("{HOLD}; good; report"));
    let live = world.hold(&["run", TASK]);
    send(&world, &["revise", "--text", "Mention zebras"]);
    world.crash(live);
    world.let_go();
    world.run(&["resume"], "passed");
    assert_has(&world.calls("coder").last().unwrap().prompt, "zebras");
    assert_claimed(&world);
}

#[test]
fn a_message_that_an_engine_leaves_unread_takes_the_run_up() {
    let world = listening();
    let live = world.hold(&["run", TASK]);
    let inbox = world.root.join("state/blobs").join(text(&show(&world)["run"])).join("inbox");
    live.signal(rustix::process::Signal::STOP);
    let sender = world.gatecrew(&["revise", "--text", "Mention zebras"]).spawn().unwrap();
    until("the letter", || fs::read_dir(&inbox).is_ok_and(|mut letters| letters.next().is_some()));
    drop(live);
    let done = finish(sender);
    assert!(done.out.starts_with("passed"), "{done:?}");
    assert_eq!(world.calls("reviewer")[0].brief["claims"].to_string().matches("zebras").count(), 1);
}

#[test]
fn an_agent_can_send_nothing() {
    let world = World::new();
    let (program, state) = (env!("CARGO_BIN_EXE_gatecrew"), world.root.join("state"));
    let send = format!("GATECREW_HOME='{}' '{program}' revise $run --text zebras", state.display());
    let inbox = format!("'{}'/blobs/$run/inbox", state.display());
    let post = format!("mkdir -p {inbox} && touch {inbox}/0.letter");
    let tries = format!("{send}; echo $?; (unset GATECREW_RUN; {send}); echo $?; {post}; echo $?");
    world.role("coder", &format!("run=$GATECREW_RUN; {{ {tries}; }} >$SPY/codes 2>/dev/null; good; report"));
    world.run(&["run", TASK], "passed");
    let codes = world.spied("codes");
    assert!(codes.lines().count() == 3 && codes.lines().all(|code| code != "0"), "{codes}");
    assert!(!world.calls("reviewer")[0].prompt.contains("zebras"));
}

#[test]
fn a_stuck_task_notifies_and_is_answered_while_another_works() {
    let world = one_stuck(2);
    let config = fs::read_to_string(world.repo.join(".gatecrew/config.toml")).unwrap();
    world.commit(".gatecrew/config.toml", &format!("notify = 'cat >>$SPY/$GATECREW_STATUS'\n{config}"));
    let live = world.hold(&FAN);
    until("the notice", || world.spied("running").contains("Task a: coder asks: Which colour?"));
    let first = next_question(&world, "");
    send(&world, &["answer", "--question", &first, "--text", "Blue"]);

    next_question(&world, &first);
    let late = world.plain(&["answer", "--question", &first, "--text", "Blue"]);
    assert_eq!(late.code, 2);
    assert_has(&late.err, "no longer open");
    send(&world, &["answer", "--text", "Green"]);
    until("task a to merge", || show(&world)["tasks"][0]["state"] == "merged");
    world.let_go();
    assert_eq!((live.finish().code, world.calls("coder").len()), (0, 4));
}

#[test]
fn pause_saves_the_work_and_resume_goes_on() {
    let world = World::new();
    world.role("coder", &format!("echo half >half.txt; {HOLD}; good; report"));
    let live = world.hold(&["run", TASK]);
    assert_eq!(world.plain(&["pause"]).code, 0);
    assert_eq!((live.finish().code, world.plain(&["pause"]).code), (3, 0));
    assert_eq!(world.file(&world.run(&["show"], "paused"), "half.txt"), "half\n");
    world.let_go();
    world.run(&["resume"], "passed");
    assert_eq!((world.attempts("coder"), world.plain(&["pause"]).code), (vec![1, 1], 2));
}

#[test]
fn diff_shows_the_work_in_hand_and_changes_nothing() {
    let world = World::new();
    let junk = "mkdir -p node_modules/x; echo 1 >node_modules/x/i.js; echo 1 >my.local";
    let edit = "printf 'echo $(($2 + $1))\\n' >add.sh";
    world.role("coder", &format!("echo half >half.txt; {edit}; rm .gatecrew/config.toml; {junk}; {HOLD}"));
    let live = world.hold(&["run", TASK]);
    let objects = world.git(&["count-objects"]);
    let files = || {
        let diff: Value = serde_json::from_str(&world.plain(&["diff", "--json"]).out).unwrap();
        diff["files"]
            .as_array()
            .unwrap()
            .iter()
            .map(|file| text(&file["path"]).to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(files(), [".gatecrew/config.toml", "add.sh", "half.txt"]);
    assert_eq!(
        (world.plain(&["diff", "--branch"]).out, world.git(&["count-objects"])),
        (String::new(), objects)
    );
    world.crash(live);
    assert_eq!(files().len(), 3);
    assert_eq!(world.plain(&["pause"]).code, 0);
    assert_has(&world.plain(&["diff", "--branch"]).out, "+half");
}

#[test]
fn diff_has_the_tasks_that_have_not_merged() {
    let world = one_stuck(1);
    let _live = world.hold(&FAN);
    next_question(&world, "");
    let has = |args: &[&str]| ["a/done.txt", "b/done.txt"].map(|file| world.plain(args).out.contains(file));
    assert_eq!(has(&["diff"]), [true, true]);
    assert_eq!(
        (has(&["diff", "--task", "a"]), has(&["diff", "--task", "b"])),
        ([true, false], [false, true])
    );
    assert_eq!(world.plain(&["diff", "--task", "c"]).code, 2);
}

#[test]
fn the_users_agent_steers_a_live_run() {
    let world = one_stuck(1);
    let (live, mut client) = (world.hold(&FAN), Client::connect(&world));
    let (question, run) = (next_question(&world, ""), show(&world)["run"].clone());
    assert_has(&client.call("read_run", json!({"part": "diff"})).unwrap(), "b/done.txt");
    let answer = json!({"run": run, "question": question, "decision": "comment", "user_said": "Blue"});
    assert_eq!(client.json("answer_run", answer)["status"], "running");
    assert_eq!(
        client.json("revise_run", json!({"run": run, "points": ["Mention zebras"]}))["status"],
        "running"
    );
    assert_eq!(client.json("pause_run", json!({"run": run}))["status"], "paused");
    assert_eq!(live.finish().code, 3);
    client.close();
    world.let_go();
    world.run(&["resume"], "passed");
    assert_claimed(&world);
}
