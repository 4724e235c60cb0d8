//! Random workflows, settings and repositories. A new kind of step is one more arm of `step`.

use std::time::Duration;

use gatecrew_plan::Settings;

use super::dice::Dice;
use crate::rig::{Rig, check, settings};
use crate::world::{Runner, World};

const LONE_GATES: [&str; 7] = [
    "check: all",
    "review: reviewer",
    "ask: Go on",
    "ask: Ship it",
    "review: auditor, only_unseen: true",
    "review: auditor, only_unseen: true, claims: [It is tidy]",
    "review: critic, advisory: true",
];

pub fn start(dice: &mut Dice) -> Rig {
    let mut settings = settings();
    match dice.below(6) {
        0 => (settings.checks, settings.checks_detected) = (vec![], true),
        1 | 2 => settings.checks.extend(["lint", "e2e"].map(check)),
        _ => {}
    }
    settings.workspace.setup = dice.percent(40).then(|| "install".into());
    settings.fallback = dice.percent(30).then(|| "second".into()).into_iter().collect();
    settings.limits.parallel = 1 + dice.below(3);
    settings.limits.calls = dice.pick(&[3, 8, 60, 60]);
    settings.limits.usd = dice.percent(20).then_some(1.0);
    settings.limits.max_wait = Duration::from_secs(dice.pick(&[5, 3600]));
    let steps: Vec<String> = (0..=dice.below(3)).map(|n| step(dice, n, &settings)).collect();
    let mut base = vec!["src=0", "tests/old=0"];
    base.extend(["bad-test", "bad-e2e"].into_iter().filter(|_| dice.percent(12)));
    base.extend(dice.percent(2).then_some("bad-setup"));
    Rig::new(&steps.join(", "), settings, world(dice, &base), dice.percent(30))
}

pub fn world(dice: &mut Dice, base: &[&str]) -> World {
    let mut world = World::new(base);
    world.carries_over = dice.percent(50);
    (world.remembers, world.millis) = (dice.percent(30), dice.pick(&[0, 0, 60_000]));
    world.runner = dice.pick(&[Runner::None, Runner::Thorough, Runner::Stopping]);
    world
}

fn step(dice: &mut Dice, n: u32, settings: &Settings) -> String {
    let work = match dice.below(11) {
        0 => return format!("{{id: s{n}, run: {}}}", dice.pick(&["generate", "ship"])),
        1 | 10 => {
            return format!("{{id: s{n}, {}}}", dice.pick(&LONE_GATES));
        }
        2 | 3 => "planner",
        _ => "coder",
    };
    let gates: Vec<String> = (0..dice.below(4)).map(|_| gate(dice, settings)).collect();
    format!("{{id: s{n}, agent: {work}, prompt: Work, gates: [{}]}}", gates.join(", "))
}

pub fn gate(dice: &mut Dice, settings: &Settings) -> String {
    let judge = match dice.below(10) {
        0 => return "{ask: Go on}".into(),
        1 => "run: verify",
        2 if !settings.checks.is_empty() => "check: test",
        2..=4 => "check: all",
        5 => "review: [reviewer, critic, auditor]",
        6 => "review: critic, claims: [It is small]",
        _ => "review: reviewer",
    };
    let exhausted = if dice.percent(20) { ", exhausted: continue" } else { "" };
    format!("{{{judge}, rounds: {}{exhausted}}}", 1 + dice.below(4))
}
