//! Runs a workflow's own shell command.

use std::fs;
use std::path::PathBuf;

use gatecrew_error::{At, Result};
use gatecrew_plan::Access;
use gatecrew_protocol::{Outcome, Part, Ran, Shell, Text};
use gatecrew_views::words::quoted;
use gatecrew_workspace::Purpose;

use super::lease::{Setup, work};
use super::{EffectContext, Fault, Performer};

impl Performer {
    pub(super) fn shell(&self, context: &EffectContext, shell: &Shell) -> Result<Outcome, Fault> {
        let (writes, saved) = (shell.access == Access::Write, self.ref_for(&context.key));
        if writes && context.abandoned.is_some() {
            let salvaged = self.pool.salvage(&saved).map_err(|error| Fault::Fatal(error.into()))?;
            return Ok(Ran { result: None, stdout: None, work: salvaged.map(work) }.into());
        }
        let purpose = if writes { Purpose::Write } else { Purpose::Check };
        let mut lease = self.lease(context, purpose, &shell.at.commit, "commands")?;
        let settings = &self.plan.settings;
        let own = settings.backends.get(&settings.backend).into_iter().flat_map(|backend| &backend.writable);
        lease.writable.extend(own.map(PathBuf::from));
        match lease.set_up(self.setup(shell.setup.as_deref()))? {
            Setup::Ready => {}
            Setup::Failed(result) => {
                return Ok(Ran { result: Some(*result), stdout: None, work: None }.into());
            }
            Setup::Interrupted => return Ok(Outcome::Interrupted),
        }
        if context.stop.is_fired() {
            return Ok(Outcome::Interrupted);
        }
        let (values, command) = self.script(&shell.script)?;
        let file = lease.workspace.tmp().join("step.sh");
        fs::write(&file, format!("{values}{command}\n")).at(&file)?;
        if writes {
            lease.workspace.begin(&saved)?;
        }
        // From here on the command may have acted, so it must not simply be tried again.
        let ended = lease.run("run", &command, &[&file.to_string_lossy()]).map_err(Fault::Fatal)?;
        let snapshot =
            writes.then(|| lease.save()).transpose().map_err(|error| Fault::Fatal(error.into()))?;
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
