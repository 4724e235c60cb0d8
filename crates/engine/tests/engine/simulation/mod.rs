//! Random runs, judged by an oracle.
//!
//! `GATECREW_SEEDS=20000` tries more of them. A failure names its seed, and prints its journal.

mod agents;
pub mod dice;
mod graph;
mod heard;
mod oracle;
mod passing;
mod person;
mod projects;
mod teams;

use std::collections::BTreeMap;

use gatecrew_plan::Access;
use gatecrew_protocol::{Action, Effect, Input, Key, Outcome, Status};

use self::dice::Dice;
use self::graph::Graph;
use self::oracle::Oracle;
use crate::rig::Rig;

/// The most inputs between two things that the person does.
const BOUND: usize = 5000;

/// Makes up a workflow and a repository.
type Project = fn(&mut Dice) -> Rig;

struct Simulation {
    seed: u64,
    dice: Dice,
    rig: Rig,
    oracle: Oracle,
    graph: Graph,
    moves: usize,
    /// The move before which the engine is killed, besides those that chance picks.
    cut: Option<usize>,
    /// How often, in percent, the engine that goes on is of another release.
    upgrades: u32,
}

impl Simulation {
    fn new(project: Project, seed: u64, cut: Option<usize>, upgrades: u32) -> Self {
        let mut dice = Dice(seed);
        let rig = project(&mut dice);
        Self { seed, dice, rig, oracle: Oracle::default(), graph: Graph::default(), moves: 0, cut, upgrades }
    }

    fn run(&mut self) -> Status {
        for _ in 0..12 + 3 * self.rig.summary.start.plan.workflow.all_steps().len() {
            let status = self.until_stopped();
            if status != Status::Paused && self.dice.percent(70) {
                break;
            }
            self.maybe_upgrade();
            self.go_on();
        }
        let status = self.until_stopped();
        self.rig.replay();
        heard::cost_no_attempt(&self.rig);
        status
    }

    fn maybe_upgrade(&mut self) {
        if self.upgrades > 0 && self.dice.percent(self.upgrades) {
            self.rig.upgrade();
        }
    }

    fn go_on(&mut self) {
        if self.dice.percent(10) {
            person::meddle(&mut self.dice, &mut self.rig);
        }
        let action = person::action(&mut self.dice, &mut self.rig);
        self.rig.go_on(action);
    }

    fn until_stopped(&mut self) -> Status {
        for _ in 0..BOUND {
            self.oracle.watch(&self.rig);
            self.graph.watch(&self.rig, &self.oracle);
            let outstanding = self.rig.outstanding();
            if let Some(stop) = self.rig.engine.stopped() {
                assert!(outstanding.is_empty());
                self.oracle.stopped(&self.rig, stop);
                if stop.status == Status::Passed {
                    self.oracle.passed(&self.rig);
                    self.graph.passed(&self.rig);
                    heard::passed(&self.rig, &self.oracle);
                }
                return stop.status;
            }
            assert!(!outstanding.is_empty(), "the run hangs");
            self.moves += 1;
            self.rig.world.now += i64::from(self.dice.below(3));
            match self.dice.below(400) {
                _ if self.cut == Some(self.moves) => self.crash(outstanding),
                0..=2 => self.crash(outstanding),
                3..=6 => self.rig.halt(Status::Paused),
                7 => self.rig.halt(Status::Cancelled),
                // The moment after the engine's last look at the branch is beyond anyone's reach.
                8..=12 if !self.rig.engine.is_halting() => person::meddle(&mut self.dice, &mut self.rig),
                13..=16 if !self.rig.engine.is_halting() => self.steer(&outstanding),
                _ => {
                    let (key, effect) = self.dice.pick(&outstanding);
                    let outcome = self.perform(&key, &effect);
                    self.rig.feed(Input::Finished { key, outcome });
                }
            }
        }
        panic!("the run never stops");
    }

    fn steer(&mut self, outstanding: &[(Key, Effect)]) {
        let action = person::live_action(&mut self.dice, &self.rig);
        self.rig.steer(action.clone());
        if matches!(action, Action::Revise(_)) {
            heard::is_prompt(&self.rig, outstanding);
        }
    }

