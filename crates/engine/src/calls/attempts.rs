//! Gets one usable report from a role, through crashes, garbled reports, quotas and interruptions.

use std::mem;

use gatecrew_protocol::{Blob, Call, Called, Conversation, Ending, Id, Segment, Snapshot, Waiver, Work};
use gatecrew_report::Report;

use crate::calls::permit;
use crate::owed::missing;
use crate::run::{Flow, Run};

pub(crate) const ATTEMPTS: u32 = 3;
const LOST: &str = "The backend lost its conversation.";

/// What is said of `who` when its attempts are used up.
pub(crate) fn no_report(who: &str, error: &str) -> String {
    format!("{who} gave no usable report in {ATTEMPTS} attempts. The last: {error}")
}

pub(crate) struct Reported {
    pub report: Report,
    pub document: Blob,
}

/// One call's result. A writer's files count even when it gave no report.
#[derive(Default)]
pub(crate) struct Tried {
    pub work: Option<Work>,
    pub discarded: Vec<String>,
    /// It was refused over a setup that the sandbox, the workspace or the machine made fail.
    pub is_obstructed: bool,
    pub reported: Option<Reported>,
}

pub(crate) struct Attempts {
    call: Call,
    /// What went wrong last time. It is dealt with before the next call, once the files have been recorded.
    setback: Option<Ending>,
    /// Seconds spent waiting for quotas.
    waited: i64,
    /// When its attempts are used up the role is skipped, and the person isn't asked.
    is_optional: bool,
}

impl Attempts {
    pub fn new(call: Call, is_optional: bool) -> Self {
        Self { call: Call { attempt: 1, ..call }, setback: None, waited: 0, is_optional }
    }

    pub fn conversation(&self) -> Option<&Conversation> {
        self.call.conversation.as_ref()
    }

    /// For a reader, whose files are thrown away.
    pub async fn report(&mut self, run: &Run) -> Flow<Option<Reported>> {
        while !self.is_skipped(run) {
            if let Some(reported) = self.next(run, self.call.start.clone()).await?.reported {
                return Ok(Some(reported));
            }
        }
        Ok(None)
    }

    /// Whether the next call has to be told that one was cut short.
    pub fn was_interrupted(&self) -> bool {
        self.call.interrupted || matches!(self.setback, Some(Ending::Interrupted | Ending::OverBudget))
    }

    pub fn was_refused(&self) -> bool {
        matches!(self.setback, Some(Ending::Refused(_)))
    }

    /// Counts the last call as a failed attempt after all.
    pub fn refuse(&mut self, error: String) {
        self.setback = Some(Ending::Failed(error));
    }

    /// The last error, once every attempt is used. To go on from there is to ask the person.
    pub fn used_up(&self) -> Option<&str> {
        match self.setback.as_ref().filter(|_| self.call.attempt == ATTEMPTS)? {
            Ending::Failed(error) => Some(error),
            Ending::ConversationLost if self.call.conversation.is_none() => Some(LOST),
            _ => None,
        }
    }

    /// Whether an optional role has used its attempts. If so, that is listed as waived.
    pub fn is_skipped(&self, run: &Run) -> bool {
        let (call, Some(error)) = (&self.call, self.used_up().filter(|_| self.is_optional)) else {
            return false;
        };
        let reason = format!("It is optional, and was skipped after {ATTEMPTS} attempts. The last: {error}");
        run.ledger().waive(Waiver::new(Id::Participant(call.participant.clone()), &call.role, reason));
        true
    }

    pub async fn next(&mut self, run: &Run, start: Snapshot) -> Flow<Tried> {
        if let Some(setback) = self.setback.take() {
            self.recover(run, setback).await?;
        }
        let call = &mut self.call;
        let permit = permit::obtain(run, call, &mut self.waited).await?;
        (call.start, call.setup) = (start, run.checks().other_setup());
        call.backend.clone_from(&permit.backend);
        call.budget_usd = permit.budget_usd;
        call.conversation.take_if(|conversation| conversation.backend != permit.backend);
        let place = call.participant.join(Segment::Round(call.round)).join(Segment::Attempt(call.attempt));
        let spend = |called: Option<&Called>| {
            run.spending().spend(permit, called, run.course().now());
            run.executor().wake();
        };
        let called = run.perform_then(&place, call.clone(), spend).await;
        let Some(called) = called else { return Ok(Tried::default()) };

        // A call that was turned away has not heard of the interruption.
        call.interrupted &=
            matches!(called.ending, Ending::Quota { .. } | Ending::Refused(_) | Ending::ConversationLost);
        call.conversation = called.conversation.or(call.conversation.take());
        let mut reported = None;
        match called.ending {
            Ending::Reported { report, document } => match missing(call, &report) {
                Some(missing) => self.setback = Some(Ending::Failed(missing)),
                None => reported = Some(Reported { report: *report, document }),
            },
            setback => self.setback = Some(setback),
        }
        let is_obstructed = !called.obstacles.is_empty();
        Ok(Tried { work: called.work, discarded: called.discarded, is_obstructed, reported })
    }

    async fn recover(&mut self, run: &Run, setback: Ending) -> Flow<()> {
        let call = &mut self.call;
        match setback {
            Ending::ConversationLost if call.conversation.take().is_some() => {}
            Ending::ConversationLost => self.use_attempt(run, LOST.into()).await?,
            Ending::Failed(error) => self.use_attempt(run, error).await?,
            Ending::OverBudget => {
                call.interrupted = true;
                permit::ask_for_money(run, &call.participant).await?;
            }
            Ending::Interrupted => call.interrupted = true,
            Ending::Quota { .. } | Ending::Refused(_) | Ending::Reported { .. } => {}
        }
        Ok(())
    }

    async fn use_attempt(&mut self, run: &Run, error: String) -> Flow<()> {
        let call = &mut self.call;
        let text = no_report(&call.role, &error);
        call.last_error = Some(error);
        let next = call.attempt % ATTEMPTS + 1;
        if mem::replace(&mut call.attempt, next) == ATTEMPTS {
            // A conversation that failed every time may itself be the cause.
            call.conversation = None;
            run.obstacle(&call.participant, text).await?;
        }
        Ok(())
    }
}
