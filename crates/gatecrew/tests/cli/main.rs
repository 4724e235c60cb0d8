//! The real binary, in a sealed home, with shell scripts for agents.

mod answers;
mod build;
mod looking;
mod programs;
mod usage;
mod workflows;
mod world;
