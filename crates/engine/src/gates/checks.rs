//! The check gate: tells a new failure from an old, a flaky or a waived one.

use gatecrew_plan::{Check, WasRed};
use gatecrew_protocol::{CheckResult, Event, Finding, Id, Job, Segment, Source, Waiver, first_of};
use gatecrew_report::{Kind, ReportedFinding, Severity, headline};

use crate::calls::finder::find_checks;
use crate::gates::detection::{detect_checks, list_missing_checks, require_tests, seek_tests};
use crate::gates::judgment::{Judgment, Objections};
use crate::gates::remembered::apply_remembered_waivers;
use crate::gates::stages::stages;
use crate::gates::test_claims::claim_unseen_tests;
use crate::lane::Lane;
use crate::lane::checking::{check_base, each};
use crate::lane::failures::{KnownFailures, blind_spot, readable};
use crate::lane::obstacles;
use crate::lane::test_results::check_against;
use crate::run::Flow;
use crate::run::check_book::Results;
use crate::run::ledger::About;

/// How many of a command's failures its finding's title names.
const NAMED: usize = 3;
/// How many of each sort its detail names.
const LISTED: usize = 50;

pub(super) enum Selection {
    /// All but the final checks.
    Usual,
    Named(Vec<String>),
    /// Those that have stayed red at any time that it judged, so that it can say whether they were mended or waived.
    Stayed(Vec<String>),
    /// Every check, if the run has anything to hand over.
    Closing,
}

pub(super) async fn judge(lane: &mut Lane, selection: &mut Selection, was_red: WasRed) -> Flow<Judgment> {
    if let Selection::Stayed(names) = selection {
        names.extend_from_slice(lane.red.stayed());
    }
    let is_closing = matches!(selection, Selection::Closing);
    let has_work = lane.work.has_changed() || lane.authors.have_written();
    let selection =
        if is_closing && !has_work { &Selection::Stayed(lane.red.stayed().to_vec()) } else { &*selection };
    let claims = lane.evidence.claims().to_vec();
    if !matches!(selection, Selection::Stayed(_)) {
        detect_checks(lane).await?;
    }
    if is_closing && (has_work || lane.red.were_asked_for()) {
        list_missing_checks(lane).await?;
    }
    let mut checks = match selection {
        Selection::Usual => lane.run.checks().usual(),
        Selection::Named(names) | Selection::Stayed(names) => lane.run.checks().named(names),
        Selection::Closing => lane.run.checks().all(),
    };
    if checks.is_empty() {
        return Ok(Judgment::Deferred);
    }
    let run = lane.run.clone();
    let results = async {
        match selection {
            Selection::Closing => clean_results(lane, &checks).await,
            _ => results_until_red(lane, &checks).await,
        }
    };
    let mut results = match run.join_on_course(results).await? {
        Ok(results) => results,
        Err(failed) => return judge_setup(lane, &checks, &failed).await,
    };
    checks.retain(|check| results.iter().any(|result| result.name == check.name));
    lane.run.ledger().raise(&lane.place(Job::Setup), Vec::new());
    claim_flakes(lane, &checks, &results);
    if was_red != WasRed::Fix {
        apply_remembered_waivers(lane, &results).await;
    }
    claim_unseen_tests(lane, &checks, &mut results).await;
    let shared = shared_with_base(lane, &checks, &results, was_red).await;
    if !shared.is_empty() && is_base_mended(lane, &shared).await? {
        return Ok(Judgment::Again);
    }
    // An earlier run found a tentative check green on the base, and this one hasn't.
    if !checks.iter().all(|check| lane.run.checks().counts(check)) {
        return Ok(Judgment::Again);
    }

    let (mut objections, mut is_deferred) = (Objections::default(), false);
    for result in &results {
        let (name, scope) = (&result.name, lane.place(Segment::Check(result.name.clone())));
        let old = shared.iter().find(|old| old.name == *name);
        let is_open = is_open(lane, result, lane.red.waived().cover(result), &mut objections);
        let finding =
            is_open.then(|| failure(Id::Check(name.clone()), &format!("Check {name}"), result, old));
        let raised = lane.run.ledger().raise(&scope, finding.into_iter().collect());
        let is_no_authors = |old: &CheckResult| {
            !old.obstacles.is_empty() || lane.red.has_been_tried(name, lane.authors.turns())
        };
        let is_tried = is_open && old.is_some_and(is_no_authors);
        if is_tried || (is_open && lane.red.waived().resemble(result)) {
            lane.demands.withdraw(&scope);
            lane.red.stay(name);
            is_deferred = true;
        } else {
            objections.add(&scope, raised);
        }
    }
    if lane.task().is_none() {
        let is_settled = results.iter().all(|result| lane.red.shown(&result.name).is_none());
        let (tree, red_on_base) =
            (lane.head().tree.clone(), shared.into_iter().map(|old| old.name).collect());
        lane.run.emit(Event::Checked { tree, results, red_on_base });
        if is_settled && seek_tests(lane).await? {
            return Ok(Judgment::Again);
        }
        if is_settled && matches!(selection, Selection::Closing) {
            require_tests(lane).await?;
        }
    }
    Ok(objections.or(match lane.evidence.claims() != claims {
        true if is_closing => Judgment::Recheck,
        true => Judgment::Again,
        false if is_deferred => Judgment::Deferred,
        false => Judgment::Passed,
    }))
}

