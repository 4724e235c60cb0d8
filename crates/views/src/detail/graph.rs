//! The workflow's steps and gates, each with how it stands.

use std::collections::{BTreeSet, HashMap, HashSet};

use gatecrew_journal::{Content, Row, Summary};
use gatecrew_plan::{Action, Checks, Gate, Judge, Repeat, Step};
use gatecrew_protocol::{Entry, Event, Job, Place, Ruling, Segment, Status};
use serde::Serialize;

use super::condition::in_words;
use super::timeline::Timeline;

/// The step that the engine adds to every workflow.
const HAND_OVER: &str = "hand-over";

/// The place of every step that has ended.
#[derive(Default)]
pub(super) struct Visits(Vec<Place>);

/// Where tasks stand differently at one spot, the last of these that applies is shown.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    #[default]
    Waiting,
    Skipped,
    Passed,
    Advised,
    Waived,
    Stopped,
    Rejected,
    Running,
    Asking,
}

#[derive(Serialize)]
pub(super) struct Node {
    label: String,
    when: Option<String>,
    state: State,
    /// How often it has been completed, by tasks or iterations.
    done: u32,
    /// Whether its gates send work back to it.
    loops: bool,
    inner: Vec<Node>,
    gates: Vec<GateNode>,
}

#[derive(Serialize)]
struct GateNode {
    label: String,
    state: State,
    /// How often it has sent the work back, or until it has ruled how often it may.
    note: Option<String>,
}

/// A step's id, and the index of one of its gates.
type Spot<'a> = (&'a str, Option<usize>);

struct Marks<'a> {
    summary: &'a Summary,
    ids: HashSet<&'a str>,
    states: HashMap<Spot<'a>, State>,
    /// A step's completions, or a gate's rejections.
    counts: HashMap<Spot<'a>, u32>,
}

impl Visits {
    pub fn take(&mut self, row: &Row) {
        if let Content::Entry(Entry::Event(Event::StepEnded { step })) = &row.content {
            self.0.push(step.clone());
        }
    }

    pub fn graph(&self, summary: &Summary, timeline: &Timeline) -> Vec<Node> {
        let workflow = &summary.start.plan.workflow;
        let ids = workflow.all_steps().into_iter().map(|step| step.id.as_str()).chain([HAND_OVER]).collect();
        let mut marks = Marks { summary, ids, states: HashMap::new(), counts: HashMap::new() };
        let unfinished = match summary.status {
            Status::Running => State::Running,
            Status::Passed => State::Passed,
            Status::Failed => State::Rejected,
            Status::Paused | Status::Cancelled => State::Stopped,
        };
        self.0.iter().for_each(|path| marks.mark(path, State::Passed, 1));
        for gate in &summary.gates {
            let state = match gate.ruling {
                Ruling::Passed => State::Passed,
                Ruling::Advised => State::Advised,
                Ruling::Rejected { .. } => State::Rejected,
                Ruling::Waived(_) | Ruling::Excused(_) => State::Waived,
            };
            if let Some(spot @ (_, Some(_))) = marks.locate(&gate.gate) {
                marks.raise(spot, state, gate.rejected.map_or(0, |(round, _)| round));
            }
        }
        let busy = timeline.unfinished().map(|span| &span.key.place);
        summary.steps.iter().chain(busy).for_each(|path| marks.mark(path, unfinished, 0));
        summary.questions.iter().for_each(|question| marks.mark(&question.key.place, State::Asking, 0));
        if summary.status == Status::Passed {
            marks.mark(&Job::HandOver.into(), State::Passed, 0);
        }
        let hand_over = Step { id: HAND_OVER.into(), ..Step::default() };
        marks.nodes(workflow.steps.iter().chain([&hand_over]).collect(), false)
    }
}

