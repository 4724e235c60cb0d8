//! Signals, crashes, `cancel` and a full disk.

use rustix::process::Signal;
use serde_json::Value;

use crate::live::{HOLD, until};
use crate::world::{TASK, World, assert_has, finish, text, trail};

/// The coder's first call writes `half.txt` and is held.
fn half_done() -> World {
    let world = World::new();
    world.role("coder", &format!("if [ $n = 1 ]; then echo half > half.txt; {HOLD}; fi; good; echo Done."));
    world
}

fn cancel(world: &World) -> Value {
    let done = world.plain(&["cancel", "--json"]);
    assert_eq!(done.code, 0, "{done:#?}");
    let run: Value = serde_json::from_str(&done.out).unwrap();
    assert_eq!(run["status"], "cancelled");
    assert_eq!(world.plain(&["resume"]).code, 2);
    world.nothing_is_left();
    run
}

#[test]
fn a_signal_pauses_with_the_files_kept_and_no_attempt_used() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let world = half_done();
        let live = world.hold(&["run", TASK]);
        live.signal(signal);
        assert_eq!(live.finish().code, 130);
        world.nothing_is_left();
        let run = world.run(&["show"], "paused");
        assert_eq!(world.file(&run, "half.txt"), "half\n");
        assert!(trail(&run).last().unwrap().ends_with("report.md"));
        assert_eq!(world.file(&world.run(&["resume"], "passed"), "half.txt"), "half\n");
        assert_eq!(world.attempts("coder"), [1, 1]);
    }
}

#[test]
fn a_killed_engines_work_survives_another_run_taking_its_workspace() {
    let world = half_done();
    world.crash(world.hold(&["run", TASK]));
    let first = world.run(&["show"], "paused");
    assert!(!world.files(&world.run(&["run", "Other"], "passed")).contains(&"half.txt".into()));
    assert_eq!(world.file(&world.run(&["resume", text(&first["run"])], "passed"), "half.txt"), "half\n");
}

#[test]
fn an_interrupted_check_is_not_a_red_one() {
    let world = World::new();
    world.configure(&format!("[checks]\ntest = 'test ! -e double.sh || {{ {HOLD}; }}'"));
    let live = world.hold(&["run", TASK]);
    live.signal(Signal::INT);
    assert_eq!(live.finish().code, 130);
    world.let_go();
    assert_eq!(world.run(&["resume"], "passed")["calls"], 2);
}

#[test]
fn a_second_engine_is_refused() {
    let world = half_done();
    let live = world.hold(&["run", TASK]);
    assert_has(&world.plain(&["show", "--json"]).out, r#""status":"running""#);
    for args in [&["resume"][..], &["answer", "--approve"]] {
        let refused = world.plain(args);
        assert_eq!(refused.code, 2);
        assert_has(&refused.err, "already running");
    }
    world.let_go();
    assert_eq!(live.finish().code, 0);
}

#[test]
fn cancel_ends_a_live_run_and_keeps_its_work() {
    let world = half_done();
    let live = world.hold(&["run", TASK]);
    assert_eq!(world.file(&cancel(&world), "half.txt"), "half\n");
    assert_eq!(live.finish().code, 130);
}

#[test]
fn cancel_ends_a_run_whose_engine_died_and_keeps_its_work() {
    let world = half_done();
    world.crash(world.hold(&["run", TASK]));
    assert_eq!(world.file(&cancel(&world), "half.txt"), "half\n");
    assert_eq!(world.calls("").len(), 1);
}

#[test]
fn cancel_ends_a_paused_run_but_not_a_passed_one() {
    let world = World::new();
    world.run(&["run", TASK, "--max-calls", "1"], "paused");
    assert!(world.files(&cancel(&world)).contains(&"double.sh".into()));
    world.run(&["run", TASK], "passed");
    assert_eq!(world.plain(&["cancel"]).code, 2);
}

#[test]
fn an_interrupted_run_step_is_not_repeated_unasked() {
    for signal in [Signal::KILL, Signal::TERM] {
        let world = World::new();
        world.workflow("ship", &format!("steps:\n  - run: echo shipped >> $SPY/ships; {HOLD}\n"));
        let live = world.hold(&["run", TASK, "-w", "ship"]);
        live.signal(signal);
        live.finish();
        world.nothing_is_left();
        world.let_go();
        assert_has(text(&world.run(&["resume"], "paused")["reason"]), "interrupted");
        assert_eq!(world.spied("ships"), "shipped\n");
    }
}

#[test]
fn a_reviewer_that_answered_before_the_crash_still_counts() {
    let world = World::new();
    world.commit(".gatecrew/agents/second.md", "---\nname: second\n---\nReview.\n");
    world.workflow("two", "steps:\n  - agent: coder\n    gates:\n      - review: [reviewer, second]\n");
    world.role("coder", "good $n; echo Done.");
    world.role("reviewer", "if [ $n = 1 ]; then revise Early; else approve; fi");
    world.role("second", &format!("{HOLD}; if [ $n = 2 ]; then revise Late; else approve; fi"));
    let live = world.hold(&["run", TASK, "-w", "two"]);
    until("the first answer", || world.plain(&["log"]).out.contains("asks for changes"));
    world.crash(live);
    world.let_go();
    world.run(&["resume"], "passed");
    ["Early", "Late"].iter().for_each(|title| assert_has(&world.calls("coder")[1].prompt, title));
    assert_eq!(world.calls("reviewer").len(), 2);
}

#[test]
fn a_full_disk_pauses_the_run_and_corrupts_nothing() {
    let world = World::new();
    let unshared = |script: &str| {
        let args =
            ["--user", "--map-root-user", "--mount", "sh", "-ec", script, env!("CARGO_BIN_EXE_gatecrew")];
        world.command("unshare", &args).spawn().map(finish)
    };
    let mount = "mkdir -p $GATECREW_HOME; mount -t tmpfs -o size=8m small $GATECREW_HOME";
    if !unshared(mount).is_ok_and(|done| done.code == 0) {
        return eprintln!("left out: a small disk needs user namespaces");
    }
    world.role("coder", &format!("echo $n > call-$n.txt; good; {HOLD}; echo Done."));
    let script = format!(
        "{mount}; $0 run Fill --json > $SPY/full & until [ -e $SPY/held ]; do sleep 0.05; done
         cat /dev/zero > $GATECREW_HOME/filler || touch $SPY/go; wait $! || echo $? > $SPY/code
         $0 gc; rm $GATECREW_HOME/filler; $0 resume --json > $SPY/resumed"
    );
    let done = unshared(&script).unwrap();
    assert_eq!((done.code, world.spied("code").trim()), (0, "3"), "{done:#?}");
    assert!(["full", "space"].iter().any(|word| world.spied("full").contains(word)));
    assert_eq!(world.file(&serde_json::from_str(&world.spied("resumed")).unwrap(), "call-1.txt"), "1\n");
    world.git(&["fsck"]);
}
