//! `run -w bug-hunt`.

use serde_json::Value;

use crate::world::{World, assert_has, text};

const HUNT: [&str; 3] = ["run", "-w", "bug-hunt"];
/// `test FILE ASSERTION` writes a test, and `found TITLE FILE` a finding.
const TOOLS: &str = r#"
test() { printf 'import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        assert %s\n' "$2" > "tests/$1"; }
found() { printf '{"severity": "S4", "title": "%s", "detail": "See test_it in tests/%s."}' "$1" "$2"; }
"#;

fn project(hunter: &str) -> World {
    let world = World::new();
    world.git(&["rm", "-q", "add.sh"]);
    ["cart/total.py", "users/name.py", "tests/__init__.py"].iter().for_each(|file| world.write(file, ""));
    world.write(
        "tests/test_old.py",
        "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): pass\n",
    );
    world.configure("[checks]\ntest = 'python3 -B -m unittest discover -s tests -t .'");
    world.role("bug-hunter", &format!("{TOOLS}{hunter}"));
    world
}

fn titles(run: &Value) -> Vec<&str> {
    let mut titles: Vec<_> =
        run["findings"].as_array().unwrap().iter().map(|found| text(&found["title"])).collect();
    titles.sort();
    titles
}

#[test]
fn only_bugs_with_a_failing_test_are_reported_and_kept() {
    let world = project(
        r#"test test_$task.py False; test test_ok_$task.py True; test test_typo_$task.py '(('
        report "\"findings\": [$(found "Real $task" test_$task.py), $(found Passes test_ok_$task.py),
          $(found Typo test_typo_$task.py), {\"title\": \"A hunch\"}]""#,
    );
    let run = world.run(&HUNT, "passed");
    assert_eq!(world.roles(), ["bug-hunter", "bug-hunter"]);
    assert_eq!(titles(&run), ["Real cart", "Real users"]);
    assert_eq!(run["checks"][0]["passed"], false);
    assert_has(&run["waived"].to_string(), "Check test");
    assert_has(&run["waived"].to_string(), "Dropped 3 findings");
    let added = world.git(&["diff", "--name-only", "main", text(&run["branch"])]);
    assert_eq!(added, "tests/test_cart.py\ntests/test_users.py\n");
}

#[test]
fn a_hunter_cannot_make_its_test_fail_by_changing_the_code() {
    let world = project(
        r#"if [ $n = 1 ]; then echo 1/0 > $task/$(ls $task); else git checkout -q HEAD~ -- $task; fi
        test test_$task.py "__import__('$task.' + '$(ls $task)'[:-3])"
        report "\"findings\": [$(found Planted test_$task.py)]""#,
    );
    let run = world.run(&HUNT, "passed");
    assert_has(&world.calls("bug-hunter").last().unwrap().prompt, "outside the paths");
    assert!(titles(&run).is_empty());
    assert_eq!(run["commit"], run["base"]);
}

#[test]
fn tests_that_were_red_already_prove_nothing() {
    let world = project(r#"test test_$task.py True; report "\"findings\": [$(found Old test_$task.py)]""#);
    world.commit(
        "tests/test_old.py",
        "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): 1/0\n",
    );
    assert!(titles(&world.run(&HUNT, "passed")).is_empty());
}
