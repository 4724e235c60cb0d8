//! Failures that are the fault of the sandbox, the workspace or the machine, and how their cures reach a run.

use std::ffi::OsString;

use gatecrew_error::Result;
use gatecrew_plan::{Config, Places};
use gatecrew_process::{Confinement, Job, Obstacle, find_program};
use gatecrew_protocol::CheckResult;
use gatecrew_workspace::Workspace;

use super::output::Shown;
use super::{EffectContext, Performer, with_tree, withheld};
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
        if workspace.is_setting_up() {
            let mut wanted = self.wanted_by_setup(job, workspace.commit())?;
            wanted.retain(|obstacle| !obstacles.contains(obstacle));
            obstacles.extend(wanted);
            if obstacles.is_empty() && workspace.commit() == self.base {
                self.note_withheld(context, job, &self.base, (&result.command, ""))?;
            }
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

    /// A test may fail for want of a variable without naming it, or skip itself. That is only a guess, so it is no
    /// obstacle.
    pub(super) fn add_withheld(
        &self,
        context: &EffectContext,
        (job, commit): (&Job, &str),
        output: &str,
        shown: &Shown,
        result: &mut CheckResult,
    ) -> Result<()> {
        let wanted = self.note_withheld(
            context,
            job,
            commit,
            (&result.command, if result.passed { output } else { "" }),
        )?;
        if shown.tests.has_skipped {
            result.skipped_without = wanted;
        }
        Ok(())
    }

    fn note_withheld(
        &self,
        context: &EffectContext,
        job: &Job,
        commit: &str,
        texts: (&str, &str),
    ) -> Result<Vec<gatecrew_protocol::Obstacle>> {
        let wanted: Vec<_> = withheld::described(self.wanted_by(job, commit, texts)?).collect();
        for gatecrew_protocol::Obstacle { cause, cure } in &wanted {
            context.note(format!("The checks run without a variable. {cause}; {cure}."));
        }
        Ok(wanted)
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
