//! Whether some files pass the tests as a commit itself does. Nothing here runs anything.

use std::collections::HashSet;

use gatecrew_protocol::{WaivedTests, first_of};
use gatecrew_results::{Results, is_called, lost};
use gatecrew_runtime::TriedCheck;
use gatecrew_views::words::one_line;
use serde::{Deserialize, Serialize};

const MOST_NAMED: usize = 3;

pub(crate) enum Tested {
    Ran(Vec<Checked>),
    SetupFailed(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Checked {
    name: String,
    is_green: bool,
    tests: Results,
    /// What it said, if it is red.
    said: String,
}

/// What a commit's checks say of the commit itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Standard {
    checks: Vec<Checked>,
    /// The files that it changes besides its tests. Examples in their documentation are no part of the task.
    sources: Vec<String>,
}

impl From<TriedCheck> for Checked {
    fn from(TriedCheck { result, tests }: TriedCheck) -> Self {
        let said = if result.passed { String::new() } else { one_line(&result.excerpt, 200) };
        Self { name: result.name, is_green: result.passed, tests, said }
    }
}

impl Checked {
    /// Leaves out a failure that was followed by a pass, if the check is green.
    fn failing(&self) -> impl Iterator<Item = &String> {
        self.tests.failed.iter().filter(|name| !(self.is_green && self.tests.has_also_passed(name)))
    }

    /// Whether its tests ran to their end, and each one that failed is known.
    fn is_explained(&self) -> bool {
        let Results { failed, unnamed_failed, has_finished, is_cut_short, has_stopped, .. } = &self.tests;
        let are_named = *has_finished && !has_stopped && !failed.is_empty();
        !is_cut_short && *unnamed_failed == 0 && (self.is_green || are_named)
    }

    fn complaint(&self) -> String {
        format!("check {} fails: {}", self.name, self.said)
    }
}

fn listed(names: &[String]) -> String {
    first_of(names, names.len() as u64, MOST_NAMED)
}

impl Standard {
    /// Says why not, if a commit that has `added` these tests can't be one. It may have old tests that fail.
    pub fn of(tested: Tested, added: &[String], sources: Vec<String>) -> Result<Self, String> {
        let checks = tested.checks()?;
        let is_useless =
            |check: &&Checked| !check.is_explained() || !check.is_green && check.tests.count_passed() == 0;
        if let Some(check) = checks.iter().find(is_useless) {
            return Err(check.complaint());
        }
        let is_added = |failed: &&String| added.iter().any(|name| is_called(failed, name));
        let own = checks.iter().flat_map(Checked::failing).find(is_added).cloned();
        match own {
            Some(own) => Err(format!("its own test {own} fails")),
            None => Ok(Self { checks, sources }),
        }
    }

    /// Says why not, unless the commit mends what its parent does `before`, with the same tests, and breaks nothing.
    pub fn is_a_step_from(&self, before: &Tested) -> Result<(), String> {
        let Tested::Ran(earlier) = before else { return Err("setup fails on its parent".into()) };
        let mut has_gained = false;
        for (now, then) in self.checks.iter().zip(earlier) {
            if let Some(broken) = now.failing().find(|name| then.tests.failed.binary_search(name).is_err()) {
                return Err(format!("{broken} fails after it"));
            }
            has_gained |=
                now.is_green && !then.is_green || now.tests.count_passed() > then.tests.count_passed();
        }
        let fails = |check: &Checked| !check.is_green || check.failing().next().is_some();
        if has_gained && earlier.iter().any(fails) && self.is_met_by(before).is_err() {
            return Ok(());
        }
        let failing = Vec::from_iter(self.checks.iter().flat_map(Checked::failing).cloned());
        let either_way =
            if failing.is_empty() { String::new() } else { format!("; failing: {}", listed(&failing)) };
        Err(format!("its tests do as well without it{either_way}"))
    }

    /// Says why not, unless each test that passes on the commit was seen to pass, and no other fails.
    pub fn is_met_by(&self, tested: &Tested) -> Result<(), String> {
        let checks = match tested {
            Tested::Ran(checks) => checks,
            Tested::SetupFailed(said) => return Err(setup_fails(said)),
        };
        for wanted in &self.checks {
            let got = checks.iter().find(|check| check.name == wanted.name);
            let got = got.ok_or_else(|| format!("check {} did not run", wanted.name))?;
            let excused: HashSet<_> = wanted.failing().collect();
            let failing: Vec<_> = got.failing().filter(|name| !excused.contains(name)).cloned().collect();
            if !failing.is_empty() {
                return Err(format!("failing: {}", listed(&failing)));
            }
            if !got.is_green && (wanted.is_green || !got.is_explained()) {
                return Err(got.complaint());
            }
            if !got.is_explained() {
                return Err(format!("check {} is green, but its tests did not all pass", got.name));
            }
            let mut required = wanted.tests.clone();
            required.passed.retain(|name| !self.is_an_example(name));
            let lost = lost(&required, &got.tests);
            match (lost.count, &lost.names[..]) {
                (0, _) => {}
                (count, []) => return Err(format!("{count} of the tests did not run")),
                (_, names) => return Err(format!("not run: {}", listed(names))),
            }
        }
        Ok(())
    }

