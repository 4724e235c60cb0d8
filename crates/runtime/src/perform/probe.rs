//! Finds out which of a change's new tests fail without it. One that passes anyway shows nothing about it.

use std::collections::HashMap;

use gatecrew_error::Result;
use gatecrew_plan::Check;
use gatecrew_project::{new_tests, tests_on_base};
use gatecrew_protocol::{NewTest, Outcome, Probe, Probed};
use gatecrew_results::is_called;
use gatecrew_workspace::Replacement;

use super::checks::Ran;
use super::{EffectContext, Performer};

impl Performer {
    pub(super) fn probe(&self, context: &EffectContext, probe: &Probe) -> Result<Outcome> {
        let (mut tests, mut replacements) = (Vec::new(), Vec::new());
        let changes = self.repository.changes(&probe.base.commit, &probe.at.commit)?;
        let onto = probe.onto.as_ref().unwrap_or(&probe.base);
        // Tests inside a source file are laid over the code that they are to run against.
        let mut theirs = HashMap::new();
        self.read_changes(&self.repository.changes(&probe.base.commit, &onto.commit)?, |edit| {
            theirs.insert(edit.path, edit.new);
        })?;
        self.read_changes(&changes, |edit| {
            let (old, new) = (edit.old.as_deref(), edit.new.as_deref());
            let named = new_tests(&edit.path, old, new).into_iter();
            tests.extend(named.map(|name| NewTest {
                file: edit.path.clone(),
                name,
                fails_on_base: None,
                never_ran: false,
            }));
            if let Some(text) =
                tests_on_base(&edit.path, theirs.get(&edit.path).map_or(old, Option::as_deref), new)
            {
                let replacement = match (&edit.change.new_blob, edit.change.new_mode) {
                    (Some(id), Some(mode)) if new == Some(&text) => {
                        Replacement::Blob { id: id.clone(), mode }
                    }
                    _ => Replacement::Bytes(text.into_bytes()),
                };
                replacements.push((edit.change.path.clone(), replacement));
            }
        })?;
        let tree = self.repository.tree_with(&onto.commit, &replacements)?;
        // A change that is nothing but tests is its own answer, and its checks have run already.
        if tree == *probe.at.tree && probe.onto.is_none() {
            return Ok(Probed::default().into());
        }
        let commit =
            self.repository.commit_unsigned(&tree, &[&onto.commit], "The new tests, without the change")?;
        let ended =
            match self.run_in_order(context, &commit, probe.setup.as_deref(), &testing(&probe.checks))? {
                Ran::All(ended) => ended,
                Ran::Interrupted => return Ok(Outcome::Interrupted),
                Ran::SetupFailed(_) => return Ok(Probed { tests }.into()),
            };
        let red: Vec<_> = ended.iter().filter(|ended| !ended.result.passed).collect();
        let is_among =
            |test: &NewTest, names: &[String]| names.iter().any(|name| is_called(name, &test.name));
        let failed = |test: &NewTest| ended.iter().any(|ended| is_among(test, &ended.shown.tests.failed));
        let files_that_ran: Vec<String> =
            tests.iter().filter(|test| failed(test)).map(|test| test.file.clone()).collect();
        let are_counted = ended.iter().any(|ended| ended.shown.tests.unnamed_passed > 0);
        for test in &mut tests {
            // Tests inside a new source file can't even exist without it.
            let stranded = !replacements.iter().any(|(path, _)| path.as_os_str() == test.file.as_str());
            let blamed = red.iter().any(|ended| ended.result.files.contains(&test.file));
            test.fails_on_base = match () {
                () if stranded && probe.onto.is_some() => None,
                () if stranded || failed(test) => Some(true),
                () if ended.iter().any(|ended| is_among(test, &ended.shown.tests.passed)) => Some(false),
                () if are_counted && (red.is_empty() || files_that_ran.contains(&test.file)) => Some(false),
                // Its file didn't load or compile.
                () => (blamed && !files_that_ran.contains(&test.file)).then_some(true),
            };
        }
        Ok(Probed { tests }.into())
    }
}

/// The checks that run tests, as far as their names or commands tell, and otherwise all.
pub(super) fn testing(checks: &[Check]) -> Vec<Check> {
    let last = checks.iter().rposition(|check| check.name.contains("test") || check.run.contains("test"));
    last.map_or_else(
        || checks.to_vec(),
        |last| {
            checks[..last]
                .iter()
                .filter(|check| !check.only_reads())
                .chain([&checks[last]])
                .cloned()
                .collect()
        },
    )
}
