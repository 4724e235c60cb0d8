//! How many calls a plan can cost before it needs a person.
//!
//! Calls that a backend turns away, for a quota or a lost conversation, are not counted.

use std::num::Saturating;

use gatecrew_plan::{Access, Action, Expect, Gate, Handler, Judge, Plan, RoleRef, Step};

use crate::calls::attempts::ATTEMPTS;
use crate::calls::escalation::ESCALATIONS;

/// Stays at its greatest value for whatever only the limit on calls bounds.
type Count = Saturating<u32>;

const UNBOUNDED: Count = Saturating(u32::MAX);
/// How often each of the engine's own gates can send work back.
const RULE: Count = Saturating(Gate::DEFAULT_ROUNDS - 1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallBounds {
    /// When everything passes at once, no step with a `when` runs, and a plan has one task.
    pub fewest: u32,
    /// When every round, attempt and escalation is used. `None` if agents decide it, as by planning tasks.
    pub most: Option<u32>,
}

impl CallBounds {
    pub fn of(plan: &Plan) -> Self {
        let (workflow, candidates) = (&plan.workflow, plan.settings.candidates);
        let steps = workflow.all_steps();
        // Work that comes back from a later step is done again, and any reviewer may have to look again.
        let again = steps.iter().map(|step| fix(step)).max().unwrap_or_default().max(count(1))
            + steps.iter().flat_map(|step| &step.gates).map(judges).sum::<Count>();
        let scripts = steps.iter().filter(|step| matches!(step.action, Action::Run(_))).count();
        let loops = steps.iter().any(|step| !step.gates.is_empty()) && steps.iter().any(|step| writes(step));
        // The hand-over has two rules that send work back, and each `run` step has one before it.
        let returns = RULE * count(2 + scripts) * count(loops.into());
        let escalations = Saturating(ESCALATIONS) * count((!workflow.escalate.is_empty()).into());
        let reports = most(&workflow.steps) + returns * again + escalations * (again + count(1));
        let (beside, contests) = candidates.map_or_else(Default::default, |each| {
            (Saturating(each), contests(&workflow.steps, Saturating(each)))
        });
        let most = (reports + climbs(plan, reports + contests) + contests) * Saturating(ATTEMPTS);
        Self { fewest: fewest(&workflow.steps, beside).0, most: (most != UNBOUNDED).then_some(most.0) }
    }
}

fn count(number: usize) -> Count {
    u32::try_from(number).map_or(UNBOUNDED, Saturating)
}

/// The turns that authors can give up and leave to the next rung. No more of them begin a ladder than there are `turns`.
fn climbs(plan: &Plan, turns: Count) -> Count {
    let steps = plan.workflow.all_steps();
    let is_bounded = steps.iter().all(|step| !matches!(step.action, Action::Repeat(_)));
    let authors = count(steps.iter().flat_map(|step| step.agents()).count())
        * Saturating(plan.settings.candidates.unwrap_or(1));
    let highest = plan.roles.values().map(|role| role.rungs() - 1).max().unwrap_or_default();
    Saturating(highest) * if is_bounded { authors } else { turns }
}

/// The most reports that candidates and their selectors add.
fn contests(steps: &[Step], candidates: Count) -> Count {
    let one = |step: &Step| match &step.action {
        Action::Agent(agent) if agent.takes_candidates() => {
            let checks = step.gates.iter().find(|gate| matches!(gate.judge, Judge::Check(..)));
            candidates * Saturating(checks.map_or(Gate::DEFAULT_ROUNDS, |gate| gate.rounds))
        }
        Action::Group(steps) => contests(steps, candidates),
        Action::Repeat(repeat) => Saturating(repeat.times) * contests(&repeat.steps, candidates),
        _ => count(0),
    };
    steps.iter().map(one).sum()
}

/// `beside` is what a piece of work costs beyond its one author: the other candidates and the selector.
fn fewest(steps: &[Step], beside: Count) -> Count {
    let fewest = |steps: &[Step]| fewest(steps, beside);
    let one = |step: &Step| {
        let work = match &step.action {
            Action::Agent(agent) if agent.takes_candidates() => count(1) + beside,
            Action::Agent(_) => count(1),
            Action::Each(each) => fewest(&each.steps) + fewest(&each.merged),
            Action::Group(steps) => fewest(steps),
            Action::Repeat(repeat) if repeat.until.is_some() => fewest(&repeat.steps),
            Action::Repeat(repeat) => Saturating(repeat.times) * fewest(&repeat.steps),
            _ => count(0),
        };
        let always_sits =
            |named: &&RoleRef| !matches!(named, RoleRef::Family(family) if family.unscoped.is_none());
        // Such a review sits only if others have missed something.
        let is_certain = |gate: &&Gate| !matches!(&gate.judge, Judge::Review(review) if review.only_unseen);
        work + count(step.gates.iter().filter(is_certain).flat_map(reviewers).filter(always_sits).count())
    };
    steps.iter().filter(|step| step.when.is_none()).map(one).sum()
}

/// The most reports, each of which may take several attempts.
fn most(steps: &[Step]) -> Count {
    steps.iter().map(|step| work(step) + gates(step)).sum()
}

fn work(step: &Step) -> Count {
    match &step.action {
        Action::Agent(_) => count(1),
        Action::Group(steps) => most(steps),
        Action::Repeat(repeat) => Saturating(repeat.times) * most(&repeat.steps),
        Action::Each(_) => UNBOUNDED,
        _ => count(0),
    }
}

/// A rejection costs a fix and its handlers, and wastes what the gates up to it have said.
fn gates(step: &Step) -> Count {
    let plans = matches!(&step.action, Action::Agent(agent) if agent.expects.contains(&Expect::Tasks));
    let rules = count(usize::from(writes(step)) + usize::from(plans));
    let returns =
        step.fixes.filter(|_| step.gates.is_empty()).map_or(UNBOUNDED, Saturating).min(rules * RULE);
    let (mut looks, mut rejected, mut writers) = (count(0), returns * fix(step), count(0));
    for gate in &step.gates {
        looks += judges(gate);
        let mut handlers = count(0);
        if let Judge::Review(review) = &gate.judge {
            writers += count((!review.writes.is_empty()).into());
            handlers = count(review.route.values().filter(|handler| **handler != Handler::Person).count());
        }
        if step.has_author() && gate.rounds_label().is_some() {
            rejected += Saturating(gate.rounds - 1) * (fix(step) + handlers + looks * (writers + count(1)));
        }
    }
    // A reviewer that writes makes the others look again, and two can do that to each other for ever.
    if writers.0 > 1 { UNBOUNDED } else { looks * (writers + count(1)) + rejected }
}

/// What it takes to address one rejection: a turn of every author, or one more iteration.
fn fix(step: &Step) -> Count {
    match &step.action {
        Action::Repeat(repeat) => most(&repeat.steps),
        _ => count(step.fixers.len()) + authors(step),
    }
}

fn authors(step: &Step) -> Count {
    let inner: Count = step.inner().into_iter().map(|step| count(step.fixers.len()) + authors(step)).sum();
    match &step.action {
        Action::Agent(_) => count(1),
        Action::Repeat(repeat) => Saturating(repeat.times) * inner,
        _ => inner,
    }
}

fn writes(step: &Step) -> bool {
    step.with_inner().iter().flat_map(|step| step.agents()).any(|agent| agent.access == Access::Write)
}

fn reviewers(gate: &Gate) -> &[RoleRef] {
    if let Judge::Review(review) = &gate.judge { &review.roles } else { &[] }
}

/// The most calls in one judgment.
fn judges(gate: &Gate) -> Count {
    let members =
        |named: &RoleRef| if let RoleRef::Family(family) = named { family.members().count() } else { 1 };
    match &gate.judge {
        // It hears survivors in batches, for as long as it dismisses them.
        Judge::Mutate(mutation) if mutation.judge.is_some() => UNBOUNDED,
        _ => count(reviewers(gate).iter().map(members).sum()),
    }
}
