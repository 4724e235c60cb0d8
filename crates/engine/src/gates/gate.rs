//! One gate of one step, whatever its kind.

use gatecrew_plan::{self as plan, Checks, Exhausted, Judge, Review, WasRed};
use gatecrew_protocol::{GateKind, Id, Place, Rule, Segment};

use crate::gates::checks::{self, Selection};
use crate::gates::command::Command;
use crate::gates::judgment::{Case, Judgment};
use crate::gates::mutation::Mutations;
use crate::gates::person::{APPROVED, Approval};
use crate::gates::proof::Proof;
use crate::gates::review::Panel;
use crate::gates::{rules, tasks};
use crate::lane::Lane;
use crate::lane::outputs::Output;
use crate::run::Flow;

pub(crate) struct Gate {
    pub place: Place,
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
    Command(Command),
    Mutate(Mutations),
    /// Looking for conflict markers can be left to the hand-over.
    Tidy {
        markers: bool,
    },
    /// It holds the role that reports them.
    Tasks(String),
    Proof(Proof),
    Changed,
    StillRed,
    Leftovers,
}

impl Gate {
    /// `number` counts a step's declared gates from 1.
    pub fn declared(step: &Place, number: u32, gate: &plan::Gate) -> Self {
        let word = match &gate.judge {
            Judge::Check(..) => GateKind::Check,
            Judge::Review(_) => GateKind::Review,
            Judge::Ask(_) => GateKind::Ask,
            Judge::Mutate(_) => GateKind::Mutate,
            Judge::Run(_) => GateKind::Run,
        };
        let place = step.join(Segment::Gate(word, number));
        let kind = match &gate.judge {
            Judge::Check(Checks::All, was_red) => Kind::Checks(Selection::Usual, *was_red),
            Judge::Check(Checks::Named(names), was_red) => {
                Kind::Checks(Selection::Named(names.clone()), *was_red)
            }
            Judge::Review(review) => Kind::Review(Panel::new(review, &place)),
            Judge::Ask(question) => Kind::Ask(Approval::new(question, gate.manual)),
            Judge::Mutate(mutation) => Kind::Mutate(Mutations::new(mutation)),
            Judge::Run(script) => Kind::Command(Command::new(script)),
        };
        Self {
            place,
            rounds: gate.rounds,
            exhausted: gate.exhausted,
            returns: false,
            rewind: gate.rewind.clone(),
            kind,
        }
    }

    /// What a writer's work passes before its step's own gates, if it has any, spend time on it.
    pub fn for_writers(step: &Place, is_gated: bool, must_change: bool) -> Vec<Self> {
        let changed = (is_gated && must_change).then_some(Kind::Changed);
        Self::rules(step, true, [Kind::Tidy { markers: is_gated }].into_iter().chain(changed))
    }

    pub fn for_planner(step: &Place, role: &str) -> Vec<Self> {
        Self::rules(step, true, [Kind::Tasks(role.to_owned())])
    }

    pub fn for_proof(step: &Place) -> Vec<Self> {
        Self::rules(step, true, [Kind::Proof(Proof::default())])
    }

    /// What a task passes before it joins the merge queue. The queue runs the checks, until it sends it back.
    pub fn before_merge(place: &Place, was_sent_back: bool) -> Vec<Self> {
        let checks = was_sent_back.then_some(Kind::Checks(Selection::Usual, WasRed::Ask));
        Self::rules(place, false, [Kind::Tidy { markers: true }, Kind::Changed].into_iter().chain(checks))
    }

    pub fn for_hand_over(place: &Place, returns: bool) -> Vec<Self> {
        let checks = Kind::Checks(Selection::Closing, WasRed::Ask);
        Self::rules(
            place,
            returns,
            [Kind::Tidy { markers: true }, Kind::Changed, checks, Kind::StillRed, Kind::Leftovers],
        )
    }

    pub fn before_script(place: &Place, returns: bool) -> Vec<Self> {
        Self::rules(
            place,
            returns,
            [Kind::Checks(Selection::Stayed(Vec::new()), WasRed::Ask), Kind::StillRed],
        )
    }

