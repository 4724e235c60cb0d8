//! `agent`: one role, alone or with reactive links.

mod team;

use gatecrew_error::Result;
use gatecrew_plan::{Catalog, Places, Problem, Role};
use gatecrew_protocol::Snapshot;
use gatecrew_runtime::Prepared;
use gatecrew_workspace::Repository;

use self::team::{Member, Part};
use super::repository;
use super::start::{launch, prepared};
use crate::args::Start;
use crate::exit::Exit;
use crate::task_file::read_task;

const WORKFLOW: &str = "agent";
/// Who reviews under `--review`, if no architect is linked.
const ARCHITECT: &str = "architect";
/// Where a branch is taken to have begun: the first of these that exists.
const TRUNKS: [&str; 3] = ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"];

#[derive(clap::Args)]
pub struct Args {
    /// A role's name or shorthand, such as po, arch, front, back, qa or devops
    role: String,
    /// What to do
    #[arg(value_name = "TASK", conflicts_with = "task")]
    words: Option<String>,
    /// What to do, as a flag
    #[arg(long, allow_hyphen_values = true)]
    task: Option<String>,
    /// Read the task from a file, or from stdin with `-`
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["task", "words"])]
    file: Option<std::path::PathBuf>,
    /// Roles that run after it in this order, or are on call for its questions
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    link: Vec<String>,
    /// Have the architect review the work until it approves
    #[arg(long)]
    review: bool,
    #[command(flatten)]
    stack: Stack,
    #[command(flatten)]
    start: Start,
}

#[derive(clap::Args)]
pub struct Stack {
    /// The stack, which all roles are told: frontend, backend, fullstack or your own words [default: detected]
    #[arg(long, value_name = "S")]
    stack: Option<String>,
}

impl Stack {
    pub fn input(self) -> Option<(String, String)> {
        self.stack.map(|stack| ("stack".into(), stack))
    }
}

pub fn agent(mut args: Args) -> Result<Exit> {
    let places = Places::from_env(repository()?.root());
    let catalog = Catalog::load(&places);
    let mut team: Vec<Member> = Vec::new();
    let links = args.link.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
    for name in [args.role.as_str()].into_iter().chain(links) {
        let role = catalog.role(name)?;
        if !role.user_invocable {
            let problem = Problem::new(format!("role {:?} is not user-invocable", role.name));
            return Err(problem.hint("only a workflow or another role can start it").into());
        }
        if !team.iter().any(|member| member.name == role.name) {
            team.push(Member::new(role, &places)?);
        }
    }
    if args.review && !team.iter().any(|member| member.part == Part::Architect) {
        team.push(Member { part: Part::Architect, ..Member::new(catalog.role(ARCHITECT)?, &places)? });
    }
    args.start.set.extend(args.stack.input());
    let read = args.file.as_deref().map(read_task).transpose()?;
    let task = read.or(args.task).or(args.words).unwrap_or_default();
    let mut prepared = prepared_for_team(&team, args.review, task, &mut args.start)?;
    if team[0].part == Part::Reviewer && args.start.base.is_none() {
        judge_existing_work(&mut prepared, &repository()?)?;
    }
    launch(prepared, args.start)
}

/// A run of one role, with no links.
pub(super) fn prepared_for(role: &Role, task: String, flags: &mut Start) -> Result<Prepared> {
    let member = Member::new(role, &Places::from_env(repository()?.root()))?;
    prepared_for_team(&[member], false, task, flags)
}

fn prepared_for_team(team: &[Member], review: bool, task: String, flags: &mut Start) -> Result<Prepared> {
    let task = Some(task).filter(|task| !task.trim().is_empty()).or(team[0].default_task.clone());
    let task =
        task.or_else(|| (!flags.drive.output.json).then(|| crate::person::ask_for_task(&team[0].name))?);
    let task = task.ok_or_else(|| {
        Problem::new(format!("role {:?} needs a task", team[0].name)).hint("give it with --task")
    })?;
    flags.set.splice(..0, team::inputs(team, review));
    prepared(WORKFLOW.into(), task, flags)
}

/// Has the run judge the uncommitted changes, or else the branch's commits. With neither, it judges the project.
fn judge_existing_work(prepared: &mut Prepared, repository: &Repository) -> Result<()> {
    let start = &prepared.start;
    let mut since = start.uncommitted.then(|| start.head.clone());
    for trunk in TRUNKS {
        if since.is_none()
            && let Some(trunk) = repository.find(trunk)?
        {
            since = repository.merge_base(&trunk, &start.commit)?;
        }
    }
    if let Some(commit) = since.filter(|since| *since != start.commit) {
        prepared.since = Some(Snapshot { tree: repository.tree_of(&commit)?.into(), commit });
    }
    Ok(())
}
