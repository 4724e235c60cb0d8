//! The engine's outside: takes inputs one at a time, and runs the workflow as far as each lets it go.

use std::mem;

use futures::executor::LocalPool;
use futures::task::LocalSpawnExt;

use crate::flow;
use crate::protocol::{
    Action, Answer, Decision, Effect, Entry, Event, Input, Key, Question, Snapshot, Start, Status, Stop,
};
use crate::redirect::Redirect;
use crate::run::{Reply, Run, State};

pub struct Engine {
    run: Run,
    pool: LocalPool,
    stopped: Option<Stop>,
}

/// Why a run can't do what a person asked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("the run is over: its status is {0}")]
    Over(Status),
    #[error("the run has no open question")]
    NoQuestion,
    #[error("{0:?} is not something that can be waived now")]
    NotWaivable(String),
    #[error("that doesn't answer what the run is waiting for")]
    WrongAnswer,
}

impl Engine {
    /// Starts a run. The entries are those that follow from [`Input::Started`].
    pub fn start(start: Start, now: i64) -> (Self, Vec<Entry>) {
        let run = Run::new(start, now);
        let workflow = Box::pin(flow::workflow(run.clone()));
        run.state().spawned.push(workflow);
        let mut engine = Self { run, pool: LocalPool::new(), stopped: None };
        let entries = engine.advance();
        (engine, entries)
    }

    /// Takes the next input, at `now` in Unix seconds, and returns the entries that follow from it.
    pub fn feed(&mut self, input: Input, now: i64) -> Vec<Entry> {
        let mut state = self.run.state();
        state.now = now;
        match input {
            Input::Started(_) | Input::Noted(_) => {}
            Input::Finished { key, outcome } => match state.outstanding.remove(&key) {
                Some(outstanding) => drop(outstanding.sender.send(outcome)),
                None => drop(state.early.insert(key, outcome)),
            },
            Input::Halted(stop) => {
                if state.halt.as_ref().is_none_or(|halt| halt.status == Status::Paused) {
                    state.halt = Some(stop);
                }
            }
            Input::Continued { action, tip } => {
                self.stopped = None;
                go_on(&mut state, action, tip);
            }
        }
        state.wake();
        drop(state);
        self.advance()
    }

    /// The effects that have been requested and have no outcome yet.
    pub fn outstanding(&self) -> Vec<(Key, Effect)> {
        self.run.state().outstanding.iter().map(|(key, open)| (key.clone(), open.effect.clone())).collect()
    }

    /// Whether slow effects should now be cut short.
    pub fn is_halting(&self) -> bool {
        self.run.state().halt.is_some()
    }

    /// How the run stands, once nothing is left to perform.
    pub fn stopped(&self) -> Option<&Stop> {
        self.stopped.as_ref()
    }

    /// Whether the run can act on `action`. Inputs in the journal have passed this.
    pub fn accepts(&self, action: &Action) -> Result<(), Refusal> {
        let state = self.run.state();
        let over = state.halt.as_ref().map(|halt| halt.status).filter(|status| *status != Status::Paused);
        match (action, over) {
            (Action::Revise(_) | Action::Address(_), _)
            | (Action::Update { .. }, None | Some(Status::Passed | Status::Failed)) => Ok(()),
            (Action::Resume(_), None | Some(Status::Passed | Status::Failed)) => Ok(()),
            (_, Some(status)) => Err(Refusal::Over(status)),
            (Action::Answer(answer), None) => {
                let questions = || state.questions.iter().map(|(question, _)| question);
                let stray = answer.waive.iter().find(|id| !questions().any(|q| q.options.waives(id)));
                match stray {
                    _ if state.questions.is_empty() => Err(Refusal::NoQuestion),
                    Some(id) => Err(Refusal::NotWaivable(id.clone())),
                    None if questions().any(|question| question.takes(answer)) => Ok(()),
                    None => Err(Refusal::WrongAnswer),
                }
            }
        }
    }

    fn advance(&mut self) -> Vec<Entry> {
        loop {
            self.pool.run_until_stalled();
            let spawned = mem::take(&mut self.run.state().spawned);
            if spawned.is_empty() {
                break;
            }
            for work in spawned {
                self.pool.spawner().spawn_local(work).expect("the pool is alive");
            }
        }
        let mut state = self.run.state();
        let busy = state.outstanding.values().any(|open| !open.background || state.joining > 0);
        if state.halt.is_none() && !busy && !state.questions.is_empty() {
            state.halt = Some(Stop { status: Status::Paused, reason: None });
        }
        if let Some(mut stop) = state.halt.clone().filter(|_| state.outstanding.is_empty()) {
            if stop.status == Status::Paused && stop.reason.is_none() {
                stop.reason = Some(needs(state.questions.iter().map(|(question, _)| question)));
            }
            if let Some((place, _)) = &state.branch.held {
                let held = format!(
                    "{} lacks the latest work: it is checked out in {place}, and moving it would leave the \
                     files there behind. Switch to another branch there, then resume.",
                    self.run.start.branch
                );
                stop.reason = Some(stop.reason.into_iter().chain([held]).collect::<Vec<_>>().join("\n\n"));
            }
            if self.stopped.as_ref() != Some(&stop) {
                state.emit(Event::Stopped(stop.clone()));
                self.stopped = Some(stop);
            }
        }
        mem::take(&mut state.entries)
    }
}

