//! Keeps tasks whose paths may overlap from running at the same time. A stuck task steps aside meanwhile.

use std::collections::BTreeMap;

use gatecrew_plan::Paths;

use crate::protocol::{Event, Question, TaskState};
use crate::run::{Run, State};

/// Says which task a part of the run is working for.
#[derive(PartialEq)]
pub(crate) struct Badge {
    pub path: String,
    pub id: String,
}

/// The tasks that have started and not merged, by path.
#[derive(Default)]
pub(crate) struct Turf(BTreeMap<String, Claimant>);

struct Claimant {
    paths: Paths,
    /// Its open questions. With any, it isn't running.
    questions: u32,
    queued: bool,
}

impl Turf {
    pub fn is_free(&self, paths: &Paths) -> bool {
        !self.0.values().any(|other| other.questions == 0 && other.paths.may_overlap(paths))
    }

    pub fn working(&self) -> usize {
        self.0.values().filter(|task| task.questions == 0 && !task.queued).count()
    }

    pub fn stuck(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|(_, task)| task.questions > 0).map(|(path, _)| path)
    }

    pub fn take(&mut self, task: &str, paths: Paths) {
        self.0.insert(task.to_owned(), Claimant { paths, questions: 0, queued: false });
    }
}

impl State {
    pub fn move_task(&mut self, path: &str, state: TaskState) {
        match (state, self.turf.0.get_mut(path)) {
            (TaskState::Merged | TaskState::Dropped, _) => drop(self.turf.0.remove(path)),
            (_, Some(task)) => task.queued = state == TaskState::Queued,
            (_, None) => {}
        }
        self.emit(Event::Task { path: path.to_owned(), state });
        self.wake();
    }

    /// Notes that a task is about to ask the person, who may also choose to go on without it.
    pub fn step_aside(&mut self, badge: &Badge, question: &mut Question) {
        question.task = Some(badge.id.clone());
        if let Some(task) = self.turf.0.get_mut(&badge.path) {
            task.questions += 1;
            question.options.drop = Some(badge.path.clone());
            self.ledger.describe(&badge.path, format!("Task {}", badge.id));
            self.move_task(&badge.path, TaskState::Stuck);
        }
    }
}

impl Run {
    /// Waits until a task that has its answer may run again. One that was dropped never does.
    pub async fn come_back(&self, badge: &Badge) {
        self.until(|state| {
            let Some(task) = state.turf.0.get(&badge.path) else {
                return (!state.ledger.is_waived(&badge.path)).then_some(());
            };
            let last = task.questions == 1;
            if state.ledger.is_waived(&badge.path) || (last && !state.turf.is_free(&task.paths)) {
                return None;
            }
            state.turf.0.entry(badge.path.clone()).and_modify(|task| task.questions -= 1);
            if last {
                state.move_task(&badge.path, TaskState::Running);
            }
            Some(())
        })
        .await;
    }
}
