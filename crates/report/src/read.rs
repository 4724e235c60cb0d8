//! Splits a final message into its document and its report.
//!
//! Whether the report holds all that the call owes is for the engine to say.

use std::borrow::Cow;
use std::ops::Range;

use crate::find::{Found, find};
use crate::form::{EXAMPLE, Message, is_nothing, squeeze};
use crate::keyword::keywords;
use crate::markdown::{Part, parts};
use crate::verdict::{TextVerdict, verdict_lines};
use crate::{
    ClaimResult, Kind, ReadError, Report, ReportedFinding, Status, Verdict, account, dissent, headline,
    remarks, shorten, spawn, testing,
};

/// The most characters of a message that are repeated as its summary or reason.
const SUMMARY_CHARS: usize = 4000;

/// A prompt or message shorter than this can match the other by chance.
const ECHO_BYTES: usize = 40;

/// What a call was asked for, as far as it changes how the message is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Expected {
    /// Only then do words such as `PASS` count as a verdict.
    pub verdict: bool,
    /// Only then do `SPAWN REQUEST` and `FINALIZE` count.
    pub tasks: bool,
    /// The whole message is then a report on tests, whatever its title.
    pub tests: bool,
    /// The review blocks nothing, so its findings are all that matters, and a verdict follows from them.
    pub advice: bool,
}

/// A final message, understood.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    /// The text around the report: all of a plain message, or the summary of a message that is only a report.
    pub document: String,
    pub report: Report,
}

/// Reads a final message.
pub fn read(message: &str, expected: Expected) -> Result<Reading, ReadError> {
    read_reply("", message, expected)
}

/// Like [`read`], but what merely repeats `prompt` doesn't count.
pub fn read_reply(prompt: &str, message: &str, expected: Expected) -> Result<Reading, ReadError> {
    let (prompt, message) = (tidy(prompt), tidy(message));
    let message = match message.rsplit_once(prompt.trim()).filter(|_| prompt.len() >= ECHO_BYTES) {
        Some((_, "")) => return Err(ReadError::Echo),
        Some((_, reply)) => reply,
        None => &message,
    };
    let found = find(message)?;
    let place = found.as_ref().map(|found| found.place.clone());
    let has_json = found.is_some();
    let (text, mut report) = match found {
        Some(Found { report, place }) => {
            if report.verdict == Some(Verdict::Approve) {
                require_own(&prompt, message, &place)?;
            }
            let text = [&message[..place.start], &message[place.end..]].concat();
            let report = agreeing(&text, report, expected)?;
            (text.into(), report)
        }
        None => (Cow::from(message), from_text(message, expected)),
    };
    if expected.verdict && report.status == Status::Done {
        add_remarks(&text, has_json, expected, &mut report)?;
    }
    let summary = if has_json { report.summary.clone() } else { String::new() };
    add_forms(&prompt, &text, has_json, expected, &mut report)?;
    if expected.tests {
        testing::settle(&mut report, &summary);
    }
    if !has_json && report.verdict == Some(Verdict::Approve) && is_excerpt(&prompt, message) {
        return Err(ReadError::Echo);
    }
    dissent::require_none(&prompt, message, place, &report)?;
    let document =
        if text.trim().is_empty() { &report.summary } else { text.trim_start_matches('\n').trim_end() };
    Ok(Reading { document: document.to_owned(), report })
}

/// Whether a message ends in a JSON report that can be read. After one that doesn't, more may be on its way.
pub fn has_report(message: &str) -> bool {
    let message = tidy(message);
    matches!(find(&message), Ok(Some(found)) if found.place.end == message.len())
}

/// Reads the text forms of planners and authors.
fn add_forms(
    prompt: &str,
    text: &str,
    has_json: bool,
    expected: Expected,
    report: &mut Report,
) -> Result<(), ReadError> {
    // Most messages have none, and a long one is not worth splitting into lines to find that out.
    let hints = ["SPAWN", "FINALIZE", "Phase 5", " REPORT", " Report", "DUPLICATION"];
    let escalates = !has_json && report.status != Status::Done;
    if expected.verdict || escalates || !(expected.tests || hints.iter().any(|hint| text.contains(hint))) {
        return Ok(());
    }
    let message = Message::new(prompt, text);
    if expected.tasks {
        spawn::add_tasks(&message, report)?;
        if !expected.tests {
            return Ok(());
        }
    }
    account::add_follow_ups(&message, report);
    account::add_account(&message, report, has_json, expected.tests)
}

/// Reads what a review says in words besides its verdict. An approval has to agree with all of it.
fn add_remarks(text: &str, has_json: bool, expected: Expected, report: &mut Report) -> Result<(), ReadError> {
    let message = Message::new("", text);
    let (remarks, answers) = (remarks::findings(&message), remarks::answers(&message));
    let own = remarks.iter().rev().filter(|remark| remark.is_own).map(|remark| &remark.finding);
    let worst = own.max_by_key(|finding| finding.severity).filter(|it| it.severity.blocks()).cloned();
    if !has_json {
        report.claims.clone_from(&answers);
    }
    if expected.advice {
        if !remarks.is_empty() && (report.in_words || report.findings.is_empty()) {
            (report.findings, report.in_words) = (remarks.into_iter().map(|it| it.finding).collect(), false);
        } else if !has_json && report.verdict.is_none() && !is_nothing(text.trim()) {
            reject_in_words(text, &report.summary.clone(), report);
        }
        let verdict = if report.findings.is_empty() { Verdict::Approve } else { Verdict::Revise };
        report.verdict = report.verdict.or((has_json || !text.trim().is_empty()).then_some(verdict));
        return Ok(());
    }
    match (report.verdict, worst) {
        (Some(Verdict::Approve), worst) => {
            let blocks = report.findings.iter().any(|own| own.severity.blocks());
            let doubts = has_json && report.claims.iter().any(|own| own.result != ClaimResult::Met);
            let unmet = answers.into_iter().find(|it| it.result != ClaimResult::Met && !doubts);
            let objection = (worst.filter(|_| !blocks).map(|it| format!("{}: {}", it.severity, it.title)))
                .or(unmet.map(|it| format!("{}: {} {}", it.result, it.id, it.evidence)))
                .or(remarks::concern(&message).filter(|_| !has_json).map(str::to_owned));
            return objection.map_or(Ok(()), |said| Err(ReadError::Objection(shorten(&said, 120))));
        }
        (Some(Verdict::Revise), Some(worst)) if report.in_words => {
            reject_in_words(text, &worst.title, report)
        }
        (None, Some(worst)) if !has_json => reject_in_words(text, &worst.title, report),
        _ => {}
    }
    Ok(())
}

