//! The order of things: a workflow's steps, then the hand-over.

use gatecrew_plan::{Access, Action, Step};

use crate::lane::{Lane, OpenCommit};
use crate::protocol::{Event, Status};
use crate::run::{Flow, Redirected, Run};
use crate::stage::Stage;

/// The whole life of a run. It never returns, since a run that has ended can be revised.
pub(crate) async fn workflow(run: Run) {
    let plan = run.plan();
    let request =
        if plan.task.trim().is_empty() { format!("Run {}", plan.workflow.name) } else { plan.task.clone() };
    let mut lane = Lane::new(run.clone(), String::new(), run.start.base.clone(), &request);
    let writes = |step: &Step| matches!(&step.action, Action::Agent(agent) if agent.access == Access::Write);
    if plan.workflow.steps.iter().any(writes) {
        run.check_base_meanwhile();
    }
    steps(&mut lane, &plan.workflow.steps).await;

    let mut closing = Stage::hand_over(&lane);
    loop {
        closing.settle(&mut lane).await;
        if hand_over(&mut lane).await.is_ok() {
            run.end(Status::Passed, None).await;
        }
    }
}

async fn steps(lane: &mut Lane, steps: &[Step]) {
    for step in steps {
        let path = lane.place(&step.id);
        if matches!(step.action, Action::Run(_)) {
            Stage::before_script(lane, &path).settle(lane).await;
        }
        lane.run.emit(Event::StepBegan { step: path.clone() });
        let mut stage = Stage::new(lane, step);
        stage.settle(lane).await;
        lane.run.emit(Event::StepEnded { step: path });
        if stage.writes()
            || (stage.has_author() && !lane.last_authored.as_ref().is_some_and(|last| last.writes()))
        {
            lane.last_authored = Some(Box::new(stage));
        }
    }
}

/// Gathers what the report says about work that has passed its gates, and makes sure that the branch holds it.
async fn hand_over(lane: &mut Lane) -> Flow<()> {
    let run = lane.run.clone();
    let (mut unreviewed, mut new_tests) = (Vec::new(), Vec::new());
    if lane.has_changed() {
        let seen = lane.reviewed.clone().unwrap_or_else(|| lane.base.clone());
        unreviewed.clone_from(&lane.inspect_since(&seen).await.changed);
        if let Some(probe) = lane.probe().await {
            new_tests = run.join(probe).await.tests;
        }
    }
    run.publish(&lane.head).await;
    if run.state().branch.held.is_some() {
        run.obstacle("publish", "The work has passed, but it can't be handed over yet.".into()).await?;
    }
    run.running().await;
    run.on_course()?;
    if !run.has_published(&lane.head) {
        return Err(Redirected);
    }
    run.emit(Event::HandedOver { unreviewed, new_tests });
    lane.open = OpenCommit::on(&lane.head, "Address what the gates found");
    Ok(())
}
