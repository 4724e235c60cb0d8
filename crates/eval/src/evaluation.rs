//! The order of an evaluation: the setups are checked, the tasks found, and then each setup attempts each task.

use std::path::PathBuf;

use gatecrew_error::{Error, Kind, Result};
use gatecrew_journal::Home;
use gatecrew_plan::{Overrides, Places};
use gatecrew_process::Stop;
use gatecrew_runtime::isolation;
use gatecrew_views::words::{count, duration, one_line, short_id};
use gatecrew_workspace::Repository;
use serde::Serialize;

use crate::attempt::{Attempt, Made, Outcome};
use crate::bench::{Bench, Progress, Watcher, interrupted};
use crate::limits::{Limits, Spent};
use crate::mining::{self, Task};
use crate::report::Report;
use crate::seal::Closing;
use crate::setup::Setup;
use crate::store::{Shelf, Store};
use crate::table::cost;

pub struct Request {
    /// How many tasks are wanted.
    pub last: usize,
    /// Where the history ends.
    pub base: String,
    pub setups: Vec<String>,
    /// For each run.
    pub overrides: Overrides,
    pub hide: Vec<PathBuf>,
    pub offline: bool,
    /// Judge a run whose agent fails without doing anything, and don't pause.
    pub counts_outages: bool,
}

pub struct Evaluation {
    bench: Bench,
    closing: Closing,
    counts_outages: bool,
    head: String,
    last: usize,
    setups: Vec<Setup>,
    tasks: Vec<Task>,
}

/// What is still to be paid for. Scripts rely on the names.
#[derive(Serialize)]
pub struct Estimate {
    pub tasks: Vec<TaskName>,
    pub setups: Vec<SetupEstimate>,
    pub runs: usize,
    pub fewest_calls: u32,
    pub most_calls: u32,
    /// What these setups have spent on these tasks before. It counts towards the limits.
    pub spent_calls: u32,
    pub spent_usd: f64,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct TaskName {
    pub commit: String,
    pub subject: String,
}

#[derive(Serialize)]
pub struct SetupEstimate {
    pub name: String,
    pub backends: Vec<String>,
    /// Those whose results are kept from before.
    pub done: usize,
    /// Those whose results are to be forgotten.
    pub forgotten: usize,
    pub runs: usize,
    pub fewest_calls: u32,
    pub most_calls: u32,
}

impl Evaluation {
    /// Finds all that is wrong with the request, and runs nothing.
    pub fn new(home: Home, repository: Repository, request: &Request, stop: &Stop) -> Result<Self> {
        isolation::require_outside(&home, &repository)?;
        let needs_one =
            |error: Error| error.hint("the future can't be sealed without one; see `gatecrew doctor`");
        let mechanism = isolation::mechanism(true).map_err(needs_one)?;
        let head = repository.start(Some(&request.base))?.commit;
        let (places, store) =
            (Places::from_env(repository.root()), Store::open(home.evaluations(repository.id()))?);
        let bench = Bench { home, repository, places, mechanism, store, stop: stop.clone() };
        let mut setups: Vec<Setup> = Vec::new();
        for name in &request.setups {
            if setups.iter().any(|setup| setup.name == *name) {
                return Err(Error::usage(format!("--compare names {name} twice")));
            }
            setups.push(Setup::new(&bench, name, &request.overrides, &head)?);
        }
        let closing = Closing::new(&bench, &request.hide, request.offline)?;
        let (last, counts_outages) = (request.last, request.counts_outages);
        Ok(Self { bench, closing, counts_outages, head, last, setups, tasks: Vec::new() })
    }

    /// Forgets all that these setups have attempted in this repository, finished or not.
    pub fn forget_attempts(&self) -> Result<()> {
        self.setups.iter().map(Setup::mark).try_for_each(|mark| {
            self.bench.store.clear(Shelf::Outcomes, mark)?;
            self.bench.discard(mark)?;
            self.bench.store.clear(Shelf::Runs, mark)
        })
    }

    /// With `is_fresh`, commits that have been tested before are tested again.
    pub fn find_tasks(&mut self, is_fresh: bool, watcher: Watcher) -> Result<()> {
        if is_fresh {
            self.bench.store.clear(Shelf::Commits, "")?;
        }
        let seal = self.bench.seal(&self.closing, &self.head, &[])?;
        self.tasks = mining::find(&self.bench, &self.head, self.last, &seal, watcher)?;
        Ok(())
    }

