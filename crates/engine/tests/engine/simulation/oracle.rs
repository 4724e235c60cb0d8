//! What must hold at every moment, judged from effects, outcomes and what the person did.
//!
//! Of the engine's events it reads only what the person does: the questions, and what is said to have passed.

use std::collections::{HashMap, HashSet};

use gatecrew_plan::{Access, Check, Judge, Limits};
use gatecrew_protocol::*;
use gatecrew_report::{Report, Verdict};

use crate::rig::Rig;
use crate::world::Runner;

/// A call that ended in a report with all that it owed.
pub struct Done {
    pub call: Call,
    pub report: Report,
    pub document: Blob,
}

#[derive(Default)]
pub struct Oracle {
    read: usize,
    pub limits: Limits,
    effects: HashMap<Key, Effect>,
    pub questions: Vec<Question>,
    calls: u32,
    pub calling: u32,
    usd: f64,
    pub done: Vec<Done>,
    /// The trees and the check names, or the gate paths, that were green, and those that were red. Provisional results
    /// count for neither.
    pub green: HashSet<(Tree, String)>,
    pub red: HashSet<(Tree, String)>,
    /// The authors' rounds, the reviews and the green checks. Only the first outlast a restart.
    paid: HashSet<String>,
    authored: HashSet<String>,
    /// The checks that are running, and the red ones that nobody has had a reason to doubt.
    checking: HashSet<String>,
    undoubted: HashSet<String>,
    /// How often each has run again for flakiness.
    reruns: HashMap<String, u32>,
    /// The ids that the person waived, each with the line in which it was put to them.
    pub waived: HashMap<String, String>,
    /// The lines in which red commands were put to them, and waived.
    waived_failures: Vec<String>,
    /// The checks that had been red when the person waived one, and was told that failures may be hidden.
    pub waived_blindly: HashSet<(Tree, String)>,
    /// The places of the questions that the person has approved.
    pub approved: Vec<Place>,
    /// The participants whose last report raised something, with how many answers their call had.
    raised: HashMap<Place, usize>,
    /// The roles whose files were thrown away, and have yet to be named.
    discarded: Vec<String>,
    /// The latest results that a lane's check gate was seen to go by.
    checked: Vec<CheckResult>,
    /// How many of the calls that are done came before the latest restart.
    pub before_restart: usize,
    pub has_restarted: bool,
    /// `run` steps that may not start again.
    spent: HashSet<Place>,
    /// The tree that a writer left last.
    work: Option<Tree>,
    checked_out: bool,
    /// The person resumed a run that was out of rounds, and nothing has changed since.
    no_calls: bool,
    /// The claims that each reviewer has been given.
    asked: HashSet<(Place, String)>,
    /// Where the branch was when the engine was last told or last moved it.
    tip: String,
}

impl Oracle {
    pub fn watch(&mut self, rig: &Rig) {
        for entry in &rig.journal[self.read..] {
            match entry {
                Entry::Input(Input::Started(start)) => {
                    (self.limits, self.tip) = (start.plan.settings.limits.clone(), start.base.commit.clone());
                }
                Entry::Input(Input::Continued { action, tip }) => {
                    let tip = &tip.as_ref().unwrap().commit;
                    let unmoved = std::mem::replace(&mut self.tip, tip.clone()) == *tip;
                    self.continued(action, unmoved)
                }
                Entry::Input(Input::Steered(action)) => self.continued(action, false),
                Entry::Input(Input::Finished { key, outcome }) => self.finished(rig, key, outcome),
                Entry::Requested { key, effect } => self.requested(rig, key, effect),
                Entry::Event(Event::Asked(question)) => self.questions.push(question.clone()),
                Entry::Event(Event::Settled { key }) => self.questions.retain(|q| q.key != *key),
                Entry::Event(Event::Restarted) => self.restarted(),
                Entry::Event(Event::Checked { results, .. }) => {
                    results.iter().for_each(assert_sorted);
                    self.checked.clone_from(results);
                }
                Entry::Event(Event::Discarded { role, .. }) => self.discarded.retain(|other| other != role),
                Entry::Event(Event::Ruled { gate, ruling: Ruling::Passed, .. }) => {
                    self.ruled_as_passed(rig, gate)
                }
                Entry::Input(_) | Entry::Event(_) => {}
            }
        }
        self.read = rig.journal.len();
    }

    /// No verdict from before counts, and every author's call still does.
    fn restarted(&mut self) {
        (self.has_restarted, self.before_restart, self.paid) = (true, self.done.len(), self.authored.clone());
        (self.green, self.red, self.checking, self.undoubted, self.reruns) = Default::default();
    }

