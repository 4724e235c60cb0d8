//! Checks are judged test by test.

use serde_json::{Value, json};

use crate::world::{TASK, World, assert_has, report, text};

const ADD: &str = "def add(a, b): return a + b";

fn test_file(name: &str, assertion: &str) -> String {
    format!(
        "import calc, os, unittest\nclass T(unittest.TestCase):\n    def test_{name}(self): assert {assertion}\n"
    )
}

/// A Python project with `test_add`, and more tests by their names and assertions.
fn project(more: &[(&str, &str)]) -> World {
    let world = World::new();
    world.write("calc.py", &format!("{ADD}\n"));
    for (name, assertion) in [("add", "calc.add(2, 3) == 5")].iter().chain(more) {
        world.write(&format!("test_{name}.py"), &test_file(name, assertion));
    }
    world.configure("[checks]\ntest = 'python3 -B -m unittest'");
    world.workflow("once", "steps:\n  - { agent: coder, gates: [{ check: all, rounds: 1 }] }\n");
    world
}

fn writes(world: &World, calc: &str) {
    world.place("spy/calc", calc);
    world.role("coder", "cp $SPY/calc calc.py; report");
}

fn claims(world: &World) -> String {
    world.calls("reviewer").last().unwrap().brief["claims"].to_string()
}

fn once(world: &World, status: &str) -> Value {
    world.run(&["run", TASK, "-w", "once"], status)
}

#[test]
fn failures_are_sorted_by_what_the_base_did() {
    let world = project(&[("known", "False"), ("half", "calc.half")]);
    writes(&world, "def add(a, b): return a - b\nhalf = 1\n");
    let run = once(&world, "paused");
    assert_eq!(
        run["checks"][0]["failures"],
        json!({
            "new": ["test_add.T.test_add"], "shared": ["test_known.T.test_known"],
            "fixed": ["test_half.T.test_half"], "flaky": [],
        })
    );
    assert_has(text(&run["reason"]), "Check test fails (test_add.T.test_add)");
    assert_has(text(&run["findings"][0]["detail"]), "Shared with the base: test_known.T.test_known");
    assert_has(&report(&run), "Fixed, in test: `test_half.T.test_half`");
    assert_has(&std::fs::read_to_string(text(&run["checks"][0]["tests"]["list"])).unwrap(), "test_half");
}

#[test]
fn a_new_failure_is_tried_again_before_the_author_hears_of_it() {
    let world = project(&[(
        "shaky",
        "not hasattr(calc, 'new') or os.path.exists(os.environ['SPY'] + '/tried') or os.mkdir(os.environ['SPY'] + '/tried')",
    )]);
    writes(&world, &format!("{ADD}\nnew = 1\n"));
    let run = world.run(&["run", TASK], "passed");
    assert_eq!(world.roles(), ["python-coder", "reviewer"]);
    assert_has(&claims(&world), "flaky (test_shaky.T.test_shaky)");
    assert_eq!(run["checks"][0]["failures"]["flaky"], json!(["test_shaky.T.test_shaky"]));
}

#[test]
fn leaving_early_is_red_with_or_without_a_sign_of_the_runner() {
    let world = project(&[]);
    writes(&world, "import os\nos._exit(0)\n");
    assert_has(&once(&world, "paused")["findings"].to_string(), "ended before their summary");
    world.configure("[checks]\ntest = 'PYTHONPATH=. python3 -B -m unittest'");
    assert_has(&once(&world, "paused")["findings"].to_string(), "where the base ran 1");
}

#[test]
fn tests_that_no_longer_run_and_new_ones_that_never_did_are_claims_until_they_do() {
    let world = project(&[("more", "calc.add(0, 0) == 0")]);
    world.place("spy/new", &test_file("double", "True"));
    world.place("spy/calc", "import unittest\ndef add(a, b): raise unittest.SkipTest\n");
    world.role(
        "coder",
        "if [ $n = 1 ]; then cp $SPY/calc calc.py; mkdir tests; cp $SPY/new tests/double.py
         else git checkout -q main -- calc.py; mv tests/double.py test_double.py; fi; report",
    );
    let run = world.run(&["run", TASK], "passed");
    let said = claims(&world);
    assert_has(&said, "They are: test_add.T.test_add; test_more.T.test_more.");
    assert_has(&said, "They are: test_double in tests/double.py.");
    assert_has(&report(&run), "| `test_double` | `tests/double.py` | **never ran**");

    let run = world.run(&["revise", "--text", "Let them run."], "passed");
    assert!(!claims(&world).contains("They are"), "{}", claims(&world));
    assert_eq!((&run["new_tests"], &run["checks"][0]["tests"]["passed"]), (&json!([]), &json!(3)));
}

