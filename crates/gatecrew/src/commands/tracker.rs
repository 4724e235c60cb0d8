//! The commands that work from a tracker, and the flag that ends a run in a pull request.

pub(super) mod comments;
mod sync;

use gatecrew_error::{Error, Result};
use gatecrew_journal::Home;
use gatecrew_plan::Places;
use gatecrew_protocol::PullRequests;
use gatecrew_views::words::one_line;

use super::repository;
use super::start::start;
use crate::args::{Output, Start};
use crate::exit::Exit;
use crate::terminal::{say, say_json};

#[derive(clap::Args)]
pub struct Dev {
    /// The issue's key, number or URL
    #[arg(required_unless_present = "sync")]
    issue: Option<String>,
    /// Give the sub-issues that have no tag to agents too
    #[arg(long)]
    all: bool,
    /// Start nothing, and move issues whose pull requests have merged to Testing
    #[arg(long, conflicts_with_all = ["issue", "all", "pr"])]
    sync: bool,
    #[command(flatten)]
    start: Start,
}

#[derive(clap::Args)]
pub struct Refine {
    /// The issue's key, number or URL
    issue: String,
    #[command(flatten)]
    start: Start,
}

#[derive(Default, clap::Args)]
pub struct Pr {
    /// Once the run has passed, push and open a pull request; with =each, one for each task
    #[arg(long, value_name = "HOW", num_args = 0..=1, require_equals = true, default_missing_value = "one", value_parser = ["one", "each"])]
    pr: Option<String>,
    /// With --pr, wait for the pull request's CI, and have the author mend the jobs that fail
    #[arg(long, requires = "pr")]
    follow: bool,
}

impl Pr {
    pub fn mode(&self) -> Result<Option<PullRequests>> {
        Ok(match (self.pr.as_deref(), self.follow) {
            (None, _) => None,
            (Some("each"), true) => {
                return Err(Error::usage("--follow takes one pull request").hint("use --pr without =each"));
            }
            (Some("each"), false) => Some(PullRequests::Each),
            (Some(_), true) => Some(PullRequests::Followed),
            (Some(_), false) => Some(PullRequests::One),
        })
    }
}

pub fn dev(Dev { issue, all, start: mut flags, .. }: Dev) -> Result<Exit> {
    let Some(issue) = issue else { return sync(&flags.drive.output) };
    flags.set.push(("issue".into(), issue));
    flags.set.extend(all.then(|| ("all".into(), "true".into())));
    if flags.base.is_none() {
        let default = repository()?.remote().map(|remote| remote.default_base()).transpose()?.flatten();
        flags.base = Some(default.unwrap_or_else(|| "HEAD".into()));
    }
    start("dev".into(), String::new(), flags)
}

pub fn refine(Refine { issue, start: mut flags }: Refine) -> Result<Exit> {
    flags.set.push(("issue".into(), issue));
    start("refine".into(), String::new(), flags)
}

fn sync(output: &Output) -> Result<Exit> {
    let repository = repository()?;
    let synced = sync::sync(&Home::from_env()?, &repository, &Places::from_env(repository.root()))?;
    if output.json {
        say_json(&synced);
    } else if synced.is_empty() {
        say("No issue that was built here is in review.");
    } else {
        for issue in synced {
            let verb = if issue.moved { "moved to" } else { "has not merged, and stays" };
            say(one_line(&format!("{} {verb} {}", issue.issue, issue.state), 200));
        }
    }
    Ok(Exit::Done)
}
