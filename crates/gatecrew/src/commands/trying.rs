//! `try`: starts the project's services on a run's work.

use std::process::{Command, Stdio};
use std::{env, io, thread};

use gatecrew_error::Result;
use gatecrew_journal::Record;
use gatecrew_process::Stop;
use gatecrew_runtime::{asked_to_try, try_out};

use crate::args::Id;
use crate::exit::Exit;
use crate::terminal::{aside, say};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    id: Id,
    /// Return once they are ready, and leave them running
    #[arg(long)]
    detach: bool,
}

pub fn try_it(args: &Args) -> Result<Exit> {
    let (found, stop) = (args.id.find()?, Stop::new());
    let (mut signals, fires) = (crate::signals::stopping(&[])?, stop.clone());
    thread::spawn(move || signals.forever().for_each(|_| fires.fire()));
    try_out(found.record()?, &found.journal, &stop, |addresses| {
        say(addresses);
        crate::detach::let_go(|| {});
    })?;
    Ok(Exit::Done)
}

/// If the run asks the person to try its work, leaves that running and says where.
pub fn leave_running(record: &Record) {
    if asked_to_try(record).is_none() {
        return;
    }
    aside("Starting the services for you to try. They run until you answer.");
    let start = |program| {
        let args = ["try", &record.run.id, "--detach"];
        Command::new(program).args(args).stdin(Stdio::null()).stdout(io::stderr()).status()
    };
    if let Err(error) = env::current_exe().and_then(start) {
        aside(&format!("They could not be started: {error}"));
    }
}
