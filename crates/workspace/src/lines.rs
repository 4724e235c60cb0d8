//! Which lines a change has added or altered.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::path::PathBuf;

use crate::error::Result;
use crate::{Repository, git};

type Lines = BTreeMap<PathBuf, Vec<Range<u32>>>;

impl Repository {
    /// The lines of `commit`, from 1, that `base` lacks. Renaming a file or changing its line ends alters none.
    pub fn changed_lines(&self, base: &str, commit: &str) -> Result<Lines> {
        self.lines(base, commit, |added| (!added.is_empty()).then_some(added))
    }

    /// The same, and the two lines around each place where some were only removed.
    pub fn touched_lines(&self, base: &str, commit: &str) -> Result<Lines> {
        self.lines(base, commit, |added| {
            Some(if added.is_empty() { added.start..added.start + 2 } else { added })
        })
    }

    fn lines(
        &self,
        base: &str,
        commit: &str,
        of_hunk: fn(Range<u32>) -> Option<Range<u32>>,
    ) -> Result<Lines> {
        self.diff(base, commit, &["-p", "-M", "-U0", "--ignore-cr-at-eol"])?.stream(|patch| {
            let (mut changed, mut file) = (BTreeMap::<_, Vec<_>>::new(), None);
            for line in BufReader::new(patch).split(b'\n') {
                let line = line?;
                if line.starts_with(b"diff --git ") {
                    file = None;
                } else if let (None, Some(name)) = (&file, line.strip_prefix(b"+++ ")) {
                    file = Some(git::path(unquoted(name).get("b/".len()..).unwrap_or_default()));
                } else if let (Some(file), Some(lines)) = (&file, added(&line).and_then(of_hunk)) {
                    changed.entry(file.clone()).or_default().push(lines);
                }
            }
            Ok(changed)
        })
    }
}

/// The new lines in a header such as `@@ -3 +3,2 @@`.
fn added(line: &[u8]) -> Option<Range<u32>> {
    let word = line.strip_prefix(b"@@ ")?.split(|byte| *byte == b' ').nth(1)?;
    let word = str::from_utf8(word).ok()?;
    let (start, count) = word.split_once(',').unwrap_or((word, "1"));
    let (start, count): (u32, u32) = (start.parse().ok()?, count.parse().ok()?);
    Some(start..start + count)
}

/// Git ends a name that has a space with a tab, and quotes an unusual one as C does.
fn unquoted(name: &[u8]) -> Vec<u8> {
    let name = name.strip_suffix(b"\t").unwrap_or(name);
    let Some(quoted) = name.strip_prefix(b"\"").and_then(|name| name.strip_suffix(b"\"")) else {
        return name.to_vec();
    };
    let (mut bytes, mut plain) = (quoted.iter().copied(), Vec::new());
    while let Some(byte) = bytes.next() {
        plain.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
            None => byte,
            Some(high @ b'0'..=b'3') => {
                bytes.by_ref().take(2).fold(high & 7, |code, digit| code << 3 | digit & 7)
            }
            Some(letter) => {
                b"abtnvfr".iter().zip(7..).find(|(name, _)| **name == letter).map_or(letter, |(_, code)| code)
            }
        });
    }
    plain
}
