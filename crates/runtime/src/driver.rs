//! Holds one run and moves it on. This thread alone feeds the engine and writes the journal; each effect gets
//! a thread of its own, which starts only once the journal holds the request.

mod letters;
mod opening;

use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};
use std::{fs, mem, panic};

use gatecrew_engine::{Engine, Refusal, Replay};
use gatecrew_error::{At, Error, Result};
use gatecrew_journal::{Content, Home, Journal, Lock, Origin, Record, Row, StoredRun, Summary, engine_of};
use gatecrew_plan::Problem;
use gatecrew_process::Mechanism;
use gatecrew_protocol::{
    Action, Called, Effect, Entry, Event, Input, Key, Outcome, RunKind, Snapshot, Start, Status, Stop,
    TaskState,
};
use gatecrew_views::{Trail, short_commands};
use gatecrew_workspace::Repository;
use jiff::Timestamp;

pub use self::opening::{Left, require_author, require_closed};
use crate::backends::equipment::Belongings;
use crate::perform::cluster::{self, Coordinator};
use crate::perform::{EffectContext, Fault, Performer};

/// How long a letter may lie in the inbox.
const MAIL: Duration = Duration::from_millis(100);
const TICK: Duration = Duration::from_secs(1);

/// Watches a run as it goes.
pub trait Observer {
    fn row(&mut self, record: &Record, row: &Row);

    /// Called about once a second while nothing happens.
    fn tick(&mut self, _record: &Record) {}

    /// A question has come up, and the run goes on with its other work.
    fn asked(&mut self, _record: &Record) {}
}

pub(crate) enum Message {
    Finished(Key, Result<Outcome, Fault>),
    Row(Content),
    Halt(Stop),
}

/// Stops a driver from another thread.
#[derive(Clone)]
pub struct Control(Sender<Message>);

impl Control {
    pub fn halt(&self, status: Status, reason: &str) {
        // A driver that has gone has stopped already.
        let _ = self.0.send(Message::Halt(Stop { status, reason: Some(reason.to_owned()) }));
    }
}

pub struct Driver {
    journal: Journal,
    engine: Engine,
    record: Record,
    repository: Repository,
    mechanism: Option<Mechanism>,
    /// The base's, if they have just been read.
    pub(crate) belongings: Option<Belongings>,
    trail: Trail,
    /// Rows that are in the journal and that the observer has not seen.
    unseen: Vec<Row>,
    /// Requests that nothing is performing yet.
    waiting: Vec<(Key, Effect)>,
    /// Requests that an engine before this one left open, each with its receipt if it has one.
    abandoned: HashMap<Key, Option<Called>>,
    /// What cuts short each effect that is being performed.
    stops: HashMap<Key, gatecrew_process::Stop>,
    /// An error has stopped a drive.
    is_broken: bool,
    /// By a letter of the person's.
    was_paused: bool,
    sender: Sender<Message>,
    receiver: Option<Receiver<Message>>,
    _lock: Lock,
}

impl Driver {
    pub(crate) fn start(
        home: &Home,
        repository: Repository,
        mechanism: Option<Mechanism>,
        id: &str,
        origin: Origin,
        start: Start,
    ) -> Result<Self> {
        let lock = Lock::take(home, id)?;
        let mut journal = Journal::open(home)?;
        let at = Timestamp::now().as_millisecond();
        let (engine, entries) = Engine::start(start.clone(), at / 1000);
        let rows = rows(at, Input::Started(start.clone()), entries);
        let run = journal.create(id, repository.id(), origin, &rows)?;
        let record = Record::new(home, run, Summary::new(start, at));
        let mut driver = Self::new(journal, engine, record, repository, Trail::default(), lock);
        driver.mechanism = mechanism;
        driver.waiting = driver.engine.outstanding();
        driver.unseen = rows;
        Ok(driver)
    }

