//! Tells a run line by line, live or from its journal. On a terminal, a last line shows what is going on now.

use std::collections::BTreeMap;

use anstyle::Style;
use gatecrew_engine::{Action, Checked, Effect, Ending, Entry, Event, Input, Key, Outcome, Ruling};
use gatecrew_runtime::view::words::{self, duration, money, one_line};
use gatecrew_runtime::{Observer, Record, Row, Told};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;

use super::{BAD, DIM, GOOD, NAME, PLAIN, WARN, narrate, paint, say, style_of};

/// The most lines of a failure that are narrated.
const FAILURE_LINES: usize = 6;
/// Without a terminal, a countdown is repeated this often, in seconds.
const REMINDER: i64 = 60;

pub struct Narrator {
    /// `None` when the narration is the command's result, and goes to stdout.
    status: Option<ProgressBar>,
    busy: BTreeMap<Key, Busy>,
    at: i64,
}

struct Busy {
    who: String,
    since: i64,
    /// For a wait: when it ends, and when that was last said, in Unix seconds.
    countdown: Option<(i64, i64)>,
    /// It runs beside the workflow, and matters only if something asks for its result.
    quiet: bool,
}

impl Narrator {
    pub fn live() -> Self {
        let style = ProgressStyle::with_template("{wide_msg:.dim}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        Self { status: Some(ProgressBar::new_spinner().with_style(style)), busy: BTreeMap::new(), at: 0 }
    }

    pub fn replay() -> Self {
        Self { status: None, busy: BTreeMap::new(), at: 0 }
    }

    fn line(&self, who: &str, style: Style, text: &str) {
        let who = paint(NAME, &format!("{:10}", one_line(who, 40)));
        let line = format!(
            "{} {who} {}",
            paint(DIM, &format!("{:>7}", duration(self.at))),
            paint(style, &one_line(text, 400))
        );
        match &self.status {
            Some(status) => status.suspend(|| narrate(line)),
            None => say(line),
        }
    }

    fn requested(&mut self, key: &Key, effect: &Effect, now: i64) {
        let mut busy = Busy { who: String::new(), since: now, countdown: None, quiet: false };
        match effect {
            Effect::Call(call) => {
                busy.who =
                    call.task.as_ref().map_or(call.role.clone(), |task| format!("{}/{}", task.id, call.role));
                let attempt =
                    if call.attempt > 1 { format!(", attempt {}", call.attempt) } else { String::new() };
                self.line(
                    &busy.who,
                    DIM,
                    &format!("starts round {}{attempt} on {}", call.round, call.backend),
                );
            }
            Effect::RunChecks(_) if key.0.starts_with("base/") => {
                (busy.who, busy.quiet) = ("base".into(), true)
            }
            Effect::Probe(_) => (busy.who, busy.quiet) = ("new tests".into(), true),
            Effect::RunChecks(_) => busy.who = "checks".into(),
            Effect::Shell(_) => busy.who = key.0.clone(),
            Effect::Wait(wait) => {
                (busy.who, busy.countdown) = ("quota".into(), Some((wait.until, now / 1000)));
                self.line(
                    &busy.who,
                    WARN,
                    &format!("{}; waiting {}", wait.why, duration(wait.until * 1000 - now)),
                );
            }
            _ => return,
        }
        self.busy.insert(key.clone(), busy);
    }

    fn finished(&mut self, record: &Record, key: &Key, outcome: &Outcome) {
        let busy = self.busy.remove(key);
        let (who, quiet) = busy.map_or_else(|| (key.0.clone(), false), |busy| (busy.who, busy.quiet));
        match outcome {
            Outcome::Called(called) => {
                let Some(call) = record.summary.call(key) else { return };
                let (style, said) = match &called.ending {
                    Ending::Reported { report, .. } if !report.summary.is_empty() => {
                        (PLAIN, format!(": \"{}\"", one_line(&report.summary, 200)))
                    }
                    Ending::Reported { .. } => (PLAIN, String::new()),
                    _ => (WARN, String::new()),
                };
                let cost =
                    called.usage.cost_usd.map(|usd| format!(" ({})", money(Some(usd)))).unwrap_or_default();
                self.line(&call.role, style, &format!("{}{said}{cost}", words::ending(call)));
            }
            Outcome::Checked(checked) => {
                let results = match &**checked {
                    Checked::Ran(results) => results.as_slice(),
                    Checked::SetupFailed(result) => std::slice::from_ref(result),
                };
                for result in results {
                    match (result.passed, quiet) {
                        (true, true) => {}
                        (false, true) => {
                            self.line(&who, WARN, &format!("{} is red before any change", result.name))
                        }
                        (true, false) => self.line(&who, GOOD, &format!("✓ {} passed", result.name)),
                        (false, false) => {
                            self.line(&who, BAD, &format!("✗ {} is red", result.name));
                            let lines =
                                result.excerpt.lines().filter(|line| line.contains(char::is_alphanumeric));
                            lines.take(FAILURE_LINES).for_each(|line| self.line("", DIM, line));
                        }
                    }
                }
            }
            Outcome::Broken(why) => self.line(&who, BAD, why),
            _ => {}
        }
    }

    fn event(&self, event: &Event) {
        match event {
            Event::Ruled { name, ruling: Ruling::Rejected { round, of }, .. } => {
                self.line("gate", WARN, &format!("{name} says no (round {round} of {of})"));
            }
            Event::Ruled { ruling: Ruling::Waived(why), .. } => self.line("gate", WARN, why),
            Event::Raised { finding, .. } if finding.source != "check" => {
                let place = finding.place().map(|place| format!(" ({place})")).unwrap_or_default();
                let style = if finding.remark.severity.blocks() { BAD } else { PLAIN };
                let text =
                    format!("✗ {} {} {}{place}", finding.id, finding.remark.severity, finding.remark.title);
                self.line(&finding.source, style, &text);
            }
            Event::Answered { claim, by, result, .. } => {
                let met = *result == gatecrew_report::ClaimResult::Met;
                let text = format!(
                    "{} {} {result}: {}",
                    if met { '✓' } else { '✗' },
                    claim.id,
                    one_line(&claim.text, 100)
                );
                self.line(by, if met { GOOD } else { WARN }, &text);
            }
            Event::Waived(waiver) => {
                self.line("waived", WARN, &format!("{}: {}", waiver.what, waiver.reason))
            }
            Event::Stopped(stop) if self.status.is_none() => {
                self.line(
                    "run",
                    style_of(stop.status),
                    &format!("{} {}", stop.status, stop.reason.as_deref().unwrap_or_default()),
                );
            }
            _ => {}
        }
    }
}

impl Observer for Narrator {
    fn row(&mut self, record: &Record, row: &Row) {
        let summary = &record.summary;
        self.at = summary.active_millis + row.at - summary.updated_at;
        match &row.told {
            Told::Entry(Entry::Input(Input::Started(start))) => {
                let sandbox = record.run.origin.sandbox.as_deref().unwrap_or("none");
                let text = format!(
                    "{}: workflow {}, branch {}, sandbox {sandbox}",
                    record.run.id, start.plan.workflow.name, start.branch
                );
                self.line("run", PLAIN, &text);
            }
            Told::Entry(Entry::Input(Input::Continued { action, .. })) => {
                let verb = match action {
                    Action::Resume(_) => "is resumed",
                    Action::Answer(_) => "has your answer",
                    Action::Revise(_) => "has your feedback",
                    Action::Update { .. } => "is being updated",
                };
                self.line("run", PLAIN, &format!("{} {verb}", record.run.id));
            }
            Told::Entry(Entry::Input(Input::Noted(note))) => self.line("note", WARN, note),
            Told::Entry(Entry::Input(Input::Halted(_))) => {
                self.line("run", WARN, "stopping, once the work in hand is saved")
            }
            Told::Entry(Entry::Input(Input::Finished { key, outcome })) => {
                self.finished(record, key, outcome)
            }
            Told::Entry(Entry::Requested { key, effect }) => self.requested(key, effect, row.at),
            Told::Entry(Entry::Event(event)) => self.event(event),
            Told::Activity { key, text } => match self.busy.get(key) {
                Some(busy) if !busy.quiet => self.line(&busy.who, DIM, text),
                _ => {}
            },
            Told::Receipt { .. } => {}
        }
        self.tick(record);
    }

    fn tick(&mut self, record: &Record) {
        let Some(status) = self.status.clone() else { return };
        let now = Timestamp::now().as_millisecond();
        self.at = record.summary.active_millis + now - record.summary.updated_at;
        let (mut doing, mut reminders) = (Vec::new(), Vec::new());
        for busy in self.busy.values_mut() {
            let Some((until, said)) = &mut busy.countdown else {
                doing.push(format!("{} {}", one_line(&busy.who, 40), duration(now - busy.since)));
                continue;
            };
            doing.push(format!("next try in {}", duration(*until * 1000 - now)));
            if status.is_hidden() && now / 1000 - *said >= REMINDER {
                *said = now / 1000;
                reminders.extend(doing.last().cloned());
            }
        }
        reminders.iter().for_each(|reminder| self.line("quota", WARN, reminder));
        status.set_message(doing.join(" · "));
    }
}

impl Drop for Narrator {
    fn drop(&mut self) {
        if let Some(status) = &self.status {
            status.finish_and_clear();
            narrate("");
        }
    }
}
