//! The engine's outside.

use gatecrew_protocol::{Action, Effect, Entry, Event, Input, Key, Outcome, Question, Start, Status, Stop};

use crate::live::Live;
use crate::past::Past;

pub struct Engine(Phase);

enum Phase {
    Live(Live),
    /// The journal could not be replayed. The workflow begins again once the person goes on, and the files of the
    /// calls that never ended have been collected.
    Behind(Box<Behind>),
}

struct Behind {
    start: Start,
    past: Past,
    /// The journal says so, by an [`Input::Restarted`].
    is_recorded: bool,
    /// The person has gone on since.
    is_wanted: bool,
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
    #[error("that question is no longer open")]
    Gone,
    #[error("that needs the run to have stopped")]
    Running,
}

impl Engine {
    /// Starts a run. The entries are those that follow from [`Input::Started`].
    pub fn start(start: Start, now: i64) -> (Self, Vec<Entry>) {
        let (live, entries) = Live::start(start, Past::default(), now);
        (Self(Phase::Live(live)), entries)
    }

    pub(crate) fn behind(start: Start, past: Past) -> Self {
        let stopped = past.person.halt().filter(|_| past.unfinished().next().is_none()).cloned();
        Self(Phase::Behind(Box::new(Behind { start, past, is_recorded: false, is_wanted: false, stopped })))
    }

    /// Whether its next input has to be [`Input::Restarted`].
    pub fn needs_restart(&self) -> bool {
        matches!(&self.0, Phase::Behind(behind) if !behind.is_recorded)
    }

    /// Takes the next input, at `now` in Unix seconds, and returns the entries that follow from it.
    pub fn feed(&mut self, input: Input, now: i64) -> Vec<Entry> {
        let behind = match &mut self.0 {
            Phase::Live(live) => return live.feed(input, now),
            Phase::Behind(behind) => behind,
        };
        let mut entries = behind.feed(input);
        if behind.is_ready() {
            // Whatever is still to be asked is asked again.
            let questions = behind.past.person.questions().iter();
            entries
                .extend(questions.map(|question| Entry::Event(Event::Settled { key: question.key.clone() })));
            entries.push(Entry::Event(Event::Restarted));
            let (live, first) = Live::start(behind.start.clone(), std::mem::take(&mut behind.past), now);
            self.0 = Phase::Live(live);
            entries.extend(first);
        }
        entries
    }

    /// The effects that have been requested and have no outcome yet.
    pub fn outstanding(&self) -> Vec<(Key, Effect)> {
        match &self.0 {
            Phase::Live(live) => live.run.requests().outstanding(),
            Phase::Behind(behind) => {
                behind.past.unfinished().map(|(key, it)| (key.clone(), it.clone())).collect()
            }
        }
    }

    /// Those of them that should be cut short, since what the person has said since makes them a waste.
    pub fn outdated(&self) -> Vec<Key> {
        match &self.0 {
            Phase::Live(live) => live.run.outdated(),
            Phase::Behind(_) => Vec::new(),
        }
    }

    /// Whether slow effects should now be cut short.
    pub fn is_halting(&self) -> bool {
        self.halt().is_some()
    }

    /// How the run stands, once nothing is left to perform.
    pub fn stopped(&self) -> Option<&Stop> {
        match &self.0 {
            Phase::Live(live) => live.stopped(),
            Phase::Behind(behind) => behind.stopped.as_ref(),
        }
    }

    /// Whether the run can act on `action`. Inputs in the journal have passed this.
    pub fn accepts(&self, action: &Action) -> Result<(), Refusal> {
        let over = self.halt().filter(Stop::is_final).map(|halt| halt.status);
        match (action, over) {
            (Action::Revise(_) | Action::Address(_) | Action::Edit(_), _)
            | (Action::Update { .. } | Action::Resume(_), None | Some(Status::Passed | Status::Failed)) => {
                Ok(())
            }
            (_, Some(status)) => Err(Refusal::Over(status)),
            (Action::Answer(answer), None) => {
                let mut questions = self.questions();
                questions.retain(|question| answer.may_be_for(question));
                let was_for_some = answer.questions.as_ref().is_some_and(|keys| !keys.is_empty());
                match answer.waive.iter().find(|name| !questions.iter().any(|it| it.options.waives(name))) {
                    _ if questions.is_empty() && was_for_some => Err(Refusal::Gone),
                    _ if questions.is_empty() => Err(Refusal::NoQuestion),
                    Some(name) => Err(Refusal::NotWaivable(name.clone())),
                    None if questions.iter().any(|question| question.takes(answer)) => Ok(()),
                    None => Err(Refusal::WrongAnswer),
                }
            }
        }
    }

    /// Like [`Self::accepts`], for an [`Input::Steered`].
    pub fn accepts_live(&self, action: &Action) -> Result<(), Refusal> {
        let fits = match action {
            Action::Revise(_) | Action::Address(_) | Action::Answer(_) => true,
            Action::Resume(resume) => self.questions().iter().any(|it| it.takes_resume(resume.rounds)),
            Action::Update { .. } | Action::Edit(_) => false,
        };
        if fits && !self.is_halting() { self.accepts(action) } else { Err(Refusal::Running) }
    }

    fn halt(&self) -> Option<Stop> {
        match &self.0 {
            Phase::Live(live) => live.run.course().halt().cloned(),
            Phase::Behind(behind) => behind.past.person.halt().cloned(),
        }
    }

    fn questions(&self) -> Vec<Question> {
        match &self.0 {
            Phase::Live(live) => live.run.questions().all().cloned().collect(),
            Phase::Behind(behind) => behind.past.person.questions().to_vec(),
        }
    }
}

impl Behind {
    /// Whether the workflow is to begin. For a run that is over, that is only to bring its last files to the branch.
    fn is_ready(&self) -> bool {
        let has_more =
            || self.past.work.main().is_some_and(|main| main.tree != self.past.work.known_tip().tree);
        let is_wanted = self
            .past
            .person
            .halt()
            .map_or(self.is_wanted, |halt| halt.status == Status::Cancelled && has_more());
        is_wanted && self.past.unfinished().next().is_none()
    }

    fn feed(&mut self, input: Input) -> Vec<Entry> {
        match &input {
            Input::Restarted => self.is_recorded = true,
            Input::Continued { .. } => (self.is_wanted, self.stopped) = (true, None),
            _ => {}
        }
        let mut events = Vec::new();
        if let Input::Finished { key, outcome: Outcome::Called(called) } = &input
            && let Some(Effect::Call(call)) = self.past.open(key).filter(|_| !called.discarded.is_empty())
        {
            events.push(Event::Discarded { role: call.role.clone(), files: called.discarded.clone() });
        }
        self.past.read(&Entry::Input(input));
        let halt =
            self.past.person.halt().filter(|_| self.past.unfinished().next().is_none() && !self.is_ready());
        let news = halt.filter(|halt| self.stopped.as_ref() != Some(halt)).cloned();
        events.extend(news.map(|stop| Event::Stopped(self.stopped.insert(stop).clone())));
        events.into_iter().map(Entry::Event).collect()
    }
}
