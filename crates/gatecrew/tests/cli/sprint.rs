//! `sprint`, from the template to the pause after five iterations.

use crate::world::{World, assert_has, report, text};

const STATUS: &str = ".claude/sprint/1/status.md";
const PASSES: &str = r#"report '"tests": {"passed": 2, "failed": 0}'"#;

/// A sprint whose architect runs `first` in the first iteration, and finalizes in the others.
fn sprint(testing: &str, first: &str) -> World {
    let world = World::new();
    world.write(".claude/sprint/1/specs.md", &format!("## Goal\r\nDouble things\r\n## Testing\r\n{testing}"));
    for tester in ["qa-test-agent", "ui-test-agent"] {
        world.role(tester, PASSES);
    }
    let ask = "spawn() { echo '## SPAWN REQUEST'; printf -- '- %s\\n' \"$@\"; }";
    world.role("project-architect", &format!("{ask}\nif [ $n = 1 ]; then\n{first}\nelse echo FINALIZE; fi"));
    world
}

#[test]
fn new_takes_the_next_number_and_warns_if_it_is_not_filled_in() {
    let world = World::new();
    let refusal = |args: &[&str]| Some(world.plain(args)).filter(|done| done.code == 2).unwrap().err;
    assert_has(&refusal(&["sprint"]), "gatecrew sprint new");
    world.write(".claude/sprint/9/specs.md", "## Goal\nMine\n## Testing\n- QA: sometimes\n");
    assert_has(&world.plain(&["sprint", "new"]).out, ".claude/sprint/10/specs.md");
    assert_has(&world.plain(&["sprint", "--dry-run"]).err, "10/specs.md has no goal yet");
    assert_has(&refusal(&["sprint", "9"]), "required, optional, skip");
    assert_has(&refusal(&["sprint", "3"]), "no sprint 3");
    assert!(world.calls("").is_empty());
}

#[test]
fn an_ignored_folder_reaches_the_agents_without_its_secrets() {
    let world = sprint(
        "",
        "cd .claude/sprint/1; echo Doubling >api-contract.md; echo x | tee .env >b.local; echo x >../../other.md
         spawn backend-engineer",
    );
    world.commit(".gitignore", ".claude/\n*.local\n");
    world.write(".claude/sprint/1/a.local", "x");
    world.write(".claude/sprint/1/key", "-----BEGIN RSA PRIVATE KEY-----\n");
    world.role("backend-engineer", "cat .claude/sprint/1/api-contract.md >seen.txt; echo Done");
    let before = world.checkout();
    let run = world.run(&["sprint", "--base", "HEAD"], "passed");
    assert_eq!(
        (text(&run["branch"]), &*world.file(&run, "seen.txt")),
        ("gatecrew/double-things", "Doubling\n")
    );
    let files = world.files(&run).into_iter().filter(|file| file.starts_with(".claude"));
    let expected =
        ["api-contract.md", "specs.md", "status.md"].map(|name| format!(".claude/sprint/1/{name}"));
    assert_eq!(files.collect::<Vec<_>>(), expected);
    assert_eq!(world.checkout(), before);
    assert_has(&world.git(&["log", "-1", text(&run["branch"])]), &format!("Update {STATUS}"));
}

#[test]
fn the_architect_keeps_a_map_that_git_ignores() {
    let world = sprint("", "echo More >>.claude/project-map.md; echo FINALIZE");
    world.commit(".gitignore", ".claude/\n");
    world.write(".claude/project-map.md", "Map\n");
    world.write(".claude/private.md", "Mine\n");
    let run = world.run(&["sprint"], "passed");
    assert_eq!(world.file(&run, ".claude/project-map.md"), "Map\nMore\n");
    assert!(!world.files(&run).contains(&".claude/private.md".into()));
}

#[test]
fn testers_come_last_and_a_manual_test_is_asked_for() {
    let world = sprint(
        "- UI Testing Mode: manual",
        "mkdir -p .claude; echo Map >.claude/project-map.md; spawn ui-test-agent qa-test-agent back",
    );
    world.role("qa-test-agent", "printf '## QA REPORT\\n### API CONFORMITY STATUS: NO\\n'");
    assert_has(text(&world.run(&["sprint"], "paused")["reason"]), "Manual testing");
    let run = world.run(&["answer", "--text", "The button is upside down"], "passed");
    assert_eq!(
        world.roles(),
        ["project-architect", "backend-engineer", "qa-test-agent", "project-architect"]
    );
    for said in ["The button is upside down", "Conformity: NO", "back/done.txt"] {
        assert_has(&world.calls("project-architect")[1].prompt, said);
        assert_has(&world.file(&run, STATUS), said);
    }
}

#[test]
fn the_testing_section_overrules_the_architect() {
    let world = sprint("- QA: required\n- **UI Testing:** skip", "spawn back ui-test-agent");
    let run = world.run(&["sprint"], "passed");
    let architect = "project-architect";
    assert_eq!(world.roles(), [architect, "backend-engineer", architect, "qa-test-agent", architect]);
    assert_has(&world.calls(architect)[2].prompt, "Notes from qa-test-agent");
    assert_has(&world.file(&run, STATUS), "ui-test-agent (ui-test-agent): Skipped");
}

