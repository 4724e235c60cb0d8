//! Which tests reach each place, learnt from one run of the suite on instrumented files.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::time::Duration;

use crate::{Mutant, Source};

/// The number of each place, by its first and last byte.
type Numbers = BTreeMap<(usize, usize), usize>;

/// The places to watch, numbered, by file.
#[derive(Default)]
pub(super) struct Places<'a> {
    files: BTreeMap<&'a str, (&'a Source, Numbers)>,
    count: usize,
}

#[derive(Default)]
pub(super) struct Coverage {
    /// Each test's name and time, in the suite's order.
    pub tests: Vec<(String, Duration)>,
    /// The tests that reach each place. A place reached only on import or by another process has none.
    pub reached: HashMap<usize, BTreeSet<usize>>,
    /// The places that are reached on import or by another process. A warm fork would mix the mutant's results with
    /// the original's there, and a test that compares the two would fail for that alone.
    pub outside: HashSet<usize>,
    /// No mutated file is imported before pytest starts to collect the tests.
    pub is_late: bool,
    /// The processor time from where a cold fork starts to the first test.
    pub load: Duration,
}

impl<'a> Places<'a> {
    pub fn number(&mut self, mutant: &'a Mutant) -> usize {
        let (_, places) = self.files.entry(&mutant.source.path).or_insert((&mutant.source, BTreeMap::new()));
        let Range { start, end } = mutant.place;
        *places.entry((start, end)).or_insert_with(|| {
            self.count += 1;
            self.count
        })
    }

    pub fn sources(&self) -> impl Iterator<Item = &'a Source> {
        self.files.values().map(|(source, _)| *source)
    }

    /// Each file's path, and its text with a note before every place is evaluated.
    pub fn instrumented(&self) -> impl Iterator<Item = (&'a str, String)> {
        self.files.iter().map(|(path, (source, places))| {
            // At one offset, places close before others open, and a statement or the wider opens first.
            let mut marks: Vec<(usize, usize, String)> = Vec::new();
            for (&(start, end), number) in places {
                let hit = format!("__import__('_gatecrew').hit({number})");
                if start == end {
                    marks.push((start, 1, source.before_statement(start, &hit)));
                } else {
                    marks.extend([(start, usize::MAX - end, format!("({hit} or (")), (end, 0, "))".into())]);
                }
            }
            (*path, source.marked(marks) + "\n__import__('_gatecrew').hit(0)\n")
        })
    }
}

impl Coverage {
    pub fn read(notes: &str) -> Self {
        let rows = |kind: &'static str| {
            notes.lines().filter_map(move |line| {
                let (number, test) = line.strip_prefix(kind)?.split_once('\t')?;
                Some((number.parse::<usize>().ok()?, test))
            })
        };
        let tests =
            rows("ran\t").map(|(micros, test)| (test.to_owned(), Duration::from_micros(micros as u64)));
        let mut coverage = Self {
            tests: tests.collect(),
            is_late: notes.lines().any(|line| line == "late"),
            ..Self::default()
        };
        coverage.load = Duration::from_micros(rows("load\t").map(|(micros, _)| micros as u64).sum());
        let numbers: HashMap<&str, usize> =
            rows("ran\t").enumerate().map(|(number, (_, test))| (test, number)).collect();
        for (place, test) in rows("hit\t") {
            coverage.reached.entry(place).or_default().extend(numbers.get(test));
            coverage.outside.extend((!numbers.contains_key(test)).then_some(place));
        }
        coverage
    }
}
