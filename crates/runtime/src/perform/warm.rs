//! Gets a workspace ready for the next kind of role while the first one works: a reader's beside an author, and an
//! author's beside a planner.

use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use gatecrew_error::Result;
use gatecrew_plan::Access;
use gatecrew_process::Stop;
use gatecrew_protocol::Call;
use gatecrew_workspace::Purpose;

use super::lease::Setup;
use super::{EffectContext, Performer};

const HOLDER: &str = "ahead";
const POLL: Duration = Duration::from_millis(100);

impl Performer {
    /// Does the `work` of a call, and returns when the other workspace is set up too.
    pub(super) fn while_warming<T>(
        &self,
        context: &EffectContext,
        call: &Call,
        work: impl FnOnce() -> T,
    ) -> T {
        let (access, purpose) = match call.access {
            Access::Write => (Access::Read, Purpose::Read),
            Access::Read => (Access::Write, Purpose::Write),
        };
        let setup = self.setup(call.setup.as_deref());
        let is_needed = (setup.is_some() || self.build_command().is_some())
            && self.plan.roles.values().any(|role| role.access == access);
        if !is_needed || call.blindfold.is_some() || self.warmed.swap(true, Ordering::Relaxed) {
            return work();
        }
        // Nobody listens, and a failure is dropped: whoever gets the workspace meets it again, and reports it.
        let (context, is_over) = (context.aside(HOLDER), context.stop.child());
        let warm = || drop(self.warm(&context, (purpose, &call.start.commit), setup, &is_over));
        thread::scope(|scope| {
            let _ = thread::Builder::new().spawn_scoped(scope, warm);
            let done = work();
            is_over.fire();
            done
        })
    }

    fn warm(
        &self,
        context: &EffectContext,
        (purpose, commit): (Purpose, &str),
        setup: Option<&str>,
        is_over: &Stop,
    ) -> Result<()> {
        let mut lease = self.lease(context, purpose, commit, HOLDER)?;
        self.pool.release(&self.holder(HOLDER));
        if !matches!(lease.install(setup)?, Setup::Ready) {
            return Ok(());
        }
        // A reader's own crates are thrown away, so with the user's other crates there is nothing to build for it.
        let is_built = purpose == Purpose::Read && lease.workspace.has_borrowed_crates();
        if let Some(mut build) = (!is_built).then(|| lease.build_meanwhile(context, 19)).flatten() {
            while build.exit()?.is_none() && is_over.sleep(POLL) {}
        }
        if purpose == Purpose::Read {
            lease.workspace.trust_crates()?;
        }
        Ok(())
    }
}
