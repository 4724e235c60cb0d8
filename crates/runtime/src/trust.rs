//! What a project may do only once the user accepts it: open the sandbox, redirect a token, choose a vendor, or have
//! an agent program run its hooks and servers.

use std::fs;
use std::path::PathBuf;

use gatecrew_error::{At, Error, Result};
use gatecrew_journal::{Home, write_whole};
use gatecrew_plan::{Config, Places, Plan};
use gatecrew_workspace::Repository;

use crate::backends::equipment::Belongings;
use crate::project::starting_commit;
use crate::vendors::{self, Vendors};

const HINT: &str = "if you agree, run `gatecrew trust`; in CI, set GATECREW_TRUST=1";

fn trusts_all() -> bool {
    std::env::var_os("GATECREW_TRUST").is_some_and(|value| value == "1")
}

/// Whether the config has no such values, or the user has accepted exactly these.
pub fn is_trusted(home: &Home, repository: &Repository, config: &Config) -> bool {
    config.guarded().is_empty()
        || trusts_all()
        || fs::read_to_string(home.trust(repository.id())).is_ok_and(|accepted| accepted == config.guarded())
}

pub fn require(home: &Home, repository: &Repository, config: &Config) -> Result<()> {
    if is_trusted(home, repository, config) {
        return Ok(());
    }
    let message = format!(
        ".gatecrew/config.toml has settings that can run programs, open the sandbox or redirect a token, and you \
         have not accepted their present values:\n\n{}",
        config.guarded()
    );
    Err(Error::usage(message).hint(HINT))
}

/// Refuses the agent programs that only the project chose, unless the user has accepted them.
/// `flag` is the value of `--backend`.
pub fn require_vendors(
    home: &Home,
    repository: &Repository,
    places: &Places,
    plan: &Plan,
    flag: Option<&str>,
) -> Result<()> {
    if trusts_all() {
        return Ok(());
    }
    let mut accepted = accepted_vendors(home, repository);
    accepted.extend(flag.map(str::to_owned));
    let unchosen = vendors::unchosen_in(plan, &accepted, home, places)?;
    if unchosen.is_empty() {
        return Ok(());
    }
    let message = format!(
        "this project's config or agent files would send your code to {}, which you have not chosen",
        Vec::from_iter(unchosen).join(" and ")
    );
    Err(Error::usage(message).hint(HINT))
}

/// Accepts the project as it is now, and returns what that covers, for the user to read.
pub fn accept(home: &Home, repository: &Repository, places: &Places) -> Result<String> {
    let config = Config::load(places)?;
    let vendors = vendors::unchosen_anywhere(&config, home, places)?;
    store(home, repository, &config, vendors.clone())?;
    let sent: String = vendors.iter().map(|name| format!("\nYour code may go to {name}.")).collect();
    let commit = starting_commit(repository)?;
    let found = commit.map(|commit| Belongings::of(repository, &commit, |_| false)).transpose()?;
    let guarded = found.map(|found| found.guarded()).unwrap_or_default();
    let hashes = Vec::from_iter(guarded.iter().map(|text| hash(text)));
    write_whole(&agents_file(home, repository), hashes.join("\n").as_bytes())?;
    let for_agents: String = guarded.iter().map(|text| format!("\n\nFor agents, from {text}")).collect();
    Ok(format!("{}{sent}{for_agents}", config.guarded()))
}

/// Refuses guarded values in a further config file that came with the project. The user's own need no accepting.
pub fn require_own(repository: &Repository, places: &Places) -> Result<()> {
    let Some(file) = places.more_config.as_ref().filter(|_| !trusts_all()) else { return Ok(()) };
    let config = Config::load(places)?;
    // The project may have brought the file, or a link to it.
    let spellings = [file.clone(), file.canonicalize().at(file)?];
    let inside: Vec<_> =
        spellings.iter().filter_map(|path| path.strip_prefix(repository.root()).ok()).collect();
    if config.more_guarded().is_empty()
        || inside.is_empty()
        || repository.files_under(&repository.resolve("HEAD")?, &inside)?.is_empty()
    {
        return Ok(());
    }
    let message = format!(
        "{} is committed, and has settings that can run programs, open the sandbox or redirect a token:\n\n{}",
        file.display(),
        config.more_guarded()
    );
    Err(Error::usage(message).hint("if you agree, name a copy of your own, or set GATECREW_TRUST=1"))
}

/// Has all that the user has accepted for `original` count for its sealed `copy`. With `None`, nothing does any more.
pub fn lend(home: &Home, original: Option<&Repository>, copy: &Repository) -> Result<()> {
    let files = |it: &Repository| [home.trust(it.id()), agents_file(home, it), vendors_file(home, it)];
    for (index, lent) in files(copy).iter().enumerate() {
        match original.and_then(|original| fs::read(&files(original)[index]).ok()) {
            Some(accepted) => write_whole(lent, &accepted)?,
            None => drop(gatecrew_workspace::remove_all(lent)?),
        }
    }
    Ok(())
}

/// What `commit` has for agents, with the settings that the user has accepted.
pub(crate) fn belongings(home: &Home, repository: &Repository, commit: &str) -> Result<Belongings> {
    let accepted = fs::read_to_string(agents_file(home, repository)).unwrap_or_default();
    Belongings::of(repository, commit, |text| trusts_all() || accepted.contains(&hash(text)))
}

/// The settings may hold keys.
fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_string()
}

fn agents_file(home: &Home, repository: &Repository) -> PathBuf {
    home.trust(repository.id()).with_extension("agents")
}

/// Accepts the config and these agent programs, but none that only the project's agent files name.
pub fn accept_own(
    home: &Home,
    repository: &Repository,
    config: &Config,
    chosen: impl IntoIterator<Item = String>,
) -> Result<()> {
    store(home, repository, config, accepted_vendors(home, repository).into_iter().chain(chosen).collect())
}

fn store(home: &Home, repository: &Repository, config: &Config, vendors: Vendors) -> Result<()> {
    let path = home.trust(repository.id());
    fs::create_dir_all(path.parent().unwrap_or(&path)).at(&path)?;
    write_whole(&path, config.guarded().as_bytes())?;
    write_whole(&vendors_file(home, repository), Vec::from_iter(vendors).join("\n").as_bytes())
}

fn accepted_vendors(home: &Home, repository: &Repository) -> Vendors {
    fs::read_to_string(vendors_file(home, repository))
        .unwrap_or_default()
        .lines()
        .map(str::to_owned)
        .collect()
}

fn vendors_file(home: &Home, repository: &Repository) -> PathBuf {
    home.trust(repository.id()).with_extension("vendors")
}
