//! The object that `--json` prints. Scripts rely on its names: add to them, and keep what is here.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gatecrew_journal::{FindingState, Record};
use gatecrew_protocol::{Finding, IgnoredFile, Mutant, NewTest, PullRequest, Question, Status, Waiver};
use gatecrew_report::Usage;
use serde::Serialize;

use super::next::{Next, next_commands};
use super::progress::Progress;
use super::unjudged::LeftBranch;
use super::words::{notes, repeat, tokens};
use crate::BranchTips;

#[derive(Clone, Debug, Serialize)]
pub struct Overview {
    pub run: String,
    pub number: i64,
    pub workflow: String,
    pub status: Status,
    pub reason: Option<String>,
    /// It is paused, and `resume` has work to go on with whether or not its questions are answered.
    pub interrupted: bool,
    pub branch: String,
    pub base: String,
    pub commit: String,
    /// The commit that the branch has been moved to since the run stopped. Every other field is about `commit`.
    pub unjudged: Option<String>,
    pub trail: PathBuf,
    pub calls: usize,
    pub cost_usd: Option<f64>,
    pub tokens: Option<u64>,
    pub checks: Vec<CheckOverview>,
    #[serde(serialize_with = "crate::plain::serialize")]
    pub findings: Vec<Finding>,
    #[serde(serialize_with = "crate::plain::serialize")]
    pub waived: Vec<Waiver>,
    /// The findings among those, in full.
    #[serde(serialize_with = "crate::plain::serialize")]
    pub waived_findings: Vec<Finding>,
    pub unmerged: Vec<String>,
    pub candidates: Vec<crate::candidates::CandidateOverview>,
    #[serde(serialize_with = "crate::plain::serialize")]
    pub pull_requests: Vec<PullRequest>,
    pub title: String,
    pub started: String,
    pub seconds: f64,
    pub usage: Usage,
    pub sandbox: Option<String>,
    #[serde(serialize_with = "crate::plain::serialize")]
    pub questions: Vec<Question>,
    /// The last summary of each author that writes.
    pub authors: BTreeMap<String, String>,
    /// The files in the trail that agents have kept of what they saw.
    pub evidence: Vec<PathBuf>,
    pub unreviewed: Vec<String>,
    pub new_tests: Vec<NewTest>,
    pub mutants: Vec<Mutant>,
    pub unreached: usize,
    pub unmutated: Vec<String>,
    pub notes: Vec<String>,
    pub untested: Vec<String>,
    pub ignored: Vec<IgnoredFile>,
    pub discarded: BTreeMap<String, BTreeSet<String>>,
    #[serde(flatten)]
    pub progress: Progress,
    pub next: Vec<Next>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CheckOverview {
    pub name: String,
    pub passed: bool,
    pub command: String,
    pub red_on_base: bool,
    pub failures: gatecrew_protocol::SortedFailures,
    /// `None` if there was no sign of a test runner.
    pub tests: Option<TestsOverview>,
    pub log: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TestsOverview {
    pub passed: u64,
    pub failed: u64,
    pub unnamed: u64,
    /// A JSON file with every name.
    pub list: PathBuf,
}

impl Overview {
    pub fn of(record: &Record) -> Self {
        Self::among(record, &mut BranchTips::default())
    }

    /// For one of a list of runs, which share `tips`.
    pub(crate) fn among(record: &Record, tips: &mut BranchTips) -> Self {
        let summary = &record.summary;
        let unjudged = LeftBranch::of(record).and_then(|branch| branch.moved_to(tips));
        let (usage, mutated) = (summary.usage(), summary.mutated());
        let checks = summary.checks().iter().map(|result| CheckOverview {
            name: result.name.clone(),
            passed: result.passed,
            command: result.command.clone(),
            red_on_base: summary.red_on_base.contains(&result.name),
            failures: result.sorted.clone(),
            tests: result.tests.as_ref().and_then(|tests| {
                let list = record.path_of(tests.list.as_ref()?);
                Some(TestsOverview {
                    passed: tests.passed,
                    failed: tests.failed,
                    unnamed: tests.unnamed,
                    list,
                })
            }),
            log: result.log.as_ref().map(|log| record.path_of(log)),
        });
        Self {
            run: record.run.id.clone(),
            number: record.run.number,
            workflow: summary.start.plan.workflow.name.clone(),
            status: summary.status,
            reason: summary.reason.clone(),
            interrupted: summary.is_cut_short(),
            branch: summary.start.kind.name().unwrap_or_default().to_owned(),
            base: summary.base.commit.clone(),
            commit: summary.head.commit.clone(),
            trail: record.trail(),
            calls: summary
                .calls
                .iter()
                .filter(|call| call.called.is_some() || call.ended_at.is_none())
                .count(),
            cost_usd: usage.cost_usd,
            tokens: tokens(&usage),
            checks: checks.collect(),
            findings: summary.open_findings().cloned().collect(),
            waived: summary.waived(),
            waived_findings: summary.findings_that_are(FindingState::Waived).cloned().collect(),
            unmerged: record.unmerged(),
            candidates: crate::candidates::candidates(record),
            pull_requests: summary.pull_requests.clone(),
            title: summary.title(),
            started: jiff::Timestamp::from_second(summary.started_at / 1000).unwrap_or_default().to_string(),
            seconds: summary.active_millis as f64 / 1000.0,
            usage,
            sandbox: record.run.origin.sandbox.clone(),
            questions: summary.questions.clone(),
            authors: summary.accounts().into_iter().map(|(who, said)| (who, said.to_owned())).collect(),
            evidence: summary
                .calls
                .iter()
                .flat_map(|call| crate::trail::evidence_of(record, call))
                .map(|(path, _)| path)
                .collect(),
            unreviewed: summary.unreviewed.clone(),
            new_tests: summary.new_tests.clone(),
            mutants: mutated.mutants,
            unreached: mutated.unreached,
            unmutated: mutated.unmutated,
            notes: summary.repeats.iter().map(repeat).chain(notes(record)).collect(),
            ignored: summary.ignored.clone(),
            untested: summary.untested.clone(),
            discarded: summary.discarded.clone(),
            progress: Progress::of(record),
            next: next_commands(record, unjudged.as_deref()),
            unjudged,
        }
    }
}
