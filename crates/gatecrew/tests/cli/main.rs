//! The real binary, in a sealed home, with shell scripts for agents.

mod answers;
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
mod sandbox;
mod setup;
mod soak;
mod sprint;
mod supervision;
mod trust;
mod usage;
mod workflows;
mod world;
