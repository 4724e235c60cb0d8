//! The fast path for Python under pytest or unittest.
//!
//! One run learns which tests reach each mutant. Then each mutant is tried warm: in a fork of an interpreter that
//! has collected the tests, with only those tests, the likeliest killer first. That can prove a kill and nothing
//! else, since caches and import-time code may hide a mutant from it. What it doesn't kill is tried cold, against
//! the whole suite. No failure counts unless the same tests pass without the mutant.

mod coverage;
mod server;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use gatecrew_process::{Capture, Exit};

use self::coverage::{Coverage, Places};
use self::server::{Ending, Reply, Request};
use crate::general::{PATIENCE, SLACK, check_types};
use crate::litter::Inventory;
use crate::{Error, FastPath, Language, Mutant, Outcome, Trial, Workspace, locked};

/// Seconds of processor time that a test gets, beyond ten times the slowest one's usual, before it counts as hung.
/// Loading the tests gets them beyond [`PATIENCE`] times its usual.
const SPIN: f64 = 0.1;
/// How many earlier killers are tried before the other tests.
const FAVOURITES: usize = 3;

pub(crate) struct Forking;

/// A mutant, with its number in the trial and that of its place.
#[derive(Clone, Copy)]
struct Suspect<'a> {
    number: usize,
    mutant: &'a Mutant,
    place: usize,
}

struct Hunt<'a> {
    trial: &'a Trial<'a>,
    coverage: &'a Coverage,
    /// How long the whole suite may take.
    wall: f64,
    progress: Mutex<Progress<'a>>,
}

#[derive(Default)]
struct Progress<'a> {
    /// Those still to be tried in this mode, last first.
    waiting: Vec<Suspect<'a>>,
    /// Those that this mode has not killed.
    alive: Vec<Suspect<'a>>,
    /// How many mutants each test has killed, in each function.
    kills: HashMap<(&'a str, Option<usize>, usize), u32>,
    /// Whether these tests, in this order, pass without a mutant. None stands for the whole suite.
    controls: HashMap<Vec<usize>, bool>,
    /// The whole suite has come near its limits of processor time without a mutant, so it has none.
    is_unlimited: bool,
}

