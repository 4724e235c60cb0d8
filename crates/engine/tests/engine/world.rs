//! A repository and a machine in memory. It performs every effect but a call.
//!
//! File names carry the meaning: `bad-NAME`, in any folder, is a failure of that check (`bad-setup` of the
//! setup, `bad-command` of any shell command) that goes unnamed if the file says `silent`, `left` and `right` make `test` red only together, a `Makefile` is a check
//! to detect, `needs-NAME` is a dependency, and `tests/` holds the tests. In a workspace that carries things over,
//! `stale-NAME` turns that check's verdict round. Where `test` has a runner, each file in `tests/` is a test that passes
//! unless it says `skip`, each `bad-test` is one that fails, and `exits` ends the runner early with status 0.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use gatecrew_plan::{Access, Check};
use gatecrew_protocol::*;

/// The run's own. Nobody else moves a task's.
pub const BRANCH: &str = "team/flag";

pub type Files = BTreeMap<String, String>;

#[derive(Default)]
pub struct World {
    pub trees: Vec<Files>,
    commits: HashMap<String, Commit>,
    pub branch: Snapshot,
    /// The branch that the run started from.
    pub upstream: Snapshot,
    pub checked_out: bool,
    /// Checks that fail the next time that they run on a changed tree, whatever it holds.
    pub flakes: BTreeSet<String>,
    /// Commands that fail whatever the files, and those that do so for want of something that gatecrew withholds.
    pub failing: BTreeSet<String>,
    pub obstructed: BTreeSet<String>,
    /// Only a clean pass gives a result that isn't provisional.
    pub carries_over: bool,
    /// What is stale only ever makes a check red.
    pub hides_no_failure: bool,
    pub runner: Runner,
    /// An earlier run has found the base green.
    pub remembers: bool,
    /// How long each check takes.
    pub millis: u64,
    pub now: i64,
    /// These change each outcome before the engine gets it.
    pub amendments: Vec<Amendment>,
}

pub type Amendment = Box<dyn FnMut(&Effect, &mut Outcome)>;

/// What the check `test` says of its tests.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Runner {
    #[default]
    None,
    Thorough,
    /// It gives up at the first failure.
    Stopping,
}

impl World {
    /// An edit is `name=content`, a bare name, or `-name` to delete.
    pub fn new(edits: &[&str]) -> Self {
        let mut world = Self { now: 1_800_000_000, ..Self::default() };
        let tree = world.tree(Files::new(), edits);
        world.branch = world.commit(tree, vec![]);
        world.upstream = world.branch.clone();
        world
    }

    pub fn files(&self, tree: &str) -> &Files {
        &self.trees[tree[1..].parse::<usize>().unwrap()]
    }

    pub fn tree_of(&self, commit: &str) -> &Tree {
        &self.commits[commit].tree
    }

    pub fn parents(&self, commit: &str) -> &[String] {
        &self.commits[commit].parents
    }

    fn tree(&mut self, mut files: Files, edits: &[impl AsRef<str>]) -> Tree {
        for edit in edits.iter().map(AsRef::as_ref) {
            let (name, content) = edit.split_once('=').unwrap_or((edit, ""));
            match name.strip_prefix('-') {
                Some(name) => files.remove(name),
                None => files.insert(name.into(), content.into()),
            };
        }
        let index = self.trees.iter().position(|other| *other == files).unwrap_or_else(|| {
            self.trees.push(files);
            self.trees.len() - 1
        });
        format!("t{index}").into()
    }

    fn commit(&mut self, tree: Tree, parents: Vec<String>) -> Snapshot {
        let commit = format!("k{}", self.commits.len());
        self.commits.insert(commit.clone(), Commit { tree: tree.clone(), parents, message: String::new() });
        Snapshot { commit, tree }
    }

    pub fn edit(&mut self, on: &Snapshot, edits: &[impl AsRef<str>]) -> Snapshot {
        let tree = self.tree(self.files(&on.tree).clone(), edits);
        self.commit(tree, vec![on.commit.clone()])
    }

