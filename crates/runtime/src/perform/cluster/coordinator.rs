//! The run's side: sends an effect off, and takes in the one answer that counts.

use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, thread};

use gatecrew_error::{At, Result};
use gatecrew_journal::{FORMAT, Record, flat, write_whole};
use gatecrew_plan::{Access, Plan};
use gatecrew_protocol::{Call, Effect, Key, Mutate, Outcome, Shard, Start};
use gatecrew_views::words::one_line;
use gatecrew_workspace::{Exchange, Repository};

use super::transfer::{Transfer, WorkRequest, WorkResult, commits, with_retries};
use super::{Progress, Queue, RemoteEffect, RemoteResult, Update};
use crate::perform::{EffectContext, Fault, Performer};

/// The most batches of one mutation request. Each pays for a workspace and a baseline of its own.
const BATCHES: usize = 64;

pub(crate) struct Coordinator {
    queue: Box<dyn Queue>,
    exchange: Exchange,
    /// The run's id, made unique among the machines that share the cluster.
    name: String,
    start: Start,
    /// The user's own commit under the run, until it has been pushed.
    history: Mutex<Option<String>>,
    has_transfers: AtomicBool,
}

impl Coordinator {
    /// `None` for a run that has no cluster.
    pub fn of(record: &Record, repository: &Repository) -> Result<Option<Self>> {
        let (home, start) = (&record.home, &record.summary.start);
        let mut plan = Plan::clone(&start.plan);
        let Some(cluster) = plan.settings.cluster.take() else { return Ok(None) };
        // A worker has its own of these, and they may hold secrets.
        (plan.settings.backends, plan.settings.sandbox, plan.settings.notify) = Default::default();
        // What a worker of another release has answered can't be read, so it must not be joined.
        let origin =
            format!("{FORMAT} {} {} {}", record.summary.started_at, start.base.commit, repository.id());
        let history = record.run.origin.under_uncommitted.as_ref().unwrap_or(&start.base.commit);
        Ok(Some(Self {
            queue: super::open(&cluster)?,
            exchange: Exchange::new(repository, &cluster.git, &home.transfers()),
            name: format!("{}-{}", flat(&record.run.id), &blake3::hash(origin.as_bytes()).to_hex()[..8]),
            start: Start { plan: Arc::new(plan), ..start.clone() },
            history: Mutex::new(Some(history.clone())),
            has_transfers: AtomicBool::new(false),
        }))
    }

    /// A workflow's own command stays here, because a queue may run a thing twice.
    pub fn takes(effect: &Effect) -> bool {
        matches!(
            effect,
            Effect::Call(_) | Effect::RunChecks(_) | Effect::Probe(_) | Effect::Spoil(_) | Effect::Mutate(_)
        )
    }

    pub fn perform(
        &self,
        performer: &Performer,
        context: &EffectContext,
        effect: &Effect,
    ) -> Result<Outcome, Fault> {
        match effect {
            Effect::Mutate(mutate) => self.in_batches(performer, context, mutate),
            effect => self.remotely(performer, context, &context.key, effect),
        }
    }

    /// One batch for each worker. Their number is kept, so that resuming joins the same remote effects.
    fn in_batches(
        &self,
        performer: &Performer,
        context: &EffectContext,
        whole: &Mutate,
    ) -> Result<Outcome, Fault> {
        let file = performer.blobs.0.join(format!("batches-{}", flat(&context.key.to_string())));
        let of = match fs::read_to_string(&file).ok().and_then(|kept| kept.parse().ok()) {
            Some(of) => of,
            None => self.queue.workers(None)?.clamp(1, BATCHES),
        };
        write_whole(&file, of.to_string().as_bytes())?;
        let batch = |index| {
            let key = context.key.piece(format!("batch{index}"));
            self.remotely(
                performer,
                context,
                &key,
                &Mutate { shard: Shard { index, of }, ..whole.clone() }.into(),
            )
        };
        let outcomes: Result<Vec<Outcome>, Fault> = thread::scope(|scope| {
            let batches: Vec<_> = (0..of).map(|index| scope.spawn(move || batch(index))).collect();
            batches.into_iter().map(|batch| batch.join().unwrap_or_else(|bug| resume_unwind(bug))).collect()
        });
        let joined = outcomes?.into_iter().reduce(|all, one| match (all, one) {
            (Outcome::Mutated(mut all), Outcome::Mutated(one)) => {
                all.join(*one);
                Outcome::Mutated(all)
            }
            (Outcome::Mutated(_), unfinished) | (unfinished, _) => unfinished,
        });
        Ok(joined.expect("there is a batch"))
    }

