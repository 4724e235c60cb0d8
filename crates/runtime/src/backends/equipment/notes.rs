//! The words for what an agent doesn't get, which `lint`, the dry run and the run share.

use std::collections::BTreeSet;

use gatecrew_agents::Backend;
use gatecrew_plan::{Catalog, Config, Plan, Role, Settings};

use super::Belongings;
use super::files::globs;
use super::skills::slash_command;
use crate::backends::backend_of;
use crate::preview::parts;

/// What one role doesn't get on one backend.
pub(crate) struct Withheld {
    pub(super) backend: Backend,
    /// The project's files whose settings the user has not accepted.
    pub(super) untrusted: BTreeSet<String>,
    /// The role's tools that the program lacks.
    pub(super) tools: Vec<String>,
    /// Its tools and servers that no MCP server provides.
    pub(super) server_tools: Vec<String>,
    pub(super) skills: Vec<String>,
    pub(super) hooks: bool,
    pub(super) needing_a_yes: Vec<String>,
    /// Servers, each with the variables that it uses and that agents don't have.
    pub(super) unset: Vec<(String, Vec<String>)>,
}

fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    Vec::from_iter(names.into_iter().map(String::as_str)).join(", ")
}

impl Withheld {
    pub fn notes(&self, role: &Role) -> Vec<String> {
        self.of_role(role).into_iter().chain(self.of_backend()).collect()
    }

    fn of_role(&self, role: &Role) -> Option<String> {
        let (name, file) = (&role.name, role.path.as_ref()?);
        Some(format!("The role {name}, in {file}, asks for what it can't get: {}.", self.lacks(role)?))
    }

    /// What the role's own file asks for, each with the reason.
    pub fn lacks(&self, role: &Role) -> Option<String> {
        let name = self.backend.name();
        let no_server = match self.backend.takes_servers() {
            true if self.untrusted.is_empty() => "no such MCP server is set up".to_owned(),
            true => "no such MCP server is set up and trusted".to_owned(),
            false => format!("{name} can't be given MCP servers"),
        };
        let skills = Vec::from_iter(self.skills.iter().map(|skill| format!("the skill {skill}")));
        let lacking = [
            (listed(&self.server_tools), no_server),
            (listed(&self.tools), format!("{name} has no such tool in a run")),
            (listed(&skills), "not found".into()),
            (
                if self.hooks { "its hooks" } else { "" }.into(),
                "they run on claude, from your own or a trusted file".into(),
            ),
            (listed(&role.unapplied), "not applied in a run".into()),
        ];
        let lacking =
            lacking.iter().filter(|(what, _)| !what.is_empty()).map(|(what, why)| format!("{what} ({why})"));
        Some(Vec::from_iter(lacking).join("; ")).filter(|lacking| !lacking.is_empty())
    }

    /// What the program has at home.
    pub fn of_backend(&self) -> Vec<String> {
        let (name, untrusted, asked) =
            (self.backend.name(), listed(&self.untrusted), listed(&self.needing_a_yes));
        let untrusted = (!untrusted.is_empty()).then(|| {
            format!(
                "Agents go without the hooks, MCP servers and other settings in {untrusted} that you have not accepted. \
                 To see and accept them, run `gatecrew trust`."
            )
        });
        let asked = (!asked.is_empty()).then(|| {
            format!(
                "{name} asks before it uses these MCP servers, and nobody can answer in a run: {asked}. So a role has \
                 them only if its file names them. To give them to all roles, allow them in {name}'s settings."
            )
        });
        let unset = self.unset.iter().map(|(server, names)| {
            format!(
                "The MCP server {server} uses {}, which agents don't have. To pass a secret, set [sandbox] env = {names:?}.",
                listed(names)
            )
        });
        untrusted.into_iter().chain(asked).chain(unset).collect()
    }
}

impl Belongings {
    /// For the roles that the workflow names. `restored` is as [`Self::restore_built_ins`] gives it.
    pub fn notes(&self, plan: &Plan, restored: Vec<(String, String)>) -> Vec<String> {
        let mut notes = Vec::from_iter(self.unshared_imports(plan));
        for (role, _) in parts(plan) {
            let own = restored
                .iter()
                .filter(|(name, _)| name.eq_ignore_ascii_case(&role.name))
                .map(|(_, note)| note.clone());
            let withheld = self
                .given(role, &backend_of(&plan.settings, role), &plan.settings.sandbox.env, None)
                .withheld;
            for note in own.chain(withheld.notes(role)).chain(self.unknown_command(&plan.task)) {
                if !notes.contains(&note) {
                    notes.push(note);
                }
            }
        }
        notes
    }

    fn unshared_imports(&self, plan: &Plan) -> Option<String> {
        let copy = &plan.settings.workspace.copy;
        let (globs, unshared) = (globs(copy), self.unshared.iter());
        let left =
            unshared.filter(|path| !globs.is_match(path) && !copy.iter().any(|it| path.starts_with(it)));
        let names: Vec<_> = left.map(|path| path.display().to_string()).collect();
        (!names.is_empty() && !plan.roles.is_empty()).then(|| {
            format!(
                "The project's instructions import {}, which git ignores and which may hold a secret, so agents go \
                 without. To pass it, set [workspace] copy = {names:?}.",
                listed(&names)
            )
        })
    }

    /// A note for a task that looks like a slash command, and is none.
    fn unknown_command(&self, task: &str) -> Option<String> {
        let (name, _) = slash_command(task).filter(|_| self.command(task, &|_| false).is_none())?;
        Some(format!("No command or skill is called /{name}, so agents get the task as it is written."))
    }

    /// Gives each built-in its name back from a role of the user's that lacks a server or a skill in this project.
    /// Returns those names, each with a note.
    pub fn restore_built_ins(
        &self,
        catalog: &mut Catalog,
        config: &Config,
        settings: &Settings,
    ) -> Vec<(String, String)> {
        let unfit = |role: &Role| {
            let role = config.adjust(role.clone());
            let withheld =
                self.given(&role, &backend_of(settings, &role), &settings.sandbox.env, None).withheld;
            // A command may have servers of its own.
            let lacks_a_server = withheld.backend.takes_servers() && !withheld.server_tools.is_empty();
            let lack = withheld.of_role(&role).filter(|_| lacks_a_server || !withheld.skills.is_empty())?;
            let note = format!(
                "{lack} The built-in role plays instead. To use yours anyway, copy it to .gatecrew/agents."
            );
            Some((role.name, note))
        };
        let restored: Vec<_> = catalog.replacing_from_afar().into_iter().filter_map(unfit).collect();
        restored.iter().for_each(|(name, _)| catalog.restore_built_in(name));
        restored
    }
}