/// Whether `result` is red, and keeps the gate from passing.
fn is_open(lane: &mut Lane, result: &CheckResult, is_waived: bool, objections: &mut Objections) -> bool {
    let (id, is_advisory) = (Id::Check(result.name.clone()), lane.run.plan().workflow.advisory);
    let is_open = !result.passed && !is_advisory && !is_waived;
    if !result.passed && is_advisory {
        let reason = "It is red. This workflow is advisory, so that blocks nothing.";
        lane.run.ledger().waive(Waiver::new(id.clone(), format!("Check {}", result.name), reason));
    }
    if !result.passed && !is_open {
        objections.excuse(id);
    }
    lane.red.judged(&result.name, is_open.then_some(result));
    is_open
}

/// The results for the head. Red work that has come back unchanged is checked once more.
async fn results(lane: &mut Lane, checks: &[Check]) -> Results {
    let (place, base, head) = (lane.place(Job::Checks), lane.base().clone(), lane.head().clone());
    let first = check_against(lane, &place, (&base, &head), checks).await;
    let red: Vec<&CheckResult> = each(&first).filter(|result| !result.passed).collect();
    let is_excused = lane.run.plan().workflow.advisory || red.iter().all(|red| lane.red.waived().cover(red));
    let names = red.iter().map(|red| red.name.clone()).collect();
    if is_excused || !lane.red.came_back(&head.tree, names, lane.authors.turns()) {
        return first;
    }
    lane.run.checks().doubt(&head.tree, checks);
    check_against(lane, &place, (&base, &head), checks).await
}

/// The same, but without slow checks once it is certain that the work goes back to its author.
async fn results_until_red(lane: &mut Lane, checks: &[Check]) -> Results {
    let goes_back = lane.authors.have_written() && !lane.run.plan().workflow.advisory;
    for stage in stages(lane, checks).iter().filter(|_| goes_back) {
        let so_far = results(lane, stage).await?;
        let on_base = lane.run.checks().known(&lane.base().tree);
        let is_broken = |red: &CheckResult| {
            !red.passed
                && on_base.iter().any(|old| old.name == red.name && old.passed)
                && !lane.red.waived().any_of(&red.name)
        };
        if so_far.iter().any(is_broken) {
            return Ok(so_far);
        }
    }
    results(lane, checks).await
}

/// The results for the head, with none of them provisional.
async fn clean_results(lane: &mut Lane, checks: &[Check]) -> Results {
    let tree = lane.head().tree.clone();
    let known = lane.run.checks().known(&tree);
    // Only a workspace that may have carried nothing is worth a try, or slow checks would run twice.
    let needs_more = lane.run.checks().setup().is_some() || !lane.run.plan().settings.services.is_empty();
    if needs_more || known.is_empty() || known.iter().any(|result| result.is_provisional) {
        lane.run.checks().confirm(&tree);
    }
    let first = results(lane, checks).await;
    if !each(&first).any(|result| result.is_provisional) {
        return first;
    }
    lane.run.checks().confirm(&tree);
    results(lane, checks).await
}

fn claim_flakes(lane: &mut Lane, checks: &[Check], results: &[CheckResult]) {
    let mut flakes = lane.run.checks().flakes(&lane.head().tree, checks);
    // Other tests may keep the check red.
    for (check, red) in checks.iter().zip(results).filter(|(_, it)| !it.passed && !it.sorted.flaky.is_empty())
    {
        let first = lane.run.checks().doubted(&red.tree, check);
        flakes.extend(first.map(|first| CheckResult { failures: red.sorted.flaky.clone(), ..first }));
    }
    for flake in flakes {
        let which =
            if flake.failing_tests().is_empty() { String::new() } else { listed(&flake.failures, LISTED) };
        let CheckResult { name, excerpt, failures, .. } = flake;
        let text = format!(
            "Check {name} is flaky{which}: it failed and then passed on the same files. This change is not the cause. \
             The failure was:\n{excerpt}"
        );
        let claim = lane.run.ledger().claim(About::Flaky(name, failures), text);
        lane.evidence.add_claim(claim);
    }
}

