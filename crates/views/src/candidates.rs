//! A run's candidates, as every view tells of them. Scripts rely on the names.

use std::collections::HashSet;

use gatecrew_journal::{Record, Summary, ref_for};
use gatecrew_protocol::{Candidate, Standing, Status, Work};
use serde::Serialize;

use crate::words::{quoted, short_id};

/// As many as one step can have.
const MOST_COMMANDS: usize = 8;

#[derive(Clone, Debug, Serialize)]
pub struct CandidateOverview {
    pub number: u32,
    /// The step that it is for.
    pub step: String,
    pub role: String,
    /// The backend of its last call, with the model and the effort where they are known.
    pub played_by: String,
    /// `working`, `left`, `out` or `chosen`.
    pub standing: &'static str,
    pub reason: Option<String>,
    /// Its change is from `base` to `commit`.
    pub base: String,
    pub commit: String,
    /// The ref that keeps its files.
    #[serde(rename = "ref")]
    pub saved: Option<String>,
    /// How many of the others' new tests it passed and failed.
    pub passed: usize,
    pub failed: usize,
    pub cost_usd: Option<f64>,
    #[serde(skip)]
    is_run_going: bool,
}

/// The word for how it stands, and the reason if there is one.
pub fn standing(candidate: &Candidate) -> (&'static str, Option<&String>) {
    match &candidate.standing {
        Standing::Working => ("working", None),
        Standing::Left => ("left", None),
        Standing::Out(why) => ("out", Some(why)),
        Standing::Chosen { why, .. } => ("chosen", Some(why)),
    }
}

/// The ref that keeps its latest files, and those.
fn saved<'r>(record: &'r Record, candidate: &Candidate) -> Option<(String, &'r Work)> {
    let mut calls =
        record.summary.calls.iter().rev().filter(|call| call.key.place.is_within(&candidate.place));
    calls.find_map(|call| Some((ref_for(&record.run.id, &call.key), call.called.as_ref()?.work.as_ref()?)))
}

/// A command to read each candidate's change, with what it does, wherever none of them has become the work.
pub(crate) fn unchosen(record: &Record) -> impl Iterator<Item = (String, String)> {
    let all = &record.summary.candidates;
    let chosen = all.iter().filter(|it| matches!(it.standing, Standing::Chosen { .. }));
    let settled: HashSet<_> = chosen.map(|it| it.place.parent()).collect();
    let command = |it: &Candidate| {
        let (name, _) = saved(record, it).filter(|(_, work)| work.snapshot.tree != it.start.tree)?;
        let task = it.place.task_id().map(|task| format!(" for {task}")).unwrap_or_default();
        let command = format!("git diff {} {}", short_id(&it.start.commit), quoted(&name));
        Some((command, format!("read candidate {}{task}", it.number)))
    };
    all.iter().filter(move |it| !settled.contains(&it.place.parent())).filter_map(command).take(MOST_COMMANDS)
}

/// Says where the changes are that the run's work lacks for want of a choice, if there are any.
pub fn unchosen_note(record: &Record) -> Option<String> {
    let lines: String = unchosen(record).map(|(command, does)| format!("\n  {command}  # {does}")).collect();
    (!lines.is_empty())
        .then(|| format!("No candidate has been chosen, so their changes are not in the run's work:{lines}"))
}

pub fn candidates(record: &Record) -> Vec<CandidateOverview> {
    let summary = &record.summary;
    let overview = |candidate: &Candidate| {
        let calls = || summary.calls.iter().filter(|call| call.key.place.is_within(&candidate.place));
        let (standing, reason) = standing(candidate);
        CandidateOverview {
            number: candidate.number,
            step: candidate.place.parent().unwrap_or_default().to_string(),
            role: candidate.role.clone(),
            played_by: calls()
                .next_back()
                .map(|call| crate::words::played_by(summary, call))
                .unwrap_or_default(),
            standing,
            reason: reason.cloned(),
            base: candidate.start.commit.clone(),
            commit: candidate.at.commit.clone(),
            saved: saved(record, candidate).map(|(name, _)| name),
            passed: candidate.trials.iter().map(|trial| trial.passed.len()).sum(),
            failed: candidate.trials.iter().map(|trial| trial.failed.len()).sum(),
            cost_usd: Summary::usage_of(calls()).cost_usd,
            is_run_going: summary.status == Status::Running,
        }
    };
    summary.candidates.iter().map(overview).collect()
}

impl CandidateOverview {
    /// Such as `2 is out: It changes nothing.`
    pub fn line(&self) -> String {
        let reason = self.reason.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
        let standing = match self.standing {
            _ if self.played_by.is_empty() => return format!("{} has not started", self.number),
            "left" => "passes the checks".into(),
            "working" if !self.is_run_going => "has not finished".into(),
            standing => format!("is {standing}"),
        };
        format!("{} on {} {standing}{reason}", self.number, self.played_by)
    }
}
