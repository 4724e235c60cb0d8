//! `eval`: replays the repository's history with several setups.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use gatecrew_error::{At, Error, Kind, Result};
use gatecrew_eval::{Evaluation, Limits, Request, page};
use gatecrew_journal::{CANCEL_SIGNAL, Home};
use gatecrew_plan::Overrides;
use gatecrew_process::Stop;

use super::init::agrees;
use super::repository;
use crate::args::{Output, words};
use crate::exit::Exit;
use crate::terminal::eval::{self as shown, Follower};
use crate::terminal::{aside, narrate};

#[derive(clap::Args)]
pub struct Args {
    /// How many tasks: the latest commits whose tests fail before and pass after
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    last: u32,
    /// The setups: a workflow, a config file to lay over yours, or WORKFLOW+FILE.toml. A last +N asks for N candidates
    #[arg(long, value_name = "A,B", value_delimiter = ',', default_value = "solo,build", value_parser = words)]
    compare: Vec<String>,
    /// Take the tasks from the history that leads to this commit
    #[arg(long, value_name = "REF", default_value = "HEAD")]
    base: String,
    /// Find the tasks and show the number of calls, and call no agent
    #[arg(long)]
    dry_run: bool,
    /// Don't ask before spending
    #[arg(short, long)]
    yes: bool,
    /// Test the commits again, forget the earlier results of these setups, and pay for new ones
    #[arg(long)]
    fresh: bool,
    /// Don't pause when an agent fails without doing anything; judge its run as it stands
    #[arg(long)]
    count_outages: bool,
    /// Hide this from agents too, such as another clone of the project
    #[arg(long, value_name = "PATH")]
    hide: Vec<PathBuf>,
    /// Let agents reach only their model provider, so that they can't download a later release
    #[arg(long)]
    offline: bool,
    /// Write the page with the drawing here [default: in gatecrew's own folder]
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The agent program for roles that don't name their own
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,
    /// The most calls at once, within a run
    #[arg(long, value_name = "N")]
    parallel: Option<u32>,
    /// The most calls in all runs together, those from before a pause included
    #[arg(long, value_name = "N")]
    max_calls: Option<u32>,
    /// The most money for all runs together, in US dollars, those from before a pause included
    #[arg(long, value_name = "X")]
    max_usd: Option<f64>,
    #[command(flatten)]
    output: Output,
}

pub fn eval(args: &Args) -> Result<Exit> {
    let (stop, is_asking) = (Stop::new(), Arc::new(AtomicBool::new(false)));
    listen(stop.clone(), is_asking.clone())?;
    match evaluate(args, &stop, &is_asking) {
        Err(error) if stop.is_fired() || error.kind == Kind::Stopped => {
            aside("It was interrupted. The same command goes on from here.");
            Ok(Exit::Interrupted)
        }
        ended => ended,
    }
}

fn evaluate(args: &Args, stop: &Stop, is_asking: &AtomicBool) -> Result<Exit> {
    let limits = Limits { calls: args.max_calls, usd: args.max_usd };
    // They are refused as a run's would be.
    Overrides { max_calls: limits.calls, max_usd: limits.usd, ..Overrides::default() }
        .limits(Default::default())?;
    args.html.as_deref().map(require_place).transpose()?;
    let request = Request {
        last: args.last as usize,
        base: args.base.clone(),
        setups: args.compare.iter().map(|name| name.trim().to_owned()).collect(),
        overrides: Overrides {
            backend: args.backend.clone(),
            parallel: args.parallel,
            ..Overrides::default()
        },
        hide: args.hide.clone(),
        offline: args.offline,
        counts_outages: args.count_outages,
    };
    let mut evaluation = Evaluation::new(Home::from_env()?, repository()?, &request, stop)?;
    narrate("Looking for commits whose tests fail before and pass after. No agent is called for that.");
    let mut follower = Follower::new();
    evaluation.find_tasks(args.fresh, &mut |progress| follower.show(progress))?;
    drop(follower);

    let estimate = evaluation.estimate(limits, args.fresh)?;
    if args.dry_run {
        shown::dry_run(&estimate, limits, &args.output);
        return Ok(Exit::Done);
    }
    shown::estimate(&estimate, limits);
    if estimate.runs > 0 && !args.yes && io::stdin().is_terminal() && io::stderr().is_terminal() {
        is_asking.store(true, Ordering::Relaxed);
        if !agrees("Make these calls?") {
            aside("No agent was called. The tasks are remembered.");
            return Ok(Exit::Failed);
        }
        is_asking.store(false, Ordering::Relaxed);
    }
    if args.fresh {
        evaluation.forget_attempts()?;
    }
    let mut follower = Follower::new();
    let report = evaluation.run(limits, &mut |progress| follower.show(progress))?;
    drop(follower);

    let file = args.html.clone().unwrap_or_else(|| evaluation.page_file());
    let written = fs::write(&file, page(&report)).at(&file);
    shown::report(&report, written.is_ok().then_some(&file), args.fresh, &args.output);
    written.map(|()| match report.paused {
        None => Exit::Done,
        Some(_) if stop.is_fired() => Exit::Interrupted,
        Some(_) => Exit::Paused,
    })
}

fn require_place(file: &Path) -> Result<()> {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if folder.is_dir() && !file.is_dir() {
        return Ok(());
    }
    Err(Error::usage(format!("--html: {} can't be written", file.display()))
        .hint("name a file in a folder that exists"))
}

/// The first signal stops the work once it is saved. A second leaves at once, and so does one at the question.
fn listen(stop: Stop, is_asking: Arc<AtomicBool>) -> Result<()> {
    let mut signals = crate::signals::stopping(&[CANCEL_SIGNAL.as_raw()])?;
    std::thread::spawn(move || {
        for _ in signals.forever() {
            if stop.is_fired() || is_asking.load(Ordering::Relaxed) {
                std::process::exit(Exit::Interrupted as i32);
            }
            stop.fire();
        }
    });
    Ok(())
}
