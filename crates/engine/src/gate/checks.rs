//! The check gate: runs each check once for a tree, and tells a new failure from an old or a flaky one.

use std::collections::{BTreeMap, HashMap, HashSet};

use gatecrew_plan::{Access, Check, Settings, Template};
use gatecrew_report::{Kind, Remark, Severity};

use super::{Judgment, Rejection};
use crate::lane::{Lane, bullets};
use crate::protocol::{CheckResult, Checked, Event, Finding, RunChecks, Shell, Snapshot, Waiver};
use crate::run::{Background, Flow, Run};

pub(super) enum Selection {
    /// All but the final checks.
    Usual,
    Named(Vec<String>),
    /// Every check, if the run has anything to hand over.
    Closing,
}

/// The run's checks, and their results by tree.
pub(crate) struct CheckBook {
    checks: Vec<Check>,
    setup: Option<String>,
    /// The base had no checks to detect, so they are looked for in the work.
    detects: bool,
    results: HashMap<String, BTreeMap<String, CheckResult>>,
    failed_setups: HashMap<String, CheckResult>,
    meanwhile: Option<(String, Background<()>)>,
}

/// What a lane remembers about its red checks.
#[derive(Default)]
pub(crate) struct RedChecks {
    /// The turn at which each red tree was first seen. A later turn with that tree came back the same.
    first_seen: HashMap<String, u32>,
    run_again: HashSet<String>,
    doubted: bool,
    /// The turn at which the author was told of each check that is red on the base too.
    told: HashMap<String, u32>,
    /// Checks that were red on the base and have stayed so.
    pub(super) stayed: Vec<String>,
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
            failed_setups: HashMap::new(),
            meanwhile: None,
        }
    }

    pub fn awaits_detection(&self) -> bool {
        self.detects
    }

    pub fn usual(&self) -> (Option<String>, Vec<Check>) {
        (self.setup.clone(), self.select(&Selection::Usual))
    }

    /// The results that are in for `tree`, in the checks' order.
    pub fn known(&self, tree: &str) -> Vec<CheckResult> {
        let results = self.results.get(tree);
        self.checks.iter().filter_map(|check| results?.get(&check.name)).cloned().collect()
    }

    pub fn take_background(&mut self) -> Option<Background<()>> {
        self.meanwhile.take().map(|(_, work)| work)
    }

    fn select(&self, selection: &Selection) -> Vec<Check> {
        let chosen = |check: &&Check| match selection {
            Selection::Usual => !check.is_final,
            Selection::Named(names) => names.contains(&check.name),
            Selection::Closing => true,
        };
        self.checks.iter().filter(chosen).cloned().collect()
    }

    fn forget(&mut self, tree: &str) {
        self.results.remove(tree);
        self.failed_setups.remove(tree);
    }
}

impl Run {
    /// The results of `checks` at a commit, running only those that its tree has not had.
    async fn check(
        &self,
        place: &str,
        at: &Snapshot,
        checks: &[Check],
    ) -> Result<Vec<CheckResult>, CheckResult> {
        let meanwhile = self.state().checks.meanwhile.clone().filter(|(tree, _)| *tree == at.tree);
        if let Some((_, work)) = meanwhile {
            self.join(work).await;
        }
        self.run_missing(place, at, checks).await;
        let book = &self.state().checks;
        if let Some(failed) = book.failed_setups.get(&at.tree) {
            return Err(failed.clone());
        }
        // A check whose result never came is not green.
        let result = |check: &Check| {
            let known = book.results.get(&at.tree).and_then(|results| results.get(&check.name));
            known
                .cloned()
                .unwrap_or_else(|| CheckResult { name: check.name.clone(), ..CheckResult::default() })
        };
        Ok(checks.iter().map(result).collect())
    }

    async fn run_missing(&self, place: &str, at: &Snapshot, checks: &[Check]) {
        let request = {
            let book = &self.state().checks;
            let known =
                |check: &&Check| book.results.get(&at.tree).is_some_and(|r| r.contains_key(&check.name));
            let checks: Vec<Check> = checks.iter().filter(|check| !known(check)).cloned().collect();
            if checks.is_empty() || book.failed_setups.contains_key(&at.tree) {
                return;
            }
            RunChecks { at: at.clone(), setup: book.setup.clone(), checks }
        };
        let checked = self.perform(place, request).await;
        let book = &mut self.state().checks;
        match checked {
            Checked::Ran(results) => {
                let named = results.into_iter().map(|result| (result.name.clone(), result));
                book.results.entry(at.tree.clone()).or_default().extend(named);
            }
            Checked::SetupFailed(failed) => drop(book.failed_setups.insert(at.tree.clone(), failed)),
        }
    }
}

