//! `workflows`: lists them, and prints, draws or copies one.

use std::path::Path;

use gatecrew_error::Result;
use gatecrew_plan::{Problem, WorkflowText, workflow_names};
use gatecrew_runtime::Project;
use gatecrew_views::words::printable;
use serde_json::{Value, json};

use super::init::create;
use crate::args::{Output, assignment};
use crate::exit::Exit;
use crate::terminal::{columns, say, say_json, warning};

#[derive(clap::Args)]
pub struct Workflows {
    /// Print this workflow's file. A name, or a path
    pub name: Option<String>,
    /// Copy it into .gatecrew/workflows, where you can edit it
    #[arg(long, requires = "name", conflicts_with = "diagram")]
    pub copy: bool,
    /// Print it as a Mermaid flowchart
    #[arg(long, requires = "name")]
    pub diagram: bool,
    /// Draw it with this value for one of its inputs
    #[arg(long, value_name = "K=V", value_parser = assignment, requires = "diagram")]
    pub set: Vec<(String, String)>,
    #[command(flatten)]
    pub output: Output,
}

pub fn workflows(args: Workflows) -> Result<Exit> {
    let project = Project::here()?;
    let Some(name) = &args.name else { return list(&project, args.output.json) };
    let file = WorkflowText::find(name, &project.places)?;
    let mut described = describe(&project, &file);
    let (key, value) = if args.diagram {
        ("diagram", project.sketch(name, args.set.into_iter().collect())?.workflow.diagram())
    } else if args.copy {
        ("copy", copy(&project, &file)?)
    } else {
        ("text", file.text)
    };
    if args.output.json {
        described[key] = value.into();
        say_json(&described);
    } else if args.copy {
        say(printable(&format!("Wrote {value}. Runs of {:?} in this project now use it.", file.name)));
    } else {
        say(printable(value.strip_suffix('\n').unwrap_or(&value)));
    }
    Ok(Exit::Done)
}

fn list(project: &Project, json: bool) -> Result<Exit> {
    let names = workflow_names(&project.places)?;
    let found = |name: &String| WorkflowText::find(name, &project.places).map_err(|why| warning(&why)).ok();
    let files: Vec<_> = names.iter().filter_map(found).collect();
    if json {
        say_json(&files.iter().map(|file| describe(project, file)).collect::<Vec<_>>());
    } else {
        let row = |file: &WorkflowText| {
            let calls =
                fewest_calls(project, file).map(|calls| format!("{calls}+ calls")).unwrap_or_default();
            [&file.name, origin(project, file), &calls, &file.description].map(String::from)
        };
        columns(files.iter().map(row));
    }
    Ok(Exit::Done)
}

fn describe(project: &Project, file: &WorkflowText) -> Value {
    json!({"name": file.name, "path": file.path, "description": file.description, "origin": origin(project, file),
        "fewest_calls": fewest_calls(project, file)})
}

/// With its inputs at their defaults. `None` if it isn't valid.
fn fewest_calls(project: &Project, file: &WorkflowText) -> Option<u32> {
    let plan = project.sketch(&file.name, Default::default()).ok()?;
    Some(gatecrew_runtime::CallBounds::of(&plan).fewest)
}

fn origin(project: &Project, file: &WorkflowText) -> &'static str {
    let is_users =
        |path| project.places.user_config.as_ref().is_some_and(|user| Path::new(path).starts_with(user));
    match &file.path {
        None => "built-in",
        Some(path) if is_users(path) => "user",
        Some(_) => "project",
    }
}

fn copy(project: &Project, file: &WorkflowText) -> Result<String> {
    let path = format!(".gatecrew/workflows/{}.yaml", file.name);
    // The project may have it under another extension.
    let own =
        WorkflowText::find(&file.name, &project.places).ok().filter(|own| origin(project, own) == "project");
    if own.is_none() && create(&project.places.project.join(&path), &file.text)? {
        return Ok(path);
    }
    let path = own.and_then(|own| own.path).unwrap_or(path);
    Err(Problem::new(format!("{path} exists already")).hint("edit it, or delete it to start again").into())
}
