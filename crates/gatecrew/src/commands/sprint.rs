//! `sprint` and `sprint new`: the numbered folders in `.claude/sprint`, and the workflow that runs one.

mod spec;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use gatecrew_error::Result;
use gatecrew_plan::Problem;

use self::spec::Spec;
use super::{repository, start};
use crate::args::Start;
use crate::exit::Exit;
use crate::task_file::read_task;
use crate::terminal::{aside, say, say_json};

pub(super) const WORKFLOW: &str = "sprint";
const FOLDER: &str = ".claude/sprint";

#[derive(clap::Args)]
pub struct Sprint {
    /// The sprint's number, or `new` to write the next one's spec from a template [default: the latest]
    #[arg(value_name = "N|new", value_parser = which)]
    which: Option<Which>,
    /// With `new`, the sprint's goal
    goal: Option<String>,
    /// Try the user interface yourself, whatever the spec says
    #[arg(long)]
    manual: bool,
    #[command(flatten)]
    start: Start,
}

#[derive(Clone, Copy)]
enum Which {
    New,
    Number(u32),
}

fn which(text: &str) -> Result<Which, &'static str> {
    if text == "new" {
        Ok(Which::New)
    } else {
        text.parse().map(Which::Number).or(Err("give a number, or `new`"))
    }
}

pub fn sprint(args: Sprint) -> Result<Exit> {
    let repository = repository()?;
    let (root, mut flags) = (repository.root(), args.start);
    let mut sprints = sprints(root)?;
    match args.which {
        Some(Which::New) => {
            let number = sprints.last().map_or(1, |(last, _)| last.saturating_add(1));
            return Ok(create(root, number, (args.goal, args.manual), flags.drive.output.json)?);
        }
        _ if args.goal.is_some() => {
            return Err(Problem::new("only a new sprint takes a goal")
                .hint("run `gatecrew sprint new GOAL`")
                .into());
        }
        Some(Which::Number(wanted)) => sprints.retain(|(number, _)| *number == wanted),
        None => {}
    }
    let Some((_, folder)) = sprints.pop() else {
        let which =
            if let Some(Which::Number(number)) = args.which { format!(" {number}") } else { String::new() };
        let problem = Problem::new(format!("there is no sprint{which} in {FOLDER}"));
        return Err(problem.hint("start one with `gatecrew sprint new`").into());
    };
    let name = spec_of(&folder);
    if !root.join(&name).is_file() {
        let problem = Problem::new(format!("{name} is missing"));
        return Err(problem.hint("write it, or start another sprint with `gatecrew sprint new`").into());
    }
    flags.set.insert(0, ("number".into(), folder));
    let manual = [("ui", "required"), ("ui_mode", "manual")].into_iter().filter(|_| args.manual);
    flags.set.extend(manual.map(|(name, value)| (name.into(), value.into())));
    run(String::new(), flags)
}

/// Starts the workflow with what the spec says, if there is one. Without a number, that is the latest sprint's.
pub(super) fn run(mut task: String, mut flags: Start) -> Result<Exit> {
    let repository = repository()?;
    let root = repository.root();
    let given = flags.set.iter().rfind(|(name, _)| name == "number").map(|(_, number)| number.clone());
    let mut folders = sprints(root)?.into_iter().map(|(_, folder)| folder);
    if let Some(folder) = folders.rfind(|folder| given.as_ref().is_none_or(|given| given == folder))
        && let name = spec_of(&folder)
        && root.join(&name).is_file()
    {
        let spec = Spec::read(&name, &read_task(&root.join(&name))?)?;
        if task.is_empty() {
            task = spec.goal.unwrap_or_else(|| {
                aside(&format!("{name} has no goal yet, so the architect has little to go on."));
                format!("Sprint {folder}")
            });
        }
        // The user's own `--set` comes later, and so wins.
        flags.set.splice(..0, spec.testing.into_iter().chain([("number".to_owned(), folder)]));
        let [qa, ui, mode] =
            [("qa", "optional"), ("ui", "optional"), ("ui_mode", "automated")].map(|(input, default)| {
                flags.set.iter().rfind(|(name, _)| name == input).map_or(default, |(_, it)| it)
            });
        aside(&format!("{name} is read as QA: {qa}, UI Testing: {ui}, UI Testing Mode: {mode}."));
    }
    start::start(WORKFLOW.into(), task, flags)
}

fn spec_of(folder: &str) -> String {
    format!("{FOLDER}/{folder}/specs.md")
}

/// The number and folder name of each sprint, in order.
fn sprints(root: &Path) -> Result<Vec<(u32, String)>, Problem> {
    let entries = match fs::read_dir(root.join(FOLDER)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(|error| Problem::new(format!("{FOLDER} can't be read: {error}")))?,
    };
    let folders = entries.flatten().filter(|entry| entry.path().is_dir());
    let names = folders.filter_map(|entry| entry.file_name().into_string().ok());
    let mut sprints: Vec<_> = names.filter_map(|name| Some((name.parse().ok()?, name))).collect();
    sprints.sort();
    Ok(sprints)
}

fn create(
    root: &Path,
    number: u32,
    (goal, is_manual): (Option<String>, bool),
    json: bool,
) -> Result<Exit, Problem> {
    let folder = root.join(FOLDER).join(number.to_string());
    let (path, text) = (folder.join("specs.md"), include_str!("sprint/specs.md"));
    let mut text = text.replace("{number}", &number.to_string());
    if is_manual {
        text =
            text.replace("UI Testing: optional", "UI Testing: required").replace(": automated", ": manual");
    }
    if let Some((goal, at)) = goal.as_ref().zip(text.find("\n## Scope")) {
        text.insert_str(at, &format!("{}\n", goal.trim()));
    }
    let write = || -> io::Result<()> {
        fs::create_dir_all(root.join(FOLDER))?;
        // This fails if the folder is there, so no spec is ever overwritten.
        fs::create_dir(&folder)?;
        fs::write(&path, &text)
    };
    write().map_err(|error| Problem::new(format!("{} can't be written: {error}", path.display())))?;
    if json {
        say_json(&serde_json::json!({ "sprint": number, "spec": path.to_string_lossy() }));
    } else {
        say(path.display());
        let first = if goal.is_some() { "Add what the team should know" } else { "Write the goal in it" };
        aside(&format!("{first}, then run `gatecrew sprint`."));
    }
    Ok(Exit::Done)
}
