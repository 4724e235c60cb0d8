//! A `run` step. It may have effects outside the workspace, so only the person has it run again.

use gatecrew_plan::{Access, Template};

use crate::lane::Lane;
use crate::output::Output;
use crate::protocol::{Options, Part, Shell, Text};
use crate::run::Flow;

pub(crate) struct Script {
    command: Template,
    /// It was cut short, and the person has yet to say what to do. This outlasts a redirection.
    interrupted: bool,
}

impl Script {
    pub fn new(command: &Template) -> Self {
        Self { command: command.clone(), interrupted: false }
    }

    pub async fn work(&mut self, lane: &mut Lane, step: &str) -> Flow<Output> {
        // Not the step's bare id, which may be a check's name too.
        let id = format!("{step}/run");
        loop {
            if lane.run.state().ledger.is_waived(&id) {
                return Ok(Output::default());
            }
            if self.interrupted {
                let text = format!(
                    "Step {step} was interrupted, and its command may have done all, some or none of its \
                     work. Approve to run it again, or waive {id} to go on without."
                );
                let options = Options { approve: true, waive: vec![id.clone()], ..Options::default() };
                lane.run.ask(step, text, options).await?;
                self.interrupted = false;
                continue;
            }
            lane.run.running().await;
            lane.run.on_course()?;
            let shell =
                Shell { script: lane.fill(&self.command), at: lane.head.clone(), access: Access::Write };
            let Some(ran) = lane.run.perform_once(step, shell).await else { continue };
            if let Some(work) = ran.work {
                if work.snapshot.tree != lane.head.tree {
                    lane.open.name(&format!("Add the changes of step {step}"));
                }
                lane.record(work, None).await;
            }
            match ran.result {
                Some(result) if result.passed => {
                    let document = Text(ran.stdout.into_iter().map(Part::Blob).collect());
                    return Ok(Output { document, ..Output::default() });
                }
                Some(result) => {
                    let reason = format!("Step {step} failed: `{}`\n{}", result.command, result.excerpt);
                    return Err(lane.run.fail(reason).await);
                }
                None => self.interrupted = true,
            }
        }
    }
}
