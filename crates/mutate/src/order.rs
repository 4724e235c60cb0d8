//! The order in which mutants are tried, so that a time budget spreads over all of the code.

use std::collections::HashMap;

use crate::Mutant;

impl Mutant {
    pub fn shares_place_with(&self, other: &Self) -> bool {
        self.place == other.place && self.source.path == other.source.path
    }
}

/// Takes a place from each file in turn, and within a file from each function in turn. The mutants of a place
/// stay together. Of these places it keeps every `of`th, from the one at `shard`.
pub fn spread(mut mutants: Vec<Mutant>, shard: usize, of: usize) -> Vec<Mutant> {
    mutants.sort_by_cached_key(|mutant| (mutant.source.path.clone(), mutant.place.start, mutant.place.end));
    let places = mutants.chunk_by(Mutant::shares_place_with).collect();
    let places =
        in_turns(places, |first| (&first.source.path, first.function.as_ref().map(|f| f.range.start)));
    let places = in_turns(places, |first| &first.source.path);
    places.into_iter().skip(shard).step_by(of.max(1)).flatten().cloned().collect()
}

/// The first of each group, then the second of each, and so on.
fn in_turns<'m, K: Eq + std::hash::Hash>(
    places: Vec<&'m [Mutant]>,
    group: impl Fn(&'m Mutant) -> K,
) -> Vec<&'m [Mutant]> {
    let mut seen: HashMap<K, usize> = HashMap::new();
    let turn =
        |place: &'m [Mutant]| (*seen.entry(group(&place[0])).and_modify(|n| *n += 1).or_default(), place);
    let mut turns: Vec<_> = places.into_iter().map(turn).collect();
    turns.sort_by_key(|(turn, _)| *turn);
    turns.into_iter().map(|(_, place)| place).collect()
}
