//! What a whole output complains of, in words that stay the same when lines move or time passes.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::lines::{Sign, any_of};

const MOST: usize = 1_000;

#[derive(Default)]
pub(super) struct Diagnostics {
    complaints: Lines,
    /// Every other line. They count where no complaint is in a known form, since any of them may then be the one.
    others: Lines,
    has_known_form: bool,
    /// A complaint whose file may follow on the next line, as rustc and Ruff print it.
    latest: Option<String>,
    /// The file that heads a list of complaints, as ESLint prints it.
    heading: String,
}

#[derive(Default)]
struct Lines {
    counts: BTreeMap<String, usize>,
    /// Stands for the lines that didn't fit, in any order.
    digest: Option<u64>,
}

impl Lines {
    fn add(&mut self, line: String) {
        *self.counts.entry(line).or_default() += 1;
        if self.counts.len() > MOST
            && let Some((last, count)) = self.counts.pop_last()
        {
            self.leave_out(&last, count);
        }
    }

    fn leave_out(&mut self, line: &str, count: usize) {
        let mut hasher = DefaultHasher::new();
        line.hash(&mut hasher);
        let sum = hasher.finish().wrapping_mul(count as u64);
        self.digest = Some(self.digest.unwrap_or_default().wrapping_add(sum));
    }
}

impl Diagnostics {
    pub fn push(&mut self, text: &str, sign: Option<Sign>) {
        static FORMS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
            [
                any_of(&[
                    r"^\s*[^\s:]+\.[A-Za-z]+[:(][0-9]+[:,)]\S* +\S",
                    r"^\s+[0-9]+:[0-9]+\s",
                    r"^Would reformat",
                ]),
                // Totals change with every complaint that is mended, and quoted source with every edit.
                any_of(&[
                    r"(?-u:\b)[0-9]+ (?:[a-z]+ )?(?:error|warning|problem|issue|offense|file|fixable)",
                    r"^\s*[0-9]*\s*[|│]",
                    r"^For more information about |^Some errors have detailed explanations",
                ]),
                any_of(&[r"^\S+\.[A-Za-z]+$"]),
                any_of(&[r"^\s+[0-9]+:[0-9]+\s"]),
            ]
        });
        let [located, passing, file, listed] = &*FORMS;
        if let Some(latest) = self.latest.take() {
            let place = text.trim_start().strip_prefix("--> ");
            self.complaints
                .add(place.map_or_else(|| latest.clone(), |place| format!("{} {latest}", steady(place))));
        }
        let is_located = located.is_match(text);
        if sign == Some(Sign::Calm) && !text.starts_with("warning") || !is_located && passing.is_match(text) {
            return;
        }
        self.has_known_form |= sign == Some(Sign::Failure);
        if listed.is_match(text) {
            self.complaints.add(steady(&format!("{} {text}", self.heading)));
        } else if is_located || sign.is_some() {
            self.latest = Some(steady(text));
        } else if file.is_match(text) {
            text.clone_into(&mut self.heading);
            self.complaints.add(steady(text));
        } else if !self.has_known_form {
            self.others.add(steady(text));
        }
    }

    /// Sorted. A complaint that is made again is there again, with a number.
    pub fn finish(mut self) -> Vec<String> {
        self.latest.take().into_iter().for_each(|latest| self.complaints.add(latest));
        let mut all = Vec::new();
        for (line, count) in std::mem::take(&mut self.complaints.counts) {
            let kept = count.min(MOST.saturating_sub(all.len()));
            all.extend((1..=kept).map(|nth| if nth == 1 { line.clone() } else { format!("{line} ({nth})") }));
            if kept < count {
                self.complaints.leave_out(&line, count - kept);
            }
        }
        let others = if self.has_known_form { Lines::default() } else { self.others };
        all.extend(others.counts.into_keys().filter(|line| !line.is_empty()));
        let digests = [self.complaints.digest, others.digest].into_iter().flatten();
        all.extend(digests.map(|digest| format!("more lines, with the digest {digest:x}")));
        all.sort();
        all
    }
}

/// The line with `#` for each figure and each path outside the project. A rule's code, such as `E501`, stays.
fn steady(line: &str) -> String {
    static UNSTEADY: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"((?-u:\b)[A-Z]+[0-9]+(?-u:\b))",
            r#"(^|[\s'"(=])/[^\s'":]+"#,
            r"0x[0-9a-f]+|[0-9]+(?:\.[0-9]+)?(?: ?m?s(?-u:\b))?",
        ])
    });
    let blank = |found: &Captures<'_>| match (found.get(1), found.get(2)) {
        (Some(code), _) => code.as_str().to_owned(),
        (_, before) => format!("{}#", before.map_or("", |before| before.as_str())),
    };
    UNSTEADY.replace_all(line, blank).split_whitespace().collect::<Vec<_>>().join(" ")
}
