//! Runs the project's checks on a commit, in a workspace that no agent has touched.

use std::collections::HashSet;
use std::sync::{MutexGuard, PoisonError};
use std::time::Duration;

use gatecrew_error::Result;
use gatecrew_plan::{Access, Check};
use gatecrew_protocol::{CheckResult, Checked, Outcome, RunChecks, Tree};
use gatecrew_workspace::Workspace;

use super::clean_at_once::Costs;
use super::lease::{Ended, Lease, Setup};
use super::services::Services;
use super::shared_packages::Sharing;
use super::{EffectContext, Performer};

pub(super) enum Ran {
    All(Vec<Ended>),
    SetupFailed(Box<CheckResult>),
    Interrupted,
}

impl Performer {
    pub(super) fn run_checks(&self, context: &EffectContext, request: &RunChecks) -> Result<Outcome> {
        if context.stop.is_fired() {
            return Ok(Outcome::Interrupted);
        }
        if let Some(results) = request.may_be_remembered.then(|| self.remembered(request)).flatten() {
            context.activity("An earlier run has checked these files.".into());
            return Ok(Checked::Ran(results).into());
        }
        let may_share = request.is_clean && self.may_share_in_clean_pass(request)?;
        let Some((mut lease, ran)) = self.lease_and_run(context, request, may_share)? else {
            return Ok(Outcome::Interrupted);
        };
        if self.plan.settings.services.is_empty() {
            lease.workspace.end_commands()?;
            self.note_traceless(&lease.workspace, request)?;
        }
        let workspace = &lease.workspace;
        let is_traceless =
            |name: &String| self.traceless().contains(&(name.clone(), request.at.tree.clone()));
        let lacks_earlier = !request.after.iter().all(|name| workspace.has_run(name) || is_traceless(name));
        let carries_over = workspace.carries_over() || !self.has_trusted_packages(workspace)?;
        let marked = |result: CheckResult| {
            let is_in_doubt =
                carries_over || lacks_earlier || !result.passed && workspace.has_borrowed_packages();
            CheckResult { is_provisional: is_in_doubt && !request.is_clean, ..result }
        };
        let checked = match ran {
            Ran::All(ended) => Checked::Ran(ended.into_iter().map(|ended| marked(ended.result)).collect()),
            Ran::SetupFailed(result) => Checked::SetupFailed(Box::new(marked(*result))),
            Ran::Interrupted => return Ok(Outcome::Interrupted),
        };
        if lease.workspace.has_borrowed_packages() {
            self.note_passes(checked.results());
        }
        if request.at.commit == self.base {
            let is_left_out = |it: &&CheckResult| !it.passed && self.plan.detection.is_tentative(&it.name);
            for CheckResult { name, command, .. } in checked.results().iter().filter(is_left_out) {
                context.note(format!(
                    "The project's CI also runs `{command}`. Here that fails before any change, so check {name} is \
                     not run on the work."
                ));
            }
        }
        if self.is_all_the_users(request)
            && let Err(error) = self.keep_from_base(&mut lease, request, &checked)
        {
            context
                .note(format!("The base's packages and results couldn't be kept for later checks: {error}"));
        }
        Ok(checked.into())
    }

    /// Checks that have left nothing needn't have run in the workspace of a later one.
    fn note_traceless(&self, workspace: &Workspace, request: &RunChecks) -> Result<()> {
        let has_later = self.plan.settings.checks.last() != request.checks.last();
        if has_later && workspace.is_as_it_was()? {
            let ran = request.checks.iter().filter(|check| workspace.has_run(&check.name));
            self.traceless().extend(ran.map(|check| (check.name.clone(), request.at.tree.clone())));
        }
        Ok(())
    }

    fn traceless(&self) -> MutexGuard<'_, HashSet<(String, Tree)>> {
        self.traceless.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn keep_from_base(&self, lease: &mut Lease<'_>, request: &RunChecks, checked: &Checked) -> Result<()> {
        lease.services = Services::default();
        lease.workspace.trust_packages(&self.package_store())?;
        self.remember(request, checked)?;
        if matches!(checked, Checked::Ran(_)) && self.has_role_with(Access::Write) {
            let costs = Costs::of(lease, checked)?;
            request.setup.as_deref().map_or(Ok(()), |setup| lease.share_packages(setup))?;
            if let Some(costs) = costs {
                self.costs.get_or_init(|| costs.after_sharing(lease));
            }
        }
        Ok(())
    }

