//! The real binary, in a sealed home, with shell scripts for agents.

mod answers;
mod apply;
mod background;
mod build;
mod claims;
mod feature;
mod gc;
mod git;
mod interruptions;
mod limits;
mod live;
mod looking;
mod person;
mod programs;
mod reactive;
mod revising;
mod sandbox;
mod setup;
mod soak;
mod sprint;
mod supervision;
mod task_views;
mod trust;
mod usage;
mod workflows;
mod world;
