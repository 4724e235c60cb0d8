//! What is shown of a run, and what a person can do to it, for the terminal, the web page and the MCP server alike.
//!
//! All of it is made from the journal. Nothing here draws on a screen, or holds a run.

pub mod actions;
mod board;
pub mod candidates;
mod detail;
mod excerpt;
mod in_hand;
mod label;
mod lookup;
mod markdown;
pub mod narration;
mod next;
pub mod outline;
mod overview;
mod plain;
mod progress;
mod project;
mod report;
mod stats;
mod trail;
mod unjudged;
pub mod words;

pub use detail::{Context, Detail, DetailView, ListEntry, Listings, Part};
pub use gatecrew_workspace::BranchTips;
pub use in_hand::{InHand, task_named};
pub use label::{Label, Mark};
pub use lookup::{FoundRun, journal_of, latest_runs};
pub use markdown::inert;
pub use next::{Next, short_commands};
pub use overview::Overview;
pub use plain::Plain;
pub use progress::{Progress, TaskOverview, TaskStatus};
pub use project::Project;
pub use report::{evidence, findings, report};
pub use stats::{RoleStats, Spent, Stats};
pub use trail::Trail;
pub use unjudged::{unjudged, unjudged_warning};
