//! One run of one setup on one task, and its judgment. Each stage is on disk before the next, so none is paid for twice.

use std::collections::BTreeMap;
use std::fs::File;

use gatecrew_error::{At, Result};
use gatecrew_journal::{Journal, Record, Row, StoredRun, Summary};
use gatecrew_process::Stop;
use gatecrew_protocol::{Action, Answer, Decision, Ending, Limit, Question, Resume, Status};
use gatecrew_runtime::{Control, Driver, Observer, remember_waivers};
use gatecrew_views::words::{count, duration, one_line};
use gatecrew_workspace::{Repository, Seal};
use serde::{Deserialize, Serialize};

use crate::bench::{Bench, Progress, Watcher, interrupted};
use crate::limits::{Limits, Spent};
use crate::mining::Task;
use crate::seal::Closing;
use crate::setup::Setup;
use crate::store::{Shelf, key};
use crate::{hidden_tests, runner_settings};

/// How many earlier commits an agent can look at.
const DEPTH: usize = 100;
/// Takes the place of a limit on money that the user has lifted.
const ANY_MONEY: f64 = 1e6;

/// What has come of an attempt. Scripts rely on the names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub run: String,
    /// The run's own, which knows nothing of the hidden tests.
    pub status: Status,
    pub reason: Option<String>,
    pub solved: bool,
    /// What the hidden tests have against the work.
    pub failure: Option<String>,
    pub calls: u32,
    pub cost_usd: Option<f64>,
    /// The calls that crashed or were cut short without saying what they had cost. The cost leaves them out.
    #[serde(default)]
    pub calls_without_cost: u32,
    pub seconds: f64,
}

/// A run that is over.
#[derive(Serialize, Deserialize)]
struct Ran {
    /// It has yet to be judged.
    outcome: Outcome,
    work: String,
    spent: Spent,
}

pub(crate) struct Attempt<'a> {
    bench: &'a Bench,
    pub task: &'a Task,
    pub setup: &'a Setup,
    /// A run whose agent fails without doing anything is over, and not held.
    counts_outages: bool,
    key: String,
}

pub(crate) enum Made {
    Judged(Outcome),
    /// For a reason that says nothing of the setup, such as the evaluation's limits or a login.
    Held(String),
}

impl Outcome {
    pub fn is_falsely_passed(&self) -> bool {
        self.status == Status::Passed && !self.solved
    }

    /// `solved`, `falsely passed` or `unsolved`.
    pub fn word(&self) -> &'static str {
        match () {
            () if self.solved => "solved",
            () if self.is_falsely_passed() => "falsely passed",
            () => "unsolved",
        }
    }
}

impl<'a> Attempt<'a> {
    pub fn new(
        bench: &'a Bench,
        (task, setup): (&'a Task, &'a Setup),
        closing: &Closing,
        counts_outages: bool,
    ) -> Result<Self> {
        let key = format!("{}{}", setup.mark(), key(&(&task.key, &setup.key, closing))?);
        Ok(Self { bench, task, setup, counts_outages, key })
    }

    pub fn outcome(&self) -> Result<Option<Outcome>> {
        self.bench.store.get(Shelf::Outcomes, &self.key)
    }

    /// Whether it will make no more calls.
    pub fn has_run(&self) -> Result<bool> {
        Ok(self.ran()?.is_some())
    }

    pub fn spent(&self) -> Result<Spent> {
        if let Some(ran) = self.ran()? {
            return Ok(ran.spent);
        }
        let Some((journal, run)) = self.begun()? else { return Ok(Spent::default()) };
        Ok(Spent::of(&Record::load(&self.bench.home, &journal, run)?.summary))
    }