#[test]
fn a_waiver_is_remembered_for_as_long_as_the_base_fails_the_test() {
    let world = project(&[("known", "False")]);
    writes(&world, &format!("{ADD}\n# tidy\n"));
    once(&world, "paused");
    world.run(&["answer", "--waive", "test", "--text", "Needs zebras"], "passed");
    let again = once(&world, "passed");
    assert_has(text(&again["waived"][0]["what"]), "test_known");
    assert_has(text(&again["waived"][0]["reason"]), "Needs zebras");

    writes(&world, "def add(a, b): return 0\n");
    assert_has(text(&once(&world, "paused")["reason"]), "test_add");

    writes(&world, &format!("{ADD}\n# tidy\n"));
    world.commit("test_known.py", &test_file("known", "True"));
    once(&world, "passed");
    world.commit("test_known.py", &test_file("known", "False"));
    once(&world, "paused");
}

#[test]
fn a_waiver_never_stretches_over_tests_that_may_not_have_run_or_been_named() {
    let unittest = "python3 -B -m unittest";
    for (command, warning) in [
        (format!("{unittest} -f"), "stops at a failure"),
        (format!("{unittest} test_add test_known && {unittest} test_zero"), "stops at a failure"),
        ("python3 -B counting.py".into(), "doesn't name every failure"),
    ] {
        let world = project(&[("known", "False"), ("zero", "calc.add(0, 0) == 0")]);
        let counting = "import calc\nfailed = 1 + (calc.add(0, 0) != 0)\nprint(f'Ran 3 tests in 0.1s\\nFAILED (failures={failed})')\nexit(1)";
        world.write("counting.py", counting);
        world.configure(&format!("[checks]\ntest = '{command}'"));
        world.workflow("it", "steps: [{ agent: coder, gates: [{ check: all }] }]");
        writes(&world, &format!("{ADD}\n# tidy\n"));
        assert_has(text(&world.run(&["run", TASK, "-w", "it"], "paused")["reason"]), warning);
        world.run(&["answer", "--waive", "test"], "passed");
        writes(&world, "def add(a, b): return 5\n");
        world.run(&["revise", "--text", "Simplify."], "paused");
        world.run(&["run", TASK, "-w", "it"], "paused");
    }
}

#[test]
fn only_a_junit_report_that_this_run_wrote_counts() {
    let world = World::new();
    let suite = "<testsuite><testcase name=\"adds\"/></testsuite>";
    world.write("out/committed.xml", "<testsuite><testcase name='stale'/></testsuite>");
    world.write("run.sh", &format!("test -e double.sh || echo '{suite}' >out/fresh.xml\n"));
    world.configure("[checks]\ne2e = { run = 'sh run.sh', junit = 'out/*.xml' }");
    world.workflow("once", "steps:\n  - { agent: coder, gates: [{ check: all, rounds: 1 }] }\n");
    assert_has(&once(&world, "paused")["findings"].to_string(), "where the base ran 1.");

    world.configure("[checks]\ne2e = { run = 'true', junit = '../*.xml' }");
    assert_has(&world.plain(&["run", TASK]).err, "no pattern for files in the repository");
}

#[test]
fn asking_for_results_never_makes_a_check_red_and_leaves_no_file() {
    let world = project(&[]);
    world.configure("[checks]\ntest = 'git status --porcelain --ignored | { ! grep .; } && ! env | grep gatecrew-results'");
    let run = once(&world, "passed");
    assert_eq!(run["checks"][0]["tests"], Value::Null);
}

#[test]
fn a_failure_beyond_what_the_log_holds_reaches_the_author() {
    let world = World::new();
    let noise = "head -c 70000000 /dev/zero | tr -c x x; echo";
    world.configure(&format!(
        "[checks]\nlint = 'test ! -e bad || {{ {noise}; echo error: zebra$((6 * 7)); {noise}; false; }}'"
    ));
    world.role("coder", "good; if [ $n = 1 ]; then touch bad; else rm bad; fi; report");
    world.run(&["run", TASK], "passed");
    assert_has(&world.calls("coder")[1].prompt, "error: zebra42");
}

