//! One way of doing tasks: a workflow, with or without a config file of its own and several candidates.

use std::path::Path;

use gatecrew_error::{At, Error, Result};
use gatecrew_plan::{Action, Overrides, Places, Request};
use gatecrew_runtime::{Prepared, Preview, RunRequest, prepare, trust};
use gatecrew_workspace::Repository;

use crate::bench::Bench;
use crate::store::key;

/// The workflow of a setup that only names a config file.
const WORKFLOW: &str = "build";

pub struct Setup {
    /// As the user wrote it.
    pub name: String,
    workflow: String,
    places: Places,
    overrides: Overrides,
    /// Stands for all that is known to decide what it does.
    pub(crate) key: String,
    /// A run of it on today's files.
    pub(crate) preview: Preview,
    pub(crate) copied: Vec<String>,
}

/// The workflow, and the config file.
fn parts(name: &str) -> (&str, Option<&str>) {
    match name.split_once('+') {
        _ if !name.ends_with(".toml") => (name, None),
        Some((workflow, file)) if !Path::new(name).exists() => (workflow, Some(file)),
        _ => (WORKFLOW, Some(name)),
    }
}

impl Setup {
    /// Finds all that is wrong with it, by preparing a run on `head`.
    pub(crate) fn new(bench: &Bench, name: &str, overrides: &Overrides, head: &str) -> Result<Self> {
        let several = name.rsplit_once('+').and_then(|(rest, count)| Some((rest, count.parse().ok()?)));
        let overrides = &Overrides { candidates: several.map(|(_, count)| count), ..overrides.clone() };
        let (workflow, file) = parts(several.map_or(name, |(rest, _)| rest));
        let more_config = file.map(|file| std::path::absolute(file).at(file.as_ref())).transpose()?;
        let places = Places { more_config, ..bench.places.clone() };
        trust::require_own(&bench.repository, &places)?;
        let mut prepared =
            prepared(bench, &bench.repository, (workflow, &places, overrides), (head, "A task"))?;
        let preview = Preview::of(&prepared);
        let plan = &mut prepared.plan;
        let refusal = match () {
            () if plan.workflow.all_steps().iter().any(|step| matches!(step.action, Action::Tracker(_))) => {
                Some("it uses the tracker, where the future can be read and its writes would be real")
            }
            () if plan.roles.is_empty() => Some("it calls no agent"),
            () => None,
        };
        if let Some(why) = refusal {
            return Err(Error::usage(format!("{name} can't be evaluated: {why}")));
        }
        // These depend on the day's files, or on the folder that the user is in.
        (plan.folder, plan.detection) = Default::default();
        if plan.settings.checks_detected {
            (plan.settings.checks, plan.settings.workspace.setup) = Default::default();
        }
        // And changing these while it is paused is no reason to pay for everything again.
        let limits = &mut plan.settings.limits;
        (limits.parallel, limits.max_wait, limits.disk_gb, plan.settings.notify) = Default::default();
        let (key, copied) = (key(&(name, &*plan))?, plan.settings.workspace.copy.clone());
        let (name, workflow, overrides) = (name.into(), workflow.into(), overrides.clone());
        Ok(Self { name, workflow, places, overrides, key, preview, copied })
    }

    /// How the names of all its attempts start.
    pub(crate) fn mark(&self) -> &str {
        &self.key[..10]
    }

    /// A run for `task` on the commit `base` of a sealed `copy`. Its config, workflow and roles are today's.
    pub(crate) fn prepare(
        &self,
        bench: &Bench,
        copy: &Repository,
        base: &str,
        task: &str,
    ) -> Result<Prepared> {
        prepared(bench, copy, (&self.workflow, &self.places, &self.overrides), (base, task))
    }
}

fn prepared(
    bench: &Bench,
    repository: &Repository,
    (workflow, places, overrides): (&str, &Places, &Overrides),
    (base, task): (&str, &str),
) -> Result<Prepared> {
    let asked = RunRequest {
        request: Request { workflow: workflow.into(), task: task.into(), ..Request::default() },
        overrides: overrides.clone(),
        base: Some(base.into()),
        attachments: Vec::new(),
        yes: true,
        no_sandbox: false,
        pull_requests: None,
    };
    let mut prepared = prepare(&bench.home, repository, places, asked)?;
    // Workers know nothing of the seal. And a user pays once to have checks found, not for each task.
    (prepared.plan.settings.cluster, prepared.plan.detection.finder) = (None, None);
    Ok(prepared)
}
