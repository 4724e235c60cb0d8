//! A line of work: the run's own, or a task's. Its parts keep their own state and know nothing of each other. A
//! task starts with a fork of some of them, and each merges what the task brings back.

pub(crate) mod answers;
pub(crate) mod assignment;
pub(crate) mod authors;
pub(crate) mod board;
pub(crate) mod checking;
mod committing;
pub(crate) mod demands;
pub(crate) mod disputes;
mod edits;
pub(crate) mod evidence;
pub(crate) mod failures;
pub(crate) mod inspecting;
mod message;
pub(crate) mod obstacles;
pub(crate) mod order;
pub(crate) mod outputs;
pub(crate) mod position;
pub(crate) mod recalling;
pub(crate) mod red_checks;
pub(crate) mod redirects;
pub(crate) mod task_rules;
mod templates;
pub(crate) mod test_results;
pub(crate) mod untested;
pub(crate) mod work;

use std::cell::RefCell;
use std::rc::Rc;

use gatecrew_protocol::{Finding, Job, Place, Segment, Snapshot};
use gatecrew_report::Task;

use crate::lane::answers::Answers;
use crate::lane::assignment::{Assignment, Group, Origin};
use crate::lane::authors::Authors;
use crate::lane::demands::Demands;
use crate::lane::evidence::Evidence;
use crate::lane::outputs::Outputs;
use crate::lane::position::Position;
use crate::lane::red_checks::RedChecks;
use crate::lane::work::Work;
use crate::run::questions::{Ask, Reply};
use crate::run::{Flow, Run};

pub(crate) struct Lane {
    pub run: Run,
    pub position: Position,
    /// `None` in the run's own lane, which is the one that moves the branch.
    pub assignment: Option<Assignment>,
    pub work: Work,
    pub authors: Authors,
    pub outputs: Outputs,
    pub answers: Answers,
    pub demands: Demands,
    pub evidence: Evidence,
    pub red: RedChecks,
}

impl Lane {
    pub fn of_run(run: &Run, request: &str) -> Self {
        let base = &run.start().base;
        let mut work = Work::new(base, run.start().first(), request);
        work.explain(request);
        Self {
            run: run.clone(),
            position: Position::default(),
            assignment: None,
            work,
            authors: Authors::new(&base.tree),
            outputs: Outputs::default(),
            answers: Answers::default(),
            demands: Demands::default(),
            evidence: Evidence::new(base),
            red: RedChecks::default(),
        }
    }

    pub fn of_task(run: &Run, group: &Rc<RefCell<Group>>, index: usize) -> Self {
        let assignment = Assignment::new(group, index);
        let Group { board, origin, each, .. } = &*group.borrow();
        let mut work = Work::new(&origin.head, &origin.head, &assignment.task.brief);
        work.give_reason(&assignment.task.why);
        Self {
            run: run.for_task(&board.place(index)),
            position: Position::of_task(board.place(index), origin.iteration),
            assignment: Some(assignment),
            work,
            authors: Authors::new(&origin.head.tree),
            outputs: origin.outputs.fork(&each.steps),
            answers: origin.answers.fork(),
            demands: Demands::default(),
            evidence: origin.evidence.fork(&origin.head),
            red: origin.red.fork(),
        }
    }

    pub fn origin(&self) -> Origin {
        Origin {
            head: self.head().clone(),
            iteration: self.position.iteration(),
            outputs: self.outputs.clone(),
            answers: self.answers.fork(),
            evidence: self.evidence.fork(self.head()),
            red: self.red.fork(),
        }
    }

    /// Takes in what a task that has landed knows. Every part is named, so that a new one can't be forgotten.
    pub fn merge(&mut self, task: &Self) {
        let Self {
            run: _,
            position: _,
            demands: _,
            assignment,
            work,
            authors,
            outputs,
            answers,
            evidence,
            red,
        } = task;
        let Some(Assignment { files, group, task, .. }) = assignment else { return };
        self.work.merge(work);
        self.authors.merge(authors, files);
        let each = group.borrow().each.clone();
        let outdates = !files.is_empty() && !each.last.contains(&task.agent);
        self.outputs.merge(outputs, &each.steps, outdates, self.position.iteration());
        self.answers.merge(answers);
        self.evidence.merge(evidence);
        self.red.merge(red);
    }

    pub fn task(&self) -> Option<&Rc<Task>> {
        self.assignment.as_ref().map(|assignment| &assignment.task)
    }

    pub fn place(&self, segment: impl Into<Segment>) -> Place {
        self.position.lane().join(segment)
    }

    pub fn head(&self) -> &Snapshot {
        self.work.head()
    }

    pub fn base(&self) -> &Snapshot {
        self.work.base()
    }

    /// Puts a question about the work as it stands to the person.
    pub async fn ask(&self, place: &Place, mut ask: Ask) -> Flow<Reply> {
        ask.tree = Some(self.head().tree.clone());
        self.run.ask(place, ask).await
    }

    /// The open findings that the next author is to address.
    pub fn demanded(&self) -> Vec<Finding> {
        self.demands.findings(&self.run.ledger())
    }

    /// Those of them that no gate will look at again: comments and conflicts.
    pub fn feedback(&self) -> Vec<Finding> {
        self.run.ledger().open(&self.place(Job::Feedback)).to_vec()
    }

    /// Whether an author has to work before any gate can have its say.
    pub fn needs_author(&self) -> bool {
        self.has_feedback() || self.demands.is_turn_owed()
    }

    pub fn has_feedback(&self) -> bool {
        !self.feedback().is_empty()
    }
}
