//! Each version of the work, with what its gates said about that version.

use std::collections::{BTreeMap, HashMap, HashSet};

use gatecrew_journal::{Content, Row, Summary};
use gatecrew_protocol::{
    Effect, Entry, Event, Fate, Finding, Id, Input, Key, Mutant, Outcome, Place, Ruling, Snapshot, Source,
    Standing, Subject, Tree,
};
use serde::Serialize;

use crate::words;

#[derive(Default)]
pub(super) struct Rounds {
    pub all: Vec<Round>,
    by_tree: HashMap<(Place, Tree), usize>,
    counts: HashMap<Place, u32>,
    /// What each lane's gates are looking at. `None` while that is a document.
    judged: HashMap<Place, Option<usize>>,
    /// Where each writing call started, and the base of its change.
    writers: HashMap<Key, (Snapshot, String)>,
    /// The open findings of each scope. One that stays open is raised only once.
    open: BTreeMap<Place, Vec<Finding>>,
    /// For each lane that has candidates at work, the base of its change.
    contested: HashMap<Place, String>,
    /// The checks that have been red on each tree.
    red: HashSet<(Tree, String)>,
}

#[derive(Serialize)]
pub(super) struct Round {
    task: Option<String>,
    /// Counts the versions in its lane, from 1.
    number: u32,
    /// `None` for work that was merged, or done before the run.
    by: Option<String>,
    pub base: String,
    /// The version before, unless that is the base.
    pub previous: Option<String>,
    pub commit: String,
    #[serde(skip)]
    tree: Tree,
    rulings: Vec<(String, &'static str)>,
    #[serde(rename = "findings", serialize_with = "besides_mutants")]
    pub raised: Vec<Finding>,
    /// Those that no test noticed. Only the first few of them become findings.
    #[serde(serialize_with = "length")]
    pub mutants: Vec<Mutant>,
}

fn length<S: serde::Serializer>(mutants: &[Mutant], to: S) -> Result<S::Ok, S::Error> {
    mutants.len().serialize(to)
}

fn besides_mutants<S: serde::Serializer>(findings: &[Finding], to: S) -> Result<S::Ok, S::Error> {
    findings
        .iter()
        .filter(|it| it.source != Source::Mutation || it.remark.line.is_none())
        .count()
        .serialize(to)
}

pub(super) fn unnoticed(mutants: &[Mutant]) -> Vec<Mutant> {
    mutants.iter().filter(|it| matches!(it.outcome, Fate::Survived | Fate::Uncovered)).cloned().collect()
}

impl Round {
    fn attach(&mut self, finding: &Finding) {
        self.raised.retain(|known| known.id != finding.id);
        self.raised.push(finding.clone());
    }
}

impl Rounds {
    pub fn take(&mut self, summary: &Summary, row: &Row) {
        let Content::Entry(entry) = &row.content else { return };
        match entry {
            // A candidate is a version of the work only once it is chosen.
            Entry::Requested { key, effect: Effect::Call(call) }
                if call.does_the_work() && !call.is_an_authors() =>
            {
                self.contested.insert(key.place.lane(), call.base.clone());
            }
            Entry::Event(Event::Candidate(candidate)) => {
                if let Standing::Chosen { tree, .. } = &candidate.standing
                    && let Some(base) = self.contested.remove(&candidate.place.lane())
                {
                    let at = Snapshot { commit: candidate.at.commit.clone(), tree: tree.clone() };
                    self.add(&candidate.place.clone().into(), &base, &at).by = Some(candidate.role.clone());
                }
            }
            Entry::Requested { key, effect: Effect::Call(call) } => {
                match &call.subject {
                    Some(Subject::Change { .. }) if self.find(key, &call.start).is_none() => {
                        self.add(key, &call.base, &call.start);
                    }
                    Some(Subject::Change { .. }) => self.judge(key, self.find(key, &call.start)),
                    Some(_) => self.judge(key, None),
                    None => {}
                }
                self.writers.insert(key.clone(), (call.start.clone(), call.base.clone()));
            }
            Entry::Requested { key, effect: Effect::RunChecks(checks) } if !key.place.is_on_base() => {
                self.judge(key, self.find(key, &checks.at));
            }
            Entry::Input(Input::Finished { key, outcome: Outcome::Called(called) }) => {
                if let Some(((start, base), work)) = self.writers.remove(key).zip(called.work.as_ref())
                    && work.snapshot.tree != start.tree
                {
                    let round = self.add(key, &base, &work.snapshot);
                    round.by = summary.call(key).map(|call| call.role.clone());
                    round.previous = Some(start.commit).filter(|previous| *previous != base);
                }
            }
            Entry::Input(Input::Finished { outcome: Outcome::Checked(checked), .. }) => {
                let red = checked.results().iter().filter(|result| !result.passed);
                self.red.extend(red.map(|result| (result.tree.clone(), result.name.clone())));
            }
            Entry::Event(event) => self.note(event),
            _ => {}
        }
    }

