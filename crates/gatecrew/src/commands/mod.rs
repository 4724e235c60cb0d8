//! One module for each family of commands.

pub mod agent;
pub mod agents;
mod apply;
mod demo;
pub mod doctor;
pub mod eval;
mod gc;
pub mod generate;
pub mod handoff;
pub mod heal;
pub mod init;
pub mod lint;
mod look;
mod mcp;
pub mod mutate;
pub mod open;
pub mod review;
pub mod serve;
mod slash;
pub mod sprint;
mod start;
pub mod stats;
pub mod steer;
pub mod tracker;
mod trust;
pub mod trying;
pub mod verify;
pub mod watch;
pub mod worker;
pub mod workflows;

use std::path::Path;

use gatecrew_error::Result;
use gatecrew_workspace::Repository;

use crate::args::Command;
use crate::exit::Exit;

pub fn dispatch(command: Command) -> Result<Exit> {
    match command {
        Command::Demo(output) => demo::demo(&output),
        Command::Run(args) if args.workflow == sprint::WORKFLOW => sprint::run(args.task()?, args.start),
        Command::Run(args) if args.workflow == review::WORKFLOW => review::run(args.task()?, args.start),
        Command::Run(args) => start::start(args.workflow.clone(), args.task()?, args.start),
        Command::Try(args) => trying::try_it(&args),
        Command::Sprint(args) => sprint::sprint(args),
        Command::Agent(args) => agent::agent(args),
        Command::Heal(args) => heal::heal(args),
        Command::Review(args) => review::review(args),
        Command::Verify(args) => verify::verify(args),
        Command::Mutate(args) => mutate::mutate(args),
        Command::Handoff(args) => handoff::handoff(args),
        Command::Dev(args) => tracker::dev(args),
        Command::Refine(args) => tracker::refine(args),
        Command::Runs(args) => look::runs(&args),
        Command::Show(args) => look::show(&args),
        Command::Log(args) => look::log(&args),
        Command::Serve(args) => serve::serve(&args),
        Command::Diff(args) => look::diff(&args),
        Command::Watch(args) => watch::watch(&args),
        Command::Stats(args) => stats::stats(&args),
        Command::Eval(args) => eval::eval(&args),
        Command::Mcp => mcp::mcp(),
        Command::Answer(args) => steer::answer(args),
        Command::Resume(args) => steer::resume(args),
        Command::Revise(args) => steer::revise(args),
        Command::Update(args) => steer::update(args),
        Command::Apply(args) => apply::apply(&args),
        Command::Pause(args) => steer::pause(&args),
        Command::Open(args) => open::open(&args),
        Command::Cancel(args) => steer::cancel(&args),
        Command::Init(args) if args.commands => slash::install(),
        Command::Init(_) => init::init(),
        Command::Doctor(args) => doctor::doctor(&args),
        Command::Agents(args) => agents::agents(&args),
        Command::Workflows(args) => workflows::workflows(args),
        Command::Lint(args) => lint::lint(&args),
        Command::Schema(args) => Ok(generate::schema(&args)),
        Command::Completions(args) => Ok(generate::completions(&args)),
        Command::Reference => Ok(generate::reference()),
        Command::Trust => trust::trust(),
        Command::Worker(args) => worker::worker(&args),
        Command::Gc(args) => gc::gc(&args),
    }
}

/// The repository that the user is in. If it was moved, its runs and workspaces have followed it.
fn repository() -> Result<Repository> {
    let repository = Repository::discover(Path::new("."))?;
    // A command that needs the journal finds out for itself what is wrong with it.
    let _ = gatecrew_journal::Home::from_env()
        .and_then(|home| gatecrew_views::journal_of(&home, Some(&repository)));
    Ok(repository)
}
