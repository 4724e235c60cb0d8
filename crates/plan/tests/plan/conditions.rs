//! Conditions: what they mean, what is refused, and how they are stored.

use gatecrew_plan::{
    Condition, Field, Plan, Problem, Reference, Role, Settings, Template, Values, compile_text,
    workflow_names,
};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::project::{FLOW, Project, assert_problems, request};

/// A workflow whose last step has this `until`, which the compiler keeps even if the inputs settle it.
fn workflow(condition: &str) -> String {
    let steps = "- {id: a, ask: A?}\n- {id: b, ask: B?}\n- {id: team, agent: coder}";
    format!(
        "inputs: {{side: Front, some: 'coder, x y'}}\nsteps:\n{steps}\n- repeat: 1\n  steps: [check: all]\n  until: {condition:?}"
    )
}

fn parse(condition: &str) -> Result<Condition, Problem> {
    let roles = ["coder", "tester"].map(|name| Role { name: name.into(), ..Role::default() });
    let plan = compile_text(request("flow", &[]), &workflow(condition), roles, Settings::default())?;
    Ok(plan.workflow.steps[3].conditions().next().unwrap().clone())
}

/// The answers to the steps `a` and `b`, and the roles of `team`.
#[derive(Clone, Debug)]
struct Run {
    a: Option<&'static str>,
    b: Option<&'static str>,
    roles: Vec<&'static str>,
}

impl Values for Run {
    fn text(&self, template: &Template) -> Option<String> {
        match template.only() {
            Some(Reference::Step { id, .. }) => if id == "a" { self.a } else { self.b }.map(Into::into),
            _ => template.constant(),
        }
    }

    fn list(&self, _: &Reference) -> Option<Vec<String>> {
        Some(self.roles.iter().map(|role| role.to_string()).collect())
    }
}

#[test]
fn each_form_means_what_the_manual_says() {
    let run = Run { a: Some(" Fix (api) "), b: Some("*"), roles: vec!["coder"] };
    for (text, holds) in [
        ("side", true),
        ("not side", false),
        ("side==front", true),
        ("side != 'fr*'", false),
        ("a == *(api)*", true),
        ("(a == *(api))", true),
        ("a == \"fix (api)\"", true),
        ("side or side and not side", true),
        ("(side or side) and not side", false),
        ("not side == back", true),
        ("side in [back, fr*,]", true),
        ("side not in [back,'a, b']", true),
        ("coder in some and 'x y' in some and c* in some", true),
        ("code in some", false),
        ("side in some", false),
        ("coder in team.roles", true),
        ("tester not in team.roles", true),
        ("b.summary in team.roles", false),
    ] {
        assert_eq!(parse(text).unwrap().holds(&run), Some(holds), "{text}");
    }
}

