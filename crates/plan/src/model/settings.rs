//! The config, after the user's file, the project's, detection and flags have been combined.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub backend: String,
    /// Backends that take over, in this order, when a quota is spent.
    pub fallback: Vec<String>,
    pub notify: Option<String>,
    /// How many authors try each piece of work apart, if there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidates: Option<u32>,
    pub backends: BTreeMap<String, Backend>,
    /// In the order in which they run.
    pub checks: Vec<Check>,
    /// No config has a `[checks]` table, so `checks` holds what was detected.
    pub checks_detected: bool,
    /// Checks that `--skip-check` took out of `checks`.
    pub skipped_checks: Vec<String>,
    /// In the order in which they start.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub services: Vec<Service>,
    pub workspace: Workspace,
    pub sandbox: Sandbox,
    pub limits: Limits,
    pub tracker: super::Tracker,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<Cluster>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cluster {
    pub temporal: String,
    pub namespace: String,
    pub git: String,
    /// How long a worker may be silent before its work goes to another.
    pub lost_after: Duration,
}

impl Default for Cluster {
    fn default() -> Self {
        let (temporal, git) = Default::default();
        Self { temporal, namespace: "default".into(), git, lost_after: Duration::from_mins(1) }
    }
}

/// A `[backends.NAME]` table. Under the name of a known agent program it adjusts that backend.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Backend {
    pub command: Vec<String>,
    pub writable: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol: Option<Protocol>,
}

/// How gatecrew talks to a backend's command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    /// The Agent Client Protocol.
    Acp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub run: String,
    /// Runs only before the hand-over.
    #[serde(default, rename = "final")]
    pub is_final: bool,
    /// A pattern for the JUnit reports that it writes, from the repository's root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub junit: Option<String>,
}

impl Settings {
    /// What to call a `command` that has to work before any check can run.
    pub fn preparer(&self, command: &str) -> String {
        let service = self.services.iter().find(|service| service.run == command);
        service.map_or_else(|| "The setup command".into(), |service| format!("The service {}", service.name))
    }
}

/// A `[services.NAME]` table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Service {
    pub name: String,
    pub run: String,
    /// Without one, the service is ready once it listens on its port.
    pub ready: Option<String>,
    pub timeout: Duration,
}

impl Service {
    pub const TIMEOUT: Duration = Duration::from_mins(2);

    /// The variable that holds its port, such as `DB_PORT`.
    pub fn variable(&self) -> String {
        format!("{}_PORT", self.name.to_ascii_uppercase().replace('-', "_"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Workspace {
    pub setup: Option<String>,
    pub teardown: Option<String>,
    pub copy: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sandbox {
    pub writable: Vec<String>,
    pub readable: Vec<String>,
    pub network: Vec<String>,
    pub env: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub parallel: u32,
    pub calls: u32,
    pub usd: Option<f64>,
    pub call_timeout: Duration,
    pub idle_timeout: Duration,
    pub max_wait: Duration,
    pub mutation: Duration,
    /// What workspaces and caches may take up, for all repositories together.
    pub disk_gb: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            parallel: 4,
            calls: 200,
            usd: None,
            call_timeout: Duration::from_mins(60),
            idle_timeout: Duration::from_mins(15),
            max_wait: Duration::from_hours(6),
            mutation: Duration::from_mins(10),
            disk_gb: 20.0,
        }
    }
}
