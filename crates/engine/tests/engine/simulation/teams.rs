//! Random workflows of several roles, random task graphs, and authors who have paths to keep to.

use gatecrew_plan::Settings;
use gatecrew_protocol::Call;
use gatecrew_report::Task;

use super::dice::Dice;
use super::projects;
use crate::rig::{Rig, check, settings};
use crate::turn::{Turn, task};
use crate::world::World;

const FOLDERS: [&str; 5] = ["a", "b", "c", "d", "e"];

pub fn steps(dice: &mut Dice) -> Rig {
    rig(dice, |dice, settings| {
        let steps: Vec<String> = (0..=dice.below(2)).map(|n| step(dice, n, settings)).collect();
        steps.join(", ")
    })
}

pub fn graph(dice: &mut Dice) -> Rig {
    rig(dice, |dice, settings| {
        let own = dice.pick(&["", "{check: all}", "{review: reviewer}", "{check: all}, {review: reviewer}"]);
        let second = dice.pick(&["", "", "", ", {run: ship}", ", {review: [critic, auditor], fixer: coder}"]);
        let merged = dice.pick(&["", "", ", merged: [{run: ship}]", ", merged: [{agent: auditor}]"]);
        let each = format!(
            "{{id: plan, agent: planner, expects: tasks}}, {{each: plan.tasks, more: 2, last: tester{merged}, \
             steps: [{{agent: '{{{{ item.agent }}}}', gates: [{own}]}}{second}], gates: [{}]}}",
            gates(dice, settings, 2)
        );
        if dice.percent(20) { format!("{{repeat: 2, until: not plan.tasks, steps: [{each}]}}") } else { each }
    })
}

fn rig(dice: &mut Dice, steps: impl FnOnce(&mut Dice, &Settings) -> String) -> Rig {
    let mut settings = settings();
    settings.checks.extend(["lint", "e2e"].into_iter().filter(|_| dice.percent(30)).map(check));
    settings.workspace.setup = dice.percent(30).then(|| "install".into());
    settings.limits.parallel = 1 + dice.below(4);
    settings.limits.calls = dice.pick(&[6, 200, 200, 200]);
    let head = dice.pick(&["", "escalate: {blocked: planner, question: critic}"]);
    let steps = format!("{head}\n{}", steps(dice, &settings));
    let mut base = vec!["src=0", "tests/old=0", "a/shared=0"];
    base.extend(dice.percent(8).then_some("bad-test"));
    let mut world = projects::world(dice, &base);
    // A provisional green lets a task merge, and it is the hand-over that finds that out.
    world.hides_no_failure = true;
    Rig::new(&steps, settings, world, dice.percent(30))
}

fn step(dice: &mut Dice, n: u32, settings: &Settings) -> String {
    let work = match dice.below(9) {
        0 => return format!("{{id: s{n}, write: notes, text: Step {n}}}"),
        1 => "agent: tester, optional: true",
        2 => "agent: coder, paths: [a, b]",
        3 => "steps: [{agent: coder, paths: a}, {agent: tester, paths: tests, changes: optional}]",
        4 => "repeat: 2, steps: [{agent: coder, gates: [{check: all}]}]",
        5 => "repeat: 2, until: iteration == 3, steps: [{agent: coder}]",
        6 => "check: all, was_red: fix, fixer: [coder, tester]",
        7 => "agent: coder, when: branch == other",
        _ => "agent: coder",
    };
    format!("{{id: s{n}, {work}, gates: [{}]}}", gates(dice, settings, 3))
}

fn gates(dice: &mut Dice, settings: &Settings, most: u32) -> String {
    let gates = (0..dice.below(most + 1)).map(|index| match dice.below(14) {
        0 => "{review: [critic, auditor], advisory: true}".into(),
        1 => "{review: critic, minor: pass, claims: [It is small]}".into(),
        2 => "{review: [critic, auditor], optional: true}".into(),
        3 => "{review: reviewer, ask_at: S4}".into(),
        4 => "{review: reviewer, route: {design_flaw: planner, unclear: person}}".into(),
        5 => "{review: reviewer, rounds: 2, exhausted: fail}".into(),
        6 | 7 if index == 0 => "{agent: tester, paths: '@tests'}".into(),
        _ => projects::gate(dice, settings),
    });
    gates.collect::<Vec<String>>().join(", ")
}

/// A graph, now and then with a fault. Each brief says the task's paths, for the oracle.
pub fn tasks(dice: &mut Dice, call: &Call) -> Vec<Task> {
    let count = if ["i1/plan", "plan"].contains(&call.participant.to_string().as_str()) {
        2 + dice.below(5)
    } else {
        dice.below(2)
    };
    let one = |n: u32| {
        let mut words = format!("t{n}");
        for _ in 0..dice.pick(&[0, 1, 1, 1, 2]) {
            words += &format!(" in={}", dice.pick(&FOLDERS));
        }
        for before in (0..n).filter(|_| dice.percent(25)) {
            words += &format!(" after=t{before}");
        }
        let odd = [" by=tester", " by=tester", " by=nobody", " after=t1", " reads=gone"];
        task(&(words + if dice.percent(12) { dice.pick(&odd) } else { "" }))
    };
    (0..count).map(one).collect()
}

pub fn is_harmful(file: &str) -> bool {
    file.contains("bad-") || file.ends_with("left") || file.ends_with("right") || file == "exits"
}

/// Mostly mends what it is told of. A task always writes a file of its own, by which lost work shows.
pub fn work(dice: &mut Dice, call: &Call, world: &World, mut turn: Turn) -> Turn {
    let paths = call.task.as_ref().map_or(&call.paths, |task| &task.paths);
    let folder = if paths.is_empty() { "a".into() } else { dice.pick(paths) };
    for (name, content) in world.files(&call.start.tree) {
        let named = call.findings.iter().any(|finding| finding.remark.file.as_ref() == Some(name));
        let is_own = paths.is_empty() || paths.iter().any(|path| name.starts_with(&format!("{path}/")));
        if content.contains("<<<") && dice.percent(80) {
            turn.edits.push(format!("{name}=both"));
        } else if ((is_own && is_harmful(name)) || (named && name.starts_with("stray"))) && dice.percent(75) {
            turn.edits.push(format!("-{name}"));
        }
    }
    let id = call.task.as_ref().map_or("step", |task| &task.id);
    turn.edits.push(format!("{folder}/own-{id}={}", dice.below(9)));
    turn.edits.extend(dice.percent(35).then(|| format!("{folder}/shared={}", dice.below(3))));
    for (name, percent) in
        [("left", 15), ("right", 15), ("bad-test", 6), ("bad-lint", 4), ("bad-e2e", 3), ("stale-test", 4)]
    {
        turn.edits.extend(dice.percent(percent).then(|| format!("{folder}/{name}")));
    }
    turn.edits.extend(dice.percent(8).then(|| format!("stray-{id}")));
    if call.task.is_some() && dice.percent(10) {
        let words = format!("{} in={}", dice.pick(&["more", "T1"]), dice.pick(&FOLDERS));
        turn.report.tasks = Some(vec![task(&(words + dice.pick(&["", " after=t0"])))]);
    }
    turn
}
