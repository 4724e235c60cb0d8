//! `agents`, `workflows`, `lint` and `completions`, with no agent program installed and nothing trusted.

use serde_json::{Value, json};

use crate::onboarding::json_of;
use crate::trust::with_programs;
use crate::world::assert_has;

fn entry<'a>(list: &'a Value, key: &str, value: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|entry| entry[key] == value).unwrap()
}

#[test]
fn agents_are_listed_as_their_files_wrote_them() {
    let world = with_programs(&[]);
    world.write(".gatecrew/config.toml", "notify = 'say'\n[roles.Picky]\nmodel = 'other'");
    world.write(
        ".claude/agents/a.md",
        "---\nname: Picky\ndescription: Looks\ntools: Read, Grep\n---\nLook.\n",
    );
    world.write(".claude/agents/broken.md", "\0");
    assert_eq!(
        *entry(&json_of(&world, &["agents"], 0), "name", "Picky"),
        json!({"name": "Picky", "path": ".claude/agents/a.md", "description": "Looks", "model": null,
               "tools": ["Read", "Grep"], "access": "read", "origin": "project", "team": null})
    );
    let listed = world.plain(&["agents"]);
    assert_has(&listed.err, "broken.md");
    let teams: Vec<Vec<&str>> = listed.out.split("\n\n").map(|team| team.lines().collect()).collect();
    assert_eq!(teams[0][0], "Built in, the build team");
    assert!(teams[0].iter().any(|line| line.starts_with("  coder ")), "{}", listed.out);
    assert_eq!(teams.last().unwrap()[0], "This project's");
    assert!(teams.last().unwrap().iter().any(|line| line.starts_with("  Picky ")), "{}", listed.out);
}

#[test]
fn agents_for_a_path_says_who_is_picked_and_why() {
    let world = with_programs(&[]);
    world.write(".gatecrew/agents/zig-coder.md", "---\nscope:\n  extensions: [.zig]\n---\nWork.\n");
    let picked =
        |path| entry(&json_of(&world, &["agents", "--for", path], 0), "pattern", "*coder")["agent"].clone();
    assert_eq!((picked("src/new.zig"), picked("add.sh")), (json!("zig-coder"), json!("coder")));
    assert_has(&world.plain(&["agents", "--for", "add.sh"]).out, "takes only .zig files");
    assert_eq!(world.plain(&["agents", "--for", "../elsewhere"]).code, 2);
}

#[test]
fn a_workflow_is_printed_and_copied_once() {
    let world = with_programs(&[]);
    let origin = || entry(&json_of(&world, &["workflows"], 0), "name", "build")["origin"].clone();
    assert_eq!(origin(), "built-in");
    let text = world.plain(&["workflows", "build"]).out;
    assert_eq!(world.plain(&["workflows", "build", "--copy"]).code, 0);
    assert_eq!(std::fs::read_to_string(world.repo.join(".gatecrew/workflows/build.yaml")).unwrap(), text);
    assert_eq!(origin(), "project");
    assert_has(&world.plain(&["workflows", "build", "--copy"]).err, "exists already");
}

#[test]
fn a_copy_of_every_built_in_workflow_passes_lint() {
    let world = with_programs(&[]);
    for workflow in json_of(&world, &["workflows"], 0).as_array().unwrap() {
        world.plain(&["workflows", workflow["name"].as_str().unwrap(), "--copy"]);
    }
    assert_eq!(json_of(&world, &["lint"], 0), json!({"errors": [], "warnings": []}));
}

#[test]
fn a_diagram_shows_gates_loops_and_skipped_steps_and_no_markup() {
    let world = with_programs(&[]);
    world.workflow(
        "w",
        "inputs: {extra: no}\nescalate: {blocked: architect}\nsteps:\n  - agent: architect\n    when: extra\n  \
         - repeat: 2\n    steps:\n      - agent: coder\n        gates:\n          - review: reviewer\n            \
         rounds: 3\n          - ask: '\"<b>'\n",
    );
    let diagram = world.plain(&["workflows", "w", "--diagram"]).out;
    for part in [
        r#"subgraph n2 ["repeat 2 times"]"#,
        r#"n5{{"review: reviewer"}}"#,
        r#"n5 -.->|"3 rounds"| n4"#,
        r#"-.->|"blocked"|"#,
        "ask: #34;#60;b#62;",
        "skipped: architect, which runs if extra",
    ] {
        assert_has(&diagram, part);
    }
}

#[test]
fn lint_finds_every_problem() {
    let world = with_programs(&[]);
    world.write(".gatecrew/config.toml", "bakend = 'x'\n[limits]\ncalls = 0\n[roles.nobody]\nmodel = 'm'\n");
    world.write(".gatecrew/workflows/w.yaml", "steps:\n  - agent: codr\n  - check: nope\n");
    world.write(
        ".github/agents/a.agent.md",
        "---\nhandoffs:\n  - label: Go\n    agent: revewer\n---\nWork.\n",
    );
    let places = |args| {
        let found = json_of(&world, args, 2);
        let place = |error: &Value| format!("{}:{}", error["file"].as_str().unwrap(), error["line"]);
        found["errors"].as_array().unwrap().iter().map(place).collect::<Vec<_>>()
    };
    let workflow = [".gatecrew/workflows/w.yaml:2", ".gatecrew/workflows/w.yaml:3"];
    let others = [
        ".gatecrew/config.toml:1",
        ".gatecrew/config.toml:3",
        ".gatecrew/config.toml:4",
        ".github/agents/a.agent.md:2",
    ];
    assert_eq!(places(&["lint"]), [&others[..], &workflow].concat());
    assert_eq!(places(&["lint", ".gatecrew/workflows"]), workflow);
    assert_has(&world.plain(&["lint", "missing.yaml"]).err, "missing.yaml: can't be read");
}

#[test]
fn completions_know_the_commands() {
    let world = with_programs(&[]);
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&world.plain(&["completions", shell]).out, "dry-run");
    }
}

#[test]
fn what_a_web_page_leaves_in_a_file_is_named() {
    let world = with_programs(&[]);
    world.write(".gatecrew/config.toml", "backend =\u{a0}'claude'\n");
    world.write(".gatecrew/workflows/w.yaml", "```yaml\nsteps:\n  - agent: coder\n```\n");
    let errors = world.plain(&["lint"]).err;
    assert_has(&errors, "no-break space");
    assert_has(&errors, "Markdown fences");
}
