//! A handle on the run, and the ways in which its parts wait: for an effect, a person or a condition.

mod state;

use std::cell::{RefCell, RefMut};
use std::future::{pending, poll_fn};
use std::rc::Rc;
use std::task::Poll;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{LocalBoxFuture, Shared};
use gatecrew_plan::Plan;

use self::state::Outstanding;
pub(crate) use self::state::State;
use crate::protocol::{
    Answer, Decision, Effect, Entry, Event, Options, Outcome, Question, Request, Start, Status, Stop,
};
use crate::redirect::Redirect;
use crate::tasks::Badge;

/// A person has changed the run's course, so the move in hand is dropped and its step looks again.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Redirected;

const RETRY: Options = Options {
    approve: false,
    text: false,
    waive: Vec::new(),
    edit: false,
    drop: None,
    rounds: false,
    retry: true,
    limit: None,
};

pub(crate) type Flow<T> = Result<T, Redirected>;

/// Work that goes on beside the workflow and that anyone may wait for.
pub(crate) type Background<T> = Shared<LocalBoxFuture<'static, T>>;

/// How a question was settled.
pub(crate) enum Reply {
    Answer(Answer),
    Resumed { rounds: Option<u32> },
    Redirected,
}

/// A handle on the run, for one line of work.
#[derive(Clone)]
pub(crate) struct Run {
    pub start: Rc<Start>,
    state: Rc<RefCell<State>>,
    kind: Kind,
}

#[derive(Clone, PartialEq)]
enum Kind {
    /// The workflow itself. All of a person's redirections reach this.
    Main,
    /// Of the redirections, it hears only feedback.
    Task(Rc<Badge>),
    /// Doesn't keep the run from pausing.
    Background,
}

impl Run {
    pub fn new(start: Start, now: i64) -> Self {
        let state = State::new(&start, now);
        Self { start: Rc::new(start), state: Rc::new(RefCell::new(state)), kind: Kind::Main }
    }

    pub fn plan(&self) -> &Plan {
        &self.start.plan
    }

