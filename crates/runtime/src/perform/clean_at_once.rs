//! Decides when checks start in a new clone unasked. If that costs little, a green result needs no clean pass after it, and
//! the tests run once and not twice.

use std::time::Duration;

use gatecrew_error::Result;
use gatecrew_protocol::{Checked, RunChecks};

use super::lease::Lease;
use super::shared_packages::Sharing;
use super::{EffectContext, Performer};

/// Checks that are quicker than this may as well run twice.
const QUICK: Duration = Duration::from_secs(1);
/// Setup is cheap if the checks take at least this many times as long.
const SETUPS_IN_CHECKS: u32 = 8;
/// More bytes of build output than this are taken to save time in the next round.
const LITTLE: u64 = 1 << 20;

/// What the base's clean pass took, in a project whose checks build next to nothing.
#[derive(Clone, Copy)]
pub(super) struct Costs {
    checks: Duration,
    setup: Duration,
    /// Setup's time on top of the shared packages.
    setup_on_shared: Option<Duration>,
}

impl Costs {
    /// Call it right after the base's clean pass in this `lease`. `None` if no new clone could be worth it.
    pub fn of(lease: &Lease<'_>, checked: &Checked) -> Result<Option<Self>> {
        let Checked::Ran(results) = checked else { return Ok(None) };
        let checks = Duration::from_millis(results.iter().map(|result| result.millis).sum());
        let may_be_worth_it = checks >= QUICK
            && lease.performer.plan.settings.workspace.teardown.is_none()
            && lease.workspace.has_built_at_most(LITTLE)?;
        Ok(may_be_worth_it.then_some(Self { checks, setup: lease.installing, setup_on_shared: None }))
    }

    /// Adds what setup has just taken in this `lease`, if that was on top of shared packages.
    pub fn after_sharing(self, lease: &Lease<'_>) -> Self {
        Self { setup_on_shared: lease.workspace.has_borrowed_packages().then_some(lease.installing), ..self }
    }

    /// The packages to start from, if setup is then cheap.
    fn cheap_start(self, may_share: bool) -> Option<Sharing> {
        let (sharing, setup) = match self.setup_on_shared.filter(|_| may_share) {
            Some(setup) => (Sharing::ThisRuns, setup),
            None => (Sharing::None, self.setup),
        };
        (setup * SETUPS_IN_CHECKS <= self.checks).then_some(sharing)
    }
}

impl Performer {
    /// The workspace of this `lease`, as a new clone if that is cheap. `None` if the run was stopped meanwhile.
    pub(super) fn clean_if_cheap<'a>(
        &'a self,
        context: &'a EffectContext,
        request: &RunChecks,
        lease: Lease<'a>,
    ) -> Result<Option<Lease<'a>>> {
        // Tasks have their results confirmed once, after they have merged.
        let costs = self.costs.get().filter(|_| context.key.place.lane().is_root());
        let Some(costs) = costs.filter(|_| request.setup == self.plan.settings.workspace.setup) else {
            return Ok(Some(lease));
        };
        let Some(sharing) = costs.cheap_start(self.suits_shared_packages(&request.at.commit)?) else {
            return Ok(Some(lease));
        };
        let is_clean = !lease.workspace.carries_over() && self.has_trusted_packages(&lease.workspace)?;
        // What earlier checks have built is needed, so the first one of a round decides.
        if !is_clean && !request.after.is_empty() {
            return Ok(Some(lease));
        }
        let mut lease = if is_clean { Some(lease) } else { self.made_clean(context, lease.workspace)? };
        lease.iter_mut().for_each(|lease| lease.sharing = sharing);
        Ok(lease)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_clone_is_cheap_only_beside_far_slower_checks() {
        let cheap = |setup, on_shared: Option<u64>, may_share| {
            let (checks, setup) = (Duration::from_secs(16), Duration::from_secs(setup));
            Costs { checks, setup, setup_on_shared: on_shared.map(Duration::from_secs) }
                .cheap_start(may_share)
        };
        assert_eq!(cheap(30, Some(2), true), Some(Sharing::ThisRuns));
        assert_eq!(cheap(2, Some(1), false), Some(Sharing::None));
        assert_eq!(cheap(2, None, true), Some(Sharing::None));
        assert_eq!([cheap(30, Some(2), false), cheap(30, Some(3), true), cheap(3, None, true)], [None; 3]);
    }
}
