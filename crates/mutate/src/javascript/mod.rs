//! The fast path for JavaScript and TypeScript under Vitest or Jest.
//!
//! All mutants are in the code at once, as forks that a switch chooses between. A process that has run a test file
//! keeps its environment and its compiled code, and runs the file again with fresh modules for each mutant that the
//! file reaches. So code that runs on import is mutated as any other.

mod hunt;
mod runner;
mod schemata;
mod server;
mod survey;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use gatecrew_process::{Exit, Flow};

use self::hunt::Hunt;
pub(crate) use self::runner::Runner;
use self::schemata::fork;
use self::server::{Ending, Reply, Request};
use self::survey::Survey;
use crate::general::{check_builds, run};
use crate::trial::together;
use crate::{Error, FastPath, Language, Mutant, Outcome, Source, Trial, Workspace, hook, locked};

/// A mutant survives only once the last file has passed it. So they are taken in batches, each of which can be
/// finished in a part of the budget.
const BATCHES: u32 = 4;
const LARGEST_BATCH: usize = 1000;

pub(crate) struct Repeating;

type Numbered<'a> = (usize, &'a Mutant);

impl FastPath for Repeating {
    fn try_judge(&self, trial: &Trial, workspaces: &mut [Box<dyn Workspace + '_>]) -> Result<(), Error> {
        let mut mutants = trial.open();
        mutants.retain(|(_, one)| {
            matches!(one.source.language, Some(Language::JavaScript | Language::TypeScript))
        });
        let runner = Runner::of(trial.options.suite, workspaces[0].root()).filter(|_| !mutants.is_empty());
        let Some(runner) = runner else { return Ok(()) };
        let attempt = Attempt { trial, runner, texts: schemata::texts(&mutants), forked: Mutex::default() };
        let judged = attempt.judge(workspaces, mutants);
        workspaces.iter_mut().try_for_each(|workspace| attempt.take_forks_out(workspace.as_mut())).and(judged)
    }
}

struct Attempt<'a> {
    trial: &'a Trial<'a>,
    runner: Runner,
    texts: Vec<(&'a Source, String)>,
    /// The roots of the workspaces that have the forks.
    forked: Mutex<HashSet<PathBuf>>,
}

impl Attempt<'_> {
    fn judge(
        &self,
        workspaces: &mut [Box<dyn Workspace + '_>],
        mut mutants: Vec<Numbered>,
    ) -> Result<(), Error> {
        let longest = self.trial.options.longest;
        // In all at once, as the mutants will be: tests that get in each other's way would seem to kill them.
        let surveys = Trial::in_each(workspaces, |workspace| {
            server::install(workspace)?;
            if self.put_forks_in(workspace)? {
                Survey::take(workspace, &self.runner, longest)
            } else {
                Ok(None)
            }
        });
        let surveys: Option<Vec<Survey>> = surveys.into_iter().collect::<Result<_, _>>()?;
        let Some(survey) = surveys.and_then(|mut all| all.pop()) else { return Ok(()) };
        mutants.retain(|(number, _)| !survey.lasting.contains(&fork(*number)));

        let share =
            (self.trial.options.budget / BATCHES).saturating_mul(workspaces.len().try_into().unwrap_or(1));
        let mut rest = mutants.as_slice();
        while !rest.is_empty() && self.trial.has_time() {
            let mut work = Duration::ZERO;
            let fitting = rest.iter().take(LARGEST_BATCH).take_while(|(number, _)| {
                let reaching = survey.files.iter().filter(|file| file.hits.contains(&fork(*number)));
                work += reaching.filter_map(|file| file.again).map(|(_, wall)| wall).sum();
                work <= share
            });
            let batch;
            (batch, rest) = rest.split_at(fitting.count().max(1));
            if !self.judge_batch(workspaces, &survey, batch)? {
                break;
            }
        }
        Ok(())
    }

    /// False if the forks can't be put back.
    fn judge_batch(
        &self,
        workspaces: &mut [Box<dyn Workspace + '_>],
        survey: &Survey,
        batch: &[Numbered],
    ) -> Result<bool, Error> {
        let (trial, builds, compiles) =
            (self.trial, &self.trial.options.suite.builds, self.runner.may_compile());
        // Those that the compiler, or a build, may yet refuse.
        let held = Mutex::new(HashMap::new());
        let settle = |number, outcome| match compiles || (outcome == Outcome::Survived && !builds.is_empty())
        {
            true => drop(locked(&held).insert(number, outcome)),
            false => trial.record(number, outcome),
        };
        let is_reached = |number: &usize| survey.files.iter().any(|file| file.hits.contains(&fork(*number)));
        let (reached, unreached): (Vec<_>, Vec<_>) =
            batch.iter().map(|(number, _)| *number).partition(is_reached);
        unreached.into_iter().for_each(|number| settle(number, Outcome::Uncovered));

        let hunt = Hunt::new(trial, survey, &reached, &settle);
        let mut uncompiled = if compiles { batch.to_vec() } else { Vec::new() };
        uncompiled.sort_by_key(|(_, mutant)| &mutant.source.path);
        let uncompiled = Mutex::new(uncompiled);
        // Starting a runner is slow, so half of the workspaces start with the compiler.
        let ended = together(workspaces.iter_mut().enumerate(), |(index, workspace)| {
            let workspace = workspace.as_mut();
            let compiled =
                if compiles && index % 2 == 0 { self.compile(workspace, &uncompiled)? } else { Vec::new() };
            let mut before = usize::MAX;
            while let (files, work @ 1..) = hunt.wanted()
                && work < before
                && trial.has_time()
            {
                before = work;
                if !self.put_forks_in(workspace)? {
                    return Ok((compiled, false));
                }
                if !hunt.pass(workspace, &self.runner, &files)? {
                    self.take_forks_out(workspace)?;
                }
            }
            Ok((compiled, true))
        });
        let (compiled, ready): (Vec<_>, Vec<_>) = ended.into_iter().collect::<Result<_, Error>>()?;
        hunt.survivors().into_iter().for_each(|number| settle(number, Outcome::Survived));

        let (compiled, mut survivors): (HashMap<_, _>, _) =
            (compiled.into_iter().flatten().collect(), Vec::new());
        for &(number, mutant) in batch {
            match (compiled.get(&number), locked(&held).get(&number)) {
                (Some(false), _) => trial.record(number, Outcome::Unviable),
                (None, _) if compiles => {}
                (_, Some(Outcome::Survived)) if !builds.is_empty() => survivors.push((number, mutant)),
                (_, outcome) => outcome.into_iter().for_each(|outcome| trial.record(number, *outcome)),
            }
        }
        let survivors = Mutex::new(survivors);
        let checked = Trial::in_each(workspaces, |workspace| {
            std::iter::from_fn(|| locked(&survivors).pop()).try_for_each(|(number, mutant)| {
                self.take_forks_out(workspace)?;
                check_builds(trial, workspace, mutant, builds).map(|outcome| trial.record(number, outcome))
            })
        });
        checked.into_iter().collect::<Result<(), _>>().map(|()| !ready.contains(&false))
    }

    /// Takes mutants from `waiting` for as long as Jest's transformer answers, and says of each whether it compiles.
    fn compile(
        &self,
        workspace: &mut dyn Workspace,
        waiting: &Mutex<Vec<Numbered>>,
    ) -> Result<Vec<(usize, bool)>, Error> {
        self.take_forks_out(workspace)?;
        let command = server::command(workspace, &self.runner, "compile", &[], self.trial.options.longest);
        let (root, mut asked, mut compiled) = (workspace.root().to_owned(), None, Vec::new());
        hook::converse(workspace, &command, |reply: Option<Reply>| {
            let Some(reply) = reply else { return Flow::Continue };
            compiled.extend(asked.take().map(|(number, _)| (number, reply.ending == Ending::Passed)));
            asked = locked(waiting).pop();
            asked.map_or(Flow::Abort, |(_, mutant)| {
                hook::send(&Request::Compile { path: root.join(&mutant.source.path), text: mutant.text() })
            })
        })?;
        Ok(compiled)
    }

    /// False if the project doesn't build with them. Tests may load what a build makes.
    fn put_forks_in(&self, workspace: &mut dyn Workspace) -> Result<bool, Error> {
        if !locked(&self.forked).insert(workspace.root().to_owned()) {
            return Ok(true);
        }
        self.texts.iter().try_for_each(|(source, text)| workspace.write(&source.path, text))?;
        let options = self.trial.options;
        for build in options.suite.builds.iter().filter(|build| !self.runner.only_checks_types(build)) {
            if run(workspace, build, false, options.longest)?.exit != Exit::Code(0) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// This also undoes what the tests have done to tracked files.
    fn take_forks_out(&self, workspace: &mut dyn Workspace) -> Result<(), Error> {
        if !locked(&self.forked).remove(workspace.root()) {
            return Ok(());
        }
        workspace.restore()?;
        self.texts.iter().try_for_each(|(source, _)| workspace.write(&source.path, &source.text))
    }
}