#[test]
fn a_failure_in_the_middle_of_a_long_log_reaches_the_author() {
    let world = project(&[]);
    let noise = "yes \"error: $(printf %0200d 0)\" | head -n 3000";
    world.configure(&format!(
        "[checks]\ntest = '{noise}; python3 -B -m unittest 2>&1; s=$?; {noise}; exit $s'"
    ));
    world.role(
        "coder",
        "[ $n = 1 ] && echo 'add = max' >calc.py || { git checkout -q main -- calc.py; good; }; report",
    );
    world.run(&["run", TASK], "passed");
    let prompt = &world.calls("python-coder")[1].prompt;
    assert_has(prompt, "New: test_add.T.test_add");
    assert_has(prompt, "assert calc.add(2, 3) == 5");
}

#[test]
fn a_pipe_hides_no_failure() {
    let world = project(&[]);
    world.configure("[checks]\ntest = 'python3 -B -m unittest 2>&1 | cat'");
    writes(&world, "def add(a, b): return a - b\n");
    assert_has(text(&once(&world, "paused")["reason"]), "Check test fails (test_add.T.test_add)");
}

#[test]
fn a_failing_test_that_stops_running_is_not_mended() {
    let world = project(&[("mul", "calc.mul()")]);
    writes(&world, &format!("{ADD}\nimport unittest\ndef mul(): raise unittest.SkipTest\n"));
    world.run(&["run", TASK], "passed");
    assert_has(&claims(&world), "They are: test_mul.T.test_mul.");
}

#[test]
fn one_unlucky_run_of_the_base_excuses_nothing() {
    let mark = "os.environ['SPY'] + '/tried'";
    let world = project(&[(
        "port",
        &format!("hasattr(calc, 'new') is False and (os.path.exists({mark}) or os.mkdir({mark}))"),
    )]);
    writes(&world, &format!("{ADD}\nnew = 1\n"));
    assert_eq!(once(&world, "paused")["checks"][0]["failures"]["new"], json!(["test_port.T.test_port"]));
}

#[test]
fn a_waived_test_hides_no_namesake_in_another_file() {
    let world = World::new();
    for name in ["add", "mul"] {
        let test =
            format!("require('node:test')('works', () => require('node:assert')(require('./calc').{name}))");
        world.write(&format!("{name}.test.js"), &test);
    }
    world.write("calc.js", "exports.add = true\n");
    world.configure("[checks]\ntest = 'node --test'");
    world.workflow("once", "steps:\n  - { agent: coder, gates: [{ check: all, rounds: 1 }] }\n");
    world.role("coder", "echo '// tidy' >>calc.js; report");
    once(&world, "paused");
    world.run(&["answer", "--waive", "test"], "passed");
    world.role("coder", "echo 'exports.mul = true' >calc.js; report");
    assert_eq!(once(&world, "paused")["checks"][0]["failures"]["new"], json!(["works (in add.test.js)"]));
}

#[test]
#[ignore = "needs Go: PATH=$(.ci/install-toolchains):$PATH"]
fn with_real_go_no_result_comes_from_its_cache() {
    let world = World::new();
    world.write("go.mod", "module ex.com/app\ngo 1.19\n");
    world.write("cmd/main.go", "package main\nfunc main() {}\n");
    let body = "if exec.Command(\"go\", \"run\", \"../cmd\").Run() != nil { t.Fail() }";
    world.write(
        "e2e/a_test.go",
        &format!(
            "package e2e\nimport (\"os/exec\"; \"testing\")\nfunc TestRuns(t *testing.T) {{ {body} }}\n"
        ),
    );
    world.configure("[checks]\ntest = 'go test ./... && touch $SPY/checked'");
    world.workflow("once", "steps:\n  - { agent: coder, gates: [{ check: all, rounds: 1 }] }\n");
    world.role(
        "coder",
        "until [ -e $SPY/checked ]; do sleep 0.1; done; sed -i 's/{}/{ panic(1) }/' cmd/main.go; report",
    );
    assert_has(text(&once(&world, "paused")["reason"]), "TestRuns");
}