    fn rules(within: &Place, returns: bool, kinds: impl IntoIterator<Item = Kind>) -> Vec<Self> {
        let gate = |kind: Kind| {
            let rule = match kind {
                Kind::Tidy { .. } => Rule::Tidy,
                Kind::Tasks(_) => Rule::Tasks,
                Kind::Proof(_) => Rule::Proof,
                Kind::Changed => Rule::Changed,
                Kind::StillRed => Rule::StillRed,
                Kind::Leftovers => Rule::Leftovers,
                _ => Rule::Check,
            };
            let (rounds, exhausted) = (plan::Gate::DEFAULT_ROUNDS, Exhausted::Pause);
            Self { place: within.join(rule), rounds, exhausted, returns, rewind: None, kind }
        };
        kinds.into_iter().map(gate).collect()
    }

    pub fn is_declared(&self) -> bool {
        matches!(self.place.last(), Some(Segment::Gate(..)))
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
            Kind::Changed => "The rule that work changes something".into(),
            Kind::Ask(_) | Kind::StillRed | Kind::Leftovers => "The user".into(),
            Kind::Mutate(_) => "The mutation gate".into(),
            Kind::Command(..) => format!("The command at {}", self.place),
            Kind::Tidy { .. } => "The rule on what may be committed".into(),
        }
    }

    pub async fn judge(&mut self, lane: &mut Lane, case: &Case<'_>) -> Flow<Judgment> {
        if self.is_check() && self.is_declared() {
            lane.red.ask_for();
        }
        let place = &self.place;
        match &mut self.kind {
            Kind::Checks(selection, was_red) => checks::judge(lane, selection, *was_red).await,
            Kind::Tasks(role) => Ok(tasks::judge(lane, place, case.step, role).await),
            Kind::Proof(proof) => Ok(proof.judge(lane, place, case.step).await),
            Kind::Review(panel) => panel.judge(lane, case).await,
            Kind::Ask(approval) => approval.judge(lane, place, case).await,
            Kind::Command(command) => command.judge(lane, place).await,
            Kind::Mutate(mutations) => mutations.judge(lane, place).await,
            Kind::Tidy { markers } => Ok(rules::judge_tidiness(lane, *markers).await),
            Kind::Changed => rules::judge_change(lane, place).await,
            Kind::StillRed => rules::judge_still_red(lane, place).await,
            Kind::Leftovers => rules::judge_leftovers(lane, place).await,
        }
    }

    /// The person has waived some of what it last objected to. For a command, that is the failure that it showed.
    pub fn waive(&mut self, lane: &mut Lane, ids: &[Id]) {
        match &mut self.kind {
            Kind::Checks(..) => lane.red.waive(ids),
            Kind::Command(command) => command.waive(),
            _ => {}
        }
    }

    /// Leaves for later steps what it did when its step ended before a restart, without judging again.
    pub async fn recall(&self, lane: &mut Lane, case: &Case<'_>) {
        let (run, step) = (lane.run.clone(), case.step);
        let said = match &self.kind {
            Kind::Tasks(role) => {
                let tasks = tasks::with_roles(lane, step, role).await;
                return tasks::accept(lane, step, tasks);
            }
            Kind::Review(_) => {
                let reviewers = run.past().calls.within(&self.place).map(|(_, reviewer)| reviewer);
                let said = reviewers.filter_map(|it| {
                    it.done.clone().map(|(report, blob)| Output::of(&it.role, report, blob))
                });
                Output::together(said.collect())
            }
            Kind::Ask(_) => {
                let approval = run.past().person.approval(&lane.position.step(step));
                if let Some((document, (answer, at))) = case.document.as_ref().zip(approval) {
                    let author = run.past().calls.of(&lane.position.step(&document.step));
                    let edited =
                        answer.document.iter().filter(|_| author.is_none_or(|author| author.done_at <= *at));
                    edited.for_each(|blob| lane.outputs.edit(&document.step).document = blob.clone().into());
                }
                Some(Output::in_words(
                    approval.and_then(|(answer, _)| answer.text.as_deref()).unwrap_or(APPROVED),
                ))
            }
            _ => None,
        };
        if let Some(said) = said.filter(|_| !lane.outputs.has(step)) {
            lane.outputs.set(step, said);
        }
    }
}