impl Lane {
    /// Checks the base while the first agent works, which warms the caches and shows what was red already.
    pub fn check_base_meanwhile(&self) {
        let (base, checks) = (self.base.clone(), self.run.state().checks.select(&Selection::Usual));
        let work = self.run.spawn(async move |run| run.run_missing("base/checks", &base, &checks).await);
        self.run.state().checks.meanwhile = Some((self.base.tree.clone(), work));
    }

    /// Has red checks run once more: the person may have mended something outside the repository.
    pub fn doubt_red_checks(&mut self) {
        self.red.doubted = true;
    }

    pub(super) async fn judge_checks(&mut self, selection: &Selection) -> Flow<Judgment> {
        let closing = matches!(selection, Selection::Closing);
        if closing && !self.has_changed() && self.explanation.is_none() {
            return Ok(Judgment::Passed);
        }
        let claims = self.claims.len();
        self.detect_checks().await;
        let checks = self.run.state().checks.select(selection);
        if closing {
            self.list_missing_checks(checks.is_empty());
        }
        let setup_scope = self.place("setup");
        let results = match self.results(&checks).await {
            Ok(results) => results,
            Err(failed) => return self.judge_setup(&setup_scope, &checks, &failed).await,
        };
        self.run.state().raise(&setup_scope, Vec::new());
        let on_base = self.red_on_base(&checks, &results).await;

        let (mut rejection, mut deferred) = (Rejection::default(), false);
        for result in &results {
            let scope = self.place(&format!("check/{}", result.name));
            let old = on_base.iter().find(|old| old.name == result.name);
            let findings = (!result.passed).then(|| failure(&format!("Check {}", result.name), result, old));
            let open = self.run.state().raise(&scope, findings.into_iter().collect());
            self.red.stayed.retain(|name| *name != result.name);
            if !open.is_empty()
                && old.is_some()
                && *self.red.told.entry(scope.clone()).or_insert(self.turns) < self.turns
            {
                self.demands.retain(|demand| *demand != scope);
                self.red.stayed.push(result.name.clone());
                deferred = true;
            } else {
                rejection.add(&scope, open);
            }
        }
        let (tree, red_on_base) = (self.head.tree.clone(), on_base.into_iter().map(|old| old.name).collect());
        self.run.emit(Event::Checked { tree, results, red_on_base });
        Ok(rejection.or(match () {
            () if closing && self.claims.len() > claims => Judgment::Recheck,
            () if deferred => Judgment::Deferred,
            () => Judgment::Passed,
        }))
    }

    /// The results for the head. Red work that has come back unchanged is checked once more.
    async fn results(&mut self, checks: &[Check]) -> Result<Vec<CheckResult>, CheckResult> {
        let (place, head) = (self.place("checks"), self.head.clone());
        let doubted = std::mem::take(&mut self.red.doubted);
        let first = self.run.check(&place, &head, checks).await;
        let red: Vec<String> = match &first {
            Ok(results) => results.iter().filter(|r| !r.passed).map(|r| r.name.clone()).collect(),
            Err(failed) => vec![failed.name.clone()],
        };
        if red.iter().all(|name| self.run.state().ledger.is_waived(name)) {
            return first;
        }
        let which = format!("{} {red:?}", head.tree);
        let came_back = *self.red.first_seen.entry(which.clone()).or_insert(self.turns) < self.turns;
        if !(doubted || (came_back && self.red.run_again.insert(which))) {
            return first;
        }
        self.run.state().checks.forget(&head.tree);
        let second = self.run.check(&place, &head, checks).await;
        if let (Ok(first), Ok(second)) = (&first, &second) {
            for (before, _) in
                first.iter().zip(second).filter(|(before, after)| !before.passed && after.passed)
            {
                let text = format!(
                    "Check {} is flaky: it failed and then passed on the same files. This change is not the \
                     cause. The failure was:\n{}",
                    before.name, before.excerpt
                );
                self.add_claim(&format!("flaky {}", before.name), text);
            }
        }
        second
    }

    async fn red_on_base(&self, checks: &[Check], results: &[CheckResult]) -> Vec<CheckResult> {
        let red = |name: &str| results.iter().any(|result| result.name == name && !result.passed);
        if self.run.state().checks.detects || !checks.iter().any(|check| red(&check.name)) {
            return Vec::new();
        }
        let on_base =
            self.run.check(&self.place("base/checks"), &self.base, checks).await.unwrap_or_default();
        on_base.into_iter().filter(|old| !old.passed && red(&old.name)).collect()
    }

