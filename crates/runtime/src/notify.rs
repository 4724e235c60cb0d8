//! Tells the person that a run has stopped, through their `notify` command.

use std::time::Duration;

use gatecrew_error::Result;
use gatecrew_journal::Record;
use gatecrew_plan::Problem;
use gatecrew_process::{Exit, Flow, Job, Stream, redact};

const DEADLINE: Duration = Duration::from_secs(10);

/// Runs the command, if there is one, with `summary` on its stdin.
pub fn notify(record: &Record, summary: impl FnOnce() -> String) -> Result<()> {
    let Some(command) = &record.summary.start.plan.settings.notify else { return Ok(()) };
    let mut job = Job::new("/bin/sh", &record.run.origin.root);
    job.args = vec!["-c".into(), command.into()];
    job.stdin = redact(&summary()).into_bytes();
    job.deadlines.total = DEADLINE;
    // The command is the person's own, and runs nothing that an agent wrote.
    job.env = std::env::vars_os().collect();
    job.env.push(("GATECREW_RUN".into(), record.run.id.clone().into()));
    job.env.push(("GATECREW_STATUS".into(), record.summary.status.to_string().into()));
    let how = match gatecrew_process::run(job, &mut |_: Stream, _: &[u8]| Flow::Continue)? {
        Exit::Code(0) => return Ok(()),
        Exit::Code(code) => format!("it exited with {code}"),
        Exit::TimedOut => format!("it took over {} seconds", DEADLINE.as_secs()),
        _ => "it was killed".into(),
    };
    Err(Problem::new(how).into())
}
