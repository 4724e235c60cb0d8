//! The last part of a hand-over with `--pr`. Only work that has passed, on the target as it is now, is proposed.

use crate::lane::Lane;
use crate::protocol::{Event, Fetch, Merge, Merged, Propose};
use crate::redirect::Redirect;
use crate::run::{Flow, Redirected};

/// How often the target may move before the work is proposed as it is. A busy target would never stand still.
const UPDATES: u32 = 3;

impl Lane {
    /// If the target has moved, it is merged in and the gates run again.
    pub async fn follow_target(&mut self, updates: &mut u32) -> Flow<()> {
        if self.run.state().pull_requests.is_none() || !self.has_changed() || *updates >= UPDATES {
            return Ok(());
        }
        let target = self.run.perform("pull-request/fetch", Fetch {}).await;
        let merge = Merge { base: None, ours: self.head.commit.clone(), theirs: target.at.commit.clone() };
        if self.run.perform("pull-request/merge", merge).await == Merged::Ours {
            return Ok(());
        }
        *updates += 1;
        self.run.state().inbox.push_back(Redirect::Update { from: target.branch, at: target.at });
        Err(Redirected)
    }

    pub async fn propose(&self) -> Flow<()> {
        let Some(mode) = self.run.state().pull_requests.filter(|_| self.has_changed()) else { return Ok(()) };
        let (issue, replies) = {
            let state = self.run.state();
            (state.issue.clone(), state.comments.clone())
        };
        // After a pause the branch or the target may have moved, so the hand-over begins again.
        let propose = Propose { at: self.head.clone(), mode, issue, replies };
        let proposed = self.run.perform_once("pull-request/propose", propose).await.ok_or(Redirected)?;
        self.run.state().comments.clear();
        self.run.emit(Event::Proposed(proposed.pull_requests));
        Ok(())
    }
}
