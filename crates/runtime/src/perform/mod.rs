//! Performs one effect. Nothing here decides what happens next, or writes to the journal.

mod call;
mod checks;
mod clean_at_once;
pub mod cluster;
mod compare;
mod evidence;
mod git;
mod head_start;
mod hosts;
mod inspect;
mod instructions;
mod learning;
mod lease;
mod leftovers;
mod manifests;
mod mutate;
mod obstacles;
mod open;
mod output;
mod overflow;
mod probe;
mod prompt;
mod proof;
mod propose;
mod reading;
mod recall;
mod registries;
mod remembered;
mod reports;
mod sandbox;
mod seen;
mod servers;
mod services;
mod shared_packages;
mod shell;
mod shown;
mod spoil;
mod subsystems;
mod survey;
mod teardown;
mod track;
mod tree;
mod trial;
mod trying;
mod users_changes;
mod warm;
mod withheld;

use std::collections::HashSet;
use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, OnceLock, RwLock};
use std::time::Duration;

use gatecrew_error::{Error, Kind, Result};
use gatecrew_journal::{Blobs, Content, Home, Origin, Record, flat, ref_for};
use gatecrew_plan::Plan;
use gatecrew_process::{Mechanism, Stop};
use gatecrew_project::Imported;
use gatecrew_protocol::{Called, Effect, Entry, Input, Key, Outcome, RunKind, Tree, Wait, Waited};
use gatecrew_workspace::{Pool, Repository, SharedPackages};
use jiff::Timestamp;

use self::sandbox::Sandbox;
use self::teardown::Teardown;
use crate::backends::equipment::Belongings;
use crate::driver::Message;

pub(crate) use self::hosts::require_hosts;
pub use self::open::Seat;
pub(crate) use self::open::Visit;
pub use self::recall::remember_waivers;
pub(crate) use self::survey::profile;
pub use self::teardown::remove_idle_workspaces;
pub use self::tree::with_tree;
pub(crate) use self::tree::{detect_commands, detect_stack, installed};
pub use self::trial::{CheckTrial, TriedCheck};

pub(crate) enum Fault {
    /// Nothing was lost, so the engine may ask for the effect again.
    Broken(Error),
    /// Work is done and not saved. The run stops as if it had crashed, and resuming picks the work up.
    Fatal(Error),
}

impl<E: Into<Error>> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Broken(error.into())
    }
}

/// What an effect is performed with: its key, its stop, and a way to tell the driver how it is going.
pub(crate) struct EffectContext {
    key: Key,
    /// An earlier engine asked for this effect and died. It may have left a receipt.
    abandoned: Option<Option<Called>>,
    /// Cuts it short.
    stop: Stop,
    sender: Sender<Message>,
    /// The run as it stood at the request, for an effect that reports on it.
    pub record: Option<Record>,
}

impl EffectContext {
    pub fn new(key: Key, abandoned: Option<Option<Called>>, stop: Stop, sender: Sender<Message>) -> Self {
        Self { key, abandoned, stop, sender, record: None }
    }

    /// For work on the side of this effect, which nobody hears of.
    fn aside(&self, name: &str) -> Self {
        Self::new(self.key.piece(name), None, self.stop.clone(), std::sync::mpsc::channel().0)
    }

    fn tell(&self, content: Content) {
        // A driver that has stopped listening has already fired the stop.
        let _ = self.sender.send(Message::Row(content));
    }

    fn activity(&self, text: String) {
        self.tell(Content::Activity { key: self.key.clone(), text });
    }

    fn note(&self, note: String) {
        self.tell(Content::Entry(Entry::Input(Input::Noted(note))));
    }
}

