//! `handoff`: starts what a run that has passed offers next.

use gatecrew_error::{At, Result};
use gatecrew_journal::Record;
use gatecrew_plan::{Catalog, Places, Problem, has_input};
use gatecrew_protocol::Blob;
use gatecrew_protocol::{Offer, Status};

use super::start::{launch, prepared};
use super::{agent, repository};
use crate::args::{Id, Start};
use crate::exit::Exit;

/// In `handoffs`, Copilot's name for its general agent, and the role that stands in for it.
const GENERAL: (&str, &str) = ("agent", "coder");

/// The workflow that stands in for a coordinator with no workflow of its name, and the input that gets the document.
const PIPELINE: &str = "feature";
const PLAN: &str = "plan";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    id: Id,
    /// Which of the run's offers to take, counting from 1
    #[arg(default_value_t = 1)]
    number: usize,
    #[command(flatten)]
    start: Start,
}

pub fn handoff(Args { id, number, mut start }: Args) -> Result<Exit> {
    let record = id.find()?.record()?;
    let (summary, origin, repository) = (&record.summary, &record.run.origin, repository()?);
    if record.repository()?.id() != repository.id() {
        let problem = Problem::new(format!("run {} belongs to another repository", record.run.id));
        return Err(problem.hint(format!("hand it off from {}", origin.root.display())).into());
    }
    let offer = chosen(&record, number)?;
    let builds_on_it = start.base.is_none() && summary.head.tree != summary.base.tree;
    if builds_on_it {
        start.base = Some(summary.head.commit.clone());
    }
    if start.base.as_ref().is_none_or(|base| *base == summary.head.commit) {
        crate::terminal::warn_of_unjudged(&record, "handed on");
    }
    let task = summary.start.plan.task.clone();
    let mut next = match offer {
        Offer::Workflow { name, inputs } => {
            for (input, text) in inputs {
                start.set.insert(0, (input.clone(), record.fill(text)?));
            }
            prepared(name.clone(), task, &start)?
        }
        Offer::Role { role, prompt, document, .. } => {
            let places = Places::from_env(repository.root());
            let catalog = Catalog::load(&places);
            let general = |problem| if role == GENERAL.0 { catalog.role(GENERAL.1) } else { Err(problem) };
            let (role, document) = (catalog.role(role).or_else(general)?, record.fill(document)?);
            // A role that only directs others is a pipeline in prose, and here a workflow does its job.
            if role.agents.as_ref().is_some_and(|team| team.len() > 1) {
                let workflow =
                    [role.name.as_str(), PIPELINE].into_iter().find(|name| has_input(name, PLAN, &places));
                start.set.insert(0, (PLAN.into(), document));
                prepared(workflow.unwrap_or(PIPELINE).into(), task, &start)?
            } else {
                agent::prepared_for(role, [task, prompt.clone(), document].join("\n\n"), &mut start)?
            }
        }
    };
    if next.plan.folder.is_empty() {
        next.plan.folder.clone_from(&summary.start.plan.folder);
    }
    for attachment in &summary.start.plan.attachments {
        let file = record.blobs().path(&Blob(attachment.blob.clone()));
        next.attached.push(std::fs::read(&file).at(&file)?);
        next.plan.attachments.push(attachment.clone());
    }
    // The earlier run's commits stand on whatever it started from, which may be work that must not be pushed.
    if builds_on_it {
        next.start.branch = origin.branch.clone();
        if let Some(head) = &origin.under_uncommitted {
            (next.start.uncommitted, next.start.head) = (true, head.clone());
        }
    }
    launch(next, start)
}

fn chosen(record: &Record, number: usize) -> Result<&Offer, Problem> {
    let (id, summary) = (&record.run.id, &record.summary);
    if summary.status != Status::Passed {
        let problem = Problem::new(format!("run {id} has not passed: its status is {}", summary.status));
        return Err(problem.hint(format!("`gatecrew show {id}` says what it needs")));
    }
    if summary.offers.is_empty() {
        return Err(Problem::new(format!("run {id} offers nothing to hand off to"))
            .hint("a workflow's `handoff` or an agent file's `handoffs` makes an offer"));
    }
    summary.offers.get(number.wrapping_sub(1)).ok_or_else(|| {
        Problem::new(format!("run {id} has no offer {number}"))
            .hint(format!("`gatecrew show {id}` lists them"))
    })
}
