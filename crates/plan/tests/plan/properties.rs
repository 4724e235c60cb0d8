use gatecrew_plan::{Catalog, Judge, Piece, Plan, Problem, Role, Settings, Template, compile_text};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::project::{CONFIG, Project, check, request};
use crate::{config, workflows};

const ROLE: &str =
    "---\nname: coder\ndescription: Use: this\ntools: [Read, Edit]\naccess: write\n---\nWork.\n";

fn compile(text: &str) -> Result<Plan, Problem> {
    let roles = ["coder", "reviewer"].map(|name| Role { name: name.into(), ..Role::default() });
    let settings = Settings { checks: vec![check("lint", "x"), check("test", "y")], ..Settings::default() };
    compile_text(request("flow", &[]), text, roles, settings)
}

/// A valid file with a few pieces cut out or put in, which reaches further than noise does.
fn damaged(text: &'static str) -> impl Strategy<Value = String> {
    let marks = vec![
        "", "", "{{", "}}", "\n", "- ", ": ", "&a ", "*a", "\"", "[", "é", "\u{1b}", "\t", "---\n", "~", "0",
    ];
    let piece = prop_oneof![4 => select(marks).prop_map(str::to_owned), 1 => "\\PC{0,4}"];
    prop::collection::vec((any::<Index>(), 0..6_usize, piece), 0..3).prop_map(|edits| {
        let mut chars: Vec<_> = text.chars().collect();
        for (at, cut, piece) in edits {
            let start = at.index(chars.len());
            chars.splice(start..(start + cut).min(chars.len()), piece.chars());
        }
        chars.into_iter().collect()
    })
}

fn as_windows_saves_it(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

fn assert_sound(result: &Result<Plan, Problem>) {
    match result {
        Ok(plan) => {
            assert_eq!(&serde_json::from_str::<Plan>(&serde_json::to_string(plan).unwrap()).unwrap(), plan)
        }
        Err(problem) => assert!(!problem.to_string().contains(|c: char| c.is_control() && c != '\n')),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_workflow_gives_a_plan_or_a_problem(text in prop_oneof![4 => damaged(workflows::FULL), 1 => "[^\r]{0,60}"]) {
        let result = compile(&text);
        assert_sound(&result);
        prop_assert_eq!(result, compile(&as_windows_saves_it(&text)));
    }

    #[test]
    fn any_config_gives_a_plan_or_a_problem(text in damaged(config::FULL)) {
        let plan = |text: &str| Project::new().with(CONFIG, text).plan("build");
        let result = plan(&text);
        assert_sound(&result);
        prop_assert_eq!(result, plan(&as_windows_saves_it(&text)));
    }

    #[test]
    fn any_agent_file_gives_a_role_or_a_warning(text in damaged(ROLE)) {
        let load = |text: &str| Catalog::load(&Project::new().with("repo/.gatecrew/agents/a.md", text).places);
        let (clean, saved) = (load(&text), load(&as_windows_saves_it(&text)));
        prop_assert!(clean.roles().any(|role| role.path.is_some()) || !clean.warnings().is_empty());
        prop_assert!(clean.roles().eq(saved.roles()));
        prop_assert_eq!(clean.warnings(), saved.warnings());
    }

    #[test]
    fn any_text_can_be_written_literally(text in "x[{} a.]{0,20}") {
        let plan = compile(&format!("steps:\n- ask: '{}'", text.replace("{{", "{{{{"))).unwrap();
        let question = Template(vec![Piece::Text(text)]);
        prop_assert_eq!(&plan.workflow.steps[0].gates[0].judge, &Judge::Ask(question));
    }
}
