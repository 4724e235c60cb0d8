//! The real binary, in a sealed home, with shell scripts for agents.

mod answers;
mod build;
mod claims;
mod gc;
mod git;
mod interruptions;
mod limits;
mod live;
mod looking;
mod programs;
mod sandbox;
mod soak;
mod supervision;
mod trust;
mod usage;
mod workflows;
mod world;
