//! Final messages as agents write them, and what they are taken to mean.

mod dissent;
mod forms;
mod habits;
mod json;
mod properties;
mod remarks;
mod testing;

use gatecrew_report::{Expected, ReadError, Report, read};

const REVIEW: Expected = Expected { verdict: true, tasks: false, tests: false, advice: false };
const PLAN: Expected = Expected { verdict: false, tasks: true, ..REVIEW };

fn fenced(json: &str) -> String {
    format!("Notes.\n\n```json\n{json}\n```")
}

fn review(message: &str) -> Result<Report, ReadError> {
    read(message, REVIEW).map(|reading| reading.report)
}
