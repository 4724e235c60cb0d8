//! `trust`: accepts the present values of a project's guarded settings.

use gatecrew_plan::{Config, Places};
use gatecrew_runtime::view::words::printable;
use gatecrew_runtime::{Home, Result};

use super::repository;
use crate::exit::Exit;
use crate::terminal::say;

pub fn trust() -> Result<Exit> {
    let repository = repository()?;
    let config = Config::load(&Places::from_env(repository.root()))?;
    gatecrew_runtime::trust::accept(&Home::from_env()?, &repository, &config)?;
    match config.guarded() {
        "" => say("This project's config has no settings that need your trust."),
        values => say(format!(
            "Accepted for this repository, until they change:\n\n{}",
            printable(values).trim_end()
        )),
    }
    Ok(Exit::Done)
}