/// What a server is doing.
enum Step<'a> {
    Mutant(Suspect<'a>, Vec<usize>),
    Control(Suspect<'a>, Vec<usize>, Outcome),
}

impl FastPath for Forking {
    fn try_judge(&self, trial: &Trial, workspaces: &mut [Box<dyn Workspace + '_>]) -> Result<(), Error> {
        let mut places = Places::default();
        let python =
            trial.open().into_iter().filter(|(_, mutant)| mutant.source.language == Some(Language::Python));
        let suspects: Vec<Suspect> =
            python.map(|(number, mutant)| Suspect { number, mutant, place: places.number(mutant) }).collect();
        let suite = trial.options.suite;
        let ([test], Some(first)) = (suite.tests.as_slice(), suspects.first()) else { return Ok(()) };
        let is_plain =
            !test.contains(['&', ';', '|', '\n']) && (test.contains("pytest") || test.contains("unittest"));
        if !is_plain || !suite.builds_for(&first.mutant.source, workspaces[0].root()).0.is_empty() {
            return Ok(());
        }
        // In all at once, as the mutants will be: tests that get in each other's way would seem to kill them.
        let began = Instant::now();
        let covered = Trial::in_each(workspaces, |workspace| cover(trial, workspace, test, &places));
        let covered: Option<Vec<Coverage>> = covered.into_iter().collect::<Result<_, _>>()?;
        let Some(coverage) = covered.and_then(|mut all| all.pop()).filter(|one| !one.tests.is_empty()) else {
            return Ok(());
        };
        let wall = (began.elapsed() * PATIENCE + SLACK).min(trial.options.longest).as_secs_f64();

        let (reached, unreached): (Vec<_>, Vec<_>) =
            suspects.into_iter().partition(|s| coverage.reached.contains_key(&s.place));
        unreached.iter().for_each(|suspect| trial.record(suspect.number, Outcome::Uncovered));
        let hunt = Hunt { trial, coverage: &coverage, wall, progress: Mutex::default() };
        let (cold, warm): (Vec<_>, Vec<_>) =
            reached.into_iter().partition(|s| coverage.outside.contains(&s.place));
        let missed = hunt.try_all(workspaces, test, true, warm)?;
        let survivors = Mutex::new(hunt.try_all(workspaces, test, false, [cold, missed].concat())?);
        let next = || survivors.lock().ok()?.pop();
        let checked = Trial::in_each(workspaces, |workspace| {
            std::iter::from_fn(next).try_for_each(|Suspect { number, mutant, .. }| {
                check_types(trial, workspace, mutant).map(|outcome| trial.record(number, outcome))
            })
        });
        checked.into_iter().collect()
    }
}

/// `None` if the suite doesn't pass with the hook, for whatever reason.
fn cover(
    trial: &Trial,
    workspace: &mut dyn Workspace,
    test: &str,
    places: &Places,
) -> Result<Option<Coverage>, Error> {
    server::install(workspace)?;
    places.instrumented().try_for_each(|(path, text)| workspace.write(path, &text))?;
    let exit = workspace
        .run(&server::command(workspace, test, "cover", trial.options.longest), &mut Capture::new(0, 0));
    workspace.restore()?;
    places.sources().try_for_each(|source| workspace.write(&source.path, &source.text))?;
    let notes = (exit? == Exit::Code(0)).then(|| std::fs::read_to_string(server::hits(workspace)).ok());
    Ok(notes.flatten().map(|notes| Coverage::read(&notes)))
}

impl<'a> Hunt<'a> {
    /// Returns those that no test noticed. If a server dies, what it had not finished is left open.
    fn try_all(
        &self,
        workspaces: &mut [Box<dyn Workspace + '_>],
        test: &str,
        warm: bool,
        mut suspects: Vec<Suspect<'a>>,
    ) -> Result<Vec<Suspect<'a>>, Error> {
        suspects.sort_by_key(|suspect| Reverse(suspect.number));
        let servers = suspects.len().min(workspaces.len());
        self.progress().waiting = suspects;
        let deadline = self.trial.options.longest.saturating_add(self.trial.options.budget);
        let ended = Trial::in_each(&mut workspaces[..servers], |workspace| {
            let cold = if self.coverage.is_late { "late" } else { "cold" };
            let command = server::command(workspace, test, if warm { "warm" } else { cold }, deadline);
            let (root, mut step) = (workspace.root().to_owned(), None);
            let (mut inventory, mut intact) = (None::<Inventory>, true);
            let ended = server::converse(workspace, &command, |reply| {
                let was_intact = intact;
                match &inventory {
                    Some(inventory) => intact &= inventory.sweep(),
                    None => inventory = Some(Inventory::take(&root)),
                }
                let control = step.take().and_then(|step| self.hear(step, &reply, warm, was_intact));
                step = control.or_else(|| self.next(warm));
                step.as_ref().map(|step| self.request(step, &root))
            });
            inventory.as_ref().map(Inventory::sweep);
            workspace.restore()?;
            // A server that died in the middle of a mutant has left its bytecode.
            let unfinished =
                step.map(|(Step::Mutant(suspect, _) | Step::Control(suspect, ..))| &suspect.mutant.source);
            unfinished.into_iter().try_for_each(|source| workspace.write(&source.path, &source.text))?;
            ended
        });
        ended.into_iter().collect::<Result<(), _>>()?;
        Ok(std::mem::take(&mut self.progress().alive))
    }

    fn next(&self, warm: bool) -> Option<Step<'a>> {
        let mut progress = self.progress();
        let suspect = progress.waiting.pop().filter(|_| self.trial.has_time())?;
        let mut tests: Vec<usize> =
            self.coverage.reached[&suspect.place].iter().copied().filter(|_| warm).collect();
        let kills = |test: &usize| progress.kills.get(&suspect.killed_by(*test)).copied().unwrap_or(0);
        let mut favourites: Vec<usize> = tests.iter().copied().filter(|test| kills(test) > 0).collect();
        favourites.sort_by_key(|test| Reverse(kills(test)));
        favourites.truncate(FAVOURITES);
        tests.retain(|test| !favourites.contains(test));
        Some(Step::Mutant(suspect, [favourites, tests].concat()))
    }

    fn request(&self, step: &Step<'a>, root: &Path) -> Request<'a> {
        let (Step::Mutant(suspect, tests) | Step::Control(suspect, tests, _)) = step;
        let time = |test: &usize| self.coverage.tests[*test].1;
        let slowest =
            tests.iter().map(time).max().or(self.coverage.tests.iter().map(|(_, time)| *time).max());
        // With half the time, a control shows that the limits weren't merely tight.
        let share = match step {
            _ if self.progress().is_unlimited => 0.0,
            Step::Mutant(..) => 1.0,
            Step::Control(..) => 0.5,
        };
        let limit = |usual: Duration| (usual.as_secs_f64() + SPIN) * share;
        Request {
            path: root.join(&suspect.mutant.source.path),
            text: matches!(step, Step::Mutant(..)).then(|| suspect.mutant.text()),
            tests: tests.iter().map(|test| self.coverage.tests[*test].0.as_str()).collect(),
            load: if tests.is_empty() { limit(self.coverage.load * PATIENCE) } else { 0.0 },
            cpu: limit(slowest.unwrap_or_default() * 10),
            wall: self.wall,
        }
    }

    /// Returns the control run that has to come next, if any. An earlier one counts only in an `intact` workspace.
    fn hear(&self, step: Step<'a>, reply: &Reply, warm: bool, intact: bool) -> Option<Step<'a>> {
        let has_control = intact || matches!(step, Step::Control(..));
        let mut progress = self.progress();
        let (suspect, tests, outcome) = match (step, reply.ending) {
            (Step::Mutant(suspect, _), Ending::Passed | Ending::Ready) => {
                progress.alive.push(suspect);
                return None;
            }
            (Step::Mutant(suspect, mut tests), ending) => {
                if let Some(last) = tests.iter().position(|test| self.coverage.tests[*test].0 == reply.test) {
                    tests.truncate(last + 1);
                    *progress.kills.entry(suspect.killed_by(tests[last])).or_default() += 1;
                }
                (suspect, tests, if ending == Ending::Timeout { Outcome::Timeout } else { Outcome::Killed })
            }
            (Step::Control(suspect, ..), Ending::Timeout) if !warm && !progress.is_unlimited => {
                progress.is_unlimited = true;
                progress.waiting.push(suspect);
                return None;
            }
            (Step::Control(suspect, tests, outcome), ending) => {
                progress.controls.insert(tests.clone(), ending == Ending::Passed);
                (suspect, tests, outcome)
            }
        };
        match progress.controls.get(&tests).filter(|_| has_control) {
            None => return Some(Step::Control(suspect, tests, outcome)),
            Some(true) => self.trial.record(suspect.number, outcome),
            Some(false) if warm => progress.alive.push(suspect),
            // The suite doesn't pass in a fork at all, so the rest is left to the general path.
            Some(false) => progress.waiting.clear(),
        }
        None
    }

    fn progress(&self) -> MutexGuard<'_, Progress<'a>> {
        locked(&self.progress)
    }
}

impl<'a> Suspect<'a> {
    fn killed_by(&self, test: usize) -> (&'a str, Option<usize>, usize) {
        (&self.mutant.source.path, self.mutant.function.as_ref().map(|function| function.range.start), test)
    }
}
