//! A reviewer that may write as it judges, as one that adds tests does.

use gatecrew_plan::Paths;
use gatecrew_protocol::Call;

use crate::calls::attempts::{Attempts, Reported};
use crate::lane::Lane;
use crate::lane::inspecting::outside;
use crate::run::Flow;

/// How often it may add files between two turns of an author. Each addition is new work for the other reviewers, so
/// two that write would otherwise keep each other going.
const ADDITIONS: usize = 2;

#[derive(Default)]
pub(super) struct Additions {
    files: Vec<String>,
    /// For each time that it changed any, how many turns the authors had had.
    turns: Vec<u32>,
}

impl Additions {
    pub fn files(&self) -> &[String] {
        &self.files
    }

    pub fn are_used_up(&self, lane: &Lane) -> bool {
        self.turns.iter().filter(|turns| **turns == lane.authors.turns()).count() >= ADDITIONS
    }

    /// Its files join the work only once they are all within its paths. Until then, each call is a failed attempt.
    pub async fn hear(&mut self, lane: &mut Lane, call: &Call, is_optional: bool) -> Flow<Option<Reported>> {
        let mut start = lane.head().clone();
        let mut attempts = Attempts::new(call.clone(), is_optional);
        while !attempts.is_skipped(&lane.run) {
            let tried = attempts.next(&lane.run, start.clone()).await?;
            start = tried.work.as_ref().map_or(start, |work| work.snapshot.clone());
            let Some(reported) = tried.reported else { continue };
            let inspected = lane.inspect_between(lane.head(), &start).await;
            let limits = [&call.paths].into_iter().chain(lane.task().map(|task| &task.paths));
            let strays = outside(&inspected, &limits.map(Vec::as_slice).collect::<Vec<_>>());
            if strays.is_empty() {
                self.files.extend(inspected.changed.iter().cloned());
                self.turns.extend((!inspected.changed.is_empty()).then_some(lane.authors.turns()));
                if let Some(work) = tried.work {
                    lane.record(&call.participant, work, None).await;
                }
                return Ok(Some(reported));
            }
            attempts.refuse(format!(
                "You changed {}, and may change only {}. Delete what you added there, put the rest back as it is in commit {}, and report it as a finding.",
                strays.join(", "),
                Paths::in_words(&call.paths),
                lane.head().commit
            ));
        }
        Ok(None)
    }
}
