//! A person waives a test that the base fails once for the repository. Each run that it excuses still lists it.

use gatecrew_protocol::{CheckResult, Id, WaivedTests, Waiver, first_of};

use crate::lane::Lane;
use crate::lane::recalling::recall;

/// How many tests one waiver names.
const NAMED: usize = 20;

/// Has what the person has waived in this run remembered, and takes up what they waived in others.
pub(super) async fn apply_remembered_waivers(lane: &mut Lane, results: &[CheckResult]) {
    for (run, WaivedTests { check, mut tests, reason }) in recall(lane).await.waived {
        let Some(result) = results.iter().find(|result| result.name == check) else { continue };
        tests.retain(|test| result.sorted.shared.contains(test));
        if tests.is_empty() {
            continue;
        }
        let what = format!(
            "Check {check} fails, as it did on the base ({})",
            first_of(&tests, tests.len() as u64, NAMED)
        );
        // The base's output says which kinds of error go with them.
        let on_base = lane.run.checks().known(&lane.base().tree).into_iter().find(|old| old.name == check);
        let excerpt = on_base.map(|old| old.excerpt).unwrap_or_default();
        lane.red.recall(CheckResult {
            name: check.clone(),
            failures: tests,
            excerpt,
            ..CheckResult::default()
        });
        if lane.run.inspections().recalled_waivers.insert(what.clone()) {
            let reason = format!("Waived in run {run}, and the base still fails it: {reason}");
            lane.run.ledger().waive(Waiver::new(Id::Check(check), what, reason));
        }
    }
}
