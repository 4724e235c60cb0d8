//! A run as a tree of steps, tasks, jobs and rulings, which grows row by row.

use std::collections::{BTreeSet, HashMap, VecDeque};

use gatecrew_journal::{Content, Row, Summary};
use gatecrew_protocol::{
    CheckResult, Effect, Ending, Entry, Event, Input, Key, Outcome, Place, Ruling, TaskState,
};

use crate::words::one_line;

/// The lines of activity that are kept for a job. Its whole stream is in the trail.
const ACTIVITY: usize = 50;

#[derive(Default)]
pub struct Outline {
    pub nodes: Vec<Node>,
    roots: Vec<usize>,
    /// Steps and tasks.
    places: HashMap<Place, usize>,
    jobs: HashMap<Key, usize>,
    /// The jobs that have not ended.
    pub busy: BTreeSet<usize>,
}

pub struct Node {
    pub kind: Kind,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub began: i64,
    pub ended: Option<i64>,
    pub activity: VecDeque<String>,
    pub folded: bool,
}

pub enum Kind {
    Step(String),
    Task(Place),
    Call(Key),
    /// Checks or a command, with the results so far.
    Commands(&'static str, Vec<CheckResult>),
    /// Other work of the engine's that takes time, with what came of it.
    Other(&'static str, String),
    Wait {
        until: i64,
        why: String,
    },
    Ruled(String, Ruling),
}

impl Outline {
    pub fn take(&mut self, summary: &Summary, row: &Row) {
        match &row.content {
            Content::Entry(Entry::Requested { key, effect }) => self.requested(key, effect, row.at),
            Content::Entry(Entry::Input(Input::Finished { key, outcome })) => {
                self.finished(key, outcome, row.at)
            }
            Content::Entry(Entry::Event(event)) => self.event(summary, event, row.at),
            Content::Activity { key, text } => {
                let Some(&job) = self.jobs.get(key) else { return };
                let activity = &mut self.nodes[job].activity;
                if activity.len() == ACTIVITY {
                    activity.pop_front();
                }
                activity.push_back(one_line(text, 400));
            }
            _ => {}
        }
    }

    fn requested(&mut self, key: &Key, effect: &Effect, at: i64) {
        let on_base = key.place.is_on_base();
        let mut parent = self.around(&key.place);
        if !on_base && !matches!(effect, Effect::Call(_)) {
            parent = self.innermost_step(parent);
        }
        let kind = match effect {
            Effect::Call(_) => Kind::Call(key.clone()),
            Effect::RunChecks(_) if on_base => Kind::Commands("base checks", Vec::new()),
            Effect::RunChecks(run) if run.is_clean => Kind::Commands("clean checks", Vec::new()),
            Effect::RunChecks(_) => {
                let first = parent.and_then(|step| self.nodes[step].children.first());
                let merges = first.is_some_and(|&first| matches!(self.nodes[first].kind, Kind::Task(_)));
                Kind::Commands(if merges { "merge checks" } else { "checks" }, Vec::new())
            }
            Effect::Shell(_) => Kind::Commands("command", Vec::new()),
            Effect::Mutate(_) => Kind::Other("mutation", String::new()),
            Effect::Probe(_) => Kind::Other("new tests on the base", String::new()),
            Effect::Spoil(_) => Kind::Other("can the checks fail", String::new()),
            Effect::Prove(_) => Kind::Other("new tests", String::new()),
            Effect::Track(_) => Kind::Other("tracker", String::new()),
            Effect::AwaitCi(_) => Kind::Other("CI", String::new()),
            Effect::Fetch(_) | Effect::Propose(_) => Kind::Other("pull request", String::new()),
            Effect::Wait(wait) => Kind::Wait { until: wait.until * 1000, why: wait.why.clone() },
            _ => return,
        };
        let job = self.add(parent, kind, at);
        self.jobs.insert(key.clone(), job);
        self.busy.insert(job);
    }

    fn finished(&mut self, key: &Key, outcome: &Outcome, at: i64) {
        let Some(job) = self.jobs.remove(key) else { return };
        self.busy.remove(&job);
        let node = &mut self.nodes[job];
        node.ended = Some(at);
        // A result says more than the way to it, and a long run's memory stays small.
        if !matches!(outcome, Outcome::Called(called) if !matches!(called.ending, Ending::Reported { .. })) {
            node.activity = VecDeque::new();
        }
        match (&mut node.kind, outcome) {
            (Kind::Commands(_, results), Outcome::Checked(checked)) => *results = checked.results().to_vec(),
            (Kind::Commands(_, results), Outcome::Ran(ran)) => results.extend(ran.result.clone()),
            (Kind::Other(_, said), Outcome::Mutated(mutated)) => *said = mutated.tally(),
            (Kind::Other(_, said), Outcome::Interrupted) => *said = "interrupted".into(),
            (Kind::Other(_, said), Outcome::Broken(why)) => said.clone_from(why),
            (_, Outcome::Broken(why)) => node.activity.push_back(one_line(why, 400)),
            _ => {}
        }
    }

    fn event(&mut self, summary: &Summary, event: &Event, at: i64) {
        match event {
            Event::Restarted => {
                self.jobs.clear();
                std::mem::take(&mut self.busy).into_iter().for_each(|job| self.nodes[job].ended = Some(at));
            }
            // After a restart, a step that had begun keeps its node.
            Event::StepBegan { step }
                if summary.was_restarted
                    && let Some(&node) = self.places.get(step) =>
            {
                self.nodes[node].ended = None;
            }
            Event::StepBegan { step } => {
                let name = step.step_id().and_then(|id| id.rsplit('/').next()).unwrap_or_default();
                let node = self.add(self.innermost_step(self.around(step)), Kind::Step(name.to_owned()), at);
                self.places.insert(step.clone(), node);
            }
            Event::StepEnded { step } => {
                self.places.get(step).inspect(|&&node| self.nodes[node].ended = Some(at));
            }
            Event::Planned(tasks) => {
                for task in tasks {
                    if self.places.contains_key(&task.path) {
                        continue;
                    }
                    let node = self.add(self.around(&task.path), Kind::Task(task.path.clone()), at);
                    self.places.insert(task.path.clone(), node);
                }
            }
            Event::Task { path, state: TaskState::Merged | TaskState::Dropped } => {
                let many = summary.tasks.len() > 1;
                self.places.get(path).inspect(|&&node| self.nodes[node].folded = many);
            }
            Event::Ruled { gate, name, ruling } => {
                let node = self.add(
                    self.around(gate),
                    Kind::Ruled(crate::words::gate(gate, name), ruling.clone()),
                    at,
                );
                self.nodes[node].ended = Some(at);
            }
            _ => {}
        }
    }

    fn add(&mut self, parent: Option<usize>, kind: Kind, began: i64) -> usize {
        let (index, children, activity) = (self.nodes.len(), Vec::new(), VecDeque::new());
        self.nodes.push(Node { kind, parent, children, began, ended: None, activity, folded: false });
        parent.map_or(&mut self.roots, |parent| &mut self.nodes[parent].children).push(index);
        index
    }

    /// The step or task that `path` lies in.
    fn around(&self, path: &Place) -> Option<usize> {
        path.ancestors().skip(1).find_map(|place| self.places.get(&place).copied())
    }

    /// The step that is under way in `from`. The path of a step, or of checks, names only the task around it.
    fn innermost_step(&self, from: Option<usize>) -> Option<usize> {
        let children = from.map_or(&self.roots, |node| &self.nodes[node].children);
        let step = children.iter().rev().find(|&&child| matches!(self.nodes[child].kind, Kind::Step(_)));
        match step {
            Some(&step) if self.nodes[step].ended.is_none() => self.innermost_step(Some(step)),
            _ => from,
        }
    }

    /// The nodes that no fold hides, from the top, each with its depth.
    pub fn visible(&self) -> Vec<(usize, usize)> {
        let (mut shown, mut stack) = (Vec::new(), Vec::from_iter(self.roots.iter().rev().map(|&at| (at, 0))));
        while let Some((index, depth)) = stack.pop() {
            shown.push((index, depth));
            let children = self.nodes[index].children.iter().rev().filter(|_| !self.nodes[index].folded);
            stack.extend(children.map(|&child| (child, depth + 1)));
        }
        shown
    }
}
