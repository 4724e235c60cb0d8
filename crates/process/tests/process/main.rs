//! Real processes, under every mechanism that works on this machine.

mod confinement;
mod denials;
mod policy;
mod streams;
mod supervision;
mod world;
