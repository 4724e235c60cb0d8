//! Gives findings and claims their ids, and knows which are open, met or waived.
//!
//! An id stands for one thing that was said, so its waiver covers no other. The waiver of a check is only listed
//! here: the lane in which it failed knows what that covers.

use std::collections::{BTreeMap, HashMap, HashSet};

use gatecrew_plan::Settings;
use gatecrew_protocol::{Claim, ClaimId, Event, Finding, FindingId, Id, Place, Source, Waiver};
use gatecrew_report::{ClaimResult, ReportedFinding, Severity};

use crate::past::Past;
use crate::run::outbox::Outbox;
use crate::words::terms;

/// How many lines a finding may move between two reviews and still be the one that was waived.
const NEAR: u32 = 20;

pub(crate) struct Ledger {
    outbox: Outbox,
    /// The names that an id can't have, since a person who typed the one would mean the other too.
    taken: HashSet<String>,
    last_numbers: (usize, usize),
    findings: HashMap<Identity, FindingId>,
    /// The worst that each finding has been, and where it last was.
    forms: HashMap<Id, (Severity, Option<u32>)>,
    claims: HashMap<About, ClaimId>,
    /// The ids that claims had before a restart, by their text.
    earlier_claims: HashMap<String, ClaimId>,
    /// A scope is one judge of one line of work.
    open: BTreeMap<Place, Vec<Finding>>,
    /// For each claim, the latest answer of each role.
    answers: HashMap<ClaimId, HashMap<String, (ClaimResult, String)>>,
    listed: Vec<Waiver>,
    waived: HashSet<Id>,
    /// The findings that waivers have closed.
    closed: Vec<Finding>,
    /// The claims that were waived because nobody could tell. That doesn't cover their being found not met.
    doubts_waived: HashSet<Id>,
}

/// What makes two findings the same.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    scope: Place,
    file: Option<String>,
    words: String,
    /// Whatever else tells it from one that is worded alike.
    mark: String,
}

/// What a claim is about. It keeps its id for as long as this stays the same.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum About {
    /// One version of a file by which an author could steer its judges.
    Concern {
        path: String,
        version: String,
        text: String,
    },
    /// A statement that the workflow or a task puts to the reviewers of a lane.
    Criterion(Place, String),
    Fixed(Id),
    /// The person's feedback, by its number.
    Feedback(usize),
    /// A check, and the failures that it showed.
    Flaky(String, Vec<String>),
    /// Tests that were not seen to run, and all that is said of them.
    Unseen(Vec<String>, String),
    /// The list of checks that were detected in the work.
    Detected(String),
    Ignored(String),
    /// The files in which the person's own change has been undone.
    Undone(Vec<String>),
    /// The files that no test runs.
    Untested(Vec<String>),
}

/// What came of the findings of one scope.
#[derive(Default)]
pub(crate) struct Raised {
    pub open: Vec<Finding>,
    pub waived: Vec<Id>,
}

impl Identity {
    fn of(scope: &Place, remark: &ReportedFinding, mark: String) -> Self {
        let words = String::from_iter(terms(&remark.title.to_lowercase())).replace('_', "");
        Self { scope: scope.clone(), file: remark.file.clone(), words, mark }
    }
}

impl Ledger {
    /// After a restart a claim has to be answered or waived again, since its id doesn't say which files it meant.
    pub fn new(outbox: &Outbox, settings: &Settings, past: &Past) -> Self {
        let checks = settings.checks.iter().map(|check| &check.name).chain(&settings.skipped_checks);
        let (claims, waivers) = (past.findings.claims(), past.findings.waivers());
        let mut ledger = Self {
            outbox: outbox.clone(),
            taken: checks.cloned().chain(claims.keys().map(|id| id.0.clone())).collect(),
            last_numbers: (0, 0),
            findings: HashMap::new(),
            forms: HashMap::new(),
            claims: HashMap::new(),
            earlier_claims: claims.iter().map(|(id, text)| (text.clone(), id.clone())).collect(),
            open: BTreeMap::new(),
            answers: HashMap::new(),
            doubts_waived: HashSet::new(),
            listed: waivers.to_vec(),
            waived: past.findings.waived().clone(),
            closed: past.findings.all().iter().map(|(_, finding, _)| finding.clone()).collect(),
        };
        for (scope, finding, is_open) in past.findings.all() {
            if let Id::Finding(id) = &finding.id {
                ledger.taken.insert(id.0.clone());
                ledger.findings.insert(Identity::of(scope, &finding.remark, String::new()), id.clone());
                ledger.forms.insert(finding.id.clone(), (finding.remark.gravity(), finding.remark.line));
            }
            if *is_open {
                ledger.open.entry(scope.clone()).or_default().push(finding.clone());
            }
        }
        ledger
    }

