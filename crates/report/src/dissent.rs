//! Looks, outside the report that counts, for whatever reads as another report with worse news.
//!
//! Which of the two the writer meant can't be told, so the attempt fails, and the writer is asked for one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::form::{pattern, squeeze};
use crate::json::Json;
use crate::markdown::{Block, Part, parts};
use crate::words::{Word, fold};
use crate::{ClaimResult, ReadError, Report, Severity, Status, Verdict, fields};

/// Statuses that no report may have, but that plainly aren't `done`.
const FAILURES: [&str; 7] =
    ["failed", "failure", "error", "incomplete", "partial", "not_done", "in_progress"];

/// A key of an object with its value. Broken JSON matches too, and a `<placeholder>` doesn't.
static PAIR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i)[{,\n]\s*["'“]?(status|verdict|severity|result)["'”]?\s*:\s*["'“]?(\w[\w -]*)"#)
});

/// The same as a line of YAML or of prose, after its indentation.
static LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?im)^([ \t-]*)\**(status|verdict|severity|result)\** *[:=][* ]*["']?(\w[\w -]*)"#)
});

/// Something that a report says, short of `done` and `approve`.
#[derive(Clone, Copy)]
enum Dissent {
    Status(&'static str),
    Revise,
    Finding(Severity),
    Claim(ClaimResult),
}

/// A code block, or the text between two.
struct Passage<'a> {
    text: &'a str,
    block: Option<Block<'a>>,
}

/// Fails if `report`, which stands at `place` unless it was read from words, says better than the rest of `message`.
pub(crate) fn require_none(
    prompt: &str,
    message: &str,
    place: Option<Range<usize>>,
    report: &Report,
) -> Result<(), ReadError> {
    if report.status != Status::Done || report.in_words {
        return Ok(());
    }
    let (before, own, after) = match place {
        Some(place) => (&message[..place.start], &message[place.clone()], &message[place.end..]),
        None => (message, "", ""),
    };
    // A writer may also answer with the very words of its prompt, so they are a quotation only before its own answer.
    let answers = report.verdict.is_some() || names(own, "status");
    let prompt = if answers { squeeze(prompt) } else { String::new() };
    for (text, prompt) in [(before, prompt.as_str()), (after, "")] {
        for (source, said) in passages(text).iter().flat_map(Passage::reports) {
            if let Some(dissent) = said.into_iter().find(|dissent| !dissent.is_heeded_by(report))
                && !prompt.contains(&squeeze(source))
            {
                return Err(ReadError::Dissent(dissent.in_words()));
            }
        }
    }
    Ok(())
}

fn passages(text: &str) -> Vec<Passage<'_>> {
    let (mut all, mut end) = (Vec::new(), 0);
    for part in parts(text) {
        if let Part::Fenced(block) = part {
            all.push(Passage { text: &text[end..block.start], block: None });
            all.push(Passage { text: &text[block.start..block.end], block: Some(block) });
            end = block.end;
        }
    }
    all.push(Passage { text: &text[end..], block: None });
    all
}

impl<'a> Passage<'a> {
    /// Each piece of it that may be a report, with what that says.
    fn reports(&self) -> impl Iterator<Item = (&'a str, Vec<Dissent>)> {
        let (is_code, is_prose) = (self.is_code(), self.block.is_none());
        let paragraphs = match self.block {
            None => self.text.split("\n\n").collect(),
            Some(_) if is_code => Vec::new(),
            Some(block) => vec![block.body],
        };
        let objects = objects(self.text).map(move |object| (object, in_object(object, is_code)));
        objects.chain(paragraphs.into_iter().map(move |lines| (lines, in_lines(lines, is_prose))))
    }

    /// Whether it is a program or a diff.
    fn is_code(&self) -> bool {
        self.block.is_some_and(|Block { fence, body, .. }| {
            let is_data = fence.is_json() || ["yaml", "yml", "toml"].contains(&&*fold(fence.info));
            !(is_data || fence.is_text() || fence.opens_an_object() || body.trim_start().starts_with('{'))
        })
    }
}

