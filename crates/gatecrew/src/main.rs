//! The gatecrew command line. Results go to stdout and narration to stderr.

mod args;
mod commands;
mod exit;
mod session;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let exit = commands::dispatch(args::Args::parse().command).unwrap_or_else(|error| {
        terminal::error(&error);
        exit::Exit::Usage
    });
    ExitCode::from(exit as u8)
}
