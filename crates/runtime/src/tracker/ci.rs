//! Holds a pushed commit's CI against that of the pull request's target.

use gatecrew_error::Result;
use gatecrew_process::redact;
use gatecrew_protocol::FailedJob;
use gatecrew_report::shorten;
use gatecrew_tracker::{Job, JobState};
use gatecrew_views::words::{one_line, printable};

use super::Forge;

/// The most jobs whose logs an author is given. A matrix of builds often fails many times over for one cause.
const MOST_JOBS: usize = 5;
const EXCERPT: usize = 6000;

#[derive(Default)]
pub struct Ci {
    /// All that have been heard of.
    pub jobs: Vec<Job>,
    pub failed: Vec<FailedJob>,
    /// The names of the jobs that the target fails too.
    pub shared: Vec<String>,
    /// A sentence for each of those.
    pub notes: Vec<String>,
}

impl Ci {
    pub fn has_ended(&self) -> bool {
        !self.jobs.is_empty() && !self.has(JobState::Running)
    }

    pub fn has(&self, state: JobState) -> bool {
        self.jobs.iter().any(|job| job.state == state)
    }
}

impl Forge {
    /// Whether the target fails this very job. Names aren't unique, so one that stands for several excuses nothing
    /// unless the target fails them all.
    fn is_shared(&self, job: &Job, jobs: &[Job], on_target: &[Job]) -> bool {
        let is_alike = |other: &&Job| other.name == job.name && other.is_of_actions() == job.is_of_actions();
        let old: Vec<&Job> = on_target.iter().filter(is_alike).collect();
        let is_of_its_workflow = |old: &&Job| {
            self.github.workflow(old).zip(self.github.workflow(job)).is_none_or(|(old, own)| old == own)
        };
        job.state == JobState::Failed
            && old.len() >= jobs.iter().filter(is_alike).count()
            && old.iter().all(|old| old.state == JobState::Failed)
            && old.iter().any(is_of_its_workflow)
    }

    /// Failures are told only once all jobs have ended. `started_from` is the run's first branch.
    pub fn ci(&self, commit: &str, started_from: Option<&str>) -> Result<Ci> {
        let ci = Ci { jobs: self.github.jobs(commit)?, ..Ci::default() };
        let red: Vec<&Job> =
            ci.jobs.iter().filter(|job| matches!(job.state, JobState::Failed | JobState::Broken)).collect();
        if ci.has(JobState::Running) || red.is_empty() {
            return Ok(ci);
        }
        let (target, mut tips) = (self.target(started_from)?, self.remote.heads()?.tips);
        let on_target = self.github.jobs(&tips.remove(&target).unwrap_or_default())?;
        let (shared, own): (Vec<_>, Vec<_>) =
            red.into_iter().partition(|job| self.is_shared(job, &ci.jobs, &on_target));
        let failed = |job: &Job| {
            let log = redact(&self.github.log(job));
            // Actions goes on to tidy up after the step that failed.
            let log =
                log.rfind("##[error]").map_or(&log[..], |at| &log[..at + log[at..].find('\n').unwrap_or(0)]);
            let excerpt = gatecrew_project::failures(log, |_| false, "").excerpt;
            FailedJob { name: one_line(&job.name, 100), excerpt: shorten(&printable(&excerpt), EXCERPT) }
        };
        let shared: Vec<String> = shared.iter().map(|job| one_line(&job.name, 100)).collect();
        let notes =
            shared.iter().map(|name| format!("The CI job {name} fails, as it does on {target}.")).collect();
        Ok(Ci { failed: own.into_iter().take(MOST_JOBS).map(failed).collect(), shared, notes, ..ci })
    }
}
