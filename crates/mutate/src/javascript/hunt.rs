//! Runs each test file against the mutants that it reaches, until each is killed or has passed them all.
//!
//! A failing run may spoil its process, as by leaving a global replaced. So a run without a mutant follows each, and
//! a failure counts only if such a run passed right before it or right after it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use gatecrew_process::Flow;

use super::Runner;
use super::schemata::fork;
use super::server::{self, Ending, Reply, Request};
use super::survey::Survey;
use crate::general::{PATIENCE, SLACK};
use crate::litter::Inventory;
use crate::{Error, Outcome, Trial, Workspace, hook, locked};

/// Seconds of processor time that a test file gets, beyond ten times its usual, before it counts as hung.
const SPIN: f64 = 0.5;

pub(super) struct Hunt<'a> {
    trial: &'a Trial<'a>,
    survey: &'a Survey,
    /// Hears of each kill and timeout.
    caught: &'a (dyn Fn(usize, Outcome) + Sync),
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The mutants that each test file is still to be run against.
    waiting: Vec<VecDeque<usize>>,
    /// How many files each mutant has yet to pass. One that a file can't judge never gets to none.
    left: HashMap<usize, usize>,
    dead: HashSet<usize>,
}

/// A test file's stay in a process.
struct Visit {
    file: usize,
    step: Step,
    inventory: Inventory,
}

#[derive(Clone, Copy)]
enum Step {
    /// It is `clean` if the run before it had no mutant.
    Mutant { number: usize, clean: bool },
    /// With the failure that waits for it.
    Control(Option<(usize, Outcome)>),
}

impl<'a> Hunt<'a> {
    pub fn new(
        trial: &'a Trial<'a>,
        survey: &'a Survey,
        numbers: &[usize],
        caught: &'a (dyn Fn(usize, Outcome) + Sync),
    ) -> Self {
        let mut progress = Progress::default();
        for file in &survey.files {
            let reached = numbers.iter().copied().filter(|number| file.hits.contains(&fork(*number)));
            reached.clone().for_each(|number| *progress.left.entry(number).or_default() += 1);
            progress.waiting.push(reached.filter(|_| file.again.is_some()).collect());
        }
        Self { trial, survey, caught, progress: Mutex::new(progress) }
    }

    /// Those that have passed every file that reaches them.
    pub fn survivors(&self) -> Vec<usize> {
        locked(&self.progress)
            .left
            .iter()
            .filter(|(_, left)| **left == 0)
            .map(|(number, _)| *number)
            .collect()
    }

    /// The test files that have work, those first that can kill the most in a second, and how much work there is.
    pub fn wanted(&self) -> (Vec<&'a str>, usize) {
        let Progress { waiting, dead, .. } = &mut *locked(&self.progress);
        waiting.iter_mut().for_each(|queue| queue.retain(|number| !dead.contains(number)));
        let mut files: Vec<_> =
            self.survey.files.iter().zip(&*waiting).filter(|(_, queue)| !queue.is_empty()).collect();
        files.sort_by_key(|(file, queue)| file.again.map(|(_, wall)| wall.as_micros() / queue.len() as u128));
        let mut seen = HashSet::new();
        let paths = files.iter().map(|(file, _)| file.name.path.as_str()).filter(|path| seen.insert(*path));
        (paths.collect(), waiting.iter().map(VecDeque::len).sum())
    }

    /// One start of the runner. False if it has changed files that were there before.
    pub fn pass(
        &self,
        workspace: &mut dyn Workspace,
        runner: &Runner,
        files: &[&str],
    ) -> Result<bool, Error> {
        let options = self.trial.options;
        let patience = (self.survey.took * PATIENCE + SLACK).min(options.longest);
        let command = server::command(workspace, runner, "test", files, Duration::MAX);
        let (root, mut visit, mut intact, mut heard) =
            (workspace.root().to_owned(), None::<Visit>, true, Instant::now());
        hook::converse(workspace, &command, |reply: Option<Reply>| {
            let Some(reply) = reply else {
                if heard.elapsed() < patience {
                    return Flow::Continue;
                }
                if let Some(Visit { file, step: Step::Mutant { number, clean }, .. }) = visit {
                    match clean {
                        true => self.catch(number, Outcome::Timeout),
                        false => locked(&self.progress).waiting[file].push_front(number),
                    }
                }
                return Flow::Abort;
            };
            let Some(file) = self.survey.files.iter().position(|file| file.name == reply.file) else {
                return Flow::Abort;
            };
            let (step, inventory) = match visit.take() {
                // The process has died, and its mutant is left open.
                Some(last) if last.file != file => return Flow::Abort,
                Some(Visit { step, inventory, .. }) => {
                    intact &= inventory.sweep();
                    (self.hear(file, step, &reply, intact), inventory)
                }
                None if reply.ending == Ending::Passed => (self.next(file, true), Inventory::take(&root)),
                // Only the general path can say what a file that fails now and then makes of its mutants.
                None if intact => {
                    locked(&self.progress).waiting[file].clear();
                    return hook::send(&Request::Leave);
                }
                None => return Flow::Abort,
            };
            heard = Instant::now();
            let Some(step) = step else {
                return if self.trial.has_time() && self.wanted().1 > 0 {
                    hook::send(&Request::Leave)
                } else {
                    Flow::Abort
                };
            };
            visit = Some(Visit { file, step, inventory });
            let cpu = self.survey.files[file].again.map_or(0.0, |(cpu, _)| cpu) * 10.0 + SPIN;
            hook::send(&match step {
                Step::Mutant { number, .. } => Request::Run { fork: fork(number), cpu },
                Step::Control(_) => Request::Run { fork: 0, cpu },
            })
        })?;
        Ok(visit.is_none_or(|visit| visit.inventory.sweep()) && intact)
    }

    /// Returns the next step in this file, if there is one.
    fn hear(&self, file: usize, step: Step, reply: &Reply, intact: bool) -> Option<Step> {
        match (step, reply.ending) {
            (Step::Mutant { number, .. }, Ending::Passed) => {
                if reply.hits.contains(&fork(number)) {
                    locked(&self.progress).left.entry(number).and_modify(|left| *left -= 1);
                }
                self.next(file, false)
            }
            (Step::Mutant { number, clean }, ending) => {
                let outcome = if ending == Ending::Timeout { Outcome::Timeout } else { Outcome::Killed };
                if clean {
                    self.catch(number, outcome);
                }
                Some(Step::Control((!clean).then_some((number, outcome))))
            }
            (Step::Control(failure), Ending::Passed) => {
                failure.into_iter().for_each(|(number, outcome)| self.catch(number, outcome));
                self.next(file, intact)
            }
            // It will be the first in a fresh process.
            (Step::Control(failure), _) => {
                failure
                    .into_iter()
                    .for_each(|(number, _)| locked(&self.progress).waiting[file].push_front(number));
                None
            }
        }
    }

    fn next(&self, file: usize, clean: bool) -> Option<Step> {
        let Progress { waiting, dead, .. } = &mut *locked(&self.progress);
        let mut queue = std::iter::from_fn(|| self.trial.has_time().then(|| waiting[file].pop_front())?);
        queue.find(|number| !dead.contains(number)).map(|number| Step::Mutant { number, clean })
    }

    fn catch(&self, number: usize, outcome: Outcome) {
        if locked(&self.progress).dead.insert(number) {
            (self.caught)(number, outcome);
        }
    }
}
