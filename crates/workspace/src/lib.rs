//! Everything in gatecrew that touches git, through the git program.
//!
//! [`Repository`] is the user's repository: it is read, and gains objects and refs, and only `apply` writes
//! its files.
//! [`Pool`] leases [`Workspace`]s, in which agents and checks run. Ids are plain hex strings.

mod apply;
mod branch_tips;
mod builds;
mod checkout;
mod clean;
mod clean_pass;
mod commit;
mod comparison;
mod confine;
mod coprocess;
mod copy;
mod crates;
mod disk;
mod environment;
mod error;
mod exchange;
mod git;
mod head_start;
mod ignored;
mod include;
mod index;
mod inputs;
mod job_folder;
mod junk;
mod layers;
mod lines;
mod listing;
mod moved;
mod neighbours;
mod objects;
mod packages;
mod pool;
mod private_git;
mod read;
mod refs;
mod remote;
mod repository;
mod scan;
mod seal;
mod secrets;
mod service_data;
mod setup;
mod setup_edits;
mod slot;
mod snapshot;
mod source;
mod spelling;
mod start;
mod switch;
mod workspace;

pub use apply::Applied;
pub use branch_tips::BranchTips;
pub use commit::{Committed, Merged, Replacement};
pub use comparison::ComparedFile;
pub use disk::{remove as remove_all, size as size_of_all};
pub use error::{Error, Result};
pub use exchange::Exchange;
pub use head_start::SharedPackages;
pub use ignored::IgnoredFile;
pub use junk::{LeftOut, Why};
pub use pool::{Pool, Usage};
pub use read::{Change, File, LineCount, Logged, Mode};
pub use refs::BranchMove;
pub use remote::{Heads, Remote};
pub use repository::Repository;
pub use seal::{PastCommit, Seal};
pub use secrets::removed_secrets;
pub use slot::Purpose;
pub use snapshot::Snapshot;
pub use start::Start;
pub use workspace::Workspace;
