//! The other machine's side: performs a request with this machine's programs, logins, files and sandbox.

use std::ffi::CStr;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, mpsc};
use std::{fs, thread};

use gatecrew_error::{At, Result};
use gatecrew_journal::{Content, Home, Record, StoredRun, Summary, flat};
use gatecrew_plan::{Cluster, Config, Places, Problem, Settings};
use gatecrew_process::{Mechanism, Stop};
use gatecrew_protocol::{Effect, Entry, Input, Outcome};
use gatecrew_workspace::{Exchange, Pool, Repository};

use super::Progress;
use super::transfer::{Transfer, WorkRequest, WorkResult, commits, with_retries};
use crate::backends::{self, known_backends};
use crate::driver::Message;
use crate::perform::{EffectContext, Fault, Performer};
use crate::{isolation, trust};

/// How many writers' workspaces are kept for them. A worker isn't told when a task is over.
const HOLDS: usize = 32;
/// Lets the next fetch tell the remote what this machine has.
const LATEST: &str = "refs/gatecrew/worker/latest";

pub struct Worker {
    /// The same after a restart, as its conversations and workspaces are.
    pub name: String,
    pub cluster: Cluster,
    /// Those whose programs are installed.
    pub backends: Vec<String>,
    /// Calls at once, and as many checks.
    pub limit: u32,
    settings: Settings,
    mechanism: Option<Mechanism>,
    home: Home,
    repository: Repository,
    exchange: Exchange,
    pool: Pool,
}

impl Worker {
    pub fn new(home: &Home, repository: &Repository, places: &Places, no_sandbox: bool) -> Result<Self> {
        isolation::require_outside(home, repository)?;
        let config = Config::load(places)?;
        trust::require(home, repository, &config)?;
        let settings = backends::settings_without_run(&config)?;
        let cluster = settings.cluster.clone().ok_or_else(|| {
            Problem::new("the config names no cluster")
                .hint("add a [cluster] table with `temporal` and `git`")
        })?;
        let env: Vec<_> = std::env::vars_os().collect();
        let others = known_backends().iter().copied().filter(|name| !settings.backends.contains_key(*name));
        let mut backends: Vec<String> =
            settings.backends.keys().cloned().chain(others.map(Into::into)).collect();
        backends.retain(|name| backends::backend(&settings, name).is_installed(&env, repository.root()));
        let place = blake3::hash(format!("{} {}", home.path().display(), repository.id()).as_bytes());
        Ok(Self {
            name: format!("{}-{}", host_name(), &place.to_hex()[..6]),
            exchange: Exchange::new(repository, &cluster.git, &home.transfers()),
            cluster,
            backends,
            limit: settings.limits.parallel,
            settings,
            mechanism: isolation::mechanism(!no_sandbox)?,
            home: home.clone(),
            repository: repository.clone(),
            pool: Pool::open(repository, &home.pool())?,
        })
    }

    /// Performs the request in a transfer, and returns the transfer of the answer. `attempt` is unique to this try, and
    /// scopes every ref that it writes. `busy` hears each line of activity.
    pub fn perform(&self, transfer: &str, attempt: &str, stop: &Stop, busy: &dyn Fn(&str)) -> Result<String> {
        let _in_use = self.home.use_caches()?;
        fs::create_dir_all(self.home.transfers()).at(&self.home.transfers())?;
        let [came, details, goes] = [(); 3].map(|()| Transfer::empty(&self.home));
        let (came, details, goes) = (came?, details?, goes?);
        let mut request: WorkRequest = came.receive(&self.exchange, transfer)?;
        let needed = request.commits()?;
        with_retries(|| self.exchange.take(&needed))?;
        needed.last().map_or(Ok(()), |commit| self.repository.save(LATEST, commit))?;

        let mut performer = self.performer(&mut request, attempt)?;
        (performer.blobs, performer.details) = (came.blobs(), details.folder().to_owned());
        performer.stop = stop.clone();
        let progress = Progress { worker: self.name.clone(), attempt: attempt.into(), ..Progress::default() };
        let answer = self.answer(&performer, &request, progress, busy)?;

        goes.add_blobs(&answer.outcome, &performer.blobs)?;
        goes.add_details(&performer.details)?;
        let sent = goes.send(&self.exchange, &request.ref_prefix, &answer, &commits(&answer.outcome)?)?;
        // The remote has the work now. A ref that stays costs only space.
        let _ = self.repository.delete_saved(&[performer.ref_for(&request.key)]);
        Ok(sent)
    }

    /// All that can open the sandbox, name a program or read this machine's files comes from its own config.
    fn performer(&self, request: &mut WorkRequest, attempt: &str) -> Result<Performer> {
        let (own, plan) = (&self.settings, Arc::make_mut(&mut request.start.plan));
        plan.settings.backends.clone_from(&own.backends);
        plan.settings.sandbox.clone_from(&own.sandbox);
        plan.settings.workspace.copy.clone_from(&own.workspace.copy);
        let run = StoredRun::unlisted(flat(&request.run), self.repository.root());
        let record = Record::new(&self.home, run, Summary::new(request.start.clone(), 0));
        let mut performer = Performer::new(&record, &self.repository, self.mechanism)?;
        performer.refs = format!("{}/attempts/{}", performer.run, flat(attempt));
        self.pool.release_beyond(HOLDS);
        performer.pool = self.pool.clone().including(&request.start.plan.workflow.include);
        // The review may go to any worker.
        performer.warmed = AtomicBool::new(true);
        if let Effect::Call(call) = &mut request.effect {
            if !self.backends.contains(&call.backend) {
                return Err(Problem::new(format!("it has no backend {:?}", call.backend)).into());
            }
            call.conversation.take_if(|_| request.holder.as_ref() != Some(&self.name));
        }
        Ok(performer)
    }

    fn answer(
        &self,
        performer: &Performer,
        request: &WorkRequest,
        mut progress: Progress,
        busy: &dyn Fn(&str),
    ) -> Result<WorkResult> {
        let unconfined = self.mechanism.is_none().then(|| format!("Worker {} had no sandbox.", self.name));
        let (mut notes, (sender, receiver)) = (Vec::from_iter(unconfined), mpsc::channel());
        let context = EffectContext::new(request.key.clone(), None, performer.stop.clone(), sender);
        let performed = thread::scope(|scope| {
            let job = scope.spawn(move || performer.perform(&context, &request.effect));
            for message in receiver {
                match message {
                    Message::Row(Content::Activity { text, .. }) => {
                        busy(&text);
                        progress.lines.push(text);
                    }
                    Message::Row(Content::Entry(Entry::Input(Input::Noted(note)))) => notes.push(note),
                    _ => {}
                }
            }
            job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        let outcome = match performed {
            Ok(outcome) => outcome,
            Err(Fault::Broken(error)) => Outcome::Broken(format!("On worker {}: {error}", self.name)),
            Err(Fault::Fatal(error)) => return Err(error),
        };
        Ok(WorkResult { outcome, notes, progress })
    }
}

fn host_name() -> String {
    let mut name = [0u8; 257];
    // SAFETY: the buffer is longer than the length given, so it also keeps a closing zero.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
}
