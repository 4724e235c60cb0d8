//! Makes source files unusable in a scratch commit, to see whether the tests notice.
//!
//! A try that stays green settles all of its files. A red one settles those that its failure names, and the others
//! are tried again, for as long as that is cheap. A file that is left in doubt counts as noticed.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use gatecrew_error::Result;
use gatecrew_plan::{Check, is_code};
use gatecrew_project::{Unusable, is_own_code, is_test_path};
use gatecrew_protocol::{CheckResult, Outcome, Spoil, Spoiled, Target, TestsEnding, Unspoiled};
use gatecrew_workspace::Replacement;

use super::checks::Ran;
use super::{EffectContext, Performer};

/// Beyond the first try for each language there are at most this many, and only one of them begins after that time.
const MOST_FURTHER_TRIES: usize = 8;
const TIME_FOR_FURTHER_TRIES: Duration = Duration::from_secs(15);
/// A test may wait for ever on a thread that has met the trap. So a check gets this, and thrice its usual time.
const SLACK: Duration = Duration::from_secs(30);

struct File {
    path: String,
    is_new: bool,
    unusable: Unusable,
}

enum Tried {
    Unnoticed,
    /// With the files that the failure names.
    Noticed(Vec<String>),
    Interrupted,
}

impl Performer {
    pub(super) fn spoil(&self, context: &EffectContext, spoil: &Spoil) -> Result<Outcome> {
        let (mut open, mut unnoticed, began) = (self.targets(spoil)?, Vec::new(), Instant::now());
        let languages = open.len();
        for tries in 0..languages + MOST_FURTHER_TRIES {
            let has_time = tries <= languages || began.elapsed() < TIME_FOR_FURTHER_TRIES;
            let Some(files) = open.pop_front().filter(|_| has_time) else { break };
            match self.try_without(context, spoil, &files)? {
                Tried::Interrupted => return Ok(Outcome::Interrupted),
                Tried::Unnoticed => unnoticed.extend(files.into_iter().map(|file| file.path)),
                Tried::Noticed(_) if !matches!(spoil.target, Target::ChangedSince(_)) => {}
                Tried::Noticed(named) => open.extend(in_doubt(files, &named)),
            }
        }
        unnoticed.sort();
        Ok(Spoiled { unnoticed }.into())
    }

    /// The files that are made unusable together at first: the tests, or the changed code of each language.
    fn targets(&self, spoil: &Spoil) -> Result<VecDeque<Vec<File>>> {
        let named = |path: PathBuf| path.into_os_string().into_string().ok().filter(|path| is_code(path));
        let unreadable = |path| File { path, is_new: false, unusable: Unusable::Unknown };
        match &spoil.target {
            Target::Tests => {
                let code =
                    self.repository.files(&spoil.at.commit)?.into_iter().filter_map(|file| named(file.path));
                let (tests, others): (Vec<String>, Vec<String>) = code.partition(|path| is_test_path(path));
                // Some languages keep their tests inside the source.
                let paths = if tests.is_empty() { others } else { tests };
                Ok([paths.into_iter().map(unreadable).collect()].into())
            }
            Target::Files(paths) => Ok([paths.iter().cloned().map(unreadable).collect()].into()),
            Target::ChangedSince(base) => {
                let mut changes = self.repository.changes(base, &spoil.at.commit)?;
                changes.retain(|change| {
                    change.new_blob.is_some()
                        && change.new_blob != change.old_blob
                        && named(change.path.clone()).is_some_and(|path| is_own_code(&path))
                });
                let mut languages: BTreeMap<_, Vec<File>> = BTreeMap::new();
                self.read_changes(&changes, |edit| {
                    let unusable = Unusable::of(&edit.path, edit.new.as_deref().unwrap_or_default());
                    let ending = edit.path.rsplit('.').next().unwrap_or_default().to_owned();
                    // A file that can't be compiled would keep the others from running.
                    let kind = (unusable == Unusable::Declarations, unusable == Unusable::Unknown);
                    let file = File { path: edit.path, is_new: edit.old.is_none(), unusable };
                    languages.entry((ending, kind)).or_default().push(file);
                })?;
                Ok(languages.into_values().collect())
            }
        }
    }

    fn try_without(&self, context: &EffectContext, spoil: &Spoil, files: &[File]) -> Result<Tried> {
        let unusable = |it: &File| (PathBuf::from(&it.path), Replacement::Bytes(it.unusable.text().into()));
        let tree =
            self.repository.tree_with(&spoil.at.commit, &Vec::from_iter(files.iter().map(unusable)))?;
        let commit =
            self.repository.commit_unsigned(&tree, &[&spoil.at.commit], "Make source files unusable")?;

        let before = |check: &Check| spoil.before.iter().find(|before| before.check == check.name);
        let needs_tests = spoil.before.iter().any(|before| before.runs_tests)
            && files.iter().any(|file| file.unusable != Unusable::Declarations);
        let vouches = |check: &Check| !needs_tests || before(check).is_some_and(|before| before.runs_tests);
        let last = spoil.checks.iter().rposition(vouches).map_or(0, |last| last + 1);
        let lease =
            if context.stop.is_fired() { None } else { self.lease_for_checks(context, &commit, false)? };
        let Some(mut lease) = lease else { return Ok(Tried::Interrupted) };
        let checks = spoil.checks[..last].iter().filter(|check| vouches(check) || !check.only_reads());
        let checks: Vec<Check> = checks.cloned().collect();
        let slowest = spoil.before.iter().map(|before| Duration::from_millis(before.millis)).max();
        lease.patience = slowest.map(|usual| usual * 3 + SLACK);
        // After a build that failed, the tests might run what was built before, so that try shows nothing.
        let settles = |check: &Check, result: &CheckResult| {
            (vouches(check) || check.builds()) && is_worse(result, before(check))
        };
        Ok(match self.run_until(&mut lease, spoil.setup.as_deref(), &checks, settles)? {
            Ran::Interrupted => Tried::Interrupted,
            Ran::SetupFailed(setup) => Tried::Noticed(setup.files),
            Ran::All(ended) => {
                let red = checks.iter().zip(ended).find(|(check, ended)| settles(check, &ended.result));
                red.map_or(Tried::Unnoticed, |(_, ended)| Tried::Noticed(ended.result.files))
            }
        })
    }
}

/// Whether the engine would hold `result` against the work.
fn is_worse(result: &CheckResult, before: Option<&Unspoiled>) -> bool {
    let Some(before) = before else { return !result.passed };
    let passed_tests = result.tests.as_ref().map_or(0, |tests| tests.passed);
    before.is_green && !result.passed
        || result.failures.iter().any(|failure| !before.failures.contains(failure))
        || passed_tests < before.passed_tests && result.ending() != Some(TestsEnding::Cached)
}

/// What is left to try after `files` were noticed by a failure that has `named` some. New files are the likeliest
/// to have no test, so they go first and by themselves.
fn in_doubt(mut files: Vec<File>, named: &[String]) -> impl Iterator<Item = Vec<File>> + use<> {
    let tried = files.len();
    files.retain(|file| tried > 1 && !named.contains(&file.path));
    files.sort_by_key(|file| !file.is_new);
    let middle = match files.partition_point(|file| file.is_new) {
        new if 0 < new && new < files.len() => new,
        _ if files.len() == tried => tried / 2,
        _ => 0,
    };
    let rest = files.split_off(middle);
    [files, rest].into_iter().filter(|files| !files.is_empty())
}
