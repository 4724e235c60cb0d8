//! Each test's result, from what test runners print and report.
//!
//! [`Request`] says how to ask runners for their results through the environment, a [`Collector`] reads what
//! comes back, and [`Results`] can be compared with those of another commit. Nothing here opens a file or starts a
//! process.

mod added;
mod collector;
mod compare;
mod console;
mod names;
mod reports;
mod request;
mod script;
mod tally;

pub use added::{AddedTest, is_called, never_ran};
pub use collector::{Collector, Results};
pub use compare::{Lost, fixed, lost};
pub use reports::{Unreadable, report_folders};
pub use request::{FOLDER, Request};
pub use script::script;

/// A regular expression that is compiled when it is first used.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new($source).expect("the patterns are fixed and tested")
        });
        &*PATTERN
    }};
}
use pattern;
