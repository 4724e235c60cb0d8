//! The fast path for Rust under `cargo test` or `cargo nextest run`.
//!
//! All mutants are compiled at once, as branches that a switch chooses between at run time. Traced runs show
//! which tests reach each fork. A mutant then meets those tests singly, the likeliest killer first, and if it lives
//! through them, every test program as cargo would start it. Doc tests are compiled once, and kept as programs.

mod bench;
mod cargo;
mod schemata;

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use self::bench::{Bench, Probe};
use self::cargo::Cargo;
use self::schemata::{Branch, Schemata};
use crate::litter::Inventory;
use crate::trial::together;
use crate::{Error, FastPath, Language, Outcome, Trial, Workspace, locked};

/// The most builds in which to find the branches that don't compile. One error can hide others.
const BUILDS: usize = 12;
/// For guessing how long the mutants will take: one in so many needs the whole suite, and each needs a job.
const HARDY: u32 = 5;
const JOB: Duration = Duration::from_millis(20);

pub(crate) struct Switching;

/// How many mutants each test has killed, in each function of each file.
type Kills = HashMap<(String, Option<usize>), HashMap<String, u32>>;

fn function(Branch { mutant, .. }: &Branch) -> (String, Option<usize>) {
    (mutant.source.path.clone(), mutant.function.as_ref().map(|function| function.range.start))
}

