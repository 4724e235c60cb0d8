//! The open questions, and what each thing that a person says amounts to for whoever asked.

use futures::channel::oneshot;
use gatecrew_protocol::{
    Action, Answer, Blob, Decision, Event, Id, Key, Options, Place, Question, Tree, Waiver,
};

use crate::past::Past;
use crate::past::person::Given;
use crate::run::outbox::Outbox;

pub(crate) struct Questions {
    outbox: Outbox,
    open: Vec<Open>,
    /// Answers from before a restart.
    given: Vec<Given>,
}

struct Open {
    ask: Ask,
    sender: oneshot::Sender<Settled>,
}

/// A question, with what the engine alone needs to know of it.
#[derive(Clone, Default)]
pub(crate) struct Ask {
    pub question: Question,
    /// The files that it is about.
    pub tree: Option<Tree>,
    /// What the report says of each id that can be waived.
    described: Vec<(Id, String)>,
}

/// What the person has said. Each asker gets only what its question offered.
#[derive(Debug, PartialEq)]
pub(crate) enum Reply {
    Approved {
        note: Option<String>,
        document: Option<Blob>,
    },
    /// These decide nothing.
    Words(String),
    /// They are listed already. The asker works out what they cover.
    Waived(Vec<Id>),
    Resumed {
        rounds: Option<u32>,
        /// Words for the author, which come only with rounds.
        hint: Option<String>,
    },
}

pub(crate) enum Settled {
    Reply(Reply),
    Rejected(Option<String>),
    Redirected,
}

impl Ask {
    pub fn new(text: impl Into<String>, options: Options) -> Self {
        Self { question: Question { text: text.into(), options, ..Question::default() }, ..Self::default() }
    }

    /// Something that the person has to put right before resuming.
    pub fn obstacle(text: impl Into<String>) -> Self {
        Self::new(text, Options { retry: true, ..Options::default() })
    }

    /// Offers to waive each id, which comes with what it stands for.
    pub fn waiving(mut self, ids: impl IntoIterator<Item = (Id, String)>) -> Self {
        for (id, what) in ids {
            self.question.options.waive.push(id.clone());
            self.described.push((id, what));
        }
        self
    }

    /// Offers to go on without a whole task.
    pub fn offer_to_drop(&mut self, task: &Place) {
        let waiver = task_waiver(task, None);
        self.question.options.drop = Some(waiver.id.clone());
        self.described.push((waiver.id, waiver.what));
    }

    /// What `answer` comes to, and the waivers that it gives.
    fn settle(&self, answer: &Answer) -> (Settled, Vec<Waiver>) {
        let named = self.described.iter().filter(|(id, _)| answer.waive.iter().any(|name| id.is_named(name)));
        let waivers: Vec<Waiver> = named
            .map(|(id, what)| Waiver {
                within: if let Id::Check(_) = id { self.question.key.place.lane() } else { Place::default() },
                ..Waiver::new(id.clone(), what, answer.text.as_deref().unwrap_or(WAIVED))
            })
            .collect();
        let reply = match answer.decision {
            Some(Decision::Reject) => return (Settled::Rejected(answer.text.clone()), Vec::new()),
            _ if !waivers.is_empty() => {
                Reply::Waived(waivers.iter().map(|waiver| waiver.id.clone()).collect())
            }
            Some(Decision::Approve) => {
                Reply::Approved { note: answer.text.clone(), document: answer.document.clone() }
            }
            None if answer.rounds.is_some() => {
                Reply::Resumed { rounds: answer.rounds, hint: answer.text.clone() }
            }
            None => Reply::Words(answer.text.clone().unwrap_or_default()),
        };
        (Settled::Reply(reply), waivers)
    }

    /// Whether it is the question that `given` answered, and asks no more than that one did.
    fn is_answered_by(&self, given: &Given) -> bool {
        let (new, old) = (&self.question, &given.question);
        let kind = |options: &Options| (options.approve, options.rounds, options.retry, options.limit);
        let is_about_the_same = match (&self.tree, &given.tree) {
            (Some(now), Some(then)) => now == then,
            _ => new.text == old.text,
        };
        let is_covered = |answer: &Answer| match answer.decision {
            Some(Decision::Approve) => new.options.waive.iter().all(|id| old.options.waive.contains(id)),
            _ => true,
        };
        new.key.place == old.key.place
            && new.document == old.document
            && kind(&new.options) == kind(&old.options)
            && is_about_the_same
            && !matches!(&given.action, Action::Answer(answer) if !new.takes(answer) || !is_covered(answer))
    }
}

const WAIVED: &str = "You waived it.";

pub(crate) fn task_waiver(task: &Place, reason: Option<&str>) -> Waiver {
    let what = format!("Task {}", task.task_id().unwrap_or_default());
    Waiver::new(Id::Task(task.clone()), what, reason.unwrap_or(WAIVED))
}

impl Questions {
    pub fn new(outbox: &Outbox, past: &Past) -> Self {
        Self { outbox: outbox.clone(), open: Vec::new(), given: past.person.given().to_vec() }
    }

    pub fn all(&self) -> impl Iterator<Item = &Question> + Clone {
        self.open.iter().map(|open| &open.ask.question)
    }

    /// What the person said to this very question before a restart. Each such answer is used once.
    pub fn recall(&mut self, ask: &Ask) -> Option<(Settled, Vec<Waiver>)> {
        let index = self.given.iter().position(|given| ask.is_answered_by(given))?;
        match self.given.remove(index).action {
            Action::Answer(answer) => Some(ask.settle(&answer)),
            Action::Resume(resume) => {
                Some((Settled::Reply(Reply::Resumed { rounds: resume.rounds, hint: None }), Vec::new()))
            }
            _ => None,
        }
    }

    pub fn open(&mut self, ask: Ask) -> oneshot::Receiver<Settled> {
        let (sender, receiver) = oneshot::channel();
        self.outbox.emit(Event::Asked(ask.question.clone()));
        self.open.push(Open { ask, sender });
        receiver
    }

    /// Returns the waivers that the answer gives.
    pub fn answer(&mut self, answer: &Answer) -> Vec<Waiver> {
        let takers: Vec<Key> = answer.takers(self.all()).map(|question| question.key.clone()).collect();
        let mut all = Vec::new();
        self.settle(|ask| {
            let (settled, waivers) = takers.contains(&ask.question.key).then(|| ask.settle(answer))?;
            all.extend(waivers);
            Some(settled)
        });
        all
    }

    pub fn resume(&mut self, rounds: Option<u32>) {
        self.settle(|ask| {
            ask.question.takes_resume(rounds).then_some(Settled::Reply(Reply::Resumed { rounds, hint: None }))
        });
    }

    pub fn redirect(&mut self, is_moot: impl Fn(&Question) -> bool) {
        self.settle(|ask| is_moot(&ask.question).then_some(Settled::Redirected));
    }

    fn settle(&mut self, mut how: impl FnMut(&Ask) -> Option<Settled>) {
        for open in std::mem::take(&mut self.open) {
            let Some(settled) = how(&open.ask) else {
                self.open.push(open);
                continue;
            };
            self.outbox.emit(Event::Settled { key: open.ask.question.key });
            // A task that was dropped no longer listens.
            let _ = open.sender.send(settled);
        }
    }

    /// The questions' texts, each once, with the tasks that are waiting on it.
    pub fn needs(&self) -> String {
        let mut needs: Vec<(&str, Vec<&str>)> = Vec::new();
        for question in self.all() {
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
}
