//! Runs the project's `teardown`, which undoes what its `setup` made outside a workspace.

use gatecrew_plan::Settings;
use gatecrew_process::{Capture, Exit, Stop};
use gatecrew_workspace::Workspace;

use super::sandbox::Sandbox;
use super::site::shell_job;
use crate::error::Result;
use crate::view::words::one_line;

pub(crate) struct Teardown<'a> {
    pub sandbox: &'a Sandbox,
    pub settings: &'a Settings,
    pub run: &'a str,
    pub stop: &'a Stop,
}

impl Teardown<'_> {
    /// Says whether the workspace is done with, which it isn't if the run was stopped meanwhile. A failure is only
    /// told: `setup` may have failed before making what `teardown` removes.
    pub fn run(&self, workspace: &mut Workspace, mut warn: impl FnMut(String)) -> Result<bool> {
        let Some(command) = &self.settings.workspace.teardown else { return Ok(true) };
        match workspace.set_note(None) {
            // Removing the workspace is what makes room.
            Err(gatecrew_workspace::Error::DiskFull(_)) => {}
            cleared => cleared?,
        }
        let mut job = shell_job(self.sandbox, self.settings, self.run, workspace, &["-c", command]);
        job.stop = self.stop.clone();
        let (confinement, mut output) = (job.confinement.clone(), Capture::new(0, 4 << 10));
        let exit = gatecrew_process::run(job, &mut output)?;
        if !matches!(exit, Exit::Code(0) | Exit::Stopped) {
            let output = output.text();
            warn(format!("`teardown` failed in workspace {}: {}", workspace.slot(), one_line(&output, 300)));
            self.sandbox.denials(&output, confinement.as_ref()).into_iter().for_each(warn);
        }
        Ok(exit != Exit::Stopped)
    }
}
