//! A run's candidates, as every view tells of them. Scripts rely on the names.

use gatecrew_journal::{Record, Summary, ref_for};
use gatecrew_protocol::{Candidate, Standing};
use serde::Serialize;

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

pub fn candidates(record: &Record) -> Vec<CandidateOverview> {
    let summary = &record.summary;
    let overview = |candidate: &Candidate| {
        let calls = || summary.calls.iter().filter(|call| call.key.place.is_within(&candidate.place));
        let saved = calls().rfind(|call| call.called.as_ref().is_some_and(|called| called.work.is_some()));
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
            saved: saved.map(|call| ref_for(&record.run.id, &call.key)),
            passed: candidate.trials.iter().map(|trial| trial.passed.len()).sum(),
            failed: candidate.trials.iter().map(|trial| trial.failed.len()).sum(),
            cost_usd: Summary::usage_of(calls()).cost_usd,
        }
    };
    summary.candidates.iter().map(overview).collect()
}

impl CandidateOverview {
    /// Such as `2 is out: It changes nothing.`
    pub fn line(&self) -> String {
        let reason = self.reason.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
        let standing = if self.standing == "left" {
            "passes the checks".into()
        } else {
            format!("is {}", self.standing)
        };
        format!("{} on {} {standing}{reason}", self.number, self.played_by)
    }
}
