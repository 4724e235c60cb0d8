//! Tells a run line by line, live or from its journal.

use std::collections::{BTreeMap, HashMap, HashSet};

use gatecrew_journal::{Content, Record, Row, Summary};
use gatecrew_protocol::{
    Action, CheckResult, Effect, Ending, Entry, Event, Input, Key, Outcome, Place, Planned, Ruling, Source,
    Status, TaskState, Tree,
};

use crate::board::{Board, Column};
use crate::excerpt::telling_lines;
use crate::progress::blockers;
use crate::words::{self, count, duration, money, one_line};

/// Without a terminal, a countdown is repeated this often, in seconds.
const REMINDER: i64 = 60;
/// With more tasks than this, their routine is left to the live block.
const FEW_TASKS: usize = 8;

/// One thing that has happened.
pub struct Line {
    /// Milliseconds of work since the start.
    pub at: i64,
    pub who: String,
    pub tone: Tone,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Quiet,
    Good,
    Warning,
    Bad,
}

/// Who is listening, which decides what is worth a line.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Audience {
    /// They follow a run that this process drives, and get its result at the end.
    #[default]
    Following,
    /// Likewise, and they also see a block of what is going on now.
    Watching,
    /// They read it from the journal.
    Reading,
}

#[derive(Default)]
pub struct Narration {
    audience: Audience,
    /// Those that have not been handed out yet.
    lines: Vec<Line>,
    /// Made at the first row, since a run that is resumed has tasks already.
    board: Option<Board>,
    /// How many criteria each task has, by id.
    criteria: HashMap<String, usize>,
    busy: BTreeMap<Key, Busy>,
    /// The failures that have been told: the files, the check, and its telling lines without their numbers.
    failures: HashSet<(Tree, String, String)>,
    at: i64,
}

struct Busy {
    who: String,
    since: i64,
    /// What it last said that it was doing.
    doing: String,
    /// For a wait: when it ends, and when that was last said, in Unix seconds.
    countdown: Option<(i64, i64)>,
    /// It runs beside the workflow, and matters only if something asks for its result.
    quiet: bool,
}

/// `name`, after the task that `place` lies in and before its candidate.
fn within(place: &Place, name: &str) -> String {
    let name = words::numbered(name, place.candidate());
    place.task_id().map(|task| format!("{task}/{name}")).unwrap_or(name)
}

impl Narration {
    pub fn new(audience: Audience) -> Self {
        Self { audience, ..Self::default() }
    }

    pub fn has_tasks(&self) -> bool {
        self.board.as_ref().is_some_and(|board| board.total() > 0)
    }

    /// Whether so little is going on that each new thing matters.
    pub fn is_calm(&self) -> bool {
        self.busy.len() <= FEW_TASKS
    }

    /// A line for each thing that is under way at `now`, the oldest first.
    pub fn running(&self, now: i64) -> impl ExactSizeIterator<Item = String> {
        let mut busy: Vec<&Busy> = self.busy.values().collect();
        busy.sort_by_key(|busy| busy.since);
        busy.into_iter().map(move |busy| {
            let doing = busy.countdown.map_or_else(|| busy.doing.clone(), |(until, _)| next_try(until, now));
            format!("{:>7} {:14} {doing}", duration(now - busy.since), one_line(&busy.who, 40))
        })
    }

    /// Lines about the tasks that are not under way.
    pub fn tasks(&self, summary: &Summary) -> Vec<String> {
        self.board.iter().flat_map(|board| board.lines(summary)).collect()
    }

    /// The countdowns that are due to be repeated at `now`.
    pub fn reminders(&mut self, summary: &Summary, now: i64) -> Vec<Line> {
        let countdowns = self.busy.values_mut().filter_map(|busy| busy.countdown.as_mut());
        let remind = |(until, said): &mut (i64, i64)| {
            *said = now / 1000;
            Line {
                at: summary.active_until(now),
                who: "quota".into(),
                tone: Tone::Warning,
                text: next_try(*until, now),
            }
        };
        countdowns.filter(|(_, said)| now / 1000 - *said >= REMINDER).map(remind).collect()
    }

    fn line(&mut self, who: &str, tone: Tone, text: &str) {
        self.lines.push(Line { at: self.at, who: one_line(who, 40), tone, text: one_line(text, 400) });
    }

    /// Whether what goes well is left to the live block.
    fn is_crowded(&self) -> bool {
        let is_full = |board: &Board| board.total() > FEW_TASKS && board.is_open();
        self.audience == Audience::Watching && self.board.as_ref().is_some_and(is_full)
    }