    /// The findings for all that `scope` has said at once. Two remarks with one title are still two findings.
    pub fn findings(
        &mut self,
        scope: &Place,
        source: &Source,
        remarks: impl IntoIterator<Item = ReportedFinding>,
        mark: &str,
    ) -> Vec<Finding> {
        let mut alike: HashMap<Identity, Vec<ReportedFinding>> = HashMap::new();
        let finding = |remark: ReportedFinding| {
            let earlier = alike.entry(Identity::of(scope, &remark, String::new())).or_default();
            let nth = earlier.iter().position(|other| *other == remark).unwrap_or(earlier.len());
            earlier.push(remark.clone());
            let mark = if nth == 0 { mark.to_owned() } else { format!("{mark} {nth}") };
            self.marked_finding(scope, source.clone(), remark, mark)
        };
        remarks.into_iter().map(finding).collect()
    }

    /// The finding for `remark`. It has the id that it had before if `scope` has said the same of that file.
    pub fn finding(&mut self, scope: &Place, source: Source, remark: ReportedFinding) -> Finding {
        self.marked_finding(scope, source, remark, String::new())
    }

    /// Like [`Self::finding`], for one whose title alone doesn't say what it is.
    pub fn marked_finding(
        &mut self,
        scope: &Place,
        source: Source,
        remark: ReportedFinding,
        mark: String,
    ) -> Finding {
        let id = self.findings.entry(Identity::of(scope, &remark, mark));
        let id = id.or_insert_with(|| FindingId(free_name('f', &mut self.last_numbers.0, &self.taken)));
        let id = Id::Finding(id.clone());
        // A waiver was for the fault as grave as it then was, and not for one so named elsewhere in the file.
        let (worst, line) = self.forms.entry(id.clone()).or_insert((remark.gravity(), remark.line));
        if remark.gravity() > *worst
            || line.zip(remark.line).is_some_and(|(old, new)| old.abs_diff(new) > NEAR)
        {
            self.waived.remove(&id);
        }
        (*worst, *line) = (remark.gravity().max(*worst), remark.line);
        Finding::new(id, source, remark)
    }

    pub fn claim(&mut self, about: About, text: String) -> Claim {
        let id = self.claims.entry(about).or_insert_with(|| {
            let earlier = self.earlier_claims.remove(&text);
            earlier.unwrap_or_else(|| ClaimId(free_name('c', &mut self.last_numbers.1, &self.taken)))
        });
        Claim { id: id.clone(), text }
    }

    /// The scopes of a lane in which a reviewer has findings open.
    pub fn reviews_with_findings(&self, lane: &Place) -> Vec<Place> {
        let is_reviewers = |finding: &Finding| matches!(finding.source, Source::Role(_));
        let open =
            self.open.iter().filter(|(scope, open)| scope.lane() == *lane && open.iter().any(is_reviewers));
        open.map(|(scope, _)| scope.clone()).collect()
    }

    pub fn is_about(&self, claim: &Claim, about: &About) -> bool {
        self.claims.get(about) == Some(&claim.id)
    }

    pub fn open(&self, scope: &Place) -> &[Finding] {
        self.open.get(scope).map_or(&[], Vec::as_slice)
    }

    /// The open findings of every judge of a step.
    pub fn open_within(&self, step: &Place) -> Vec<Finding> {
        let scopes = self.open.range(step..).take_while(|(scope, _)| scope.is_within(step));
        scopes.flat_map(|(_, findings)| findings).cloned().collect()
    }

    /// Makes `findings`, less the waived ones, the open findings of `scope`. Any others there are fixed.
    pub fn raise(&mut self, scope: &Place, findings: Vec<Finding>) -> Raised {
        let (mut raised, mut seen) = (Raised::default(), HashSet::new());
        for finding in findings.into_iter().filter(|finding| seen.insert(finding.id.clone())) {
            match self.is_waived(&finding.id) {
                true => raised.waived.push(finding.id),
                false => raised.open.push(finding),
            }
        }
        let before = self.open.remove(scope).unwrap_or_default();
        for gone in before.iter().filter(|old| !raised.open.iter().any(|new| new.id == old.id)) {
            self.outbox.emit(Event::Fixed { scope: scope.clone(), id: gone.id.clone() });
        }
        for finding in raised.open.iter().filter(|finding| !before.contains(finding)) {
            self.outbox.emit(Event::Raised { scope: scope.clone(), finding: finding.clone() });
        }
        if !raised.open.is_empty() {
            self.open.insert(scope.clone(), raised.open.clone());
        }
        raised
    }

