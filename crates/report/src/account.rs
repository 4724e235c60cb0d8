//! An author's account of its work in text: `AGENT REPORT` and its kin, and `DUPLICATION-PENDING`.

use std::sync::LazyLock;

use regex::Regex;

use crate::form::{Message, is_nothing, pattern};
use crate::{ReadError, Report, Status, Task, shorten};

static TITLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:#+ +)?[*_]*(?:[A-Z/-]+ )?(?:AGENT|IMPLEMENTATION|QA|UI TEST|DIAGNOSTICS) REPORT[*_:]*$")
});

static DUPLICATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:#+ +|[-*+] +)?[*_`]*DUPLICATION[-_ ]PENDING[*_`]*:[*_]*(.*)"));

static NO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^[^a-z❌]*(❌|(no|not|non|false|fail|failed|failing|partial|partially|partly|incomplete)(?-u:\b))",
    )
});
static SOME_FAILED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)[1-9][0-9]* (tests? )?fail|fail(ed|ures|ing)[*:= ]+[1-9][0-9]*($|[,.;)])")
});
static SOME_PASSED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)[1-9][0-9]* (tests? )?(pass|run|ran)|(passed|run|ran)[*:= ]+[1-9]"));
static NONE_RAN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^[* ]*(0|none|no|n/a)[*. ]*$|(^|[^0-9])0 (tests? )?(passed|run|ran)|^0 tests?\.?$|(none|no tests?) (was |were )?(run|ran)|not run|skipped$|(run|ran|passed)[*:= ]+0",
    )
});

/// The fields that a summary gives, what went wrong first: its word for each, and the names that reports use.
const FIELDS: &[(&str, &[&str])] = &[
    ("Status", &["status"]),
    ("Conformity", &["conformity", "conformity status", "api conformity status"]),
    ("Result", &["result"]),
    ("Tests", &["tests", "total tests run"]),
    ("Passed", &["passed"]),
    ("Failed", &["failed"]),
    ("Failures", &["failures", "failures and deviations"]),
    ("Deviations", &["deviations"]),
    ("Console errors", &["console errors"]),
    ("Issues", &["issues", "issues found"]),
    ("Notes", &["notes", "notes for architect"]),
];

/// The most characters of one field in a summary.
const FIELD_CHARS: usize = 300;

/// Sums up the message's report. Only `BLOCKED` is a status: work that failed or is partial is for whoever reads
/// the summary, and for the gates.
pub(crate) fn add_account(message: &Message, report: &mut Report, has_json: bool) -> Result<(), ReadError> {
    let is_title = |line: &str| TITLE.is_match(line);
    let set_off = || message.set_off(is_title).pop().filter(|_| !has_json);
    let Some(at) = message.own(is_title).pop().or_else(set_off) else { return Ok(()) };
    let values = values(message, at);
    let status = values[0].first().map(|status| status.trim_start_matches(|c: char| !c.is_alphabetic()));
    let status = status.unwrap_or_default().to_uppercase();
    if status.starts_with("BLOCKED") && report.status == Status::Done {
        if has_json {
            return Err(ReadError::Contradiction("Status: BLOCKED".into()));
        }
        report.status = Status::Blocked;
    }
    report.has_failed |= has_failed(&status, &values);
    // Whoever is asked to help needs the whole reason.
    let most = if report.status == Status::Done { FIELD_CHARS } else { usize::MAX };
    let said = FIELDS.iter().zip(&values).filter(|(_, lines)| !lines.is_empty());
    let said = said.map(|((word, _), lines)| format!("{word}: {}", shorten(&lines.join(", "), most)));
    let own = (has_json && !report.summary.is_empty()).then(|| report.summary.clone());
    let summary = said.chain(own).collect::<Vec<_>>().join("; ");
    if !summary.is_empty() {
        report.summary = summary;
    }
    Ok(())
}

/// Whether an answer to "does it conform?" is less than a yes.
pub(crate) fn is_no(answer: &str) -> bool {
    NO.is_match(answer)
}

fn has_failed(status: &str, values: &[Vec<&str>]) -> bool {
    let first = |word| FIELDS.iter().zip(values).find(|((own, _), _)| *own == word)?.1.first().copied();
    let count = |word| {
        first(word)?.trim_matches('*').split(|c: char| !c.is_ascii_digit()).next()?.parse::<u64>().ok()
    };
    let tests = FIELDS
        .iter()
        .position(|(word, _)| *word == "Tests")
        .map(|at| values[at].join(", "))
        .unwrap_or_default();
    let ran_none =
        NONE_RAN.is_match(&tests) && !SOME_PASSED.is_match(&tests) && count("Passed").unwrap_or(0) == 0;
    [Some(status), first("Conformity"), first("Result")].into_iter().flatten().any(is_no)
        || count("Failed").is_some_and(|failed| failed > 0)
        || SOME_FAILED.is_match(&tests)
        || ran_none
}

/// The lines of each of `FIELDS`. A heading's run to the next heading, and a plain field's to the next field.
fn values<'a>(message: &Message<'a>, at: usize) -> Vec<Vec<&'a str>> {
    let mut values = vec![Vec::new(); FIELDS.len()];
    let (mut open, mut in_section) = (None, false);
    for line in message.after(at) {
        let heading = line.is_heading().then(|| (line.text.trim_matches(['#', '*', ' ']).to_lowercase(), ""));
        let mut value = line.bullet().unwrap_or(line.text);
        if let Some((name, own)) = line.field().or(heading).filter(|_| line.is_heading() || !in_section) {
            let known = FIELDS.iter().position(|(_, names)| names.contains(&name.as_str()));
            let is_item = open.is_some() && line.bullet().is_some() && values[open.unwrap_or(0)].is_empty();
            if known.is_some() || !is_item {
                (open, in_section, value) = (known, line.is_heading() && known.is_some(), own);
            }
        }
        // "NO" is an answer where conformity is the question, and so is "none" where tests are.
        let is_answer = |index: &usize| {
            FIELDS[*index].0 == "Tests" && !value.is_empty() || value.eq_ignore_ascii_case("no")
        };
        if let Some(index) = open.filter(|index| is_answer(index) || !is_nothing(value)) {
            values[index].push(value);
        }
    }
    values
}

/// A follow-up task for each piece of code that the author had to copy.
pub(crate) fn add_follow_ups(message: &Message, report: &mut Report) {
    let lines = message.own(|line| DUPLICATION.is_match(line)).into_iter();
    let texts =
        lines.filter_map(|at| Some(DUPLICATION.captures(message.lines[at].text)?.get(1)?.as_str().trim()));
    for (index, text) in texts.filter(|text| !is_nothing(text)).enumerate() {
        report.tasks.get_or_insert_default().push(Task {
            id: format!("duplication-{}", index + 1),
            brief: format!("Remove this duplication: {text}"),
            why: "An earlier task had to copy code, since the file that should hold it was out of its scope."
                .into(),
            ..Task::default()
        });
    }
}