    /// A clean pass that `may_share` packages, and fails on them, is made again without.
    fn lease_and_run<'a>(
        &'a self,
        context: &'a EffectContext,
        request: &RunChecks,
        may_share: bool,
    ) -> Result<Option<(Lease<'a>, Ran)>> {
        let lease = self.lease_for_checks(context, &request.at.commit, request.is_clean)?;
        let lease = match lease {
            Some(lease) if !request.is_clean => self.clean_if_cheap(context, request, lease)?,
            lease => lease,
        };
        let Some(mut lease) = lease else { return Ok(None) };
        if may_share {
            lease.sharing = Sharing::ThisRuns;
        }
        let ran = self.run_in(&mut lease, request.setup.as_deref(), &request.checks)?;
        let is_green = matches!(&ran, Ran::All(all) if all.iter().all(|ended| ended.result.passed));
        if may_share && !is_green && lease.workspace.has_borrowed_packages() {
            drop(lease);
            return if context.stop.is_fired() {
                Ok(None)
            } else {
                self.lease_and_run(context, request, false)
            };
        }
        Ok(Some((lease, ran)))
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
        let lease =
            if context.stop.is_fired() { None } else { self.lease_for_checks(context, commit, false)? };
        lease.map_or(Ok(Ran::Interrupted), |mut lease| self.run_in(&mut lease, setup, checks))
    }

    fn run_in(&self, lease: &mut Lease<'_>, setup: Option<&str>, checks: &[Check]) -> Result<Ran> {
        self.run_until(lease, setup, checks, |_, _| false)
    }

    /// Leaves out the checks after one whose result `is_enough`.
    pub(super) fn run_until(
        &self,
        lease: &mut Lease<'_>,
        setup: Option<&str>,
        checks: &[Check],
        is_enough: impl Fn(&Check, &CheckResult) -> bool,
    ) -> Result<Ran> {
        let installed = lease.install(setup)?;
        match lease.start_services(installed)? {
            Setup::Ready => {}
            Setup::Failed(result) => return Ok(Ran::SetupFailed(result)),
            Setup::Interrupted => return Ok(Ran::Interrupted),
        }
        let (mut all, mut are_edited) = (Vec::new(), false);
        for check in checks {
            // A formatter or generator among the checks must not mend what the next one judges.
            if !all.is_empty() {
                are_edited = are_edited || lease.workspace.has_edited()?;
                if are_edited {
                    lease.workspace.keep_check_edits()?;
                }
                lease.workspace.restore()?;
            }
            let later = self.plan.settings.checks.iter().skip_while(|other| other.name != check.name).skip(1);
            let is_late = later.into_iter().any(|other| lease.workspace.has_run(&other.name));
            lease.workspace.begin_command(&check.name, is_late)?;
            let Some(mut ended) = self.run_both_ways(lease, check, are_edited)? else {
                return Ok(Ran::Interrupted);
            };
            ended.result.has_built = check.only_reads() && lease.workspace.has_built()?;
            all.push(ended);
            if all.last().is_some_and(|ended| is_enough(check, &ended.result)) {
                break;
            }
        }
        let checking = Duration::from_millis(all.iter().map(|ended| ended.result.millis).sum());
        lease.workspace.note_start_cost(lease.installing, checking)?;
        Ok(Ran::All(all))
    }

    /// Runs a check on the commit's files. If those `are_edited` by earlier checks, it must pass on the edited ones too, which
    /// is how CI would run it. `None` if the run was stopped meanwhile.
    fn run_both_ways(&self, lease: &mut Lease<'_>, check: &Check, are_edited: bool) -> Result<Option<Ended>> {
        let first = lease.learning(&check.run, |lease| self.run_check(lease, check))?;
        if are_edited {
            lease.workspace.show_check_edits()?;
        }
        if !are_edited || first.as_ref().is_none_or(|first| !first.result.passed) {
            return Ok(first);
        }
        let Some(mut second) = self.run_check(lease, check)? else { return Ok(None) };
        second.result.excerpt +=
            "\nIt fails only once earlier checks have rewritten tracked files. Run them first to see that.";
        Ok(if second.result.passed { first } else { Some(second) })
    }
}
