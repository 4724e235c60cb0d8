//! Finds the pinned agent programs, and sets up a scratch home from which they reach only the model server.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io, thread};

use crate::ModelServer;

/// A real agent program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Claude,
    Codex,
}

impl Program {
    pub const ALL: [Self; 2] = [Self::Claude, Self::Codex];

    /// The name of its backend and of its executable.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }

    /// The folder that `GATECREW_TEST_PROGRAMS` names. Without it, says that the calling test is left out.
    ///
    /// `PATH` is never searched: what is found there runs under somebody's real login.
    pub fn folder() -> Option<PathBuf> {
        let folder = env::var_os("GATECREW_TEST_PROGRAMS").filter(|folder| !folder.is_empty());
        if folder.is_none() {
            let test = thread::current().name().unwrap_or("a test").to_owned();
            let line = format!("left out {test}: set GATECREW_TEST_PROGRAMS=$(.ci/install-agent-programs)\n");
            // The test harness captures `eprintln!`, but not this.
            io::stderr().write_all(line.as_bytes()).expect("stderr is open");
        }
        folder.map(PathBuf::from)
    }

    /// Writes the program's settings under `home`, and returns the whole environment to run it in.
    pub fn set_up(self, folder: &Path, home: &Path, server: &ModelServer) -> Vec<(String, String)> {
        let url = server.url();
        let own: &[(&str, &str)] = match self {
            Self::Claude => &[
                ("ANTHROPIC_BASE_URL", &url),
                ("ANTHROPIC_API_KEY", "dummy"),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ],
            Self::Codex => {
                fs::create_dir_all(home.join(".codex")).expect("a writable home");
                fs::write(home.join(".codex/config.toml"), codex_config(&url)).expect("a writable home");
                &[("SCRIPTED_API_KEY", "dummy")]
            }
        };
        let (path, home) = (format!("{}:/usr/bin:/bin", folder.display()), home.display().to_string());
        [("PATH", &*path), ("HOME", &*home)]
            .iter()
            .chain(own)
            .map(|&(name, value)| (name.into(), value.into()))
            .collect()
    }
}

/// Codex offers `exec_command` directly to this model; its others reach it through JavaScript.
fn codex_config(url: &str) -> String {
    format!(
        r#"model = "gpt-5.5"
model_provider = "scripted"
analytics.enabled = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_API_KEY"
"#
    )
}