#[test]
fn it_pauses_after_five_iterations_and_names_what_blocks_it() {
    let world = sprint("", "");
    world.role("project-architect", "printf 'SPAWN REQUEST\\nAgent: coder\\nScope: Halving\\n'");
    world.role("coder", "printf 'AGENT REPORT\\nStatus: FAILED\\nNotes: Odd numbers\\n'");
    let run = world.run(&["run", "-w", "sprint", "--set", "number=1"], "paused");
    assert_eq!(world.calls("project-architect").len(), 5);
    for said in ["Halving", "Status: FAILED; Notes: Odd numbers"] {
        assert_has(text(&run["reason"]), said);
        assert_has(&world.file(&run, STATUS), said);
    }
}

#[test]
fn finalize_with_a_red_check_goes_back_to_the_architect() {
    let world = sprint("", "echo FINALIZE");
    world.commit("add.sh", "echo 0\n");
    world.run(&["sprint"], "paused");
    assert_has(&world.calls("project-architect")[1].prompt, "add.sh 2 3 is not 5");
}

#[test]
fn no_flag_does_a_manual_test_however_the_sprint_is_started() {
    for (first, start) in
        [("spawn ui-test-agent", &["sprint"][..]), ("echo FINALIZE", &["run", "-w", "sprint"])]
    {
        let world = sprint("- UI Testing: required\n- UI Testing Mode: manual", first);
        assert_has(text(&world.run(&[start, &["--yes"]].concat(), "paused")["reason"]), "Manual testing");
    }
}

#[test]
fn a_later_plan_names_its_commit() {
    let world = sprint("", "");
    let plans = "echo $n >.claude/sprint/1/api-contract.md; printf 'SPAWN REQUEST\\nAgent: coder\\n'";
    world.role("project-architect", &format!("if [ $n -lt 3 ]; then {plans}; else echo FINALIZE; fi"));
    let log = world.git(&["log", "--format=%s", text(&world.run(&["sprint"], "passed")["branch"])]);
    assert!(log.contains("\nPlan iteration 2 of sprint 1\n") && !log.contains("Address"), "{log}");
}

#[test]
fn only_a_test_agent_that_ran_meets_a_requirement() {
    let testers = |first: &str| {
        let world = sprint("- QA: required\n- UI Testing: required", first);
        world.role("backend-engineer", "good; echo 'Tested it (qa-test-agent) (ui-test-agent).'");
        world.run(&["sprint"], "passed");
        ["qa-test-agent", "ui-test-agent"].map(|role| world.calls(role).len())
    };
    assert_eq!(testers("spawn back"), [1, 1]);
    assert_eq!(testers("spawn back qa-test-agent ui-test-agent"), [1, 1]);
}

#[test]
fn a_required_manual_test_is_asked_for_once_and_the_architect_reads_any_answer() {
    for (first, plans) in [("spawn ui-test-agent", 2), ("spawn back", 3)] {
        let world = sprint("- UI Testing: required\n- UI Testing Mode: manual", first);
        world.run(&["sprint"], "paused");
        world.run(&["answer", "--approve", "--text", "no"], "passed");
        assert_eq!(world.calls("project-architect").len(), plans);
    }
}

#[test]
fn required_testing_is_done_again_once_the_code_has_changed() {
    for (developer, tests) in [("good; report", 2), ("report", 1)] {
        let world = sprint("- QA: required\n- UI Testing: required", "");
        let plans = "case $n in 1) printf 'SPAWN REQUEST\\n- qa-test-agent\\n- ui-test-agent\\n';; \
            2) printf 'SPAWN REQUEST\\n- back\\n';; *) echo FINALIZE;; esac";
        world.role("project-architect", plans);
        world.role("backend-engineer", developer);
        world.role("ui-test-agent", &format!("mkdir -p tests; echo seen >tests/seen.txt; {PASSES}"));
        world.run(&["sprint"], "passed");
        assert_eq!(["qa-test-agent", "ui-test-agent"].map(|role| world.calls(role).len()), [tests; 2]);
    }
}

#[test]
fn required_testing_must_end_well_or_be_waived() {
    for bad in ["Conformity: NO", "Tests: 2 passed, 3 failed", "Tests: none", "Tests: 0 passed, 0 failed"] {
        for first in ["echo FINALIZE", "spawn back qa-test-agent"] {
            let world = sprint("- QA: required", first);
            world.role("qa-test-agent", &format!("printf 'AGENT REPORT\\nStatus: COMPLETE\\n{bad}\\n'"));
            let run = world.run(&["sprint", "--yes"], "paused");
            assert_has(text(&run["reason"]), bad);
            let run = world
                .run(&["answer", "--waive", text(&run["questions"][0]["options"]["waive"][0])], "passed");
            assert_has(&run["waived"].to_string(), "qa-test-agent");
        }
    }
}

