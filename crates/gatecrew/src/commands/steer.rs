//! The commands that steer a run: they go on with it, or reach the engine that holds it.

use gatecrew_error::Result;
use gatecrew_journal::{Inbox, Letter, Record, engine_of};
use gatecrew_plan::Problem;
use gatecrew_process::redact;
use gatecrew_protocol::{self as protocol, Action, Decision, Key, Snapshot, Status};
use gatecrew_runtime::backends::require_backend;
use gatecrew_runtime::tracker::require_forge;
use gatecrew_runtime::{Cancelled, Driver};
use gatecrew_views::FoundRun;
use gatecrew_workspace::Repository;

use super::tracker::comments::review_comments;
use crate::args::{Answer, Drive, Id, Resume, Which, words};
use crate::exit::Exit;
use crate::notifier::notify;
use crate::session::Session;
use crate::task_file::read_document;
use crate::terminal::{self, Narrator};

#[derive(clap::Args)]
pub struct Revise {
    #[command(flatten)]
    pub id: Id,
    /// What to change. Repeat it for each point: a reviewer has to confirm every one
    #[arg(long, required_unless_present_any = ["from_pr", "from_ci"], value_name = "TEXT", allow_hyphen_values = true, value_parser = words)]
    pub text: Vec<String>,
    /// Take the unresolved review comments on the run's pull request, and reply to each
    #[arg(long, conflicts_with = "text")]
    pub from_pr: bool,
    /// Take the logs of the jobs that have failed in the CI of the run's pull request
    #[arg(long, conflicts_with_all = ["text", "from_pr"])]
    pub from_ci: bool,
    /// With --from-pr, take comments from people without write access too
    #[arg(long, conflicts_with = "text")]
    pub anyone: bool,
    #[command(flatten)]
    pub drive: Drive,
}

#[derive(clap::Args)]
pub struct Update {
    #[command(flatten)]
    pub id: Id,
    /// What to merge in [default: the branch that the run started from]
    #[arg(long, value_name = "REF")]
    pub from: Option<String>,
    #[command(flatten)]
    pub drive: Drive,
}

pub fn answer(args: Answer) -> Result<Exit> {
    let decision = [(args.approve, Decision::Approve), (args.reject, Decision::Reject)]
        .into_iter()
        .find(|(given, _)| *given);
    let document = args.document.as_deref().map(read_document).transpose()?;
    let answer = protocol::Answer {
        rounds: args.rounds,
        decision: decision.map(|(_, decision)| decision),
        waive: args.waive,
        task: args.task,
        ..protocol::Answer::default()
    };
    go_on(&args.id, &args.drive, |record, _| {
        let open = record.summary.questions.iter().map(|open| open.key.clone());
        let meant: Vec<Key> =
            open.filter(|key| args.question.as_ref().is_none_or(|named| key.to_string() == *named)).collect();
        if meant.is_empty() && args.question.is_some() {
            return Err(Problem::new("that question is no longer open")
                .hint("look at how the run stands now")
                .into());
        }
        Ok(Action::Answer(protocol::Answer {
            questions: Some(meant),
            document: document.map(|text| record.put(&redact(&text))).transpose()?,
            text: args.text.as_deref().map(redact),
            ..answer
        }))
    })
}

pub fn resume(args: Resume) -> Result<Exit> {
    go_on(&args.id, &args.drive, |record, repository| {
        let (limits, settings) = (&args.limits, &record.summary.start.plan.settings);
        limits.overrides().limits(settings.limits.clone())?;
        if let Some(backend) = &limits.backend {
            require_backend(settings, backend, repository)?;
        }
        if args.pr.mode()?.is_some() {
            let uncommitted = record.run.origin.under_uncommitted.is_some();
            require_forge(&settings.tracker, repository, uncommitted)?;
        }
        Ok(Action::Resume(protocol::Resume {
            backend: limits.backend.clone(),
            parallel: limits.parallel,
            calls: limits.max_calls,
            usd: limits.max_usd,
            rounds: args.rounds,
            pull_requests: args.pr.mode()?,
        }))
    })
}

pub fn revise(args: Revise) -> Result<Exit> {
    go_on(&args.id, &args.drive, |record, repository| match args.from_pr {
        true => review_comments(record, repository, args.anyone).map(Action::Address),
        false if args.from_ci => {
            super::tracker::comments::failed_jobs(record, repository).map(Action::Revise)
        }
        false => Ok(Action::Revise(args.text.iter().map(|text| redact(text)).collect())),
    })
}

pub fn update(args: Update) -> Result<Exit> {
    go_on(&args.id, &args.drive, |record, repository| {
        let refuse = |why: String| Problem::new(why).hint("name what to merge in with --from REF");
        let (commit, from) = match (args.from, &record.run.origin.branch) {
            (Some(from), _) => (repository.resolve(&from)?, from),
            (None, Some(branch)) => {
                let tip = repository.own_or_remote_tip(branch)?;
                let gone = || refuse(format!("the run started from the branch {branch}, which is gone"));
                (tip.ok_or_else(gone)?, branch.clone())
            }
            (None, None) => {
                return Err(
                    refuse("the run started from a detached HEAD or a commit, not a branch".into()).into()
                );
            }
        };
        if repository.merge_base(&commit, &record.summary.head.commit)?.is_none() {
            return Err(refuse(format!("{from} has no history in common with the run")).into());
        }
        Ok(Action::Update { from, at: Snapshot { tree: repository.tree_of(&commit)?.into(), commit } })
    })
}

/// Hands the action to the run's engine. If there is none, or it ends without reading that, this process is the next.
fn go_on(
    id: &Id,
    flags: &Drive,
    action: impl FnOnce(&Record, &Repository) -> Result<Action>,
) -> Result<Exit> {
    let FoundRun { home, journal, run } = id.find()?;
    let action = |record: &Record, repository: &Repository| {
        gatecrew_runtime::learn_secrets(repository, &record.summary.start.plan.settings);
        action(record, repository)
    };
    let drive = |mut driver: Driver, action| {
        let session = Session::new()?;
        driver.go_on(action, flags.no_sandbox)?;
        Ok(session.drive(driver, &flags.output))
    };
    if engine_of(&home, &run.id)?.is_none() {
        let driver = Driver::open(&home, journal, run)?;
        let action = action(driver.record(), driver.repository())?;
        return drive(driver, action);
    }
    gatecrew_runtime::require_closed(&home, &run.id)?;
    let mut record = Record::load(&home, &journal, run.clone())?;
    let action = action(&record, &record.repository()?)?;
    if !Inbox::send(&journal, &mut record, &Letter::Act(action.clone()))? {
        return drive(Driver::open(&home, journal, run)?, action);
    }
    terminal::result(&record, &flags.output);
    Ok(Exit::Done)
}

pub fn pause(args: &Which) -> Result<Exit> {
    let FoundRun { home, journal, run } = args.id.find()?;
    let record = gatecrew_runtime::pause(&home, journal, run, &mut Narrator::live())?.into_record();
    if record.summary.status != Status::Paused {
        let status = record.summary.status;
        return Err(Problem::new(format!(
            "there is nothing to pause: the run is over, and its status is {status}"
        ))
        .into());
    }
    terminal::result(&record, &args.output);
    Ok(Exit::Done)
}

pub fn cancel(args: &Which) -> Result<Exit> {
    let FoundRun { home, journal, run } = args.id.find()?;
    let Cancelled { record, was_idle } =
        gatecrew_runtime::cancel(&home, journal, run, &mut Narrator::live())?;
    terminal::result(&record, &args.output);
    if was_idle {
        notify(&record);
    }
    Ok(Exit::Done)
}
