//! What the search for tasks and the attempts share: the user's repository, the store, and a way to run tests.

use std::time::Duration;

use gatecrew_error::{Error, Kind, Result};
use gatecrew_journal::Home;
use gatecrew_plan::{Places, Plan};
use gatecrew_process::{Mechanism, Stop};
use gatecrew_protocol::Snapshot;
use gatecrew_runtime::CheckTrial;
use gatecrew_views::words::one_line;
use gatecrew_workspace::Repository;

use crate::store::Store;
use crate::verdict::Tested;

pub enum Progress {
    /// What is going on now. The next one takes its place.
    Busy(String),
    /// Something is over, or worth knowing.
    Line(String),
}

pub type Watcher<'a> = &'a mut dyn FnMut(Progress);

pub(crate) struct Bench {
    pub home: Home,
    pub repository: Repository,
    pub places: Places,
    pub mechanism: Option<Mechanism>,
    pub store: Store,
    pub stop: Stop,
}

impl Bench {
    /// The setup and checks that judge the task of `commit`. They are the project's, whatever a setup's own config says.
    pub fn plan_for(&self, commit: &str) -> Result<Option<Plan>> {
        CheckTrial::plan_for_tests(&self.repository, &self.places, commit)
    }

    /// Runs the tests on the commit `at` of a sealed `copy`, as a new clone would. Only the files of `trusted` get the whole
    /// network. No command may take much longer than all of them do when they are `usual`.
    pub fn test(
        &self,
        (copy, plan): (&Repository, &Plan),
        (trusted, at): (&str, &str),
        usual: Option<Duration>,
    ) -> Result<Tested> {
        const LEAST_PATIENCE: Duration = Duration::from_mins(2);
        let mut plan = plan.clone();
        let timeout = &mut plan.settings.limits.call_timeout;
        *timeout = usual.map_or(*timeout, |usual| (usual * 10).max(LEAST_PATIENCE).min(*timeout));
        let snapshot = |commit: &str| {
            copy.tree_of(commit).map(|tree| Snapshot { commit: commit.into(), tree: tree.into() })
        };
        let trial =
            CheckTrial { home: &self.home, repository: copy, mechanism: self.mechanism, stop: &self.stop };
        let tried = trial.run_tests(plan, (snapshot(trusted)?, snapshot(at)?), |_| {})?;
        self.go_on()?;
        Ok(match tried.ok_or_else(interrupted)? {
            Ok(checks) => Tested::Ran(checks.into_iter().map(Into::into).collect()),
            Err(setup) => Tested::SetupFailed(one_line(&setup.excerpt, 300)),
        })
    }

    pub fn go_on(&self) -> Result<()> {
        if self.stop.is_fired() { Err(interrupted()) } else { Ok(()) }
    }
}

pub(crate) fn interrupted() -> Error {
    Error::new(Kind::Stopped, "It was interrupted. Nothing is lost.")
}
