//! The gatecrew command line. Results go to stdout and narration to stderr.

mod args;
mod commands;
mod exit;
mod person;
mod session;
mod terminal;

use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches};

fn main() -> ExitCode {
    ExitCode::from(run().unwrap_or_else(|error| {
        terminal::error(&error);
        exit::Exit::Usage as u8
    }))
}

fn run() -> gatecrew_runtime::Result<u8> {
    let matches = args::Args::command().get_matches();
    let args = args::Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if detaches(&matches) {
        // SAFETY: so far the process has only parsed its arguments.
        if let Some(code) = unsafe { gatecrew_runtime::detach::split() }? {
            return Ok(code);
        }
    }
    Ok(commands::dispatch(args.command)? as u8)
}

/// Whether `--detach` was given, to whichever command.
fn detaches(matches: &ArgMatches) -> bool {
    matches!(matches.try_get_one("detach"), Ok(Some(true)))
        || matches.subcommand().is_some_and(|(_, inner)| detaches(inner))
}
