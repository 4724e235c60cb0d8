//! The cases. Each is a file with a function that returns its rows, and a line in [`ALL`].

mod chains;
mod commands;
mod fan;
mod history;
mod large;
mod mutants;
mod page;
mod projects;
mod prompts;
mod roles;
mod rust_mutants;
mod scale;
mod steps;
mod views;

use crate::table::Row;
use crate::{Bench, Result};

type Case = fn(&Bench) -> Result<Vec<Row>>;

pub const ALL: &[(&str, Case)] = &[
    ("projects", projects::rows),
    ("chains", chains::rows),
    ("fan", fan::rows),
    ("scale", scale::rows),
    ("steps", steps::rows),
    ("history", history::rows),
    ("roles", roles::rows),
    ("prompts", prompts::rows),
    ("commands", commands::rows),
    ("views", views::rows),
    ("mutants", mutants::rows),
    ("page", page::rows),
    ("rust-mutants", rust_mutants::rows),
    // Last, because the disk stays busy for a while after it.
    ("large", large::rows),
];
