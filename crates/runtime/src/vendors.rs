//! Which known agent programs a project names that its user didn't choose. Each would get the user's code.

use std::collections::BTreeSet;

use gatecrew_agents::Backend;
use gatecrew_error::Result;
use gatecrew_journal::Home;
use gatecrew_plan::{Catalog, Config, Places, Plan};

pub(crate) type Vendors = BTreeSet<String>;

/// Those that this plan can call, apart from the `accepted`.
pub(crate) fn unchosen_in(plan: &Plan, accepted: &Vendors, home: &Home, places: &Places) -> Result<Vendors> {
    // With no role it calls nobody, and its default backend may be a mere placeholder.
    if plan.roles.is_empty() {
        return Ok(Vendors::new());
    }
    let roles = plan.all_roles().flat_map(|role| role.backends().flatten());
    let used = roles.chain([&plan.settings.backend]).chain(&plan.settings.fallback);
    unchosen(used.filter(|name| !accepted.contains(*name)).cloned().collect(), home, places)
}

/// Those that any run of this project could call.
pub(crate) fn unchosen_anywhere(config: &Config, home: &Home, places: &Places) -> Result<Vendors> {
    unchosen(named(config, &Catalog::load(places)).collect(), home, places)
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
    vendors.retain(|name| !config.named_backends().any(|named| named == name));
    // The user may have thousands of agent files, which are read only for as long as one could matter.
    if !vendors.is_empty() {
        named(&config, &Catalog::load(&own)).any(|name| vendors.remove(&name) && vendors.is_empty());
    }
    Ok(vendors)
}

/// The user's own files alone.
fn without_project(home: &Home, places: &Places) -> Places {
    Places { project: home.path().join("no-project"), ..places.clone() }
}

/// Every backend that the config or an agent file names. Each file is read when its turn comes.
fn named<'a>(config: &'a Config, catalog: &'a Catalog) -> impl Iterator<Item = String> + 'a {
    let roles = catalog.roles().filter(|role| role.backend.is_some());
    config
        .named_backends()
        .map(str::to_owned)
        .chain(roles.filter_map(|role| config.adjust(role.clone()).backend))
}
