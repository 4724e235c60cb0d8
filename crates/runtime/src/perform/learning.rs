//! Learns which hosts the project needs, by watching the user's own commands on the base.

use gatecrew_error::Result;
use gatecrew_process::Job;
use gatecrew_workspace::{Purpose, Workspace};

use super::lease::Setup;
use super::{EffectContext, Performer};

impl Performer {
    /// Whether the user wrote it, or their project's files led to it, and no agent did.
    fn is_users(&self, command: &str) -> bool {
        let settings = &self.plan.settings;
        let services = settings.services.iter().map(|service| &service.run);
        // Nobody has chosen a tentative check, and CI's further tests may be meant for real servers.
        let checks = settings.checks.iter().filter(|check| !self.plan.detection.is_tentative(&check.name));
        let mut commands = checks.map(|check| &check.run).chain(&settings.workspace.setup).chain(services);
        commands.any(|own| own == command)
    }

    /// Opens the whole network to the `job` of `command`, if no agent has had a hand in it. Says whether it has.
    pub(super) fn watch(&self, job: &mut Job, workspace: &Workspace, command: &str) -> bool {
        let is_untouched = workspace.purpose() == Purpose::Check
            && workspace.commit() == self.base
            && workspace.holds_only_the_commits();
        let hosts = self.sandbox.hosts().filter(|_| is_untouched && self.is_users(command));
        let Some((hosts, confinement)) = hosts.zip(job.confinement.as_mut()) else { return false };
        confinement.network = Some(hosts.watched());
        true
    }

    /// Whether `job` was refused a host that its `command` contacts on the base too, and would now get further.
    pub(super) fn has_learned_for(&self, context: &EffectContext, job: &Job, command: &str) -> Result<bool> {
        let network = job.confinement.as_ref().and_then(|confinement| confinement.network.as_ref());
        let refused = network.map(|network| network.refused()).unwrap_or_default();
        let Some(hosts) = self.sandbox.hosts().filter(|_| !refused.is_empty() && self.is_users(command))
        else {
            return Ok(false);
        };
        if !hosts.has_watched(command) {
            let context = context.aside("hosts");
            let Some(mut lease) = self.lease_clean(&context, &self.base, "hosts")? else { return Ok(false) };
            let check = self.plan.settings.checks.iter().find(|check| check.run == command);
            if let (Setup::Ready, Some(check)) = (lease.set_up(self.setup(None))?, check) {
                lease.run(&check.name, command, &["-c", command])?;
            }
        }
        Ok(refused.iter().any(|host| hosts.has_learned(host)))
    }
}