impl Drop for Engine {
    /// Background work holds a handle on the state that holds it.
    fn drop(&mut self) {
        let mut state = self.run.state();
        let cycles = (state.checks.take_background(), mem::take(&mut state.inspections));
        drop(state);
        drop(cycles);
    }
}

/// The questions' texts, each once, with the tasks that are waiting on it.
fn needs<'a>(questions: impl Iterator<Item = &'a Question>) -> String {
    let mut needs: Vec<(&str, Vec<&str>)> = Vec::new();
    for question in questions {
        match needs.iter_mut().find(|(text, _)| *text == question.text) {
            Some((_, tasks)) => tasks.extend(question.task.as_deref()),
            None => needs.push((&question.text, question.task.as_deref().into_iter().collect())),
        }
    }
    let need = |(text, tasks): &(&str, Vec<&str>)| match tasks.as_slice() {
        [] => (*text).to_owned(),
        [task] => format!("Task {task}: {text}"),
        tasks => format!("Tasks {}: {text}", tasks.join(", ")),
    };
    needs.iter().map(need).collect::<Vec<_>>().join("\n\n")
}

fn go_on(state: &mut State, action: Action, tip: Option<Snapshot>) {
    if let Some(tip) = tip {
        state.see_branch(tip);
    }
    state.branch.may_be_free = state.branch.held.is_some();
    let over = state.halt.as_ref().is_some_and(|halt| halt.status != Status::Paused);
    let reaches_tasks = over || matches!(action, Action::Revise(_) | Action::Address(_));
    match action {
        Action::Resume(resume) => {
            state.spending.resume(&resume);
            if resume.pull_requests.is_some() {
                state.pull_requests = resume.pull_requests;
                // A run that has passed hands over again, this time with the pull request.
                state.halt.take_if(|halt| halt.status == Status::Passed);
            }
            let rounds = resume.rounds.filter(|rounds| *rounds > 0);
            if !state.questions.iter().any(|(question, _)| question.options.rounds) {
                state.spare_rounds = state.spare_rounds.saturating_add(rounds.unwrap_or(0));
            }
            for (question, sender) in mem::take(&mut state.questions) {
                let options = &question.options;
                if options.retry || options.limit.is_some() || (options.rounds && rounds.is_some()) {
                    state.emit(Event::Settled { key: question.key });
                    let _ = sender.send(Reply::Resumed { rounds });
                } else {
                    state.questions.push((question, sender));
                }
            }
        }
        Action::Answer(answer) => deliver(state, &answer),
        Action::Revise(comments) => {
            state.turf.give_feedback(&comments);
            state.inbox.extend(comments.into_iter().map(Redirect::Feedback));
        }
        Action::Address(comments) => {
            let texts: Vec<String> = comments.iter().map(|comment| comment.text.clone()).collect();
            state.turf.give_feedback(&texts);
            state.inbox.extend(texts.into_iter().map(Redirect::Feedback));
            state.comments.extend(comments);
        }
        Action::Update { from, at } => state.inbox.push_back(Redirect::Update { from, at }),
    }
    let redirected = !state.inbox.is_empty();
    if redirected {
        for (question, sender) in mem::take(&mut state.questions) {
            // A task keeps its base until it merges, so new commits leave its question as it was.
            if question.task.is_some() && !reaches_tasks {
                state.questions.push((question, sender));
                continue;
            }
            state.emit(Event::Settled { key: question.key });
            let _ = sender.send(Reply::Redirected);
        }
    }
    if redirected || state.halt.as_ref().is_some_and(|halt| halt.status == Status::Paused) {
        state.halt = None;
    }
}

/// A waiver goes to every question that offers it. Anything else answers the first question that takes it,
/// wherever that was asked.
fn deliver(state: &mut State, answer: &Answer) {
    let waives = !answer.waive.is_empty() && answer.decision != Some(Decision::Reject);
    if waives {
        let reason = answer.text.as_deref().unwrap_or("You waived it.");
        answer.waive.iter().for_each(|id| state.waive(id, reason));
    }
    let mut delivered = None;
    for (question, sender) in mem::take(&mut state.questions) {
        if question.takes(answer)
            && (waives || *delivered.get_or_insert_with(|| question.text.clone()) == question.text)
        {
            state.emit(Event::Settled { key: question.key });
            let _ = sender.send(Reply::Answer(answer.clone()));
        } else {
            state.questions.push((question, sender));
        }
    }
}
