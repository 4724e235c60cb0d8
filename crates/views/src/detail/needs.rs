//! What a run needs from the person: its questions, and whatever else has paused it.

use std::collections::HashSet;

use gatecrew_journal::{Content, Row, Summary};
use gatecrew_protocol::{Entry, Event, Key, Question, Standing, Status};
use serde::Serialize;
use serde_json::{Value, json};

use super::findings::ShownFinding;
use super::text::{log, prose};
use crate::Plain;

/// The questions that an agent has put. They want an answer in words, and not a yes.
#[derive(Default)]
pub(super) struct Escalations {
    keys: HashSet<Key>,
    is_announced: bool,
}

#[derive(Serialize)]
pub(super) struct Needs {
    /// The reason for the pause, less the questions.
    why: String,
    questions: Vec<Value>,
}

impl Escalations {
    pub fn take(&mut self, row: &Row) {
        match &row.content {
            Content::Entry(Entry::Event(Event::Escalated { to: None, .. })) => self.is_announced = true,
            Content::Entry(Entry::Event(Event::Asked(question))) => {
                self.keys.extend(std::mem::take(&mut self.is_announced).then(|| question.key.clone()));
            }
            Content::Entry(Entry::Input(_)) => self.is_announced = false,
            _ => {}
        }
    }

    pub fn needs(&self, summary: &Summary, questions: &[Question]) -> Needs {
        let reason =
            summary.reason.as_deref().filter(|_| summary.status == Status::Paused).unwrap_or_default();
        let shown = |question: &Question| {
            let mut value = question.plain();
            let text = log::plain(&question.text);
            // An obstacle comes with a command's output, which is no Markdown.
            value["prose"] = json!((!question.options.retry).then(|| prose::parse(&text)));
            value["text"] = text.into();
            let wants_words = self.keys.contains(&question.key);
            value["wants_words"] = wants_words.into();
            value["candidates"] = json!(if wants_words { Vec::new() } else { choices(summary, question) });
            value["disagreements"] =
                json!(question.disagreements.iter().map(ShownFinding::of).collect::<Vec<_>>());
            value
        };
        Needs {
            why: log::plain(&without(reason, questions)),
            questions: questions.iter().map(shown).collect(),
        }
    }
}

/// The indices of the candidates that the question asks the person to choose from.
fn choices(summary: &Summary, question: &Question) -> Vec<usize> {
    let is_its_own = |index: &usize| summary.candidates[*index].place.parent() == question.key.place.parent();
    let all: Vec<usize> = (0..summary.candidates.len()).filter(is_its_own).collect();
    let is_settled =
        all.iter().any(|&index| matches!(summary.candidates[index].standing, Standing::Chosen { .. }));
    if question.options.text && !is_settled { all } else { Vec::new() }
}

fn without(reason: &str, questions: &[Question]) -> String {
    let mut texts: Vec<&str> = questions.iter().map(|question| &*question.text).collect();
    texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
    let rest = texts.into_iter().fold(reason.to_owned(), |rest, text| rest.replacen(text, "", 1));
    let is_a_lead = |paragraph: &str| paragraph.starts_with("Task") && paragraph.ends_with(": ");
    let paragraphs =
        rest.split("\n\n").filter(|paragraph| !paragraph.trim().is_empty() && !is_a_lead(paragraph));
    paragraphs.collect::<Vec<_>>().join("\n\n")
}
