//! Keeps tasks whose paths may overlap from running at the same time. A stuck task steps aside meanwhile.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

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
pub(crate) struct Turf {
    tasks: BTreeMap<String, Claimant>,
    /// Those that are neither stuck nor queued.
    working: BTreeSet<String>,
    /// How often a task has let go of its paths.
    releases: u64,
}

struct Claimant {
    paths: Paths,
    /// Its open questions. With any, it isn't running.
    questions: u32,
    feedback: VecDeque<String>,
}

impl Turf {
    pub fn is_free(&self, paths: &Paths) -> bool {
        !self.tasks.values().any(|other| other.questions == 0 && other.paths.may_overlap(paths))
    }

    pub fn working(&self) -> usize {
        self.working.len()
    }

    pub fn releases(&self) -> u64 {
        self.releases
    }

    pub fn take(&mut self, task: &str, paths: Paths) {
        self.tasks.insert(task.to_owned(), Claimant { paths, questions: 0, feedback: VecDeque::new() });
    }

    pub fn give_feedback(&mut self, comments: &[String]) {
        self.tasks.values_mut().for_each(|task| task.feedback.extend(comments.iter().cloned()));
    }

    pub fn has_feedback(&self, task: &str) -> bool {
        self.tasks.get(task).is_some_and(|task| !task.feedback.is_empty())
    }

    pub fn take_feedback(&mut self, task: &str) -> Option<String> {
        self.tasks.get_mut(task)?.feedback.pop_front()
    }
}

impl State {
    pub fn move_task(&mut self, path: &str, state: TaskState) {
        let turf = &mut self.turf;
        turf.working.remove(path);
        match state {
            TaskState::Running => drop(turf.working.insert(path.to_owned())),
            TaskState::Stuck | TaskState::Waiting => turf.releases += 1,
            TaskState::Merged | TaskState::Dropped => {
                turf.tasks.remove(path);
                turf.releases += 1;
            }
            TaskState::Queued => {}
        }
        self.emit(Event::Task { path: path.to_owned(), state });
        self.wake();
    }

    /// Notes that a task is about to ask the person, who may also choose to go on without it.
    pub fn step_aside(&mut self, badge: &Badge, question: &mut Question) {
        question.task = Some(badge.id.clone());
        if self.turf.tasks.contains_key(&badge.path) {
            question.options.drop = Some(badge.path.clone());
            self.ledger.describe(&badge.path, format!("Task {}", badge.id));
            self.stand_by(&badge.path, TaskState::Stuck);
        }
    }

    /// Frees a task's paths until it comes back.
    pub fn stand_by(&mut self, path: &str, state: TaskState) {
        self.turf.tasks.entry(path.to_owned()).and_modify(|task| task.questions += 1);
        self.move_task(path, state);
    }
}

impl Run {
    /// Waits until a task that has its answer may run again. One that was dropped never does.
    pub async fn come_back(&self, path: &str) {
        self.end_if_dropped().await;
        self.until(|state| {
            if self.is_dropped(state) {
                return None;
            }
            let Some(task) = state.turf.tasks.get(path) else { return Some(()) };
            let last = task.questions == 1;
            if last && !state.turf.is_free(&task.paths) {
                if state.spending.forget(path) {
                    state.wake();
                }
                return None;
            }
            state.turf.tasks.entry(path.to_owned()).and_modify(|task| task.questions -= 1);
            if last {
                state.move_task(path, TaskState::Running);
            }
            Some(())
        })
        .await;
    }
}
