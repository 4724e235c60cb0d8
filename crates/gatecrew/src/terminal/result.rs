//! How a run stands, in a screenful.

use gatecrew_journal::Record;
use gatecrew_protocol::{Ending, Finding, Source, Status};
use gatecrew_views::candidates::CandidateOverview;
use gatecrew_views::words::{count, duration, finding, money, numbered, one_line, waiver};
use gatecrew_views::{Next, Overview, Progress, TaskStatus, short_commands, unjudged_warning};

use super::{BAD, BOLD, DIM, GOOD, PLAIN, WARN, folded, paint, say, say_json, style_of};
use crate::args::Output;

/// The most lines of a list. The report and `--json` have the rest.
const LINES: usize = 10;
/// The column in which a field's value starts.
const INDENT: usize = 13;

pub fn result(record: &Record, output: &Output) {
    if output.json { say_json(&Overview::of(record)) } else { say(lines(record).join("\n")) }
}

/// The result without colours.
pub fn summary(record: &Record) -> String {
    format!("{}\n", anstream::adapter::strip_str(&lines(record).join("\n")))
}

fn lines(record: &Record) -> Vec<String> {
    let (run, mut lines) = (Overview::of(record), Vec::new());
    let unjudged = unjudged_warning(record);
    let status = match unjudged {
        Some(_) => paint(WARN.bold(), &format!("{}, but its branch has moved", run.status)),
        None => paint(style_of(run.status).bold(), &run.status.to_string()),
    };
    lines.push(format!("{status}  {}", paint(BOLD, &run.title)));
    lines.extend(unjudged.map(|words| format!("\n{}", paint(WARN, &words))));
    for document in run.questions.iter().filter_map(|question| question.document.as_ref()) {
        lines.push(format!(
            "\n{}",
            paint(PLAIN, record.text(document).unwrap_or_else(|error| error.to_string()).trim_end())
        ));
    }
    lines.extend(answer(record).map(|text| format!("\n{}", paint(PLAIN, text.trim_end()))));
    if answer(record).is_none() {
        let accounts = record.summary.accounts().into_iter().take(LINES);
        lines
            .extend(accounts.map(|(who, said)| {
                format!("\n{}", paint(PLAIN, &one_line(&format!("{who}: {said}"), 1500)))
            }));
    }
    let disagreements: Vec<_> = run.questions.iter().flat_map(|question| &question.disagreements).collect();
    if !disagreements.is_empty() {
        lines.push(format!("\n{}", paint(WARN, "Open disagreements:")));
        lines.extend(disagreements.iter().map(|open| format!("- {}", one_line(&open.to_string(), 500))));
    }
    if let Some(reason) = &run.reason {
        lines.push(format!("\n{}", paint(PLAIN, reason)));
    }
    // The reason of a run that has stopped has its questions.
    for question in run.questions.iter().filter(|_| run.status == Status::Running).take(LINES) {
        let task = question.task.as_ref().map(|task| format!("Task {task}: ")).unwrap_or_default();
        lines.push(format!("\n{}", paint(WARN, &format!("{task}{}", question.text))));
    }
    lines.push(String::new());
    let checks = run.checks.iter().map(|check| match check.passed {
        true => paint(GOOD, &format!("{} passed", check.name)),
        false => paint(
            BAD,
            &format!("{} red{}", check.name, if check.red_on_base { " (as on the base)" } else { "" }),
        ),
    });
    let waived = run.waived.iter().map(|w| paint(WARN, &one_line(&waiver(&record.summary, w), 200)));
    let mut spent = vec![count(run.calls, "call"), duration(record.summary.active_millis)];
    spent.extend(run.tokens.map(|tokens| format!("{tokens} tokens")));
    spent.extend(run.cost_usd.map(|usd| money(Some(usd))));
    let unreviewed = (!run.unreviewed.is_empty())
        .then(|| format!("the last change to {}", count(run.unreviewed.len(), "file")));

    field(&mut lines, "run", [paint(PLAIN, &run.run)]);
    field(&mut lines, "branch", (!run.branch.is_empty()).then(|| paint(BOLD, &run.branch)));
    let progress = &run.progress;
    field(
        &mut lines,
        "roles",
        (!progress.roles.is_empty()).then(|| one_line(&progress.roles.join(", "), 200)),
    );
    field(
        &mut lines,
        "proposed",
        run.pull_requests.iter().map(|pull| paint(BOLD, &one_line(&pull.url, 300))),
    );
    field(&mut lines, "step", progress.steps.last().map(|step| one_line(step, 100)));
    field(&mut lines, "tasks", tasks(progress));
    field(&mut lines, "candidates", some(run.candidates.iter().map(candidate)));
    field(&mut lines, "history", history(progress));
    let escalations = progress.escalations.iter().map(|raised| {
        let to = raised.to.as_deref().unwrap_or("you");
        one_line(&format!("{} → {to}: {}", raised.from, raised.question), 200)
    });
    field(&mut lines, "escalated", some(escalations));
    field(&mut lines, "rounds", rounds(progress));
    field(&mut lines, "checks", (!run.checks.is_empty()).then(|| checks.collect::<Vec<_>>().join(", ")));
    field(&mut lines, "mutants", Some(record.summary.mutated().tally()).filter(|tally| !tally.is_empty()));
    field(&mut lines, "unmutated", some(run.unmutated.iter().map(|file| one_line(file, 200))));
    field(
        &mut lines,
        "findings",
        severities(&run.findings)
            .into_iter()
            .chain(run.findings.iter().map(|it| one_line(&finding(it), 200))),
    );
    field(&mut lines, "waived", waived);
    field(&mut lines, "unreviewed", unreviewed);
    field(&mut lines, "unmerged", some(run.unmerged.iter().map(|name| paint(PLAIN, name))));
    field(&mut lines, "notes", run.notes.iter().map(|note| paint(WARN, &one_line(note, 500))));
    field(&mut lines, "spent", [spent.join(", ")]);
    field(&mut lines, "trail", [paint(PLAIN, &run.trail.display().to_string())]);
    field(&mut lines, "next", next(&short_commands(record)));
    lines
}

