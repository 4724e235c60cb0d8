//! The tasks that have started and not merged. Those whose paths may overlap never run at the same time, and one
//! that is stuck steps aside meanwhile.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};

use gatecrew_plan::Paths;
use gatecrew_protocol::{Edit, Event, Place, TaskState};

use crate::past::Past;
use crate::run::course::Redirect;
use crate::run::executor::Executor;
use crate::run::outbox::Outbox;

pub(crate) struct Tasks {
    outbox: Outbox,
    executor: Executor,
    /// The id of every task that the run has had.
    ids: HashSet<String>,
    started: BTreeMap<Place, Started>,
    /// Those that are neither stuck nor queued.
    working: BTreeSet<Place>,
    /// How often a task has let go of its paths.
    releases: u64,
    /// Those that the person has chosen to go on without, and which of them their boards have yet to hear of.
    dropped: HashSet<Place>,
    newly_dropped: Vec<Place>,
    merged: HashSet<Place>,
    /// What the person has written for tasks that have yet to take it up. After a restart those may not have started.
    edits: Vec<Edit>,
}

struct Started {
    paths: Paths,
    /// How many things it is waiting for. With any, it isn't running.
    waits: u32,
    feedback: VecDeque<String>,
}

impl Tasks {
    pub fn new(outbox: &Outbox, executor: &Executor, past: &Past) -> Self {
        let (ids, started, working, dropped, newly_dropped, merged) = Default::default();
        let edits = past.work.edits().filter(|edit| !edit.author.lane().is_root()).collect();
        let (outbox, executor) = (outbox.clone(), executor.clone());
        Self { outbox, executor, ids, started, working, releases: 0, dropped, newly_dropped, merged, edits }
    }

    pub fn ids(&self) -> &HashSet<String> {
        &self.ids
    }

    pub fn know(&mut self, id: &str) {
        self.ids.insert(id.to_owned());
    }

    pub fn is_free(&self, paths: &Paths) -> bool {
        !self.started.values().any(|other| other.waits == 0 && other.paths.may_overlap(paths))
    }

    pub fn working(&self) -> usize {
        self.working.len()
    }

    pub fn releases(&self) -> u64 {
        self.releases
    }

    pub fn start(&mut self, task: &Place, paths: Paths, feedback: impl IntoIterator<Item = String>) {
        self.started
            .insert(task.clone(), Started { paths, waits: 0, feedback: feedback.into_iter().collect() });
        self.set_state(task, TaskState::Running);
    }

    pub fn has_started(&self, task: &Place) -> bool {
        self.started.contains_key(task)
    }

    pub fn set_state(&mut self, task: &Place, state: TaskState) {
        self.working.remove(task);
        match state {
            TaskState::Running => drop(self.working.insert(task.clone())),
            TaskState::Stuck | TaskState::Waiting => self.releases += 1,
            TaskState::Merged | TaskState::Dropped => {
                self.started.remove(task);
                self.merged.extend((state == TaskState::Merged).then(|| task.clone()));
                self.releases += 1;
            }
            TaskState::Queued => {}
        }
        self.outbox.emit(Event::Task { path: task.clone(), state });
        self.executor.wake();
    }

    /// Frees a task's paths until it comes back.
    pub fn step_aside(&mut self, task: &Place, state: TaskState) {
        self.started.entry(task.clone()).and_modify(|started| started.waits += 1);
        self.set_state(task, state);
    }

    /// False while another task has taken its paths.
    pub fn come_back(&mut self, task: &Place) -> bool {
        let Some(started) = self.started.get(task) else { return true };
        let is_last = started.waits == 1;
        if is_last && !self.is_free(&started.paths) {
            return false;
        }
        self.started.entry(task.clone()).and_modify(|started| started.waits -= 1);
        if is_last {
            self.set_state(task, TaskState::Running);
        }
        true
    }

    pub fn drop_task(&mut self, task: &Place) {
        if self.dropped.insert(task.clone()) {
            self.newly_dropped.push(task.clone());
            self.executor.wake();
        }
    }

    pub fn is_dropped(&self, task: &Place) -> bool {
        self.dropped.contains(task)
    }

    /// The tasks of this step that have been dropped since it last asked.
    pub fn take_dropped(&mut self, step: &Place) -> Vec<Place> {
        self.newly_dropped.extract_if(.., |task| task.parent().as_ref() == Some(step)).collect()
    }

    pub fn give_feedback(&mut self, comment: &str) {
        self.started.values_mut().for_each(|started| started.feedback.push_back(comment.to_owned()));
    }

    pub fn has_merged(&self, task: &Place) -> bool {
        self.merged.contains(task)
    }

    pub fn give_edit(&mut self, edit: Edit) {
        self.edits.push(edit);
    }

    pub fn has_edits(&self) -> bool {
        self.edits.iter().any(|edit| !self.is_dropped(&edit.author.lane()))
    }

    pub fn take_edit(&mut self, task: &Place) -> Option<Edit> {
        self.edits.extract_if(.., |edit| edit.author.lane() == *task).next()
    }

    pub fn is_redirected(&self, task: &Place) -> bool {
        let is_edited = || self.edits.iter().any(|edit| edit.author.lane() == *task);
        self.started.get(task).is_some_and(|started| !started.feedback.is_empty() || is_edited())
    }

    pub fn next_redirect(&mut self, task: &Place) -> Option<Redirect> {
        let edit = self.take_edit(task).map(|edit| Redirect::Edit(edit.into()));
        edit.or_else(|| self.started.get_mut(task)?.feedback.pop_front().map(Redirect::Feedback))
    }
}
