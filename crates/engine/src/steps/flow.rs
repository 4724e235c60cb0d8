//! Runs steps in order: makes each one's stage, and sees it through.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use gatecrew_plan::{Action, Expect, Judge, Step};
use gatecrew_protocol::{Event, Job, Place};

use crate::calls::enlisting::enlist;
use crate::gates::gate::Gate;
use crate::lane::Lane;
use crate::lane::outputs::Output;
use crate::steps::each::Tasks;
use crate::steps::file::File;
use crate::steps::group::Group;
use crate::steps::repeat::Loop;
use crate::steps::rounds::Gates;
use crate::steps::script::Script;
use crate::steps::stage::{Line, Stage, Worker};
use crate::steps::team::Team;

pub(super) fn run_steps<'a>(line: &'a mut Line, steps: &'a [Step]) -> LocalBoxFuture<'a, ()> {
    async move {
        for step in steps {
            let (place, lane) = (line.lane.position.step(&step.id), &mut line.lane);
            let had_begun = lane.run.past().steps.at(&place).is_some();
            if had_begun || step.when.as_ref().is_none_or(|when| lane.holds(when)) {
                run_step(line, step, place).await;
            } else {
                lane.outputs.skip(step);
            }
        }
    }
    .boxed_local()
}

async fn run_step(line: &mut Line, step: &Step, place: Place) {
    let run = line.lane.run.clone();
    let past = run.past().steps.at(&place);
    let is_settled = past.is_some_and(|past| past.has_ended) && !only_judges_the_start(line, step);
    if !is_settled {
        // A `run` step may ship the work, so checks that stayed red can't wait for the hand-over.
        if matches!(step.action, Action::Run(_)) && line.lane.task().is_none() {
            let before = place.join(Job::Before);
            let gates = Gate::before_script(&before, line.is_fixable());
            Stage::of_rules(&line.lane, before, Team::default(), gates).settle(line).await;
        }
        run.emit(Event::StepBegan { step: place.clone() });
    }
    let mut stage = stage(&mut line.lane, step, &place).await;
    if let Some(past) = past {
        if is_settled && past.went_on {
            line.lane.evidence.go_on_unpassed();
        }
        stage.catch_up(line, is_settled).await;
    }
    if !is_settled {
        stage.settle(line).await;
    }
    let lane = &mut line.lane;
    lane.outputs.end(step);
    keep_open_findings(lane, step);
    if !is_settled {
        if let Some(name) = step.save.clone() {
            let Output { document, findings, .. } = lane.outputs.edit(&step.id).clone();
            run.emit(Event::Saved { name, document, findings });
        }
        run.emit(Event::StepEnded { step: place });
    }
    stage.retire(line);
}

/// Whether it is a gate on the files that the run began with, and those are still the work. No author's step would
/// have it judge them afresh after a restart.
fn only_judges_the_start(line: &Line, step: &Step) -> bool {
    let asks = step.gates.iter().any(|gate| matches!(gate.judge, Judge::Ask(_)));
    step.action == Action::Judge
        && !asks
        && !line.has_tail()
        && line.lane.head() == line.lane.run.start().first()
}

/// A group has those of all its steps.
fn keep_open_findings(lane: &mut Lane, step: &Step) {
    let steps = if matches!(step.action, Action::Group(_)) { step.with_inner() } else { vec![step] };
    let open = steps.iter().flat_map(|step| lane.run.ledger().open_within(&lane.position.step(&step.id)));
    let open: Vec<_> = open.collect();
    if !open.is_empty() {
        let known = &mut lane.outputs.edit(&step.id).findings;
        known.retain(|finding| !open.contains(finding));
        known.extend(open);
    }
}

async fn stage(lane: &mut Lane, step: &Step, place: &Place) -> Stage {
    let (is_gated, mut lead, mut gates) = (!step.gates.is_empty(), None, Vec::new());
    match &step.action {
        Action::Agent(agent) => {
            let is_checked = step.gates.iter().any(|gate| matches!(gate.judge, Judge::Check(..)));
            let id = *lead.insert(enlist(lane, place.clone(), agent, is_checked).await);
            if lane.authors[id].writes() {
                gates = Gate::for_writers(place, is_gated, !agent.may_change_nothing);
            }
            if agent.expects.contains(&Expect::Tasks) || lane.task().is_some() {
                gates.extend(Gate::for_planner(place, &lane.authors[id].role));
            }
            if agent.proves {
                gates.extend(Gate::for_proof(place));
            }
        }
        Action::Judge if !step.fixers.is_empty() => gates = Gate::for_writers(place, is_gated, false),
        Action::Group(_) | Action::Each(_) if is_gated => gates = Gate::for_writers(place, is_gated, true),
        _ => {}
    }
    gates.extend((1..).zip(&step.gates).map(|(number, gate)| Gate::declared(place, number, gate)));
    let worker: Option<Box<dyn Worker>> = match &step.action {
        Action::Agent(_) | Action::Judge => {
            lane.outputs.clear(&step.id);
            None
        }
        Action::Run(command) => Some(Box::new(Script::new(lane, place, command))),
        Action::Write { path, text } => Some(Box::new(File { path: path.clone(), text: text.clone() })),
        Action::Tracker(tracking) => Some(Box::new(tracking.clone())),
        Action::Group(steps) => Some(Box::new(Group(steps.clone()))),
        Action::Each(each) => Some(Box::new(Tasks { each: Rc::new(each.clone()), step: step.id.clone() })),
        Action::Repeat(repeat) => Some(Box::new(Loop::new(repeat))),
    };
    let (team, gates) = (Team::new(lead, &step.fixers), Gates::of_step(&lane.run, gates, step));
    Stage::new(lane, &step.id, place.clone(), worker, team, gates)
}