    fn remotely(
        &self,
        performer: &Performer,
        context: &EffectContext,
        key: &Key,
        effect: &Effect,
    ) -> Result<Outcome, Fault> {
        // While a remote effect may be under way or done, only resuming can go on without paying for it again.
        let fault = if context.abandoned.is_some() { Fault::Fatal } else { Fault::Broken };
        let call = if let Effect::Call(call) = effect { Some(&**call) } else { None };
        let returns = |call: &&Call| call.access == Access::Write || call.conversation.is_some();
        let prefer =
            call.filter(returns).and_then(|call| fs::read_to_string(last_worker_file(performer, call)).ok());
        let request = || self.send(performer, key, effect, prefer.clone());
        let transfer = (!context.stop.is_fired()).then(request).transpose().map_err(fault)?;
        let id = format!("{}/{}", self.name, flat(&key.to_string()));
        let remote = RemoteEffect { id, backend: call.map(|call| call.backend.clone()), prefer, transfer };

        let mut told = Progress::default();
        let ended = self.queue.perform(&remote, &context.stop, &mut |update| match update {
            Update::Progress(progress) => relay(context, &mut told, progress),
            Update::Note(note) => context.note(note),
        });
        let transfer = match ended.map_err(|problem| Fault::Fatal(problem.into()))? {
            RemoteResult::Done(transfer) => transfer,
            RemoteResult::Stopped => return Ok(Outcome::Interrupted),
            RemoteResult::Failed(why) => return Ok(Outcome::Broken(why)),
        };
        let answer = self.receive(performer, key, call, &transfer).map_err(Fault::Fatal)?;
        relay(context, &mut told, answer.progress);
        answer.notes.into_iter().for_each(|note| context.note(note));
        Ok(answer.outcome)
    }

    /// For when the journal holds every answer. Transfers that stay cost only space, and go next time.
    pub fn clear(&self) {
        if self.has_transfers.load(Ordering::Relaxed) {
            let _ = self.exchange.clear(&self.ref_prefix());
        }
    }

    fn ref_prefix(&self) -> String {
        format!("refs/gatecrew/transfers/{}", self.name)
    }

    fn transfer(&self, performer: &Performer) -> Result<Transfer> {
        self.has_transfers.store(true, Ordering::Relaxed);
        let folder = performer.home.transfers();
        fs::create_dir_all(&folder).at(&folder)?;
        Transfer::empty(&performer.home)
    }

    fn send(
        &self,
        performer: &Performer,
        key: &Key,
        effect: &Effect,
        holder: Option<String>,
    ) -> Result<String> {
        // The others wait, or each would upload the whole history too.
        let mut history = self.history.lock().unwrap_or_else(PoisonError::into_inner);
        history.iter().try_for_each(|commit| with_retries(|| self.exchange.keep(commit)))?;
        *history = None;
        drop(history);
        let (run, ref_prefix, start) = (performer.run.clone(), self.ref_prefix(), self.start.clone());
        let request =
            WorkRequest { run, ref_prefix, start, key: key.clone(), effect: effect.clone(), holder };
        let transfer = self.transfer(performer)?;
        transfer.add_blobs(effect, &performer.blobs)?;
        transfer.send(&self.exchange, &request.ref_prefix, &request, &request.commits()?)
    }

    fn receive(&self, performer: &Performer, key: &Key, call: Option<&Call>, id: &str) -> Result<WorkResult> {
        let transfer = self.transfer(performer)?;
        let answer: WorkResult = transfer.receive(&self.exchange, id)?;
        let commits = commits(&answer.outcome)?;
        with_retries(|| self.exchange.take(&commits))?;
        transfer.unpack(&performer.blobs, &performer.details)?;
        if let (Some(call), Outcome::Called(called)) = (call, &answer.outcome) {
            write_whole(&last_worker_file(performer, call), answer.progress.worker.as_bytes())?;
            if let Some(work) = &called.work {
                performer.repository.save(&performer.ref_for(key), &work.snapshot.commit)?;
            }
        }
        Ok(answer)
    }
}

/// The file that names the worker which last made a call of this participant.
fn last_worker_file(performer: &Performer, call: &Call) -> PathBuf {
    let hash = blake3::hash(format!("{}\0{}", call.backend, call.speaker()).as_bytes());
    performer.blobs.0.join(format!("worker-{}", &hash.to_hex()[..32]))
}

/// Journals the lines that are new since `told`.
fn relay(context: &EffectContext, told: &mut Progress, progress: Progress) {
    let mut seen = told.before + told.lines.len();
    if progress.attempt != told.attempt {
        if !told.attempt.is_empty() {
            let (key, lost) = (&context.key, &told.worker);
            context.note(format!(
                "{key} was done again, because worker {lost} was lost. What it spent isn't counted."
            ));
        }
        context.activity(one_line(&format!("on worker {}", progress.worker), 200));
        seen = 0;
    }
    let new = progress.lines.iter().skip(seen.saturating_sub(progress.before));
    new.for_each(|line| context.activity(line.clone()));
    *told = progress;
}