    fn perform(&mut self, key: &Key, effect: &Effect) -> Outcome {
        let (dice, rig) = (&mut self.dice, &mut self.rig);
        let is_stopped = rig.engine.is_halting() || rig.engine.outdated().contains(key);
        if effect.is_slow() && is_stopped && dice.percent(80) {
            return rig.cut_short(effect, &["src=7"]);
        }
        if dice.below(150) == 0 {
            return Outcome::Broken("The disk is full.".into());
        }
        if dice.percent(3) {
            rig.world.flakes.insert(dice.pick(&["test", "e2e"]).into());
        }
        match effect {
            Effect::Call(call) => agents::turn(dice, call, &rig.world).play(call, &mut rig.world).into(),
            effect => rig.world.perform(effect),
        }
    }

    /// Kills the engine. A move of the branch may have happened without reaching the journal.
    fn crash(&mut self, outstanding: Vec<(Key, Effect)>) {
        for (_, effect) in &outstanding {
            if matches!(effect, Effect::Publish(_)) && self.dice.percent(50) {
                self.rig.world.perform(effect);
            }
        }
        self.rig.replay();
        self.maybe_upgrade();
        self.go_on();
        for (key, effect) in outstanding {
            let once = matches!(&effect, Effect::Shell(shell) if shell.access == Access::Write);
            if once || matches!(effect, Effect::Call(_)) {
                let outcome = self.rig.cut_short(&effect, &["src=8"]);
                self.rig.feed(Input::Finished { key, outcome });
            }
        }
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.rig.journal.iter().for_each(|entry| eprintln!("{}", serde_json::to_string(entry).unwrap()));
            eprintln!("seed {}, cut {:?}", self.seed, self.cut);
        }
    }
}

fn seeds() -> u64 {
    std::env::var("GATECREW_SEEDS").map_or(600, |seeds| seeds.parse().expect("a number of seeds"))
}

fn keeps_the_rules(project: Project, seeds: u64, upgrades: u32) {
    let (mut endings, mut merges) = (BTreeMap::<String, u64>::new(), 0);
    for seed in 0..seeds {
        let mut simulation = Simulation::new(project, seed, None, upgrades);
        *endings.entry(simulation.run().to_string()).or_default() += 1;
        merges += simulation.graph.merges;
    }
    println!("{endings:?}, {merges} merges");
    assert!((endings.len() == 4 || upgrades > 0) && endings["passed"] > seeds / 4, "{endings:?}");
}

fn survives_every_cut(project: Project, seeds: u64, upgrades: u32) {
    for seed in 0..seeds {
        let mut whole = Simulation::new(project, seed, None, upgrades);
        whole.run();
        for cut in 1..=whole.moves {
            Simulation::new(project, seed, Some(cut), upgrades).run();
        }
    }
}

#[test]
fn random_runs_keep_the_rules() {
    keeps_the_rules(projects::start, seeds(), 0);
}

#[test]
fn random_teams_keep_the_rules() {
    keeps_the_rules(teams::steps, seeds() / 3, 0);
}

#[test]
fn random_graphs_keep_the_rules() {
    keeps_the_rules(teams::graph, seeds() / 4, 0);
}

#[test]
fn a_graph_can_be_killed_at_every_moment() {
    survives_every_cut(teams::graph, seeds() / 300, 0);
}

#[test]
fn a_run_can_be_killed_at_every_moment() {
    survives_every_cut(projects::start, seeds() / 40, 0);
}

#[test]
fn random_runs_keep_the_rules_across_upgrades() {
    keeps_the_rules(projects::start, seeds() / 2, 30);
    keeps_the_rules(teams::steps, seeds() / 6, 30);
}

#[test]
fn random_graphs_keep_the_rules_across_upgrades() {
    keeps_the_rules(teams::graph, seeds() / 10, 20);
}

#[test]
fn a_run_can_be_upgraded_at_every_moment() {
    survives_every_cut(projects::start, seeds() / 200, 100);
    survives_every_cut(teams::graph, seeds() / 3000, 100);
}
