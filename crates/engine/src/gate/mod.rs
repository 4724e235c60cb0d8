//! The gates that a workflow declares and those that the rules add. Each judges; none counts rounds.
//!
//! Judging the same work twice gives the same judgment at no cost, so a step can always start again from its
//! first gate.

mod check_book;
mod checks;
mod command;
mod inspection;
mod person;
mod review;
mod rules;

use gatecrew_plan::{self as plan, Checks, Exhausted, Judge, Template};

pub(crate) use check_book::CheckBook;
pub(crate) use checks::RedChecks;
pub(crate) use inspection::Inspections;

use self::check_book::Selection;
use self::command::CommandResults;
use self::person::Approval;
use self::review::Panel;
use crate::lane::Lane;
use crate::protocol::{Blob, Finding};
use crate::run::Flow;

/// What a verdict belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Judged {
    tree: String,
    base: String,
    document: Option<Blob>,
    /// Answers are only ever added.
    answers: usize,
}

impl Judged {
    pub fn of(lane: &Lane, document: Option<Blob>) -> Self {
        Self {
            tree: lane.head.tree.clone(),
            base: lane.base.tree.clone(),
            document,
            answers: lane.answers.len(),
        }
    }
}

pub(crate) enum Judgment {
    Passed,
    /// It has not passed, and the hand-over will ask the person about it.
    Deferred,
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
    /// Whether a rejection goes to an author. If not, it fails the run.
    pub returns: bool,
    kind: Kind,
}

enum Kind {
    Checks(Selection),
    Review(Panel),
    Ask(Approval),
    Command(Template, CommandResults),
    /// No junk and no conflict markers. Looking for markers can be left to the hand-over.
    Tidy {
        markers: bool,
    },
    /// Work that changes nothing is not a pass.
    Changed,
    /// Checks that stayed red go to the person.
    StillRed,
    /// So do claims that no reviewer answered.
    Leftovers,
}

impl Gate {
    pub fn declared(step: &str, index: usize, gate: &plan::Gate, returns: bool) -> Self {
        let (word, kind) = match &gate.judge {
            Judge::Check(Checks::All) => ("check", Kind::Checks(Selection::Usual)),
            Judge::Check(Checks::Named(names)) => ("check", Kind::Checks(Selection::Named(names.clone()))),
            Judge::Review(review) => ("review", Kind::Review(Panel::new(review))),
            Judge::Ask(question) => ("ask", Kind::Ask(Approval::new(question))),
            Judge::Run(script) => ("run", Kind::Command(script.clone(), CommandResults::default())),
        };
        Self {
            path: format!("{step}/{word}-{}", index + 1),
            rounds: gate.rounds,
            exhausted: gate.exhausted,
            returns,
            kind,
        }
    }

    /// What a writer's work passes before its step's own gates, if it has any, spend time on it.
    pub fn for_writers(step: &str, gated: bool) -> Vec<Self> {
        let tidy = Self::rule(step, "tidy", true, Kind::Tidy { markers: gated });
        [tidy].into_iter().chain(gated.then(|| Self::rule(step, "changed", true, Kind::Changed))).collect()
    }

    pub fn for_hand_over(step: &str, returns: bool) -> Vec<Self> {
        vec![
            Self::rule(step, "tidy", returns, Kind::Tidy { markers: true }),
            Self::rule(step, "changed", returns, Kind::Changed),
            Self::rule(step, "check", returns, Kind::Checks(Selection::Closing)),
            Self::rule(step, "still-red", returns, Kind::StillRed),
            Self::rule(step, "leftovers", returns, Kind::Leftovers),
        ]
    }

    pub fn before_script(step: &str, returns: bool) -> Vec<Self> {
        vec![
            Self::rule(step, "check", returns, Kind::Checks(Selection::Stayed)),
            Self::rule(step, "still-red", returns, Kind::StillRed),
        ]
    }

    fn rule(step: &str, word: &str, returns: bool, kind: Kind) -> Self {
        let rounds = plan::Gate::DEFAULT_ROUNDS;
        Self { path: format!("{step}/{word}"), rounds, exhausted: Exhausted::Pause, returns, kind }
    }

    pub fn is_declared(&self) -> bool {
        !matches!(
            self.kind,
            Kind::Tidy { .. }
                | Kind::Changed
                | Kind::StillRed
                | Kind::Leftovers
                | Kind::Checks(Selection::Closing | Selection::Stayed)
        )
    }

    pub fn is_check(&self) -> bool {
        matches!(self.kind, Kind::Checks(_))
    }

    /// As the subject of a sentence.
    pub fn name(&self) -> String {
        match &self.kind {
            Kind::Checks(_) => "The check gate".into(),
            Kind::Review(panel) => format!("The review by {}", panel.roles().join(", ")),
            Kind::Ask(_) | Kind::Changed | Kind::StillRed | Kind::Leftovers => "The user".into(),
            Kind::Command(..) => format!("The command at {}", self.path),
            Kind::Tidy { .. } => "The rule on what may be committed".into(),
        }
    }

    pub async fn judge(&mut self, lane: &mut Lane, step: &str, document: Option<&Blob>) -> Flow<Judgment> {
        let path = &self.path;
        match &mut self.kind {
            Kind::Checks(selection) => lane.judge_checks(selection).await,
            Kind::Review(panel) => panel.judge(lane, path, step, document).await,
            Kind::Ask(approval) => approval.judge(lane, path, step, document, self.returns).await,
            Kind::Command(script, results) => Ok(results.judge(lane, path, script).await),
            Kind::Tidy { markers } => Ok(lane.judge_tidiness(*markers).await),
            Kind::Changed => lane.judge_change(path).await,
            Kind::StillRed => lane.judge_still_red(path).await,
            Kind::Leftovers => lane.judge_leftovers(path).await,
        }
    }
}
