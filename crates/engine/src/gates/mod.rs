//! The gates that a workflow declares and those that the rules add. Each judges; none counts rounds.
//!
//! Judging the same work twice gives the same judgment at no cost, so a step can always start again from its
//! first gate.

pub(crate) mod checks;
mod command;
pub(crate) mod detection;
mod disputes;
mod duplicates;
pub(crate) mod gate;
pub(crate) mod idle_tests;
pub(crate) mod judgment;
mod mutation;
mod person;
mod proof;
mod remembered;
mod review;
mod reviewer;
mod rules;
mod stages;
mod tasks;
pub(crate) mod test_claims;
mod writing_review;
