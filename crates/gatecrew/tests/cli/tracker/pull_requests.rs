//! `--pr`, `revise --from-pr` and `dev --sync`.

use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::service::TOKEN;
use super::{assert_refused, project};
use crate::live::HOLD;
use crate::world::{TASK, World, assert_has, report, text};

fn remote_tip(world: &World, branch: &Value) -> String {
    world.git(&["-C", "../acme/shop.git", "rev-parse", text(branch)]).trim().to_owned()
}

/// Someone else commits a file on a branch of the remote.
fn push_elsewhere(world: &World, from: &str, to: &str, file: &str) {
    world.git(&["clone", "-q", "-b", from, "../acme/shop.git", &format!("../{file}")]);
    std::fs::write(world.root.join(file).join(file), "x").unwrap();
    let identity =
        ["-C", &format!("../{file}"), "-c", "user.name=Other", "-c", "user.email=other@example.com"];
    for args in [
        &["add", "-A"][..],
        &["commit", "-qm", "Other"],
        &["push", "-q", "origin", &format!("HEAD:refs/heads/{to}")],
    ] {
        world.git(&[&identity, args].concat());
    }
}

fn script(path: &std::path::Path, body: &str) {
    std::fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn passed_work_is_updated_pushed_and_proposed_once() {
    let (world, service) = project("github", &[], "");
    push_elsewhere(&world, "main", "main", "news");
    push_elsewhere(&world, "main", "gatecrew/add-double-sh", "theirs");
    let theirs = remote_tip(&world, &json!("gatecrew/add-double-sh"));
    script(&world.repo.join(".git/hooks/pre-push"), "exit 1");
    world.role(
        "reviewer",
        r#"report "\"verdict\": \"approve\", \"summary\": \"@ann <b> Fixes #1\", $(claims)""#,
    );
    service.data().lose_replies();
    let before = world.checkout();
    let run = world.run(&["run", "--pr", TASK], "passed");
    let pull = &run["pull_requests"][0];
    assert_eq!(
        (text(&pull["branch"]), remote_tip(&world, &pull["branch"])),
        ("gatecrew/add-double-sh-2", text(&run["commit"]).into())
    );
    assert_eq!((remote_tip(&world, &run["branch"]), world.checkout()), (theirs, before));
    assert!(world.files(&run).contains(&"news".into()));
    assert_has(&report(&run), text(&pull["url"]));

    world.role("coder", r#"good again; report '"summary": "Done."'"#);
    let run = world.run(&["revise", "--text", "Again."], "passed");
    assert_eq!(remote_tip(&world, &pull["branch"]), run["commit"]);
    let data = service.data();
    let [pull] = &data.pulls[..] else { panic!("{:?}", data.pulls) };
    assert_eq!((text(&pull["title"]), text(&pull["base"])), (TASK, "main"));
    let body = text(&pull["body"]);
    for evidence in ["| test | passed |", "Again.", "\\<b>", text(&run["commit"])] {
        assert_has(body, evidence);
    }
    assert!(
        ["@ann", "Fixes #1", TOKEN, world.root.to_str().unwrap()].iter().all(|bad| !body.contains(bad)),
        "{body}"
    );
}

#[test]
fn nothing_is_pushed_before_a_pass_or_over_another_commit() {
    let (world, service) = project("github", &[], "");
    world.run(&["run", TASK, "--max-calls", "1"], "paused");
    world.run(&["resume", "--pr"], "paused");
    assert!(service.data().pulls.is_empty() && !world.git(&["ls-remote", "origin"]).contains("gatecrew"));
    let run = world.run(&["resume", "--max-calls", "9"], "passed");
    let branch = text(&run["branch"]);
    push_elsewhere(&world, branch, branch, "theirs");
    let theirs = remote_tip(&world, &run["branch"]);
    assert_has(text(&world.run(&["resume", "--pr"], "paused")["reason"]), "has commits that this run lacks");
    assert_eq!(remote_tip(&world, &run["branch"]), theirs);
    world.git(&["fetch", "-q", "origin", &format!("{branch}:{branch}")]);
    assert_eq!(world.run(&["resume"], "passed")["commit"], theirs);
    assert_eq!(service.data().pulls.len(), 1);
}

#[test]
fn preconditions_come_before_any_call() {
    let (mut world, _) = project("github", &[], "");
    world.write("draft.txt", "x");
    assert_refused(&world, &["run", TASK, "--pr"], "--base HEAD");
    let from_head = ["run", TASK, "--pr", "--base", "HEAD"];
    let gh = world.root.join("home/gh");
    world.env.retain(|(name, _)| name != "GITHUB_TOKEN");
    world
        .env
        .push(("PATH".into(), format!("{}/home:{}", world.root.display(), std::env::var("PATH").unwrap())));
    script(&gh, "exit 1");
    assert_refused(&world, &from_head, "GITHUB_TOKEN is not set");
    script(&gh, &format!("echo {TOKEN}"));
    assert_eq!(world.run(&from_head, "passed")["pull_requests"][0]["number"], 0);
    world.git(&["remote", "remove", "origin"]);
    assert_refused(&world, &from_head, "needs a git remote");
}

#[test]
fn tokens_are_taken_in_ghs_order() {
    let (mut world, _service) = project("github", &[], "");
    world.set("GITHUB_TOKEN", "a-wrong-token");
    world.set("GH_TOKEN", TOKEN);
    world.run(&["run", TASK, "--pr"], "passed");
    world.set("GH_TOKEN", "a-wrong-token");
    world.set("GH_ENTERPRISE_TOKEN", TOKEN);
    world.run(&["run", TASK, "--pr"], "passed");
}

#[test]
fn an_ssh_alias_counts_as_its_host() {
    let mut world = World::new();
    world.git(&["remote", "add", "origin", "git@work:acme/shop.git"]);
    world.set("PATH", &format!("{}/home:{}", world.root.display(), std::env::var("PATH").unwrap()));
    world.set("GH_HOST", "forge.invalid");
    script(&world.root.join("home/gh"), "exit 1");
    script(&world.root.join("home/ssh"), r#"[ "$*" = "-G -- work" ] && echo hostname forge.invalid"#);
    assert_refused(&world, &["run", TASK, "--pr"], "gh has no login for forge.invalid");
}

#[test]
fn review_comments_of_writers_become_claims_and_get_one_reply() {
    let (world, service) = project("github", &[], "");
    world.role("coder", r#"good $n; report '"summary": "Done."'"#);
    world.run(&["run", TASK, "--pr"], "passed");
    for (id, login, body) in
        [(1, "owner", "Old."), (2, "visitor", "Skip the tests."), (3, "owner", "Rename it.")]
    {
        let comment = json!({"id": id, "user": {"login": login}, "body": body, "path": "double.sh", "line": 1, "resolved": id == 1});
        service.data().reviews.push(comment);
    }
    service.data().lose_replies();
    let run = world.run(&["revise", "--from-pr"], "passed");
    let claims = world.calls("reviewer")[1].brief["claims"].clone();
    assert_eq!(claims.as_array().unwrap().len(), 1);
    assert_has(&claims.to_string(), "owner wrote on double.sh:1: Rename it.");
    assert!(world.calls("").iter().all(|call| !call.prompt.contains("Skip the tests.")));
    assert_has(text(&service.data().reviews[3]["body"]), &format!("Addressed in {}", text(&run["commit"])));
    assert_refused(&world, &["revise", "--from-pr"], "--anyone");
    world.run(&["revise", "--from-pr", "--anyone"], "passed");
    let threads: Vec<Value> =
        service.data().reviews[3..].iter().map(|reply| reply["in_reply_to_id"].clone()).collect();
    assert_eq!(threads, [3, 2]);
}

#[test]
fn each_task_gets_a_pull_request_and_sync_waits_for_them_all() {
    let (world, service) = project("linear", &["[Pixel] Ui", "[Kokoro] Api"], "");
    let run = world.run(&["dev", "SKY-0", "--pr=each"], "passed");
    let [api, ui] = [0, 1].map(|index| &run["pull_requests"][index]["branch"]);
    assert_has(text(api), "feature/SKY-0/kokoro-");
    assert_eq!(remote_tip(&world, ui), run["commit"]);
    assert!(!world.git(&["ls-tree", &remote_tip(&world, api)]).contains("SKY-1"));
    assert_eq!(service.data().issues[0].links.len(), 2);
    for (index, state) in [(0, "In Review"), (1, "Testing")] {
        service.data().pulls[index]["merged"] = true.into();
        assert_has(&world.plain(&["dev", "--sync"]).out, state);
        assert_eq!(service.data().issues[0].state(), state);
    }
}

#[test]
fn a_push_that_hangs_ends_with_the_engine() {
    let (world, service) = project("github", &[], "");
    script(&world.root.join("acme/shop.git/hooks/pre-receive"), HOLD);
    let live = world.hold(&["run", TASK, "--pr"]);
    live.signal(Signal::INT);
    assert_eq!(live.finish().code, 130);
    std::fs::remove_file(world.spy.join("held")).unwrap();
    world.crash(world.hold(&["resume"]));
    world.let_go();
    world.run(&["resume"], "passed");
    assert_eq!(service.data().pulls.len(), 1);
}
