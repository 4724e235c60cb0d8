//! The crate against real git.

mod cleaning;
mod crashes;
mod history;
mod pool;
mod project;
mod round_trip;
mod snapshots;
mod starting;
