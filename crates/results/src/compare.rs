//! What a change has done to the tests that there were: which no longer run, and which now pass.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use crate::names::{bare, shape, whole};
use crate::tally::WITHIN;
use crate::{Results, pattern};

/// Tests that passed or failed before, and have now done neither.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Lost {
    pub count: u64,
    /// Empty where the runner only counts.
    pub names: Vec<String>,
}

pub fn lost(before: &Results, now: &Results) -> Lost {
    if before.unnamed_passed > 0 || now.unnamed_passed > 0 {
        let stand_ins =
            before.failed.iter().filter(|name| is_no_test(name) || is_a_file(name)).count() as u64;
        let count = before.count_all().saturating_sub(stand_ins).saturating_sub(now.count_all());
        return Lost { count, names: Vec::new() };
    }
    // Of tests that share a name, only the number can be compared.
    let mut unmatched = counted(now.all().map(|name| bare(name)));
    let mut gone: Vec<&String> = before.all().filter(|name| !take(&mut unmatched, &bare(name))).collect();
    let fresh: Vec<&str> =
        unmatched.into_iter().flat_map(|(name, count)| std::iter::repeat_n(name, count)).collect();
    // A name may hold a time or an address. Then one that is just like it has taken its place.
    let mut successors = counted(fresh.iter().map(|name| shape(name)));
    gone.retain(|name| !take(&mut successors, &shape(bare(name))));

    let failing: HashSet<_> = now.failed.iter().map(|name| whole(name)).collect();
    let ran: HashSet<_> = now.all().map(|name| whole(name)).collect();
    let groups: HashSet<_> = now.all().filter_map(|name| Some(name.split_once(WITHIN)?.0)).collect();
    let fresh_wholes: HashSet<_> = fresh.iter().map(|name| whole(name)).collect();
    gone.retain(|name| match before.failed.binary_search(name) {
        Err(_) => !(failing.contains(whole(name)) && fresh_wholes.contains(whole(name))),
        // What fails is not always a test, and then has no result once it is mended.
        Ok(_) if is_a_file(name) => fresh.is_empty() && !groups.contains(name.as_str()),
        Ok(_) if whole(name) != *name => !ran.contains(whole(name)),
        Ok(_) => {
            !(is_no_test(name) || groups.contains(name.as_str()) || fresh_wholes.contains(name.as_str()))
        }
    });
    gone.sort();
    Lost { count: gone.len() as u64, names: gone.into_iter().cloned().collect() }
}

/// The tests that failed before, and pass now.
pub fn fixed<'a>(before: &'a Results, now: &Results) -> Vec<&'a String> {
    let passed: HashSet<_> = now.passed.iter().map(|name| whole(bare(name))).collect();
    let passes = |name: &str| match now.unnamed_passed {
        0 => passed.contains(whole(bare(name))),
        _ => now.unnamed_failed == 0 && !now.is_cut_short,
    };
    before.failed.iter().filter(|name| now.failed.binary_search(name).is_err() && passes(name)).collect()
}

/// A file of tests that didn't load.
fn is_a_file(failure: &str) -> bool {
    pattern!(r"^[^>:]+\.(?:py|[cm]?[jt]sx?|dart)$|^unittest\.loader\._FailedTest\.|initializationError$")
        .is_match(failure)
}

/// A fixture or hook of a group of tests, or a Go package.
fn is_no_test(failure: &str) -> bool {
    pattern!(r#"^(?:setUp|tearDown)(?:Class|Module) \(|" hook(?:$|:| for | in )|executionError$| >$|^[^\s:]+/[^\s:]+$"#)
        .is_match(failure)
}

fn counted<T: Eq + Hash>(items: impl Iterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

/// Whether there was one left.
fn take<T: Eq + Hash>(counts: &mut HashMap<T, usize>, item: &T) -> bool {
    counts.get_mut(item).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
}
