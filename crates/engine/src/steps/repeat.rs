//! `repeat`: the same steps again, until a condition holds or the iterations run out.

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use gatecrew_plan::{Condition, Field, Reference, Repeat, Step, Template, Values};
use gatecrew_protocol::{Id, Options, Place};
use gatecrew_report::headline;

use crate::lane::Lane;
use crate::lane::outputs::Output;
use crate::run::Flow;
use crate::run::questions::{Ask, Reply};
use crate::steps::stage::{Line, Worker, WorkerKind};
use crate::words::bullets;

pub(super) struct Loop {
    repeat: Repeat,
    done: u32,
    allowed: u32,
    /// The person has let the workflow go on as things are. Feedback of theirs takes that back.
    is_waived: bool,
    /// Only a step's report of a failure kept the last iteration from being the end, and another would change nothing.
    is_stalled: bool,
    /// It has yet to get past where it was before a restart.
    is_catching_up: bool,
}

impl Loop {
    pub fn new(repeat: &Repeat) -> Self {
        Self {
            repeat: repeat.clone(),
            done: 0,
            allowed: repeat.times,
            is_waived: false,
            is_stalled: false,
            is_catching_up: true,
        }
    }

    /// Runs at least one iteration, so a gate that says no gets another.
    async fn run(&mut self, line: &mut Line, place: &Place) -> Flow<Output> {
        let mut is_over = false;
        loop {
            let has_begun = self.had_begun_next(&mut line.lane);
            let has_ended = self.is_catching_up && line.lane.run.past().steps.has_ended(place);
            if !has_begun
                && (is_over || has_ended || self.is_out_of_iterations(&mut line.lane, place).await?)
            {
                self.is_catching_up = false;
                return Ok(line.lane.outputs.last_of(&self.repeat.steps));
            }
            self.done += 1;
            line.lane.position.enter_iteration(self.done);
            line.steps(&self.repeat.steps).await;
            is_over = self
                .repeat
                .until
                .as_ref()
                .map_or(self.done >= self.repeat.times, |until| line.lane.holds(until));
            let but_for_failures = |until: &Condition| until.holds(&Forgiving(&line.lane)) == Some(true);
            self.is_stalled = !is_over && self.repeat.until.as_ref().is_some_and(but_for_failures);
            line.lane.position.leave_iteration();
        }
    }

    /// Whether the next iteration had begun before a restart.
    fn had_begun_next(&self, lane: &mut Lane) -> bool {
        lane.position.enter_iteration(self.done + 1);
        let has_begun = self
            .repeat
            .steps
            .iter()
            .any(|it| lane.run.past().steps.at(&lane.position.step(&it.id)).is_some());
        lane.position.leave_iteration();
        has_begun
    }

    /// Asks the person for more when they are used up. True if the workflow is to go on as things are.
    async fn is_out_of_iterations(&mut self, lane: &mut Lane, place: &Place) -> Flow<bool> {
        while let Some(until) = self
            .repeat
            .until
            .as_ref()
            .filter(|_| (self.done >= self.allowed || self.is_stalled) && !self.is_waived)
        {
            let steps = self.repeat.steps.iter().flat_map(Step::with_inner);
            let failures = steps.filter_map(|step| lane.outputs.failure(&step.id).cloned());
            let what = match failures.collect::<Vec<_>>().join("; ") {
                failures if self.is_stalled => {
                    format!("Step {place} can't end over a bad report: {failures}")
                }
                _ => format!(
                    "Step {place} has not finished after {} iterations (it ends when: {})",
                    self.done, until.text
                ),
            };
            let text = format!("{what}.\n{}", self.blockers(lane));
            let options = Options { text: true, rounds: true, ..Options::default() };
            let ask = Ask::new(text.trim_end(), options).waiving([(Id::Until(place.clone()), what)]);
            match lane.ask(place, ask).await? {
                Reply::Resumed { rounds: None, .. } => {}
                Reply::Resumed { rounds: Some(more), hint } => {
                    hint.into_iter().for_each(|words| lane.comment(None, words));
                    self.allow(more);
                }
                Reply::Words(words) => {
                    lane.comment(None, words);
                    self.allow(1);
                }
                Reply::Waived(_) => self.is_waived = true,
                Reply::Approved { .. } => {}
            }
        }
        Ok(self.is_waived)
    }

    fn allow(&mut self, more: u32) {
        (self.allowed, self.is_stalled) = (self.allowed.max(self.done.saturating_add(more)), false);
    }

    fn blockers(&self, lane: &Lane) -> String {
        let outputs = self.repeat.steps.iter().filter_map(|step| lane.outputs.get(&step.id));
        let tasks = outputs.clone().flat_map(|output| output.report.tasks.iter().flatten()).map(|task| {
            let report = outputs.clone().flat_map(|output| &output.of_tasks).rfind(|(id, _)| *id == task.id);
            let report = report.map(|(_, report)| format!("\n  It reported: {report}")).unwrap_or_default();
            format!("its last plan still had {}: {}{report}", task.id, headline(&task.brief, 200))
        });
        bullets(lane.demanded().into_iter().map(|finding| finding.remark.title).chain(tasks))
    }
}

/// A lane's values, as they would be had no step reported a failure.
struct Forgiving<'a>(&'a Lane);

impl Values for Forgiving<'_> {
    fn text(&self, template: &Template) -> Option<String> {
        let is_failure = |it: &Reference| matches!(it, Reference::Step { field: Field::Failed, .. });
        if template.references().any(is_failure) { Some("no".into()) } else { self.0.text(template) }
    }

    fn list(&self, reference: &Reference) -> Option<Vec<String>> {
        self.0.list(reference)
    }
}

impl Worker for Loop {
    fn work<'a>(&'a mut self, line: &'a mut Line, place: &'a Place) -> LocalBoxFuture<'a, Flow<Output>> {
        self.run(line, place).boxed_local()
    }

    fn kind(&self) -> WorkerKind {
        WorkerKind::Loop
    }

    fn refill(&mut self) {
        if self.repeat.until.is_some() {
            self.allow(self.repeat.times);
            self.is_waived = false;
        }
    }
}
