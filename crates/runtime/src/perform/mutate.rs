//! Mutation testing: finds a request's mutants in git, and lends sandboxed workspaces to those who try them.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use gatecrew_error::{At, Error, Result};
use gatecrew_mutate::{self as mutate, Command, Source, Suite};
use gatecrew_plan::{Check, Paths};
use gatecrew_process::{Exit, Stop, Watcher};
use gatecrew_protocol::{CheckResult, Fate, Mutant, Mutate, Mutated, Outcome, Reach};
use gatecrew_views::words::count;
use gatecrew_workspace::{Mode, Purpose, Workspace};

use super::lease::{Setup, shell_job};
use super::services::Services;
use super::shared_packages::Sharing;
use super::{EffectContext, Performer};

/// A larger file is not written by hand.
const LARGEST: u64 = 1 << 20;
/// Progress is told at most this often.
const PULSE: Duration = Duration::from_secs(2);

/// The files within a request's reach, each with the lines that are.
type Sources = BTreeMap<String, (Arc<Source>, Vec<Range<u32>>)>;

impl Performer {
    pub(super) fn mutate(&self, context: &EffectContext, request: &Mutate) -> Result<Outcome> {
        let (mutants, unmutated) = find(context, request, &self.sources(request)?);
        let mutants = mutate::spread(mutants, request.shard.index, request.shard.of);
        let (mut mutated, suite) = (Mutated { unmutated, ..Mutated::default() }, suite(&request.checks));
        if suite.tests.is_empty() && !(mutants.is_empty() && mutated.unmutated.is_empty()) {
            mutated.skipped = Some("The project has no check that runs tests.".into());
        }
        if mutants.is_empty() || mutated.skipped.is_some() {
            return Ok(mutated.into());
        }

        context.activity(format!("{} to try", count(mutants.len(), "mutant")));
        context.activity("The tests are first built and run without a mutant.".into());
        let told = Mutex::new((0, 0, Instant::now()));
        let progress = |_: &mutate::Mutant, outcome| {
            let (tried, survived, last) = &mut *told.lock().unwrap_or_else(PoisonError::into_inner);
            (*tried, *survived) = (*tried + 1, *survived + usize::from(outcome == mutate::Outcome::Survived));
            if *tried == 1 || last.elapsed() >= PULSE {
                *last = Instant::now();
                context.activity(format!("{tried} of {} tried, {survived} survived", mutants.len()));
            }
        };
        let options = mutate::Options {
            suite: &suite,
            budget: request.budget,
            longest: self.plan.settings.limits.call_timeout,
            workers: std::thread::available_parallelism().map_or(1, NonZero::get),
            fast_paths: mutate::fast_paths(),
            progress: &progress,
        };
        match mutate::judge(&mutants, &MutantWorkspaces { performer: self, context, request }, &options) {
            Ok(outcomes) => {
                let mut tried: Vec<_> = mutants
                    .iter()
                    .zip(outcomes)
                    .filter_map(|(mutant, outcome)| Some((mutant, outcome?)))
                    .collect();
                tried.sort_by_key(|(mutant, _)| (&mutant.source.path, mutant.line, mutant.place.start));
                mutated.unreached = mutants.len() - tried.len();
                mutated.mutants =
                    tried.into_iter().map(|(mutant, outcome)| described(mutant, outcome)).collect();
            }
            Err(mutate::Error::Stopped) => return Ok(Outcome::Interrupted),
            Err(mutate::Error::RedBaseline { command, output }) => {
                let log = self.detail(&context.key, "baseline.log");
                std::fs::write(&log, output).at(&log)?;
                mutated.skipped = Some(format!("The baseline is red: `{command}` fails without any mutant."));
            }
            Err(mutate::Error::Workspace(error)) if error.is::<SetupFailed>() => {
                mutated.skipped = Some(error.to_string());
            }
            Err(error) => return Ok(Outcome::Broken(error.to_string())),
        }
        Ok(mutated.into())
    }

    fn sources(&self, request: &Mutate) -> Result<Sources> {
        let commit = &request.at.commit;
        let (changed, paths) = match &request.reach {
            Reach::ChangedSince(base) => {
                (Some(self.repository.changed_lines(base, commit)?), Paths::default())
            }
            Reach::Paths(paths) => (None, Paths::new(paths).unwrap_or_default()),
        };
        let files = self.repository.files(commit)?.into_iter();
        let reached =
            files.filter(|file| matches!(file.mode, Mode::File | Mode::Executable)).filter_map(|file| {
                let path =
                    file.path.to_str().filter(|path| mutate::is_source(path) && paths.allows(path, false))?;
                let lines = match &changed {
                    Some(changed) => changed.get(&file.path)?.clone(),
                    None => Vec::from_iter(Some(1..u32::MAX)),
                };
                Some((file.blob, (path.to_owned(), lines)))
            });
        let (blobs, reached): (Vec<_>, Vec<_>) = reached.unzip();
        let texts = self.repository.read_blobs(&blobs, LARGEST)?;
        let sources = reached.into_iter().zip(texts).filter_map(|((path, lines), text)| {
            let source = Source::new(&path, String::from_utf8(text?).ok()?)?;
            Some((path, (source, lines)))
        });
        Ok(sources.collect())
    }
}

