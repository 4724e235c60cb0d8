//! Performs the engine's effects and keeps the journal.
//!
//! [`prepare`] turns an [`Order`] into a plan without changing anything. A [`Driver`] holds one run and moves
//! it on. A [`Record`] is a run as the journal tells it, for any view. Terminals and signals are left to the
//! caller.

pub mod actions;
mod blobs;
mod cancel;
pub mod detach;
mod doctor;
mod driver;
mod error;
mod gc;
mod home;
mod journal;
mod lock;
mod notify;
mod perform;
mod prepare;
mod project;
mod record;
pub mod tracker;
pub mod trust;
mod vendors;
pub mod view;

pub use cancel::{Cancelled, cancel};
pub use doctor::{Diagnosis, Doctor, Health};
pub use driver::{Control, Driver, Observer};
pub use error::{Error, Result};
pub use gc::{Freed, gc};
pub use home::Home;
pub use journal::{Journal, Listed, Origin, Row, Told};
pub use lock::{CANCEL_SIGNAL, engine_of};
pub use notify::notify;
pub use perform::cluster;
pub use prepare::{Order, Prepared, prepare, prepare_to_judge, require_backend};
pub use project::{Project, installed_programs};
pub use record::Record;