    /// Goes on from wherever it has got to. The `others` have spent their part of the `limits`.
    pub fn make(&self, seal: &Seal, (limits, others): (Limits, Spent), watcher: Watcher) -> Result<Made> {
        let Bench { store, repository, home, .. } = self.bench;
        let left = self.ran()?.zip(self.bench.find_copy(&self.key));
        let (Ran { mut outcome, work, .. }, copy) = match left {
            Some(left) => left,
            None => match self.run(seal, limits, others, watcher)? {
                Ok(record) => (self.keep(&record)?, record.repository()?),
                Err(why) => return Ok(Made::Held(why)),
            },
        };
        // Only now that the run is on record as over may the tests get into its copy.
        watcher(Progress::Busy("the hidden tests".into()));
        let Task { commit, parent, plan, proof, .. } = self.task;
        let patch = home.work_patch(&outcome.run);
        copy.write_patch(parent, &work, 3, &mut File::create(&patch).at(&patch)?)?;
        let work = runner_settings::restore((&copy, &work), (repository, self.task))?;
        let at = hidden_tests::lay_over((&copy, &work), (repository, commit))?;
        let tested = self.bench.test((&copy, plan), (parent, &at), Some(proof.time))?;
        outcome.failure = proof.standard.is_met_by(&tested).err();
        outcome.solved = outcome.failure.is_none();
        store.put(Shelf::Outcomes, &self.key, &outcome)?;
        self.tidy()?;
        Ok(Made::Judged(outcome))
    }

    pub fn tidy(&self) -> Result<()> {
        self.bench.discard(&self.key)
    }

    fn ran(&self) -> Result<Option<Ran>> {
        self.bench.store.get(Shelf::Runs, &self.key)
    }

    fn begun(&self) -> Result<Option<(Journal, StoredRun)>> {
        let Some(copy) = self.bench.find_copy(&self.key) else { return Ok(None) };
        let journal = Journal::open(&self.bench.home)?;
        Ok(journal.latest(Some(copy.id()), 1)?.pop().map(|run| (journal, run)))
    }

    fn own_limits(&self) -> Limits {
        Limits { calls: Some(self.setup.preview.call_limit), usd: self.setup.preview.usd_limit }
    }

    /// The run once it is over, or else why it is held.
    fn run(
        &self,
        seal: &Seal,
        limits: Limits,
        others: Spent,
        watcher: Watcher,
    ) -> Result<Result<Record, String>> {
        let allowed = limits.for_run(self.own_limits(), others);
        let reached = |own: Spent| limits.reached(Spent::total([others, own]));
        let mut driver = match self.begun()? {
            Some((journal, run)) => {
                let mut driver = Driver::open(&self.bench.home, journal, run)?;
                let summary = &driver.record().summary;
                if !self.is_held(summary) {
                    return Ok(Ok(driver.into_record()));
                }
                if let Some(why) = reached(Spent::of(summary)) {
                    return Ok(Err(why));
                }
                driver.go_on(way_on(summary, allowed), false)?;
                driver
            }
            None => {
                if let Some(why) = reached(Spent::default()) {
                    return Ok(Err(why));
                }
                self.begin(
                    &self.bench.copy(&self.key, (&self.task.parent, DEPTH), seal, &self.setup.copied)?,
                    allowed,
                )?
            }
        };
        driver.drive(&mut Follower { stop: &self.bench.stop, control: Some(driver.control()), watcher });
        let record = driver.into_record();
        if !self.is_held(&record.summary) {
            return Ok(Ok(record));
        }
        self.bench.go_on()?;
        let own = || {
            let reason = record.summary.reason.as_deref().unwrap_or_default();
            match outage(&record.summary).filter(|_| !self.counts_outages) {
                Some(error) => format!(
                    "In run {}, an agent failed without doing anything, as in an outage: {}\n\
                     If the setup is to blame, --count-outages has such runs judged as they stand.",
                    record.run.id,
                    one_line(error, 300)
                ),
                None => format!("Run {} is paused: {reason}", record.run.id),
            }
        };
        Ok(Err(reached(Spent::of(&record.summary)).unwrap_or_else(own)))
    }

    fn begin(&self, copy: &Repository, allowed: Limits) -> Result<Driver> {
        // Otherwise a run would pay an author to mend them, and could never pass.
        let waivers = self.task.proof.standard.waivers().map(|waiver| ("eval".to_owned(), waiver));
        remember_waivers(&self.bench.home, copy, &Vec::from_iter(waivers))?;
        let mut prepared = self.setup.prepare(self.bench, copy, &self.task.parent, &self.task.text)?;
        let limits = &mut prepared.plan.settings.limits;
        (limits.calls, limits.usd) = (allowed.calls.unwrap_or(limits.calls), allowed.usd);
        prepared.begin()
    }

