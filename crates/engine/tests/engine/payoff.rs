//! Where ladders and candidates pay: the real engine, with made-up agents whose rates and prices are stated in
//! docs/reference/cost.md. That page's table is the result. It says nothing of real models.

use gatecrew_plan::Settings;
use gatecrew_protocol::{Call, Effect, Input, Offered, Status};

use crate::candidates::chooses;
use crate::ladders::{rung, with_ladder};
use crate::rig::{Rig, settings};
use crate::scene::BUILD;
use crate::simulation::dice::Dice;
use crate::turn::{Turn, approves, objects, writes};

const TASKS: u32 = 400;
/// In percent, like all the chances here.
const HARD_TASKS: u32 = 40;
/// That one turn gets an easy task right, and a hard one.
const CHEAP: [u32; 2] = [85, 10];
const STRONG: [u32; 2] = [95, 50];
const REVIEWER_NOTICES: u32 = 40;
const SELECTOR_IS_RIGHT: u32 = 80;
const STRONG_USD: f64 = 1.0;
const JUDGE_USD: f64 = 0.15;

struct Project {
    /// That the checks notice a wrong change.
    checks_notice: u32,
    cheap_usd: f64,
}

const PROJECTS: [Project; 3] = [
    Project { checks_notice: 90, cheap_usd: 0.15 },
    Project { checks_notice: 90, cheap_usd: 0.6 },
    Project { checks_notice: 30, cheap_usd: 0.15 },
];

/// Each with its name, its models, and its candidates.
const SETUPS: [(&str, &[&str], Option<u32>); 5] = [
    ("one call of the strong model, no gates", &["strong"], None),
    ("`build`, cheap", &["cheap"], None),
    ("`build`, strong", &["strong"], None),
    ("`build`, ladder", &["cheap", "strong"], None),
    ("`build`, strong, 3 candidates", &["strong"], Some(3)),
];

fn turn(dice: &mut Dice, run: &Rig, call: &Call, project: &Project, is_hard: bool) -> Turn {
    let is_right = |tree: &str| run.world.files(tree).contains_key("right");
    if !call.candidates.is_empty() {
        let right = call
            .candidates
            .iter()
            .find(|it| is_right(&it.at.tree))
            .filter(|_| dice.percent(SELECTOR_IS_RIGHT));
        let chosen: Offered = right.cloned().unwrap_or_else(|| dice.pick(&call.candidates));
        return chooses(&chosen.id).costing(JUDGE_USD);
    }
    if !call.does_the_work() {
        let notices = !is_right(&call.start.tree) && dice.percent(REVIEWER_NOTICES);
        return if notices { objects("Wrong") } else { approves() }.costing(JUDGE_USD);
    }
    let is_cheap = run.summary.start.plan.roles["coder"].on_rung(call.rung).model.as_deref() == Some("cheap");
    let (chances, usd) = if is_cheap { (CHEAP, project.cheap_usd) } else { (STRONG, STRONG_USD) };
    let outcome = match dice.percent(chances[usize::from(is_hard)]) {
        true => ["right", "-bad-test"],
        false => ["-right", if dice.percent(project.checks_notice) { "bad-test" } else { "-bad-test" }],
    };
    writes(&[outcome[0], outcome[1], &format!("src={} {}", call.participant, call.round)]).costing(usd)
}

/// The shares of tasks that were solved and falsely passed, in percent, and the dollars for each solved one.
fn result(project: &Project, setup: usize) -> (u32, u32, f64) {
    let ((_, models, candidates), (mut solved, mut falsely, mut usd)) = (SETUPS[setup], (0, 0, 0.0));
    let (steps, checks) =
        if setup == 0 { ("{agent: coder}", Vec::new()) } else { (BUILD, settings().checks) };
    for task in 0..TASKS {
        let dice = &mut Dice(task.into());
        let (is_hard, ladder) =
            (dice.percent(HARD_TASKS), models.iter().map(|model| rung(None, model, None)));
        let mut run = with_ladder(
            steps,
            Settings { candidates, checks: checks.clone(), ..settings() },
            ladder.collect(),
        );
        while let Some((key, effect)) = run.outstanding().into_iter().next() {
            let outcome = match &effect {
                Effect::Call(call) => {
                    turn(dice, &run, call, project, is_hard).play(call, &mut run.world).into()
                }
                effect => run.world.perform(effect),
            };
            run.feed(Input::Finished { key, outcome });
        }
        usd += run.summary.usage().cost_usd.unwrap();
        if run.summary.status == Status::Passed {
            *if run.branch().contains(&"right") { &mut solved } else { &mut falsely } += 1;
        }
    }
    (solved * 100 / TASKS, falsely * 100 / TASKS, usd / f64::from(solved))
}

#[test]
fn the_docs_table_is_what_the_simulation_gives() {
    let row = |setup: usize| {
        let cells = PROJECTS.iter().map(|project| result(project, setup));
        let cells: String =
            cells.map(|(solved, falsely, usd)| format!(" {solved}%, {falsely}%, ${usd:.2} |")).collect();
        format!("| {} |{cells}\n", SETUPS[setup].0)
    };
    let table: String = (0..SETUPS.len()).map(row).collect();
    assert!(
        include_str!("../../../../docs/reference/cost.md").contains(&table),
        "docs/reference/cost.md should have:\n{table}"
    );
}
