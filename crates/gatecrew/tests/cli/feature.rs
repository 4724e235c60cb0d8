//! The feature pipeline with its limits, `handoff`, `guide` and `review`.

use std::fs;
use std::path::Path;

use crate::world::{TASK, World, assert_has, report, text, trail};

const FEATURE: [&str; 4] = ["run", TASK, "-w", "feature"];
const UNATTENDED: [&str; 5] = ["run", TASK, "-w", "feature", "--yes"];

/// The default agent rewrites the code, which `test` may not.
fn world() -> World {
    let world = World::new();
    world.role("test", "echo No gaps.");
    world
}

#[test]
fn no_code_is_written_before_the_plan_is_approved() {
    let world = world();
    world.run(&FEATURE, "paused");
    let run = world.run(&["answer", "--text", "Mind the zebras."], "paused");
    assert_eq!(world.roles(), ["design", "critic", "api-perf"].repeat(2));
    assert_eq!(run["commit"], run["base"]);
    assert_has(&world.calls("design")[1].prompt, "Mind the zebras.");
    let run = world.run(&["answer", "--approve"], "passed");
    assert_eq!(world.roles()[6..], ["implement", "test", "review"][..]);
    assert_has(&world.calls("implement")[0].prompt, "Notes from design, call 2.");
    assert!(trail(&run).iter().any(|name| name.ends_with("-plan-approved.md")));
}

#[test]
fn after_seven_rounds_the_disagreements_go_with_the_plan() {
    let world = world();
    world.role("critic", "revise 'Zebras are ignored'");
    assert_has(&world.plain(&UNATTENDED).out, "Open disagreements:\n- Zebras are ignored");
    assert_eq!((world.calls("design").len(), world.calls("critic").len()), (7, 7));
    world.run(&["answer", "--approve"], "passed");
    assert_eq!(world.calls("implement")[0].prompt.matches("Zebras are ignored").count(), 1);
}

#[test]
fn the_critic_has_no_eighth_round_until_the_person_comments() {
    let world = world();
    world.role("critic", "if [ $n -le 7 ]; then revise Zebras; else approve; fi");
    world.role("api-perf", "if [ $n = 1 ]; then revise Slow; else approve; fi");
    world.run(&FEATURE, "paused");
    assert_eq!((world.calls("design").len(), world.calls("critic").len()), (8, 7));
    let run = world.run(&["answer", "--text", "Do as the critic says."], "paused");
    assert_eq!((world.calls("critic").len(), run["waived"].to_string()), (8, "[]".into()));
}

#[test]
fn minor_findings_end_the_critics_rounds() {
    let world = world();
    world.role(
        "critic",
        r#"report '"verdict": "revise", "findings": [{"severity": "S2", "title": "Wordy"}]'"#,
    );
    world.run(&FEATURE, "paused");
    assert_eq!(world.roles(), ["design", "critic", "api-perf"]);
}

#[test]
fn api_perf_has_three_rounds() {
    let world = world();
    world.role("api-perf", "revise 'It fetches everything'");
    world.run(&FEATURE, "paused");
    assert_eq!(world.roles(), ["design", "critic", "api-perf"].repeat(3));
}

#[test]
fn the_review_allows_two_fixes() {
    let world = world();
    world.role("implement", "good $n; echo Done.");
    world.role("review", "revise Zebras");
    world.run(&UNATTENDED, "paused");
    assert_eq!(
        world.roles()[3..],
        ["implement", "test", "review", "implement", "review", "implement", "review"][..]
    );
}

#[test]
fn after_three_attempts_an_optional_role_is_skipped_and_another_pauses() {
    let world = world();
    for role in ["api-perf", "test", "review"] {
        world.role(role, "exit 1");
    }
    let run = world.run(&UNATTENDED, "paused");
    for role in ["api-perf", "test", "review"] {
        assert_eq!(world.calls(role).len(), 3);
    }
    assert_eq!(run["waived"].as_array().unwrap().len(), 2, "{}", run["waived"]);
    assert_has(&report(&run), "skipped");
}

