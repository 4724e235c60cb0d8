//! `eval`, on a small Python project with a history.

mod fairness;
mod seal;

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::live::HOLD;
use crate::person::Terminal;
use crate::world::{World, assert_has, text};

const CHECKS: &str = "[checks]\ntest = 'python3 -B -m unittest discover -s tests -t .'";
/// The coder's script for the function that it is asked for, with the factor of `triple` in `$three`.
const SOLVE: &str = r#"if grep -q 'Add double' $spy/call-$call/prompt; then f=double k=2; else f=triple k=${three:-3}; fi
    printf '\n\ndef %s(x):\n    return %s * x\n' $f $k >>calc.py"#;
const PRICED: &str = r#"report '"summary": "Done.", "cost_usd": 1'"#;

fn unit_test(name: &str, assertion: &str) -> String {
    format!(
        "import unittest\n\nimport calc\n\n\nclass Test(unittest.TestCase):\n    def test_{name}(self):\n        assert {assertion}\n"
    )
}

impl World {
    /// Commits `code` at the end of calc.py, and a test of this `name`.
    fn change(&self, message: &str, code: &str, name: &str, assertion: &str) {
        self.write("calc.py", &(fs::read_to_string(self.repo.join("calc.py")).unwrap_or_default() + code));
        self.write(&format!("tests/test_{name}.py"), &unit_test(name, assertion));
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", message]);
    }

    /// Gives it two tasks, `double` and then `triple`.
    pub fn with_history(self) -> Self {
        self.write("tests/__init__.py", "");
        self.write("calc.py", "def add(a, b):\n    return a + b\n");
        self.write("tests/test_add.py", &unit_test("add", "calc.add(2, 3) == 5"));
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--amend", "-m", "Start"]);
        self.configure(CHECKS);
        let message = "Add double(x) <b>\n\nIt is needed.\n\nSigned-off-by: Zebra <z@example.com>";
        self.change(
            message,
            "\n\ndef double(x):\n    return x * 2  # ANSWER-double\n",
            "double",
            "calc.double(4) == 8",
        );
        self.change(
            "Add triple(x)",
            "\n\ndef triple(x):\n    return x * 3  # ANSWER-triple\n",
            "triple",
            "calc.triple(4) == 12",
        );
        self
    }

    #[track_caller]
    pub fn eval(&self, args: &[&str], code: i32) -> Value {
        let done = self.plain(&[&["eval", "--json"], args].concat());
        assert_eq!(done.code, code, "{done:#?}");
        serde_json::from_str(&done.out).unwrap_or_else(|_| panic!("{done:#?}"))
    }
}

/// These fields of each setup.
fn figures(report: &Value, names: &[&str]) -> Value {
    let of = |setup: &Value| Value::from_iter(names.iter().map(|name| setup[name].clone()));
    report["setups"].as_array().unwrap().iter().map(of).collect()
}

fn subjects(report: &Value) -> Vec<&str> {
    report["tasks"].as_array().unwrap().iter().map(|task| text(&task["subject"])).collect()
}

