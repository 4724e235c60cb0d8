//! Measures setups on a repository's own history.
//!
//! A [`Task`] is a past commit whose tests fail before it and pass after. An attempt is one run of one [`Setup`] on a
//! task, in a sealed copy of the repository. An [`Evaluation`] finds the tasks, makes the attempts and keeps what came of
//! each, and its [`Report`] compares the setups. Terminals and signals are left to the caller.

mod attempt;
mod bench;
mod copies;
mod drawing;
mod evaluation;
mod hidden_tests;
mod limits;
mod mining;
mod page;
mod published;
mod report;
mod runner_settings;
mod seal;
mod setup;
mod statistics;
mod store;
mod table;
mod verdict;

pub use attempt::Outcome;
pub use bench::{Progress, Watcher};
pub use evaluation::{Estimate, Evaluation, Request, SetupEstimate};
pub use limits::Limits;
pub use mining::Task;
pub use page::page;
pub use report::{Conclusion, Report};
pub use setup::Setup;
pub use table::{HEADS, LEGEND, cells, cost};