    fn requested(&mut self, summary: &Summary, key: &Key, effect: &Effect, now: i64) {
        let mut busy =
            Busy { who: String::new(), since: now, doing: String::new(), countdown: None, quiet: false };
        match effect {
            Effect::Call(call) => {
                busy.who =
                    call.task.as_ref().map_or(call.role.clone(), |task| format!("{}/{}", task.id, call.role));
                self.criteria.extend(call.task.as_ref().map(|task| (task.id.clone(), task.criteria.len())));
                busy.who.extend(call.candidate.filter(|_| !call.is_an_authors()).map(|it| format!(" #{it}")));
                let backend =
                    summary.call(key).map_or(call.backend.clone(), |it| words::played_by(summary, it));
                let mut text = format!("starts{} on {backend}", if call.round > 1 { " again" } else { "" });
                if call.subject.is_none() && !call.findings.is_empty() {
                    text += &format!(", with {} to address", count(call.findings.len(), "finding"));
                }
                if call.attempt > 1 {
                    text += &format!(", attempt {}", call.attempt);
                }
                if !self.is_crowded() {
                    self.line(&busy.who, Tone::Quiet, &text);
                }
            }
            Effect::RunChecks(_) if key.place.is_on_base() => (busy.who, busy.quiet) = ("base".into(), true),
            Effect::Spoil(_) => (busy.who, busy.quiet) = ("can the checks fail".into(), true),
            Effect::Probe(_) | Effect::Prove(_) => (busy.who, busy.quiet) = ("new tests".into(), true),
            Effect::RunChecks(run) if run.is_clean => busy.who = within(&key.place, "clean checks"),
            Effect::RunChecks(_) => busy.who = within(&key.place, "checks"),
            Effect::Track(_) => busy.who = within(&key.place, "tracker"),
            Effect::AwaitCi(_) => busy.who = "CI".into(),
            Effect::Fetch(_) | Effect::Propose(_) => busy.who = "pull request".into(),
            Effect::Mutate(_) => busy.who = within(&key.place, "mutation"),
            Effect::Shell(_) => busy.who = key.place.to_string(),
            Effect::Wait(wait) => {
                (busy.who, busy.countdown) = ("quota".into(), Some((wait.until, now / 1000)));
                self.line(
                    &busy.who,
                    Tone::Warning,
                    &format!("{}; waiting {}", wait.why, duration(wait.until * 1000 - now)),
                );
            }
            _ => return,
        }
        self.busy.insert(key.clone(), busy);
    }

    fn finished(&mut self, record: &Record, key: &Key, outcome: &Outcome) {
        let (busy, routine) = (self.busy.remove(key), !self.is_crowded());
        let (who, quiet) = busy.map_or_else(|| (key.place.to_string(), false), |busy| (busy.who, busy.quiet));
        match outcome {
            Outcome::Called(called) => {
                let Some(call) = record.summary.call(key) else { return };
                let (tone, said) = match &called.ending {
                    Ending::Reported { report, .. } if !report.summary.is_empty() => {
                        (Tone::Plain, format!(": \"{}\"", one_line(&report.summary, 200)))
                    }
                    Ending::Reported { .. } => (Tone::Plain, String::new()),
                    _ => (Tone::Warning, String::new()),
                };
                let cost =
                    called.usage.cost_usd.map(|usd| format!(" ({})", money(Some(usd)))).unwrap_or_default();
                let who = words::caller(call);
                let who = call.task.as_ref().map(|task| format!("{task}/{who}")).unwrap_or(who);
                if routine || tone == Tone::Warning {
                    self.line(&who, tone, &format!("{}{said}{cost}", words::ending(call)));
                }
            }
            Outcome::Checked(checked) => {
                for result in checked.results() {
                    match (result.passed, quiet) {
                        (true, _) if quiet || !routine => {}
                        (false, true) => self.line(
                            &who,
                            Tone::Warning,
                            &format!("{} is red before any change", result.name),
                        ),
                        (true, _) => self.line(&who, Tone::Good, &format!("✓ {} passed", result.name)),
                        (false, false) => self.red(&who, result),
                    }
                }
            }
            Outcome::Mutated(mutated) if routine && !mutated.mutants.is_empty() => {
                self.line(&who, Tone::Plain, &mutated.tally())
            }
            Outcome::Broken(why) => self.line(&who, Tone::Bad, why),
            _ => {}
        }
    }

