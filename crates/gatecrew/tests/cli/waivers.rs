//! What a run went on without, or threw away, is said in every view.

use serde_json::json;

use crate::serve::Served;
use crate::world::{TASK, World, assert_has, report, text};

#[test]
fn a_waiver_covers_the_failure_that_was_shown_and_its_gate_has_not_passed() {
    let world = World::new();
    world.configure(
        "[checks]\nlint = 'test ! -e faults || { cat faults; echo \"took $$ ms in $PWD\"; false; }'",
    );
    world.workflow("once", "steps:\n  - { agent: coder, gates: [{ check: all, rounds: 1 }] }\n");
    world.role(
        "coder",
        "good $n; echo error: zebra >faults; [ $n -lt 3 ] || echo error: okapi >>faults; report",
    );
    world.run(&["run", TASK, "-w", "once"], "paused");
    let run = world.run(&["answer", "--waive", "lint"], "passed");
    assert_eq!(
        (&run["gates"][0]["ruling"], &run["gates"][0]["waived"]),
        (&json!("waived"), &json!(["lint"]))
    );
    assert_eq!((run["waived"].as_array().unwrap().len(), text(&run["waived"][0]["id"])), (1, "lint"));
    assert_has(&report(&run), "The check gate: waived");
    let page = Served::start(&world).get(&format!("/run?id={}", text(&run["run"])));
    assert_eq!(page["graph"][0]["gates"][0]["state"], "waived");
    assert_eq!(page["rounds"][0]["rulings"], json!([["The check gate", "waived"]]));

    // The same complaint on other files may hide another.
    assert_has(
        text(&world.run(&["revise", "--text", "Add a mark."], "paused")["reason"]),
        "what you waived before",
    );
    world.run(&["answer", "--waive", "lint"], "paused");
    world.run(&["answer", "--approve"], "passed");
    let worse = world.run(&["revise", "--text", "Add another."], "paused");
    assert_has(&worse["findings"].to_string(), "okapi");
    assert_eq!(worse["questions"][0]["options"]["waive"][0], "lint");
}

#[test]
fn what_a_reader_wrote_is_named_as_thrown_away() {
    let world = World::new();
    world.workflow("reads", "steps:\n  - { agent: coder, access: read }\n");
    world.role("coder", "good; echo noise >notes.local; report");
    let done = world.plain(&["run", TASK, "-w", "reads"]);
    let run: serde_json::Value = serde_json::from_str(&world.plain(&["show", "--json"]).out).unwrap();
    assert_eq!(run["discarded"], json!({"coder": ["double.sh"]}));
    for said in [done.err, done.out, report(&run)] {
        assert_has(&said, "coder has read access, so its changes were thrown away: double.sh");
    }
}

/// A run that has paused, since its reviewer's one round ended with an S5. Later reviews approve.
pub fn with_a_critical_finding() -> World {
    let world = World::new();
    world.workflow("once", "steps: [{ agent: coder, gates: [check: all, { review: reviewer, rounds: 1 }] }]");
    let finding = json!({"severity": "S5", "file": "double.sh", "line": 1, "title": "Deletes the data", "detail": "All of it."});
    let objects = format!(r#"report '"verdict": "revise", "findings": [{finding}]'"#);
    world.role("reviewer", &format!("if [ $n = 1 ]; then {objects}; else approve; fi"));
    world.run(&["run", "Task", "-w", "once"], "paused");
    world
}

#[test]
fn a_waived_finding_keeps_its_severity_and_place() {
    let world = with_a_critical_finding();
    let run = world.run(&["answer", "--waive", "f1", "--text", "So be it."], "passed");
    assert_has(&run["waived_findings"].to_string(), "S5");
    assert_has(&report(&run), "(S5, reviewer, `double.sh:1`): So be it.\n  - The finding says: All of it.");
    for command in ["show", "log"] {
        assert_has(&world.plain(&[command]).out, "f1 S5 Deletes the data (double.sh:1): So be it.");
    }
}

#[test]
fn each_way_to_accept_claims_is_offered_and_the_person_is_not_called_the_user() {
    let world = World::new();
    world.workflow("bare", "steps: [{ agent: coder, gates: [ask: Ship?] }]");
    world.commit("calc.py", "\"\"\"\n>>> 1 + 1\n2\n\"\"\"\n");
    world.role("coder", "good; echo all: >Makefile; echo '# Nothing.' >calc.py; report");
    world.run(&["run", TASK, "-w", "bare"], "paused");
    let asked = world.run(&["answer", "--approve"], "paused");
    assert_has(text(&asked["reason"]), "calc.py (changes or removes a doctest)");
    let shown = world.plain(&["show"]).out;
    for words in ["# accept all ", "answer 1 --waive=c1", "Your review passed in round 1"] {
        assert_has(&shown, words);
    }
}
