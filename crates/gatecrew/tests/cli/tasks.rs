//! Task graphs and the merge queue, with real git.

use serde_json::{Value, json};

use crate::live::{HOLD, until};
use crate::world::{TASK, World, assert_has, text};

const RUN: [&str; 4] = ["run", TASK, "-w", "fan"];
/// Waits until tasks a and b have both begun, so that they start from the same commit.
const MEET: &str = "touch $SPY/met-$task; until [ -e $SPY/met-a ] && [ -e $SPY/met-b ]; do sleep 0.05; done";

fn task(id: &str, paths: &[&str], after: &[&str]) -> Value {
    let brief = format!("Write {id}");
    json!({"id": id, "agent": "coder", "brief": brief, "why": "It is needed.", "paths": paths, "after": after})
}

/// `gates` are each task's, and `closing` those of the whole.
fn fan(tasks: &[Value], gates: &str, closing: &str, coder: &str) -> World {
    let world = World::new();
    let each =
        format!("{{each: plan.tasks, steps: [{{agent: coder, gates: [{gates}]}}], gates: [{closing}]}}");
    world.workflow(
        "fan",
        &format!("steps: [{{id: plan, agent: architect, access: read, expects: tasks}}, {each}]"),
    );
    world.role("architect", &format!("cat <<'END'\n{}\nEND", json!({"tasks": tasks})));
    world.role("coder", coder);
    world
}

fn pair() -> [Value; 2] {
    [task("a", &[], &[]), task("b", &[], &[])]
}

fn tasks_of(world: &World, role: &str) -> Vec<String> {
    world.calls(role).iter().map(|call| text(&call.brief["task"]).to_owned()).collect()
}

#[test]
fn each_task_has_its_own_port_and_commit() {
    let world = fan(&pair(), "", "", &format!("echo $PORT > $SPY/port-$task; {MEET}; good; echo Done."));
    let (before, run) = (world.checkout(), world.run(&RUN, "passed"));
    assert_ne!(world.spied("port-a"), world.spied("port-b"));
    let log = world.git(&["log", "--format=%s", &format!("main..{}", text(&run["branch"]))]);
    assert!(["Write a\nWrite b\n", "Write b\nWrite a\n"].contains(&log.as_str()), "{log}");
    assert_eq!(world.checkout(), before);
}

#[test]
fn a_conflict_is_resolved_on_the_new_base_and_reviewed_again() {
    let coder = format!(
        "{MEET}; if [ $n = 1 ]; then echo $task > line; else cp line $SPY/seen; echo both > line; fi; echo Done."
    );
    let world = fan(&pair(), "{review: reviewer}", "", &coder);
    assert_eq!(world.file(&world.run(&RUN, "passed"), "line"), "both\n");
    assert_has(&world.spied("seen"), "<<<<<<<");
    assert_eq!((world.calls("coder").len(), world.calls("reviewer").len()), (3, 3));
}

#[test]
fn a_red_merge_goes_back_to_its_author() {
    let coder = format!("{MEET}; good; if [ $n = 1 ]; then touch $task.on; else rm $task.on; fi; echo Done.");
    let world = fan(&pair(), "{check: all}", "", &coder);
    world.configure("[checks]\ntest = 'if [ -e a.on ] && [ -e b.on ]; then echo Both are on; false; fi'");
    let files = world.files(&world.run(&RUN, "passed"));
    assert_eq!(files.iter().filter(|file| file.ends_with(".on")).count(), 1);
    assert_has(&world.calls("coder")[2].prompt, "Both are on");
}

#[test]
fn a_stuck_task_keeps_its_ref_and_goes_on_when_answered() {
    let tasks = [task("a", &["a"], &[]), task("b", &["b"], &["a"]), task("c", &["c"], &[])];
    let coder = r#"good $n; if [ $task$n = a1 ]; then report '"status": "blocked"'; else echo Done.; fi"#;
    let world = fan(&tasks, "", "", coder);
    world.run(&RUN, "paused");
    let run = world.run(&["resume"], "paused");
    assert_eq!(world.git(&["show", &format!("{}:a/done.txt", text(&run["unmerged"][0]))]), "a 1\n");
    assert_eq!((world.file(&run, "c/done.txt").as_str(), world.calls("coder").len()), ("c 1\n", 2));
    let run = world.run(&["answer", "--text", "Go on."], "passed");
    assert_eq!((world.file(&run, "b/done.txt").as_str(), &run["unmerged"]), ("b 1\n", &json!([])));
}

#[test]
fn a_closing_finding_goes_to_the_files_owner() {
    let world = fan(&pair(), "", "{review: reviewer}", "good $n; echo Done.");
    world.role("reviewer", "if [ $n = 1 ]; then revise Racy b/done.txt; else approve; fi");
    assert_eq!(world.file(&world.run(&RUN, "passed"), "b/done.txt"), "b 2\n");
    assert_eq!(tasks_of(&world, "coder")[2..], ["b"]);
}

#[test]
fn a_lockfile_and_odd_names_are_in_scope_and_an_odd_stray_is_not() {
    let coder = "mkdir -p web 'my dir'; echo '{}' > web/package.json; echo '{}' > web/package-lock.json
                 touch 'my dir/-ü\n.txt'; if [ $n = 1 ]; then touch './-st ray'; else rm './-st ray'; fi; echo Done.";
    let world =
        fan(&[task("a..b", &["web/package.json", "my dir/**"], &[])], "{review: reviewer}", "", coder);
    assert!(world.files(&world.run(&RUN, "passed")).contains(&"my dir/-ü\n.txt".into()));
    let findings = world.calls("coder")[1].brief["findings"].clone();
    assert_eq!((findings.as_array().unwrap().len(), text(&findings[0]["file"])), (1, "-st ray"));
}

#[test]
fn a_graph_that_is_killed_goes_on_where_it_was() {
    let tasks = [task("a", &["a"], &[]), task("b", &["b"], &["a"]), task("c", &["c"], &["b"])];
    let coder = format!("good; if [ $task$n = b1 ]; then echo half > b/half; {HOLD}; fi; echo Done.");
    let world = fan(&tasks, "{check: all}", "", &coder);
    let live = world.hold(&RUN);
    until("the second call", || world.calls("coder").len() == 2);
    world.crash(live);
    assert_eq!(world.file(&world.run(&["resume"], "passed"), "b/half"), "half\n");
    assert_eq!(tasks_of(&world, "coder"), ["a", "b", "b", "c"]);
}

#[test]
fn a_task_can_add_a_follow_up() {
    let more = json!({"tasks": [task("hoist", &["hoist"], &[])]});
    let coder = format!("good; if [ $task = a ]; then echo '{more}'; else ls a/done.txt; fi");
    let world = fan(&[task("a", &["a"], &[])], "", "", &coder);
    assert!(world.files(&world.run(&RUN, "passed")).contains(&"hoist/done.txt".into()));
}