    /// A red check runs again before an author hears of it, and that should not look like a loop.
    fn red(&mut self, who: &str, result: &CheckResult) {
        let lines = telling_lines(&result.excerpt);
        let gist = lines.concat().replace(|letter: char| letter.is_ascii_digit(), "");
        if !self.failures.insert((result.tree.clone(), result.name.clone(), gist)) {
            return self.line(who, Tone::Bad, &format!("✗ {} is red again on the same files", result.name));
        }
        self.line(who, Tone::Bad, &format!("✗ {} is red", result.name));
        let most = if self.is_crowded() { 1 } else { usize::MAX };
        lines.into_iter().take(most).for_each(|line| self.line("", Tone::Quiet, line));
    }

    fn planned(&mut self, summary: &Summary, tasks: &[Planned]) {
        let board = self.board.get_or_insert_default();
        tasks.iter().for_each(|task| board.add(summary, task, TaskState::Waiting));
        let issue = summary.issue.as_ref().map(|issue| format!(" for {}", issue.key));
        self.line("plan", Tone::Plain, &(count(tasks.len(), "task") + issue.as_deref().unwrap_or_default()));
        let lists = issue.is_some() || !self.is_crowded();
        for (index, task) in tasks.iter().enumerate().filter(|_| lists) {
            let twig = issue.as_ref().map_or("", |_| if index + 1 == tasks.len() { "└ " } else { "├ " });
            let state = match blockers(summary, &task.after).cloned().collect::<Vec<_>>() {
                waits if waits.is_empty() => "Ready".into(),
                waits => format!("Blocked by {}", waits.join(", ")),
            };
            self.line(
                &format!("{twig}{}", task.id),
                Tone::Plain,
                &format!("{state}: {} ({})", task.title, task.agent),
            );
        }
    }

    fn moved(&mut self, summary: &Summary, path: &Place, state: TaskState) {
        let (Some(board), Some(record)) = (&mut self.board, summary.task(path)) else { return };
        let (unblocked, id) = (board.update(path, state), &record.task.id);
        if state == TaskState::Merged {
            let mut text = format!("✓ merged ({} of {})", board.count(Column::Merged), board.total());
            match self.criteria.remove(id).unwrap_or(0).max(record.criteria.len()) {
                0 => {}
                1 => text += ", with 1 criterion",
                criteria => text += &format!(", with {criteria} criteria"),
            }
            if !unblocked.is_empty() {
                text += &format!("; unblocked {}", unblocked.join(", "));
            }
            self.line(id, Tone::Good, &text);
        } else if state == TaskState::Dropped {
            self.line(id, Tone::Warning, "dropped");
        }
    }

    fn event(&mut self, record: &Record, event: &Event, at: i64) {
        let summary = &record.summary;
        match event {
            Event::Planned(tasks) => self.planned(summary, tasks),
            Event::Task { path, state } => self.moved(summary, path, *state),
            Event::Asked(question) => question
                .task
                .iter()
                .for_each(|task| self.line(task, Tone::Warning, &format!("is stuck: {}", question.text))),
            Event::Escalated { from, to, question } if to.is_some() || !self.is_crowded() => self.line(
                from,
                Tone::Warning,
                &format!("turns to {}: {question}", to.as_deref().unwrap_or("you")),
            ),
            Event::Candidate(candidate) => {
                if let (standing, Some(why)) = crate::candidates::standing(candidate) {
                    let who = within(&candidate.place, &candidate.role);
                    self.line(
                        &who,
                        if standing == "out" { Tone::Warning } else { Tone::Good },
                        &format!("is {standing}. {why}"),
                    );
                }
            }
            Event::Rewound { step } => {
                self.line(&within(step, "rewind"), Tone::Warning, "the work is set aside, and starts afresh")
            }
            Event::Proposed(pulls) => {
                pulls.iter().for_each(|pull| self.line("pull request", Tone::Good, &pull.url))
            }
            Event::Saved { name, .. } => {
                self.line("saved", Tone::Plain, &record.saved_file(name, at).to_string_lossy())
            }
            Event::Ruled { gate, name, ruling: Ruling::Rejected { round, of } } => {
                self.line(
                    &within(gate, "gate"),
                    Tone::Warning,
                    &format!("{} says no (round {round} of {of})", words::gate(gate, name)),
                );
            }
            Event::Ruled { gate, ruling: Ruling::Waived(why), .. } => {
                self.line(&within(gate, "gate"), Tone::Warning, why)
            }
            Event::Ruled { gate, name, ruling: Ruling::Excused(waived) } => {
                let text = format!(
                    "{} lets it by; waived: {}",
                    words::gate(gate, name),
                    words::ids(waived).join(", ")
                );
                self.line(&within(gate, "gate"), Tone::Warning, &text)
            }
            Event::Discarded { role, files } => {
                self.line("note", Tone::Warning, &words::discarded(role, files))
            }
            Event::ChecksFound(Some(found)) => self.line("note", Tone::Warning, &words::found_checks(found)),
            Event::Restarted => {
                self.busy.clear();
                self.line("note", Tone::Warning, words::RESTARTED)
            }
            Event::Raised { finding, scope } if finding.source == Source::Person => {
                self.line(&within(scope, "you"), Tone::Plain, &format!("said: {}", finding.remark.title));
            }
            Event::Raised { finding, scope } if finding.source != Source::Check => {
                let tone = if finding.remark.severity.blocks() { Tone::Bad } else { Tone::Plain };
                self.line(
                    &within(scope, &finding.source.to_string()),
                    tone,
                    &format!("✗ {}", words::finding(finding)),
                );
            }
            Event::Answered { claim, by, result, .. } => {
                let met = *result == gatecrew_report::ClaimResult::Met;
                let text = format!(
                    "{} {} {result}: {}",
                    if met { '✓' } else { '✗' },
                    claim.id,
                    one_line(&claim.text, 100)
                );
                if !(met && self.is_crowded()) {
                    self.line(by, if met { Tone::Good } else { Tone::Warning }, &text);
                }
            }
            Event::Waived(waiver) => self.line("waived", Tone::Warning, &words::waiver(summary, waiver)),
            Event::Repeated(finding) => self.line("waived", Tone::Warning, &words::repeat(finding)),
            Event::Stopped(stop) if self.audience == Audience::Reading => {
                self.line(
                    "run",
                    tone_of(stop.status),
                    &format!("{} {}", stop.status, stop.reason.as_deref().unwrap_or_default()),
                );
            }
            _ => {}
        }
    }