    pub fn commit_on_branch(&mut self, edits: &[impl AsRef<str>]) {
        self.branch = self.edit(&self.branch.clone(), edits);
    }

    pub fn update(&mut self, edits: &[impl AsRef<str>]) -> Action {
        self.upstream = self.edit(&self.upstream.clone(), edits);
        Action::Update { from: "main".into(), at: self.upstream.clone() }
    }

    pub fn perform(&mut self, effect: &Effect) -> Outcome {
        let mut outcome = self.outcome(effect);
        self.amendments.iter_mut().for_each(|amend| amend(effect, &mut outcome));
        outcome
    }

    fn outcome(&mut self, effect: &Effect) -> Outcome {
        match effect {
            Effect::Call(_) => unreachable!("agents play calls"),
            Effect::RunChecks(run) => self.check(run).into(),
            Effect::Mutate(_) => gatecrew_protocol::Mutated::default().into(),
            Effect::Probe(_) => {
                let test = NewTest {
                    file: "tests/new".into(),
                    name: "new".into(),
                    fails_on_base: Some(true),
                    never_ran: false,
                };
                Probed { tests: vec![test] }.into()
            }
            Effect::Spoil(spoil) => {
                let unread = self.files(&spoil.at.tree).keys().filter(|file| file.starts_with("unread"));
                let is_idle = spoil.checks.iter().all(|check| check.run == "true");
                let unnoticed = match spoil.target {
                    Target::Tests | Target::Files(_) => {
                        is_idle.then(|| "tests/old".into()).into_iter().collect()
                    }
                    Target::ChangedSince(_) => unread.cloned().collect(),
                };
                Spoiled { unnoticed }.into()
            }
            Effect::Compare(compare) => {
                let lost_names = self.lost_tests(&compare.base.tree, &compare.at.tree);
                let (check, lost) = ("test".into(), lost_names.len() as u64);
                let is_known =
                    compare.checks.iter().any(|lists| lists.before.is_some() && lists.now.is_some());
                let changes = is_known.then(|| TestChanges { check, lost, lost_names, fixed: Vec::new() });
                Compared { checks: Vec::from_iter(changes), never_ran: Vec::new() }.into()
            }
            Effect::Recall(_) => Recalled::default().into(),
            Effect::Prove(_) | Effect::Split(_) => unreachable!("no scene hunts for bugs"),
            Effect::Shell(shell) => {
                let generates = shell.script.0 == [Part::Written("generate".into())];
                let edits: &[&str] = if generates { &["generated"] } else { &[] };
                let work = (shell.access == Access::Write)
                    .then(|| Work { snapshot: self.edit(&shell.at, edits), ..Work::default() });
                Ran { result: Some(self.result("command", &shell.at.tree)), stdout: None, work }.into()
            }
            Effect::Inspect(inspect) => self.inspect(&inspect.base.tree, &inspect.at.tree).into(),
            Effect::Survey(survey) => {
                let files = self.files(&survey.at.tree);
                let missing = survey.needed.iter().filter(|file| !files.contains_key(*file));
                let mut surveyed = Surveyed {
                    missing: missing.map(|file| (file.clone(), None)).collect(),
                    ..Surveyed::default()
                };
                files.keys().for_each(|file| surveyed.profile.add(file));
                let needs = files.keys().filter_map(|file| file.strip_prefix("needs-"));
                surveyed.profile.dependencies = needs.map(Into::into).collect();
                surveyed.into()
            }
            Effect::Write(write) => {
                let edit = format!("{}={:?}", write.path, write.text);
                Written { tree: self.edit(&write.at, &[edit]).tree }.into()
            }
            Effect::Commit(commit) => {
                Committed { commit: self.commit(commit.tree.clone(), commit.parents.clone()).commit }.into()
            }
            Effect::Merge(merge) => self.merge(merge).into(),
            Effect::Publish(publish) => self.publish(publish).into(),
            Effect::Branch(branch) => Branched { name: branch.wish.clone() }.into(),
            Effect::Fetch(_) => Fetched { branch: "main".into(), at: self.upstream.clone() }.into(),
            Effect::Propose(_) => Proposed { pull_requests: Vec::new() }.into(),
            Effect::Track(_) | Effect::AwaitCi(_) => unreachable!("examples play these"),
            Effect::Wait(wait) => {
                self.now = self.now.max(wait.until);
                Waited {}.into()
            }
        }
    }

