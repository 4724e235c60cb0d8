use gatecrew_plan::{
    Access, Action, Checks, Exhausted, Expect, Field, Gate, Judge, Piece, Plan, Problem, Reference, Request,
    Review, RoleRef, Template, WasRed, workflow_names,
};

use crate::project::{CONFIG, FLOW, Project, assert_problems, brief, request};

pub const FULL: &str = r#"
description: Everything.
inputs:
  depth: 3
steps:
  - id: spec
    agent: coder
    access: read
    expects: criteria
    gates:
      - ask: "Build {{spec}}?"
  - agent: coder
    prompt: |
      {{{{ x }} at {{ depth }}
    gates:
      - check: [test, lint]
      - review: [reviewer, coder]
        claims: ["{{ spec.criteria }}"]
        rounds: 7
        exhausted: continue
  - check: all
    rounds: 1
    gates:
      - run: test -n {{ branch }}
  - run: echo {{ coder.summary }}
"#;

fn compile(text: &str) -> Result<Plan, Problem> {
    Project::new().with(FLOW, text).plan("flow")
}

fn text(text: &str) -> Piece {
    Piece::Text(text.into())
}

fn field(id: &str, field: Field) -> Piece {
    Piece::Value(Reference::Step { id: id.into(), field })
}

fn gate(judge: Judge) -> Gate {
    Gate { judge, rounds: 4, exhausted: Exhausted::Pause, manual: false, rewind: None }
}

#[test]
fn build_is_a_coder_behind_checks_and_a_review() {
    let plan = Project::new().plan("build").unwrap();
    let [step] = plan.workflow.steps.as_slice() else { panic!("{plan:?}") };
    let review = Review { roles: vec![RoleRef::Role("reviewer".into())], ..Review::default() };
    assert_eq!(step.gates, [gate(Judge::Check(Checks::All, WasRed::Ask)), gate(Judge::Review(review))]);
    assert_eq!((step.id.as_str(), plan.task.as_str()), ("coder", "Add {{ double }}"));
    assert_eq!(
        plan.roles.keys().collect::<Vec<_>>(),
        ["coder", "python-coder", "pytorch-coder", "reviewer", "rust-coder"]
    );
}

#[test]
fn every_key_is_compiled() {
    let plan = compile(FULL).unwrap();
    let [spec, coder, check, run] = plan.workflow.steps.as_slice() else { panic!("{plan:?}") };
    let (Action::Agent(reader), Action::Agent(writer)) = (&spec.action, &coder.action) else { panic!() };
    assert_eq!((reader.access, writer.access), (Access::Read, Access::Write));
    assert_eq!(reader.expects, [Expect::Criteria]);
    assert_eq!(reader.prompt.0, [Piece::Value(Reference::Task)]);
    assert_eq!(
        writer.prompt.0,
        [text("{{ x }} at "), Piece::Value(Reference::Given("3".into())), text("\n")]
    );
    assert_eq!(plan.inputs["depth"], "3");
    let question = Template(vec![text("Build "), field("spec", Field::Document), text("?")]);
    assert_eq!(spec.gates, [gate(Judge::Ask(question))]);
    let claims = vec![Template(vec![field("spec", Field::Criteria)])];
    let review = Judge::Review(Review {
        roles: vec![RoleRef::Role("reviewer".into()), RoleRef::Role("coder".into())],
        claims,
        ..Review::default()
    });
    let named = Judge::Check(Checks::Named(vec!["test".into(), "lint".into()]), WasRed::Ask);
    assert_eq!(
        coder.gates,
        [gate(named), Gate { rounds: 7, exhausted: Exhausted::Continue, ..gate(review) }]
    );
    let command = Judge::Run(Template(vec![text("test -n "), Piece::Value(Reference::Branch)]));
    assert_eq!(check.action, Action::Judge);
    assert_eq!(
        check.gates,
        [Gate { rounds: 1, ..gate(Judge::Check(Checks::All, WasRed::Ask)) }, gate(command)]
    );
    assert_eq!(run.action, Action::Run(Template(vec![text("echo "), field("coder", Field::Summary)])));
}

#[test]
fn default_ids_are_unique_and_safe() {
    let steps = "steps:\n- agent: coder\n- agent: coder\n- {ask: Go?, id: Coder-2}\n- agent: ../My Role.lock\n- ask: no";
    let project = Project::new()
        .with(FLOW, steps)
        .with("repo/.gatecrew/agents/a.md", "---\nname: ../My Role.lock\n---");
    let ids: Vec<_> = project.plan("flow").unwrap().workflow.steps.into_iter().map(|step| step.id).collect();
    assert_eq!(ids, ["coder", "coder-3", "Coder-2", "my-role-lock", "ask"]);
}

#[test]
fn a_problem_shows_file_line_and_hint_without_control_codes() {
    let problem = compile("steps:\n  - agent: coder\n    prompt: x\n  - review: reviewr\n").unwrap_err();
    let expected = ".gatecrew/workflows/flow.yaml:4:13: unknown role \"reviewr\"\n  4 |   - review: reviewr\n\
                    hint: did you mean \"reviewer\"?";
    assert_eq!(problem.to_string(), expected);
    assert!(!compile("steps:\n- agent: \u{1b}[2J").unwrap_err().to_string().contains('\u{1b}'));
}

#[test]
fn mistakes_in_steps_name_their_line() {
    let cases = [
        ("- agnet: coder", r#"2: unknown key "agnet"; did you mean "agent"?"#),
        ("- agent: coder\n  promt: x", r#"3: unknown key "promt"; did you mean "prompt"?"#),
        ("- agent: coder\n  agent: coder", r#"3: duplicate key "agent""#),
        ("- review:\n  - reviewer\n  - codr", r#"4: unknown role "codr"; did you mean "coder"?"#),
        ("- review: []", "2: the list names no role"),
        ("- check: tset", r#"2: unknown check "tset"; did you mean "test"?"#),
        ("- check: [all, test]", "2: `all` can't be one of several checks; give it a gate of its own"),
        ("- check: all\n  rounds: 0", "3: `rounds` must be at least 1"),
        ("- check: all\n  rounds: many", "3: expected a whole number, 1 or more"),
        (
            "- check: all\n  exhausted: stop",
            r#"3: unknown value "stop"; expected one of: pause, continue, fail"#,
        ),
        (
            "- id: a",
            "2: this step does nothing; give it one of these keys, with a value: agent, run, check, review, ask, mutate, write, tracker, each, repeat, use, steps, gates",
        ),
        ("- check:\n  review: reviewer", "2: the key has no value"),
        ("- agent: coder\n  access:", "3: the key has no value"),
        ("- run: ! grep x", "2: YAML reads a leading ! as a tag, and drops it; put quotes around the value"),
        ("- run: !grep x", "2: YAML reads a leading ! as a tag, and drops it; put quotes around the value"),
        ("- coder", "2: expected `key: value` pairs"),
        ("  agent: coder", r#"2: expected a list; start each item with "- ""#),
        ("- run: ' '", "2: the text is empty"),
        ("- agent: coder\n  expects: task", r#"3: unknown value "task"; did you mean "tasks"?"#),
        (
            "- agent: coder\n  prompt: {{ task }}",
            "3: expected text; put quotes around a value that starts with {{",
        ),
        (
            "- agent: coder\n  check: all",
            r#"3: one step can't have both `agent` and `check`; give each its own "- ", under `steps` or `gates`"#,
        ),
        (
            "- agent: coder\n  rounds: 2",
            "3: `rounds` doesn't apply to this `agent` step; it takes: access, prompt, expects, max_criteria, paths, optional, changes, hides, proves, id, gates, when, fixer, fixes, save",
        ),
        (
            "- run: x\n  gates:\n  - agent: coder",
            "4: an `agent` gate needs `paths`, so that it can't mend what it judges; give it `paths: \"@tests\"`, or use `review`",
        ),
        (
            "- agent: reviewer\n  access: write",
            r#"3: role "reviewer" has only read access; remove `access: write`, or use a role that can edit files"#,
        ),
        ("- {run: x, id: a}\n- {run: x, id: A}", r#"3: "A" already names a step; choose another name"#),
        ("- {run: x, id: task}", r#"2: "task" already names a built-in reference; choose another name"#),
        (
            "- {run: x, id: ../a}",
            r#"2: "../a" can't name a step; use up to 64 letters, digits, - and _, starting with a letter or digit"#,
        ),
        ("- ask: |\n    One\n    {{ tsak }}", r#"4: unknown reference "tsak"; did you mean "task"?"#),
        ("- ask: a {{ task", "2: {{ is not closed; add }}, or write {{{{ for a literal {{"),
        ("- run: x {{ .Id }}", r#"2: unknown reference ".Id"; write {{{{ for a literal {{"#),
        (
            "- ask: a {{ b }}\n- {run: x, id: b}",
            r#"2: step "b" has not run yet; only its own gates and later steps can refer to a step, and a task's steps only within it"#,
        ),
        ("- agent: coder\n- ask: a {{ codr.summary }}", r#"3: unknown step "codr"; did you mean "coder"?"#),
        (
            "- agent: coder\n- ask: a {{ coder.sumary }}",
            r#"3: unknown field "sumary"; did you mean "summary"?"#,
        ),
        (
            "- agent: coder\n- ask: a {{ coder.tasks }}",
            r#"3: step "coder" doesn't report tasks; an agent step does, if it has `expects: [tasks]`"#,
        ),
        ("", "the workflow has no steps; list them under `steps:`, as in `- agent: coder`"),
    ];
    assert_problems(&cases, |steps| compile(&format!("steps:\n{steps}")));
}

#[test]
fn a_value_stands_in_a_command_only_where_quoting_protects_it() {
    let run = |command: &str| compile(&format!("steps:\n- run: {command:?}"));
    for command in [
        r#"sh -c "echo {{ task }}""#,
        "eval 'echo {{ task }}'",
        "cat <<END\n{{ task }}\nEND",
        "true # {{ task }}",
        r"echo \{{ task }}",
        "echo `echo {{ task }}`",
        r#"echo "$(echo "{{ task }}")""#,
        r#"echo "${V:-"{{ task }}"}""#,
    ] {
        assert!(run(command).unwrap_err().message.contains("can't be quoted safely"), "{command}");
    }
    for command in
        [r#"cd "${DIR}" && x --a={{ task }} {{ branch }}"#, "# it's fine\nV={{ task }}; echo \"$V\""]
    {
        assert!(run(command).is_ok(), "{command}");
    }
}

#[test]
fn inputs_come_from_defaults_and_set() {
    let project =
        Project::new().with(FLOW, "inputs:\n  a: one\n  b:\nsteps:\n- ask: x {{ a }} {{ b }} {{ extra }}");
    let with = |set: &[_]| project.compile(request("flow", set)).map_err(|problem| brief(&problem));
    let plan = with(&[("b", "2"), ("extra", "{{ task }}")]).unwrap();
    assert_eq!(plan.inputs.values().collect::<Vec<_>>(), ["one", "2", "{{ task }}"]);
    assert_eq!(with(&[("a", "1"), ("b", "2"), ("extra", "3")]).unwrap().inputs["a"], "1");
    assert_eq!(with(&[]).unwrap_err(), r#"3: the input "b" is required; give it with --set b=VALUE"#);
    assert_eq!(
        with(&[("b", "2"), ("extra", "3"), ("exra", "4")]).unwrap_err(),
        r#"--set gives "exra", which the workflow doesn't use; did you mean "extra"?"#
    );
}

#[test]
fn only_a_workflow_that_uses_the_task_needs_one() {
    let project = Project::new().with(FLOW, "steps:\n- check: all");
    let without = |name| project.compile(Request { task: " ".into(), ..request(name, &[]) });
    assert_eq!(without("flow").unwrap().workflow.name, "flow");
    assert_eq!(without("build").unwrap_err().message, r#"workflow "build" needs a task"#);
}

#[test]
fn a_skipped_check_is_dropped_from_the_gates_that_name_it() {
    let mut project = Project::new().with(FLOW, "steps:\n- check: [lint, test]");
    project.overrides.skip_checks = vec!["lint".into()];
    let gates = &project.plan("flow").unwrap().workflow.steps[0].gates;
    assert_eq!(gates[0].judge, Judge::Check(Checks::Named(vec!["test".into()]), WasRed::Ask));
}

#[test]
fn workflows_are_found_by_path_then_in_the_project_then_at_home() {
    let flow = |description| format!("description: {description}\nsteps:\n- check: all");
    let project = Project::new()
        .with("repo/.gatecrew/workflows/both.yml", flow("project"))
        .with("home/.config/gatecrew/workflows/both.yaml", flow("user"))
        .with("home/.config/gatecrew/workflows/build.YAML", flow("user"))
        .with("loose.yaml", flow("path"));
    assert_eq!(project.plan("both").unwrap().workflow.description, "project");
    assert_eq!(project.plan("build").unwrap().workflow.description, "user");
    let loose = project.plan(project.root.path().join("loose.yaml").to_str().unwrap()).unwrap().workflow;
    assert_eq!((loose.name.as_str(), loose.description.as_str()), ("loose", "path"));
    assert_eq!(
        brief(&project.plan("biuld").unwrap_err()),
        r#"unknown workflow "biuld"; did you mean "build"?"#
    );
    assert_eq!(brief(&project.plan("gone.yaml").unwrap_err()), r#"there is no file "gone.yaml""#);
    assert!(workflow_names(&project.places).unwrap().contains("both"));
}

#[test]
fn runaway_yaml_is_refused() {
    let mut nested = "steps:\n- &a0 {run: x}\n".to_owned();
    for level in 1..12 {
        nested += &format!("- &a{level} {{run: x, gates: [{}]}}\n", format!("*a{},", level - 1).repeat(9));
    }
    let wide = format!("description: &a {}\nsteps:\n{}", "x".repeat(500_000), "- ask: *a\n".repeat(90));
    let deep = format!("steps: {}{}", "[{run: x, gates: ".repeat(40), "[]".to_owned() + &"}]".repeat(40));
    let refuse = move || {
        for text in [nested, wide, deep] {
            assert_eq!(compile(&text).unwrap_err().message, "the YAML is too large or too deeply nested");
        }
        assert!(compile(&format!("steps: {}", "[".repeat(100_000))).is_err());
    };
    // A main thread's stack: a test's is too small for the parser's unoptimised frames at the greatest depth.
    std::thread::Builder::new().stack_size(8 << 20).spawn(refuse).unwrap().join().unwrap();
}

#[test]
fn the_manuals_examples_are_valid() {
    let example = |page: &'static str, fence| page.split(fence).nth(1).unwrap().split("```").next().unwrap();
    let workflows = include_str!("../../../../docs/reference/workflow-files.md");
    let agents = include_str!("../../../../docs/reference/agent-files.md");
    let project = Project::new()
        .with(CONFIG, example(include_str!("../../../../docs/reference/config.md"), "```toml"))
        .with("repo/.gatecrew/agents/security.md", example(agents, "```markdown"))
        .with(FLOW, example(workflows, "```yaml"));
    assert_eq!(project.plan("flow").unwrap().roles["security"].access, Access::Read);
}
