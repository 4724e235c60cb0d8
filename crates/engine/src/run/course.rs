//! Whether the run is going, and what the person has asked of it that it has yet to act on.

use std::collections::VecDeque;

use gatecrew_protocol::{Edit, Place, Snapshot, Status, Stop};

use crate::past::Past;

pub(crate) struct Course {
    /// The time of the latest input, in Unix seconds.
    now: i64,
    halt: Option<Stop>,
    redirects: VecDeque<Redirect>,
    /// Rounds that every gate has been given beyond its own.
    spare_rounds: u32,
    /// What the gates of a step that hears them all have said no to. The run fails once they have spoken.
    refusals: Vec<String>,
}

/// What a person can do to a run besides answering it.
pub(crate) enum Redirect {
    Feedback(String),
    /// The branch is at a commit of the person's.
    Adopt(Snapshot),
    Edit(Box<Edit>),
    Update {
        from: String,
        at: Snapshot,
    },
}

impl Course {
    pub fn new(now: i64, past: &Past) -> Self {
        let updates = past.work.updates().iter().cloned().map(|(from, at)| Redirect::Update { from, at });
        let feedback =
            past.person.heard(&Place::default()).into_iter().flat_map(|heard| heard.waiting.clone());
        let edits = past
            .work
            .edits()
            .filter(|edit| edit.author.lane().is_root())
            .map(|edit| Redirect::Edit(edit.into()));
        let redirects = edits.chain(updates).chain(feedback.map(Redirect::Feedback)).collect();
        Self {
            now,
            halt: past.person.halt().cloned(),
            redirects,
            spare_rounds: past.rounds.spare(),
            refusals: Vec::new(),
        }
    }

    pub fn now(&self) -> i64 {
        self.now
    }

    pub fn set_time(&mut self, now: i64) {
        self.now = now;
    }

    pub fn halt(&self) -> Option<&Stop> {
        self.halt.as_ref()
    }

    /// A run that is over stays as it ended.
    pub fn stop(&mut self, stop: Stop) {
        if !self.halt.as_ref().is_some_and(Stop::is_final) {
            self.halt = Some(stop);
        }
    }

    /// Goes on from a stop with this status.
    pub fn go_on_from(&mut self, status: Status) {
        self.halt.take_if(|halt| halt.status == status);
    }

    /// Goes on from a pause, and from any other stop if there is something new to act on.
    pub fn go_on(&mut self, has_news: bool) {
        self.halt.take_if(|halt| !halt.is_final() || has_news);
    }

    pub fn is_redirected(&self) -> bool {
        !self.redirects.is_empty()
    }

    pub fn redirect(&mut self, redirect: Redirect) {
        self.redirects.push_back(redirect);
    }

    /// Only the person's latest commit is adopted, and ahead of all else.
    pub fn adopt(&mut self, tip: Option<Snapshot>) {
        self.redirects.retain(|redirect| !matches!(redirect, Redirect::Adopt(_)));
        tip.into_iter().for_each(|tip| self.redirects.push_front(Redirect::Adopt(tip)));
    }

    pub fn next_redirect(&mut self) -> Option<Redirect> {
        self.redirects.pop_front()
    }

    pub fn spare_rounds(&self) -> u32 {
        self.spare_rounds
    }

    pub fn add_spare_rounds(&mut self, rounds: u32) {
        self.spare_rounds = self.spare_rounds.saturating_add(rounds);
    }

    pub fn refuse(&mut self, refusal: String) {
        self.refusals.retain(|earlier| *earlier != refusal);
        self.refusals.push(refusal);
    }

    pub fn take_refusals(&mut self) -> Vec<String> {
        std::mem::take(&mut self.refusals)
    }
}