    pub fn result(&self, name: &str, tree: &str) -> CheckResult {
        let named = |name: &str| self.files(tree).keys().find(|file| file.ends_with(name)).cloned();
        let clash = || named("left").and(named("right")).filter(|_| name == "test");
        let blamed = named(&format!("bad-{name}")).or_else(clash);
        let loud = self
            .files(tree)
            .iter()
            .filter(|(file, text)| file.ends_with(&format!("bad-{name}")) && *text != "silent");
        let failures =
            loud.map(|(file, text)| format!("{file}={text}")).chain(clash().map(|_| "clash".into()));
        CheckResult {
            name: name.into(),
            command: format!("make {name}"),
            tree: tree.into(),
            failures: failures.collect(),
            passed: blamed.is_none(),
            files: blamed.into_iter().collect(),
            excerpt: format!(
                "{name} at {tree}{}",
                self.files(tree).get("says").map_or(String::new(), |it| format!(": {it}"))
            ),
            ..CheckResult::default()
        }
    }

    fn result_in(&self, run: &RunChecks, name: &str) -> CheckResult {
        let is_provisional = self.carries_over && !run.is_clean;
        let mut result = CheckResult { is_provisional, ..self.result(name, &run.at.tree) };
        if is_provisional
            && (result.passed || !self.hides_no_failure)
            && self.files(&run.at.tree).keys().any(|file| file.ends_with(&format!("stale-{name}")))
        {
            result.failures = Vec::from_iter(result.passed.then(|| "stale".into()));
            (result.passed, result.excerpt) = (!result.passed, "It is stale.".into());
        }
        result
    }

    fn check(&mut self, run: &RunChecks) -> Checked {
        let of_command = |world: &Self, result: CheckResult, command: &String| {
            let obstacle = Obstacle { cause: "It is closed.".into(), cure: "Open it.".into() };
            let obstacles = Vec::from_iter(world.obstructed.contains(command).then_some(obstacle));
            let passed = result.passed && obstacles.is_empty() && !world.failing.contains(command);
            CheckResult { passed, obstacles, command: command.clone(), millis: world.millis, ..result }
        };
        let setup = of_command(self, self.result_in(run, "setup"), &run.setup.clone().unwrap_or_default());
        if run.setup.is_some() && !setup.passed {
            return Checked::SetupFailed(Box::new(setup));
        }
        let results = run.checks.iter().map(|check| {
            let flakes = &*run.at.tree != "t0" && self.flakes.remove(&check.name);
            let result = of_command(self, self.result_in(run, &check.name), &check.run);
            self.with_tests(CheckResult { passed: result.passed && !flakes, ..result })
        });
        let results: Vec<CheckResult> = results.collect();
        let is_remembered = self.remembers && run.may_be_remembered && results.iter().all(|it| it.passed);
        Checked::Ran(results.into_iter().map(|result| CheckResult { is_remembered, ..result }).collect())
    }

    fn with_tests(&self, mut result: CheckResult) -> CheckResult {
        if self.runner == Runner::None || result.name != "test" {
            return result;
        }
        let (files, has_stopped) =
            (self.files(&result.tree), self.runner == Runner::Stopping && !result.passed);
        if has_stopped {
            result.failures.truncate(1);
        }
        let is_cut_short = result.passed && files.contains_key("exits");
        result.tests = Some(Tests {
            ending: if is_cut_short { TestsEnding::CutShort } else { TestsEnding::Finished },
            passed: 1 + self.passing_tests(&result.tree).count() as u64,
            failed: result.failures.len() as u64,
            list: Some(Blob(result.tree.to_string())),
            names_failures: !result.failures.is_empty(),
            has_stopped,
            ..Tests::default()
        });
        result
    }