/// The base's results for those checks that fail in the work just as they did there.
async fn shared_with_base(
    lane: &Lane,
    checks: &[Check],
    results: &[CheckResult],
    was_red: WasRed,
) -> Vec<CheckResult> {
    let red = || results.iter().filter(|result| !result.passed);
    if was_red == WasRed::Fix || lane.run.checks().awaits_detection() || red().next().is_none() {
        return Vec::new();
    }
    // The person may have mended a setup that failed there.
    lane.run.checks().doubt(&lane.base().tree, &[]);
    let on_base = check_base(lane, checks).await.unwrap_or_default();
    let mut known = KnownFailures::default();
    known.add(on_base);
    red().filter(|red| known.resemble(red)).flat_map(|red| known.of(&red.name)).cloned().collect()
}

/// Sees to what may be gatecrew's own fault in a `red` base. True if the checks should now be judged again.
async fn is_base_mended(lane: &Lane, red: &[CheckResult]) -> Flow<bool> {
    if !lane.run.checks().obstructed(&lane.run.start().base.tree).is_empty() {
        return obstacles::clear(&lane.run).await.map(|()| true);
    }
    let is_the_runs_base = lane.base().tree == lane.run.start().base.tree;
    let is_a_guess = |red: &CheckResult| {
        let is_a_check = !lane.run.checks().named(std::slice::from_ref(&red.name)).is_empty();
        red.obstacles.is_empty() && (is_a_check || lane.run.plan().detection.detected_setup)
    };
    Ok(is_the_runs_base && red.iter().all(is_a_guess) && find_checks(&lane.run, red).await?)
}

async fn judge_setup(lane: &mut Lane, checks: &[Check], failed: &CheckResult) -> Flow<Judgment> {
    let (scope, is_detected) = (lane.place(Job::Setup), lane.run.checks().awaits_detection());
    if !is_detected && let Err(on_base) = check_base(lane, checks).await {
        if is_base_mended(lane, &[*on_base]).await? {
            return Ok(Judgment::Again);
        }
        let CheckResult { command, excerpt, .. } = failed;
        let what = lane.run.plan().settings.preparer(command);
        let text = format!("{what} fails on the base too, so no check can run: `{command}`\n{excerpt}");
        lane.run.obstacle(&scope, text).await?;
        [lane.base(), lane.head()].iter().for_each(|at| lane.run.checks().doubt(&at.tree, &[]));
        return Ok(Judgment::Again);
    }
    let mut objections = Objections::default();
    let what =
        &format!("{}, without which no check runs,", lane.run.plan().settings.preparer(&failed.command));
    // It keeps every check from running, so its waiver can say nothing of other files.
    let is_waived = lane.red.waived().has_seen(failed);
    let finding = is_open(lane, failed, is_waived, &mut objections)
        .then(|| failure(Id::Check(failed.name.clone()), what, failed, None));
    objections.add(&scope, lane.run.ledger().raise(&scope, finding.into_iter().collect()));
    Ok(objections.or(Judgment::Passed))
}

/// The first few failures of a red result, to follow a sentence about it.
pub(crate) fn named_failures(red: &CheckResult) -> String {
    let warning = blind_spot(red).map(|what| format!("; it {what}, so others may be hidden"));
    let named = match () {
        () if !red.sorted.new.is_empty() => red.sorted.new.clone(),
        () if red.failing_tests().is_empty() => readable(&red.failures),
        () => red.failures.clone(),
    };
    listed(&named, NAMED) + &warning.unwrap_or_default()
}

fn listed(failures: &[String], most: usize) -> String {
    let named: Vec<String> = failures.iter().take(most).map(|failure| headline(failure, 160)).collect();
    if named.is_empty() {
        String::new()
    } else {
        format!(" ({})", first_of(&named, failures.len() as u64, most))
    }
}

pub(crate) fn failure(id: Id, what: &str, result: &CheckResult, on_base: Option<&CheckResult>) -> Finding {
    let mut detail = format!("$ {}\n{}", result.command, result.excerpt);
    if on_base.is_some() || !result.sorted.shared.is_empty() {
        detail += "\n\nIt was red before this work began. Fix what the work broke, and what the task asks for; leave \
                   the rest.";
    }
    // Where all is new, the diagnostics are in the output above, and better said.
    if !result.failing_tests().is_empty() || !result.sorted.shared.is_empty() {
        detail.extend(result.sorted.lines(LISTED).map(|line| format!("\n{line}")));
    } else if let Some(old) = on_base {
        detail += &format!(" Its output then:\n{}", old.excerpt);
    }
    let as_before =
        if on_base.is_some() && result.sorted.new.is_empty() { ", as it did on the base" } else { "" };
    let remark = ReportedFinding {
        severity: Severity::S4,
        confidence: Some("high".into()),
        kind: Some(Kind::Bug),
        file: result.files.first().cloned(),
        title: format!("{what} fails{as_before}{}", named_failures(result)),
        detail,
        ..ReportedFinding::default()
    };
    let also = result.files.iter().skip(1).cloned().collect();
    Finding { also, log: result.log.clone(), ..Finding::new(id, Source::Check, remark) }
}
