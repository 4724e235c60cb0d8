//! When each call, check and merge ran, and which of them the run had to wait for.
//!
//! Times are milliseconds of work since the start, so a night spent paused takes no room. The journal has each
//! request right after the outcome that led to it, so the critical path is read off and not estimated.

use std::collections::{BTreeSet, HashMap};

use gatecrew_journal::{Content, Row, Summary};
use gatecrew_protocol::{
    Blob, CheckResult, Effect, Ending, Entry, Event, Input, Key, Outcome, Place, Status, TaskState,
};
use gatecrew_report::{Verdict, shorten};
use jiff::Timestamp;
use serde::Serialize;

use super::evidence::telling;
use crate::words::{ending, one_line};

/// The most characters of a summary that come with the timeline. The whole message is a part of its own.
const SAID: usize = 600;

#[derive(Default)]
pub(super) struct Timeline {
    spans: Vec<Span>,
    pauses: Vec<Pause>,
    by_key: HashMap<Key, usize>,
    open: BTreeSet<usize>,
    /// For each effect too quick to be shown, the span that led to it.
    quick: HashMap<Key, Option<usize>>,
    /// The key of the span of each task that is in the merge queue.
    queued: HashMap<Place, Key>,
    /// The span that led to the rows now being read.
    cause: Option<usize>,
    previous_at: i64,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Work,
    Review,
    Check,
    Merge,
    Other,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Mark {
    Done,
    Good,
    Bad,
}

#[derive(Serialize)]
pub(super) struct Span {
    #[serde(serialize_with = "crate::plain::as_text")]
    pub key: Key,
    kind: Kind,
    label: String,
    task: Option<String>,
    start: i64,
    end: Option<i64>,
    mark: Option<Mark>,
    /// How it ended, or until then what it is doing.
    note: String,
    said: String,
    /// Backend, model, round and attempt.
    facts: Vec<String>,
    cost_usd: Option<f64>,
    /// An agent's whole message.
    message: Option<Blob>,
    /// Each command's name, whether it passed, and its output.
    logs: Vec<(String, bool, Blob)>,
    #[serde(skip)]
    cause: Option<usize>,
}

#[derive(Serialize)]
struct Pause {
    at: i64,
    millis: i64,
}

#[derive(Serialize)]
pub(super) struct Chart<'a> {
    now: i64,
    spans: &'a [Span],
    pauses: &'a [Pause],
    /// Indices of `spans`, first to last.
    critical: Vec<usize>,
}

impl Span {
    pub fn name(&self) -> String {
        self.task.as_ref().map_or_else(|| self.label.clone(), |task| format!("{task}/{}", self.label))
    }

    fn checked(&mut self, results: &[CheckResult]) {
        let red: Vec<&CheckResult> = results.iter().filter(|result| !result.passed).collect();
        let names: Vec<&str> = red.iter().map(|result| result.name.as_str()).collect();
        (self.mark, self.note) = match red.first() {
            None => (Some(Mark::Good), "passed".into()),
            Some(_) => (Some(Mark::Bad), format!("red: {}", names.join(", "))),
        };
        self.said = red.iter().flat_map(|result| telling(result)).collect::<Vec<_>>().join("\n");
        self.logs =
            results.iter().filter_map(|one| Some((one.name.clone(), one.passed, one.log.clone()?))).collect();
    }

    fn finish(&mut self, summary: &Summary, outcome: &Outcome) {
        (self.mark, self.note) = (Some(Mark::Done), "done".into());
        match outcome {
            Outcome::Called(called) => {
                self.note =
                    summary.call(&self.key).map(|call| one_line(&ending(call), SAID)).unwrap_or_default();
                self.facts.extend(called.model.clone());
                self.cost_usd = called.usage.cost_usd;
                self.message.clone_from(&called.message);
                self.mark = Some(match &called.ending {
                    Ending::Reported { report, .. } => {
                        self.said = shorten(&report.summary, SAID);
                        match report.verdict {
                            Some(Verdict::Approve) => Mark::Good,
                            Some(Verdict::Revise) => Mark::Bad,
                            None => Mark::Done,
                        }
                    }
                    Ending::Interrupted => Mark::Done,
                    _ => Mark::Bad,
                });
            }
            Outcome::Checked(checked) => self.checked(checked.results()),
            Outcome::Ran(ran) if ran.result.is_some() => self.checked(ran.result.as_slice()),
            Outcome::Ran(_) | Outcome::Interrupted => self.note = "interrupted".into(),
            Outcome::Broken(why) => (self.mark, self.note) = (Some(Mark::Bad), one_line(why, SAID)),
            _ => {}
        }
    }
}

impl Timeline {
    pub fn take(&mut self, summary: &Summary, row: &Row) {
        match &row.content {
            Content::Entry(Entry::Requested { key, effect }) => self.request(summary, key, effect),
            Content::Entry(Entry::Input(Input::Finished { key, outcome })) => {
                match self.close(summary, key) {
                    Some(index) => {
                        self.spans[index].finish(summary, outcome);
                        self.cause = Some(index);
                    }
                    None => self.cause = self.quick.remove(key).unwrap_or(self.cause),
                }
            }
            Content::Entry(Entry::Input(Input::Continued { .. })) => {
                self.pauses.push(Pause { at: summary.active_millis, millis: row.at - self.previous_at });
            }
            Content::Entry(Entry::Event(Event::Task { path, state })) => self.queue(summary, path, *state),
            Content::Entry(Entry::Event(Event::Restarted)) => {
                for index in std::mem::take(&mut self.open) {
                    let span = &mut self.spans[index];
                    (span.end, span.note) = (Some(summary.active_millis), "interrupted".into());
                }
            }
            Content::Activity { key, text } => {
                if let Some(&index) = self.by_key.get(key).filter(|index| self.open.contains(index)) {
                    self.spans[index].note.clone_from(text);
                }
            }
            _ => {}
        }
        self.previous_at = row.at;
    }

