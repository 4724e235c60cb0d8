//! What the person sends to the engine that holds a run, from another process.

use gatecrew_engine::Refusal;
use gatecrew_error::{Error, Result};
use gatecrew_journal::{Inbox, Letter, Lock};
use gatecrew_protocol::{Action, Input, Status, Stop};

use super::Driver;

impl Driver {
    pub fn inbox(&self) -> Inbox {
        Inbox::of(&self.record.home, &self.record.run.id)
    }

    /// For a run that has stopped, and whose engine waits at a terminal. True if it is now to be driven on.
    pub fn take_letter(&mut self) -> bool {
        let Some(received) = self.inbox().next() else { return false };
        self.was_paused = received.letter == Letter::Pause;
        let reply = match received.letter.clone() {
            Letter::Act(action) => self.go_on(action, !self.is_sandboxed()),
            Letter::Pause => Ok(()),
        };
        let goes_on = reply.is_ok() && !self.was_paused;
        received.reply(reply);
        goes_on
    }

    /// A run that is stopping leaves its letters unread. Their senders take it up once it has stopped.
    pub(super) fn read_letters(&mut self) -> Result<()> {
        while !self.engine.is_halting()
            && let Some(received) = self.inbox().next()
        {
            let reply = match received.letter.clone() {
                Letter::Act(action) => match self.admit_live(&action) {
                    Ok(()) => self.feed(Input::Steered(action)).map(Ok)?,
                    refused => refused,
                },
                Letter::Pause => self.pause().map(Ok)?,
            };
            received.reply(reply);
        }
        Ok(())
    }

    fn admit_live(&self, action: &Action) -> Result<()> {
        let id = &self.record.run.id;
        self.require_work(action)?;
        self.engine.accepts_live(action).map_err(|refusal| match refusal {
            Refusal::Running => Lock::busy(id).into(),
            Refusal::NoQuestion => {
                Error::usage(format!("run {id} is already running, and has no open question"))
                    .hint(format!("to tell its author something, use `gatecrew revise {id} --text \"...\"`"))
            }
            refusal => Error::usage(refusal).hint(format!("`gatecrew show {id}` has its open questions")),
        })
    }

    /// [`Self::drive`] then saves the work in hand.
    pub(crate) fn pause(&mut self) -> Result<()> {
        self.was_paused = true;
        let reason = Some("You paused it. Nothing is lost.".into());
        self.feed(Input::Halted(Stop { status: Status::Paused, reason }))
    }
}
