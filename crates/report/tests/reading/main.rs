//! Final messages as agents write them, and what they are taken to mean.

mod forms;
mod habits;
mod json;
mod properties;

use gatecrew_report::{Owed, ReadError, Report, read};

const REVIEW: Owed = Owed { verdict: true, tasks: false };
const PLAN: Owed = Owed { verdict: false, tasks: true };

fn fenced(json: &str) -> String {
    format!("Notes.\n\n```json\n{json}\n```")
}

fn review(message: &str) -> Result<Report, ReadError> {
    read(message, REVIEW).map(|reading| reading.report)
}
