//! The ways in which a line of work waits: for an effect, for the person, or for the run to go on.

use std::future::pending;
use std::pin::pin;

use futures::future::{Either, select};
use gatecrew_protocol::{
    Effect, Event, Job, Key, Outcome, Place, Publish, Published, Request, Snapshot, Status, Stop, TaskState,
};

use crate::run::branch::Branch;
use crate::run::questions::{Ask, Reply, Settled};
use crate::run::{Flow, Redirected, Run, User};
use crate::words::rejected;

impl Run {
    /// Waits while the run is stopped.
    pub async fn running(&self) {
        self.executor().until(|| (!self.is_halted()).then_some(())).await;
    }

    /// A task that has been dropped goes no further.
    pub async fn end_if_dropped(&self) {
        if self.is_dropped() {
            pending::<()>().await;
        }
    }

    /// Has an effect performed, as often as it takes to get its outcome.
    pub async fn perform<R: Request>(&self, place: &Place, request: R) -> R::Outcome {
        let is_slow = Into::<Effect>::into(request.clone()).is_slow();
        loop {
            if is_slow {
                self.running().await;
            }
            if let Some(outcome) = self.perform_once(place, request.clone()).await {
                return outcome;
            }
        }
    }

    /// Like [`Self::perform`], for slow work that a redirection makes a waste. It is then cut short.
    pub async fn perform_on_course<R: Request>(&self, place: &Place, request: R) -> Flow<R::Outcome> {
        loop {
            self.running().await;
            self.on_course()?;
            if let Some(outcome) = self.perform_then(place, request.clone(), |_| {}).await {
                return Ok(outcome);
            }
        }
    }

    /// Gives up on `work` at a redirection. It must wait for nothing but background work, which goes on.
    pub async fn join_on_course<T>(&self, work: impl Future<Output = T>) -> Flow<T> {
        let redirected = self.executor().until(|| (!self.is_halted() && self.is_redirected()).then_some(()));
        match select(pin!(work), pin!(redirected)).await {
            Either::Left((value, _)) => Ok(value),
            Either::Right(_) => Err(Redirected),
        }
    }

    /// The requests that a redirection has made a waste.
    pub fn outdated(&self) -> Vec<Key> {
        let (course, tasks) = (self.course(), self.tasks());
        self.requests().yielding_to(|lane| {
            if lane.is_root() { course.is_redirected() } else { tasks.is_redirected(lane) }
        })
    }

    /// `None` means that it may be tried again: it was cut short, or the person has heard what broke.
    pub async fn perform_once<R: Request>(&self, place: &Place, request: R) -> Option<R::Outcome> {
        self.request(place, request, None, |_| {}).await
    }

    /// Like [`Self::perform_once`], but a redirection cuts it short. `ended` hears of the end at once, even if the
    /// person never lets it go further.
    pub async fn perform_then<R: Request>(
        &self,
        place: &Place,
        request: R,
        ended: impl FnOnce(Option<&R::Outcome>),
    ) -> Option<R::Outcome> {
        let lane = match &self.user {
            User::Main => Some(Place::default()),
            User::Task(task) => Some(Place::clone(task)),
            User::Background => None,
        };
        self.request(place, request, lane, ended).await
    }

    async fn request<R: Request>(
        &self,
        place: &Place,
        request: R,
        yields_to: Option<Place>,
        ended: impl FnOnce(Option<&R::Outcome>),
    ) -> Option<R::Outcome> {
        let outcome = self.requests().open(place, request.into(), self.user == User::Background, yields_to);
        let outcome = match outcome.await.unwrap_or(Outcome::Interrupted) {
            Outcome::Interrupted => Err(None),
            Outcome::Broken(trouble) => Err(Some(trouble)),
            outcome => R::expect(outcome)
                .ok_or_else(|| Some(format!("Another kind of result came back for {place}."))),
        };
        ended(outcome.as_ref().ok());
        if let Err(Some(trouble)) = &outcome {
            // Asked even if a redirection waits, or a broken machine would be tried without end. The caller's
            // next move sees the redirection.
            let _ = self.put(place, Ask::obstacle(trouble)).await;
        }
        outcome.ok()
    }