impl<'a> Marks<'a> {
    /// What a task does outside its steps is at no spot.
    fn locate(&self, place: &Place) -> Option<Spot<'a>> {
        let mut within = place.segments()[place.lane().segments().len()..].iter();
        let id = within.find_map(|segment| match segment {
            Segment::Step(id) => Some(id.as_str()),
            Segment::Job(Job::HandOver) => Some(HAND_OVER),
            _ => None,
        })?;
        let gate = if let Some(Segment::Gate(_, number)) = within.next() {
            Some(*number as usize - 1)
        } else {
            None
        };
        Some((self.ids.get(id)?, gate))
    }

    fn mark(&mut self, path: &Place, state: State, count: u32) {
        if let Some(spot) = self.locate(path) {
            self.raise(spot, state, count);
        }
    }

    fn raise(&mut self, spot: Spot<'a>, state: State, count: u32) {
        let known = self.states.entry(spot).or_default();
        *known = state.max(*known);
        *self.counts.entry(spot).or_default() += count;
    }

    fn at(&self, id: &str, gate: Option<usize>) -> (State, u32) {
        let spot = (self.ids.get(id).copied().unwrap_or_default(), gate);
        (self.states.get(&spot).copied().unwrap_or_default(), self.counts.get(&spot).copied().unwrap_or(0))
    }

    /// A gate passes work whose check was red on the base too, and leaves that check to the person.
    fn lets_red_by(&self, gate: &Gate) -> bool {
        let mut red = self.summary.red_on_base.iter();
        match &gate.judge {
            Judge::Check(Checks::All, _) => red.next().is_some(),
            Judge::Check(Checks::Named(names), _) => red.any(|name| names.contains(name)),
            _ => false,
        }
    }

    /// A role such as `*coder` stands for whichever fits the files.
    fn players(&self, step: &Step, role: &str) -> String {
        let Some(kind) = role.strip_prefix('*') else { return role.to_owned() };
        let own = self
            .summary
            .calls
            .iter()
            .filter(|it| it.is_an_authors && it.key.place.step_id() == Some(&step.id));
        match Vec::from_iter(own.map(|call| &*call.role).collect::<BTreeSet<_>>()).join(", ") {
            none if none.is_empty() => format!("the {} that fits", kind.trim_start_matches('-')),
            roles => roles,
        }
    }

    /// A step that never began is skipped once the run is past it.
    fn nodes(&self, steps: Vec<&Step>, over: bool) -> Vec<Node> {
        let reached = steps.iter().rposition(|step| self.at(&step.id, None).0 != State::Waiting);
        let node = |(index, step): (usize, &&Step)| self.node(step, over || Some(index) < reached);
        steps.iter().enumerate().map(node).collect()
    }

    fn node(&self, step: &Step, past: bool) -> Node {
        let settle = |state, past| if state == State::Waiting && past { State::Skipped } else { state };
        let (state, done) = self.at(&step.id, None);
        let state = settle(state, past);
        let over = matches!(state, State::Passed | State::Skipped);
        let gates = step.gates.iter().enumerate().map(|(index, gate)| {
            let (state, rejections) = self.at(&step.id, Some(index));
            let state = if state == State::Passed && self.lets_red_by(gate) { State::Waived } else { state };
            let state = settle(state, over);
            let note = match (rejections, state) {
                (1, _) => Some("sent back once".into()),
                (2.., _) => Some(format!("sent back {rejections} times")),
                (0, State::Passed) => gate.rounds_label().map(|_| "first time".into()),
                (0, State::Waiting | State::Running) => {
                    gate.rounds_label().map(|most| format!("allows {most}"))
                }
                (0, _) => None,
            };
            GateNode { label: gate.label(), state, note }
        });
        let label = match &step.action {
            Action::Repeat(Repeat { until: Some(until), .. }) => {
                step.label().replace(&until.text, &in_words(until))
            }
            Action::Agent(agent) => {
                let role = agent.role.to_string();
                step.label().replacen(&role, &self.players(step, &role), 1)
            }
            _ => step.label(),
        };
        Node {
            label,
            when: step.when.as_ref().map(in_words),
            state,
            done,
            loops: matches!(step.action, Action::Repeat(_)) || (step.has_author() && !step.gates.is_empty()),
            inner: self.nodes(step.inner(), over),
            gates: gates.collect(),
        }
    }
}
