//! What a lane's reviewers have to answer, and how much of its work they have seen.

use std::collections::{BTreeMap, BTreeSet};

use gatecrew_protocol::{Claim, Snapshot};

/// Why some tests were not seen to pass.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unseen {
    /// They passed in this check on the base.
    Lost(String),
    NeverRan,
    /// This check skipped them, perhaps for want of a withheld variable.
    Skipped(String),
}

/// The names of some tests, where they are known, and how many they are.
pub(crate) type SomeTests = (Vec<String>, u64);

pub(crate) struct Evidence {
    /// Claims that every review of the change answers, besides those that come from the diff.
    claims: Vec<Claim>,
    /// The one among them that the detected checks test the work.
    detection: Option<Claim>,
    /// Those among them about this lane's tests, and the tests that the claims of merged tasks are about.
    own_tests: BTreeMap<Unseen, (Claim, SomeTests)>,
    merged_tests: BTreeMap<Unseen, SomeTests>,
    /// How often the person has given feedback.
    feedback: usize,
    /// The claims that the workflow has put to its reviewers.
    criteria: Vec<Claim>,
    /// The latest work that is accounted for, and the files in it whose last change no reviewer saw.
    accounted: Snapshot,
    unseen: BTreeSet<String>,
    /// A gate ran out of rounds, and the workflow went on.
    went_on_unpassed: bool,
}

impl Evidence {
    pub fn new(base: &Snapshot) -> Self {
        let (claims, detection, criteria, unseen) = Default::default();
        Self {
            claims,
            detection,
            own_tests: BTreeMap::new(),
            merged_tests: BTreeMap::new(),
            feedback: 0,
            criteria,
            accounted: base.clone(),
            unseen,
            went_on_unpassed: false,
        }
    }

    pub fn claims(&self) -> &[Claim] {
        &self.claims
    }

    pub fn add_claim(&mut self, claim: Claim) {
        if !self.claims.iter().any(|other| other.id == claim.id) {
            self.claims.push(claim);
        }
    }

    /// The number of the person's next piece of feedback.
    pub fn count_feedback(&mut self) -> usize {
        self.feedback += 1;
        self.feedback
    }

    /// It takes the place of the one about an earlier list of checks.
    pub fn claim_detection(&mut self, claim: Claim) {
        let outdated = self.detection.replace(claim.clone()).filter(|earlier| earlier.id != claim.id);
        self.claims.retain(|other| Some(other) != outdated.as_ref());
        self.add_claim(claim);
    }

    /// It takes the place of the earlier one of its kind.
    pub fn claim_unseen(&mut self, kind: Unseen, claim: Option<(Claim, SomeTests)>) {
        let outdated = self.own_tests.remove(&kind).filter(|earlier| Some(earlier) != claim.as_ref());
        self.claims.retain(|other| outdated.as_ref().is_none_or(|(outdated, _)| other != outdated));
        if let Some((claim, tests)) = claim {
            self.add_claim(claim.clone());
            self.own_tests.insert(kind, (claim, tests));
        }
    }

    /// The checks make these claims again if they still apply.
    pub fn withdraw_skipped(&mut self) {
        let kinds = self.own_tests.keys().filter(|kind| matches!(kind, Unseen::Skipped(_))).cloned();
        kinds.collect::<Vec<_>>().into_iter().for_each(|kind| self.claim_unseen(kind, None));
    }

    /// Those of `tests` that no merged task has a claim about.
    pub fn beyond_merged(&self, kind: &Unseen, (mut names, count): SomeTests) -> SomeTests {
        let Some((merged, merged_count)) = self.merged_tests.get(kind) else { return (names, count) };
        let unnamed = count.saturating_sub(names.len() as u64);
        names.retain(|name| !merged.contains(name));
        let count =
            names.len() as u64 + unnamed.saturating_sub(merged_count.saturating_sub(merged.len() as u64));
        (names, count)
    }

    pub fn criteria(&self) -> &[Claim] {
        &self.criteria
    }

    pub fn add_criteria(&mut self, claims: &[Claim]) {
        let new: Vec<Claim> = claims.iter().filter(|claim| !self.criteria.contains(claim)).cloned().collect();
        self.criteria.extend(new);
    }

    pub fn accounted(&self) -> &Snapshot {
        &self.accounted
    }

    pub fn unseen(&self) -> &BTreeSet<String> {
        &self.unseen
    }

    /// The work is now at `head`, and nobody has seen the changes to these files on the way.
    pub fn account_for(&mut self, head: &Snapshot, unseen: impl IntoIterator<Item = String>) {
        self.accounted = head.clone();
        self.unseen.extend(unseen);
    }

    /// A reviewer has judged `head`, except for the files that were `hidden` from it.
    pub fn reviewed(&mut self, head: &Snapshot, hidden: BTreeSet<String>) {
        (self.accounted, self.unseen) = (head.clone(), hidden);
    }

    pub fn went_on_unpassed(&self) -> bool {
        self.went_on_unpassed
    }

    pub fn go_on_unpassed(&mut self) {
        self.went_on_unpassed = true;
    }

    pub fn fork(&self, base: &Snapshot) -> Self {
        Self { went_on_unpassed: self.went_on_unpassed, ..Self::new(base) }
    }

    pub fn merge(&mut self, task: &Self) {
        self.unseen.extend(task.unseen.iter().cloned());
        task.claims.iter().for_each(|claim| self.add_claim(claim.clone()));
        let own = task.own_tests.iter().map(|(kind, (_, tests))| (kind, tests));
        for (kind, (names, count)) in own.chain(&task.merged_tests) {
            let merged = self.merged_tests.entry(kind.clone()).or_default();
            merged.0.extend(names.iter().cloned());
            merged.1 = merged.1.saturating_add(*count);
        }
        self.went_on_unpassed |= task.went_on_unpassed;
    }
}
