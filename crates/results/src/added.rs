//! Finds the tests that a change adds among a runner's results.

use std::collections::{HashMap, HashSet};

use crate::{Results, pattern};

/// Whether `result` is the runner's name for a test that its source calls `name`, or for one of its cases.
pub fn is_called(result: &str, name: &str) -> bool {
    // Rails makes a method of `test "adds two"`.
    let is_its_method = |(_, method): (&str, &str)| method.split('_').eq(name.split([' ', '_']));
    !name.is_empty() && result.split_once("#test_").is_some_and(is_its_method)
        || !name.is_empty()
            && result.match_indices(name).any(|(at, _)| {
                let (before, after) = (&result[..at], &result[at + name.len()..]);
                (before.is_empty() || before.ends_with([' ', ':', '.', '#', '/']))
                    && pattern!(r"^(?:$|[\[({/]|::|_[0-9]| [(\[>]| with data set)").is_match(after)
            })
}

/// A test that a change adds, as its source calls it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AddedTest {
    pub file: String,
    pub name: String,
}

/// For each of `added`, those of `results` that may be its own. Where namesakes outnumber their results, each result
/// goes to the one whose path it resembles most.
fn results_of<'r>(added: &[AddedTest], results: &[&'r str]) -> Vec<Vec<&'r str>> {
    let mut by_word: HashMap<&str, Vec<&str>> = HashMap::new();
    for result in results {
        words(result).for_each(|word| by_word.entry(word).or_default().push(result));
    }
    let mut namesakes: HashMap<&str, Vec<usize>> = HashMap::new();
    added.iter().enumerate().for_each(|(at, test)| namesakes.entry(&test.name).or_default().push(at));
    let mut own = vec![Vec::new(); added.len()];
    for (name, tests) in namesakes {
        let rarest = words(name)
            .map(|word| by_word.get(word).map_or(&[][..], Vec::as_slice))
            .min_by_key(|it| it.len());
        let mut called = rarest.unwrap_or(results).to_vec();
        called.dedup();
        called.retain(|result| is_called(result, name));
        let are_too_few =
            called.iter().map(|it| it.split('[').next()).collect::<HashSet<_>>().len() < tests.len();
        let paths: Vec<HashSet<&str>> = tests.iter().map(|at| words(&added[*at].file).collect()).collect();
        for result in called {
            let said: HashSet<&str> = words(result).collect();
            let likeness = |path: &HashSet<&str>| path.intersection(&said).count();
            let best = paths.iter().map(likeness).max().filter(|_| are_too_few);
            let owners =
                tests.iter().zip(&paths).filter(|(_, path)| best.is_none_or(|best| likeness(path) == best));
            owners.for_each(|(at, _)| own[*at].push(result));
        }
    }
    own
}

/// Those of `added` that surely didn't run. Each pair is one check's results before the change and with it.
pub fn never_ran<'a>(added: &'a [AddedTest], checks: &[(&Results, &Results)]) -> Vec<&'a AddedTest> {
    let (mut fresh, mut has_grown_unnamed) = (Vec::new(), false);
    for (before, now) in checks {
        let then: HashSet<_> = before.all().collect();
        fresh.extend(now.all().filter(|name| !then.contains(name)).map(String::as_str));
        has_grown_unnamed |= now.unnamed_passed > 0 && now.count_all() > before.count_all();
    }
    if has_grown_unnamed || !checks.iter().any(|(_, now)| now.are_seen()) {
        return Vec::new();
    }
    let own = results_of(added, &fresh);
    let explained: HashSet<&str> = own.iter().flatten().copied().collect();
    // A test may run under another name: a display name, or a template that has been filled in. It is no doc test.
    fresh.retain(|result| !explained.contains(result) && !result.contains(".rs - "));
    let mut is_renamed: HashMap<&str, bool> = HashMap::new();
    let unmatched = added.iter().zip(&own).filter(|(_, own)| own.is_empty()).map(|(test, _)| test);
    let idle = unmatched.filter(|test| {
        let is_computed =
            pattern!(r"[%${\\+]|^\w+[.(]\S*$|^(?:name|title|description|label)$").is_match(&test.name);
        let is_in_its_file = || fresh.iter().any(|result| is_in(result, &test.file));
        !(is_computed && !fresh.is_empty() || *is_renamed.entry(&test.file).or_insert_with(is_in_its_file))
    });
    idle.collect()
}

/// Whether `result` names this file, or the class or module that it holds.
fn is_in(result: &str, file: &str) -> bool {
    let name = file.rsplit('/').next().unwrap_or(file);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    result.match_indices(stem).any(|(at, _)| {
        !result[..at].ends_with(is_part) && pattern!(r"^(?:[.:$]| >)").is_match(&result[at + stem.len()..])
    })
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}