    fn passing_tests(&self, tree: &str) -> impl Iterator<Item = &String> {
        let tests =
            self.files(tree).iter().filter(|(name, text)| name.starts_with("tests/") && *text != "skip");
        tests.map(|(name, _)| name)
    }

    pub fn lost_tests(&self, base: &str, at: &str) -> Vec<String> {
        self.passing_tests(base)
            .filter(|old| self.passing_tests(at).all(|new| new != *old))
            .cloned()
            .collect()
    }

    pub fn inspect(&self, base: &str, at: &str) -> Inspected {
        let (old, new) = (self.files(base), self.files(at));
        let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
        let changed: Vec<String> =
            names.into_iter().filter(|n| old.get(*n) != new.get(*n)).cloned().collect();
        let tests = || changed.iter().filter(|path| path.starts_with("tests/"));
        let concern = |path: &String| {
            let version = format!("{:?}", new.get(path));
            Concern { paths: vec![path.clone()], claim: format!("{path} has to be {version}"), version }
        };
        let make = |target| Check {
            name: "test".into(),
            run: format!("make {target}"),
            is_final: false,
            junit: None,
        };
        let has_markers = |path: &&String| new.get(*path).is_some_and(|text| text.contains("<<<"));
        Inspected {
            marked: changed.iter().filter(has_markers).cloned().collect(),
            concerns: tests().filter(|path| old.contains_key(*path)).map(concern).collect(),
            adds_tests: tests().any(|path| !old.contains_key(path)),
            checks: new.get("Makefile").map(make).into_iter().collect(),
            only_tests: tests().cloned().collect(),
            changed,
            ..Inspected::default()
        }
    }

    fn ancestors(&self, commit: &str) -> BTreeSet<usize> {
        let (mut found, mut next) = (BTreeSet::new(), vec![commit]);
        while let Some(commit) = next.pop() {
            if found.insert(commit[1..].parse().unwrap()) {
                next.extend(self.parents(commit).iter().map(String::as_str));
            }
        }
        found
    }

    fn merge(&mut self, merge: &Merge) -> Merged {
        let (ours, theirs) = (self.ancestors(&merge.ours), self.ancestors(&merge.theirs));
        if merge.base.is_none() && theirs.is_subset(&ours) {
            return Merged::Ours;
        } else if merge.base.is_none() && ours.is_subset(&theirs) {
            return Merged::Theirs;
        }
        let base = merge.base.clone().unwrap_or_else(|| format!("k{}", (&ours & &theirs).last().unwrap()));
        let [base, ours, theirs] = [&base, &merge.ours, &merge.theirs].map(|c| self.files(self.tree_of(c)));
        let (mut files, mut conflicts) = (Files::new(), Vec::new());
        for name in ours.keys().chain(theirs.keys()).collect::<BTreeSet<_>>() {
            let content = match [base, ours, theirs].map(|files| files.get(name).cloned()) {
                [base, ours, theirs] if base == ours => theirs,
                [base, ours, theirs] if base == theirs || ours == theirs => ours,
                _ => {
                    conflicts.push(name.clone());
                    Some("<<<".into())
                }
            };
            files.extend(content.map(|content| (name.clone(), content)));
        }
        Merged::Tree { tree: self.tree(files, &[""; 0]), conflicts }
    }

    fn publish(&mut self, publish: &Publish) -> Published {
        if publish.branch == BRANCH && self.branch.commit != publish.to {
            if self.branch.commit != publish.from {
                return Published::Elsewhere(self.branch.clone());
            } else if self.checked_out {
                return Published::CheckedOut("the checkout".into());
            }
            self.branch = Snapshot { commit: publish.to.clone(), tree: self.tree_of(&publish.to).clone() };
        }
        Published::Moved
    }
}
