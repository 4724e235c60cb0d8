//! What steps leave for later ones.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use gatecrew_plan::{Action, Step};
use gatecrew_protocol::{Blob, Finding, Part, Text};
use gatecrew_report::{Report, Task};

use crate::words::bullets;

#[derive(Clone, Default)]
pub(crate) struct Outputs {
    by_step: BTreeMap<String, Rc<Output>>,
    /// The steps that have run, each with the roles of the `agent` steps in it that have.
    ran: BTreeMap<String, BTreeSet<String>>,
    /// How many merged tasks have outdated what came before them.
    changes: usize,
    /// The steps of tasks that had all of those changes to work on.
    fresh: BTreeSet<String>,
    /// The steps whose last report was of a failure, each with its role and its summary. Skipping one leaves it here.
    failed: BTreeMap<String, String>,
    /// Those of them that tasks ran on the work as it is, each with the iteration in which they did.
    failed_in: BTreeMap<String, Option<u32>>,
}

#[derive(Clone, Default)]
pub(crate) struct Output {
    pub document: Text,
    pub report: Report,
    /// The role that said it.
    pub role: Option<String>,
    /// Those that its gates left open.
    pub findings: Vec<Finding>,
    /// For an `each`, the id of every task so far with what it reported in a line.
    pub of_tasks: Vec<(String, String)>,
}

impl Outputs {
    pub fn get(&self, step: &str) -> Option<&Output> {
        self.by_step.get(step).map(Rc::as_ref)
    }

    pub fn has(&self, step: &str) -> bool {
        self.by_step.contains_key(step)
    }

    pub fn tasks(&self, step: &str) -> Option<Vec<Task>> {
        self.get(step)?.report.tasks.clone()
    }

    /// What steps say together is what the last of them to run said.
    pub fn last_of(&self, steps: &[Step]) -> Output {
        steps.iter().rev().find_map(|step| self.get(&step.id)).cloned().unwrap_or_default()
    }

    pub fn set(&mut self, step: &str, output: Output) {
        self.by_step.insert(step.to_owned(), Rc::new(output));
    }

    pub fn edit(&mut self, step: &str) -> &mut Output {
        Rc::make_mut(self.by_step.entry(step.to_owned()).or_default())
    }

    /// What a step said in an earlier iteration must not be acted on again.
    pub fn clear(&mut self, step: &str) {
        self.by_step.remove(step);
    }

    pub fn has_run(&self, step: &str) -> bool {
        self.ran.contains_key(step)
    }

    pub fn is_fresh(&self, step: &str) -> bool {
        self.has_run(step) && self.fresh.contains(step)
    }

    pub fn failure(&self, step: &str) -> Option<&String> {
        self.failed.get(step)
    }

    pub fn roles(&self, step: &str) -> Vec<String> {
        self.ran.get(step).into_iter().flatten().cloned().collect()
    }

    /// An optional agent that was skipped has no report, and hasn't run.
    pub fn end(&mut self, step: &Step) {
        if let Some(Output { report, role: Some(role), .. }) = self.by_step.get(&step.id).map(Rc::as_ref) {
            match report.has_failed {
                true => self.failed.insert(step.id.clone(), format!("{role} reported: {}", report.summary)),
                false => self.failed.remove(&step.id),
            };
        }
        let inner = step.inner().into_iter().flat_map(|inner| self.roles(&inner.id));
        let roles = match (&step.action, self.get(&step.id).and_then(|output| output.role.clone())) {
            (Action::Agent(_), None) => return self.forget_runs(step),
            (Action::Agent(_), Some(role)) => inner.chain([role]).collect(),
            _ => inner.collect(),
        };
        self.ran.insert(step.id.clone(), roles);
    }

    pub fn skip(&mut self, step: &Step) {
        step.with_inner().iter().for_each(|step| self.clear(&step.id));
        self.forget_runs(step);
    }

    fn forget_runs(&mut self, step: &Step) {
        step.with_inner().iter().for_each(|step| drop(self.ran.remove(&step.id)));
    }

    /// For a task that is to run `steps`.
    pub fn fork(&self, steps: &[Step]) -> Self {
        let mut forked = self.clone();
        steps.iter().for_each(|step| forked.forget_runs(step));
        forked
    }

    /// Adds what a task ran of `steps`. If it `outdates` the work, what other tasks ran no longer tells of it. A good
    /// report replaces a bad one only in a later `iteration`, since tasks of the same one test different things.
    pub fn merge(&mut self, task: &Self, steps: &[Step], outdates: bool, iteration: Option<u32>) {
        let saw_all = task.changes == self.changes;
        if outdates {
            self.changes += 1;
            self.fresh.clear();
            std::mem::take(&mut self.failed_in).keys().for_each(|id| drop(self.failed.remove(id)));
        }
        for (id, roles) in
            steps.iter().flat_map(Step::with_inner).filter_map(|step| task.ran.get_key_value(&step.id))
        {
            self.ran.entry(id.clone()).or_default().extend(roles.iter().cloned());
            if let Some(failure) = task.failed.get(id) {
                self.fresh.remove(id);
                if saw_all {
                    self.failed.insert(id.clone(), failure.clone());
                    self.failed_in.insert(id.clone(), iteration);
                }
            } else if saw_all && self.failed_in.get(id) != Some(&iteration) {
                self.fresh.insert(id.clone());
                self.failed.remove(id);
            }
        }
    }
}

impl Output {
    pub fn of(role: &str, report: Report, document: Blob) -> Self {
        Self { document: document.into(), report, role: Some(role.to_owned()), ..Self::default() }
    }

    /// What a person said.
    pub fn in_words(words: &str) -> Self {
        let report = Report { summary: words.to_owned(), ..Report::default() };
        Self { document: Text::value(words), report, ..Self::default() }
    }

    /// What the reviewers of one gate say together.
    pub fn together(all: Vec<Self>) -> Option<Self> {
        if all.len() <= 1 {
            return all.into_iter().next();
        }
        let titled = |one: Self| {
            let title = Part::Value(format!("\n\n## {}\n\n", one.role.unwrap_or_default()));
            [title].into_iter().chain(one.document.0)
        };
        Some(Self { document: Text(all.into_iter().flat_map(titled).collect()), ..Self::default() })
    }

    pub fn blob(&self) -> Option<&Blob> {
        match self.document.0.as_slice() {
            [Part::Blob(blob)] => Some(blob),
            _ => None,
        }
    }

    /// The criteria and tasks of its report, which a judge of its document must see too.
    pub fn lists(&self) -> String {
        let lists = [("Criteria", self.criteria()), ("Tasks", self.tasks())].into_iter();
        lists
            .filter(|(_, list)| !list.is_empty())
            .map(|(name, list)| format!("\n\n{name}:\n{list}"))
            .collect()
    }

    pub fn criteria(&self) -> String {
        bullets(self.report.criteria.iter().flatten().cloned())
    }

    pub fn tasks(&self) -> String {
        let line = |task: &Task| {
            let lists = [
                ("paths", &task.paths),
                ("reads", &task.reads),
                ("after", &task.after),
                ("criteria", &task.criteria),
            ];
            let lists = lists.iter().filter(|(_, list)| !list.is_empty());
            let lists: String = lists.map(|(name, list)| format!("; {name}: {}", list.join(", "))).collect();
            format!("{} ({}{lists}): {} Why: {}", task.id, task.agent, task.brief, task.why)
        };
        bullets(self.report.tasks.iter().flatten().map(line))
    }
}
