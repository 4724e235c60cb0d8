//! An author's account of its work in text: `AGENT REPORT` and its kin, and `DUPLICATION-PENDING`.

use std::sync::LazyLock;

use regex::Regex;

use crate::form::{Line, Message, is_nothing, pattern};
use crate::{ReadError, Report, Status, Task, shorten, testing};

static TITLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:#+ +)?[*_]*(?:[A-Z/-]+ )?(?:AGENT|IMPLEMENTATION|QA|UI TEST|DIAGNOSTICS) REPORT[*_:]*(?:$| [-–—(])",
    )
});

static DUPLICATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:#+ +|[-*+] +)?[*_`]*DUPLICATION[-_ ]PENDING[*_`]*:[*_]*(.*)"));

/// The fields that a summary gives, what went wrong first: its word for each, and the names that reports use.
const FIELDS: &[(&str, &[&str])] = &[
    ("Status", &["status"]),
    ("Health", &["health"]),
    ("Conformity", &["conformity", "conformity status", "api conformity", "api conformity status"]),
    ("Result", &["result"]),
    ("Tests", &["tests", "tests run", "total tests run"]),
    ("Passed", &["passed"]),
    ("Failed", &["failed", "endpoints with failing tests"]),
    ("Failures", &["failures", "failures and deviations"]),
    ("Deviations", &["deviations"]),
    ("Console errors", &["console errors"]),
    ("Errors", &["compilation errors", "runtime errors"]),
    ("Issues", &["issues", "issues found"]),
    ("Notes", &["notes", "notes for architect"]),
];

/// The most characters of one field in a summary.
const FIELD_CHARS: usize = 300;

/// What a report gives for each of `FIELDS`.
pub(crate) struct Account<'a>(Vec<Vec<Value<'a>>>);

#[derive(Clone, Copy)]
pub(crate) struct Value<'a> {
    pub text: &'a str,
    /// It is the first of its field or an item of a list, and not words that happen to follow.
    pub is_entry: bool,
}

impl<'a> Account<'a> {
    /// A heading's lines run to the next heading, and a plain field's to the next field.
    pub fn of<'l>(lines: impl Iterator<Item = &'l Line<'a>>) -> Self
    where
        'a: 'l,
    {
        let mut values: Vec<Vec<Value>> = vec![Vec::new(); FIELDS.len()];
        let (mut open, mut in_section, mut is_first) = (None, false, false);
        for line in lines {
            let heading =
                line.is_heading().then(|| (line.text.trim_matches(['#', '*', ' ']).to_lowercase(), ""));
            let mut text = line.bullet().unwrap_or(line.text);
            if let Some((name, own)) = line.field().or(heading).filter(|_| line.is_heading() || !in_section) {
                let known = FIELDS.iter().position(|(_, names)| names.contains(&name.as_str()));
                let is_item = open.is_some() && line.bullet().is_some() && is_first;
                if known.is_some() || !is_item {
                    (open, in_section) = (known, line.is_heading() && known.is_some());
                    (text, is_first) = (own, true);
                }
            }
            if let Some(index) = open.filter(|_| text.chars().any(|c| !c.is_ascii_punctuation())) {
                let is_entry = std::mem::take(&mut is_first) || line.bullet().is_some();
                values[index].push(Value { text, is_entry });
            }
        }
        Self(values)
    }

    /// `word` is the summary's for the field.
    pub fn values(&self, word: &str) -> &[Value<'a>] {
        FIELDS.iter().position(|(own, _)| *own == word).map_or(&[], |index| &self.0[index])
    }

    pub fn entries(&self, word: &str) -> impl Iterator<Item = &'a str> {
        self.values(word).iter().filter(|value| value.is_entry).map(|value| value.text)
    }

    fn summary(&self, most: usize) -> Vec<String> {
        let field = |(word, _): &(&str, _)| {
            // "NO" is an answer where conformity is the question, and so is "none" where tests are.
            let is_said =
                |text: &&str| *word == "Tests" || text.eq_ignore_ascii_case("no") || !is_nothing(text);
            let said: Vec<&str> = self.values(word).iter().map(|value| value.text).filter(is_said).collect();
            // Beside a server's health, the status is the server's too.
            let is_of_a_server = *word == "Status" && !self.values("Health").is_empty();
            (!said.is_empty() && !is_of_a_server)
                .then(|| format!("{word}: {}", shorten(&said.join(", "), most)))
        };
        FIELDS.iter().filter_map(field).collect()
    }
}

/// Sums up the message's report. Only `BLOCKED` is a status: work that failed or is partial is for whoever reads
/// the summary, and for the gates. A message that `is_all_report` needs no title, and nothing in it is passed over.
pub(crate) fn add_account(
    message: &Message,
    report: &mut Report,
    has_json: bool,
    is_all_report: bool,
) -> Result<(), ReadError> {
    let is_title = |line: &str| TITLE.is_match(line);
    let own = message.own(is_title).pop();
    let account = match own.or_else(|| message.set_off(is_title).pop()) {
        _ if is_all_report => Account::of(message.lines.iter()),
        Some(at) => Account::of(message.after(at)),
        None => return Ok(()),
    };
    let status = account.entries("Status").next().unwrap_or_default();
    let status = status.trim_start_matches(|c: char| !c.is_alphabetic()).to_uppercase();
    if status.starts_with("BLOCKED") && report.status == Status::Done {
        if !has_json {
            report.status = Status::Blocked;
        } else if own.is_some() {
            return Err(ReadError::Contradiction("Status: BLOCKED".into()));
        }
    }
    report.has_failed |= testing::has_failed(&account);
    report.has_passed |= is_all_report && testing::has_passed(&account);
    // Whoever is asked to help needs the whole reason.
    let mut said = account.summary(if report.status == Status::Done { FIELD_CHARS } else { usize::MAX });
    said.extend((has_json && !report.summary.is_empty()).then(|| report.summary.clone()));
    if !said.is_empty() {
        report.summary = said.join("; ");
    }
    Ok(())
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