    /// A gate that is shown as passed has needed no waiver.
    fn ruled_as_passed(&self, rig: &Rig, gate: &Place) {
        let has_checks = !rig.summary.start.plan.settings.checks.is_empty();
        match gate.last() {
            Some(Segment::Gate(GateKind::Check, _)) if gate.lane().is_root() && has_checks => {
                assert!(self.checked.iter().all(|result| result.passed), "{gate} passed with a red check");
            }
            Some(Segment::Gate(GateKind::Review, _)) => {
                let steps = rig.summary.start.plan.workflow.all_steps();
                let is_advisory =
                    |gate: &gatecrew_plan::Gate| matches!(&gate.judge, Judge::Review(it) if it.advisory);
                let step = steps.iter().find(|step| gate.step_id() == Some(&step.id)).unwrap();
                let approves = |done: &Done| {
                    done.call.participant.parent().as_ref() == Some(gate)
                        && done.report.verdict == Some(Verdict::Approve)
                        && done.report.findings.iter().all(|finding| !finding.severity.blocks())
                };
                let has_approved = self.done[self.before_restart..].iter().any(approves);
                assert!(has_approved || step.gates.iter().any(is_advisory), "{gate} passed with no approval");
            }
            _ => {}
        }
    }

    /// Whether the person has waived a failure of this command that showed all that `red` does.
    pub fn has_waived_like(&self, red: &CheckResult) -> bool {
        let lines = || self.waived_failures.iter().filter(|line| line.contains(&red.name));
        let shows = |line: &String, failure| {
            [format!("{failure};"), format!("{failure})"), "more)".into()].iter().any(|it| line.contains(it))
        };
        lines().next().is_some()
            && red.failures.iter().all(|failure| lines().any(|line| shows(line, failure)))
    }

    fn continued(&mut self, action: &Action, unmoved: bool) {
        self.no_calls = false;
        self.undoubted.clear();
        self.raised.clear();
        match action {
            Action::Resume(resume) => {
                self.limits.calls = resume.calls.unwrap_or(self.limits.calls);
                self.limits.parallel = resume.parallel.unwrap_or(self.limits.parallel);
                self.limits.usd = resume.usd.or(self.limits.usd);
                let stuck =
                    matches!(&self.questions[..], [only] if only.options.rounds && only.task.is_none());
                self.no_calls = stuck && unmoved && resume.rounds.unwrap_or(0) == 0;
            }
            Action::Answer(answer) if answer.decision != Some(Decision::Reject) => {
                let question = self.questions.iter().find(|question| question.takes(answer)).unwrap();
                let approved = answer.decision == Some(Decision::Approve);
                self.approved.extend(approved.then(|| question.key.place.clone()));
                if approved && question.text.contains("reports no cost") {
                    self.limits.usd = None;
                }
                if approved && question.text.contains("was interrupted") {
                    self.spent.remove(&question.key.place.parent().unwrap());
                    return;
                }
                if approved && question.text.contains("past the bound") {
                    return;
                }
                for question in answer.takers(&self.questions) {
                    let is_named = |id: &&Id| answer.waive.iter().any(|name| id.is_named(name));
                    for id in question
                        .options
                        .waivable()
                        .filter(|id| is_named(id) || (approved && question.options.waive.contains(id)))
                    {
                        let starts = |line: &&str| {
                            [": ", " ("].iter().any(|next| line.starts_with(&format!("- {id}{next}")))
                        };
                        let line =
                            question.text.lines().find(starts).map_or(format!("- {id}"), str::to_owned);
                        self.waived_failures
                            .extend(matches!(id, Id::Check(_) | Id::Gate(_)).then(|| line.clone()));
                        if line.contains("may be hidden") {
                            self.waived_blindly.extend(self.red.iter().cloned());
                        }
                        self.waived.insert(id.to_string(), line);
                    }
                }
            }
            _ => {}
        }
    }