    fn note(&mut self, event: &Event) {
        let judged = |place: &Place| self.judged.get(&place.lane()).copied().flatten();
        match event {
            Event::Raised { scope, finding } => {
                judged(scope).inspect(|&index| self.all[index].attach(finding));
                let open = self.open.entry(scope.clone()).or_default();
                open.retain(|known| known.id != finding.id);
                open.push(finding.clone());
            }
            Event::Mutated { gate, mutated } => {
                judged(gate).inspect(|&index| self.all[index].mutants = unnoticed(&mutated.mutants));
            }
            Event::Fixed { scope, id } => {
                self.open.entry(scope.clone()).or_default().retain(|known| known.id != *id);
            }
            Event::Waived(waiver) => {
                self.open
                    .iter_mut()
                    .for_each(|(scope, open)| open.retain(|it| !waiver.closes(scope, &it.id)));
            }
            Event::Ruled { gate, name, ruling } => {
                let Some(round) = judged(gate).map(|index| &mut self.all[index]) else { return };
                let scopes = self.open.range(gate.clone()..).take_while(|(scope, _)| scope.is_within(gate));
                scopes.flat_map(|(_, findings)| findings).for_each(|finding| round.attach(finding));
                if let Ruling::Rejected { .. } = ruling {
                    // What checks and the engine's rules find is the lane's, and lies within no gate.
                    let (lane, tree) = (gate.lane(), round.tree.clone());
                    let stands = |finding: &&Finding| match &finding.id {
                        Id::Check(name) => self.red.contains(&(tree.clone(), name.clone())),
                        _ => finding.source == Source::Engine,
                    };
                    let scopes =
                        self.open.range(lane.clone()..).take_while(|(scope, _)| scope.is_within(&lane));
                    let own =
                        scopes.filter(|(scope, _)| scope.lane() == lane).flat_map(|(_, findings)| findings);
                    own.filter(stands).for_each(|finding| round.attach(finding));
                }
                let name = words::gate(gate, name);
                round.rulings.retain(|(known, _)| *known != name);
                round.rulings.push((name, words::ruling(ruling)));
            }
            _ => {}
        }
    }

    fn find(&self, key: &Key, at: &Snapshot) -> Option<usize> {
        self.by_tree.get(&(key.place.lane(), at.tree.clone())).copied()
    }

    fn judge(&mut self, key: &Key, round: Option<usize>) {
        self.judged.insert(key.place.lane(), round);
    }

    fn add(&mut self, key: &Key, base: &str, at: &Snapshot) -> &mut Round {
        let (lane, index) = (key.place.lane(), self.all.len());
        let number = self.counts.entry(lane.clone()).or_default();
        *number += 1;
        self.all.push(Round {
            task: key.place.task_id().map(str::to_owned),
            number: *number,
            by: None,
            base: base.to_owned(),
            previous: None,
            commit: at.commit.clone(),
            tree: at.tree.clone(),
            rulings: Vec::new(),
            raised: Vec::new(),
            mutants: Vec::new(),
        });
        self.by_tree.insert((lane, at.tree.clone()), index);
        self.judge(key, Some(index));
        &mut self.all[index]
    }
}
