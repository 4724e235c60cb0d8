//! `agents`: lists the roles, or says which of them would be picked for a path.

use std::path::{Component, Path, PathBuf};

use gatecrew_error::Result;
use gatecrew_plan::{Access, Catalog, Origin, Pick, Problem, Role};
use gatecrew_runtime::Project;
use gatecrew_views::words::printable;
use serde_json::json;

use crate::args::{DEFAULT_WORKFLOW, Output};
use crate::exit::Exit;
use crate::terminal::{columns, columns_under_headings, say, say_json, warning};

#[derive(clap::Args)]
pub struct Agents {
    /// Say whom patterns such as `*coder` would pick for this file or folder, and why
    #[arg(long = "for", value_name = "PATH")]
    pub path: Option<PathBuf>,
    #[command(flatten)]
    pub output: Output,
}

pub fn agents(args: &Agents) -> Result<Exit> {
    let project = Project::here()?;
    let catalog = Catalog::load(&project.places);
    catalog.lint().iter().for_each(warning);
    match &args.path {
        Some(path) => picks(&catalog.picks(&project.profile(&within(&project, path)?)?), args.output.json),
        None => list(&catalog, args.output.json),
    }
    Ok(Exit::Done)
}

fn list(catalog: &Catalog, json: bool) {
    let origin = |role: &Role| match catalog.origin(&role.name) {
        Some(Origin::Project) => "project".to_owned(),
        Some(Origin::User) => "user".to_owned(),
        Some(Origin::Plugin(plugin)) => format!("plugin {plugin}"),
        Some(Origin::BuiltIn) | None => "built-in".to_owned(),
    };
    if json {
        let describe = |role: &Role| {
            let Role { name, path, description, model, tools, access, .. } = role;
            json!({"name": name, "path": path, "description": description, "model": model, "tools": tools,
                   "access": access, "origin": origin(role), "team": catalog.team(name)})
        };
        return say_json(&catalog.roles().map(describe).collect::<Vec<_>>());
    }
    // The user's own come last, where a long list leaves them in view.
    let heading = |role: &Role| match (catalog.origin(&role.name), catalog.team(&role.name)) {
        (_, Some(team)) => (usize::from(team != DEFAULT_WORKFLOW), format!("Built in, the {team} team")),
        (Some(Origin::Plugin(plugin)), _) => (2, format!("From the plugin {plugin}")),
        (Some(Origin::User), _) => (3, "Yours".to_owned()),
        _ => (4, "This project's".to_owned()),
    };
    let mut roles: Vec<_> = catalog.roles().map(|role| (heading(role), role)).collect();
    roles.sort_by(|(one, _), (other, _)| one.cmp(other));
    columns_under_headings(roles.into_iter().map(|((_, heading), role)| {
        let access = if role.access == Access::Read { "reads" } else { "writes" };
        (heading, [role.name.clone(), access.into(), role.description.clone()])
    }));
}

fn picks(picks: &[Pick], json: bool) {
    if json {
        return say_json(&picks);
    }
    for (index, pick) in picks.iter().enumerate() {
        let chosen = if pick.writes { Vec::from_iter(pick.agent.clone()) } else { pick.review.clone() };
        let (gap, key) = (if index == 0 { "" } else { "\n" }, if pick.writes { "agent" } else { "review" });
        let names = if chosen.is_empty() { "nobody".into() } else { chosen.join(", ") };
        say(printable(&format!("{gap}{key}: {} picks {names}", pick.pattern)));
        columns(pick.members.iter().map(|member| {
            let mark = if chosen.contains(&member.name) { "+" } else { "-" };
            [format!("{mark} {}", member.name), member.why.clone()]
        }));
    }
}

/// The path from the project's root, which needn't exist yet. The root itself is no limit at all.
fn within(project: &Project, path: &Path) -> Result<Vec<String>, Problem> {
    let mut whole = PathBuf::new();
    for part in path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_default().components() {
        match part {
            Component::ParentDir => drop(whole.pop()),
            part => whole.push(part),
        }
    }
    let outside = |_| Problem::new(format!("{} is outside the project", path.display()));
    let inside = whole.strip_prefix(&project.places.project).map_err(outside)?.to_string_lossy();
    Ok(Vec::from_iter((!inside.is_empty()).then(|| inside.into_owned())))
}
