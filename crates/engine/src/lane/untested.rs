//! A check must be able to fail. Changed code that can be made unusable with every check still green has not been
//! tested by any.

use gatecrew_plan::is_code;
use gatecrew_protocol::{Claim, Job, Spoil, Spoiled, Target};
use gatecrew_report::headline;

use crate::lane::Lane;
use crate::lane::checking::QUICK;
use crate::run::Flow;
use crate::run::executor::Background;
use crate::run::ledger::About;

/// Starts finding out, unless that has begun. `None` if no code has changed, or no check is known to be green.
async fn start(lane: &Lane) -> Option<(Background<Spoiled>, bool)> {
    let has_code = lane.task().is_none() && lane.inspect().await.changed.iter().any(|file| is_code(file));
    let green: Vec<_> =
        lane.run.checks().known(&lane.head().tree).into_iter().filter(|it| it.passed).collect();
    let names: Vec<String> = green.iter().map(|result| result.name.clone()).collect();
    if !has_code || names.is_empty() {
        return None;
    }
    let asked = ((lane.base().tree.clone(), lane.head().tree.clone()), names);
    let known = lane.run.inspections().spoils.get(&asked).cloned();
    let work = known.unwrap_or_else(|| {
        let (place, setup) = (lane.place(Job::Spoil), lane.run.checks().setup());
        let (at, target) = (lane.head().clone(), Target::ChangedSince(lane.base().commit.clone()));
        let spoil = Spoil { at, target, setup, checks: lane.run.checks().named(&asked.1) };
        lane.run.spawn(async move |run| run.perform(&place, spoil).await)
    });
    lane.run.inspections().spoils.insert(asked, work.clone());
    Some((work, green.iter().map(|result| result.millis).sum::<u64>() < QUICK))
}

/// The changed source files that no check reads.
pub(crate) async fn files(lane: &Lane) -> Flow<Vec<String>> {
    let join =
        async |work: Background<Spoiled>| lane.run.join_on_course(lane.run.executor().join(work)).await;
    // More checks can only notice more.
    let change = (lane.base().tree.clone(), lane.head().tree.clone());
    let earlier: Vec<_> = lane
        .run
        .inspections()
        .spoils
        .iter()
        .filter(|(it, _)| it.0 == change)
        .map(|(_, it)| it.clone())
        .collect();
    for work in earlier {
        if join(work).await?.unnoticed.is_empty() {
            return Ok(Vec::new());
        }
    }
    let Some((work, _)) = start(lane).await else { return Ok(Vec::new()) };
    Ok(join(work).await?.unnoticed)
}

/// The claim about those files. Quick checks are waited for, so that the review needs no second call. Unless `waits`,
/// slow ones go on beside it, and give none until they end.
pub(crate) async fn claim(lane: &Lane, waits: bool) -> Flow<Option<Claim>> {
    let Some((work, is_quick)) = start(lane).await else { return Ok(None) };
    let files = if waits || is_quick || work.peek().is_some() { files(lane).await? } else { Vec::new() };
    let text = format!(
        "The changes to {} are right, although no check reads them: all stayed green with these files made unusable.",
        headline(&files.join(", "), 2000)
    );
    Ok((!files.is_empty()).then(|| lane.run.ledger().claim(About::Untested(files), text)))
}