#[test]
fn handoff_builds_the_plan_that_design_stopped_at() {
    let world = world();
    world.run(&["run", TASK, "-w", "design"], "paused");
    assert_eq!(world.plain(&["handoff"]).code, 2);
    assert_has(&world.run(&["answer", "--approve"], "passed")["next"].to_string(), "gatecrew handoff");
    assert_eq!(world.run(&["handoff"], "passed")["workflow"], "feature");
    assert_eq!(world.roles(), ["design", "critic", "api-perf", "implement", "test", "review"]);
    assert_has(&world.calls("implement")[0].prompt, "Notes from design, call 1.");
    assert_has(&world.plain(&["handoff"]).err, "offers nothing");
}

#[test]
fn an_agent_files_handoffs_go_on_from_its_work() {
    let world = world();
    let handoffs =
        "handoffs:\n- {label: Check, agent: review}\n- {label: Build it, agent: agent, prompt: Go ahead.}";
    world.commit(".github/agents/scout.agent.md", &format!("---\ndescription: x\n{handoffs}\n---\nScout.\n"));
    world.role("scout", "echo map >map.txt; echo The way is north.");
    let scouted = world.run(&["agent", "scout", TASK], "passed");
    let run = world.run(&["handoff", text(&scouted["run"]), "2"], "passed");
    assert_eq!(world.file(&run, "map.txt"), "map\n");
    for part in [TASK, "Go ahead.", "The way is north."] {
        assert_has(&world.calls("coder")[0].prompt, part);
    }
}

#[test]
fn guides_are_written_only_in_their_folder() {
    let world = world();
    world.role(
        "guide",
        "if [ $n = 1 ]; then mkdir help; touch help/use.md stray.md; else rm stray.md; fi; echo Done.",
    );
    let files = world.files(&world.run(&["run", "-w", "guide", "--set", "folder=help"], "passed"));
    assert!(files.contains(&"help/use.md".into()) && !files.contains(&"stray.md".into()), "{files:?}");
}

#[test]
fn review_merges_and_sorts_what_the_analyzers_find() {
    let world = world();
    let minor =
        r#"report '"verdict": "approve", "findings": [{"severity": "S1", "title": "A stale comment"}]'"#;
    world.role("duplicates-analyzer", minor);
    world.role("dead-code-analyzer", "exit 1");
    world.role("error-handling-analyzer", "revise 'Input reaches the shell' add.sh");
    world.role("security-analyzer", "revise 'Input reaches the shell' add.sh");
    let done = world.plain(&["review", "add.sh"]);
    assert_eq!(done.code, 0, "{done:#?}");
    assert_has(&done.out, "1 S4, 1 S1");
    assert_has(&world.calls("security-analyzer")[0].prompt, "add.sh");
    let run = world.run(&["show"], "passed");
    let name = trail(&run).into_iter().find(|name| name.starts_with("code-review-")).unwrap();
    let saved = fs::read_to_string(Path::new(text(&run["trail"])).join(name)).unwrap();
    assert_has(&saved, "2 findings");
    assert!(saved.find("Input reaches").unwrap() < saved.find("A stale comment").unwrap());
}

#[test]
fn a_testers_bug_goes_straight_to_the_implementer() {
    let world = world();
    world.role("implement", "good $n; echo Done.");
    world.role(
        "test",
        r#"grep -q '# 2' double.sh && report || report '"status": "blocked", "summary": "3 gives 9."'"#,
    );
    assert_has(&world.file(&world.run(&UNATTENDED, "passed"), "double.sh"), "# 2");
    assert_eq!(world.roles()[3..], ["implement", "test", "implement", "test", "review"][..]);
    assert_has(&world.calls("implement")[1].prompt, "3 gives 9.");
}

