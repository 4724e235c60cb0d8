//! Checks that a role proposes where detection has none, and changed code that no test runs.

use crate::world::{TASK, World, assert_has, report, text};

const PROPOSAL: &str = r#"report '"status": "done", "setup": "echo made > made.local",
  "checks": [{"name": "test", "run": "test -f made.local && sh tests/add_test.sh"}]'"#;

/// A project with a test, and nothing that says how to run it.
fn undetectable() -> World {
    let world = World::new();
    world.configure("");
    world.commit("tests/add_test.sh", "[ \"$(sh add.sh 1 2)\" = 3 ]\n");
    world
}

#[test]
fn proposed_checks_judge_the_work_and_are_remembered() {
    let world = undetectable();
    world.role("check-finder", PROPOSAL);
    world.role("coder", "if [ $n = 1 ]; then broken; else good; cat made.local > $SPY/saw; fi; echo Done.");
    let run = world.run(&["run", TASK], "passed");
    assert_eq!(world.roles(), ["coder", "check-finder", "coder", "reviewer"]);
    assert_eq!((world.spied("saw").as_str(), &run["checks"][0]["passed"]), ("made\n", &true.into()));
    assert_has(&world.calls("reviewer")[0].prompt, "sh tests/add_test.sh");
    assert_has(&report(&run), "check-finder proposed these commands");

    let again = world.run(&["run", TASK], "passed");
    assert_eq!((&again["calls"], text(&again["checks"][0]["name"])), (&2.into(), "test"));
    assert_has(&report(&again), "check-finder proposed these commands");
}

#[test]
fn a_proposal_that_runs_no_test_is_not_used() {
    let world = undetectable();
    world.role(
        "check-finder",
        r#"report '"status": "done", "checks": [{"name": "test", "run": "sh -n add.sh"}]'"#,
    );
    let run = world.run(&["run", TASK], "paused");
    assert_has(text(&run["reason"]), "The project has tests, and no check runs them");
    assert_has(&world.calls("check-finder")[1].prompt, "so they run none");
    let run = world.run(&["answer", "--waive", "checks"], "passed");
    assert_eq!(text(&run["waived"][0]["id"]), "checks");

    // The same files would get the same answer.
    world.run(&["run", TASK], "paused");
    assert_eq!(world.calls("check-finder").len(), 2);
}

#[test]
fn a_config_with_checks_is_never_second_guessed() {
    let world = undetectable();
    world.configure("[checks]\nlint = 'sh -n add.sh'");
    world.run(&["run", TASK], "passed");
    assert_eq!(world.roles(), ["coder", "reviewer"]);
}

#[test]
fn a_language_that_no_test_runs_is_a_claim_and_is_shown() {
    let world = World::new();
    world.role("coder", "good; echo '# changed' >> add.sh; mkdir lib; echo '(((' > lib/app.ex; echo Done.");
    let run = world.run(&["run", TASK], "passed");
    assert_eq!(run["untested"], serde_json::json!(["lib/app.ex"]));
    assert_has(
        &world.calls("reviewer")[0].prompt,
        "The changes to lib/app.ex are right, although no test runs",
    );
    assert_has(&report(&run), "No test runs lib/app.ex");
    assert_has(&world.plain(&["show"]).out, "No test runs lib/app.ex");
}

const PYTHON_TEST: &str =
    "import calc, unittest\nclass T(unittest.TestCase):\n    def test_one(self): assert calc.ONE == 1\n";

fn python() -> World {
    let world = World::new();
    world.write("calc.py", "ONE = 1\nTWO = 2\n");
    world.write("test_calc.py", PYTHON_TEST);
    world.configure("");
    world.workflow("once", "steps:\n  - { agent: coder, gates: [{ check: all, rounds: 1 }] }\n");
    world
}

#[test]
fn tests_that_all_skip_themselves_are_no_pass() {
    let world = python();
    world.commit("test_calc.py", &PYTHON_TEST.replace("class", "@unittest.skip('later')\nclass"));
    world.role("coder", "echo 'ONE = 3' >calc.py; report");
    assert_has(text(&world.run(&["run", TASK], "paused")["reason"]), "passes without running one");
}

#[test]
fn a_further_test_command_of_ci_counts_if_it_passes_on_the_base() {
    let world = python();
    world.write("tests/cli.sh", "grep -q 'TWO = 2' calc.py\n");
    world.write("tests/staging.sh", "exit 1\n");
    let steps = "[{run: python -m unittest}, {run: sh tests/cli.sh}, {run: sh tests/staging.sh}]";
    world.commit(".github/workflows/ci.yml", &format!("on: push\njobs:\n  test:\n    steps: {steps}\n"));
    world.role("coder", "echo 'ONE = 1' >calc.py; report");
    let run = world.run(&["run", TASK, "-w", "once"], "paused");
    assert_has(text(&run["reason"]), "Check test-cli fails");
    assert!(!text(&run["reason"]).contains("staging"));
    assert_has(&run["notes"].to_string(), "tests/staging.sh`. Here that fails before any change");
}

#[test]
fn neither_a_linter_nor_a_tested_neighbour_vouches_for_a_file() {
    let world = python();
    let lint = "lint = 'for f in *.py; do python3 -B -m ast $f >/dev/null || exit; done'";
    world.configure(&format!("[checks]\n{lint}\ntest = 'python3 -B -m unittest'"));
    world.role("coder", "echo '# tidy' >>calc.py; echo 'print(1)' >cli.py; report");
    assert_eq!(world.run(&["run", TASK], "passed")["untested"], serde_json::json!(["cli.py"]));
}
