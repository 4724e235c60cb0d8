//! Merges findings that describe the same thing, at no cost in tokens.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use gatecrew_protocol::{Finding, Source};

use crate::words::terms;

/// Reviewers often name a function's first line, or the line next to the fault.
const NEAR: u32 = 5;

/// The findings, worst first. A merged one has the worst severity, every source and every detail.
pub(super) fn merge_duplicates(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| Reverse(finding.remark.severity));
    let mut kept: Vec<(Finding, BTreeSet<String>)> = Vec::new();
    for finding in findings {
        let words = words(&finding.remark.title);
        let Some((first, _)) = kept.iter_mut().find(|(other, its)| is_same(other, its, &finding, &words))
        else {
            kept.push((finding, words));
            continue;
        };
        if !finding.source.roles().iter().all(|role| first.source.roles().contains(role)) {
            first.source = Source::Roles([first.source.roles(), finding.source.roles()].concat());
        }
        if !first.remark.detail.contains(&finding.remark.detail) {
            first.remark.detail =
                format!("{}\n\n{}: {}", first.remark.detail, finding.source, finding.remark.detail);
        }
    }
    kept.into_iter().map(|(finding, _)| finding).collect()
}

/// The same place, and most of the same words. In doubt they stay apart: a duplicate costs less than a loss.
fn is_same(one: &Finding, its: &BTreeSet<String>, other: &Finding, words: &BTreeSet<String>) -> bool {
    let distance = one.remark.line.zip(other.remark.line).map(|(one, other)| one.abs_diff(other));
    let (shared, all) = (its.intersection(words).count(), its.union(words).count());
    // One reviewer that says two similar things means two things.
    let needed = if one.source == other.source { all } else { (all * 3).div_ceil(5) };
    let near = distance.is_none_or(|distance| distance <= if one.source == other.source { 0 } else { NEAR });
    one.remark.file == other.remark.file && near && all > 0 && shared >= needed
}

/// Whether `new` is no graver than `old`, and its title says nothing that `old`'s didn't. It may leave out a few words,
/// though none that turn the sense. A word that is added, moved or put in another's place may name another fault.
pub(super) fn is_reworded(old: &Finding, new: &Finding) -> bool {
    const TURNING: [&str; 12] = [
        "not", "no", "non", "never", "none", "nothing", "neither", "nor", "without", "unless", "except",
        "only",
    ];
    let (before, now) = (sense(&old.remark.title), sense(&new.remark.title));
    let is_turning =
        |word: &&String| TURNING.contains(&word.as_str()) || !word.contains(char::is_alphanumeric);
    let turns = |words: &[String]| words.iter().filter(is_turning).count();
    let distance = old.remark.line.zip(new.remark.line).map(|(old, new)| old.abs_diff(new));
    let mut rest = before.iter();
    old.remark.file == new.remark.file
        && new.remark.gravity() <= old.remark.gravity()
        && distance.is_none_or(|distance| distance <= NEAR)
        && now.len() >= (before.len() * 3).div_ceil(5).max(1)
        && now.iter().all(|word| rest.any(|known| known == word))
        && turns(&now) == turns(&before)
}

/// The words and signs that carry a title's meaning, in their order.
fn sense(title: &str) -> Vec<String> {
    const FILLER: [&str; 20] = [
        "a", "an", "the", "is", "are", "was", "were", "be", "been", "get", "gets", "do", "does", "it", "its",
        "that", "which", "if", "when", "whenever",
    ];
    // These stand for each other, but not for nothing: "is on" is not what is left of "is off".
    const LINKS: [&str; 6] = ["in", "on", "at", "of", "for", "with"];
    let spelled =
        title.to_lowercase().replace('’', "'").replace("can't", "cannot").replace("cannot", "can not");
    let meant = |word: &str| match word {
        _ if word == "s" || FILLER.contains(&word) => None,
        _ if LINKS.contains(&word) => Some(LINKS[0].to_owned()),
        _ if word.ends_with("ss") => Some(word.to_owned()),
        _ => Some(word.strip_suffix('s').unwrap_or(word).to_owned()),
    };
    terms(&spelled.replace("n't", " not")).filter_map(meant).collect()
}

fn words(title: &str) -> BTreeSet<String> {
    const FILLER: [&str; 10] = ["a", "an", "the", "is", "are", "in", "of", "to", "on", "for"];
    let lower = title.to_lowercase();
    let words = lower
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty() && !FILLER.contains(word));
    words.map(|word| word.strip_suffix('s').unwrap_or(word).to_owned()).collect()
}
