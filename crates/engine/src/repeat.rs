//! `repeat`: the same steps again, until a condition holds or the iterations run out.

use gatecrew_plan::Repeat;

use crate::flow;
use crate::lane::{Lane, bullets};
use crate::output::Output;
use crate::protocol::Options;
use crate::run::{Flow, Reply};

pub(crate) struct Loop {
    repeat: Repeat,
    done: u32,
    allowed: u32,
}

impl Loop {
    pub fn new(repeat: &Repeat) -> Self {
        Self { repeat: repeat.clone(), done: 0, allowed: repeat.times }
    }

    /// Feedback from the person earns a fresh set of iterations.
    pub fn refill(&mut self) {
        if self.repeat.until.is_some() {
            self.allowed = self.done.saturating_add(self.repeat.times);
        }
    }

    /// Runs at least one iteration, so a gate that says no gets another.
    pub async fn work(&mut self, lane: &mut Lane, path: &str) -> Flow<Output> {
        loop {
            if self.repeat.until.is_some() && self.done >= self.allowed {
                if !self.ask_for_more(lane, path).await? {
                    return Ok(flow::last_output(lane, &self.repeat.steps));
                }
                continue;
            }
            self.done += 1;
            lane.iterations.push(self.done);
            flow::steps(lane, &self.repeat.steps).await;
            let over =
                self.repeat.until.as_ref().map_or(self.done >= self.repeat.times, |until| lane.holds(until));
            lane.iterations.pop();
            if over {
                return Ok(flow::last_output(lane, &self.repeat.steps));
            }
        }
    }

    /// False if the person lets the workflow go on as things are.
    async fn ask_for_more(&mut self, lane: &mut Lane, path: &str) -> Flow<bool> {
        let id = format!("{path}/until");
        let until = self.repeat.until.as_ref().map_or("", |until| &until.text);
        let what =
            format!("Step {path} has not finished after {} iterations (it ends when: {until})", self.done);
        lane.run.state().ledger.describe(&id, what.clone());
        if lane.run.state().ledger.is_waived(&id) {
            return Ok(false);
        }
        let outputs = self.repeat.steps.iter().filter_map(|step| lane.outputs.get(&step.id));
        let said: Vec<&str> = outputs.clone().flat_map(|output| output.report.summary.lines()).collect();
        let tasks = outputs.flat_map(|output| output.report.tasks.iter().flatten());
        let tasks = tasks.map(|task| {
            // The summary of an `each` has a line for every task.
            let lead = format!("- {} ({}): ", task.id, task.agent);
            let report = said.iter().rev().find_map(|line| line.strip_prefix(&lead));
            let report = report.map(|report| format!("\n  It reported: {report}")).unwrap_or_default();
            let brief = gatecrew_report::headline(&task.brief, 200);
            format!("its last plan still had {}: {brief}{report}", task.id)
        });
        let blockers = bullets(lane.demanded().into_iter().map(|finding| finding.remark.title).chain(tasks));
        let options = Options { text: true, rounds: true, waive: vec![id], ..Options::default() };
        match lane.run.ask(path, format!("{what}.\n{blockers}").trim_end().to_owned(), options).await? {
            Reply::Resumed { rounds: Some(more) } => self.allowed = self.done.saturating_add(more),
            Reply::Answer(answer) if answer.waive.is_empty() => {
                lane.comment(None, answer.text.unwrap_or_default());
                self.allowed = self.done + 1;
            }
            _ => {}
        }
        Ok(true)
    }
}
