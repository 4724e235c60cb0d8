//! Keeps the run's branch at the work so far.

use crate::protocol::{Event, Publish, Published, Snapshot};
use crate::redirect::Redirect;
use crate::run::Run;

pub(crate) struct Branch {
    /// Where the branch was when the engine last saw it.
    pub tip: Snapshot,
    /// A move that was announced, and may have happened even if its outcome was lost.
    moving_to: Option<String>,
    /// The latest commit of the person's that is waiting to be adopted.
    noticed: Option<String>,
}

impl Branch {
    pub fn at(tip: &Snapshot) -> Self {
        Self { tip: tip.clone(), moving_to: None, noticed: None }
    }

    /// Whether `tip` is news: a commit that the engine neither put on the branch nor has heard of.
    pub fn is_foreign(&mut self, tip: &Snapshot) -> bool {
        let known = [Some(&self.tip.commit), self.moving_to.as_ref(), self.noticed.as_ref()];
        let foreign = !known.contains(&Some(&tip.commit));
        if foreign {
            self.noticed = Some(tip.commit.clone());
        }
        foreign
    }
}

impl Run {
    /// Moves the branch to `head`. If it is checked out it stays, and this says where.
    pub async fn publish(&self, head: &Snapshot) -> Option<String> {
        let from = self.state().branch.tip.commit.clone();
        self.state().branch.moving_to = Some(head.commit.clone());
        let publish = Publish { branch: self.start.branch.clone(), from, to: head.commit.clone() };
        let published = self.perform("publish", publish).await;
        let mut state = self.state();
        state.branch.moving_to = None;
        match published {
            Published::Moved if state.branch.tip == *head => {}
            Published::Moved => {
                state.branch = Branch::at(head);
                state.emit(Event::Published(head.clone()));
            }
            Published::CheckedOut(place) => return Some(place),
            Published::Elsewhere(tip) => {
                if state.branch.is_foreign(&tip) {
                    state.inbox.push_back(Redirect::Adopt(tip));
                }
            }
        }
        None
    }
}
