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

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use gatecrew_process::{Exit, Flow};

use self::hunt::Hunt;
pub(crate) use self::runner::Runner;
use self::schemata::fork;
use self::server::{Ending, Reply, Request};
use self::survey::Survey;
use crate::general::{check_builds, run};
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
        let attempt = Attempt { trial, runner, texts: schemata::texts(&mutants) };
        let judged = attempt.judge(workspaces, mutants);
        workspaces.iter_mut().try_for_each(|workspace| attempt.take_forks_out(workspace.as_mut())).and(judged)
    }
}

struct Attempt<'a> {
    trial: &'a Trial<'a>,
    runner: Runner,
    texts: Vec<(&'a Source, String)>,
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
        let (mut rest, mut has_forks) = (mutants.as_slice(), true);
        while !rest.is_empty() && self.trial.has_time() {
            if !has_forks && !all(Trial::in_each(workspaces, |workspace| self.put_forks_in(workspace)))? {
                break;
            }
            let mut work = Duration::ZERO;
            let fitting = rest.iter().take(LARGEST_BATCH).take_while(|(number, _)| {
                let reaching = survey.files.iter().filter(|file| file.hits.contains(&fork(*number)));
                work += reaching.filter_map(|file| file.again).map(|(_, wall)| wall).sum();
                work <= share
            });
            let batch;
            (batch, rest) = rest.split_at(fitting.count().max(1));
            has_forks = self.judge_batch(workspaces, &survey, batch)?;
        }
        Ok(())
    }

    /// Returns whether the forks are still in place.
    fn judge_batch(
        &self,
        workspaces: &mut [Box<dyn Workspace + '_>],
        survey: &Survey,
        batch: &[Numbered],
    ) -> Result<bool, Error> {
        let (trial, builds) = (self.trial, &self.trial.options.suite.builds);
        // Those that the compiler, or a build, has yet to see.
        let held = Mutex::new(HashMap::new());
        let settle = |number, outcome| match self.runner.may_compile()
            || (outcome == Outcome::Survived && !builds.is_empty())
        {
            true => drop(locked(&held).insert(number, outcome)),
            false => trial.record(number, outcome),
        };
        let is_reached = |number: &usize| survey.files.iter().any(|file| file.hits.contains(&fork(*number)));
        let (reached, unreached): (Vec<_>, Vec<_>) =
            batch.iter().map(|(number, _)| *number).partition(is_reached);
        unreached.into_iter().for_each(|number| settle(number, Outcome::Uncovered));

        let (hunt, mut before) = (Hunt::new(trial, survey, &reached, &settle), usize::MAX);
        while let (files, work @ 1..) = hunt.wanted()
            && work < before
            && trial.has_time()
        {
            before = work;
            let crew = work.min(workspaces.len());
            let ready = Trial::in_each(&mut workspaces[..crew], |workspace| {
                Ok(hunt.pass(workspace, &self.runner, &files)? || self.put_forks_in(workspace)?)
            });
            if !all(ready)? {
                break;
            }
        }
        hunt.survivors().into_iter().for_each(|number| settle(number, Outcome::Survived));

        let held = std::mem::take(&mut *locked(&held));
        let mut held: Vec<_> = batch
            .iter()
            .filter_map(|&(number, mutant)| Some((number, mutant, *held.get(&number)?)))
            .collect();
        if held.is_empty() {
            return Ok(true);
        }
        held.sort_by_key(|(_, mutant, _)| &mutant.source.path);
        let held = Mutex::new(held);
        let checked = Trial::in_each(workspaces, |workspace| {
            self.take_forks_out(workspace)?;
            let mut compiled =
                if self.runner.may_compile() { self.compile(workspace, &held)? } else { Vec::new() };
            let mut next =
                || compiled.pop().or_else(|| locked(&held).pop().filter(|_| !self.runner.may_compile()));
            while let Some((number, mutant, outcome)) = next() {
                let is_last_word = outcome != Outcome::Survived;
                trial.record(
                    number,
                    if is_last_word { outcome } else { check_builds(trial, workspace, mutant, builds)? },
                );
            }
            Ok(false)
        });
        all(checked)
    }

    /// Takes mutants from `held` for as long as Jest's transformer answers. Those that it refuses become unviable.
    fn compile<'m>(
        &self,
        workspace: &mut dyn Workspace,
        held: &Mutex<Vec<(usize, &'m Mutant, Outcome)>>,
    ) -> Result<Vec<(usize, &'m Mutant, Outcome)>, Error> {
        let command = server::command(workspace, &self.runner, "compile", &[], self.trial.options.longest);
        let (root, mut asked, mut compiled) = (workspace.root().to_owned(), None, Vec::new());
        hook::converse(workspace, &command, |reply: Option<Reply>| {
            let Some(reply) = reply else { return Flow::Continue };
            let judged = |(number, mutant, outcome)| {
                (number, mutant, if reply.ending == Ending::Passed { outcome } else { Outcome::Unviable })
            };
            compiled.extend(asked.take().map(judged));
            asked = locked(held).pop();
            asked.map_or(Flow::Abort, |(_, mutant, _)| {
                hook::send(&Request::Compile { path: root.join(&mutant.source.path), text: mutant.text() })
            })
        })?;
        Ok(compiled)
    }

    /// False if the project doesn't build with them. Tests may load what a build makes.
    fn put_forks_in(&self, workspace: &mut dyn Workspace) -> Result<bool, Error> {
        workspace.restore()?;
        self.texts.iter().try_for_each(|(source, text)| workspace.write(&source.path, text))?;
        let options = self.trial.options;
        for build in options.suite.builds.iter().filter(|build| !self.runner.only_checks_types(build)) {
            if run(workspace, build, false, options.longest)?.exit != Exit::Code(0) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn take_forks_out(&self, workspace: &mut dyn Workspace) -> Result<(), Error> {
        self.texts.iter().try_for_each(|(source, _)| workspace.write(&source.path, &source.text))
    }
}

fn all(answers: Vec<Result<bool, Error>>) -> Result<bool, Error> {
    answers.into_iter().try_fold(true, |all, one| Ok(one? && all))
}
