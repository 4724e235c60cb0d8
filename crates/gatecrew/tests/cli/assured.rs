//! `run -w assured`, and picking roles by their scope.

use crate::world::{TASK, World, assert_has, text};

pub const RUN: [&str; 5] = ["run", TASK, "-w", "assured", "--yes"];

/// Has the ledger hold one statement, and the architect plan a task for each id, path and agent.
pub fn planned(world: &World, tasks: &[(&str, &str, &str)]) {
    let task = |(id, path, agent): &(&str, &str, &str)| serde_json::json!({"id": id, "agent": agent, "brief": "PLANNED work", "why": "PLANNED why", "paths": [path]});
    let tasks = serde_json::Value::from_iter(tasks.iter().map(task));
    world.role("product-owner", r#"report '"criteria": ["Doubling 3 gives 6"]'"#);
    world.role("architect", &format!(r#"echo PLANNED spec; report '"tasks": {tasks}'"#));
}

fn roles_of(world: &World, task: Option<&str>) -> Vec<String> {
    let calls = world.calls("").into_iter().filter(|call| call.brief["task"].as_str() == task);
    calls.map(|call| text(&call.brief["role"]).to_owned()).collect()
}

fn finding(severity: &str) -> String {
    format!(
        r#"report "\"verdict\": \"revise\", $(claims), \"findings\": [{{\"severity\": \"{severity}\", \"title\": \"Bad\"}}]""#
    )
}

#[test]
fn each_task_gets_the_specialists_for_its_files_and_the_whole_gets_the_closing_gates() {
    let world = World::new();
    world.configure("[checks]\nlint = 'echo 2 warnings; true'");
    planned(&world, &[("py", "a.py", "coder"), ("rs", "b.rs", "*coder")]);
    world.role("python-coder", "echo 'x = 1' > a.py; echo Done.");
    world.role("rust-coder", "echo '//' > b.rs; echo Done.");
    world.run(&RUN[..4], "paused");
    assert_eq!(world.roles(), ["product-owner"]);
    let run = world.run(&["answer", "--approve"], "passed");

    for (task, language) in [("py", "python-"), ("rs", "rust-")] {
        let gates = ["coder", "spec-reviewer", "quality-reviewer", "review-lite"];
        let gates =
            gates.map(|role| format!("{}{role}", if role.starts_with("spec") { "" } else { language }));
        assert_eq!(roles_of(&world, Some(task)), gates);
    }
    let mut closing = roles_of(&world, None).split_off(3);
    closing[..2].sort();
    closing[2..4].sort();
    let expected = [
        "python-review-lite",
        "rust-review-lite",
        "python-design-reviewer",
        "rust-design-reviewer",
        "intent-reviewer",
    ];
    assert_eq!(closing, expected);
    assert_has(&world.calls("rust-review-lite")[0].prompt, "\n2 warnings\n");
    assert_eq!(world.calls("intent-reviewer")[0].brief["claims"][0]["text"], "Doubling 3 gives 6");
    assert_eq!(run["unreviewed"], serde_json::json!([]));
}

#[test]
fn an_unmet_statement_goes_to_a_coder_and_a_plan_without_tasks_is_one_task() {
    let world = World::new();
    planned(&world, &[]);
    world.role("coder", "good $n; echo Done.");
    world.role("intent-reviewer", "if [ $n = 1 ]; then approve not_met; else approve; fi");
    world.run(&RUN, "passed");
    assert_has(&world.calls("coder")[1].prompt, "Not met: Doubling 3 gives 6");
    assert_eq!((world.calls("product-owner").len(), world.calls("design-reviewer").len()), (1, 2));
}

#[test]
fn a_commit_gate_asks_the_person_at_s4_or_its_third_block() {
    for (script, coders) in [(finding("S3"), 3), (finding("S4"), 1), ("echo 'Verdict: escalate'".into(), 1)] {
        let world = World::new();
        planned(&world, &[("a", "a", "coder")]);
        world.role("coder", "good $n; echo Done.");
        world.role("review-lite", &script);
        world.run(&RUN, "paused");
        assert_eq!((world.calls("coder").len(), world.calls("review-lite").len()), (coders, coders));
    }
}

#[test]
fn pending_duplication_becomes_a_task() {
    let world = World::new();
    planned(&world, &[("a", "a", "coder")]);
    world.role(
        "coder",
        "good; [ $task != a ] || echo 'DUPLICATION-PENDING: parse belongs in lib.sh'; echo Done.",
    );
    world.run(&RUN, "passed");
    assert_has(&world.calls("coder")[1].prompt, "parse belongs in lib.sh");
}

#[test]
fn a_task_may_name_a_pattern_and_a_plain_name_is_that_role() {
    let world = World::new();
    let steps = "- {id: plan, agent: architect, access: read, expects: [tasks]}\n\
                 - {each: plan.tasks, steps: [{agent: '{{ item.agent }}', changes: optional, access: read}]}";
    world.workflow("named", &format!("steps:\n{steps}"));
    planned(&world, &[("a", "a.rs", "*coder"), ("b", "b.rs", "coder")]);
    world.run(&["run", TASK, "-w", "named"], "passed");
    assert_eq!([roles_of(&world, Some("a")), roles_of(&world, Some("b"))], [["rust-coder"], ["coder"]]);
}

#[test]
fn build_picks_its_coder_by_scope_and_keeps_the_prompt_short() {
    let world = World::new();
    ["a.py", "b.py"].iter().for_each(|file| world.commit(file, ""));
    world.commit("requirements.txt", "torch\n");
    world.configure("[workspace]\nsetup = 'true'\n[checks]\ntest = 'true'");
    world.run(&["run", TASK], "passed");
    assert_eq!(world.roles(), ["pytorch-coder", "reviewer"]);
    assert!(world.calls("pytorch-coder")[0].prompt.len() < 3000);
}

#[test]
fn a_coder_sees_the_request_and_the_assumptions_and_a_commit_gate_finds_the_change_staged() {
    let world = World::new();
    planned(&world, &[("py", "a.py", "coder")]);
    world.role(
        "product-owner",
        r#"echo I assume whole numbers.; report '"criteria": ["Doubling 3 gives 6"]'"#,
    );
    let gate = "---\nname: python-review-lite\ntools: [Read, Bash]\n---\nRead `git diff --cached`.\n";
    world.commit(".claude/agents/python-review-lite.md", gate);
    world.role("python-coder", "echo 'x = 1' > a.py; echo Done.");
    world.role(
        "python-review-lite",
        r#"[ -n "$task" ] || { approve; exit; }; git diff --cached >$SPY/staged; echo 'python-review-lite — clean — 0 findings'"#,
    );
    world.run(&RUN, "passed");
    assert_has(&world.spied("staged"), "+x = 1");
    for said in [TASK, "Doubling 3 gives 6", "I assume whole numbers."] {
        assert_has(&world.calls("python-coder")[0].prompt, said);
    }
}
