//! Runs a workflow's own shell command.

use std::fs;
use std::path::PathBuf;

use gatecrew_engine::{Outcome, Part, Ran, Shell, Text};
use gatecrew_plan::Access;
use gatecrew_workspace::Purpose;

use super::site::{Setup, work};
use super::{Fault, Performer, Ticket};
use crate::error::{At, Result};
use crate::view::words::quoted;

impl Performer {
    pub(super) fn shell(&self, ticket: &Ticket, shell: &Shell) -> Result<Outcome, Fault> {
        let (writes, saved) = (shell.access == Access::Write, self.ref_for(&ticket.key));
        if writes && ticket.abandoned.is_some() {
            let salvaged = self.pool.salvage(&saved).map_err(|error| Fault::Fatal(error.into()))?;
            return Ok(Ran { result: None, stdout: None, work: salvaged.map(work) }.into());
        }
        let purpose = if writes { Purpose::Write } else { Purpose::Check };
        let mut site = self.site(ticket, purpose, &shell.at.commit, "commands")?;
        let settings = &self.plan.settings;
        let own = settings.backends.get(&settings.backend).into_iter().flat_map(|backend| &backend.writable);
        site.writable.extend(own.map(PathBuf::from));
        match site.set_up(settings.workspace.setup.as_deref())? {
            Setup::Ready => {}
            Setup::Failed(result) => return Ok(Ran { result: Some(result), stdout: None, work: None }.into()),
            Setup::Interrupted => return Ok(Outcome::Interrupted),
        }
        if self.stop.is_fired() {
            return Ok(Outcome::Interrupted);
        }
        let (values, command) = self.script(&shell.script)?;
        let file = site.workspace.tmp().join("step.sh");
        fs::write(&file, format!("{values}{command}\n")).at(&file)?;
        if writes {
            site.workspace.begin(&saved)?;
        }
        // From here on the command may have acted, so it must not simply be tried again.
        let ended = site.run("run", &command, &[&file.to_string_lossy()]).map_err(Fault::Fatal)?;
        let snapshot =
            writes.then(|| site.workspace.save()).transpose().map_err(|error| Fault::Fatal(error.into()))?;
        let stdout = ended.as_ref().map(|ended| self.blobs.put(ended.stdout.trim_end_matches('\n')));
        let stdout = stdout.transpose().map_err(Fault::Fatal)?;
        Ok(Ran { result: ended.map(|ended| ended.result), stdout, work: snapshot.map(work) }.into())
    }

    /// Assignments of the values, and the command that uses them. A shell never reads a variable as code.
    fn script(&self, script: &Text) -> Result<(String, String)> {
        let (mut values, mut command) = (String::new(), String::new());
        for (number, part) in script.0.iter().enumerate() {
            if let Part::Written(code) = part {
                command.push_str(code);
            } else {
                let value = self.part(part)?.replace('\0', "");
                values.push_str(&format!("gatecrew_{number}={}\n", quoted(&value)));
                command.push_str(&format!("\"$gatecrew_{number}\""));
            }
        }
        Ok((values, command))
    }

    pub(super) fn part(&self, part: &Part) -> Result<String> {
        self.blobs.part(part, &self.plan.task)
    }
}
