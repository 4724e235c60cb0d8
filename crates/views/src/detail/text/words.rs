//! Which words differ between some removed lines and those that replace them.

use std::time::Instant;

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// A line that has kept less than this part of itself is new as a whole, and marks would only clutter it.
const LEAST_KEPT: f64 = 0.3;

/// For each byte of `old` and of `new`, whether it is part of what changed.
pub(super) fn changed(old: &[u8], new: &[u8], deadline: Instant) -> [Vec<bool>; 2] {
    let words = [old, new].map(split);
    let mut marks = [Vec::new(), Vec::new()];
    for op in capture_diff_slices_deadline(Algorithm::Myers, &words[0], &words[1], Some(deadline)) {
        for (side, range) in [op.old_range(), op.new_range()].into_iter().enumerate() {
            let length = words[side][range].iter().map(|word| word.len()).sum();
            marks[side].extend(std::iter::repeat_n(op.tag() != DiffTag::Equal, length));
        }
    }
    for (text, marks) in [old, new].into_iter().zip(&mut marks) {
        let mut rest = marks.as_mut_slice();
        for line in text.split_inclusive(|byte| *byte == b'\n') {
            tidy(line, rest.split_off_mut(..line.len()).unwrap_or_default());
        }
    }
    marks
}

/// A name or number is one word, and so is a run of spaces. Any other byte stands alone.
fn split(text: &[u8]) -> Vec<&[u8]> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    text.chunk_by(|a, b| (is_letter(a) && is_letter(b)) || (*a == b' ' && *b == b' ')).collect()
}

fn tidy(line: &[u8], marks: &mut [bool]) {
    let inked = || line.iter().zip(&*marks).filter(|(byte, _)| !byte.is_ascii_whitespace());
    let (kept, all) = (inked().filter(|(_, is_marked)| !**is_marked).count(), inked().count());
    if (kept as f64) < LEAST_KEPT * all as f64 {
        marks.fill(false);
    }
    // Indentation is marked only where it is the whole change.
    if kept < all {
        marks[..line.len() - line.trim_ascii_start().len()].fill(false);
    }
    // One space between two changed words doesn't part them.
    for at in 1..line.len().saturating_sub(1) {
        marks[at] |= line[at] == b' ' && marks[at - 1] && marks[at + 1];
    }
}
