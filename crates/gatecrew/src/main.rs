//! The gatecrew command line. Results go to stdout and narration to stderr.

mod args;
mod commands;
mod detach;
mod exit;
mod help;
mod notifier;
mod person;
mod session;
mod signals;
mod task_file;
mod terminal;
mod watch;

use std::panic;
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches};
use gatecrew_error::{Error, Result};

use crate::args::Command;
use crate::exit::Exit;

fn main() -> ExitCode {
    // Our threads mostly wait. A heap for each would waste megabytes, and slow the fork that starts every job.
    #[cfg(target_env = "gnu")]
    // SAFETY: it only sets a limit, before there is a second thread.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1)
    };
    let wants_json = std::env::args_os().nth(1).is_some_and(|first| first == "--error-json");
    let ended = panic::catch_unwind(|| run(wants_json)).unwrap_or_else(|panic| Err(Error::panicked(panic)));
    ExitCode::from(ended.unwrap_or_else(|error| {
        if wants_json {
            terminal::say_json(&error)
        } else {
            terminal::error(&error)
        }
        Exit::from(error.kind) as u8
    }))
}

fn run(wants_json: bool) -> Result<u8> {
    let matches = match args::Args::command().try_get_matches() {
        Err(error) if wants_json => {
            return Err(Error::usage(error.to_string().trim_start_matches("error: ")));
        }
        // It may be a call for help.
        Err(_) => help::command().get_matches(),
        Ok(matches) => matches,
    };
    let args = args::Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    #[cfg(feature = "cluster")]
    gatecrew_runtime::cluster::install(gatecrew_cluster::open);
    let detaches = detaches(&matches);
    let steers = matches!(
        args.command,
        Command::Pause(_)
            | Command::Open(_)
            | Command::Cancel(_)
            | Command::Demo(_)
            | Command::Eval(_)
            | Command::Trust
    );
    if steers || detaches.is_some() {
        gatecrew_views::actions::require_person()?;
    }
    if detaches == Some(true) {
        // SAFETY: so far the process has only parsed its arguments.
        if let Some(code) = unsafe { detach::split() }? {
            return Ok(code);
        }
    }
    Ok(commands::dispatch(args.command)? as u8)
}

/// Whether `--detach` was given. `None` is a command without that flag, which starts and continues no run.
fn detaches(matches: &ArgMatches) -> Option<bool> {
    let own = matches.try_get_one("detach").ok().flatten().copied();
    own.max(matches.subcommand().and_then(|(_, inner)| detaches(inner)))
}
