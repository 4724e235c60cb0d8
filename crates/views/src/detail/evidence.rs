//! What the authors and the judges have said of the work as it stands.

use gatecrew_journal::{CallRecord, FindingState, Summary};
use gatecrew_plan::Access;
use gatecrew_protocol::{Blob, CheckResult, Ending, Tests};
use gatecrew_report::{Report, Status, Verdict, shorten};
use serde::Serialize;

use super::findings::ShownFinding;
use super::text::{log, prose};
use crate::excerpt::telling_lines;
use crate::report::last_reviews;

/// The most characters shown of one telling line.
const LONGEST_LINE: usize = 500;

#[derive(Serialize)]
pub(super) struct Evidence<'a> {
    /// Each author's summary.
    accounts: Vec<(String, Vec<prose::Node>)>,
    /// The last author's role and whole message, which has what its summary leaves out.
    last_message: Option<(&'a str, &'a Blob)>,
    reviews: Vec<Review<'a>>,
    disputes: Vec<Dispute<'a>>,
    /// For each candidate, its author's summary and the others' tests that it fails.
    candidates: Vec<(Vec<prose::Node>, Vec<&'a String>)>,
    checks: Vec<Check<'a>>,
    /// The change has work in hand, which the checks have not seen.
    are_checks_stale: bool,
    /// What agents have kept of what they saw, the latest first.
    kept: Vec<File<'a>>,
    attached: Vec<File<'a>>,
    /// Why a mutation gate could try nothing.
    mutation_skipped: Vec<String>,
}

#[derive(Serialize)]
struct Review<'a> {
    role: &'a str,
    approves: bool,
    /// The work has changed since.
    is_stale: bool,
    said: Vec<prose::Node>,
    omitted: Option<&'a str>,
    message: Option<&'a Blob>,
}

/// An author's latest word that a finding is wrong.
#[derive(Serialize)]
struct Dispute<'a> {
    finding: ShownFinding<'a>,
    is_open: bool,
    by: &'a str,
    why: Vec<prose::Node>,
}

#[derive(Serialize)]
struct Check<'a> {
    name: &'a str,
    command: &'a str,
    passed: bool,
    red_on_base: bool,
    tests: Option<String>,
    telling: Vec<String>,
    log: Option<&'a Blob>,
}

#[derive(Serialize)]
pub(super) struct File<'a> {
    name: &'a str,
    by: Option<String>,
    pub blob: &'a str,
}

/// The lines that say why a check is red.
pub(super) fn telling(result: &CheckResult) -> Vec<String> {
    let excerpt = if result.passed { String::new() } else { log::plain(&result.excerpt) };
    telling_lines(&excerpt).into_iter().map(|line| shorten(line, LONGEST_LINE)).collect()
}

pub(super) fn kept(summary: &Summary) -> impl Iterator<Item = File<'_>> {
    summary.calls.iter().rev().flat_map(|call| {
        let by = format!("{}, call {}", call.role, call.version);
        let files = call.called.iter().flat_map(|called| &called.evidence);
        files.map(move |file| File { name: &file.name, by: Some(by.clone()), blob: &file.content.0 })
    })
}

pub(super) fn attached(summary: &Summary) -> impl Iterator<Item = File<'_>> {
    summary.start.plan.attachments.iter().map(|file| File { name: &file.path, by: None, blob: &file.blob })
}

fn message(call: &CallRecord) -> Option<&Blob> {
    call.called.as_ref()?.message.as_ref()
}

/// The calls that have a report, the latest first.
fn reports(summary: &Summary) -> impl Iterator<Item = (&CallRecord, &Report)> {
    summary.calls.iter().rev().filter_map(|call| match &call.called.as_ref()?.ending {
        Ending::Reported { report, .. } => Some((call, &**report)),
        _ => None,
    })
}

fn disputes(summary: &Summary) -> Vec<Dispute<'_>> {
    let said =
        reports(summary).flat_map(|(call, report)| report.disputed.iter().map(move |said| (call, said)));
    let said: Vec<_> = said.collect();
    let disputed = summary.findings.iter().filter_map(|record| {
        let (call, (_, why)) = said.iter().find(|(_, (id, _))| record.finding.id.is_named(id))?;
        let (finding, is_open) = (ShownFinding::of(&record.finding), record.state == FindingState::Open);
        Some(Dispute { finding, is_open, by: &call.role, why: prose::parse(why) })
    });
    disputed.collect()
}

impl<'a> Evidence<'a> {
    /// `writing` are the calls that may be changing files now.
    pub fn of(summary: &'a Summary, writing: &[&CallRecord]) -> Self {
        let is_open =
            matches!(summary.status, gatecrew_protocol::Status::Running | gatecrew_protocol::Status::Paused);
        let has_work_in_hand =
            is_open && (!writing.is_empty() || summary.tasks.iter().any(|task| task.unmerged().is_some()));
        let mut authors = reports(summary).filter(|(call, report)| {
            call.is_an_authors && call.access == Access::Write && report.status == Status::Done
        });
        // A task's reviewer has seen only that task, and a plan's no change at all.
        let is_stale = |call: &CallRecord| match call.called.as_ref().map(|called| &called.tree) {
            _ if call.task.is_some() => is_open && writing.iter().any(|writer| writer.task == call.task),
            Some(tree) if *tree != summary.base.tree => *tree != summary.head.tree || has_work_in_hand,
            _ => false,
        };
        let reviews = last_reviews(summary).into_iter().map(|(call, report)| Review {
            role: &call.role,
            approves: report.verdict == Some(Verdict::Approve),
            is_stale: is_stale(call),
            said: prose::parse(&report.summary),
            omitted: report.omitted.as_deref(),
            message: message(call),
        });
        let checks = summary.checks().iter().map(|result| Check {
            name: &result.name,
            command: &result.command,
            passed: result.passed,
            red_on_base: summary.red_on_base.contains(&result.name),
            tests: result.tests.as_ref().and_then(Tests::tally),
            telling: telling(result),
            log: result.log.as_ref(),
        });
        let candidates = summary.candidates.iter().map(|candidate| {
            let own = reports(summary).find(|(call, _)| call.key.place.is_within(&candidate.place));
            let failed = candidate.trials.iter().flat_map(|trial| &trial.failed).collect();
            (prose::parse(own.map_or("", |(_, report)| &report.summary)), failed)
        });
        Self {
            disputes: disputes(summary),
            candidates: candidates.collect(),
            accounts: summary.accounts().into_iter().map(|(who, said)| (who, prose::parse(said))).collect(),
            last_message: authors.find_map(|(call, _)| Some((&*call.role, message(call)?))),
            reviews: reviews.collect(),
            checks: checks.collect(),
            are_checks_stale: has_work_in_hand,
            kept: kept(summary).collect(),
            attached: attached(summary).collect(),
            mutation_skipped: summary
                .mutations
                .values()
                .flat_map(|it| &it.skipped)
                .map(|why| log::plain(why))
                .collect(),
        }
    }
}
