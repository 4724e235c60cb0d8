//! Runs that released versions stored still open and resume. A folder of `tests/stored` is never written again: a
//! change that breaks it needs a migration.

mod making;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::mcp::Client;
use crate::serve::Served;
use crate::watch::Screen;
use crate::world::{World, assert_has, finish, report, text, trail};

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(name)
}

/// A world that holds the stored run, and the run's id. `show` says of it what the release said.
fn restored(name: &str) -> (World, String) {
    let stored = folder(name);
    let world = World::new();
    let read = |name: &str| fs::read_to_string(stored.join(name)).unwrap();
    let shown: Value = serde_json::from_str(&read("shown.json")).unwrap();
    let (id, state) = (text(&shown["run"]), world.root.join("state"));
    let mut import = world.command("git", &["fast-import", "--quiet", "--force"]);
    import.stdin(File::open(stored.join("repository.fast-export")).unwrap());
    assert_eq!(finish(import.spawn().unwrap()).code, 0);
    let blobs = state.join("blobs").join(id);
    fs::create_dir_all(&blobs).unwrap();
    for blob in fs::read_dir(stored.join("blobs")).unwrap().map(Result::unwrap) {
        fs::copy(blob.path(), blobs.join(blob.file_name())).unwrap();
    }
    let journal = read("journal.sql").replace("@ROOT@", world.root.to_str().unwrap());
    rusqlite::Connection::open(state.join("journal.sqlite")).unwrap().execute_batch(&journal).unwrap();

    let run = world.run(&["show", id], text(&shown["status"]));
    for (name, value) in shown.as_object().unwrap() {
        assert_holds(&run[name], value);
    }
    (world, id.to_owned())
}

/// Later releases may add fields.
#[track_caller]
fn assert_holds(now: &Value, then: &Value) {
    match (now, then) {
        (_, Value::Object(fields)) => fields.iter().for_each(|(name, field)| assert_holds(&now[name], field)),
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then));
        }
        _ => assert_eq!(now, then),
    }
}

/// Every view has all of the run's calls, and each of the things that were `said` in it.
fn opens_whole(world: &World, id: &str, said: &[&str]) {
    let has_all = |shown: &str| said.iter().for_each(|words| assert_has(shown, words));
    let run: Value = serde_json::from_str(&world.plain(&["show", id, "--json"]).out).unwrap();
    let (status, calls) = (text(&run["status"]), run["history"].as_array().unwrap().len());
    let printed = |args: &[&str]| {
        let done = world.plain(args);
        assert!(done.err.is_empty() && [0, 3].contains(&done.code), "{args:?}: {done:#?}");
        done.out
    };
    for args in [&["show", id][..], &["runs", "--all"], &["show", id, "--report"], &["log", id, "--json"]] {
        assert_has(&printed(args).to_lowercase(), if args[0] == "log" { "add double.sh" } else { status });
    }
    for args in [&["log", id][..], &["watch", id, "--plain"]] {
        let narration = printed(args);
        has_all(&narration);
        assert_eq!(narration.matches(" on scripted").count(), calls, "{narration}");
    }
    has_all(&printed(&["show", id, "--html"]));
    let stats: Value = serde_json::from_str(&printed(&["stats", "--all", "--json"])).unwrap();
    assert_eq!(stats["statuses"], json!({status: 1}));
    let (patch, on_branch) = (printed(&["diff", id]), printed(&["diff", id, "--branch"]));
    assert_eq!(on_branch, world.git(&["diff", text(&run["base"]), text(&run["commit"])]));
    assert_has(&patch, &on_branch);

    let served = Served::start(world);
    let page = served.get(&format!("/run?id={id}"));
    let spans = page["timeline"]["spans"].as_array().unwrap().iter();
    assert_eq!(spans.filter(|span| ["work", "review"].contains(&text(&span["kind"]))).count(), calls);
    assert_ne!(page["graph"][0]["state"], "waiting");
    for round in 0..page["rounds"].as_array().unwrap().len() {
        assert_ne!(served.get(&format!("/part?id={id}&name=diff/{round}"))["files"], json!([]));
    }

    let mut client = Client::connect(world);
    assert_eq!(client.json("show_run", json!({"run": id}))["status"], status);
    assert_eq!(client.call("read_run", json!({"run": id, "part": "diff"})).unwrap(), patch);
    client.close();

    let mut screen = Screen::open(world, &[id]);
    screen.at(&format!("{status}  Add double.sh"), "");
    screen.at(&format!("{calls} call"), "q");
    assert_eq!(screen.code(), 0);
}

/// The task of each call that has written since the run was restored, sorted. Outside tasks that is "".
fn authors(world: &World) -> Vec<String> {
    let writers = world.calls("").into_iter().filter(|call| call.brief["access"] == "write");
    let mut tasks: Vec<String> =
        writers.map(|call| call.brief["task"].as_str().unwrap_or_default().into()).collect();
    tasks.sort();
    tasks
}