/// The outermost stretches in braces that start as an object does. One that is never closed runs to the end.
fn objects(mut text: &str) -> impl Iterator<Item = &str> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\{\s*(["'“/]|\w+\s*:)"#));
    std::iter::from_fn(move || {
        let rest = &text[OPENING.find(text)?.start()..];
        let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
        let last = rest.bytes().position(|byte| {
            match byte {
                _ if is_escaped => is_escaped = false,
                b'\\' => is_escaped = true,
                b'"' => in_string = !in_string,
                b'{' if !in_string => depth += 1,
                b'}' if !in_string => depth -= 1,
                _ => {}
            }
            depth == 0
        });
        let object;
        (object, text) = rest.split_at(last.map_or(rest.len(), |last| last + 1));
        Some(object)
    })
}

fn in_object(object: &str, is_code: bool) -> Vec<Dissent> {
    if !fields::names_a_key(object) {
        return Vec::new();
    }
    // Programs and settings have statuses of their own, so it takes more of a report to make one of them.
    let has_more = || ["summary", "findings", "report"].iter().any(|key| names(object, key));
    match Json::parse(object).and_then(|json| fields::report(&json)) {
        _ if is_code && !has_more() => Vec::new(),
        Ok(None) if !has_more() => Vec::new(),
        Ok(Some(report)) => Dissent::all_of(&report),
        _ => Dissent::among(object, PAIR.captures_iter(object).map(|pair| pair.extract().1)),
    }
}

fn in_lines(text: &str, is_prose: bool) -> Vec<Dissent> {
    let lines: Vec<[&str; 3]> = LINE.captures_iter(text).map(|line| line.extract().1).collect();
    let has_more = !lines.is_empty() && ["summary", "findings", "claims"].iter().any(|key| names(text, key));
    // With capitals it is one of the text habits, which don't count in a block. Their verdicts are read elsewhere.
    let is_key = |key: &str| key == fold(key) || is_prose && fold(key) == "status";
    let lines = lines.into_iter().filter(|[indent, key, _]| is_key(key) && (indent.is_empty() || has_more));
    Dissent::among(text, lines.map(|[_, key, value]| [key, value]))
}

/// Whether `text` has `key` as JSON or YAML would.
fn names(text: &str, key: &str) -> bool {
    text.match_indices(key)
        .any(|(at, _)| text[at + key.len()..].trim_start_matches(['"', '\'', '”', ' ']).starts_with(':'))
}

/// The word that `value` is, or starts with.
fn word<W: Word>(value: &str) -> Option<W> {
    W::read(value).or_else(|| W::read(value.split(' ').next()?))
}

impl Dissent {
    fn all_of(report: &Report) -> Vec<Self> {
        let verdict = report.verdict.filter(|verdict| *verdict == Verdict::Revise).map(|_| Self::Revise);
        let findings = report.findings.iter().map(|finding| Self::Finding(finding.severity));
        let claims = report.claims.iter().map(|claim| Self::Claim(claim.result));
        Self::status(report.status).into_iter().chain(verdict).chain(findings).chain(claims).collect()
    }

    /// What the keys and values of `text` say, where it can't be read as a whole.
    fn among<'a>(text: &str, pairs: impl Iterator<Item = [&'a str; 2]>) -> Vec<Self> {
        let mut pairs = pairs.peekable();
        let [has_summary, has_findings, has_claims] =
            ["summary", "findings", "claims"].map(|key| pairs.peek().is_some() && names(text, key));
        let read = |[key, value]: [&str; 2]| match &*fold(key) {
            "status" => match FAILURES.into_iter().find(|failure| *failure == fold(value)) {
                Some(failure) => has_summary.then_some(Self::Status(failure)),
                None => Self::status(word(value)?),
            },
            "verdict" => (word(value) == Some(Verdict::Revise)).then_some(Self::Revise),
            "severity" if has_findings => Some(Self::Finding(word(value).unwrap_or_default())),
            "result" if has_claims => word(value).map(Self::Claim),
            _ => None,
        };
        pairs.filter_map(read).collect()
    }

    fn status(status: Status) -> Option<Self> {
        (status != Status::Done).then(|| Self::Status(status.as_str()))
    }

    /// Whether a report that says `done` loses nothing by standing in for this.
    fn is_heeded_by(self, report: &Report) -> bool {
        let rejects = report.verdict == Some(Verdict::Revise);
        match self {
            Self::Status(_) => false,
            Self::Revise => rejects,
            Self::Finding(severity) => {
                !severity.blocks() || report.findings.iter().any(|own| own.severity >= severity)
            }
            Self::Claim(result) => {
                result == ClaimResult::Met || report.claims.iter().any(|own| own.result != ClaimResult::Met)
            }
        }
    }

    fn in_words(self) -> String {
        match self {
            Self::Status(status) => format!("the status `{status}`"),
            Self::Revise => "the verdict `revise`".to_owned(),
            Self::Finding(severity) => format!("a finding of {severity}"),
            Self::Claim(result) => format!("a claim that is `{result}`"),
        }
    }
}
