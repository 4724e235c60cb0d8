//! Gets a workspace ready for the next kind of role while the first one works: a reader's beside an author, and an
//! author's beside a planner. While the work is checked, a reader's is brought to it, and its services are started.

use std::path::PathBuf;
use std::sync::PoisonError;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use gatecrew_error::Result;
use gatecrew_plan::Access;
use gatecrew_process::Stop;
use gatecrew_protocol::{Call, RunChecks};
use gatecrew_workspace::{Purpose, Workspace};

use super::lease::{Lease, Setup};
use super::services::Services;
use super::{EffectContext, Performer};

const HOLDER: &str = "ahead";
const POLL: Duration = Duration::from_millis(100);

pub(super) struct ReadyReader {
    /// Before the workspace, so that they have ended when it is given back.
    services: Services,
    workspace: Workspace,
    copied: Vec<PathBuf>,
}

impl Performer {
    pub(super) fn has_role_with(&self, access: Access) -> bool {
        self.plan.roles.values().any(|role| role.access == access)
    }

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
        let is_needed = (setup.is_some() || self.build_command().is_some()) && self.has_role_with(access);
        if !is_needed || call.blindfold.is_some() || self.warmed.swap(true, Ordering::Relaxed) {
            return work();
        }
        // Nobody listens, and a failure is dropped: whoever gets the workspace meets it again, and reports it.
        let (context, is_over) = (context.aside(HOLDER), context.stop.child());
        beside(
            || self.warm(&context, (purpose, &call.start.commit), setup, &is_over),
            || {
                let done = work();
                is_over.fire();
                done
            },
        )
    }

    /// Runs the `checks` of a request, and returns when a reviewer of the same files would find its services ready too.
    pub(super) fn while_readying_reader<T>(
        &self,
        context: &EffectContext,
        request: &RunChecks,
        checks: impl FnOnce() -> T,
    ) -> T {
        let is_needed =
            !request.is_clean && context.key.place.lane().is_root() && self.has_role_with(Access::Read);
        // The services outlast this effect.
        let context = EffectContext { stop: self.stop.clone(), ..context.aside(HOLDER) };
        if is_needed { beside(|| self.ready_a_reader(&context, request), checks) } else { checks() }
    }

    fn ready_a_reader(&self, context: &EffectContext, request: &RunChecks) -> Result<()> {
        let Ok(mut ready) = self.ready_reader.try_lock() else { return Ok(()) };
        let commit = self.commit_under_review(&request.at.tree, &self.base)?;
        if ready.take_if(|ready| ready.workspace.commit() != commit).is_none() && ready.is_some() {
            return Ok(());
        }
        let mut lease = self.lease(context, Purpose::Read, &commit, HOLDER)?;
        if matches!(lease.set_up(request.setup.as_deref())?, Setup::Ready) {
            let Lease { services, workspace, copied, .. } = lease;
            *ready = Some(ReadyReader { services, workspace, copied });
        }
        Ok(())
    }

    /// The reader's workspace that was made ready, if it has `commit`.
    pub(super) fn lease_ready_reader<'a>(
        &'a self,
        context: &'a EffectContext,
        commit: &str,
    ) -> Option<Lease<'a>> {
        let ReadyReader { services, workspace, copied } =
            self.take_ready_reader().filter(|ready| ready.workspace.commit() == commit)?;
        let mut lease = Lease::new(self, context, workspace, copied);
        lease.services = services;
        Some(lease)
    }

    pub(super) fn take_ready_reader(&self) -> Option<ReadyReader> {
        self.ready_reader.lock().unwrap_or_else(PoisonError::into_inner).take()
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
        let is_due = !is_built && self.build_command().is_some();
        // The base's build is needed sooner. `nice` can't see to that where Linux gives each session an equal share.
        while is_due && self.checking.try_write().is_err() && is_over.sleep(POLL) {}
        if let Some(mut build) = is_due.then(|| lease.build_meanwhile(context, 19)).flatten() {
            while build.exit()?.is_none() && is_over.sleep(POLL) {}
        }
        if purpose == Purpose::Read {
            lease.workspace.trust_crates()?;
        }
        Ok(())
    }
}

/// Does the `work` while another thread does something whose failure nobody hears of.
fn beside<T>(other: impl FnOnce() -> Result<()> + Send, work: impl FnOnce() -> T) -> T {
    thread::scope(|scope| {
        let _ = thread::Builder::new().spawn_scoped(scope, || drop(other()));
        work()
    })
}