    pub fn state(&self) -> RefMut<'_, State> {
        self.state.borrow_mut()
    }

    pub fn emit(&self, event: Event) {
        self.state().emit(event);
    }

    /// Waits until `ready` gives a value.
    pub async fn until<T>(&self, mut ready: impl FnMut(&mut State) -> Option<T>) -> T {
        poll_fn(|context| {
            let mut state = self.state();
            ready(&mut state).map_or_else(
                || {
                    state.wakers.push(context.waker().clone());
                    Poll::Pending
                },
                Poll::Ready,
            )
        })
        .await
    }

    /// Fails if a redirection is waiting for this line of work.
    pub fn on_course(&self) -> Flow<()> {
        if self.is_redirected(&self.state()) { Err(Redirected) } else { Ok(()) }
    }

    pub fn is_redirected(&self, state: &State) -> bool {
        match &self.kind {
            Kind::Main => !state.inbox.is_empty(),
            Kind::Task(badge) => state.turf.has_feedback(&badge.path),
            Kind::Background => false,
        }
    }

    pub fn next_redirect(&self) -> Option<Redirect> {
        match &self.kind {
            Kind::Main => self.state().inbox.pop_front(),
            Kind::Task(badge) => self.state().turf.take_feedback(&badge.path).map(Redirect::Feedback),
            Kind::Background => None,
        }
    }

    /// Whether this is a task that the person has chosen to go on without.
    pub fn is_dropped(&self, state: &State) -> bool {
        matches!(&self.kind, Kind::Task(badge) if state.ledger.is_waived(&badge.path))
    }

    /// A task that has been dropped goes no further.
    pub async fn end_if_dropped(&self) {
        if self.is_dropped(&self.state()) {
            pending::<()>().await;
        }
    }

    /// Waits while the run is stopped.
    pub async fn running(&self) {
        self.until(|state| state.halt.is_none().then_some(())).await;
    }

    /// Has an effect performed, as often as it takes to get its outcome.
    pub async fn perform<R: Request>(&self, place: &str, request: R) -> R::Outcome {
        let slow = Into::<Effect>::into(request.clone()).is_slow();
        loop {
            if slow {
                self.running().await;
            }
            if let Some(outcome) = self.perform_once(place, request.clone()).await {
                return outcome;
            }
        }
    }

    /// `None` means that it may be tried again: it was cut short, or the person has heard what broke.
    pub async fn perform_once<R: Request>(&self, place: &str, request: R) -> Option<R::Outcome> {
        let trouble = match self.request(place, request.into()).await {
            Outcome::Interrupted => return None,
            Outcome::Broken(trouble) => trouble,
            outcome => match R::expect(outcome) {
                Some(outcome) => return Some(outcome),
                None => format!("The journal holds another kind of result for {place}."),
            },
        };
        // Asked even if a redirection waits, or a broken machine would be tried without end. The caller's
        // next move sees the redirection.
        let _ = self.put(place, Question { text: trouble, options: RETRY, ..Question::default() }).await;
        None
    }

    async fn request(&self, place: &str, effect: Effect) -> Outcome {
        let (sender, receiver) = oneshot::channel();
        {
            let mut state = self.state();
            let key = state.key(place);
            if let Some(outcome) = state.early.remove(&key) {
                return outcome;
            }
            state.entries.push(Entry::Requested { key: key.clone(), effect: effect.clone() });
            let background = self.kind == Kind::Background;
            state.outstanding.insert(key, Outstanding { effect, background, sender });
        }
        receiver.await.unwrap_or(Outcome::Interrupted)
    }

    /// Puts a question to the person, unless they have since changed the run's course. If they reject, the
    /// run fails.
    pub async fn ask(&self, place: &str, text: String, options: Options) -> Flow<Reply> {
        self.ask_about(place, Question { text, options, ..Question::default() }).await
    }

    pub async fn ask_about(&self, place: &str, question: Question) -> Flow<Reply> {
        self.on_course()?;
        let reply = self.put(place, question).await;
        // Other work leaves the branch alone, so that two moves never cross.
        if self.kind == Kind::Main {
            self.catch_up().await;
        }
        reply
    }

    async fn put(&self, place: &str, mut question: Question) -> Flow<Reply> {
        self.end_if_dropped().await;
        // No answer could save a run that a gate has refused.
        self.fail_if_refused().await?;
        let (sender, receiver) = oneshot::channel();
        let text = question.text.clone();
        {
            let mut state = self.state();
            question.key = state.key(&format!("{place}/ask"));
            if let Kind::Task(badge) = &self.kind {
                state.step_aside(badge, &mut question);
            }
            state.emit(Event::Asked(question.clone()));
            state.questions.push((question, sender));
        }
        let reply = receiver.await.unwrap_or(Reply::Redirected);
        if let Kind::Task(badge) = &self.kind {
            self.come_back(&badge.path).await;
        }
        match reply {
            Reply::Redirected => Err(Redirected),
            Reply::Answer(Answer { decision: Some(Decision::Reject), text: why, .. }) => {
                let why = why.map(|why| format!(" ({why})")).unwrap_or_default();
                Err(self.fail(format!("You rejected this{why}: {text}")).await)
            }
            reply => Ok(reply),
        }
    }

    /// Pauses on something that the person has to put right before resuming.
    pub async fn obstacle(&self, place: &str, text: String) -> Flow<()> {
        self.ask(place, text, RETRY).await.map(drop)
    }

    /// Ends the run as failed. Only a redirection revives it.
    pub async fn fail(&self, reason: String) -> Redirected {
        self.end(Status::Failed, Some(reason)).await
    }

    pub async fn fail_if_refused(&self) -> Flow<()> {
        let refusals = std::mem::take(&mut self.state().refusals);
        if refusals.is_empty() { Ok(()) } else { Err(self.fail(refusals.join("\n")).await) }
    }

    pub async fn end(&self, status: Status, reason: Option<String>) -> Redirected {
        {
            let mut state = self.state();
            if state.halt.as_ref().is_none_or(|halt| halt.status == Status::Paused) {
                state.halt = Some(Stop { status, reason });
            }
        }
        self.running().await;
        Redirected
    }

    /// Starts work beside the workflow.
    pub fn spawn<T: Clone + 'static>(&self, work: impl AsyncFnOnce(Run) -> T + 'static) -> Background<T> {
        let run = Self { kind: Kind::Background, ..self.clone() };
        let shared = async move { work(run).await }.boxed_local().shared();
        self.state().spawned.push(shared.clone().map(drop).boxed_local());
        shared
    }

    /// Starts a task. Unlike background work, it keeps the run from pausing.
    pub fn spawn_task(&self, work: impl Future<Output = ()> + 'static) {
        self.state().spawned.push(work.boxed_local());
    }

    pub fn for_task(&self, badge: Badge) -> Self {
        Self { kind: Kind::Task(Rc::new(badge)), ..self.clone() }
    }

    /// Waits for background work, which for that time keeps the run from pausing.
    pub async fn join<T: Clone>(&self, work: Background<T>) -> T {
        self.state().joining += 1;
        let value = work.await;
        self.state().joining -= 1;
        value
    }
}