    async fn judge_setup(&mut self, scope: &str, checks: &[Check], failed: &CheckResult) -> Flow<Judgment> {
        let detected = self.run.state().checks.detects;
        if !detected && self.run.check(&self.place("base/checks"), &self.base, checks).await.is_err() {
            let text = format!(
                "The setup command fails on the base too, so no check can run: `{}`\n{}",
                failed.command, failed.excerpt
            );
            self.run.obstacle(scope, text).await?;
            let book = &mut self.run.state().checks;
            book.forget(&self.base.tree);
            book.forget(&self.head.tree);
            return Ok(Judgment::Again);
        }
        let mut rejection = Rejection::default();
        rejection.add(scope, self.run.state().raise(scope, vec![failure("The setup command", failed, None)]));
        Ok(rejection.or(Judgment::Passed))
    }

    /// Takes up checks that the work has brought to a project that had none. They stay once they are found.
    async fn detect_checks(&mut self) {
        if !self.run.state().checks.detects {
            return;
        }
        let inspected = self.inspect().await;
        let list = {
            let book = &mut self.run.state().checks;
            for found in &inspected.checks {
                match book.checks.iter_mut().find(|check| check.name == found.name) {
                    Some(check) => check.clone_from(found),
                    None => book.checks.push(found.clone()),
                }
            }
            if self.run.plan().settings.workspace.setup.is_none() && inspected.setup.is_some() {
                book.setup.clone_from(&inspected.setup);
            }
            bullets(book.checks.iter().map(|check| format!("{}: `{}`", check.name, check.run)))
        };
        if !list.is_empty() {
            let text =
                format!("The base had no checks. These were detected in the work, and do test it:\n{list}");
            self.add_claim(&format!("detected {list}"), text);
        }
    }

    fn list_missing_checks(&self, none: bool) {
        let settings = &self.run.plan().settings;
        let mut state = self.run.state();
        for name in &settings.skipped_checks {
            let reason = "You skipped it with --skip-check.".into();
            state.list_as_waived(Waiver { id: name.clone(), what: format!("Check {name}"), reason });
        }
        if none && settings.skipped_checks.is_empty() {
            let reason = "The project has no checks: none is configured or detected, so nothing ran.".into();
            state.list_as_waived(Waiver { id: "checks".into(), what: "All checks".into(), reason });
        }
    }

    fn add_claim(&mut self, subject: &str, text: String) {
        let claim = self.run.state().ledger.claim(subject, text);
        if !self.claims.iter().any(|other| other.id == claim.id) {
            self.claims.push(claim);
        }
    }
}

/// The results of a workflow's own command, used as a gate.
#[derive(Default)]
pub(super) struct CommandResults(Vec<(Shell, CheckResult)>);

impl CommandResults {
    pub async fn judge(&mut self, lane: &Lane, path: &str, script: &Template) -> Judgment {
        let shell = Shell { script: lane.fill(script), at: lane.head.clone(), access: Access::Read };
        let same = |(earlier, _): &&(Shell, CheckResult)| {
            earlier.script == shell.script && earlier.at.tree == shell.at.tree
        };
        let result = loop {
            if let Some((_, result)) = self.0.iter().find(same) {
                break CheckResult { name: path.to_owned(), ..result.clone() };
            }
            let ran = lane.run.perform(path, shell.clone()).await;
            self.0.extend(ran.result.map(|result| (shell.clone(), result)));
        };
        let findings = (!result.passed).then(|| failure("The command", &result, None));
        let mut rejection = Rejection::default();
        rejection.add(path, lane.run.state().raise(path, findings.into_iter().collect()));
        rejection.or(Judgment::Passed)
    }
}

fn failure(what: &str, result: &CheckResult, on_base: Option<&CheckResult>) -> Finding {
    let mut detail = format!("$ {}\n{}", result.command, result.excerpt);
    if let Some(old) = on_base {
        detail.push_str(&format!(
            "\n\nIt was red before this work began. Fix what the work broke, and what the task asks for; leave \
             the rest. Its output then:\n{}",
            old.excerpt
        ));
    }
    let title = format!("{what} fails{}", if on_base.is_some() { ", as it did on the base" } else { "" });
    let remark = Remark {
        severity: Severity::S4,
        confidence: Some("high".into()),
        kind: Some(Kind::Bug),
        file: result.files.first().cloned(),
        line: None,
        title,
        detail,
    };
    Finding { id: result.name.clone(), source: "check".into(), remark, log: result.log.clone() }
}
