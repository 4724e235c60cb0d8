//! Runs setup and the checks just as a run would, but outside any run.

use std::fs;
use std::sync::{Arc, mpsc};

use gatecrew_error::{At, Result};
use gatecrew_journal::{Content, Home, Record, StoredRun, Summary};
use gatecrew_plan::Plan;
use gatecrew_process::{Mechanism, Stop};
use gatecrew_protocol::{Checked, Effect, Job, Outcome, Place, Request, RunChecks, RunKind, Snapshot, Start};
use gatecrew_workspace::Repository;

use super::{EffectContext, Fault, Performer};
use crate::driver::Message;

pub struct CheckTrial<'a> {
    pub home: &'a Home,
    pub repository: &'a Repository,
    pub mechanism: Option<Mechanism>,
    pub stop: &'a Stop,
}

impl CheckTrial<'_> {
    /// `None` if it was stopped. `busy` hears of each command as it starts. Only the warm workspace stays.
    pub fn run(&self, plan: Plan, at: Snapshot, mut busy: impl FnMut(&str)) -> Result<Option<Checked>> {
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
            at: at.clone(),
            setup,
            checks,
            is_clean: true,
            after: Vec::new(),
            may_be_remembered: false,
        });
        let start = Start {
            plan: Arc::new(plan),
            base: at,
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
        Ok(RunChecks::expect(outcome))
    }
}