    /// The old tests that fail on the commit too, as a person would have waived them.
    pub fn waivers(&self) -> impl Iterator<Item = WaivedTests> {
        let waiver = |check: &Checked| WaivedTests {
            check: check.name.clone(),
            tests: check.failing().cloned().collect(),
            reason: "It is no part of the task.".into(),
        };
        self.checks.iter().map(waiver).filter(|waiver| !waiver.tests.is_empty())
    }

    /// As Cargo and pytest name a doctest.
    fn is_an_example(&self, test: &str) -> bool {
        let mut rests = self.sources.iter().filter_map(|path| test.strip_prefix(path.as_str()));
        rests.any(|rest| rest.starts_with(" - ") || rest.starts_with("::"))
    }
}

impl Tested {
    fn checks(self) -> Result<Vec<Checked>, String> {
        match self {
            Self::Ran(checks) => Ok(checks),
            Self::SetupFailed(said) => Err(setup_fails(&said)),
        }
    }
}

fn setup_fails(said: &str) -> String {
    format!("setup fails: {said}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ran(is_green: bool, passed: &[&str], failed: &[&str]) -> Tested {
        let names = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        let has_finished = passed.len() + failed.len() > 0;
        let tests =
            Results { passed: names(passed), failed: names(failed), has_finished, ..Results::default() };
        Tested::Ran(vec![Checked { name: "test".into(), is_green, tests, said: String::new() }])
    }

    fn standard(tested: Tested) -> Result<Standard, String> {
        Standard::of(tested, &["new".into()], vec!["src/lib.rs".into()])
    }

    #[test]
    fn a_green_exit_is_not_enough() {
        let standard = standard(ran(true, &["new", "old", "src/lib.rs - add"], &[])).unwrap();
        assert_eq!(standard.is_met_by(&ran(true, &["more", "new", "old"], &[])), Ok(()));
        assert_eq!(standard.is_met_by(&ran(true, &["old"], &[])).unwrap_err(), "not run: new");
        assert_eq!(standard.is_met_by(&ran(true, &["old"], &["new"])).unwrap_err(), "failing: new");
        assert!(standard.is_met_by(&ran(true, &[], &[])).is_err());
        assert!(standard.is_met_by(&ran(false, &["new", "old"], &[])).is_err());
    }

    #[test]
    fn only_what_the_commit_fails_too_is_excused() {
        let standard = standard(ran(false, &["new", "old"], &["stale"])).unwrap();
        assert_eq!(standard.is_a_step_from(&ran(false, &["old"], &["new", "stale"])), Ok(()));
        assert_eq!(standard.is_met_by(&ran(false, &["new", "old"], &["stale"])), Ok(()));
        assert_eq!(standard.is_met_by(&ran(true, &["new", "old", "stale"], &[])), Ok(()));
        assert!(standard.is_met_by(&ran(false, &["new"], &["old", "stale"])).is_err());
        assert!(standard.is_met_by(&ran(false, &[], &[])).is_err());
    }

    #[test]
    fn a_task_fails_before_and_passes_after() {
        assert!(standard(ran(false, &["old"], &["new"])).is_err());
        assert!(standard(ran(false, &[], &[])).is_err());
        assert!(standard(ran(false, &[], &["test_all.py"])).is_err());
        let green = standard(ran(true, &["new", "old"], &[])).unwrap();
        assert_eq!(green.is_a_step_from(&ran(false, &[], &[])), Ok(()));
        assert!(green.is_a_step_from(&ran(true, &["new", "old"], &[])).is_err());
        assert!(green.is_a_step_from(&Tested::SetupFailed(String::new())).is_err());
        let breaking = standard(ran(false, &["new"], &["old"])).unwrap();
        assert_eq!(
            breaking.is_a_step_from(&ran(false, &["old"], &["new"])).unwrap_err(),
            "old fails after it"
        );
    }
}
