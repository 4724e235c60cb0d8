//! Every claim of a run, answered or not, with the files that it is about.

use std::collections::{BTreeSet, HashMap};

use gatecrew_journal::{Content, Row, Summary};
use gatecrew_project::is_about_edited_tests;
use gatecrew_protocol::{Claim, ClaimId, Concern, Effect, Entry, Event, Id, Input, Key, Outcome, Tree};
use gatecrew_report::ClaimResult;
use serde::Serialize;

use super::text::lines::spelled;
use super::text::log;

#[derive(Default)]
pub(super) struct Claims {
    /// Those that have been put to a reviewer or the person, in that order.
    put: Vec<Claim>,
    numbers: HashMap<ClaimId, usize>,
    /// The changes that are being inspected, each from a tree to a tree.
    inspecting: HashMap<Key, (Tree, Tree)>,
    /// For each change, the claims by which its author could steer the judges.
    concerns: HashMap<(Tree, Tree), Vec<String>>,
    /// The latest of those with each text.
    files: HashMap<String, Concern>,
}

#[derive(Clone, Serialize)]
pub(super) struct ShownClaim {
    /// Empty until it is put to somebody.
    id: String,
    text: String,
    state: State,
    /// If it is about an edit to tests, checks or instructions: the edited files.
    edited: BTreeSet<String>,
    edits_tests: bool,
    /// Holds the id of each of those files as it was then.
    #[serde(skip)]
    version: String,
    answers: Vec<Answer>,
}

/// What needs the most care comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    NotMet,
    CannotTell,
    Open,
    /// It is about work that no gate has looked at.
    Noticed,
    Waived,
    Met,
    /// It is about an earlier version of the work.
    Outdated,
}

#[derive(Clone, Serialize)]
struct Answer {
    by: String,
    result: ClaimResult,
    evidence: String,
}

impl Claims {
    pub fn take(&mut self, row: &Row) {
        let Content::Entry(entry) = &row.content else { return };
        match entry {
            Entry::Requested { effect: Effect::Call(call), .. } => {
                call.claims.iter().for_each(|it| self.put(it))
            }
            Entry::Event(Event::Asked(question)) => question.claims.iter().for_each(|it| self.put(it)),
            Entry::Event(Event::Answered { claim, .. }) => self.put(claim),
            Entry::Requested { key, effect: Effect::Inspect(inspect) } => {
                self.inspecting.insert(key.clone(), (inspect.base.tree.clone(), inspect.at.tree.clone()));
            }
            Entry::Input(Input::Finished { key, outcome: Outcome::Inspected(inspected) }) => {
                let concerns = &inspected.concerns;
                self.files.extend(concerns.iter().map(|it| (it.claim.clone(), it.clone())));
                let texts = concerns.iter().map(|concern| concern.claim.clone()).collect();
                self.concerns.extend(self.inspecting.remove(key).map(|change| (change, texts)));
            }
            _ => {}
        }
    }

    fn put(&mut self, claim: &Claim) {
        let number = *self.numbers.entry(claim.id.clone()).or_insert(self.put.len());
        match self.put.get_mut(number) {
            Some(known) => known.text.clone_from(&claim.text),
            None => self.put.push(claim.clone()),
        }
    }

    /// Whether a gate has looked for edits to tests in what the branch holds.
    pub fn has_inspected(&self, Summary { base, head, .. }: &Summary) -> bool {
        self.concerns.contains_key(&(base.tree.clone(), head.tree.clone()))
    }

