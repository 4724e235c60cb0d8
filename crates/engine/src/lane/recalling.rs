//! The waivers of tests that outlast a run: this run's are stored, and those of others fetched.

use gatecrew_protocol::{Id, Job, Recall, Recalled, TestsEnding, WaivedTests};

use crate::lane::Lane;

pub(crate) async fn recall(lane: &Lane) -> Recalled {
    // A task starts from what other tasks have done, which may have broken a test.
    let base =
        if lane.task().is_none() { lane.base().tree.clone() } else { lane.run.start().base.tree.clone() };
    let mut on_base = lane.run.checks().known(&base);
    on_base.retain(|result| result.ending() == Some(TestsEnding::Finished));
    if on_base.is_empty() {
        return Recalled::default();
    }
    let listed = lane.run.ledger().waivers(lane.position.lane());
    let waived = on_base.iter().filter_map(|old| {
        let is_waived =
            |test: &&String| lane.red.waived().of(&old.name).any(|red| red.failing_tests().contains(test));
        let tests: Vec<String> = old.failing_tests().iter().filter(is_waived).cloned().collect();
        let reason = listed.iter().rfind(|waiver| waiver.id == Id::Check(old.name.clone()))?.reason.clone();
        (!tests.is_empty()).then(|| WaivedTests { check: old.name.clone(), tests, reason })
    });
    let failing = on_base.iter().map(|old| (old.name.clone(), old.failing_tests().to_vec())).collect();
    let request = Recall { failing, waived: waived.collect() };
    if let Some((_, known)) = lane.run.inspections().recalls.iter().find(|(asked, _)| *asked == request) {
        return known.clone();
    }
    let recalled = lane.run.perform(&lane.place(Job::Recall), request.clone()).await;
    lane.run.inspections().recalls.push((request, recalled.clone()));
    recalled
}
