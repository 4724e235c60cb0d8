//! Sets up a reader's workspace while the first author works, so that the review needn't wait for it.

use std::sync::atomic::Ordering;
use std::thread;

use gatecrew_plan::Access;
use gatecrew_workspace::Purpose;

use super::{EffectContext, Performer};

impl Performer {
    /// Does `work`, and returns when the workspace is ready too.
    pub(super) fn while_warming<T>(
        &self,
        context: &EffectContext,
        commit: &str,
        work: impl FnOnce() -> T,
    ) -> T {
        let setup = self.plan.settings.workspace.setup.as_deref();
        let has_reader = self.plan.roles.values().any(|role| role.access == Access::Read);
        if setup.is_none() || !has_reader || self.warmed.swap(true, Ordering::Relaxed) {
            return work();
        }
        // Nobody listens, and a failure is dropped: the reader meets it again, and reports it.
        let context = context.aside("reader");
        let warm = || {
            self.lease(&context, Purpose::Read, commit, "readers").and_then(|mut lease| lease.install(setup))
        };
        thread::scope(|scope| {
            let _ = thread::Builder::new().spawn_scoped(scope, || drop(warm()));
            work()
        })
    }
}
