//! What a run keeps when its journal can't be replayed: its work, its documents and its answers.
//!
//! This is folded from the stored entries alone, so it doesn't matter which engine wrote them. It holds no verdict.
//! A new engine runs the workflow from the top, takes from here whatever has been done, and judges the result.

pub(crate) mod calls;
pub(crate) mod findings;
pub(crate) mod person;
pub(crate) mod rounds;
pub(crate) mod steps;
pub(crate) mod tasks;
pub(crate) mod work;

use std::collections::BTreeMap;

use gatecrew_plan::Access;
use gatecrew_protocol::{Action, Effect, Entry, Event, Input, Key, Outcome};

use crate::past::calls::Calls;
use crate::past::findings::Findings;
use crate::past::person::Person;
use crate::past::rounds::Rounds;
use crate::past::steps::Steps;
use crate::past::tasks::Tasks;
use crate::past::work::Works;

/// The default is that of a run which has just begun.
#[derive(Clone, Default)]
pub(crate) struct Past {
    pub work: Works,
    pub steps: Steps,
    pub tasks: Tasks,
    pub calls: Calls,
    pub findings: Findings,
    pub rounds: Rounds,
    pub person: Person,
    keys: Vec<Key>,
    open: BTreeMap<Key, Effect>,
}

impl Past {
    pub fn read(&mut self, entry: &Entry) {
        match entry {
            Entry::Input(Input::Started(start)) => self.work.started(start),
            Entry::Input(Input::Finished { key, outcome }) => {
                self.open.remove(key).inspect(|effect| self.finished(key, effect, outcome));
            }
            Entry::Input(Input::Continued { action, tip }) => {
                self.work.see_tip(tip.as_ref());
                self.continued(action);
            }
            Entry::Input(Input::Steered(action)) => self.continued(action),
            Entry::Input(Input::Halted(stop)) => self.person.halted(stop),
            // All other effects are harmless to ask for again.
            Entry::Input(Input::Restarted) => self.open.retain(|_, effect| leaves_files(effect)),
            Entry::Input(Input::Noted(_)) => {}
            Entry::Requested { key, effect } => {
                self.work.requested(key, effect);
                self.person.requested(key, effect);
                if let Effect::Call(call) = effect {
                    self.calls.requested(call);
                    self.findings.requested(call);
                    self.rounds.requested(call, &self.work.lane_of(call));
                    self.tasks.requested(call);
                }
                self.keys.push(key.clone());
                self.open.insert(key.clone(), effect.clone());
            }
            Entry::Event(event) => {
                if let Event::Asked(question) = event {
                    self.keys.push(question.key.clone());
                }
                self.work.event(event);
                self.steps.event(event, &self.work);
                self.tasks.event(event);
                self.calls.event(event);
                self.findings.event(event);
                self.rounds.event(event);
                self.person.event(event);
            }
        }
    }

    fn continued(&mut self, action: &Action) {
        self.rounds.continued(action, self.person.questions());
        self.work.continued(action);
        self.calls.continued(action);
        self.person.continued(action, &self.work);
    }

    fn finished(&mut self, key: &Key, effect: &Effect, outcome: &Outcome) {
        self.work.finished(key, effect, outcome);
        self.steps.finished(key, effect, outcome);
        self.tasks.finished(outcome);
        if let (Effect::Call(call), Outcome::Called(called)) = (effect, outcome)
            && self.calls.finished(call, called, self.keys.len())
            && call.is_an_authors()
        {
            self.rounds.author_finished(call, &self.work.lane_of(call));
        }
        self.person.count_to(self.keys.len());
    }

    /// The effect that was asked for under `key`, if it has no outcome yet.
    pub fn open(&self, key: &Key) -> Option<&Effect> {
        self.open.get(key)
    }

    /// Every key that the journal has. None is used again.
    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    /// The calls and commands that never ended. Their files have to be collected before the run goes on.
    pub fn unfinished(&self) -> impl Iterator<Item = (&Key, &Effect)> {
        self.open.iter().filter(|(_, effect)| leaves_files(effect))
    }
}

fn leaves_files(effect: &Effect) -> bool {
    matches!(effect, Effect::Call(_))
        || matches!(effect, Effect::Shell(shell) if shell.access == Access::Write)
}
