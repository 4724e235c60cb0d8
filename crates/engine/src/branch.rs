//! Keeps the run's branch at the work so far.

use crate::protocol::{Event, Publish, Published, Snapshot};
use crate::redirect::Redirect;
use crate::run::{Run, State};

pub(crate) struct Branch {
    /// Where the branch was when the engine last saw it.
    pub tip: Snapshot,
    /// A move that was announced, and may have happened even if its outcome was lost.
    moving_to: Option<String>,
    /// Where it is checked out, and the commit that this has kept it from.
    pub held: Option<(String, Snapshot)>,
    /// The person has been here since it was held.
    pub may_be_free: bool,
}

impl Branch {
    pub fn at(tip: &Snapshot) -> Self {
        Self { tip: tip.clone(), moving_to: None, held: None, may_be_free: false }
    }
}

impl State {
    /// Takes note of where the branch is. Only the person's latest commit is adopted, ahead of all else.
    pub fn see_branch(&mut self, tip: Snapshot) {
        self.inbox.retain(|redirect| !matches!(redirect, Redirect::Adopt(_)));
        if self.branch.tip != tip && self.branch.moving_to.as_ref() != Some(&tip.commit) {
            self.inbox.push_front(Redirect::Adopt(tip));
        }
    }
}

impl Run {
    /// Moves the branch to `head`. If it is checked out it stays, and the run says so when it stops.
    pub async fn publish(&self, head: &Snapshot) {
        let from = self.state().branch.tip.commit.clone();
        self.state().branch.moving_to = Some(head.commit.clone());
        let publish = Publish { branch: self.start.branch.clone(), from, to: head.commit.clone() };
        let published = self.perform("publish", publish).await;
        let mut state = self.state();
        state.branch = Branch::at(&state.branch.tip);
        match published {
            Published::Moved => {
                if state.branch.tip != *head {
                    state.branch.tip = head.clone();
                    state.emit(Event::Published(head.clone()));
                }
                state.see_branch(head.clone());
            }
            Published::CheckedOut(place) => state.branch.held = Some((place, head.clone())),
            Published::Elsewhere(tip) => state.see_branch(tip),
        }
    }

    /// Tries again a move that was held up: the person may have switched to another branch.
    pub async fn catch_up(&self) {
        self.state().branch.may_be_free = false;
        let held = self.state().branch.held.take();
        if let Some((_, head)) = held {
            self.publish(&head).await;
        }
    }

    /// Whether the branch, as last seen, is at `head`.
    pub fn has_published(&self, head: &Snapshot) -> bool {
        let branch = &self.state().branch;
        branch.tip == *head && branch.held.is_none()
    }
}