    /// Whether the run has more to do. One that needs a person for the task's sake, or is at its own limits, is over.
    fn is_held(&self, summary: &Summary) -> bool {
        if summary.status != Status::Paused {
            return summary.status == Status::Running;
        }
        let is_at_own_limit = self.own_limits().reached(Spent::of(summary)).is_some();
        let is_at_a_limit = summary.questions.iter().any(|question| question.options.limit.is_some());
        let ended = summary.calls.iter().filter_map(|call| Some((&call.role, &call.called.as_ref()?.ending)));
        let is_turned_away = BTreeMap::from_iter(ended)
            .values()
            .any(|last| matches!(last, Ending::Refused(_) | Ending::Quota { .. }));
        summary.is_cut_short()
            || is_at_a_limit && !is_at_own_limit
            || is_turned_away
            || lacks_prices(summary)
            || !self.counts_outages && outage(summary).is_some()
    }

    fn keep(&self, record: &Record) -> Result<Ran> {
        let summary = &record.summary;
        let spent = Spent::of(summary);
        let outcome = Outcome {
            run: record.run.id.clone(),
            status: summary.status,
            reason: summary.reason.as_deref().map(|reason| one_line(reason, 300)),
            calls: spent.calls,
            cost_usd: summary.usage().cost_usd,
            calls_without_cost: spent.calls_without_cost,
            seconds: summary.active_millis as f64 / 1000.0,
            ..Outcome::default()
        };
        let ran = Ran { outcome, work: summary.latest.clone(), spent };
        self.bench.store.put(Shelf::Runs, &self.key, &ran).map(|()| ran)
    }
}

/// The error, if the run waits to try an agent again whose last call failed with nothing to show: no message, no change and
/// no tokens written. One that ran out of time at its work, or garbled its report, is the setup's own failure.
fn outage(summary: &Summary) -> Option<&str> {
    let asked = summary.questions.iter().filter(|it| it.options.retry).filter_map(|it| it.key.place.parent());
    let askers = Vec::from_iter(asked);
    let calls =
        summary.calls.iter().filter(|call| askers.iter().any(|asker| call.key.place.is_within(asker)));
    let last = calls.filter_map(|call| Some((call.key.place.parent()?.parent()?, call.called.as_ref()?)));
    BTreeMap::from_iter(last).into_values().find_map(|called| {
        let has_worked = called.message.is_some()
            || called.work.as_ref().is_some_and(|work| work.snapshot.tree != called.tree)
            || called.usage.output.is_some_and(|tokens| tokens > 0);
        match &called.ending {
            Ending::Failed(error) if !has_worked => Some(error.as_str()),
            _ => None,
        }
    })
}

/// Whether the run asks to go on without its limit on money, since a backend reports no cost.
fn lacks_prices(summary: &Summary) -> bool {
    let may_be_it =
        |question: &Question| question.options.approve && question.options.retry && !question.options.text;
    summary.start.plan.settings.limits.usd.is_some()
        && Spent::of(summary).is_unpriced
        && summary.questions.iter().any(may_be_it)
}

fn way_on(summary: &Summary, allowed: Limits) -> Action {
    if allowed.usd.is_none() && lacks_prices(summary) {
        return Action::Answer(Answer { decision: Some(Decision::Approve), ..Answer::default() });
    }
    let had_limit = summary.start.plan.settings.limits.usd.is_some()
        || summary.questions.iter().any(|question| question.options.limit == Some(Limit::Usd));
    let usd = allowed.usd.or(had_limit.then_some(ANY_MONEY));
    Action::Resume(Resume { calls: allowed.calls, usd, ..Resume::default() })
}

/// Tells how a run is going, and pauses it when the evaluation is stopped.
struct Follower<'a> {
    stop: &'a Stop,
    control: Option<Control>,
    watcher: Watcher<'a>,
}

impl Observer for Follower<'_> {
    fn row(&mut self, record: &Record, _: &Row) {
        self.tick(record);
    }

    fn tick(&mut self, record: &Record) {
        if let Some(control) = self.control.take_if(|_| self.stop.is_fired()) {
            control.halt(Status::Paused, &interrupted().message);
        }
        let summary = &record.summary;
        let busy = summary.calls.iter().filter(|call| call.ended_at.is_none()).map(|call| call.role.as_str());
        let busy = Some(Vec::from_iter(busy).join(", ")).filter(|roles| !roles.is_empty());
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64;
        let (calls, time) = (count(summary.calls.len(), "call"), duration(summary.active_until(now)));
        (self.watcher)(Progress::Busy(format!("{} ({calls}, {time})", busy.as_deref().unwrap_or("gates"))));
    }
}
