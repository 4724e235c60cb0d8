//! Failures that are the fault of the sandbox, the workspace or the machine, and how their cures reach a run.

use std::ffi::OsString;
use std::path::PathBuf;

use gatecrew_error::Result;
use gatecrew_plan::{Config, Places};
use gatecrew_process::{Confinement, Job, Obstacle, find_program};
use gatecrew_protocol::CheckResult;
use gatecrew_workspace::Workspace;

use super::{EffectContext, Performer, with_tree};
use crate::{backends, trust};

impl Performer {
    /// Tells the person what `output` shows to be the fault of the sandbox or the workspace, and returns it.
    pub(super) fn obstacles(
        &self,
        context: &EffectContext,
        workspace: &Workspace,
        output: &str,
        (env, confinement): (&[(OsString, OsString)], Option<&Confinement>),
    ) -> Vec<Obstacle> {
        let obstacles = self.sandbox.obstacles(workspace, output, env, confinement);
        // Each refused host gets a note anyway.
        let untold = obstacles.iter().filter(|obstacle| !matches!(obstacle, Obstacle::Host { .. }));
        untold.for_each(|obstacle| context.note(obstacle.to_string()));
        obstacles
    }

    /// Adds to the red `result` of a `job` what was in its way.
    pub(super) fn add_obstacles(
        &self,
        context: &EffectContext,
        workspace: &Workspace,
        job: &Job,
        output: &str,
        result: &mut CheckResult,
    ) -> Result<()> {
        let mut obstacles = self.obstacles(context, workspace, output, (&job.env, job.confinement.as_ref()));
        if obstacles.is_empty() && workspace.commit() == self.base {
            self.note_secrets_in_use(context, job, result)?;
        }
        if ["not found", "No such file"].iter().any(|words| output.contains(words)) {
            let path: Vec<(OsString, OsString)> =
                job.env.iter().filter(|(name, _)| name == "PATH").cloned().collect();
            let installed = |program: &str| find_program(program.as_ref(), &path, workspace.path()).is_some();
            let missing = with_tree(&self.repository, workspace.commit(), |tree| {
                gatecrew_project::missing_programs(tree, &result.command, installed)
            })?;
            let named = missing.into_iter().filter(|program| output.contains(program));
            obstacles.extend(named.map(|program| Obstacle::NotInstalled { program }));
        }
        for obstacle in obstacles {
            result.excerpt += &format!("\n{obstacle}");
            result
                .obstacles
                .push(gatecrew_protocol::Obstacle { cause: obstacle.cause(), cure: obstacle.cure() });
        }
        Ok(())
    }

    /// Many programs fail for want of a variable without naming it. That is only a guess, so it holds nothing up.
    fn note_secrets_in_use(&self, context: &EffectContext, job: &Job, result: &CheckResult) -> Result<()> {
        let variables = self.sandbox.variables();
        let names =
            variables.withheld.iter().map(|(name, _)| name.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let in_command = variables.missed(&result.command, &job.env);
        for variable in variables.missed(&names, &job.env) {
            let is_code = |path: &PathBuf| gatecrew_plan::is_code(&path.to_string_lossy());
            if in_command.contains(&variable)
                || self.repository.files_holding(&self.base, variable.as_bytes())?.iter().any(is_code)
            {
                let obstacle = Obstacle::Withheld { variable };
                context.note(format!(
                    "Something fails before any change, and the project reads a variable: {obstacle}."
                ));
            }
        }
        Ok(())
    }

    /// Adds what the config opens or copies now to what it did when the run started.
    pub fn take_cures(&mut self) -> Result<()> {
        let config = Config::load(&Places::from_env(self.repository.root()))?;
        let (now, then) = (backends::settings_without_run(&config)?, &self.plan.settings);
        let added = |now: Vec<String>, then: &[String]| -> Vec<String> {
            now.into_iter().filter(|path| !then.contains(path)).collect()
        };
        let writable = added(now.sandbox.writable, &then.sandbox.writable);
        let readable = added(now.sandbox.readable, &then.sandbox.readable);
        let copy = added(now.workspace.copy, &then.workspace.copy);
        let network = added(now.sandbox.network, &then.sandbox.network);
        let env = added(now.sandbox.env, &then.sandbox.env);
        super::require_hosts(&network)?;
        if [&writable, &readable, &copy, &network, &env].iter().any(|paths| !paths.is_empty()) {
            trust::require(&self.home, &self.repository, &config)?;
        }
        self.sandbox.opened.writable.extend(writable);
        self.sandbox.opened.readable.extend(readable);
        self.sandbox.opened.network.extend(network);
        self.sandbox.opened.env.extend(env);
        self.copy.extend(copy);
        Ok(())
    }
}
