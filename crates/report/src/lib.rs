//! What an agent reports at the end of a call.

mod report;

pub use report::{ClaimAnswer, ClaimResult, Kind, Remark, Report, Severity, Status, Task, Usage, Verdict};
