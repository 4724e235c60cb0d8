//! Gives a call the project's instructions, and the skills, settings and servers that its program has at home.

use std::fs;
use std::path::{Path, PathBuf};

use gatecrew_agents::{Backend, Equipment, Request};
use gatecrew_error::{At, Result};
use gatecrew_plan::Role;
use gatecrew_protocol::{Blob, Call};
use gatecrew_workspace::Workspace;

use super::lease::Lease;
use super::prompt::Prompt;
use super::shown::{hidden_from, judges};
use super::{EffectContext, Performer};
use crate::backends::equipment::Belongings;
use crate::trust;

impl Performer {
    /// As the base has them, whatever has been written since.
    pub(super) fn belongings(&self) -> Result<&Belongings> {
        if let Some(known) = self.belongings.get() {
            return Ok(known);
        }
        let found = trust::belongings(&self.home, &self.repository, &self.base)?;
        Ok(self.belongings.get_or_init(|| found))
    }

    /// Puts in a workspace that has had its setup the files that programs load by themselves.
    pub(super) fn place_instructions(&self, call: &Call, lease: &mut Lease) -> Result<()> {
        let (belongings, workspace) = (self.belongings()?, &mut lease.workspace);
        let has_run_code = workspace.has_had_setup() || !self.plan.settings.services.is_empty();
        if judges(call) && has_run_code && workspace.commit() != self.base {
            let now = workspace.snapshot()?.commit;
            let edited = self.changed_files(workspace.commit(), &now)?;
            belongings.restore(workspace.path(), self.instruction_files()?, &edited, &lease.copied)?;
        }
        belongings.copy_ignored(workspace, &hidden_from(call))
    }

    fn changed_files(&self, from: &str, to: &str) -> Result<Vec<PathBuf>> {
        Ok(self.repository.changes(from, to)?.into_iter().map(|change| change.path).collect())
    }

    /// What the program is handed, and the text that it wouldn't load by itself. What it can't have is noted.
    pub(super) fn equip(
        &self,
        context: &EffectContext,
        call: &Call,
        (role, backend): (&Role, &Backend),
        lease: &Lease,
    ) -> Result<(Equipment, String)> {
        let (belongings, is_hidden) = (self.belongings()?, hidden_from(call));
        let given = belongings.given(
            role,
            backend,
            &self.sandbox.opened.env,
            call.blindfold.as_ref().map(|_| &is_hidden as _),
        );
        given.withheld.notes(role).into_iter().for_each(|note| context.note(note));

        let started_in = Path::new(&self.plan.folder);
        let mut sections = given.skills;
        sections.push(belongings.instructions(backend.loads(), started_in, &is_hidden));
        sections.extend(belongings.other_skills(backend.loads(), &is_hidden));
        if !self.plan.folder.is_empty() {
            sections.push(format!(
                "# Where the user was\n\nThe user started this run in the folder {started_in:?}, so the task is likely to \
                 be about it, and to give paths from there. You start at the top of the repository, and so do the checks."
            ));
        }
        sections.retain(|section| !section.is_empty());

        let changed = self.changed_files(&self.base, lease.workspace.commit())?;
        let mut equipment =
            belongings.completed(given.equipment, backend, (lease.workspace.path(), &changed), &is_hidden);
        if call.blindfold.is_none() {
            equipment.borrowed = belongings.borrowed(&equipment.servers, lease.workspace.path());
        }
        Ok((equipment, gatecrew_process::redact(&sections.join("\n\n"))))
    }

    /// Has a judge's hooks and servers run in a copy of the base, which lasts as long as the lease that is returned.
    pub(super) fn part_from_work<'a>(
        &'a self,
        context: &'a EffectContext,
        (call, backend): (&Call, &Backend),
        request: &mut Request,
    ) -> Result<Option<Lease<'a>>> {
        let (belongings, equipment) = (self.belongings()?, &request.equipment);
        let is_projects = equipment.starts_projects_code();
        let starts_code = is_projects
            || equipment.may_start_code_in(&request.cwd)
            || belongings.has_plugin_hooks(backend.program_name());
        if !judges(call) || !starts_code || call.start.commit == self.base {
            return Ok(None);
        }
        let mut base = self.lease_of_base(context, call)?;
        if is_projects {
            // If it fails, so do the hooks that need it, and they are named.
            base.install(self.setup(None))?;
        }
        belongings.copy_ignored(&mut base.workspace, &hidden_from(call))?;
        request.confinement.iter_mut().for_each(|confinement| base.workspace.open_beside(confinement));
        request.equipment.base = Some(base.workspace.path().to_owned());
        request.prompt += "\n\n# Hooks and MCP servers\n\nHooks and the project's MCP servers run in a copy of the project \
             as it was before this work. What they say of its files is about that copy.\n";
        Ok(Some(base))
    }

    /// Gives the call its own copy of each file that the user attached, outside the work.
    pub(super) fn attach(&self, call: &Call, workspace: &Workspace, prompt: &mut Prompt) -> Result<()> {
        let (is_hidden, mut lines) = (hidden_from(call), Vec::new());
        for (number, attached) in
            (1..).zip(&self.plan.attachments).filter(|(_, it)| !is_hidden(it.path.as_ref()))
        {
            let folder = workspace.tmp().join(format!("attached-{number}"));
            let copy = folder.join(Path::new(&attached.path).file_name().unwrap_or_default());
            // Setup may have left a link there.
            gatecrew_workspace::remove_all(&folder)?;
            let blob = self.blobs.path(&Blob(attached.blob.clone()));
            fs::create_dir(&folder).and_then(|()| fs::copy(&blob, &copy)).at(&copy)?;
            lines.push(format!("- {}: {}", attached.path, copy.display()));
            prompt.attachments.push(copy);
        }
        if !lines.is_empty() {
            let lead = "The user attached these to the task. They are not part of the repository.";
            prompt.add("Attachments", &format!("{lead}\n\n{}", lines.join("\n")));
        }
        prompt.files.extend(prompt.attachments.clone());
        Ok(())
    }

    /// Adds what a task such as `/fixbug 12` stands for, if the prompt has the task.
    pub(super) fn explain_command(&self, call: &Call, prompt: &mut Prompt) -> Result<()> {
        let command = self.belongings()?.command(&self.plan.task, &hidden_from(call));
        if let Some(command) = command.filter(|_| prompt.text().contains(self.plan.task.trim())) {
            prompt.add("The command that the task calls", &command);
        }
        Ok(())
    }
}
