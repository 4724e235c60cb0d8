//! The commands and their flags. These doc comments are the help text.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use gatecrew_plan::Overrides;
use gatecrew_views::FoundRun;

pub const DEFAULT_WORKFLOW: &str = "build";

/// Runs a team of coding agents on a git repository, and returns a branch with evidence that it is good.
#[derive(Parser)]
#[command(name = "gatecrew", version, max_term_width = 110)]
pub struct Args {
    /// Print an error as JSON on stdout. It is how the views hear of a refusal
    #[arg(long, hide = true)]
    error_json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Watch a whole run on a sample project, with scripted agents
    Demo(Output),
    /// Write this project's config, from what is detected
    Init(crate::commands::init::Args),
    /// Test git, the sandbox, the config, backends and logins, and run the checks. Calls no agent
    Doctor(crate::commands::doctor::Doctor),
    /// Have agents do a task, and get a branch that has passed its gates
    Run(Run),
    /// Run a sprint from its spec, or write a new spec with `sprint new`
    Sprint(crate::commands::sprint::Sprint),
    /// Start one role, alone or linked to others that test, review and advise it
    Agent(crate::commands::agent::Args),
    /// Repair red checks, or with `heal spec` the drift between spec and code
    Heal(crate::commands::heal::Args),
    /// Review the code for duplicates, dead code, error handling and security, changing nothing
    Review(crate::commands::review::Args),
    /// Run the closing gates on HEAD since its merge base with --base, changing nothing
    Verify(crate::commands::verify::Args),
    /// Break the code one place at a time, and see whether the tests notice
    Mutate(crate::commands::mutate::Args),
    /// Start what a run offers next, such as building an approved plan
    Handoff(crate::commands::handoff::Args),
    /// Build an issue from Linear or GitHub, one task for each sub-issue
    Dev(crate::commands::tracker::Dev),
    /// Propose tagged sub-issues for an issue, and create them on approval
    Refine(crate::commands::tracker::Refine),
    /// List this repository's runs, newest first
    Runs(Runs),
    /// Show how a run stands
    Show(Show),
    /// Print what happened in a run
    Log(Log),
    /// Print a run's change, with the work in hand
    Diff(Diff),
    /// Start, review and steer runs in a browser. Prints the address, which holds a secret token
    Serve(crate::commands::serve::Args),
    /// Watch runs live, and steer them. In a pipe, print lines until the run stops
    Watch(crate::commands::watch::Args),
    /// Show what roles, models and gates have cost and caught, across runs
    Stats(crate::commands::stats::Args),
    /// Replay recent commits with several setups, and see what each solves and costs
    Eval(crate::commands::eval::Args),
    /// Serve runs to your own agent, over the Model Context Protocol on stdio
    Mcp,
    /// Answer a run's question, and go on
    Answer(Answer),
    /// Go on with a paused or interrupted run, adopting commits that you made on its branch
    Resume(Resume),
    /// Give feedback on a run's work, even while it runs. The work goes on on the same branch
    Revise(crate::commands::steer::Revise),
    /// Merge in the branch that a run started from, as it is now, and run the gates again
    Update(crate::commands::steer::Update),
    /// Bring a run's change into the working tree: three-way, all or nothing
    Apply(Which),
    /// Stop a live run for now, saving its work
    Pause(Which),
    /// Take over from a run's author, in its own program and workspace. The gates judge what you leave
    Open(crate::commands::open::Args),
    /// Start the project's services on a run's work, and print their addresses
    Try(crate::commands::trying::Args),
    /// End a run. Its branch keeps the work so far
    Cancel(Which),
    /// Accept this project's settings that can run programs, open the sandbox or choose a vendor
    Trust,
    /// Free disk: idle workspaces, tool caches and old conversations. Work, runs and trails stay
    Gc(Gc),
    /// Do calls and checks for the runs of a cluster, with this folder's config
    Worker(crate::commands::worker::Worker),
    /// List the roles, team by team: the built-ins, those of plugins, yours and the project's
    Agents(crate::commands::agents::Agents),
    /// List the workflows, or print, draw or copy one
    Workflows(crate::commands::workflows::Workflows),
    /// Find the mistakes in the config, workflows and agent files
    Lint(crate::commands::lint::Lint),
    /// Print the JSON Schema of the config or of workflow files, for editors
    Schema(crate::commands::generate::Schema),
    /// Print the script that completes gatecrew's commands in a shell
    Completions(crate::commands::generate::Completions),
    /// Print the command reference, as Markdown
    #[command(hide = true)]
    Reference,
}

#[derive(clap::Args)]
pub struct Gc {
    /// Let the config's `teardown` do whatever you can
    #[arg(long)]
    pub no_sandbox: bool,
    #[command(flatten)]
    pub output: Output,
}

#[derive(clap::Args)]
pub struct Output {
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args)]
pub struct Id {
    /// A run's number, its id or the start of its id [default: this repository's latest run]
    pub run: Option<String>,
}

#[derive(clap::Args)]
pub struct Which {
    #[command(flatten)]
    pub id: Id,
    #[command(flatten)]
    pub output: Output,
}

#[derive(clap::Args)]
pub struct Run {
    /// What to do
    pub task: Option<String>,
    /// Read the task from a file, or from stdin with `-`
    #[arg(short, long, value_name = "FILE", conflicts_with = "task")]
    pub file: Option<PathBuf>,
    /// The workflow, by name or path
    #[arg(short, long, default_value = DEFAULT_WORKFLOW)]
    pub workflow: String,
    #[command(flatten)]
    pub start: Start,
}

