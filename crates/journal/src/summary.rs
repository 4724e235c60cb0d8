//! How a run stands, folded from its journal. Every display is made from this or from the entries themselves.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use gatecrew_plan::Access;
use gatecrew_protocol::{
    Action, Called, Candidate, CheckResult, Claim, ClaimId, Effect, Ending, Entry, Event, Finding,
    FoundChecks, Id, IgnoredFile, Input, Job, Key, Mutated, NewTest, Offer, Outcome, Place, Planned,
    PullRequest, Question, Ruling, Snapshot, Standing, Start, Status, TaskState, Tree, Waiver,
};
use gatecrew_report::{ClaimResult, Issue, Usage, headline};

#[derive(Clone, Debug)]
pub struct Summary {
    pub start: Start,
    /// Unix milliseconds of the first and the latest entry.
    pub started_at: i64,
    pub updated_at: i64,
    /// The time for which an engine has been at work, without the pauses.
    pub active_millis: i64,
    pub status: Status,
    pub reason: Option<String>,
    /// It was stopped from outside, and not by its questions, so it may have work to go on with.
    interrupted: bool,
    /// What the work is a change to. An update moves it.
    pub base: Snapshot,
    /// Where the branch is.
    pub head: Snapshot,
    /// The latest commit of the run's own work. A branch that is checked out may lack it.
    pub latest: String,
    pub calls: Vec<CallRecord>,
    pub gates: Vec<GateRecord>,
    pub tasks: Vec<TaskRecord>,
    /// In the order in which they began.
    pub candidates: Vec<Candidate>,
    /// The steps that have begun and not ended, outermost first.
    pub steps: Vec<Place>,
    /// Who raised what with whom. `None` is the person.
    pub escalations: Vec<(String, Option<String>, String)>,
    pub offers: Vec<Offer>,
    pub pull_requests: Vec<PullRequest>,
    /// The tracker's issue that the run is for.
    pub issue: Option<Issue>,
    /// The forge's ids of the review comments that it has been given.
    pub addressed: Vec<u64>,
    /// The tasks that have merged, in order.
    pub landed: Vec<Place>,
    pub findings: Vec<FindingRecord>,
    /// Waived findings as reviewers have put them since.
    pub repeats: Vec<Finding>,
    pub claims: Vec<ClaimRecord>,
    pub questions: Vec<Question>,
    pub red_on_base: Vec<String>,
    /// Files whose latest change no reviewer saw.
    pub unreviewed: Vec<String>,
    pub new_tests: Vec<NewTest>,
    /// New source files that the work lacks, because an ignore rule covers them.
    pub ignored: Vec<IgnoredFile>,
    /// Changed source files that no test runs.
    pub untested: Vec<String>,
    /// What came of asking a role for checks, if one was asked.
    pub found_checks: Option<Option<FoundChecks>>,
    /// By role, the files that one with read access changed, and that were thrown away.
    pub discarded: BTreeMap<String, BTreeSet<String>>,
    /// Its work has been judged afresh, because its journal could not be replayed.
    pub was_restarted: bool,
    /// The latest result of each mutation gate.
    pub mutations: BTreeMap<Place, Mutated>,
    pub notes: Vec<String>,
    waivers: Vec<Waiver>,
    checked: (Tree, Vec<CheckResult>),
    call_index: HashMap<Key, usize>,
    gate_index: HashMap<Place, usize>,
    task_index: HashMap<Place, usize>,
    /// The latest task of each id.
    task_ids: HashMap<String, usize>,
    finding_index: HashMap<(Place, Id), usize>,
    claim_index: HashMap<(ClaimId, String), usize>,
    versions: HashMap<String, u32>,
}

#[derive(Clone, Debug)]
pub struct CallRecord {
    pub key: Key,
    pub role: String,
    /// Counts this role's calls in the run, from 1.
    pub version: u32,
    pub backend: String,
    pub access: Access,
    /// It does a step's work, and is neither a review nor an answer.
    pub is_an_authors: bool,
    pub task: Option<String>,
    pub round: u32,
    pub attempt: u32,
    /// The rung of its role's ladder, from 0.
    pub rung: u32,
    pub started_at: i64,
    pub ended_at: Option<i64>,
    /// `None` while it runs, or if it never got as far as the backend.
    pub called: Option<Called>,
}

#[derive(Clone, Debug)]
pub struct GateRecord {
    pub gate: Place,
    pub name: String,
    pub ruling: Ruling,
    /// The round in which it last said no, and how many it had then.
    pub rejected: Option<(u32, u32)>,
}

