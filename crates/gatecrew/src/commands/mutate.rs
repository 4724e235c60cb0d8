//! `mutate`: mutation testing, as advice on paths or as a gate on a change.

use std::path::{Path, PathBuf};

use gatecrew_error::Result;
use gatecrew_journal::Home;
use gatecrew_plan::Problem;
use gatecrew_runtime::{Judged, prepare_to_judge};

use super::repository;
use super::start::{launch, run_request};
use crate::args::{Drive, Limits, Start};
use crate::exit::Exit;

const JUDGE: &str = "mutation-tester";

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders to mutate. The result is advice [default: the whole project]
    #[arg(value_name = "PATH", conflicts_with = "base")]
    paths: Vec<PathBuf>,
    /// Mutate the lines changed since the merge base with REF, and exit 1 if a mutant survives
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Call an agent to dismiss equivalent survivors, and to propose breaks for languages without a grammar
    #[arg(long)]
    judge: bool,
    /// Don't run this check
    #[arg(long, value_name = "NAME")]
    skip_check: Vec<String>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    drive: Drive,
}

pub fn mutate(Args { paths, base, judge, skip_check, limits, drive }: Args) -> Result<Exit> {
    let repository = repository()?;
    let paths =
        paths.iter().map(|path| in_project(path, repository.root())).collect::<Result<Vec<_>, _>>()?;
    let (what, task) = match &base {
        Some(base) => (Some("changed".into()), format!("Mutate the lines changed since {base}")),
        None if paths.is_empty() => (None, String::new()),
        None => {
            // A comma would part the list, and `?` matches it too.
            let list: Vec<_> = paths.iter().map(|path| format!("./{}", path.replace(',', "?"))).collect();
            (Some(list.join(",")), format!("Mutate {}", paths.join(", ")))
        }
    };
    let inputs = [("paths", what), ("judge", judge.then(|| JUDGE.into()))];
    let set = inputs.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect();
    let start = Start {
        candidates: None,
        attach: Vec::new(),
        set,
        base: None,
        skip_check,
        yes: false,
        dry_run: false,
        pr: Default::default(),
        limits,
        drive,
    };
    let (request, judged) =
        (run_request("mutate".into(), task, &start)?, base.map_or(Judged::Project, Judged::OwnChange));
    launch(prepare_to_judge(&Home::from_env()?, &repository, request, &judged)?, start)
}

/// From the project's root.
fn in_project(path: &Path, root: &Path) -> Result<String, Problem> {
    let problem = |why: &str| Problem::new(format!("{} {why}", path.display()));
    let real = path.canonicalize().map_err(|error| problem(&format!("can't be mutated: {error}")))?;
    let inner = real.strip_prefix(root).map_err(|_| problem("is outside the project"))?;
    Ok(if inner.as_os_str().is_empty() { "**".into() } else { inner.to_string_lossy().into_owned() })
}