    /// Takes hold of a stored run, and replays its inputs against the plan that it started with.
    pub fn open(home: &Home, journal: Journal, run: StoredRun) -> Result<Self> {
        if engine_of(home, &run.id)?.is_some() {
            Record::settled(home, &journal, run.clone())?;
        }
        let lock = Lock::take(home, &run.id)?;
        let (mut replay, mut trail, mut receipts) = (Replay::default(), Trail::default(), HashMap::new());
        let record = Record::replay(home, &journal, run, |record, row| {
            match &row.content {
                Content::Entry(entry) => replay.read(entry, row.at / 1000),
                Content::Receipt { key, called } => drop(receipts.insert(key.clone(), (**called).clone())),
                Content::Activity { .. } => {}
            }
            trail.write(record, row)
        })?;
        let engine = replay.finish().expect("a record has a start");
        let repository = record.repository()?;
        let mut driver = Self::new(journal, engine, record, repository, trail, lock);
        driver.waiting = driver.engine.outstanding();
        driver.abandoned =
            driver.waiting.iter().map(|(key, _)| (key.clone(), receipts.remove(key))).collect();
        Ok(driver)
    }

    fn new(
        journal: Journal,
        engine: Engine,
        record: Record,
        repository: Repository,
        trail: Trail,
        lock: Lock,
    ) -> Self {
        let (sender, receiver) = mpsc::channel();
        Self {
            journal,
            engine,
            record,
            repository,
            mechanism: None,
            belongings: None,
            trail,
            unseen: Vec::new(),
            waiting: Vec::new(),
            abandoned: HashMap::new(),
            stops: HashMap::new(),
            is_broken: false,
            was_paused: false,
            sender,
            receiver: Some(receiver),
            _lock: lock,
        }
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    /// Lets go of the run.
    pub fn into_record(self) -> Record {
        self.record
    }

    pub fn repository(&self) -> &Repository {
        &self.repository
    }

    pub fn is_sandboxed(&self) -> bool {
        self.mechanism.is_some()
    }

    /// Whether the run can go on in this process, once it has stopped.
    pub fn can_go_on(&self) -> bool {
        !self.is_broken && !self.was_paused
    }

    /// Whether an engine died while it had effects under way.
    pub(crate) fn was_cut_off(&self) -> bool {
        !self.abandoned.is_empty()
    }

    pub fn control(&self) -> Control {
        Control(self.sender.clone())
    }

    /// Takes what a person asks of a stopped run, or refuses it and changes nothing. [`Self::drive`] acts on it.
    pub fn go_on(&mut self, action: Action, no_sandbox: bool) -> Result<()> {
        self.require_work(&action)?;
        self.engine.accepts(&action).map_err(|refusal| self.explain(&refusal))?;
        let left = self.edit_left_before(&action)?;
        self.record.summary.start.plan.settings.cluster.as_ref().map(cluster::open).transpose()?;
        self.mechanism = self.mechanism_for(no_sandbox)?;
        let (origin, kind) = (&self.record.run.origin, &self.record.summary.start.kind);
        let sandbox = self.mechanism.map(|mechanism| mechanism.to_string());
        let note = (sandbox != origin.sandbox).then(|| {
            format!("Part of this run had another sandbox: {}.", sandbox.as_deref().unwrap_or("none"))
        });
        let tip = kind.name().map(|branch| self.repository.branch_tip(branch)).transpose()?.flatten();
        let tip = tip
            .map(|commit| self.repository.tree_of(&commit).map(|tree| Snapshot { commit, tree: tree.into() }))
            .transpose()?;
        for action in left.into_iter().chain([action]) {
            self.feed(Input::Continued { action, tip: tip.clone() })?;
        }
        self.forget_opening()?;
        note.map_or(Ok(()), |note| self.note(note))
    }

    fn require_work(&self, action: &Action) -> Result<()> {
        let only_judges = self.record.summary.start.kind == RunKind::Judge;
        if only_judges && matches!(action, Action::Revise(_) | Action::Update { .. }) {
            let problem = Problem::new("this run only judged, so it has no work to change");
            return Err(problem.hint("start it again, or name another run").into());
        }
        Ok(())
    }

    fn mechanism_for(&self, no_sandbox: bool) -> Result<Option<Mechanism>> {
        let mechanism = crate::isolation::mechanism(self.record.run.origin.sandbox.is_some() && !no_sandbox)?;
        crate::isolation::require_blindness(&self.record.summary.start.plan, mechanism).map(|()| mechanism)
    }

    /// Ends a stopped run. [`Self::drive`] then saves what a killed engine left in its workspaces.
    pub(crate) fn cancel(&mut self) -> Result<()> {
        self.feed(Input::Halted(Stop { status: Status::Cancelled, reason: Some("You cancelled it.".into()) }))
    }

    /// Adds a line for the person to the run's narration and report.
    pub fn note(&mut self, note: String) -> Result<()> {
        self.feed(Input::Noted(note))
    }

    fn explain(&self, refusal: &Refusal) -> Error {
        let mut record = self.record.clone();
        record.summary.abandon(String::new());
        let ways: Vec<String> =
            short_commands(&record).into_iter().map(|next| format!("  {}", next.command)).collect();
        Error::usage(refusal).hint(format!("from here you can run:\n{}", ways.join("\n")))
    }

    /// Performs effects until the run has passed, failed or paused. If the machine lets it down, as a full disk
    /// does, the record shows a pause with the cause, and the journal is as after a crash.
    pub fn drive(&mut self, observer: &mut dyn Observer) {
        let receiver = self.receiver.take().expect("one drive at a time");
        if let Err(error) = self.perform_all(&receiver, observer) {
            self.record.summary.abandon(format!("gatecrew had to stop: {error}"));
            // The engine may be ahead of the journal now, so only a driver that replays it may go on.
            self.is_broken = true;
        }
        self.receiver = Some(receiver);
        if let Err(error) = crate::found_checks::remember(&self.record, &self.repository) {
            self.record
                .summary
                .notes
                .push(format!("The checks that were found could not be remembered: {error}"));
        }
        if let Err(error) = self.trail.finish(&self.record, Some(&self.repository)) {
            self.record.summary.notes.push(format!("The report could not be written: {error}"));
        }
    }

    fn perform_all(&mut self, receiver: &Receiver<Message>, observer: &mut dyn Observer) -> Result<()> {
        let details = self.record.home.details(&self.record.run.id);
        fs::create_dir_all(&details).at(&details)?;
        let mut performer = Performer::new(&self.record, &self.repository, self.mechanism)?;
        performer.belongings = self.belongings.take().map_or_else(OnceLock::new, OnceLock::from);
        let lost = performer.keep_environment()?;
        // A run that only judges has its config from the base, which the working tree must not add to. A sealed copy's
        // working tree has a config of the past.
        let is_frozen = self.record.summary.start.kind == RunKind::Judge || self.repository.seal().is_some();
        let cured = if is_frozen { Ok(()) } else { performer.take_cures() };
        let uncured =
            cured.err().map(|error| format!("Changes to the config since the start are not used: {error}"));
        for note in lost.into_iter().chain(uncured) {
            if !self.record.summary.notes.contains(&note) {
                self.note(note)?;
            }
        }
        performer.coordinator = Coordinator::of(&self.record, &self.repository)?;
        thread::scope(|scope| {
            let dispatch = panic::AssertUnwindSafe(|| self.dispatch(scope, &performer, receiver, observer));
            let ended = panic::catch_unwind(dispatch).unwrap_or_else(|panic| Err(Error::panicked(panic)));
            performer.stop.fire();
            ended
        })?;
        performer
            .coordinator
            .iter()
            .filter(|_| self.engine.outstanding().is_empty())
            .for_each(Coordinator::clear);
        self.free_disk(performer);
        Ok(())
    }

    /// What can't be removed now is met again after the next run, and is no reason to fail.
    fn free_disk(&self, performer: Performer) {
        let is_over = self.record.summary.status != Status::Paused;
        // Somebody who has pressed Ctrl-C isn't kept waiting.
        if is_over || !self.record.summary.questions.is_empty() {
            let has_left_much = is_over && performer.shed_workspaces().unwrap_or(true);
            drop(performer);
            let _ = crate::disk::keep_to_budget(&self.record, &self.repository, has_left_much);
        }
    }

    fn dispatch<'scope>(
        &mut self,
        scope: &'scope Scope<'scope, '_>,
        performer: &'scope Performer,
        receiver: &Receiver<Message>,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let (mut mail_read, mut last_news) = (Instant::now(), Instant::now());
        loop {
            if self.engine.is_halting() {
                performer.stop.fire();
            }
            self.stops.extend(self.waiting.iter().map(|(key, _)| (key.clone(), performer.stop.child())));
            self.engine.outdated().iter().filter_map(|key| self.stops.get(key)).for_each(|stop| stop.fire());
            for (key, effect) in mem::take(&mut self.waiting) {
                let (abandoned, stop) = (self.abandoned.remove(&key), self.stops[&key].clone());
                let mut context = EffectContext::new(key.clone(), abandoned, stop, self.sender.clone());
                if matches!(effect, Effect::Propose(_)) {
                    let record = context.record.insert(self.record.clone());
                    self.unseen.iter().for_each(|row| record.apply(row));
                }
                let sender = self.sender.clone();
                let perform = move || {
                    let perform = panic::AssertUnwindSafe(|| performer.perform(&context, &effect));
                    let bug = |panic| Err(Fault::Fatal(Error::panicked(panic)));
                    let _ =
                        sender.send(Message::Finished(key, panic::catch_unwind(perform).unwrap_or_else(bug)));
                };
                thread::Builder::new().spawn_scoped(scope, perform).map_err(gatecrew_process::Error::from)?;
            }
            if !self.unseen.is_empty() {
                self.show_rows(performer, observer)?;
                last_news = Instant::now();
            }
            if self.engine.stopped().is_some() {
                return Ok(());
            }
            match receiver.recv_timeout(MAIL) {
                Ok(Message::Finished(key, outcome)) => self.finish(key, outcome)?,
                Ok(Message::Row(Content::Entry(Entry::Input(Input::Noted(note)))))
                    if self.record.summary.notes.contains(&note) => {}
                Ok(Message::Row(content)) => {
                    self.append(vec![Row { at: Timestamp::now().as_millisecond(), content }])?
                }
                Ok(Message::Halt(stop)) => self.feed(Input::Halted(stop))?,
                Err(_) if last_news.elapsed() >= TICK => {
                    observer.tick(&self.record);
                    last_news = Instant::now();
                }
                Err(_) => {}
            }
            if mail_read.elapsed() >= MAIL {
                self.read_letters()?;
                mail_read = Instant::now();
            }
        }
    }

