//! Drives a run, and performs the engine's effects.
//!
//! [`prepare`] turns a [`RunRequest`] into a plan without changing anything. A [`Driver`] holds one run and moves
//! it on. Terminals and signals are left to the caller.

mod attachments;
mod author;
pub mod backends;
mod cancel;
mod disk;
mod driver;
mod found_checks;
pub mod isolation;
mod judging;
mod notify;
mod pause;
mod perform;
mod prepare;
mod preview;
mod project;
mod secrets;
pub mod tracker;
pub mod trust;
mod trying;
mod vendors;

pub use cancel::{Cancelled, cancel};
pub use disk::remove_programs_state;
pub use driver::{Control, Driver, Left, Observer, require_author, require_closed};
pub use gatecrew_engine::CallBounds;
pub use judging::{Judged, prepare_to_judge};
pub use notify::notify;
pub use pause::pause;
pub use perform::{
    CheckTrial, Seat, TriedCheck, cluster, remember_waivers, remove_idle_workspaces, with_tree,
};
pub use prepare::{Prepared, RunRequest, prepare};
pub use preview::{Preview, RolePreview, StepPreview};
pub use project::Project;
pub use secrets::learn_secrets;
pub use trying::{asked_to_try, try_out};
