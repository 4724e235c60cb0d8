//! The keys for tasks, loops, groups and panels.

use gatecrew_plan::{Action, Handler, Judge, Plan, Problem, RoleRef};

use crate::project::{FLOW, Project, assert_problems};

const PLAN: &str = "steps:\n- {id: plan, agent: architect, expects: tasks}\n";

fn compile(text: &str) -> Result<Plan, Problem> {
    let inner = "inputs: {who: }\nsteps:\n- {id: plan, agent: '{{ who }}'}";
    Project::new().with(FLOW, text).with("repo/.gatecrew/workflows/inner.yaml", inner).plan("flow")
}

#[test]
fn the_keys_of_a_team_are_compiled() {
    let steps = "- {each: plan.tasks, more: 3, last: reviewer, steps: [{agent: '{{ item.agent }}'}]}\n\
                 - {id: used, use: inner, with: {who: coder}, when: plan.tasks}\n\
                 - {review: reviewer, minor: pass, route: {unclear: person}, fixer: coder}";
    let steps = compile(&format!("{PLAN}{steps}")).unwrap().workflow.steps;
    let Action::Each(each) = &steps[1].action else { panic!("{steps:?}") };
    assert_eq!((each.source.as_str(), each.more, each.last[0].as_str()), ("plan", 3, "reviewer"));
    assert_eq!(each.steps[0].agents().next().unwrap().role, RoleRef::Item);
    assert_eq!(steps[2].inner()[0].id, "used/plan");
    assert_eq!(steps[2].when.as_ref().unwrap().text, "plan.tasks");
    let Judge::Review(review) = &steps[3].gates[0].judge else { panic!("{steps:?}") };
    assert!(review.minor_passes && review.route.values().eq([&Handler::Person]));
    assert_eq!(steps[3].fixers[0].role, RoleRef::Role("coder".into()));
}

#[test]
fn mistakes_in_them_name_their_line() {
    let cases = [
        ("- each: plan.tasks", "3: `each` needs `steps`"),
        ("- {each: plan, steps: [{run: x}]}", "3: this needs a step's tasks; as in `plan.tasks`"),
        (
            "- {each: plan.tasks, steps: [{each: plan.tasks}]}",
            "3: `each` can't be inside `each`; a task can add tasks in its report",
        ),
        (
            "- {each: plan.tasks, steps: [{run: x}], merged: [{id: m, run: x, gates: [{agent: coder, paths: t}]}]}",
            "3: step \"m\" writes, but its task has merged by then; move it to `steps`, or give it `access: read`",
        ),
        ("- ask: a {{ item.id }}", r#"3: "item" has a value only inside `each`"#),
        ("- {repeat: 1001, steps: [{run: x}]}", "3: `repeat` can be at most 1000"),
        ("- {write: ../a, text: x}", r#"3: "../a" is not a path inside the project"#),
        (
            "- {check: all, fixer: reviewer}",
            r#"3: role "reviewer" has only read access, so it can fix nothing"#,
        ),
        (
            "- {run: x, gates: [{check: all, when: plan.tasks}]}",
            "3: a gate's `when` can use only inputs; nothing that an agent says may switch a gate off",
        ),
        ("- use: flow", "3: workflows use each other in a circle, or over 8 deep: flow uses flow"),
    ];
    assert_problems(&cases, |steps| compile(&format!("{PLAN}{steps}")));
}

#[test]
fn every_example_of_the_guides_compiles() {
    let pages = [
        include_str!("../../../../docs/reference/workflow-files.md"),
        include_str!("../../../../docs/reference/tasks.md"),
    ];
    for example in pages.iter().flat_map(|page| page.split("```yaml").skip(1)) {
        let example = example.split("```").next().unwrap();
        let project = Project::new().with("repo/.gatecrew/agents/security.md", "---\nname: security\n---");
        project.with(FLOW, example).plan("flow").unwrap_or_else(|problem| panic!("{problem}"));
    }
}

#[test]
fn a_shared_head_gives_its_inputs_and_yields_to_the_files_own_words() {
    let head = "inputs: {depth: deep}\ncontext: Shared\nescalate: {blocked: architect, unclear: architect}";
    let plan = |head: &str, own: &str| {
        let project = Project::new().with("repo/.gatecrew/workflows/_head.yaml", head);
        project.with(FLOW, format!("{own}\nsteps: [check: all]")).plan("flow")
    };
    let own = "use: _head\nchoices: {how: {depth == deep: slowly}}\nescalate: {blocked: coder}";
    let Plan { inputs, workflow, .. } = plan(head, own).unwrap();
    assert_eq!(inputs["how"], "slowly");
    assert_eq!(workflow.context.unwrap().constant().unwrap(), "Shared");
    assert_eq!(workflow.escalate.values().collect::<Vec<_>>(), ["coder", "architect"]);

    let cases = [
        ("use: _haed", r#"1: unknown workflow "_haed"; did you mean "_head"?"#),
        ("use: _stak", r#"1: unknown workflow "_stak"; did you mean "_stack"?"#),
        ("use: _head\ninputs: {depth: 1}", r#"2: "depth" already names an input; choose another name"#),
        (
            "use: build",
            r#"1: "build" has `steps`, so it can't be a shared head; to run its steps, put `- use:` under `steps`"#,
        ),
    ];
    assert_problems(&cases, |own| plan(head, own));
    assert!(plan("use: _head", "use: _head").is_err());
    let problem = plan("\nchoices: {a: {tsak: b}}", "use: _head").unwrap_err();
    assert_eq!(
        (&*problem.file.unwrap(), problem.position.unwrap().line),
        (".gatecrew/workflows/_head.yaml", 2)
    );
}
