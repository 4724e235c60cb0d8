//! Finds out which of a change's new tests really fail. One that doesn't load or compile shows nothing.

use gatecrew_error::Result;
use gatecrew_project::new_tests;
use gatecrew_protocol::{Outcome, Prove, Proved, TriedTest};
use gatecrew_results::is_called;
use gatecrew_workspace::Change;

use super::checks::Ran;
use super::lease::Ended;
use super::probe::testing;
use super::{EffectContext, Performer};

/// A changed file, and the tests that it has gained.
struct TestFile {
    change: Change,
    path: String,
    /// Empty where tests can't be told apart, and the whole file stands for one.
    names: Vec<String>,
}

impl Performer {
    /// Each file's tests run without the other new ones: names repeat, and many runners stop at a failure.
    pub(super) fn prove(&self, context: &EffectContext, prove: &Prove) -> Result<Outcome> {
        let (at, checks) = (&prove.at.commit, testing(&prove.checks));
        let red = |commit: &str| {
            Ok::<_, gatecrew_error::Error>(
                match self.run_in_order(context, commit, prove.setup.as_deref(), &checks)? {
                    Ran::All(ended) => Some(ended.into_iter().filter(|ended| !ended.result.passed).collect()),
                    Ran::Interrupted => None,
                    Ran::SetupFailed(_) => Some(Vec::new()),
                },
            )
        };
        let all = self.test_files(&prove.origin.commit, at)?;
        let (mut tests, mut idle, mut red_before) = (Vec::new(), Vec::new(), None::<Vec<Ended>>);
        for test_file in self.test_files(&prove.base.commit, at)? {
            let others = all.iter().filter(|other| other.path != test_file.path);
            let others: Vec<_> = others.map(|other| other.change.clone().undone()).collect();
            let tree = self.repository.tree_with(at, &others)?;
            let commit = self.repository.commit_unsigned(&tree, &[at], "One file's new tests")?;
            let Some(now) = red(&commit)? else { return Ok(Outcome::Interrupted) };
            if !now.is_empty() && red_before.is_none() {
                let Some(before) = red(&prove.origin.commit)? else { return Ok(Outcome::Interrupted) };
                red_before = Some(before);
            }
            let tried = test_file.tried(&now, red_before.as_deref().unwrap_or_default());
            if tried.iter().all(|test| test.failure.is_none()) {
                idle.push(test_file.change.undone());
            }
            tests.extend(tried);
        }
        let proves = tests.iter().any(|test| test.failure.is_some());
        let tree =
            if proves { self.repository.tree_with(at, &idle)?.into() } else { prove.base.tree.clone() };
        Ok(Proved { tests, tree }.into())
    }

    fn test_files(&self, base: &str, at: &str) -> Result<Vec<TestFile>> {
        let mut test_files = Vec::new();
        self.read_changes(&self.repository.changes(base, at)?, |edit| {
            let mut names = new_tests(&edit.path, edit.old.as_deref(), edit.new.as_deref());
            let parses = |text: &str| gatecrew_project::syntax(&edit.path, text).is_some();
            if parses("") && !edit.new.as_deref().is_some_and(parses) {
                // No runner reports a test of this name, so a broken or deleted file is put back.
                names = vec![edit.path.clone()];
            }
            let is_opaque = edit.old.is_none() && gatecrew_plan::is_code(&edit.path) && !parses("");
            if !names.is_empty() || is_opaque {
                test_files.push(TestFile { change: edit.change.clone(), path: edit.path, names });
            }
        })?;
        Ok(test_files)
    }
}

impl TestFile {
    /// `now` and `before` are the red checks with and without this file's new tests.
    fn tried(&self, now: &[Ended], before: &[Ended]) -> Vec<TriedTest> {
        let then = |ended: &Ended| before.iter().find(|old| old.result.name == ended.result.name);
        let test = |name: &String, fails: &dyn Fn(&Ended) -> bool| TriedTest {
            file: self.path.clone(),
            name: name.clone(),
            failure: now.iter().find(|ended| fails(ended)).map(|ended| ended.result.clone()),
        };
        if self.names.is_empty() {
            return vec![test(&self.path, &|ended| then(ended).is_none())];
        }
        let fails = |ended: &Ended, name: &String| {
            let is_old = |failed| then(ended).is_some_and(|old| old.shown.tests.failed.contains(failed));
            ended.shown.tests.failed.iter().any(|failed| is_called(failed, name) && !is_old(failed))
        };
        self.names.iter().map(|name| test(name, &|ended| fails(ended, name))).collect()
    }
}