pub(crate) struct Performer {
    pub stop: Stop,
    /// Takes the heavy effects, if the run has a cluster.
    pub coordinator: Option<cluster::Coordinator>,
    run: String,
    /// The folder under `refs/gatecrew` for what effects write.
    refs: String,
    details: PathBuf,
    plan: Arc<Plan>,
    kind: RunKind,
    /// The commit that the run started from.
    base: String,
    started: Timestamp,
    origin: Origin,
    home: Home,
    blobs: Blobs,
    repository: Repository,
    pool: Pool,
    sandbox: Sandbox,
    /// The files to copy from the checkout.
    copy: Vec<String>,
    /// The names of the MCP servers that have had a trial start.
    tried_servers: Mutex<HashSet<String>>,
    pub belongings: OnceLock<Belongings>,
    manifests: manifests::Manifests,
    /// The withheld variables that the base's code names.
    named_on_base: OnceLock<withheld::Wanted>,
    /// The files that the base's and the user's instructions lead to.
    imported: OnceLock<Imported>,
    /// What setup installed on the base, with that setup's fingerprint.
    shared_packages: OnceLock<(String, SharedPackages)>,
    passes_on_shared: Mutex<shared_packages::Passes>,
    /// Each check's name, with a tree at which it has left nothing that a later one could use.
    traceless: Mutex<HashSet<(String, Tree)>>,
    costs: OnceLock<clean_at_once::Costs>,
    /// A tree, a base, and the commit that a reviewer is shown for them.
    last_under_review: Mutex<[String; 3]>,
    /// A reader's workspace whose services are running already.
    ready_reader: Mutex<Option<warm::ReadyReader>>,
    /// A workspace has been set up ahead of need.
    warmed: AtomicBool,
    /// Held, shared, while checks run.
    checking: RwLock<()>,
    /// Held for the one reader whose tests are being built while it thinks.
    building_reader: Mutex<()>,
    _caches: File,
}

impl Performer {
    pub fn new(record: &Record, repository: &Repository, mechanism: Option<Mechanism>) -> Result<Self> {
        let (home, start) = (&record.home, &record.summary.start);
        Ok(Self {
            stop: Stop::new(),
            coordinator: None,
            run: record.run.id.clone(),
            refs: record.run.id.clone(),
            details: home.details(&record.run.id),
            plan: start.plan.clone(),
            kind: start.kind.clone(),
            base: start.base.commit.clone(),
            started: Timestamp::from_millisecond(record.summary.started_at).unwrap_or_default(),
            origin: record.run.origin.clone(),
            home: home.clone(),
            blobs: record.blobs(),
            repository: repository.clone(),
            pool: Pool::open(repository, &home.pool())?
                .including(&start.plan.workflow.include)
                .with_manifests(gatecrew_project::is_manifest),
            sandbox: Sandbox::new(
                home,
                repository,
                &start.plan.settings,
                mechanism,
                Some(&start.base.commit),
            ),
            tried_servers: Mutex::default(),
            copy: start.plan.settings.workspace.copy.clone(),
            belongings: OnceLock::new(),
            manifests: Default::default(),
            named_on_base: OnceLock::new(),
            imported: OnceLock::new(),
            shared_packages: OnceLock::new(),
            passes_on_shared: Mutex::default(),
            traceless: Mutex::default(),
            costs: OnceLock::new(),
            last_under_review: Mutex::default(),
            ready_reader: Mutex::default(),
            warmed: AtomicBool::new(false),
            checking: RwLock::default(),
            building_reader: Mutex::default(),
            _caches: home.use_caches()?,
        })
    }

    /// Has the run go on in the environment that it started in. Returns a note if some of that is lost.
    pub fn keep_environment(&mut self) -> Result<Option<String>> {
        let missing = self.sandbox.remember(&self.run)?;
        let names = missing.join(", ".as_ref());
        Ok((!missing.is_empty()).then(|| {
            format!(
                "Secrets are never stored, and the run started with some that are not set now: {}.",
                names.display()
            )
        }))
    }

    pub fn perform(&self, context: &EffectContext, effect: &Effect) -> Result<Outcome, Fault> {
        if let Some(coordinator) = self.coordinator.as_ref().filter(|_| cluster::Coordinator::takes(effect)) {
            return coordinator.perform(self, context, effect);
        }
        let outcome = self.perform_here(context, effect);
        self.note_refusals(context);
        outcome
    }

    fn note_refusals(&self, context: &EffectContext) {
        let refused = self.sandbox.hosts().map(|hosts| hosts.take_refusals()).unwrap_or_default();
        refused.iter().for_each(|host| context.note(hosts::Hosts::note(host)));
    }