/// The author is sent findings, so the review's text has to be one.
fn reject_in_words(text: &str, title: &str, report: &mut Report) {
    let (title, detail) = (headline(title, 120), text.trim().to_owned());
    report.findings = vec![ReportedFinding { title, detail, ..ReportedFinding::default() }];
    (report.verdict, report.in_words) = (Some(Verdict::Revise), true);
}

fn tidy(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches('\u{FEFF}').trim_end();
    if text.contains("\r\n") { text.replace("\r\n", "\n").into() } else { text.into() }
}

fn is_excerpt(prompt: &str, text: &str) -> bool {
    text.len() >= ECHO_BYTES && squeeze(prompt).contains(&squeeze(text))
}

/// Refuses an approval at `place` that the writer may only be showing.
fn require_own(prompt: &str, message: &str, place: &Range<usize>) -> Result<(), ReadError> {
    let (before, after) = (message[..place.start].trim_end(), &message[place.end..]);
    let lead = before.rfind('\n').unwrap_or(0);
    // An honest report can equal the prompt's example, so it is the line before it that shows a copy.
    if !before.is_empty() && is_excerpt(prompt, &message[lead..place.end]) {
        return Err(ReadError::Echo);
    }
    if after.is_empty() {
        return Ok(());
    }
    let object = message[place.clone()].trim_matches(|c| !matches!(c, '{' | '}'));
    let is_shown = EXAMPLE.is_match(&before[lead..])
        || squeeze(prompt).contains(&squeeze(object))
        || parts(after).any(|part| matches!(part, Part::Fenced(block) if block.fence.is_json()));
    if is_shown { Err(ReadError::NotLast) } else { Ok(()) }
}

/// The JSON report, provided that no line of `text` says otherwise.
fn agreeing(text: &str, mut report: Report, expected: Expected) -> Result<Report, ReadError> {
    let contradiction = |line| Err(ReadError::Contradiction(shorten(line, 120)));
    let has_finding = |kind| report.findings.iter().any(|finding| finding.kind == Some(kind));
    let (flawed, unclear) = (has_finding(Kind::DesignFlaw), has_finding(Kind::Unclear));
    for keyword in keywords(text) {
        let heads_a_finding = match keyword.status {
            Status::DesignFlaw => flawed,
            Status::Unclear | Status::SpecGap => unclear,
            _ => false,
        };
        if keyword.status != report.status && !(heads_a_finding && report.verdict == Some(Verdict::Revise)) {
            return contradiction(keyword.line);
        }
    }
    if let Some(verdict) = report.verdict.filter(|_| expected.verdict && !expected.advice) {
        let approves = verdict == Verdict::Approve;
        let doubts = report.claims.iter().any(|claim| claim.result == ClaimResult::CannotTell);
        for (said, line) in verdict_lines(text) {
            let is_moot = said == TextVerdict::Garbled || said == TextVerdict::Escalate && doubts;
            if !is_moot && (said == TextVerdict::Approve) != approves {
                return contradiction(line);
            }
        }
    }
    if report.status != Status::Done && report.summary.is_empty() {
        report.summary = shorten(text.trim(), SUMMARY_CHARS);
    }
    Ok(report)
}

/// The report that a message without JSON stands for.
fn from_text(text: &str, expected: Expected) -> Report {
    if let Some(keyword) = keywords(text).next() {
        return Report {
            status: keyword.status,
            summary: shorten(keyword.reason, SUMMARY_CHARS),
            ..Report::default()
        };
    }
    let opening = text.trim_start().split("\n\n").next().unwrap_or_default();
    let opening: Vec<&str> = opening.lines().filter(|line| !line.starts_with("```")).collect();
    let mut report = Report { summary: shorten(&opening.join("\n"), SUMMARY_CHARS), ..Report::default() };
    let lines = if expected.verdict { verdict_lines(text) } else { Vec::new() };
    let line = |wanted| lines.iter().find(|(said, _)| *said == wanted).map(|(_, line)| *line);
    // What it could not verify may stand beside either verdict. The author mends first, and else the person decides.
    match (line(TextVerdict::Approve), line(TextVerdict::Revise), line(TextVerdict::Escalate)) {
        _ if line(TextVerdict::Garbled).is_some() => {}
        (None, Some(line), _) => reject_in_words(text, line.trim_start_matches(['-', ' ']), &mut report),
        (_, None, Some(_)) if !expected.advice => {
            (report.status, report.summary) = (Status::Question, shorten(text.trim(), SUMMARY_CHARS));
        }
        (Some(_), None, None) => report.verdict = Some(Verdict::Approve),
        _ => {}
    }
    report
}