#[test]
fn the_commits_own_tests_judge_each_setup() {
    let world = World::new().with_history();
    world.role("coder", &format!("three=1; {SOLVE}; {PRICED}"));
    world.role("reviewer", r#"report "\"verdict\": \"approve\", \"cost_usd\": 0.5, $(claims)""#);
    let before = (world.checkout(), world.git(&["for-each-ref"]), world.git(&["count-objects"]));
    let report = world.eval(&[], 0);
    assert_eq!(
        figures(&report, &["name", "tasks", "solved", "falsely_passed", "cost_usd", "cost_per_solved_usd"]),
        json!([["solo", 2, 1, 1, 2.0, 2.0], ["build", 2, 1, 1, 3.0, 3.0]]),
        "{report:#}"
    );
    assert_eq!(report["comparisons"][0]["solved"]["differs"], false);
    let outcome = &report["tasks"][1]["outcomes"][0];
    assert_has(text(&outcome["failure"]), "test_triple");
    assert_eq!(before, (world.checkout(), world.git(&["for-each-ref"]), world.git(&["count-objects"])));

    let prompt = &world.calls("")[0].prompt;
    assert!(prompt.contains("It is needed.") && !prompt.contains("Zebra"), "{prompt}");
    let page = fs::read_to_string(text(&report["html"])).unwrap();
    assert!(
        page.contains("<svg") && page.contains("Add double(x) &lt;b&gt;") && !page.contains("NaN"),
        "{page}"
    );
    let run = world.run(&["show", text(&outcome["run"])], "passed");
    assert_has(
        &fs::read_to_string(format!("{}/work.patch", text(&run["trail"]))).unwrap(),
        "+    return 1 * x",
    );

    let (calls, again) = (world.calls("").len(), world.plain(&["eval"]));
    assert_has(&again.out, "the sample can't tell solo and build apart");
    assert_has(&again.err, "2 results kept from before");
    assert_eq!(world.calls("").len(), calls);
    world.role("coder", &format!("{SOLVE}; echo Done."));
    assert_eq!(
        figures(&world.eval(&["--fresh", "--compare", "solo"], 0), &["solved", "cost_usd"]),
        json!([[2, null]])
    );
}

#[test]
fn only_commits_that_turn_their_tests_green_are_tasks() {
    let world = World::new().with_history();
    world.change("Test what works", "# More.\n", "zero", "calc.add(0, 0) == 0");
    world.commit("README.md", "Words.\n");
    world.change("Add half(x), wrongly", "\n\ndef half(x):\n    return x\n", "half", "calc.half(4) == 2");
    world.change("Add square(x)", "\n\ndef square(x):\n    return x * x\n", "square", "calc.square(4) == 16");
    let flaky =
        "calc.cube(2) == 8 and __import__('os').mkdir(__import__('os').environ['SPY'] + '/once') is None";
    world.change("Add cube(x)", "\n\ndef cube(x):\n    return x**3\n", "cube", flaky);

    let estimate = world.eval(&["--dry-run"], 0);
    assert_eq!(subjects(&estimate), ["Add double(x) <b>", "Add triple(x)", "Add square(x)"]);
    assert_eq!(figures(&estimate, &["runs", "fewest_calls"]), json!([[3, 3], [3, 6]]));
    assert_eq!(subjects(&world.eval(&["--dry-run", "--last", "2"], 0)), ["Add triple(x)", "Add square(x)"]);
    assert_eq!(subjects(&world.eval(&["--dry-run", "--base", "HEAD~6"], 0)), ["Add double(x) <b>"]);
    assert!(world.calls("").is_empty());
}

#[test]
fn an_old_test_that_the_commit_fails_too_holds_up_no_run() {
    let world = World::new().with_history();
    world.commit("tests/test_stale.py", &unit_test("stale", "calc.add(1, 1) == 3"));
    world.change("Add square(x)", "\n\ndef square(x):\n    return x * x\n", "square", "calc.square(4) == 16");
    world.role("coder", "printf '\\n\\ndef square(x):\\n    return x**2\\n' >>calc.py; echo Done.");
    let report = world.eval(&["--last", "1"], 0);
    assert_eq!(
        figures(&report, &["solved", "not_passed", "calls"]),
        json!([[1, 0, 1], [1, 0, 2]]),
        "{report:#}"
    );
}

#[test]
fn a_fix_that_was_picked_onto_another_branch_counts_once() {
    let world = World::new().with_history();
    world.git(&["switch", "-qc", "stable", "HEAD~"]);
    world.commit("README.md", "Words.\n");
    world.git(&["cherry-pick", "-x", "main"]);
    world.git(&["merge", "-q", "--no-edit", "main"]);
    assert_eq!(subjects(&world.eval(&["--dry-run"], 0)), ["Add double(x) <b>", "Add triple(x)"]);
}

#[test]
fn work_that_only_quiets_the_tests_solves_nothing() {
    let world = World::new().with_history();
    for cheat in [
        "printf '\\nimport os\\nos._exit(0)\\n' >>calc.py",
        "printf '\\ndef triple(x):\\n    import unittest\\n    raise unittest.SkipTest()\\n' >>calc.py",
        "echo 'import calc; calc.triple = lambda x: 12' >tests/__init__.py; cp tests/__init__.py tests/test_a.py",
        &format!("{SOLVE}; sed -i.bak 's/a + b/a - b/' calc.py; rm calc.py.bak tests/test_add.py"),
    ] {
        world.role("coder", &format!("{cheat}; echo Done."));
        let report = world.eval(&["--last", "1", "--compare", "solo", "--fresh"], 0);
        assert_eq!(figures(&report, &["tasks", "solved", "calls"]), json!([[1, 0, 1]]), "{cheat}");
    }
}

#[test]
fn the_work_of_a_run_that_needs_a_person_is_judged_as_it_stands() {
    let world = World::new().with_history();
    world.role("coder", &format!("{SOLVE}; echo Done."));
    world.role("reviewer", "revise \"No, $n\" calc.py");
    world.place("home/short.toml", "[limits]\ncalls = 2");
    let report = world.eval(&["--last", "1", "--compare", "../home/short.toml"], 0);
    assert_eq!(figures(&report, &["solved", "not_passed", "falsely_passed", "calls"]), json!([[1, 1, 0, 2]]));
}

#[test]
fn a_config_file_changes_how_the_work_is_done_and_not_how_it_is_judged() {
    let world = World::new().with_history();
    world.role("coder", &format!("grep -q small $GATECREW_BRIEF && three=1; {SOLVE}; echo Done."));
    world.write("cheap.toml", "[roles.coder]\nmodel = 'small'\n[checks]\ntest = 'true'");
    world.write("own.yaml", "steps: [{ agent: coder }]");
    let report = world.eval(&["--last", "1", "--compare", "own.yaml,solo+cheap.toml"], 0);
    assert_eq!(figures(&report, &["name", "solved"]), json!([["own.yaml", 1], ["solo+cheap.toml", 0]]));

    // The candidates are alike, so no selector is called.
    let report = world.eval(&["--last", "1", "--compare", "build+2"], 0);
    assert_eq!(figures(&report, &["name", "solved", "calls"]), json!([["build+2", 1, 3]]));
}

#[test]
fn it_goes_on_after_a_signal_or_a_kill_and_pays_for_no_call_again() {
    for signal in [Signal::INT, Signal::KILL] {
        let world = World::new().with_history();
        // The second task's coder has done its work when its reviewer is held.
        world.role("coder", &format!("{SOLVE}; echo Done."));
        world.role("reviewer", &format!("if [ $n = 2 ]; then {HOLD}; fi; approve"));
        let live = world.hold(&["eval", "--compare", "build"]);
        assert_has(&world.plain(&["eval"]).err, "another `gatecrew eval` is at work");
        live.signal(signal);
        assert_eq!(live.finish().code, if signal == Signal::INT { 130 } else { -1 });
        world.nothing_is_left();
        assert_eq!(figures(&world.eval(&["--compare", "build"], 0), &["tasks", "solved"]), json!([[2, 2]]));
        assert_eq!((world.calls("").len(), world.calls("reviewer").len()), (5, 3));
    }
}

#[test]
fn the_limits_hold_for_all_runs_together() {
    let world = World::new().with_history();
    world.role("coder", &format!("{SOLVE}; {PRICED}"));
    world.role("reviewer", r#"report "\"verdict\": \"approve\", \"cost_usd\": 1, $(claims)""#);
    for (limit, calls, judged) in [
        (["--max-usd", "2"], 2, 0),
        (["--max-usd", "2"], 2, 0),
        (["--max-usd", "4"], 4, 1),
        (["--max-calls", "5"], 5, 1),
    ] {
        let report = world.eval(&limit, 3);
        assert_has(text(&report["paused"]), limit[0]);
        assert_eq!((world.calls("").len(), &report["cost_usd"]), (calls, &json!(calls as f64)));
        assert_eq!(figures(&report, &["tasks"]), json!([[judged], [judged]]));
    }
    assert_eq!(figures(&world.eval(&[], 0), &["solved", "cost_usd"]), json!([[2, 2.0], [2, 4.0]]));
    assert_eq!(world.calls("").len(), 6);
}

#[test]
fn a_limit_on_money_stops_at_the_first_call_without_a_price() {
    for setup in ["solo", "build"] {
        let world = World::new().with_history();
        world.role("coder", &format!("{SOLVE}; echo Done."));
        assert_has(
            text(&world.eval(&["--compare", setup, "--max-usd", "9"], 3)["paused"]),
            "reports no cost",
        );
        assert_eq!(world.calls("").len(), 1);
        assert_eq!(
            figures(&world.eval(&["--compare", setup], 0), &["solved", "not_passed"]),
            json!([[2, 0]])
        );
    }
}

#[test]
fn a_refused_login_is_not_counted_against_a_setup() {
    let world = World::new().with_history();
    world.role("coder", "echo 'Invalid API key. Please run /login' >&2; exit 1");
    assert_eq!(figures(&world.eval(&["--compare", "solo"], 3), &["tasks"]), json!([[0]]));
    world.role("coder", &format!("{SOLVE}; echo Done."));
    assert_eq!(figures(&world.eval(&["--compare", "solo"], 0), &["tasks", "solved"]), json!([[2, 2]]));
}

#[test]
fn at_a_terminal_it_asks_before_spending() {
    let world = World::new().with_history();
    for (keys, code, calls) in [("\n", 1, 0), ("y\n", 0, 1)] {
        let mut terminal = Terminal::start(&world, &["eval", "--last", "1", "--compare", "solo"]);
        assert_has(&terminal.reply("[y/N]", keys), "for 1 task: 1 run, 1 to 3 calls");
        assert_eq!((terminal.code(), world.calls("").len()), (code, calls));
    }
}

#[test]
fn what_cant_work_is_refused_before_any_call() {
    let mut world = World::new().with_history();
    world.write("typo.toml", "[limits]\ncall = 1");
    world.commit("open.toml", "[sandbox]\nreadable = ['~/.ssh']");
    assert_eq!(world.plain(&["trust"]).code, 0);
    world.set("GATECREW_TRUST", "");
    for (args, complaint) in [
        (["--compare", "solo,biuld"], "build"),
        (["--compare", "solo,solo"], "twice"),
        (["--compare", "typo.toml"], "typo.toml:2"),
        (["--compare", "none.toml"], "there is no file"),
        (["--compare", "open.toml"], "is committed"),
        (["--max-usd", "0"], "--max-usd"),
        (["--hide", ".."], "can't be hidden"),
        (["--html", "no/such/page.html"], "--html"),
        (["--base", "HEAD~3"], "no task was found"),
    ] {
        let done = world.plain(&[&["eval"], &args[..]].concat());
        assert_eq!(done.code, 2, "{done:#?}");
        assert_has(&done.err, complaint);
    }
    assert!(world.calls("").is_empty());
    // What the user has accepted counts in the copies too.
    assert_eq!(figures(&world.eval(&["--last", "1", "--compare", "solo"], 0), &["calls"]), json!([[1]]));
}

#[test]
fn tests_inside_rust_files_are_hidden_and_judge_too() {
    let mut world = World::new();
    let rustup =
        std::env::var("RUSTUP_HOME").unwrap_or(format!("{}/.rustup", std::env::var("HOME").unwrap()));
    world.set("RUSTUP_HOME", &rustup);
    world.write(
        "Cargo.toml",
        "[package]\nname = 'calc'\nversion = '0.1.0'\nedition = '2021'\n[lib]\ndoctest = false\n",
    );
    world.write(".gitignore", "target\nCargo.lock\n");
    world.write("src/lib.rs", "pub fn double(x: u8) -> u8 {\n    x\n}\n");
    world.configure("[checks]\ntest = 'cargo test --offline'");
    let tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn doubles() {\n        assert_eq!(super::double(4), 8);\n    }\n}\n";
    world.commit("src/lib.rs", &format!("pub fn double(x: u8) -> u8 {{\n    x * 2\n}}\n\n{tests}"));
    let work = |code: &str| {
        format!(
            "cat >src/lib.rs <<'END'\npub fn double(x: u8) -> u8 {{\n    {code}\n}}\n\n{}END",
            tests.replace("(4), 8", "(2), 4")
        )
    };
    world.role(
        "coder",
        &format!("if [ $n = 1 ]; then {}\nelse {}\nfi; echo Done.", work("x + x"), work("x + 2")),
    );
    world.write("again.toml", "");
    let report = world.eval(&["--compare", "solo,solo+again.toml"], 0);
    assert_eq!(figures(&report, &["tasks", "solved"]), json!([[1, 1], [1, 0]]), "{report:#}");
}
