//! What an agent reports at the end of a call, and how it is read from the final message.

mod account;
mod dissent;
mod error;
mod fields;
mod find;
mod form;
mod json;
mod keyword;
mod lines;
mod markdown;
mod read;
mod remarks;
mod report;
mod spawn;
mod testing;
mod text;
mod verdict;
mod words;

pub use error::ReadError;
pub use read::{Expected, Reading, has_report, read, read_reply};
pub use report::{
    Break, ClaimAnswer, ClaimResult, Issue, Kind, Report, ReportedFinding, Severity, Status, Task, Usage,
    Verdict,
};
pub use text::{headline, is_control, normalized, shorten};
