//! Which known agent programs a project names that its user didn't choose. Each would get the user's code.

use std::collections::BTreeSet;

use gatecrew_agents::Backend;
use gatecrew_plan::{Catalog, Config, Places, Plan, Role};

use crate::error::Result;
use crate::home::Home;
use crate::prepare::settings_without_run;

pub(crate) type Vendors = BTreeSet<String>;

/// Those that this plan can call. `flag` is the value of `--backend`.
pub(crate) fn unchosen_in(plan: &Plan, flag: Option<&str>, home: &Home, places: &Places) -> Result<Vendors> {
    let roles = plan.roles.values().filter_map(|role| role.backend.as_ref());
    let used = roles.chain([&plan.settings.backend]).chain(&plan.settings.fallback);
    let used = used.filter(|name| Some(name.as_str()) != flag).cloned().collect();
    let named = || -> Result<Vendors> {
        // The user's file may give a backend to a role that only the project has.
        let own = Config::load(&without_project(home, places))?;
        let unset = |role: &Role| Role { backend: None, ..role.clone() };
        Ok(plan.roles.values().filter_map(|role| own.adjust(unset(role)).backend).collect())
    };
    let unchosen = unchosen(used, home, places)?;
    Ok(if unchosen.is_empty() { unchosen } else { &unchosen - &named()? })
}

/// Those that any run of this project could call.
pub(crate) fn unchosen_anywhere(config: &Config, home: &Home, places: &Places) -> Result<Vendors> {
    unchosen(named(config, places), home, places)
}

fn unchosen(mut vendors: Vendors, home: &Home, places: &Places) -> Result<Vendors> {
    vendors.retain(|name| Backend::known().any(|known| known.name() == name));
    if vendors.is_empty() {
        return Ok(vendors);
    }
    let own = without_project(home, places);
    let config = Config::load(&own)?;
    let env: Vec<_> = std::env::vars_os().collect();
    let installed: Vec<_> = Backend::known().filter(|known| known.is_installed(&env, home.path())).collect();
    let detected = installed.first().filter(|_| config.backend().is_none() || installed.len() == 1);
    vendors.retain(|name| detected.is_none_or(|detected| detected.name() != name));
    Ok(if vendors.is_empty() { vendors } else { &vendors - &named(&config, &own) })
}

/// The user's own files alone.
fn without_project(home: &Home, places: &Places) -> Places {
    Places { project: home.path().join("no-project"), ..places.clone() }
}

/// Every backend that the config or an agent file names.
fn named(config: &Config, places: &Places) -> Vendors {
    let catalog = Catalog::load(places);
    let roles = catalog.roles().filter_map(|role| config.adjust(role.clone()).backend);
    // The user's file may name a backend that only a project defines, and then has no settings of its own.
    let fallback = settings_without_run(config).map(|settings| settings.fallback).unwrap_or_default();
    roles.chain(config.backend().map(str::to_owned)).chain(fallback).collect()
}
