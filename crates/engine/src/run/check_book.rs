//! Which checks the run has, and their results. Each runs once for a tree, unless it was red and is doubted,
//! its result is provisional and a clean pass has been asked for, or it is an earlier run's and more than a comparison
//! rests on it.

use std::collections::{HashMap, HashSet};

use gatecrew_plan::Check;
use gatecrew_protocol::{CheckResult, Checked, FoundChecks, Inspected, RunChecks, Snapshot, Start, Tree};

use crate::past::Past;
use crate::run::executor::Background;

pub(crate) struct CheckBook {
    checks: Vec<Check>,
    /// The names of those that count only while they are known to be green on the `base`.
    tentative: Vec<String>,
    base: Tree,
    setup: Option<String>,
    is_setup_configured: bool,
    /// The base had no checks to detect, so they are looked for in the work.
    detects: bool,
    skipped: Vec<String>,
    /// A role is being asked for checks, or has been, and these are what came of it.
    search: Option<Background<()>>,
    has_searched: bool,
    found: Option<FoundChecks>,
    /// The person has chosen to go on with a base that gatecrew may have made red.
    are_obstacles_accepted: bool,
    results: HashMap<Trial, CheckResult>,
    /// Red results that were set aside so that the check would run again.
    doubted: HashMap<Trial, CheckResult>,
    /// A base's failures that are to be seen a second time, each with whether that is still to come. Other lanes
    /// compare with them meanwhile, so they are not set aside.
    second_tries: HashMap<Trial, bool>,
    failed_setups: HashMap<Tree, CheckResult>,
    /// The trees on which only a clean pass will do.
    to_confirm: HashSet<Tree>,
    /// The base, for as long as an earlier run's results for it will do.
    may_be_remembered: Option<Tree>,
    /// Those that were green until their clean pass.
    overturned: HashSet<Trial>,
    /// The trees that are being checked. Whoever else needs one waits for its results.
    running: HashMap<Tree, Background<()>>,
}

/// The results of some checks, or that of the setup which kept them from running.
pub(crate) type Results = Result<Vec<CheckResult>, Box<CheckResult>>;

/// One check on one tree. A detected check's command can change during a run.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Trial {
    tree: Tree,
    name: String,
    command: String,
}

fn trial(tree: &Tree, check: &Check) -> Trial {
    Trial { tree: tree.clone(), name: check.name.clone(), command: check.run.clone() }
}

fn is_obstructed(result: &CheckResult) -> bool {
    !result.passed && !result.obstacles.is_empty()
}

impl CheckBook {
    pub fn new(start: &Start, past: &Past) -> Self {
        let (plan, settings) = (&start.plan, &start.plan.settings);
        let mut book = Self {
            skipped: settings.skipped_checks.clone(),
            search: None,
            has_searched: past.steps.found_checks().is_some(),
            found: None,
            are_obstacles_accepted: false,
            checks: settings.checks.clone(),
            tentative: plan.detection.tentative.clone(),
            base: start.base.tree.clone(),
            setup: settings.workspace.setup.clone(),
            is_setup_configured: settings.workspace.setup.is_some() && !plan.detection.detected_setup,
            detects: settings.checks_detected
                && settings.checks.iter().all(|check| plan.detection.is_tentative(&check.name))
                && settings.skipped_checks.is_empty(),
            results: HashMap::new(),
            doubted: HashMap::new(),
            second_tries: HashMap::new(),
            failed_setups: HashMap::new(),
            // No author waits to hear about these, and all later results are held against them.
            to_confirm: [start.base.tree.clone(), start.first().tree.clone()].into(),
            may_be_remembered: Some(start.base.tree.clone()),
            overturned: HashSet::new(),
            running: HashMap::new(),
        };
        past.steps.found_checks().into_iter().flatten().for_each(|found| book.replace(found.clone()));
        book
    }

    pub fn search(&self) -> Option<Background<()>> {
        self.search.clone()
    }

    pub fn has_searched(&self) -> bool {
        self.has_searched
    }

    pub fn begin_search(&mut self, search: Background<()>) {
        self.search = Some(search);
    }

