//! Choosing among the candidates that are left: each faces the others' new tests, and a role picks one.

use futures::future::join_all;
use gatecrew_plan::Access;
use gatecrew_protocol::{Call, Candidate, Job, Offered, Probe, Segment, Trial, first_of};
use gatecrew_report::Status;

use crate::calls::attempts::{Attempts, no_report};
use crate::calls::request;
use crate::lane::Lane;
use crate::lane::authors::Author;
use crate::run::Flow;

/// How many failing tests the selector is told of for each trial.
const NAMED: usize = 20;

/// How `candidate` does on the new tests of each of the others.
pub(super) async fn trials(lane: &Lane, candidate: &Candidate, all: &[Candidate]) -> Flow<Vec<Trial>> {
    let (checks, setup) = {
        let book = lane.run.checks();
        (book.usual(), book.setup())
    };
    let trial = async |other: &Candidate| {
        if checks.is_empty() || !lane.inspect_between(&other.start, &other.at).await.adds_tests {
            return Ok(None);
        }
        let (base, at, onto) = (other.start.clone(), other.at.clone(), Some(candidate.at.clone()));
        let probe = Probe { base, at, onto, setup: setup.clone(), checks: checks.clone() };
        let tests = lane.run.perform_on_course(&candidate.place.join(Job::Probe), probe).await?.tests;
        let named = |fails: bool| {
            let tests = tests.iter().filter(|test| test.fails_on_base == Some(fails));
            tests.map(|test| format!("{} in {}", test.name, test.file)).collect()
        };
        Ok(Some(Trial { tests_of: other.number, passed: named(false), failed: named(true) }))
    };
    let others = all.iter().filter(|other| other.number != candidate.number);
    join_all(others.map(trial)).await.into_iter().filter_map(Result::transpose).collect()
}

/// What came of asking the selector. Each has its reason.
pub(super) enum Selected {
    Number(u32, String),
    Nobody(String),
    /// It has used its attempts.
    NoReport(String),
}

/// In the order of the letters by which the selector knows them. That of their contents says nothing of their authors.
fn lettered(left: &[Candidate]) -> Vec<&Candidate> {
    let mut left = Vec::from_iter(left);
    left.sort_by_key(|candidate| &candidate.at.tree);
    left
}

/// If the person's `words` do no more than name a candidate, as `2`, `coder #2` or the selector's `b` do: its number.
/// That is 0 where they name none, or several.
pub(super) fn named(words: &str, role: &str, left: &[Candidate]) -> Option<u32> {
    const LEADS: [&str; 12] =
        ["candidate", "number", "choose", "pick", "take", "use", "go", "on", "with", "the", "please", "i"];
    let spaced = words.to_lowercase().replace("candidate-", " ");
    let words = spaced
        .split_whitespace()
        .map(|word| word.trim_matches(['#', '.', ',', ':', '!', '(', ')', '"', '`']));
    let rest: Vec<&str> =
        words.filter(|word| !LEADS.contains(word) && !word.eq_ignore_ascii_case(role)).collect();
    if rest.iter().any(|word| word.chars().filter(|c| c.is_alphabetic()).count() > 1) {
        return None;
    }
    let [name] = rest[..] else { return Some(0) };
    let by_letter = lettered(left).into_iter().zip('a'..).find(|(_, letter)| name.chars().eq([*letter]));
    Some(by_letter.map_or(name.parse().unwrap_or(0), |(candidate, _)| candidate.number))
}

pub(super) async fn select(lane: &Lane, lead: &Author, selector: &str, left: &[Candidate]) -> Flow<Selected> {
    let left = lettered(left);
    let id = |number: u32| {
        String::from_iter(left.iter().zip('a'..).find(|it| it.0.number == number).map(|it| it.1))
    };
    let line = |Trial { tests_of, passed, failed }: &Trial| {
        let which = if failed.is_empty() {
            String::new()
        } else {
            format!(": {}", first_of(failed, failed.len() as u64, NAMED))
        };
        format!(
            "Of the new tests of {}, it passes {} and fails {}{which}",
            id(*tests_of),
            passed.len(),
            failed.len()
        )
    };
    let offer = |it: &&Candidate| {
        let mut trials: Vec<String> = it.trials.iter().map(line).collect();
        trials.sort();
        Offered { id: id(it.number), at: it.at.clone(), trials }
    };
    let call = Call {
        access: Access::Read,
        round: 1,
        start: left[0].start.clone(),
        prompt: lead.prompt.clone(),
        candidates: left.iter().map(offer).collect(),
        ..request::call(lane, &lead.place.join(Segment::Role(selector.to_owned())), selector)
    };
    let mut attempts = Attempts::new(call, false);
    let report = loop {
        if let Some(error) = attempts.used_up() {
            return Ok(Selected::NoReport(no_report(selector, error)));
        }
        if let Some(reported) = attempts.next(&lane.run, left[0].start.clone()).await?.reported {
            break reported.report;
        }
    };
    let choice = report.choice.filter(|_| report.status == Status::Done);
    let chosen = left.iter().map(|it| it.number).find(|number| choice == Some(id(*number)));
    let key: Vec<String> =
        left.iter().map(|it| format!("{} is candidate {}", id(it.number), it.number)).collect();
    let words = if report.summary.is_empty() {
        String::new()
    } else {
        format!(": {} (it knew them by letter: {})", report.summary, key.join(", "))
    };
    Ok(match chosen {
        Some(number) => Selected::Number(number, format!("{selector} chose it{words}")),
        None => Selected::Nobody(format!("{selector} chose none{words}")),
    })
}
