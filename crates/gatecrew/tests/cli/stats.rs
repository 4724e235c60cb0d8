//! `stats`.

use serde_json::{Value, json};

use crate::world::{TASK, World, assert_has};

fn stats(world: &World, flags: &[&str]) -> Value {
    serde_json::from_str(&world.plain(&[&["stats", "--json"], flags].concat()).out).unwrap()
}

/// Some figures of the row that has `name`.
fn figures(rows: &Value, name: &str, keys: &[&str]) -> Value {
    let row = rows.as_array().unwrap().iter().find(|row| row["role"] == name || row["name"] == name);
    keys.iter().map(|key| row.unwrap_or_else(|| panic!("no {name} in {rows}"))[key].clone()).collect()
}

#[test]
fn rounds_catches_and_costs_add_up_across_runs() {
    let world = World::new();
    assert_eq!(world.plain(&["stats"]).out, "No runs to count.\n");
    world.role("coder", r#"if [ $n = 1 ]; then broken; else good $n; fi; report '"cost_usd": 0.25'"#);
    world.role("reviewer", "if [ $n = 1 ]; then revise Wrong; else approve; fi");
    world.run(&["run", TASK], "passed");
    world.run(&["run", TASK], "passed");

    let all = stats(&world, &[]);
    assert_eq!(all["statuses"], json!({"passed": 2}));
    assert_eq!(json!([all["calls"], all["cost_usd"], all["known_cost_usd"]]), json!([7, null, 1.0]));
    let keys = ["calls", "judged", "first_pass_rate", "mean_rounds", "cost_usd", "reviews", "objections"];
    assert_eq!(figures(&all["roles"], "coder", &keys), json!([4, 2, 0.5, 2.0, 1.0, 0, 0]));
    assert_eq!(figures(&all["roles"], "reviewer", &keys), json!([3, 0, null, null, null, 3, 1]));
    let keys = ["judged", "caught", "rejections", "calls"];
    assert_eq!(figures(&all["gates"], "The check gate", &keys), json!([2, 1, 1, 0]));
    assert_eq!(figures(&all["gates"], "The review by reviewer", &keys), json!([2, 1, 1, 3]));
    assert_eq!(figures(&all["checks"], "test", &["caught"]), json!([1]));
    let text = world.plain(&["stats"]).out;
    ["2 runs: 2 passed", "cost ≥$1.00", "50% (1/2)", "unknown"]
        .iter()
        .for_each(|part| assert_has(&text, part));
}

#[test]
fn a_rejection_counts_against_the_author_who_is_sent_it() {
    let world = World::new();
    let steps = "[{agent: coder, prompt: Go}, {agent: implement, prompt: Go}]";
    world.workflow("pair", &format!("steps: [{{steps: {steps}, gates: [review: reviewer]}}]"));
    world.role("coder", "good $n; report");
    world.role("implement", "echo Notes >notes.txt; report");
    world.role("reviewer", "if [ $n = 1 ]; then revise Wrong; else approve; fi");
    world.run(&["run", TASK, "-w", "pair"], "passed");
    let roles = &stats(&world, &[])["roles"];
    assert_eq!(figures(roles, "coder", &["judged", "first_pass", "rounds"]), json!([1, 0, 2]));
    assert_eq!(figures(roles, "implement", &["judged", "first_pass", "rounds"]), json!([1, 1, 1]));
}

#[test]
fn work_that_a_gate_has_yet_to_judge_is_no_first_pass() {
    let world = World::new();
    world.run(&["run", TASK, "--max-calls", "1"], "paused");
    assert_eq!(
        figures(&stats(&world, &[])["roles"], "coder", &["calls", "first_pass_rate"]),
        json!([1, null])
    );
}

#[test]
fn runs_are_chosen_by_repository_and_time() {
    let mut world = World::new();
    world.run(&["run", TASK], "passed");
    for (since, runs) in
        [("7d", 1), ("12h", 1), ("2001-01-31", 1), ("2999-01-31", 0), ("2999-01-31T10:00Z", 0)]
    {
        assert_eq!(stats(&world, &["--since", since])["runs"], runs, "{since}");
    }
    assert_eq!(world.plain(&["stats", "--since", "soon"]).code, 2);
    world.repo = world.spy.clone();
    world.git(&["init", "-q"]);
    assert_eq!(json!([stats(&world, &[])["runs"], stats(&world, &["--all"])["runs"]]), json!([0, 1]));
}