/// The request's mutants, and the files that have none because no grammar reads them.
fn find(context: &EffectContext, request: &Mutate, sources: &Sources) -> (Vec<mutate::Mutant>, Vec<String>) {
    let has = |lines: &[Range<u32>], line: u32| lines.iter().any(|lines| lines.contains(&line));
    let (mut mutants, mut unread) = (Vec::new(), Vec::new());
    for (path, (source, lines)) in sources {
        match source.mutants() {
            Some(_) if request.proposed.is_some() => {}
            Some(all) => mutants.extend(all.into_iter().filter(|mutant| has(lines, mutant.line))),
            None => unread.push(path.clone()),
        }
    }
    for one in request.proposed.iter().flatten() {
        let file = one.file.trim_start_matches("./");
        let source = sources
            .get(file)
            .filter(|(_, lines)| unread.iter().any(|path| path == file) && has(lines, one.line));
        let proposed =
            |source| mutate::Mutant::proposed(source, one.line, &one.original, &one.replacement, &one.abort);
        let why = match source.map(|(source, _)| proposed(source)) {
            Some(Some(mutant)) => {
                mutants.extend((!mutants.contains(&mutant)).then_some(mutant));
                continue;
            }
            Some(None) => "its original text is not there, it changes nothing, or it has no abort",
            None => "that is not among the lines that were asked about",
        };
        context.note(format!("The break proposed for {file}:{} was refused: {why}.", one.line));
    }
    unread.retain(|path| mutants.iter().all(|mutant| mutant.source.path != *path));
    (mutants, unread)
}

/// Final checks are slow, so they are the tests only if there are no others.
fn suite(checks: &[Check]) -> Suite {
    let of = |all: bool| {
        let checks = checks.iter().filter(|check| all || !check.is_final);
        Suite::of(checks.map(|check| (check.name.as_str(), check.run.as_str())))
    };
    Some(of(false)).filter(|suite| !suite.tests.is_empty()).unwrap_or_else(|| of(true))
}

fn described(mutant: &mutate::Mutant, outcome: mutate::Outcome) -> Mutant {
    let outcome = match outcome {
        mutate::Outcome::Killed => Fate::Killed,
        mutate::Outcome::Survived => Fate::Survived,
        mutate::Outcome::Uncovered => Fate::Uncovered,
        mutate::Outcome::Timeout => Fate::Timeout,
        mutate::Outcome::Unviable => Fate::Unviable,
    };
    Mutant {
        file: mutant.source.path.clone(),
        line: mutant.line,
        original: mutant.original().to_owned(),
        replacement: mutant.replacement.clone(),
        outcome,
        function: mutant.function.as_ref().map(|function| function.name.clone()).unwrap_or_default(),
        diff: matches!(outcome, Fate::Survived | Fate::Uncovered).then(|| mutant.diff()),
        reason: None,
    }
}

#[derive(Debug, thiserror::Error)]
#[error("The baseline is red: the setup `{}` fails.", .0.command)]
struct SetupFailed(CheckResult);

struct MutantWorkspaces<'a> {
    performer: &'a Performer,
    context: &'a EffectContext,
    request: &'a Mutate,
}

struct MutantWorkspace<'a> {
    performer: &'a Performer,
    stop: Stop,
    _services: Services,
    workspace: Workspace,
}

fn broken(error: impl Into<Error>) -> mutate::Error {
    mutate::Error::Workspace(Box::new(error.into()))
}

impl mutate::Workspaces for MutantWorkspaces<'_> {
    fn lease(&self, number: usize) -> Result<Box<dyn mutate::Workspace + '_>, mutate::Error> {
        let Self { performer, context, request } = self;
        // A key of its own gives each setup a log of its own.
        let (key, stop) = (context.key.piece(format!("w{number}")), context.stop.clone());
        let context = EffectContext::new(key, None, stop.clone(), context.sender.clone());
        let mut lease =
            performer.lease(&context, Purpose::Check, &request.at.commit, "mutants").map_err(broken)?;
        lease.sharing = Sharing::Any;
        match lease.set_up(request.setup.as_deref()).map_err(broken)? {
            Setup::Ready => Ok(Box::new(MutantWorkspace {
                performer,
                stop,
                _services: lease.services,
                workspace: lease.workspace,
            })),
            Setup::Failed(result) => Err(mutate::Error::Workspace(Box::new(SetupFailed(*result)))),
            Setup::Interrupted => Err(mutate::Error::Stopped),
        }
    }
}

impl mutate::Workspace for MutantWorkspace<'_> {
    fn root(&self) -> &Path {
        self.workspace.path()
    }

    fn scratch(&self) -> &Path {
        self.workspace.tmp()
    }

    fn run(&mut self, command: &Command, watcher: &mut dyn Watcher) -> Result<Exit, mutate::Error> {
        let Performer { sandbox, plan, run, .. } = self.performer;
        let mut job = shell_job(sandbox, &plan.settings, run, &self.workspace, &["-c", &command.script])
            .map_err(broken)?;
        job.env.extend(command.env.iter().map(|(name, value)| (name.into(), value.into())));
        (job.keep_stdin_open, job.stdin) =
            (command.stdin.is_some(), command.stdin.clone().unwrap_or_default());
        (job.deadlines.total, job.stop) = (command.deadline, self.stop.clone());
        match gatecrew_process::run(job, watcher).map_err(broken)? {
            Exit::Stopped => Err(mutate::Error::Stopped),
            exit => Ok(exit),
        }
    }

    fn restore(&mut self) -> Result<(), mutate::Error> {
        self.workspace.restore().map_err(broken)
    }
}
