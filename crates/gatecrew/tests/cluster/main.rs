//! Runs on a real Temporal server, with workers in network namespaces. `.ci/cluster` runs these, as root.

mod confinement;
mod faults;
mod network;
mod rig;
mod steering;
#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "../cli/world.rs"]
mod world;
