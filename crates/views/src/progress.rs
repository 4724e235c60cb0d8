//! How far a run has come: its steps, tasks, gates and calls.

use gatecrew_journal::{Record, Summary, TaskRecord};
use gatecrew_plan::Action;
use gatecrew_protocol::{Ruling, Status, TaskState};
use serde::Serialize;

use super::words::{self, ending, ids, ruling};

#[derive(Clone, Debug, Serialize)]
pub struct Progress {
    pub roles: Vec<String>,
    /// The steps that the run is in, outermost first, without those of its tasks.
    pub steps: Vec<String>,
    pub tasks: Vec<TaskOverview>,
    pub gates: Vec<GateOverview>,
    pub escalations: Vec<Escalation>,
    pub history: Vec<Turn>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TaskOverview {
    pub id: String,
    pub agent: String,
    pub title: String,
    pub state: TaskStatus,
    pub after: Vec<String>,
    /// Those of `after` that have yet to merge.
    pub blocked_by: Vec<String>,
}

/// A task's state as it is shown. Only a live run has tasks under way, and only a paused one can be helped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Waiting,
    Running,
    Stuck,
    Queued,
    /// It had begun when the run stopped.
    Stopped,
    Merged,
    Dropped,
}

impl TaskStatus {
    fn of(state: TaskState, run: Status) -> Self {
        match (state, run) {
            (TaskState::Waiting, _) => Self::Waiting,
            (TaskState::Merged, _) => Self::Merged,
            (TaskState::Dropped, _) => Self::Dropped,
            (TaskState::Running, Status::Running) => Self::Running,
            (TaskState::Queued, Status::Running) => Self::Queued,
            (TaskState::Stuck, Status::Running | Status::Paused) => Self::Stuck,
            (TaskState::Running | TaskState::Queued | TaskState::Stuck, _) => Self::Stopped,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct GateOverview {
    pub name: String,
    pub task: Option<String>,
    /// `passed`, `rejected` or `waived`.
    pub ruling: &'static str,
    /// The ids of what it would have objected to, had they not been waived.
    pub waived: Vec<String>,
    pub rounds_used: u32,
    /// Known once it has rejected something.
    pub rounds: Option<u32>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Escalation {
    pub from: String,
    /// `None` is the person.
    pub to: Option<String>,
    pub question: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Turn {
    pub role: String,
    pub task: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidate: Option<u32>,
    pub result: String,
}

impl Progress {
    pub fn of(record: &Record) -> Self {
        let summary = &record.summary;
        let tasks = summary.tasks.iter().map(|task| TaskOverview::of(summary, task));
        let gates = summary.gates.iter().map(|gate| {
            let (rejected, rounds) = gate.rejected.unzip();
            let this_one = u32::from(!matches!(gate.ruling, Ruling::Rejected { .. }));
            let waived = if let Ruling::Excused(waived) = &gate.ruling { ids(waived) } else { Vec::new() };
            let task = gate.gate.task_id().map(str::to_owned);
            let rounds_used = (rejected.unwrap_or(0) + this_one).min(rounds.unwrap_or(1));
            GateOverview {
                name: words::gate(&gate.gate, &gate.name),
                task,
                ruling: ruling(&gate.ruling),
                waived,
                rounds_used,
                rounds,
            }
        });
        let escalations = summary.escalations.iter().cloned();
        let history = summary.calls.iter();
        Self {
            roles: roles(summary),
            steps: summary
                .steps
                .iter()
                .filter(|step| step.task_id().is_none())
                .map(ToString::to_string)
                .collect(),
            tasks: tasks.collect(),
            gates: gates.collect(),
            escalations: escalations.map(|(from, to, question)| Escalation { from, to, question }).collect(),
            history: history
                .map(|call| Turn {
                    role: call.role.clone(),
                    task: call.task.clone(),
                    candidate: call.key.place.candidate(),
                    result: ending(call),
                })
                .collect(),
        }
    }
}

impl TaskOverview {
    pub fn of(summary: &Summary, TaskRecord { task, state, .. }: &TaskRecord) -> Self {
        Self {
            id: task.id.clone(),
            agent: task.agent.clone(),
            title: task.title.clone(),
            state: TaskStatus::of(*state, summary.status),
            after: task.after.clone(),
            blocked_by: blockers(summary, &task.after).cloned().collect(),
        }
    }

    /// Its state in a few words.
    pub fn standing(&self) -> String {
        match self.state {
            TaskStatus::Waiting if self.blocked_by.is_empty() => "ready".into(),
            TaskStatus::Waiting => format!("blocked by {}", self.blocked_by.join(", ")),
            TaskStatus::Running => "running".into(),
            TaskStatus::Stuck => "stuck".into(),
            TaskStatus::Queued => "queued to merge".into(),
            TaskStatus::Stopped => "stopped".into(),
            TaskStatus::Merged => "merged".into(),
            TaskStatus::Dropped => "dropped".into(),
        }
    }
}

impl GateOverview {
    /// Such as `passed in round 2 of 4`.
    pub fn standing(&self) -> String {
        let of = self.rounds.map(|rounds| format!(" of {rounds}")).unwrap_or_default();
        let what =
            if self.waived.is_empty() { String::new() } else { format!(": {}", self.waived.join(", ")) };
        format!("{} in round {}{of}{what}", self.ruling, self.rounds_used)
    }
}

/// The plan's roles. Where it picks among many, only those that have been called or are on call.
fn roles(summary: &Summary) -> Vec<String> {
    let plan = &summary.start.plan;
    let has_tasks = plan.workflow.all_steps().iter().any(|step| matches!(step.action, Action::Each(_)));
    let picks = has_tasks || plan.roles.values().any(|role| !role.scope.is_empty());
    let on_call = |role: &&String| plan.workflow.escalate.values().any(|handler| handler == *role);
    let called = |role: &&String| summary.calls.iter().any(|call| call.role == **role);
    plan.roles.keys().filter(|role| !picks || called(role) || on_call(role)).cloned().collect()
}

/// Those of the tasks in `after` that have yet to merge.
pub fn blockers<'a>(summary: &'a Summary, after: &'a [String]) -> impl Iterator<Item = &'a String> {
    after.iter().filter(|id| summary.task_named(id).is_some_and(|task| task.state != TaskState::Merged))
}
