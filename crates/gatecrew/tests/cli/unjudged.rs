//! Commits that are put on a run's branch after it has stopped.

use serde_json::{Value, json};

use crate::mcp::Client;
use crate::serve::Served;
use crate::world::{TASK, World, assert_has, text};

const WARNING: &str = r#"has 1 commit that this run has not judged: "Mine""#;

/// Returns the new commit.
fn commit_on(world: &World, run: &Value) -> String {
    world.git(&["switch", "-q", text(&run["branch"])]);
    world.write("mine", "x\n");
    world.git(&["add", "mine"]);
    world.git(&["commit", "-qm", "Mine"]);
    world.git(&["switch", "-q", "main"]);
    world.git(&["rev-parse", text(&run["branch"])]).trim().to_owned()
}

#[test]
fn every_view_says_so_and_nothing_takes_them_until_they_are_judged() {
    let world = World::new();
    let run = world.run(&["run", TASK], "passed");
    assert_eq!(run["unjudged"], Value::Null);
    let (tip, judged) = (commit_on(&world, &run), &text(&run["commit"])[..10]);

    let shown = world.plain(&["show"]).out;
    assert!(shown.starts_with("passed, but its branch has moved") && !shown.contains("git merge gatecrew/"));
    for words in [WARNING, "gatecrew resume 1", &format!("git merge {judged}")] {
        assert_has(&shown, words);
    }
    assert_has(&world.plain(&["show", "--report"]).out, WARNING);
    assert_has(&world.plain(&["runs"]).out, "its branch has moved");
    assert_has(&world.plain(&["diff"]).err, WARNING);

    let mut client = Client::connect(&world);
    assert_has(text(&client.json("show_run", json!({}))["advice"]), "no gate has seen");
    assert_eq!(client.json("list_runs", json!({}))[0]["unjudged"], tip);
    assert_has(&client.call("read_run", json!({"part": "diff"})).unwrap(), WARNING);
    client.close();

    let served = Served::start(&world);
    let apply = json!({"action": "apply", "run": "1", "commit": run["commit"]});
    let propose = json!({"action": "propose", "run": "1", "commit": run["commit"], "follow": false});
    [apply, propose].iter().for_each(|action| assert_has(text(&served.act(action).1["error"]), WARNING));

    let applied = world.plain(&["apply", "--json"]);
    assert_has(&applied.err, WARNING);
    assert_has(&applied.out, &tip);
    assert!(world.repo.join("double.sh").exists() && !world.repo.join("mine").exists());

    let run = world.run(&["resume"], "passed");
    assert_eq!((text(&run["commit"]), &run["unjudged"]), (&*tip, &Value::Null));
}

#[test]
fn the_branch_is_found_however_git_keeps_it() {
    for how in ["packed", "in a linked worktree", "in reftables"] {
        let mut world = World::new();
        match how {
            "in a linked worktree" => {
                world.git(&["switch", "-q", "--detach"]);
                world.git(&["worktree", "add", "-q", "../linked", "main"]);
                world.repo = world.root.join("linked");
            }
            // Git has them from 2.45 on. An older one ignores the variable.
            "in reftables" => {
                world.env.push(("GIT_DEFAULT_REF_FORMAT".into(), "reftable".into()));
                world.git(&["clone", "-q", ".", "../clone"]);
                world.repo = world.root.join("clone");
                world.git(&["config", "user.name", "Test"]);
                world.git(&["config", "user.email", "test@example.com"]);
            }
            _ => {}
        }
        let run = world.run(&["run", TASK], "passed");
        let unjudged = || {
            if how == "packed" {
                world.git(&["pack-refs", "--all"]);
            }
            serde_json::from_str::<Value>(&world.plain(&["runs", "--json"]).out).unwrap()[0]["unjudged"]
                .clone()
        };
        assert_eq!(unjudged(), Value::Null, "{how}");
        let tip = commit_on(&world, &run);
        assert_eq!(unjudged(), tip, "{how}");
        world.git(&["branch", "-f", text(&run["branch"]), "main"]);
        assert_has(&world.plain(&["show"]).out, "was moved to");
        world.git(&["branch", "-D", text(&run["branch"])]);
        assert_eq!(unjudged(), Value::Null, "{how}");
    }
}
