//! Runs the project's `teardown`, which undoes what its `setup` made outside a workspace.

use gatecrew_error::Result;
use gatecrew_journal::Home;
use gatecrew_plan::{Config, Places, Settings};
use gatecrew_process::{Capture, Exit, Stop};
use gatecrew_views::words::one_line;
use gatecrew_workspace::{Pool, Repository, Workspace};

use super::lease::shell_job;
use super::sandbox::Sandbox;
use crate::{backends, isolation, trust};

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
        let mut job = shell_job(self.sandbox, self.settings, self.run, workspace, &["-c", command])?;
        job.stop = self.stop.clone();
        let mut output = Capture::new(0, 4 << 10);
        let exit = gatecrew_process::run(job.clone(), &mut output)?;
        if !matches!(exit, Exit::Code(0) | Exit::Stopped) {
            let output = output.text();
            warn(format!("`teardown` failed in workspace {}: {}", workspace.slot(), one_line(&output, 300)));
            let obstacles = self.sandbox.obstacles(workspace, &output, &job.env, job.confinement.as_ref());
            obstacles.iter().map(ToString::to_string).for_each(warn);
        }
        Ok(exit != Exit::Stopped)
    }
}

/// Tears down and removes the workspaces that no run is using, and returns the bytes freed.
pub fn remove_idle_workspaces(
    home: &Home,
    repository: &Repository,
    places: &Places,
    no_sandbox: bool,
    notes: &mut Vec<String>,
) -> Result<u64> {
    let config = Config::load(places)?;
    let settings = backends::settings_without_run(&config)?;
    let runs_command = settings.workspace.teardown.is_some();
    if runs_command {
        trust::require(home, repository, &config)?;
    }
    let sandbox =
        Sandbox::new(home, repository, &settings, isolation::mechanism(runs_command && !no_sandbox)?, None);
    let teardown = Teardown { sandbox: &sandbox, settings: &settings, run: "", stop: &Stop::new() };
    let _caches = home.use_caches()?;
    Ok(Pool::open(repository, &home.pool())?.gc(|workspace| {
        let torn = teardown.run(workspace, |note| notes.push(note));
        torn.map_err(|error| notes.push(format!("Workspace {} was kept: {error}", workspace.slot())))
            == Ok(true)
    })?)
}
