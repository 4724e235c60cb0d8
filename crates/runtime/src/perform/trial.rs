//! Runs setup and the checks just as a run would, but outside any run.

use std::fs;
use std::sync::{Arc, mpsc};

use gatecrew_error::{At, Result};
use gatecrew_journal::{Blobs, Content, Home, Record, StoredRun, Summary};
use gatecrew_plan::{Config, Detected, Overrides, Places, Plan};
use gatecrew_process::{Mechanism, Stop};
use gatecrew_protocol::{
    CheckResult, Checked, Effect, Job, Outcome, Place, Request, RunChecks, RunKind, Snapshot, Start,
};
use gatecrew_results::Results;
use gatecrew_workspace::Repository;

use super::probe::testing;
use super::{EffectContext, Fault, Performer, detect_commands};
use crate::backends::known_backends;
use crate::driver::Message;

pub struct CheckTrial<'a> {
    pub home: &'a Home,
    pub repository: &'a Repository,
    pub mechanism: Option<Mechanism>,
    pub stop: &'a Stop,
}

/// A check's result, with each test's result.
pub struct TriedCheck {
    pub result: CheckResult,
    pub tests: Results,
}

impl CheckTrial<'_> {
    /// A plan with no work, and only those checks of the project at `commit` that its tests need. `None` if it has none.
    pub fn plan_for_tests(repository: &Repository, places: &Places, commit: &str) -> Result<Option<Plan>> {
        let (checks, setup) = detect_commands(repository, commit)?;
        let known = known_backends();
        let detected = Detected { backend: known.first().map(|&name| name.into()), checks, setup };
        let mut settings = Config::load(places)?.settings(detected, &Overrides::default(), known)?;
        settings.checks = testing(&settings.checks);
        if settings.checks.is_empty() {
            return Ok(None);
        }
        let request = gatecrew_plan::Request { workflow: "tests".into(), ..Default::default() };
        Ok(Some(gatecrew_plan::compile_text(request, "steps: [{ check: all }]", [], settings)?))
    }

    /// `None` if it was stopped. `busy` hears of each command as it starts. Only the warm workspace stays.
    pub fn run(&self, plan: Plan, at: Snapshot, busy: impl FnMut(&str)) -> Result<Option<Checked>> {
        Ok(self.perform(plan, at.clone(), at, busy)?.0)
    }

    /// The same with each test's result, for files that are trusted only if they are those of `base`. A failed setup is
    /// the error within.
    pub fn run_tests(
        &self,
        plan: Plan,
        (base, at): (Snapshot, Snapshot),
        busy: impl FnMut(&str),
    ) -> Result<Option<Result<Vec<TriedCheck>, Box<CheckResult>>>> {
        let (checked, folder) = self.perform(plan, base, at, busy)?;
        let tried = |result: CheckResult| {
            let list = result.tests.as_ref().and_then(|tests| tests.list.as_ref());
            let text = list.map(|list| Blobs(folder.path().to_owned()).text(list)).transpose()?;
            let tests = text.map(|text| serde_json::from_str(&text)).transpose()?.unwrap_or_default();
            Ok(TriedCheck { result, tests })
        };
        Ok(match checked {
            Some(Checked::Ran(results)) => Some(Ok(results.into_iter().map(tried).collect::<Result<_>>()?)),
            Some(Checked::SetupFailed(setup)) => Some(Err(setup)),
            None => None,
        })
    }

    /// The folder has the results' blobs.
    fn perform(
        &self,
        plan: Plan,
        base: Snapshot,
        at: Snapshot,
        mut busy: impl FnMut(&str),
    ) -> Result<(Option<Checked>, tempfile::TempDir)> {
        let (all_blobs, all_trails) = (self.home.blobs(""), self.home.trail(""));
        for folder in [&all_blobs, &all_trails] {
            fs::create_dir_all(folder).at(folder)?;
        }
        let blobs = tempfile::TempDir::with_prefix_in("doctor-", &all_blobs).at(&all_blobs)?;
        let id = blobs.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
        let _trail =
            tempfile::Builder::new().prefix(&id).rand_bytes(0).tempdir_in(&all_trails).at(&all_trails)?;
        fs::create_dir(self.home.details(&id)).at(&all_trails)?;

        let (setup, checks) = (plan.settings.workspace.setup.clone(), plan.settings.checks.clone());
        let effect = Effect::from(RunChecks {
            at,
            setup,
            checks,
            is_clean: true,
            after: Vec::new(),
            may_be_remembered: false,
        });
        let start = Start {
            plan: Arc::new(plan),
            base,
            head: None,
            kind: RunKind::Judge,
            yes: false,
            pull_requests: None,
        };
        let record =
            Record::new(self.home, StoredRun::unlisted(id, self.repository.root()), Summary::new(start, 0));
        let mut performer = Performer::new(&record, self.repository, self.mechanism)?;
        performer.stop = self.stop.clone();

        let (sender, receiver) = mpsc::channel();
        let context = EffectContext::new(Place::from(Job::Checks).into(), None, self.stop.clone(), sender);
        let performed = std::thread::scope(|scope| {
            let job = scope.spawn(move || performer.perform(&context, &effect));
            for message in receiver {
                if let Message::Row(Content::Activity { text, .. }) = message {
                    busy(&text);
                }
            }
            job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        let outcome: Outcome = performed.map_err(|(Fault::Broken(error) | Fault::Fatal(error))| error)?;
        Ok((RunChecks::expect(outcome), blobs))
    }
}