/// The flags of every command that starts a run.
#[derive(clap::Args)]
pub struct Start {
    /// Give one of the workflow's inputs a value
    #[arg(long, value_name = "K=V", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// Start from this commit alone [default: HEAD plus uncommitted changes]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Give authors and reviewers this file, which git may ignore. Images are shown as images
    #[arg(long, value_name = "FILE")]
    pub attach: Vec<PathBuf>,
    /// Leave out a check. The report lists it as waived
    #[arg(long, value_name = "NAME")]
    pub skip_check: Vec<String>,
    /// Have N authors try each change apart, and go on with the best
    #[arg(long, value_name = "N")]
    pub candidates: Option<u32>,
    /// Approve the workflow's own questions when the gates before them have passed
    #[arg(short, long)]
    pub yes: bool,
    /// Show the steps, roles, checks and the most calls that the run could make, and start nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub pr: crate::commands::tracker::Pr,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    pub drive: Drive,
}

#[derive(clap::Args)]
pub struct Limits {
    /// The agent program for roles that don't name their own
    #[arg(long, value_name = "NAME")]
    pub backend: Option<String>,
    /// The most calls at once
    #[arg(long, value_name = "N")]
    pub parallel: Option<u32>,
    /// The most calls in the whole run
    #[arg(long, value_name = "N")]
    pub max_calls: Option<u32>,
    /// The most money for the whole run, in US dollars
    #[arg(long, value_name = "X")]
    pub max_usd: Option<f64>,
}

/// The flags of every command that starts or continues a run.
#[derive(clap::Args)]
pub struct Drive {
    /// Return at once, and leave the run going in the background
    #[arg(long)]
    pub detach: bool,
    /// Let agents and checks do whatever you can
    #[arg(long)]
    pub no_sandbox: bool,
    #[command(flatten)]
    pub output: Output,
}

#[derive(clap::Args)]
pub struct Runs {
    /// The most runs to list
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    pub limit: u32,
    /// List the runs of every repository
    #[arg(long)]
    pub all: bool,
    #[command(flatten)]
    pub output: Output,
}

#[derive(clap::Args)]
pub struct Show {
    #[command(flatten)]
    pub which: Which,
    /// Print the whole report, as Markdown
    #[arg(long, conflicts_with = "json")]
    pub report: bool,
    /// Write the run's web page as one file, without its actions [default: to stdout]
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-", conflicts_with_all = ["json", "report"])]
    pub html: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Log {
    #[command(flatten)]
    pub which: Which,
    /// Keep printing until the run stops
    #[arg(short, long)]
    pub follow: bool,
}

#[derive(clap::Args)]
pub struct Diff {
    #[command(flatten)]
    pub which: Which,
    /// Print only the files, with the lines added and removed
    #[arg(long)]
    pub stat: bool,
    /// Print only what the branch holds, without the work in hand
    #[arg(long)]
    pub branch: bool,
    /// Print only this task's change
    #[arg(long, value_name = "ID", conflicts_with = "branch")]
    pub task: Option<String>,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("answer").required(true).multiple(true))]
pub struct Answer {
    #[command(flatten)]
    pub id: Id,
    /// Say yes
    #[arg(long, group = "answer", conflicts_with = "reject")]
    pub approve: bool,
    /// Say no, which ends the run as failed
    #[arg(long, group = "answer", conflicts_with = "waive")]
    pub reject: bool,
    /// An answer, or a comment for the author. With another flag, your reason
    #[arg(long, group = "answer", value_name = "TEXT", allow_hyphen_values = true, value_parser = words)]
    pub text: Option<String>,
    /// Go on without this check, finding or claim
    #[arg(long, group = "answer", value_name = "ID")]
    pub waive: Vec<String>,
    /// With --text, where the rounds are used up: allow this many more [default: 1]
    #[arg(long, value_name = "N", requires = "text", conflicts_with_all = ["approve", "reject", "waive"], value_parser = clap::value_parser!(u32).range(1..))]
    pub rounds: Option<u32>,
    /// With --approve: the plan as you have edited it, from a file or with `-` from stdin
    #[arg(long, value_name = "FILE", requires = "approve", conflicts_with = "waive")]
    pub document: Option<PathBuf>,
    /// Answer only if the question with this key, from `show --json`, is still open
    #[arg(long, value_name = "KEY")]
    pub question: Option<String>,
    /// Which task's question to answer, where several are waiting [default: the first]
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    #[command(flatten)]
    pub drive: Drive,
}

#[derive(clap::Args)]
pub struct Resume {
    #[command(flatten)]
    pub id: Id,
    /// Allow this many more rounds
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub rounds: Option<u32>,
    #[command(flatten)]
    pub pr: crate::commands::tracker::Pr,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    pub drive: Drive,
}

impl Id {
    pub fn find(&self) -> gatecrew_error::Result<FoundRun> {
        FoundRun::by(self.run.as_deref())
    }
}

impl Limits {
    pub fn overrides(&self) -> Overrides {
        let Self { backend, parallel, max_calls, max_usd } = self;
        Overrides {
            backend: backend.clone(),
            parallel: *parallel,
            max_calls: *max_calls,
            max_usd: *max_usd,
            ..Overrides::default()
        }
    }
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("write it as NAME=VALUE")
}

pub fn words(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is blank") } else { Ok(text.to_owned()) }
}
