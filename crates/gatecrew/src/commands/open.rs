//! `open`: the person works in an author's place, and then the run goes on.

use std::os::fd::AsFd;
use std::{io, thread};

use gatecrew_error::Result;
use gatecrew_journal::CANCEL_SIGNAL;
use gatecrew_process::Stop;
use gatecrew_protocol::{Action, Resume, Status};
use gatecrew_runtime::{Left, Seat};
use gatecrew_views::FoundRun;

use crate::args::{Id, Output};
use crate::exit::Exit;
use crate::session::Session;
use crate::terminal::{self, Narrator};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    id: Id,
    /// Open your shell there, and not the author's program
    #[arg(long)]
    shell: bool,
    /// Which task's author [default: the one that is stuck or at work]
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// Let the program, and the agents and checks after it, do whatever you can
    #[arg(long)]
    no_sandbox: bool,
    #[command(flatten)]
    output: Output,
}

pub fn open(args: &Args) -> Result<Exit> {
    let (FoundRun { home, journal, run }, task) = (args.id.find()?, args.task.as_deref());
    gatecrew_runtime::require_author(&home, &journal, run.clone(), task)?;
    let mut driver = gatecrew_runtime::pause(&home, journal, run, &mut Narrator::live())?;
    let stop = Stop::new();
    let (mut signals, fires) = (crate::signals::stopping(&[CANCEL_SIGNAL.as_raw()])?, stop.clone());
    thread::spawn(move || signals.forever().for_each(|_| fires.fire()));

    let (stdout, stderr) = (io::stdout(), io::stderr());
    let screen = if args.output.json { stderr.as_fd() } else { stdout.as_fd() };
    let seat = Seat { shell: args.shell, screen, tell: &terminal::aside };
    let action = match driver.open_workspace(task, &seat, args.no_sandbox, &stop)? {
        _ if stop.is_fired() => {
            terminal::aside(
                "The visit was cut short. Its files are kept, and `gatecrew open` goes on with them.",
            );
            return Ok(Exit::Interrupted);
        }
        Left::Changed(edit) => edit,
        Left::Unchanged if driver.record().summary.status == Status::Paused => {
            Action::Resume(Resume::default())
        }
        Left::Unchanged | Left::Failed => {
            terminal::aside("Nothing has changed, so the run stays as it is.");
            let record = driver.into_record();
            terminal::result(&record, &args.output);
            return Ok(record.summary.status.into());
        }
    };
    let session = Session::new()?;
    driver.go_on(action, args.no_sandbox)?;
    Ok(session.drive(driver, &args.output))
}