    fn show_rows(&mut self, performer: &Performer, observer: &mut dyn Observer) -> Result<()> {
        let mut has_asked = false;
        for row in mem::take(&mut self.unseen) {
            self.record.apply(&row);
            self.trail.write(&self.record, &row)?;
            match &row.content {
                Content::Entry(Entry::Event(Event::Task {
                    path,
                    state: TaskState::Merged | TaskState::Dropped,
                })) => {
                    self.record.summary.task(path).inspect(|over| performer.release(&over.task.id));
                }
                Content::Entry(Entry::Event(Event::Asked(_))) => has_asked = true,
                _ => {}
            }
            observer.row(&self.record, &row);
        }
        if has_asked && !self.engine.is_halting() && !self.record.summary.questions.is_empty() {
            observer.asked(&self.record);
        }
        Ok(())
    }

    fn finish(&mut self, key: Key, outcome: Result<Outcome, Fault>) -> Result<(), Error> {
        self.stops.remove(&key);
        let outcome = match outcome {
            Ok(outcome) => outcome,
            Err(Fault::Broken(error)) => Outcome::Broken(error.to_string()),
            Err(Fault::Fatal(error)) => return Err(error),
        };
        self.feed(Input::Finished { key, outcome })
    }

    fn feed(&mut self, input: Input) -> Result<()> {
        // Only now, so that a command which is refused has written nothing.
        if self.engine.needs_restart() && input != Input::Restarted {
            self.feed(Input::Restarted)?;
        }
        let at = Timestamp::now().as_millisecond();
        let entries = self.engine.feed(input.clone(), at / 1000);
        self.append(rows(at, input, entries))
    }

    fn append(&mut self, rows: Vec<Row>) -> Result<()> {
        self.journal.append(&self.record.run, &rows)?;
        for row in rows {
            if let Content::Entry(Entry::Requested { key, effect }) = &row.content {
                self.waiting.push((key.clone(), effect.clone()));
            }
            self.unseen.push(row);
        }
        Ok(())
    }
}

fn rows(at: i64, input: Input, entries: Vec<Entry>) -> Vec<Row> {
    [Entry::Input(input)]
        .into_iter()
        .chain(entries)
        .map(|entry| Row { at, content: Content::Entry(entry) })
        .collect()
}
