//! The gates that a workflow declares and those that the rules add. Each judges; none counts rounds.
//!
//! Judging the same work twice gives the same judgment at no cost, so a step can always start again from its
//! first gate.

mod check_book;
mod checks;
mod command;
mod inspection;
mod merging;
mod mutation;
mod person;
mod proof;
mod review;
mod reviewer;
mod rules;
mod tasks;

use gatecrew_plan::{self as plan, Checks, Exhausted, Judge, Review, Template, WasRed};

pub(crate) use check_book::CheckBook;
pub(crate) use checks::RedChecks;
pub(crate) use inspection::Inspections;
pub(crate) use tasks::faults as task_faults;

use self::check_book::Selection;
use self::command::CommandResults;
use self::mutation::Mutations;
use self::person::Approval;
use self::review::Panel;
use crate::lane::Lane;
use crate::protocol::{Blob, Finding};
use crate::run::Flow;

/// The document that a step's gates judge in place of code.
#[derive(Clone)]
pub(crate) struct Paper {
    /// The step that wrote it.
    pub step: String,
    pub blob: Blob,
}

/// What a verdict belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Judged {
    tree: String,
    base: String,
    document: Option<Blob>,
    /// The tasks and criteria that were reported with the document.
    lists: String,
    /// Answers are only ever added.
    answers: usize,
}

impl Judged {
    pub fn of(lane: &Lane, step: &str, paper: Option<&Paper>) -> Self {
        let output = lane.outputs.get(paper.map_or(step, |paper| &paper.step));
        Self {
            tree: lane.head.tree.clone(),
            base: lane.base.tree.clone(),
            document: paper.map(|paper| paper.blob.clone()),
            lists: output.map(|output| output.lists()).unwrap_or_default(),
            answers: lane.answers.len(),
        }
    }
}

pub(crate) enum Judgment {
    Passed,
    /// It has not passed, and the hand-over will ask the person about it.
    Deferred,
    /// It has not passed, and the workflow says that this is no reason to stop.
    Waived(String),
    Rejected(Rejection),
    /// The person sent the work back with a comment. That uses no round.
    Commented,
    /// Something changed while judging, so the step's gates start again.
    Again,
    /// There are new claims or waivers, so the last author's gates should look again.
    Recheck,
}

#[derive(Default)]
pub(crate) struct Rejection {
    /// The findings that keep the gate from passing.
    pub blockers: Vec<Finding>,
    /// The ledger's scopes that hold them, and any lesser findings.
    pub scopes: Vec<String>,
    /// The gate has claims of its own and they are met, so there is no call to rewind.
    pub patch: bool,
}

impl Rejection {
    fn add(&mut self, scope: &str, blockers: Vec<Finding>) {
        if !blockers.is_empty() {
            self.blockers.extend(blockers);
            self.scopes.push(scope.to_owned());
        }
    }

    fn or(self, otherwise: Judgment) -> Judgment {
        if self.blockers.is_empty() { otherwise } else { Judgment::Rejected(self) }
    }
}

pub(crate) struct Gate {
    pub path: String,
    pub rounds: u32,
    pub exhausted: Exhausted,
    /// Whether, in a step with no author, a rejection goes to the last author before it. If not, it fails
    /// the run.
    pub returns: bool,
    pub rewind: Option<Vec<plan::Step>>,
    kind: Kind,
}

enum Kind {
    Checks(Selection, WasRed),
    Review(Panel),
    Ask(Approval),
    Command(Template, CommandResults),
    Mutate(Mutations),
    /// No junk and no conflict markers. Looking for markers can be left to the hand-over.
    Tidy {
        markers: bool,
    },
    /// The tasks that a role has reported can be run.
    Tasks(String),
    /// Findings need a test that fails. It remembers the turn and the work that it last judged, and what it said.
    Proof(Option<((u32, Judged), Option<String>)>),
    /// Work that changes nothing is not a pass.
    Changed,
    /// Checks that stayed red go to the person.
    StillRed,
    /// So do claims that no reviewer answered.
    Leftovers,
}

impl Gate {
    pub fn declared(step: &str, index: usize, gate: &plan::Gate) -> Self {
        let (word, kind) = match &gate.judge {
            Judge::Check(Checks::All, was_red) => ("check", Kind::Checks(Selection::Usual, *was_red)),
            Judge::Check(Checks::Named(names), was_red) => {
                ("check", Kind::Checks(Selection::Named(names.clone()), *was_red))
            }
            Judge::Review(review) => ("review", Kind::Review(Panel::new(review))),
            Judge::Ask(question) => ("ask", Kind::Ask(Approval::new(question, gate.manual))),
            Judge::Mutate(mutation) => ("mutate", Kind::Mutate(Mutations::new(mutation))),
            Judge::Run(script) => ("run", Kind::Command(script.clone(), CommandResults::default())),
        };
        Self {
            path: format!("{step}/{word}-{}", index + 1),
            rounds: gate.rounds,
            exhausted: gate.exhausted,
            returns: false,
            rewind: gate.rewind.clone(),
            kind,
        }
    }

