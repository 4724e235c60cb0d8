//! `try`: one process at a time serves a run's work, and leaves the addresses in a file that it keeps locked.

use std::fs::{self, File};
use std::io::Write;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use gatecrew_error::{At, Result};
use gatecrew_journal::{Journal, Record};
use gatecrew_plan::Problem;
use gatecrew_process::Stop;
use gatecrew_protocol::{Key, Place, Segment, ToTry};

use crate::perform::{EffectContext, Performer};

/// Nobody may come back to a question, and its services must not run for ever.
const LONGEST: Duration = Duration::from_hours(12);
const POLL: Duration = Duration::from_millis(100);

/// The files that an open question asks the person to try.
pub fn asked_to_try(record: &Record) -> Option<&ToTry> {
    record.summary.questions.iter().find_map(|question| question.to_try.as_deref())
}

/// Gives `tell` a line for each service once all are ready. Returns when the question about them has been answered, the
/// work has changed or `stop` has fired, and at once if another process is serving the same files.
pub fn try_out(mut record: Record, journal: &Journal, stop: &Stop, tell: impl FnOnce(&str)) -> Result<()> {
    if record.summary.start.plan.settings.services.is_empty() {
        let problem = Problem::new("the run has no services to start");
        return Err(problem
            .hint("name your app's command under [services] in the config, for later runs")
            .into());
    }
    let wanted = |record: &Record| {
        let head = || ToTry { commit: record.summary.head.commit.clone(), setup: None };
        (asked_to_try(record).is_some(), asked_to_try(record).cloned().unwrap_or_else(head))
    };
    let (first, path) = (wanted(&record), record.home.blobs(&record.run.id).join("addresses"));
    let mut file = File::options().create(true).append(true).open(&path).at(&path)?;
    let heading = format!("{} {}\n", first.0, first.1.commit);
    while file.try_lock().is_err() {
        if let Some(addresses) = fs::read_to_string(&path).at(&path)?.strip_prefix(&heading) {
            tell(addresses.trim_end());
            return Ok(());
        }
        if !stop.sleep(POLL) {
            return Ok(());
        }
    }
    file.set_len(0).at(&path)?;

    let mechanism = crate::isolation::mechanism(record.run.origin.sandbox.is_some())?;
    let mut performer = Performer::new(&record, &record.repository()?, mechanism)?;
    performer.stop = stop.clone();
    performer.keep_environment()?;
    // The run has said so if these can't be used.
    let _ = performer.take_cures();
    let key = Key::from(Place::default().join(Segment::Piece("try".into())));
    let context = EffectContext::new(key, None, stop.clone(), mpsc::channel().0);
    let (began, mut tell) = (Instant::now(), Some(tell));
    performer.serve_while(&context, &first.1, |ports| {
        if let Some(tell) = tell.take() {
            let lines: String =
                ports.iter().map(|(name, port)| format!("{name}: http://127.0.0.1:{port}\n")).collect();
            file.write_all(format!("{heading}{lines}").as_bytes()).at(&path)?;
            tell(lines.trim_end());
        }
        record.catch_up(journal, |_, _| Ok(()))?;
        Ok(wanted(&record) == first && began.elapsed() < LONGEST && path.exists())
    })
}
