//! Runs the project's checks on a commit, in a workspace that no agent has touched.

use gatecrew_error::Result;
use gatecrew_plan::Check;
use gatecrew_protocol::{CheckResult, Checked, Outcome, RunChecks};
use gatecrew_workspace::Purpose;

use super::lease::{Ended, Lease, Setup};
use super::services::Services;
use super::{EffectContext, Performer};

pub(super) enum Ran {
    All(Vec<Ended>),
    SetupFailed(Box<CheckResult>),
    Interrupted,
}

const HOLDER: &str = "checks";

impl Performer {
    pub(super) fn run_checks(&self, context: &EffectContext, request: &RunChecks) -> Result<Outcome> {
        let commit = &request.at.commit;
        let lease = match request.is_clean {
            _ if self.stop.is_fired() => None,
            true => self.lease_clean(context, commit, HOLDER)?,
            false => Some(self.lease(context, Purpose::Check, commit, HOLDER)?),
        };
        let Some(mut lease) = lease else { return Ok(Outcome::Interrupted) };
        let ran = self.run_in(&mut lease, request.setup.as_deref(), &request.checks)?;
        let workspace = &lease.workspace;
        let lacks_earlier = !request.after.iter().all(|check| workspace.has_run(check));
        let marked = |result: CheckResult| {
            let is_in_doubt = workspace.carries_over() || lacks_earlier && !result.passed;
            CheckResult { is_provisional: is_in_doubt && !request.is_clean, ..result }
        };
        let checked = match ran {
            Ran::All(ended) => Checked::Ran(ended.into_iter().map(|ended| marked(ended.result)).collect()),
            Ran::SetupFailed(result) => Checked::SetupFailed(Box::new(marked(*result))),
            Ran::Interrupted => return Ok(Outcome::Interrupted),
        };
        if self.is_all_the_users(request) {
            lease.services = Services::default();
            if let Err(error) = lease.workspace.trust_packages(&self.package_store()) {
                context.note(format!("The base's packages couldn't be kept for later checks: {error}"));
            }
        }
        Ok(checked.into())
    }

    /// Whether no agent has written anything that this request runs.
    fn is_all_the_users(&self, request: &RunChecks) -> bool {
        let settings = &self.plan.settings;
        request.is_clean
            && request.at.commit == self.base
            && request.setup == settings.workspace.setup
            && request.checks.iter().all(|check| settings.checks.contains(check))
    }

    pub(super) fn run_in_order(
        &self,
        context: &EffectContext,
        commit: &str,
        setup: Option<&str>,
        checks: &[Check],
    ) -> Result<Ran> {
        if self.stop.is_fired() {
            return Ok(Ran::Interrupted);
        }
        self.run_in(&mut self.lease(context, Purpose::Check, commit, HOLDER)?, setup, checks)
    }

    fn run_in(&self, lease: &mut Lease<'_>, setup: Option<&str>, checks: &[Check]) -> Result<Ran> {
        match lease.set_up(setup)? {
            Setup::Ready => {}
            Setup::Failed(result) => return Ok(Ran::SetupFailed(result)),
            Setup::Interrupted => return Ok(Ran::Interrupted),
        }
        let mut all = Vec::new();
        for check in checks {
            // A formatter or generator among the checks must not mend what the next one judges.
            if !all.is_empty() {
                lease.workspace.restore()?;
            }
            lease.workspace.begin_command(&check.name)?;
            match lease.learning(&check.run, |lease| self.run_check(lease, check))? {
                Some(ended) => all.push(ended),
                None => return Ok(Ran::Interrupted),
            }
        }
        Ok(Ran::All(all))
    }
}