    fn perform_here(&self, context: &EffectContext, effect: &Effect) -> Result<Outcome, Fault> {
        Ok(match effect {
            Effect::Call(call) => self.call(context, call)?.into(),
            Effect::Shell(shell) => self.shell(context, shell)?,
            Effect::RunChecks(checks) => {
                let _checking = self.checking.read();
                self.while_readying_reader(context, checks, || self.run_checks(context, checks))?
            }
            Effect::Compare(compare) => self.compare(compare)?.into(),
            Effect::Recall(recall) => self.recall(recall)?.into(),
            Effect::Probe(probe) => self.probe(context, probe)?,
            Effect::Prove(prove) => self.prove(context, prove)?,
            Effect::Spoil(spoil) => self.spoil(context, spoil)?,
            Effect::Split(split) => self.split(split)?.into(),
            Effect::Mutate(mutate) => self.mutate(context, mutate)?,
            Effect::Inspect(inspect) => self.inspect(inspect)?.into(),
            Effect::Survey(survey) => self.survey(survey)?.into(),
            Effect::Write(write) => self.write(write)?.into(),
            Effect::Commit(commit) => self.commit(context, commit)?.into(),
            Effect::Merge(merge) => self.merge(merge)?.into(),
            Effect::Publish(publish) => self.publish(publish)?.into(),
            Effect::Branch(branch) => self.branch(context, branch)?.into(),
            Effect::Track(track) => unless_stopped(self.track(context, track))?,
            Effect::Fetch(_) => unless_stopped(self.fetch())?,
            Effect::AwaitCi(wanted) => unless_stopped(self.await_ci(context, wanted))?,
            Effect::Propose(propose) => unless_stopped(self.propose(context, propose))?,
            // The engine chooses afresh after a crash: another backend may have been named since.
            Effect::Wait(_) if context.abandoned.is_some() => Outcome::Interrupted,
            Effect::Wait(wait) => Self::wait(context, wait),
        })
    }

    /// Sleeps in short spans by the wall clock, which goes on while the machine is suspended.
    fn wait(context: &EffectContext, wait: &Wait) -> Outcome {
        while let Ok(left @ 1..) =
            u64::try_from(wait.until.saturating_mul(1000) - Timestamp::now().as_millisecond())
        {
            if !context.stop.sleep(Duration::from_millis(left.min(5000))) {
                return Outcome::Interrupted;
            }
        }
        Waited {}.into()
    }

    /// The setup command: the plan's, unless an effect names `other`.
    fn setup<'a>(&'a self, other: Option<&'a str>) -> Option<&'a str> {
        other.or(self.plan.settings.workspace.setup.as_deref()).filter(|setup| !setup.is_empty())
    }

    fn ref_for(&self, key: &Key) -> String {
        ref_for(&self.refs, key)
    }

    /// Lets the workspace of a task that is over go to the next one.
    pub fn release(&self, task: &str) {
        self.pool.release(&self.holder(&call::writers(Some(task))));
    }

    /// Removes the workspaces that only this run's parallel work needed, and says whether any that has packages or build
    /// output is left. The run must be over.
    pub fn shed_workspaces(&self) -> Result<bool> {
        drop(self.take_ready_reader());
        self.pool.release_beyond(0);
        let (sandbox, settings) = (&self.sandbox, &self.plan.settings);
        let teardown = Teardown { sandbox, settings, run: &self.run, stop: &Stop::new() };
        Ok(self.pool.keep_one_of_each(|workspace| teardown.run(workspace, drop).unwrap_or(false))?)
    }

    /// A file of this effect's in the trail's subfolder.
    fn detail(&self, key: &Key, ending: &str) -> PathBuf {
        self.details.join(flat(&format!("{key}/{ending}")))
    }

    /// Names a workspace's user uniquely across runs.
    fn holder(&self, name: &str) -> String {
        format!("{}/{name}", self.run)
    }
}

fn unless_stopped(result: Result<impl Into<Outcome>>) -> Result<Outcome> {
    match result {
        Err(error) if error.kind == Kind::Stopped => Ok(Outcome::Interrupted),
        result => result.map(Into::into),
    }
}
