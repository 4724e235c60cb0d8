//! How a run reaches its tracker and its forge, and what is checked of them before it starts.

mod access;
mod backlog;
mod ci;
mod task;

use std::sync::Arc;
use std::time::Duration;

use gatecrew_error::{Error, Kind, Result};
use gatecrew_plan::{Plan, Problem, Tracker as Settings};
use gatecrew_tracker::{Error as Refusal, Patience};
use gatecrew_workspace::Repository;
use jiff::Timestamp;

pub(crate) use self::access::patience;
pub use self::access::{Forge, connect};
pub(crate) use self::backlog::{Backlog, branch_for, remembered};

/// Before a run there is no work to keep and nobody to narrate, so a long wait would only look like a hang.
pub fn brief_patience(max_wait: Duration) -> Patience {
    let sleep = |_: &str, time| {
        std::thread::sleep(time);
        true
    };
    patience(max_wait.min(Duration::from_mins(2)), Arc::new(sleep))
}

/// Refuses an issue that the workflow could not work on. A run whose task is blank or only names an issue gets the issue
/// as its task. Returns a note for the person, if there is one.
pub(crate) fn require_issue(plan: &mut Plan, repository: &Repository) -> Result<Option<String>> {
    let Some(wanted) = plan.workflow.issue_use() else {
        return task::read(&mut plan.task, &plan.settings, repository);
    };
    let patience = brief_patience(plan.settings.limits.max_wait);
    let tracker = connect(&plan.settings.tracker, wanted.issue, repository, Timestamp::now(), patience)?;
    let parent = Backlog::read(&*tracker, plan, &wanted)?.parent;
    if plan.task.trim().is_empty() {
        plan.task = format!("{} {}\n\n{}", parent.key, parent.title, parent.description).trim().to_owned();
    }
    Ok(None)
}

pub(crate) fn require_committed(uncommitted: bool) -> Result<()> {
    if uncommitted {
        let problem = Problem::new("--pr would push your uncommitted changes");
        return Err(problem.hint("commit them, or start without them by adding --base HEAD").into());
    }
    Ok(())
}

/// Refuses `--pr` if the run could not end in a pull request.
pub fn require_forge(settings: &Settings, repository: &Repository, uncommitted: bool) -> Result<()> {
    require_committed(uncommitted)?;
    let forge = Forge::connect(settings, repository, Patience::none())?;
    // A remote that can't be reached is one that `--pr` can't be used with.
    forge.target(None).map_err(|error| Error { kind: Kind::Usage, ..error })?;
    match gatecrew_tracker::Tracker::ping(&forge.github) {
        Err(refused @ (Refusal::Login { .. } | Refusal::Certificate { .. })) => Err(refused.into()),
        // Anything else may have passed by the hand-over.
        _ => Ok(()),
    }
}

/// Asks the configured tracker, once, whether it takes the token.
pub fn ping(settings: &Settings, repository: &Repository) -> Result<()> {
    Ok(connect(settings, "", repository, Timestamp::now(), Patience::none())?.ping()?)
}
