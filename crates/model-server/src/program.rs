//! Finds the pinned agent programs, and sets up a scratch home from which they reach only the model server.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io, thread};

use serde_json::json;

use crate::ModelServer;

/// A real agent program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Claude,
    Codex,
    Gemini,
    OpenCode,
    Copilot,
}

impl Program {
    pub const ALL: [Self; 5] = [Self::Claude, Self::Codex, Self::Gemini, Self::OpenCode, Self::Copilot];

    /// The name of its backend and of its executable.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
            Self::Copilot => "copilot",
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
        let write = |name: &str, text: String| {
            let file = home.join(name);
            fs::create_dir_all(file.parent().expect("a folder")).expect("a writable home");
            fs::write(file, text).expect("a writable home");
        };
        let own: &[(&str, &str)] = match self {
            Self::Claude => &[
                ("ANTHROPIC_BASE_URL", &url),
                ("ANTHROPIC_API_KEY", "dummy"),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ],
            Self::Codex => {
                write(".codex/config.toml", codex_config(&url));
                &[("SCRIPTED_API_KEY", "dummy")]
            }
            Self::Gemini => {
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "privacy": {"usageStatisticsEnabled": false},
                    "model": {"name": "gemini-2.5-pro"},
                });
                write(".gemini/settings.json", format!("// As people save it\n{settings}"));
                &[
                    ("GOOGLE_GEMINI_BASE_URL", &url),
                    ("GEMINI_API_KEY", "dummy"),
                    ("GEMINI_CLI_NO_RELAUNCH", "true"),
                ]
            }
            Self::OpenCode => {
                let provider = json!({
                    "npm": "@ai-sdk/openai-compatible",
                    "options": {"baseURL": format!("{url}/v1"), "apiKey": "dummy"},
                    "models": {"m": {"reasoning": true, "cost": {"input": 3, "output": 15}}},
                });
                let config =
                    json!({"$schema": "", "model": "scripted/m", "provider": {"scripted": provider}});
                write(".config/opencode/opencode.json", config.to_string());
                &[("OPENCODE_DISABLE_MODELS_FETCH", "1"), ("npm_config_registry", &url)]
            }
            Self::Copilot => &[
                ("COPILOT_PROVIDER_BASE_URL", &format!("{url}/v1")),
                ("COPILOT_PROVIDER_API_KEY", "dummy"),
                ("COPILOT_OFFLINE", "true"),
                ("COPILOT_MODEL", "gpt-4.1"),
                // Unpacked once for all tests.
                ("COPILOT_PKG_CACHE_HOME", &folder.with_file_name(".copilot").display().to_string()),
            ],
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