impl FastPath for Switching {
    fn try_judge(&self, trial: &Trial, workspaces: &mut [Box<dyn Workspace + '_>]) -> Result<(), Error> {
        let (suite, longest) = (trial.options.suite, trial.options.longest);
        let commands: Option<Vec<_>> =
            suite.builds.iter().chain(&suite.tests).map(|one| Cargo::of(one)).collect();
        let Some(commands) = commands.filter(|_| suite.tests.len() == 1) else { return Ok(()) };
        let Some(test) = commands.last().filter(|test| test.runs_tests()) else { return Ok(()) };
        let rust =
            trial.open().into_iter().filter(|(_, mutant)| mutant.source.language == Some(Language::Rust));
        let mut schemata = Schemata::new(rust);
        if schemata.branches().next().is_none() {
            return Ok(());
        }

        let (first, began) = (workspaces[0].as_mut(), Instant::now());
        let (mut bench, mut builds) = (Bench::new(first, longest), 1);
        loop {
            let may_pass = match bench.compile(first, &schemata, &commands)? {
                true if bench.record(first, test)? => break,
                // A doc test may use a `const fn` in a constant.
                true => schemata.keep_const(|_| true),
                false => schemata.take_out(&bench.build.complaints),
            };
            builds += 1;
            if builds > BUILDS || !may_pass {
                return Ok(());
            }
        }
        let Some(probes) = bench.learn(first, !test.is_nextest())? else { return Ok(()) };
        let preparing = began.elapsed();
        let reached = settle_unreached(trial, first, &schemata, &bench, &probes);

        let suite_time: Duration = wholes(&probes).map(|probe| probe.wall).sum();
        let work = (suite_time / HARDY + JOB).saturating_mul(reached.len().try_into().unwrap_or(u32::MAX));
        let mut crew = vec![(bench, probes)];
        // Each further workspace needs a build of its own, which has to pay for itself.
        if workspaces.len() > 1 && work.min(trial.options.budget) > 2 * preparing {
            enlist(&mut crew, workspaces, &schemata, &commands, longest)?;
        }

        let (waiting, kills) = (Mutex::new(reached.into_iter()), Mutex::new(Kills::new()));
        let next = || locked(&waiting).next().filter(|_| trial.has_time());
        let ended = together(workspaces.iter_mut().zip(&crew), |(workspace, (bench, probes))| {
            let (inventory, mut intact) = (Inventory::take(workspace.root()), true);
            let mut next = || {
                intact &= inventory.sweep();
                let branch = intact.then(next)??;
                Some((branch, line_up(branch, probes, locked(&kills).entry(function(branch)).or_default())))
            };
            let hear = |branch: &Branch, outcome, killer: Option<&Probe>| {
                trial.record(branch.number, outcome);
                if let Some(test) = killer.and_then(|probe| probe.test.clone()) {
                    *locked(&kills).entry(function(branch)).or_default().entry(test).or_default() += 1;
                }
            };
            while bench.try_branches(workspace.as_mut(), probes, &mut next, hear)? {}
            Ok(())
        });
        ended.into_iter().collect()
    }
}

fn wholes(probes: &[Probe]) -> impl Iterator<Item = &Probe> {
    probes.iter().filter(|probe| probe.test.is_none())
}

/// Records the outcomes that need no run, and returns the branches to try, in the trial's order. Code that runs
/// in the compiler is in neither.
fn settle_unreached<'s, 'a>(
    trial: &Trial,
    workspace: &dyn Workspace,
    schemata: &'s Schemata<'a>,
    bench: &Bench,
    probes: &[Probe],
) -> Vec<&'s Branch<'a>> {
    schemata.unviable.iter().for_each(|number| trial.record(*number, Outcome::Unviable));
    let root = workspace.root().canonicalize().unwrap_or_else(|_| workspace.root().to_owned());
    let mut reached = Vec::new();
    for branch in schemata.branches() {
        let path = root.join(&branch.mutant.source.path);
        if bench.early.contains(&branch.fork)
            || bench.build.macros.iter().any(|folder| path.starts_with(folder))
        {
            continue;
        }
        if probes.iter().any(|probe| probe.forks.contains(&branch.fork)) {
            reached.push(branch);
        } else if !bench.documented.contains(&branch.fork) {
            trial.record(branch.number, Outcome::Uncovered);
        }
    }
    reached.sort_by_key(|branch| branch.number);
    reached
}

/// Prepares the other workspaces too, unless the tests fail there or get in each other's way.
fn enlist(
    crew: &mut Vec<(Bench, Vec<Probe>)>,
    workspaces: &mut [Box<dyn Workspace + '_>],
    schemata: &Schemata,
    commands: &[Cargo],
    longest: Duration,
) -> Result<(), Error> {
    let test = &commands[commands.len() - 1];
    let built = Trial::in_each(&mut workspaces[1..], |workspace| {
        let mut bench = Bench::new(workspace, longest);
        let is_ready = bench.compile(workspace, schemata, commands)? && bench.record(workspace, test)?;
        Ok(is_ready.then_some(bench))
    });
    let Some(others): Option<Vec<Bench>> = built.into_iter().collect::<Result<_, Error>>()? else {
        return Ok(());
    };
    let benches = [&crew[0].0].into_iter().chain(&others);
    let learnt = together(workspaces.iter_mut().zip(benches), |(workspace, bench)| {
        bench.learn(workspace.as_mut(), !test.is_nextest())
    });
    if let Some(learnt) = learnt.into_iter().collect::<Result<Option<Vec<_>>, _>>()? {
        let first = crew.remove(0).0;
        crew.extend([first].into_iter().chain(others).zip(learnt));
    }
    Ok(())
}

/// The probes for a mutant, in order. Caches and statics can hide a fork from a test, so all test programs are
/// among them. A doc test has a process to itself, which hides nothing.
fn line_up<'p>(branch: &Branch, probes: &'p [Probe], kills: &HashMap<String, u32>) -> Vec<&'p Probe> {
    let reaches = |probe: &Probe| probe.forks.contains(&branch.fork);
    let mut singles: Vec<&Probe> =
        probes.iter().filter(|probe| probe.test.is_some() && reaches(probe)).collect();
    let killed = |probe: &Probe| probe.test.as_ref().and_then(|test| kills.get(test)).copied().unwrap_or(0);
    singles.sort_by_key(|probe| probe.wall / (1 + 4 * killed(probe)));
    let mut programs: Vec<&Probe> = wholes(probes).filter(|probe| !probe.is_doc || reaches(probe)).collect();
    programs.sort_by_key(|probe| (!reaches(probe), probe.wall));
    // Past this, it is quicker to run them all together.
    let mut left = Some(programs.iter().map(|probe| probe.wall).sum::<Duration>() / 2);
    singles.retain(|probe| {
        let has_time = left.is_some();
        left = left.and_then(|left| left.checked_sub(probe.wall));
        has_time
    });
    [singles, programs].concat()
}