#[test]
fn a_plan_without_an_api_needs_no_review_of_one_and_its_author_sees_its_last_version() {
    let world = world();
    world.role("design", r#"report '"dismissed": [{"id": "api-perf", "reason": "It is arithmetic."}]'"#);
    world.role("critic", "if [ $n = 1 ]; then revise Zebras; else approve; fi");
    assert_has(&world.run(&UNATTENDED, "passed")["waived"].to_string(), "It is arithmetic.");
    assert!(world.calls("api-perf").is_empty());
    assert_has(&world.calls("design")[1].prompt, "Notes from design, call 1.");
    let prompt = &world.calls("implement")[0].prompt;
    assert!(!prompt.contains("## Open disagreements"), "{prompt}");
}

#[test]
fn a_handoff_to_a_coordinator_starts_the_pipeline() {
    let world = world();
    world
        .write(".github/agents/lead.agent.md", "---\nagents: [implement, test, review]\n---\nDirect them.\n");
    world.commit(
        ".github/agents/scout.agent.md",
        "---\nhandoffs: [{label: Build, agent: lead}]\n---\nScout.\n",
    );
    world.role("scout", "echo map >map.txt; echo The way is north.");
    world.run(&["agent", "scout", TASK], "passed");
    world.run(&["handoff"], "passed");
    assert_eq!(world.roles(), ["scout", "implement", "test", "review"]);
    assert_has(&world.calls("implement")[0].prompt, "The way is north.");
}

#[test]
fn review_uses_the_projects_own_analyzers() {
    let world = world();
    for name in ["code_review", "code_review_errors", "code_review_style"] {
        world.commit(&format!(".github/agents/{name}.agent.md"), "---\ndescription: x\n---\nLook.\n");
    }
    world.run(&["review"], "passed");
    let mut roles = world.roles();
    roles.sort();
    assert_eq!(roles, ["code_review_errors", "code_review_style"]);
}

#[test]
fn a_testers_bug_counts_however_it_is_reported() {
    let world = world();
    world.role("implement", "good $n; echo Done.");
    let bug = r#"report '"findings": [{"severity": "S4", "title": "3 gives 9"}]'"#;
    world.role("test", &format!("grep -q '# 2' double.sh && echo 'And 0 crashes it.' || {bug}"));
    world.run(&UNATTENDED, "passed");
    assert_has(&world.calls("implement")[1].prompt, "3 gives 9");
    assert_has(&world.calls("review")[0].prompt, "And 0 crashes it.");
}

#[test]
fn analyzers_need_no_verdict_but_one_of_them_has_to_report() {
    let world = world();
    world.commit(".github/agents/code_review_leaks.agent.md", "---\ndescription: x\n---\nLook.\n");
    world.role("code_review_leaks", r"printf '### SEC-1: A leak\n- **Severity**: CRITICAL\n'");
    assert_has(&world.run(&["review"], "passed")["findings"].to_string(), "SEC-1: A leak");
    assert_eq!(world.roles().len(), 1);
    world.role("code_review_leaks", "exit 1");
    assert_has(text(&world.run(&["review"], "failed")["reason"]), "Nothing was reviewed");
}

#[test]
fn a_plan_that_has_been_built_is_not_offered_again() {
    let world = world();
    let design = "---\ntools: [read]\nhandoffs: [{label: Build, agent: implement}]\n---\nPlan.\n";
    world.commit(".github/agents/design.agent.md", design);
    assert!(!world.run(&UNATTENDED, "passed")["next"].to_string().contains("handoff"));
}

#[test]
fn a_review_in_words_brings_the_file_that_it_names_and_answers_claims_by_their_words() {
    let world = world();
    world.workflow("gated", "steps: [{agent: implement, gates: [{review: review, claims: It doubles}]}]");
    world.role("implement", "good $n; echo Done.");
    world.role(
        "review",
        r#"if [ $n = 1 ]; then echo 'Zebras are ignored' >v.md; echo 'review - block - 0/0/1/0/0 - verdict: v.md'
           else printf 'Verdict: PASS\n- [met] "It doubles" - I ran it\n'; fi"#,
    );
    world.run(&["run", TASK, "-w", "gated"], "passed");
    assert_eq!(world.roles(), ["implement", "review"].repeat(2));
    assert_has(&world.calls("implement")[1].prompt, "Zebras are ignored");
}

#[test]
fn a_role_reads_the_ignored_notes_that_it_owns_and_its_changes_are_evidence() {
    let world = world();
    world.commit(".gitignore", ".notes/\n");
    world.commit(".claude/agents/keeper.md", "---\ndescription: x\nowns: [.notes/guide.md]\n---\nKeep.\n");
    world.write(".notes/guide.md", "Old\n");
    world.role("keeper", "cp .notes/guide.md seen.txt; echo New >>.notes/guide.md; echo Done.");
    let before = world.checkout();
    let run = world.run(&["agent", "keeper", TASK], "passed");
    assert_eq!((&*world.file(&run, "seen.txt"), world.checkout()), ("Old\n", before));
    assert!(!world.files(&run).contains(&".notes/guide.md".into()));
    assert_has(&report(&run), "It is kept as evidence");
}
