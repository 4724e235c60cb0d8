//! The order in which a round asks for its checks, so that an author hears of a failure before the slow checks have run.

use gatecrew_plan::Check;

use crate::lane::Lane;
use crate::lane::checking::QUICK;

/// Growing sets of `checks`, each in their usual order, to run before all of them do. Those that were red last
/// time come first, and each slow one waits for the verdict of those before it.
pub(super) fn stages(lane: &Lane, checks: &[Check]) -> Vec<Vec<Check>> {
    let timed = lane.run.checks().known(&lane.run.start().base.tree);
    let is_slow = |check: &Check| timed.iter().any(|old| old.name == check.name && old.millis >= QUICK);
    let only_reads = |check: &Check| {
        check.only_reads() && !timed.iter().any(|old| old.name == check.name && old.has_built)
    };
    let was_red = |check: &Check| lane.red.shown(&check.name).is_some();
    let last_red = checks.iter().rposition(was_red);
    // An earlier check may build what a later one needs.
    let mut is_due: Vec<bool> = (checks.iter().enumerate())
        .map(|(at, check)| was_red(check) || Some(at) < last_red && !(only_reads(check) && is_slow(check)))
        .collect();
    let mut stages = Vec::new();
    for (at, check) in checks.iter().enumerate() {
        if !is_due[at] && is_slow(check) && is_due.contains(&true) {
            stages
                .push(checks.iter().zip(&is_due).filter(|(_, it)| **it).map(|(it, _)| it.clone()).collect());
        }
        is_due[at] = true;
    }
    stages
}
