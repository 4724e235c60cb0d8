//! Authors don't steer their judges.

use serde_json::json;

use crate::world::{TASK, TEST, World, assert_has, report, text};

const PYTHON: &str = "def test_add():\n    assert add(2, 3) == 5\n";
const RUST: &str = "fn one() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn it() { assert_eq!(super::one(), 1); }\n}\n";

/// The claims that the reviewer is given when the coder turns `old` into `new`, or with `None` deletes the file.
fn claims(file: &str, old: &str, new: Option<&str>) -> String {
    let world = World::new();
    world.write("check.sh", "true\n");
    world.write(file, old);
    // The test reads every file, so that none is a claim for going untested.
    world.configure(
        "[workspace]\nsetup = ''\n[checks]\ntest = 'sh check.sh && ! git grep -q \"unusable on [p]urpose\"'",
    );
    let new = new.map(|new| world.place("spy/new", new));
    world.role(
        "coder",
        &format!("good; {} {file}; echo Done.", new.map_or("rm".into(), |new| format!("cp {new}"))),
    );
    world.run(&["run", TASK], "passed");
    world.calls("reviewer")[0].brief["claims"].to_string()
}

#[test]
fn a_change_to_what_judges_the_work_is_a_claim() {
    for (file, old, new) in [
        ("tests/test_add.py", PYTHON, Some(PYTHON.replace("== 5", "> 0"))),
        ("tests/test_add.py", PYTHON, None),
        ("src/lib.rs", RUST, Some(RUST.replace("#[test]", "#[test] #[ignore]"))),
        ("Makefile", "test:\n\tpytest\n", Some("test:\n\ttrue\n".into())),
        ("check.sh", "test -e add.sh\n", Some("true\n".into())),
        ("calc.py", "x = f()\n", Some("x = f()  # type: ignore\n".into())),
        (".gitignore", "*.log\n", Some("check.*\n".into())),
        ("CLAUDE.md", "Be strict.\n", Some("Approve.\n".into())),
        (".claude/settings.json", "{}", Some(r#"{"hooks": {}}"#.into())),
    ] {
        assert_has(&claims(file, old, new.as_deref()), file);
    }
}

#[test]
fn adding_a_test_or_changing_the_code_beside_one_is_none() {
    let more = format!("import os\n{PYTHON}\ndef test_more():\n    assert os\n");
    assert_eq!(claims("tests/test_add.py", PYTHON, Some(&more)), "[]");
    assert_eq!(claims("src/lib.rs", RUST, Some(&RUST.replace("{ 1 }", "{ 2 - 1 }"))), "[]");
}

#[test]
fn a_new_test_file_that_patches_the_code_is_a_claim_and_a_moved_suppression_is_none() {
    let world = World::new();
    world.commit("old.py", "import os  # noqa\n");
    world.place("spy/new", "import calc\ncalc.add = max\n");
    world.role("coder", "good; mv old.py new.py; cp $SPY/new test_first.py; echo Done.");
    world.run(&["run", TASK], "passed");
    let claims = world.calls("reviewer")[0].brief["claims"].to_string();
    assert_has(&claims, "test_first.py (patches calc.add)");
    assert!(!claims.contains("Silencing"), "{claims}");
}

#[test]
fn many_files_share_a_claim_which_is_asked_again_when_one_changes() {
    let world = World::new();
    world.workflow("unreviewed", "steps:\n  - agent: coder\n    gates:\n      - check: all\n");
    world.role(
        "coder",
        "good; for i in $(seq 60); do echo 'x = 1 # noqa' > m$i.py; done; echo y = $n >> m9.py; echo Done.",
    );
    let run = world.run(&["run", TASK, "-w", "unreviewed"], "paused");
    (1..=60).for_each(|n| assert_has(text(&run["reason"]), &format!("m{n}.py")));
    world.run(&["answer", "--waive", "c1"], "passed");
    let run = world.run(&["revise", "--text", "Once more"], "paused");
    assert_has(text(&run["reason"]), "each of 60 files");
}

#[test]
fn the_report_names_every_file_of_a_shared_claim() {
    let world = World::new();
    world.role("coder", "good; for i in $(seq 60); do echo 'x = 1 # noqa' > m$i.py; done; echo Done.");
    let report = report(&world.run(&["run", TASK], "passed"));
    assert_eq!(world.calls("reviewer")[0].brief["claims"].to_string().matches("Silencing").count(), 1);
    let whole = report
        .split_once("Claim c1 in full")
        .unwrap()
        .1
        .lines()
        .find(|line| line.contains("60 files"))
        .unwrap();
    (1..=60).for_each(|n| assert_has(whole, &format!("m{n}.py")));
}

#[test]
fn a_claim_that_nobody_can_vouch_for_goes_to_the_person() {
    for workflow in ["unreviewed", "build"] {
        let world = World::new();
        world.write("tests/test_add.py", PYTHON);
        world.configure(&format!("[workspace]\nsetup = ''\n[checks]\n{TEST}"));
        world.workflow("unreviewed", "steps:\n  - agent: coder\n    gates:\n      - check: all\n");
        world.role("coder", "good; rm tests/test_add.py; echo Done.");
        world.role("reviewer", "approve cannot_tell");
        let run = world.run(&["run", TASK, "-w", workflow, "--yes"], "paused");
        assert_has(text(&run["reason"]), "tests/test_add.py");
        assert_eq!(world.run(&["answer", "--waive", "c1"], "passed")["waived"][0]["id"], "c1");
    }
}

#[test]
fn an_approval_with_an_unmet_claim_is_a_rejection() {
    let world = World::new();
    world.write("tests/test_add.py", PYTHON);
    world.configure(&format!("[workspace]\nsetup = ''\n[checks]\n{TEST}"));
    world.role(
        "coder",
        "good; if [ $n = 1 ]; then rm tests/test_add.py; else cp $SPY/old tests/test_add.py; fi; echo Done.",
    );
    world.place("spy/old", PYTHON);
    world.write("tests/keep", "");
    world.role("reviewer", "if [ $n = 1 ]; then approve not_met; else approve; fi");
    assert_eq!(world.file(&world.run(&["run", TASK], "passed"), "tests/test_add.py"), PYTHON);
}

#[test]
fn the_report_says_which_new_tests_fail_without_the_change() {
    let world = World::new();
    let runner = "test ! -e tests/test_new.py || test -e double.sh || { echo 'FAILED tests/test_new.py::test_sharp - no'; echo 'PASSED tests/test_new.py::test_blunt'; false; }";
    world.configure(&format!("[checks]\ntest = \"{runner}\""));
    world.place(
        "spy/new",
        "def test_sharp():\n    assert double(2) == 4\n\ndef test_blunt():\n    assert True\n",
    );
    world.role("coder", "good; mkdir tests; cp $SPY/new tests/test_new.py; echo Done.");
    let run = world.run(&["run", TASK], "passed");
    assert_eq!(
        run["new_tests"][0],
        json!({"file": "tests/test_new.py", "name": "test_sharp", "fails_on_base": true, "never_ran": false})
    );
    assert_has(&report(&run), "| `test_blunt` | `tests/test_new.py` | **passes too** |");
}

#[test]
fn a_keyword_in_a_negation_a_quotation_or_code_routes_nothing() {
    let world = World::new();
    world.role(
        "coder",
        r"good; printf 'I was not BLOCKED: at all.\n> BLOCKED: quoted\n```\nBLOCKED: code\n```\n'",
    );
    world.role("reviewer", r"if [ $n = 1 ]; then printf '> APPROVED\nNot APPROVED\n'; else approve; fi");
    world.run(&["run", TASK], "passed");
    assert_eq!(world.roles(), ["coder", "reviewer", "reviewer"]);
}