#[test]
fn a_good_report_after_a_bad_one_ends_the_sprint() {
    let world = sprint("- QA: required", "");
    world.role(
        "project-architect",
        "if [ $n = 2 ]; then printf 'SPAWN REQUEST\\n- back\\n'; else echo FINALIZE; fi",
    );
    world.role(
        "qa-test-agent",
        "printf 'QA REPORT\\nTests: 2 passed\\nConformity: '; [ -e back ] || [ $n != 1 ] && echo YES || echo NO",
    );
    assert_eq!(world.run(&["sprint"], "passed")["waived"].to_string(), "[]");
    assert_eq!(world.calls("qa-test-agent").len(), 2);
}

#[test]
fn a_tester_can_change_only_tests() {
    let world = sprint("- QA: required", "echo FINALIZE");
    let script = "mkdir -p tests; echo true >tests/a.sh; if [ $n = 1 ]; then good; else rm double.sh; fi";
    world.role("qa-test-agent", &format!("{script}; {PASSES}"));
    let files = world.files(&world.run(&["sprint"], "passed"));
    assert!(files.contains(&"tests/a.sh".into()) && !files.contains(&"double.sh".into()), "{files:?}");
}

#[test]
fn the_architects_notes_in_the_status_survive() {
    let world = sprint("", "");
    let notes = format!(
        "echo \"Note $n\" >>{STATUS}; [ $n = 1 ] && printf 'SPAWN REQUEST\\n- back\\n' || echo FINALIZE"
    );
    world.role("project-architect", &notes);
    let status = world.file(&world.run(&["sprint"], "passed"), STATUS);
    assert_eq!(
        ["Note 1", "Note 2", "# Sprint 1 status"].map(|it| status.matches(it).count()),
        [1; 3],
        "{status}"
    );
}

#[test]
fn a_new_sprint_takes_a_goal_and_a_flag_asks_for_a_manual_test() {
    let world = World::new();
    world.role("project-architect", "echo FINALIZE");
    assert_eq!(world.plain(&["sprint", "new", "Count zebras"]).code, 0);
    let run = world.run(&["sprint", "--manual"], "paused");
    assert_eq!(run["branch"], "gatecrew/count-zebras");
    assert_has(text(&run["reason"]), "Manual testing");
}

#[test]
fn a_new_manual_sprint_says_so_in_its_spec() {
    let world = World::new();
    let spec = std::fs::read_to_string(world.plain(&["sprint", "new", "--manual"]).out.trim()).unwrap();
    assert_has(&spec, "- UI Testing: required\n- UI Testing Mode: manual");
}

#[test]
fn a_required_tester_is_asked_again_until_it_says_how_the_tests_went() {
    let world = sprint("- QA: required", "echo FINALIZE");
    world.role("qa-test-agent", "report");
    assert_has(text(&world.run(&["sprint"], "paused")["reason"]), "lacks `tests`");
    world.role("qa-test-agent", PASSES);
    world.run(&["resume"], "passed");
}

#[test]
fn tidying_up_takes_back_no_bad_report() {
    let script = format!(
        "if [ -e stray ]; then rm stray; {PASSES}; else touch stray; printf 'QA REPORT\\nConformity: NO'; fi"
    );
    for (need, first, status) in [
        ("required", "echo FINALIZE", "paused"),
        ("required", "spawn qa-test-agent", "paused"),
        ("optional", "spawn qa-test-agent", "passed"),
    ] {
        let world = sprint(&format!("- QA: {need}"), first);
        world.role("qa-test-agent", &script);
        world.run(&["sprint"], status);
        assert_has(&world.calls("project-architect")[1].prompt, "QA REPORT\nConformity: NO");
        assert_has(&world.calls("qa-test-agent")[1].prompt, "only: tests (and no other code)");
    }
}

#[test]
fn a_good_report_hides_no_bad_one_of_the_same_iteration() {
    let world = sprint("- QA: required", "spawn qa-test-agent qa-test-agent");
    world.role(
        "qa-test-agent",
        &format!("if [ \"$task\" = qa-test-agent ]; then echo 'Failed: 1'; else {PASSES}; fi"),
    );
    assert_has(text(&world.run(&["sprint"], "paused")["reason"]), "Failed: 1");
}

#[test]
fn a_ui_tester_may_signal_its_end_and_name_its_screenshots() {
    let world = sprint("- UI Testing: required", "spawn next-diagnostics-agent ui-test-agent");
    world.commit(".claude/agents/next-diagnostics-agent.md", "---\ndescription: x\n---\nWatch.\n");
    world.role(
        "ui-test-agent",
        &format!("echo done >.claude/sprint/1/.ui-test-done; echo x >failure.png; {PASSES}"),
    );
    world.role("next-diagnostics-agent", "cat .claude/sprint/1/.ui-test-done || exit 1");
    let run = world.run(&["sprint"], "passed");
    assert_eq!(world.roles()[1..], ["ui-test-agent", "next-diagnostics-agent", "project-architect"][..]);
    assert!(!world.files(&run).contains(&"failure.png".into()));
    assert_has(&report(&run), "failure.png");
}
