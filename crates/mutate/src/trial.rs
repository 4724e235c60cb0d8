//! One batch of mutants on its way to outcomes, whichever paths give them.

use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use crate::{FastPath, Mutant, Suite, Workspace, Workspaces, general};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    Killed,
    /// A test executes it, and none fails.
    Survived,
    /// No test executes it.
    Uncovered,
    Timeout,
    /// It doesn't build.
    Unviable,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("mutation testing was stopped")]
    Stopped,
    #[error("`{command}` fails without any mutant")]
    RedBaseline { command: String, output: String },
    #[error("could not write {path} in a workspace: {source}")]
    Write { path: String, source: std::io::Error },
    /// From the implementation of [`Workspaces`].
    #[error(transparent)]
    Workspace(Box<dyn std::error::Error + Send + Sync>),
}

pub struct Options<'a> {
    pub suite: &'a Suite,
    /// No mutant is started later than this after the first.
    pub budget: Duration,
    /// The deadline for a command whose usual time isn't known.
    pub longest: Duration,
    /// The most workspaces to use at once.
    pub workers: usize,
    pub fast_paths: &'a [&'a dyn FastPath],
    /// Hears of each outcome, on any thread.
    pub progress: &'a (dyn Fn(&Mutant, Outcome) + Sync),
}

pub struct Trial<'a> {
    pub options: &'a Options<'a>,
    mutants: &'a [Mutant],
    outcomes: Vec<OnceLock<Outcome>>,
    began: OnceLock<Instant>,
}

impl<'a> Trial<'a> {
    /// The mutants that have no outcome yet, each with its number, in the order to try them.
    pub fn open(&self) -> Vec<(usize, &'a Mutant)> {
        self.mutants.iter().enumerate().filter(|(number, _)| self.outcomes[*number].get().is_none()).collect()
    }

    pub fn record(&self, number: usize, outcome: Outcome) {
        if self.outcomes[number].set(outcome).is_ok() {
            (self.options.progress)(&self.mutants[number], outcome);
        }
    }

    /// Whether another mutant may be started. The first call starts the clock, so make it after the baseline.
    pub fn has_time(&self) -> bool {
        self.began.get_or_init(Instant::now).elapsed() < self.options.budget
    }

    fn is_over(&self) -> bool {
        self.open().is_empty() || (self.began.get().is_some() && !self.has_time())
    }

    /// Does `work` in each workspace at once.
    pub fn in_each<T: Send>(
        workspaces: &mut [Box<dyn Workspace + '_>],
        work: impl Fn(&mut dyn Workspace) -> T + Sync,
    ) -> Vec<T> {
        together(workspaces.iter_mut(), |workspace| work(workspace.as_mut()))
    }
}

pub(crate) fn together<I: Send, T: Send>(
    items: impl Iterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    thread::scope(|scope| {
        let threads: Vec<_> = items.map(|item| scope.spawn(|| work(item))).collect();
        let ended = threads.into_iter().map(thread::ScopedJoinHandle::join);
        ended.map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

/// The outcome of each mutant, or `None` for one that the budget didn't reach. They are tried in the order
/// given, which should be that of [`spread`](crate::spread).
pub fn judge(
    mutants: &[Mutant],
    workspaces: &dyn Workspaces,
    options: &Options,
) -> Result<Vec<Option<Outcome>>, Error> {
    let outcomes = vec![OnceLock::new(); mutants.len()];
    let trial = Trial { options, mutants, outcomes, began: OnceLock::new() };
    let wanted = options.workers.max(1).min(mutants.chunk_by(Mutant::shares_place_with).count());
    let leased = together(0..wanted, |number| workspaces.lease(number));
    let mut leased = leased.into_iter().collect::<Result<Vec<_>, _>>()?;
    for path in options.fast_paths {
        if trial.is_over() {
            break;
        }
        let tried = path.try_judge(&trial, &mut leased);
        leased.iter_mut().try_for_each(|workspace| workspace.restore())?;
        if let Err(Error::Stopped) = tried {
            return Err(Error::Stopped);
        }
    }
    if !trial.is_over() {
        general::judge(&trial, &mut leased)?;
    }
    Ok(trial.outcomes.into_iter().map(OnceLock::into_inner).collect())
}