#[derive(Clone, Debug)]
pub struct TaskRecord {
    pub task: Planned,
    pub state: TaskState,
    /// The latest call that saved files of its.
    pub saved: Option<Key>,
    /// Once an author has been called: the commit that its work is a change to, and the latest one of that work.
    pub work: Option<(String, String)>,
    /// The parent of the commit that is being made for it.
    next_base: Option<String>,
    pub branch: Option<String>,
    /// Once it has merged: the commit before it, and its own.
    pub landed: Option<(String, String)>,
    /// Each with whether it was met.
    pub criteria: Vec<(String, bool)>,
}

impl Summary {
    /// The last word of each author that writes: who it is, and what it did and couldn't do.
    pub fn accounts(&self) -> Vec<(String, &str)> {
        let (mut seen, mut accounts) = (BTreeSet::new(), Vec::new());
        for call in self.calls.iter().rev().filter(|call| call.is_an_authors && call.access == Access::Write)
        {
            let Some(Ending::Reported { report, .. }) = call.called.as_ref().map(|it| &it.ending) else {
                continue;
            };
            let who =
                call.task.as_ref().map_or(call.role.clone(), |task| format!("{} for {task}", call.role));
            if report.status == gatecrew_report::Status::Done
                && !report.summary.is_empty()
                && seen.insert(who.clone())
            {
                accounts.push((who, report.summary.as_str()));
            }
        }
        accounts.reverse();
        accounts
    }
}

impl TaskRecord {
    /// Its [`work`](Self::work), if that has yet to merge.
    pub fn unmerged(&self) -> Option<&(String, String)> {
        self.work.as_ref().filter(|_| self.landed.is_none() && self.state != TaskState::Dropped)
    }
}

#[derive(Clone, Debug)]
pub struct FindingRecord {
    pub scope: Place,
    pub finding: Finding,
    pub state: FindingState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FindingState {
    Open,
    Fixed,
    Waived,
}

/// The latest answer that one role gave to a claim.
#[derive(Clone, Debug)]
pub struct ClaimRecord {
    pub claim: Claim,
    pub by: String,
    pub result: ClaimResult,
    pub evidence: String,
}

impl Summary {
    pub fn new(start: Start, at: i64) -> Self {
        Self {
            started_at: at,
            updated_at: at,
            active_millis: 0,
            status: Status::Running,
            reason: None,
            interrupted: false,
            base: start.base.clone(),
            head: start.first().clone(),
            latest: start.first().commit.clone(),
            start,
            calls: Vec::new(),
            gates: Vec::new(),
            tasks: Vec::new(),
            candidates: Vec::new(),
            steps: Vec::new(),
            escalations: Vec::new(),
            offers: Vec::new(),
            pull_requests: Vec::new(),
            issue: None,
            addressed: Vec::new(),
            landed: Vec::new(),
            task_index: HashMap::new(),
            task_ids: HashMap::new(),
            findings: Vec::new(),
            repeats: Vec::new(),
            claims: Vec::new(),
            questions: Vec::new(),
            red_on_base: Vec::new(),
            unreviewed: Vec::new(),
            new_tests: Vec::new(),
            ignored: Vec::new(),
            untested: Vec::new(),
            found_checks: None,
            discarded: BTreeMap::new(),
            was_restarted: false,
            mutations: BTreeMap::new(),
            notes: Vec::new(),
            waivers: Vec::new(),
            checked: Default::default(),
            call_index: HashMap::new(),
            gate_index: HashMap::new(),
            finding_index: HashMap::new(),
            claim_index: HashMap::new(),
            versions: HashMap::new(),
        }
    }