    /// What a writer's work passes before its step's own gates, if it has any, spend time on it.
    pub fn for_writers(step: &str, gated: bool, must_change: bool) -> Vec<Self> {
        let tidy = Self::rule(step, "tidy", true, Kind::Tidy { markers: gated });
        [tidy]
            .into_iter()
            .chain((gated && must_change).then(|| Self::rule(step, "changed", true, Kind::Changed)))
            .collect()
    }

    pub fn for_planner(step: &str, role: &str) -> Self {
        Self::rule(step, "tasks", true, Kind::Tasks(role.to_owned()))
    }

    pub fn for_proof(step: &str) -> Self {
        Self::rule(step, "proof", true, Kind::Proof(None))
    }

    /// What a task passes before it joins the merge queue. The queue runs the checks, until it sends it back.
    pub fn before_merge(step: &str, sent_back: bool) -> Vec<Self> {
        let mut gates = Self::for_writers(step, true, true);
        gates.extend(
            sent_back.then(|| Self::rule(step, "check", true, Kind::Checks(Selection::Merging, WasRed::Ask))),
        );
        gates.into_iter().map(|gate| Self { returns: false, ..gate }).collect()
    }

    pub fn for_hand_over(step: &str, returns: bool) -> Vec<Self> {
        vec![
            Self::rule(step, "tidy", returns, Kind::Tidy { markers: true }),
            Self::rule(step, "changed", returns, Kind::Changed),
            Self::rule(step, "check", returns, Kind::Checks(Selection::Closing, WasRed::Ask)),
            Self::rule(step, "still-red", returns, Kind::StillRed),
            Self::rule(step, "leftovers", returns, Kind::Leftovers),
        ]
    }

    pub fn before_script(step: &str, returns: bool) -> Vec<Self> {
        vec![
            Self::rule(step, "check", returns, Kind::Checks(Selection::Stayed, WasRed::Ask)),
            Self::rule(step, "still-red", returns, Kind::StillRed),
        ]
    }

    fn rule(step: &str, word: &str, returns: bool, kind: Kind) -> Self {
        let rounds = plan::Gate::DEFAULT_ROUNDS;
        Self {
            path: format!("{step}/{word}"),
            rounds,
            exhausted: Exhausted::Pause,
            returns,
            rewind: None,
            kind,
        }
    }

    pub fn is_declared(&self) -> bool {
        !matches!(
            self.kind,
            Kind::Tidy { .. }
                | Kind::Changed
                | Kind::StillRed
                | Kind::Leftovers
                | Kind::Tasks(_)
                | Kind::Proof(_)
                | Kind::Checks(Selection::Closing | Selection::Stayed | Selection::Merging, _)
        )
    }

    pub fn is_check(&self) -> bool {
        matches!(self.kind, Kind::Checks(..))
    }

    /// Tasks that can't be run are not made fit by a waiver.
    pub fn is_waivable(&self) -> bool {
        !matches!(self.kind, Kind::Tasks(_))
    }

    pub fn asks(&self) -> bool {
        matches!(self.kind, Kind::Ask(_))
    }

    pub fn review(&self) -> Option<&Review> {
        if let Kind::Review(panel) = &self.kind { Some(&panel.review) } else { None }
    }

    /// As the subject of a sentence.
    pub fn name(&self) -> String {
        match &self.kind {
            Kind::Tasks(_) => "The rule on tasks".into(),
            Kind::Proof(_) => "The rule that a bug needs a failing test".into(),
            Kind::Checks(..) => "The check gate".into(),
            Kind::Review(panel) => format!("The review by {}", panel.names()),
            Kind::Ask(_) | Kind::Changed | Kind::StillRed | Kind::Leftovers => "The user".into(),
            Kind::Mutate(_) => "The mutation gate".into(),
            Kind::Command(..) => format!("The command at {}", self.path),
            Kind::Tidy { .. } => "The rule on what may be committed".into(),
        }
    }

    pub async fn judge(
        &mut self,
        lane: &mut Lane,
        step: &str,
        paper: Option<&Paper>,
        authored: bool,
    ) -> Flow<Judgment> {
        let path = &self.path;
        match &mut self.kind {
            Kind::Checks(selection, was_red) => lane.judge_checks(selection, *was_red).await,
            Kind::Tasks(role) => lane.judge_tasks(path, step, role).await,
            Kind::Proof(last) => {
                let work = |lane: &Lane| (lane.turns, Judged::of(lane, step, None));
                let dropped = match last.take() {
                    Some((judged, dropped)) if judged == work(lane) => dropped,
                    _ => lane.prove(path, step).await,
                };
                *last = Some((work(lane), dropped.clone()));
                Ok(dropped.map_or(Judgment::Passed, Judgment::Waived))
            }
            Kind::Review(panel) => panel.judge(lane, path, step, paper).await,
            Kind::Ask(approval) => approval.judge(lane, path, step, paper, authored).await,
            Kind::Command(script, results) => Ok(results.judge(lane, path, script).await),
            Kind::Mutate(mutations) => mutations.judge(lane, path).await,
            Kind::Tidy { markers } => Ok(lane.judge_tidiness(*markers).await),
            Kind::Changed => lane.judge_change(path).await,
            Kind::StillRed => lane.judge_still_red(path).await,
            Kind::Leftovers => lane.judge_leftovers(path).await,
        }
    }
}
