//! `runs`, `show`, `log` and `diff`.

use serde_json::Value;

use crate::world::{TASK, World, assert_has, finish, report, text};

#[test]
fn runs_are_found_by_prefix_and_from_any_folder() {
    let world = World::new();
    let (first, second) = (world.run(&["run", "First"], "passed"), world.run(&["run", "Second"], "passed"));
    assert_eq!(world.run(&["show"], "passed"), second);
    let id = text(&first["run"]);
    assert_eq!(world.run(&["show", &id[..id.len() - 2]], "passed"), first);
    assert_has(&world.plain(&["show", &id[..4]]).err, "several runs");
    assert_eq!(world.plain(&["show", "%"]).code, 2);

    let listed = finish(
        world.gatecrew(&["runs", "--json"]).current_dir(world.repo.join(".gatecrew")).spawn().unwrap(),
    );
    assert_eq!(serde_json::from_str::<Value>(&listed.out).unwrap(), Value::from([second, first]));
}

#[test]
fn a_diff_can_be_applied() {
    let world = World::new();
    let run = world.run(&["run", TASK], "passed");
    std::fs::write(world.root.join("patch"), world.plain(&["diff"]).out).unwrap();
    world.git(&["apply", "../patch"]);
    assert_eq!(std::fs::read_to_string(world.repo.join("double.sh")).unwrap(), world.file(&run, "double.sh"));
    assert_eq!(world.plain(&["diff", "--stat"]).out, "    +2     -0  double.sh\n");
}

#[test]
fn an_agents_text_is_neither_control_codes_nor_markup() {
    let mut world = World::new();
    world.env.push(("CLICOLOR_FORCE".into(), "1".into()));
    world.role("reviewer", r"revise '\u001b]0;title\u0007<img src=x> [a](b)'");
    let live = world.plain(&["run", "Task \u{1b}]0;title\u{7}"]);
    for output in [live.out, live.err, world.plain(&["log"]).out, world.plain(&["runs"]).out] {
        assert_has(&output, "0;title");
        assert!(!output.contains("\u{1b}]") && !output.contains('\u{7}'));
    }
    assert_has(&report(&world.run(&["show"], "paused")), r"\<img src=x> \[a\](b)");
}

#[test]
fn the_log_tells_the_run_again() {
    let world = World::new();
    world.run(&["run", TASK], "passed");
    assert_has(&world.plain(&["log"]).out, "✓ test passed");
    let rows = world.plain(&["log", "--json"]).out;
    let last: Value = serde_json::from_str(rows.lines().last().unwrap()).unwrap();
    assert_eq!(last["told"]["entry"]["event"]["stopped"]["status"], "passed");
}

#[test]
fn the_closing_commands_name_the_run_by_a_number_that_stays_its_own() {
    let world = World::new();
    let first = world.plain(&["run", TASK]);
    assert_has(&first.out, "gatecrew apply 1 ");
    let wrong = world.plain(&["cancel", "2"]);
    assert_eq!(wrong.code, 2);
    assert_has(&wrong.err, "no run has the number 2");
    let second = world.run(&["run", "Add another"], "passed");
    assert_eq!(second["number"], 2);
    assert_eq!(world.run(&["show", "1"], "passed")["title"], TASK);
    assert!(world.plain(&["runs"]).out.starts_with(&format!("2  {}", text(&second["run"]))));
}