    /// Takes the next entry, written at `at` in Unix milliseconds.
    pub fn apply(&mut self, entry: &Entry, at: i64) {
        let continued = matches!(entry, Entry::Input(Input::Continued { .. }));
        if self.status == Status::Running && !continued {
            self.active_millis += (at - self.updated_at).max(0);
        }
        self.updated_at = at;
        self.follow_work(entry);
        match entry {
            Entry::Input(Input::Continued { action, .. } | Input::Steered(action)) => {
                (self.status, self.reason, self.interrupted) = (Status::Running, None, false);
                if let Action::Address(comments) = action {
                    self.addressed.extend(comments.iter().flat_map(|comment| &comment.ids));
                }
            }
            Entry::Requested { effect: Effect::Track(track), .. } => self.issue.clone_from(&track.parent),
            Entry::Input(Input::Halted(_)) => self.interrupted = true,
            Entry::Input(Input::Noted(note)) if !self.notes.contains(note) => self.notes.push(note.clone()),
            Entry::Input(Input::Finished { key, outcome }) => {
                if let Some(&index) = self.call_index.get(key) {
                    self.calls[index].ended_at = Some(at);
                    if let Outcome::Called(called) = outcome {
                        self.calls[index].called = Some((**called).clone());
                        let task = self.calls[index].task.as_ref().and_then(|id| self.task_ids.get(id));
                        if let (Some(&task), Some(_)) = (task, &called.work) {
                            self.tasks[task].saved = Some(key.clone());
                        }
                    }
                }
            }
            Entry::Requested { key, effect: Effect::Call(call) } => {
                let version = self.versions.entry(call.role.clone()).or_default();
                *version += 1;
                self.call_index.insert(key.clone(), self.calls.len());
                self.calls.push(CallRecord {
                    key: key.clone(),
                    role: call.role.clone(),
                    version: *version,
                    backend: call.backend.clone(),
                    access: call.access,
                    is_an_authors: call.is_an_authors(),
                    task: call.task.as_ref().map(|task| task.id.clone()),
                    round: call.round,
                    attempt: call.attempt,
                    rung: call.rung,
                    started_at: at,
                    ended_at: None,
                    called: None,
                });
            }
            Entry::Event(event) => self.note(event.clone()),
            Entry::Input(_) | Entry::Requested { .. } => {}
        }
    }

    /// Keeps track of the commits that the branch doesn't have.
    fn follow_work(&mut self, entry: &Entry) {
        let (Entry::Requested { key, .. } | Entry::Input(Input::Finished { key, .. })) = entry else {
            return;
        };
        let is_own_commit = key.place.last() == Some(&Job::Commit.into());
        let task = self.task_index.get(&key.place.lane()).map(|&index| &mut self.tasks[index]);
        match (entry, task) {
            (Entry::Requested { effect: Effect::Publish(publish), .. }, None) => {
                self.latest.clone_from(&publish.to)
            }
            (Entry::Requested { effect: Effect::Call(call), .. }, Some(task)) if call.is_an_authors() => {
                task.work = Some((call.base.clone(), call.start.commit.clone()));
            }
            (Entry::Requested { effect: Effect::Commit(commit), .. }, Some(task)) if is_own_commit => {
                task.next_base = commit.parents.first().cloned();
            }
            (Entry::Input(Input::Finished { outcome: Outcome::Committed(made), .. }), Some(task))
                if is_own_commit =>
            {
                task.work = task.next_base.take().map(|base| (base, made.commit.clone()));
            }
            _ => {}
        }
    }

