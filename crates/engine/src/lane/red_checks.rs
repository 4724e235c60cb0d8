//! What a lane remembers about its red checks.

use std::collections::{HashMap, HashSet};

use gatecrew_protocol::{CheckResult, Id, Tree};

use crate::lane::failures::KnownFailures;

#[derive(Default)]
pub(crate) struct RedChecks {
    /// The turn at which each tree was first seen with these checks red. A later turn with it came back the same.
    first_seen: HashMap<(Tree, Vec<String>), u32>,
    run_again: HashSet<(Tree, Vec<String>)>,
    /// The turn at which an author was told of each failure that isn't its doing.
    told: HashMap<String, u32>,
    /// The checks that have stayed red all the same, and are for the person to decide.
    stayed: Vec<String>,
    /// The latest failure of each check that is open.
    shown: HashMap<String, CheckResult>,
    waived: KnownFailures,
    /// A declared gate has asked for checks.
    were_asked_for: bool,
    /// The person has accepted that no check runs the project's tests.
    goes_without_tests: bool,
}

impl RedChecks {
    pub fn waived(&self) -> &KnownFailures {
        &self.waived
    }

    pub fn stayed(&self) -> &[String] {
        &self.stayed
    }

    pub fn shown(&self, check: &str) -> Option<&CheckResult> {
        self.shown.get(check)
    }

    pub fn were_asked_for(&self) -> bool {
        self.were_asked_for
    }

    pub fn goes_without_tests(&self) -> bool {
        self.goes_without_tests
    }

    pub fn go_without_tests(&mut self) {
        self.goes_without_tests = true;
    }

    pub fn ask_for(&mut self) {
        self.were_asked_for = true;
    }

    /// True, once, when a tree that had these `red` checks has come back from an author unchanged.
    pub fn came_back(&mut self, tree: &Tree, red: Vec<String>, turn: u32) -> bool {
        let which = (tree.clone(), red);
        *self.first_seen.entry(which.clone()).or_insert(turn) < turn && self.run_again.insert(which)
    }

    /// Notes the latest result of a check. `open` is its failure, unless it is green or waived.
    /// One that has stayed red is still for the person if it has got worse.
    pub fn judged(&mut self, check: &str, open: Option<&CheckResult>) {
        self.stayed.retain(|name| name != check || open.is_some());
        match open {
            Some(red) => self.shown.insert(check.to_owned(), red.clone()),
            None => self.shown.remove(check),
        };
    }

    /// Whether an author has had its one turn on a check. If not, the next turn is that one.
    pub fn has_been_tried(&mut self, check: &str, turn: u32) -> bool {
        *self.told.entry(check.to_owned()).or_insert(turn) < turn
    }

    pub fn stay(&mut self, check: &str) {
        if !self.stayed.iter().any(|name| name == check) {
            self.stayed.push(check.to_owned());
        }
    }

    /// The person has waived the failures that these checks last showed.
    pub fn waive(&mut self, ids: &[Id]) {
        for id in ids {
            let Id::Check(name) = id else { continue };
            self.waived.add(self.shown.remove(name));
            self.stayed.retain(|other| other != name);
        }
    }

    /// The person has waived these failures in another run.
    pub fn recall(&mut self, waived: CheckResult) {
        self.waived.add([waived]);
    }

    pub fn restore<'a>(&mut self, tried: impl Iterator<Item = &'a String>, stayed: &[String]) {
        self.told.extend(tried.map(|check| (check.clone(), 0)));
        self.stayed = stayed.to_vec();
    }

    /// A task starts from files that have the failures which were waived here.
    pub fn fork(&self) -> Self {
        Self { waived: self.waived.clone(), ..Self::default() }
    }

    /// The task's author has had the one turn at what it was told of, so no other is asked.
    pub fn merge(&mut self, task: &Self) {
        self.told.extend(task.told.clone());
        self.waived.merge(&task.waived);
    }
}
