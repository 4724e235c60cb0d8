//! The commands that start a run.

use gatecrew_error::Result;
use gatecrew_journal::Home;
use gatecrew_plan::{Overrides, Places, Request};
use gatecrew_runtime::{Prepared, Preview, RunRequest, prepare};

use super::repository;
use crate::args::{Run, Start};
use crate::exit::Exit;
use crate::session::Session;
use crate::task_file::read_task;

impl Run {
    pub(super) fn task(&self) -> Result<String> {
        Ok(self.file.as_deref().map(read_task).transpose()?.or(self.task.clone()).unwrap_or_default())
    }
}

pub(super) fn start(workflow: String, task: String, flags: Start) -> Result<Exit> {
    launch(prepared(workflow, task, &flags)?, flags)
}

pub(super) fn prepared(workflow: String, task: String, flags: &Start) -> Result<Prepared> {
    let repository = repository()?;
    prepare(
        &Home::from_env()?,
        &repository,
        &Places::from_env(repository.root()),
        run_request(workflow, task, flags)?,
    )
}

pub(super) fn run_request(workflow: String, task: String, flags: &Start) -> Result<RunRequest> {
    Ok(RunRequest {
        request: Request { workflow, task, set: flags.set.iter().cloned().collect() },
        overrides: Overrides {
            skip_checks: flags.skip_check.clone(),
            candidates: flags.candidates,
            ..flags.limits.overrides()
        },
        base: flags.base.clone(),
        attachments: flags.attach.clone(),
        yes: flags.yes,
        pull_requests: flags.pr.mode()?,
        no_sandbox: flags.drive.no_sandbox,
    })
}

pub(super) fn launch(prepared: Prepared, flags: Start) -> Result<Exit> {
    if flags.dry_run {
        crate::terminal::preview(&Preview::of(&prepared), &flags.drive.output);
        return Ok(Exit::Done);
    }
    let session = Session::new()?;
    Ok(session.drive(prepared.begin()?, &flags.drive.output))
}
