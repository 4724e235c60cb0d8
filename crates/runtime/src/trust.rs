//! The values of a project's config that could open the sandbox or redirect a token, once the user accepts them.

use std::fs;

use gatecrew_plan::{Config, Problem};
use gatecrew_workspace::Repository;

use crate::blobs::write_whole;
use crate::error::{At, Result};
use crate::home::Home;

/// Whether the config has no such values, or the user has accepted exactly these.
pub fn is_trusted(home: &Home, repository: &Repository, config: &Config) -> bool {
    config.guarded().is_empty()
        || std::env::var_os("GATECREW_TRUST").is_some_and(|value| value == "1")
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
    Err(Problem::new(message)
        .hint("if you agree to them, run `gatecrew trust`; in CI, set GATECREW_TRUST=1")
        .into())
}

pub fn accept(home: &Home, repository: &Repository, config: &Config) -> Result<()> {
    let path = home.trust(repository.id());
    fs::create_dir_all(path.parent().unwrap_or(&path)).at(&path)?;
    write_whole(&path, config.guarded().as_bytes())
}
