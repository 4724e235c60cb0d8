//! A base's green results, kept for later runs that start from the same files in the same environment.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use gatecrew_error::{At, Result};
use gatecrew_journal::{Blobs, write_whole};
use gatecrew_protocol::{CheckResult, Checked, RunChecks};

use super::Performer;

const LIFE: Duration = Duration::from_hours(7 * 24);

/// How the variables start that differ from one terminal, or one command, to the next. `PATH` counts by its real folders.
#[rustfmt::skip]
const PASSING: &[&str] = &[
    "_", "ALACRITTY_", "CLAUDE_CODE_", "COLUMNS", "FNM_MULTISHELL", "GATECREW_", "GNOME_TERMINAL_", "ITERM_", "KITTY_", "LINES",
    "OLDPWD", "PATH", "PWD", "SECURITYSESSIONID", "SHLVL", "SSH_", "STARSHIP_", "TERM_SESSION_ID", "WEZTERM_", "WINDOWID",
    "XDG_SESSION_", "ZELLIJ",
];

impl Performer {
    /// `None` too if no workspace is warm, since checking the base is what warms one.
    pub(super) fn remembered(&self, request: &RunChecks) -> Option<Vec<CheckResult>> {
        let file = self.results_file(request);
        file.metadata().ok()?.modified().ok()?.elapsed().ok().filter(|age| *age < LIFE)?;
        self.pool.is_warm().ok()?.then_some(())?;
        let (run, mut results): (String, Vec<CheckResult>) =
            serde_json::from_slice(&fs::read(&file).ok()?).ok()?;
        let theirs = Blobs(self.home.blobs(&run));
        for result in &mut results {
            for blob in result.log.iter().chain(result.tests.iter().flat_map(|tests| &tests.list)) {
                self.blobs.link(&theirs.path(blob)).ok()?;
            }
            result.is_remembered = true;
        }
        Some(results)
    }

    /// A red result would excuse a failure, so it is never taken on trust.
    pub(super) fn remember(&self, request: &RunChecks, checked: &Checked) -> Result<()> {
        let file = self.results_file(request);
        match checked {
            Checked::Ran(results) if results.iter().all(|result| result.passed) => {
                file.parent().map_or(Ok(()), fs::create_dir_all).at(&file)?;
                write_whole(&file, &serde_json::to_vec(&(&self.run, results))?)
            }
            _ => Ok(gatecrew_workspace::remove_all(&file).map(drop)?),
        }
    }

    /// It is named by all that the results are known to depend on.
    fn results_file(&self, request: &RunChecks) -> PathBuf {
        let (settings, users) = (&self.plan.settings, self.sandbox.scrubbed());
        let is_passing =
            |name: &OsStr| PASSING.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()));
        let mut env: Vec<_> = users.iter().filter(|(name, _)| !is_passing(name)).collect();
        env.sort();
        // Installing or upgrading a program changes its folder.
        let path =
            users.iter().filter(|(name, _)| name == "PATH").flat_map(|(_, it)| std::env::split_paths(it));
        let copied = self.repository.untracked(&self.copy).unwrap_or_default();
        let copied = copied.iter().map(|file| self.repository.root().join(file));
        let times: Vec<_> =
            path.chain(copied).map(|it| it.metadata().and_then(|meta| meta.modified()).ok()).collect();
        let asked =
            (&request.at.tree, &request.setup, &request.checks, &settings.services, &self.sandbox.opened);
        let all =
            format!("{asked:?} {env:?} {times:?} {} {}", self.sandbox.setting(), env!("CARGO_PKG_VERSION"));
        self.package_store().join("results").join(&blake3::hash(all.as_bytes()).to_hex()[..32])
    }
}