    /// The lines that tell a row. `record` is the run as that row left it.
    pub fn take(&mut self, record: &Record, row: &Row) -> Vec<Line> {
        let summary = &record.summary;
        self.at = summary.active_millis + row.at - summary.updated_at;
        self.board.get_or_insert_with(|| Board::of(summary));
        match &row.content {
            Content::Entry(Entry::Input(Input::Started(start))) => {
                let sandbox = record.run.origin.sandbox.as_deref().unwrap_or("none");
                let text = format!(
                    "{}: workflow {}, branch {}, sandbox {sandbox}",
                    record.run.id,
                    start.plan.workflow.name,
                    start.kind.name().unwrap_or("none")
                );
                self.line("run", Tone::Plain, &text);
            }
            Content::Entry(Entry::Input(Input::Continued { action, .. } | Input::Steered(action))) => {
                let verb = match action {
                    Action::Resume(_) => "is resumed",
                    Action::Answer(_) => "has your answer",
                    Action::Revise(_) | Action::Address(_) => "has your feedback",
                    Action::Update { .. } => "is being updated",
                    Action::Edit(_) => "has your changes",
                };
                self.line("run", Tone::Plain, &format!("{} {verb}", record.run.id));
            }
            Content::Entry(Entry::Input(Input::Noted(note))) => self.line("note", Tone::Warning, note),
            Content::Entry(Entry::Input(Input::Halted(_))) => {
                self.line("run", Tone::Warning, "stopping, once the work in hand is saved")
            }
            Content::Entry(Entry::Input(Input::Finished { key, outcome })) => {
                self.finished(record, key, outcome)
            }
            Content::Entry(Entry::Requested { key, effect }) => {
                self.requested(&record.summary, key, effect, row.at)
            }
            Content::Entry(Entry::Event(event)) => self.event(record, event, row.at),
            Content::Activity { key, text } => {
                self.busy.get_mut(key).into_iter().for_each(|busy| busy.doing = one_line(text, 200));
                if let Some(busy) = self.busy.get(key).filter(|busy| !busy.quiet)
                    && !self.is_crowded()
                {
                    self.line(&busy.who.clone(), Tone::Quiet, text);
                }
            }
            Content::Receipt { .. } | Content::Entry(Entry::Input(Input::Restarted)) => {}
        }
        std::mem::take(&mut self.lines)
    }
}

fn next_try(until: i64, now: i64) -> String {
    format!("next try in {}", duration(until * 1000 - now))
}

fn tone_of(status: Status) -> Tone {
    match status {
        Status::Passed => Tone::Good,
        Status::Failed => Tone::Bad,
        Status::Paused => Tone::Warning,
        Status::Running | Status::Cancelled => Tone::Quiet,
    }
}