    fn requested(&mut self, rig: &Rig, key: &Key, effect: &Effect) {
        assert!(self.effects.insert(key.clone(), effect.clone()).is_none(), "{key} is used twice");
        match effect {
            Effect::Call(call) => {
                (self.calls, self.calling) = (self.calls + 1, self.calling + 1);
                assert!(self.calls <= self.limits.calls, "{key} is past the limit on calls");
                assert!(self.calling <= self.limits.parallel, "{key} is a call too many at once");
                assert!(self.limits.usd.is_none_or(|limit| self.usd < limit), "{key} has no money");
                assert!((1..=3).contains(&call.attempt));
                // A check that comes after a review can add a claim, which makes the review stale.
                for claim in &call.claims {
                    self.no_calls &= !self.asked.insert((call.participant.clone(), claim.text.clone()));
                }
                let judges_afresh = self.has_restarted && !call.is_an_authors();
                assert!(!self.no_calls || judges_afresh, "resuming alone led to {key}");
                let was_answered =
                    |before| call.answers.len() > before || call.blindfold.is_some() || self.has_restarted;
                assert!(
                    self.raised.remove(&call.participant).is_none_or(was_answered),
                    "{key} goes on unanswered"
                );
                assert!(!self.paid.contains(&work_of(rig, call)), "{key} has been paid for");
                let is_stale =
                    |it: &Finding| it.source == Source::Check && it.remark.detail.contains("is stale");
                assert!(!call.findings.iter().any(is_stale), "{key} is blamed for what no new clone shows");
            }
            Effect::RunChecks(run) => {
                // A clean pass runs the earlier checks again for the sake of its last.
                for check in &run.checks[if run.is_clean { run.checks.len() - 1 } else { 0 }..] {
                    let trial = trial(run, check, rig.world.carries_over && !run.is_clean);
                    assert!(!self.paid.contains(&trial), "{key} runs {trial}, which was green");
                    let reruns = self.reruns.entry(trial.clone()).or_default();
                    *reruns += u32::from(self.undoubted.remove(&trial));
                    // Once when the work comes back the same, and once for a test that has begun to fail.
                    let most = 1 + u32::from(rig.world.runner != Runner::None);
                    assert!(*reruns <= most, "{key} runs {trial} again for no reason");
                    assert!(self.checking.insert(trial), "{key} checks a tree that is being checked");
                }
            }
            Effect::Shell(shell) if shell.access == Access::Write => {
                assert!(!self.spent.contains(&key.place), "{key} runs again unasked");
            }
            _ => {}
        }
    }

    fn finished(&mut self, rig: &Rig, key: &Key, outcome: &Outcome) {
        let effect = self.effects[key].clone();
        self.calling -= u32::from(matches!(effect, Effect::Call(_)));
        if let Effect::RunChecks(run) = &effect {
            self.checking.retain(|trial| !trial.starts_with(&format!("{} ", run.at.tree)));
        }
        match (effect, outcome) {
            (Effect::Write(_), Outcome::Written(written)) => self.work = Some(written.tree.clone()),
            (Effect::Call(call), Outcome::Called(called)) => {
                self.usd += called.usage.cost_usd.unwrap_or_default();
                self.work = called.work.as_ref().map(|work| work.snapshot.tree.clone()).or(self.work.take());
                // These files may rightly stay off the branch. The graph's oracle follows those of tasks.
                let optional = call.role == "tester" && called.work.is_some();
                self.work.take_if(|_| call.task.is_some() || optional);
                self.undoubted.clear();
                // A judge that is asked afresh may let the run go on.
                self.no_calls &= !self.has_restarted;
                self.discarded.extend((!called.discarded.is_empty()).then(|| call.role.clone()));
                if matches!(&called.ending, Ending::Reported { report, .. } if report.status != gatecrew_report::Status::Done)
                    && call.is_an_authors()
                {
                    self.raised.insert(call.participant.clone(), call.answers.len());
                }
                if let Ending::Reported { report, document } = &called.ending
                    && report.status == gatecrew_report::Status::Done
                    && (call.subject.is_none() || report.verdict.is_some())
                    && call.claims.iter().all(|claim| report.claims.iter().any(|a| a.id == claim.id.0))
                {
                    // The tasks that an author reports are part of what is reviewed.
                    let last = self.done.iter().rfind(|done| done.call.participant == call.participant);
                    if last.is_some_and(|last| last.report.tasks != report.tasks) {
                        self.paid.retain(|work| !work.starts_with(&format!("{}/", call.participant)));
                    }
                    // A writing reviewer's report is refused if it has strayed.
                    let sure = call.subject.is_none() || call.access == Access::Read;
                    self.paid.extend(sure.then(|| work_of(rig, &call)));
                    self.authored.extend(call.is_an_authors().then(|| work_of(rig, &call)));
                    self.done.push(Done {
                        call: *call,
                        report: (**report).clone(),
                        document: document.clone(),
                    });
                }
            }
            (Effect::RunChecks(run), Outcome::Checked(checked)) => {
                let Checked::Ran(results) = &**checked else { return };
                // An earlier run's result counts for nothing.
                for (check, result) in run.checks.iter().zip(results).filter(|(_, it)| !it.is_remembered) {
                    let (which, trial) = (
                        (run.at.tree.clone(), check.name.clone()),
                        trial(&run, check, result.is_provisional),
                    );
                    let may_be_a_repeat = run.is_clean && run.checks.last() != Some(check);
                    if may_be_a_repeat && (self.paid.contains(&trial) || self.red.contains(&which)) {
                        self.green.extend(result.passed.then_some(which));
                        continue;
                    }
                    let seen = if result.passed { &mut self.green } else { &mut self.red };
                    self.no_calls &= !result.is_provisional && !seen.insert(which);
                    let known = if result.passed { &mut self.paid } else { &mut self.undoubted };
                    // The engine may make that red.
                    if result.ending() != Some(TestsEnding::CutShort) {
                        known.insert(trial);
                    }
                }
            }
            (Effect::Shell(shell), Outcome::Ran(ran)) => {
                self.work = ran.work.as_ref().map(|work| work.snapshot.tree.clone()).or(self.work.take());
                self.work.take_if(|_| !key.place.lane().is_root());
                let passed = ran.result.as_ref().map(|result| result.passed);
                self.green
                    .extend((passed == Some(true)).then(|| (shell.at.tree.clone(), key.place.to_string())));
                self.spent.extend((passed != Some(false)).then(|| key.place.clone()));
            }
            (Effect::Publish(publish), Outcome::Published(published)) => {
                self.checked_out = matches!(**published, Published::CheckedOut(_));
                match **published {
                    Published::Moved => self.tip = publish.to,
                    Published::Elsewhere(_) => (self.no_calls, self.raised) = Default::default(),
                    Published::CheckedOut(_) => {}
                }
            }
            _ => {}
        }
    }

