//! Which checks the run has, and their results. Each runs once for a tree, unless it was red and is doubted.

use std::collections::HashMap;

use gatecrew_plan::{Check, Settings};

use crate::protocol::{CheckResult, Checked, Inspected, RunChecks, Snapshot};
use crate::run::{Background, Run};

pub(super) enum Selection {
    /// All but the final checks.
    Usual,
    /// The same, for a task that the merge queue has sent back.
    Merging,
    Named(Vec<String>),
    /// Those that were red on the base and have stayed so.
    Stayed,
    /// Every check, if the run has anything to hand over.
    Closing,
}

/// A tree, and a check's name and command. A detected check's command can change during a run.
type Trial = (String, String, String);

fn trial(tree: &str, check: &Check) -> Trial {
    (tree.to_owned(), check.name.clone(), check.run.clone())
}

pub(crate) struct CheckBook {
    checks: Vec<Check>,
    setup: Option<String>,
    /// The base had no checks to detect, so they are looked for in the work.
    detects: bool,
    results: HashMap<Trial, CheckResult>,
    /// Red results that were set aside so that the check would run again.
    doubted: HashMap<Trial, CheckResult>,
    failed_setups: HashMap<String, CheckResult>,
    /// The trees that are being checked. Whoever else needs one waits for its results.
    running: HashMap<String, Background<()>>,
}

impl CheckBook {
    pub fn new(settings: &Settings) -> Self {
        Self {
            checks: settings.checks.clone(),
            setup: settings.workspace.setup.clone(),
            detects: settings.checks_detected
                && settings.checks.is_empty()
                && settings.skipped_checks.is_empty(),
            results: HashMap::new(),
            doubted: HashMap::new(),
            failed_setups: HashMap::new(),
            running: HashMap::new(),
        }
    }

    pub fn awaits_detection(&self) -> bool {
        self.detects
    }

    pub fn usual(&self) -> (Option<String>, Vec<Check>) {
        (self.setup.clone(), self.checks.iter().filter(|check| !check.is_final).cloned().collect())
    }

    /// The results that are in for `tree`, in the checks' order.
    pub fn known(&self, tree: &str) -> Vec<CheckResult> {
        self.checks.iter().filter_map(|check| self.results.get(&trial(tree, check))).cloned().collect()
    }

    pub fn take_background(&mut self) -> HashMap<String, Background<()>> {
        std::mem::take(&mut self.running)
    }

    pub(super) fn select(&self, selection: &Selection, stayed: &[String]) -> Vec<Check> {
        let chosen = |check: &&Check| match selection {
            Selection::Usual | Selection::Merging => !check.is_final,
            Selection::Named(names) => names.contains(&check.name),
            Selection::Stayed => stayed.contains(&check.name),
            Selection::Closing => true,
        };
        self.checks.iter().filter(chosen).cloned().collect()
    }

    /// Takes up what was detected in the work, and returns all checks. They stay once they are found.
    pub(super) fn adopt(&mut self, inspected: &Inspected, settings: &Settings) -> &[Check] {
        for found in &inspected.checks {
            match self.checks.iter_mut().find(|check| check.name == found.name) {
                Some(check) => check.clone_from(found),
                None => self.checks.push(found.clone()),
            }
        }
        if settings.workspace.setup.is_none() && inspected.setup.is_some() {
            self.setup.clone_from(&inspected.setup);
        }
        &self.checks
    }

    /// Has a setup that failed at `tree`, and those of `checks` that are red there, run again.
    pub(super) fn doubt(&mut self, tree: &str, checks: &[Check]) {
        self.failed_setups.remove(tree);
        for trial in checks.iter().map(|check| trial(tree, check)) {
            if self.results.get(&trial).is_some_and(|result| !result.passed) {
                self.doubted.extend(self.results.remove_entry(&trial));
            }
        }
    }

    /// The earlier failures of those `checks` that have since been green on the same tree.
    pub(super) fn flakes(&self, tree: &str, checks: &[Check]) -> Vec<CheckResult> {
        let trials = checks.iter().map(|check| trial(tree, check));
        let green = trials.filter(|trial| self.results.get(trial).is_some_and(|result| result.passed));
        green.filter_map(|trial| self.doubted.get(&trial)).cloned().collect()
    }
}

impl Run {
    /// Checks the base while the first agent works, which warms the caches and shows what was red already.
    pub fn check_base_meanwhile(&self) {
        let (_, checks) = self.state().checks.usual();
        self.start_missing("base/checks", &self.start.base, &checks);
    }

    /// The results of `checks` at a commit, running only those that its tree has not had.
    pub async fn check(
        &self,
        place: &str,
        at: &Snapshot,
        checks: &[Check],
    ) -> Result<Vec<CheckResult>, CheckResult> {
        let running = || self.state().checks.running.get(&at.tree).cloned();
        while let Some(work) = running() {
            self.join(work).await;
        }
        self.start_missing(place, at, checks);
        if let Some(work) = running() {
            self.join(work).await;
        }
        let book = &self.state().checks;
        let lacking = checks.iter().any(|check| !book.results.contains_key(&trial(&at.tree, check)));
        if let Some(failed) = book.failed_setups.get(&at.tree).filter(|_| lacking) {
            return Err(failed.clone());
        }
        // A check whose result never came is not green.
        let result = |check: &Check| {
            let known = book.results.get(&trial(&at.tree, check));
            known
                .cloned()
                .unwrap_or_else(|| CheckResult { name: check.name.clone(), ..CheckResult::default() })
        };
        Ok(checks.iter().map(result).collect())
    }

    /// The checks run beside the task that asked, which may be dropped while others wait for them.
    fn start_missing(&self, place: &str, at: &Snapshot, checks: &[Check]) {
        let request = {
            let book = &self.state().checks;
            let known = |check: &&Check| book.results.contains_key(&trial(&at.tree, check));
            let checks: Vec<Check> = checks.iter().filter(|check| !known(check)).cloned().collect();
            if checks.is_empty() || book.failed_setups.contains_key(&at.tree) {
                return;
            }
            RunChecks { at: at.clone(), setup: book.setup.clone(), checks }
        };
        let place = place.to_owned();
        let work = self.spawn(async move |run| run.run_checks(&place, request).await);
        self.state().checks.running.insert(at.tree.clone(), work);
    }

    async fn run_checks(&self, place: &str, request: RunChecks) {
        let checked = self.perform(place, request.clone()).await;
        let (book, at) = (&mut self.state().checks, &request.at);
        book.running.remove(&at.tree);
        match checked {
            Checked::Ran(results) => {
                for check in &request.checks {
                    let result = results.iter().find(|result| result.name == check.name);
                    book.results.extend(result.map(|result| (trial(&at.tree, check), result.clone())));
                }
            }
            Checked::SetupFailed(failed) => drop(book.failed_setups.insert(at.tree.clone(), failed)),
        }
    }
}