    fn request(&mut self, summary: &Summary, key: &Key, effect: &Effect) {
        let (kind, label) = match effect {
            Effect::Call(call) if call.subject.is_some() => (Kind::Review, call.role.as_str()),
            Effect::Call(call) => (Kind::Work, call.role.as_str()),
            Effect::RunChecks(run) => (Kind::Check, if run.is_clean { "clean checks" } else { "checks" }),
            Effect::Probe(_) | Effect::Prove(_) => (Kind::Check, "new tests"),
            Effect::Spoil(_) => (Kind::Check, "untested code"),
            Effect::AwaitCi(_) => (Kind::Other, "CI"),
            Effect::Shell(_) => (Kind::Other, "command"),
            Effect::Wait(_) => (Kind::Other, "waiting"),
            Effect::Mutate(_) => (Kind::Check, "mutation"),
            Effect::Track(_) => (Kind::Other, "tracker"),
            _ if effect.is_slow() => (Kind::Other, "remote"),
            _ => {
                self.quick.insert(key.clone(), self.cause);
                return;
            }
        };
        let span = self.begin(summary, key.clone(), kind, label);
        match effect {
            Effect::Call(call) => {
                span.facts = vec![format!("round {}", call.round), call.backend.clone()];
                span.facts.extend(call.candidate.map(|number| format!("candidate {number}")));
                span.facts.extend((call.attempt > 1).then(|| format!("attempt {}", call.attempt)));
            }
            Effect::Wait(wait) => span.note.clone_from(&wait.why),
            _ if span.key.place.is_on_base() => span.label = "base checks".into(),
            _ => {}
        }
    }

    /// A task's time in the merge queue is a span too.
    fn queue(&mut self, summary: &Summary, task: &Place, state: TaskState) {
        if state == TaskState::Queued {
            let key = Key::from(task.clone()).piece(format!("queued@{}", self.spans.len()));
            self.queued.insert(task.clone(), key.clone());
            self.begin(summary, key, Kind::Merge, "merge").note = "in the merge queue".into();
            return;
        }
        let Some(index) = self.queued.remove(task).and_then(|key| self.close(summary, &key)) else { return };
        let span = &mut self.spans[index];
        let (mark, note) =
            if state == TaskState::Merged { (Mark::Good, "merged") } else { (Mark::Bad, "sent back") };
        (span.mark, span.note, span.cause) = (Some(mark), note.into(), self.cause);
        self.cause = Some(index);
    }

    fn begin(&mut self, summary: &Summary, key: Key, kind: Kind, label: &str) -> &mut Span {
        let index = self.spans.len();
        self.by_key.insert(key.clone(), index);
        self.open.insert(index);
        self.spans.push(Span {
            task: key.place.task_id().map(str::to_owned),
            key,
            kind,
            label: label.to_owned(),
            start: summary.active_millis,
            end: None,
            mark: None,
            note: String::new(),
            said: String::new(),
            facts: Vec::new(),
            cost_usd: None,
            message: None,
            logs: Vec::new(),
            cause: self.cause,
        });
        &mut self.spans[index]
    }

    fn close(&mut self, summary: &Summary, key: &Key) -> Option<usize> {
        let index = self.by_key.get(key).copied().filter(|index| self.open.remove(index))?;
        self.spans[index].end = Some(summary.active_millis);
        Some(index)
    }

    pub fn unfinished(&self) -> impl Iterator<Item = &Span> {
        self.open.iter().map(|&index| &self.spans[index])
    }

    pub fn millis(&self, key: &Key) -> Option<i64> {
        let span = &self.spans[*self.by_key.get(key)?];
        Some(span.end? - span.start)
    }

    /// The latest first.
    pub fn messages(&self) -> impl Iterator<Item = &Blob> {
        self.spans.iter().rev().flat_map(|span| &span.message)
    }

    /// The latest first.
    pub fn logs(&self) -> impl Iterator<Item = &Blob> {
        self.spans.iter().rev().flat_map(|span| &span.logs).map(|(.., blob)| blob)
    }

    /// While the run is live, the path leads to what it has been waiting for the longest.
    pub fn chart(&self, summary: &Summary) -> Chart<'_> {
        let awaited = self.open.iter().copied().find(|&index| !self.spans[index].key.place.is_on_base());
        let last = awaited.filter(|_| summary.status == Status::Running).or(self.cause);
        let mut critical: Vec<usize> =
            std::iter::successors(last, |&index| self.spans[index].cause).collect();
        critical.reverse();
        Chart {
            now: summary.active_until(Timestamp::now().as_millisecond()),
            spans: &self.spans,
            pauses: &self.pauses,
            critical,
        }
    }
}
