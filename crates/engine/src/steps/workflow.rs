//! The whole life of a run.

use gatecrew_plan::{Access, Action, Step};
use gatecrew_protocol::{Id, RunKind, Status, Waiver};

use crate::gates::detection::{list_missing_checks, require_tests};
use crate::lane::Lane;
use crate::lane::checking::check_base_meanwhile;
use crate::run::Run;
use crate::steps::flow::run_steps;
use crate::steps::hand_over::HandOver;
use crate::steps::stage::Line;

/// It never returns, since a run that has ended can be revised.
pub(crate) async fn live(run: Run) {
    let (task, workflow) = (&run.plan().task, &run.plan().workflow);
    let request = if task.trim().is_empty() { format!("Run {}", workflow.name) } else { task.clone() };
    let mut line = Line::new(Lane::of_run(&run, &request), run_steps);
    line.lane.restore().await;
    let writes = |step: &&Step| matches!(&step.action, Action::Agent(agent) if agent.access == Access::Write);
    if workflow.all_steps().iter().any(writes) {
        check_base_meanwhile(&line.lane);
    }
    for (what, reason) in &workflow.left_out {
        run.ledger().waive(Waiver::new(Id::LeftOut(what.clone()), what, reason));
    }
    line.steps(&workflow.steps).await;

    let mut hand_over = (run.start().kind != RunKind::Judge).then(|| HandOver::new(&line));
    loop {
        if let Some(hand_over) = &mut hand_over {
            hand_over.complete(&mut line).await;
        } else if line.lane.red.were_asked_for() {
            // Nothing can change the course of a run that only judges.
            let _ = list_missing_checks(&mut line.lane).await;
            let _ = require_tests(&mut line.lane).await;
        }
        run.end(Status::Passed, None).await;
    }
}
