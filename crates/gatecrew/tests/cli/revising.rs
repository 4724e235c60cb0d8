//! `revise`, `update`, the user's own commits, and the messages on the branch.

use serde_json::Value;

use crate::world::{TASK, World, assert_has, text};

fn messages(world: &World, run: &Value) -> Vec<String> {
    let log =
        world.git(&["log", "-z", "--reverse", "--format=%B", &format!("main..{}", text(&run["branch"]))]);
    log.split_terminator('\0').map(|message| message.trim().to_owned()).collect()
}

#[test]
fn each_comment_is_a_claim_and_the_revision_is_a_commit() {
    let world = World::new();
    world.role("coder", "good $n; report");
    world.run(&["run", "add double.sh.\n\nIt doubles."], "passed");
    let run = world.run(&["revise", "--text", "mention zebras", "--text", "--quiet is missing"], "passed");
    let claims = world.calls("reviewer").pop().unwrap().brief["claims"].to_string();
    assert_has(&claims, "mention zebras");
    assert_has(&claims, "--quiet is missing");
    assert_eq!(
        messages(&world, &run),
        ["Add double.sh\n\nIt doubles.", "Mention zebras\n\n--quiet is missing"]
    );
    assert_eq!(world.plain(&["revise", "--text", " "]).code, 2);
}

#[test]
fn a_long_task_is_wrapped_under_its_first_sentence() {
    let world = World::new();
    let task = "Add a script that doubles a number. It takes one argument, and prints the result on a line.";
    assert_eq!(
        messages(&world, &world.run(&["run", task], "passed")),
        [
            "Add a script that doubles a number\n\nAdd a script that doubles a number. It takes one argument, and prints\n\
          the result on a line."
        ]
    );
}

#[test]
fn a_cancelled_run_can_be_revised() {
    let world = World::new();
    world.workflow(
        "gated",
        "steps:\n  - ask: Start?\n  - agent: coder\n    prompt: '{{ task }}'\n  - review: reviewer\n",
    );
    world.run(&["run", TASK, "-w", "gated"], "paused");
    world.plain(&["cancel"]);
    world.run(&["revise", "--text", "Mention zebras"], "paused");
    assert_eq!(messages(&world, &world.run(&["answer", "--approve"], "passed")), [TASK]);
    assert_has(&world.calls("coder")[0].prompt, "Mention zebras");
}

#[test]
fn fixes_after_a_clean_update_stay_out_of_the_merge_commit() {
    let world = World::new();
    world.role("coder", "good $n; report");
    world.role("reviewer", "if [ $n = 2 ]; then revise 'Ignores news'; else approve; fi");
    world.run(&["run", TASK], "passed");
    world.run(&["update"], "passed");
    assert_eq!(world.calls("").len(), 2);
    world.commit("news", "x\n");
    let run = world.run(&["update"], "passed");
    assert_eq!(world.file(&run, "news"), "x\n");
    let merge = "Merge main into gatecrew/add-double-sh";
    assert_eq!(messages(&world, &run), [TASK, merge, "Adapt to the changes from main"]);
}

#[test]
fn an_updates_conflict_goes_to_the_author() {
    let world = World::new();
    world.role("coder", "good $n; report");
    world.run(&["run", TASK], "passed");
    world.commit("double.sh", "other\n");
    let run = world.run(&["update"], "passed");
    assert_has(&world.calls("coder")[1].prompt, "merge conflict");
    assert_eq!(world.file(&run, "double.sh"), "echo $(($1 * 2))\n# 2\n");
}

#[test]
fn without_its_branch_an_update_needs_a_ref() {
    for (start, why) in
        [(["switch", "-q", "--detach"], "detached HEAD"), (["switch", "-qc", "topic"], "gone")]
    {
        let world = World::new();
        world.git(&start);
        world.run(&["run", TASK], "passed");
        world.git(&["switch", "-q", "main"]);
        world.git(&["update-ref", "-d", "refs/heads/topic"]);
        world.commit("news", "x\n");
        let refused = world.plain(&["update"]);
        assert_eq!((refused.code, world.plain(&["update", "--from", "nope"]).code), (2, 2));
        assert_has(&refused.err, why);
        assert_eq!(world.file(&world.run(&["update", "--from", "main"], "passed"), "news"), "x\n");
    }
}

#[test]
fn resume_judges_the_users_commits_amended_or_added_and_checked_out() {
    for how in [&["commit", "-qm", "Mine"][..], &["commit", "-qm", "Mine", "--amend"]] {
        let world = World::new();
        let first = world.run(&["run", TASK], "passed");
        world.git(&["switch", "-q", text(&first["branch"])]);
        world.write("mine", "x\n");
        world.git(&["add", "mine"]);
        world.git(how);
        let before = world.checkout();
        let run = world.run(&["resume"], "passed");
        assert_eq!(text(&run["commit"]), world.git(&["rev-parse", "HEAD"]).trim());
        assert_eq!(world.roles(), ["coder", "reviewer", "reviewer"]);
        assert_eq!(world.checkout(), before);
    }
}

#[test]
fn the_authors_caveats_lead_and_open_findings_go_back_with_feedback() {
    let world = World::new();
    world.role("coder", r#"good $n; report '"summary": "I could not try zebras."'"#);
    let minor = r#"{\"severity\": \"S1\", \"title\": \"A stale comment\"}"#;
    world.role(
        "reviewer",
        &format!(r#"report "\"verdict\": \"approve\", \"findings\": [{minor}], $(claims)""#),
    );
    let run = world.run(&["run", TASK], "passed");
    assert_eq!(run["authors"]["coder"], "I could not try zebras.");
    assert_has(crate::world::report(&run).split("\n## ").nth(1).unwrap(), "I could not try zebras.");
    assert_has(&world.plain(&["show"]).out, "I could not try zebras.");
    world.run(&["revise", "--text", "Mend the findings."], "passed");
    assert_has(&world.calls("coder")[1].prompt, "A stale comment");
}