    fn note(&mut self, event: Event) {
        match event {
            Event::Ruled { gate, name, ruling } => {
                let index = *self.gate_index.entry(gate.clone()).or_insert(self.gates.len());
                let rejected = match ruling {
                    Ruling::Rejected { round, of } => Some((round, of)),
                    _ => self.gates.get(index).and_then(|known| known.rejected),
                };
                put(&mut self.gates, index, GateRecord { gate, name, ruling, rejected });
            }
            Event::Raised { scope, finding } => {
                let index = *self
                    .finding_index
                    .entry((scope.clone(), finding.id.clone()))
                    .or_insert(self.findings.len());
                put(&mut self.findings, index, FindingRecord { scope, finding, state: FindingState::Open });
            }
            Event::Fixed { scope, id } => {
                if let Some(&index) = self.finding_index.get(&(scope, id))
                    && self.findings[index].state == FindingState::Open
                {
                    self.findings[index].state = FindingState::Fixed;
                }
            }
            Event::Answered { claim, by, result, evidence } => {
                let index =
                    *self.claim_index.entry((claim.id.clone(), by.clone())).or_insert(self.claims.len());
                put(&mut self.claims, index, ClaimRecord { claim, by, result, evidence });
            }
            Event::Waived(waiver) => {
                for record in &mut self.findings {
                    if record.state == FindingState::Open && waiver.closes(&record.scope, &record.finding.id)
                    {
                        record.state = FindingState::Waived;
                    }
                }
                if !self.waivers.contains(&waiver) {
                    self.waivers.push(waiver);
                }
            }
            Event::Repeated(finding) => {
                let words = |it: &Finding| (it.id.clone(), it.remark.title.clone(), it.remark.detail.clone());
                self.repeats.retain(|known| words(known) != words(&finding));
                self.repeats.push(finding);
            }
            Event::Checked { tree, results, red_on_base } => {
                if tree != self.checked.0 {
                    self.checked = (tree, Vec::new());
                    self.red_on_base.clear();
                }
                for result in results {
                    let known = &mut self.checked.1;
                    let index =
                        known.iter().position(|other| other.name == result.name).unwrap_or(known.len());
                    self.red_on_base.retain(|name| *name != result.name);
                    put(known, index, result);
                }
                self.red_on_base.extend(red_on_base);
            }
            Event::Published(head) => {
                (self.latest, self.head) = (head.commit.clone(), head);
                (self.unreviewed, self.new_tests, self.ignored) = Default::default();
            }
            Event::Mutated { gate, mutated } => drop(self.mutations.insert(gate, mutated)),
            Event::Rebased(base) => self.base = base,
            Event::Asked(question) => self.questions.push(question),
            Event::Settled { key } => self.questions.retain(|question| question.key != key),
            Event::ChecksFound(found) => self.found_checks = Some(found),
            Event::HandedOver { unreviewed, new_tests, ignored, untested } => {
                self.untested = untested;
                (self.unreviewed, self.new_tests, self.ignored) = (unreviewed, new_tests, ignored)
            }
            Event::Stopped(stop) => {
                if stop.status != Status::Paused {
                    self.questions.clear();
                }
                self.stop(stop.status, stop.reason);
            }
            Event::StepBegan { step } => self.steps.push(step),
            Event::StepEnded { step } => self.steps.retain(|open| *open != step),
            Event::Escalated { from, to, question } => self.escalations.push((from, to, question)),
            Event::Offered(offers) => self.offers = offers,
            Event::Planned(tasks) => {
                for task in tasks {
                    if let Some(&index) = self.task_index.get(&task.path) {
                        self.tasks[index].task = task;
                        continue;
                    }
                    self.task_index.insert(task.path.clone(), self.tasks.len());
                    self.task_ids.insert(task.id.clone(), self.tasks.len());
                    self.tasks.push(TaskRecord {
                        task,
                        state: TaskState::Waiting,
                        saved: None,
                        work: None,
                        next_base: None,
                        branch: None,
                        landed: None,
                        criteria: Vec::new(),
                    });
                }
            }
            Event::Task { path, state } => {
                if let Some(&index) = self.task_index.get(&path) {
                    self.tasks[index].state = state;
                }
            }
            Event::TaskBranched { path, branch } => {
                if let Some(&index) = self.task_index.get(&path) {
                    self.tasks[index].branch = Some(branch);
                }
            }
            Event::Landed { path, parent, commit, criteria } => {
                if let Some(&index) = self.task_index.get(&path) {
                    (self.tasks[index].landed, self.tasks[index].criteria) =
                        (Some((parent, commit)), criteria);
                    if !self.was_restarted || !self.landed.contains(&path) {
                        self.landed.push(path);
                    }
                }
            }
            Event::Candidate(candidate) => {
                if matches!(candidate.standing, Standing::Chosen { .. }) {
                    let own = self.calls.iter_mut().filter(|call| call.key.place.is_within(&candidate.place));
                    own.for_each(|call| call.is_an_authors = true);
                }
                let known = self.candidates.iter().position(|other| other.place == candidate.place);
                let index = known.unwrap_or(self.candidates.len());
                put(&mut self.candidates, index, *candidate);
            }
            Event::Proposed(pull_requests) => self.pull_requests = pull_requests,
            Event::Discarded { role, files } => self.discarded.entry(role).or_default().extend(files),
            Event::Restarted => {
                self.was_restarted = true;
                self.steps.clear();
            }
            Event::Adopted { .. } | Event::Rewound { .. } | Event::Approved { .. } | Event::Saved { .. } => {}
        }
    }

    /// Shows a run that no engine is moving any more as paused.
    pub fn abandon(&mut self, reason: String) {
        if self.status == Status::Running {
            self.interrupted = true;
            self.stop(Status::Paused, Some(reason));
        }
    }

