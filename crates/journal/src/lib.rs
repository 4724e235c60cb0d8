//! Stores runs, and tells how each stands.
//!
//! The [`Journal`] holds every run's [`Row`]s, and is the only authority on them. Long texts are [`Blobs`] beside
//! it. A [`Record`] is one run as its rows tell it, folded into a [`Summary`] without replaying the engine.

mod blobs;
mod format1;
mod home;
mod inbox;
mod lock;
mod names;
mod record;
mod row;
mod store;
mod summary;

pub use blobs::{Blobs, write_whole};
pub use home::Home;
pub use inbox::{Inbox, Letter};
pub use lock::{CANCEL_SIGNAL, Lock, engine_of};
pub use names::{flat, ref_for};
pub use record::Record;
pub use row::{Content, Row};
pub use store::{FORMAT, Journal, Origin, StoredRun};
pub use summary::{CallRecord, ClaimRecord, FindingRecord, FindingState, GateRecord, Summary, TaskRecord};
