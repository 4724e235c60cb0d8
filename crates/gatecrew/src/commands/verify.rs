//! `verify`: the closing gates on the checked-out branch, for CI.

mod annotations;
mod intent;
mod sarif;

use std::fs;
use std::path::{Path, PathBuf};

use gatecrew_error::{At, Result};
use gatecrew_journal::Home;
use gatecrew_plan::Problem;
use gatecrew_runtime::{Judged, prepare_to_judge};
use gatecrew_views::Overview;

use super::repository;
use super::start::{launch, run_request};
use crate::args::Start;
use crate::exit::Exit;
use crate::session::Session;
use crate::task_file::read_task;
use crate::terminal;

const TASK: &str = "Verify this branch";
const NO_INTENT: &str = "Nothing says what it was for, so judge the change on its own merits.";

#[derive(clap::Args)]
#[command(mut_arg("base", |base| base.required(true).help("The branch that HEAD will merge into")))]
pub struct Args {
    /// What the change must do: a list, or one statement to a line
    #[arg(long, value_name = "FILE")]
    intent: Option<PathBuf>,
    /// Write the findings to this file, as SARIF 2.1.0
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Print the findings as GitHub annotations [default: under GitHub Actions]
    #[arg(long)]
    annotations: bool,
    #[command(flatten)]
    start: Start,
}

pub fn verify(Args { intent, sarif, annotations, mut start }: Args) -> Result<Exit> {
    let mut task = format!("{TASK}\n\n{NO_INTENT}");
    if let Some(file) = &intent {
        let text = read_task(file)?;
        let list: Vec<String> =
            intent::statements(&text, file)?.iter().map(|one| format!("- {one}")).collect();
        start.set.push(("intent".into(), list.join("\n")));
        task = format!("{TASK}\n\nIts intent:\n\n{text}");
    }
    sarif.as_deref().map_or(Ok(()), require_place)?;
    let judged = Judged::ProposedChange(start.base.take().expect("the flag is required"));
    let request = run_request("verify".into(), task, &start)?;
    let prepared = prepare_to_judge(&Home::from_env()?, &repository()?, request, &judged)?;
    if start.dry_run {
        return launch(prepared, start);
    }
    let output = &start.drive.output;
    let (session, driver) = (Session::new()?, prepared.begin()?);
    // The runner reads both streams, and a script reads only the JSON.
    let print: fn(String) = if output.json { terminal::narrate } else { terminal::say };
    let guard =
        std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true").then(annotations::guard);
    guard.iter().for_each(|[stop, _]| print(stop.clone()));
    let (exit, record) = session.drive_to_record(driver, output);
    guard.iter().for_each(|[_, go_on]| print(go_on.clone()));
    let run = Overview::of(&record);
    if annotations || guard.is_some() {
        annotations::of(&run).into_iter().for_each(print);
    }
    if let Some(path) = sarif {
        fs::write(&path, format!("{:#}\n", sarif::of(&run))).at(&path)?;
    }
    Ok(exit)
}

/// Finding out afterwards would waste the calls.
fn require_place(file: &Path) -> Result<(), Problem> {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if folder.is_dir() && !file.is_dir() {
        return Ok(());
    }
    Err(Problem::new(format!("{} can't be written", file.display()))
        .hint("name a file in a folder that exists"))
}

/// A finding's file, if it is a path inside the project. An agent may have written anything there.
fn file_of(finding: &gatecrew_protocol::Finding) -> Option<&str> {
    let file = finding.remark.file.as_deref()?.trim_start_matches("./");
    file.split('/').all(|part| !["", ".."].contains(&part)).then_some(file)
}