    /// With `is_fresh`, as if nothing had been done yet.
    pub fn estimate(&self, limits: Limits, is_fresh: bool) -> Result<Estimate> {
        let (attempts, mut setups) = (self.attempts()?, Vec::new());
        for setup in &self.setups {
            let (mut runs, mut forgotten) = (0, 0);
            for attempt in attempts.iter().filter(|attempt| attempt.setup.key == setup.key) {
                // What is to be forgotten may be damaged.
                let has_run =
                    attempt.has_run().or_else(|error| if is_fresh { Ok(true) } else { Err(error) })?;
                runs += usize::from(is_fresh || !has_run);
                forgotten += usize::from(is_fresh && has_run);
            }
            let mut backends: Vec<_> = setup.preview.roles.iter().map(|role| role.backend.clone()).collect();
            backends.sort();
            backends.dedup();
            let [fewest_calls, most_calls] = [setup.preview.fewest_calls, setup.preview.most_calls]
                .map(|each| each.saturating_mul(runs as u32));
            let (name, done) = (setup.name.clone(), self.tasks.len() - runs);
            setups.push(SetupEstimate { name, backends, done, forgotten, runs, fewest_calls, most_calls });
        }
        let spent = attempts.iter().filter(|_| !is_fresh).map(Attempt::spent);
        let spent = Spent::total(spent.collect::<Result<Vec<_>>>()?);
        let left = limits.for_run(Limits::default(), spent).calls.unwrap_or(u32::MAX);
        let sum = |calls: fn(&SetupEstimate) -> u32| {
            setups.iter().map(calls).fold(0, u32::saturating_add).min(left)
        };
        let few = (self.tasks.len() < self.last)
            .then(|| format!("The history has only {}.", count(self.tasks.len(), "task")));
        let mut notes = Vec::from_iter(few);
        for note in self.setups.iter().flat_map(|setup| &setup.preview.notes) {
            if !notes.contains(note) {
                notes.push(note.clone());
            }
        }
        Ok(Estimate {
            tasks: self
                .tasks
                .iter()
                .map(|task| TaskName { commit: task.commit.clone(), subject: task.subject() })
                .collect(),
            runs: setups.iter().map(|setup| setup.runs).sum(),
            fewest_calls: sum(|setup| setup.fewest_calls),
            most_calls: sum(|setup| setup.most_calls),
            spent_calls: spent.calls,
            spent_usd: spent.usd,
            setups,
            notes,
        })
    }

    /// Makes the attempts that are still owed. The report has what is known when that ends, whatever ends it.
    pub fn run(&self, limits: Limits, watcher: Watcher) -> Result<Report> {
        let attempts = self.attempts()?;
        let held = match self.make_all(&attempts, limits, watcher) {
            // Ctrl-C also reaches whichever git is running.
            Err(error) if error.kind == Kind::Stopped || self.bench.stop.is_fired() => {
                Some(interrupted().message)
            }
            held => held?,
        };
        let mut rows = Vec::new();
        for (task, attempts) in self.tasks.iter().zip(attempts.chunks(self.setups.len())) {
            rows.push((task, attempts.iter().map(Attempt::outcome).collect::<Result<_>>()?));
        }
        let spent = Spent::total(attempts.iter().map(Attempt::spent).collect::<Result<Vec<_>>>()?);
        let project = self.bench.repository.root().file_name().unwrap_or_default().to_string_lossy();
        let names: Vec<_> = self.setups.iter().map(|setup| setup.name.as_str()).collect();
        Ok(Report::new(&project, &names, rows, spent, held))
    }

    /// Where the page goes, unless the user names a file.
    pub fn page_file(&self) -> PathBuf {
        self.bench.store.folder().join("eval.html")
    }

    /// Task by task, so that a limit leaves pairs. The oldest is first: what an agent may leave is then never the future.
    fn attempts(&self) -> Result<Vec<Attempt<'_>>> {
        let pairs = self.tasks.iter().flat_map(|task| self.setups.iter().map(move |setup| (task, setup)));
        pairs.map(|pair| Attempt::new(&self.bench, pair, &self.closing, self.counts_outages)).collect()
    }

    /// Says why, if it had to stop.
    fn make_all(&self, attempts: &[Attempt], limits: Limits, watcher: Watcher) -> Result<Option<String>> {
        let commits: Vec<_> = self.tasks.iter().map(|task| task.commit.as_str()).collect();
        let seal = self.bench.seal(&self.closing, &self.head, &commits)?;
        let mut spent = attempts.iter().map(Attempt::spent).collect::<Result<Vec<_>>>()?;
        for (index, attempt) in attempts.iter().enumerate() {
            self.bench.go_on()?;
            if attempt.outcome()?.is_some() {
                attempt.tidy()?;
                continue;
            }
            spent[index] = Spent::default();
            let (others, Attempt { task, setup, .. }) = (Spent::total(spent.iter().copied()), attempt);
            let name =
                format!("[{}/{}] {} on {}", index + 1, attempts.len(), setup.name, short_id(&task.commit));
            let mut within = |progress| match progress {
                Progress::Busy(what) => watcher(Progress::Busy(format!("{name}: {what}"))),
                line => watcher(line),
            };
            match attempt.make(&seal, (limits, others), &mut within)? {
                Made::Judged(outcome) => watcher(Progress::Line(format!("{name}: {}", told(&outcome)))),
                Made::Held(why) => return Ok(Some(why)),
            }
            spent[index] = attempt.spent()?;
        }
        Ok(None)
    }
}

fn told(outcome: &Outcome) -> String {
    let (calls, time) = (count(outcome.calls as usize, "call"), duration((outcome.seconds * 1000.0) as i64));
    let cost = outcome
        .cost_usd
        .map(|usd| format!(", {}", cost(usd, outcome.calls_without_cost)))
        .unwrap_or_default();
    let why = outcome.reason.as_ref().map(|why| format!(": {}", one_line(why, 120))).unwrap_or_default();
    format!("{}; run {} {}, {calls}, {time}{cost}{why}", outcome.word(), outcome.run, outcome.status)
}
