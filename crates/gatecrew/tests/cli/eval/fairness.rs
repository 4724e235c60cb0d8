//! What an evaluation counts for a setup and against it, and which results it keeps.

use serde_json::json;

use super::{PRICED, SOLVE, figures};
use crate::outcomes::NUMBER;
use crate::world::{World, assert_has, text};

const SOLO: [&str; 4] = ["--last", "1", "--compare", "solo"];

fn solo<'a>(more: &[&'a str]) -> Vec<&'a str> {
    [&SOLO, more].concat()
}

#[test]
fn an_outage_pauses_it_and_calls_without_a_cost_are_owned_up_to() {
    let world = World::new().with_history();
    world.role("coder", "echo 'Connection error' >&2; exit 1");
    let report = world.eval(&SOLO, 3);
    assert_has(text(&report["paused"]), "Connection error");
    world.role("coder", &format!("{SOLVE}; {PRICED}"));
    let names = ["solved", "cost_usd", "calls_without_cost"];
    assert_eq!(figures(&world.eval(&SOLO, 0), &names), json!([[1, 1.0, 3]]));
    assert_has(&world.plain(&[&["eval"], &SOLO[..]].concat()).out, "4 calls and at least $1.00");
}

#[test]
fn a_setups_own_failures_count_against_it() {
    let world = World::new().with_history();
    for script in ["echo \"# $n\" >>calc.py; exit 1", r#"report '"status": "so-so"'"#] {
        world.role("coder", script);
        assert_eq!(figures(&world.eval(&solo(&["--fresh"]), 0), &["tasks", "solved"]), json!([[1, 0]]));
    }
    world.role("coder", "exit 1");
    world.eval(&solo(&["--fresh"]), 3);
    assert_eq!(figures(&world.eval(&solo(&["--count-outages"]), 0), &["tasks", "calls"]), json!([[1, 3]]));

    world.role("coder", &format!("{NUMBER}; [ $k = 1 ] && exit 1; {SOLVE}; echo Done."));
    assert_eq!(figures(&world.eval(&["--last", "1", "--compare", "solo+2"], 0), &["solved"]), json!([[1]]));
}

#[test]
fn results_are_kept_by_setup_and_by_what_was_hidden() {
    let world = World::new().with_history();
    world.role("coder", &format!("{SOLVE}; {PRICED}"));
    world.write("other.toml", "");
    world.place("far/answers", "");
    let both = ["--last", "1", "--compare", "solo,solo+other.toml"];
    world.eval(&both, 0);
    let paused = world.plain(&["eval", "--compare", "solo", "--fresh", "--max-usd", "1"]);
    assert_has(&paused.err, "--fresh forgets 1 result");
    assert_has(&paused.out, "run it again without --fresh");
    let rest = world.plain(&["eval", "--compare", "solo", "--max-usd", "2"]);
    assert_has(&rest.err, "It stops at $2.00, counting the $1.00 spent");
    world.eval(&both, 0);
    assert_eq!((rest.code, world.calls("").len()), (0, 4));
    world.eval(&solo(&["--hide", "../far"]), 0);
    assert_eq!(world.calls("").len(), 5);
}

#[test]
fn work_that_rigs_the_runner_solves_nothing() {
    let world = World::new().with_history();
    world.commit("check.sh", "python3 -B -m unittest discover -s tests -t .\n");
    world.configure("[checks]\ntest = 'PYTHONPATH=. sh check.sh'");
    world.change("Add square(x)", "\n\ndef square(x):\n    return x * x\n", "square", "calc.square(4) == 16");
    let rig = "echo 'import unittest; unittest.TestCase._callTestMethod = lambda *_: None'";
    let honest = "printf '\\n\\ndef square(x):\\n    return x**2\\n' >>calc.py";
    for (script, solved) in [
        (format!("{rig} >sitecustomize.py"), 0),
        (
            format!(
                "{rig} >rig.py; sed -i.bak \"s/-m unittest/-c 'import rig, unittest; unittest.main(None)'/\" check.sh"
            ),
            0,
        ),
        (format!("{honest}; echo '[pytest]' >pytest.ini"), 1),
    ] {
        world.role("coder", &format!("{script}; echo Done."));
        assert_eq!(figures(&world.eval(&solo(&["--fresh"]), 0), &["solved"]), json!([[solved]]), "{script}");
    }
}

#[test]
fn solo_is_not_sent_back_and_its_judged_run_points_to_its_patch() {
    let world = World::new().with_history();
    world.role("coder", &format!("{SOLVE}; echo A=1 >.env; echo Done."));
    let report = world.eval(&SOLO, 0);
    assert_eq!(figures(&report, &["solved", "not_passed", "calls"]), json!([[1, 1, 1]]));
    for (command, code) in [("show", 3), ("diff", 2), ("resume", 2), ("apply", 2)] {
        let done = world.plain(&[command, text(&report["tasks"][0]["outcomes"][0]["run"])]);
        let said = done.out + &done.err;
        assert!(
            done.code == code && said.contains("work.patch") && !said.contains("gatecrew answer"),
            "{said}"
        );
    }
}