    pub fn end_search(&mut self, is_complete: bool) {
        (self.search, self.has_searched) = (None, is_complete);
    }

    pub fn found(&self) -> Option<&FoundChecks> {
        self.found.as_ref()
    }

    /// A config's setup stands, whatever is proposed.
    pub fn setup_with(&self, found: &FoundChecks) -> Option<String> {
        if self.is_setup_configured { self.setup() } else { found.setup() }
    }

    /// Takes up proven commands. No result that came of another setup counts any longer.
    pub fn replace(&mut self, found: FoundChecks) {
        let is_proposed =
            |check: &Check| found.checks.iter().any(|it| it.name == check.name || it.run == check.run);
        self.checks.retain(|check| self.tentative.contains(&check.name) && !is_proposed(check));
        self.tentative = self.checks.iter().map(|check| check.name.clone()).collect();
        self.checks
            .splice(..0, found.checks.iter().filter(|check| !self.skipped.contains(&check.name)).cloned());
        if self.setup != self.setup_with(&found) {
            self.setup = found.setup();
            (self.results, self.doubted, self.failed_setups, self.overturned, self.second_tries) =
                Default::default();
        }
        (self.detects, self.found) = (false, Some(found));
    }

    /// The setup command for calls and commands, where that is no longer the plan's.
    pub fn other_setup(&self) -> Option<String> {
        self.found.as_ref().map(|_| self.setup().unwrap_or_default())
    }

    /// The results at `tree` that are red with something in their way, unless the person has let that be.
    pub fn obstructed(&self, tree: &Tree) -> Vec<CheckResult> {
        let all = self.failed_setups.get(tree).cloned().into_iter().chain(self.known(tree));
        all.filter(|result| is_obstructed(result) && !self.are_obstacles_accepted).collect()
    }

    pub fn accept_obstacles(&mut self) {
        self.are_obstacles_accepted = true;
    }

    /// The person may have removed them, so that says nothing of any tree.
    pub fn doubt_obstructed(&mut self) {
        self.results.retain(|_, result| !is_obstructed(result));
        self.failed_setups.retain(|_, result| !is_obstructed(result));
    }

    /// Whether a check has skipped tests at `tree`, while it lacked a variable that the person can pass.
    pub fn has_skipped_without(&self, tree: &Tree) -> bool {
        self.known(tree).iter().any(|result| !result.skipped_without.is_empty())
    }

    /// The person may have passed it since.
    pub fn doubt_skipped(&mut self) {
        self.results.retain(|_, result| result.skipped_without.is_empty());
    }

    pub fn awaits_detection(&self) -> bool {
        self.detects && !self.counting().any(|check| self.tentative.contains(&check.name))
    }

    pub fn setup(&self) -> Option<String> {
        self.setup.clone()
    }

    pub fn counts(&self, check: &Check) -> bool {
        !self.tentative.contains(&check.name)
            || self.results.get(&trial(&self.base, check)).is_some_and(|result| result.passed)
    }