    /// Raises what the engine's own rules have found.
    pub fn raise_own(&mut self, scope: &Place, remarks: impl IntoIterator<Item = ReportedFinding>) -> Raised {
        let findings = self.findings(scope, &Source::Engine, remarks, "");
        self.raise(scope, findings)
    }

    pub fn answer(&mut self, claim: &Claim, by: &str, result: ClaimResult, evidence: &str) {
        let answer = (result, evidence.to_owned());
        let answers = self.answers.entry(claim.id.clone()).or_default();
        if answers.insert(by.to_owned(), answer.clone()) != Some(answer) {
            let (claim, by, evidence) = (claim.clone(), by.to_owned(), evidence.to_owned());
            self.outbox.emit(Event::Answered { claim, by, result, evidence });
        }
    }

    /// Whether it has been answered, and `met` is the last word of every role that did.
    pub fn is_met(&self, claim: &Claim) -> bool {
        self.answers
            .get(&claim.id)
            .is_some_and(|by| by.values().all(|(result, _)| *result == ClaimResult::Met))
    }

    /// Only ever true of a finding, or of a claim that was waived as not met.
    pub fn is_waived(&self, id: &Id) -> bool {
        self.waived.contains(id)
    }

    /// Reviewers' findings that are waived.
    pub fn waived_findings(&self) -> impl Iterator<Item = &Finding> {
        let is_listed = |it: &&Finding| {
            matches!(it.id, Id::Finding(_)) && it.log.is_none() && !it.source.roles().is_empty()
        };
        self.closed.iter().filter(is_listed).filter(|finding| self.is_waived(&finding.id))
    }

    /// Tells of a finding that a waiver covers, unless the person has been shown all of its words.
    pub fn tell_if_repeated(&self, finding: &Finding) {
        let ReportedFinding { title, detail, .. } = &finding.remark;
        let has_said_it = |old: &Finding| {
            old.id == finding.id && old.remark.title == *title && old.remark.detail.contains(detail)
        };
        if self.is_waived(&finding.id) && !self.closed.iter().any(has_said_it) {
            self.outbox.emit(Event::Repeated(finding.clone()));
        }
    }

    pub fn is_claim_waived(&self, claim: &Claim) -> bool {
        let id = claim.id.clone().into();
        self.is_waived(&id) || self.doubts_waived.contains(&id)
    }

    /// Lists the waiver, and closes what it is about.
    pub fn waive(&mut self, waiver: Waiver) {
        let earlier = self.closed.len();
        let scopes =
            self.open.range_mut(&waiver.within..).take_while(|(scope, _)| scope.is_within(&waiver.within));
        scopes
            .for_each(|(_, open)| self.closed.extend(open.extract_if(.., |finding| finding.id == waiver.id)));
        let closed = self.closed.len() - earlier;
        match waiver.id {
            Id::Claim(_) if closed == 0 => _ = self.doubts_waived.insert(waiver.id.clone()),
            Id::Finding(_) | Id::Claim(_) => _ = self.waived.insert(waiver.id.clone()),
            _ => {}
        }
        let is_same = |other: &Waiver| {
            (&other.id, &other.what, &other.within) == (&waiver.id, &waiver.what, &waiver.within)
        };
        if closed > 0 || !self.listed.iter().any(is_same) {
            self.listed.retain(|other| !is_same(other));
            self.listed.push(waiver.clone());
            self.outbox.emit(Event::Waived(waiver));
        }
    }

    /// The waivers that the calls of a lane are told of.
    pub fn waivers(&self, lane: &Place) -> Vec<Waiver> {
        self.listed
            .iter()
            .filter(|waiver| lane.is_root() || lane.is_within(&waiver.within))
            .cloned()
            .collect()
    }
}

fn free_name(letter: char, last: &mut usize, taken: &HashSet<String>) -> String {
    loop {
        *last += 1;
        let name = format!("{letter}{last}");
        if !taken.contains(&name) {
            return name;
        }
    }
}
