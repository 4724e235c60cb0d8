//! `review`: the advisory code review.

use gatecrew_error::Result;
use gatecrew_plan::{Catalog, Places, has_input};

use super::repository;
use crate::args::Start;
use crate::exit::Exit;

pub(super) const WORKFLOW: &str = "review";
const ANALYZERS: &str = "analyzers";

#[derive(clap::Args)]
pub struct Args {
    /// The files or the subject to look at [default: the whole project]
    focus: Vec<String>,
    #[command(flatten)]
    start: Start,
}

pub fn review(Args { focus, start }: Args) -> Result<Exit> {
    run(focus.join(" "), start)
}

/// The project's own analyzers take the place of the built-in ones, in a workflow that has that input.
pub(super) fn run(task: String, mut flags: Start) -> Result<Exit> {
    let places = Places::from_env(repository()?.root());
    let catalog = Catalog::load(&places);
    let is_analyzer = |name: &&str| name.replace('-', "_").starts_with("code_review_");
    let own: Vec<_> = catalog.roles().map(|role| role.name.as_str()).filter(is_analyzer).collect();
    if !own.is_empty() && has_input(WORKFLOW, ANALYZERS, &places) {
        flags.set.insert(0, (ANALYZERS.into(), own.join(", ")));
    }
    super::start::start(WORKFLOW.into(), task, flags)
}
