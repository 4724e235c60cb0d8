//! What the pane beside the tree says about the chosen row.

use std::collections::BTreeMap;

use gatecrew_error::Result;
use gatecrew_journal::{CallRecord, Record, Summary};
use gatecrew_protocol::{Blob, Finding, Question, Status};
use gatecrew_views::outline::{Kind, Outline};
use gatecrew_views::words::{count, duration, money, notes, tokens, waiver};
use gatecrew_views::{InHand, Label, Spent, short_commands, unjudged};
use ratatui::style::Style;

use super::style::{BAD, BOLD, DIM, GOOD, PLAIN, Page, WARN, sign};

/// The most bytes of a change that are shown.
const PATCH: usize = 200_000;

pub fn overview(record: &Record, outline: &Outline, now: i64) -> Page {
    let (summary, mut page) = (&record.summary, Page::default());
    if unjudged(record).is_some() {
        page.text(WARN, "Its branch has been moved to a commit that this run has not judged.");
    }
    summary.reason.iter().for_each(|reason| page.text(WARN, reason));
    if summary.status == Status::Running {
        page.section("Now", outline.busy.iter().map(|&job| sentence(outline, job, summary, now)));
    }
    page.section("Open findings", summary.open_findings().map(finding));
    let checks = summary.checks().iter().map(|check| match check.passed {
        true => (GOOD, format!("✓ {}", check.name)),
        false => (BAD, format!("✗ {}", check.name)),
    });
    page.section("Checks", checks);
    let waived = summary.waived().into_iter();
    page.section("Waived", waived.map(|it| (WARN, waiver(summary, &it))));
    page.section("Notes", notes(record).into_iter().map(|note| (WARN, note)));
    page.section("Spent", spent(summary));
    if summary.status != Status::Running && summary.questions.is_empty() {
        page.section("Next", short_commands(record).into_iter().map(|next| (PLAIN, next.command)));
    }
    if !summary.start.plan.task.is_empty() {
        page.heading("Request");
        page.text(PLAIN, &gatecrew_report::shorten(&summary.start.plan.task, 4000));
    }
    page
}

pub fn diff(record: &Record) -> Page {
    let mut page = Page::default();
    match patch(record) {
        Err(error) => page.text(BAD, &error.to_string()),
        Ok(patch) if patch.is_empty() => page.text(DIM, "Nothing has changed yet."),
        Ok(patch) => {
            for line in patch.lines() {
                let style = match line.as_bytes().first() {
                    Some(b' ' | b'@') => PLAIN,
                    Some(b'+') => GOOD,
                    Some(b'-') => BAD,
                    _ => BOLD,
                };
                page.text(style, line);
            }
        }
    }
    page
}

fn patch(record: &Record) -> Result<String> {
    let (InHand { repository, base, commit, .. }, mut patch) = (InHand::of_run(record)?, Vec::new());
    repository.write_patch(&base, &commit, 3, &mut patch)?;
    if patch.len() > PATCH {
        patch.truncate(PATCH);
        patch.extend(b"\nThe change goes on. `gatecrew diff` prints all of it.");
    }
    Ok(String::from_utf8_lossy(&patch).into_owned())
}

pub fn question(record: &Record, question: &Question) -> Page {
    let mut page = Page::default();
    page.text(WARN.patch(BOLD), &question.text);
    page.section("Open disagreements", question.disagreements.iter().map(finding));
    let waivable = record.summary.open_findings().filter(|open| question.options.waive.contains(&open.id));
    page.section("Findings", waivable.map(finding));
    document(&mut page, record, question.document.as_ref());
    page
}

pub fn node(record: &Record, outline: &Outline, index: usize, now: i64) -> Page {
    let (summary, node, mut page) = (&record.summary, &outline.nodes[index], Page::default());
    let Label { mark, name, says, .. } = Label::of(node, summary, now);
    let (style, mark) = sign(mark);
    page.text(style.patch(BOLD), &format!("{mark} {name}"));
    let call = if let Kind::Call(key) = &node.kind { summary.call(key) } else { None };
    call.iter().for_each(|call| page.text(DIM, &facts(call, now)));
    if !says.is_empty() && (node.ended.is_some() || node.activity.is_empty()) {
        page.text(PLAIN, &says);
    }
    page.section("Activity, latest first", node.activity.iter().rev().map(|line| (PLAIN, line.clone())));
    page.section("Inside", node.children.iter().map(|&child| sentence(outline, child, summary, now)));
    document(&mut page, record, call.and_then(|call| call.called.as_ref()?.message.as_ref()));
    if let Kind::Commands(_, results) = &node.kind {
        for result in results {
            let verdict = if result.passed { "passed" } else { "is red" };
            page.heading(&format!("{} {verdict} ({})", result.name, duration(result.millis as i64)));
            page.item(DIM, &format!("$ {}", result.command));
            if !result.passed {
                page.text(PLAIN, &result.excerpt);
                result.log.iter().for_each(|log| page.text(DIM, &record.path_of(log).to_string_lossy()));
            }
        }
    }
    page
}

fn document(page: &mut Page, record: &Record, blob: Option<&Blob>) {
    if let Some(blob) = blob {
        page.gap();
        page.text(PLAIN, &record.text(blob).unwrap_or_else(|error| error.to_string()));
    }
}

fn sentence(outline: &Outline, index: usize, summary: &Summary, now: i64) -> (Style, String) {
    let node = &outline.nodes[index];
    let Label { mark, name, says, figures } = Label::of(node, summary, now);
    let (_, mark) = sign(mark);
    let task = if let Kind::Call(key) = &node.kind { summary.call(key) } else { None };
    let task = task.and_then(|call| call.task.as_ref()).map(|id| format!("{id}/")).unwrap_or_default();
    let figures = if figures.is_empty() { figures } else { format!(" ({figures})") };
    (PLAIN, format!("{mark} {task}{name}{figures}  {says}"))
}

fn finding(finding: &Finding) -> (Style, String) {
    (if finding.remark.severity.blocks() { BAD } else { PLAIN }, format!("- {finding}"))
}

fn facts(call: &CallRecord, now: i64) -> String {
    let mut facts = vec![call.backend.clone()];
    facts.extend(call.called.as_ref().and_then(|called| called.model.clone()));
    facts.push(format!("round {}", call.round));
    facts.extend((call.attempt > 1).then(|| format!("attempt {}", call.attempt)));
    facts.push(duration(call.ended_at.unwrap_or(now) - call.started_at));
    if let Some(called) = &call.called {
        facts.extend(tokens(&called.usage).map(|tokens| format!("{tokens} tokens")));
        facts.push(format!("cost {}", money(called.usage.cost_usd)));
    }
    facts.join(" · ")
}

fn spent(summary: &Summary) -> impl Iterator<Item = (Style, String)> {
    let mut roles: BTreeMap<&str, Spent> = BTreeMap::new();
    for call in &summary.calls {
        if let (Some(called), Some(ended)) = (&call.called, call.ended_at) {
            roles.entry(&call.role).or_default().add(called, ended - call.started_at);
        }
    }
    roles.into_iter().map(|(role, spent)| {
        let time = duration((spent.seconds * 1000.0) as i64);
        (PLAIN, format!("{role}: {}, {time}, cost {}", count(spent.calls, "call"), spent.cost()))
    })
}
