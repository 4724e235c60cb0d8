//! The path that works everywhere: edit a file, build, run the tests, and put the file back.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use gatecrew_process::{Capture, Exit, Flow, Stream};

use crate::litter::Inventory;
use crate::{Command, Error, Language, Mutant, Outcome, Source, Trial, Workspace, pattern};

/// Keeps a mutant that allocates without end from taking the machine down. In KiB, for each process.
pub(crate) const MEMORY_CAP: &str = "ulimit -d 4194304 2>/dev/null";
/// A test command may take this many times as long as it did without a mutant, and the slack.
pub(crate) const PATIENCE: u32 = 3;
pub(crate) const SLACK: Duration = Duration::from_secs(5);
/// What the compilers and shells of languages without a table say.
const BUILD_ERROR: &str = r"(?i)syntax ?error|parse error|:\d+: (fatal )?error: |\berror CS\d+";

/// How the suite runs without a mutant.
struct Baseline {
    /// For each test command, its time and output.
    tests: Vec<(Duration, String)>,
    capped: bool,
}

pub(crate) struct Ran {
    pub exit: Exit,
    took: Duration,
    output: String,
}

pub(crate) fn judge(trial: &Trial, mut workspaces: &mut [Box<dyn Workspace + '_>]) -> Result<(), Error> {
    let open = trial.open();
    let sources: BTreeMap<_, _> =
        open.iter().map(|(_, mutant)| (&mutant.source.path, &*mutant.source)).collect();
    let sources: Vec<&Source> = sources.into_values().collect();
    // All at once, as the mutants will be: tests that get in each other's way would seem to kill them.
    let all = Trial::in_each(workspaces, |workspace| Baseline::take(trial, workspace, &sources, true));
    let baseline = match all.into_iter().collect::<Result<Vec<_>, _>>() {
        Ok(all) => all.into_iter().max_by_key(Baseline::took).expect("an open mutant has a workspace"),
        Err(Error::RedBaseline { .. }) => {
            workspaces = &mut workspaces[..1];
            Baseline::take(trial, workspaces[0].as_mut(), &sources, false)?
        }
        Err(error) => return Err(error),
    };

    let places = Mutex::new(open.chunk_by(|a, b| a.1.shares_place_with(b.1)));
    let next = || places.lock().ok()?.next().filter(|_| trial.has_time());
    let ended = Trial::in_each(workspaces, |workspace| {
        std::iter::from_fn(next).try_for_each(|place| baseline.judge_place(trial, workspace, place))
    });
    ended.into_iter().collect()
}

/// The outcome of a mutant that the tests reach and don't notice: a type checker may still refuse it.
pub(crate) fn check_types(
    trial: &Trial,
    workspace: &mut dyn Workspace,
    mutant: &Mutant,
) -> Result<Outcome, Error> {
    let (_, checkers) = trial.options.suite.builds_for(&mutant.source, workspace.root());
    check_builds(trial, workspace, mutant, checkers)
}

/// `Unviable` if one of these builds passes only without the mutant, and otherwise `Survived`.
pub(crate) fn check_builds<'b>(
    trial: &Trial,
    workspace: &mut dyn Workspace,
    mutant: &Mutant,
    builds: impl IntoIterator<Item = &'b String>,
) -> Result<Outcome, Error> {
    let source = &mutant.source;
    for checker in builds {
        let mut passes = |text: &str| {
            workspace.write(&source.path, text)?;
            let ran = run(workspace, checker, false, trial.options.longest);
            workspace.write(&source.path, &source.text)?;
            ran.map(|ran| ran.exit == Exit::Code(0))
        };
        if !passes(&mutant.text())? && passes(&source.text)? {
            return Ok(Outcome::Unviable);
        }
    }
    Ok(Outcome::Survived)
}

fn is_compiled(source: &Source) -> bool {
    source.language.is_none_or(|language| language.table().build_error.is_some())
}

pub(crate) fn run(
    workspace: &mut dyn Workspace,
    script: &str,
    capped: bool,
    deadline: Duration,
) -> Result<Ran, Error> {
    let command = Command {
        script: format!("ulimit -c 0; {}\n{script}", if capped { MEMORY_CAP } else { "" }),
        // Bytecode must lie where `write` removes it.
        env: vec![("PYTHONPYCACHEPREFIX".into(), String::new())],
        deadline,
        stdin: None,
    };
    let (mut output, began) = (Capture::new(32 << 10, 32 << 10), Instant::now());
    let exit = workspace.run(&command, &mut |_: Stream, bytes: &[u8]| {
        output.push(bytes);
        Flow::Continue
    })?;
    Ok(Ran { exit, took: began.elapsed(), output: output.text() })
}