    /// Whatever stopped the run, its reason has the questions that are open.
    fn stop(&mut self, status: Status, mut reason: Option<String>) {
        if let Some(reason) = reason.as_mut().filter(|_| self.interrupted) {
            for question in &self.questions {
                if !reason.contains(&question.text) {
                    let task =
                        question.task.as_ref().map(|task| format!("Task {task}: ")).unwrap_or_default();
                    *reason += &format!("\n\n{task}{}", question.text);
                }
            }
        }
        (self.status, self.reason) = (status, reason);
    }

    /// Whether the run is paused by anything but its questions, so that resuming has work to do without an answer.
    pub fn is_cut_short(&self) -> bool {
        self.status == Status::Paused && (self.interrupted || self.questions.is_empty())
    }

    /// The run's task in one line.
    pub fn title(&self) -> String {
        headline(&self.start.plan.task, 100)
    }

    /// The time for which an engine has been at work by `now`, in milliseconds.
    pub fn active_until(&self, now: i64) -> i64 {
        self.active_millis + if self.status == Status::Running { (now - self.updated_at).max(0) } else { 0 }
    }

    pub fn task(&self, path: &Place) -> Option<&TaskRecord> {
        self.task_index.get(path).map(|&index| &self.tasks[index])
    }

    /// The task that `place` is, or lies in.
    pub fn task_at(&self, place: &Place) -> Option<&TaskRecord> {
        self.task(&place.lane())
    }

    /// The latest task with this id.
    pub fn task_named(&self, id: &str) -> Option<&TaskRecord> {
        self.task_ids.get(id).map(|&index| &self.tasks[index])
    }

    pub fn call(&self, key: &Key) -> Option<&CallRecord> {
        self.call_index.get(key).map(|&index| &self.calls[index])
    }

    /// The results for what the branch holds. Those of an earlier tree say nothing about it.
    pub fn checks(&self) -> &[CheckResult] {
        if self.checked.0 == self.head.tree { &self.checked.1 } else { &[] }
    }

    /// What all mutation gates have found.
    pub fn mutated(&self) -> Mutated {
        let all = || self.mutations.values();
        Mutated {
            mutants: all().flat_map(|one| one.mutants.clone()).collect(),
            unreached: all().map(|one| one.unreached).sum(),
            unmutated: all().flat_map(|one| one.unmutated.clone()).collect(),
            skipped: None,
        }
    }

    pub fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings_that_are(FindingState::Open)
    }

    pub fn findings_that_are(&self, state: FindingState) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |record| record.state == state).map(|record| &record.finding)
    }

    /// Everything that the run went on without: what the person waived, and gates that ran out of rounds.
    pub fn waived(&self) -> Vec<Waiver> {
        let gates = self.gates.iter().filter_map(|record| match &record.ruling {
            Ruling::Waived(reason) => Some(Waiver::new(Id::Gate(record.gate.clone()), &record.name, reason)),
            _ => None,
        });
        self.waivers.iter().cloned().chain(gates).collect()
    }

    /// What the calls that have said so have cost.
    pub fn known_cost(&self) -> f64 {
        let costs = self.calls.iter().filter_map(|call| call.called.as_ref()?.usage.cost_usd);
        costs.fold(0.0, |sum, usd| sum + usd)
    }

    /// A figure is unknown if any call that ran to its report left it unknown.
    pub fn usage(&self) -> Usage {
        Self::usage_of(self.calls.iter())
    }

    /// Like [`Self::usage`], for some of the calls.
    pub fn usage_of<'a>(calls: impl Iterator<Item = &'a CallRecord>) -> Usage {
        let ended: Vec<&Called> = calls.filter_map(|call| call.called.as_ref()).collect();
        Usage {
            input: total(&ended, |usage| usage.input),
            cached: total(&ended, |usage| usage.cached),
            output: total(&ended, |usage| usage.output),
            cost_usd: total(&ended, |usage| usage.cost_usd),
        }
    }
}

fn total<T: std::ops::Add<Output = T>>(ended: &[&Called], figure: impl Fn(&Usage) -> Option<T>) -> Option<T> {
    let silent = |called: &&Called| {
        matches!(called.ending, Ending::Reported { .. }) && figure(&called.usage).is_none()
    };
    if ended.iter().any(silent) {
        None
    } else {
        ended.iter().filter_map(|called| figure(&called.usage)).reduce(T::add)
    }
}

/// Replaces the item at `index`, or adds one if that is the end.
fn put<T>(items: &mut Vec<T>, index: usize, item: T) {
    match items.get_mut(index) {
        Some(place) => *place = item,
        None => items.push(item),
    }
}
