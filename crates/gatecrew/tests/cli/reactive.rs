//! `agent` with its links, the `reactive` chain, and `heal`.

use crate::person::Terminal;
use crate::world::{TASK, TEST, World, assert_has, text, trail};

const FRONT: &str = "frontend-engineer";
const BACK: &str = "backend-engineer";
const QA: &str = "qa-engineer";
const ARCHITECT: &str = "architect";
const PO: &str = "product-owner";
const WORKS: &str = r#"good "round $n"; echo Done."#;

/// A script that plays `script` on the role's first call, and `later` on the others.
fn first(script: &str, later: &str) -> String {
    format!("if [ $n = 1 ]; then\n{script}\nelse\n{later}\nfi")
}

fn finds(kind: &str, file: &str) -> String {
    let finding = format!(r#"{{"severity": "S4", "kind": "{kind}", "file": "{file}", "title": "Zebras"}}"#);
    first(&format!(r#"report '"verdict": "revise", "findings": [{finding}]'"#), "approve")
}

fn agent(world: &World, words: &str, status: &str) -> serde_json::Value {
    world.run(&[&["agent"], &words.split(' ').collect::<Vec<_>>()[..], &["--task", TASK]].concat(), status)
}

#[test]
fn a_role_alone_works_once_and_red_checks_fail_it() {
    let world = World::new();
    agent(&world, "back", "passed");
    world.role(FRONT, "broken; echo Done.");
    agent(&world, "front", "failed");
    assert_eq!(world.roles(), [BACK, FRONT]);
}

#[test]
fn a_document_is_a_result_but_an_idle_developer_is_no_pass() {
    let world = World::new();
    for role in [PO, ARCHITECT, BACK] {
        world.role(role, "echo Only words.");
    }
    agent(&world, "po", "passed");
    assert_has(&world.plain(&["agent", "arch", TASK]).out, "Only words.");
    assert_has(text(&agent(&world, "back", "paused")["reason"]), "changes nothing");
    world.role(PO, "echo A spec. | tee spec.md");
    assert_has(text(&agent(&world, "po --link back,qa", "paused")["reason"]), "changes nothing");
}

#[test]
fn bad_usage_calls_nobody() {
    let world = World::new();
    for (args, message) in [
        (&["agent", "critic", TASK][..], "not user-invocable"),
        (&["agent", "front", "--link", "qa-enginer", TASK], QA),
        (&["agent", "front"], "--task"),
        (&["heal", "lint"], "checks are: test"),
        (&["heal", "--sync"], "heal spec"),
    ] {
        let done = world.plain(args);
        assert_eq!(done.code, 2, "{args:?}");
        assert_has(&done.err, message);
    }
    assert!(world.roles().is_empty());
}

#[test]
fn links_run_in_the_order_given_and_all_know_the_context() {
    let world = World::new();
    world.role(PO, "echo Notes from product-owner.");
    world.write(".clean-claude/context.json", r#"{"mascot": "zebra"}"#);
    agent(&world, "po --link arch,front,back,qa,devops --stack Elm", "passed");
    assert_eq!(world.roles(), [PO, ARCHITECT, FRONT, BACK, QA, "devops-engineer"]);
    for call in world.calls("") {
        assert_has(&call.prompt, "The stack: Elm");
        assert_has(&call.prompt, "zebra");
    }
    assert_has(&world.calls(BACK)[0].prompt, "Notes from product-owner");
    assert_has(&world.calls(BACK)[0].prompt, "Notes from architect");
}

#[test]
fn a_bug_goes_to_the_developer_who_last_changed_the_file() {
    let world = World::new();
    world.role(FRONT, "echo $n >page.txt; echo Done.");
    world.role(QA, &finds("bug", "page.txt"));
    agent(&world, "back --link front,qa,arch,po", "passed");
    assert_eq!(world.roles(), [BACK, FRONT, QA, FRONT, QA]);
}

#[test]
fn a_red_check_goes_back_before_qa_is_called() {
    let world = World::new();
    world.role(BACK, &first("broken; echo Done.", WORKS));
    agent(&world, "back --link qa", "passed");
    assert_eq!(world.roles(), [BACK, BACK, QA]);
}

#[test]
fn a_flaw_that_qa_finds_gets_a_new_design() {
    let world = World::new();
    world.role(BACK, WORKS);
    world.role(QA, &finds("design_flaw", "double.sh"));
    agent(&world, "back --link qa,arch", "passed");
    assert_eq!(world.roles(), [BACK, QA, ARCHITECT, BACK, QA]);
    assert_has(&world.calls(BACK)[1].prompt, "Notes from architect");
}

#[test]
fn what_qa_finds_unclear_goes_to_the_product_owner() {
    for script in [finds("unclear", "double.sh"), first("echo 'SPEC_GAP: Zebras'", "approve")] {
        let world = World::new();
        world.role(QA, &script);
        agent(&world, "back --link qa,po", "passed");
        assert_eq!(world.roles(), [BACK, QA, PO, QA]);
        assert_has(&world.calls(QA)[1].prompt, "Notes from product-owner");
    }
}

#[test]
fn a_developer_gets_its_answer_and_goes_on_from_its_files() {
    for (word, handler) in
        [("BLOCKED", ARCHITECT), ("DESIGN_FLAW", ARCHITECT), ("SPEC_GAP", PO), ("UNCLEAR", PO)]
    {
        let world = World::new();
        world.role(BACK, &first(&format!("echo half >half.txt; echo '{word}: Zebras?'"), WORKS));
        let run = agent(&world, "back --link po,arch", "passed");
        assert_eq!(world.roles(), [BACK, handler, BACK]);
        assert_has(&world.calls(handler)[0].prompt, "Zebras?");
        assert_eq!(world.file(&run, "half.txt"), "half\n");
    }
}

#[test]
fn the_product_owner_decides_the_architects_contradiction() {
    let world = World::new();
    world.role(ARCHITECT, &first("echo 'CONTRADICTION: fast or exact?'", "echo A design."));
    agent(&world, "arch --link po", "passed");
    assert_eq!(world.roles(), [ARCHITECT, PO, ARCHITECT]);
}

#[test]
fn a_question_for_a_role_that_is_not_linked_goes_to_the_person() {
    let world = World::new();
    world.role(BACK, &first("echo 'BLOCKED: Zebras?'", WORKS));
    assert_has(text(&agent(&world, "back --link qa", "paused")["reason"]), "Zebras?");
    world.run(&["answer", "--text", "Striped ones."], "passed");
    assert_has(&world.calls(BACK)[1].prompt, "Striped ones.");
}

#[test]
fn the_architect_reviews_until_it_approves() {
    let world = World::new();
    world.role(BACK, WORKS);
    world.role(ARCHITECT, &first("revise Zebras", "approve"));
    agent(&world, "back --review", "passed");
    assert_eq!(world.roles(), [BACK, ARCHITECT, BACK, ARCHITECT]);
}

#[test]
fn there_are_three_fixes_at_most() {
    let world = World::new();
    world.role(BACK, WORKS);
    world.role(QA, "revise Zebras");
    agent(&world, "back --link qa", "paused");
    assert_eq!(world.roles(), [BACK, QA].repeat(4));
}

#[test]
fn red_checks_and_findings_share_the_three_fixes() {
    let world = World::new();
    world.role(BACK, r#"if [ $n -le 2 ]; then broken $n; else good $n; fi; echo Done."#);
    world.role(QA, "revise Zebras");
    assert_has(text(&agent(&world, "back --link qa", "paused")["reason"]), "3 fixes");
    assert_eq!(world.roles(), [BACK, BACK, BACK, QA, BACK, QA]);
    world.run(&["resume", "--rounds", "1"], "paused");
    assert_eq!(world.calls(BACK).len(), 5);
}

#[test]
fn when_qa_leads_the_stack_picks_the_developer() {
    let world = World::new();
    world.role(QA, &finds("bug", "add.sh"));
    agent(&world, "qa --link back,front --stack frontend", "passed");
    assert_eq!(world.roles(), [QA, FRONT, QA]);
}

/// Copies a built-in file into the project, with one change.
fn edit_copy(world: &World, name: &str, from: &str, to: &str) {
    let text = world.plain(&["workflows", name]).out;
    assert_has(&text, from);
    world.commit(&format!(".gatecrew/workflows/{name}.yaml"), &text.replace(from, to));
    assert_eq!(world.plain(&["lint"]).code, 0);
}

#[test]
fn one_file_chooses_the_stacks_developer_for_every_command() {
    let world = World::new();
    edit_copy(&world, "_stack", "*angular*", "*angular*, elm");
    world.role(PO, "echo A spec.");
    world.role(QA, &finds("bug", "add.sh"));
    agent(&world, "qa --link back,front --stack Elm", "passed");
    world.run(&["run", TASK, "-w", "reactive", "--set", "stack=Elm"], "passed");
    world.run(&["heal", "spec", "--impl", "--stack", "Elm"], "passed");
    world.write("add.sh", "echo 0\n");
    world.run(&["heal", "--stack", "Elm"], "passed");
    assert_eq!((world.calls(FRONT).len(), world.calls(BACK).len()), (4, 0));
}

#[test]
fn one_file_says_which_part_a_role_plays() {
    let world = World::new();
    world.commit(".gatecrew/agents/a.md", "---\nname: security-auditor\n---\nAudit.\n");
    assert_has(&world.plain(&["agent", "security-auditor"]).err, "needs a task");
    edit_copy(&world, "_parts", "[critic,", "[*-auditor, critic,");
    world.role("security-auditor", "revise Zebras");
    world.run(&["agent", "security-auditor"], "failed");
    edit_copy(&world, "_parts", "else: developer", "else: develper");
    assert_has(&world.plain(&["agent", "back", TASK]).err, r#"did you mean "developer"?"#);
}

#[test]
fn qa_writes_tests_and_nothing_else() {
    let world = World::new();
    let strays = "mkdir tests; echo true >tests/test_it.py; echo x >stray.sh; approve";
    world.role(QA, &first(strays, "rm stray.sh; approve"));
    let files = world.files(&agent(&world, "back --link qa", "passed"));
    assert!(files.contains(&"tests/test_it.py".into()) && !files.contains(&"stray.sh".into()), "{files:?}");
}

#[test]
fn a_reviewer_judges_the_uncommitted_change_or_else_the_branch() {
    let world = World::new();
    world.git(&["switch", "-q", "-c", "work"]);
    world.commit("one.txt", "committed\n");
    world.run(&["agent", "review"], "passed");
    world.write("two.txt", "uncommitted\n");
    world.role("review", "revise Zebras");
    world.run(&["agent", "review"], "failed");
    let calls = world.calls("review");
    assert_has(&calls[0].prompt, "+committed");
    assert!(calls[1].prompt.contains("+uncommitted") && !calls[1].prompt.contains("+committed"));
}

#[test]
fn the_whole_chain_ends_with_the_drift() {
    let world = World::new();
    world.role(PO, "echo A spec.");
    world.role(ARCHITECT, &first("echo A design.", "revise 'Triple is missing'"));
    let run = world.run(&["run", TASK, "-w", "reactive", "--set", "stack=fullstack"], "passed");
    assert_eq!(world.roles(), [PO, ARCHITECT, BACK, FRONT, QA, ARCHITECT]);
    assert_has(&run["findings"].to_string(), "Triple is missing");
}

#[test]
fn heal_calls_nobody_when_green_and_gives_three_fixes() {
    let world = World::new();
    assert_eq!(world.run(&["heal"], "passed")["calls"], 0);
    world.write("add.sh", "echo 0\n");
    world.run(&["heal", "tests", "--stack", "frontend"], "passed");
    world.role(BACK, "broken $n; echo Done.");
    world.run(&["heal"], "paused");
    assert_eq!(world.roles(), [FRONT, BACK, BACK, BACK]);
}

#[test]
fn heal_keeps_to_its_target() {
    let world = World::new();
    world.configure(&format!("[checks]\n{TEST}\nlint-web = {{ run = 'ls | grep -q ^doub', final = true }}"));
    assert_eq!(world.run(&["heal", "tests"], "passed")["calls"], 0);
    assert_eq!(world.run(&["heal", "lint"], "passed")["calls"], 1);
    assert_eq!(world.run(&["heal"], "passed")["calls"], 1);
}

#[test]
fn heal_spec_lists_drift_and_changes_nothing() {
    let world = World::new();
    world.role(ARCHITECT, "revise 'Triple is missing'");
    let run = world.run(&["heal", "spec"], "passed");
    assert_eq!(run["commit"], run["base"]);
    assert_has(&run["findings"].to_string(), "Triple is missing");
    assert_eq!(trail(&run).last().unwrap(), "02-report.md");
}

#[test]
fn each_side_of_the_drift_is_mended_alone() {
    for (flag, role, kept, undone) in
        [("--sync", PO, "b/spec.md", "new.sh"), ("--impl", BACK, "new.sh", "b/spec.md")]
    {
        let world = World::new();
        world.role(ARCHITECT, &first("revise Drift", "approve"));
        let both = "mkdir b; echo x >b/spec.md; echo x >new.sh; echo Done.";
        world.role(role, &first(both, &format!("rm {undone}; echo Done.")));
        let files = world.files(&world.run(&["heal", "spec", flag, "--spec", "a,b"], "passed"));
        assert_eq!(world.roles(), [ARCHITECT, role, role, ARCHITECT]);
        assert!(files.contains(&kept.into()) && !files.contains(&undone.into()), "{files:?}");
    }
}

#[test]
fn drift_that_the_architect_misses_is_still_mended() {
    let world = World::new();
    world.role(PO, "mkdir -p specs; echo x >specs/a.md; echo Done.");
    assert_eq!(world.file(&world.run(&["heal", "spec", "--sync"], "passed"), "specs/a.md"), "x\n");
    world.run(&["heal", "spec", "--impl"], "passed");
    assert_eq!(world.roles(), [ARCHITECT, PO, ARCHITECT, ARCHITECT, BACK, ARCHITECT]);
}

#[test]
fn whoever_answers_an_escalation_can_mend_its_documents_and_qa_writes_what_it_owns() {
    let world = World::new();
    world.commit(".claude/agents/qa.md", "---\nname: qa-engineer\nowns: [qa/**]\n---\nTest.\n");
    let flaw = r#"report '"status": "design_flaw", "summary": "It divides by zero."'"#;
    world.commit(".claude/agents/architect.md", "---\nname: architect\n---\nDesign.\n");
    world.role(QA, &first(flaw, "mkdir -p qa; echo Plan >qa/plan.txt; approve"));
    world.role(ARCHITECT, "grep -q '\"access\":\"write' $GATECREW_BRIEF && echo Mended >design.md; approve");
    let run = agent(&world, "back --link qa,arch", "passed");
    assert_eq!([world.file(&run, "design.md"), world.file(&run, "qa/plan.txt")], ["Mended\n", "Plan\n"]);
}

#[test]
fn code_that_a_product_owner_writes_beside_its_answer_is_thrown_away() {
    let world = World::new();
    world.role(BACK, &first("echo 'SPEC_GAP: Zebras?'", WORKS));
    world.role(PO, "echo 'echo 1' >mine.sh; echo Striped ones.");
    let run = agent(&world, "back --link po", "passed");
    assert!(!world.files(&run).contains(&"mine.sh".into()));
    assert_has(&world.calls(BACK)[1].prompt, "Striped ones.");
}

#[test]
fn at_a_terminal_a_missing_task_is_asked_for() {
    let world = World::new();
    let mut terminal = Terminal::start(&world, &["agent", "front", "--link", "qa"]);
    terminal.reply("What should frontend-engineer do?", "Count zebras\n");
    assert_eq!(terminal.code(), 0);
    assert_has(&world.calls(FRONT)[0].prompt, "Count zebras");
}