impl Baseline {
    fn take(
        trial: &Trial,
        workspace: &mut dyn Workspace,
        sources: &[&Source],
        capped: bool,
    ) -> Result<Self, Error> {
        let first = Self::time(trial, workspace, sources, capped)?;
        // A cold build says little about how long a mutant may take.
        if first.took() > 2 * SLACK && sources.iter().any(|source| is_compiled(source)) {
            return Self::time(trial, workspace, sources, capped);
        }
        Ok(first)
    }

    /// Nor does a run that finds everything cached, so the files are written afresh.
    fn time(
        trial: &Trial,
        workspace: &mut dyn Workspace,
        sources: &[&Source],
        capped: bool,
    ) -> Result<Self, Error> {
        sources.iter().try_for_each(|source| workspace.write(&source.path, &source.text))?;
        let has_go = sources.iter().any(|source| source.language == Some(Language::Go));
        let uncached = if has_go { "export GOFLAGS=\"$(go env GOFLAGS) -count=1\"\n" } else { "" };
        let (suite, mut all) = (trial.options.suite, Vec::new());
        for command in suite.builds.iter().chain(&suite.tests) {
            let ran = run(workspace, &format!("{uncached}{command}"), capped, trial.options.longest)?;
            if ran.exit != Exit::Code(0) {
                workspace.restore()?;
                return Err(Error::RedBaseline { command: command.clone(), output: ran.output });
            }
            all.push((ran.took, ran.output));
        }
        workspace.restore()?;
        Ok(Self { tests: all.split_off(suite.builds.len()), capped })
    }

    fn took(&self) -> Duration {
        self.tests.iter().map(|(took, _)| *took).sum()
    }

    /// One probe serves all mutants of a place, and none is needed once a test has noticed one of them.
    fn judge_place(
        &self,
        trial: &Trial,
        workspace: &mut dyn Workspace,
        place: &[(usize, &Mutant)],
    ) -> Result<(), Error> {
        let (mut unnoticed, mut reached) = (Vec::new(), false);
        for (index, &(number, mutant)) in place.iter().enumerate() {
            if index > 0 && !trial.has_time() {
                break;
            }
            match self.try_text(trial, workspace, &mutant.source, &mutant.text())? {
                Outcome::Survived => unnoticed.push((number, mutant)),
                outcome => {
                    reached |= outcome != Outcome::Unviable;
                    trial.record(number, outcome);
                }
            }
        }
        if let Some((_, first)) = unnoticed.first() {
            let reached = reached || self.is_reached(trial, workspace, first)?;
            for (number, mutant) in unnoticed {
                trial.record(
                    number,
                    if reached { check_types(trial, workspace, mutant)? } else { Outcome::Uncovered },
                );
            }
        }
        Ok(())
    }

    /// If no abort builds there, nothing shows that the code never runs, and the gate fails closed.
    fn is_reached(
        &self,
        trial: &Trial,
        workspace: &mut dyn Workspace,
        mutant: &Mutant,
    ) -> Result<bool, Error> {
        for text in mutant.aborts() {
            match self.try_text(trial, workspace, &mutant.source, &text)? {
                Outcome::Unviable => {}
                outcome => return Ok(outcome != Outcome::Survived),
            }
        }
        Ok(true)
    }

    /// `Survived` here means only that nothing failed.
    fn try_text(
        &self,
        trial: &Trial,
        workspace: &mut dyn Workspace,
        source: &Source,
        text: &str,
    ) -> Result<Outcome, Error> {
        let inventory = Inventory::take(workspace.root());
        workspace.write(&source.path, text)?;
        let outcome = self.run_suite(trial, workspace, source);
        inventory.sweep();
        workspace.restore()?;
        workspace.write(&source.path, &source.text)?;
        outcome
    }

    fn run_suite(
        &self,
        trial: &Trial,
        workspace: &mut dyn Workspace,
        source: &Source,
    ) -> Result<Outcome, Error> {
        let (suite, longest) = (trial.options.suite, trial.options.longest);
        for build in suite.builds_for(source, workspace.root()).0 {
            if run(workspace, build, self.capped, longest)?.exit != Exit::Code(0) {
                return Ok(Outcome::Unviable);
            }
        }
        let slack = if is_compiled(source) { 2 * SLACK } else { SLACK };
        for (test, (usual, usual_output)) in suite.tests.iter().zip(&self.tests) {
            let ran = run(workspace, test, self.capped, (*usual * PATIENCE + slack).min(longest))?;
            match ran.exit {
                Exit::Code(0) => {}
                Exit::TimedOut => return Ok(Outcome::Timeout),
                _ => {
                    let complaint =
                        source.language.map_or(Some(BUILD_ERROR), |language| language.table().build_error);
                    // Tests of a compiler, or of a macro, print such words when all is well.
                    let unviable = complaint.map(pattern).is_some_and(|complaint| {
                        complaint.find_iter(&ran.output).count() > complaint.find_iter(usual_output).count()
                    });
                    return Ok(if unviable { Outcome::Unviable } else { Outcome::Killed });
                }
            }
        }
        Ok(Outcome::Survived)
    }
}