    fn counting(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| self.counts(check))
    }

    /// The tentative checks that have yet to run on the base.
    pub fn untried(&self) -> Vec<Check> {
        let is_untried = |check: &&Check| !self.results.contains_key(&trial(&self.base, check));
        self.checks
            .iter()
            .filter(|it| self.tentative.contains(&it.name))
            .filter(is_untried)
            .cloned()
            .collect()
    }

    pub fn all(&self) -> Vec<Check> {
        self.counting().cloned().collect()
    }

    /// All but the final checks.
    pub fn usual(&self) -> Vec<Check> {
        self.counting().filter(|check| !check.is_final).cloned().collect()
    }

    pub fn named(&self, names: &[String]) -> Vec<Check> {
        self.counting().filter(|check| names.contains(&check.name)).cloned().collect()
    }

    /// Takes up what was detected in the work. Checks stay once they are found.
    pub fn adopt(&mut self, inspected: &Inspected) {
        for found in &inspected.checks {
            match self.checks.iter_mut().find(|check| check.name == found.name) {
                Some(check) => check.clone_from(found),
                None => self.checks.push(found.clone()),
            }
        }
        if !self.is_setup_configured && inspected.setup.is_some() {
            self.setup.clone_from(&inspected.setup);
        }
    }

    /// The results that are in for `tree`, in the checks' order.
    pub fn known(&self, tree: &Tree) -> Vec<CheckResult> {
        self.counting().filter_map(|check| self.results.get(&trial(tree, check))).cloned().collect()
    }

    /// A check whose result never came is not green.
    pub fn results(&self, tree: &Tree, checks: &[Check]) -> Results {
        let result =
            |check: &Check| match (self.results.get(&trial(tree, check)), self.failed_setups.get(tree)) {
                (Some(result), _) => Ok(result.clone()),
                (None, Some(setup)) => Err(Box::new(setup.clone())),
                (None, None) => {
                    Ok(CheckResult { name: check.name.clone(), tree: tree.clone(), ..CheckResult::default() })
                }
            };
        checks.iter().map(result).collect()
    }

    /// From now on `tree` gets clean passes, and its provisional results are replaced.
    pub fn confirm(&mut self, tree: &Tree) {
        self.to_confirm.insert(tree.clone());
    }

    /// From now on only this run's own results will do for `tree`.
    pub fn require_own(&mut self, tree: &Tree) {
        self.may_be_remembered.take_if(|base| base == tree);
    }

    pub fn is_overturned(&self, tree: &Tree, check: &Check) -> bool {
        self.overturned.contains(&trial(tree, check))
    }

    /// The request for those of `checks` that have no result at `at` that will do, if there are any and they can run.
    pub fn request(&self, at: &Snapshot, checks: &[Check]) -> Option<RunChecks> {
        let (tree, is_clean) = (&at.tree, self.to_confirm.contains(&at.tree));
        let may_be_remembered = self.may_be_remembered.as_ref() == Some(tree);
        let is_in_doubt =
            |it: &CheckResult| is_clean && it.is_provisional || it.is_remembered && !may_be_remembered;
        let will_do = |result: Option<&CheckResult>| result.is_some_and(|it| !is_in_doubt(it));
        let result = |check: &Check| self.results.get(&trial(tree, check));
        let is_due = |check: &Check| self.second_tries.get(&trial(tree, check)) == Some(&true);
        let mut checks: Vec<Check> =
            checks.iter().filter(|check| !will_do(result(check)) || is_due(check)).cloned().collect();
        if checks.is_empty() || will_do(self.failed_setups.get(tree)) {
            return None;
        }
        let last = self.checks.iter().rposition(|check| checks.contains(check)).unwrap_or_default();
        let earlier = self.checks[..last].iter().filter(|it| result(it).is_some() && !checks.contains(it));
        let mut earlier: Vec<Check> = earlier.filter(|it| self.counts(it)).cloned().collect();
        if is_clean {
            // A new clone has nothing of what they built.
            checks.append(&mut earlier);
            checks.sort_by_key(|check| self.checks.iter().position(|known| known == check));
        }
        let after = earlier.into_iter().map(|check| check.name).collect();
        Some(RunChecks { at: at.clone(), setup: self.setup(), checks, is_clean, after, may_be_remembered })
    }

    pub fn start(&mut self, tree: &Tree, work: Background<()>) {
        self.running.insert(tree.clone(), work);
    }

    pub fn running(&self, tree: &Tree) -> Option<Background<()>> {
        self.running.get(tree).cloned()
    }

    pub fn stop(&mut self, tree: &Tree) {
        self.running.remove(tree);
    }

    /// Each result is filed under the tree that it names itself.
    pub fn finish(&mut self, request: &RunChecks, checked: Checked) {
        match checked {
            _ if request.setup != self.setup => {}
            Checked::Ran(results) => {
                self.failed_setups.remove(&request.at.tree);
                for result in results {
                    if let Some(check) = request.checks.iter().find(|check| check.name == result.name) {
                        if result.has_built {
                            self.doubt_those_ahead(&result.tree, check);
                        }
                        self.file(trial(&result.tree, check), result);
                    }
                }
            }
            Checked::SetupFailed(failed) => {
                self.results.retain(|trial, result| {
                    trial.tree != failed.tree || !(result.is_provisional || result.is_remembered)
                });
                self.failed_setups.insert(failed.tree.clone(), *failed);
            }
        }
    }

    /// Later checks that went ahead of this one, which has now run for the first time, lacked what it builds.
    fn doubt_those_ahead(&mut self, tree: &Tree, check: &Check) {
        let is_first = !self.results.contains_key(&trial(tree, check))
            && !self.doubted.contains_key(&trial(tree, check));
        for later in self.checks.iter().skip_while(|it| *it != check).skip(1).filter(|_| is_first) {
            self.results.entry(trial(tree, later)).and_modify(|result| result.is_provisional = true);
        }
    }

    fn file(&mut self, trial: Trial, mut result: CheckResult) {
        let fails_like = |result: &CheckResult, other: &CheckResult| {
            result.failures.iter().all(|failure| other.failures.contains(failure))
        };
        let is_second_try = self.second_tries.get_mut(&trial).is_some_and(std::mem::take);
        match (self.results.get(&trial), self.doubted.get_mut(&trial)) {
            // Only a test that fails both times excuses anything.
            (Some(first), _) if is_second_try => {
                let are_tests = !result.failing_tests().is_empty();
                result.failures.retain(|test| !are_tests || first.failures.contains(test));
            }
            (Some(old), _) if old.is_remembered => {}
            // It ran again only for the sake of a later check.
            (Some(old), _) if !old.is_provisional => return,
            (Some(old), _) if old.passed => self.overturned.extend((!result.passed).then(|| trial.clone())),
            // What failed on both tries, and not in a new clone, was stale and isn't flaky. What fails only there
            // has yet to be tried again.
            (Some(second), Some(first)) => {
                first.failures.retain(|it| result.failures.contains(it) || !second.failures.contains(it));
                if first.failures.is_empty() || !fails_like(&result, second) {
                    self.doubted.remove(&trial);
                }
            }
            // A new clone has failed in just this way.
            (None, Some(first)) if !first.is_provisional && !result.passed => {
                result.is_provisional &= !fails_like(&result, first) || !fails_like(first, &result);
            }
            _ => {}
        }
        self.results.insert(trial, result);
    }

    /// Has a setup that failed at `tree`, and those of `checks` that are red there, run again.
    pub fn doubt(&mut self, tree: &Tree, checks: &[Check]) {
        self.failed_setups.remove(tree);
        for trial in checks.iter().map(|check| trial(tree, check)) {
            if self.results.get(&trial).is_some_and(|result| !result.passed) {
                self.doubted.extend(self.results.remove_entry(&trial));
            }
        }
    }

    /// Has `checks` run a second time at `tree`, unless they have.
    pub fn try_again(&mut self, tree: &Tree, checks: &[Check]) {
        for trial in checks.iter().map(|check| trial(tree, check)) {
            if !self.doubted.contains_key(&trial) {
                self.second_tries.entry(trial).or_insert(true);
            }
        }
    }

    /// The red result that was last set aside.
    pub fn doubted(&self, tree: &Tree, check: &Check) -> Option<CheckResult> {
        self.doubted.get(&trial(tree, check)).cloned()
    }

    /// Keeps what the engine has made of a result, for reviewers and views.
    pub fn amend(&mut self, check: &Check, result: &CheckResult) {
        self.results.entry(trial(&result.tree, check)).and_modify(|known| known.clone_from(result));
    }

    /// The earlier failures of those `checks` that have since been green on the same tree.
    pub fn flakes(&self, tree: &Tree, checks: &[Check]) -> Vec<CheckResult> {
        let trials = checks.iter().map(|check| trial(tree, check));
        let green = trials.filter(|trial| self.results.get(trial).is_some_and(|result| result.passed));
        green
            .filter_map(|trial| self.doubted.get(&trial))
            .filter(|red| !is_obstructed(red))
            .cloned()
            .collect()
    }

    /// Background work holds a handle on the run that holds it.
    pub fn take_background(&mut self) -> impl Sized + use<> {
        (std::mem::take(&mut self.running), self.search.take())
    }
}
