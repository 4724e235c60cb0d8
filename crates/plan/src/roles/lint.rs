//! Sorts what is amiss in agent files into errors and warnings, and checks the names that they use.

use std::path::Path;

use super::definition::{Definition, Depth, Form};
use super::keys::named;
use super::{Catalog, Origin};
use crate::{Findings, Problem, Role, Settings};

/// The agents that VS Code has of its own. A handoff to one is no slip, though it can't be taken here.
const EDITOR_AGENTS: [&str; 4] = ["agent", "ask", "edit", "plan"];

impl Catalog {
    /// Nothing in a plugin is an error, since the user can't be expected to mend it.
    pub(crate) fn lint_all(&self, settings: &Settings, known_backends: &[&str], found: &mut Findings) {
        for entry in self.offered() {
            let Some(definition) = &entry.definition else { continue };
            let own = self.judge(definition, self.whole(entry), settings, known_backends);
            own.errors.into_iter().for_each(|error| match entry.origin {
                Origin::Plugin(_) => found.warn(error),
                _ => found.error(error),
            });
            own.warnings.into_iter().for_each(|warning| found.warn(warning));
        }
        self.lint().into_iter().for_each(|problem| found.warn(problem));
    }

    /// One agent file, wherever it is.
    pub(crate) fn lint_file(&self, path: &Path, settings: &Settings, known: &[&str], found: &mut Findings) {
        let is_toml = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        let definition = Definition::new(path.to_owned(), if is_toml { Form::Toml } else { Form::Markdown });
        if definition.is_note(&self.places) {
            return;
        }
        let role = definition.role(Depth::Whole, Role::default(), &self.places);
        let own = self.judge(&definition, &role, settings, known);
        own.errors.into_iter().for_each(|error| found.error(error));
        own.warnings
            .into_iter()
            .chain(definition.slips(&self.places))
            .for_each(|warning| found.warn(warning));
    }

    fn judge(
        &self,
        definition: &Definition,
        role: &Result<Role, Problem>,
        settings: &Settings,
        known_backends: &[&str],
    ) -> Findings {
        let role = match role {
            Ok(role) => role,
            Err(problem) => return Findings { errors: vec![problem.clone()], warnings: Vec::new() },
        };
        let mut found = Findings::default();
        let blame = |key, problem: Problem| match named(key) {
            Some(key) => definition.blame(key, problem, &self.places),
            None => problem,
        };
        if let Some(Err(problem)) =
            role.backend.as_ref().map(|name| settings.check_backend(name, known_backends))
        {
            found.error(blame("backend", problem));
        }
        for handoff in &role.handoffs {
            match self.find(&handoff.agent) {
                Ok(_) => {}
                Err(problem) if EDITOR_AGENTS.contains(&handoff.agent.to_lowercase().as_str()) => {
                    found.warn(blame(
                        "handoffs",
                        problem.hint("it is one of VS Code's own, and works only there"),
                    ));
                }
                Err(problem) => found.error(blame("handoffs", problem)),
            }
        }
        for name in role.agents.iter().flatten().filter(|name| *name != "*") {
            self.find(name).err().into_iter().for_each(|problem| found.warn(blame("agents", problem)));
        }
        found
    }
}
