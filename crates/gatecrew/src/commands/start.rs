//! The commands that start a run.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use gatecrew_plan::{Overrides, Places, Problem, Request};
use gatecrew_runtime::{Home, Order, Result, prepare};

use super::repository;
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
    start(args.workflow, task, args.start)
}

fn start(workflow: String, task: String, flags: Start) -> Result<Exit> {
    let order = Order {
        request: Request { workflow, task, set: flags.set.into_iter().collect() },
        overrides: Overrides { skip_checks: flags.skip_check, ..flags.limits.overrides() },
        base: flags.base,
        yes: flags.yes,
        no_sandbox: flags.drive.no_sandbox,
    };
    let repository = repository()?;
    let prepared = prepare(&Home::from_env()?, &repository, &Places::from_env(repository.root()), order)?;
    let session = Session::new()?;
    Ok(session.drive(prepared.begin()?, &flags.drive.output))
}

fn read_task(file: &Path) -> Result<String, Problem> {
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
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}
