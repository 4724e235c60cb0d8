//! Finds out which of a change's new tests really fail. One that doesn't load or compile shows nothing.

use gatecrew_engine::{Outcome, Prove, Proved, TriedTest};
use gatecrew_project::new_tests;
use gatecrew_workspace::Change;

use super::checks::Ran;
use super::instructions::undone;
use super::probe::testing;
use super::site::Ended;
use super::{Performer, Ticket};
use crate::error::Result;

/// A changed file, and the tests that it has gained.
struct Bearer {
    change: Change,
    path: String,
    /// Empty where tests can't be told apart, and the whole file stands for one.
    names: Vec<String>,
}

impl Performer {
    /// Each file's tests run without the other new ones: names repeat, and many runners stop at a failure.
    pub(super) fn prove(&self, ticket: &Ticket, prove: &Prove) -> Result<Outcome> {
        let (at, checks) = (&prove.at.commit, testing(&prove.checks));
        let red = |commit: &str| {
            Ok::<_, crate::Error>(
                match self.run_in_order(ticket, commit, prove.setup.as_deref(), &checks)? {
                    Ran::All(ended) => Some(ended.into_iter().filter(|ended| !ended.result.passed).collect()),
                    Ran::Not(Outcome::Interrupted) => None,
                    Ran::Not(_) => Some(Vec::new()),
                },
            )
        };
        let all = self.bearers(&prove.origin.commit, at)?;
        let (mut tests, mut idle, mut red_before) = (Vec::new(), Vec::new(), None::<Vec<Ended>>);
        for bearer in self.bearers(&prove.base.commit, at)? {
            let others = all.iter().filter(|other| other.path != bearer.path);
            let others: Vec<_> = others.map(|other| undone(other.change.clone())).collect();
            let tree = self.repository.tree_with(at, &others)?;
            let commit = self.repository.commit_unsigned(&tree, &[at], "One file's new tests")?;
            let Some(now) = red(&commit)? else { return Ok(Outcome::Interrupted) };
            if !now.is_empty() && red_before.is_none() {
                let Some(before) = red(&prove.origin.commit)? else { return Ok(Outcome::Interrupted) };
                red_before = Some(before);
            }
            let tried = bearer.tried(&now, red_before.as_deref().unwrap_or_default());
            if tried.iter().all(|test| test.failure.is_none()) {
                idle.push(undone(bearer.change));
            }
            tests.extend(tried);
        }
        let proves = tests.iter().any(|test| test.failure.is_some());
        let tree = if proves { self.repository.tree_with(at, &idle)? } else { prove.base.tree.clone() };
        Ok(Proved { tests, tree }.into())
    }

    fn bearers(&self, base: &str, at: &str) -> Result<Vec<Bearer>> {
        let mut bearers = Vec::new();
        self.read_changes(&self.repository.changes(base, at)?, |edit| {
            let mut names = new_tests(&edit.path, edit.old.as_deref(), edit.new.as_deref());
            let parses = |text: &str| gatecrew_project::syntax(&edit.path, text).is_some();
            if parses("") && !edit.new.as_deref().is_some_and(parses) {
                // No runner reports a test of this name, so a broken or deleted file is put back.
                names = vec![edit.path.clone()];
            }
            let is_opaque = edit.old.is_none() && gatecrew_plan::is_code(&edit.path) && !parses("");
            if !names.is_empty() || is_opaque {
                bearers.push(Bearer { change: edit.change.clone(), path: edit.path, names });
            }
        })?;
        Ok(bearers)
    }
}

impl Bearer {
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
            let is_old = then(ended).is_some_and(|old| old.failing_tests.contains(name));
            ended.failing_tests.contains(name) && (!is_old || ended.result.files.contains(&self.path))
        };
        self.names.iter().map(|name| test(name, &|ended| fails(ended, name))).collect()
    }
}
