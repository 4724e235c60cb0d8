//! The commands that start a run.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use gatecrew_plan::{Overrides, Places, Problem, Request};
use gatecrew_runtime::{Home, Order, Prepared, Result, prepare};

use super::{repository, sprint};
use crate::args::{Run, Start};
use crate::exit::Exit;
use crate::session::Session;

/// The longest task, in bytes.
const LONGEST_TASK: u64 = 8 << 20;

pub fn run(args: Run) -> Result<Exit> {
    let task = match &args.file {
        Some(file) => read_task(file)?,
        None => args.task.unwrap_or_default(),
    };
    if args.workflow == sprint::WORKFLOW {
        return sprint::run(task, args.start);
    }
    start(args.workflow, task, args.start)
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
        order(workflow, task, flags),
    )
}

pub(super) fn order(workflow: String, task: String, flags: &Start) -> Order {
    Order {
        request: Request { workflow, task, set: flags.set.iter().cloned().collect() },
        overrides: Overrides { skip_checks: flags.skip_check.clone(), ..flags.limits.overrides() },
        base: flags.base.clone(),
        yes: flags.yes,
        pull_requests: flags.pr.mode(),
        no_sandbox: flags.drive.no_sandbox,
    }
}

pub(super) fn launch(prepared: Prepared, flags: Start) -> Result<Exit> {
    if flags.dry_run {
        crate::terminal::preview(&gatecrew_runtime::view::Preview::of(&prepared), &flags.drive.output);
        return Ok(Exit::Done);
    }
    let session = Session::new()?;
    Ok(session.drive(prepared.begin()?, &flags.drive.output))
}

pub(super) fn read_task(file: &Path) -> Result<String, Problem> {
    let problem = |why: &str| Problem::new(format!("the task in {} {why}", file.display()));
    let unreadable = |error: io::Error| problem(&format!("can't be read: {error}"));
    let source: Box<dyn Read> = if file == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(file).map_err(unreadable)?)
    };
    let mut bytes = Vec::new();
    if source.take(LONGEST_TASK + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64 > LONGEST_TASK {
        return Err(
            problem("is over 8 MiB").hint("keep long material in the repository, and name it in the task")
        );
    }
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text =
        text.ok_or_else(|| problem("is not UTF-8 text").hint("save it as UTF-8, not UTF-16 or a code page"))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}
