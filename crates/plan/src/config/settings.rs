//! Combines the config with what was detected and with the command line's flags.

use super::file::{Amount, Count};
use super::{Config, RoleChoice};
use crate::{Check, Limits, Problem, Settings, Workspace};

/// Each candidate faces the tests of every other, so the work grows with the square.
const MOST_CANDIDATES: u32 = 8;

/// What counts where the config is silent.
#[derive(Clone, Debug, Default)]
pub struct Detected {
    pub backend: Option<String>,
    pub checks: Vec<Check>,
    pub setup: Option<String>,
}

/// The flags of a command that starts a run.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// Replaces the default backend, not those of single roles.
    pub backend: Option<String>,
    pub parallel: Option<u32>,
    pub max_calls: Option<u32>,
    pub max_usd: Option<f64>,
    pub skip_checks: Vec<String>,
    pub candidates: Option<u32>,
}

impl Overrides {
    /// `limits` with the flags applied.
    pub fn limits(&self, mut limits: Limits) -> Result<Limits, Problem> {
        let count = |flag, value: Option<u32>, default| match value {
            Some(value) => Count::try_from(i64::from(value))
                .map(|count| count.0)
                .map_err(|why| Problem::new(format!("{flag}: {why}"))),
            None => Ok(default),
        };
        limits.parallel = count("--parallel", self.parallel, limits.parallel)?;
        limits.calls = count("--max-calls", self.max_calls, limits.calls)?;
        if let Some(usd) = self.max_usd {
            limits.usd =
                Some(Amount::try_from(usd).map_err(|why| Problem::new(format!("--max-usd: {why}")))?.0);
        }
        Ok(limits)
    }
}

impl Settings {
    /// Checks that `name` is a known agent program or has a `[backends.NAME]` table.
    pub fn check_backend(&self, name: &str, known_backends: &[&str]) -> Result<(), Problem> {
        let valid = backend_names(known_backends, self.backends.keys());
        if valid.contains(&name) { Ok(()) } else { Err(Problem::unknown("backend", name, valid)) }
    }
}

fn backend_names<'a>(known: &[&'a str], configured: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    known.iter().copied().chain(configured.map(String::as_str).filter(|name| !known.contains(name))).collect()
}

impl Config {
    /// `known_backends` are the agent programs that need no `[backends.NAME]` table.
    pub fn settings(
        &self,
        detected: Detected,
        overrides: &Overrides,
        known_backends: &[&str],
    ) -> Result<Settings, Problem> {
        self.check_backend_tables(known_backends)?;
        if self.cluster.iter().any(|cluster| cluster.temporal.is_empty() || cluster.git.is_empty()) {
            let hint =
                r#"write, for example, temporal = "127.0.0.1:7233" and git = "ssh://host/exchange.git""#;
            return Err(Problem::new("[cluster] needs both `temporal` and `git`").hint(hint));
        }
        let backends = backend_names(known_backends, self.backends.keys());
        for name in self.roles.values().flat_map(RoleChoice::backends) {
            name.among("backend", &backends)?;
        }
        let configured = self.backend.as_ref().map(|name| name.among("backend", &backends)).transpose()?;
        let backend = overrides.backend.clone().or(configured).or(detected.backend).ok_or_else(|| {
            let programs = known_backends.join(", ");
            Problem::new("no agent program was found")
                .hint(format!("install one of {programs}, or set `backend` in .gatecrew/config.toml"))
        })?;

        let checks = self.checks.clone().unwrap_or(detected.checks);
        let names: Vec<_> = checks.iter().map(|check| &check.name).collect();
        if let Some(unknown) = overrides.skip_checks.iter().find(|name| !names.contains(name)) {
            return Err(Problem::unknown("check", unknown, names));
        }
        let (skipped, checks): (Vec<_>, _) =
            checks.into_iter().partition(|check| overrides.skip_checks.contains(&check.name));

        if overrides.candidates.is_some_and(|count| !(1..=MOST_CANDIDATES).contains(&count)) {
            return Err(Problem::new(format!("--candidates must be from 1 to {MOST_CANDIDATES}")));
        }
        let command = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let settings = Settings {
            backend,
            fallback: self
                .fallback
                .iter()
                .map(|name| name.among("backend", &backends))
                .collect::<Result<_, _>>()?,
            candidates: overrides.candidates.filter(|count| *count > 1),
            notify: command(self.notify.clone()),
            backends: self
                .backends
                .iter()
                .map(|(name, (_, backend))| (name.clone(), backend.clone()))
                .collect(),
            checks,
            checks_detected: self.checks.is_none(),
            skipped_checks: skipped.into_iter().map(|check| check.name).collect(),
            services: self.services.clone(),
            workspace: Workspace {
                setup: command(self.workspace.setup.clone().or(detected.setup)),
                teardown: command(self.workspace.teardown.clone()),
                copy: self.workspace.copy.clone(),
            },
            tracker: super::tracker::with_defaults(self.tracker()),
            sandbox: self.sandbox.clone(),
            limits: overrides.limits(self.limits.clone())?,
            cluster: self.cluster.clone(),
        };
        settings.check_backend(&settings.backend, known_backends)?;
        Ok(settings)
    }

    fn check_backend_tables(&self, known: &[&str]) -> Result<(), Problem> {
        for (name, backend) in self.backends.values() {
            if backend.command.first().map_or(!known.contains(&name.text.as_str()), String::is_empty) {
                let hint =
                    format!(r#"add command = ["program", "argument"], or name one of: {}"#, known.join(", "));
                return Err(
                    name.blame(Problem::new(format!("backend {:?} has no command", name.text)).hint(hint))
                );
            }
        }
        Ok(())
    }
}