#[test]
fn a_mistake_names_its_line_and_the_nearest_name() {
    let forms = "write NAME, NAME == WORD, NAME != WORD, NAME in [WORD, WORD] or WORD in NAME, without braces; \
                 join them with and, or, not and parentheses";
    let syntax = [
        ("side or", "ends where a name"),
        ("(side", "ends where `and`, `or` or `)`"),
        ("side == a)", "has \")\" where `and` or `or`"),
        ("side = a", "has \"=\" where `and` or `or`"),
        ("side === a", "has \"=\" where a word"),
        ("side == and side", "has \"and\" where a word"),
        ("side in [a b]", "has \"b\" where `,` or `]`"),
        ("side in []", "has \"]\" where a word"),
        ("side not a", "has \"a\" where `in`"),
        ("side and {{ side }}", "has \"{\" where a name"),
    ];
    let syntax = syntax.map(|(text, found)| (text, format!("8: the condition {found} belongs; {forms}")));
    assert_problems(&syntax.each_ref().map(|(text, problem)| (*text, problem.as_str())), |text| {
        Project::new().with(FLOW, workflow(text)).plan("flow")
    });

    let cases = [
        ("(w.ran or\n    wrk.ran)", r#"8: unknown step "wrk"; did you mean "work"?"#),
        ("work.ran and\n    work.role", r#"8: unknown field "role"; did you mean "roles"?"#),
        ("codr in work.roles", r#"7: unknown role "codr"; did you mean "coder"?"#),
        ("work.roles == coder", r#"7: "work.roles" is a list; write ROLE in work.roles"#),
        (
            "coder in work.summary",
            r#"7: "work.summary" is not a list; the lists are ID.roles, item.paths, item.reads, item.files, and inputs with commas"#,
        ),
        (
            "w.summary",
            r#"7: step "w" belongs to a task; after its `each`, only w.ran, w.fresh, w.failed and w.roles have a value"#,
        ),
        ("task == 'a", "7: the quote is not closed"),
        ("(((((((((task)))))))))", "7: parentheses may nest only 8 deep"),
    ];
    let steps = "steps:\n- id: work\n  each: project.subsystems\n  steps: [{id: w, agent: coder}]\n- run: x\n  when: >-\n    ";
    assert_problems(&cases, |text| Project::new().with(FLOW, format!("{steps}{text}")).plan("flow"));
}

#[test]
fn a_tasks_role_may_be_given_by_its_shorthand_but_not_misspelt() {
    let plan = |roles: &str| {
        let when = format!("'item.agent in [{roles}]'");
        let steps = format!("steps:\n- each: project.subsystems\n  steps: [{{agent: coder, when: {when}}}]");
        Project::new().with(FLOW, steps).plan("flow")
    };
    let json = serde_json::to_string(&plan("qa").unwrap().workflow).unwrap();
    assert!(json.contains(r#""pattern":"qa-engineer""#), "{json}");
    assert_eq!(plan("qa, qa-enginer").unwrap_err().hint.unwrap(), r#"did you mean "qa-engineer"?"#);
}

#[test]
fn a_condition_stored_by_0_1_is_the_same_condition() {
    let stored = r#"{"text": "not a or b.summary != *(x)*", "any": [
        [{"value": [{"value": {"step": {"id": "a", "field": "document"}}}], "pattern": null, "negated": true}],
        [{"value": [{"value": {"step": {"id": "b", "field": "summary"}}}], "pattern": "*(x)*", "negated": true}]]}"#;
    assert_eq!(
        serde_json::from_str::<Condition>(stored).unwrap(),
        parse("not a or b.summary != *(x)*").unwrap()
    );
}

#[test]
fn no_built_in_decides_by_an_agents_prose() {
    let project = Project::new();
    let mut seen = 0;
    for name in workflow_names(&project.places).unwrap() {
        let set: &[_] = match name.as_str() {
            "sprint" => &[("number", "1"), ("qa", "required"), ("ui", "required")],
            "dev" | "refine" => &[("issue", "SKY-1")],
            _ => &[],
        };
        let Plan { workflow, .. } = project.compile(request(&name, set)).unwrap();
        for condition in workflow.all_steps().into_iter().flat_map(|step| step.conditions()) {
            let is_prose = |reference: &&Reference| {
                matches!(
                    reference,
                    Reference::Step { field: Field::Document | Field::Summary | Field::Findings, .. }
                )
            };
            assert_eq!(condition.references().into_iter().find(is_prose), None, "{name}: {}", condition.text);
            seen += 1;
        }
    }
    assert!(seen > 10);
}

/// A condition as a tree, with a meaning of its own to compare with.
#[derive(Clone, Debug)]
enum Tree {
    Leaf(&'static str, fn(&Run) -> bool),
    Not(Box<Tree>),
    And(Box<Tree>, Box<Tree>),
    Or(Box<Tree>, Box<Tree>),
}

impl Tree {
    fn holds(&self, run: &Run) -> bool {
        match self {
            Self::Leaf(_, holds) => holds(run),
            Self::Not(inner) => !inner.holds(run),
            Self::And(left, right) => left.holds(run) && right.holds(run),
            Self::Or(left, right) => left.holds(run) || right.holds(run),
        }
    }

    /// With parentheses wherever it binds less tightly than `needed`.
    fn text(&self, needed: u8) -> String {
        let (binds, text) = match self {
            Self::Leaf(text, _) => (2, text.to_string()),
            Self::Not(inner) => (2, format!("not {}", inner.text(2))),
            Self::And(left, right) => (1, format!("{} and\n{}", left.text(1), right.text(1))),
            Self::Or(left, right) => (0, format!("{} or  {}", left.text(0), right.text(0))),
        };
        if binds < needed { format!("({text})") } else { text }
    }
}

const ANSWERS: &[&str] = &["", "no", "coder", "x(y)"];

fn tree() -> impl Strategy<Value = Tree> {
    let leaves = vec![
        Tree::Leaf("a", |run| !matches!(run.a, Some("" | "no"))),
        Tree::Leaf("b == *(Y)", |run| run.b == Some("x(y)")),
        Tree::Leaf("a!=no", |run| run.a != Some("no")),
        Tree::Leaf("b in [no, c*]", |run| matches!(run.b, Some("no" | "coder"))),
        Tree::Leaf("a not in ['', x(y)]", |run| !matches!(run.a, Some("" | "x(y)"))),
        Tree::Leaf("tester in team.roles", |run| run.roles.contains(&"tester")),
        Tree::Leaf("a.summary in team.roles", |run| run.roles.contains(&run.a.unwrap())),
        Tree::Leaf("b.summary in some", |run| run.b == Some("coder")),
        Tree::Leaf("( side == front )", |_| true),
        Tree::Leaf("back in some", |_| false),
    ];
    select(leaves).prop_recursive(6, 24, 2, |inner| {
        let pair = (inner.clone().prop_map(Box::new), inner.clone().prop_map(Box::new));
        prop_oneof![
            inner.prop_map(|tree| Tree::Not(Box::new(tree))),
            pair.clone().prop_map(|(left, right)| Tree::And(left, right)),
            pair.prop_map(|(left, right)| Tree::Or(left, right)),
        ]
    })
}

fn run() -> impl Strategy<Value = Run> {
    let roles = prop::sample::subsequence(vec!["coder", "tester"], 0..=2);
    (select(ANSWERS), select(ANSWERS), roles).prop_map(|(a, b, roles)| Run { a: Some(a), b: Some(b), roles })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_condition_means_what_its_tree_does_and_survives_the_journal(tree in tree(), run in run()) {
        let condition = parse(&tree.text(0)).unwrap();
        let holds = tree.holds(&run);
        prop_assert_eq!(condition.holds(&run), Some(holds));
        // An answer that is given before all values are known is never taken back.
        prop_assert_ne!(condition.holds(&Run { a: None, ..run }), Some(!holds));
        prop_assert_ne!(condition.constant(), Some(!holds));
        let stored = serde_json::to_string(&condition).unwrap();
        prop_assert_eq!(serde_json::from_str::<Condition>(&stored).unwrap(), condition);
    }

    #[test]
    fn any_text_is_a_condition_or_a_problem_on_its_line(pieces in prop::collection::vec(select(&[
        "a", "side", "team.roles", "coder", " ", " ", " and ", " or ", "not ", " in ", "(", ")", "[", "]", ",",
        "==", "!", "'", "\"", "é", "*", ".", "\u{a0}",
    ][..]), 0..10)) {
        if let Err(problem) = parse(&pieces.concat()) {
            prop_assert_eq!(problem.position.map(|at| at.line), Some(8));
        }
    }
}