    pub fn stopped(&self, rig: &Rig, stop: &Stop) {
        assert_eq!(rig.summary.status, stop.status);
        assert!(self.discarded.is_empty(), "files of {:?} were thrown away unmentioned", self.discarded);
        let reason = stop.reason.as_deref().unwrap_or_default();
        assert_eq!(reason.is_empty(), stop.status == Status::Passed, "{stop:?}");
        let world = &rig.world;
        let persons = |tree: &str| {
            world.files(tree).keys().filter(|name| name.contains("person-")).cloned().collect::<Vec<_>>()
        };
        // Once the person's files have joined it, the writer's tree is no longer the whole of the work.
        let alone = |work: &&Tree| persons(work) == persons(&world.branch.tree);
        let broken =
            reason.contains("disk") || self.questions.iter().any(|question| question.text.contains("disk"));
        if let Some(work) = self.work.as_ref().filter(alone).filter(|_| !broken) {
            // After a restart, a rejection ends the run at once. The question's stop has said it.
            let is_upgraded = rig.journal.contains(&Entry::Input(Input::Restarted));
            let was_told = is_upgraded && reason.starts_with("You rejected");
            let told = self.checked_out && (reason.contains("checked out") || was_told);
            assert!(*work == world.branch.tree || told, "the branch lacks {work}");
        }
    }
}

/// Each failure is new or shared with the base, and one that is called flaky is no longer among them.
fn assert_sorted(result: &CheckResult) {
    let SortedFailures { new, shared, flaky, .. } = &result.sorted;
    assert!(new.iter().chain(shared).all(|failure| result.failures.contains(failure)), "{result:?}");
    assert!(new.iter().all(|failure| !shared.contains(failure)), "{result:?}");
    assert!(flaky.iter().all(|failure| !result.failures.contains(failure)), "{result:?}");
}

fn trial(run: &RunChecks, check: &Check, is_provisional: bool) -> String {
    format!("{} {check:?} {is_provisional}", run.at.tree)
}

/// An author's round, or what a review judges. Its earlier findings are not part of that.
fn work_of(rig: &Rig, call: &Call) -> String {
    if let Some(question) = &call.consulted {
        return format!("{} {question} {}", call.participant, call.answers.len());
    } else if call.subject.is_none() {
        return format!("{} {}", call.participant, call.round);
    }
    let claims: Vec<_> = call.claims.iter().filter(|claim| !claim.text.starts_with("Finding ")).collect();
    let document = if let Some(Subject::Document(document)) = &call.subject { &document.0 } else { "" };
    let base = rig.world.tree_of(&call.base);
    format!("{} {base}..{} {document} {} {claims:?}", call.participant, call.start.tree, call.answers.len())
}