/// It has had a red check, a finding and three tasks, and waits at an `ask` before its last step.
#[test]
fn a_run_of_0_1_at_an_ask_is_approved() {
    let ((world, id), stored) = (restored("0.1"), folder("0.1"));
    let (id, read) = (id.as_str(), |name: &str| fs::read_to_string(stored.join(name)).unwrap());
    opens_whole(&world, id, &["Finish it?"]);
    let passed = world.run(&["answer", id, "--approve"], "passed");
    assert_eq!(world.roles(), ["writer", "judge"], "a finished call was made again");
    assert_eq!(world.file(&passed, "c/done.txt"), "c 1\n");
    let names = fs::read_dir(stored.join("trail")).unwrap().map(|file| file.unwrap().file_name());
    for name in names.map(|name| name.into_string().unwrap()).filter(|name| !name.ends_with("report.md")) {
        assert!(trail(&passed).contains(&name), "{name}");
        let written = fs::read_to_string(Path::new(text(&passed["trail"])).join(&name)).unwrap();
        assert_eq!(written, read(&format!("trail/{name}")));
    }
}

#[test]
fn a_finished_run_of_0_1_stays_passed_and_can_be_revised() {
    let (world, id) = restored("0.1-finished");
    opens_whole(&world, &id, &["First try.", "Zebras are doubled wrongly", "Second try."]);
    let before = world.run(&["show", &id], "passed");
    assert_eq!(world.run(&["resume", &id], "passed")["commit"], before["commit"]);
    assert!(authors(&world).is_empty());
    let revised = world.run(&["revise", &id, "--text", "Drop the mark."], "passed");
    assert_eq!(authors(&world), [""]);
    assert_has(&world.calls("coder")[0].prompt, "Drop the mark.");
    world.git(&["merge-base", "--is-ancestor", text(&before["commit"]), text(&revised["commit"])]);
}

#[test]
fn a_run_of_0_1_at_an_authors_question_is_answered() {
    let (world, id) = restored("0.1-question");
    opens_whole(&world, &id, &["Which zebra?"]);
    let passed = world.run(&["answer", &id, "--text", "The striped one."], "passed");
    assert_eq!(authors(&world), [""]);
    assert_has(&world.calls("coder")[0].prompt, "The striped one.");
    assert_eq!(world.file(&passed, "half.txt"), "half\n");
}

#[test]
fn a_red_run_of_0_1_stays_red_until_it_is_mended() {
    let (world, id) = restored("0.1-red");
    opens_whole(&world, &id, &["Try 1.", "Try 4.", "add.sh 2 3 is not 5"]);
    assert_eq!(world.run(&["resume", &id], "paused")["checks"][0]["passed"], false);
    assert!(authors(&world).is_empty());
    let passed = world.run(&["resume", &id, "--rounds", "1"], "passed");
    assert_eq!((authors(&world), &passed["waived"]), (vec![String::new()], &json!([])));
    assert_eq!(world.file(&passed, "try-4.txt"), "4\n");
}

#[test]
fn a_run_of_0_1_that_was_killed_among_its_tasks_goes_on_with_those_that_were_unfinished() {
    let (world, id) = restored("0.1-killed");
    opens_whole(&world, &id, &["Wrote merged.", "Wrote in-review.", "Which zebra?"]);
    world.run(&["resume", &id], "paused");
    assert_eq!(authors(&world), ["later", "writing"]);
    let passed = world.run(&["answer", &id, "--text", "The striped one."], "passed");
    assert_eq!(authors(&world), ["asking", "later", "writing"]);
    for task in ["merged", "in-review"] {
        assert_eq!(world.file(&passed, &format!("{task}/done.txt")), format!("{task} stored\n"));
    }
}

#[test]
fn the_gates_that_0_1_passed_on_waivers_are_shown_as_waived_and_the_waivers_hold() {
    let (world, id) = restored("0.1-waived");
    opens_whole(&world, &id, &["No zebras", "Ship it?"]);
    let run = world.run(&["show", &id], "paused");
    let gates = run["gates"].as_array().unwrap().iter().map(|gate| json!([gate["ruling"], gate["waived"]]));
    assert_eq!(gates.collect::<Value>(), json!([["waived", ["test"]], ["waived", ["f1"]]]));
    world.role("reviewer", "revise 'No zebras' add.sh");
    let passed = world.run(&["answer", &id, "--approve"], "passed");
    assert_eq!((&passed["commit"], &passed["findings"]), (&run["commit"], &json!([])));
    assert!(authors(&world).is_empty());
}

#[test]
fn a_refused_command_writes_nothing_and_an_accepted_one_says_that_the_work_is_judged_afresh() {
    let (world, id) = restored("0.1-question");
    let rows = || world.plain(&["log", &id, "--json"]).out;
    let before = rows();
    assert_eq!(world.plain(&["answer", &id, "--waive", "nothing"]).code, 2);
    assert_eq!(rows(), before);
    let passed = world.run(&["answer", &id, "--text", "The striped one."], "passed");
    assert!(rows().starts_with(&before));
    for said in [passed["notes"].to_string(), report(&passed), world.plain(&["log", &id]).out] {
        assert_has(&said, "judged afresh");
    }
}

#[test]
fn an_engine_of_0_1_can_finish_its_run_after_the_journal_has_been_upgraded() {
    let (world, id) = restored("0.1-question");
    let old = rusqlite::Connection::open(world.root.join("state/journal.sqlite")).unwrap();
    let rows = [
        json!({"entry": {"event": {"step_ended": {"step": "coder"}}}}),
        json!({"entry": {"event": {"stopped": {"status": "failed", "reason": "As 0.1 wrote it."}}}}),
    ];
    for row in rows {
        old.execute("INSERT INTO rows (run, at, told) VALUES (1, 0, ?)", [row.to_string()]).unwrap();
    }
    let run = world.run(&["show", &id], "failed");
    assert_eq!((text(&run["reason"]), &run["steps"]), ("As 0.1 wrote it.", &json!([])));
}
