//! Small forms of the text that the engine writes.

use gatecrew_protocol::FoundChecks;
use gatecrew_report::{Task, headline};

pub(crate) fn title(task: &Task) -> String {
    headline(&task.brief, 100)
}

/// A title's words, and each sign that is an operator: `i < n` and `i <= n` are different faults.
pub(crate) fn terms(title: &str) -> impl Iterator<Item = &str> {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let title = title.trim_end_matches('!');
    title.char_indices().filter_map(move |(at, c)| {
        let (rest, is_within) = (&title[at..], title[..at].ends_with(is_letter));
        match c {
            '<' | '>' | '=' | '!' | '+' | '*' | '/' | '%' | '&' | '|' => Some(&rest[..1]),
            '-' if !is_within => Some(&rest[..1]),
            _ if is_within || !is_letter(c) => None,
            _ => rest.split(|c| !is_letter(c)).next(),
        }
    })
}

pub(crate) fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

pub(crate) fn commands(found: &FoundChecks) -> String {
    bullets(found.lines())
}

/// Why a run has failed that a person turned down.
pub(crate) fn rejected(question: &str, why: Option<&str>) -> String {
    let why = why.map(|why| format!(" ({why})")).unwrap_or_default();
    format!("You rejected this{why}: {question}")
}