    pub fn shown(&self, summary: &Summary) -> Vec<ShownClaim> {
        let mut answers: HashMap<&ClaimId, Vec<Answer>> = HashMap::new();
        for record in &summary.claims {
            let answer = Answer {
                by: record.by.clone(),
                result: record.result,
                evidence: log::plain(&record.evidence),
            };
            answers.entry(&record.claim.id).or_default().push(answer);
        }
        let waived: Vec<Id> = summary.waived().into_iter().map(|waiver| waiver.id).collect();
        let latest: HashMap<&String, &ClaimId> =
            self.put.iter().map(|claim| (&claim.text, &claim.id)).collect();
        let current = match summary.base.tree == summary.head.tree {
            true => Some(&[][..]),
            false => {
                self.concerns.get(&(summary.base.tree.clone(), summary.head.tree.clone())).map(Vec::as_slice)
            }
        };
        let has_tasks_out = summary.tasks.iter().any(|task| task.unmerged().is_some());
        let is_gone = |text| !has_tasks_out && current.is_some_and(|current| !current.contains(text));
        let shown = |id: String, text: &String, state, answers| ShownClaim {
            id,
            text: log::plain(text),
            state,
            edited: self.files.get(text).iter().flat_map(|it| &it.paths).map(spelled).collect(),
            edits_tests: is_about_edited_tests(text),
            version: self.files.get(text).map(|it| it.version.clone()).unwrap_or_default(),
            answers,
        };
        let put = self.put.iter().map(|Claim { id, text }| {
            let answers = answers.remove(id).unwrap_or_default();
            let results = answers.iter().map(|answer| match answer.result {
                ClaimResult::Met => State::Met,
                ClaimResult::NotMet => State::NotMet,
                ClaimResult::CannotTell => State::CannotTell,
            });
            let state = match () {
                () if self.files.contains_key(text) && (latest[text] != id || is_gone(text)) => {
                    State::Outdated
                }
                () if waived.contains(&id.clone().into()) => State::Waived,
                () => results.min().unwrap_or(State::Open),
            };
            shown(id.to_string(), text, state, answers)
        });
        let unput = current.into_iter().flatten().filter(|text| !latest.contains_key(text));
        let mut all: Vec<_> =
            put.chain(unput.map(|text| shown(String::new(), text, State::Open, Vec::new()))).collect();
        all.sort_by_key(|claim| claim.state);
        all
    }
}

impl ShownClaim {
    pub fn noticed(claim: &gatecrew_project::Claim) -> Self {
        Self {
            id: String::new(),
            text: log::plain(&claim.text),
            state: State::Noticed,
            edited: claim.paths.iter().map(spelled).collect(),
            edits_tests: is_about_edited_tests(&claim.text),
            version: String::new(),
            answers: Vec::new(),
        }
    }

    /// Whether it says the same of the same files, whose ids are `blobs`.
    pub fn stands_for(&self, other: &Self, blobs: &[&str]) -> bool {
        self.text == other.text && blobs.iter().all(|blob| self.version.contains(blob))
    }

    /// Whether it is about an earlier version of one of the other's files.
    pub fn gives_way_to(&self, other: &Self) -> bool {
        self.state != State::Noticed && !self.edited.is_disjoint(&other.edited)
    }

    pub fn edits_tests(&self) -> bool {
        self.edits_tests
    }

    pub fn is_current(&self) -> bool {
        self.state != State::Outdated
    }

    /// That a reviewer has allowed an edit to a test is no reason to pass it by.
    pub fn needs_a_look(&self) -> bool {
        self.state != State::Met || !self.edited.is_empty()
    }

    /// Other claims than those on edits are about the files that they name.
    pub fn is_about(&self, path: &str) -> bool {
        let is_in_name = |letter: char| letter.is_alphanumeric() || "_-/".contains(letter);
        let stands_alone = |(at, _): (usize, &str)| {
            let after = &self.text[at + path.len()..];
            !self.text[..at].ends_with(|before| is_in_name(before) || before == '.')
                && !after.strip_prefix('.').unwrap_or(after).starts_with(is_in_name)
        };
        match self.edited.is_empty() {
            // A bare word, such as `test`, may be a file's name too.
            true => path.contains(['.', '/']) && self.text.match_indices(path).any(stands_alone),
            false => self.edited.contains(path),
        }
    }
}
