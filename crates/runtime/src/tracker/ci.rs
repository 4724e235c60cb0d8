//! Holds a pushed commit's CI against that of the pull request's target.

use gatecrew_error::Result;
use gatecrew_process::redact;
use gatecrew_protocol::FailedJob;
use gatecrew_report::shorten;
use gatecrew_tracker::Job;
use gatecrew_views::words::{one_line, printable};

use super::Forge;

/// The most jobs whose logs an author is given. A matrix of builds often fails many times over for one cause.
const MOST_JOBS: usize = 5;
const EXCERPT: usize = 6000;

#[derive(Default)]
pub struct Ci {
    /// No job has been heard of yet.
    pub is_absent: bool,
    pub is_running: bool,
    pub failed: Vec<FailedJob>,
    /// A sentence for each job that the target fails too.
    pub notes: Vec<String>,
}

impl Forge {
    /// Failures are told only once all jobs have ended. `started_from` is the run's first branch.
    pub fn ci(&self, commit: &str, started_from: Option<&str>) -> Result<Ci> {
        let mut jobs = self.github.jobs(commit)?;
        let (is_absent, is_running) = (jobs.is_empty(), jobs.iter().any(|job| job.has_failed.is_none()));
        let has_failed = |job: &Job| job.has_failed == Some(true);
        jobs.retain(has_failed);
        if is_running || jobs.is_empty() {
            return Ok(Ci { is_absent, is_running, ..Ci::default() });
        }
        let (target, mut tips) = (self.target(started_from)?, self.remote.heads()?.tips);
        let on_target = self.github.jobs(&tips.remove(&target).unwrap_or_default())?;
        let is_shared = |job: &Job| on_target.iter().any(|old| old.name == job.name && has_failed(old));
        let (shared, own): (Vec<_>, Vec<_>) = jobs.into_iter().partition(is_shared);
        let failed = |job: &Job| {
            let log = redact(&self.github.log(job));
            // Actions goes on to tidy up after the step that failed.
            let log =
                log.rfind("##[error]").map_or(&log[..], |at| &log[..at + log[at..].find('\n').unwrap_or(0)]);
            let excerpt = gatecrew_project::failures(log, |_| false, "").excerpt;
            FailedJob { name: one_line(&job.name, 100), excerpt: shorten(&printable(&excerpt), EXCERPT) }
        };
        let note =
            |job: &Job| format!("The CI job {} fails, as it does on {target}.", one_line(&job.name, 100));
        let (failed, notes) =
            (own.iter().take(MOST_JOBS).map(failed).collect(), shared.iter().map(note).collect());
        Ok(Ci { failed, notes, ..Ci::default() })
    }
}
