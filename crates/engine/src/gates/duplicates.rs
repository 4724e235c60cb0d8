//! Merges findings that describe the same thing, at no cost in tokens.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use gatecrew_protocol::{Finding, Source};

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

/// Whether `new` says what `old` did, with a few words more or fewer, and is no graver. One word in the place of
/// another may name another fault.
pub(super) fn is_reworded(old: &Finding, new: &Finding) -> bool {
    let (before, now) = (words(&old.remark.title), words(&new.remark.title));
    let (shared, all) = (before.intersection(&now).count(), before.union(&now).count());
    let distance = old.remark.line.zip(new.remark.line).map(|(old, new)| old.abs_diff(new));
    old.remark.file == new.remark.file
        && new.remark.severity <= old.remark.severity
        && distance.is_none_or(|distance| distance <= NEAR)
        && shared == before.len().min(now.len()).max(1)
        && shared >= (all * 3).div_ceil(5)
}

fn words(title: &str) -> BTreeSet<String> {
    const FILLER: [&str; 10] = ["a", "an", "the", "is", "are", "in", "of", "to", "on", "for"];
    let lower = title.to_lowercase();
    let words = lower
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty() && !FILLER.contains(word));
    words.map(|word| word.strip_suffix('s').unwrap_or(word).to_owned()).collect()
}