/// Where one role has passed and changed nothing, its words are the result.
fn answer(record: &Record) -> Option<String> {
    let summary = &record.summary;
    let last = summary.calls.last().filter(|last| summary.calls.iter().all(|call| call.role == last.role))?;
    let Ending::Reported { document, .. } = &last.called.as_ref()?.ending else { return None };
    let only_words = summary.status == Status::Passed && summary.head.tree == summary.base.tree;
    record.text(document).ok().filter(|text| only_words && !text.trim().is_empty())
}

/// How it stands, then what it has cost and the ref that keeps its files.
fn candidate(candidate: &CandidateOverview) -> String {
    let cost = candidate.cost_usd.map(|usd| money(Some(usd)));
    let facts = Vec::from_iter(cost.into_iter().chain(candidate.saved.clone())).join(", ");
    let facts = if facts.is_empty() { facts } else { format!(" {}", paint(DIM, &format!("({facts})"))) };
    one_line(&candidate.line(), 200) + &facts
}

/// How many there are of each severity, the worst first.
fn severities(findings: &[Finding]) -> Option<String> {
    let faults = findings.iter().filter(|finding| finding.source != Source::Person);
    let mut all: Vec<_> = faults.map(|finding| finding.remark.severity).collect();
    all.sort_by(|one, other| other.cmp(one));
    let counts = all.chunk_by(PartialEq::eq).map(|same| format!("{} {}", same.len(), same[0]));
    (all.len() > 1).then(|| paint(BOLD, &counts.collect::<Vec<_>>().join(", ")))
}

/// How many have merged, then the others: first those that need the person.
fn tasks(progress: &Progress) -> Vec<String> {
    let mut open: Vec<_> = progress.tasks.iter().filter(|task| task.state != TaskStatus::Merged).collect();
    open.sort_by_key(|task| (task.state != TaskStatus::Stuck, task.state == TaskStatus::Waiting));
    let all = progress.tasks.len();
    let merged =
        progress.tasks.iter().filter(|task| task.state == TaskStatus::Merged).map(|task| task.id.as_str());
    let merged = merged.collect::<Vec<_>>().join(", ");
    let names = if merged.is_empty() { merged } else { format!(": {}", one_line(&merged, 60)) };
    let open_lines = open.iter().map(|task| {
        let style = if task.state == TaskStatus::Stuck { WARN } else { PLAIN };
        paint(style, &one_line(&format!("{}: {}", task.id, task.standing()), 100))
    });
    (all > 0)
        .then(|| format!("{} of {all} merged{names}", all - open.len()))
        .into_iter()
        .chain(some(open_lines))
        .collect()
}

/// A task's gates are listed only while they say no.
fn rounds(progress: &Progress) -> Vec<String> {
    let gates = progress.gates.iter().filter(|gate| gate.task.is_none() || gate.ruling == "rejected");
    some(gates.map(|gate| {
        let task = gate.task.as_ref().map(|task| format!("{task}: ")).unwrap_or_default();
        one_line(&format!("{task}{} {}", gate.name, gate.standing()), 100)
    }))
}

/// The latest calls. With tasks, their order says nothing.
fn history(progress: &Progress) -> Option<String> {
    let skipped = progress.history.len().saturating_sub(LINES);
    let turns = progress.history.iter().skip(skipped).map(|turn| {
        let who = numbered(&one_line(&turn.role, 40), turn.candidate);
        if turn.result == "done" { who } else { format!("{who} ({})", one_line(&turn.result, 30)) }
    });
    let turns: Vec<String> = (skipped > 0).then(|| "…".to_owned()).into_iter().chain(turns).collect();
    (progress.tasks.is_empty() && !turns.is_empty()).then(|| turns.join(" → "))
}

/// Each command with what it does: beside it, or above it where a terminal is too narrow for that.
fn next(ways: &[Next]) -> Vec<String> {
    let widest =
        |part: fn(&Next) -> &String| ways.iter().map(|way| part(way).chars().count()).max().unwrap_or(0);
    let width = widest(|way| &way.command);
    let columns = console::Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
    let fits = INDENT + width + 4 + widest(|way| &way.does) <= columns;
    let lines = ways.iter().flat_map(|way| match paint(DIM, &format!("# {}", way.does)) {
        does if fits => vec![format!("{}  {does}", paint(PLAIN, &format!("{:width$}", way.command)))],
        does => vec![does, paint(PLAIN, &way.command)],
    });
    lines.collect()
}

fn some(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = lines.collect();
    if lines.len() > LINES + 1 {
        let more = lines.split_off(LINES).len();
        lines.push(paint(DIM, &format!("and {more} more")));
    }
    lines
}

fn field(lines: &mut Vec<String>, name: &str, values: impl IntoIterator<Item = String>) {
    for (index, value) in values.into_iter().enumerate() {
        // Commands and paths stay whole, to be copied.
        let is_prose = !["next", "trail"].contains(&name);
        let value = if is_prose { folded(&value, &console::Term::stdout(), INDENT) } else { value };
        lines
            .push(format!("  {} {value}", paint(DIM, &format!("{:10}", if index == 0 { name } else { "" }))));
    }
}
