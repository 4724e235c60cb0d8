//! Every loop ends, and a quota or a login costs no attempt.

use std::time::{SystemTime, UNIX_EPOCH};

use rustix::process::Signal;

use crate::live::until;
use crate::world::{TASK, TEST, World, assert_has, text};

#[test]
fn work_that_comes_back_the_same_stops_the_loop() {
    let world = World::new();
    world.role("coder", "broken; echo Done.");
    world.run(&["run", TASK], "paused");
    assert_eq!(world.roles(), ["coder", "coder"]);
}

#[test]
fn a_flaky_check_becomes_a_claim() {
    let world = World::new();
    world.configure("[checks]\nshaky = 'test ! -e double.sh || ! mkdir $SPY/once'");
    world.run(&["run", TASK], "passed");
    assert_has(text(&world.calls("reviewer")[0].brief["claims"][0]["text"]), "shaky");
}

#[test]
fn a_check_that_was_red_on_the_base_goes_back_once_and_waits_for_a_waiver() {
    let world = World::new();
    world.configure(&format!("[checks]\nlint = 'false'\n{TEST}"));
    world.role("coder", "good $n; echo Done.");
    assert_eq!(world.run(&["run", TASK], "paused")["checks"][0]["red_on_base"], true);
    assert_eq!(world.roles(), ["coder", "coder", "reviewer"]);
    assert_eq!(world.run(&["answer", "--waive", "lint"], "passed")["waived"][0]["id"], "lint");
}

#[test]
fn a_final_check_runs_only_on_what_would_be_handed_over() {
    let world = World::new();
    let slow = "test ! -e double.sh || { tail -n 1 double.sh >> $SPY/slow; grep -q 3 double.sh; }";
    world.configure(&format!("[checks]\n{TEST}\nslow = {{ run = '{slow}', final = true }}"));
    world.role("coder", "good $n; echo Done.");
    world.role("reviewer", "if [ $n = 1 ]; then revise More; else approve; fi");
    let run = world.run(&["run", TASK], "passed");
    // A red result may be confirmed by a clean pass.
    assert_eq!(world.spied("slow").replace("# 2\n# 2", "# 2"), "# 2\n# 3\n");
    assert_eq!(run["unreviewed"], serde_json::json!([]));
}

#[test]
fn a_reviewer_with_something_new_each_round_meets_the_limit() {
    let world = World::new();
    world.role("coder", "good $n; echo Done.");
    world.role("reviewer", "revise \"Nit $n\"");
    assert_has(&world.run(&["run", TASK], "paused")["findings"].to_string(), "Nit 4");
    world.run(&["resume"], "paused");
    assert_eq!(world.calls("reviewer").len(), 4);
}

#[test]
fn the_limits_on_calls_and_money_pause_and_can_be_raised() {
    let world = World::new();
    world.role("coder", r#"good; report '"cost_usd": 1.5'"#);
    world.role("reviewer", r#"report '"verdict": "approve", "cost_usd": 0.5'"#);
    assert_has(text(&world.run(&["run", TASK, "--max-calls", "1"], "paused")["reason"]), "limit on calls");
    assert_has(
        text(&world.run(&["resume", "--max-calls", "5", "--max-usd", "1"], "paused")["reason"]),
        "$0.50 over",
    );
    assert_eq!(world.run(&["resume", "--max-usd", "5"], "passed")["cost_usd"], 2.0);
}

#[test]
fn a_limit_on_money_pauses_a_backend_that_reports_no_cost() {
    let world = World::new();
    assert_has(text(&world.run(&["run", TASK, "--max-usd", "5"], "paused")["reason"]), "reports no cost");
    assert_eq!(world.roles(), ["coder"]);
}

#[test]
fn a_call_that_streams_past_the_budget_is_stopped() {
    let world = World::new();
    let stream = r#"echo '{"type":"system","subtype":"init","session_id":"s"}'
        echo '{"type":"result","subtype":"error_max_budget_usd","is_error":true,"total_cost_usd":3}'; sleep 600"#;
    let program = world.program("spy/claude", &format!("cat > /dev/null; {stream}"));
    world.configure(&format!("[backends.claude]\ncommand = ['{program}']"));
    let run = world.run(&["run", TASK, "--backend", "claude", "--max-usd", "1"], "paused");
    assert_has(text(&run["reason"]), "$2.00 over");
    world.nothing_is_left();
}

/// The coder's first call ends well, with a notice that its quota resets in `seconds`.
fn spent_for(seconds: u64) -> World {
    let world = World::new();
    let reset = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + seconds;
    let notice = format!("echo 'Claude AI usage limit reached|{reset}'");
    world.role("coder", &format!("if [ $n = 1 ]; then {notice}; else good; echo Done.; fi"));
    world
}

#[test]
fn a_spent_quota_waits_for_its_reset() {
    let world = spent_for(2);
    let done = world.plain(&["run", TASK]);
    assert_eq!((done.code, world.attempts("coder")), (0, vec![1, 1]));
    assert_has(&done.err, "waiting");
}

#[test]
fn a_long_wait_shows_the_time_left_and_can_be_interrupted() {
    let world = spent_for(2 * 3600 - 90);
    let live = world.start(&["run", TASK]);
    until("the wait", || world.plain(&["log"]).out.contains("waiting 1h 5"));
    live.signal(Signal::INT);
    assert_eq!(live.finish().code, 130);
    world.run(&["resume"], "passed");
}

#[test]
fn a_reset_past_max_wait_pauses_and_names_the_time() {
    let world = spent_for(24 * 3600);
    assert_has(text(&world.run(&["run", TASK], "paused")["reason"]), "UTC, which is past max_wait");
}

#[test]
fn a_fallback_takes_over_from_a_spent_quota() {
    let world = spent_for(24 * 3600);
    world.place("home/.config/gatecrew/config.toml", "fallback = ['spare']");
    world.configure(&format!(
        "[backends.spare]\ncommand = ['env', 'SPARE=1', 'sh', '{}/agent.sh']",
        world.spy.display()
    ));
    world.run(&["run", TASK], "passed");
    assert_eq!(
        [1, 2, 3].map(|call| world.spied(&format!("call-{call}/env")).contains("SPARE")),
        [false, true, true]
    );
}

#[test]
fn a_refused_login_pauses_at_once() {
    let world = World::new();
    world.role("coder", "if [ $n = 1 ]; then echo '401 Unauthorized' >&2; exit 1; fi; good; echo Done.");
    assert_has(text(&world.run(&["run", TASK], "paused")["reason"]), "check the login");
    world.run(&["resume"], "passed");
    assert_eq!(world.attempts("coder"), [1, 1]);
}