    /// Puts a question to the person, unless they have since changed the run's course. If they reject, the
    /// run fails.
    pub async fn ask(&self, place: &Place, ask: Ask) -> Flow<Reply> {
        self.on_course()?;
        let reply = self.put(place, ask).await;
        // Other work leaves the branch alone, so that two moves never cross.
        if self.user == User::Main {
            self.publish_again().await;
        }
        reply
    }

    /// Pauses on something that the person has to put right before resuming.
    pub async fn obstacle(&self, place: &Place, text: String) -> Flow<()> {
        self.ask(place, Ask::obstacle(text)).await.map(drop)
    }

    async fn put(&self, place: &Place, mut ask: Ask) -> Flow<Reply> {
        self.end_if_dropped().await;
        // No answer could save a run that a gate has refused.
        self.fail_if_refused().await?;
        let text = ask.question.text.clone();
        let task = if let User::Task(task) = &self.user { Some(&**task) } else { None };
        ask.question.key = self.requests().key(&place.join(Job::Ask), None);
        ask.question.task = task.and_then(Place::task_id).map(str::to_owned);
        let recalled = self.questions().recall(&ask);
        let settled = if let Some((settled, waivers)) = recalled {
            waivers.into_iter().for_each(|waiver| self.waive(waiver));
            settled
        } else {
            if let Some(task) = task.filter(|task| self.tasks().has_started(task)) {
                if !self.past().work.has_merged(task) {
                    ask.offer_to_drop(task);
                }
                self.tasks().step_aside(task, TaskState::Stuck);
            }
            let settled = self.questions().open(ask);
            let settled = settled.await.unwrap_or(Settled::Redirected);
            self.come_back().await;
            settled
        };
        match settled {
            Settled::Reply(reply) => Ok(reply),
            Settled::Redirected => Err(Redirected),
            Settled::Rejected(why) => Err(self.fail(rejected(&text, why.as_deref())).await),
        }
    }

    /// Waits until a task that has stepped aside may run again. One that was dropped never does.
    pub async fn come_back(&self) {
        let User::Task(task) = &self.user else { return };
        self.end_if_dropped().await;
        let is_back = || {
            let is_back = !self.is_dropped() && self.tasks().come_back(task);
            if !is_back && self.spending().forget(task) {
                self.executor().wake();
            }
            is_back.then_some(())
        };
        self.executor().until(is_back).await;
    }

    /// Ends the run as failed. Only a redirection revives it.
    pub async fn fail(&self, reason: String) -> Redirected {
        self.end(Status::Failed, Some(reason)).await
    }

    pub async fn fail_if_refused(&self) -> Flow<()> {
        let refusals = self.course().take_refusals();
        if refusals.is_empty() { Ok(()) } else { Err(self.fail(refusals.join("\n")).await) }
    }

    pub async fn end(&self, status: Status, reason: Option<String>) -> Redirected {
        self.course().stop(Stop { status, reason });
        self.running().await;
        Redirected
    }

    /// Moves the run's branch to `head`. If it is checked out it stays, and the run says so when it stops.
    pub async fn publish(&self, head: &Snapshot) {
        let Some(name) = self.start().kind.name() else { return };
        let from = self.branch().tip().clone();
        self.branch().announce(head);
        let publish = Publish { branch: name.to_owned(), from: from.commit.clone(), to: head.commit.clone() };
        let published = self.perform(&Job::Publish.into(), publish).await;
        *self.branch() = Branch::at(if published == Published::Moved { head } else { &from });
        match published {
            Published::Moved => {
                if from != *head {
                    self.emit(Event::Published(head.clone()));
                }
                self.see_branch(head);
            }
            Published::CheckedOut(place) => self.branch().hold(place, head),
            Published::Elsewhere(tip) => self.see_branch(&tip),
        }
    }

    /// Tries again a move that was held up: the person may have switched to another branch.
    pub async fn publish_again(&self) {
        let held = self.branch().take_held();
        if let Some(head) = held {
            self.publish(&head).await;
        }
    }
}
